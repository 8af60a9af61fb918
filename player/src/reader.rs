//! Reading a demo from front to back.

use std::{
    fmt,
    ops::{Bound, RangeBounds, RangeInclusive},
};

use tickreel_format::{Gap, Mark};

use crate::{
    ChannelFilter, Demo, Error, ErrorKind, Record, Withheld,
    absent::WithheldQueue,
    cursor::{ChunkView, Cursor},
};

/// One thing in a demo.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Entry {
    /// A record or a keyframe part.
    Record(Record),
    /// A mark, of any audience.
    Mark(Mark),
    /// Records are missing from here on.
    Gap(Gap),
    /// This copy leaves something out from here on. Only a reader [`with_withheld`](Reader::with_withheld) gives it.
    Withheld(Withheld),
}

/// An iterator over a demo's entries in the order of recording, from [`Demo::read`].
///
/// It holds one segment at a time, and ends after an error, unless that is [`ErrorKind::NotReady`] or it reads
/// [`past_damage`](Self::past_damage).
///
/// ```no_run
/// # use tickreel_player::{ChannelFilter, Demo};
/// let demo = Demo::open("match.reel")?;
/// for line in demo.read().ticks(640..=1280).channels(ChannelFilter::only(["chat"])).records() {
///     println!("{}", line?.readable());
/// }
/// # Ok::<(), tickreel_player::Error>(())
/// ```
#[must_use]
pub struct Reader {
    cursor: Cursor,
    ticks: RangeInclusive<u64>,
    chunk: Option<ChunkView>,
    /// `None` unless the caller has asked for withheld stretches.
    withheld: Option<WithheldQueue>,
    past_damage: bool,
    ended: bool,
}

impl Reader {
    pub(crate) fn new(demo: Demo) -> Self {
        Self {
            cursor: Cursor::new(demo, ChannelFilter::all(), false),
            ticks: 0..=u64::MAX,
            chunk: None,
            withheld: None,
            past_damage: false,
            ended: false,
        }
    }

    /// Starts again, reading only these ticks.
    pub fn ticks(mut self, ticks: impl RangeBounds<u64>) -> Self {
        let inclusive = |bound: Bound<&u64>, inwards: i64, open: u64| match bound {
            Bound::Included(tick) => Some(*tick),
            Bound::Excluded(tick) => tick.checked_add_signed(inwards),
            Bound::Unbounded => Some(open),
        };
        let ends = inclusive(ticks.start_bound(), 1, 0).zip(inclusive(ticks.end_bound(), -1, u64::MAX));
        let (first, last) = ends.unwrap_or((1, 0));
        self.ticks = first..=last;
        self.restart()
    }

    /// Starts again, reading only these channels' records.
    pub fn channels(mut self, filter: ChannelFilter) -> Self {
        self.cursor.set_filter(filter);
        self.restart()
    }

    /// Starts again, reading the channels that hold [`Activity`](crate::Activity) too, whatever their names.
    pub fn with_activity(mut self) -> Self {
        self.cursor.add_activity();
        self.restart()
    }

    /// Starts again, giving an [`Entry::Withheld`] in the place of each stretch that this copy leaves out, whatever the
    /// choice of channels. A transcript needs them, or a question could appear to be followed by the answer to another.
    pub fn with_withheld(self) -> Self {
        Self { withheld: Some(WithheldQueue::default()), ..self }.restart()
    }

    /// Goes on at the next segment after giving the error for a damaged one. Only a sealed demo has segments
    /// after damage.
    pub fn past_damage(self) -> Self {
        Self { past_damage: true, ..self }
    }

    /// Goes on, even after its end, in a longer copy of its demo from a [`Follower`](crate::Follower). It fails for any
    /// other demo.
    pub fn extend(&mut self, demo: Demo) -> Result<(), Error> {
        self.cursor.extend(demo)?;
        self.ended = self.ticks.is_empty();
        if let Some(queue) = &mut self.withheld {
            queue.fill(self.cursor.demo().segments(), &self.ticks);
        }
        Ok(())
    }

    /// Gives only the records.
    pub fn records(self) -> impl Iterator<Item = Result<Record, Error>> + Send {
        Records(self)
    }

    fn restart(mut self) -> Self {
        let demo = self.cursor.demo();
        if let Some(queue) = &mut self.withheld {
            *queue = WithheldQueue::default();
            queue.fill(demo.segments(), &self.ticks);
        }
        let first = demo.segments().partition_point(|segment| segment.last_tick < *self.ticks.start());
        // The last segment of a live demo may yet grow into these ticks.
        self.cursor.jump(first.min(demo.segments().len().saturating_sub(demo.is_live().into())));
        Self { chunk: None, ended: self.ticks.is_empty(), ..self }
    }

    fn next_chunk(&mut self) -> Result<(), Error> {
        self.chunk = None;
        let next = self.cursor.next(*self.ticks.end());
        self.ended = next.as_ref().map_or_else(|error| error.kind() != ErrorKind::NotReady, Option::is_none);
        if self.past_damage && next.as_ref().is_err_and(|error| error.kind() == ErrorKind::Damaged) {
            self.cursor.skip_segment();
            self.ended = false;
        }
        self.chunk = next?;
        let demo = self.cursor.demo();
        // Damage that cut the demo short is an error only if the range of ticks reaches it.
        let wants_more = self.ended && demo.ticks().is_none_or(|ticks| ticks.end() < self.ticks.end());
        if let Some(damage) = demo.damage().filter(|_| wants_more) {
            return Err(damage.clone());
        }
        if let Some(queue) = &mut self.withheld {
            queue.reached = Some(if self.ended { usize::MAX } else { self.cursor.segment() });
        }
        Ok(())
    }
}

impl Iterator for Reader {
    type Item = Result<Entry, Error>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(withheld) = self.withheld.as_mut().and_then(WithheldQueue::take_due) {
                return Some(Ok(Entry::Withheld(withheld)));
            }
            if self.ended {
                return None;
            }
            let Some(entry) = self.chunk.as_mut().and_then(ChunkView::take) else {
                match self.next_chunk() {
                    Ok(()) => continue,
                    Err(error) => return Some(Err(error)),
                }
            };
            let wanted = match &entry {
                Entry::Record(record) => self.ticks.contains(&record.tick()),
                Entry::Mark(mark) => self.ticks.contains(&mark.tick()),
                Entry::Gap(gap) => gap.ticks().start() <= self.ticks.end() && self.ticks.start() <= gap.ticks().end(),
                Entry::Withheld(_) => true,
            };
            if wanted {
                return Some(Ok(entry));
            }
        }
    }
}

/// The records of a reader. This is not a `filter` over the reader, because moving each entry through a filter costs
/// more than decoding a small record.
struct Records(Reader);

impl Iterator for Records {
    type Item = Result<Record, Error>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let reader = &mut self.0;
        while !reader.ended {
            if let Some(record) = reader.chunk.as_mut().and_then(|chunk| chunk.take_record(&reader.ticks)) {
                return Some(Ok(record));
            }
            if let Err(error) = reader.next_chunk() {
                return Some(Err(error));
            }
        }
        None
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader")
            .field("ticks", &self.ticks)
            .field("channels", self.cursor.filter())
            .finish_non_exhaustive()
    }
}
