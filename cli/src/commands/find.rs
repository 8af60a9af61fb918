//! `tickreel find`

mod listing;
mod query;

use std::{fs, path::PathBuf};

use tickreel_player::Demo;

use self::{listing::Row, query::Query};
use crate::{
    console,
    failure::{Exit, Failure},
    folder, json,
    progress::{self, Progress},
    range::calendar::{Day, Zone},
};

#[derive(clap::Args)]
#[command(
    after_help = "Every condition must hold; with none, every demo is listed. Finding a demo is not verifying it."
)]
pub struct Args {
    /// The folder to search, with its subfolders
    dir: PathBuf,
    /// Sealed with this final hash, which cut and redacted copies share
    // A string, because a usage error would repeat it, and 64 hex digits may be a secret key.
    #[arg(long, value_name = "HASH")]
    hash: Option<String>,
    /// Holds what this evidence names
    #[arg(long, value_name = "FILE")]
    evidence: Option<PathBuf>,
    /// Has a player with this id, or with this in their name, in any letter case
    #[arg(long, value_name = "NAME_OR_ID", allow_hyphen_values = true)]
    player: Option<String>,
    /// Is played on this map, in any letter case
    #[arg(long, value_name = "M")]
    map: Option<String>,
    /// Has a mark with this subject
    #[arg(long, value_name = "S")]
    subject: Option<String>,
    /// Ran on this day: 2026-03-01 in the local zone, 2026-03-01Z or 2026-03-01+01:00
    #[arg(long, value_name = "DATE")]
    date: Option<Day>,
    /// Write one JSON object per line
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let zone = Zone::new(args.date.and_then(|day| day.offset));
    let query = Query::new(args, &zone)?;
    fs::read_dir(&args.dir)
        .map_err(|error| Failure::file(&args.dir, format_args!("cannot read this folder: {error}")))?;
    let mut rows = search(args, &query);
    // Stable, so that demos of one time stay in the order of their paths.
    rows.sort_by_key(Row::start);
    if rows.is_empty() {
        console::note("no demo matches");
    } else if args.json {
        console::print(|out| rows.iter().try_for_each(|row| json::write_line(out, row)))?;
    } else {
        console::print_lines(&listing::table(&rows, &args.dir, &zone))?;
    }
    Ok(Exit::Success)
}

fn search(args: &Args, query: &Query) -> Vec<Row> {
    let mut files = Vec::new();
    for found in folder::walk(&args.dir) {
        match found {
            Ok(path) => files.push((fs::metadata(&path).map_or(0, |file| file.len()), path)),
            Err((path, cause)) => console::warn(format_args!("{}: {cause}", path.display())),
        }
    }
    let total = files.iter().fold(0, |total, (size, _)| size.saturating_add(total));
    let _progress = Progress::start("searching", Some(total));
    let (mut rows, mut done) = (Vec::new(), 0);
    for (size, path) in files {
        let warn = |trouble: &dyn std::fmt::Display| console::warn(format_args!("{}: {trouble}", path.display()));
        match Demo::open(&path) {
            Ok(demo) => {
                let mut damage = demo.damage().cloned();
                let maps = query.try_on(&demo, &mut damage, warn);
                rows.extend(maps.map(|maps| Row::new(&path, &demo, &maps, damage.is_some())));
                damage.iter().for_each(|damage| warn(damage));
            }
            Err(error) => warn(&error),
        }
        done = size.saturating_add(done);
        progress::reach(done);
    }
    rows
}
