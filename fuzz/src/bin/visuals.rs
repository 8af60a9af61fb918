//! Any reflected value, handle, mesh or image. Their readers are taken in here, so that no input needs an `App`.
//!
//! It needs the `window` feature, which builds Bevy's renderer.

#![no_main]
// The modules also have the server's side. The `cfg`s are the plugin's features, and one in the derive of `Reflect`.
#![allow(dead_code, unexpected_cfgs)]

#[path = "../../../bevy_plugin/src/components/assets/image.rs"]
mod image;
#[path = "../../../bevy_plugin/src/components/visuals/limits.rs"]
mod limits;
#[path = "../../../bevy_plugin/src/components/assets/link.rs"]
mod link;
#[path = "../../../bevy_plugin/src/components/reflect/merge.rs"]
mod merge;
#[path = "../../../bevy_plugin/src/components/assets/mesh.rs"]
mod mesh;
#[path = "../../../bevy_plugin/src/components/reflect/read.rs"]
mod read;
#[path = "../../../bevy_plugin/src/components/reflect/shape.rs"]
mod shape;
#[path = "../../../bevy_plugin/src/components/wire/read.rs"]
mod wire;
#[path = "../../../bevy_plugin/src/components/reflect/write.rs"]
mod write;

mod components {
    pub(crate) use crate::wire;
}

use std::{
    any::TypeId,
    collections::{BTreeMap, HashSet},
    path::Component,
    sync::LazyLock,
};

use bevy::{asset::UntypedHandle, prelude::*};
use libfuzzer_sys::fuzz_target;
use tickreel_player::from_msgpack;

use self::{link::Link, shape::Shapes};

/// A type with every kind of shape.
#[derive(Reflect)]
#[reflect(no_field_bounds)]
enum Value {
    Unit,
    Pair(i8, (Entity, String)),
    Fields { list: Vec<Value>, maybe: Option<Option<u8>>, array: [Vec2; 2] },
    Map(BTreeMap<u8, Value>),
    Set(HashSet<u8>),
    Sprite(Sprite),
    Font(TextFont),
    Nodes(Vec<Node>),
    Name(Name),
}

static SHAPES: LazyLock<Shapes> = LazyLock::new(|| Shapes::of::<Value>(None, true));

/// Stands in for a world that has no assets.
struct Empty;

impl read::Target for Empty {
    fn map_entity(&mut self, entity: Entity) -> Entity {
        entity
    }

    fn read_handle(&mut self, _: &[u8], asset: TypeId, _: TypeId) -> Result<UntypedHandle, String> {
        Ok(UntypedHandle::default_for_type(asset))
    }
}

impl write::Source for Empty {
    fn write_handle(&self, _: &UntypedHandle, _: &str, out: &mut Vec<u8>) -> Result<(), String> {
        out.push(0);
        Ok(())
    }

    fn leave_out(&self, field: &'static str, _: &'static str) {
        panic!("{field} is left out");
    }
}

fuzz_target!(|bytes: &[u8]| {
    let read = |bytes: &[u8]| read::read::<Value>(&SHAPES, bytes, &mut Empty);
    // What follows the first value is a second, which then changes the first in place.
    let mut rest = bytes;
    if let Some(Ok(mut value)) = wire::take_value(&mut rest).map(read) {
        match &value {
            Value::Sprite(sprite) => drop(limits::sprite(sprite)),
            Value::Font(font) => drop(limits::font(font)),
            Value::Nodes(nodes) => nodes.iter().for_each(|node| drop(limits::node(node))),
            _ => {}
        }
        if let Ok(mut new) = read(rest) {
            merge::merge(&SHAPES, 0, &mut value, &mut new);
        }
        write::write(&SHAPES, &value, &Empty, &mut Vec::new()).unwrap();
    }

    if let Ok(Link::Path(text)) = from_msgpack(bytes)
        && let Ok(path) = link::parse_path(&text)
        && link::is_inside_game(&path)
    {
        assert!(path.path().components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)));
    }
    if let Ok(Ok(mesh)) = from_msgpack(bytes).map(mesh::StoredMesh::into_mesh) {
        assert_eq!(mesh.create_packed_vertex_buffer_data().len() % mesh.count_vertices(), 0);
    }
    if let Ok(Ok(image)) = from_msgpack(bytes).map(image::StoredImage::into_image) {
        assert!(image.pixel_bytes(UVec3::new(image.width() - 1, image.height() - 1, 0)).is_ok());
    }
});
