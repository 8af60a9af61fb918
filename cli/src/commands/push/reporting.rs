//! A pusher that keeps a status file, for `tickreel status`.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use tickreel_host::status::PushHeartbeat;
use tickreel_remote::{Error, PushOutcome, Pushed, Pusher};

use crate::failure::Failure;

pub struct ReportingPusher {
    pusher: Pusher,
    heartbeat: PushHeartbeat,
    /// The error of each file that is not uploaded. A file with a conflict is not tried in every round, and must not
    /// pass for mended in between.
    failures: Mutex<BTreeMap<PathBuf, String>>,
}

impl ReportingPusher {
    pub fn start(pusher: Pusher, dir: &Path, watch: bool) -> Result<Self, Failure> {
        let heartbeat = PushHeartbeat::start(dir, &pusher.hold_name(), &pusher.destination(), watch)
            .map_err(|error| Failure::usage(format_args!("cannot start a thread: {error}")))?;
        Ok(Self { pusher, heartbeat, failures: Mutex::default() })
    }

    /// As [`Pusher::hold`]. It also counts the backlog, which must go on while an outage holds the uploads up.
    pub fn hold(&self) -> Result<(), Error> {
        let held = self.pusher.hold();
        self.heartbeat.set_backlog(self.pusher.backlog());
        held
    }

    /// As [`Pusher::push`].
    pub fn push(&self, mut report: impl FnMut(&Pushed)) -> Result<(), Error> {
        let mut failures = self.failures.lock().unwrap_or_else(PoisonError::into_inner);
        let pushed = self.pusher.push(|file| {
            if let PushOutcome::Failed(error) = file.outcome() {
                let message = format!("{}: {error}", file.path().display());
                self.heartbeat.failed(&message);
                failures.insert(file.path().into(), message);
            } else {
                failures.remove(file.path());
            }
            report(file);
        });
        // A file that is gone is not reported again. Nor is a folder that could not be listed, once it can be.
        failures.retain(|path, _| path.symlink_metadata().is_ok() && path.read_dir().is_err());
        // A file's error has the cause, which that of the whole round lacks.
        match failures.values().next().cloned().or(pushed.as_ref().err().map(Error::to_string)) {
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
