//! Looks beside a match that lacks a part for files that a download has renamed.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
    sync::{LazyLock, Mutex, PoisonError},
};

use tickreel_player::{Demo, Header};
use tickreel_review::renamed_parts::{hint, original_match};

use crate::{console, url};

/// A folder's files, under their [`original_match`].
type Listing = HashMap<PathBuf, Vec<PathBuf>>;

/// Names the files beside `path` that would be other parts of its match but for their names. Call it for a match that
/// lacks a part.
pub fn warn(path: &Path, header: &Header) {
    if url::is_url(path) {
        return;
    }
    let has_same_header =
        |file: &Path| file.is_file() && Demo::open_file(file).is_ok_and(|demo| demo.header() == header);
    if let Some(hint) = hint(path, namesakes(path), has_same_header) {
        console::warn_of(path, hint);
    }
}

/// The files in the folder of `path` whose original names are of the same match, `path` included.
fn namesakes(path: &Path) -> Vec<PathBuf> {
    // Each folder is listed once, since `verify` may ask about thousands of its files.
    static LISTINGS: LazyLock<Mutex<HashMap<PathBuf, Listing>>> = LazyLock::new(Mutex::default);

    let mut listings = LISTINGS.lock().unwrap_or_else(PoisonError::into_inner);
    let listing = listings.entry(path.parent().unwrap_or(path).into()).or_insert_with_key(|folder| list(folder));
    listing.get(&original_match(path)).cloned().unwrap_or_default()
}

fn list(folder: &Path) -> Listing {
    let mut listing = Listing::new();
    for entry in fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().map_while(Result::ok) {
        let file = tickreel_files::join(folder, entry.file_name());
        listing.entry(original_match(&file)).or_default().push(file);
    }
    listing
}
