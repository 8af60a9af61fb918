//! Even movement through values that do not come once a tick.
//!
//! Each value has the time at which it held on the server. Playback shows a time that is far enough behind for the next
//! value to have arrived, as a game's client does with its snapshots. Times are in ticks.

use std::collections::VecDeque;

use bevy::{ecs::entity::EntityHashMap, prelude::*};

use crate::components::wire::Pace;

/// The delay covers the slowest of this many recent frames.
const FRAMES_REMEMBERED: usize = 64;
/// A delay that is longer than needed shrinks by speeding movement up by this fraction, which is too little to see.
const CATCH_UP: f64 = 0.03;

pub struct Paths<C> {
    /// Each moving entity's values with their times, oldest first.
    paths: EntityHashMap<VecDeque<(f64, C)>>,
    /// How far the shown time is behind the tick.
    delay: f64,
    /// The delay that each recent frame has needed, and the tick of the latest.
    needed: VecDeque<f64>,
    tick: Option<u64>,
}

impl<C> Default for Paths<C> {
    fn default() -> Self {
        Self { paths: default(), delay: 0.0, needed: VecDeque::new(), tick: None }
    }
}

impl<C: Clone> Paths<C> {
    /// Adds a move from `start` to `end`, which the server made in the frame that this tick recorded.
    pub fn add(&mut self, entity: Entity, start: C, end: C, tick: u64, pace: Pace) {
        if self.tick.replace(tick) != Some(tick) {
            self.fit_delay(pace);
        }
        let to = tick as f64 - pace.age_ticks();
        let from = to - pace.span_ticks();
        let path = self.paths.entry(entity).or_default();
        drop_passed(path, tick as f64 - self.delay);
        // Unless it moved in the frame before too, the entity has been standing at its start.
        if path.back().is_none_or(|(time, _)| *time < from - pace.span_ticks() / 16.0) {
            path.push_back((from, start));
        }
        path.push_back((to, end));
    }

    fn fit_delay(&mut self, pace: Pace) {
        if self.needed.len() == FRAMES_REMEMBERED {
            self.needed.pop_front();
        }
        self.needed.push_back(pace.age_ticks() + pace.span_ticks());
        let shrunk = self.delay - CATCH_UP * pace.span_ticks().max(1.0);
        self.delay = self.needed.iter().copied().fold(shrunk, f64::max);
    }

    /// Gives `set` each entity's value at this fraction of the tick, and forgets the entities that have arrived.
    pub fn show(&mut self, tick: u64, fraction: f32, blend: fn(&C, &C, f32) -> C, mut set: impl FnMut(Entity, C)) {
        let now = tick as f64 + f64::from(fraction) - self.delay;
        self.paths.retain(|entity, path| {
            drop_passed(path, now);
            let Some((from, start)) = path.front() else { return false };
            let next = path.get(1).filter(|_| now > *from);
            let value = next.map(|(to, end)| blend(start, end, ((now - from) / (to - from)) as f32));
            set(*entity, value.unwrap_or_else(|| start.clone()));
            path.len() > 1
        });
    }

    /// Each moving entity's newest value.
    pub fn ends(&self) -> impl Iterator<Item = (Entity, &C)> {
        self.paths.iter().filter_map(|(entity, path)| Some((*entity, &path.back()?.1)))
    }

    pub fn remove(&mut self, entity: Entity) {
        if !self.paths.is_empty() {
            self.paths.remove(&entity);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.paths.is_empty()
    }

    pub fn clear(&mut self) {
        self.paths.clear();
    }
}

/// Drops the values that are no longer needed at the time `now`: all before the last that it has reached.
fn drop_passed<C>(path: &mut VecDeque<(f64, C)>, now: f64) {
    while path.get(1).is_some_and(|(time, _)| *time <= now) {
        path.pop_front();
    }
}
