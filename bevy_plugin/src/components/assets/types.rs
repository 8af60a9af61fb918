//! The types of assets that can be recorded by value.

use std::{
    any::{TypeId, type_name},
    sync::Arc,
};

use bevy::{
    asset::{AssetEventSystems, UntypedAssetId, UntypedHandle},
    ecs::change_detection::Tick,
    platform::collections::HashMap,
    prelude::*,
};

use super::{book::Book, loaded::note_edits};
use crate::{
    Codec,
    components::{stage::Scene, wire::Decoded},
};

#[derive(Resource, Default)]
pub struct Types(HashMap<TypeId, Arc<dyn AssetType>>);

impl Types {
    pub fn get(&self, id: TypeId) -> Option<&Arc<dyn AssetType>> {
        self.0.get(&id)
    }

    pub fn iter(&self) -> impl Iterator<Item = (TypeId, &Arc<dyn AssetType>)> {
        self.0.iter().map(|(id, known)| (*id, known))
    }

    pub fn named(&self, name: &str) -> Option<(TypeId, Arc<dyn AssetType>)> {
        self.0.iter().find(|(_, known)| known.name() == name).map(|(id, known)| (*id, known.clone()))
    }

    /// The types whose `Assets` has changed, and those of them whose changes Bevy does not report, as on a server that
    /// has no `AssetPlugin`.
    pub fn changed_since(&self, world: &World, since: Tick) -> (Vec<TypeId>, Vec<TypeId>) {
        let changed: Vec<_> = self.0.iter().filter(|(_, known)| known.is_changed(world, since)).collect();
        let unreported = changed.iter().filter(|(_, known)| !known.has_events(world));
        (changed.iter().map(|(id, _)| **id).collect(), unreported.map(|(id, _)| **id).collect())
    }
}

/// One type's `Assets`, with the codec for its values.
pub trait AssetType: Send + Sync {
    fn name(&self) -> &'static str;

    fn is_initialised(&self, world: &World) -> bool;

    fn has_events(&self, world: &World) -> bool;

    fn is_changed(&self, world: &World, since: Tick) -> bool;

    /// Appends an asset's value, or nothing if it has none.
    fn write(&self, world: &World, id: UntypedAssetId, out: &mut Vec<u8>) -> Result<(), String>;

    /// A new handle without an asset yet, unless the app has no assets of this type.
    fn reserve(&self, world: &World) -> Option<UntypedHandle>;

    fn insert(&self, scene: &mut Scene, id: UntypedAssetId, bytes: &[u8]) -> Decoded<()>;

    fn remove(&self, world: &mut World, id: UntypedAssetId);
}

/// Registers a type of asset, or replaces its name and codec.
pub fn add_type<A: Asset>(app: &mut App, name: &'static str, codec: Codec<A>) {
    let codec = codec.for_app(app, "");
    let types = &mut *app.world_mut().resource_mut::<Types>();
    assert!(
        types.named(name).is_none_or(|(id, _)| id == TypeId::of::<A>()),
        "the asset name {name:?} is taken, so {} needs another",
        type_name::<A>()
    );
    if types.0.insert(TypeId::of::<A>(), Arc::new(Typed { name, codec })).is_none() {
        app.add_systems(PostUpdate, (note_events::<A>, note_edits::<A>).after(AssetEventSystems).ambiguous_with_all());
    }
}

fn note_events<A: Asset>(mut events: If<MessageReader<AssetEvent<A>>>, book: Res<Book>) {
    for event in events.read() {
        match *event {
            AssetEvent::Added { id } | AssetEvent::Modified { id } | AssetEvent::Removed { id } => {
                book.lock().note_changed(id.untyped());
            }
            AssetEvent::Unused { id } => book.lock().note_dropped(id.untyped()),
            AssetEvent::LoadedWithDependencies { .. } => {}
        }
    }
}

/// Copies of assets whose data the renderer takes out of `Assets`.
#[derive(Resource)]
#[cfg_attr(not(feature = "visuals"), allow(dead_code))]
pub struct Copies<A: Asset>(pub HashMap<AssetId<A>, A>);

struct Typed<A> {
    name: &'static str,
    codec: Codec<A>,
}

impl<A: Asset> AssetType for Typed<A> {
    fn name(&self) -> &'static str {
        self.name
    }

    fn is_initialised(&self, world: &World) -> bool {
        world.contains_resource::<Assets<A>>() && self.has_events(world)
    }

    fn has_events(&self, world: &World) -> bool {
        world.contains_resource::<Messages<AssetEvent<A>>>()
    }

    fn is_changed(&self, world: &World, since: Tick) -> bool {
        let assets = world.get_resource_ref::<Assets<A>>();
        assets.is_some_and(|assets| assets.last_changed().is_newer_than(since, world.read_change_tick()))
    }

    fn write(&self, world: &World, id: UntypedAssetId, out: &mut Vec<u8>) -> Result<(), String> {
        let id = id.typed::<A>();
        let copy = world.get_resource::<Copies<A>>().and_then(|copies| copies.0.get(&id));
        let asset = copy.or_else(|| world.get_resource::<Assets<A>>()?.get(id));
        asset.map_or(Ok(()), |asset| self.codec.write(asset, world, out))
    }

    fn reserve(&self, world: &World) -> Option<UntypedHandle> {
        Some(world.get_resource::<Assets<A>>()?.reserve_handle().untyped())
    }

    fn insert(&self, scene: &mut Scene, id: UntypedAssetId, bytes: &[u8]) -> Decoded<()> {
        let asset = self.codec.read(bytes, scene)?;
        let Some(mut assets) = scene.world.get_resource_mut::<Assets<A>>() else { return Ok(()) };
        assets.insert(id.typed::<A>(), asset).map_err(|error| error.to_string())
    }

    fn remove(&self, world: &mut World, id: UntypedAssetId) {
        if let Some(mut assets) = world.get_resource_mut::<Assets<A>>() {
            assets.remove(id.typed::<A>());
        }
    }
}
