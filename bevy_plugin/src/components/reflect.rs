//! Recording a type through reflection.
//!
//! `shape` works out how a type is stored, `write` and `read` convert its values, and `merge` changes one in place.

mod merge;
mod read;
mod shape;
mod write;

use std::{any::TypeId, sync::Arc};

use bevy::{
    asset::UntypedHandle,
    ecs::entity::EntityMapper,
    prelude::*,
    reflect::{GetTypeRegistration, Typed},
};

use self::shape::{Kind, Shapes};
use super::{
    assets,
    codec::{Finder, Form, Mapping},
    register::Sealed,
    stage::Scene,
    wire::Decoded,
};
use crate::{Codec, RecordAppExt, RecordAs};

impl<T: FromReflect + Typed + GetTypeRegistration> Codec<T> {
    /// Stores a type that derives `Reflect`, by its fields. It needs the `reflect` feature, and no `register_type`.
    ///
    /// Entities are mapped wherever the value holds them. A handle is stored as its asset's path, or for an asset that
    /// the game has made, as [the asset itself](RecordReflectExt::record_asset). Fields with `#[reflect(ignore)]` or
    /// `#[reflect(skip_serializing)]` are not stored, and keep their values when playback changes the rest.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tickreel::prelude::*;
    /// #[derive(Resource, Reflect)]
    /// struct Teams {
    ///     captains: Vec<Entity>,
    /// }
    ///
    /// App::new().record_resource_with::<Teams>("teams", Codec::reflect());
    /// ```
    pub fn reflect() -> Self {
        Self::of(Reflected::<T>::new(false, |_| Ok(())))
    }
}

/// Registers reflected components, and types of assets. It needs the `reflect` feature.
pub trait RecordReflectExt: Sealed {
    /// Records a component with [`Codec::reflect`], which suits most components of Bevy and of other crates.
    fn record_reflected<C>(&mut self, name: impl Into<RecordAs>) -> &mut Self
    where
        C: Component + FromReflect + Typed + GetTypeRegistration;

    /// Lets assets of this type be recorded by value, when a reflected type has a handle to one that has no path.
    ///
    /// Such an asset is recorded once for each audience that refers to it, and again when it changes. With the `visuals`
    /// feature, meshes, images, atlas layouts and Bevy's own materials need no call.
    ///
    /// # Panics
    ///
    /// If another type of asset has this name.
    fn record_asset<A: Asset + FromReflect + Typed + GetTypeRegistration>(&mut self, name: &'static str) -> &mut Self {
        self.record_asset_with::<A>(name, Codec::reflect())
    }

    /// Does what [`record_asset`](Self::record_asset) does, with another codec.
    fn record_asset_with<A: Asset>(&mut self, name: &'static str, codec: Codec<A>) -> &mut Self;
}

impl RecordReflectExt for App {
    fn record_reflected<C>(&mut self, name: impl Into<RecordAs>) -> &mut Self
    where
        C: Component + FromReflect + Typed + GetTypeRegistration,
    {
        self.record_component_with::<C>(name, Codec::reflect())
    }

    fn record_asset_with<A: Asset>(&mut self, name: &'static str, codec: Codec<A>) -> &mut Self {
        assets::add(self);
        assets::add_type(self, name, codec);
        self
    }
}

pub(super) struct Reflected<T> {
    shapes: Shapes,
    has_entities: bool,
    has_handles: bool,
    /// Whether large structs are stored without the fields that have their default value. That is only for Bevy's
    /// types, since an old demo would silently change if a game changed a default.
    is_sparse: bool,
    /// Refuses a value from a demo that would harm the viewer.
    check: fn(&T) -> Decoded<()>,
    /// Who may see the type's values, and so the assets that they refer to.
    audience: &'static str,
}

impl<T: FromReflect + Typed + GetTypeRegistration> Reflected<T> {
    pub fn new(is_sparse: bool, check: fn(&T) -> Decoded<()>) -> Self {
        Self::with_shapes(Shapes::of::<T>(None, is_sparse), is_sparse, check)
    }

    fn with_shapes(shapes: Shapes, is_sparse: bool, check: fn(&T) -> Decoded<()>) -> Self {
        let has_entities = shapes.has(|kind| matches!(kind, Kind::Entity));
        let has_handles = shapes.has(|kind| matches!(kind, Kind::Handle(_)));
        Self { shapes, has_entities, has_handles, is_sparse, check, audience: "" }
    }
}

impl<T: FromReflect + Typed + GetTypeRegistration> Form<T> for Reflected<T> {
    fn for_app(&self, app: &mut App, audience: &'static str) -> Option<Arc<dyn Form<T>>> {
        let registry = app.world().get_resource::<AppTypeRegistry>().cloned();
        let shapes = Shapes::of::<T>(registry.as_ref().map(|registry| registry.read()).as_deref(), self.is_sparse);
        assets::add(app);
        Some(Arc::new(Self { audience, ..Self::with_shapes(shapes, self.is_sparse, self.check) }))
    }

    fn write(&self, value: &T, world: &World, out: &mut Vec<u8>) -> Result<(), String> {
        write::write(&self.shapes, value, &Server { world, audience: self.audience, owner: T::type_path() }, out)
    }

    fn write_played(&self, value: &T, world: &World, out: &mut Vec<u8>) -> Result<(), String> {
        write::write(&self.shapes, value, &Viewer(world), out)
    }

    fn read(&self, bytes: &[u8], scene: &mut Scene) -> Decoded<T> {
        let value = read::read(&self.shapes, bytes, scene)?;
        (self.check)(&value).map(|()| value)
    }

    fn update(&self, bytes: &[u8], scene: &mut Scene, find: Finder<T>, map: Option<Mapping<T>>) -> Decoded<bool> {
        let mut new = self.read_mapped(bytes, scene, map)?;
        Ok(find(scene.world).map(|mut old| merge::merge(&self.shapes, 0, &mut *old, &mut new)).is_some())
    }

    fn copy_with_handles(&self, value: &T) -> Option<T> {
        if !self.has_handles {
            return None;
        }
        // Only a clone has the fields that reflection ignores, and not every type can be cloned.
        value.reflect_clone().ok().and_then(|clone| clone.take().ok()).or_else(|| T::from_reflect(value))
    }

    fn maps_entities(&self) -> bool {
        self.has_entities
    }

    fn has_handles(&self) -> bool {
        self.has_handles
    }
}

struct Server<'a> {
    world: &'a World,
    audience: &'static str,
    /// The registered type.
    owner: &'static str,
}

impl write::Source for Server<'_> {
    fn write_handle(&self, handle: &UntypedHandle, type_path: &str, out: &mut Vec<u8>) -> Result<(), String> {
        assets::write_handle(self.world, handle, type_path, self.audience, out)
    }

    fn leave_out(&self, field: &'static str, type_path: &'static str) {
        let owner = self.owner;
        let text = format!(
            "the field {field} inside {owner} is left out of the demo, since reflection cannot see inside {type_path}; \
             give that type #[reflect(Serialize, Deserialize)], or the field #[reflect(ignore)]"
        );
        assets::warn_later(self.world, text);
    }
}

/// Writes a value that playback has made, to compare it with the demo's.
struct Viewer<'a>(&'a World);

impl write::Source for Viewer<'_> {
    fn write_handle(&self, handle: &UntypedHandle, _: &str, out: &mut Vec<u8>) -> Result<(), String> {
        assets::write_played_handle(self.0, handle, out)
    }

    fn leave_out(&self, _: &'static str, _: &'static str) {}
}

impl read::Target for Scene<'_> {
    fn map_entity(&mut self, entity: Entity) -> Entity {
        self.get_mapped(entity)
    }

    fn read_handle(&mut self, bytes: &[u8], asset: TypeId, handle: TypeId) -> Decoded<UntypedHandle> {
        assets::read_handle(self.world, bytes, asset, handle)
    }
}
