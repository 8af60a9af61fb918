//! Strips along the time axis. They are painted as images, because a long demo has more marks than a UI can have nodes.

use std::ops::{Range, RangeInclusive};

use bevy::{
    asset::RenderAssetUsages,
    prelude::*,
    render::render_resource::{Extent3d, TextureDimension, TextureFormat},
};
use bevy_tickreel::Playback;

use super::theme;
use crate::{axis::share, integrity::Integrity, schedule::Show, survey::Survey};

/// What a strip shows.
#[derive(Component, Clone, Copy, PartialEq)]
pub enum Strip {
    Marks,
    /// Gaps, withheld ranges and damage.
    Absences,
    /// The activity of the channel with this index in the survey.
    Lane(usize),
}

/// A strip that fills `node`.
pub fn strip(strip: Strip, node: Node, images: &mut Assets<Image>) -> impl Bundle + use<> {
    let image = ImageNode::new(images.add(Canvas::new(UVec2::ONE).into_image())).with_mode(NodeImageMode::Stretch);
    (strip, image, Node { position_type: PositionType::Absolute, width: percent(100), ..node }, Pickable::IGNORE)
}

pub(super) fn plugin(app: &mut App) {
    app.add_systems(Update, repaint.in_set(Show::Finish));
}

pub struct Canvas {
    size: UVec2,
    pixels: Vec<u8>,
}

impl Canvas {
    pub fn new(size: UVec2) -> Self {
        Self { size, pixels: vec![0; size.element_product() as usize * 4] }
    }

    /// Fills a rectangle, clipped to the canvas.
    pub fn fill(&mut self, columns: Range<u32>, rows: Range<u32>, colour: [u8; 4]) {
        let (pixels, _) = self.pixels.as_chunks_mut::<4>();
        let (left, right) = (columns.start.min(self.size.x) as usize, columns.end.min(self.size.x) as usize);
        for row in rows.start..rows.end.min(self.size.y) {
            pixels[(row * self.size.x) as usize..][left..right.max(left)].fill(colour);
        }
    }

    pub fn into_image(self) -> Image {
        let size = Extent3d { width: self.size.x, height: self.size.y, depth_or_array_layers: 1 };
        Image::new(size, TextureDimension::D2, self.pixels, TextureFormat::Rgba8UnormSrgb, RenderAssetUsages::default())
    }

    fn column(&self, ticks: &RangeInclusive<u64>, tick: u64) -> u32 {
        (share(ticks, tick) * f64::from(self.size.x - 1)).round() as u32
    }

    /// The columns of `part`, widened to `width` so that one tick still shows.
    fn columns(&self, ticks: &RangeInclusive<u64>, part: RangeInclusive<u64>, width: u32) -> Range<u32> {
        let left = self.column(ticks, *part.start()).saturating_sub(width / 2).min(self.size.x.saturating_sub(width));
        left..(self.column(ticks, *part.end()) + 1).max(left + width)
    }
}

fn bytes(colour: Color) -> [u8; 4] {
    colour.to_srgba().to_u8_array()
}

fn repaint(
    playback: Res<Playback>,
    survey: Res<Survey>,
    integrity: Res<Integrity>,
    strips: Query<(&Strip, &ImageNode, &ComputedNode)>,
    mut images: ResMut<Assets<Image>>,
    mut damaged_tick: Local<Option<u64>>,
) {
    let Some(ticks) = playback.demo().and_then(|demo| demo.ticks()) else { return };
    let damage_moved = *damaged_tick != integrity.finding.damaged_tick;
    *damaged_tick = integrity.finding.damaged_tick;
    for (strip, image, node) in &strips {
        // A hidden strip shrinks to a pixel, and so is painted afresh when it shows again.
        let size = node.size().as_uvec2().clamp(UVec2::ONE, UVec2::splat(8192));
        let resized = images.get(&image.image).is_none_or(|image| image.size() != size);
        if !(resized || survey.is_changed() || damage_moved) {
            continue;
        }
        let mut canvas = Canvas::new(size);
        // Physical pixels to a logical one.
        let unit = node.inverse_scale_factor().recip().round().max(1.0) as u32;
        match strip {
            Strip::Marks => paint_marks(&mut canvas, &survey, &ticks, unit),
            Strip::Absences => paint_absences(&mut canvas, &survey, &ticks, *damaged_tick, unit),
            Strip::Lane(number) => paint_lane(&mut canvas, &survey, &ticks, *number, unit),
        }
        if let Some(mut image) = images.get_mut(&image.image) {
            *image = canvas.into_image();
        }
    }
}

/// Rare kinds are taller and lie on top, so that one ban shows among a thousand kills.
fn paint_marks(canvas: &mut Canvas, survey: &Survey, ticks: &RangeInclusive<u64>, unit: u32) {
    let colours = theme::mark_kinds(survey.kinds.iter().map(|kind| &*kind.name));
    let mut kinds: Vec<usize> = (0..survey.kinds.len()).collect();
    kinds.sort_by_key(|kind| std::cmp::Reverse(survey.kinds[*kind].count));
    for kind in kinds {
        let crowded = survey.kinds[kind].count as u32 * 40 * unit > canvas.size.x;
        let (width, top) = if crowded { (unit, canvas.size.y / 2) } else { (3 * unit, 0) };
        let (colour, mut last) = (bytes(colours[kind]), 0..0);
        for (mark, _) in survey.marks_on(..).filter(|(_, own)| *own == kind) {
            let columns = canvas.columns(ticks, mark.tick()..=mark.tick(), width);
            if columns != last {
                last = columns.clone();
                canvas.fill(columns, top..canvas.size.y, colour);
            }
        }
    }
}

fn paint_absences(
    canvas: &mut Canvas,
    survey: &Survey,
    ticks: &RangeInclusive<u64>,
    damaged_tick: Option<u64>,
    unit: u32,
) {
    let height = canvas.size.y;
    // Each column is painted once, however many ranges fall on it.
    let mut shades: Vec<Option<(Color, bool)>> = vec![None; canvas.size.x as usize];
    let withheld = survey.withheld.iter().map(|part| (part.ticks(), theme::WITHHELD, part.audience().is_none()));
    let gaps = survey.gaps.iter().map(|gap| (gap.ticks(), theme::CAUTION, true));
    for (part, colour, dense) in
        withheld.chain(gaps).filter(|(part, ..)| part.start() <= ticks.end() && ticks.start() <= part.end())
    {
        let columns = canvas.columns(ticks, part, 4 * unit);
        for shade in shades.iter_mut().take(columns.end as usize).skip(columns.start as usize) {
            *shade = Some((colour, dense));
        }
    }
    for (x, (colour, dense)) in (0..).zip(shades).filter_map(|(x, shade)| Some((x, shade?))) {
        // Hatched, so that the meaning does not depend on colour alone.
        let colour = bytes(colour);
        for y in (0..height).filter(|y| (x + y) / unit % 6 < if dense { 4 } else { 2 }) {
            canvas.fill(x..x + 1, y..y + 1, colour);
        }
    }
    if let Some(tick) = damaged_tick {
        canvas.fill(canvas.columns(ticks, tick..=tick, 6 * unit), 0..height, bytes(theme::BAD));
    }
}

fn paint_lane(canvas: &mut Canvas, survey: &Survey, ticks: &RangeInclusive<u64>, number: usize, unit: u32) {
    let Some(channel) = survey.tally.channels.get(number) else { return };
    let (step, UVec2 { x: width, y: height }) = (3 * unit, canvas.size);
    let used = survey.tally.slices_of(ticks);
    let bars = (width / step).clamp(1, used as u32) as usize;
    let slices = |bar: usize| &channel.activity[bar * used / bars..(bar + 1) * used / bars];
    let levels: Vec<f32> = (0..bars).map(|bar| slices(bar).iter().sum::<f32>() / slices(bar).len() as f32).collect();
    let (peak, colour) = (levels.iter().copied().fold(0.0, f32::max), bytes(theme::channel(number)));
    for (bar, level) in (0..).zip(levels).filter(|(_, level)| *level > 0.0) {
        // Heights go by the square root, so that one burst does not flatten the other bars.
        let tall = (((level / peak).sqrt() * height as f32) as u32).max(2 * unit).min(height);
        let left = (bar * u64::from(width) / bars as u64) as u32;
        canvas.fill(left..left + 2 * unit, height - tall..height, colour);
    }
}
