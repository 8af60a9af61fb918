//! Lists an archive, and sorts its objects by what they are.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    path::Path,
};

use tickreel_files as files;

use super::{RestoreOutcome, RestoredFile, key::Key, report::Reporter};
use crate::{
    Error, ErrorKind, layout,
    store::{LISTED_MAX, Store},
};

#[derive(Clone, Debug)]
pub(super) struct Object {
    pub key: String,
    pub size: u64,
}

pub(super) struct Ledger {
    pub server: String,
    /// The pieces by their offsets.
    pub pieces: BTreeMap<u64, Object>,
}

impl Ledger {
    /// The pieces in order, without those that are larger than `push` makes one.
    pub fn possible_pieces(&self) -> impl Iterator<Item = &Object> {
        self.pieces.values().filter(|piece| piece.size <= layout::PIECE_BYTES_MAX)
    }
}

#[derive(Default)]
pub(super) struct Contents {
    /// The objects that claim to be each demo or evidence file, by the file's path inside the folder.
    pub files: BTreeMap<String, Vec<Object>>,
    /// The ledgers by their digits.
    pub ledgers: BTreeMap<String, Ledger>,
    /// Each series of changes to a journal and its holds, with the changes by their numbers.
    pub series: BTreeMap<String, BTreeMap<u64, Object>>,
}

impl Contents {
    /// Lists the store, and reports the objects that are none of a host's files.
    pub fn list(store: &Store, reporter: &mut Reporter<'_>) -> Result<Self, Error> {
        let listed = match store {
            Store::Folder(folder) => list_folder(&folder.root, reporter),
            Store::Bucket { .. } => store.list(""),
        };
        let listed = listed.map_err(|error| Error::caused_by(ErrorKind::Remote, error).context("cannot list it"))?;
        // Whatever has ledgers of its own was pushed to another URL, such as one region's below the whole fleet's.
        let below = |(key, _): &(String, u64)| {
            let (above, _) = key.rsplit_once(&format!("/{}/", layout::LEDGERS))?;
            matches!(Key::parse(&key[above.len() + 1..]), Some(Key::LedgerPiece { .. })).then(|| format!("{above}/"))
        };
        let others: BTreeSet<String> = listed.iter().filter_map(below).collect();
        let is_others = |key: &str| key.match_indices('/').any(|(slash, _)| others.contains(&key[..=slash]));

        let (mut contents, mut foreign) = (Self::default(), Vec::new());
        let mut copies: BTreeMap<(&str, &str), (&str, Ledger)> = BTreeMap::new();
        for (key, size) in listed.iter().filter(|(key, _)| !is_others(key)) {
            let object = Object { key: key.clone(), size: *size };
            match Key::parse(key) {
                Some(Key::File { subfolder, name }) => {
                    contents.files.entry(format!("{subfolder}/{name}")).or_default().push(object);
                }
                Some(Key::LedgerPiece { server, digits, offset }) => {
                    let folder = key.rsplit_once('/').map_or("", |(folder, _)| folder);
                    let new = || (digits, Ledger { server: server.into(), pieces: BTreeMap::new() });
                    copies.entry((digits, folder)).or_insert_with(new).1.pieces.insert(offset, object);
                }
                Some(Key::Change { series, number }) => {
                    contents.series.entry(series.into()).or_default().insert(number, object);
                }
                Some(Key::Pointer) => {}
                None => foreign.push(key),
            }
        }
        // One ledger may have been pushed under two names, and the longer copy then has all of the shorter.
        let mut copies: Vec<_> = copies.into_values().collect();
        copies.sort_by_key(|(_, ledger)| ledger.pieces.values().fold(0, |sum, piece| piece.size.saturating_add(sum)));
        contents.ledgers = copies.into_iter().map(|(digits, ledger)| (digits.into(), ledger)).collect();

        let others = super::choice::some_of(others.iter().map(String::as_str));
        if contents.files.is_empty() && contents.ledgers.is_empty() && contents.series.is_empty() {
            return Err(Error::config(match others.is_empty() {
                true => "it has no host's folder; give the URL that `push` was given".into(),
                false => format!("it has no host's folder itself; add one of these to the URL: {others}"),
            }));
        }
        if !others.is_empty() {
            reporter.warn(&format!("these were pushed to URLs of their own, and are left out: {others}"));
        }
        for key in foreign {
            reporter.tell(RestoredFile::new(key, RestoreOutcome::Foreign));
        }
        Ok(contents)
    }
}

/// The regular files below `root` with their sizes. `push` makes no link, and one could lead to any file of this machine.
fn list_folder(root: &Path, reporter: &mut Reporter<'_>) -> io::Result<Vec<(String, u64)>> {
    // The walk would pass over these without a word, and all their objects would seem to have expired.
    let mut subfolders = files::HOST_SUBFOLDERS.into_iter().chain(["cases", layout::JOURNALS]);
    if let Some(link) = subfolders.find(|name| root.join(name).is_symlink()) {
        return Err(io::Error::other(format!("its `{link}` is a link, and no link in an archive is followed")));
    }
    let mut all = Vec::new();
    for found in files::walk(root, |path| !files::is_temporary(path)) {
        let path = match found {
            Err((path, error)) if path.symlink_metadata()?.is_dir() => {
                return Err(io::Error::other(format!("{}: {error}", path.display())));
            }
            Ok(path) | Err((path, _)) => path,
        };
        let (file, key) = (path.symlink_metadata()?, files::key_in(root, &path));
        match key {
            // An empty file is a name that a pusher has only reserved.
            Some(key) if file.is_file() => all.extend((file.len() > 0).then_some((key, file.len()))),
            _ => {
                let key = key.unwrap_or_else(|| path.strip_prefix(root).unwrap_or(&path).display().to_string());
                reporter.tell(RestoredFile::new(&key, RestoreOutcome::Foreign));
            }
        }
    }
    if all.len() > LISTED_MAX {
        return Err(io::Error::other("it holds over a million objects"));
    }
    all.sort_unstable();
    Ok(all)
}
