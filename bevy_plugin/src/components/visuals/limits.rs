//! Refuses values from a demo that are a few bytes long, but would have Bevy allocate without bound or panic.

use bevy::{prelude::*, reflect::structs::GetField, sprite::SliceScaleMode};

use crate::components::wire::Decoded;

/// Bevy draws each glyph into an image at the font's size, and itself warns from this size on.
const FONT_PIXELS_MAX: f32 = 1000.0;
/// The most pixels on a side of a tiled sprite, at a stretch of 1. Bevy makes a slice for each tile.
const TILED_PIXELS_MAX: f32 = 16_384.0;
/// The most rows or columns of a grid. The layout has a cell for each pair, and counts them in 16 bits.
const GRID_TRACKS_MAX: usize = 1000;

pub fn font(font: &TextFont) -> Decoded<()> {
    // The size in a 4K window with Bevy's default font size.
    let pixels = font.font_size.eval(Vec2::new(3840.0, 2160.0), 20.0);
    if pixels <= FONT_PIXELS_MAX { Ok(()) } else { Err(format!("a font is larger than {FONT_PIXELS_MAX} pixels")) }
}

pub fn sprite(sprite: &Sprite) -> Decoded<()> {
    let stretch_of = |mode| if let SliceScaleMode::Tile { stretch_value } = mode { Some(stretch_value) } else { None };
    let stretches = match &sprite.image_mode {
        SpriteImageMode::Tiled { stretch_value, .. } => [Some(*stretch_value), None],
        SpriteImageMode::Sliced(slicer) => [slicer.center_scale_mode, slicer.sides_scale_mode].map(stretch_of),
        SpriteImageMode::Auto | SpriteImageMode::Scale(_) => [None, None],
    };
    let size = sprite.custom_size.or(sprite.rect.map(|rect| rect.size())).unwrap_or(Vec2::ONE);
    let fits = |stretch: f32| (size.abs() / stretch.clamp(0.001, 1.0)).cmple(Vec2::splat(TILED_PIXELS_MAX)).all();
    if stretches.into_iter().flatten().all(fits) {
        Ok(())
    } else {
        Err(format!("a tiled sprite is larger than {TILED_PIXELS_MAX} pixels"))
    }
}

pub fn node(node: &Node) -> Decoded<()> {
    let tracks = |template: &[RepeatedGridTrack]| template.iter().map(track_count).sum();
    let reach = |place: GridPlacement| {
        let lines = [place.get_start(), place.get_end()].map(|line| line.unwrap_or(0).unsigned_abs());
        usize::from(lines[0].max(lines[1]).max(place.get_span().unwrap_or(0)))
    };
    let counts = [
        tracks(&node.grid_template_rows),
        tracks(&node.grid_template_columns),
        reach(node.grid_row),
        reach(node.grid_column),
    ];
    if counts.iter().all(|count| *count <= GRID_TRACKS_MAX) {
        Ok(())
    } else {
        Err(format!("a grid has more than {GRID_TRACKS_MAX} rows or columns"))
    }
}

/// The number of tracks that a part of a grid's template stands for. Its fields are private, but reflected.
fn track_count(part: &RepeatedGridTrack) -> usize {
    let tracks =
        part.field("tracks").and_then(|tracks| tracks.reflect_ref().as_list().ok()).map_or(1, |list| list.len());
    match part.get_field("repetition") {
        Some(GridTrackRepetition::Count(count)) => usize::from(*count) * tracks,
        _ => tracks,
    }
}

#[cfg(feature = "pbr")]
pub fn cascades(config: &bevy::light::CascadeShadowConfig) -> Decoded<()> {
    /// Bevy works out each cascade for each view, and draws at most four.
    const CASCADES_MAX: usize = 16;
    if (1..=CASCADES_MAX).contains(&config.bounds.len()) {
        Ok(())
    } else {
        Err(format!("a light must have 1 to {CASCADES_MAX} shadow cascades"))
    }
}
