//! Shrinks a window's pixels and encodes them as a JPEG.

use bevy_render::render_resource::TextureFormat;
use half::f16;
use jpeg_encoder::{ColorType, Encoder};

/// A JPEG quality at which a game's larger text stays readable in a few dozen kilobytes.
const QUALITY: u8 = 60;
/// How many pixels across and down are averaged for one of the JPEG's. It bounds the work for a very large window.
const SAMPLES_MAX: usize = 3;

/// A window's pixels as the renderer has drawn them, row by row from the top.
pub struct Picture {
    pub width: usize,
    pub height: usize,
    pub format: TextureFormat,
    pub bytes: Vec<u8>,
}

/// Reads the red, green and blue of the pixel at the start of a slice, as a display shows them.
type ReadPixel = fn(&[u8]) -> [u8; 3];

impl Picture {
    /// Returns `None` if nothing was drawn, as when the window was hidden in that frame.
    pub fn to_jpeg(&self, side_max: u16) -> Result<Option<Vec<u8>>, String> {
        let Self { width, height, format, ref bytes } = *self;
        let (pixel_bytes, read) = layout(format).ok_or_else(|| format!("the format {format:?} is not supported"))?;
        if width.checked_mul(height).and_then(|pixels| pixels.checked_mul(pixel_bytes)) != Some(bytes.len()) {
            return Err(format!("{} bytes are not {width}x{height} pixels of {format:?}", bytes.len()));
        }
        // Even a black frame has an alpha.
        if bytes.iter().all(|byte| *byte == 0) {
            return Ok(None);
        }
        let longer = width.max(height);
        let shrunk = |side: usize| (side * longer.min(side_max.into()) / longer).max(1);
        let (columns, rows) = (samples(width, shrunk(width)), samples(height, shrunk(height)));
        let mut rgb = Vec::with_capacity(3 * columns.len() * rows.len());
        for ys in &rows {
            for xs in &columns {
                let mut sum = [0; 3];
                for y in ys {
                    for x in xs {
                        let [red, green, blue] = read(&bytes[(y * width + x) * pixel_bytes..]);
                        sum = [sum[0] + red as usize, sum[1] + green as usize, sum[2] + blue as usize];
                    }
                }
                let count = xs.len() * ys.len();
                rgb.extend_from_slice(&[(sum[0] / count) as u8, (sum[1] / count) as u8, (sum[2] / count) as u8]);
            }
        }
        let mut jpeg = Vec::new();
        // Neither side is over `side_max`, so the casts lose nothing.
        let encoded =
            Encoder::new(&mut jpeg, QUALITY).encode(&rgb, columns.len() as u16, rows.len() as u16, ColorType::Rgb);
        encoded.map_err(|error| error.to_string())?;
        Ok(Some(jpeg))
    }
}

/// For each pixel along a shrunk side, the pixels of the `whole` side that are averaged for it.
fn samples(whole: usize, shrunk: usize) -> Vec<Vec<usize>> {
    let covered = |index: usize| index * whole / shrunk..(index + 1) * whole / shrunk;
    (0..shrunk).map(covered).map(|range| range.clone().step_by(range.len().div_ceil(SAMPLES_MAX)).collect()).collect()
}

/// The bytes of a pixel and how to read it, for each format that a window's surface can have. Alpha is ignored.
fn layout(format: TextureFormat) -> Option<(usize, ReadPixel)> {
    Some(match format {
        TextureFormat::Rgba8Unorm | TextureFormat::Rgba8UnormSrgb => (4, |pixel| [pixel[0], pixel[1], pixel[2]]),
        TextureFormat::Bgra8Unorm | TextureFormat::Bgra8UnormSrgb => (4, |pixel| [pixel[2], pixel[1], pixel[0]]),
        TextureFormat::Rgb10a2Unorm => (4, |pixel| {
            let bits = u32::from_le_bytes([pixel[0], pixel[1], pixel[2], pixel[3]]);
            // The highest eight of each colour's ten bits.
            [2, 12, 22].map(|shift| (bits >> shift) as u8)
        }),
        TextureFormat::Rgba16Unorm => (8, |pixel| [pixel[1], pixel[3], pixel[5]]),
        TextureFormat::Rgba16Float => {
            (8, |pixel| [0, 2, 4].map(|at| to_srgb(f16::from_le_bytes([pixel[at], pixel[at + 1]]).to_f32())))
        }
        _ => return None,
    })
}

/// Converts the linear light of an HDR surface. Whatever is brighter than white becomes white.
fn to_srgb(linear: f32) -> u8 {
    let encoded = if linear <= 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 };
    // The cast clamps, and makes 0 of what is not a number.
    (encoded * 255.0).round() as u8
}
