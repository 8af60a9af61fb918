//! The encoder's side of one file: it queues chunks for the file's writer, decides when the file is full, and ends it.
//!
//! A match file that reaches its size or time cap goes on in a next part. A part should start on a keyframe, so near
//! the cap the game is asked for one, and the part ends just before it. If none comes in time, the part ends anyway.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    sync::{Arc, atomic::Ordering::SeqCst},
};

use tickreel_format::{
    Digest, SealReason,
    raw::{bounds, dictionary::DictionaryBlock, encoder::EncodedChunk, index::IndexLoad, part_mark::PartMark},
};

use crate::{
    Error, ErrorKind, Pending,
    batch::OpenFile,
    builder::{Settings, WhenFull},
    queue::Producer,
    ring,
    shared::Shared,
    writer::{FileState, Job, Writer, WriterHandle},
};

/// How many parts of a match can be open at once. A part that is smaller than its queue never overflows the queue, so
/// on a hung disk parts would pile up without end, and leave none of the recorder's open files for a clip.
const OPEN_PARTS_MAX: usize = 16;

/// What is known of a chunk before it is encoded.
pub(crate) struct NextChunk<'a> {
    pub first_tick: u64,
    pub bytes_max: u64,
    /// The dictionary that the chunk's keyframe may be compressed against.
    pub dictionary: Option<&'a DictionaryBlock>,
    /// The number and the bytes of the chunk's public marks.
    pub marks: (usize, usize),
    pub keyframe: bool,
}

/// Which part of a match a file is.
#[derive(Clone)]
struct Part {
    first_path: PathBuf,
    number: u32,
    /// The first tick of the match; `None` in its first part, which starts there.
    match_first_tick: Option<u64>,
    /// Whether the file still needs a mark that says which part it is.
    needs_mark: bool,
    /// For each earlier part that may still be open, oldest first, a result that comes when that part has ended.
    earlier: Vec<Pending<()>>,
}

impl Part {
    fn first(path: &Path) -> Self {
        Self { first_path: path.into(), number: 1, match_first_tick: None, needs_mark: false, earlier: Vec::new() }
    }
}

pub(crate) struct Output {
    shared: Arc<Shared>,
    file: Arc<FileState>,
    /// `None` once the file has been told to seal, or has failed.
    queue: Option<Producer<Job>>,
    queue_bytes_max: usize,
    /// `None` for a clip.
    part: Option<Part>,
    /// The chain's link before the file's first chunk, and that chunk's first tick.
    start: Option<(Digest, u64)>,
    /// The tick after which the file is sealed; `None` for a match file that has not been stopped.
    last_tick: Option<u64>,
    bytes: u64,
    index: IndexLoad,
    /// The hash of the last dictionary that was written to the file.
    dictionary: Option<Digest>,
    /// The offset of the file's last keyframe.
    keyframe_at: u64,
    /// The bytes between the file's last two keyframes.
    keyframe_spacing: u64,
    asked_for_keyframe: bool,
}

impl Output {
    /// The match file that the recorder starts with.
    pub fn first(shared: &Arc<Shared>, handle: WriterHandle) -> Self {
        let part = Some(Part::first(&handle.file.path));
        Self::new(shared, handle, part)
    }

    /// A clip, or a match file that starts later. Its writer is still to be started.
    pub fn from_ring(shared: &Arc<Shared>, request: OpenFile, backlog: &[Arc<EncodedChunk>]) -> (Self, Writer) {
        let OpenFile { path, clip_end, result, open_guard, .. } = request;
        // A first part needs no mark, unless it starts where a later part of another match does and has that one's.
        let needs_mark =
            backlog.first().is_some_and(|first| first.marks.iter().any(|mark| PartMark::parse(mark).is_some()));
        let part = clip_end.is_none().then(|| Part { needs_mark, ..Part::first(&path) });
        let (writer, handle) = Writer::new(shared, path, result, open_guard, part.is_some());
        let mut output = Self::new(shared, handle, part);
        output.last_tick = clip_end;
        // The backlog from the ring comes all at once, and must not count as the storage being behind.
        let mut dictionary = None;
        let costs = backlog
            .iter()
            .map(|chunk| ring::cost(chunk) + chunk.dictionary_after(&mut dictionary).map_or(0, <[u8]>::len));
        output.queue_bytes_max = costs.fold(output.queue_bytes_max, usize::saturating_add);
        for chunk in backlog {
            if output.index.with(&chunk.fields, &chunk.marks).has_room_for(0, 0) {
                output.push(chunk);
            } else {
                output.fail(Error::new(ErrorKind::Overflow, "the ring holds more marks than one demo's index can"));
            }
        }
        (output, writer)
    }

    fn new(shared: &Arc<Shared>, handle: WriterHandle, part: Option<Part>) -> Self {
        let WriterHandle { file, queue } = handle;
        let bytes = shared.preamble.bytes.len() as u64;
        Self {
            shared: shared.clone(),
            file,
            queue: Some(queue),
            queue_bytes_max: shared.settings.queue_bytes,
            part,
            start: None,
            last_tick: None,
            bytes,
            index: IndexLoad::default(),
            dictionary: None,
            keyframe_at: bytes,
            keyframe_spacing: 0,
            asked_for_keyframe: false,
        }
    }

    /// Whether the file must end before the chunk `next`. Near the cap, this also asks the game for a keyframe, so that
    /// the next part can start on one.
    pub fn must_end_before(&mut self, next: &NextChunk<'_>) -> bool {
        if self.queue.is_none() || self.start.is_none() {
            return false;
        }
        // Another file's part mark may still be added to the chunk.
        if !self.index.has_room_for(next.marks.0 + 1, next.marks.1 + PartMark::TEXT_BYTES_MAX) {
            return true;
        }
        if self.part.is_none() {
            return false;
        }
        let Settings { file_bytes_max: cap, file_ticks_max, segment_ticks, .. } = self.shared.settings;
        let overtime =
            self.start.and_then(|(_, first_tick)| (next.first_tick - first_tick).checked_sub(file_ticks_max));
        if overtime.is_some_and(|ticks| next.keyframe || ticks >= segment_ticks.min(file_ticks_max)) {
            return true;
        }
        // Room must be left for the seal, for what this chunk adds to the seal, and for a dictionary that the file
        // lacks.
        let seal_growth = 256 + next.marks.0 * bounds::SEAL_MARK_BYTES + next.marks.1;
        let lacking = next.dictionary.filter(|dictionary| Some(dictionary.hash) != self.dictionary);
        let beside = self.index.seal_bytes() + seal_growth + lacking.map_or(0, |dictionary| dictionary.bytes.len());
        let Some(room) = cap.checked_sub(self.bytes + next.bytes_max + beside as u64) else {
            return true;
        };
        // The request for a keyframe takes a chunk or two to reach the game, so the file is near its cap with three
        // chunks' room left, or a tenth of the cap if that is more.
        let near = room < (cap / 10).max(3 * next.bytes_max).min(cap / 2);
        if next.keyframe {
            // A game that runs far ahead of the encoder gets no request in time. So also end here if, at the spacing so
            // far and a quarter more, the next keyframe would not fit.
            let spacing = self.keyframe_spacing.max(self.bytes - self.keyframe_at);
            return near || room < (spacing + spacing / 4).min(cap / 2);
        }
        if (near || overtime.is_some()) && !self.asked_for_keyframe {
            self.asked_for_keyframe = true;
            self.shared.wants_keyframe.store(true, SeqCst);
        }
        false
    }

    /// Seals a full file. For a match, returns the next part, which must start on a new segment, and its writer,
    /// which is still to be started.
    pub fn end_and_continue(&mut self) -> Option<(Self, Writer)> {
        let Some(Part { first_path, number, match_first_tick, mut earlier, .. }) = self.part.clone() else {
            self.seal(SealReason::SizeCap);
            return None;
        };
        earlier.retain(|part| !part.is_done());
        earlier.push(self.file.done.clone());
        if earlier.len() >= OPEN_PARTS_MAX {
            match self.shared.settings.when_full {
                WhenFull::GiveUp => {
                    let message = format!("the storage is {OPEN_PARTS_MAX} parts behind, so the file ends here");
                    self.fail(Error::new(ErrorKind::Overflow, message));
                    return None;
                }
                // If that part fails, the error goes to the result that all parts share.
                WhenFull::Wait => drop(earlier[0].wait()),
                WhenFull::Grow => {}
            }
        }
        self.send(Job::Seal { reason: SealReason::SizeCap, last_part: false }, 0);
        self.queue = None;
        let match_first_tick = match_first_tick.or(self.start.map(|(_, first_tick)| first_tick));
        let part = Part { first_path, number: number + 1, match_first_tick, needs_mark: true, earlier };
        let (writer, handle) = Writer::after(&self.shared, part_path(&part.first_path, part.number), &self.file);
        Some((Self { last_tick: self.last_tick, ..Self::new(&self.shared, handle, Some(part)) }, writer))
    }

    pub fn push(&mut self, chunk: &Arc<EncodedChunk>) {
        let Some(queue) = &self.queue else { return };
        match self.shared.settings.when_full {
            WhenFull::GiveUp if queue.bytes() > self.queue_bytes_max => {
                let message = format!("the storage is {} bytes behind, so the file ends here", queue.bytes());
                return self.fail(Error::new(ErrorKind::Overflow, message).at_tick(Some(chunk.fields.first_tick)));
            }
            WhenFull::Wait => queue.wait_until(|queue| queue.bytes() <= self.queue_bytes_max),
            WhenFull::GiveUp | WhenFull::Grow => {}
        }
        if chunk.fields.keyframe().is_some() {
            self.keyframe_spacing = self.bytes - self.keyframe_at;
            self.keyframe_at = self.bytes;
        }
        self.start = self.start.or(chunk.fields.start.map(|start| (start.previous, chunk.fields.first_tick)));
        let dictionary_len = chunk.dictionary_after(&mut self.dictionary).map_or(0, <[u8]>::len);
        self.bytes += (dictionary_len + chunk.block.len()) as u64;
        // A dictionary does not count towards the spacing, since it does not come with every keyframe.
        self.keyframe_at += dictionary_len as u64;
        self.index = self.index.with(&chunk.fields, &chunk.marks).with_withheld(chunk.withheld_bytes);
        self.send(Job::Chunk(chunk.clone()), ring::cost(chunk) + dictionary_len);
    }

    fn send(&mut self, job: Job, bytes: usize) {
        // If the writer is gone, it has already reported why.
        self.queue.take_if(|queue| queue.send(job, bytes).is_err());
    }

    /// The link and tick that the file starts at, if it is a match file that still takes chunks.
    pub fn match_start(&self) -> Option<(Digest, u64)> {
        self.start.filter(|_| self.is_open_part())
    }

    /// Whether this is a match file that still takes chunks.
    pub fn is_open_part(&self) -> bool {
        self.part.is_some() && self.queue.is_some()
    }

    /// The mark that this file still needs, for the next chunk, which starts on `next_tick`. A first part waits until it
    /// `is_only_part` that takes chunks, or the part that it shares its start with would get the mark too.
    pub fn take_part_mark(&mut self, next_tick: u64, is_only_part: bool) -> Option<PartMark> {
        let first_tick = self.start.map_or(next_tick, |(_, first_tick)| first_tick);
        let part = self.part.as_mut().filter(|part| part.needs_mark && (part.number > 1 || is_only_part))?;
        part.needs_mark = false;
        Some(PartMark {
            number: part.number,
            first_tick,
            match_first_tick: part.match_first_tick.unwrap_or(first_tick),
        })
    }

    /// Gives a match file its last tick.
    pub fn stop_after(&mut self, tick: u64) {
        self.last_tick.get_or_insert(tick);
    }

    /// Ends a clip's post-roll by this tick.
    pub fn end_clip(&mut self, tick: u64) {
        if self.part.is_none() {
            self.last_tick = self.last_tick.map(|last| last.min(tick));
        }
    }

    pub fn ends_by(&self, tick: u64) -> bool {
        self.last_tick.is_some_and(|last| last <= tick)
    }

    /// Seals the file as a finished match or a complete clip.
    pub fn complete(&mut self) {
        self.seal(if self.part.is_some() { SealReason::Finished } else { SealReason::Clip });
    }

    pub fn seal(&mut self, reason: SealReason) {
        self.send(Job::Seal { reason, last_part: true }, 0);
        self.queue = None;
    }

    /// Ends the file unsealed. Chunks that are already queued are still written if the storage recovers.
    pub fn fail(&mut self, error: Error) {
        if self.queue.is_some() {
            self.file.fail(&self.shared, error);
            // Only now, or the writer could find its queue closed first, and report that a thread has died.
            self.queue = None;
        }
    }

    pub fn is_done(&self) -> bool {
        self.file.done.is_done()
    }
}

/// `match.reel` becomes `match.part2.reel`.
fn part_path(first: &Path, number: u32) -> PathBuf {
    let mut extension = OsString::from(format!("part{number}"));
    if let Some(own) = first.extension() {
        extension.push(".");
        extension.push(own);
    }
    first.with_extension(extension)
}
