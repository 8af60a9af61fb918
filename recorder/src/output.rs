//! The encoder's side of one file: its queue, its caps and its end.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    sync::{Arc, atomic::Ordering::SeqCst},
};

use tickreel_format::{
    Digest, Evidence, SealReason,
    raw::{bounds, dictionary::DictionaryBlock, encoder::EncodedChunk, index::IndexLoad},
};

use crate::{
    Error, ErrorKind, Notice, Pending, StorageFile,
    batch::{OpenFile, Span},
    builder::Settings,
    pending::Resolver,
    queue::Producer,
    ring,
    shared::{FileTicket, Shared},
    writer::{FileState, Job, Writer},
};

/// Parts of a match that can be open at once. Parts smaller than a queue never overflow one, so on a hung disk they
/// would pile up without end, and leave no place for a clip.
const OPEN_PARTS_MAX: usize = 16;

/// What is known of a chunk before it is encoded.
pub(crate) struct NextChunk<'a> {
    pub first_tick: u64,
    pub bytes_max: u64,
    /// What its keyframe may be stored against.
    pub dictionary: Option<&'a DictionaryBlock>,
    /// Its public marks and their bytes.
    pub marks: (usize, usize),
    pub keyframe: bool,
}

/// Which part of a match a file is.
#[derive(Clone)]
struct Part {
    first_path: PathBuf,
    number: u32,
    /// The ends of earlier parts that may still be open, oldest first.
    earlier: Vec<Pending<()>>,
}

impl Part {
    fn first(path: &Path) -> Self {
        Self { first_path: path.into(), number: 1, earlier: Vec::new() }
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
    /// The link before its first chunk, and that chunk's first tick.
    start: Option<(Digest, u64)>,
    last_tick: Option<u64>,
    bytes: u64,
    index: IndexLoad,
    /// The hash of its last dictionary.
    dictionary: Option<Digest>,
    /// Where its last keyframe starts, and how far that is from the one before.
    keyframe_at: u64,
    keyframe_stride: u64,
    asked_for_keyframe: bool,
    stall: Stall,
}

/// Watches for a writer that gets nothing done.
#[derive(Default)]
struct Stall {
    jobs_sent: u64,
    /// The jobs that were done when it was last seen to be behind, and the game time since then.
    behind: Option<(u64, u64)>,
}

impl Output {
    /// The match file that the recorder starts with.
    pub fn first(shared: &Arc<Shared>, path: PathBuf, file: Box<dyn StorageFile>, result: Resolver<Evidence>) -> Self {
        let part = Some(Part::first(&path));
        let writer = Writer::new(shared, path, result, FileTicket::new(shared), true);
        Self::start(shared, writer.with_file(file), part)
    }

    /// A clip, or a match file that starts later.
    pub fn from_ring(shared: &Arc<Shared>, request: OpenFile, backlog: &[Arc<EncodedChunk>]) -> Self {
        let OpenFile { path, clip_end, result, ticket, .. } = request;
        let part = clip_end.is_none().then(|| Part::first(&path));
        let mut output = Self::start(shared, Writer::new(shared, path, result, ticket, part.is_some()), part);
        output.last_tick = clip_end;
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
        output
    }

    fn start(shared: &Arc<Shared>, writer: Writer, part: Option<Part>) -> Self {
        let (file, queue) = writer.spawn();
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
            keyframe_stride: 0,
            asked_for_keyframe: false,
            stall: Stall::default(),
        }
    }

    /// Whether the file must end before `next`. Near its cap it asks for a keyframe, to end on that.
    pub fn is_full(&mut self, next: &NextChunk<'_>) -> bool {
        if self.queue.is_none() || self.stall.jobs_sent == 0 {
            return false;
        }
        if !self.index.has_room_for(next.marks.0, next.marks.1) {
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
        let seal_growth = 256 + next.marks.0 * bounds::SEAL_MARK_BYTES + next.marks.1;
        let lacking = next.dictionary.filter(|dictionary| Some(dictionary.hash) != self.dictionary);
        let beside = self.index.seal_bytes() + seal_growth + lacking.map_or(0, |dictionary| dictionary.bytes.len());
        let Some(room) = cap.checked_sub(self.bytes + next.bytes_max + beside as u64) else {
            return true;
        };
        // The request takes a chunk or two to reach the game.
        let near = room < (cap / 10).max(3 * next.bytes_max).min(cap / 2);
        if next.keyframe {
            // A game that runs far ahead of the encoder gets no request in time, so go by its stride as well.
            let stride = self.keyframe_stride.max(self.bytes - self.keyframe_at);
            return near || room < (stride + stride / 4).min(cap / 2);
        }
        if (near || overtime.is_some()) && !std::mem::replace(&mut self.asked_for_keyframe, true) {
            self.shared.wants_keyframe.store(true, SeqCst);
        }
        false
    }

    /// Seals a full file. For a match, returns the next part, which must start on a new segment.
    pub fn roll(&mut self) -> Option<Self> {
        let Some(Part { first_path, number, mut earlier }) = self.part.clone() else {
            self.seal(SealReason::SizeCap);
            return None;
        };
        earlier.retain(|part| !part.is_done());
        earlier.push(self.file.done.clone());
        if earlier.len() >= OPEN_PARTS_MAX {
            if !self.shared.settings.blocking {
                let message = format!("the storage is {OPEN_PARTS_MAX} parts behind, so the file ends here");
                self.fail(Error::new(ErrorKind::Overflow, message));
                return None;
            }
            // Its failure goes to the shared result.
            let _ = earlier[0].wait();
        }
        self.send(Job::Seal { reason: SealReason::SizeCap, last_part: false }, 0);
        self.queue = None;
        let part = Part { first_path, number: number + 1, earlier };
        let writer = Writer::after(&self.shared, part_path(&part.first_path, part.number), &self.file);
        Some(Self { last_tick: self.last_tick, ..Self::start(&self.shared, writer, Some(part)) })
    }

    pub fn push(&mut self, chunk: &Arc<EncodedChunk>) {
        let Some(queue) = &self.queue else { return };
        if self.shared.settings.blocking {
            queue.wait_until(|queue| queue.bytes() <= self.queue_bytes_max);
        } else if queue.bytes() > self.queue_bytes_max {
            let message = format!("the storage is {} bytes behind, so the file ends here", queue.bytes());
            return self.fail(Error::new(ErrorKind::Overflow, message).at_tick(Some(chunk.fields.first_tick)));
        }
        if chunk.fields.keyframe().is_some() {
            (self.keyframe_stride, self.keyframe_at) = (self.bytes - self.keyframe_at, self.bytes);
        }
        self.start = self.start.or(chunk.fields.start.map(|start| (start.previous, chunk.fields.first_tick)));
        let dictionary_len = chunk.dictionary_after(&mut self.dictionary).map_or(0, <[u8]>::len);
        self.bytes += (dictionary_len + chunk.block.len()) as u64;
        // A dictionary is no part of the stride, since it does not come with every keyframe.
        self.keyframe_at += dictionary_len as u64;
        self.index = self.index.with(&chunk.fields, &chunk.marks);
        self.send(Job::Chunk(chunk.clone()), ring::cost(chunk) + dictionary_len);
    }

    fn send(&mut self, job: Job, bytes: usize) {
        // A writer that is gone has reported why.
        self.queue.take_if(|queue| queue.send(job, bytes).is_err());
        self.stall.jobs_sent += 1;
    }

    /// Where it starts, if it is a match file that still takes chunks.
    pub fn match_start(&self) -> Option<(Digest, u64)> {
        self.start.filter(|_| self.part.is_some() && self.queue.is_some())
    }

    /// Gives a match file its last tick.
    pub fn stop_after(&mut self, tick: u64) {
        self.last_tick.get_or_insert(tick);
    }

    /// Ends a clip's post-roll by this tick.
    pub fn end_clip(&mut self, tick: u64) {
        self.last_tick = self.last_tick.map(|last| if self.part.is_none() { last.min(tick) } else { last });
    }

    pub fn ends_by(&self, tick: u64) -> bool {
        self.last_tick.is_some_and(|last| last <= tick)
    }

    /// Seals the file as what it set out to be.
    pub fn complete(&mut self) {
        self.seal(if self.part.is_some() { SealReason::Finished } else { SealReason::Clip });
    }

    pub fn seal(&mut self, reason: SealReason) {
        self.send(Job::Seal { reason, last_part: true }, 0);
        self.queue = None;
    }

    /// Ends the file unsealed. What is queued still goes to it, should the storage wake up.
    pub fn fail(&mut self, error: Error) {
        if self.queue.take().is_some() {
            self.file.fail(&self.shared, error);
        }
    }

    /// Gives one notice when the writer has got nothing done for too long.
    pub fn watch(&mut self, span: Span) {
        let done = self.file.jobs_done.load(SeqCst);
        let limit = self.shared.settings.stall_ticks;
        // Ticks that the game skipped took no time.
        let passed = (span.last_tick - span.first_tick).saturating_add(1).min(self.shared.settings.chunk_ticks);
        let passed = passed - u64::from(span.next_tick == Some(span.last_tick));
        self.stall.behind = match self.stall.behind {
            _ if done >= self.stall.jobs_sent || self.shared.settings.blocking || self.is_done() => None,
            Some((seen, ticks)) if seen == done => {
                if (ticks..ticks + passed).contains(&(limit - 1)) {
                    self.shared.notify(Notice::FileStalled { path: self.file.path.clone() });
                }
                Some((seen, ticks + passed))
            }
            _ => Some((done, 0)),
        };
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
