//! A writer's calls to the storage. Each is watched for a stall, and gives the recorder's own errors.

use std::{
    io,
    path::Path,
    sync::{Arc, atomic::Ordering::SeqCst},
    task::Poll,
};

use tickreel_format::raw::{chunk::Fields, encoder::EncodedChunk};

use crate::{Error, Notice, StorageFile, WrittenChunk, shared::Shared};

/// One file of the storage. A call that gives [`Poll::Pending`] did nothing, and must be the next one made again. That
/// happens only without threads.
pub(crate) struct WatchedFile {
    /// `None` before the file is created, and after it is closed.
    file: Option<Box<dyn StorageFile>>,
    watch: Watch,
}

struct Watch {
    shared: Arc<Shared>,
    path: Arc<Path>,
    /// Whether a call has begun and not ended. All tries of a call that would block count as one call.
    in_call: bool,
}

impl WatchedFile {
    pub fn new(shared: &Arc<Shared>, path: &Path) -> Self {
        Self { file: None, watch: Watch { shared: shared.clone(), path: path.into(), in_call: false } }
    }

    pub fn create(&mut self) -> Poll<Result<(), Error>> {
        let created = self.watch.call("create it", |shared, path| shared.storage.create(path));
        created.map_ok(|file| self.file = Some(file))
    }

    pub fn append(&mut self, bytes: &[u8]) -> Poll<Result<(), Error>> {
        let file = self.file.as_mut().expect("a file is created before it is written");
        self.watch.call("write to it", |shared, _| {
            file.append(bytes)?;
            shared.counters.written_bytes.fetch_add(bytes.len() as u64, SeqCst);
            Ok(())
        })
    }

    pub fn sync(&mut self) -> Poll<Result<(), Error>> {
        let file = self.file.as_mut().expect("a file is created before it is synced");
        self.watch.call("sync it", |_, _| file.sync())
    }

    pub fn chunk_written(&mut self, chunk: &EncodedChunk) {
        if let Some(file) = &mut self.file {
            let Fields { first_tick, last_tick, continues, .. } = chunk.fields;
            let starts_mid_tick = chunk.starts_mid_tick;
            file.chunk_written(WrittenChunk { first_tick, last_tick, continues, starts_mid_tick });
        }
    }

    pub fn close(&mut self) {
        self.file = None;
        self.watch.end_call();
    }
}

impl Watch {
    /// Makes a call, or tries it again. `doing` completes "cannot ...".
    fn call<T>(&mut self, doing: &str, call: impl FnOnce(&Shared, &Path) -> io::Result<T>) -> Poll<Result<T, Error>> {
        if !self.in_call {
            self.in_call = true;
            self.shared.stalls.begin(&self.path, self.shared.mode.now());
        }
        match call(&self.shared, &self.path) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock && !self.shared.mode.has_threads() => Poll::Pending,
            result => {
                self.end_call();
                Poll::Ready(result.map_err(|error| Error::io(doing, error)))
            }
        }
    }

    fn end_call(&mut self) {
        let was_stall = std::mem::take(&mut self.in_call) && self.shared.stalls.end(&self.path, self.shared.mode.now());
        // Without threads, a late success may only mean that the pump was not run for a long time.
        if was_stall && self.shared.mode.has_threads() {
            self.shared.notify(Notice::FileStalled { path: self.path.to_path_buf() });
        }
    }
}
