//! The order of a folder's demos, and the time from which each one's age counts.
//!
//! File dates change when a folder is copied, and every date is wrong while the clock is. So the order comes from the
//! ledgers, and from the dates and counts in the demos' names.

use std::{
    collections::{HashMap, HashSet},
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use super::StoredDemo;
use crate::{
    ledger::{Closing, History, is_believable},
    names::{self, Parsed, Subfolder},
};

/// A ledger's times are rounded down to this.
const LEDGER_TIME_STEP: Duration = Duration::from_secs(1);
/// A crashed demo is entered in the ledger at its server's next start, so its file date can be much earlier than its
/// line. A date that is earlier by more than this was made up by a tool that keeps no dates.
const LEDGER_DELAY_MAX: Duration = Duration::from_secs(365 * 86_400);

/// One demo while it is being placed.
struct Placed<'a> {
    index: usize,
    subfolder: Subfolder,
    name: Parsed<'a>,
    closing: Option<Closing>,
    /// Demos are sorted by this: whether the demo is open, when it was closed, and its line's offset in the ledger.
    rank: (bool, SystemTime, u64),
    written: SystemTime,
}

/// Sorts demos oldest first, with open ones last, and replaces each one's file date by when it was last written.
/// `marked` has the demos that are open or still to be entered in a ledger.
pub(super) fn oldest_first(
    demos: Vec<StoredDemo>,
    history: &History,
    marked: &HashSet<String>,
    now: SystemTime,
) -> Vec<StoredDemo> {
    let place = |(index, demo): (usize, _)| place(index, demo, history, marked);
    let mut placed: Vec<_> = demos.iter().enumerate().filter_map(place).collect();
    replace_unbelievable_times(&mut placed, now);
    keep_order_of_making(&mut placed);
    placed.sort_by_key(|demo| demo.rank);
    keep_ages_in_order(&mut placed, now);

    let order: Vec<_> = placed.iter().map(|demo| (demo.index, demo.written)).collect();
    let mut demos: Vec<_> = demos.into_iter().map(Some).collect();
    order.into_iter().filter_map(|(index, modified)| Some(StoredDemo { modified, ..demos[index].take()? })).collect()
}

fn place<'a>(index: usize, demo: &'a StoredDemo, history: &History, marked: &HashSet<String>) -> Option<Placed<'a>> {
    let (name, closing, file_date) = (names::parse(&demo.name)?, history.closing(&demo.name), demo.modified);
    let (closed, written) = match closing {
        Some(Closing { time, is_corrected, .. }) => {
            let delay = (time + LEDGER_TIME_STEP).duration_since(file_date);
            let trusts_file_date = !is_corrected && delay.is_ok_and(|delay| delay <= LEDGER_DELAY_MAX);
            (time, if trusts_file_date { file_date } else { time })
        }
        // The name says only when the match began, so a later file date is the safer guess at its end.
        None => {
            let began = name.began().unwrap_or(UNIX_EPOCH);
            let written = began.max(file_date);
            (if marked.contains(&demo.name) { written } else { began }, written)
        }
    };
    let rank = (demo.is_live(), closed, closing.map_or(0, |closing| closing.offset));
    Some(Placed { index, subfolder: demo.subfolder, name, closing, rank, written })
}

/// A demo that the ledger dates in the future, or before any clock that was set, takes the time of the server's next
/// demo. It cannot be newer than that one.
fn replace_unbelievable_times(placed: &mut [Placed<'_>], now: SystemTime) {
    placed.sort_by_key(|demo| demo.closing.map(|closing| closing.offset));
    let mut next_times = HashMap::new();
    for demo in placed.iter_mut().rev().filter(|demo| demo.closing.is_some()) {
        let next = next_times.get(demo.name.server).copied();
        if is_believable(demo.rank.1, now) {
            // A time that was in the future when the next line was read may have passed since.
            demo.rank.1 = next.map_or(demo.rank.1, |next| demo.rank.1.min(next));
        } else {
            demo.rank.1 = next.unwrap_or(now);
            demo.written = demo.rank.1;
        }
        next_times.insert(demo.name.server, demo.rank.1);
    }
}

/// Each match and part has its own writer, so it can be closed before the one that it follows. It still ranks after that
/// one. Ties stay in the order that this leaves.
fn keep_order_of_making(placed: &mut [Placed<'_>]) {
    placed.sort_by_key(|Placed { subfolder, name, .. }| {
        (name.server, name.id, subfolder.name(), name.count, name.stem, name.part)
    });
    let is_same_recording = |a: &Placed<'_>, b: &Placed<'_>| {
        (a.name.server, a.name.id, a.subfolder) == (b.name.server, b.name.id, b.subfolder)
    };
    for recording in placed.chunk_by_mut(is_same_recording) {
        for later in 1..recording.len() {
            // Clips are written side by side, so an open one says nothing about those that were begun after it.
            if recording[later].subfolder == Subfolder::Matches {
                recording[later].rank = recording[later].rank.max(recording[later - 1].rank);
            }
        }
    }
}

/// No demo in a ledger is older than one that its server closed before it, whatever its file date says.
fn keep_ages_in_order(placed: &mut [Placed<'_>], now: SystemTime) {
    let mut latest = HashMap::new();
    for demo in placed.iter_mut().filter(|demo| demo.closing.is_some() && is_believable(demo.written, now)) {
        let latest = latest.entry(demo.name.server).or_insert(demo.written);
        demo.written = demo.written.max(*latest);
        *latest = demo.written;
    }
}
