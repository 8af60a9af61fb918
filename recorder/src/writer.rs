//! The thread that writes one file. A slow or hung disk holds up only such a thread.

use std::{
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::SeqCst},
    },
    thread,
};

use tickreel_format::{
    Evidence, GapCause, SealReason,
    raw::{chunk::Fields, encoder::EncodedChunk, writer::DemoWriter},
};

use crate::{
    Error, ErrorKind, Fsync, Notice, Pending, StorageFile,
    pending::{Resolver, pending},
    queue::{Consumer, Producer, queue},
    shared::{OpenFileGuard, Shared},
};

pub(crate) enum Job {
    Chunk(Arc<EncodedChunk>),
    Seal { reason: SealReason, last_part: bool },
}

/// What the encoder and the writer both know of a file.
pub(crate) struct FileState {
    pub path: PathBuf,
    pub jobs_done: AtomicU64,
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

pub(crate) struct Writer {
    shared: Arc<Shared>,
    state: Arc<FileState>,
    file: Option<Box<dyn StorageFile>>,
    previous_part: Option<Pending<()>>,
    is_match: bool,
    _open_guard: OpenFileGuard,
}

/// Makes a file and writes its header.
pub(crate) fn create(shared: &Shared, path: &Path) -> Result<Box<dyn StorageFile>, Error> {
    let mut file = shared.storage.create(path).map_err(|error| Error::io("create it", error).in_file(path))?;
    append(shared, &mut *file, &shared.preamble.bytes).map_err(|error| error.in_file(path))?;
    Ok(file)
}

fn append(shared: &Shared, file: &mut dyn StorageFile, bytes: &[u8]) -> Result<(), Error> {
    file.append(bytes).map_err(|error| Error::io("write to it", error))?;
    shared.counters.written_bytes.fetch_add(bytes.len() as u64, SeqCst);
    Ok(())
}

fn sync(file: &mut dyn StorageFile) -> Result<(), Error> {
    file.sync().map_err(|error| Error::io("sync it", error))
}

impl Writer {
    pub fn new(
        shared: &Arc<Shared>,
        path: PathBuf,
        result: Resolver<Evidence>,
        open_guard: OpenFileGuard,
        is_match: bool,
    ) -> Self {
        let (finish, done) = pending();
        let state =
            FileState { path, jobs_done: AtomicU64::new(0), done, finish, result, ended: AtomicBool::new(false) };
        Self {
            shared: shared.clone(),
            state: Arc::new(state),
            file: None,
            previous_part: None,
            is_match,
            _open_guard: open_guard,
        }
    }

    /// The writer for the part that follows `previous`.
    pub fn after(shared: &Arc<Shared>, path: PathBuf, previous: &FileState) -> Self {
        let mut writer = Self::new(shared, path, previous.result.clone(), OpenFileGuard::new(shared), true);
        writer.previous_part = Some(previous.done.clone());
        writer
    }

    /// Makes the writer use a file that has already been created and given its header.
    pub fn with_file(mut self, file: Box<dyn StorageFile>) -> Self {
        self.file = Some(file);
        self
    }

    pub fn spawn(mut self) -> (Arc<FileState>, Producer<Job>) {
        let (producer, consumer) = queue(None);
        let (shared, state) = (self.shared.clone(), self.state.clone());
        let spawned = shared.threads.spawn("tickreel-write", move || {
            if let Err(error) = self.run(&consumer) {
                self.state.fail(&self.shared, error);
            }
        });
        if let Err(error) = spawned {
            state.fail(&shared, Error::io("start a thread for it", error));
        }
        (state, producer)
    }

    fn run(&mut self, jobs: &Consumer<Job>) -> Result<(), Error> {
        let mut file = self.file.take().map_or_else(|| create(&self.shared, &self.state.path), Ok)?;
        let mut demo = DemoWriter::new(self.shared.preamble.clone());
        loop {
            let seal = jobs.take(|job| match job {
                Job::Chunk(chunk) => self.write(&mut *file, &mut demo, &chunk).map(|()| None),
                Job::Seal { reason, last_part } => Ok(Some((reason, last_part))),
            });
            self.shared.threads.note_progress();
            match seal.transpose()? {
                Some(None) => self.state.jobs_done.fetch_add(1, SeqCst),
                Some(Some((reason, last_part))) => return self.seal(&mut *file, demo, reason, last_part),
                // The encoder closed the queue without asking for a seal. Keep what was written so far.
                None => return sync(&mut *file).and(Err(stopped())),
            };
        }
    }

    fn write(&self, file: &mut dyn StorageFile, demo: &mut DemoWriter, chunk: &EncodedChunk) -> Result<(), Error> {
        let at_tick = |error: Error| error.at_tick(Some(chunk.fields.first_tick));
        demo.push(chunk).try_for_each(|block| append(&self.shared, file, block)).map_err(at_tick)?;
        if self.is_match {
            self.count_ticks(&chunk.fields);
        }
        let due = match self.shared.settings.fsync {
            Fsync::Chunk => true,
            Fsync::Segment => chunk.fields.start.is_some(),
            Fsync::Seal => false,
        };
        if due { sync(file).map_err(at_tick) } else { Ok(()) }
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

    fn seal(
        &self,
        file: &mut dyn StorageFile,
        demo: DemoWriter,
        reason: SealReason,
        last_part: bool,
    ) -> Result<(), Error> {
        let (block, evidence) = demo.seal(reason, self.shared.key.as_ref(), &self.state.path);
        append(&self.shared, file, &block)?;
        sync(file)?;
        if let Some(previous) = &self.previous_part {
            // The match's result must not come before its earlier parts are synced. If one failed, that error is the
            // shared result already.
            let _ = previous.wait();
        }
        self.state.ended.store(true, SeqCst);
        self.shared.notify(Notice::FileFinished(Box::new(evidence.clone())));
        if last_part {
            self.state.result.resolve(Ok(evidence));
        }
        self.state.finish.resolve(Ok(()));
        Ok(())
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        if thread::panicking() {
            self.state.fail(&self.shared, stopped());
        }
    }
}

fn stopped() -> Error {
    Error::new(ErrorKind::Stopped, "a thread of the recorder died, so the file ends here")
}
