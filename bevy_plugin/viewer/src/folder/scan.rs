//! Lists a folder in the background: first the names, then each demo's header and seal, and then the records that name
//! its players and maps. Each step begins with the newest files.

use std::{
    cmp::Reverse,
    collections::HashMap,
    io,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use bevy_tickreel::player::{Demo, ErrorKind, PartSource, Source};
use tickreel_review::{
    Ending, Summary, Survey,
    export::{Export, ExportError},
};

use super::{
    entry::Entry,
    walk::{Limits, Stamp, walk},
};
use crate::job::Worker;

const MATCHES_MAX: usize = 5000;
/// How long one match may be read for, and how long all of them. Opening the list again continues where that ran out.
const MATCH_TIME_MAX: Duration = Duration::from_secs(3);
const TIME_MAX: Duration = Duration::from_secs(120);
/// An export whose demos are compressed, and are larger than this, is listed by its name alone.
const UNPACKED_BYTES_MAX: u64 = 64 << 20;
const PUBLISH_EVERY: Duration = Duration::from_millis(200);

#[derive(Clone, Default)]
pub struct Listing {
    /// Newest first, and then the files that cannot be read.
    pub entries: Vec<Arc<Entry>>,
    /// Why demos may be missing from the list, as a clause.
    pub cut: Option<String>,
    /// Why the folder cannot be listed.
    pub failure: Option<String>,
    /// How many matches have not been read to their end, so that they may have more players and maps than are listed.
    pub partly_read: usize,
    pub is_done: bool,
    /// What the next scan of the folder need not read again.
    groups: Vec<Arc<Group>>,
}

/// The files that are named as the parts of one match.
#[derive(Clone)]
struct Group {
    files: Vec<(PathBuf, Stamp)>,
    /// More than one if some files turn out not to continue the match, and none for a zip that is no export.
    entries: Vec<Arc<Entry>>,
    depth: Depth,
    /// Whether what was found can change although the files keep their stamps, as a live match does if its server dies.
    may_change: bool,
    is_whole: bool,
}

/// How much of a match has been read. One whose time ran out counts as `Records`, so that it is not tried again.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Depth {
    Name,
    Header,
    Records,
}

pub fn scan(root: &Path, earlier: &Listing, worker: &Worker<Listing>) {
    let walked = match walk(root, Limits::USUAL, || worker.is_cancelled()) {
        Ok(walked) => walked,
        Err(error) => {
            return worker.publish(Listing { failure: Some(error.to_string()), is_done: true, ..Listing::default() });
        }
    };
    let (mut groups, mut cut) = (group(root, walked.files, earlier), walked.cut);
    if groups.len() + walked.unreadable.len() > MATCHES_MAX {
        groups.truncate(MATCHES_MAX);
        cut = Some(format!("only the newest {MATCHES_MAX} that were found are listed"));
    }
    let unreadable = walked.unreadable.iter().take(MATCHES_MAX - groups.len());
    let unreadable =
        Vec::from_iter(unreadable.map(|(path, why)| Arc::new(Entry::unread(root, path, 0).unreadable(why))));
    let publish = |groups: &[Arc<Group>], is_done| {
        let mut entries = Vec::from_iter(groups.iter().flat_map(|group| &group.entries).chain(&unreadable).cloned());
        entries.sort_by_key(|entry| (entry.is_unreadable, Reverse(entry.start_ms)));
        let partly_read = groups.iter().filter(|group| !group.is_whole && !group.entries.is_empty()).count();
        let groups = groups.to_vec();
        worker.publish(Listing { entries, cut: cut.clone(), failure: None, partly_read, is_done, groups });
    };

    let start = Instant::now();
    // A small folder is first shown when it is complete, so that its rows do not move under the pointer.
    let mut published = start;
    for depth in [Depth::Header, Depth::Records] {
        for number in 0..groups.len() {
            if worker.is_cancelled() || start.elapsed() > TIME_MAX {
                break;
            }
            if groups[number].depth < depth {
                groups[number] = Arc::new(groups[number].read(root, depth));
            }
            if published.elapsed() > PUBLISH_EVERY {
                publish(&groups, false);
                published = Instant::now();
            }
        }
    }
    publish(&groups, true);
}

/// Sorts files into matches, the last modified first.
fn group(root: &Path, files: Vec<(PathBuf, Stamp)>, earlier: &Listing) -> Vec<Arc<Group>> {
    let known = earlier.groups.iter().filter(|group| !group.may_change);
    let known: HashMap<_, _> = known.map(|group| (&group.files, group)).collect();
    let stamps: HashMap<PathBuf, Stamp> = files.into_iter().collect();
    let matches = PartSource::group(stamps.keys().map(PartSource::file)).into_iter().map(|parts| {
        let files: Vec<_> = parts.iter().map(|part| (part.path().to_path_buf(), stamps[part.path()])).collect();
        known.get(&files).copied().cloned().unwrap_or_else(|| {
            // Most zips are no exports, so one is not shown before it has been looked into.
            let entry = (!is_zip(&files[0].0)).then(|| Arc::new(Entry::unread(root, &files[0].0, modified_ms(&files))));
            let entries = Vec::from_iter(entry);
            Arc::new(Group { files, entries, depth: Depth::Name, may_change: false, is_whole: false })
        })
    });
    let mut groups: Vec<_> = matches.collect();
    groups.sort_by_cached_key(|group| Reverse(modified_ms(&group.files)));
    groups
}

fn is_zip(path: &Path) -> bool {
    tickreel_files::has_extension(path, "zip")
}

fn modified_ms(files: &[(PathBuf, Stamp)]) -> i64 {
    let newest = files.iter().filter_map(|(_, (_, date))| date.duration_since(SystemTime::UNIX_EPOCH).ok()).max();
    newest.unwrap_or_default().as_millis().try_into().unwrap_or(i64::MAX)
}

impl Group {
    fn read(&self, root: &Path, depth: Depth) -> Self {
        let deadline = Instant::now() + MATCH_TIME_MAX;
        let is_late = move || Instant::now() > deadline;
        let limit = move |_| if is_late() { Err(io::Error::other("it takes too long to read")) } else { Ok(()) };
        let mut left: Vec<_> = self.files.iter().map(|(path, _)| PartSource::file(path).watched(limit)).collect();
        let mut read = Self { entries: Vec::new(), depth, may_change: false, is_whole: true, ..self.clone() };
        while let Some(first) = left.first() {
            let (entry, is_export) =
                (Entry::unread(root, first.path(), modified_ms(&self.files)), is_zip(first.path()));
            let opened = match is_export.then(|| Export::open_within(first, UNPACKED_BYTES_MAX)) {
                None => Demo::from_parts(left.clone()).map(Some).map_err(|error| error.cause().to_owned()),
                Some(Ok(export)) => Demo::from_parts(export.parts).map(Some).map_err(|error| error.cause().to_owned()),
                Some(Err(ExportError::TooLarge(_))) => Ok(None),
                Some(Err(ExportError::NoDemo | ExportError::TooManyEntries)) => {
                    left.remove(0);
                    continue;
                }
                Some(Err(error)) => Err(error.to_string()),
            };
            let mut files_taken = 1;
            let entry = match opened {
                // The match may be sound, and a demo that was cut short here would look damaged.
                _ if is_late() => {
                    let entries = if self.entries.is_empty() { vec![Arc::new(entry)] } else { self.entries.clone() };
                    return Self { entries, depth: Depth::Records, ..self.clone() };
                }
                Ok(Some(demo)) => {
                    let mut survey = Survey::default();
                    let trouble = if depth == Depth::Records { survey.read(&demo, 0..=u64::MAX, |_| {}) } else { None };
                    read.is_whole &= depth == Depth::Records && trouble.is_none();
                    let mut summary = Summary::new(&demo, &survey);
                    if trouble.is_some_and(|error| error.kind() == ErrorKind::Damaged) {
                        summary.ending = Ending::Damaged;
                    }
                    if !is_export {
                        files_taken = demo.parts().len().clamp(1, left.len());
                        if summary.ending == Ending::Unfinished && left[files_taken - 1].may_grow().unwrap_or(false) {
                            summary.ending = Ending::Live;
                            read.may_change = true;
                        }
                    }
                    entry.describe(&demo, &summary, is_export)
                }
                Ok(None) => {
                    read.is_whole = false;
                    entry
                }
                Err(cause) => {
                    // Its permissions may be mended, for example.
                    read.may_change = true;
                    entry.unreadable(&cause)
                }
            };
            read.entries.push(Arc::new(entry));
            left.drain(..files_taken);
        }
        read
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use tickreel_suite::{game::Match, parts::Parts};

    use super::*;
    use crate::job;

    fn list(root: &Path, earlier: &Listing) -> Listing {
        job::run(async |worker| scan(root, earlier, worker))
    }

    #[test]
    fn a_file_that_does_not_continue_its_match_has_a_row_of_its_own() {
        let root = tempfile::tempdir().unwrap();
        Parts::plain().save(root.path());
        let whole = list(root.path(), &Listing::default());
        assert_eq!(Vec::from_iter(whole.entries.iter().map(|it| (&*it.name, it.ending))), [("match.reel", "Finished")]);
        assert!(Arc::ptr_eq(&list(root.path(), &whole).entries[0], &whole.entries[0]), "it is not read again");

        fs::write(root.path().join("match.part2.reel"), Match::plain(10).bytes).unwrap();
        let broken = list(root.path(), &whole);
        let mut rows = Vec::from_iter(broken.entries.iter().map(|it| (&*it.name, it.ending)));
        rows.sort();
        assert_eq!(
            rows,
            [("match.part2.reel", "Finished"), ("match.part3.reel", "Finished"), ("match.reel", "Part missing")]
        );
    }

    #[test]
    fn damage_behind_a_sound_seal_is_not_called_finished() {
        let root = tempfile::tempdir().unwrap();
        fs::copy(tickreel_suite::golden::path("damaged.reel"), root.path().join("a.reel")).unwrap();
        assert_eq!(list(root.path(), &Listing::default()).entries[0].ending, "Damaged");
    }

    #[test]
    fn a_list_that_is_too_long_says_that_it_is_cut() {
        let root = tempfile::tempdir().unwrap();
        (0..=MATCHES_MAX).for_each(|number| fs::write(root.path().join(format!("{number}.reel")), "").unwrap());
        let listing = list(root.path(), &Listing::default());
        assert_eq!(listing.entries.len(), MATCHES_MAX);
        assert!(listing.cut.unwrap().contains("the newest 5000"));
    }
}
