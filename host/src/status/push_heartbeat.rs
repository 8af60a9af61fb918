//! Keeps the status file of `tickreel push` up to date.

use std::{
    io,
    path::Path,
    sync::{Arc, Mutex, PoisonError},
    thread,
    time::SystemTime,
};

use crossbeam_channel::{Receiver, Sender, bounded};

use super::{
    BEAT, Backlog,
    file::StatusFile,
    folders::push_file,
    record::{Condition, PushRecord, fit},
    unix_ms,
};

/// Tells [`FolderStatus`](super::FolderStatus) how a push stands. A folder that cannot be written to gets no status
/// file, and nothing fails for that.
#[derive(Debug)]
pub struct PushHeartbeat {
    record: Arc<Mutex<PushRecord>>,
    stop: Sender<()>,
    /// Is disconnected when the thread has ended.
    stopped: Receiver<()>,
}

impl PushHeartbeat {
    /// Starts reporting on a push of `dir`. `id` tells destinations apart and is part of a file's name. `destination` is
    /// for people, and must hold no secret. `watch` says that the push is meant to keep running.
    pub fn start(dir: &Path, id: &str, destination: &str, watch: bool) -> io::Result<Self> {
        let record = Arc::new(Mutex::new(PushRecord { destination: fit(destination), watch, ..PushRecord::default() }));
        let (stop, stops) = bounded(1);
        let (running, stopped) = bounded(0);
        let (shared, mut file) = (record.clone(), StatusFile::new(push_file(dir, id)));
        thread::Builder::new().name("tickreel-beat".into()).spawn(move || {
            let _ = beat(&mut file, &shared, false);
            while stops.recv_timeout(BEAT).is_err_and(|error| error.is_timeout()) {
                let _ = beat(&mut file, &shared, false);
            }
            let _ = beat(&mut file, &shared, true);
            drop((file, running));
        })?;
        Ok(Self { record, stop, stopped })
    }

    /// Says what waits to be uploaded.
    pub fn set_backlog(&self, backlog: Backlog) {
        self.change(|record| record.backlog = backlog);
    }

    /// Says that a pass over the folder has ended, and that no file has failed.
    pub fn succeeded(&self) {
        self.change(|record| {
            record.failure = None;
            record.last_success_unix_ms = Some(unix_ms(SystemTime::now()));
        });
    }

    /// Says that something is not uploaded. `message` must hold no secret.
    pub fn failed(&self, message: &str) {
        self.change(|record| {
            let since_unix_ms = record.failure.as_ref().map_or(unix_ms(SystemTime::now()), |it| it.since_unix_ms);
            record.failure = Some(Condition { kind: "push".into(), since_unix_ms, message: fit(message) });
        });
    }

    /// Writes the last record. It waits for one beat at most, so that a hung disk cannot keep the process alive.
    pub fn end(&self) {
        let _ = self.stop.try_send(());
        let _ = self.stopped.recv_timeout(BEAT);
    }

    fn change(&self, change: impl FnOnce(&mut PushRecord)) {
        change(&mut self.record.lock().unwrap_or_else(PoisonError::into_inner));
    }
}

fn beat(file: &mut StatusFile, shared: &Mutex<PushRecord>, ended: bool) -> io::Result<()> {
    // While another push to the same destination runs, that one reports.
    if !file.claim()? {
        return Ok(());
    }
    let earlier = file.earlier::<PushRecord>();
    let mut record = shared.lock().unwrap_or_else(PoisonError::into_inner);
    // What the run before found stands until this one has been through the folder.
    if let Some(earlier) = earlier.filter(|_| record.last_success_unix_ms.is_none()) {
        record.last_success_unix_ms = earlier.body.last_success_unix_ms;
        if let Some(before) = earlier.body.failure {
            let message = record.failure.take().map_or(before.message, |failure| failure.message);
            record.failure = Some(Condition { message, ..before });
        }
    }
    let copy = record.clone();
    drop(record);
    file.write(&copy, ended)
}
