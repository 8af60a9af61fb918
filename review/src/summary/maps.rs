//! Which map is played at each tick.

use std::collections::HashSet;

use tickreel_player::{Demo, Record};

use super::capped;

/// These bound what a hostile demo can make a reader hold.
const CHANGES_MAX: usize = 16_384;
const LISTED_MAX: usize = 1024;

/// The changes of map that a demo's `map` channel gives. Until the first of them, the header's map stands.
#[derive(Clone, Debug, Default)]
pub struct MapHistory {
    /// In order of tick.
    changes: Vec<(u64, String)>,
}

impl MapHistory {
    /// Notes the map that a record names, if it names one. Stretches of a demo may be seen in any order.
    pub fn see(&mut self, record: &Record) {
        let Some(map) = record.map_name().map(capped) else { return };
        let place = self.changes_until(record.tick()).len();
        let is_change = self.changes[..place].last().is_none_or(|(_, before)| before != map);
        if is_change && self.changes.len() <= CHANGES_MAX {
            // Past the limit no map is named, since the last one that was noted would be wrong.
            let map = if self.changes.len() < CHANGES_MAX { map } else { "" };
            self.changes.insert(place, (record.tick(), map.into()));
        }
    }

    /// The map at `tick`; empty if the demo names none.
    pub fn at<'a>(&'a self, demo: &'a Demo, tick: u64) -> &'a str {
        self.changes_until(tick).last().map_or(capped(demo.header().map()), |(_, map)| map)
    }

    /// Each map once, in order of appearance.
    pub fn all(&self, demo: &Demo) -> Vec<String> {
        let first_tick = demo.ticks().map_or(0, |ticks| *ticks.start());
        let from_header = self.changes_until(first_tick).is_empty().then(|| self.at(demo, first_tick));
        let maps = from_header.into_iter().chain(self.changes.iter().map(|(_, map)| map.as_str()));
        let mut seen = HashSet::new();
        maps.filter(|map| !map.is_empty() && seen.insert(*map)).take(LISTED_MAX).map(String::from).collect()
    }

    fn changes_until(&self, tick: u64) -> &[(u64, String)] {
        &self.changes[..self.changes.partition_point(|(changed, _)| *changed <= tick)]
    }
}
