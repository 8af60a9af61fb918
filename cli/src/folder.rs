//! The demos in a folder.

use std::{
    collections::HashMap,
    fs::{self, DirEntry},
    io,
    path::{Path, PathBuf},
};

use tickreel_player::PartSource;

/// A folder or file that cannot be read, and why.
pub type Unreadable = (PathBuf, io::Error);

/// The `*.reel` files below `folder`, sorted, with an error in the place of whatever cannot be read.
pub fn walk(folder: &Path) -> Vec<Result<PathBuf, Unreadable>> {
    let (mut found, mut folders) = (Vec::new(), vec![folder.to_path_buf()]);
    while let Some(folder) = folders.pop() {
        let listed = fs::read_dir(&folder).and_then(|entries| {
            for entry in entries {
                let entry = entry?;
                // This does not follow links, which could lead in a circle.
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    // A host's markers are named like the demos that it is writing.
                    folders.extend((entry.file_name() != ".writing").then(|| entry.path()));
                } else {
                    found.extend(demo(&entry));
                }
            }
            Ok(())
        });
        found.extend(listed.err().map(|cause| Err((folder, cause))));
    }
    found.sort_by_cached_key(|found| match found {
        Ok(path) | Err((path, _)) => path.clone(),
    });
    found
}

/// These files as parts, in order, under the path of their match's first part.
pub fn by_match<'a>(files: impl IntoIterator<Item = &'a PathBuf>) -> HashMap<PathBuf, Vec<PartSource>> {
    let mut matches: HashMap<_, Vec<_>> = HashMap::new();
    for part in files.into_iter().map(PartSource::file) {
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
            by_match(&Vec::from_iter(entries.map(|entry| folder.join(entry.file_name()))))
        });
        let listed = matches.get(&PartSource::file(file).first_path());
        // A folder may refuse to be listed, or spell the name in another letter case.
        let listed = listed.filter(|parts| parts.iter().any(|part| part.path() == file));
        listed.cloned().unwrap_or_else(|| PartSource::find(file))
    }
}

fn demo(entry: &DirEntry) -> Option<Result<PathBuf, Unreadable>> {
    let path = entry.path();
    path.extension().filter(|extension| extension.eq_ignore_ascii_case("reel"))?;
    match fs::metadata(&path) {
        Ok(target) if target.is_file() => Some(Ok(path)),
        Ok(target) if target.is_dir() => None,
        // Opening a pipe would wait for a writer.
        Ok(_) => Some(Err((path, io::Error::other("it is not a regular file")))),
        Err(cause) => Some(Err((path, cause))),
    }
}
