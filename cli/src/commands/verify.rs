//! `tickreel verify`

mod folder;
mod jobs;
mod ledger;
mod routine;

use std::path::{Path, PathBuf};

use tickreel_player::{Error, ErrorKind, Report, Verdict};
use tickreel_review::{Assessment, Trust, json};

use crate::{
    console,
    failure::{Exit, Failure},
    layout::field,
    open::Scope,
    trust::TrustArgs,
};

/// The exit codes from the worst to the best, and what the summary calls each.
const OUTCOMES: [(Exit, &str); 4] = [
    (Exit::Rejected, "damaged or failed"),
    (Exit::Unusable, "not checked"),
    (Exit::Incomplete, "unfinished or incomplete"),
    (Exit::Success, "whole"),
];

#[derive(clap::Args)]
#[command(after_help = "Exit codes (for several files, the first of 1, 2, 3 and 0 that any of them gets):
  0  whole, and every requested check holds
  1  damaged, or a requested check fails or cannot be made
  2  bad usage, a file that is unreadable, no demo or of a newer format, or a folder without demos
  3  intact and the checks hold, but unfinished, or with gaps, or with parts withheld or missing,
     or a host's folder has demos that no ledger names")]
pub struct Args {
    /// Demos, exports (*.zip), a host's *.ledger files, or folders to search for both
    #[arg(required = true, value_name = "FILE", value_parser = crate::url::parser())]
    files: Vec<PathBuf>,
    #[command(flatten)]
    trust: TrustArgs,
    #[command(flatten)]
    scope: Scope,
    /// The nightly check of a host's folder: running matches and the crashes in its ledgers are no finding
    #[arg(long, conflicts_with_all = ["evidence", "one_file"])]
    routine: bool,
    /// Write one JSON object for each match, one to a line
    #[arg(long)]
    json: bool,
}

/// Why a file has no report.
struct Unchecked {
    verdict: &'static str,
    exit: Exit,
    /// The reason, starting with the file's path.
    message: String,
    /// Whether the trouble is in a later part of the match that the file starts.
    is_in_later_part: bool,
}

impl Unchecked {
    fn of(path: &Path, error: &Error) -> Self {
        let is_in_later_part = error.path().is_some_and(|failed| failed != path);
        if error.kind() != ErrorKind::NewerFormat {
            return Self { is_in_later_part, ..Failure::demo(path, error).into() };
        }
        let message = format!("{}: newer format: update tickreel to check this demo; {error}", path.display());
        Self { verdict: "newer_format", exit: Exit::Unusable, message, is_in_later_part }
    }

    /// Prints the reason. Among several files it is a result like the others, so that a saved list names every file.
    fn print(&self, path: &Path, output: Output) -> Result<Exit, Failure> {
        if output == Output::Json {
            console::print_json(&json::unchecked(path, self.verdict, &self.message))?;
        }
        if output == Output::List {
            output.print_lines(vec![self.message.clone()])?;
        } else {
            console::note(format_args!("error: {}", self.message));
        }
        Ok(self.exit)
    }
}

impl From<Failure> for Unchecked {
    fn from(failure: Failure) -> Self {
        // A zip with a damaged entry gives no report either.
        let verdict = if failure.exit() == Exit::Rejected { "damaged" } else { "unreadable" };
        Self { verdict, exit: failure.exit(), message: failure.to_string(), is_in_later_part: false }
    }
}

/// How the results are printed.
#[derive(Clone, Copy, PartialEq)]
enum Output {
    Json,
    /// One result, for people.
    Single,
    /// Several results for people, with a blank line after each and a summary at the end.
    List,
}

impl Output {
    fn print_lines(self, mut lines: Vec<String>) -> Result<(), Failure> {
        if self == Self::List {
            lines.push(String::new());
        }
        console::print_lines(&lines)
    }
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let trust = args.trust.read()?;
    if args.routine {
        return routine::run(args, trust);
    }
    let (ledgers, demos): (Vec<_>, Vec<_>) = args.files.iter().cloned().partition(|path| ledger::is_ledger(path));
    // A demo's hash or evidence says nothing of a ledger, so with those a folder's ledgers are left alone.
    let checks_ledgers = trust.final_hash.is_none() && trust.evidence.is_none();
    let folders = folder::HostFolders::check(if checks_ledgers { &demos } else { &[] }, &trust);
    let ledger_results = ledgers.len() + folders.results();
    let mut jobs = jobs::plan(&demos, &args.scope).into_iter().map(|job| job.run(&trust));
    // One job can give several results, so the first must run before it is known whether there is a list.
    let first = jobs.next().unwrap_or_default();
    let output = match first.len() + jobs.len() + ledger_results {
        _ if args.json => Output::Json,
        0 | 1 => Output::Single,
        _ => Output::List,
    };
    let mut exits = Vec::new();
    let mut noun = "files";
    for (path, outcome) in first.into_iter().chain(jobs.flatten()) {
        if outcome.as_ref().is_ok_and(|report| report.parts().len() > 1) {
            noun = if ledger_results == 0 { "demos" } else { "demos and ledgers" };
        }
        exits.push(match outcome {
            Ok(report) => print(&path, &report, &trust, output)?,
            Err(unchecked) => unchecked.print(&path, output)?,
        });
    }
    exits.extend(ledger::run(&ledgers, &trust, output)?);
    exits.extend(folders.print_ledgers(&trust, output)?);
    let folder_exits = folders.print_findings(output)?;
    if output == Output::List {
        let of_folders = if folder_exits.contains(&Exit::Incomplete) { "; not every demo is in a ledger" } else { "" };
        console::print_lines(&[summary(&exits, noun) + of_folders])?;
    }
    Ok(worst(&[exits, folder_exits].concat()))
}

/// The exit code that stands for all of these. For none it is [`Exit::Unusable`], since nothing was checked.
pub fn worst(exits: &[Exit]) -> Exit {
    OUTCOMES.iter().map(|(exit, _)| *exit).find(|exit| exits.contains(exit)).unwrap_or(Exit::Unusable)
}

pub fn exit(verdict: Verdict) -> Exit {
    match verdict {
        Verdict::Whole => Exit::Success,
        Verdict::Unfinished | Verdict::Incomplete => Exit::Incomplete,
        _ => Exit::Rejected,
    }
}

fn print(path: &Path, report: &Report, trust: &Trust, output: Output) -> Result<Exit, Failure> {
    if output == Output::Json {
        console::print_json(&json::verification(path, report))?;
    } else {
        let assessment = Assessment::new(report, trust);
        let mut lines = vec![format!("{}: {}", path.display(), assessment.headline)];
        for finding in assessment.findings {
            field(&mut lines, finding.label, finding.lines);
        }
        field(&mut lines, "", assessment.part_list);
        // The list of a match's parts has each one's hash already.
        field(&mut lines, "Final hash", report.final_hash().filter(|_| report.parts().len() < 2));
        output.print_lines(lines)?;
    }
    Ok(exit(report.verdict()))
}

/// The last line of a list: `5 files: 1 damaged or failed, 4 whole`.
fn summary(exits: &[Exit], noun: &str) -> String {
    let counts = OUTCOMES.iter().map(|(exit, name)| (exits.iter().filter(|each| *each == exit).count(), name));
    let counts: Vec<_> =
        counts.filter(|(count, _)| *count > 0).map(|(count, name)| format!("{count} {name}")).collect();
    format!("{} {noun}: {}", exits.len(), counts.join(", "))
}
