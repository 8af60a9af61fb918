//! `tickreel hold` and `tickreel release`

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use clap::builder::NonEmptyStringValueParser;
use serde::Serialize;
use tickreel_host::Folder;

use crate::{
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
    let held = if scope.one_file { folder.hold(&args.name, files) } else { folder.hold_matches(&args.name, files) };
    let demos = held.map_err(Failure::usage)?;
    args.print(&demos, "is held by")?;
    let Ok(listing) = folder.list() else { return Ok(Exit::Success) };
    let open = listing.demos().iter().filter(|demo| demo.is_live() && !scope.one_file).map(|demo| demo.path());
    for path in open.filter(|path| path.starts_with("matches") && demos.contains(path)) {
        console::warn_of(&path, "the match is still running; hold it again once it has ended, for its later parts");
    }
    if let Some(warning) = listing.hold_warning() {
        console::warn(warning);
    }
    Ok(Exit::Success)
}

pub fn release(args: &ReleaseArgs) -> Result<Exit, Failure> {
    let folder = args.open()?;
    let listing = folder.list().map_err(Failure::usage)?;
    let paths = listing.demos().iter().map(|demo| demo.path());
    let mut by_name: HashMap<_, _> =
        paths.filter_map(|path| Some((path.file_name()?.to_str()?.to_owned(), path))).collect();
    let names = folder.release(&args.name).map_err(Failure::usage)?;
    // A demo that was removed by hand has only its name left.
    let path = |name: String| by_name.remove(&name).unwrap_or(name.into());
    args.print(&names.into_iter().map(path).collect::<Vec<_>>(), "is no longer held by")?;
    Ok(Exit::Success)
}

impl ReleaseArgs {
    fn open(&self) -> Result<Folder, Failure> {
        self.settings.open(self.dir.as_deref(), Key::Unused).map(|(_, folder)| folder)
    }

    fn print(&self, demos: &[PathBuf], state: &str) -> Result<(), Failure> {
        let (hold, demos) = (&self.name, demos.iter().map(|demo| demo.display().to_string()));
        if self.json {
            return console::print_json(&Report { hold, demos: demos.collect() });
        }
        console::print_lines(&demos.map(|demo| format!("{demo} {state} \"{hold}\"")).collect::<Vec<_>>())
    }
}
