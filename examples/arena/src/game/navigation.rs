//! Routes to posts spread over the map. They are all found at the start, so following one costs two look-ups a tick.

use std::{cmp::Reverse, collections::BinaryHeap};

use bevy::prelude::*;

use super::map::{CELLS, Map, cell_at, cell_of, centre_of, index_of};
use crate::to_units;

/// The posts of the top right quarter, in cells. None is in a base, so nobody camps there.
const POSTS: [(i32, i32); 10] =
    [(3, 3), (1, 8), (2, 14), (10, 1), (11, 8), (12, 14), (17, 1), (19, 9), (23, 5), (27, 14)];
const NEIGHBOURS: [(i32, i32); 8] = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)];

#[derive(Resource)]
pub(super) struct Routes(Vec<Route>);

struct Route {
    post: IVec2,
    /// For each cell, the next one on the way to the post.
    next: Vec<u16>,
}

impl Routes {
    pub fn new(map: &Map) -> Self {
        let mirrored = |(x, y)| [(x, y), (-1 - x, y), (x, -1 - y), (-1 - x, -1 - y)];
        Self(POSTS.into_iter().flat_map(mirrored).map(|post| Route::to(post.into(), map)).collect())
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn nearest(&self, position: IVec2) -> usize {
        (0..self.count()).min_by_key(|post| self.0[*post].post.distance_squared(cell_of(position))).unwrap_or(0)
    }

    /// Which way to walk to a post; `None` on arrival.
    pub fn heading(&self, post: usize, position: IVec2) -> Option<Vec2> {
        let Route { post, next } = &self.0[post];
        let cell = cell_of(position);
        // Heading for the cell after next rounds the grid's corners off.
        let ahead = next[usize::from(next[index_of(cell)?])];
        (cell.distance_squared(*post) > 2)
            .then(|| to_units(centre_of(cell_at(ahead.into())) - position).normalize_or_zero())
    }
}

impl Route {
    /// Dijkstra's search, outwards from the post.
    fn to(post: IVec2, map: &Map) -> Self {
        let mut next: Vec<u16> = (0..CELLS as u16).collect();
        let mut settled = vec![false; CELLS];
        let mut open: BinaryHeap<_> = index_of(post).map(|index| Reverse((0, index, index))).into_iter().collect();
        while let Some(Reverse((cost, index, towards))) = open.pop() {
            if std::mem::replace(&mut settled[index], true) {
                continue;
            }
            next[index] = towards as u16;
            let cell = cell_at(index);
            // Routes keep clear of walls where there is room, as people do.
            let toll = if NEIGHBOURS.iter().any(|&step| map.is_solid(cell + IVec2::from(step))) { 25 } else { 0 };
            for (x, y) in NEIGHBOURS {
                let blocked = [(x, y), (x, 0), (0, y)].iter().any(|&step| map.is_solid(cell + IVec2::from(step)));
                if let Some(other) = index_of(cell + IVec2::new(x, y)).filter(|other| !blocked && !settled[*other]) {
                    open.push(Reverse((cost + toll + if x * y == 0 { 10 } else { 14 }, other, index)));
                }
            }
        }
        Self { post, next }
    }
}
