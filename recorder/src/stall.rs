//! Finds storage calls that take too long.
//!
//! A writer that is stuck in a call cannot say so, the encoder ends before the last sync does, and a paused game sends
//! no chunks. So writers list the calls that they are in, and whoever asks for notices checks that list.

use std::{
    path::Path,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use crate::mode::{AtomicTime, Mode};

/// How long one storage call may take before the game gets a notice. A busy disk syncs well within this.
const STALL_TIME: Duration = Duration::from_secs(5);

/// The storage calls that are under way and have not been reported.
#[derive(Default)]
pub(crate) struct StallWatch {
    calls: Mutex<Vec<Call>>,
    /// When the oldest call becomes a stall; zero if there is no call. It spares the tick thread the lock, and while
    /// there is no call the clock too.
    first_due: AtomicTime,
}

struct Call {
    /// Calls are told apart by this pointer, since two files may have been given the same path.
    path: Arc<Path>,
    due: Duration,
}

impl StallWatch {
    /// Notes that a call for the file at `path` begins.
    pub fn begin(&self, path: &Arc<Path>, now: Duration) {
        let mut calls = self.calls();
        calls.push(Call { path: path.clone(), due: now + STALL_TIME });
        self.publish(&calls);
    }

    /// Notes that the call for the file at `path` is over. Returns whether it was a stall that nobody has reported.
    pub fn end(&self, path: &Arc<Path>, now: Duration) -> bool {
        let mut calls = self.calls();
        let call = calls.iter().position(|call| Arc::ptr_eq(&call.path, path)).map(|index| calls.remove(index));
        self.publish(&calls);
        call.is_some_and(|call| call.due <= now)
    }

    /// Calls `report` once for each call that has become a stall. This never waits: if a writer holds the list, the
    /// next check finds the stall.
    pub fn check(&self, mode: &Mode, report: impl Fn(&Path)) {
        let first_due = self.first_due.get();
        if first_due.is_zero() {
            return;
        }
        let now = mode.now();
        if first_due <= now
            && let Ok(mut calls) = self.calls.try_lock()
        {
            for call in calls.extract_if(.., |call| call.due <= now) {
                report(&call.path);
            }
            self.publish(&calls);
        }
    }

    fn publish(&self, calls: &[Call]) {
        self.first_due.set(calls.iter().map(|call| call.due).min().unwrap_or_default());
    }

    fn calls(&self) -> MutexGuard<'_, Vec<Call>> {
        self.calls.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
