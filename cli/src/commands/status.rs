//! `tickreel status`

use std::{
    path::{Path, PathBuf},
    sync::mpsc,
    thread,
    time::Duration,
};

use tickreel_host::status::{
    FolderSpace, FolderStatus, Lost, PushState, PushStatus, ServerState, ServerStatus, StatusWatch, span,
};
use tickreel_review::words;

use super::list::size;
use crate::{
    console,
    failure::{Exit, Failure},
    layout, url,
};

/// How long the folder may take before its disk counts as hung. A look can watch a status file for 10 seconds.
const LOOK_TIME: Duration = Duration::from_secs(14);

#[derive(clap::Args)]
#[command(
    after_help = "It exits with 0 if every server is well or shut down, with 1 if there is a problem, and with 2 if \
DIR cannot be read."
)]
pub struct Args {
    /// A host's folder, or a folder above several
    #[arg(value_parser = url::parser())]
    dir: PathBuf,
    /// Write one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    if url::is_url(&args.dir) {
        let advice = "give the path of the folder that the servers record into, or ask `tickreel serve` for /health";
        return Err(Failure::file(&args.dir, format_args!("status takes no URL; {advice}")));
    }
    let status = look(&args.dir)?;
    if args.json {
        console::print_json(&status)?;
    } else {
        console::print_lines(&lines(&status))?;
    }
    Ok(if status.is_well() { Exit::Success } else { Exit::Rejected })
}

/// Reads on a thread of its own, since a monitor needs an answer from a disk that hangs too.
fn look(dir: &Path) -> Result<FolderStatus, Failure> {
    let (mut watch, (answer, answers)) = (StatusWatch::new(dir), mpsc::channel());
    thread::Builder::new().spawn(move || answer.send(watch.look_until_sure()).is_ok()).map_err(Failure::thread)?;
    let hung = format!("{} has not answered for {} s", dir.display(), LOOK_TIME.as_secs());
    answers.recv_timeout(LOOK_TIME).unwrap_or_else(|_| Ok(FolderStatus::unreadable(&hung))).map_err(Failure::usage)
}

fn lines(status: &FolderStatus) -> Vec<String> {
    let mut lines = Vec::new();
    for server in status.servers() {
        layout::field(&mut lines, "Server", [format!("{}: {}", server.name, doing(server))]);
        layout::field(&mut lines, "  Behind", server.behind_seconds.map(|seconds| format!("{seconds:.1} s")));
        layout::field(&mut lines, "  Lost", losses(server));
        layout::field(&mut lines, "  Killed", kills(server));
    }
    layout::field(&mut lines, "Budget", status.folders().iter().map(budget));
    if status.pushes().is_empty() && !status.servers().is_empty() {
        layout::field(&mut lines, "Push", ["none has reported on this folder"]);
    }
    layout::field(&mut lines, "Push", status.pushes().iter().map(push));
    layout::field(&mut lines, "Notice", status.notices());
    let problems = status.problems();
    layout::field(&mut lines, "Problem", problems);
    let verdict = match problems.len() {
        0 => "well".into(),
        count => format!("NOT WELL: {}", words::count(count as u64, "problem")),
    };
    layout::field(&mut lines, "Status", [verdict]);
    lines
}

fn doing(server: &ServerStatus) -> String {
    let heard = server.report_age_seconds.map(|age| format!(", last heard of {} ago", span(age))).unwrap_or_default();
    let tick = server.tick.map(|tick| format!(", at tick {tick}")).unwrap_or_default();
    match server.state {
        ServerState::Starting => "starting; the game has not ticked yet".into(),
        ServerState::Recording => format!("recording{tick}"),
        ServerState::Waiting => {
            format!("waiting{tick}; the game has not ticked for {}", span(server.tick_age_seconds.unwrap_or_default()))
        }
        ServerState::Idle => "idle; nobody is on the server".into(),
        ServerState::RingOnly => format!("recording the ring only{tick}; record_matches is false"),
        ServerState::Paused => format!("PAUSED{tick}"),
        ServerState::Frozen => format!("FROZEN{tick}"),
        ServerState::Killed => format!("KILLED{tick}{heard}"),
        ServerState::ShutDown => format!("shut down{heard}"),
        _ => format!("unknown, with {} open", words::count(server.open_demos, "demo")),
    }
}

fn losses(server: &ServerStatus) -> Vec<String> {
    let is_something = |lost: &Lost| *lost != Lost::default();
    let mut lines = Vec::new();
    lines.extend(server.lost.filter(is_something).map(|lost| lost.to_string()));
    lines.extend(server.lost_earlier.filter(is_something).map(|lost| format!("in earlier runs, {lost}")));
    lines.extend(server.loss_age_seconds.map(|age| format!("the last loss was {} ago", span(age))));
    if server.state == ServerState::Killed {
        lines.push("what had not reached the disk, usually about a second".into());
    } else if lines.is_empty() && server.lost.is_some() {
        lines.push(if server.kills > Some(0) { "nothing in this run" } else { "nothing" }.into());
    }
    lines
}

fn kills(server: &ServerStatus) -> Option<String> {
    let (kills, age) = server.kills.zip(server.kill_age_seconds)?;
    Some(format!("{} before this one, the last {} ago", words::count(kills, "run"), span(age)))
}

fn budget(space: &FolderSpace) -> String {
    let folder = if space.folder == "." { String::new() } else { format!("{}: ", space.folder) };
    let used = space.budget.map_or("not reported".into(), |budget| {
        format!("{} of {} used, {} held", size(budget.used_bytes), size(budget.budget_bytes), size(budget.held_bytes))
    });
    let free = space.free_bytes.map(|free| format!("; {} free on the disk", size(free))).unwrap_or_default();
    format!("{folder}{used}{free}")
}

fn push(push: &PushStatus) -> String {
    let mut line = format!("{}: {}", push.destination.as_ref().unwrap_or(&push.name), push.state.name());
    if let Some(backlog) = push.backlog {
        line += &format!(", {} waiting ({})", words::count(backlog.demos, "demo"), size(backlog.bytes));
        // Only a push counts what waits, so more may have piled up since it ended.
        if push.state != PushState::Running {
            line += " at its last report";
        }
        line += &push
            .success_age_seconds
            .map_or(", no success yet".into(), |age| format!(", last success {} ago", span(age)));
    }
    line
}
