//! What a demo lacks: gaps, and what a copy withholds.

use std::{
    collections::{HashMap, HashSet},
    ops::RangeInclusive,
};

use tickreel_format::{
    Audience, Gap, GapCause,
    raw::index::{Absent, Segment},
};

/// Ticks from which a copy leaves something out on purpose. The hash chain still covers it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Withheld {
    ticks: RangeInclusive<u64>,
    audience: Option<Audience>,
}

impl Withheld {
    /// The ticks from which something is left out.
    pub fn ticks(&self) -> RangeInclusive<u64> {
        self.ticks.clone()
    }

    /// The audience that is left out; `None` if everything is.
    pub fn audience(&self) -> Option<&Audience> {
        self.audience.as_ref()
    }
}

/// What these segments withhold, with neighbouring stretches of one audience joined.
pub(crate) fn withheld(segments: &[Segment]) -> Vec<Withheld> {
    withheld_by_segment(segments).into_iter().map(|(_, withheld)| withheld).collect()
}

/// The same as [`withheld`], with the number of each stretch's first segment.
fn withheld_by_segment(segments: &[Segment]) -> Vec<(usize, Withheld)> {
    let mut all: Vec<(usize, Withheld)> = Vec::new();
    // For each audience that the segment before withheld, the place in `all` of the stretch to extend.
    let mut open: HashMap<Option<&Audience>, usize> = HashMap::new();
    for (segment_number, segment) in segments.iter().enumerate() {
        let audiences = match &segment.absent {
            Absent::Everything(_) => vec![None],
            Absent::Audiences(audiences) => audiences.iter().map(Some).collect(),
        };
        open.retain(|audience, _| audiences.contains(audience));
        for audience in audiences {
            let number = *open.entry(audience).or_insert_with(|| {
                all.push((segment_number, Withheld { ticks: segment.ticks(), audience: audience.cloned() }));
                all.len() - 1
            });
            let (_, stretch) = &mut all[number];
            stretch.ticks = *stretch.ticks.start()..=segment.last_tick;
        }
    }
    all
}

/// Whether these segments leave out all of `tick`, or a part of it: a stub covers it, or stands next to it where no
/// segment does.
pub(crate) fn withholds(segments: &[Segment], tick: u64) -> bool {
    let first = segments.partition_point(|segment| segment.last_tick < tick);
    let end = segments.partition_point(|segment| segment.first_tick <= tick);
    let near = if first < end { first..end } else { first.saturating_sub(1)..segments.len().min(first + 1) };
    segments[near].iter().any(Segment::is_stub)
}

/// The withheld stretches that a reader has yet to give.
///
/// They are placed by segment and not by tick, because one tick can span several segments.
#[derive(Default)]
pub(crate) struct WithheldQueue {
    /// Each stretch with the number of its first segment, last first.
    waiting: Vec<(usize, Withheld)>,
    /// The first segment and the audience of each stretch that was given.
    given: HashSet<(usize, Option<Audience>)>,
    /// The segment that the reader has got to; `None` before it has read anything.
    pub reached: Option<usize>,
}

impl WithheldQueue {
    /// Queues the stretches that touch these ticks, apart from those that were given already.
    pub fn fill(&mut self, segments: &[Segment], ticks: &RangeInclusive<u64>) {
        self.reached = None;
        self.waiting = withheld_by_segment(segments);
        self.waiting.retain(|(first_segment, stretch)| {
            let touches = stretch.ticks.start() <= ticks.end() && ticks.start() <= stretch.ticks.end();
            touches && !self.given.contains(&(*first_segment, stretch.audience.clone()))
        });
        self.waiting.reverse();
    }

    /// Takes the next stretch, if the reader has got to its place.
    pub fn take_due(&mut self) -> Option<Withheld> {
        let reached = self.reached?;
        let (first_segment, stretch) = self.waiting.pop_if(|(first_segment, _)| *first_segment <= reached)?;
        self.given.insert((first_segment, stretch.audience.clone()));
        Some(stretch)
    }
}

/// The gaps in and between these segments, with neighbours of one cause joined.
pub(crate) fn gaps(segments: &[Segment]) -> Vec<Gap> {
    let mut all: Vec<Gap> = Vec::new();
    for (number, segment) in segments.iter().enumerate() {
        for gap in break_before(segments, number).iter().chain(&lost_keyframe(segment)).chain(&segment.gaps) {
            let joins = |last: &Gap| {
                let next = *last.ticks().start()..=last.ticks().end().saturating_add(1);
                last.cause() == gap.cause() && next.contains(gap.ticks().start())
            };
            match all.last_mut() {
                Some(last) if joins(last) => last.absorb(gap),
                _ => all.push(*gap),
            }
        }
    }
    all
}

/// The ticks that recovery had to leave out before a segment.
pub(crate) fn break_before(segments: &[Segment], number: usize) -> Option<Gap> {
    let (before, after) = (&segments[number.checked_sub(1)?], &segments[number]);
    (before.end_link != after.start_link).then(|| {
        let first = before.last_tick.saturating_add((!before.continues).into()).min(after.first_tick);
        // Without a keyframe, the segment may continue with a tick whose start is lost.
        let last = after.first_tick.saturating_sub(after.keyframe.is_some().into()).max(first);
        Gap::new(first..=last, 0, GapCause::Damage)
    })
}

/// The tick of a keyframe whose dictionary recovery had to leave out.
pub(crate) fn lost_keyframe(segment: &Segment) -> Option<Gap> {
    segment.lacks_dictionary.then(|| Gap::new(segment.first_tick..=segment.first_tick, 0, GapCause::Damage))
}

/// From the first to the last tick that these segments hold, leaving out stubs at either end.
pub(crate) fn present_ticks(segments: &[Segment]) -> Option<RangeInclusive<u64>> {
    let present = || segments.iter().filter(|segment| !segment.is_stub());
    Some(present().next()?.first_tick..=present().next_back()?.last_tick)
}
