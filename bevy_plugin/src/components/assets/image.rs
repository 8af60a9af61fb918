//! The stored form of an image.
//!
//! The renderer panics or quits on an image that the graphics device refuses. So only what any device takes for a
//! sprite or a material is stored, and the server and the viewer both check that.

use bevy::{
    asset::RenderAssetUsages,
    image::{Image, ImageAddressMode, ImageFilterMode, ImageSampler, ImageSamplerDescriptor},
    render::render_resource::{Extent3d, TextureDimension, TextureFormat, TextureSampleType},
};
use serde::{Deserialize, Serialize, Serializer};

/// The longest side that wgpu's default limits allow.
const SIDE_MAX: u32 = 8192;

#[derive(Serialize, Deserialize)]
pub struct StoredImage<'a> {
    width: u32,
    height: u32,
    format: TextureFormat,
    mip_levels: u32,
    sampler: ImageSampler,
    #[serde(serialize_with = "as_binary")]
    data: &'a [u8],
}

fn as_binary<S: Serializer>(data: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(data)
}

impl<'a> StoredImage<'a> {
    pub fn new(image: &'a Image, bytes_max: usize) -> Result<Self, String> {
        let gone = "its pixels are only in the render world; unless it is drawn there, give it \
                    RenderAssetUsages::MAIN_WORLD";
        let (data, texture) = (image.data.as_deref().ok_or(gone)?, &image.texture_descriptor);
        if data.len() > bytes_max {
            return Err(format!("it takes over {bytes_max} bytes; load it from a file"));
        }
        if texture.dimension != TextureDimension::D2 || texture.size.depth_or_array_layers != 1 {
            return Err("it is not a 2D image with one layer".into());
        }
        let stored = Self {
            width: texture.size.width,
            height: texture.size.height,
            format: texture.format,
            mip_levels: texture.mip_level_count,
            sampler: image.sampler.clone(),
            data,
        };
        stored.check().map(|()| stored)
    }

    pub fn into_image(self) -> Result<Image, String> {
        self.check()?;
        let mut image = Image::new_uninit(self.size(), TextureDimension::D2, self.format, RenderAssetUsages::default());
        image.texture_descriptor.mip_level_count = self.mip_levels;
        image.data = Some(self.data.to_vec());
        image.sampler = self.sampler;
        Ok(image)
    }

    fn size(&self) -> Extent3d {
        Extent3d { width: self.width, height: self.height, depth_or_array_layers: 1 }
    }

    fn check(&self) -> Result<(), String> {
        let Self { width, height, format, mip_levels, .. } = *self;
        let is_portable = format.required_features().is_empty()
            && format.sample_type(None, None) == Some(TextureSampleType::Float { filterable: true });
        let pixel_bytes = format.block_copy_size(None).filter(|_| is_portable);
        let pixel_bytes = pixel_bytes.ok_or_else(|| format!("not every device can draw its format, {format:?}"))?;
        let sides = 1..=SIDE_MAX;
        if !sides.contains(&width) || !sides.contains(&height) {
            return Err(format!("each of its sides must have 1 to {SIDE_MAX} pixels"));
        }
        if !(1..=self.size().max_mips(TextureDimension::D2)).contains(&mip_levels) {
            return Err(format!("it cannot have {mip_levels} mip levels"));
        }
        let pixels = |level: u32| u64::from((width >> level).max(1) * (height >> level).max(1));
        let bytes = (0..mip_levels).map(pixels).sum::<u64>() * u64::from(pixel_bytes);
        if bytes != self.data.len() as u64 {
            return Err("its data does not fit its size".into());
        }
        match &self.sampler {
            ImageSampler::Descriptor(sampler) if !is_portable_sampler(sampler) => {
                Err("not every device can use its sampler".into())
            }
            _ => Ok(()),
        }
    }
}

fn is_portable_sampler(sampler: &ImageSamplerDescriptor) -> bool {
    let modes = [sampler.address_mode_u, sampler.address_mode_v, sampler.address_mode_w];
    let is_linear = [sampler.mag_filter, sampler.min_filter, sampler.mipmap_filter] == [ImageFilterMode::Linear; 3];
    (0.0..=sampler.lod_max_clamp).contains(&sampler.lod_min_clamp)
        && (sampler.anisotropy_clamp == 1 || sampler.anisotropy_clamp > 1 && is_linear)
        && !modes.contains(&ImageAddressMode::ClampToBorder)
        && sampler.border_color.is_none()
        && sampler.compare.is_none()
        // A label goes to the graphics driver as a C string.
        && sampler.label.as_ref().is_none_or(|label| !label.contains('\0'))
}
