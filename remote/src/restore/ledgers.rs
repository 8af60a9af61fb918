//! Puts each chosen ledger together from its pieces.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use tickreel_host::archive::ledger_damage;

use super::{
    Job, RestoreOutcome, RestoredFile,
    choice::Choice,
    contents::Ledger,
    damaged,
    download::{Setback, download, is_there},
    local,
    report::Reporter,
    states::Archived,
};
use crate::{
    Error,
    layout::{self, short_hash},
};

/// Restores the chosen ledgers. For each one whose folder's holds are known, it gives its path and when they were read.
pub(super) fn restore(
    job: &Job<'_>,
    choice: &Choice<'_>,
    archived: &Archived,
    reporter: &mut Reporter<'_>,
) -> Result<HashMap<PathBuf, u64>, Error> {
    if let Some(names) = choice.several_folders() {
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
    layout::first_line(path).ok().filter(|line| !line.is_empty())
}

fn restore_one(job: &Job<'_>, ledger: &Ledger, path: &Path) -> Result<RestoreOutcome, Setback> {
    let is_there = is_there(path)?;
    // The copy of a ledger that is there already is only compared, and never gets this name.
    let target = if is_there { path.with_extension("archived") } else { path.into() };
    let access = job.access(ledger.pieces.values().next().map_or("", |piece| &piece.key), path);
    let mut file = download(&job.store, ledger.possible_pieces(), &target, access, |_| {})?;
    let copy = file.written().map_err(Setback::at(path))?;
    let Ok(damage) = ledger_damage(copy) else {
        let cause = "no line of it can be read, so it is left out, and a demo whose deletion it noted may be back";
        return Ok(RestoreOutcome::Damaged(damaged(cause)));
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
