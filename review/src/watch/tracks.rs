//! Turns records of positions into a track for each thing, which takes a fraction of the bytes.

use std::collections::HashMap;

use serde::Serialize;
use tickreel_player::{ChannelSpec, Position, Record};

/// Consecutive sightings of one thing. Each list holds its first value and then differences, which are short numbers.
#[derive(Serialize)]
pub(super) struct Track {
    id: String,
    kind: Option<String>,
    team: Option<String>,
    private: bool,
    /// The first tick on which the thing is no longer shown.
    until: Option<u64>,
    ticks: Vec<u64>,
    #[serde(flatten)]
    values: Values,
    #[serde(skip)]
    last_tick: u64,
    /// The number of the last record that listed the thing.
    #[serde(skip)]
    last_record: usize,
}

/// The thousandths of each of [`NAMES`]: the last value, and the differences so far.
#[derive(Default)]
struct Values([(i64, Vec<i64>); 6]);

const NAMES: [&str; 6] = ["x", "y", "z", "yaw", "pitch", "health"];

fn values_of(position: &Position<'_>) -> [Option<f64>; 6] {
    [Some(position.x()), Some(position.y()), position.z(), position.yaw(), position.pitch(), position.health()]
}

impl Serialize for Values {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let lists = NAMES.into_iter().zip(&self.0).map(|(name, (_, differences))| (name, differences));
        serializer.collect_map(lists.filter(|(_, differences)| !differences.is_empty()))
    }
}

impl Track {
    /// Whether `position` can continue the track: it has the same labels, and gives the same values.
    fn fits(&self, position: &Position<'_>) -> bool {
        let has_same_values =
            values_of(position).iter().zip(&self.values.0).all(|(value, (_, list))| value.is_none() == list.is_empty());
        has_same_values && self.kind.as_deref() == position.kind() && self.team.as_deref() == position.team()
    }

    fn push(&mut self, tick: u64, position: &Position<'_>) {
        self.ticks.push(tick - std::mem::replace(&mut self.last_tick, tick));
        for (value, (last, differences)) in values_of(position).into_iter().zip(&mut self.values.0) {
            if let Some(value) = value {
                let thousandths = (value * 1000.0).round() as i64;
                differences.push(thousandths - std::mem::replace(last, thousandths));
            }
        }
    }
}

/// What a track costs before its first sighting, counted in sightings.
const TRACK_COST: usize = 16;

#[derive(Default)]
pub(super) struct Tracks {
    all: Vec<Track>,
    /// For each channel, the place in `all` of each id's track that has not ended.
    open: HashMap<ChannelSpec, HashMap<String, usize>>,
    records: usize,
    size: usize,
}

impl Tracks {
    /// Adds a record's positions, and ends the tracks of its channel that it does not list.
    pub fn see(&mut self, tick: u64, record: &Record) {
        let Some(positions) = record.positions() else { return };
        self.records += 1;
        let open = self.open.entry(record.channel().clone()).or_default();
        for position in positions {
            let known = open.get(position.id()).copied();
            let place = known.filter(|place| self.all[*place].fits(&position)).unwrap_or(self.all.len());
            if place == self.all.len() {
                if let Some(ended) = known {
                    self.all[ended].until = Some(tick);
                }
                open.insert(position.id().into(), place);
                self.size += TRACK_COST + position.id().len();
                self.all.push(Track {
                    id: position.id().into(),
                    kind: position.kind().map(String::from),
                    team: position.team().map(String::from),
                    private: !record.channel().audience().is_public(),
                    until: None,
                    ticks: Vec::new(),
                    values: Values::default(),
                    last_tick: 0,
                    last_record: 0,
                });
            }
            self.all[place].push(tick, &position);
            self.all[place].last_record = self.records;
            self.size += 1;
        }
        open.retain(|_, place| {
            let track = &mut self.all[*place];
            let is_listed = track.last_record == self.records;
            if !is_listed {
                track.until = Some(tick);
            }
            is_listed
        });
    }

    /// How much the tracks hold, counted in sightings.
    pub fn size(&self) -> usize {
        self.size
    }

    pub fn finish(self) -> Vec<Track> {
        self.all
    }
}
