//! The mark by which a file says which part of its match it is, and where that match starts.
//!
//! File names can be changed, and a match file's first link says nothing either: a recording can hold many matches. So
//! the recorder puts a public mark into each later part's first chunk, where the chain covers it. Readers keep the mark
//! from games and transcripts, since it is about the files and not about the match.

use super::index::Segment;
use crate::Mark;

const KIND: &str = "tickreel.part";

/// What a part mark says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PartMark {
    /// The part's number, from 1.
    pub number: u32,
    /// The part's first tick. Other files can hold the mark too, and it is about those that start on this tick.
    pub first_tick: u64,
    /// The first tick of the match's first part.
    pub match_first_tick: u64,
}

impl PartMark {
    /// The most bytes of text in a part mark: the kind, the label's words, and three numbers of 20 digits.
    pub const TEXT_BYTES_MAX: usize = 128;

    /// The mark to store. Its label is a sentence, because released readers show it.
    pub fn to_mark(self) -> Mark {
        let Self { number, first_tick, match_first_tick } = self;
        Mark::new(KIND, &format!("part {number} starts on tick {first_tick}, and its match on tick {match_first_tick}"))
    }

    /// What `mark` says, if it is a part mark, spelt exactly as the recorder spells it.
    pub fn parse(mark: &Mark) -> Option<Self> {
        if mark.kind() != KIND {
            return None;
        }
        let (number, rest) = mark.label().strip_prefix("part ")?.split_once(" starts on tick ")?;
        let (first_tick, match_first_tick) = rest.split_once(", and its match on tick ")?;
        let part = Self {
            number: number.parse().ok().filter(|number| *number > 0)?,
            first_tick: first_tick.parse().ok()?,
            match_first_tick: match_first_tick.parse().ok()?,
        };
        (part.to_mark().at(mark.tick()) == *mark).then_some(part)
    }

    /// The part that these segments start with, if they have a mark for it. A new match can start from the ring on the
    /// very chunk that a later part of the match before starts on. It then has a mark as part 1 too, which wins.
    pub fn of_start(segments: &[Segment]) -> Option<Self> {
        let first_tick = segments.first()?.first_tick;
        let parts = segments.iter().flat_map(|segment| &segment.marks).filter_map(Self::parse);
        parts.filter(|part| part.first_tick == first_tick).min_by_key(|part| part.number)
    }
}
