//! Records the table of assets, after the tick's other values have shown which assets they refer to.

use std::collections::BTreeMap;

use bevy::{ecs::change_detection::Tick, prelude::*};
use rmp::{Marker, encode};

use super::{
    ASSET_BYTES_MAX, CHANNEL, ENTRY_BYTES, TOTAL_BYTES_MAX,
    book::{Book, Entries},
    types::Types,
};
use crate::{RecordChannel, Recording, components::wire::Writer};

/// After a change is recorded, the asset's next one waits a tick for each this many bytes that it has. An image that is
/// painted on every tick then costs 1 MiB a second at 64 Hz, and does not overflow the recorder's queue.
const TICK_BYTES_MAX: usize = 16 << 10;

/// Bevy reports an asset's change only at the end of the frame, which is a tick late for a change in a fixed schedule.
/// So on each tick, up to this many bytes of small assets whose `Assets` has changed are written again and compared.
const COMPARED_BYTES_MAX: usize = 32 << 10;

/// Records the assets that are new, changed or no longer in use. `is_first` says that the whole state has just been
/// written, as the recording's first.
pub fn record_changes(world: &World, recording: &mut Recording, now: Tick, is_first: bool) {
    let Some(book) = world.get_resource::<Book>() else { return };
    if is_first {
        let mut entries = book.lock();
        note_unused(&mut entries);
        entries.unrecorded = entries.all.keys().copied().collect();
    }
    let mut removed = BTreeMap::<_, Vec<_>>::new();
    let mut entries = book.lock();
    for id in std::mem::take(&mut entries.unused) {
        // One of this tick's messages may refer to an asset that the game has dropped since.
        if entries.all.get(&id).is_some_and(|entry| entry.used_at == entries.now) {
            entries.unused.insert(id);
        } else if let Some(audience) = entries.remove(id) {
            removed.entry(audience).or_default().push(id);
        }
    }
    let compared = find_changes(world, &mut entries);
    drop(entries);
    for id in compared {
        // Only a reported change gets a warning. A mesh's data may just have moved to the render world.
        let _ = refresh(world, book, id);
    }
    refresh_stale(world, book);

    let mut entries = book.lock();
    let mut emit = |channel, payload: &[u8]| recording.record(channel, payload);
    for (audience, ids) in removed {
        Writer::new(&mut Vec::new(), &mut |payload| emit(CHANNEL.for_audience(audience), payload)).remove(ids);
    }
    let unrecorded = std::mem::take(&mut entries.unrecorded);
    write_entries(&entries, unrecorded, &mut emit);
    entries.now += 1;
    entries.since = now;
}

/// Adds the assets that are in use to a keyframe, whose other parts have just been written. `is_first` says that
/// it is the recording's first state.
pub fn put_parts(world: &World, recording: &mut Recording, is_first: bool) {
    let Some(book) = world.get_resource::<Book>() else { return };
    let mut entries = book.lock();
    // There may be room now for an asset that was over the limit.
    let refused: Vec<_> = entries.all.iter().filter(|(_, entry)| entry.is_refused).map(|(id, _)| *id).collect();
    entries.stale.extend(refused);
    note_unused(&mut entries);
    drop(entries);
    refresh_stale(world, book);
    let mut entries = book.lock();
    // Every playback starts from this keyframe or a later one.
    if is_first {
        entries.unrecorded.clear();
    }
    let in_use = entries.all.keys().copied().filter(|id| !entries.unused.contains(id));
    write_entries(&entries, in_use, &mut |channel, payload| recording.put_part(channel, payload));
}

/// Once the whole state has been written, the entries that it did not refer to are not in use.
fn note_unused(entries: &mut Entries) {
    let unused = entries.all.iter().filter(|(_, entry)| entry.used_at != entries.now);
    entries.unused.extend(unused.map(|(id, _)| id));
}

/// Looks for changes that Bevy has not reported. Returns the small entries to compare, and notes as stale all entries of
/// a type whose changes Bevy never reports.
fn find_changes(world: &World, entries: &mut Entries) -> Vec<u64> {
    let (changed, unreported) = world.resource::<Types>().changed_since(world, entries.since);
    if changed.is_empty() {
        return Vec::new();
    }
    let (mut compared, mut bytes) = (Vec::new(), 0);
    for (id, entry) in entries.all.iter().filter(|(_, entry)| changed.contains(&entry.asset.type_id())) {
        if unreported.contains(&entry.asset.type_id()) {
            entries.stale.insert(*id);
        } else if entry.bytes.len() <= TICK_BYTES_MAX && !entry.is_refused && !entries.stale.contains(id) {
            bytes += ENTRY_BYTES + entry.bytes.len();
            if bytes > COMPARED_BYTES_MAX && unreported.is_empty() {
                break;
            }
            compared.push(*id);
        }
    }
    compared
}

/// Writes the stale entries again, and the new ones that they turn out to refer to.
fn refresh_stale(world: &World, book: &Book) {
    let mut waiting = Vec::new();
    loop {
        let mut entries = book.lock();
        let Some(id) = entries.stale.pop_first() else { return entries.stale.extend(waiting) };
        if entries.unused.contains(&id) || entries.all.get(&id).is_some_and(|entry| entry.due_at > entries.now) {
            waiting.push(id);
            continue;
        }
        drop(entries);
        let refreshed = refresh(world, book, id);
        let mut entries = book.lock();
        if let Some(entry) = entries.all.get_mut(&id) {
            entry.is_refused = refreshed.is_err();
        }
        if let Err(text) = refreshed {
            entries.warn(text);
        }
    }
}

/// Writes an entry's asset again. If that fails, the entry keeps its old value, and the error is a warning for the user.
fn refresh(world: &World, book: &Book, id: u64) -> Result<(), String> {
    let mut entries = book.lock();
    let Some(entry) = entries.all.get_mut(&id) else { return Ok(()) };
    let (asset, audience, _handle) = (entry.asset, entry.audience, entry.handle.take());
    let Some(asset_type) = world.resource::<Types>().get(asset.type_id()) else { return Ok(()) };
    entries.writing = Some((audience, Vec::new()));
    // The lock is released, since the asset may have handles of its own.
    drop(entries);
    let (name, mut bytes) = (asset_type.name(), Vec::new());
    let _ = encode::write_map_len(&mut bytes, 1);
    let _ = encode::write_str(&mut bytes, name);
    let start = bytes.len();
    let written = asset_type.write(world, asset, &mut bytes);

    let entries = &mut *book.lock();
    let (_, holds) = entries.writing.take().unwrap_or_default();
    let left_out = |cause: &str| format!("an asset of the type {name:?} is left out of the demo: {cause}");
    written.map_err(|cause| left_out(&cause))?;
    if bytes.len() == start {
        bytes.clear();
    }
    let Some(entry) = entries.all.get_mut(&id).filter(|entry| entry.bytes != bytes) else { return Ok(()) };
    // The game has dropped the asset, which Bevy has not reported yet. The viewer keeps it while it has a handle.
    if bytes.is_empty() && entry.alive.strong_count() == 0 {
        entries.unused.insert(id);
        return Ok(());
    }
    if bytes.len() > ASSET_BYTES_MAX {
        return Err(left_out(&format!("it takes over {ASSET_BYTES_MAX} bytes; load it from a file")));
    }
    let others = entries.bytes - entry.size();
    if !bytes.is_empty() && others + ENTRY_BYTES + bytes.len() > TOTAL_BYTES_MAX {
        return Err(left_out(&format!("the assets without a path take over {} MiB", TOTAL_BYTES_MAX >> 20)));
    }
    if !entry.bytes.is_empty() && bytes.len() > TICK_BYTES_MAX {
        if entry.due_at == entries.now {
            let text = format!("a large asset of the type {name:?} changes often, so the demo has only some changes");
            entries.warnings.insert(text);
        }
        entry.due_at = entries.now + bytes.len().div_ceil(TICK_BYTES_MAX) as u64;
    }
    entry.bytes = bytes;
    entry.holds = holds;
    entries.bytes = others + entry.size();
    entries.unrecorded.insert(id);
    Ok(())
}

/// Writes a list of these entries for each audience.
fn write_entries(entries: &Entries, ids: impl IntoIterator<Item = u64>, emit: &mut dyn FnMut(RecordChannel, &[u8])) {
    let mut chosen: Vec<_> = ids.into_iter().filter_map(|id| entries.all.get_key_value(&id)).collect();
    chosen.sort_by_key(|(_, entry)| entry.audience);
    let (mut buffer, nil) = (Vec::new(), [Marker::Null.to_u8()]);
    for list in chosen.chunk_by(|(_, a), (_, b)| a.audience == b.audience) {
        let mut emit = |payload: &[u8]| emit(CHANNEL.for_audience(list[0].1.audience), payload);
        let mut out = Writer::new(&mut buffer, &mut emit);
        for (id, entry) in list {
            out.set_with(**id, |bytes| {
                bytes.extend_from_slice(if entry.bytes.is_empty() { &nil } else { &entry.bytes });
                Ok(())
            });
        }
        out.end_list();
    }
}
