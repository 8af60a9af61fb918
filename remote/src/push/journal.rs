//! Uploads a host's journal and holds, as a [change](crate::state) to what the store has of them.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::Mutex,
    time::SystemTime,
};

use tickreel_files::HOST_SUBFOLDERS;
use tickreel_host::{
    archive::{Original, parse_hold},
    status::unix_ms,
};

use super::{Receipts, lock, receipts::is_push_hold, stamp, store_failed, unreadable, upload::put};
use crate::{
    Error, ErrorKind,
    layout::{self, short_hash},
    state::{CHANGE_BYTES_MAX, Change, Head, State, digest},
    store::Store,
};

/// Each try that fails means that another push of the folder has uploaded a change meanwhile, so few are needed.
const TRIES: usize = 5;

/// The paths of the journals, whether they exist or not, of the hosts' folders in `dir` that `files` lie in.
pub(super) fn paths<'a>(dir: &'a Path, files: impl Iterator<Item = &'a PathBuf>) -> Vec<PathBuf> {
    let subfolders = files.filter_map(|file| file.parent());
    let subfolders =
        subfolders.filter(|folder| *folder != dir && HOST_SUBFOLDERS.iter().any(|it| folder.ends_with(it)));
    let roots: BTreeSet<_> = subfolders.filter_map(Path::parent).chain([dir]).collect();
    roots.into_iter().filter_map(Original::at).map(|folder| folder.journal_path()).collect()
}

fn folder_of(journal: &Path) -> Result<Original, Error> {
    journal.parent().and_then(Original::at).ok_or_else(|| Error::new(ErrorKind::Io, "its folder is no host's any more"))
}

/// A text that changes whenever there is something new to upload.
pub(super) fn stamp_of(journal: &Path) -> Result<String, Error> {
    let folder = folder_of(journal)?;
    let holds = without_push_holds(folder.holds().map_err(unreadable)?);
    let rest = format!("{:?} {:?}", journal.symlink_metadata().ok().as_ref().map(stamp), ledger_digits(&folder)?);
    Ok(digest(&holds, rest.as_bytes()).to_string())
}

/// A restored folder gets these holds again from its own `push`.
fn without_push_holds(mut holds: BTreeSet<String>) -> BTreeSet<String> {
    holds.retain(|file| !file.split_once('@').is_some_and(|(_, name)| is_push_hold(name)));
    holds
}

fn ledger_digits(folder: &Original) -> Result<BTreeSet<String>, Error> {
    let mut all = BTreeSet::new();
    for path in folder.ledgers().map_err(unreadable)? {
        let line = layout::first_line(&path).map_err(unreadable)?;
        all.extend(line.ends_with(b"\n").then(|| short_hash(&line)));
    }
    Ok(all)
}

/// Brings the store up to date.
pub(super) fn push(store: &Store, journal: &Path, receipts: &Mutex<Receipts>) -> Result<(), Error> {
    // Servers that share a folder may each run a push, and two of those can want the same number for a change.
    for _ in 1..TRIES {
        match push_once(store, journal, receipts) {
            Err(error) if error.kind() == ErrorKind::Conflict => {}
            result => return result,
        }
    }
    push_once(store, journal, receipts)
}

fn push_once(store: &Store, journal: &Path, receipts: &Mutex<Receipts>) -> Result<(), Error> {
    let folder = folder_of(journal)?;
    let time_ms = unix_ms(SystemTime::now());
    let (holds, text) = folder.snapshot().map_err(unreadable)?;
    let state = State { holds: without_push_holds(holds), journal: text };
    let mut files = ledger_digits(&folder)?;
    files.extend(state.journal.split_inclusive(|byte| *byte == b'\n').next().map(short_hash));
    // Without a journal and with holds on nothing but evidence, there is nothing that a restore would not keep anyway.
    let is_on_evidence = |file: &String| parse_hold(file).is_some_and(|(demo, _)| folder.is_evidence(demo));
    let series = layout::series(&files);
    let keys = store.list(&series).map_err(store_failed)?;
    if files.is_empty() || (keys.is_empty() && state.journal.is_empty() && state.holds.iter().all(is_on_evidence)) {
        return Ok(());
    }

    let numbered: Vec<_> =
        keys.iter().filter_map(|(key, size)| Some((layout::parse_change(key)?.1, key, *size))).collect();
    let (last_number, last) = match numbered.last() {
        Some((number, key, size)) => (*number, read_head(store, key, *size)?),
        None => (0, None),
    };
    // A change is of use only while every one back to its base is there, and a bucket may have expired some.
    let has_all_since = |base: u64| {
        let count = numbered.iter().filter(|(number, ..)| *number >= base).count() as u64;
        last_number.checked_sub(base).is_some_and(|steps| steps + 1 == count)
    };
    let usable = last.as_ref().filter(|last| has_all_since(last.base));
    let is_new = usable.is_none_or(|last| last.state != digest(&state.holds, &state.journal));
    if is_new {
        // The receipt says what the store's state consists of. It does not fit if the journal has been edited.
        let noted = lock(receipts).state_of(journal).filter(|(holds, bytes)| {
            usable.zip(state.journal.get(..*bytes)).is_some_and(|(last, start)| last.state == digest(holds, start))
        });
        let number = last_number + 1;
        let base = usable.filter(|_| noted.is_some()).map_or(number, |last| last.base);
        let (old_holds, old_bytes) = noted.unwrap_or_default();
        let mut change = Change::new(&state, (&old_holds, old_bytes), files, time_ms);
        change.head.base = base;
        change.head.since_ms = last.as_ref().map_or(time_ms, |last| last.since_ms);
        upload(store, &layout::change(&series, number), &change, journal)?;
    }
    lock(receipts).note_state(journal, &state);
    Ok(())
}

/// `None` if the object is damaged, so that the next change starts from nothing.
fn read_head(store: &Store, key: &str, size: u64) -> Result<Option<Head>, Error> {
    if size > CHANGE_BYTES_MAX {
        return Ok(None);
    }
    Ok(Change::parse(&store.read_whole(key, size).map_err(store_failed)?).ok().map(|change| change.head))
}

fn upload(store: &Store, key: &str, change: &Change, journal: &Path) -> Result<(), Error> {
    let bytes = change.to_bytes();
    if bytes.len() as u64 > CHANGE_BYTES_MAX {
        return Err(Error::new(ErrorKind::Io, "it is larger than 288 MiB with the names of the holds"));
    }
    put(store, key, &bytes, bytes.len() as u64, Some(journal), None).map(drop)
}
