//! What the tick thread hands to the encoder: one chunk, with the declarations and commands that came while it was
//! open.

use std::{path::PathBuf, time::Duration};

use tickreel_format::{
    Evidence, Gap, SealReason,
    raw::{
        chunk::KeyframeKind,
        entries::{Declarations, Entries},
    },
};

use crate::{memory_clip::MemoryClip, pending::Resolver, shared::OpenFileGuard};

/// The ticks of one chunk.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub first_tick: u64,
    pub last_tick: u64,
    /// The next chunk's first tick, which equals `last_tick` if that tick continues there. `None` at the recording's
    /// end.
    pub next_tick: Option<u64>,
    /// When the first tick began, in milliseconds since 1970.
    pub wall_ms: u64,
}

/// Chunks that did not fit into the queue. They go on the chain as one chunk with a gap note.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lost {
    pub span: Span,
    pub records: u64,
}

/// A file to start from the ring.
pub(crate) struct OpenFile {
    pub path: PathBuf,
    /// The file starts on the last keyframe at or before this tick.
    pub from_tick: u64,
    /// A clip's last tick; `None` for a match file.
    pub clip_end: Option<u64>,
    pub result: Resolver<Evidence>,
    pub open_guard: OpenFileGuard,
}

pub(crate) enum Command {
    Open(OpenFile),
    /// Ends the match file after this tick.
    Stop(u64),
    /// Says that a match is over after this tick, so that no later match file takes a dictionary from it.
    EndMatch(u64),
    /// Ends every clip by this tick.
    EndClips(u64),
    /// Gives evidence for the chain once this tick is over.
    Receipt(u64, Resolver<Evidence>),
    /// Makes a demo from the ring once the clip's last tick is over.
    ClipInMemory(MemoryClip),
    /// Seals every file. The resolver, if there is one, gets evidence for the whole chain.
    Finish(SealReason, Option<Resolver<Evidence>>),
}

#[derive(Default)]
pub(crate) struct Batch {
    /// Chunks that were dropped before this one. The encoder writes their gap first.
    pub lost: Option<Lost>,
    /// The channels and audiences that the encoder must know for this chunk.
    pub declared: Declarations,
    /// `None` if the recording ends without a tick.
    pub span: Option<Span>,
    /// Whether the chunk must start a segment, so that its wall time is stored. If the chunk is dropped, the next one
    /// must.
    pub stores_time: bool,
    /// Whether a match or a map ends in this chunk, so that later keyframes need a dictionary of their own. If the
    /// chunk is dropped, this stays set for the next one.
    pub ends_dictionary: bool,
    pub keyframe: Option<(KeyframeKind, Entries)>,
    pub entries: Entries,
    /// The number and the bytes of the public marks among the entries. A file's index must have room for them.
    pub marks: (usize, usize),
    /// The gap for records that were refused during this chunk.
    pub refused: Option<Gap>,
    /// The encoder runs these after it has encoded the chunk.
    pub commands: Vec<Command>,
    /// The steady time at which the encoder should poll for the next batch without being woken.
    pub next_poll: Option<Duration>,
}

impl Batch {
    /// The memory that the batch's keyframe and entries take.
    pub fn weight(&self) -> usize {
        self.entries.weight() + self.keyframe.as_ref().map_or(0, |(_, parts)| parts.weight())
    }

    /// Drops the chunk, and keeps declarations and commands. Returns the keyframe's buffers.
    pub fn clear_chunk(&mut self) -> Option<Entries> {
        self.entries.clear();
        self.lost = None;
        self.span = None;
        self.marks = (0, 0);
        self.refused = None;
        self.keyframe.take().map(|(_, parts)| parts)
    }
}
