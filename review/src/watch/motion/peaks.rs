//! Each player's highest speed and turn rate in each bucket of time, and the graphs that compare them.

use serde::Serialize;

use super::run::{Measure, SHORT_JUMP_SECONDS};

/// Buckets double in length when there would be more than this many, or more cells over all players. An hour of 256
/// players keeps buckets of one second, in 24 MiB.
const BUCKETS_MAX: u64 = 4096;
const CELLS_MAX: usize = 1 << 20;

/// One player in one bucket. A value that is not known is NaN, which `f32::max` ignores.
#[derive(Clone, Copy, Debug)]
struct Cell {
    speed: f32,
    turn: f32,
    /// The distance and the tick of the longest jump.
    jump: (f32, u64),
}

impl Cell {
    const UNKNOWN: Self = Self { speed: f32::NAN, turn: f32::NAN, jump: (0.0, 0) };

    fn merged(self, other: &Self) -> Self {
        let jump = if other.jump.0 > self.jump.0 { other.jump } else { self.jump };
        Self { speed: self.speed.max(other.speed), turn: self.turn.max(other.turn), jump }
    }
}

#[derive(Clone, Debug)]
pub struct Peaks {
    bucket_ticks: u64,
    /// For each player, their cells from the match's start.
    players: Vec<Vec<Cell>>,
    cells: usize,
}

#[derive(Serialize)]
pub struct Graphs {
    bucket_ticks: u64,
    read_to: Option<u64>,
    speed: Series,
    turn: Series,
    jumps: Vec<u64>,
}

/// For each bucket: one player's peak, and the median and the highest of the others' peaks. NaN becomes `null`.
#[derive(Default, Serialize)]
struct Series {
    own: Vec<f32>,
    median: Vec<f32>,
    top: Vec<f32>,
}

impl Peaks {
    pub fn new(bucket_ticks: u64) -> Self {
        Self { bucket_ticks, players: Vec::new(), cells: 0 }
    }

    /// Notes a measure of the player with this number.
    pub fn add(&mut self, player: usize, measure: Measure) {
        let (first, last, cell) = match measure {
            Measure::Speed { from, to, speed } => (from + 1, to, Cell { speed: speed as f32, ..Cell::UNKNOWN }),
            Measure::Turn { tick, rate } => (tick, tick, Cell { turn: rate as f32, ..Cell::UNKNOWN }),
            Measure::Jump { tick, distance } => (tick, tick, Cell { jump: (distance as f32, tick), ..Cell::UNKNOWN }),
        };
        while last / self.bucket_ticks >= BUCKETS_MAX || self.cells > CELLS_MAX {
            self.widen();
        }
        if self.players.len() <= player {
            self.players.resize(player + 1, Vec::new());
        }
        let (first, last) = ((first / self.bucket_ticks) as usize, (last / self.bucket_ticks) as usize);
        let cells = &mut self.players[player];
        if cells.len() <= last {
            self.cells += last + 1 - cells.len();
            cells.resize(last + 1, Cell::UNKNOWN);
        }
        for known in &mut cells[first..=last] {
            *known = known.merged(&cell);
        }
    }

    fn widen(&mut self) {
        self.bucket_ticks = self.bucket_ticks.saturating_mul(2);
        for cells in &mut self.players {
            *cells = cells.chunks(2).map(|pair| pair.iter().fold(Cell::UNKNOWN, Cell::merged)).collect();
        }
        self.cells = self.players.iter().map(Vec::len).sum();
    }

    /// A player's highest speed and turn rate.
    pub fn top_of(&self, player: usize) -> (f32, f32) {
        let top = self.players.get(player).into_iter().flatten().fold(Cell::UNKNOWN, Cell::merged);
        (rounded(top.speed), rounded(top.turn))
    }

    /// The graphs that compare `player`, if there is one, with everyone else.
    pub fn graphs(&self, player: Option<usize>, read_to: Option<u64>) -> Graphs {
        let speed = self.series(player, |cell| cell.speed);
        let mut moving: Vec<f32> = speed.median.iter().chain(&speed.own).copied().filter(|it| *it > 0.0).collect();
        // A jump that is short at the usual player's speed is a twitch, or lag.
        let shortest_jump = median(&mut moving).max(0.0) * SHORT_JUMP_SECONDS as f32;
        let cells = player.and_then(|player| self.players.get(player)).into_iter().flatten();
        let jumps = cells.filter(|cell| cell.jump.0 > shortest_jump).map(|cell| cell.jump.1).collect();
        Graphs { bucket_ticks: self.bucket_ticks, read_to, speed, turn: self.series(player, |cell| cell.turn), jumps }
    }

    fn series(&self, player: Option<usize>, value_of: impl Fn(&Cell) -> f32) -> Series {
        let mut series = Series::default();
        let mut others = Vec::new();
        for bucket in 0..self.players.iter().map(Vec::len).max().unwrap_or(0) {
            let mut own = f32::NAN;
            others.clear();
            for (number, cells) in self.players.iter().enumerate() {
                match cells.get(bucket).map(&value_of).filter(|value| !value.is_nan()) {
                    Some(value) if Some(number) == player => own = value,
                    Some(value) => others.push(value),
                    None => {}
                }
            }
            series.own.push(rounded(own));
            series.top.push(rounded(others.iter().copied().fold(f32::NAN, f32::max)));
            series.median.push(rounded(median(&mut others)));
        }
        series
    }
}

/// The middle value, or the lower of the middle two; NaN if there is none.
fn median(values: &mut [f32]) -> f32 {
    match values.len() {
        0 => f32::NAN,
        count => *values.select_nth_unstable_by((count - 1) / 2, f32::total_cmp).1,
    }
}

/// Keeps three or four digits, which is all that a graph shows, so that the JSON is short.
fn rounded(value: f32) -> f32 {
    let scale = [(100.0, 1.0), (10.0, 10.0), (1.0, 100.0)].into_iter().find(|(least, _)| value >= *least);
    let scale = scale.map_or(10_000.0, |(_, scale)| scale);
    (value * scale).round() / scale
}
