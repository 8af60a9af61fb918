//! Text on the map. Where two labels meet, the less important one fades.

use std::collections::BTreeMap;

use arena::PlayerId;
use bevy::{
    image::ImageSampler,
    prelude::*,
    text::{FontHinting, TextBounds, TextLayoutInfo},
};
use bevy_tickreel_viewer::ViewerFonts;

use crate::style;

/// A label fades over this many pixels as it nears another, where hiding it at once would flicker.
const FADE: f32 = 3.0;
/// Text is centred in a box this wide, so that its place does not depend on the measured width.
const BOX_WIDTH: f32 = 400.0;

/// What a label is about. It keeps one entity for as long as it lasts, so its text is laid out once.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    Player(PlayerId),
    Turn(u64, PlayerId),
}

pub struct Label {
    pub topic: Topic,
    pub text: String,
    /// The label's centre, in window coordinates.
    pub centre: Vec2,
    pub size: f32,
    pub bold: bool,
    pub color: Color,
}

/// This frame's labels, the most important first.
#[derive(Resource, Default)]
pub struct Labels(pub Vec<Label>);

/// Each label's opacity, which falls where it comes near a more important label.
fn opacities(labels: &[Label]) -> Vec<f32> {
    let mut placed: Vec<(&Label, f32, f32)> = Vec::with_capacity(labels.len());
    for label in labels {
        let (width, mut opacity) = (style::width(&label.text, label.size), label.color.alpha());
        for (other, other_width, other_opacity) in &placed {
            let across = (label.centre.x - other.centre.x).abs() - (width + other_width) / 2.0;
            let down = (label.centre.y - other.centre.y).abs() - (label.size + other.size) / 2.0;
            opacity *= 1.0 - other_opacity * (0.5 - across.max(down) / FADE).clamp(0.0, 1.0);
        }
        placed.push((label, width, opacity));
    }
    placed.into_iter().map(|(.., opacity)| opacity).collect()
}

pub fn show(
    mut commands: Commands,
    labels: Res<Labels>,
    fonts: Res<ViewerFonts>,
    camera: Single<&Camera, With<Camera2d>>,
    mut shown: Query<(Entity, &Topic, &mut Text2d, &mut TextFont, &mut TextColor, &mut Transform)>,
) {
    if !labels.is_changed() {
        return;
    }
    let pixels = camera.target_scaling_factor().unwrap_or(1.0);
    let mut unused: BTreeMap<_, _> = shown.iter().map(|(entity, topic, ..)| (*topic, entity)).collect();
    for (rank, (label, opacity)) in labels.0.iter().zip(opacities(&labels.0)).enumerate() {
        let face = if label.bold { &fonts.bold } else { &fonts.regular };
        let font = TextFont::from_font_size(label.size).with_font(face.clone());
        let color = TextColor(label.color.with_alpha(opacity));
        let top = ((label.centre - Vec2::Y * label.size * 0.6) * pixels).round() / pixels;
        // Each label gets its own depth, since labels of equal depth would be drawn in the order in which they were spawned.
        let transform = Transform::from_xyz(top.x, -top.y, 500.0 - rank as f32);

        match unused.remove(&label.topic).and_then(|entity| shown.get_mut(entity).ok()) {
            Some((_, _, mut old_text, mut old_font, mut old_color, mut old_transform)) => {
                if old_text.0 != label.text {
                    old_text.0.clone_from(&label.text);
                }
                old_font.set_if_neq(font);
                old_color.set_if_neq(color);
                old_transform.set_if_neq(transform);
            }
            None => {
                let centred = (TextLayout::justify(Justify::Center), TextBounds::new_horizontal(BOX_WIDTH));
                let style = (font, color, FontHinting::Enabled, bevy::sprite::Anchor::TOP_CENTER);
                commands.spawn((label.topic, Text2d::new(&label.text), centred, style, transform));
            }
        }
    }
    for entity in unused.into_values() {
        commands.entity(entity).despawn();
    }
}

/// Has every glyph copied from its atlas pixel for pixel. Otherwise it is blurred, loses a column without multisampling,
/// and comes out a shade different depending on where earlier text has left room for it in the atlas.
pub fn snap_glyphs(mut texts: Query<&mut TextLayoutInfo, Changed<TextLayoutInfo>>, mut images: ResMut<Assets<Image>>) {
    for mut text in &mut texts {
        for glyph in &mut text.bypass_change_detection().glyphs {
            let (half, atlas) = (glyph.atlas_info.rect.half_size(), glyph.atlas_info.texture);
            glyph.position = (glyph.position - half).round() + half;
            if images.get(atlas).is_some_and(|image| matches!(image.sampler, ImageSampler::Default))
                && let Some(mut image) = images.get_mut(atlas)
            {
                image.sampler = ImageSampler::nearest();
            }
        }
    }
}
