//! The server's list of the assets without a path that recorded values refer to.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
};

use bevy::{
    asset::{StrongHandle, UntypedAssetId, UntypedHandle},
    ecs::change_detection::Tick,
    platform::collections::HashMap,
    prelude::*,
};

use super::{ENTRY_BYTES, loaded::Loaded};

/// It is behind a lock since values are written, and their handles found, with only a `&World`.
#[derive(Resource, Default)]
pub struct Book(Mutex<Entries>);

impl Book {
    pub fn lock(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
pub struct Entries {
    /// The entries by their id in the demo. An id is never used twice.
    pub all: BTreeMap<u64, Entry>,
    /// Each asset's ids, one for each audience.
    ids: HashMap<UntypedAssetId, Vec<(&'static str, u64)>>,
    next_id: u64,
    /// The number of captures so far, which is the clock for `used_at` and `due_at`.
    pub now: u64,
    /// Bevy's change tick at the last capture.
    pub since: Tick,
    /// The entries whose asset is new or may have changed.
    pub stale: BTreeSet<u64>,
    /// The entries whose stored form is still to be recorded.
    pub unrecorded: BTreeSet<u64>,
    /// The entries that nothing refers to any more, whose removal is still to be recorded.
    pub unused: BTreeSet<u64>,
    /// The size of all entries that have a value.
    pub bytes: usize,
    /// While an asset is being written, its audience and the ids of the assets that it refers to.
    pub writing: Option<(&'static str, Vec<u64>)>,
    pub loaded: Loaded,
    pub warnings: BTreeSet<String>,
}

pub struct Entry {
    pub asset: UntypedAssetId,
    pub audience: &'static str,
    /// Keeps a new asset alive until it is written, in case only a message had a handle to it.
    pub handle: Option<UntypedHandle>,
    /// Shows whether the game still has a handle.
    pub alive: Weak<StrongHandle>,
    /// Whether the asset's last change could not be recorded.
    pub is_refused: bool,
    /// The stored form, or nothing while the asset has no value that can be recorded.
    pub bytes: Vec<u8>,
    /// The ids of the assets that this one refers to.
    pub holds: Vec<u64>,
    /// When a value that refers to it was last written.
    pub used_at: u64,
    /// When a change may be recorded next.
    pub due_at: u64,
}

impl Entry {
    /// What the entry counts against the limit on all assets.
    pub fn size(&self) -> usize {
        if self.bytes.is_empty() { 0 } else { ENTRY_BYTES + self.bytes.len() }
    }
}

impl Entries {
    /// The asset's id, if it has one. The asset then counts as in use.
    pub fn find(&mut self, asset: UntypedAssetId, audience: &'static str) -> Option<u64> {
        let audience = self.audience(audience);
        let (_, id) = *self.ids.get(&asset)?.iter().find(|(known, _)| *known == audience)?;
        self.mark_used(id);
        self.note_held(id);
        Some(id)
    }

    pub fn add(&mut self, handle: &UntypedHandle, audience: &'static str) -> u64 {
        let (id, asset, audience) = (self.next_id, handle.id(), self.audience(audience));
        self.next_id += 1;
        let alive = if let UntypedHandle::Strong(strong) = handle { Arc::downgrade(strong) } else { Weak::new() };
        let handle = Some(handle.clone());
        let entry = Entry {
            asset,
            audience,
            handle,
            alive,
            is_refused: false,
            bytes: Vec::new(),
            holds: Vec::new(),
            used_at: self.now,
            due_at: 0,
        };
        self.all.insert(id, entry);
        self.ids.entry(asset).or_default().push((audience, id));
        self.stale.insert(id);
        self.unrecorded.insert(id);
        self.note_held(id);
        id
    }

    /// An asset that another asset refers to has that one's audience.
    fn audience(&self, of_type: &'static str) -> &'static str {
        self.writing.as_ref().map_or(of_type, |(audience, _)| audience)
    }

    fn note_held(&mut self, id: u64) {
        if let Some((_, holds)) = &mut self.writing {
            holds.push(id);
        }
    }

    /// Marks an entry, and those that it refers to, as in use since the last capture.
    fn mark_used(&mut self, id: u64) {
        let (mut next, mut rest) = (Some(id), Vec::new());
        while let Some(id) = next {
            if let Some(entry) = self.all.get_mut(&id).filter(|entry| entry.used_at != self.now) {
                entry.used_at = self.now;
                rest.extend(&entry.holds);
                // A keyframe may have left it out.
                if self.unused.remove(&id) {
                    self.unrecorded.insert(id);
                }
            }
            next = rest.pop();
        }
    }

    pub fn note_changed(&mut self, asset: UntypedAssetId) {
        self.stale.extend(self.ids.get(&asset).into_iter().flatten().map(|(_, id)| id));
    }

    /// Notes that the game has dropped its last handle to an asset.
    pub fn note_dropped(&mut self, asset: UntypedAssetId) {
        self.unused.extend(self.ids.get(&asset).into_iter().flatten().map(|(_, id)| id));
    }

    /// Removes an entry, and returns its audience.
    pub fn remove(&mut self, id: u64) -> Option<&'static str> {
        let entry = self.all.remove(&id)?;
        self.bytes -= entry.size();
        self.stale.remove(&id);
        self.unrecorded.remove(&id);
        let ids = self.ids.get_mut(&entry.asset)?;
        ids.retain(|(_, known)| *known != id);
        if ids.is_empty() {
            self.ids.remove(&entry.asset);
        }
        Some(entry.audience)
    }

    pub fn warn(&mut self, text: String) {
        self.warnings.insert(text);
    }
}
