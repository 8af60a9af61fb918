//! The recent past, encoded and ready to be a clip.

use std::{collections::VecDeque, ops::RangeInclusive, sync::Arc};

use tickreel_format::{Digest, Mark, raw::encoder::EncodedChunk};

use crate::builder::Settings;

struct Segment {
    chunks: Vec<Arc<EncodedChunk>>,
    /// With those of its dictionary, if no later segment names that.
    bytes: usize,
    first_tick: u64,
    keyframe: bool,
    previous: Digest,
}

pub(crate) struct Ring {
    segments: VecDeque<Segment>,
    bytes: usize,
    last_tick: u64,
    bytes_max: usize,
    ticks_max: u64,
    /// How long past its time the only keyframe is kept, waiting for the game to give another.
    grace_ticks: u64,
}

/// The memory that a chunk takes, apart from its dictionary.
pub(crate) fn cost(chunk: &EncodedChunk) -> usize {
    let mark =
        |mark: &Mark| size_of::<Mark>() + mark.kind().len() + mark.label().len() + mark.subject().map_or(0, str::len);
    size_of::<EncodedChunk>() + chunk.block.len() + chunk.marks.iter().map(mark).sum::<usize>()
}

impl Ring {
    pub fn new(settings: &Settings) -> Self {
        Self {
            segments: VecDeque::new(),
            bytes: 0,
            last_tick: 0,
            bytes_max: settings.ring_bytes,
            ticks_max: settings.ring_ticks,
            grace_ticks: settings.keyframe_ticks.saturating_mul(2),
        }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn ticks(&self) -> Option<RangeInclusive<u64>> {
        Some(self.segments.front()?.first_tick..=self.last_tick)
    }

    /// Whether the next chunk should start a segment: to have a start at all, or to be evicted in small steps.
    pub fn wants_segment(&self, file_starts: bool) -> bool {
        self.segments.back().map_or(self.bytes_max > 0 || file_starts, |open| open.bytes > self.bytes_max / 2)
    }

    /// Adds a chunk, unless the start of its segment is gone.
    pub fn push(&mut self, chunk: &Arc<EncodedChunk>) {
        if let Some(start) = chunk.fields.start {
            let (first_tick, keyframe) = (chunk.fields.first_tick, start.keyframe.is_some());
            let bytes = self.take_over_dictionary(chunk);
            self.segments.push_back(Segment {
                chunks: Vec::new(),
                bytes,
                first_tick,
                keyframe,
                previous: start.previous,
            });
        }
        if let Some(open) = self.segments.back_mut() {
            let cost = cost(chunk);
            open.chunks.push(chunk.clone());
            open.bytes += cost;
            self.bytes += cost;
            self.last_tick = chunk.fields.last_tick;
        }
    }

    /// The bytes of a chunk's dictionary. They count once, for the last segment that keeps it alive.
    fn take_over_dictionary(&mut self, chunk: &EncodedChunk) -> usize {
        let Some(dictionary) = &chunk.dictionary else { return 0 };
        let last_user = self.segments.iter_mut().rev().find(|segment| segment.chunks[0].dictionary.is_some());
        match last_user
            .filter(|user| user.chunks[0].dictionary.as_ref().is_some_and(|its| Arc::ptr_eq(its, dictionary)))
        {
            Some(user) => user.bytes -= dictionary.bytes.len(),
            None => self.bytes += dictionary.bytes.len(),
        }
        dictionary.bytes.len()
    }

    /// Evicts from keyframe to keyframe where it can, and segment by segment where it cannot.
    pub fn evict(&mut self) {
        while let Some(front) = self.segments.front() {
            let over_bytes = self.bytes > self.bytes_max;
            let horizon = self.last_tick.saturating_sub(self.ticks_max);
            let starts_by =
                |number: usize, tick: u64| self.segments.get(number).is_some_and(|next| next.first_tick <= tick);
            let count = match self.segments.iter().skip(1).position(|segment| segment.keyframe) {
                Some(between) if over_bytes || starts_by(between + 1, horizon) => between + 1,
                Some(_) if front.keyframe => break,
                _ if over_bytes => 1,
                _ if starts_by(1, horizon.saturating_sub(if front.keyframe { self.grace_ticks } else { 0 })) => 1,
                _ => break,
            };
            self.bytes -= self.segments.drain(..count).map(|segment| segment.bytes).sum::<usize>();
        }
    }

    /// The chunks for a file that should reach back to `tick`, and whether playback can start at the first of them.
    pub fn since(&self, tick: u64, root: &Digest) -> (Vec<Arc<EncodedChunk>>, bool) {
        let segments = &self.segments;
        let playable = |segment: &Segment| segment.keyframe || segment.previous == *root;
        let start = if segments.iter().any(|segment| segment.keyframe) {
            let before = segments.iter().rposition(|segment| playable(segment) && segment.first_tick <= tick);
            before.or_else(|| segments.iter().position(playable))
        } else {
            segments.iter().rposition(|segment| segment.first_tick <= tick)
        };
        let start = start.unwrap_or(0);
        let chunks = segments.range(start..).flat_map(|segment| segment.chunks.iter().cloned()).collect();
        (chunks, segments.get(start).is_none_or(playable))
    }
}
