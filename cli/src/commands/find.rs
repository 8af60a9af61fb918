//! `tickreel find`

mod anywhere;
#[cfg_attr(not(feature = "remote"), path = "find/no_catalogue.rs")]
mod catalogue;

use std::{
    fs, iter,
    path::{Path, PathBuf},
};

use tickreel_files::Unreadable;
use tickreel_player::{Demo, Error, Evidence, PartSource, Source, Timecode};
use tickreel_review::{
    Found, Query,
    clock::{Day, Zone},
    json,
};
use unicode_width::UnicodeWidthStr;

use self::catalogue::Catalogue;
use crate::{
    console,
    failure::{Exit, Failure},
    folder, layout,
    open::{self, Scope},
    progress::{self, Progress},
    range::local_zone,
    small_file, trust, url,
};

/// How many columns of a terminal a game or a map may take.
const CELL_COLUMNS_MAX: usize = 24;

#[derive(clap::Args)]
#[command(
    after_help = "Every condition must hold; with none, every demo is listed. Finding a demo is not verifying it."
)]
pub struct Args {
    /// The folder to search, with its subfolders; or the URL of a bucket or a server
    #[arg(value_parser = crate::url::parser())]
    dir: PathBuf,
    /// Sealed with this final hash, which cut and redacted copies share
    #[arg(long, value_name = "HASH")]
    hash: Option<String>,
    /// Holds what this evidence names
    #[arg(long, value_name = "FILE")]
    evidence: Option<PathBuf>,
    /// Has a player with this id, or with this in their name, in any letter case
    #[arg(long, value_name = "NAME_OR_ID", allow_hyphen_values = true)]
    player: Option<String>,
    /// With --player: list every file of any kind that holds the name or id anywhere, such as in its header
    #[arg(long, requires = "player", conflicts_with_all = ["hash", "evidence", "map", "subject", "date", "catalogue"])]
    anywhere: bool,
    /// Is played on this map, in any letter case
    #[arg(long, value_name = "M")]
    map: Option<String>,
    /// Has a mark with this subject
    #[arg(long, value_name = "S")]
    subject: Option<String>,
    /// Ran on this day: 2026-03-01 in the local zone, 2026-03-01Z or 2026-03-01+01:00
    #[arg(long, value_name = "DATE")]
    date: Option<Day>,
    /// Read only the demos that this catalogue lacks, and add them to it; `serve` may be using it
    #[arg(long, value_name = "FILE")]
    catalogue: Option<PathBuf>,
    #[command(flatten)]
    scope: Scope,
    /// Write one JSON object per line
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    if let Some(player) = args.player.as_deref().filter(|_| args.anywhere) {
        return anywhere::run(&args.dir, player, args.json);
    }
    let zone = args.date.and_then(Day::zone).unwrap_or_else(local_zone);
    let query = query(args, &zone)?;
    let recording = query.evidence.as_ref().map(Evidence::recording_id);
    let files =
        url::list(&args.dir, query.final_hash, recording).unwrap_or_else(|| files_in(&args.dir, folder::walk))?;
    let catalogue = args.catalogue.as_deref().map(|file| Catalogue::open(file, &args.dir));
    let mut catalogue = catalogue.transpose()?.unwrap_or_default();
    let mut all = search(args, &query, files, &mut catalogue);
    catalogue.finish();
    // The sort is stable, so demos that started together stay in the order of their paths.
    all.sort_by_key(|found| found.summary.start);
    if all.is_empty() {
        console::note("no demo matches");
    } else if args.json {
        all.iter().try_for_each(|found| console::print_json(&json::found(found)))?;
    } else {
        console::print_lines(&table(&all, &zone))?;
    }
    Ok(Exit::Success)
}

fn query(args: &Args, zone: &Zone) -> Result<Query, Failure> {
    // An unset shell variable must not pass for a search that matches everyone.
    if args.player.as_deref() == Some("") {
        return Err(Failure::usage("--player is empty"));
    }
    let period = |day: Day| day.period(zone).ok_or_else(|| Failure::usage("--date is beyond the calendar"));
    Ok(Query {
        final_hash: trust::parse_hash("--hash", args.hash.as_deref())?,
        evidence: args.evidence.as_deref().map(read_evidence).transpose()?,
        player: args.player.clone(),
        map: args.map.clone(),
        subject: args.subject.clone(),
        period: args.date.map(period).transpose()?,
    })
}

fn read_evidence(path: &Path) -> Result<Evidence, Failure> {
    let evidence = small_file::read("--evidence", path, Evidence::parse)?;
    // If the recording id was altered, no demo gets as far as being verified, so the signature is checked here too.
    if evidence.signer().is_some_and(|signer| !evidence.is_signed_by(&signer)) {
        console::warn_of(path, "the evidence has been altered: it fails its signature");
    }
    Ok(evidence)
}

/// The files that `walk` finds below a folder, with a warning for whatever cannot be read.
fn files_in(dir: &Path, walk: fn(&Path) -> Vec<Result<PathBuf, Unreadable>>) -> Result<Vec<PartSource>, Failure> {
    fs::read_dir(dir).map_err(|error| Failure::file(dir, format_args!("cannot read this folder: {error}")))?;
    let warn = |(path, cause): Unreadable| console::warn_of(&path, cause);
    Ok(walk(dir).into_iter().filter_map(|found| found.map_err(warn).ok()).map(PartSource::file).collect())
}

fn search(args: &Args, query: &Query, files: Vec<PartSource>, catalogue: &mut Catalogue) -> Vec<Found> {
    let size = |parts: &[PartSource]| parts.iter().map(|part| part.size().unwrap_or(0)).fold(0, u64::saturating_add);
    // At a URL there is no total, since each size would cost a request.
    let _progress = Progress::start("searching", (!url::is_url(&args.dir)).then(|| size(&files)));
    let mut matches = match args.scope.one_file {
        true => files.into_iter().map(|file| vec![file]).collect(),
        false => PartSource::group(files),
    };
    matches.sort_by(|a, b| a[0].path().cmp(b[0].path()));
    let mut all = Vec::new();
    let mut done = 0;
    for parts in matches {
        // Parts that do not chain on, such as a held part whose neighbours are gone, are a demo of their own.
        let mut rest = &parts[..];
        while !rest.is_empty() {
            let taken = try_match(rest, query, catalogue, &mut all);
            done = size(&rest[..taken]).saturating_add(done);
            progress::reach(done);
            rest = &rest[taken..];
        }
    }
    all
}

/// Tries the demo that starts with the first of these parts, and returns how many of them it is made of.
fn try_match(parts: &[PartSource], query: &Query, catalogue: &mut Catalogue, all: &mut Vec<Found>) -> usize {
    let path = parts[0].path();
    // Several files have to be opened, since only their hashes show whether they are one demo.
    if parts.len() == 1
        && let Some(found) = catalogue.try_on_file(query, path)
    {
        all.extend(found);
        return 1;
    }
    let Ok(first) = open::held(&parts[0]).inspect_err(|failure| console::warn(failure)) else { return 1 };
    let demo = Demo::from_parts([first].into_iter().chain(parts[1..].iter().cloned()));
    let failed_file = demo.as_ref().err().and_then(Error::path);
    if let Some(unreadable @ 1..) = parts.iter().position(|part| Some(part.path()) == failed_file) {
        // The parts before an unreadable one are still searched. That one gets its warning when its turn comes.
        return try_match(&parts[..unreadable], query, catalogue, all);
    }
    let Ok(demo) = demo.inspect_err(|error| console::warn_of(path, error)) else { return 1 };
    all.extend(query.try_on(path, &demo, catalogue.surveyed(&demo), |trouble| console::warn_of(path, trouble)));
    demo.parts().len()
}

/// A heading, and a line for each demo.
fn table(all: &[Found], zone: &Zone) -> Vec<String> {
    let cells = all.iter().map(|found| {
        [
            zone.show(found.summary.start),
            Timecode::new(found.summary.duration).to_string(),
            layout::cell(&found.summary.game, CELL_COLUMNS_MAX),
            layout::cell(&found.summary.maps.join(", "), CELL_COLUMNS_MAX),
            found.state(),
            found.path.display().to_string(),
        ]
    });
    let heading = ["Start", "Length", "Game", "Map", "State", "File"].map(String::from);
    let rows: Vec<_> = iter::once(heading).chain(cells).collect();
    let widths: [usize; 5] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0));
    let line = |[padded @ .., path]: &[String; 6]| {
        padded.iter().zip(widths).map(|(text, width)| layout::pad(text, width + 2)).collect::<String>() + path
    };
    rows.iter().map(line).collect()
}

#[cfg(test)]
mod tests {
    use tickreel_suite::parts::Parts;

    use super::*;

    #[test]
    fn the_parts_before_an_unreadable_one_are_searched() {
        let folder = tempfile::tempdir().unwrap();
        Parts::plain().save(folder.path());
        let parts = PartSource::find(folder.path().join("match.reel"));
        fs::remove_file(parts[2].path()).unwrap();
        let mut all = Vec::new();
        assert_eq!(try_match(&parts, &Query::default(), &mut Catalogue::default(), &mut all), 2);
        assert_eq!(all[0].state(), "sealed, 2 parts");
    }
}
