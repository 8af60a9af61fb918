//! Rule 2: nothing held is deleted, the oldest goes first, and no more goes than the limits need.

use std::{
    fs,
    path::{Path, PathBuf},
};

use tickreel_player::Demo;

use super::disk::{SimulatedDisk, State, Written, holds};
use crate::{ledger::Entry, names};

#[derive(Clone)]
pub struct Retention {
    pub root: PathBuf,
    pub budget_bytes: u64,
    /// Deleting aims to keep this much free.
    pub target_free_bytes: u64,
}

impl Retention {
    /// Checks what one turn of the keeper deletes. A turn that gives `None` has ended without a sweep.
    pub fn watch<R>(&self, disk: &SimulatedDisk, turn: impl FnOnce() -> Option<R>) -> Option<R> {
        let is_kept = |(_, demo): &(&PathBuf, &Written)| !demo.is_deleted;
        let before: Vec<_> = disk.state().demos.iter().filter(is_kept).map(|(path, _)| path.clone()).collect();
        let sizes: Vec<_> = before.iter().map(|path| bytes_with_evidence(path)).collect();
        let held_before = holds(&self.root);
        let ledger_bytes_before = self.bytes_in("ledgers");
        let result = turn();
        let mut state = disk.state();
        state.turns += 1;
        state.notice_deletions();
        let held_after = holds(&self.root);
        let is_held = |held: &[(String, String)], path: &Path| held.iter().any(|(demo, _)| path.ends_with(demo));
        let mut deleted_sizes = Vec::new();
        for (path, bytes) in before.iter().zip(sizes) {
            let gone = &state.demos[path];
            // A file that never got a byte is no demo, and is cleared away.
            if !gone.is_deleted || gone.bytes.is_empty() {
                continue;
            }
            assert!(!is_held(&held_before, path), "{path:?} was held");
            assert!(gone.closed.is_some(), "{path:?} was open");
            for other in before.iter().filter(|other| !state.demos[*other].is_deleted && !is_held(&held_after, other)) {
                let is_newer = |closed: Option<u64>| closed.is_none() || closed >= gone.closed;
                assert!(
                    is_newer(state.demos[other].closed) || is_newer(last_closed(&state, other)),
                    "{path:?} went before {other:?}"
                );
            }
            deleted_sizes.push(bytes);
        }
        let demo_bytes: u64 = ["matches", "clips", "evidence"].map(|name| self.bytes_in(name)).iter().sum();
        if result.is_some() && demo_bytes + ledger_bytes_before > self.budget_bytes {
            for (path, demo) in state.demos.iter().filter(is_kept) {
                let is_protected = demo.closed.is_none() || is_held(&held_after, path);
                assert!(
                    is_protected || Demo::from_source(demo.bytes.clone()).is_err(),
                    "{path:?} stays, with {demo_bytes} used"
                );
            }
        }
        if let Some(&bytes) = deleted_sizes.iter().max() {
            let used = demo_bytes + self.bytes_in("ledgers");
            let free = state.free_bytes();
            // The host decides before it writes a deletion's ledger line, so it allows for the longest line.
            let line_bytes = deleted_sizes.len() as u64 * Entry::LINE_BYTES;
            let was_needed = used + bytes + line_bytes > self.budget_bytes || free < self.target_free_bytes + bytes;
            assert!(was_needed, "{bytes} bytes went, leaving {used} used and {free} free");
        }
        result
    }

    fn bytes_in(&self, subfolder: &str) -> u64 {
        let files = fs::read_dir(self.root.join(subfolder)).into_iter().flatten();
        files.map(|file| file.unwrap().metadata().unwrap().len()).sum()
    }
}

/// When a demo and, for a match file, those that its recording began before it had all been closed.
fn last_closed(state: &State, path: &Path) -> Option<u64> {
    let place = |path: &Path| {
        let name = names::parse(path.file_name().unwrap().to_str().unwrap()).unwrap();
        path.parent().unwrap().ends_with("matches").then(|| (name.id.to_owned(), name.count, name.part))
    };
    let own = place(path);
    let counts = |other: &Path| {
        other == path || own.as_ref().zip(place(other)).is_some_and(|(own, other)| other.0 == own.0 && other < *own)
    };
    state.demos.iter().filter(|(other, _)| counts(other)).try_fold(0, |last, (_, demo)| Some(last.max(demo.closed?)))
}

fn bytes_with_evidence(demo: &Path) -> u64 {
    [demo, &demo.with_extension("json")].iter().filter_map(|path| path.metadata().ok()).map(|file| file.len()).sum()
}
