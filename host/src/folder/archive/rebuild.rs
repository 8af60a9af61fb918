//! The changes that restoring makes to a folder, apart from new files. Each can be made again without harm.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fs::{self, File},
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use tickreel_files::{Access, NewFile, remove_abandoned, sync_file};
use tickreel_recorder::Evidence;

use super::{
    DemoName, Journal, Listed, journal_text,
    merge::{Side, merge_journals},
    parse_hold,
};
use crate::{
    Error, ErrorKind, Folder, case,
    folder::{Disks, HOLDS, LOCK, SystemDisks, WRITING, remove, sync_folder},
    ledger::{self, Entry, Event},
    names::{self, Subfolder},
};

/// The note in the ledger for a demo whose loss was accepted.
const LOSS_NOTE: &str = "the archive had no sound copy when the folder was restored";

/// A folder that is being rebuilt. Servers may be using it.
#[derive(Debug)]
pub struct Rebuild(Folder);

impl Rebuild {
    /// Makes the folder and its subfolders, and removes what a killed run has left half written.
    pub fn begin(folder: &Folder) -> Result<Self, Error> {
        // Only the subfolders for demos and ledgers are meant to be links to other disks.
        let paths = [HOLDS, WRITING, LOCK, case::FOLDER, Folder::JOURNAL].map(|name| folder.root.join(name));
        if let Some(link) = paths.iter().find(|path| path.is_symlink()) {
            let message = format!("{}: it is a link, and nothing is restored through one", link.display());
            return Err(Error::new(ErrorKind::Invalid, message).with_path(link));
        }
        folder.prepare()?;
        for name in tickreel_files::HOST_SUBFOLDERS.into_iter().chain([case::FOLDER, ""]) {
            remove_abandoned(&folder.root.join(name));
        }
        Ok(Self(folder.clone()))
    }

    /// Makes the archive's holds, and then adds its journal's lines. Returns the journal, and whether it has grown.
    ///
    /// `holds` are names of files in `holds`. One that has been released here since an earlier run is not made again,
    /// and one that has been released in the archive since then is removed.
    pub fn add_journal(&self, text: &[u8], holds: &BTreeSet<String>, access: Access) -> Result<(Journal, bool), Error> {
        let _lock = self.0.lock()?;
        let mut merged = journal_text(&self.0)?;
        let own_bytes = merged.len();
        merge_journals(&mut merged, text);
        let journal = Journal::new(&merged, own_bytes, text);
        let ended_in = |side: Side| -> BTreeSet<String> {
            let ended = journal.ended.iter().filter(|(_, own)| **own == side);
            ended.map(|((demo, stored), _)| format!("{demo}@{stored}")).collect()
        };
        self.put_holds(holds.difference(&ended_in(Side::Folder)))?;
        // A journal is not trusted, so only the holds that a host could have made are looked for.
        for file in ended_in(Side::Archive).difference(holds).filter(|file| parse_hold(file).is_some()) {
            remove(&self.0.holds_path().join(file))?;
        }

        let (path, added) = (self.0.journal_path(), &merged[own_bytes..]);
        if !added.is_empty() && path.exists() {
            self.0.append_journal_text(added.into())?;
        } else if !added.is_empty() {
            let mut file = NewFile::create_with_access(&path, access).map_err(Error::io("create it", &path))?;
            file.write_all(added).and_then(|()| file.commit()).map_err(Error::io("write it", &path))?;
        }
        Ok((journal, !added.is_empty()))
    }

    /// Holds demos that need not exist yet. Each pair is a demo's file name and a hold's name.
    pub fn hold(&self, holds: &[(&str, String)]) -> Result<(), Error> {
        let files: Vec<_> = holds.iter().map(|(demo, name)| format!("{demo}@{}", names::hold_name(name))).collect();
        let _lock = self.0.lock()?;
        self.put_holds(files.iter())
    }

    fn put_holds<'a>(&self, files: impl Iterator<Item = &'a String>) -> Result<(), Error> {
        let folder = self.0.holds_path();
        let mut files = files.filter(|file| parse_hold(file).is_some());
        let put = files.try_for_each(|file| create_empty(&folder.join(file))).and_then(|()| sync_folder(&folder));
        put.map_err(Error::io("add a hold to it", &folder))
    }

    /// The names of the holds on each demo, by its file name.
    pub fn holds(&self) -> Result<HashMap<String, Vec<String>>, Error> {
        self.0.holds_by_demo()
    }

    /// The folder of the ledgers.
    pub fn ledgers_path(&self) -> PathBuf {
        self.0.root.join(ledger::FOLDER)
    }

    /// Appends to the ledger at `path` what the copy at `archived` has after the same start, and returns whether there
    /// was any. `None` means that neither is the start of the other.
    pub fn extend_ledger(&self, path: &Path, archived: &Path) -> Result<Option<bool>, Error> {
        let _lock = self.0.lock()?;
        let extend = || {
            let (mut own, mut other) = (BufReader::new(File::open(path)?), BufReader::new(File::open(archived)?));
            let end = loop {
                let (ours, theirs) = (own.fill_buf()?, other.fill_buf()?);
                let count = ours.len().min(theirs.len());
                if theirs.is_empty() {
                    return Ok(Some(false));
                } else if ours.is_empty() {
                    break own.stream_position()?;
                } else if ours[..count] != theirs[..count] {
                    return Ok(None);
                }
                own.consume(count);
                other.consume(count);
            };
            let mut file = File::options().write(true).open(path)?;
            file.seek(SeekFrom::Start(end))?;
            let appended = io::copy(other.by_ref(), &mut file).and_then(|_| sync_file(&file));
            appended.inspect_err(|_| _ = file.set_len(end)).map(|()| Some(true))
        };
        extend().map_err(Error::io("append to it", path))
    }

    /// The demos that the folder's ledgers name, by their paths inside it.
    pub fn listed(&self) -> Result<BTreeMap<String, Listed>, Error> {
        ledger::survey(&self.ledgers_path())
    }

    /// Marks a demo that no ledger enters, as a crash would leave it, so that its server enters it at its next start.
    pub fn mark_for_entry(&self, demo: &str) -> Result<(), Error> {
        let folder = self.0.root.join(WRITING);
        let mark = || {
            DemoName::parse(demo).ok_or(io::ErrorKind::InvalidFilename)?;
            create_empty(&folder.join(demo)).and_then(|()| sync_folder(&folder))
        };
        mark().map_err(Error::io("add a marker to it", &folder))
    }

    /// Whether a file of this size leaves so much of a subfolder's disk free that a host would delete nothing for it.
    pub fn has_room_for(&self, subfolder: &str, bytes: u64) -> bool {
        let available = SystemDisks.available_bytes(&self.0.root.join(subfolder));
        available.is_none_or(|available| available.saturating_sub(bytes) >= self.0.target_free_bytes())
    }

    /// Makes the subfolder for the cases' evidence files, which a folder has only once it has a case.
    pub fn prepare_for_cases(&self) -> Result<(), Error> {
        let folder = self.0.root.join(case::FOLDER);
        fs::create_dir_all(&folder).map_err(Error::io("create it", &folder))
    }

    /// The path inside the folder, and the content, of the file in which a case keeps this evidence.
    pub fn case_file(evidence: &Evidence) -> (String, String) {
        case::evidence_file(evidence)
    }

    /// Notes in this server's ledger that `by` gives up a demo which a ledger enters and the folder lacks, so that it no
    /// longer counts as vanished. `demo` is a key of [`listed`](Self::listed).
    pub fn accept_loss(&self, demo: &str, listed: &Listed, by: &str) -> Result<(), Error> {
        let place = demo.split_once('/').and_then(|(subfolder, name)| Some((Subfolder::named(subfolder)?, name)));
        let (Some((subfolder, name)), Some(pin)) = (place, listed.pin()) else { return Ok(()) };
        let entry = Entry {
            reason: Some(ledger::MANUAL.into()),
            details: crate::folder::manual::details(by, LOSS_NOTE)?,
            ..Entry::new(Event::Deleted, subfolder, name, pin.bytes)
        };
        self.0.require_key()?;
        let _lock = self.0.lock()?;
        self.0.ledger().append(&entry)
    }
}

/// Makes an empty file unless the name is taken. It follows no link.
fn create_empty(path: &Path) -> io::Result<()> {
    match File::create_new(path) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}
