//! The buttons' pictures, drawn from polygons so that they need no font or file.

use bevy::prelude::*;

use super::paint::Canvas;

/// An icon's width and height in pixels: twice the size shown, for high-density screens.
const SIDE: u32 = 32;
/// Edges are smoothed by sampling each pixel on a grid of this many points by this many.
const SAMPLES: u32 = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Icon {
    Play,
    Pause,
    Again,
    StepBack,
    StepForward,
    PreviousMark,
    NextMark,
    Panel,
}

/// Convex polygons with their corners in clockwise order, in coordinates from 0 to 16.
type Shape = Vec<Vec<(f32, f32)>>;

fn bar(left: f32, top: f32, right: f32, bottom: f32) -> Vec<(f32, f32)> {
    vec![(left, top), (right, top), (right, bottom), (left, bottom)]
}

fn mirrored(shape: Shape) -> Shape {
    shape.into_iter().map(|polygon| polygon.into_iter().rev().map(|(x, y)| (16.0 - x, y)).collect()).collect()
}

/// The icons' shapes, in the order of [`Icon`]'s variants.
fn shapes() -> [Shape; 8] {
    let step = vec![bar(3.0, 3.0, 5.0, 13.0), vec![(7.0, 3.0), (14.0, 8.0), (7.0, 13.0)]];
    let mark =
        vec![vec![(0.5, 3.5), (7.0, 8.0), (0.5, 12.5)], vec![(11.5, 3.0), (15.5, 8.0), (11.5, 13.0), (7.5, 8.0)]];
    let frame =
        [bar(1.0, 2.0, 15.0, 3.5), bar(1.0, 12.5, 15.0, 14.0), bar(1.0, 2.0, 2.5, 14.0), bar(10.0, 2.0, 15.0, 14.0)];
    [
        vec![vec![(4.0, 2.0), (14.0, 8.0), (4.0, 14.0)]],
        vec![bar(3.0, 2.0, 6.5, 14.0), bar(9.5, 2.0, 13.0, 14.0)],
        vec![bar(2.0, 2.5, 4.0, 13.5), vec![(13.5, 2.5), (13.5, 13.5), (4.5, 8.0)]],
        mirrored(step.clone()),
        step,
        mirrored(mark.clone()),
        mark,
        frame.into(),
    ]
}

#[derive(Resource)]
pub struct Icons([Handle<Image>; 8]);

impl Icons {
    pub fn get(&self, icon: Icon) -> Handle<Image> {
        self.0[icon as usize].clone()
    }

    pub fn node(&self, icon: Icon, color: Color) -> impl Bundle + use<> {
        let node = Node { width: px(SIDE / 2), height: px(SIDE / 2), ..default() };
        (ImageNode { color, ..ImageNode::new(self.get(icon)) }, node, Pickable::IGNORE)
    }
}

impl FromWorld for Icons {
    fn from_world(world: &mut World) -> Self {
        let mut images = world.resource_mut::<Assets<Image>>();
        Self(shapes().map(|shape| images.add(rasterise(&shape))))
    }
}

fn rasterise(shape: &Shape) -> Image {
    // A point is inside a convex polygon if it is on the inner side of every edge.
    let contains = |polygon: &[(f32, f32)], x: f32, y: f32| {
        let mut edges = polygon.iter().zip(polygon.iter().cycle().skip(1));
        edges.all(|(from, to)| (to.0 - from.0) * (y - from.1) >= (to.1 - from.1) * (x - from.0))
    };
    let on_grid = |pixel: u32, sample: u32| ((pixel * SAMPLES + sample) as f32 + 0.5) * 16.0 / (SIDE * SAMPLES) as f32;
    let mut canvas = Canvas::new(UVec2::splat(SIDE));
    for (x, y) in (0..SIDE).flat_map(|y| (0..SIDE).map(move |x| (x, y))) {
        let inside = |sample: &u32| {
            shape.iter().any(|polygon| contains(polygon, on_grid(x, sample % SAMPLES), on_grid(y, sample / SAMPLES)))
        };
        let cover = (0..SAMPLES * SAMPLES).filter(inside).count() as f32 / (SAMPLES * SAMPLES) as f32;
        canvas.fill(x..x + 1, y..y + 1, [255, 255, 255, (cover * 255.0) as u8]);
    }
    canvas.into_image()
}
