//! Finds the demos in a folder, and the other parts of a named file's match.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
};

use tickreel_files::{self as files, Unreadable};
use tickreel_player::PartSource;

/// The `*.reel` files below `folder`, sorted, with an error in the place of whatever cannot be read.
pub fn walk(folder: &Path) -> Vec<Result<PathBuf, Unreadable>> {
    files::walk_with_host_links(folder, |path| files::has_extension(path, "reel"))
}

/// Each match's parts, under the path of its first part.
pub type Matches = HashMap<PathBuf, Vec<PartSource>>;

pub fn by_match(files: impl IntoIterator<Item = PartSource>) -> Matches {
    PartSource::group(files).into_iter().map(|parts| (parts[0].first_path(), parts)).collect()
}

/// Finds the parts beside named files. It lists each folder only once, since a shell's `*.reel` can name thousands.
#[derive(Default)]
pub struct Neighbours(HashMap<PathBuf, Matches>);

impl Neighbours {
    /// Gives the same parts as [`PartSource::find`].
    pub fn parts_of(&mut self, file: &Path) -> Vec<PartSource> {
        let matches = self.0.entry(file.parent().unwrap_or(file).into()).or_insert_with_key(|folder| {
            let entries = fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().map_while(Result::ok);
            by_match(entries.map(|entry| PartSource::file(files::join(folder, entry.file_name()))))
        });
        let listed = matches.get(&PartSource::file(file).first_path());
        // A folder may refuse to be listed, or spell the name in another letter case.
        let listed = listed.filter(|parts| parts.iter().any(|part| part.path() == file));
        listed.cloned().unwrap_or_else(|| PartSource::find(file))
    }
}
