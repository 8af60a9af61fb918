//! The ring: the recent past, kept in memory as encoded chunks so that a clip only has to copy them.
//!
//! A file can start only at the start of a segment, so the ring keeps and evicts whole segments. Playback can start
//! only on a keyframe, so the ring also tries to begin with a segment that has one: it evicts everything before the
//! second keyframe at once, and only when that keyframe alone reaches back the whole ring time. The ring therefore
//! usually holds more than its time.
//!
//! The byte limit is strict. To keep it, the ring evicts its only keyframe if it must, and even the segment that is
//! still open. Chunks are then not kept until the next segment starts.
//!
//! Chunks are shared with the files' queues, so evicting a chunk takes nothing from a clip that is being written.

use std::{collections::VecDeque, ops::RangeInclusive, sync::Arc};

use tickreel_format::{Digest, Mark, raw::encoder::EncodedChunk};

use crate::builder::Settings;

struct Segment {
    chunks: Vec<Arc<EncodedChunk>>,
    /// The segment's memory. It includes the segment's dictionary, unless a later segment uses the same one.
    bytes: usize,
    first_tick: u64,
    /// Whether the segment starts with a keyframe.
    keyframe: bool,
    /// The chain's link before the segment.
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

    /// Whether the next chunk should start a segment. An empty ring needs one before it can keep chunks, and so does a
    /// file that is about to start. A segment over half the byte limit is ended, so that one eviction does not empty
    /// the ring.
    pub fn wants_segment(&self, file_starts: bool) -> bool {
        self.segments.back().map_or(self.bytes_max > 0 || file_starts, |open| open.bytes > self.bytes_max / 2)
    }

    /// Adds a chunk, unless the start of its segment has been evicted.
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

    /// Returns the size of a chunk's dictionary, and moves that cost from the dictionary's last user to the new
    /// segment. A dictionary so counts once, for the last segment that keeps it in memory.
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

    /// Evicts the oldest segments until the ring is within its limits: up to the next keyframe where there is one, and
    /// otherwise one segment at a time.
    pub fn evict(&mut self) {
        while let Some(front) = self.segments.front() {
            let over_bytes = self.bytes > self.bytes_max;
            let horizon = self.last_tick.saturating_sub(self.ticks_max);
            let starts_by =
                |number: usize, tick: u64| self.segments.get(number).is_some_and(|next| next.first_tick <= tick);
            let count = match self.segments.iter().skip(1).position(|segment| segment.keyframe) {
                // A later keyframe can become the ring's start.
                Some(between) if over_bytes || starts_by(between + 1, horizon) => between + 1,
                // The first keyframe is still needed to reach back the whole ring time.
                Some(_) if front.keyframe => break,
                _ if over_bytes => 1,
                // The first segment is too old. If it has the only keyframe, it is kept for a grace time.
                _ if starts_by(1, horizon.saturating_sub(if front.keyframe { self.grace_ticks } else { 0 })) => 1,
                _ => break,
            };
            self.bytes -= self.segments.drain(..count).map(|segment| segment.bytes).sum::<usize>();
        }
    }

    /// The chunks for a file that should reach back to `tick`, and whether playback can start at the first of them.
    /// Playback can start on a keyframe, or at the start of the recording, whose link is `root`.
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
