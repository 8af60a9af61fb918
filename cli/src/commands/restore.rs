//! `tickreel restore`

use std::path::{Path, PathBuf};

use serde::Serialize;
use tickreel_host::Folder;
use tickreel_remote::{ErrorKind, RestoreEvent, RestoreOptions, RestoreOutcome, RestoredFile};
use tickreel_review::words;

use super::verify::worst;
use crate::{
    attribution, console,
    failure::{Exit, Failure},
    progress::{self, Progress},
    settings::{Key, SettingsArgs},
    url,
};

const ROOT: u32 = 0;

#[derive(clap::Args)]
#[command(after_help = "Credentials, the region and the endpoint come from the usual AWS_* variables.
It overwrites nothing, so run it again to go on after a failure. Exit codes:
  0  all that the folder should have is there
  1  an object is damaged, or the folder has other bytes under a name
  2  bad usage, or the archive cannot be read or the folder written
  3  a demo that the folder should have has expired, or was never uploaded")]
pub struct Args {
    /// What `push` was given: s3://BUCKET/PATH, file:///PATH, or a folder's path
    url: String,
    /// The host's folder to rebuild, which need not exist
    #[arg(value_parser = url::parser())]
    dir: PathBuf,
    /// Restore only this server's folder, if several were pushed to the URL; may be repeated
    #[arg(long, value_name = "NAME")]
    server: Vec<String>,
    /// Leave out the demos that retention had deleted from the folder
    #[arg(long)]
    skip_pruned: bool,
    /// Note each demo without a sound copy in the ledger as deleted, so that the folder verifies; needs the server's key
    #[arg(long)]
    accept_losses: bool,
    /// Who accepts the losses [default: your user name]
    #[arg(long, value_name = "WHO", requires = "accept_losses")]
    by: Option<String>,
    #[command(flatten)]
    settings: SettingsArgs,
    /// Write one JSON object for each file, one to a line
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Line<'a> {
    path: &'a str,
    outcome: &'static str,
    holds: &'a [String],
    was_pruned: bool,
    error: Option<String>,
}

/// Prints what needs attention at once, and keeps the totals and the exit codes.
#[derive(Default)]
struct Reporter {
    json: bool,
    accepts_losses: bool,
    progress: Option<Progress>,
    exits: Vec<Exit>,
    restored: u64,
    last_restored: Option<String>,
    restored_pruned: u64,
    present: u64,
    pruned: u64,
    lost: u64,
    deleted: Vec<String>,
    /// The demos that have expired after retention had deleted them, which is no loss.
    expired: Vec<String>,
    foreign: Vec<String>,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    if url::is_url(&args.dir) {
        let advice = "give the archive's URL first, and then the path of the folder to rebuild";
        return Err(Failure::file(&args.dir, format_args!("restore cannot write to a URL; {advice}")));
    }
    let config = args.settings.load_with(if args.accept_losses { Key::Needed } else { Key::Unused })?;
    let by = || attribution::who(args.by.as_deref()).unwrap_or_else(|| "unknown".into());
    let options = RestoreOptions {
        servers: args.server.clone(),
        skips_pruned: args.skip_pruned,
        losses_accepted_by: args.accept_losses.then(by),
    };
    let mut reporter = Reporter { json: args.json, accepts_losses: args.accept_losses, ..Reporter::default() };
    let folder = Folder::new(&config.with_dir(&args.dir));
    let place_owner = std::path::absolute(&args.dir).ok().and_then(|dir| dir.ancestors().find_map(owner));
    let result = tickreel_remote::restore(&args.url, &folder, &options, |event| reporter.see(event));
    reporter.progress = None;
    // After `sudo`, a server that runs as the place's owner could neither record nor report that.
    let file_owner = reporter.last_restored.as_ref().and_then(|path| owner(&args.dir.join(path)));
    if let (Some(ROOT), Some(user)) = (file_owner, place_owner.filter(|user| *user != ROOT)) {
        console::warn(format_args!(
            "the restored files belong to root, in a folder of user {user}; if the server runs as that user, \
             it cannot record until you run `chown -R {user}` on {}",
            args.dir.display()
        ));
    }
    if let Err(error) = result {
        let exit = if error.kind() == ErrorKind::Conflict { Exit::Rejected } else { Exit::Unusable };
        let is_begun = reporter.restored + reporter.present > 0;
        let advice =
            if is_begun && exit == Exit::Unusable { "; once that is mended, run it again to go on" } else { "" };
        return Err(Failure::new(exit, format_args!("{error}{advice}")));
    }
    if !args.json {
        console::print_lines(&reporter.summary())?;
    }
    Ok(if reporter.exits.is_empty() { Exit::Success } else { worst(&reporter.exits) })
}

/// The id of the user who owns `path`, if it exists.
#[cfg(unix)]
fn owner(path: &Path) -> Option<u32> {
    path.metadata().ok().map(|metadata| std::os::unix::fs::MetadataExt::uid(&metadata))
}

#[cfg(not(unix))]
fn owner(_: &Path) -> Option<u32> {
    None
}

impl Reporter {
    fn see(&mut self, event: RestoreEvent<'_>) {
        match event {
            RestoreEvent::File(file) => self.count(file),
            RestoreEvent::Warning(message) => console::warn(message),
            RestoreEvent::Fetching { total_bytes } => {
                self.progress = Some(Progress::start("restoring", Some(total_bytes)));
            }
            RestoreEvent::Fetched { bytes } => progress::reach(bytes),
        }
    }

    fn count(&mut self, file: &RestoredFile) {
        let RestoredFile { path, outcome, holds, was_pruned } = file;
        let held = if holds.is_empty() { String::new() } else { format!(" (HELD by \"{}\")", holds.join("\", \"")) };
        let (name, error) = match outcome {
            RestoreOutcome::Restored => ("restored", None),
            RestoreOutcome::Present => ("present", None),
            RestoreOutcome::Deleted => ("deleted", None),
            RestoreOutcome::Pruned => ("pruned", None),
            RestoreOutcome::Expired => ("expired", None),
            RestoreOutcome::Foreign => ("foreign", None),
            RestoreOutcome::Damaged(error) => ("damaged", Some(error)),
            RestoreOutcome::Failed(error) => ("failed", Some(error)),
        };
        match outcome {
            RestoreOutcome::Restored => {
                self.restored += 1;
                self.last_restored = Some(path.clone());
                self.restored_pruned += u64::from(*was_pruned);
            }
            RestoreOutcome::Present => self.present += 1,
            RestoreOutcome::Deleted => self.deleted.push(path.clone()),
            RestoreOutcome::Pruned => self.pruned += 1,
            RestoreOutcome::Expired if *was_pruned && holds.is_empty() => self.expired.push(path.clone()),
            RestoreOutcome::Expired => {
                self.lost += 1;
                self.exits.extend((!self.accepts_losses).then_some(Exit::Incomplete));
                console::warn(format_args!("{path}{held} is lost: it has expired, or was never uploaded"));
            }
            RestoreOutcome::Foreign => self.foreign.push(path.clone()),
            RestoreOutcome::Damaged(_) => self.exits.push(Exit::Rejected),
            RestoreOutcome::Failed(_) => self.exits.push(Exit::Unusable),
        }
        if let Some(error) = error {
            console::note(format_args!("error: {path}{held}: {error}"));
        }
        if self.json {
            let line =
                Line { path, outcome: name, holds, was_pruned: *was_pruned, error: error.map(ToString::to_string) };
            // A failure to print is ignored, so that it does not stop the restore.
            let _ = progress::suspend(|| console::print_json(&line));
        }
    }

    fn summary(&self) -> Vec<String> {
        let mut lines =
            words::listed(&self.deleted, |path| format!("left out {path}: it was deleted"), "deleted demos");
        let expired = |path: &String| format!("{path} has expired, and retention had deleted it too");
        lines.extend(words::listed(&self.expired, expired, "such demos"));
        let foreign = |key: &String| format!("left out {key}: it is none of a host's files");
        lines.extend(words::listed(&self.foreign, foreign, "such objects"));
        let mut total = format!("{} restored", words::count(self.restored, "file"));
        if self.restored_pruned > 0 {
            total += &format!(" ({} that retention had deleted)", self.restored_pruned);
        }
        total += &format!(", {} there already", self.present);
        let failed = self.exits.iter().filter(|exit| **exit != Exit::Incomplete).count() as u64;
        for (count, what) in [(self.pruned, "pruned and left out"), (self.lost, "lost"), (failed, "damaged or failed")]
        {
            if count > 0 {
                total += &format!(", {count} {what}");
            }
        }
        lines.push(total);
        lines
    }
}
