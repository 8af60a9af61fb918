//! The map. Its walls lie on a grid, so asking whether a point is in one is a single look-up.

use bevy::{math::IRect, prelude::*};

use super::rng::Rng;
use crate::{Angle, PLAYER_RADIUS, Pose, STEPS_PER_UNIT, Team, geometry::to_steps, to_units};

pub(crate) const MAP_NAME: &str = "courtyard";

/// A cell's side, in units.
const CELL: i32 = 30;
/// The cells on each side of the origin.
const HALF: IVec2 = IVec2::new(32, 18);
pub(super) const CELLS: usize = (4 * HALF.x * HALF.y) as usize;

/// The walls of the top right quarter as left, bottom, right and top, in cells. Mirroring gives the rest.
const QUARTER: [[i32; 4]; 14] = [
    // The outside.
    [-32, 17, 32, 18],
    [31, -17, 32, 17],
    // The courtyard: a pillar, and a corner around it.
    [-1, -1, 1, 1],
    [3, 6, 8, 7],
    [7, 3, 8, 6],
    // The outer lane.
    [-4, 11, 4, 12],
    [9, 11, 16, 12],
    [15, 7, 16, 11],
    [19, 13, 21, 15],
    // The middle lane.
    [13, -2, 14, 2],
    [19, 3, 21, 5],
    // The base.
    [25, -4, 26, 4],
    [24, 8, 28, 9],
    [24, 9, 25, 12],
];

#[derive(Resource)]
pub(crate) struct Map {
    /// In steps.
    pub walls: Vec<IRect>,
    solid: Vec<bool>,
}

impl Map {
    pub(super) fn new() -> Self {
        let mut boxes = Vec::new();
        for [left, bottom, right, top] in QUARTER {
            for (x, y) in [(1, 1), (-1, 1), (1, -1), (-1, -1)] {
                let mirrored = IRect::new(left * x, bottom * y, right * x, top * y);
                if !boxes.contains(&mirrored) {
                    boxes.push(mirrored);
                }
            }
        }
        let covers = |wall: &IRect, cell: IVec2| cell.cmpge(wall.min).all() && cell.cmplt(wall.max).all();
        let scale = CELL * STEPS_PER_UNIT;
        Self {
            solid: (0..CELLS).map(|index| boxes.iter().any(|wall| covers(wall, cell_at(index)))).collect(),
            walls: boxes.iter().map(|wall| IRect::from_corners(wall.min * scale, wall.max * scale)).collect(),
        }
    }

    pub(super) fn is_solid(&self, cell: IVec2) -> bool {
        index_of(cell).is_none_or(|index| self.solid[index])
    }

    pub(super) fn is_wall(&self, position: IVec2) -> bool {
        self.is_solid(cell_of(position))
    }

    /// Whether a player can stand here. A player is narrower than a cell, so the corners of their box are enough.
    pub(super) fn has_room(&self, position: IVec2) -> bool {
        let reach = PLAYER_RADIUS as i32 * STEPS_PER_UNIT;
        [(1, 1), (-1, 1), (1, -1), (-1, -1)].iter().all(|&(x, y)| !self.is_wall(position + IVec2::new(x, y) * reach))
    }

    /// Whether no wall lies between two points, looking every third of a cell.
    pub(super) fn is_clear(&self, from: IVec2, to: IVec2) -> bool {
        let samples = (to_units(to - from).length() * 3.0) as i32 / CELL + 1;
        (1..samples).all(|sample| !self.is_wall(from + (to - from) * sample / samples))
    }
}

/// A place behind the team's base wall, facing the enemy.
pub(super) fn spawn_pose(team: Team, rng: &mut Rng) -> Pose {
    let side = if team == Team::Red { -1.0 } else { 1.0 };
    let cells = Vec2::new(side * rng.between(27.0, 30.0), rng.between(-7.0, 7.0));
    Pose { position: to_steps(cells * CELL as f32), aim: Angle::of(Vec2::X * -side) }
}

pub(super) fn cell_of(position: IVec2) -> IVec2 {
    position.div_euclid(IVec2::splat(CELL * STEPS_PER_UNIT))
}

pub(super) fn centre_of(cell: IVec2) -> IVec2 {
    (cell * CELL + CELL / 2) * STEPS_PER_UNIT
}

pub(super) fn index_of(cell: IVec2) -> Option<usize> {
    let IVec2 { x, y } = cell + HALF;
    ((0..2 * HALF.x).contains(&x) && (0..2 * HALF.y).contains(&y)).then(|| (y * 2 * HALF.x + x) as usize)
}

pub(super) fn cell_at(index: usize) -> IVec2 {
    IVec2::new(index as i32 % (2 * HALF.x), index as i32 / (2 * HALF.x)) - HALF
}
