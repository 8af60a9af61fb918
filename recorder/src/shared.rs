//! What a recorder's threads have in common. The tick thread never waits for any of it.

use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst},
};

use crossbeam_channel::{Receiver, Sender, bounded};
use tickreel_format::{SecretKey, raw::preamble::Preamble};

use crate::{Notice, Storage, builder::Settings, mode::Mode, stall::StallWatch, wall_clock::PauseWatch};

const NOTICES_MAX: usize = 256;

pub(crate) struct Shared {
    pub settings: Settings,
    pub preamble: Arc<Preamble>,
    pub key: Option<SecretKey>,
    pub storage: Box<dyn Storage>,
    pub mode: Mode,
    pub stalls: StallWatch,
    pub pauses: PauseWatch,
    /// Set by the encoder when a file is near its cap and should end on a keyframe.
    pub wants_keyframe: AtomicBool,
    pub counters: Counters,
    notices: (Sender<Notice>, Receiver<Notice>),
    missed_notices: AtomicU64,
}

#[derive(Default)]
pub(crate) struct Counters {
    pub ring_bytes: AtomicUsize,
    pub ring_first_tick: AtomicU64,
    pub ring_last_tick: AtomicU64,
    pub written_bytes: AtomicU64,
    pub written_ticks: AtomicU64,
    pub last_written_tick: AtomicU64,
    pub has_written_tick: AtomicBool,
    pub open_files: AtomicUsize,
    pub failed_files: AtomicU64,
}

impl Shared {
    pub fn new(
        settings: Settings,
        preamble: Preamble,
        key: Option<SecretKey>,
        storage: Box<dyn Storage>,
        mode: Mode,
    ) -> Self {
        Self {
            settings,
            preamble: Arc::new(preamble),
            key,
            storage,
            mode,
            stalls: StallWatch::default(),
            pauses: PauseWatch::default(),
            wants_keyframe: AtomicBool::new(false),
            counters: Counters::default(),
            notices: bounded(NOTICES_MAX),
            missed_notices: AtomicU64::new(0),
        }
    }

    pub fn notify(&self, notice: Notice) {
        if self.notices.0.try_send(notice).is_err() {
            self.missed_notices.fetch_add(1, SeqCst);
        }
    }

    /// Gives a notice for each storage call that has become a stall.
    pub fn report_stalls(&self) {
        self.stalls.check(&self.mode, |path| self.notify(Notice::FileStalled { path: path.into() }));
    }

    pub fn next_notice(&self) -> Option<Notice> {
        // Without threads the pump checks, after it has tried each call again.
        if self.mode.has_threads() {
            self.report_stalls();
        }
        self.notices.1.try_recv().ok().or_else(|| {
            let missed = self.missed_notices.load(SeqCst) > 0;
            missed.then(|| Notice::Missed { count: self.missed_notices.swap(0, SeqCst) })
        })
    }
}

/// Counts a file as open, from the request for it until its writer is dropped.
pub(crate) struct OpenFileGuard(Arc<Shared>);

impl OpenFileGuard {
    pub fn new(shared: &Arc<Shared>) -> Self {
        shared.counters.open_files.fetch_add(1, SeqCst);
        Self(shared.clone())
    }
}

impl Drop for OpenFileGuard {
    fn drop(&mut self) {
        self.0.counters.open_files.fetch_sub(1, SeqCst);
    }
}
