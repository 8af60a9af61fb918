//! The host's side of archiving a folder, and of rebuilding one from its archive.
//!
//! This is for `tickreel-remote`. It is not a public API and may change in any release.

mod merge;
mod rebuild;

use std::{
    collections::BTreeSet,
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

use tickreel_player::printable;

pub use self::{
    merge::{Journal, merge_journals},
    rebuild::Rebuild,
};
use super::{Folder, HOLDS};
pub use crate::ledger::{Fate, Listed, demos_in_ledger_piece, ledger_damage};
use crate::{
    Config, Error, case, journal, ledger,
    names::{self, Subfolder},
};

/// The longest journal that is archived. That is over 100,000 cases, all of which `case list` reads into memory too.
pub const JOURNAL_BYTES_MAX: u64 = 256 << 20;
/// File systems take names of 255 bytes, and a hold's file has the demo's name, `@` and the hold's own.
const DEMO_NAME_BYTES_MAX: usize = 255 - 1 - names::HOLD_BYTES_MAX;

/// What a demo's file name says.
#[derive(Debug)]
pub struct DemoName<'a> {
    /// The server that recorded the demo.
    pub server: &'a str,
    /// The map, or the clip's label.
    pub label: &'a str,
    /// The first ten digits of the recording's id.
    pub recording: &'a str,
    /// When the match or clip began, to the second.
    pub began: Option<SystemTime>,
}

impl<'a> DemoName<'a> {
    /// `None` unless a host could have given this name, which is then safe as a file's name on every system.
    pub fn parse(name: &'a str) -> Option<Self> {
        let parsed = names::parse(name).filter(|_| name.len() <= DEMO_NAME_BYTES_MAX && printable(name) == name)?;
        let label = parsed.stem.rsplit('_').nth(1)?;
        Some(Self { server: parsed.server, label, recording: parsed.id, began: parsed.began() })
    }
}

/// Whether this is the name of a subfolder for demos.
pub fn is_demo_folder(name: &str) -> bool {
    Subfolder::named(name).is_some()
}

/// The demo's file name and the hold's name for people, if `file` is a name that a host gives to a file in `holds`.
pub fn parse_hold(file: &str) -> Option<(&str, String)> {
    let (demo, stored) = file.split_once('@')?;
    (DemoName::parse(demo).is_some() && names::is_stored_hold_name(stored))
        .then(|| (demo, names::shown_hold_name(stored)))
}

/// Reads what a host's folder has besides its demos and ledgers.
#[derive(Debug)]
pub struct Original(Folder);

impl Original {
    /// `None` unless `root` is a host's folder.
    pub fn at(root: &Path) -> Option<Self> {
        let folder = || Folder { root: root.into(), config: Config::default(), history: Arc::default() };
        // A copy may lack the empty subfolders, and another program's file may have the journal's name.
        let has_journal = || root.join(Folder::JOURNAL).exists() && super::audit::Audit::applies_to(root);
        (root.join(HOLDS).is_dir() || has_journal()).then(|| Self(folder()))
    }

    /// The journal's path. The file need not exist.
    pub fn journal_path(&self) -> PathBuf {
        self.0.journal_path()
    }

    /// The ledgers' paths, sorted.
    pub fn ledgers(&self) -> Result<Vec<PathBuf>, Error> {
        ledger::all_in(&self.0.root.join(ledger::FOLDER))
    }

    /// The names of the files in `holds`, without the holds that last only while a program reads a demo.
    pub fn holds(&self) -> Result<BTreeSet<String>, Error> {
        let lasting = self.0.all_holds()?.into_iter().filter(|(_, stored)| !case::is_reading_hold(stored));
        // A hold whose file was made by hand can have any name.
        let file = |(demo, stored): (String, String)| match names::is_stored_hold_name(&stored) {
            true => format!("{demo}@{stored}"),
            false => format!("{demo}@{}", names::hold_name(&stored)),
        };
        Ok(lasting.map(file).filter(|file| parse_hold(file).is_some()).collect())
    }

    /// Whether a demo is a ban's clip.
    pub fn is_evidence(&self, demo: &str) -> bool {
        self.0.subfolder_of(demo) == Some(Subfolder::Evidence)
    }

    /// The [holds](Self::holds) and the journal's whole lines, as they were at one moment.
    pub fn snapshot(&self) -> Result<(BTreeSet<String>, Vec<u8>), Error> {
        // A read-only copy cannot be locked, and does not change either.
        let _lock = self.0.lock().ok();
        Ok((self.holds()?, journal_text(&self.0)?))
    }
}

/// The journal's whole lines, each with its line break; nothing if there is no journal.
fn journal_text(folder: &Folder) -> Result<Vec<u8>, Error> {
    let path = folder.journal_path();
    let read = || {
        match path.symlink_metadata() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            Ok(file) if !file.is_file() => return Err(io::Error::other("it is a link, or no regular file")),
            Ok(file) if file.len() > JOURNAL_BYTES_MAX => return Err(io::Error::other("it is larger than 256 MiB")),
            found => found?,
        };
        let mut text = Vec::new();
        File::open(&path)?.take(JOURNAL_BYTES_MAX).read_to_end(&mut text)?;
        let end = text.iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1);
        if journal::is_torn(&text[end..]) {
            text.truncate(end);
        } else if end < text.len() {
            text.push(b'\n');
        }
        Ok(text)
    };
    read().map_err(Error::io("read it", &path))
}
