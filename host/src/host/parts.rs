//! Which ticks each part of a recording's match files has on the disk, as the parts' writers report it.
//!
//! This also keeps a part from being pruned while a ban may still need it. Retention never deletes an open file, so a
//! part with [pinned](Parts::pin) ticks is left open after its writer is done.

use std::{
    collections::BTreeMap,
    io,
    ops::RangeInclusive,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
};

use rangemap::RangeInclusiveSet;
use tickreel_recorder::{Storage, StorageFile, WrittenChunk};

use crate::names;

/// How many closed parts are remembered, so that a failed clip's hold can take in the parts before the offence too.
const CLOSED_PARTS_MAX: usize = 32;

/// The number in a match file's name, and the number of one of its parts.
type PartId = (u64, u32);

/// Shared by the game's thread and the writers. Its lock is never kept over a call to the disk.
#[derive(Clone, Default)]
pub(super) struct Parts(Arc<Mutex<Inner>>);

#[derive(Default)]
struct Inner {
    parts: BTreeMap<PartId, Part>,
    pins: Vec<Weak<RangeInclusive<u64>>>,
}

struct Part {
    path: PathBuf,
    /// The first and the last chunk that have been written.
    chunks: Option<(WrittenChunk, WrittenChunk)>,
    /// The last chunk that was written before a sync that worked.
    synced: Option<WrittenChunk>,
    state: State,
    fault: Option<Fault>,
}

enum State {
    Creating,
    Writing,
    /// Its writer is done, and it is kept open for a pin.
    Pinned(Box<dyn StorageFile>),
    Closed,
}

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    Failed,
    /// The disk may have dropped what was written since the last sync, so those ticks are unwritten again.
    Unsynced,
    /// As `Unsynced`, once those ticks have been put back.
    CutToSynced,
    /// Somebody deleted the file while it was written, so its ticks are unwritten again.
    Vanished,
}

/// While it lives, parts that have any of its ticks are kept open.
pub(super) struct Pin(Arc<RangeInclusive<u64>>);

/// How far a match file has come.
#[derive(Default)]
pub(super) struct Progress {
    pub first_tick: Option<u64>,
    pub last_tick: Option<u64>,
    /// The last tick of a part that has just been found to have failed a sync.
    pub last_unsynced_tick: Option<u64>,
    /// Whether any part of it still has a writer.
    pub is_open: bool,
}

/// The numbers in the name of a match file's part.
pub(super) fn match_number(path: &Path) -> Option<PartId> {
    names::parse(path.file_name()?.to_str()?).map(|name| (name.count, name.part))
}

impl Pin {
    pub fn ticks(&self) -> &RangeInclusive<u64> {
        &self.0
    }
}

impl Part {
    fn has_any(&self, ticks: &RangeInclusive<u64>) -> bool {
        self.chunks.is_some_and(|(first, last)| first.first_tick <= *ticks.end() && *ticks.start() <= last.last_tick)
    }

    fn is_pinned(&self, pins: &[Weak<RangeInclusive<u64>>]) -> bool {
        pins.iter().filter_map(Weak::upgrade).any(|ticks| self.has_any(&ticks))
    }

    fn has_writer(&self) -> bool {
        matches!(self.state, State::Creating | State::Writing)
    }
}

impl Parts {
    fn lock(&self) -> MutexGuard<'_, Inner> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A storage that writes through `storage`, and reports here on the match files in the folder `matches`.
    pub fn watch<S: Storage>(&self, storage: S, matches: PathBuf) -> impl Storage + use<S> {
        WatchedStorage { storage, matches, parts: self.clone() }
    }

    /// Says how far the match file `number` has come, and takes the ticks that it has in whole out of `unwritten`.
    /// The beginning of `joined_tick` is not needed.
    pub fn progress(&self, number: u64, joined_tick: Option<u64>, unwritten: &mut RangeInclusiveSet<u64>) -> Progress {
        let mut progress = Progress::default();
        // The number of the part before, and its last tick, if it was written to its end.
        let mut complete_before = None;
        for ((_, part_number), part) in self.lock().parts.range_mut((number, 0)..=(number, u32::MAX)) {
            progress.is_open |= part.has_writer();
            let Some((first, last)) = part.chunks else { continue };
            if part.fault == Some(Fault::Vanished) {
                unwritten.insert(first.first_tick.max(joined_tick.unwrap_or(0)).min(last.last_tick)..=last.last_tick);
                part.chunks = None;
                continue;
            }
            if part.fault == Some(Fault::Unsynced) {
                let first_unsynced = match part.synced {
                    Some(synced) => synced.last_tick.saturating_add((!synced.continues).into()),
                    None => first.first_tick.max(joined_tick.unwrap_or(0)),
                };
                if first_unsynced <= last.last_tick {
                    unwritten.insert(first_unsynced..=last.last_tick);
                    progress.last_unsynced_tick = Some(last.last_tick);
                }
                part.fault = Some(Fault::CutToSynced);
            }
            let Some(last) = (if part.fault == Some(Fault::CutToSynced) { part.synced } else { Some(last) }) else {
                continue;
            };
            if *part_number == 1 {
                progress.first_tick = Some(first.first_tick);
            }
            progress.last_tick = Some(last.last_tick);
            let first_whole = match complete_before {
                // The game may have skipped ticks between the two parts, or a tick may be split over them.
                Some((before, last_tick)) if before + 1 == *part_number => Some(last_tick),
                _ if !first.starts_mid_tick || Some(first.first_tick) == joined_tick => Some(first.first_tick),
                _ => first.first_tick.checked_add(1),
            };
            let last_whole = last.last_tick.checked_sub(last.continues.into());
            if let Some((first_whole, last_whole)) = first_whole.zip(last_whole).filter(|(first, last)| first <= last) {
                unwritten.remove(first_whole..=last_whole);
            }
            complete_before = (!part.has_writer() && part.fault.is_none()).then_some((*part_number, last.last_tick));
        }
        progress
    }

    /// The latest part of the match file `number`.
    pub fn newest(&self, number: u64) -> Option<PathBuf> {
        self.lock().parts.range((number, 0)..=(number, u32::MAX)).next_back().map(|(_, part)| part.path.clone())
    }

    /// The parts that have any of these ticks.
    pub fn with_any(&self, ticks: &RangeInclusive<u64>) -> Vec<PathBuf> {
        self.lock().parts.values().filter(|part| part.has_any(ticks)).map(|part| part.path.clone()).collect()
    }

    pub fn pin(&self, ticks: RangeInclusive<u64>) -> Pin {
        let pin = Arc::new(ticks);
        self.lock().pins.push(Arc::downgrade(&pin));
        Pin(pin)
    }

    /// Offers `close` each file that no pin needs any more. Closing can wait for the disk, so the caller must not do it
    /// on the game's thread. It gives the file back if it cannot take it now.
    pub fn release(&self, mut close: impl FnMut(Box<dyn StorageFile>) -> Option<Box<dyn StorageFile>>) {
        let Inner { parts, pins } = &mut *self.lock();
        pins.retain(|pin| pin.strong_count() > 0);
        for part in parts.values_mut().filter(|part| matches!(part.state, State::Pinned(_)) && !part.is_pinned(pins)) {
            if let State::Pinned(file) = std::mem::replace(&mut part.state, State::Closed) {
                part.state = close(file).map_or(State::Closed, State::Pinned);
            }
        }
    }

    /// Whether a ban may still need a part, or one is still kept open.
    pub fn has_pins(&self) -> bool {
        let inner = self.lock();
        !inner.pins.is_empty() || inner.parts.values().any(|part| matches!(part.state, State::Pinned(_)))
    }

    /// Forgets the oldest parts, once they are closed and all their ticks have been taken out of `unwritten`.
    pub fn forget_old(&self, unwritten: &RangeInclusiveSet<u64>) {
        let parts = &mut self.lock().parts;
        // The part after a forgotten one must have been read too, since the two share the ticks at their joint.
        let is_read = |part: &Part| {
            matches!(part.state, State::Closed)
                && part.chunks.is_none_or(|(first, last)| !unwritten.overlaps(&(first.first_tick..=last.last_tick)))
        };
        while parts.len() > CLOSED_PARTS_MAX && parts.values().take(2).all(is_read) {
            parts.pop_first();
        }
    }

    fn change(&self, id: PartId, change: impl FnOnce(&mut Part)) {
        if let Some(part) = self.lock().parts.get_mut(&id) {
            change(part);
        }
    }
}

struct WatchedStorage<S> {
    storage: S,
    matches: PathBuf,
    parts: Parts,
}

struct WatchedFile {
    /// `None` only while this is being dropped.
    file: Option<Box<dyn StorageFile>>,
    id: PartId,
    /// `None` if the storage keeps the file elsewhere than on the disk.
    path: Option<PathBuf>,
    parts: Parts,
}

impl<S: Storage> Storage for WatchedStorage<S> {
    fn create(&self, path: &Path) -> io::Result<Box<dyn StorageFile>> {
        let Some(id) = match_number(path).filter(|_| path.starts_with(&self.matches)) else {
            return self.storage.create(path);
        };
        let part = Part { path: path.into(), chunks: None, synced: None, state: State::Creating, fault: None };
        self.parts.lock().parts.insert(id, part);
        let created = self.storage.create(path);
        match &created {
            Ok(_) => self.parts.change(id, |part| part.state = State::Writing),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            Err(_) => drop(self.parts.lock().parts.remove(&id)),
        }
        let file = Some(created?);
        Ok(Box::new(WatchedFile { file, id, path: path.exists().then(|| path.into()), parts: self.parts.clone() }))
    }
}

impl WatchedFile {
    /// Makes a call on the file, and notes `fault` if it fails.
    fn call(&mut self, fault: Fault, call: impl FnOnce(&mut Box<dyn StorageFile>) -> io::Result<()>) -> io::Result<()> {
        let result = self.file.as_mut().map_or(Ok(()), call);
        if result.as_ref().is_err_and(|error| error.kind() != io::ErrorKind::WouldBlock) {
            let is_gone = self.path.as_deref().is_some_and(|path| matches!(path.try_exists(), Ok(false)));
            self.parts.change(self.id, |part| part.fault = Some(if is_gone { Fault::Vanished } else { fault }));
        }
        result
    }
}

impl StorageFile for WatchedFile {
    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.call(Fault::Failed, |file| file.append(bytes))
    }

    fn sync(&mut self) -> io::Result<()> {
        self.call(Fault::Unsynced, |file| file.sync())?;
        self.parts.change(self.id, |part| part.synced = part.chunks.map(|(_, last)| last));
        Ok(())
    }

    fn chunk_written(&mut self, chunk: WrittenChunk) {
        self.parts.change(self.id, |part| part.chunks = Some((part.chunks.map_or(chunk, |(first, _)| first), chunk)));
    }
}

impl Drop for WatchedFile {
    fn drop(&mut self) {
        // A file that is not kept is closed after this, outside the lock.
        let Inner { parts, pins } = &mut *self.parts.lock();
        if let Some(part) = parts.get_mut(&self.id) {
            part.state = self.file.take_if(|_| part.is_pinned(pins)).map_or(State::Closed, State::Pinned);
        }
    }
}
