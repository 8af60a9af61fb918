//! `tickreel find`

mod listing;
mod query;

use std::{
    fs,
    path::{Path, PathBuf},
};

use tickreel_files::Unreadable;
use tickreel_player::{Demo, PartSource, Source};

use self::{listing::Row, query::Query};
use crate::{
    console,
    failure::{Exit, Failure},
    folder, json,
    open::{self, Scope},
    progress::{self, Progress},
    range::calendar::{Day, Zone},
    url,
};

#[derive(clap::Args)]
#[command(
    after_help = "Every condition must hold; with none, every demo is listed. Finding a demo is not verifying it."
)]
pub struct Args {
    /// The folder to search, with its subfolders; or the URL of a bucket or a server
    #[arg(value_parser = crate::url::parser())]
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
    #[command(flatten)]
    scope: Scope,
    /// Write one JSON object per line
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let zone = Zone::new(args.date.and_then(|day| day.offset));
    let query = Query::new(args, &zone)?;
    let files = url::list(&args.dir, query.hash, query.recording()).unwrap_or_else(|| files_in(&args.dir))?;
    let mut rows = search(args, &query, files);
    // Stable, so that demos of one time stay in the order of their paths.
    rows.sort_by_key(Row::start);
    if rows.is_empty() {
        console::note("no demo matches");
    } else if args.json {
        console::print(|out| rows.iter().try_for_each(|row| json::write_line(out, row)))?;
    } else {
        console::print_lines(&listing::table(&rows, &zone))?;
    }
    Ok(Exit::Success)
}

fn files_in(dir: &Path) -> Result<Vec<PartSource>, Failure> {
    fs::read_dir(dir).map_err(|error| Failure::file(dir, format_args!("cannot read this folder: {error}")))?;
    let warn = |(path, cause): Unreadable| console::warn(format_args!("{}: {cause}", path.display()));
    Ok(folder::walk(dir).into_iter().filter_map(|found| found.map_err(warn).ok()).map(PartSource::file).collect())
}

fn search(args: &Args, query: &Query, files: Vec<PartSource>) -> Vec<Row> {
    let mut matches: Vec<Vec<_>> = match args.scope.one_file {
        true => files.into_iter().map(|file| vec![file]).collect(),
        false => folder::by_match(files).into_values().collect(),
    };
    matches.sort_by(|a, b| a[0].path().cmp(b[0].path()));
    let size = |parts: &[PartSource]| parts.iter().map(|part| part.size().unwrap_or(0)).fold(0, u64::saturating_add);
    // At a URL, each size would cost a request.
    let total = (!url::is_url(&args.dir)).then(|| matches.iter().map(|parts| size(parts)).fold(0, u64::saturating_add));
    let _progress = Progress::start("searching", total);
    let (mut rows, mut done) = (Vec::new(), 0);
    for parts in matches {
        // What does not chain on, such as a held part whose neighbours are gone, is a demo of its own.
        let mut rest = &parts[..];
        while !rest.is_empty() {
            let taken;
            (taken, rest) = rest.split_at(try_match(rest, query, &mut rows));
            done = size(taken).saturating_add(done);
            progress::reach(done);
        }
    }
    rows
}

/// Tries the demo that starts with the first of these parts, and returns how many of them it took.
fn try_match(parts: &[PartSource], query: &Query, rows: &mut Vec<Row>) -> usize {
    let path = parts[0].path();
    let warn = |trouble: &dyn std::fmt::Display| console::warn(format_args!("{}: {trouble}", path.display()));
    let Ok(first) = open::held(&parts[0]).inspect_err(|failure| console::warn(failure)) else { return 1 };
    let demo = Demo::from_parts([first].into_iter().chain(parts[1..].iter().cloned()));
    let Ok(demo) = demo.inspect_err(|error| warn(error)) else { return 1 };
    let mut damage = demo.damage().cloned();
    if let Some(maps) = query.try_on(&demo, &mut damage, warn) {
        rows.push(Row::new(path, &demo, &maps, damage.is_some()));
        demo.strays().iter().take(1).for_each(|stray| warn(stray));
    }
    damage.iter().for_each(|damage| warn(damage));
    demo.parts().len()
}
