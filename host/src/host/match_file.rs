//! The state machine that says when a match file starts and stops: on a map change, for an empty server, and around a
//! disk that fails. It touches no file and reads no clock. [`matches`](super::matches) carries out what it decides.

use std::time::Duration;

use super::time::{Deadline, Now};

/// The wait before looking for room again. It doubles each time that a file fails although there seemed to be some.
const RETRY_TIME: Duration = Duration::from_secs(1);
const RETRY_DOUBLINGS_MAX: u32 = 6;
/// After this many failed tries, a file starts from the present, since the missed ticks may be what does not fit.
const CATCH_UP_TRIES: u32 = 2;

#[derive(Default)]
pub(super) struct MatchFile {
    file: File,
    disk: Disk,
}

#[derive(Clone, Copy, Default)]
enum File {
    /// No file is wanted, or nothing is being recorded.
    #[default]
    Unwanted,
    /// A file is to start with the next tick, which is the first of a recording or of a map.
    NextTick,
    /// A file should have started at `from_tick`, and does as soon as it can. If it is no longer wanted, it is stopped
    /// again at once, and only saves the ticks that were missed.
    Due {
        from_tick: u64,
        is_wanted: bool,
    },
    Open,
}

#[derive(Default)]
enum Disk {
    #[default]
    Sound,
    /// Match files are paused, and the next look for room is at the deadline.
    Waiting(Pause, Deadline),
    /// The keeper has been asked to look for room.
    Probing(Pause),
    /// There seems to be room, so a file may start.
    Roomy(Pause),
    /// A file has been started. The pause is over once it has been written up to this tick.
    Trying(Pause, u64),
}

#[derive(Clone)]
pub(super) struct Pause {
    pub reason: String,
    /// The keeper has found less room than the settings ask for. Writing might still work, but must not be tried.
    is_short_of_room: bool,
    failed_tries: u32,
}

/// Where a file that is due should start.
#[derive(Clone, Copy)]
pub(super) enum Start {
    At(u64),
    /// At the first tick that no file has.
    CatchUp,
    Present,
}

/// What the disk's state asks of the host.
pub(super) enum DiskOrder {
    Probe,
    TellResumed,
}

impl MatchFile {
    pub fn is_open(&self) -> bool {
        matches!(self.file, File::Open)
    }

    pub fn is_wanted(&self) -> bool {
        !matches!(self.file, File::Unwanted | File::Due { is_wanted: false, .. })
    }

    /// Whether a file may be able to start once a tick begins.
    #[inline]
    pub fn awaits_tick(&self) -> bool {
        matches!(self.file, File::NextTick | File::Due { .. })
    }

    /// Whether a later file may still take ticks that have been missed out of the ring.
    pub fn may_catch_up(&self) -> bool {
        matches!(self.file, File::Due { .. }) || self.pause().is_some()
    }

    pub fn pause(&self) -> Option<&Pause> {
        match &self.disk {
            Disk::Sound => None,
            Disk::Waiting(pause, _) | Disk::Probing(pause) | Disk::Roomy(pause) | Disk::Trying(pause, _) => Some(pause),
        }
    }

    /// A file is wanted from `tick` on or, with `None`, from the next tick.
    pub fn want(&mut self, tick: Option<u64>) {
        self.file = match (self.file, tick) {
            (File::Open, _) => File::Open,
            (File::Due { from_tick, .. }, _) | (_, Some(from_tick)) => File::Due { from_tick, is_wanted: true },
            (_, None) => File::NextTick,
        };
    }

    /// No file is wanted after the current tick. The caller stops the one that is open.
    pub fn unwant(&mut self) {
        self.file = match self.file {
            File::Due { from_tick, .. } => File::Due { from_tick, is_wanted: false },
            _ => File::Unwanted,
        };
    }

    /// Where the file should start, if one should start now.
    pub fn start(&self) -> Option<Start> {
        let File::Due { from_tick, .. } = self.file else { return None };
        match &self.disk {
            Disk::Sound | Disk::Trying(..) => Some(Start::At(from_tick)),
            Disk::Roomy(pause) if pause.failed_tries < CATCH_UP_TRIES => Some(Start::CatchUp),
            Disk::Roomy(_) => Some(Start::Present),
            Disk::Waiting(..) | Disk::Probing(_) => None,
        }
    }

    /// The file that was due has been started on `tick`.
    pub fn started(&mut self, tick: u64) {
        self.file = File::Open;
        if let Disk::Roomy(pause) = &self.disk {
            self.disk = Disk::Trying(pause.clone(), tick);
        }
    }

    /// The file that was due is not needed, since no tick is missing.
    pub fn cancel(&mut self) {
        self.file = File::Unwanted;
    }

    /// The ring is about to go, so a file that is due gets a last try without waiting for its turn.
    pub fn hurry(&mut self) {
        if let Some(pause) = self.pause().filter(|pause| !pause.is_short_of_room)
            && matches!(self.file, File::Due { .. })
        {
            self.disk = Disk::Roomy(Pause { failed_tries: 0, ..pause.clone() });
        }
    }

    pub fn recording_ended(&mut self) {
        self.file = File::Unwanted;
        // The next recording counts its ticks afresh.
        if let Disk::Trying(pause, _) = &self.disk {
            self.disk = Disk::Roomy(pause.clone());
        }
    }

    /// A file has failed, or the keeper has found too little room. The caller stops the file that is open.
    pub fn failed(&mut self, reason: String, is_short_of_room: bool, now: Now) {
        if let Some(from_tick) = now.tick {
            self.file = File::Due { from_tick, is_wanted: self.is_wanted() };
        }
        let failed_tries = match &mut self.disk {
            Disk::Sound => 0,
            Disk::Waiting(pause, _) | Disk::Probing(pause) => return pause.is_short_of_room |= is_short_of_room,
            Disk::Roomy(pause) | Disk::Trying(pause, _) => pause.failed_tries.saturating_add(1),
        };
        self.wait(Pause { reason, is_short_of_room, failed_tries }, now);
    }

    /// The keeper has looked for room, or could not be asked to.
    pub fn probed(&mut self, has_room: bool, now: Now) {
        let Disk::Probing(pause) = &self.disk else { return };
        if has_room {
            self.disk = Disk::Roomy(Pause { is_short_of_room: false, ..pause.clone() });
        } else {
            self.wait(pause.clone(), now);
        }
    }

    /// Moves a pause on. `written_tick` is the last tick that the newest file has on the disk.
    pub fn tend(&mut self, written_tick: Option<u64>, now: Now) -> Option<DiskOrder> {
        match &self.disk {
            Disk::Waiting(pause, deadline) if now.has_reached(*deadline) => {
                self.disk = Disk::Probing(pause.clone());
                return Some(DiskOrder::Probe);
            }
            Disk::Roomy(_) if matches!(self.file, File::Unwanted) => {}
            Disk::Trying(_, tick) if written_tick >= Some(*tick) => {}
            _ => return None,
        }
        self.disk = Disk::Sound;
        Some(DiskOrder::TellResumed)
    }

    fn wait(&mut self, pause: Pause, now: Now) {
        let time = RETRY_TIME * (1 << pause.failed_tries.min(RETRY_DOUBLINGS_MAX));
        self.disk = Disk::Waiting(pause, now.after(time));
    }
}
