//! The objects in which a store keeps a folder's journal and holds. `docs/format.md` specifies them.
//!
//! Both change, and an object never does. So each object is a *change*: the journal's new lines, and the holds that were
//! made or ended. A change that is its own base starts from nothing, and so has the whole state.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use tickreel_format::{Digest, signing::Hasher};
use tickreel_host::archive::{JOURNAL_BYTES_MAX, parse_hold};

const VERSION: u64 = 1;
/// The longest journal, and room for about 300,000 holds.
pub(crate) const CHANGE_BYTES_MAX: u64 = JOURNAL_BYTES_MAX + (32 << 20);
/// A line with the hash of all that follows it.
const HASH_LINE_BYTES: usize = 65;

/// A folder's holds and journal at one moment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct State {
    /// The names of the files in `holds`.
    pub holds: BTreeSet<String>,
    pub journal: Vec<u8>,
}

/// The hash by which a change names the state that it leads to.
pub(crate) fn digest(holds: &BTreeSet<String>, journal: &[u8]) -> Digest {
    holds.iter().fold(Hasher::new("folder state").part(journal), |hasher, hold| hasher.part(hold.as_bytes())).finish()
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Head {
    version: u64,
    /// The number of the latest change that starts from nothing.
    pub base: u64,
    /// When the state was read, in milliseconds since 1970.
    pub time_ms: u64,
    /// The time of the first change in this series.
    pub since_ms: u64,
    /// The digits that are derived from the first lines of the folder's ledgers and of its journal.
    pub files: BTreeSet<String>,
    /// The [`digest`] of the state after this change.
    pub state: Digest,
    pub held: BTreeSet<String>,
    pub released: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Change {
    pub head: Head,
    pub lines: Vec<u8>,
}

impl Change {
    /// The change that leads to `state` from one with `old_holds` and the first `old_bytes` of the same journal. It is
    /// the first of its series until its `base` and `since_ms` are set.
    pub fn new(
        state: &State,
        (old_holds, old_bytes): (&BTreeSet<String>, usize),
        files: BTreeSet<String>,
        time_ms: u64,
    ) -> Self {
        let head = Head {
            version: VERSION,
            base: 1,
            time_ms,
            since_ms: time_ms,
            files,
            state: digest(&state.holds, &state.journal),
            held: state.holds.difference(old_holds).cloned().collect(),
            released: old_holds.difference(&state.holds).cloned().collect(),
        };
        Self { head, lines: state.journal[old_bytes..].into() }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let head = serde_json::to_string(&self.head).expect("a head holds only strings and numbers");
        let rest = [head.as_bytes(), b"\n", &self.lines].concat();
        [format!("{}\n", hash(&rest)).as_bytes(), &rest].concat()
    }

    /// The error is a clause that says what is wrong.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Version {
            version: u64,
        }

        let is_intact = |(line, rest): &(&[u8], &[u8])| *line == format!("{}\n", hash(rest)).as_bytes();
        let (_, rest) =
            bytes.split_at_checked(HASH_LINE_BYTES).filter(is_intact).ok_or("it is not as it was written")?;
        let (head, lines) = rest.split_at(rest.iter().position(|byte| *byte == b'\n').map_or(0, |at| at + 1));
        let invalid = |error: serde_json::Error| format!("its second line is not valid (column {})", error.column());
        let Version { version } = serde_json::from_slice(head).map_err(invalid)?;
        if version != VERSION {
            return Err(format!("it is of version {version}, and this tickreel reads version {VERSION}"));
        }
        let head: Head = serde_json::from_slice(head).map_err(invalid)?;
        if !head.held.iter().all(|file| parse_hold(file).is_some()) {
            return Err("it names a hold that no host makes".into());
        }
        if lines.last().is_some_and(|byte| *byte != b'\n') {
            return Err("it ends inside a line".into());
        }
        Ok(Self { head, lines: lines.into() })
    }
}

impl State {
    pub fn apply(&mut self, change: Change) {
        for hold in &change.head.released {
            self.holds.remove(hold);
        }
        self.holds.extend(change.head.held);
        self.journal.extend(change.lines);
    }
}

fn hash(bytes: &[u8]) -> Digest {
    Hasher::new("folder change").part(bytes).finish()
}
