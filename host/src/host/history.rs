//! What a recording's earlier ticks were called, and which maps they were on, for a ban that names one.

use std::collections::VecDeque;

/// How many counts and maps are remembered. At a map every ten minutes, that is a week.
const ENTRIES_MAX: usize = 1024;

#[derive(Default)]
pub(super) struct History {
    /// The demo's first tick.
    pub first_tick: Option<u64>,
    /// The first tick of each of the game's counts, as the game and as the demo number it.
    counts: VecDeque<(u64, u64)>,
    /// The demo's first tick on each map.
    maps: VecDeque<(u64, String)>,
}

impl History {
    pub fn count_began(&mut self, game_tick: u64, demo_tick: u64) {
        self.first_tick.get_or_insert(demo_tick);
        push(&mut self.counts, (game_tick, demo_tick));
    }

    pub fn map_began(&mut self, demo_tick: u64, map: &str) {
        push(&mut self.maps, (demo_tick, map.into()));
    }

    /// The demo's number for the latest tick that the game called `game_tick`. `now` is the demo's current tick.
    pub fn demo_tick(&self, game_tick: u64, now: u64) -> Option<u64> {
        let mut last_tick = now;
        self.counts.iter().rev().find_map(|(game_start, demo_start)| {
            let tick = game_tick.checked_sub(*game_start).and_then(|ticks| demo_start.checked_add(ticks));
            let found = tick.filter(|tick| *tick <= last_tick);
            last_tick = demo_start.saturating_sub(1);
            found
        })
    }

    pub fn map_at(&self, demo_tick: u64) -> Option<&str> {
        self.maps.iter().rev().find(|(start, _)| *start <= demo_tick).map(|(_, map)| &**map)
    }
}

fn push<T>(entries: &mut VecDeque<T>, entry: T) {
    if entries.len() == ENTRIES_MAX {
        entries.pop_front();
    }
    entries.push_back(entry);
}
