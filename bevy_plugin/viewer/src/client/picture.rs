//! Decodes the client's screenshot at the playhead in the background, one at a time.

use std::sync::Arc;

use bevy::{
    asset::RenderAssetUsages,
    image::ImageSampler,
    prelude::*,
    render::render_resource::{Extent3d, TextureDimension, TextureFormat},
};
use bevy_tickreel::{Playback, player::client::SCREENSHOT_SIDE_MAX};
use tickreel_review::client::Shot;
use zune_jpeg::{
    JpegDecoder,
    zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions},
};

use super::{recording::Recording, view::ClientView};
use crate::{
    job::{self, Job},
    state::ViewerState,
};

#[derive(Resource, Default)]
pub(crate) struct Picture {
    /// The screenshot to draw. While the next one is being decoded, this is still the one before it.
    pub decoded: Option<Decoded>,
    recording: Option<Arc<Recording>>,
    job: Option<Job<(usize, Shot, Result<Image, String>)>>,
}

pub(crate) struct Decoded {
    /// The screenshot's index among those on the timeline.
    pub index: usize,
    pub shot: Shot,
    /// The image with its size in pixels, or why there is none.
    pub image: Result<(Handle<Image>, UVec2), String>,
}

impl Picture {
    pub fn is_busy(&self) -> bool {
        self.job.is_some()
    }
}

pub(super) fn follow(
    playback: Res<Playback>,
    state: Res<ViewerState>,
    mut view: ResMut<ClientView>,
    mut picture: ResMut<Picture>,
    mut images: ResMut<Assets<Image>>,
) {
    let now = view.playhead(&playback);
    let wanted = view.shot_at(now).filter(|_| !view.is_folded && !state.hidden);
    // Once the playhead has left the chosen screenshot, its tick shows the same one by any way of getting there.
    if view.chosen_shot.is_some() && view.chosen_shot != wanted.map(|(index, _)| index) {
        view.chosen_shot = None;
    }
    let recording = view.placed.as_ref().map(|placed| placed.recording.clone());
    if recording.as_ref().map(Arc::as_ptr) != picture.recording.as_ref().map(Arc::as_ptr) {
        *picture = Picture { recording: recording.clone(), ..default() };
    }
    if let Some((index, shot, image)) = Job::poll(&mut picture.job) {
        let image = image.map(|image| (image.size(), images.add(image))).map(|(size, handle)| (handle, size));
        picture.decoded = Some(Decoded { index, shot, image });
    }
    let Some(((index, shot), recording)) = wanted.zip(recording) else {
        picture.decoded = None;
        return;
    };
    if picture.decoded.as_ref().is_some_and(|decoded| (decoded.index, decoded.shot) == (index, shot)) {
        return;
    }
    // Keeping the previous screenshot for a moment avoids a flicker during play. After a seek it would mislead.
    picture.decoded.take_if(|decoded| decoded.index + 1 != index);
    if picture.job.is_none() {
        picture.job = Some(Job::spawn(async move |worker| {
            let jpeg = job::with_blocking_reads(|| shot.jpeg(&recording.demo)).await;
            worker.publish((index, shot, jpeg.and_then(|jpeg| decode(&jpeg))));
        }));
    }
}

fn decode(jpeg: &[u8]) -> Result<Image, String> {
    // Strict, because otherwise the decoder fills in what is damaged, and that would pass for what the player saw.
    let options = DecoderOptions::default()
        .set_strict_mode(true)
        .set_max_width(SCREENSHOT_SIDE_MAX.into())
        .set_max_height(SCREENSHOT_SIDE_MAX.into())
        .jpeg_set_out_colorspace(ColorSpace::RGBA);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(jpeg), options);
    let pixels =
        decoder.decode().map_err(|error| format!("the screenshot is damaged: {}", error.to_string().trim()))?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    if pixels.is_empty() || pixels.len() != width * height * 4 {
        return Err("the screenshot has no pixels in a form that can be shown".into());
    }
    let size = Extent3d { width: width as u32, height: height as u32, depth_or_array_layers: 1 };
    let format = TextureFormat::Rgba8UnormSrgb;
    let image = Image::new(size, TextureDimension::D2, pixels, format, RenderAssetUsages::default());
    // A game of pixel art makes "nearest" the default, which would drop most of a small copy's detail.
    Ok(Image { sampler: ImageSampler::linear(), ..image })
}
