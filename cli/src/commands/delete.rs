//! `tickreel delete`

use std::path::PathBuf;

use serde::Serialize;

use crate::{
    attribution, console,
    failure::{Exit, Failure},
    open::Scope,
    settings::{self, Key, SettingsArgs},
};

#[derive(clap::Args)]
#[command(after_help = settings::HELP)]
pub struct Args {
    /// Demos in the host's folder, by path or by file name
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Why they are deleted; this stays in the ledger for good, so keep players' names out of it
    #[arg(long, value_name = "TEXT")]
    reason: String,
    /// Who deletes them [default: your user name]
    #[arg(long, value_name = "WHO")]
    by: Option<String>,
    /// The host's folder [default: the setting `dir`]
    #[arg(long)]
    dir: Option<PathBuf>,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    settings: SettingsArgs,
    /// Write one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    by: &'a str,
    reason: &'a str,
    demos: Vec<String>,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let by = attribution::who(args.by.as_deref()).unwrap_or_else(|| "unknown".into());
    let (_, folder) = args.settings.open(args.dir.as_deref(), Key::Needed)?;
    let deleted = if args.scope.one_file {
        folder.delete(&args.files, &by, &args.reason)
    } else {
        folder.delete_matches(&args.files, &by, &args.reason)
    };
    let demos: Vec<_> = deleted.map_err(Failure::usage)?.iter().map(|demo| demo.display().to_string()).collect();
    if args.json {
        console::print_json(&Report { by: by.trim(), reason: args.reason.trim(), demos })?;
    } else {
        console::print_lines(&demos.iter().map(|demo| format!("deleted {demo}")).collect::<Vec<_>>())?;
    }
    Ok(Exit::Success)
}
