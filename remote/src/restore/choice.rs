//! Chooses the ledgers to restore, and with them the servers.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use tickreel_host::archive::demos_in_ledger_piece;

use super::{
    contents::{Contents, Ledger},
    download::Setback,
    states::Heads,
};
use crate::{Error, state::Head, store::Store};

/// How many names a message lists.
const NAMED_MAX: usize = 20;

/// The ledgers to restore, which stand for their servers.
pub(super) struct Choice<'a> {
    /// The ledgers by their digits.
    pub chosen: BTreeMap<&'a str, &'a Ledger>,
    /// The servers that have a ledger which is not chosen.
    others: BTreeSet<&'a str>,
    is_everything: bool,
    /// How many journals are joined.
    journals: usize,
}

impl<'a> Choice<'a> {
    /// Chooses the ledgers of `servers` and of those that share a folder with them, or all if none is named.
    pub fn new(store: &Store, contents: &'a Contents, heads: &Heads<'_>, servers: &[String]) -> Result<Self, Error> {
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
        let is_beside = |digits: &&str| folders.iter().any(|head| head.files.contains(*digits));
        wanted.extend(all().map(|(digits, _)| digits).filter(is_beside));
        if !servers.is_empty() {
            add_deleters(store, contents, heads, &mut wanted)?;
        }
        let is_chosen = |(digits, _): &(&str, _)| servers.is_empty() || wanted.contains(digits);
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

    /// If the chosen ledgers are those of several folders, the names that `--server` takes for them.
    pub fn several_folders(&self) -> Option<String> {
        let are_several = self.journals > 1 || self.chosen.values().any(|ledger| self.count_of(&ledger.server) > 1);
        are_several.then(|| names(self.chosen.iter().map(|(digits, ledger)| (*digits, *ledger))))
    }

    /// How many of the chosen ledgers are of a server of this name.
    pub fn count_of(&self, server: &str) -> usize {
        self.chosen.values().filter(|ledger| ledger.server == server).count()
    }
}

/// Adds to `wanted` the digits of each ledger that notes the manual deletion of a wanted ledger's demo.
///
/// `delete` writes to the ledger of the server in its own settings, which need not be the one that recorded the demo.
/// Without a journal, nothing else says that the two shared a folder, and the demo would come back.
fn add_deleters<'a>(
    store: &Store,
    contents: &'a Contents,
    heads: &Heads<'_>,
    wanted: &mut BTreeSet<&'a str>,
) -> Result<(), Error> {
    let with_journal: BTreeSet<_> = heads.values().flatten().flat_map(|head| &head.files).collect();
    let mut deleters = HashMap::new();
    for (digits, ledger) in &contents.ledgers {
        if !wanted.contains(digits.as_str()) && !with_journal.contains(digits) {
            read_demos(store, ledger, |demo, is_deleted| deleters.extend(is_deleted.then_some((demo, digits))))?;
        }
    }
    let mut unread = Vec::from_iter(wanted.iter().copied());
    while !deleters.is_empty()
        && let Some(digits) = unread.pop()
    {
        read_demos(store, &contents.ledgers[digits], |demo, _| {
            if let Some(deleter) = deleters.remove(&demo)
                && wanted.insert(deleter)
            {
                unread.push(deleter);
            }
        })?;
    }
    Ok(())
}

/// Shows `see` the demo of each line of a ledger, and whether the line notes a manual deletion.
fn read_demos(store: &Store, ledger: &Ledger, mut see: impl FnMut(String, bool)) -> Result<(), Error> {
    for piece in ledger.possible_pieces() {
        let bytes = store.read_whole(&piece.key, piece.size);
        let bytes = bytes.map_err(|error| Setback::unreadable(piece, error).into_error())?;
        demos_in_ledger_piece(&bytes).for_each(|(demo, is_deleted)| see(demo, is_deleted));
    }
    Ok(())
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
