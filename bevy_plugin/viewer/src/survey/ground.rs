//! What the view from above needs from the whole demo: names, teams, outlines, and where the players go.
//!
//! Playback cannot supply these. A seek skips whatever was recorded before its keyframe, and must show the same picture
//! as playing there.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use bevy_tickreel::player::{ChannelFilter, Demo, Outline, Record};
use tickreel_review::MapHistory;

// These bound what a hostile demo can make the viewer hold.
const NAMES_MAX: usize = 16_384;
const TEAMS_MAX: usize = 64;
const OUTLINES_MAX: usize = 256;
const OUTLINE_RECORDS_MAX: usize = 65_536;
const SAMPLES_MAX: usize = 8192;
const SAMPLES_PER_RECORD_MAX: usize = 256;
/// The share of the sampled places, at each edge, that a fitted view leaves out. One player who falls off the map would
/// otherwise shrink it to a dot.
const STRAY_SHARE: f64 = 0.005;
/// The margin that a fitted view adds at each edge, as a share of its longer side.
const MARGIN_SHARE: f64 = 0.05;

#[derive(Clone, Default)]
pub(crate) struct Ground {
    /// Each player's names, by id and the tick from which they had it.
    names: BTreeMap<(String, u64), String>,
    teams: BTreeSet<String>,
    /// Each outline that was recorded, with its channel's name. Repeats share one entry.
    outlines: Vec<Arc<(String, Outline)>>,
    /// The index in `outlines` of what was recorded on each tick.
    outline_ticks: BTreeMap<u64, usize>,
    samples: Vec<Sample>,
    /// How many records of positions have been seen.
    records: u64,
    /// One record in two to the power of this is sampled.
    sparseness: u32,
}

#[derive(Clone)]
struct Sample {
    /// The number of the record that it is from.
    record: u64,
    tick: u64,
    place: [f64; 2],
}

impl Ground {
    /// Notes what a record says. Stretches of a demo may be seen in any order.
    pub fn see(&mut self, record: &Record) {
        if record.is_positions() {
            self.sample(record);
        } else if let Some(outline) = record.outline() {
            self.add_outline(record, outline);
        }
        for player in record.roster().into_iter().flatten() {
            let is_known = self.name_by(player.id(), record.tick()) == Some(player.name());
            if !is_known && self.names.len() < NAMES_MAX {
                self.names.insert((player.id().into(), record.tick()), player.name().into());
            }
        }
    }

    fn sample(&mut self, record: &Record) {
        let number = self.records;
        self.records += 1;
        if number.trailing_zeros() < self.sparseness {
            return;
        }
        for position in record.positions().into_iter().flatten().take(SAMPLES_PER_RECORD_MAX) {
            self.samples.push(Sample { record: number, tick: record.tick(), place: [position.x(), position.y()] });
            if let Some(team) =
                position.team().filter(|team| self.teams.len() < TEAMS_MAX && !self.teams.contains(*team))
            {
                self.teams.insert(team.into());
            }
        }
        while self.samples.len() > SAMPLES_MAX {
            self.sparseness += 1;
            self.samples.retain(|sample| sample.record.trailing_zeros() >= self.sparseness);
        }
    }

    fn add_outline(&mut self, record: &Record, outline: Outline) {
        let entry = (record.channel().name().to_owned(), outline);
        let index = self.outlines.iter().rposition(|known| **known == entry).unwrap_or(self.outlines.len());
        if index < OUTLINES_MAX && self.outline_ticks.len() < OUTLINE_RECORDS_MAX {
            if index == self.outlines.len() {
                self.outlines.push(Arc::new(entry));
            }
            self.outline_ticks.insert(record.tick(), index);
        }
    }

    /// The last name that the roster has given this id by `tick`.
    fn name_by(&self, id: &str, tick: u64) -> Option<&str> {
        self.names.range((id.to_owned(), 0)..=(id.to_owned(), tick)).next_back().map(|(_, name)| &**name)
    }

    /// A player's name at `tick`. Before the roster names them it is the header's, or else the first that they get.
    pub fn name<'a>(&'a self, demo: &'a Demo, id: &str, tick: u64) -> Option<&'a str> {
        let in_header = || demo.header().players().iter().find(|player| player.id() == id).map(|player| player.name());
        let first = || self.names.range((id.to_owned(), 0)..).next().filter(|((own, _), _)| own == id);
        self.name_by(id, tick).or_else(in_header).or_else(|| first().map(|(_, name)| &**name))
    }

    /// A team's place among the demo's teams, in the order of their names.
    pub fn team_number(&self, team: &str) -> usize {
        self.teams.iter().position(|known| known == team).unwrap_or(self.teams.len())
    }

    /// The outline of the map at `tick`: the last one by then or, as in a clip that starts between two repeats, the next.
    pub fn outline(&self, demo: &Demo, maps: &MapHistory, filter: &ChannelFilter, tick: u64) -> Option<&Outline> {
        let map = maps.at(demo, tick);
        let nearest_first = self.outline_ticks.range(..=tick).rev().chain(self.outline_ticks.range(tick..));
        let on_map = nearest_first.filter(|(recorded, _)| maps.at(demo, **recorded) == map);
        on_map.map(|(_, index)| &*self.outlines[*index]).find(|(channel, _)| filter.allows(channel)).map(|(_, it)| it)
    }

    /// Bounds `[x0, y0, x1, y1]` around nearly all the places where anyone goes on this map.
    pub fn fitted_bounds(&self, demo: &Demo, maps: &MapHistory, map: &str) -> Option<[f64; 4]> {
        let on_map = self.samples.iter().filter(|sample| maps.at(demo, sample.tick) == map);
        let mut places: Vec<[f64; 2]> = on_map.map(|sample| sample.place).collect();
        let last = places.len().checked_sub(1)?;
        let strays = (last as f64 * STRAY_SHARE) as usize;
        let [(x0, x1), (y0, y1)] = [0, 1].map(|axis| {
            places.sort_unstable_by(|a, b| a[axis].total_cmp(&b[axis]));
            (places[strays][axis], places[last - strays][axis])
        });
        let side = (x1 - x0).max(y1 - y0);
        let margin = if side > 0.0 { side * MARGIN_SHARE } else { 1.0 };
        Some([x0 - margin, y0 - margin, x1 + margin, y1 + margin])
    }
}
