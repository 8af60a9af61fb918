//! Reads a folder's matches while retention may be running: each is held before its first byte is read.

use std::{collections::BTreeMap, ops::RangeInclusive, path::PathBuf, time::SystemTime};

use tickreel_player::{Demo, PartSource};

use crate::{
    Error, ErrorKind, Folder,
    folder::entries,
    names::{self, Subfolder},
};

const HOLD_SUFFIX: &str = "(being read)";

/// The files of one match or clip, going by their names.
#[derive(Clone, Debug)]
pub(super) struct Stored {
    pub subfolder: Subfolder,
    /// The parts' file names in order. There is at least one.
    pub files: Vec<String>,
    /// The start of the recording's id.
    pub id: String,
    /// What the server's clock said when the match began.
    pub began: Option<SystemTime>,
    count: u64,
}

impl Stored {
    /// The matches or clips in a subfolder. Those of one recording are together, in the order in which they were made.
    pub fn all_in(folder: &Folder, subfolder: Subfolder) -> Result<Vec<Self>, Error> {
        let mut by_stem: BTreeMap<String, Self> = BTreeMap::new();
        for (file, entry) in entries(&folder.subfolder(subfolder))? {
            let is_file = entry.file_type().is_ok_and(|kind| kind.is_file());
            let Some(name) = names::parse(&file).filter(|_| is_file) else { continue };
            let new =
                || Self { subfolder, files: Vec::new(), id: name.id.into(), began: name.began(), count: name.count };
            by_stem.entry(name.stem.into()).or_insert_with(new).files.push(file.clone());
        }
        let mut all: Vec<Self> = by_stem.into_values().collect();
        for stored in &mut all {
            stored.files.sort_by_cached_key(|file| names::parse(file).map(|name| name.part));
        }
        all.sort_by(|a, b| a.id.cmp(&b.id).then(a.count.cmp(&b.count)));
        Ok(all)
    }

    pub fn path_of(&self, folder: &Folder, file: &str) -> PathBuf {
        folder.path().join(self.subfolder.path_of(file))
    }
}

/// Parts of one match that chain on from each other. A match is several of these if a part is missing or damaged.
#[derive(Clone, Debug)]
pub(super) struct Piece {
    pub demo: Demo,
    pub ticks: RangeInclusive<u64>,
}

impl Piece {
    /// The file of the first part.
    pub fn path(&self) -> PathBuf {
        self.demo.parts().first().map(|part| part.path().into()).unwrap_or_default()
    }
}

/// Opens matches under a hold of its own, which ends when this is dropped.
///
/// Only the matches that are being read or may be needed are held. Holding every match first could fill the budget with
/// holds, which would pause the servers' recording.
pub(super) struct Reading<'a> {
    pub folder: &'a Folder,
    /// It is named after the case, so that a process that was killed leaves a hold that explains itself, and that the next
    /// try releases.
    hold: String,
    /// Why files could not be read.
    pub unreadable: Vec<String>,
}

/// The name of the hold under which a case's matches are read. Closing the case releases it too.
pub(super) fn hold_name(case: &str) -> String {
    format!("{} {HOLD_SUFFIX}", case.trim())
}

/// Whether a hold, given by its stored name, is one under which a case's matches are read.
pub(crate) fn is_reading_hold(stored: &str) -> bool {
    stored.ends_with(&names::hold_name(HOLD_SUFFIX))
}

impl<'a> Reading<'a> {
    pub fn new(folder: &'a Folder, case: &str) -> Self {
        Self { folder, hold: hold_name(case), unreadable: Vec::new() }
    }

    /// Holds and opens a match. Its parts that are gone or empty are left out, and so are those that cannot be read.
    pub fn open(&mut self, stored: &Stored) -> Result<Vec<Piece>, Error> {
        let files = self.folder.hold_briefly(&self.hold, &stored.files)?;
        let sources: Vec<_> = files.iter().map(|file| PartSource::file(stored.path_of(self.folder, file))).collect();
        let mut pieces = Vec::new();
        let mut rest = &sources[..];
        while let [first, ..] = rest {
            // An error in a later part must not hide the first.
            let opened = Demo::from_parts(rest.iter().cloned()).or_else(|_| Demo::from_parts([first.clone()]));
            rest = &rest[opened.as_ref().map_or(1, |demo| demo.parts().len().max(1))..];
            match opened {
                Ok(demo) => pieces.extend(demo.ticks().map(|ticks| Piece { demo, ticks })),
                // The server has only just created it.
                Err(_) if first.path().metadata().is_ok_and(|file| file.len() == 0) => {}
                Err(error) => self.note(format!("{} cannot be read: {error}", first.path().display())),
            }
        }
        Ok(pieces)
    }

    pub fn note(&mut self, problem: String) {
        if !self.unreadable.contains(&problem) {
            self.unreadable.push(problem);
        }
    }

    /// Ends the hold on a match that is not needed.
    pub fn let_go(&self, stored: &Stored) {
        self.folder.unhold(&self.hold, &stored.files);
    }

    /// The error for something that was not found, which names a file that may have had it.
    pub fn not_found(&self, message: &str) -> Error {
        let hint = self.unreadable.first().map(|problem| format!("; {problem}")).unwrap_or_default();
        Error::new(ErrorKind::NotFound, format!("{message}{hint}")).with_path(self.folder.path())
    }
}

impl Drop for Reading<'_> {
    fn drop(&mut self) {
        if let Err(error) = self.folder.remove_holds(&self.hold) {
            tracing::warn!(target: "tickreel", "the hold \"{}\" stays: {error}", tickreel_player::printable(&self.hold));
        }
    }
}
