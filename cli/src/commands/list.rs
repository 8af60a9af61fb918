//! `tickreel list`

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Serialize;
use tickreel_host::{Config, Listing, StoredDemo};
use tickreel_review::words;

use crate::{
    console,
    failure::{Exit, Failure},
    layout,
    range::local_zone,
    settings::{self, Key, SettingsArgs},
};

#[derive(clap::Args)]
#[command(after_help = settings::HELP)]
pub struct Args {
    /// The host's folder [default: the setting `dir`]
    dir: Option<PathBuf>,
    /// The same, spelt as for `hold` and `release`
    #[arg(long = "dir", value_name = "DIR", conflicts_with = "dir")]
    named_dir: Option<PathBuf>,
    #[command(flatten)]
    settings: SettingsArgs,
    /// Write one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    dir: String,
    demos: Vec<Row<'a>>,
    used_bytes: u64,
    budget_bytes: u64,
    held_bytes: u64,
    free_bytes: Option<u64>,
    hold_warning: Option<String>,
}

#[derive(Serialize)]
struct Row<'a> {
    path: String,
    bytes: u64,
    modified: String,
    live: bool,
    holds: &'a [String],
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let (config, folder) = args.settings.open(args.dir.as_deref().or(args.named_dir.as_deref()), Key::Unused)?;
    let listing = folder.list().map_err(Failure::usage)?;
    if args.json {
        console::print_json(&report(folder.path(), &listing))?;
    } else {
        console::print_lines(&[table(listing.demos()), totals(folder.path(), &listing, &config)].concat())?;
    }
    Ok(Exit::Success)
}

fn report<'a>(dir: &Path, listing: &'a Listing) -> Report<'a> {
    let row = |demo: &'a StoredDemo| Row {
        path: demo.path().display().to_string(),
        bytes: demo.bytes(),
        modified: format!("{:.3}", modified(demo)),
        live: demo.is_live(),
        holds: demo.holds(),
    };
    Report {
        dir: dir.display().to_string(),
        demos: listing.demos().iter().map(row).collect(),
        used_bytes: listing.used_bytes(),
        budget_bytes: listing.budget_bytes(),
        held_bytes: listing.held_bytes(),
        free_bytes: listing.free_bytes(),
        hold_warning: listing.hold_warning(),
    }
}

fn table(demos: &[StoredDemo]) -> Vec<String> {
    /// One long hold must not push every path off the screen.
    const STATE_WIDTH_MAX: usize = 32;
    if demos.is_empty() {
        return Vec::new();
    }
    let zone = local_zone();
    let cells = |demo: &StoredDemo| {
        let date = zone.show(modified(demo));
        [date, size(demo.bytes()), state(demo), demo.path().display().to_string()]
    };
    let heading = ["Last written", "Size", "State", "File"].map(String::from);
    let rows: Vec<_> = [heading].into_iter().chain(demos.iter().map(cells)).collect();
    let width = rows.iter().map(|row| row[2].chars().count()).max().unwrap_or(0).min(STATE_WIDTH_MAX);
    let line = |[date, size, state, path]: &[String; 4]| format!("{date:<26}  {size:>10}  {state:<width$}  {path}");
    rows.iter().map(line).chain([String::new()]).collect()
}

fn state(demo: &StoredDemo) -> String {
    match (demo.is_live(), demo.holds()) {
        (false, []) => "-".into(),
        (true, []) => "being written".into(),
        (false, holds) => format!("held by {}", holds.join(", ")),
        (true, holds) => format!("being written, held by {}", holds.join(", ")),
    }
}

/// Lines that show how much of its budget the folder uses.
pub fn totals(dir: &Path, listing: &Listing, config: &Config) -> Vec<String> {
    let mut lines = Vec::new();
    let demos = words::count(listing.demos().len() as u64, "demo");
    let (used, budget) = (size(listing.used_bytes()), size(listing.budget_bytes()));
    let origin = config.setting("budget_mib").map(|budget| budget.origin().to_string()).unwrap_or_default();
    layout::field(&mut lines, "Folder", [format!("{}, with {demos}", dir.display())]);
    layout::field(&mut lines, "Used", [format!("{used} of {budget} (budget_mib: {origin})")]);
    layout::field(&mut lines, "Held", [size(listing.held_bytes())]);
    layout::field(&mut lines, "Free", listing.free_bytes().map(size));
    layout::field(&mut lines, "Warning", listing.hold_warning());
    lines
}

fn modified(demo: &StoredDemo) -> Timestamp {
    demo.modified().try_into().unwrap_or_default()
}

/// A size for people, such as `1.50 MiB`.
pub fn size(bytes: u64) -> String {
    indicatif::BinaryBytes(bytes).to_string()
}
