//! Makes evidence for a stretch of a demo, after the fact and without the server's key.

use std::ops::{Range, RangeInclusive};

use tickreel_format::{
    Evidence,
    raw::{Stretch, issue_case_evidence},
};

use crate::{
    Demo, Error, ErrorKind, absent,
    loaded::{LastDictionary, Loaded, load},
};

/// Makes a [case's evidence](Evidence::is_case) for the chunks that cover `ticks`, about the tick `moment` and the
/// player whose id is `subject`.
///
/// The demo may be sealed, crashed, still running, or a match of several parts. Only the stretch is read: its hashes
/// are checked and, if the demo is keyed, its signatures against the header's key. Whether that key is the server's is
/// for the caller to say.
///
/// The evidence covers less than `ticks` where the demo starts later or ends sooner, or where recovery has left a
/// break in it. [`Evidence::ticks`] says what it covers.
///
/// It fails with [`ErrorKind::OutOfRange`] if `moment` is outside `ticks` or the demo does not hold it, and with
/// [`ErrorKind::Damaged`] if the stretch is damaged.
///
/// ```no_run
/// use tickreel_player::{Demo, case_evidence};
///
/// let evidence = case_evidence(&Demo::open("match.reel")?, 7_680..=15_360, 11_520, Some("7"))?;
/// std::fs::write("case.json", evidence.to_json())?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn case_evidence(
    demo: &Demo,
    ticks: RangeInclusive<u64>,
    moment: u64,
    subject: Option<&str>,
) -> Result<Evidence, Error> {
    if !ticks.contains(&moment) {
        let (first, last) = ticks.into_inner();
        let cause = format!("the moment, tick {moment}, is outside the stretch of ticks {first} to {last}");
        return Err(Error::new(ErrorKind::OutOfRange, cause));
    }
    let run = unbroken_run(demo, moment)?;
    let segments = &demo.segments()[run.clone()];
    // If the stretch starts or ends on a tick that was skipped, the chunk beyond that tick closes it.
    let ended = segments.partition_point(|segment| segment.last_tick < *ticks.start());
    let first = ended.min(segments.partition_point(|segment| segment.first_tick <= *ticks.start()).saturating_sub(1));
    let mut stretch: Option<Stretch> = None;
    let mut dictionary = LastDictionary::default();
    for number in run.start + first..run.end {
        let loaded = load_checked(demo, number, &mut dictionary)?;
        for (chunk, _) in &loaded.chunks {
            let own = chunk.fields.first_tick..=chunk.fields.last_tick;
            match &mut stretch {
                Some(Stretch { end_link, ticks: Some(pinned), .. })
                    if own.start() > ticks.start() || pinned.end() >= ticks.start() =>
                {
                    if pinned.end() < ticks.end() || own.start() <= ticks.end() {
                        *pinned = *pinned.start()..=*own.end();
                        *end_link = chunk.link;
                    }
                }
                _ => stretch = Some(Stretch { start_link: chunk.previous, end_link: chunk.link, ticks: Some(own) }),
            }
        }
        // The signature that vouches for the stretch's last chunks is in the first chunk of the segment after them.
        if demo.segments()[number].first_tick > *ticks.end() {
            break;
        }
    }
    let stretch = stretch.ok_or_else(|| not_held(demo, moment))?;
    Ok(issue_case_evidence(demo.header().recording_id(), stretch, moment, subject))
}

/// The segments around `moment` that chain on from each other.
fn unbroken_run(demo: &Demo, moment: u64) -> Result<Range<usize>, Error> {
    let segments = demo.segments();
    let at = segments.partition_point(|segment| segment.last_tick < moment);
    let is_break = |number: &usize| absent::break_before(segments, *number).is_some();
    if !demo.ticks().is_some_and(|held| held.contains(&moment)) || absent::withholds(segments, moment) {
        return Err(not_held(demo, moment));
    }
    let start = (0..=at).rfind(is_break).unwrap_or(0);
    if segments[start].first_tick > moment {
        return Err(not_held(demo, moment));
    }
    Ok(start..(at + 1..segments.len()).find(is_break).unwrap_or(segments.len()))
}

/// Reads a segment, and checks its hashes, its signature and its dictionary.
fn load_checked(demo: &Demo, number: usize, dictionary: &mut LastDictionary) -> Result<Loaded, Error> {
    let segment = &demo.segments()[number];
    let damaged = |fault| Error::fault(fault, Some(segment.first_tick), segment.offset);
    let mut read = || {
        let loaded = load(demo, number, true)?;
        let (first, _) = loaded.chunk(0);
        first.check_signature(demo.preamble()).map_err(damaged)?;
        if let Some(hash) = first.fields.dictionary().filter(|_| !first.stub && !segment.lacks_dictionary) {
            dictionary.before(demo, number)?.block(&hash).map_err(damaged)?;
        }
        Ok(loaded)
    };
    read().map_err(|error| demo.locate(number, error))
}

/// The error for a moment that the demo does not hold. If the demo ends in damage before it, that is the cause.
fn not_held(demo: &Demo, moment: u64) -> Error {
    let cause = match (demo.ticks(), demo.damage()) {
        (held, Some(damage)) if held.as_ref().is_none_or(|held| *held.end() < moment) => return damage.clone(),
        (Some(held), _) if held.contains(&moment) => "it is withheld, or was lost to damage".into(),
        (Some(held), _) => format!("it has ticks {} to {}", held.start(), held.end()),
        (None, _) => "it has no ticks".into(),
    };
    Error::new(ErrorKind::OutOfRange, format!("the demo does not hold the moment, tick {moment}: {cause}"))
}
