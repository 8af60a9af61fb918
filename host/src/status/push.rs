//! Judges one push by its status file and its lock.

use std::time::Duration;

use serde::{Serialize, Serializer};

use super::{
    Backlog, FROZEN_AFTER, FolderStatus, Problem,
    file::Writer,
    folders::Place,
    record::{PushRecord, Record, fit},
    server::seconds,
    span,
    watch::Report,
};

/// What a push is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PushState {
    /// It is running, and nothing has failed.
    Running,
    /// It ran once, without `--watch`, and nothing failed.
    Done,
    /// Something could not be uploaded.
    Failing,
    /// It was running with `--watch`, and has been told to stop.
    Stopped,
    /// The process is there, but does not report.
    Frozen,
    /// The process has ended without saying so.
    Killed,
    /// The files do not tell.
    Unknown,
}

impl PushState {
    /// Every state.
    pub const ALL: [Self; 7] =
        [Self::Running, Self::Done, Self::Failing, Self::Stopped, Self::Frozen, Self::Killed, Self::Unknown];

    /// The word for it in JSON and in metrics.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Done => "done",
            Self::Failing => "failing",
            Self::Stopped => "stopped",
            Self::Frozen => "frozen",
            Self::Killed => "killed",
            Self::Unknown => "unknown",
        }
    }
}

impl Serialize for PushState {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// How the push of one folder to one destination stands. A figure is `None` if the files do not tell it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PushStatus {
    /// The name of the push's hold, with the pushed folder in front if that is not the folder that was read.
    pub name: String,
    /// Where it uploads to.
    pub destination: Option<String>,
    /// What it is doing.
    pub state: PushState,
    /// How long ago its status file was written.
    pub report_age_seconds: Option<f64>,
    /// What waited to be uploaded at that time.
    pub backlog: Option<Backlog>,
    /// How long ago it last went through the folder without a failure.
    pub success_age_seconds: Option<f64>,
    /// Its last error, unless it has succeeded since.
    pub error: Option<String>,
}

/// Adds a push and its problem to `status`.
pub(super) fn judge(
    place: &Place,
    report: &Report<PushRecord>,
    is_any_server_running: bool,
    status: &mut FolderStatus,
) {
    let name = place.name_of(&report.path.file_stem().unwrap_or_default().to_string_lossy());
    let record = report.found.record.as_ref();
    let (state, trouble) = match record {
        Ok(record) => state_of(report, record, is_any_server_running),
        Err(cause) => (PushState::Unknown, Some((0, format!("has a status file that {cause}")))),
    };
    let body = record.ok().map(|record| &record.body);
    let destination = body.map(|body| fit(&body.destination));
    if let Some((since_unix_ms, what)) = trouble {
        let mut message = format!("the push to {} {what}", destination.as_ref().unwrap_or(&name));
        if report.found.writer != Writer::Alive {
            message += &format!("; run it again, or delete {} to forget it", report.path.display());
        }
        let age = if record.is_ok() { report.age_of(since_unix_ms) } else { Duration::ZERO };
        let occasion = format!("{name}:{}:{since_unix_ms}", state.name());
        status.problems.push(Problem::new(None, "push", occasion, &message).aged(age));
    }
    status.pushes.push(PushStatus {
        name,
        destination,
        state,
        report_age_seconds: body.map(|_| seconds(report.age)),
        backlog: body.map(|body| body.backlog),
        success_age_seconds: body.and_then(|body| body.last_success_unix_ms).map(|time| seconds(report.age_of(time))),
        error: body.and_then(|body| body.failure.as_ref()).map(|failure| fit(&failure.message)),
    });
}

/// The state and, if it is trouble, since when, with words that complete "the push ...".
fn state_of(
    report: &Report<PushRecord>,
    record: &Record<PushRecord>,
    is_any_server_running: bool,
) -> (PushState, Option<(u64, String)>) {
    let body = &record.body;
    let trouble = |state, what: &str| (state, Some((record.written_unix_ms, what.into())));
    let has_ended = record.ended || report.found.writer == Writer::Left;
    match (&report.found.writer, &body.failure) {
        (Writer::Alive, _) if !has_ended && report.age >= FROZEN_AFTER => {
            trouble(PushState::Frozen, &format!("has not reported for {}", span(report.age.as_secs_f64())))
        }
        (Writer::Gone, _) if !has_ended => trouble(PushState::Killed, "was killed"),
        (Writer::Unknown(cause), _) if !has_ended => {
            trouble(PushState::Unknown, &format!("has a lock that cannot be tested: {cause}"))
        }
        // On a machine where everything has been shut down in good order, nothing is wrong.
        _ if has_ended && body.watch && (is_any_server_running || body.backlog.demos > 0) => {
            trouble(PushState::Stopped, "has stopped, so demos are not being uploaded")
        }
        (_, Some(failure)) => {
            (PushState::Failing, Some((failure.since_unix_ms, format!("fails: {}", fit(&failure.message)))))
        }
        _ if !has_ended => (PushState::Running, None),
        _ if body.watch => (PushState::Stopped, None),
        _ => (PushState::Done, None),
    }
}
