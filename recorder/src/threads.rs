//! Starts threads and joins them, so that a library can be unloaded once it has finished recording.
//!
//! A plain join would hang for as long as the disk does. So each thread reports that its work is over, and only then is
//! it joined. Each thread that ends also joins the one that ended before it. Joining the last thread therefore joins
//! them all, a server that runs for months collects no handles, and starting a thread never waits for another.

use std::{
    collections::HashMap,
    io,
    sync::{
        Arc, Condvar, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    thread::{self, JoinHandle, ThreadId},
    time::{Duration, Instant},
};

/// Threads that make no progress for this long are taken to be held by a hung disk.
const HUNG_TIME: Duration = Duration::from_secs(2);

/// A group of threads. Clones share the group. `tickreel-host` puts its own thread and all its recorders' into one.
#[derive(Clone, Debug, Default)]
pub struct Threads(Arc<Group>);

#[derive(Debug, Default)]
struct Group {
    handles: Mutex<Handles>,
    thread_ended: Condvar,
    /// Rises with each chunk that is encoded or written.
    progress: AtomicU64,
}

#[derive(Debug, Default)]
struct Handles {
    working: HashMap<ThreadId, JoinHandle<()>>,
    last_ended: Option<JoinHandle<()>>,
}

/// Reports the end of its thread's work when it is dropped, after a panic too.
struct EndGuard(Threads);

impl Threads {
    /// Starts a thread in the group.
    pub fn spawn(&self, name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
        let threads = self.clone();
        // Locked first, so that the handle is stored before the thread can look for it.
        let mut handles = self.handles();
        let handle = thread::Builder::new().name(name.into()).spawn(move || {
            let _guard = EndGuard(threads);
            work();
        })?;
        handles.working.insert(handle.thread().id(), handle);
        Ok(())
    }

    /// Waits until every thread has ended or `deadline` has come, and says whether all have ended.
    pub fn join_until(&self, deadline: Instant) -> bool {
        let timeout = deadline.saturating_duration_since(Instant::now());
        let waited = self.0.thread_ended.wait_timeout_while(self.handles(), timeout, |all| !all.working.is_empty());
        let mut handles = waited.unwrap_or_else(PoisonError::into_inner).0;
        // Under the lock, so that a second caller does not return before the join is over. A panic has been reported.
        let _ = handles.last_ended.take().map(JoinHandle::join);
        handles.working.is_empty()
    }

    /// Waits until every thread has ended, for as long as they make progress and at most for `timeout`.
    pub(crate) fn join_unless_hung(&self, timeout: Duration) {
        let start = Instant::now();
        loop {
            let progress = self.0.progress.load(Relaxed);
            let time_left = timeout.saturating_sub(start.elapsed());
            let have_ended = self.join_until(Instant::now() + time_left.min(HUNG_TIME));
            if have_ended || time_left <= HUNG_TIME || progress == self.0.progress.load(Relaxed) {
                return;
            }
        }
    }

    pub(crate) fn note_progress(&self) {
        self.0.progress.fetch_add(1, Relaxed);
    }

    fn handles(&self) -> MutexGuard<'_, Handles> {
        self.0.handles.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for EndGuard {
    fn drop(&mut self) {
        let mut handles = self.0.handles();
        let own = handles.working.remove(&thread::current().id());
        let earlier = std::mem::replace(&mut handles.last_ended, own);
        drop(handles);
        self.0.0.thread_ended.notify_all();
        let _ = earlier.map(JoinHandle::join);
    }
}
