//! Writes one file. A slow or hung disk holds up only that file's writer.
//!
//! A writer is a state machine that makes one storage call in each state. On a thread of its own it waits wherever it
//! must, and runs until the file is closed. Under a [`Pump`](crate::Pump) it returns instead, and goes on in a later run.

use std::{
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    task::{Poll, ready},
};

use tickreel_format::{
    Evidence, GapCause, SealReason,
    raw::{chunk::Fields, encoder::EncodedChunk, writer::DemoWriter},
};

use crate::{
    Error, ErrorKind, Fsync, Notice, Pending,
    pending::{Resolver, pending},
    queue::{Consumer, Producer, Taken, queue},
    shared::{OpenFileGuard, Shared},
    watched_file::WatchedFile,
};

pub(crate) enum Job {
    Chunk(Arc<EncodedChunk>),
    Seal { reason: SealReason, last_part: bool },
}

/// What the encoder and the writer both know of a file.
pub(crate) struct FileState {
    pub path: PathBuf,
    /// Resolved when this file and the parts before it have been sealed or have failed.
    pub done: Pending<()>,
    /// Resolves `done`.
    finish: Resolver<()>,
    /// The result that the game waits for. All parts of a match share it.
    result: Resolver<Evidence>,
    ended: AtomicBool,
}

impl FileState {
    /// Reports the file's first failure. The notice goes first, so that whoever waits for the result finds it.
    pub fn fail(&self, shared: &Shared, error: Error) {
        if !self.ended.swap(true, SeqCst) {
            let error = error.in_file(&self.path);
            shared.counters.failed_files.fetch_add(1, SeqCst);
            shared.notify(Notice::Failed(error.clone()));
            self.result.resolve(Err(error));
            self.finish.resolve(Ok(()));
        }
    }
}

/// What a writer does next.
enum State {
    Create,
    AppendHeader,
    TakeJob,
    /// Appends the dictionary that the chunk needs and the file lacks.
    AppendDictionary(Arc<EncodedChunk>),
    AppendChunk(Arc<EncodedChunk>),
    SyncChunk {
        first_tick: u64,
    },
    AppendSeal(Vec<u8>, Ending),
    SyncSeal(Ending),
    /// Waits for the match's earlier parts, since the match's result must not come before they are synced.
    AwaitEarlierParts(Ending),
    /// Keeps what was written, after the encoder has closed the queue without asking for a seal.
    SyncUnsealed,
    Closed,
}

/// What is handed out once a seal is synced.
#[derive(Clone)]
struct Ending {
    evidence: Box<Evidence>,
    last_part: bool,
}

/// Why a writer has returned.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Progress {
    /// It waits for a job, or for an earlier part.
    Waiting,
    /// A storage call would block.
    Blocked,
    Closed,
}

/// The encoder's end of a writer.
pub(crate) struct WriterHandle {
    pub file: Arc<FileState>,
    pub queue: Producer<Job>,
}

pub(crate) struct Writer {
    shared: Arc<Shared>,
    state: State,
    report: Arc<FileState>,
    file: WatchedFile,
    demo: DemoWriter,
    jobs: Consumer<Job>,
    previous_part: Option<Pending<()>>,
    is_match: bool,
    _open_guard: OpenFileGuard,
}

impl Writer {
    pub fn new(
        shared: &Arc<Shared>,
        path: PathBuf,
        result: Resolver<Evidence>,
        open_guard: OpenFileGuard,
        is_match: bool,
    ) -> (Self, WriterHandle) {
        let (finish, done) = pending(&shared.mode);
        let (queue, jobs) = queue(None);
        let report = Arc::new(FileState { path, done, finish, result, ended: AtomicBool::new(false) });
        let writer = Self {
            shared: shared.clone(),
            state: State::Create,
            report: report.clone(),
            file: WatchedFile::new(shared, &report.path),
            demo: DemoWriter::new(shared.preamble.clone()),
            jobs,
            previous_part: None,
            is_match,
            _open_guard: open_guard,
        };
        (writer, WriterHandle { file: report, queue })
    }

    /// The writer for the part that follows `previous`.
    pub fn after(shared: &Arc<Shared>, path: PathBuf, previous: &FileState) -> (Self, WriterHandle) {
        let (mut writer, handle) = Self::new(shared, path, previous.result.clone(), OpenFileGuard::new(shared), true);
        writer.previous_part = Some(previous.done.clone());
        (writer, handle)
    }

    /// Creates the file and writes its header on the caller's thread, unless a call would block.
    pub fn write_header(&mut self) -> Result<(), Error> {
        while matches!(self.state, State::Create | State::AppendHeader) {
            match self.step().map_err(|error| error.in_file(&self.report.path))? {
                Poll::Ready(next) => self.state = next,
                Poll::Pending => break,
            }
        }
        Ok(())
    }

    /// Runs the writer on a thread of its own. If the recorder has no threads, gives the writer back for the pump.
    pub fn start(mut self) -> Option<Self> {
        let shared = self.shared.clone();
        let Some(threads) = shared.mode.threads() else { return Some(self) };
        // If the thread cannot be started, `spawn` drops the closure. So that the real cause is what the file fails
        // with, the writer is handed to the thread only afterwards.
        let (sender, receiver) = crossbeam_channel::bounded::<Self>(1);
        let spawned = threads.spawn("tickreel-write", move || {
            if let Ok(mut writer) = receiver.recv() {
                writer.run();
            }
        });
        match spawned {
            Ok(()) => drop(sender.send(self)),
            Err(error) => self.fail(Error::io("start a thread for it", error)),
        }
        None
    }

    /// Does all that can be done now. With threads, that is everything until the file is closed.
    pub fn run(&mut self) -> Progress {
        loop {
            match self.step() {
                Poll::Ready(Ok(next)) => self.state = next,
                Poll::Ready(Err(error)) => self.fail(error),
                Poll::Pending => {
                    return match self.state {
                        State::Closed => Progress::Closed,
                        State::TakeJob | State::AwaitEarlierParts(_) => Progress::Waiting,
                        _ => Progress::Blocked,
                    };
                }
            }
        }
    }

    /// Does the work of the current state, and gives the next state.
    fn step(&mut self) -> Poll<Result<State, Error>> {
        let at_tick = |tick: u64| move |error: Error| error.at_tick(Some(tick));
        Poll::Ready(Ok(match &self.state {
            State::Create => {
                ready!(self.file.create())?;
                State::AppendHeader
            }
            State::AppendHeader => {
                ready!(self.file.append(&self.shared.preamble.bytes))?;
                State::TakeJob
            }
            State::TakeJob => ready!(self.take_job()),
            State::AppendDictionary(chunk) => {
                let bytes = chunk.dictionary.as_ref().map_or(&[][..], |dictionary| &dictionary.bytes);
                ready!(self.file.append(bytes)).map_err(at_tick(chunk.fields.first_tick))?;
                State::AppendChunk(chunk.clone())
            }
            State::AppendChunk(chunk) => {
                ready!(self.file.append(&chunk.block)).map_err(at_tick(chunk.fields.first_tick))?;
                self.file.chunk_written(chunk);
                self.after_chunk(&chunk.fields)
            }
            State::SyncChunk { first_tick } => {
                ready!(self.file.sync()).map_err(at_tick(*first_tick))?;
                State::TakeJob
            }
            State::AppendSeal(block, ending) => {
                ready!(self.file.append(block))?;
                State::SyncSeal(ending.clone())
            }
            State::SyncSeal(ending) => {
                ready!(self.file.sync())?;
                State::AwaitEarlierParts(ending.clone())
            }
            State::AwaitEarlierParts(ending) => {
                ready!(self.await_earlier_parts());
                self.hand_out(ending.clone());
                State::Closed
            }
            State::SyncUnsealed => {
                ready!(self.file.sync())?;
                return Poll::Ready(Err(self.stopped()));
            }
            State::Closed => return Poll::Pending,
        }))
    }

    fn take_job(&mut self) -> Poll<State> {
        self.shared.mode.note_progress();
        Poll::Ready(match self.jobs.take(self.shared.mode.has_threads()) {
            Taken::Item(Job::Chunk(chunk)) => {
                let has_dictionary_block = self.demo.push(&chunk).count() > 1;
                if has_dictionary_block { State::AppendDictionary(chunk) } else { State::AppendChunk(chunk) }
            }
            Taken::Item(Job::Seal { reason, last_part }) => {
                let demo = std::mem::replace(&mut self.demo, DemoWriter::new(self.shared.preamble.clone()));
                let (block, evidence) = demo.seal(reason, self.shared.key.as_ref(), &self.report.path);
                State::AppendSeal(block, Ending { evidence: Box::new(evidence), last_part })
            }
            Taken::Empty => return Poll::Pending,
            Taken::Closed => State::SyncUnsealed,
        })
    }

    /// Counts a chunk that has been appended, and gives the state that follows it.
    fn after_chunk(&self, fields: &Fields) -> State {
        if self.is_match {
            self.count_ticks(fields);
        }
        let is_sync_due = match self.shared.settings.fsync {
            Fsync::Chunk => true,
            Fsync::Segment => fields.start.is_some(),
            Fsync::Seal => false,
        };
        if is_sync_due { State::SyncChunk { first_tick: fields.first_tick } } else { State::TakeJob }
    }

    fn count_ticks(&self, fields: &Fields) {
        let counters = &self.shared.counters;
        // A chunk that only holds the gap for dropped chunks has no records of their ticks, so those do not count.
        if fields.gaps.iter().all(|gap| gap.cause() != GapCause::QueueFull) {
            let whole = (fields.last_tick - fields.first_tick).saturating_add((!fields.continues).into());
            counters.written_ticks.fetch_add(whole, SeqCst);
        }
        counters.last_written_tick.fetch_max(fields.last_tick, SeqCst);
        counters.has_written_tick.store(true, SeqCst);
    }

    fn await_earlier_parts(&self) -> Poll<()> {
        let Some(previous) = &self.previous_part else { return Poll::Ready(()) };
        // Without threads this returns at once. If the earlier part failed, that error is the shared result already.
        let _ = previous.wait();
        if previous.is_done() { Poll::Ready(()) } else { Poll::Pending }
    }

    fn hand_out(&self, ending: Ending) {
        self.report.ended.store(true, SeqCst);
        self.shared.notify(Notice::FileFinished(ending.evidence.clone()));
        if ending.last_part {
            self.report.result.resolve(Ok(*ending.evidence));
        }
        self.report.finish.resolve(Ok(()));
    }

    fn fail(&mut self, error: Error) {
        self.state = State::Closed;
        self.file.close();
        self.report.fail(&self.shared, error);
    }

    fn stopped(&self) -> Error {
        let cause =
            if self.shared.mode.has_threads() { "a thread of the recorder died" } else { "the pump has stopped" };
        Error::new(ErrorKind::Stopped, format!("{cause}, so the file ends here"))
    }
}

impl Drop for Writer {
    /// Reports a file whose thread has panicked, or whose pump was dropped.
    fn drop(&mut self) {
        if !matches!(self.state, State::Closed) {
            self.fail(self.stopped());
        }
    }
}
