//! Reads the archive's journals and holds.

use std::collections::{BTreeMap, HashMap};

use tickreel_host::archive::merge_journals;

use super::{
    RestoreOutcome, RestoredFile,
    choice::Choice,
    contents::{Contents, Object},
    damaged,
    download::Setback,
    report::Reporter,
};
use crate::{
    Error,
    state::{CHANGE_BYTES_MAX, Change, Head, State, digest},
    store::Store,
};

/// The newest sound change of each series that is still in use; `None` for a series without one.
pub(super) type Heads<'a> = BTreeMap<&'a str, Option<Head>>;

/// The journal and the holds to restore.
#[derive(Default)]
pub(super) struct Archived {
    pub merged: State,
    /// One of the objects that they come from, whose permissions the journal gets.
    pub key: Option<String>,
    /// For the digits of each ledger whose folder's holds are all known, when they were read.
    pub times_ms: HashMap<String, u64>,
}

/// A refusal stops the restore, since holds that are missed would expose their demos to retention.
fn fetch(store: &Store, object: &Object) -> Result<Result<Change, String>, Error> {
    if object.size > CHANGE_BYTES_MAX {
        return Ok(Err("it is larger than 288 MiB".into()));
    }
    let bytes = store.read_whole(&object.key, object.size);
    Ok(Change::parse(&bytes.map_err(|error| Setback::unreadable(object, error).into_error())?))
}

pub(super) fn heads<'a>(store: &Store, contents: &'a Contents) -> Result<Heads<'a>, Error> {
    let mut heads = Heads::new();
    for (series, changes) in &contents.series {
        let head = heads.entry(series).or_default();
        for object in changes.values().rev() {
            if let Ok(Change { head: mut found, .. }) = fetch(store, object)? {
                // Of a fleet's thousands of series, only the chosen ones' holds are needed.
                found.held.clear();
                found.released.clear();
                *head = Some(found);
                break;
            }
        }
    }
    // A folder begins a new series when it gains or loses a ledger. That one starts with all that the old one had.
    let replaces = |new: &Head, old: &Head| {
        (old.time_ms, old.since_ms) < (new.since_ms, new.since_ms) && !new.files.is_disjoint(&old.files)
    };
    let is_replaced = |old: &Head| heads.values().flatten().any(|new| replaces(new, old));
    let replaced: Vec<_> = heads.iter().filter(|(_, head)| head.as_ref().is_some_and(is_replaced)).collect();
    let replaced: Vec<&str> = replaced.into_iter().map(|(series, _)| *series).collect();
    heads.retain(|series, _| !replaced.contains(series));
    Ok(heads)
}

pub(super) fn read(
    store: &Store,
    contents: &Contents,
    heads: &Heads<'_>,
    choice: &Choice<'_>,
    reporter: &mut Reporter<'_>,
) -> Result<Archived, Error> {
    let mut archived = Archived::default();
    let mut chosen: Vec<_> = heads.iter().filter(|(_, head)| choice.has_series(head.as_ref())).collect();
    chosen.sort_by_key(|(_, head)| head.as_ref().map(|head| head.since_ms));
    for (series, head) in chosen {
        let changes = &contents.series[*series];
        let (state, fault) = replay(store, changes)?;
        if let Some(cause) = fault {
            let error = damaged(format_args!("{cause}, so cases, notes and holds may be missing"));
            reporter.tell(RestoredFile::new(series, RestoreOutcome::Damaged(error)));
        } else if let Some(head) = head {
            archived.times_ms.extend(head.files.iter().map(|digits| (digits.clone(), head.time_ms)));
        }
        archived.key = changes.values().next_back().map(|object| object.key.clone());
        archived.merged.holds.extend(state.holds);
        merge_journals(&mut archived.merged.journal, &state.journal);
        if archived.merged.journal.len() as u64 > CHANGE_BYTES_MAX {
            return Err(Error::config("the journals are larger than 288 MiB together; name one server"));
        }
    }
    Ok(archived)
}

/// The state that a series leads to or, with the first fault that was found, all that is left of it.
fn replay(store: &Store, objects: &BTreeMap<u64, Object>) -> Result<(State, Option<String>), Error> {
    let (mut changes, mut fault, mut bytes) = (Vec::new(), None, 0_u64);
    for (number, object) in objects.iter().rev() {
        // Each change has a head too, which the longest journal with the most changes must leave room for.
        bytes = bytes.saturating_add(object.size.min(CHANGE_BYTES_MAX));
        if bytes > 2 * CHANGE_BYTES_MAX {
            fault.get_or_insert("its changes are larger than 576 MiB together".into());
            break;
        }
        match fetch(store, object)? {
            Ok(change) => {
                let is_base = change.head.base == *number;
                changes.push(change);
                if is_base {
                    break;
                }
            }
            Err(cause) => _ = fault.get_or_insert(format!("change {number} is left out, because {cause}")),
        }
    }
    let expected = changes.first().map(|last| last.head.state);
    let mut state = State::default();
    for change in changes.into_iter().rev() {
        state.apply(change);
    }
    if expected != Some(digest(&state.holds, &state.journal)) {
        fault.get_or_insert("some of its changes have expired or been removed".into());
    }
    Ok((state, fault))
}
