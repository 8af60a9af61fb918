//! Joins an archive's journal with one that is in the folder already, and tells which holds the lines have ended.

use std::collections::{BTreeMap, HashMap, HashSet};

use tickreel_recorder::Evidence;

use crate::{
    case::Exhibit,
    journal::{Event, Line},
    names,
};

/// Adds to `journal` the lines of `other` that it lacks.
///
/// A release ends everything under its name, and two folders can each have a ban of one name. So if a line of `other`
/// would end a case or a hold that `other` itself has never ended, the lines that began it are added again.
pub fn merge_journals(journal: &mut Vec<u8>, other: &[u8]) {
    let known: HashSet<_> = lines(journal).map(<[u8]>::trim_ascii).collect();
    let new: Vec<u8> = lines(other).filter(|line| !known.contains(line.trim_ascii())).flatten().copied().collect();
    if new.is_empty() || journal.is_empty() {
        return journal.extend(new);
    }
    let ended_in_other: HashSet<_> = beginnings(other).ended.into_iter().collect();
    let merged = [journal, &new[..]].concat();
    let standing: HashSet<_> = beginnings(&merged).standing.into_iter().collect();
    let is_ended_wrongly = |line: &&[u8]| !standing.contains(line) && !ended_in_other.contains(line);
    let again = beginnings(journal).standing.into_iter().filter(is_ended_wrongly);
    let again: Vec<u8> = again.flat_map(|line| [line, b"\n"].concat()).collect();
    *journal = [merged, again].concat();
}

/// A journal's lines that open a case or make a hold, trimmed and in order.
struct Beginnings<'a> {
    standing: Vec<&'a [u8]>,
    /// Those that a later line has ended, and that do not come again after it.
    ended: Vec<&'a [u8]>,
}

fn beginnings(journal: &[u8]) -> Beginnings<'_> {
    let (mut standing, mut ended) = (Vec::new(), Vec::new());
    let (mut ended_names, mut seen) = (HashSet::new(), HashSet::new());
    for text in lines(journal).rev() {
        let Ok(Some(line)) = Line::parse(text) else { continue };
        let (name, text) = (names::hold_name(&line.name), text.trim_ascii());
        match line.event {
            Event::Released { .. } | Event::Closed => _ = ended_names.insert(name),
            Event::Held { .. } | Event::Opened(_) if seen.insert(text) => {
                if ended_names.contains(&name) {
                    ended.push(text)
                } else {
                    standing.push(text)
                }
            }
            _ => {}
        }
    }
    standing.reverse();
    ended.reverse();
    Beginnings { standing, ended }
}

fn lines(journal: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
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
    /// The stored name of the first case that has each demo, by the demo's file name. For a ban's clip, that is the ban.
    first_cases: HashMap<String, String>,
    /// The cases' evidence, by the path of its file inside the folder.
    evidence: BTreeMap<String, Evidence>,
}

impl Journal {
    /// `merged` is the folder's own `own_bytes`, and then what [`merge_journals`] has added from `archived`.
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
                Event::Opened(opened) => (journal.add_exhibits(&hold, opened.exhibits), Vec::new()),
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
    fn add_exhibits(&mut self, case: &str, exhibits: Vec<Exhibit>) -> Vec<String> {
        let mut demos = Vec::new();
        for exhibit in exhibits {
            demos.extend(exhibit.demos().filter_map(|demo| Some(demo.file_name()?.to_str()?.to_owned())));
            self.evidence.extend(exhibit.evidence_file.zip(exhibit.evidence));
        }
        for demo in &demos {
            self.first_cases.entry(demo.clone()).or_insert_with(|| case.into());
        }
        demos
    }

    /// Whether the hold of this name on the demo with this file name has been released.
    pub fn has_released(&self, demo: &str, hold: &str) -> bool {
        self.ended.contains_key(&(demo.into(), names::hold_name(hold)))
    }

    /// Whether the journal has both the ban that the clip with this file name was saved for, and that ban's end.
    pub fn has_ended_ban_of(&self, clip: &str) -> bool {
        self.first_cases.get(clip).is_some_and(|ban| self.ended.contains_key(&(clip.into(), ban.clone())))
    }

    /// The cases' evidence, by the path of its file inside the folder.
    pub fn evidence(&self) -> &BTreeMap<String, Evidence> {
        &self.evidence
    }
}
