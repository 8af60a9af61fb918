//! Results that the encoder or a writer will give.

use std::{
    sync::{Arc, Condvar, Mutex, OnceLock, PoisonError},
    time::{Duration, Instant},
};

use crate::{Error, ErrorKind, Threads, mode::Mode};

#[derive(Debug)]
struct Slot<T> {
    /// Kept outside the lock, so that the tick thread can read the result without waiting.
    result: OnceLock<Result<T, Error>>,
    lock: Mutex<()>,
    filled: Condvar,
    /// False for a recorder without threads, where nothing could give the result while its caller waits.
    can_wait: bool,
}

/// A result that is on its way, such as a clip's evidence. Dropping it cancels nothing.
#[derive(Clone, Debug)]
pub struct Pending<T> {
    slot: Arc<Slot<T>>,
    /// The threads that waiting also joins. Only the result of finishing a recorder has them.
    threads: Option<Threads>,
}

impl<T: Clone> Pending<T> {
    /// The result, if it is there. This never waits, so it suits the tick thread.
    pub fn result(&self) -> Option<Result<T, Error>> {
        self.slot.result.get().cloned()
    }

    /// Waits for the result, however long the storage takes.
    ///
    /// A clip, receipt or stopped file ends only once its last tick is over. To wait for one on the thread that ticks, first
    /// advance past that tick or finish the recorder.
    ///
    /// With a recorder [without threads](crate::RecorderBuilder::start_without_threads) this never waits. Until the
    /// pump has made the result, it gives an error of the kind [`Invalid`](ErrorKind::Invalid), and can be called again.
    pub fn wait(&self) -> Result<T, Error> {
        if !self.slot.can_wait {
            let not_yet =
                || Error::invalid("the result is not there yet: a recorder without threads needs its pump run");
            return self.result().unwrap_or_else(|| Err(not_yet()));
        }
        let result = self.slot.result.wait().clone();
        self.join_threads(Duration::MAX);
        result
    }

    /// Waits for the result as [`Pending::wait`] does, but gives `None` if there is none once `timeout` has passed.
    /// With a recorder without threads, it is the same as [`Pending::result`].
    pub fn wait_timeout(&self, timeout: Duration) -> Option<Result<T, Error>> {
        if !self.slot.can_wait {
            return self.result();
        }
        let start = Instant::now();
        let guard = self.slot.lock.lock().unwrap_or_else(PoisonError::into_inner);
        drop(self.slot.filled.wait_timeout_while(guard, timeout, |()| !self.is_done()));
        self.result().inspect(|_| self.join_threads(timeout.saturating_sub(start.elapsed())))
    }

    fn join_threads(&self, timeout: Duration) {
        if let Some(threads) = &self.threads {
            threads.join_unless_hung(timeout);
        }
    }

    /// Makes waiting for the result join these threads too.
    pub(crate) fn joining(self, threads: Option<Threads>) -> Self {
        Self { threads, ..self }
    }

    pub(crate) fn is_done(&self) -> bool {
        self.slot.result.get().is_some()
    }
}

/// The sending end of a [`Pending`]. Only the first result counts, and dropping the last clone without one gives an
/// error.
#[derive(Clone)]
pub(crate) struct Resolver<T>(Arc<Guard<T>>);

struct Guard<T>(Arc<Slot<T>>);

impl<T> Guard<T> {
    fn resolve(&self, result: Result<T, Error>) {
        if self.0.result.set(result).is_ok() {
            // With the lock held, no waiter can be between checking the result and going to sleep.
            let _lock = self.0.lock.lock();
            self.0.filled.notify_all();
        }
    }
}

impl<T> Drop for Guard<T> {
    fn drop(&mut self) {
        self.resolve(Err(Error::new(ErrorKind::Stopped, "the recorder stopped before this was done")));
    }
}

impl<T> Resolver<T> {
    pub fn resolve(&self, result: Result<T, Error>) {
        self.0.resolve(result);
    }
}

pub(crate) fn pending<T>(mode: &Mode) -> (Resolver<T>, Pending<T>) {
    let slot = Arc::new(Slot {
        result: OnceLock::new(),
        lock: Mutex::new(()),
        filled: Condvar::new(),
        can_wait: mode.has_threads(),
    });
    (Resolver(Arc::new(Guard(slot.clone()))), Pending { slot, threads: None })
}
