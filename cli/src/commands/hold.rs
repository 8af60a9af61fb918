//! `tickreel hold` and `tickreel release`

use std::path::{Path, PathBuf};

use clap::builder::NonEmptyStringValueParser;
use serde::Serialize;
use tickreel_host::{Folder, HoldChange};

use crate::{
    attribution::AttributionArgs,
    console,
    failure::{Exit, Failure},
    open::Scope,
    settings::{self, Key, SettingsArgs},
};

#[derive(clap::Args)]
#[command(after_help = settings::HELP)]
pub struct HoldArgs {
    #[command(flatten)]
    hold: ReleaseArgs,
    /// Demos in the host's folder, by path or by file name
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    scope: Scope,
}

#[derive(clap::Args)]
#[command(after_help = settings::HELP)]
pub struct ReleaseArgs {
    /// The hold's name, such as the id of a ban
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    name: String,
    /// The host's folder [default: the setting `dir`]
    #[arg(long)]
    dir: Option<PathBuf>,
    #[command(flatten)]
    settings: SettingsArgs,
    #[command(flatten)]
    attribution: AttributionArgs,
    /// Write one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    hold: &'a str,
    demos: Vec<String>,
}

pub fn hold(HoldArgs { hold: args, files, scope }: &HoldArgs) -> Result<Exit, Failure> {
    // `hold *.reel` would name the hold after the first demo, and leave that one unprotected.
    if Path::new(&args.name).extension().is_some_and(|extension| extension.eq_ignore_ascii_case("reel")) {
        return Err(Failure::usage(format_args!("{} is a demo; give the hold's name first", args.name)));
    }
    let folder = args.open()?;
    let attribution = args.attribution.get();
    let held = match scope.one_file {
        true => folder.hold_by(&args.name, files, &attribution),
        false => folder.hold_matches_by(&args.name, files, &attribution),
    };
    let held = held.map_err(Failure::usage)?;
    args.print(&held, "is held by")?;
    let Ok(listing) = folder.list() else { return Ok(Exit::Success) };
    let open = listing.demos().iter().filter(|demo| demo.is_live() && !scope.one_file).map(|demo| demo.path());
    for path in open.filter(|path| path.starts_with("matches") && held.demos().contains(path)) {
        console::warn_of(&path, "the match is still running; hold it again once it has ended, for its later parts");
    }
    if let Some(warning) = listing.hold_warning() {
        console::warn(warning);
    }
    Ok(Exit::Success)
}

pub fn release(args: &ReleaseArgs) -> Result<Exit, Failure> {
    let folder = args.open()?;
    let open_case = folder.case(&args.name).ok().filter(|case| case.is_open());
    let released = folder.release_by(&args.name, &args.attribution.get()).map_err(Failure::usage)?;
    args.print(&released, "is no longer held by")?;
    if let Some(case) = open_case.filter(|_| released.journal_error().is_none() && !args.json) {
        console::print_lines(&[format!("This has closed the case \"{}\".", case.name())])?;
    }
    Ok(Exit::Success)
}

impl ReleaseArgs {
    fn open(&self) -> Result<Folder, Failure> {
        self.settings.open(self.dir.as_deref(), Key::Unused).map(|(_, folder)| folder)
    }

    fn print(&self, change: &HoldChange, state: &str) -> Result<(), Failure> {
        if let Some(error) = change.journal_error() {
            console::warn(error);
        }
        let hold = &self.name;
        let demos = change.demos().iter().map(|demo| demo.display().to_string());
        if self.json {
            return console::print_json(&Report { hold, demos: demos.collect() });
        }
        console::print_lines(&demos.map(|demo| format!("{demo} {state} \"{hold}\"")).collect::<Vec<_>>())
    }
}
