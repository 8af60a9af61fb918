//! Bevy's own types of assets: meshes, images, atlas layouts and materials.

use bevy::{
    asset::{AssetEventSystems, RenderAssetUsages},
    prelude::*,
};

use super::{
    ASSET_BYTES_MAX, ENTRY_BYTES, TOTAL_BYTES_MAX, add_type,
    image::StoredImage,
    mesh::{self, StoredMesh},
    types::Copies,
    warn_later,
};
use crate::{
    Codec, Recording,
    components::{
        codec::Form,
        reflect::Reflected,
        stage::Scene,
        wire::{Decoded, read_value, write_value},
    },
};

pub fn add(app: &mut App) {
    add_type(app, "mesh", Codec::<Mesh>::of(Checked));
    add_type(app, "image", Codec::<Image>::of(Checked));
    add_type(app, "atlas-layout", Codec::<TextureAtlasLayout>::of(Reflected::new(false, check_layout)));
    add_type(app, "color-material", Codec::<ColorMaterial>::reflect());
    #[cfg(feature = "pbr")]
    add_type(app, "standard-material", Codec::of(standard::Standard::new()));
    app.insert_resource(Copies::<Mesh>(default())).insert_resource(Copies::<Image>(default()));
    let copy = (copy_render_only::<Mesh>, copy_render_only::<Image>).run_if(resource_exists::<Recording>);
    app.add_systems(PostUpdate, copy.after(AssetEventSystems).ambiguous_with_all());
}

/// Bevy subtracts the corners of a rectangle, which panics in a debug build if they are swapped.
fn check_layout(layout: &TextureAtlasLayout) -> Decoded<()> {
    let is_valid = layout.textures.iter().all(|rect| rect.min.cmple(rect.max).all());
    if is_valid { Ok(()) } else { Err("a rectangle has a negative size".into()) }
}

/// The form of meshes and images.
struct Checked;

impl Form<Mesh> for Checked {
    fn write(&self, mesh: &Mesh, world: &World, out: &mut Vec<u8>) -> Result<(), String> {
        if mesh::has_morph_targets(mesh) {
            warn_later(world, "a mesh's morph targets are left out of the demo; load the mesh from a file".into());
        }
        StoredMesh::new(mesh, ASSET_BYTES_MAX)?.map_or(Ok(()), |stored| write_value(&stored, out))
    }

    fn read(&self, bytes: &[u8], _: &mut Scene) -> Decoded<Mesh> {
        read_value::<StoredMesh>(bytes)?.into_mesh()
    }
}

impl Form<Image> for Checked {
    fn write(&self, image: &Image, _: &World, out: &mut Vec<u8>) -> Result<(), String> {
        write_value(&StoredImage::new(image, ASSET_BYTES_MAX)?, out)
    }

    fn read(&self, bytes: &[u8], _: &mut Scene) -> Decoded<Image> {
        tickreel_player::from_msgpack::<StoredImage>(bytes).map_err(|error| error.to_string())?.into_image()
    }
}

/// An asset whose data the renderer takes at the end of the frame, unless it has `RenderAssetUsages::MAIN_WORLD`.
trait Extracted: Asset + Clone {
    fn usage(&self) -> RenderAssetUsages;

    /// The size of its data, or `None` if that has been taken.
    fn data_bytes(&self) -> Option<usize>;
}

impl Extracted for Mesh {
    fn usage(&self) -> RenderAssetUsages {
        self.asset_usage
    }

    fn data_bytes(&self) -> Option<usize> {
        let vertices: usize = self.try_attributes().ok()?.map(|(_, values)| values.get_bytes().len()).sum();
        Some(vertices + self.try_indices_option().ok()?.map_or(0, |indices| size_of::<u32>() * indices.len()))
    }
}

impl Extracted for Image {
    fn usage(&self) -> RenderAssetUsages {
        self.asset_usage
    }

    fn data_bytes(&self) -> Option<usize> {
        self.data.as_ref().map(Vec::len)
    }
}

/// Copies the assets without a path whose data is about to be taken, as far as the limits allow. A game often makes them
/// at startup, before any tick can show that a recorded entity uses them.
fn copy_render_only<A: Extracted>(
    mut events: If<MessageReader<AssetEvent<A>>>,
    assets: If<Res<Assets<A>>>,
    server: If<Res<AssetServer>>,
    mut copies: ResMut<Copies<A>>,
    mut total: Local<usize>,
) {
    let size =
        |asset: &A| asset.data_bytes().filter(|bytes| *bytes <= ASSET_BYTES_MAX).map(|bytes| ENTRY_BYTES + bytes);
    for event in events.read() {
        let (AssetEvent::Added { id } | AssetEvent::Modified { id } | AssetEvent::Removed { id }) = *event else {
            continue;
        };
        *total -= copies.0.remove(&id).as_ref().and_then(size).unwrap_or(0);
        if let Some(asset) = assets.get(id).filter(|asset| !asset.usage().contains(RenderAssetUsages::MAIN_WORLD))
            && let Some(size) = size(asset).filter(|size| *total + size <= TOTAL_BYTES_MAX)
            && server.get_path(id).is_none()
        {
            *total += size;
            copies.0.insert(id, asset.clone());
        }
    }
}

#[cfg(feature = "pbr")]
mod standard {
    use bevy::render::render_resource::Face;

    use super::*;

    /// A `StandardMaterial` with its `cull_mode`, which reflection ignores.
    #[derive(Reflect)]
    #[reflect(no_auto_register)]
    struct Stored {
        material: StandardMaterial,
        cull_mode: CullMode,
    }

    #[derive(Reflect)]
    #[reflect(no_auto_register)]
    enum CullMode {
        None,
        Front,
        Back,
    }

    pub struct Standard(Reflected<Stored>);

    impl Standard {
        pub fn new() -> Self {
            Self(Reflected::new(true, |_| Ok(())))
        }
    }

    impl Form<StandardMaterial> for Standard {
        fn write(&self, material: &StandardMaterial, world: &World, out: &mut Vec<u8>) -> Result<(), String> {
            let cull_mode = match material.cull_mode {
                None => CullMode::None,
                Some(Face::Front) => CullMode::Front,
                Some(Face::Back) => CullMode::Back,
            };
            self.0.write(&Stored { material: material.clone(), cull_mode }, world, out)
        }

        fn read(&self, bytes: &[u8], scene: &mut Scene) -> Decoded<StandardMaterial> {
            let Stored { material, cull_mode } = self.0.read(bytes, scene)?;
            let cull_mode = match cull_mode {
                CullMode::None => None,
                CullMode::Front => Some(Face::Front),
                CullMode::Back => Some(Face::Back),
            };
            Ok(StandardMaterial { cull_mode, ..material })
        }
    }
}
