//! Finds the parts of a match that do not join because a download or a copy changed their names.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
    sync::{LazyLock, Mutex, PoisonError},
};

use regex::Regex;
use tickreel_player::{Demo, Header, PartSource};
use tickreel_review::words;

use crate::{console, url};

/// A folder's files, under the [`original`] name of their match's first part.
type Listing = HashMap<PathBuf, Vec<PathBuf>>;

/// Names the files beside `path` that would be other parts of its match but for their names. Call it for a match that
/// lacks a part.
pub fn warn(path: &Path, header: &Header) {
    if url::is_url(path) {
        return;
    }
    let first = PartSource::file(path).first_path();
    let (joined, apart): (Vec<_>, Vec<_>) =
        namesakes(path).into_iter().partition(|file| PartSource::file(file).first_path() == first);
    // A second download of a part that has joined is not what the match lacks.
    let is_lacking = |file: &Path| joined.iter().all(|part| original(part).number() != original(file).number());
    let belongs = |file: &Path| file.is_file() && Demo::open_file(file).is_ok_and(|demo| demo.header() == header);
    let renamed: Vec<_> = apart.iter().filter(|file| is_lacking(file) && belongs(file)).collect();
    if !renamed.is_empty() {
        let names = words::listed(&renamed, |file| words::file_name(file).to_string(), "files").join(", ");
        console::warn_of(
            path,
            format_args!(
                "more of this match is in {names}, but a name was changed, as by a download; rename the parts to \
                 NAME.reel, NAME.part2.reel and so on, in the same letter case and without a \"(1)\""
            ),
        );
    }
}

/// The files in the folder of `path` whose original names are of the same match, `path` included.
fn namesakes(path: &Path) -> Vec<PathBuf> {
    // Each folder is listed once, since `verify` may ask about thousands of its files.
    static LISTINGS: LazyLock<Mutex<HashMap<PathBuf, Listing>>> = LazyLock::new(Mutex::default);

    let mut listings = LISTINGS.lock().unwrap_or_else(PoisonError::into_inner);
    let listing = listings.entry(path.parent().unwrap_or(path).into()).or_insert_with_key(|folder| list(folder));
    let mut files = listing.get(&original(path).first_path()).cloned().unwrap_or_default();
    files.sort();
    files
}

fn list(folder: &Path) -> Listing {
    let mut listing = Listing::new();
    for entry in fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().map_while(Result::ok) {
        let file = folder.join(entry.file_name());
        listing.entry(original(&file).first_path()).or_default().push(file);
    }
    listing
}

/// The part that a file's name stands for, in lower case and without the count that a browser adds.
fn original(file: &Path) -> PartSource {
    static COUNT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r" ?\([0-9]+\)").expect("the pattern is valid"));

    PartSource::file(COUNT.replace_all(&file.file_name().unwrap_or_default().to_string_lossy(), "").to_lowercase())
}
