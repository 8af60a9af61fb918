//! How a registered type's values become bytes, and come back.

use std::{fmt, marker::PhantomData, sync::Arc};

use bevy::{
    ecs::entity::{EntityMapper, MapEntities},
    prelude::*,
};
use serde::{
    Serialize,
    de::{DeserializeOwned, IgnoredAny},
};

use super::{
    stage::Scene,
    wire::{Decoded, read_value, write_value},
};

/// Replaces the server's entities in a value by the viewer's.
pub(super) type Mapping<T> = fn(&mut T, &mut dyn EntityMapper);

/// Finds the value in the world that a change is for.
pub(super) type Finder<'a, T> = &'a dyn Fn(&mut World) -> Option<Mut<'_, T>>;

/// How values of `T` are stored, for the `record_*_with` calls of [`RecordAppExt`](crate::RecordAppExt). With it a game
/// records types that have no serde, and types of other crates that hold entities.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tickreel::prelude::*;
/// #[derive(Component)]
/// struct Rope {
///     anchor: Entity,
///     length: f32,
/// }
///
/// let codec = Codec::proxy(|rope: &Rope| (rope.anchor, rope.length), |(anchor, length)| Rope { anchor, length })
///     .with_entities(|rope, mapper| rope.anchor = mapper.get_mapped(rope.anchor));
/// App::new().record_component_with("rope", codec);
/// ```
#[must_use]
pub struct Codec<T> {
    form: Arc<dyn Form<T>>,
    map: Option<Mapping<T>>,
    /// Whether the type is registered by `record_visuals` and not by the game, whose own registration replaces it.
    pub(super) is_default: bool,
    /// Whether it is for a component, and maps entities other than by that component's `#[entities]`.
    pub(super) links_entities: bool,
}

impl<T: 'static> Codec<T> {
    /// Stores a value as its own `Serialize` writes it, which is what the calls without a codec do.
    pub fn serde() -> Self
    where
        T: Serialize + DeserializeOwned,
    {
        Self::of(Serde)
    }

    /// Stores a value as another type that has serde: `to` makes that proxy on the server, and `from` makes the value
    /// from it in playback.
    pub fn proxy<P: Serialize + DeserializeOwned + 'static>(
        to: impl Fn(&T) -> P + Send + Sync + 'static,
        from: impl Fn(P) -> T + Send + Sync + 'static,
    ) -> Self {
        Self::of(Proxy { to, from, proxy: PhantomData })
    }

    /// Says where a value holds entities: `map` replaces each by what the mapper gives for it. For a component, this
    /// takes the place of its `#[entities]` fields.
    pub fn with_entities(self, map: fn(&mut T, &mut dyn EntityMapper)) -> Self {
        Self { map: Some(map), ..self }
    }

    /// Does what [`with_entities`](Self::with_entities) does, by the type's own `MapEntities`.
    pub fn mapped(self) -> Self
    where
        T: MapEntities,
    {
        self.with_entities(|value, mut mapper| value.map_entities(&mut mapper))
    }

    pub(super) fn of(form: impl Form<T>) -> Self {
        Self { form: Arc::new(form), map: None, is_default: false, links_entities: false }
    }

    #[cfg(feature = "visuals")]
    pub(super) fn by_default(self) -> Self {
        Self { is_default: true, ..self }
    }

    /// Readies the codec for the app in which it is being registered, and for the audience that it has there.
    pub(super) fn for_app(self, app: &mut App, audience: &'static str) -> Self {
        Self { form: self.form.for_app(app, audience).unwrap_or(self.form), ..self }
    }

    /// Maps a component's `#[entities]` fields, unless the codec maps entities already.
    pub(super) fn for_component(self) -> Self
    where
        T: Component,
    {
        if self.maps_entities() {
            return Self { links_entities: true, ..self };
        }
        self.with_entities(|value, mut mapper| T::map_entities(value, &mut mapper))
    }

    pub(super) fn maps_entities(&self) -> bool {
        self.map.is_some() || self.form.maps_entities()
    }

    /// Whether values refer to entities or assets, which the demo must then hold.
    pub(super) fn refers_to_state(&self) -> bool {
        self.maps_entities() || self.form.has_handles()
    }

    /// Writes a value in the viewer, to compare it with another.
    pub(super) fn write_played(&self, value: &T, world: &World, out: &mut Vec<u8>) -> Result<(), String> {
        self.form.write_played(value, world, out)
    }

    #[inline]
    pub(super) fn write(&self, value: &T, world: &World, out: &mut Vec<u8>) -> Result<(), String> {
        self.form.write(value, world, out)
    }

    /// Decodes a value, with the viewer's entities in it.
    pub(super) fn read(&self, bytes: &[u8], scene: &mut Scene) -> Decoded<T> {
        self.form.read_mapped(bytes, scene, self.mapping())
    }

    /// Changes the value that `find` gives, without inserting it again. Returns false if there is none.
    #[inline]
    pub(super) fn update(&self, bytes: &[u8], scene: &mut Scene, find: Finder<T>) -> Decoded<bool> {
        self.form.update(bytes, scene, find, self.mapping())
    }

    /// A copy of a value that has handles. Its bytes could not bring it back, since they keep no asset alive.
    pub(super) fn copy_with_handles(&self, value: &T) -> Option<T> {
        self.form.copy_with_handles(value)
    }

    /// Whether `value` is what `bytes` decode to, judged by its stored form since a type need not have `PartialEq`.
    pub(super) fn is_stored_as(&self, value: &T, bytes: &[u8], world: &World, scratch: &mut Vec<u8>) -> bool {
        scratch.clear();
        self.write_played(value, world, scratch).is_ok() && scratch == bytes
    }

    /// The mapping that is left to do once the form has read a value.
    fn mapping(&self) -> Option<Mapping<T>> {
        self.map.filter(|_| !self.form.maps_entities())
    }
}

impl<T> Clone for Codec<T> {
    fn clone(&self) -> Self {
        Self { form: self.form.clone(), ..*self }
    }
}

impl<T> fmt::Debug for Codec<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Codec").finish_non_exhaustive()
    }
}

/// One way to store values as MessagePack.
pub(super) trait Form<T>: Send + Sync + 'static {
    fn write(&self, value: &T, world: &World, out: &mut Vec<u8>) -> Result<(), String>;

    /// Writes a value in the viewer. A form overrides this if writing has effects, as it has for a handle.
    fn write_played(&self, value: &T, world: &World, out: &mut Vec<u8>) -> Result<(), String> {
        self.write(value, world, out)
    }

    fn read(&self, bytes: &[u8], scene: &mut Scene) -> Decoded<T>;

    /// Changes a value in the world, and applies `map` to what is new in it. Returns false if there is no such value. A
    /// form overrides this if it can keep the parts that it does not store.
    fn update(&self, bytes: &[u8], scene: &mut Scene, find: Finder<T>, map: Option<Mapping<T>>) -> Decoded<bool> {
        let new = self.read_mapped(bytes, scene, map)?;
        Ok(find(scene.world).map(|mut old| *old = new).is_some())
    }

    fn read_mapped(&self, bytes: &[u8], scene: &mut Scene, map: Option<Mapping<T>>) -> Decoded<T> {
        let mut value = self.read(bytes, scene)?;
        if let Some(map) = map {
            map(&mut value, scene);
        }
        Ok(value)
    }

    fn copy_with_handles(&self, _value: &T) -> Option<T> {
        None
    }

    /// Whether `read` and `update` give the viewer's entities, and not the server's.
    fn maps_entities(&self) -> bool {
        false
    }

    fn has_handles(&self) -> bool {
        false
    }

    /// Sets up what the form needs in an app, and may return another form to use there.
    fn for_app(&self, _app: &mut App, _audience: &'static str) -> Option<Arc<dyn Form<T>>> {
        None
    }
}

struct Serde;

impl<T: Serialize + DeserializeOwned> Form<T> for Serde {
    fn write(&self, value: &T, _: &World, out: &mut Vec<u8>) -> Result<(), String> {
        write_value(value, out)
    }

    fn read(&self, bytes: &[u8], _: &mut Scene) -> Decoded<T> {
        read_value(bytes)
    }

    /// Serde's derive for a struct with named fields leaves `#[serde(skip)]` fields alone when it decodes in place.
    fn update(&self, bytes: &[u8], scene: &mut Scene, find: Finder<T>, map: Option<Mapping<T>>) -> Decoded<bool> {
        /// A value this short cannot be nested deeply, since each level takes a byte.
        const SHALLOW_BYTES: usize = 128;
        if bytes.len() > SHALLOW_BYTES {
            read_value::<IgnoredAny>(bytes)?;
        }
        let Some(mut old) = find(scene.world) else { return Ok(false) };
        if T::deserialize_in_place(&mut rmp_serde::Deserializer::from_read_ref(bytes), &mut *old).is_err() {
            // Decode it again for the usual error message.
            *old = read_value(bytes)?;
        }
        if let Some(map) = map {
            map(&mut old, &mut scene.ids);
        }
        Ok(true)
    }
}

struct Proxy<P, To, From> {
    to: To,
    from: From,
    proxy: PhantomData<fn() -> P>,
}

impl<T, P, To, From> Form<T> for Proxy<P, To, From>
where
    P: Serialize + DeserializeOwned + 'static,
    To: Fn(&T) -> P + Send + Sync + 'static,
    From: Fn(P) -> T + Send + Sync + 'static,
{
    fn write(&self, value: &T, _: &World, out: &mut Vec<u8>) -> Result<(), String> {
        write_value(&(self.to)(value), out)
    }

    fn read(&self, bytes: &[u8], _: &mut Scene) -> Decoded<T> {
        read_value(bytes).map(&self.from)
    }
}
