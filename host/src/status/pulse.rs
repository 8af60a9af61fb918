//! Takes a host's figures from the game's thread and the keeper's to the [heartbeat](super::heartbeat).

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError, TryLockError},
    time::Duration,
};

use crossbeam_channel::{Receiver, Sender, bounded};

use super::{BEAT, Budget, Lost, Phase};

/// What the game's thread knows. Times are steady ones, since the host started.
#[derive(Clone, Copy, Default)]
pub(crate) struct Figures {
    pub time: Duration,
    pub phase: Phase,
    /// The demo's current tick, and when it was first seen.
    pub tick: Option<(u64, Duration)>,
    /// How long the oldest tick that is in no match file yet has waited.
    pub behind: Duration,
    pub lost: Lost,
}

#[derive(Clone, Default)]
pub(super) struct Vitals {
    pub figures: Figures,
    /// Why match files are not being written.
    pub pause: Option<String>,
    pub budget: Option<Budget>,
    pub hold_warning: Option<String>,
    /// What went wrong in the last sweep.
    pub folder_error: Option<String>,
    pub has_ended: bool,
}

/// The sending end.
#[derive(Clone)]
pub(crate) struct Pulse {
    vitals: Arc<Mutex<Vitals>>,
    wake: Sender<()>,
}

/// The heartbeat's end.
pub(crate) struct Listener {
    vitals: Arc<Mutex<Vitals>>,
    wakes: Receiver<()>,
}

impl Pulse {
    pub fn new() -> (Self, Listener) {
        let (wake, wakes) = bounded(1);
        let vitals = Arc::<Mutex<Vitals>>::default();
        (Self { vitals: vitals.clone(), wake }, Listener { vitals, wakes })
    }

    /// Passes on the game's figures. This never waits, and allocates only when a pause begins.
    pub fn tell(&self, figures: Figures, pause: Option<&str>) {
        let mut vitals = match self.vitals.try_lock() {
            Ok(vitals) => vitals,
            Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
            // The next call comes in a tenth of a second.
            Err(TryLockError::WouldBlock) => return,
        };
        let has_new_pause = vitals.pause.as_deref() != pause;
        let was_silent = figures.time.saturating_sub(vitals.figures.time) > BEAT;
        let is_news = has_new_pause || was_silent || vitals.figures.phase != figures.phase;
        if has_new_pause {
            vitals.pause = pause.map(Into::into);
        }
        vitals.figures = figures;
        drop(vitals);
        if is_news {
            let _ = self.wake.try_send(());
        }
    }

    /// Passes on what a sweep has found.
    pub fn swept(&self, budget: Option<Budget>, hold_warning: Option<String>, folder_error: Option<String>) {
        let mut vitals = lock(&self.vitals);
        let is_first = vitals.budget.is_none();
        vitals.budget = budget.or(vitals.budget);
        vitals.hold_warning = hold_warning;
        vitals.folder_error = folder_error;
        drop(vitals);
        if is_first {
            let _ = self.wake.try_send(());
        }
    }

    /// Has the heartbeat write its last record and end.
    pub fn end(&self, lost: Lost, has_panicked: bool) {
        let mut vitals = lock(&self.vitals);
        vitals.figures.lost = lost;
        if has_panicked {
            vitals.figures.phase = Phase::Panicked;
        }
        vitals.has_ended = true;
        drop(vitals);
        let _ = self.wake.try_send(());
    }
}

impl Listener {
    pub(super) fn vitals(&self) -> Vitals {
        lock(&self.vitals).clone()
    }

    /// Waits for news, for up to `timeout`. False if the host is gone.
    pub(super) fn wait(&self, timeout: Duration) -> bool {
        !self.wakes.recv_timeout(timeout).is_err_and(|error| error.is_disconnected())
    }
}

fn lock(vitals: &Mutex<Vitals>) -> MutexGuard<'_, Vitals> {
    vitals.lock().unwrap_or_else(PoisonError::into_inner)
}
