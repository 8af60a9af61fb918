//! Which map is played at each tick.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use tickreel_player::{Demo, Record};

use super::capped;

/// These bound what a hostile demo can make a reader hold.
const CHANGES_MAX: usize = 16_384;
const LISTED_MAX: usize = 1024;

/// The changes of map that a demo's `map` channel gives.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct MapHistory {
    /// In order of tick.
    changes: Vec<(u64, String)>,
}

impl MapHistory {
    /// Notes the map that a record names, if it names one. Stretches of a demo may be seen in any order.
    pub fn see(&mut self, record: &Record) {
        if let Some(map) = record.map_name() {
            self.note(record.tick(), capped(map));
        }
    }

    /// Adds the changes in the next part of the match.
    pub(super) fn append(&mut self, next: &Self) {
        for (tick, map) in &next.changes {
            self.note(*tick, map);
        }
    }

    fn note(&mut self, tick: u64, map: &str) {
        let place = self.changes_until(tick).len();
        let is_change = self.changes[..place].last().is_none_or(|(_, before)| before != map);
        if is_change && self.changes.len() <= CHANGES_MAX {
            // Past the limit no map is named, since the last one that was noted would be wrong.
            let map = if self.changes.len() < CHANGES_MAX { map } else { "" };
            self.changes.insert(place, (tick, map.into()));
        }
    }

    /// The map at `tick`; empty if the demo names none.
    pub fn at<'a>(&'a self, demo: &'a Demo, tick: u64) -> &'a str {
        match (self.changes_until(tick).last(), self.changes.first()) {
            (Some((_, map)), _) => map,
            (None, Some((named_at, first))) if may_have_left_header_map(demo, *named_at) => first,
            (None, _) => capped(demo.header().map()),
        }
    }

    /// Each map once, in order of appearance.
    pub fn all(&self, demo: &Demo) -> Vec<String> {
        let first_tick = demo.ticks().map_or(0, |ticks| *ticks.start());
        let at_start = self.changes_until(first_tick).is_empty().then(|| self.at(demo, first_tick));
        let maps = at_start.into_iter().chain(self.changes.iter().map(|(_, map)| map.as_str()));
        let mut seen = HashSet::new();
        maps.filter(|map| !map.is_empty() && seen.insert(*map)).take(LISTED_MAX).map(String::from).collect()
    }

    /// Whether no record has named a map, so that the header is the only source.
    pub(super) fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    fn changes_until(&self, tick: u64) -> &[(u64, String)] {
        &self.changes[..self.changes.partition_point(|(changed, _)| *changed <= tick)]
    }
}

/// Whether the header's map may have been left before the demo starts, given the first tick that names a map.
///
/// A game repeats the map in each keyframe once it has changed, so a keyframe before that tick shows that it had not.
fn may_have_left_header_map(demo: &Demo, named_at: u64) -> bool {
    !demo.holds_recording_start() && demo.keyframe_ticks().next().is_none_or(|keyframe| keyframe >= named_at)
}
