//! The assets that playback has made from the demo's table.
//!
//! An id keeps its handle for as long as anything holds that, and the asset behind the handle is replaced. So a
//! component need not change when its asset does, and it does not matter which of the two is shown first.

use std::{
    any::TypeId,
    hash::BuildHasher,
    sync::{Arc, Weak},
};

use bevy::{
    asset::{StrongHandle, UntypedAssetId, UntypedHandle},
    platform::{collections::HashMap, hash::RandomState},
    prelude::*,
};
use rmp::{Marker, decode};

use super::{ASSET_BYTES_MAX, ENTRY_BYTES, TOTAL_BYTES_MAX, types::Types};
use crate::components::{stage::Scene, wire::Decoded};

/// The most bytes of stored assets that are shown. During a seek, both the old and the new ones count.
const SHOWN_BYTES_MAX: usize = 3 * TOTAL_BYTES_MAX;

/// An asset with more bytes than this is not decoded again when a seek finds it unchanged. A smaller one is, which
/// undoes what the viewer's own systems did to it.
const LARGE_BYTES: usize = 4 << 10;

#[derive(Resource, Default)]
pub struct Shelf {
    /// The handle for each id and type of asset. The hash has a random seed, since a demo chooses the ids.
    handles: HashMap<(u64, TypeId), Weak<StrongHandle>, RandomState>,
    ids: HashMap<UntypedAssetId, (u64, TypeId)>,
    /// How many handles were alive when the dropped ones were last forgotten.
    alive: usize,
    shown: HashMap<u64, Shown, RandomState>,
    bytes: usize,
}

/// An asset that has a value in the table.
struct Shown {
    handle: UntypedHandle,
    size: usize,
    hash: u64,
}

impl Shelf {
    pub fn id_of(&self, asset: UntypedAssetId) -> Option<u64> {
        self.ids.get(&asset).map(|(id, _)| *id)
    }

    fn forget_dropped(&mut self) {
        if self.ids.len() > 2 * self.alive {
            self.handles.retain(|_, handle| handle.strong_count() > 0);
            let handles = self.handles.iter().filter_map(|(key, handle)| Some((handle.upgrade()?, *key)));
            self.ids = handles.map(|(handle, key)| (UntypedHandle::Strong(handle).id(), key)).collect();
            self.alive = self.ids.len();
        }
    }
}

/// The viewer's handle for an id, unless the viewer has no assets of this type.
pub fn handle(world: &mut World, id: u64, asset_type: TypeId) -> Option<UntypedHandle> {
    if let Some(handle) = world.resource::<Shelf>().handles.get(&(id, asset_type)).and_then(Weak::upgrade) {
        return Some(UntypedHandle::Strong(handle));
    }
    let handle = world.resource::<Types>().get(asset_type)?.reserve(world)?;
    let UntypedHandle::Strong(strong) = &handle else { return None };
    let mut shelf = world.resource_mut::<Shelf>();
    shelf.forget_dropped();
    shelf.handles.insert((id, asset_type), Arc::downgrade(strong));
    shelf.ids.insert(handle.id(), (id, asset_type));
    Some(handle)
}

/// Shows an entry of the table, or for `None` its removal.
pub fn show(scene: &mut Scene, id: u64, bytes: Option<&[u8]>) -> Decoded<()> {
    let mut shelf = scene.world.resource_mut::<Shelf>();
    // Bevy frees the asset when the last handle goes, which may be held by an entity that the viewer has spawned.
    let old = shelf.shown.remove(&id);
    shelf.bytes -= old.as_ref().map_or(0, |old| old.size);
    let Some(bytes) = bytes else { return Ok(()) };
    let shown = if bytes == [Marker::Null.to_u8()] { Ok(None) } else { insert(scene, id, bytes, old.as_ref()) };
    if let Ok(Some(shown)) = shown {
        let mut shelf = scene.world.resource_mut::<Shelf>();
        shelf.bytes += shown.size;
        shelf.shown.insert(id, shown);
        return Ok(());
    }
    // The entry has no value, so a handle that is still held must not keep the value of another tick.
    let types = scene.world.resource::<Types>();
    let handles = &scene.world.resource::<Shelf>().handles;
    let held = types.iter().filter_map(|(key, known)| Some((known.clone(), handles.get(&(id, key))?.upgrade()?)));
    for (asset_type, handle) in held.collect::<Vec<_>>() {
        asset_type.remove(scene.world, UntypedHandle::Strong(handle).id());
    }
    shown.map(drop)
}

fn insert(scene: &mut Scene, id: u64, bytes: &[u8], old: Option<&Shown>) -> Decoded<Option<Shown>> {
    let (shelf, size) = (scene.world.resource::<Shelf>(), ENTRY_BYTES + bytes.len());
    if bytes.len() > ASSET_BYTES_MAX || shelf.bytes + size > SHOWN_BYTES_MAX {
        return Err(format!("an asset takes 1 MiB or more, or all take over {} MiB", SHOWN_BYTES_MAX >> 20));
    }
    let hash = shelf.shown.hasher().hash_one(bytes);
    if let Some(old) = old.filter(|old| old.hash == hash && size > LARGE_BYTES) {
        return Ok(Some(Shown { handle: old.handle.clone(), size, hash }));
    }
    let (name, value) = split_name(bytes).ok_or("an asset does not start with the name of its type")?;
    let unknown = || format!("no type of asset is registered as {name:.64}");
    let (type_id, asset_type) = scene.world.resource::<Types>().named(name).ok_or_else(unknown)?;
    let Some(handle) = handle(scene.world, id, type_id) else { return Ok(None) };
    asset_type.insert(scene, handle.id(), value).map_err(|cause| format!("an asset of the type {name:?}: {cause}"))?;
    Ok(Some(Shown { handle, size, hash }))
}

/// Splits a map with one entry into its key and its value's bytes.
fn split_name(mut bytes: &[u8]) -> Option<(&str, &[u8])> {
    decode::read_map_len(&mut bytes).ok().filter(|count| *count == 1)?;
    decode::read_str_from_slice(bytes).ok()
}
