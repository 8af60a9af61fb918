//! A pusher that keeps a status file, for `tickreel status`.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use tickreel_host::status::PushHeartbeat;
use tickreel_remote::{Error, ErrorKind, PushOutcome, Pushed, Pusher};

use crate::failure::Failure;

pub struct ReportingPusher {
    pusher: Pusher,
    heartbeat: PushHeartbeat,
    /// The error of each file with a conflict. Such a file is not tried in every round, and must not pass for mended in
    /// between.
    conflicts: Mutex<BTreeMap<PathBuf, String>>,
}

impl ReportingPusher {
    pub fn start(pusher: Pusher, dir: &Path, watch: bool) -> Result<Self, Failure> {
        let heartbeat =
            PushHeartbeat::start(dir, &pusher.hold_name(), &pusher.destination(), watch).map_err(Failure::thread)?;
        Ok(Self { pusher, heartbeat, conflicts: Mutex::default() })
    }

    /// As [`Pusher::hold`]. It also counts the backlog, which must go on while an outage holds the uploads up.
    pub fn hold(&self) -> Result<(), Error> {
        let held = self.pusher.hold();
        self.heartbeat.set_backlog(self.pusher.backlog());
        held
    }

    /// As [`Pusher::push`].
    pub fn push(&self, mut report: impl FnMut(&Pushed)) -> Result<(), Error> {
        let mut conflicts = self.conflicts.lock().unwrap_or_else(PoisonError::into_inner);
        let mut last_failure = None;
        let pushed = self.pusher.push(|file| {
            conflicts.remove(file.path());
            if let PushOutcome::Failed(error) = file.outcome() {
                let message = format!("{}: {error}", file.path().display());
                self.heartbeat.failed(&message);
                if error.kind() == ErrorKind::Conflict {
                    conflicts.insert(file.path().into(), message.clone());
                }
                last_failure = Some(message);
            }
            report(file);
        });
        conflicts.retain(|path, _| path.exists());
        // A file's error has the cause, which that of the whole round lacks.
        let of_a_file = last_failure.or_else(|| conflicts.values().next().cloned());
        match of_a_file.or_else(|| pushed.as_ref().err().map(Error::to_string)) {
            Some(message) => self.heartbeat.failed(&message),
            None => self.heartbeat.succeeded(),
        }
        pushed
    }

    /// Notes in the status file that the push has ended in good order.
    pub fn end(&self) {
        self.heartbeat.end();
    }

    /// As [`end`](Self::end), with the backlog counted again first.
    pub fn finish(&self) {
        self.heartbeat.set_backlog(self.pusher.backlog());
        self.end();
    }
}
