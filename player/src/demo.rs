//! An open demo: its header and index.

mod contents;
mod follow;
mod join;
mod opening;

use std::{
    fmt, io,
    ops::{Range, RangeInclusive},
    path::Path,
    sync::Arc,
    time::{Duration, SystemTime},
};

use tickreel_format::{
    Digest, Gap, Header, Mark, SealReason,
    raw::{
        bounds, from_unix_ms,
        index::Segment,
        part_mark::PartMark,
        preamble::{MAGIC, Preamble},
        seal::{self, Seal},
    },
};

use self::contents::Contents;
pub use self::{follow::Follower, opening::Opening};
use crate::{Error, ErrorKind, LaterPart, Part, PartSource, Reader, Record, Source, StrayFile, Withheld, absent};

/// An open demo. Clones share it, across threads too.
///
/// Opening a sealed demo reads only its header and seal, and is **not**
/// [verifying](crate::verify) it. Each segment is hashed against the seal before it
/// plays, so damage shows as an error there and never as a wrong record. A demo
/// without a seal is read through once, to its last whole chunk.
///
/// A `Demo` never changes. For a match that is still being written, a [`Follower`] gives ever longer demos.
#[derive(Clone)]
pub struct Demo(Arc<Inner>);

struct Inner {
    /// The demo's file, or its first part. The path is empty if the source came without one.
    source: PartSource,
    preamble: Preamble,
    /// For a match, these are the segments of all parts, each with its offset in its own file, and the last part's
    /// seal.
    contents: Contents,
    joined: Joined,
    ticks: Option<RangeInclusive<u64>>,
    /// The segments that a seek can start from: the first that is present, and those with a keyframe.
    starts: Vec<usize>,
    /// The segments that have a dictionary block right before them.
    dictionaries: Vec<usize>,
    live: bool,
}

/// The parts of a demo that was opened as a match.
#[derive(Default)]
struct Joined {
    parts: Vec<Part>,
    sources: Vec<PartSource>,
    /// The number of each part's first segment.
    first_segments: Vec<usize>,
    /// The seals of all parts but the last.
    earlier_seals: Vec<Seal>,
    strays: Vec<StrayFile>,
}

impl Demo {
    /// How many of a file's first bytes tell a demo from any other file. See
    /// [`could_start_with`](Self::could_start_with).
    pub const MAGIC_BYTES: usize = MAGIC.len();
    /// Opening reads this many of a file's last bytes to find the seal, and then reads the seal before them. A
    /// [`Source`] that fetches over a network can save a round trip by fetching more of the tail along with them.
    pub const TRAILER_BYTES: usize = seal::TRAILER_BYTES;
    /// The size limit of a demo's index, and so of a download for [`Source::index`].
    pub const INDEX_BYTES_MAX: usize = bounds::SEAL_BYTES;

    /// Whether a demo of any format version could start with these bytes.
    ///
    /// Only the first [`MAGIC_BYTES`](Self::MAGIC_BYTES) count. Fewer are compared as far as they go.
    ///
    /// ```
    /// # use tickreel_player::Demo;
    /// assert!(Demo::could_start_with(b"\x89RE"));
    /// assert!(!Demo::could_start_with(b"<!doctype html>"));
    /// ```
    pub fn could_start_with(bytes: &[u8]) -> bool {
        bytes.starts_with(MAGIC) || MAGIC.starts_with(bytes)
    }

    /// As [`FileSource::ends_in_seal`](crate::FileSource::ends_in_seal), for any source.
    #[doc(hidden)]
    pub fn ends_in_seal(source: &dyn Source) -> std::io::Result<bool> {
        let mut trailer = [0; seal::TRAILER_BYTES];
        let Some(start) = source.size()?.checked_sub(trailer.len() as u64) else { return Ok(false) };
        source.read_at(start, &mut trailer).map(|()| seal::block_len(&trailer).is_some())
    }

    /// Opens only this file. [`Demo::open`] takes the parts that follow it too.
    pub fn open_file(path: impl AsRef<Path>) -> Result<Self, Error> {
        Opening::of_lone(PartSource::open(path)?).finish()
    }

    /// Opens a demo in memory or anywhere else. An [`Opening`] does the same in steps.
    pub fn from_source(source: impl Source + 'static) -> Result<Self, Error> {
        Opening::of_file(source).finish()
    }

    fn new(source: PartSource, preamble: Preamble, contents: Contents, joined: Joined, live: bool) -> Self {
        let present = contents.segments.iter().enumerate().filter(|(_, segment)| !segment.is_stub());
        let mut starts = Vec::new();
        for (number, segment) in present {
            if starts.is_empty() || segment.has_keyframe() {
                starts.push(number);
            }
        }
        let numbers = 0..contents.segments.len();
        let dictionaries = numbers.filter(|number| contents.segments[*number].dictionary_len > 0).collect();
        let mut ticks = absent::present_ticks(&contents.segments);
        if live && contents.segments.last().is_some_and(|last| last.continues) {
            // The rest of that tick is still to come.
            ticks = ticks.filter(|ticks| ticks.start() < ticks.end()).map(|ticks| *ticks.start()..=ticks.end() - 1);
        }
        Self(Arc::new(Inner { source, preamble, contents, joined, ticks, starts, dictionaries, live }))
    }

    /// The header, which describes the recording as it was at its start.
    pub fn header(&self) -> &Header {
        &self.0.preamble.header
    }

    /// Fails unless this `build` of the game recorded the demo.
    pub fn require_build(&self, build: &str) -> Result<(), Error> {
        let recorded = self.header().build();
        if recorded == build {
            return Ok(());
        }
        Err(Error::new(
            ErrorKind::BuildMismatch,
            format!("the demo was recorded by build {recorded:?}, and this is build {build:?}"),
        ))
    }

    /// The demo's first to last tick; `None` if the demo is empty.
    pub fn ticks(&self) -> Option<RangeInclusive<u64>> {
        self.0.ticks.clone()
    }

    /// Whether the demo holds the first tick of its recording, which is the moment that the header describes. A later
    /// clip, part or excerpt does not, and the map and players in its header may be out of date.
    pub fn holds_recording_start(&self) -> bool {
        self.segments()
            .iter()
            .find(|segment| !segment.is_stub())
            .is_none_or(|first| first.start_link == self.preamble().root)
    }

    /// Which part of its match the demo starts with, if it says that this is not the first. See
    /// [`Report::later_part`](crate::Report::later_part).
    pub fn later_part(&self) -> Option<LaterPart> {
        LaterPart::of(self.segments(), self.seal_reason())
    }

    /// Whether a [`Follower`] gave this demo while the match was still being recorded.
    pub fn is_live(&self) -> bool {
        self.0.live
    }

    /// The game time that the demo's ticks take, the last tick included.
    pub fn duration(&self) -> Duration {
        self.ticks().map_or(Duration::ZERO, |ticks| {
            self.header().tick_rate().duration_of((ticks.end() - ticks.start()).saturating_add(1))
        })
    }

    /// The game time from the demo's first tick to `tick`.
    pub fn time_of(&self, tick: u64) -> Duration {
        self.header().tick_rate().duration_of(tick.saturating_sub(self.ticks().map_or(0, |ticks| *ticks.start())))
    }

    /// What the server's clock said at `tick`, going by the nearest segment; `None` if the demo is empty.
    pub fn wall_time_of(&self, tick: u64) -> Option<SystemTime> {
        let segments = self.segments();
        let segment = segments.get(segments.partition_point(|segment| segment.first_tick <= tick).saturating_sub(1))?;
        let since = self.header().tick_rate().duration_of(tick.saturating_sub(segment.first_tick));
        // Not rounded to a millisecond, which would fall into the tick before.
        let latest = from_unix_ms(u64::MAX);
        Some(from_unix_ms(segment.wall_ms).checked_add(since).map_or(latest, |time| time.min(latest)))
    }

    /// The tick that was running when the server's clock first said `time`; `None` if that is outside the demo.
    pub fn tick_at_wall_time(&self, time: SystemTime) -> Option<u64> {
        let (ticks, rate) = (self.ticks()?, self.header().tick_rate());
        let mut segments = self.segments().iter().filter(|segment| ticks.contains(&segment.first_tick)).peekable();
        while let Some(segment) = segments.next() {
            let Ok(since) = time.duration_since(from_unix_ms(segment.wall_ms)) else { continue };
            let tick = segment.first_tick.saturating_add(rate.ticks_in(since));
            // A server that runs slow, or stands still, takes longer over a segment than its ticks do.
            match segments.peek().map(|next| from_unix_ms(next.wall_ms)) {
                Some(next) if time < next => return Some(tick.min(segment.last_tick)),
                Some(next) if next >= from_unix_ms(segment.wall_ms) => {}
                _ if tick <= segment.last_tick => return Some(tick),
                _ => {}
            }
        }
        None
    }

    /// The demo's public marks, in order. [`Demo::read`] gives the marks of other audiences too.
    pub fn marks(&self) -> impl Iterator<Item = &Mark> {
        self.segments().iter().flat_map(|segment| &segment.marks).filter(|mark| PartMark::parse(mark).is_none())
    }

    /// The ticks that have a keyframe.
    pub fn keyframe_ticks(&self) -> impl Iterator<Item = u64> {
        let starts = self.0.starts.iter().map(|number| &self.segments()[*number]);
        starts.filter(|segment| segment.has_keyframe()).map(|segment| segment.first_tick)
    }

    /// Where records were lost.
    pub fn gaps(&self) -> Vec<Gap> {
        absent::gaps(self.segments())
    }

    /// What this copy leaves out.
    pub fn withheld(&self) -> Vec<Withheld> {
        absent::withheld(self.segments())
    }

    /// The final hash in the demo's seal, which for a match is the last part's; `None` without a seal.
    pub fn final_hash(&self) -> Option<Digest> {
        self.0.contents.seal.as_ref().map(|seal| seal.final_hash)
    }

    /// Why the recorder ended the demo; `None` without a seal.
    pub fn seal_reason(&self) -> Option<SealReason> {
        self.0.contents.seal.as_ref().map(|seal| seal.reason)
    }

    /// Damage that opening ran into, or why a [`Follower`] gave up. The demo ends before the
    /// damage, and reading to the end gives this error.
    pub fn damage(&self) -> Option<&Error> {
        self.0.contents.damage.as_ref()
    }

    /// Reads records, marks and gaps in order, optionally of some ticks and channels.
    pub fn read(&self) -> Reader {
        Reader::new(self.clone())
    }

    /// Reads all records in order, keyframe parts included.
    pub fn records(&self) -> impl Iterator<Item = Result<Record, Error>> + Send + use<> {
        self.read().records()
    }

    /// Fails unless this demo is `earlier`, unchanged apart from what has been added at its end.
    pub(crate) fn check_extends(&self, earlier: &Self) -> Result<(), Error> {
        let is_extension = earlier.segments().last().is_none_or(|last| {
            let same = self.segments().get(earlier.segments().len() - 1);
            same.is_some_and(|same| {
                (same.start_link, same.offset) == (last.start_link, last.offset) && same.len >= last.len
            })
        });
        match is_extension && self.preamble().root == earlier.preamble().root {
            true => Ok(()),
            false => Err(Error::new(ErrorKind::OutOfRange, "it is not the same demo, grown longer")),
        }
    }

    /// The demo's only file. It fails for a match of several parts.
    pub(crate) fn source(&self) -> Result<&dyn Source, Error> {
        match self.parts().len() {
            0 | 1 => Ok(&self.0.source),
            parts => Err(Error::new(ErrorKind::SeveralParts, format!("it is a match of {parts} parts, not one file"))),
        }
    }

    /// The index in `parts` of the part that holds a segment.
    pub(crate) fn part_of(&self, segment: usize) -> usize {
        self.0.joined.first_segments.partition_point(|first| *first <= segment).saturating_sub(1)
    }

    /// The segments of the part with this index in `parts`. A demo that was not opened as a match is one part.
    pub(crate) fn segments_of_part(&self, part: usize) -> Range<usize> {
        let starts = &self.0.joined.first_segments;
        starts.get(part).copied().unwrap_or(0)..starts.get(part + 1).copied().unwrap_or(self.segments().len())
    }

    /// The seal of the part with this index in `parts`.
    pub(crate) fn seal_of_part(&self, part: usize) -> Option<&Seal> {
        self.0.joined.earlier_seals.get(part).or(self.0.contents.seal.as_ref())
    }

    /// The number in the name of the part with this index in `parts`.
    pub(crate) fn number_of_part(&self, part: usize) -> u32 {
        self.part_sources().get(part).unwrap_or(&self.0.source).number()
    }

    /// The file that holds a segment.
    pub(crate) fn source_of(&self, segment: usize) -> &PartSource {
        self.part_sources().get(self.part_of(segment)).unwrap_or(&self.0.source)
    }

    /// Notes the segment's file in an error. The message names that file only if there are several.
    pub(crate) fn locate(&self, segment: usize, error: Error) -> Error {
        let path = self.source_of(segment).path();
        if self.parts().len() > 1 { error.in_part(path) } else { error.in_file(path) }
    }

    pub(crate) fn preamble(&self) -> &Preamble {
        &self.0.preamble
    }

    pub(crate) fn segments(&self) -> &[Segment] {
        &self.0.contents.segments
    }

    /// Where the last dictionary block before a segment lies, in that segment's file.
    pub(crate) fn dictionary_before(&self, segment: usize) -> Option<Range<u64>> {
        let dictionaries = &self.0.dictionaries;
        let number = *dictionaries[..dictionaries.partition_point(|number| *number <= segment)].last()?;
        self.segments()[number].dictionary_place().filter(|_| self.part_of(number) == self.part_of(segment))
    }

    /// The segment from which playing reaches `tick` soonest.
    pub(crate) fn start_for(&self, tick: u64) -> Option<usize> {
        let starts = &self.0.starts;
        starts
            .get(starts.partition_point(|number| self.segments()[*number].first_tick <= tick).saturating_sub(1))
            .copied()
    }
}

/// The bytes that the demo plays from, so that those very bytes can be verified or copied.
///
/// A match of several parts is not one file, and gives errors: see [`Demo::part_sources`].
impl Source for Demo {
    fn size(&self) -> io::Result<u64> {
        self.source().map_err(io::Error::other)?.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.source().map_err(io::Error::other)?.read_at(offset, buffer)
    }
}

impl fmt::Debug for Demo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Demo").field("header", self.header()).field("ticks", &self.ticks()).finish_non_exhaustive()
    }
}
