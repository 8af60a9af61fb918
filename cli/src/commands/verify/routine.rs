//! `verify --routine`: the nightly check of a host's folder.

use std::{io, path::Path, time::SystemTime};

use serde::Serialize;
use tickreel_host::audit::{Audit, Finding, LOSS_WINDOW, Standing};
use tickreel_review::{Trust, words};

use super::{
    Args, Output, Unchecked,
    folder::{self, Account},
    jobs::{self, Job},
    ledger, worst,
};
use crate::{
    console,
    failure::{Exit, Failure},
    layout::field,
};

pub fn run(args: &Args, mut trust: Trust) -> Result<Exit, Failure> {
    // Here the hash is a ledger's, and must not be asked of the demos.
    let expect = trust.final_hash.take();
    let output = if args.json { Output::Json } else { Output::List };
    let mut exits = Vec::new();
    for path in &args.files {
        // The demos are listed before the audit, so that it knows each of them.
        let audited = if Audit::applies_to(path) {
            let jobs = jobs::plan(std::slice::from_ref(path), &args.scope);
            let audit = Audit::new(path, &trust.signers(), expect, SystemTime::now());
            audit.map(|audit| (jobs, audit)).map_err(Failure::usage)
        } else {
            Err(Failure::file(path, "--routine checks a host's folder, and this has no `matches` or `ledgers` in it"))
        };
        exits.push(match audited {
            Ok((jobs, audit)) => check_folder(jobs, &audit, &trust, output)?,
            Err(failure) => Unchecked::from(failure).print(path, output)?,
        });
    }
    Ok(worst(&exits))
}

/// The folder's object in JSON.
#[derive(Serialize)]
struct FolderJson {
    #[serde(flatten)]
    account: Account,
    routine: Routine,
}

#[derive(Default, Serialize)]
struct Routine {
    healthy: bool,
    /// How many demos were verified, with a match in parts as one.
    verified: u64,
    running: Vec<String>,
    crashed: Vec<String>,
    findings: Vec<Found>,
    earlier_losses: Vec<String>,
}

#[derive(Serialize)]
struct Found {
    path: String,
    kind: &'static str,
    #[serde(skip)]
    words: &'static str,
    #[serde(skip)]
    exit: Exit,
}

impl Found {
    fn new(path: String, finding: Finding) -> Self {
        let (kind, words) = match finding {
            Finding::Rejected => ("rejected", "is damaged, or fails a check"),
            Finding::Unfinished => ("unfinished", "has no seal, and no ledger knows it as a crash"),
            Finding::PartMissing => ("part_missing", "lacks a part that no ledger notes as deleted"),
            Finding::Edited => ("edited", "is a cut, redacted or recovered copy"),
            Finding::Gaps => ("gaps", "has gaps: the recorder lost records"),
            Finding::LostTicks => ("lost_ticks", "has a `loss` mark: ticks before it are in no match file"),
        };
        Self { path, kind, words, exit: if finding == Finding::Rejected { Exit::Rejected } else { Exit::Incomplete } }
    }
}

fn check_folder(jobs: Vec<Job>, audit: &Audit, trust: &Trust, output: Output) -> Result<Exit, Failure> {
    let mut routine = Routine {
        running: ledger::names(&audit.demos(Standing::Running)),
        crashed: ledger::names(&audit.demos(Standing::Crashed)),
        ..Routine::default()
    };
    let inside = |path: &Path| tickreel_files::name_in(audit.path(), path);
    for (path, outcome) in jobs.into_iter().filter_map(|job| still_to_do(job, audit)).flat_map(|job| job.run(trust)) {
        let report = match outcome {
            Ok(report) => report,
            // A demo is empty until its server has written the header, and gone once retention has deleted it.
            Err(_) if is_pruned(&path) || is_starting(&path, audit) => continue,
            Err(unchecked) => {
                let exit = unchecked.print(&path, output)?;
                routine.findings.push(Found {
                    path: inside(&path),
                    kind: "unchecked",
                    words: "cannot be checked",
                    exit,
                });
                continue;
            }
        };
        let judgement = audit.judge(&path, &report);
        if output == Output::Json || !judgement.findings.is_empty() {
            super::print(&path, &report, trust, output)?;
        }
        routine.verified += 1;
        routine.findings.extend(judgement.findings.iter().map(|finding| Found::new(inside(&path), *finding)));
        if judgement.has_earlier_loss {
            routine.earlier_losses.push(inside(&path));
        }
    }
    for ((path, _), exit) in audit.ledgers().iter().zip(folder::print_ledgers(audit, trust, output)?) {
        if exit != Exit::Success {
            routine.findings.push(Found { path: inside(path), kind: "ledger", words: "is not whole", exit });
        }
    }

    let account = Account::new(audit);
    let mut exits: Vec<_> = routine.findings.iter().map(|found| found.exit).collect();
    exits.push(account.exit());
    if !account.is_complete() {
        exits.push(Exit::Incomplete);
    }
    let exit = worst(&exits);
    routine.healthy = exit == Exit::Success;
    if output == Output::Json {
        console::print_json(&FolderJson { account, routine })?;
    } else {
        console::print_lines(&lines(&account, &routine, trust))?;
    }
    Ok(exit)
}

/// Leaves out what retention has deleted since the folder was listed, which can be hours ago.
fn still_to_do(job: Job, audit: &Audit) -> Option<Job> {
    match job {
        Job::Match { mut parts, mut asked } => {
            parts.retain(|part| !is_pruned(part.path()));
            asked.retain(|path| !is_pruned(path));
            Some(Job::Match { parts, asked })
        }
        // A folder without demos is healthy if its ledgers account for that.
        Job::Unlisted(path, _) if path == audit.path() && !audit.ledgers().is_empty() && path.read_dir().is_ok() => {
            None
        }
        job => Some(job),
    }
}

/// Whether a listed demo is gone. If it went before the audit, its ledger has been asked why. Otherwise the next run asks.
fn is_pruned(path: &Path) -> bool {
    path.symlink_metadata().is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
}

fn is_starting(path: &Path, audit: &Audit) -> bool {
    audit.standing(path) == Some(Standing::Running) && path.metadata().is_ok_and(|file| file.len() == 0)
}

fn lines(account: &Account, routine: &Routine, trust: &Trust) -> Vec<String> {
    let headline = match (routine.healthy, trust.signers().is_empty()) {
        (true, false) => "healthy",
        (true, true) => "healthy (not checked for forgery)",
        (false, _) => "not healthy",
    };
    let mut lines = vec![format!("{}: {headline}", account.path)];
    field(&mut lines, "Verified", [words::count(routine.verified, "demo")]);
    let found = |found: &Found| format!("{} {}", found.path, found.words);
    field(&mut lines, "Findings", words::listed(&routine.findings, found, "findings"));
    account.add_lines(&mut lines);
    field(&mut lines, "Running", words::listed(&routine.running, String::clone, "demos"));
    field(&mut lines, "Crashed", words::listed(&routine.crashed, String::clone, "demos"));
    let hours = LOSS_WINDOW.as_secs() / 3600;
    let earlier = |path: &String| format!("{path} tells of a loss, and was entered over {hours} hours ago");
    field(&mut lines, "Earlier loss", words::listed(&routine.earlier_losses, earlier, "demos"));
    lines
}
