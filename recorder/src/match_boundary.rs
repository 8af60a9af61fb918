//! Keeps a dictionary from carrying one match's keyframe into the file of another.
//!
//! A dictionary is an earlier keyframe, and a file that needs it holds all of it although no record shows it. Chunks
//! are encoded once, before it is known which file they go into. So between two matches each keyframe is its own
//! dictionary, and the next match file can start on any of them.

use std::sync::Arc;

use tickreel_format::{Digest, raw::encoder::EncodedChunk};

#[derive(Default)]
pub(crate) struct MatchBoundary {
    phase: Phase,
    /// The dictionary that was named last, and the tick of the keyframe that it was made of.
    dictionary: Option<(Digest, u64)>,
}

#[derive(Clone, Copy, Default)]
enum Phase {
    /// No match has ended yet.
    #[default]
    FirstMatch,
    /// A match has ended on this tick, and no match file has started since.
    Between(u64),
    /// A match file has started since the match that ended on this tick.
    LaterMatch(u64),
}

impl MatchBoundary {
    pub fn end_match(&mut self, tick: u64) {
        self.phase = Phase::Between(tick);
    }

    /// Whether each keyframe must be its own dictionary.
    pub fn is_between_matches(&self) -> bool {
        matches!(self.phase, Phase::Between(_))
    }

    /// Whether a segment that began on this tick must end, so that a file can start right after the last match.
    pub fn ends_segment(&self, first_tick: u64) -> bool {
        self.last_end().is_some_and(|end| first_tick <= end)
    }

    /// Notes a chunk that has been encoded.
    pub fn see(&mut self, chunk: &EncodedChunk) {
        if let Some(named) = &chunk.dictionary
            && (self.is_between_matches() || self.dictionary.is_none_or(|(hash, _)| hash != named.hash))
        {
            self.dictionary = Some((named.hash, chunk.fields.first_tick));
        }
    }

    /// Notes that a match file starts with `backlog` from the ring, to have the ticks from `from_tick` on. Returns how
    /// many of those chunks it must leave out, since they are of the last match and need one of its dictionaries.
    pub fn start_match(&mut self, from_tick: u64, backlog: &[Arc<EncodedChunk>]) -> usize {
        let Some(end) = self.last_end() else { return 0 };
        self.phase = Phase::LaterMatch(end);
        // A file that is asked to reach back into the last match shows that match anyway.
        if from_tick < end {
            return 0;
        }
        let old = backlog.partition_point(|chunk| chunk.fields.last_tick <= end);
        // A file can start only where a segment does, and must lose no tick after the last match.
        let can_start = |count: &usize| backlog.get(*count).is_none_or(|chunk| chunk.fields.start.is_some());
        let count = (0..=old).rev().find(can_start).unwrap_or(0);
        if backlog[..count].iter().any(|chunk| chunk.dictionary.is_some()) { count } else { 0 }
    }

    /// Whether the dictionary in use was made of a keyframe in `backlog`.
    pub fn has_dictionary_from(&self, backlog: &[Arc<EncodedChunk>]) -> bool {
        self.dictionary.zip(backlog.first()).is_some_and(|((_, made), first)| made >= first.fields.first_tick)
    }

    fn last_end(&self) -> Option<u64> {
        match self.phase {
            Phase::FirstMatch => None,
            Phase::Between(tick) | Phase::LaterMatch(tick) => Some(tick),
        }
    }
}
