//! Checks a ledger's chain, and that the demos in it are still there.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    fs::File,
    io::{self, BufRead, BufReader, Read},
    path::{Path, PathBuf},
};

use tickreel_player::{Demo, Digest, PublicKey};

use super::{
    Entry, Event, all_in,
    line::{LINE_BYTES_MAX, Line},
};
use crate::{Error, ErrorKind, Folder};

/// What [`verify_ledger`] found.
#[derive(Clone, Debug, Default)]
pub struct LedgerReport {
    lines: u64,
    last_hash: Option<Digest>,
    damage: Option<(u64, String)>,
    untrusted_line: Option<u64>,
    has_expected: Option<bool>,
    present: u64,
    vanished: Vec<PathBuf>,
    changed: Vec<PathBuf>,
}

impl LedgerReport {
    /// Whether nothing is wrong, and every requested check holds.
    pub fn is_whole(&self) -> bool {
        let checks_hold = self.untrusted_line.is_none() && self.has_expected != Some(false);
        self.damage.is_none() && checks_hold && self.vanished.is_empty() && self.changed.is_empty()
    }

    /// How many lines could be read.
    pub fn lines(&self) -> u64 {
        self.lines
    }

    /// The hash of the last line. To detect lines removed from a ledger's end, store this on another machine, and pass
    /// it to a later check as `expect`.
    pub fn last_hash(&self) -> Option<Digest> {
        self.last_hash
    }

    /// The first line of the file that is altered or does not follow the one before, counted from 1, and why.
    pub fn damage(&self) -> Option<(u64, &str)> {
        self.damage.as_ref().map(|(line, cause)| (*line, cause.as_str()))
    }

    /// If keys were given, the first line of the file that none of them signed.
    pub fn untrusted_line(&self) -> Option<u64> {
        self.untrusted_line
    }

    /// If a hash was expected, whether some line has that hash.
    pub fn has_expected(&self) -> Option<bool> {
        self.has_expected
    }

    /// How many of the ledger's demos are there, with the size and final hash that the ledger gives.
    pub fn present(&self) -> u64 {
        self.present
    }

    /// Demos that are gone, although no ledger in the folder notes their deletion. Paths are inside the host's folder.
    pub fn vanished(&self) -> &[PathBuf] {
        &self.vanished
    }

    /// Demos that have another size or final hash than the ledger gives, or cannot be read.
    pub fn changed(&self) -> &[PathBuf] {
        &self.changed
    }
}

/// Checks the ledger at `path`, which lies in a host's `ledgers` folder, against the demos beside that folder.
///
/// With `trusted` keys, each line must be signed by one of them, and a deletion in another server's ledger counts only
/// if it is signed so too. `expect` is a [`last_hash`](LedgerReport::last_hash) from earlier. Demos are matched by
/// their seals, which is not [verifying](tickreel_player::verify) them. An error means that a ledger cannot be read, or
/// that the file is no ledger.
pub fn verify_ledger(
    path: impl AsRef<Path>,
    trusted: &[PublicKey],
    expect: Option<Digest>,
) -> Result<LedgerReport, Error> {
    verify_ledgers(&[path], trusted, expect).remove(0)
}

/// As [`verify_ledger`] for each of `paths`, with the results in the same order.
///
/// Any server may have deleted another's demo, so checking one ledger can take reading all in its folder. This reads
/// them once for all of `paths`.
pub fn verify_ledgers(
    paths: &[impl AsRef<Path>],
    trusted: &[PublicKey],
    expect: Option<Digest>,
) -> Vec<Result<LedgerReport, Error>> {
    let checked: Vec<_> = paths.iter().map(|path| check(path.as_ref(), trusted, expect)).collect();
    // Deletions are read only now, so that they include what a running server deleted during the checks.
    let mut deletions: HashMap<PathBuf, Result<HashSet<PathBuf>, Error>> = HashMap::new();
    let without_deleted = |checked: Result<(LedgerReport, PathBuf), Error>| {
        let (mut report, ledgers) = checked?;
        if !report.vanished.is_empty() || !report.changed.is_empty() {
            let deleted = deletions.entry(ledgers).or_insert_with_key(|ledgers| deleted_demos(ledgers, trusted));
            let deleted = deleted.as_ref().map_err(Error::clone)?;
            report.vanished.retain(|demo| !deleted.contains(demo));
            report.changed.retain(|demo| !deleted.contains(demo));
        }
        Ok(report)
    };
    checked.into_iter().map(without_deleted).collect()
}

/// Checks a ledger without regard to what other ledgers note as deleted. It also gives the folder that has those.
fn check(path: &Path, trusted: &[PublicKey], expect: Option<Digest>) -> Result<(LedgerReport, PathBuf), Error> {
    let mut report = LedgerReport { has_expected: expect.map(|_| false), ..LedgerReport::default() };
    let (mut last, mut demos) = (None, BTreeMap::new());
    for_each_line(path, |number, line| {
        let fault = line.as_ref().map_or_else(
            |cause| Some(cause.as_str()),
            |line| {
                (!line.follows(last.as_ref()))
                    .then_some("it does not follow the line before, so lines are missing or moved")
            },
        );
        report.damage = report.damage.take().or(fault.map(|cause| (number, cause.into())));
        let Ok(line) = line else { return };
        report.lines += 1;
        report.last_hash = Some(line.hash);
        report.has_expected = report.has_expected.map(|found| found || expect == Some(line.hash));
        if !is_trusted(&line, trusted) {
            report.untrusted_line.get_or_insert(number);
        }
        if line.entry.event != Event::Deleted {
            demos.insert(line.entry.file.clone(), line.entry.clone());
        } else if is_trusted(&line, trusted) {
            demos.remove(&line.entry.file);
        }
        last = Some(line);
    })?;
    if let Some((_, cause)) = report.damage.as_ref().filter(|_| report.lines == 0) {
        let message = format!("{}: no line of it can be read; of the first: {cause}", path.display());
        return Err(Error::new(ErrorKind::Io, message).with_path(path));
    }

    let real = path.canonicalize().map_err(Error::io("read it", path))?;
    let ledgers = real.parent().unwrap_or(&real);
    let host = Folder::around(path);
    let root = host.as_ref().map_or(ledgers.parent().unwrap_or(ledgers), Folder::path);
    for (file, entry) in demos {
        match is_as_noted(&root.join(&file), &entry) {
            Ok(true) => report.present += 1,
            Err(error) if error.kind() == io::ErrorKind::NotFound => report.vanished.push(file.into()),
            _ => report.changed.push(file.into()),
        }
    }
    Ok((report, ledgers.into()))
}

/// The demos that a trusted line of any ledger in the folder `ledgers` notes as deleted.
fn deleted_demos(ledgers: &Path, trusted: &[PublicKey]) -> Result<HashSet<PathBuf>, Error> {
    let mut deleted = HashSet::new();
    for ledger in all_in(ledgers)? {
        for_each_line(&ledger, |_, line| {
            if let Some(line) = line.ok().filter(|line| line.entry.event == Event::Deleted && is_trusted(line, trusted))
            {
                deleted.insert(line.entry.file.into());
            }
        })?;
    }
    Ok(deleted)
}

fn is_trusted(line: &Line, trusted: &[PublicKey]) -> bool {
    trusted.is_empty() || line.is_signed_by_one_of(trusted)
}

fn is_as_noted(path: &Path, entry: &Entry) -> io::Result<bool> {
    let has_hash = |hash| Demo::open_file(path).is_ok_and(|demo| demo.final_hash() == Some(hash));
    Ok(path.metadata()?.len() == entry.bytes && entry.final_hash.is_none_or(has_hash))
}

/// Calls `visit` with each line's number and content. Blank lines are skipped, and so is a last line that a crash has
/// cut short.
fn for_each_line(path: &Path, mut visit: impl FnMut(u64, Result<Line, String>)) -> Result<(), Error> {
    let mut read = || {
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let (mut file, mut text) = (BufReader::new(File::open(path)?), Vec::new());
        for number in 1.. {
            text.clear();
            if (&mut file).take(LINE_BYTES_MAX as u64 + 1).read_until(b'\n', &mut text)? == 0 {
                break;
            }
            let is_ended = text.ends_with(b"\n");
            if text.len() > LINE_BYTES_MAX && !is_ended {
                file.skip_until(b'\n')?;
                visit(number, Err(format!("it is longer than {LINE_BYTES_MAX} bytes")));
            } else if !text.trim_ascii().is_empty() && (is_ended || !Line::is_torn(&text)) {
                visit(number, Line::parse(&text));
            }
        }
        Ok(())
    };
    read().map_err(Error::io("read it", path))
}
