//! How everyone moved over a whole match, so that a speed hack or an aim snap stands out in a graph.

mod extent;
mod peaks;
mod run;

use std::collections::HashMap;

use serde::Serialize;
use tickreel_player::{ChannelSpec, Record};

use self::{extent::Extent, peaks::Peaks, run::Run};
use super::{View, stretch::SHOWN_SECONDS};

/// How many players, and how many channels of positions, are measured.
const PLAYERS_MAX: usize = 16_384;
const CHANNELS_MAX: usize = 32;
/// How many players are measured at once, over all channels. Each can take 12 KiB.
const RUNS_MAX: usize = 4096;

#[derive(Clone, Debug)]
pub(super) struct Motion {
    seconds_per_tick: f64,
    /// A player who has not been listed for longer than this has been away.
    absence_ticks: u64,
    /// Each player's number, by id.
    numbers: HashMap<String, usize>,
    /// Each player's id and last team, by number.
    players: Vec<(String, Option<String>)>,
    /// For each channel, the run of each player that its last record listed, by the player's number.
    channels: Vec<(ChannelSpec, HashMap<usize, Run>)>,
    peaks: Peaks,
    extent: Extent,
    top_health: Option<f64>,
}

/// What the positions say of one player.
#[derive(Clone, Copy, Serialize)]
pub(super) struct Mover<'a> {
    team: Option<&'a str>,
    top_speed: Option<f32>,
    top_turn: Option<f32>,
}

/// The positions' part of the timeline.
#[derive(Serialize)]
pub(super) struct Ground {
    bounds: Option<[f64; 4]>,
    /// The most health that anyone has had, which the player shows as a full bar.
    top_health: Option<f64>,
    has_positions: bool,
    positions_private: bool,
}

impl Motion {
    pub fn new(view: &View) -> Self {
        Self {
            seconds_per_tick: 1.0 / view.demo.header().tick_rate().as_hz(),
            absence_ticks: view.ticks_in(SHOWN_SECONDS),
            numbers: HashMap::new(),
            players: Vec::new(),
            channels: Vec::new(),
            peaks: Peaks::new(view.ticks_in(1)),
            extent: Extent::default(),
            top_health: None,
        }
    }

    pub fn see(&mut self, tick: u64, record: &Record) {
        let Some(positions) = record.positions() else { return };
        if self.channels.len() < CHANNELS_MAX && self.channels.iter().all(|(known, _)| known != record.channel()) {
            self.channels.push((record.channel().clone(), HashMap::new()));
        }
        let spare_runs = RUNS_MAX - self.channels.iter().map(|(_, runs)| runs.len()).sum::<usize>();
        let Some((_, runs)) = self.channels.iter_mut().find(|(known, _)| known == record.channel()) else { return };
        let runs_max = runs.len() + spare_runs;
        for position in positions {
            self.extent.see([position.x(), position.y()]);
            let number = match self.numbers.get(position.id()) {
                _ if position.kind().is_some() => continue,
                Some(number) => *number,
                None if self.players.len() >= PLAYERS_MAX => continue,
                None => {
                    self.numbers.insert(position.id().into(), self.players.len());
                    self.players.push((position.id().into(), None));
                    self.players.len() - 1
                }
            };
            if position.health() > self.top_health {
                self.top_health = position.health();
            }
            let (_, team) = &mut self.players[number];
            if team.as_deref() != position.team() {
                *team = position.team().map(String::from);
            }
            if runs.len() >= runs_max && !runs.contains_key(&number) {
                continue;
            }
            let new_run = || Run::new(self.seconds_per_tick, tick, &position);
            let run = runs.entry(number).or_insert_with(new_run);
            let found = &mut |measure| self.peaks.add(number, measure);
            if tick - run.last_tick > self.absence_ticks {
                std::mem::replace(run, new_run()).end_span(found);
            }
            run.see(tick, &position, found);
        }
        for (number, mut run) in runs.extract_if(|_, run| run.last_tick != tick) {
            run.end_span(&mut |measure| self.peaks.add(number, measure));
        }
    }

    /// Measures everyone's last steps, when the match is over.
    pub fn finish(&mut self) {
        for (number, mut run) in self.channels.iter_mut().flat_map(|(_, runs)| runs.drain()) {
            run.end_span(&mut |measure| self.peaks.add(number, measure));
        }
    }

    /// The ids of everyone who has had a position as a player.
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.players.iter().map(|(id, _)| id.as_str())
    }

    pub fn mover(&self, id: &str) -> Mover<'_> {
        let number = self.numbers.get(id).copied();
        let (top_speed, top_turn) = number.map(|number| self.peaks.top_of(number)).unzip();
        Mover { team: number.and_then(|number| self.players[number].1.as_deref()), top_speed, top_turn }
    }

    pub fn ground(&self) -> Ground {
        Ground {
            bounds: self.extent.bounds(),
            top_health: self.top_health,
            has_positions: !self.channels.is_empty(),
            positions_private: self.channels.iter().any(|(channel, _)| !channel.audience().is_public()),
        }
    }

    pub fn graphs(&self, id: &str, read_to: Option<u64>) -> impl Serialize + use<> {
        self.peaks.graphs(self.numbers.get(id).copied(), read_to)
    }
}
