//! `tickreel verify`

mod as_json;
mod jobs;
mod ledger;
mod parts;
pub mod timeline;
pub mod trust;
pub mod words;

use std::path::{Path, PathBuf};

use tickreel_player::{Error, ErrorKind, Report, Verdict};

use self::trust::{Trust, TrustArgs};
use crate::{
    console, describe,
    failure::{Exit, Failure},
    open::Scope,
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
  3  intact and the checks hold, but unfinished, or with gaps, or with parts withheld or missing")]
pub struct Args {
    /// Demos, a host's *.ledger files, or folders to search for both
    #[arg(required = true, value_name = "FILE", value_parser = crate::url::parser())]
    files: Vec<PathBuf>,
    #[command(flatten)]
    trust: TrustArgs,
    #[command(flatten)]
    scope: Scope,
    /// Write one JSON object for each match, one to a line
    #[arg(long)]
    json: bool,
}

/// Why a file has no report.
struct Unchecked {
    verdict: &'static str,
    /// It starts with the path.
    message: String,
}

impl Unchecked {
    fn of(path: &Path, error: &Error) -> Self {
        if error.kind() != ErrorKind::NewerFormat {
            return Failure::demo(path, error).into();
        }
        let message = format!("{}: newer format: update tickreel to check this demo; {error}", path.display());
        Self { verdict: "newer_format", message }
    }

    /// Among several it is a result like the others, so that a saved list names every file.
    fn tell(&self, is_listed: bool) -> Result<(), Failure> {
        if is_listed {
            return console::print_lines(&[self.message.clone(), String::new()]);
        }
        console::note(format_args!("error: {}", self.message));
        Ok(())
    }
}

impl From<Failure> for Unchecked {
    fn from(failure: Failure) -> Self {
        Self { verdict: "unreadable", message: failure.to_string() }
    }
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let trust = args.trust.read()?;
    let (mut ledgers, demos): (Vec<_>, Vec<_>) = args.files.iter().cloned().partition(|path| ledger::is_ledger(path));
    // A demo's hash or evidence says nothing of a ledger.
    if trust.expected.is_none() && trust.evidence.is_none() {
        ledgers.extend(demos.iter().flat_map(|path| ledger::all_in(path)));
    }
    let mut outcomes = jobs::plan(&demos, &args.scope).into_iter().map(|job| job.run(&trust));
    let first = outcomes.next().unwrap_or_default();
    let several = first.len() + outcomes.len() + ledgers.len() > 1;
    let (mut exits, mut noun) = (Vec::new(), "files");
    for (path, outcome) in first.into_iter().chain(outcomes.flatten()) {
        if outcome.as_ref().is_ok_and(|report| report.parts().len() > 1) {
            noun = "demos";
        }
        exits.push(outcome.as_ref().map_or(Exit::Unusable, |report| exit(report.verdict())));
        if args.json {
            console::print(|out| as_json::write(out, &path, &outcome))?;
        }
        let mut lines = match &outcome {
            Err(unchecked) => {
                unchecked.tell(several && !args.json)?;
                continue;
            }
            Ok(_) if args.json => continue,
            Ok(report) => lines(&path, report, &trust),
        };
        lines.extend(several.then(String::new));
        console::print_lines(&lines)?;
    }
    for path in &ledgers {
        exits.push(ledger::run(path, &trust, args.json, several)?);
    }
    if several && !args.json {
        console::print_lines(&[summary(
            &exits,
            if noun == "demos" && !ledgers.is_empty() { "demos and ledgers" } else { noun },
        )])?;
    }
    Ok(OUTCOMES.iter().map(|(exit, _)| *exit).find(|exit| exits.contains(exit)).unwrap_or(Exit::Unusable))
}

pub fn exit(verdict: Verdict) -> Exit {
    match verdict {
        Verdict::Whole => Exit::Success,
        Verdict::Unfinished | Verdict::Incomplete => Exit::Incomplete,
        _ => Exit::Rejected,
    }
}

fn lines(path: &Path, report: &Report, trust: &Trust) -> Vec<String> {
    let mut lines = vec![format!("{}: {}", path.display(), words::headline(report))];
    for (label, values) in words::findings(report, trust) {
        describe::field(&mut lines, label, values);
    }
    if report.parts().len() > 1 {
        describe::field(&mut lines, "Parts", parts::lines(report));
    } else {
        describe::field(&mut lines, "Final hash", report.final_hash());
    }
    describe::field(&mut lines, "Not checked", report.strays());
    lines
}

/// `5 files: 1 damaged or failed, 4 whole`
fn summary(exits: &[Exit], noun: &str) -> String {
    let counts = OUTCOMES.iter().map(|(exit, name)| (exits.iter().filter(|each| *each == exit).count(), name));
    let counts: Vec<_> =
        counts.filter(|(count, _)| *count > 0).map(|(count, name)| format!("{count} {name}")).collect();
    format!("{} {noun}: {}", exits.len(), counts.join(", "))
}
