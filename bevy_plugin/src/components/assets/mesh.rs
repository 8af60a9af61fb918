//! The stored form of a mesh.
//!
//! The renderer panics or quits on a mesh whose parts disagree, so the server and the viewer both check it.

use std::borrow::Cow;

use bevy::asset::RenderAssetUsages;
use bevy_mesh::{
    Indices, Mesh, MeshAccessError, MeshVertexAttribute, MeshVertexAttributeId, PrimitiveTopology,
    VertexAttributeValues, VertexFormat,
};
use serde::{Deserialize, Serialize};

/// The most attributes that a graphics device must support.
const ATTRIBUTES_MAX: usize = 16;

const BUILT_IN: [MeshVertexAttribute; 6] = [
    Mesh::ATTRIBUTE_POSITION,
    Mesh::ATTRIBUTE_NORMAL,
    Mesh::ATTRIBUTE_UV_0,
    Mesh::ATTRIBUTE_UV_1,
    Mesh::ATTRIBUTE_TANGENT,
    Mesh::ATTRIBUTE_COLOR,
];

#[derive(Serialize, Deserialize)]
pub struct StoredMesh<'a> {
    topology: PrimitiveTopology,
    attributes: Vec<(MeshVertexAttributeId, Cow<'a, VertexAttributeValues>)>,
    indices: Option<Cow<'a, Indices>>,
}

impl<'a> StoredMesh<'a> {
    /// The mesh's stored form, or `None` if it has nothing to draw.
    pub fn new(mesh: &'a Mesh, bytes_max: usize) -> Result<Option<Self>, String> {
        let gone = |_| "its data is only in the render world; give it RenderAssetUsages::MAIN_WORLD".to_owned();
        let attributes = mesh.try_attributes().map_err(gone)?;
        let stored = Self {
            topology: mesh.primitive_topology(),
            attributes: attributes.map(|(attribute, values)| (attribute.id, Cow::Borrowed(values))).collect(),
            indices: mesh.try_indices_option().map_err(gone)?.map(Cow::Borrowed),
        };
        // Refused before it is encoded, which would hold up the tick.
        let bytes: usize = stored.attributes.iter().map(|(_, values)| values.get_bytes().len()).sum();
        if bytes > bytes_max {
            return Err(format!("it takes over {bytes_max} bytes; load it from a file"));
        }
        if stored.is_empty() { Ok(None) } else { stored.check().map(|()| Some(stored)) }
    }

    pub fn into_mesh(self) -> Result<Mesh, String> {
        self.check()?;
        let mut mesh = Mesh::new(self.topology, RenderAssetUsages::default());
        for (id, values) in self.attributes {
            mesh.insert_attribute(attribute(id, &values)?, values.into_owned());
        }
        if let Some(indices) = self.indices {
            mesh.insert_indices(indices.into_owned());
        }
        Ok(mesh)
    }

    fn is_empty(&self) -> bool {
        self.attributes.iter().all(|(_, values)| values.is_empty())
            || self.indices.as_ref().is_some_and(|indices| indices.is_empty())
    }

    fn check(&self) -> Result<(), String> {
        let positions = self.attributes.iter().find(|(id, _)| *id == Mesh::ATTRIBUTE_POSITION.id);
        let positions = positions.and_then(|(_, values)| values.as_float3()).ok_or("it has no 3D positions")?;
        if self.is_empty() || !positions.as_flattened().iter().all(|number| number.is_finite()) {
            return Err("it is empty, or a position is not finite".into());
        }
        if self.attributes.len() > ATTRIBUTES_MAX || !self.attributes.is_sorted_by(|a, b| a.0 < b.0) {
            return Err(format!("its attributes are out of order, or more than {ATTRIBUTES_MAX}"));
        }
        for (id, values) in &self.attributes {
            attribute(*id, values)?;
            if values.len() != positions.len() {
                return Err("its attributes differ in length".into());
            }
        }
        // In a strip, the highest index starts a new strip.
        let restart = self.indices.as_deref().filter(|_| self.topology.is_strip()).map(|indices| match indices {
            Indices::U16(_) => u16::MAX as usize,
            Indices::U32(_) => u32::MAX as usize,
        });
        let mut indices = self.indices.iter().flat_map(|indices| indices.iter());
        if indices.any(|index| index >= positions.len() && Some(index) != restart) {
            return Err("an index is past its last vertex".into());
        }
        Ok(())
    }
}

pub fn has_morph_targets(mesh: &Mesh) -> bool {
    /// `Mesh` has a method of this name only with Bevy's morph feature, and Rust then prefers it to this one.
    #[allow(dead_code)]
    trait WithoutMorph {
        fn try_has_morph_targets(&self) -> Result<bool, MeshAccessError> {
            Ok(false)
        }
    }
    impl WithoutMorph for Mesh {}

    mesh.try_has_morph_targets().unwrap_or(false)
}

/// The attribute with this id, if `values` can be its values.
fn attribute(id: MeshVertexAttributeId, values: &VertexAttributeValues) -> Result<MeshVertexAttribute, String> {
    use VertexFormat::{Float64, Float64x2, Float64x3, Float64x4};

    if id == Mesh::ATTRIBUTE_JOINT_INDEX.id || id == Mesh::ATTRIBUTE_JOINT_WEIGHT.id {
        return Err("it is skinned".into());
    }
    let format = VertexFormat::from(values);
    // Shaders find an attribute by its id. Its name is only for messages.
    let custom = MeshVertexAttribute { name: "Recorded", id, format };
    let attribute = BUILT_IN.into_iter().find(|known| known.id == id).unwrap_or(custom);
    let is_portable = format.size().is_multiple_of(4) && !matches!(format, Float64 | Float64x2 | Float64x3 | Float64x4);
    if attribute.format == format && is_portable {
        Ok(attribute)
    } else {
        Err(format!("an attribute cannot have the format {format:?}"))
    }
}
