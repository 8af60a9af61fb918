//! The demos in a folder.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
};

use tickreel_files::{self as files, Unreadable};
use tickreel_player::PartSource;

/// The `*.reel` files below `folder`, sorted, with an error in the place of whatever cannot be read.
pub fn walk(folder: &Path) -> Vec<Result<PathBuf, Unreadable>> {
    files::walk(folder, |path| files::has_extension(path, "reel"))
}

/// These parts in order, under the path of their match's first part.
pub fn by_match(parts: impl IntoIterator<Item = PartSource>) -> HashMap<PathBuf, Vec<PartSource>> {
    let mut matches: HashMap<_, Vec<_>> = HashMap::new();
    for part in parts {
        matches.entry(part.first_path()).or_default().push(part);
    }
    matches.values_mut().for_each(|parts| parts.sort_by_key(PartSource::number));
    matches
}

/// Finds the parts beside named files. It lists each folder once, since a shell's `*.reel` can name thousands.
#[derive(Default)]
pub struct Neighbours(HashMap<PathBuf, HashMap<PathBuf, Vec<PartSource>>>);

impl Neighbours {
    /// As [`PartSource::find`].
    pub fn parts_of(&mut self, file: &Path) -> Vec<PartSource> {
        let matches = self.0.entry(file.parent().unwrap_or(file).into()).or_insert_with_key(|folder| {
            let entries = fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().map_while(Result::ok);
            by_match(entries.map(|entry| PartSource::file(folder.join(entry.file_name()))))
        });
        let listed = matches.get(&PartSource::file(file).first_path());
        // A folder may refuse to be listed, or spell the name in another letter case.
        let listed = listed.filter(|parts| parts.iter().any(|part| part.path() == file));
        listed.cloned().unwrap_or_else(|| PartSource::find(file))
    }
}
