//! A server's ledger: a line for each demo that it finished or deleted, each chained to the one before.

mod check;
mod history;
mod line;
mod pin;
mod report;
mod survey;

use std::{
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use tickreel_files::{has_extension, sync_file};
use tickreel_recorder::SecretKey;

use self::line::{LINE_BYTES_MAX, Line};
pub(crate) use self::{
    check::check_all,
    history::{Closing, History, is_believable},
    line::{Details, Entry, Event},
    pin::{Pin, content_hash},
    survey::survey,
};
pub use self::{
    check::{verify_ledger, verify_ledgers},
    report::{LedgerReport, NotedDeletion},
    survey::{Fate, Listed, demos_in_ledger_piece, ledger_damage},
};
use crate::{
    Error, Folder,
    folder::{entries, sync_folder},
};

pub(crate) const FOLDER: &str = "ledgers";
/// The `reason` in the line of a deletion that a person has made, beside those of retention.
pub(crate) const MANUAL: &str = "manual";
const EXTENSION: &str = "ledger";

pub(crate) struct Ledger<'a> {
    path: PathBuf,
    server: &'a str,
    key: Option<&'a SecretKey>,
}

/// Why a line was not appended.
pub(crate) struct NotAppended {
    pub error: Error,
    /// Whether the disk or the quota is full.
    pub is_full: bool,
}

/// How many bytes at the start of the ledger at `path` are final, for a program that copies a ledger while it grows.
///
/// A host appends a deletion's line before it deletes the demo, and takes the line back if that fails. This waits until
/// no such line is in doubt. If the folder cannot be locked, as in a read-only copy, it gives the file's size as it is.
/// The bytes may end in a line that a crash has cut short, so copy whole lines only.
pub fn committed_ledger_bytes(path: impl AsRef<Path>) -> Result<u64, Error> {
    let path = path.as_ref();
    let _lock = Folder::around(path).and_then(|folder| folder.lock().ok());
    Ok(path.metadata().map_err(Error::io("read it", path))?.len())
}

/// The ledgers in a folder, sorted.
pub(crate) fn all_in(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    Ok(named_in(folder)?.into_iter().filter(|path| path.is_file()).collect())
}

/// Whatever in a folder is named like a ledger, sorted. That includes links that lead nowhere.
pub(crate) fn named_in(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let paths = entries(folder)?.into_iter().map(|(name, _)| tickreel_files::join(folder, name));
    let mut paths: Vec<_> = paths.filter(|path| has_extension(path, EXTENSION) && !path.is_dir()).collect();
    paths.sort();
    Ok(paths)
}

/// The path of a server's ledger inside the host's folder.
pub(crate) fn path_of(server: &str) -> PathBuf {
    // With a prefix, since a server may be named like one of Windows' devices.
    tickreel_files::join(FOLDER, format!("server-{server}.{EXTENSION}"))
}

/// Whether the last line of the ledger at `path` is signed. False if the ledger cannot be read.
pub(crate) fn ends_signed(path: &Path) -> bool {
    File::open(path)
        .and_then(|mut file| tail(&mut file))
        .is_ok_and(|tail| tail.last.is_some_and(|line| line.is_signed()))
}

impl<'a> Ledger<'a> {
    pub fn new(root: &Path, server: &'a str, key: Option<&'a SecretKey>) -> Self {
        Self { path: root.join(path_of(server)), server, key }
    }

    /// Appends a line. The caller must have the folder's lock.
    pub fn append(&self, entry: &Entry) -> Result<(), Error> {
        self.append_if(entry, || Ok(())).map_err(|failure| failure.error)
    }

    /// Appends a line, and then runs the `action` that the line describes. If either fails, the ledger is left as it
    /// was.
    pub fn append_if(&self, entry: &Entry, action: impl FnOnce() -> Result<(), Error>) -> Result<(), NotAppended> {
        let failed = |error: io::Error| {
            let error = Error::io("append to it", &self.path)(error);
            NotAppended { is_full: error.is_disk_full(), error }
        };
        let folder = self.path.parent().unwrap_or(&self.path);
        fs::create_dir_all(folder).map_err(failed)?;
        let mut file =
            File::options().create(true).truncate(false).read(true).write(true).open(&self.path).map_err(failed)?;
        let tail = tail(&mut file).map_err(failed)?;
        let line = Line::after(tail.last.as_ref(), self.server, entry, self.key).to_text();
        let mut write = || {
            file.set_len(tail.end)?;
            file.seek(SeekFrom::Start(tail.end))?;
            file.write_all(format!("{}{line}\n", if tail.lacks_line_break { "\n" } else { "" }).as_bytes())?;
            sync_file(&file)?;
            if tail.end == 0 { sync_folder(folder) } else { Ok(()) }
        };
        let done =
            write().map_err(failed).and_then(|()| action().map_err(|error| NotAppended { error, is_full: false }));
        if done.is_err() {
            // A ledger without a line would fail `verify` as emptied.
            let _ = if tail.end == 0 { fs::remove_file(&self.path) } else { file.set_len(tail.end) };
        }
        done
    }
}

/// How a ledger ends.
struct Tail {
    /// The last line. `None` if the ledger is empty or ends in something that is no valid line; the chain then starts
    /// again, which `verify` reports.
    last: Option<Line>,
    /// The offset for the next line. It overwrites a last line that a crash has cut short.
    end: u64,
    lacks_line_break: bool,
}

fn tail(file: &mut File) -> io::Result<Tail> {
    let len = file.metadata()?.len();
    let start = len.saturating_sub(4 * LINE_BYTES_MAX as u64);
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(start))?;
    file.take(len - start).read_to_end(&mut bytes)?;
    let unended = bytes.rsplit(|byte| *byte == b'\n').next().unwrap_or_default();
    let kept = &bytes[..bytes.len() - if Line::is_torn(unended) { unended.len() } else { 0 }];
    let last = kept.trim_ascii_end().rsplit(|byte| *byte == b'\n').next().and_then(|line| Line::parse(line).ok());
    Ok(Tail { last, end: start + kept.len() as u64, lacks_line_break: kept.last().is_some_and(|byte| *byte != b'\n') })
}
