//! Keeps a host's status file up to date. It has a thread of its own, so that a long sweep cannot delay it.

use std::{
    fs, io,
    path::PathBuf,
    sync::Arc,
    time::{Duration, SystemTime},
};

use super::{
    BEAT, FROZEN_AFTER, LOSS_SHOWN_FOR, Phase,
    file::StatusFile,
    folders::server_file,
    millis,
    pulse::{Listener, Vitals},
    record::{Condition, Kill, LastLoss, Record, ServerRecord, fit},
    unix_ms,
};
use crate::{
    Folder,
    config::Key,
    event::{QUIET_TIME, Reporter},
    runtime::Runtime,
};

/// How long a tick may wait for the disk once its chunk is closed. The recorder warns of a stalled file at the same time.
const DISK_WAIT_MAX: Duration = Duration::from_secs(5);
/// How long a game may be silent before its first tick. Many load their first map without returning to their main loop.
const LOADING_TIME_MAX: Duration = Duration::from_secs(300);
/// Losses that are at most this far apart count as one. The host reports a lasting loss once in each quiet time.
const ONE_LOSS_GAP: Duration = QUIET_TIME.saturating_add(Duration::from_secs(10));

pub(crate) struct Heartbeat {
    listener: Listener,
    reporter: Reporter,
    runtime: Arc<dyn Runtime>,
    root: PathBuf,
    file: StatusFile,
    record: ServerRecord,
    behind_max: Duration,
    /// How many reports of a loss the record has taken in.
    loss_reports: u64,
    has_warned: bool,
}

impl Heartbeat {
    pub fn new(folder: &Folder, listener: Listener, reporter: &Reporter, runtime: Arc<dyn Runtime>) -> Self {
        let chunk_time = folder.config().seconds(Key::ChunkSeconds);
        Self {
            listener,
            reporter: reporter.clone(),
            runtime,
            root: folder.path().into(),
            file: StatusFile::new(server_file(folder.path(), folder.config().server())),
            record: ServerRecord::default(),
            // A server that has stopped ticking closes its chunk a quarter later than one that ticks.
            behind_max: chunk_time + chunk_time / 4 + DISK_WAIT_MAX,
            loss_reports: 0,
            has_warned: false,
        }
    }

    /// Writes the file until the host shuts down.
    pub fn run(mut self) {
        // The keeper makes the folder too, and reports if that fails.
        let _ = fs::create_dir_all(&self.root);
        loop {
            let vitals = self.listener.vitals();
            let written = self.beat(&vitals);
            // A full disk or a lost folder is the keeper's to report.
            if let Err(error) = written
                && error.kind() == io::ErrorKind::PermissionDenied
                && !std::mem::replace(&mut self.has_warned, true)
            {
                let root = self.root.display();
                tracing::warn!(target: "tickreel", "{root}: cannot write the status file for \"tickreel status\": {error}");
            }
            if vitals.has_ended || !self.listener.wait(BEAT) {
                return;
            }
        }
    }

    fn beat(&mut self, vitals: &Vitals) -> io::Result<()> {
        if !self.file.claim()? {
            self.file.wait_as_twin();
            return Ok(());
        }
        if let Some(earlier) = self.file.earlier() {
            self.record = carried_over(earlier);
        }
        let now_ms = unix_ms(SystemTime::now());
        self.note_losses(vitals, now_ms);
        self.note_troubles(vitals, now_ms);
        let figures = &vitals.figures;
        self.record.phase = figures.phase;
        self.record.tick = figures.tick.map(|(tick, _)| tick);
        self.record.tick_age_ms = figures.tick.map(|(_, seen)| millis(self.runtime.now().saturating_sub(seen)));
        self.record.behind_ms = millis(figures.behind);
        self.record.budget = vitals.budget.or(self.record.budget);
        self.file.write(&self.record, vitals.has_ended)
    }

    fn note_losses(&mut self, vitals: &Vitals, now_ms: u64) {
        let (reports, message) = self.reporter.losses();
        let (before, lost) = (self.record.lost, vitals.figures.lost);
        // A failed file alone is no loss: its ticks are written again from the ring.
        let has_lost = reports > self.loss_reports || lost.records > before.records || lost.ticks > before.ticks;
        self.loss_reports = reports;
        self.record.lost = lost;
        if !has_lost {
            return;
        }
        let within = |gap: Duration| {
            self.record.last_loss.as_ref().filter(|loss| now_ms.abs_diff(loss.last_unix_ms) <= millis(gap))
        };
        self.record.last_loss = Some(LastLoss {
            since_unix_ms: within(LOSS_SHOWN_FOR).map_or(now_ms, |loss| loss.since_unix_ms),
            began_unix_ms: within(ONE_LOSS_GAP).map_or(now_ms, |loss| loss.began_unix_ms),
            last_unix_ms: now_ms,
            message: fit(&message),
        });
    }

    fn note_troubles(&mut self, vitals: &Vitals, now_ms: u64) {
        let silence = self.runtime.now().saturating_sub(vitals.figures.time);
        let behind = vitals.figures.behind;
        let silence_max = if vitals.figures.phase == Phase::Starting { LOADING_TIME_MAX } else { FROZEN_AFTER };
        let frozen = (silence >= silence_max)
            .then(|| format!("the game has neither ticked nor tended its host for {} s", silence.as_secs()));
        // In a pause, ticks wait as a matter of course.
        let late = (behind > self.behind_max && vitals.pause.is_none())
            .then(|| format!("ticks have waited {} s for the disk", behind.as_secs()));
        let paused = vitals.pause.as_ref().map(|reason| format!("no match file is being written: {reason}"));
        let present = [
            ("frozen", frozen),
            ("paused", paused),
            ("behind", late),
            ("budget", vitals.hold_warning.clone()),
            ("folder", vitals.folder_error.clone()),
        ];
        let troubles = present.into_iter().filter(|_| !vitals.has_ended).filter_map(|(kind, message)| {
            let known = self.record.troubles.iter().find(|known| known.kind == kind);
            let since_unix_ms = known.map_or(now_ms, |known| known.since_unix_ms);
            Some(Condition { kind: kind.into(), since_unix_ms, message: fit(&message?) })
        });
        self.record.troubles = troubles.collect();
    }
}

/// A new run's first record. It keeps what earlier runs lost, so that a restart hides nothing.
fn carried_over(earlier: Record<ServerRecord>) -> ServerRecord {
    let Record { started_unix_ms, written_unix_ms, ended, body, .. } = earlier;
    let was_killed = !ended || body.phase == Phase::Panicked;
    let kill = was_killed.then_some(Kill { started_unix_ms, last_seen_unix_ms: written_unix_ms });
    ServerRecord {
        lost_earlier: body.lost_earlier.plus(body.lost),
        last_loss: body.last_loss,
        kills: body.kills.saturating_add(was_killed.into()),
        last_kill: kill.or(body.last_kill),
        budget: body.budget,
        ..ServerRecord::default()
    }
}
