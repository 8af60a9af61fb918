//! Joins an archive's journal with one that is in the folder already, and tells which holds the lines have ended.

use std::collections::{BTreeMap, HashMap, HashSet};

use tickreel_recorder::Evidence;

use crate::{
    case::Exhibit,
    journal::{Event, Line},
    names,
};

/// Adds to `journal` the lines of `other` that it lacks.
pub fn merge_journals(journal: &mut Vec<u8>, other: &[u8]) {
    let known: HashSet<_> = lines(journal).map(<[u8]>::trim_ascii).collect();
    let new: Vec<u8> = lines(other).filter(|line| !known.contains(line.trim_ascii())).flatten().copied().collect();
    journal.extend(new);
}

fn lines(journal: &[u8]) -> impl Iterator<Item = &[u8]> {
    journal.split_inclusive(|byte| *byte == b'\n')
}

/// Which journal has the line that ended a hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Folder,
    Archive,
    Both,
}

/// What a folder's journal says once the archive's lines have been added to it.
#[derive(Debug, Default)]
pub struct Journal {
    /// The holds that were released and not made again, as the demo's file name and the hold's stored name.
    pub(super) ended: BTreeMap<(String, String), Side>,
    /// The cases' evidence, by the path of its file inside the folder.
    evidence: BTreeMap<String, Evidence>,
}

impl Journal {
    /// `merged` is the folder's own `own_bytes`, and then the lines that only `archived` has.
    pub(super) fn new(merged: &[u8], own_bytes: usize, archived: &[u8]) -> Self {
        let archived: HashSet<_> = lines(archived).map(<[u8]>::trim_ascii).collect();
        let (own, added) = merged.split_at(own_bytes);
        let side = |line: &[u8]| if archived.contains(line.trim_ascii()) { Side::Both } else { Side::Folder };
        let all = lines(own).map(|line| (line, side(line))).chain(lines(added).map(|line| (line, Side::Archive)));

        let mut journal = Self::default();
        let mut held: HashMap<String, Vec<String>> = HashMap::new();
        for (line, side) in all {
            // `case list` reports the lines that cannot be read.
            let Ok(Some(line)) = Line::parse(line) else { continue };
            let hold = names::hold_name(&line.name);
            let (added, released) = match line.event {
                Event::Held { demos } => (demos, Vec::new()),
                Event::Opened(opened) => (journal.add_exhibits(opened.exhibits), Vec::new()),
                Event::Released { demos } => (Vec::new(), [demos, held.remove(&hold).unwrap_or_default()].concat()),
                Event::Closed => (Vec::new(), held.remove(&hold).unwrap_or_default()),
                _ => continue,
            };
            journal.ended.extend(released.into_iter().map(|demo| ((demo, hold.clone()), side)));
            for demo in added {
                journal.ended.remove(&(demo.clone(), hold.clone()));
                held.entry(hold.clone()).or_default().push(demo);
            }
        }
        journal
    }

    /// Keeps the exhibits' evidence, and gives their demos' file names.
    fn add_exhibits(&mut self, exhibits: Vec<Exhibit>) -> Vec<String> {
        let mut demos = Vec::new();
        for exhibit in exhibits {
            demos.extend(exhibit.demos().filter_map(|demo| Some(demo.file_name()?.to_str()?.to_owned())));
            self.evidence.extend(exhibit.evidence_file.zip(exhibit.evidence));
        }
        demos
    }

    /// Whether a hold on the demo with this file name has been released.
    pub fn has_released(&self, demo: &str) -> bool {
        self.ended.range((demo.to_owned(), String::new())..).next().is_some_and(|((own, _), _)| own == demo)
    }

    /// The cases' evidence, by the path of its file inside the folder.
    pub fn evidence(&self) -> &BTreeMap<String, Evidence> {
        &self.evidence
    }
}
