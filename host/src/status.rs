//! Whether a folder's servers are well, from its files alone. `tickreel status`, and `serve`'s `/health`, `/metrics` and
//! webhook all ask here, so they cannot disagree.
//!
//! | Module | Does |
//! |---|---|
//! | `record` | the content of a status file |
//! | `file` | writes and reads such a file, and the lock which shows that its writer is alive |
//! | `pulse`, `heartbeat` | take a host's figures from the game's thread to its file |
//! | `push_heartbeat` | keeps the file of `tickreel push` |
//! | `folders`, `watch` | find the files under a folder, and tell how old each is |
//! | `server`, `push` | judge what the files say |

mod file;
mod folders;
mod heartbeat;
mod problem;
mod pulse;
mod push;
mod push_heartbeat;
mod record;
mod server;
mod watch;

use std::{
    path::Path,
    time::{Duration, SystemTime},
};

use serde::Serialize;

pub use self::{
    folders::has_hosts,
    problem::Problem,
    push::{PushState, PushStatus},
    push_heartbeat::PushHeartbeat,
    record::{Backlog, Budget, Lost},
    server::{ServerState, ServerStatus},
    watch::StatusWatch,
};
pub(crate) use self::{
    heartbeat::Heartbeat,
    pulse::{Figures, Pulse},
    record::Phase,
};
use crate::Error;

/// How often a status file is written.
const BEAT: Duration = Duration::from_secs(2);
/// A game or a process that is silent for this long is frozen. It leaves room for a beat and for a reader's second look
/// within the 15 seconds that the manual promises.
const FROZEN_AFTER: Duration = Duration::from_secs(10);
/// A loss is over at once, so it stays a problem for this long: enough for a check that runs every few minutes.
const LOSS_SHOWN_FOR: Duration = Duration::from_secs(15 * 60);

/// How the servers in a folder and their pushes stand. As JSON, it is the output of `tickreel status --json`.
#[derive(Clone, Debug, Default, Serialize)]
pub struct FolderStatus {
    #[serde(rename = "well")]
    is_well: bool,
    problems: Vec<Problem>,
    notices: Vec<Problem>,
    servers: Vec<ServerStatus>,
    folders: Vec<FolderSpace>,
    pushes: Vec<PushStatus>,
}

/// The room in one host's folder, which its servers share.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FolderSpace {
    /// The host's folder inside the one that was read, or `.`.
    pub folder: String,
    /// What the server that reported last found when it last pruned.
    pub budget: Option<Budget>,
    /// The free space on the folder's disk now.
    pub free_bytes: Option<u64>,
}

impl FolderStatus {
    /// Looks once at a host's folder, or at a folder above several. It fails only if `dir` cannot be listed.
    ///
    /// One look must trust that the servers' clocks agree with `now`. A [`StatusWatch`] need not.
    pub fn read(dir: &Path, now: SystemTime) -> Result<Self, Error> {
        StatusWatch::new(dir).look(now)
    }

    /// The status of a place that cannot be read, for a caller that must answer all the same.
    pub fn unreadable(message: &str) -> Self {
        Self { problems: vec![Problem::new(None, "unknown", "unreadable", message)], ..Self::default() }
    }

    /// The status of a place that can be read and that no server records into, such as an archive.
    pub fn without_servers() -> Self {
        Self { is_well: true, ..Self::default() }
    }

    /// Whether there is no problem. A folder in which no host has run is a problem.
    pub fn is_well(&self) -> bool {
        self.is_well
    }

    /// What is wrong now.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// What went wrong in the last 15 minutes and does not count against [`is_well`](Self::is_well): a server that was
    /// killed and has started again, or the loss of one that has since shut down. Each keeps the identity that it had as
    /// a problem.
    pub fn notices(&self) -> &[Problem] {
        &self.notices
    }

    /// The servers, sorted by folder and name.
    pub fn servers(&self) -> &[ServerStatus] {
        &self.servers
    }

    /// The room in each host's folder.
    pub fn folders(&self) -> &[FolderSpace] {
        &self.folders
    }

    /// Each destination that `tickreel push` has reported on.
    pub fn pushes(&self) -> &[PushStatus] {
        &self.pushes
    }
}

/// A length of time for people, such as `12 s` or `3 h`.
pub fn span(seconds: f64) -> String {
    match seconds as u64 {
        seconds @ ..120 => format!("{seconds} s"),
        seconds @ ..7200 => format!("{} min", seconds / 60),
        seconds @ ..172_800 => format!("{} h", seconds / 3600),
        seconds => format!("{} days", seconds / 86_400),
    }
}

/// A time in milliseconds since 1970, as stored files have it. An earlier time becomes 0.
pub fn unix_ms(time: SystemTime) -> u64 {
    millis(time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default())
}

fn millis(time: Duration) -> u64 {
    time.as_millis().try_into().unwrap_or(u64::MAX)
}
