//! `tickreel prune`

use std::path::PathBuf;

use serde::Serialize;
use tickreel_host::{Deletion, DeletionReason, Origin, Setting};
use tickreel_review::words;

use super::list::{size, totals};
use crate::{
    console,
    failure::{Exit, Failure},
    layout,
    settings::{self, AsJson, Key, SettingsArgs},
};

/// The settings that decide which demos are deleted.
const LIMITS: [&str; 3] = ["budget_mib", "keep_days", "min_free_mib"];

#[derive(clap::Args)]
#[command(after_help = settings::HELP)]
pub struct Args {
    /// The host's folder [default: the setting `dir`]
    dir: Option<PathBuf>,
    /// The same, spelt as for `hold` and `release`
    #[arg(long = "dir", value_name = "DIR", conflicts_with = "dir")]
    named_dir: Option<PathBuf>,
    /// Say what would be deleted, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    settings: SettingsArgs,
    /// Write one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    dir: String,
    dry_run: bool,
    limits: AsJson<'a>,
    demos: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    path: String,
    bytes: u64,
    reason: &'static str,
    error: Option<String>,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let key = if args.dry_run { Key::Unused } else { Key::Needed };
    let (config, folder) = args.settings.open(args.dir.as_deref().or(args.named_dir.as_deref()), key)?;
    let limits: Vec<_> = LIMITS.iter().filter_map(|name| config.setting(name)).collect();
    if !args.json {
        console::print_lines(&limit_lines(&limits))?;
    }
    let deletions = if args.dry_run { folder.prune_dry_run() } else { folder.prune() }.map_err(Failure::usage)?;
    if args.json {
        let (dir, demos) = (folder.path().display().to_string(), deletions.iter().map(row).collect());
        let report = Report { dir, dry_run: args.dry_run, limits: AsJson(&limits), demos };
        console::print_json(&report)?;
    } else {
        console::print_lines(&deletion_lines(&deletions, args.dry_run))?;
        console::print_lines(&totals(folder.path(), &folder.list().map_err(Failure::usage)?, &config))?;
    }
    let mut exit = Exit::Success;
    for error in deletions.iter().filter_map(Deletion::error) {
        exit = Failure::usage(error).report();
    }
    Ok(exit)
}

fn limit_lines(limits: &[&Setting]) -> Vec<String> {
    let mut lines = Vec::new();
    let are_defaults = limits.iter().all(|limit| *limit.origin() == Origin::Default);
    let hint = are_defaults.then(|| "These are the defaults. If the server has its own, give --config FILE.".into());
    layout::field(&mut lines, "Limits", settings::as_toml(limits).into_iter().chain(hint));
    lines.push(String::new());
    lines
}

fn deletion_lines(deletions: &[Deletion], dry_run: bool) -> Vec<String> {
    let done: Vec<_> = deletions.iter().filter(|deletion| deletion.error().is_none()).collect();
    let verb = if dry_run { "would delete" } else { "deleted" };
    let line = |deletion: &&Deletion| {
        let why = match deletion.reason() {
            DeletionReason::Age => "it is older than keep_days",
            DeletionReason::Budget => "the folder is over budget_mib",
            DeletionReason::FreeSpace => "free space is near or under min_free_mib, or inodes are running out",
            other => other.name(),
        };
        format!("{verb} {} ({}): {why}", deletion.demo().path().display(), size(deletion.demo().bytes()))
    };
    let bytes = done.iter().map(|deletion| deletion.demo().bytes()).sum();
    let sum = match done.len() {
        0 => format!("{verb} nothing"),
        count => format!("{verb} {} in all, {}", words::count(count as u64, "demo"), size(bytes)),
    };
    done.iter().map(line).chain([sum, String::new()]).collect()
}

fn row(deletion: &Deletion) -> Row {
    Row {
        path: deletion.demo().path().display().to_string(),
        bytes: deletion.demo().bytes(),
        reason: deletion.reason().name(),
        error: deletion.error().map(ToString::to_string),
    }
}
