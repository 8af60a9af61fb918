//! Shapes in window pixels, gathered into one mesh. Later ones cover earlier ones, whatever entities have come and gone.
//!
//! Every edge fades out over one pixel, which is smooth without the cost of multisampling.

use std::f32::consts::TAU;

use bevy::{
    asset::RenderAssetUsages,
    mesh::{Indices, PrimitiveTopology},
    prelude::*,
};

/// A colour, as linear red, green, blue and alpha.
#[derive(Clone, Copy)]
pub struct Ink([f32; 4]);

impl Ink {
    /// This colour with its alpha multiplied by `share`.
    pub fn faded(self, share: f32) -> Self {
        let [red, green, blue, alpha] = self.0;
        Self([red, green, blue, alpha * share])
    }
}

impl From<Color> for Ink {
    fn from(color: Color) -> Self {
        Self(color.to_linear().to_f32_array())
    }
}

pub struct Canvas {
    /// How far an edge fades to each side: half of a physical pixel.
    feather: f32,
    positions: Vec<[f32; 3]>,
    colors: Vec<[f32; 4]>,
    indices: Vec<u32>,
}

impl Canvas {
    /// An empty canvas for a window with this scale factor.
    pub fn new(scale_factor: f32) -> Self {
        // The renderer cannot allocate an empty mesh, so the canvas starts with a triangle of no size.
        Self { feather: 0.5 / scale_factor, positions: vec![[0.0; 3]], colors: vec![[0.0; 4]], indices: vec![0, 0, 0] }
    }

    pub fn into_mesh(self) -> Mesh {
        Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
            .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, self.positions)
            .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, self.colors)
            .with_inserted_indices(Indices::U32(self.indices))
    }

    pub fn rect(&mut self, rect: Rect, ink: Ink) {
        let y = rect.center().y;
        self.line(Vec2::new(rect.min.x, y), Vec2::new(rect.max.x, y), rect.height(), ink);
    }

    pub fn line(&mut self, from: Vec2, to: Vec2, width: f32, ink: Ink) {
        self.streak(from, to, width, [ink; 2]);
    }

    /// A line that changes from one ink to another.
    pub fn streak(&mut self, from: Vec2, to: Vec2, width: f32, inks: [Ink; 2]) {
        let Some(Vec2 { x, y }) = (to - from).try_normalize() else { return };
        let first = self.positions.len() as u32;
        for (grow, alpha) in [(-self.feather, 1.0), (self.feather, 0.0)] {
            let half = (width / 2.0 + grow).max(0.0);
            let corners = [(from, -grow, half, 0), (to, grow, half, 1), (to, grow, -half, 1), (from, -grow, -half, 0)];
            for (end, along, across, ink) in corners {
                self.vertex(end.x + x * along - y * across, end.y + y * along + x * across, inks[ink].faded(alpha));
            }
        }
        self.quad([first, first + 1, first + 2, first + 3]);
        for (a, b) in [(0, 1), (1, 2), (2, 3), (3, 0)] {
            self.quad([first + a, first + b, first + 4 + b, first + 4 + a]);
        }
    }

    pub fn disc(&mut self, centre: Vec2, radius: f32, ink: Ink) {
        let edge = [(0.0, ink), (radius - self.feather, ink), (radius + self.feather, ink.faded(0.0))];
        self.sweep(centre, 0.0, TAU, &edge);
    }

    pub fn ring(&mut self, centre: Vec2, radius: f32, width: f32, ink: Ink) {
        self.arc(centre, radius, 0.0, TAU, width, ink);
    }

    /// Draws an arc. Angles are anticlockwise on screen, like the map's.
    pub fn arc(&mut self, centre: Vec2, radius: f32, start: f32, turn: f32, width: f32, ink: Ink) {
        let (solid, clear, none) = (width / 2.0 - self.feather, width / 2.0 + self.feather, ink.faded(0.0));
        let bands = [(radius - clear, none), (radius - solid, ink), (radius + solid, ink), (radius + clear, none)];
        self.sweep(centre, start, turn, &bands);
    }

    /// Sweeps inks at rising radii around `centre`, blending between them.
    pub fn sweep(&mut self, centre: Vec2, start: f32, turn: f32, bands: &[(f32, Ink)]) {
        let radius = bands.last().map_or(0.0, |band| band.0);
        // Enough sides to stay within a fifth of a pixel of the circle.
        let sides = (turn.abs() * (radius / 1.6).sqrt()).ceil().clamp(1.0, 128.0) as u32;
        let count = bands.len() as u32;
        for side in 0..=sides {
            let (sin, cos) = (start + turn * side as f32 / sides as f32).sin_cos();
            let first = self.positions.len() as u32;
            for (radius, ink) in bands {
                self.vertex(centre.x + cos * radius, centre.y - sin * radius, *ink);
            }
            if side > 0 {
                for at in first..first + count - 1 {
                    self.quad([at, at + 1, at + 1 - count, at - count]);
                }
            }
        }
    }

    fn vertex(&mut self, x: f32, y: f32, ink: Ink) {
        self.positions.push([x, -y, 0.0]);
        self.colors.push(ink.0);
    }

    fn quad(&mut self, [a, b, c, d]: [u32; 4]) {
        self.indices.extend_from_slice(&[a, b, c, a, c, d]);
    }
}

/// The direction in which an angle of the map points in the window, where y is down.
pub fn heading(radians: f32) -> Vec2 {
    Vec2::from_angle(-radians)
}
