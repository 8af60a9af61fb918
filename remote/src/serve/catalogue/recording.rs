//! Finds the matches and clips of one recording, for staff.

use rusqlite::Result;
use tickreel_player::RecordingId;
use tickreel_review::Summary;

use super::{Catalogue, database::unpack, entry::Entry, index, terms, when::When};
use crate::serve::{feed::Viewer, lock};

/// A server's recording may have thousands of matches. The database is locked for only this many at a time.
const BATCH: usize = 64;

/// The first files' names and the summaries of up to `count` demos of the recording that `fit`, the newest first.
pub fn demos(
    catalogue: &Catalogue,
    recording: RecordingId,
    fits: impl Fn(&Summary) -> bool,
    count: usize,
) -> Result<Vec<(String, Summary)>> {
    let mut found: Vec<(String, Summary)> = Vec::new();
    // Gives whether there is room for more.
    let mut offer = |entry: &Entry| {
        // A match that ends meanwhile is met twice.
        let is_new = found.iter().all(|(path, _)| *path != entry.path);
        if is_new && found.len() < count && entry.summary.recording_id == recording && fits(&entry.summary) {
            found.push((entry.path.clone(), entry.summary.clone()));
        }
        found.len() < count
    };
    let unsettled = lock(&catalogue.contents).unsettled[Viewer::Staff as usize].clone();
    let mut has_room = unsettled.iter().all(|entry| offer(entry));

    let query = terms::query_for_recording(recording);
    let always = When { zone: jiff::tz::TimeZone::UTC, first_day: None, last_day: None, hours: None };
    let mut next = Some(i64::MIN);
    while has_room && let Some(first) = next {
        let contents = lock(&catalogue.contents);
        let batch = index::candidates(&contents.database.connection, &query, &(first..=i64::MAX), &always, BATCH)?;
        drop(contents);
        next = batch.get(BATCH - 1).and_then(|(last, _)| last.checked_add(1));
        for (_, packed) in batch {
            has_room = offer(&unpack(&packed)?);
        }
    }
    Ok(found)
}
