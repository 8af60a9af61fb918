//! Chooses the ledgers to restore, and puts each together from its pieces.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fs::File,
    io::{BufRead, BufReader, Read},
    path::{Path, PathBuf},
};

use tickreel_host::archive::ledger_damage;

use super::{
    Job, RestoreOutcome, RestoredFile,
    contents::{Contents, Ledger},
    damaged,
    download::{Setback, download, is_there},
    local,
    report::Reporter,
    states::{Archived, Heads},
};
use crate::{
    Error,
    layout::{self, LINE_BYTES_MAX, short_hash},
    state::Head,
};

/// How many names a message lists.
const NAMED_MAX: usize = 20;

/// The ledgers to restore, which stand for their servers.
pub(super) struct Choice<'a> {
    chosen: BTreeMap<&'a str, &'a Ledger>,
    /// The servers that have a ledger which is not chosen.
    others: BTreeSet<&'a str>,
    pub is_everything: bool,
    /// How many journals are joined.
    journals: usize,
}

impl<'a> Choice<'a> {
    /// Chooses the ledgers of `servers` and of those that share a folder with them, or all if none is named.
    pub fn new(contents: &'a Contents, heads: &Heads<'_>, servers: &[String]) -> Result<Self, Error> {
        let all = || contents.ledgers.iter().map(|(digits, ledger)| (digits.as_str(), ledger));
        let mut wanted = BTreeSet::new();
        for server in servers.iter().map(|server| server.trim().to_lowercase()) {
            let named = all().filter(|(digits, it)| it.server == server || format!("{}-{digits}", it.server) == server);
            let named: Vec<_> = named.map(|(digits, _)| digits).collect();
            if named.is_empty() {
                let known = if contents.ledgers.is_empty() { "none".into() } else { names(all()) };
                return Err(Error::config(format_args!("there is no ledger of \"{server}\"; the archive has {known}")));
            }
            wanted.extend(named);
        }
        let shares_a_file = |head: &&Head| head.files.iter().any(|digits| wanted.contains(digits.as_str()));
        let folders: Vec<_> = heads.values().flatten().filter(shares_a_file).collect();
        let is_chosen = |(digits, _): &(&str, _)| {
            servers.is_empty() || wanted.contains(digits) || folders.iter().any(|head| head.files.contains(*digits))
        };
        let (chosen, others): (BTreeMap<_, _>, BTreeMap<_, _>) = all().partition(is_chosen);
        Ok(Self {
            chosen,
            others: others.into_values().map(|ledger| ledger.server.as_str()).collect(),
            is_everything: servers.is_empty(),
            journals: if servers.is_empty() { heads.len() } else { folders.len() },
        })
    }

    /// Whether a series is restored. Of one without a sound change, it is not known whose it is.
    pub fn has_series(&self, head: Option<&Head>) -> bool {
        self.is_everything || head.is_none_or(|head| head.files.iter().any(|it| self.chosen.contains_key(it.as_str())))
    }

    /// Whether every ledger of a server of this name is chosen, so that all demos with the name are wanted.
    pub fn has_all_of(&self, server: &str) -> bool {
        self.is_everything || (self.count_of(server) > 0 && !self.others.contains(server))
    }

    fn count_of(&self, server: &str) -> usize {
        self.chosen.values().filter(|ledger| ledger.server == server).count()
    }
}

/// Restores the chosen ledgers. For each one whose folder's holds are known, it gives its path and when they were read.
pub(super) fn restore(
    job: &Job<'_>,
    choice: &Choice<'_>,
    archived: &Archived,
    reporter: &mut Reporter<'_>,
) -> Result<HashMap<PathBuf, u64>, Error> {
    if choice.journals > 1 || choice.chosen.values().any(|ledger| choice.count_of(&ledger.server) > 1) {
        let names = names(choice.chosen.iter().map(|(digits, ledger)| (*digits, *ledger)));
        reporter.warn(&format!(
            "several folders were pushed here, and are restored as one; for only one, give --server with one of {names}"
        ));
    }
    let mut times_ms = HashMap::new();
    for (digits, ledger) in &choice.chosen {
        let name = file_name(job, ledger, digits, choice.count_of(&ledger.server) == 1);
        let (path, inside) = (job.folder.ledgers_path().join(&name), format!("{}/{name}", layout::LEDGERS));
        // Going on without a ledger would bring back the demos whose deletion it notes.
        let outcome = restore_one(job, ledger, &path).map_err(|setback| setback.into_error().context(&inside))?;
        reporter.tell(RestoredFile::new(&inside, outcome));
        times_ms.extend(archived.times_ms.get(*digits).map(|time_ms| (path, *time_ms)));
    }
    Ok(times_ms)
}

/// A server carries on the ledger that has its plain name. If that could be another's, the digits are added, so that no
/// server takes over the ledger of one that is still running elsewhere.
fn file_name(job: &Job<'_>, ledger: &Ledger, digits: &str, is_only_one: bool) -> String {
    let plain = format!("server-{}.ledger", ledger.server);
    let apart = format!("server-{}-{digits}.ledger", ledger.server);
    let folder = job.folder.ledgers_path();
    let takes_plain = match first_line(&folder.join(&plain)) {
        // If the first piece is gone, an earlier run's copy starts with another line.
        Some(line) => short_hash(&line) == digits || ledger.starts_with(job, &line),
        None => is_only_one && folder.join(&plain).symlink_metadata().is_err(),
    };
    if takes_plain && !folder.join(&apart).exists() { plain } else { apart }
}

impl Ledger {
    fn starts_with(&self, job: &Job<'_>, line: &[u8]) -> bool {
        let first = self.pieces.values().next().filter(|piece| piece.size >= line.len() as u64);
        first.is_some_and(|piece| job.store.read(&piece.key, 0..line.len() as u64).is_ok_and(|start| start == line))
    }
}

fn first_line(path: &Path) -> Option<Vec<u8>> {
    path.symlink_metadata().ok().filter(|file| file.is_file())?;
    let mut line = Vec::new();
    BufReader::new(File::open(path).ok()?).take(LINE_BYTES_MAX).read_until(b'\n', &mut line).ok()?;
    Some(line).filter(|line| !line.is_empty())
}

fn restore_one(job: &Job<'_>, ledger: &Ledger, path: &Path) -> Result<RestoreOutcome, Setback> {
    let is_there = is_there(path)?;
    // The copy of a ledger that is there already is only compared, and never gets this name.
    let target = if is_there { path.with_extension("archived") } else { path.into() };
    let pieces = ledger.pieces.values().filter(|piece| piece.size <= layout::PIECE_BYTES_MAX);
    let access = job.access(ledger.pieces.values().next().map_or("", |piece| &piece.key), path);
    let mut file = download(&job.store, pieces, &target, access, |_| {})?;
    let copy = file.written().map_err(Setback::at(path))?;
    let Ok(damage) = ledger_damage(copy) else {
        return Ok(RestoreOutcome::Damaged(damaged("no line of it can be read, so it is left out")));
    };
    let is_new = if is_there {
        let cause = "it has gone on differently in the folder and in the archive; restore into another folder";
        job.folder.extend_ledger(path, copy).map_err(local)?.ok_or_else(|| damaged(cause))?
    } else {
        file.commit().map_err(Setback::at(path)).map(|()| true)?
    };
    // A damaged ledger is restored as it is, so that `verify` shows the damage too.
    Ok(damage.map_or(RestoreOutcome::of_file(is_new), |(line, cause)| {
        RestoreOutcome::Damaged(damaged(format_args!(
            "line {line}: {cause}; a demo whose deletion was noted there may be back in the folder"
        )))
    }))
}

/// The names that `--server` takes for ledgers.
fn names<'a>(ledgers: impl Iterator<Item = (&'a str, &'a Ledger)>) -> String {
    let all: BTreeSet<_> = ledgers.map(|(digits, ledger)| format!("{}-{digits}", ledger.server)).collect();
    some_of(all.iter().map(String::as_str))
}

/// The first few names, with commas between them.
pub(super) fn some_of<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> String {
    let more = if names.len() > NAMED_MAX { format!(" and {} more", names.len() - NAMED_MAX) } else { String::new() };
    names.take(NAMED_MAX).collect::<Vec<_>>().join(", ") + &more
}
