//! From the game's ground to the pixels of the view from above.

use bevy::{math::DVec2, prelude::*};
use bevy_tickreel::player::Outline;

use crate::ui::{paint::Canvas, theme};

const ZOOMS: (f64, f64) = (0.25, 64.0);
/// The room around the fitted bounds, in logical pixels, so that a name at the edge can be read.
const MARGIN: f64 = 22.0;

/// How the user has moved the view away from the one that fits the bounds.
#[derive(Clone, Copy, PartialEq)]
pub struct Framing {
    zoom: f64,
    /// From the middle of the bounds to the middle of the view, in the game's units.
    shift: DVec2,
}

impl Default for Framing {
    fn default() -> Self {
        Self { zoom: 1.0, shift: DVec2::ZERO }
    }
}

/// Positions reach 10¹², so everything before the last step is in `f64`.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Projection {
    /// The view's size in logical pixels.
    pub size: Vec2,
    centre: DVec2,
    /// Logical pixels to one of the game's units.
    scale: f64,
}

impl Projection {
    pub fn new([x0, y0, x1, y1]: [f64; 4], size: Vec2, framing: Framing) -> Self {
        let (low, high) = (DVec2::new(x0, y0), DVec2::new(x1, y1));
        let room = (size.as_dvec2() - 2.0 * MARGIN).max(DVec2::ONE);
        // Positions are in thousandths, so there is nothing to see in smaller bounds.
        let scale = (room / (high - low).max(DVec2::splat(0.001))).min_element() * framing.zoom;
        Self { size, centre: low.midpoint(high) + framing.shift, scale }
    }

    /// Logical pixels from the view's top left corner. The game's y is up, and the screen's is down.
    pub fn to_view(self, [x, y]: [f64; 2]) -> DVec2 {
        self.size.as_dvec2() / 2.0 + DVec2::new(x - self.centre.x, self.centre.y - y) * self.scale
    }

    /// A length on the screen in the game's units.
    fn to_units(self, pixels: Vec2) -> DVec2 {
        if self.scale > 0.0 { DVec2::new(pixels.x.into(), (-pixels.y).into()) / self.scale } else { DVec2::ZERO }
    }

    /// Paints an outline, with this many physical pixels to a logical one.
    pub fn paint(self, outline: &Outline, density: f32) -> Image {
        let size = (self.size * density).as_uvec2().clamp(UVec2::ONE, UVec2::splat(8192));
        let (mut canvas, width) = (Canvas::new(size), density.round().max(1.0) as u32);
        let colour = theme::FAINT.to_srgba().to_u8_array();
        for ends in outline.lines().iter().flat_map(|line| line.windows(2)) {
            let [from, to] = [ends[0], ends[1]].map(|point| self.to_view(point) * f64::from(density));
            let Some((from, to)) = clip(from, to, size.as_dvec2()) else { continue };
            // With whole ends, no rounding error can move a point of a straight wall into the next pixel.
            let (from, to) = (from.floor(), to.floor());
            let steps = ((to - from).abs().max_element() as u32).clamp(1, size.max_element());
            for step in 0..=steps {
                let UVec2 { x, y } = from.lerp(to, f64::from(step) / f64::from(steps)).round().as_uvec2().min(size);
                canvas.fill(x..x + width, y..y + width, colour);
            }
        }
        canvas.into_image()
    }
}

impl Framing {
    /// Moves the ground by so many logical pixels.
    pub fn pan(&mut self, projection: Projection, pixels: Vec2) {
        self.shift -= projection.to_units(pixels);
    }

    /// Zooms so that the ground under `pointer`, given from the view's middle, stays there.
    pub fn zoom(&mut self, projection: Projection, factor: f64, pointer: Vec2) {
        let zoom = (self.zoom * factor).clamp(ZOOMS.0, ZOOMS.1);
        self.shift += projection.to_units(pointer) * (1.0 - self.zoom / zoom);
        self.zoom = zoom;
    }
}

/// The part of a line that lies between the origin and `size`.
fn clip(from: DVec2, to: DVec2, size: DVec2) -> Option<(DVec2, DVec2)> {
    // The shares of the line at which it enters and leaves the rectangle.
    let (mut enters, mut leaves) = (0.0_f64, 1.0_f64);
    for axis in 0..2 {
        let length = to[axis] - from[axis];
        if length != 0.0 {
            let [low, high] = [0.0, size[axis]].map(|edge| (edge - from[axis]) / length);
            enters = enters.max(low.min(high));
            leaves = leaves.min(low.max(high));
        } else if !(0.0..=size[axis]).contains(&from[axis]) {
            return None;
        }
    }
    (enters <= leaves).then(|| (from.lerp(to, enters), from.lerp(to, leaves)))
}
