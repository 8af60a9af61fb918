//! `tickreel find --player --anywhere`

use std::{
    collections::BTreeSet,
    fs::File,
    io::{BufRead, BufReader},
    iter,
    path::Path,
};

use serde::Serialize;
use tickreel_player::{Demo, PartSource};
use tickreel_review::{
    mentions::{Place, Search, TEXT_BYTES_MAX},
    words,
};

use crate::{
    console,
    failure::{Exit, Failure},
    layout, open,
    progress::Progress,
    url,
};

/// The extensions of files whose content is compressed, so that searching their bytes would find nothing.
const PACKED: [&str; 9] = ["gz", "tgz", "bz2", "xz", "zst", "7z", "rar", "br", "lz4"];

/// A file that holds the name, or that could not be searched in full.
#[derive(Serialize)]
struct Row {
    path: String,
    places: BTreeSet<Place>,
    /// Why not all of the file was searched.
    unsearched: Option<String>,
}

pub fn run(dir: &Path, wanted: &str, as_json: bool) -> Result<Exit, Failure> {
    let search = Search::new(wanted)
        .ok_or_else(|| Failure::usage(format_args!("--player must have 1 to {TEXT_BYTES_MAX} bytes")))?;
    let walk = |dir: &Path| tickreel_files::walk_with_host_links(dir, |_| true);
    let files = url::list(dir, None, None).unwrap_or_else(|| super::files_in(dir, walk))?;
    let progress = Progress::start("searching", None);
    let mut rows = Vec::new();
    let mut unsearched_files = 0;
    for file in &files {
        let path = file.path();
        let mut places = BTreeSet::new();
        if search.is_in_path(&path.strip_prefix(dir).unwrap_or(path).to_string_lossy()) {
            places.insert(Place::FileName);
        }
        let unsearched = search_file(file, &search, &mut places).err().map(|failure| failure.to_string());
        if let Some(cause) = &unsearched {
            console::warn(format_args!("not searched in full: {cause}"));
            unsearched_files += 1;
        }
        if !places.is_empty() {
            rows.push(Row { path: path.to_string_lossy().into(), places, unsearched });
        }
    }
    drop(progress);

    if as_json {
        rows.iter().try_for_each(console::print_json)?;
    } else if !rows.is_empty() {
        console::print_lines(&table(&rows))?;
    }
    let searched = words::count(files.len() as u64, "file");
    let lack = if unsearched_files > 0 { format!(", {unsearched_files} of them not in full") } else { String::new() };
    let scope = if url::is_url(dir) { "anything at a URL but its demos" } else { "hidden or linked folders" };
    console::note(format_args!(
        "found in {} of {searched}{lack}. Search for each of the player's names and ids in turn. This cannot see \
         {scope}, or what the game packed or encoded in its own way.",
        rows.len()
    ));
    Ok(Exit::Success)
}

/// Adds the places in which a file holds the name. An error means that it may hold the name elsewhere too.
fn search_file(file: &PartSource, search: &Search, places: &mut BTreeSet<Place>) -> Result<(), Failure> {
    let path = file.path();
    if url::is_url(path) {
        return search_demo(file.clone(), path, search, places);
    }
    let mut content = BufReader::new(File::open(path).map_err(Failure::at(path))?);
    let start = content.fill_buf().map_err(Failure::at(path))?;
    // A demo is known by its first bytes, since a backup or an unfinished copy may have any name.
    if start.len() >= Demo::MAGIC_BYTES && Demo::could_start_with(start) {
        return search_demo(open::held(file)?, path, search, places);
    }
    let is_empty = start.is_empty();
    if search.is_in_text(content).map_err(Failure::at(path))? {
        places.insert(Place::Text);
    }
    if let Some(export) = open::export(&open::file(path)?)? {
        if export
            .claim
            .is_some_and(|claim| search.is_in_text(claim.to_json().as_bytes()).is_ok_and(|is_there| is_there))
        {
            places.insert(Place::Text);
        }
        for part in export.parts {
            search_demo(part, path, search, places)?;
        }
        return Err(Failure::file(path, "it is a zip, of which only the demos and the evidence are searched"));
    }
    if PACKED.iter().any(|extension| tickreel_files::has_extension(path, extension)) {
        return Err(Failure::file(path, "it is compressed; unpack it first"));
    }
    if tickreel_files::has_extension(path, "reel") && !is_empty {
        return Err(Failure::file(path, "it does not start as a demo does, so it cannot be decoded"));
    }
    Ok(())
}

fn search_demo(file: PartSource, path: &Path, search: &Search, places: &mut BTreeSet<Place>) -> Result<(), Failure> {
    let demo = Demo::from_source(file).map_err(|error| Failure::demo(path, &error))?;
    search.add_places(&demo, places).map_or(Ok(()), |error| Err(Failure::demo(path, &error)))
}

/// A heading, and a line for each file. The path comes last, as in every listing, since it may hold spaces.
fn table(rows: &[Row]) -> Vec<String> {
    let places = |row: &Row| row.places.iter().map(|place| place.in_words()).collect::<Vec<_>>().join(", ");
    let cells: Vec<_> =
        iter::once(("Found in".into(), "File")).chain(rows.iter().map(|row| (places(row), &*row.path))).collect();
    let width = cells.iter().map(|(places, _)| places.len()).max().unwrap_or(0);
    cells.iter().map(|(places, path)| layout::pad(places, width + 2) + path).collect()
}
