//! Judges one server by its status file, its lock and its open demos.

use std::time::Duration;

use serde::{Serialize, Serializer};

use super::{
    FROZEN_AFTER, FolderStatus, LOSS_SHOWN_FOR, Lost, Phase, Problem,
    file::Writer,
    folders::{Place, Traces},
    record::{Record, ServerRecord},
    span,
    watch::Report,
};
use crate::{folder::FREE_BYTES_MIN, units::size};

/// What a server is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ServerState {
    /// The game has not ticked yet.
    Starting,
    /// Ticks are going into a match file.
    Recording,
    /// The game tends its host and has a match open, but has sent no tick for 10 seconds.
    Waiting,
    /// The server is empty.
    Idle,
    /// `record_matches` is false.
    RingOnly,
    /// Match files cannot be written.
    Paused,
    /// The process is there, but the game or the whole process has stopped, or the disk hangs.
    Frozen,
    /// The process has ended without shutting down.
    Killed,
    /// The host has shut down.
    ShutDown,
    /// The files do not tell.
    Unknown,
}

impl ServerState {
    /// Every state.
    pub const ALL: [Self; 10] = [
        Self::Starting,
        Self::Recording,
        Self::Waiting,
        Self::Idle,
        Self::RingOnly,
        Self::Paused,
        Self::Frozen,
        Self::Killed,
        Self::ShutDown,
        Self::Unknown,
    ];

    /// The word for it in JSON and in metrics.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Starting => "starting",
            Self::Recording => "recording",
            Self::Waiting => "waiting",
            Self::Idle => "idle",
            Self::RingOnly => "ring_only",
            Self::Paused => "paused",
            Self::Frozen => "frozen",
            Self::Killed => "killed",
            Self::ShutDown => "shut_down",
            Self::Unknown => "unknown",
        }
    }

    /// Whether the server's process is known to be there.
    pub const fn is_running(self) -> bool {
        !matches!(self, Self::Killed | Self::ShutDown | Self::Unknown)
    }
}

impl Serialize for ServerState {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// How one server stands. A figure is `None` if the files do not tell it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ServerStatus {
    /// The setting `server`, with the host's folder in front if that is not the folder that was read.
    pub name: String,
    /// What it is doing.
    pub state: ServerState,
    /// The process that wrote the status file.
    pub pid: Option<u32>,
    /// When that process started its host, by its own clock.
    pub started_unix_ms: Option<u64>,
    /// How long ago the status file was written.
    pub report_age_seconds: Option<f64>,
    /// The demo's tick at that time.
    pub tick: Option<u64>,
    /// How long the game had then been on that tick.
    pub tick_age_seconds: Option<f64>,
    /// How long the oldest tick that was in no match file had then waited. `None` unless the server is running.
    pub behind_seconds: Option<f64>,
    /// How many demos it has open.
    pub open_demos: u64,
    /// What this run has lost.
    pub lost: Option<Lost>,
    /// What earlier runs lost.
    pub lost_earlier: Option<Lost>,
    /// How long ago the last loss of any run was.
    pub loss_age_seconds: Option<f64>,
    /// How many earlier runs ended without shutting down.
    pub kills: Option<u64>,
    /// How long ago the last of those was last heard of.
    pub kill_age_seconds: Option<f64>,
}

/// Adds a server and its problems to `status`.
pub(super) fn judge(
    place: &Place,
    server: &str,
    traces: Traces,
    report: Option<&Report<ServerRecord>>,
    free_bytes: Option<u64>,
    status: &mut FolderStatus,
) {
    let name = place.name_of(server);
    let mut judge = Judge { name: &name, place, free_bytes, status };
    let state = match report {
        Some(report) => judge.by_report(report, traces),
        None => judge.by_traces(traces),
    };
    let known = report.and_then(|report| Some((report, report.found.record.as_ref().ok()?)));
    if let Some((report, record)) = known {
        judge.by_history(report, &record.body, state);
    }
    let body = known.map(|(_, record)| &record.body);
    let age_of = |unix_ms: Option<u64>| Some(seconds(report?.age_of(unix_ms?)));
    let from_ms = |ms: u64| seconds(Duration::from_millis(ms));
    status.servers.push(ServerStatus {
        state,
        pid: known.map(|(_, record)| record.pid),
        started_unix_ms: known.map(|(_, record)| record.started_unix_ms),
        report_age_seconds: known.map(|(report, _)| seconds(report.age)),
        tick: body.and_then(|body| body.tick),
        tick_age_seconds: body.and_then(|body| body.tick_age_ms).map(from_ms),
        behind_seconds: body.filter(|_| state.is_running()).map(|body| from_ms(body.behind_ms)),
        open_demos: traces.open_demos,
        lost: body.map(|body| body.lost),
        lost_earlier: body.map(|body| body.lost_earlier),
        loss_age_seconds: age_of(body.and_then(|body| Some(body.last_loss.as_ref()?.last_unix_ms))),
        kills: body.map(|body| body.kills),
        kill_age_seconds: age_of(body.and_then(|body| Some(body.last_kill?.last_seen_unix_ms))),
        name,
    });
}

/// Seconds, to the millisecond.
pub(super) fn seconds(time: Duration) -> f64 {
    time.as_millis() as f64 / 1000.0
}

struct Judge<'a> {
    name: &'a str,
    place: &'a Place,
    free_bytes: Option<u64>,
    status: &'a mut FolderStatus,
}

impl Judge<'_> {
    fn problem(&mut self, kind: &'static str, occasion: impl std::fmt::Display, age: Duration, message: &str) {
        self.status.problems.push(Problem::new(Some(self.name), kind, occasion, message).aged(age));
    }

    fn unknown(&mut self, message: &str) -> ServerState {
        self.problem("unknown", "", Duration::ZERO, message);
        ServerState::Unknown
    }

    /// For a server without a status file.
    fn by_traces(&mut self, traces: Traces) -> ServerState {
        let (state, message) = match traces {
            Traces { open_demos: 1.., .. } => (
                ServerState::Unknown,
                "it has a demo open but no status file, as with an earlier release, so it may be recording or frozen",
            ),
            Traces { abandoned_demos: 1.., .. } => (
                ServerState::Killed,
                "it has no status file, and has left a demo that is neither open nor in its ledger, as a killed server does",
            ),
            _ => return ServerState::Unknown,
        };
        self.status.problems.push(Problem::new(Some(self.name), state.name(), "", message).seen_in_demos());
        state
    }

    fn by_report(&mut self, report: &Report<ServerRecord>, traces: Traces) -> ServerState {
        let path = report.path.display();
        if report.found.has_twin {
            let message = "two running servers have this name, and only the first reports; give each its own `server`";
            self.problem("duplicate", "", Duration::ZERO, message);
        }
        let is_current = report.found.record.as_ref().is_ok_and(|record| !record.ended && report.age < FROZEN_AFTER);
        // Some file systems need room even to overwrite a file.
        if let Some(free) = self.free_bytes.filter(|free| *free < FREE_BYTES_MIN)
            && report.found.writer == Writer::Alive
            && !is_current
        {
            let (folder, free) = (self.place.path.display(), size(free));
            let message =
                format!("it is running but does not report, and the disk of {folder} is full, with {free} free");
            self.problem("paused", "full", report.age, &message);
            return ServerState::Paused;
        }
        let record = match &report.found.record {
            Ok(record) => record,
            Err(cause) => return self.unknown(&format!("the status file {path} {cause}")),
        };
        let age = span(report.age.as_secs_f64());
        match &report.found.writer {
            Writer::Alive if record.ended => self.unknown(&format!("it has started again, but has not written {path}")),
            Writer::Alive if is_current => self.by_record(report, record),
            Writer::Alive => {
                let message = format!(
                    "process {} is there but has not reported for {age}: it is stopped, or its disk hangs or refuses writes",
                    record.pid
                );
                self.problem("frozen", record.written_unix_ms, report.age, &message);
                ServerState::Frozen
            }
            _ if record.body.phase == Phase::Panicked => {
                self.problem(
                    "killed",
                    record.started_unix_ms,
                    report.age,
                    "the game has panicked; its demos are sealed",
                );
                ServerState::Killed
            }
            _ if record.ended => ServerState::ShutDown,
            // A host deletes its lock's file if it cannot write its last record. So may a script that clears away locks.
            Writer::Left if traces.open_demos + traces.abandoned_demos > 0 => {
                let message = format!(
                    "the lock beside {path} is gone and a demo is not in the ledger, so it may have been killed or be frozen"
                );
                self.status.problems.push(Problem::new(Some(self.name), "unknown", "", &message).seen_in_demos());
                ServerState::Unknown
            }
            Writer::Left => ServerState::ShutDown,
            Writer::Gone => {
                let message = format!("process {} has ended without shutting down its host", record.pid);
                self.problem("killed", record.started_unix_ms, report.age, &message);
                ServerState::Killed
            }
            Writer::Unknown(cause) => self.unknown(&format!("the lock beside {path} cannot be tested: {cause}")),
        }
    }

    /// For a server that is reporting.
    fn by_record(&mut self, report: &Report<ServerRecord>, record: &Record<ServerRecord>) -> ServerState {
        let body = &record.body;
        for trouble in &body.troubles {
            let kind = Problem::KINDS.into_iter().find(|kind| *kind == trouble.kind).unwrap_or("unknown");
            self.problem(kind, trouble.since_unix_ms, report.age_of(trouble.since_unix_ms), &trouble.message);
        }
        let has = |kind: &str| body.troubles.iter().any(|trouble| trouble.kind == kind);
        let has_stopped = body.tick_age_ms.is_some_and(|age| Duration::from_millis(age) >= FROZEN_AFTER);
        match body.phase {
            _ if has("frozen") => ServerState::Frozen,
            _ if has("paused") => ServerState::Paused,
            Phase::Starting => ServerState::Starting,
            Phase::Recording if has_stopped => ServerState::Waiting,
            Phase::Recording => ServerState::Recording,
            Phase::Idle => ServerState::Idle,
            Phase::RingOnly => ServerState::RingOnly,
            Phase::Panicked | Phase::Other => self.unknown("it reports a state that needs a later tickreel"),
        }
    }

    /// Reports recent losses and kills.
    fn by_history(&mut self, report: &Report<ServerRecord>, body: &ServerRecord, state: ServerState) {
        let is_recent = |unix_ms: u64| report.age_of(unix_ms) < LOSS_SHOWN_FOR;
        if let Some(loss) = body.last_loss.as_ref().filter(|loss| is_recent(loss.last_unix_ms)) {
            let ago = span(report.age_of(loss.last_unix_ms).as_secs_f64());
            let cause = if loss.message.is_empty() { "records or ticks were dropped" } else { &loss.message };
            let problem =
                Problem::new(Some(self.name), "loss", loss.began_unix_ms, &format!("a loss {ago} ago: {cause}"));
            let list =
                if state == ServerState::ShutDown { &mut self.status.notices } else { &mut self.status.problems };
            list.push(problem.aged(report.age_of(loss.since_unix_ms)));
        }
        if let Some(kill) = body.last_kill.filter(|kill| is_recent(kill.last_seen_unix_ms)) {
            let age = report.age_of(kill.last_seen_unix_ms);
            let message =
                format!("it ended without shutting down about {} ago, and was started again", span(age.as_secs_f64()));
            self.status.notices.push(Problem::new(Some(self.name), "killed", kill.started_unix_ms, &message).aged(age));
        }
    }
}
