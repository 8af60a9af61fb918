//! Checks a ledger's chain, and that the demos in it are still there. `docs/format.md` has the rules.

use std::{
    collections::{BTreeMap, HashMap},
    fs::File,
    io::{self, BufRead, BufReader, Read},
    mem,
    path::{Path, PathBuf},
};

use tickreel_player::{Digest, PublicKey};

use super::{
    Event, FOLDER, LedgerReport, NotedDeletion, Pin, all_in,
    line::{LINE_BYTES_MAX, Line},
};
use crate::{Error, ErrorKind, Folder, names::Subfolder};

/// Checks the ledger at `path`, which lies in a host's `ledgers` folder, against the demos beside that folder.
///
/// With `trusted` keys, each line must be signed by one of them, and a deletion in another server's ledger counts only
/// if it is signed so too. Without any, a demo whose line is signed still needs a signed deletion. `expect` is a
/// [`last_hash`](LedgerReport::last_hash) from earlier. Sealed demos are matched by their seals, which is not
/// [verifying](tickreel_player::verify) them. An error means that a ledger cannot be read, or that the file is no ledger.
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
    check_all(paths, trusted, expect).into_iter().map(|checked| Ok(checked?.report)).collect()
}

/// A ledger that has been checked.
pub(crate) struct Checked {
    pub report: LedgerReport,
    /// Every demo that the ledger enters, by its path in the host's folder.
    pub pins: BTreeMap<PathBuf, Pin>,
    /// The folder of the ledgers that may note its demos' deletions.
    ledgers: PathBuf,
}

/// As [`verify_ledgers`], with what each ledger says about its demos.
pub(crate) fn check_all(
    paths: &[impl AsRef<Path>],
    trusted: &[PublicKey],
    expect: Option<Digest>,
) -> Vec<Result<Checked, Error>> {
    let checked: Vec<_> = paths.iter().map(|path| check(path.as_ref(), trusted, expect)).collect();
    // Deletions are read only now, so that they include what a running server deleted during the checks.
    let mut by_folder: HashMap<PathBuf, Result<Deletions, Error>> = HashMap::new();
    let with_other_ledgers = |checked: Result<Checked, Error>| {
        let mut checked = checked?;
        if !checked.report.vanished.is_empty() {
            let deletions =
                by_folder.entry(checked.ledgers.clone()).or_insert_with_key(|folder| Deletions::read(folder, trusted));
            let deletions = deletions.as_ref().map_err(Error::clone)?;
            for demo in mem::take(&mut checked.report.vanished) {
                match deletions.excusing(&demo, &checked.pins[&demo]) {
                    Some(deletion) => checked.report.deleted.push(deletion.clone()),
                    None => checked.report.vanished.push(demo),
                }
            }
        }
        Ok(checked)
    };
    checked.into_iter().map(with_other_ledgers).collect()
}

/// Checks a ledger without regard to what other ledgers note as deleted.
fn check(path: &Path, trusted: &[PublicKey], expect: Option<Digest>) -> Result<Checked, Error> {
    let (mut report, pins) = read(path, trusted, expect)?;
    let (root, ledgers) = locate(path)?;
    let mut deletions = Deletions::default();
    for deletion in &report.deleted {
        deletions.add(deletion.clone());
    }
    for (demo, pin) in &pins {
        if pin.is_contradicted {
            report.rewritten.push(demo.clone());
        }
        let is_deleted = deletions.excusing(demo, pin).is_some();
        match pin.fits(&root.join(demo)) {
            Ok(true) => {
                report.present += 1;
                if pin.is_size_only {
                    report.size_only.push(demo.clone());
                }
                if is_deleted {
                    report.restored.push(demo.clone());
                }
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                if !is_deleted {
                    report.vanished.push(demo.clone());
                }
            }
            Ok(false) | Err(_) => report.changed.push(demo.clone()),
        }
    }
    report.deleted.retain(|deletion| pins.get(deletion.path()).is_none_or(|pin| counts_for(deletion, pin)));
    Ok(Checked { report, pins, ledgers })
}

/// Checks a ledger's chain, and gathers what its lines say. It looks at no other file.
pub(super) fn read(
    path: &Path,
    trusted: &[PublicKey],
    expect: Option<Digest>,
) -> Result<(LedgerReport, BTreeMap<PathBuf, Pin>), Error> {
    let mut report = LedgerReport { has_expected: expect.map(|_| false), ..LedgerReport::default() };
    let mut pins: BTreeMap<PathBuf, Pin> = BTreeMap::new();
    let mut last = None;
    for_each_line(path, |number, line| {
        let fault = match &line {
            Ok(line) if line.follows(last.as_ref()) => None,
            Ok(_) => Some("it does not follow the line before, so lines are missing or moved"),
            Err(cause) => Some(cause.as_str()),
        };
        if let Some(cause) = fault {
            report.damage.get_or_insert_with(|| (number, cause.into()));
        }
        let Ok(line) = line else { return };
        if !is_trusted(&line, trusted) {
            report.untrusted_line.get_or_insert(number);
        }
        if line.entry.event != Event::Deleted {
            pins.entry(line.entry.file.clone().into())
                .and_modify(|pin| pin.add(&line))
                .or_insert_with(|| Pin::new(&line));
        } else if is_trusted(&line, trusted) {
            report.deleted.push(NotedDeletion::new(&line, report.has_expected));
        }
        report.lines += 1;
        report.last_hash = Some(line.hash);
        report.has_expected = report.has_expected.map(|found| found || expect == Some(line.hash));
        last = Some(line);
    })?;
    if let Some((_, cause)) = report.damage.as_ref().filter(|_| report.lines == 0) {
        let message = format!("{}: no line of it can be read; of the first: {cause}", path.display());
        return Err(Error::new(ErrorKind::Io, message).with_path(path));
    }
    Ok((report, pins))
}

/// The host's folder that a ledger is checked against, and the folder with that host's ledgers.
///
/// The path as given decides if it leads through a host's folder. Otherwise a link from `ledgers` into an untouched copy
/// of the folder would have that copy checked instead.
fn locate(path: &Path) -> Result<(PathBuf, PathBuf), Error> {
    let given = std::path::absolute(path).map_err(Error::io("read it", path))?;
    let has_demos = |root: &&Path| Subfolder::ALL.iter().any(|subfolder| root.join(subfolder.name()).exists());
    if let Some(ledgers) = given.parent().filter(|ledgers| ledgers.ends_with(FOLDER))
        && let Some(root) = ledgers.parent().filter(has_demos)
    {
        return Ok((root.into(), ledgers.into()));
    }
    let real = path.canonicalize().map_err(Error::io("read it", path))?;
    let ledgers = real.parent().unwrap_or(&real);
    let host = Folder::around(path);
    let root = host.as_ref().map_or(ledgers.parent().unwrap_or(ledgers), Folder::path);
    Ok((root.into(), ledgers.into()))
}

/// For each demo, the first signed line that notes its deletion, or else the first unsigned one.
#[derive(Default)]
struct Deletions(HashMap<PathBuf, NotedDeletion>);

impl Deletions {
    /// Reads the trusted deletions of every ledger in the folder `ledgers`.
    fn read(ledgers: &Path, trusted: &[PublicKey]) -> Result<Self, Error> {
        let mut deletions = Self::default();
        for ledger in all_in(ledgers)? {
            for_each_line(&ledger, |_, line| {
                if let Ok(line) = line
                    && line.entry.event == Event::Deleted
                    && is_trusted(&line, trusted)
                {
                    deletions.add(NotedDeletion::new(&line, None));
                }
            })?;
        }
        Ok(deletions)
    }

    fn add(&mut self, deletion: NotedDeletion) {
        let is_better = |known: &NotedDeletion| known.signer().is_none() && deletion.signer().is_some();
        if self.0.get(deletion.path()).is_none_or(is_better) {
            self.0.insert(deletion.path().into(), deletion);
        }
    }

    fn excusing(&self, demo: &Path, pin: &Pin) -> Option<&NotedDeletion> {
        self.0.get(demo).filter(|deletion| counts_for(deletion, pin))
    }
}

/// Anyone who can write to the folder can add an unsigned line, so such a line cannot undo a signed one.
pub(super) fn counts_for(deletion: &NotedDeletion, pin: &Pin) -> bool {
    deletion.signer().is_some() || !pin.is_signed
}

fn is_trusted(line: &Line, trusted: &[PublicKey]) -> bool {
    trusted.is_empty() || line.is_signed_by_one_of(trusted)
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
