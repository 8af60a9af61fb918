//! Measures one player's speed and turn rate from their positions, knowing nothing about the game.
//!
//! Speed from one record to the next is mostly noise, since a server gets a player's movement in bursts. So it is averaged
//! over a *span* of several steps. A respawn or a teleport is one step far faster than the others of its span: it is left
//! out of the speed, and reported as a *jump*. Turning is not averaged, because an aim snap takes a single tick.

use std::f64::consts::TAU;

use tickreel_player::Position;

/// A span takes at least this long, and has at least this many steps.
const SPAN_SECONDS: f64 = 0.5;
const SPAN_STEPS: usize = 4;
/// A span ends at this many steps however short it is, which bounds its memory at any tick rate.
const SPAN_STEPS_MAX: usize = 256;
/// A step is a jump if it is this many times as fast as the span's second fastest.
const JUMP_RATIO: f64 = 4.0;
/// A player whose position has not changed for this long is standing still. Before that, the game may only be repeating
/// the last position that it got.
const STILL_SECONDS: f64 = 1.0;

/// What a run has found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Measure {
    /// The player's speed from the tick after `from` up to `to`, in units a second.
    Speed { from: u64, to: u64, speed: f64 },
    /// The player's turn rate on arriving at `tick`, in degrees a second.
    Turn { tick: u64, rate: f64 },
    /// The player arrived at `tick` by a jump.
    Jump { tick: u64, distance: f64 },
}

/// One player, for as long as every record of a channel lists them.
#[derive(Clone, Debug)]
pub struct Run {
    seconds_per_tick: f64,
    /// The last tick on which the player was listed, and their yaw and pitch there.
    pub last_tick: u64,
    facing: Option<(f64, f64)>,
    /// Where the player is, and the tick on which the step that starts there began.
    place: [f64; 2],
    placed: u64,
    /// The tick on which the span began, and its steps.
    span_start: u64,
    steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug)]
struct Step {
    tick: u64,
    distance: f64,
    seconds: f64,
    /// Held back until the step is known to be no jump, since a respawn turns the player too.
    turn: Option<f64>,
}

impl Step {
    fn speed(&self) -> f64 {
        self.distance / self.seconds
    }
}

fn facing_of(position: &Position<'_>) -> Option<(f64, f64)> {
    position.yaw().map(|yaw| (yaw, position.pitch().unwrap_or(0.0)))
}

/// The angle between two directions, in degrees.
fn angle_between((yaw, pitch): (f64, f64), (other_yaw, other_pitch): (f64, f64)) -> f64 {
    if pitch == 0.0 && other_pitch == 0.0 {
        let turns = (other_yaw - yaw) / TAU;
        return (turns - turns.round()).abs() * 360.0;
    }
    // The haversine formula, which stays exact for small angles.
    let haversine = |angle: f64| (angle / 2.0).sin().powi(2);
    let sum = haversine(other_pitch - pitch) + pitch.cos() * other_pitch.cos() * haversine(other_yaw - yaw);
    (2.0 * sum.clamp(0.0, 1.0).sqrt().asin()).to_degrees()
}

impl Run {
    pub fn new(seconds_per_tick: f64, tick: u64, position: &Position<'_>) -> Self {
        let (facing, place) = (facing_of(position), [position.x(), position.y()]);
        Self { seconds_per_tick, last_tick: tick, facing, place, placed: tick, span_start: tick, steps: Vec::new() }
    }

    pub fn see(&mut self, tick: u64, position: &Position<'_>, found: &mut impl FnMut(Measure)) {
        if tick <= self.last_tick {
            return;
        }
        let facing = facing_of(position);
        let angle = self.facing.zip(facing).map(|(before, now)| angle_between(before, now));
        let turn = angle.map(|angle| angle / self.seconds_from(self.last_tick, tick));
        self.facing = facing;
        self.last_tick = tick;

        let (across, up) = (position.x() - self.place[0], position.y() - self.place[1]);
        let seconds = self.seconds_from(self.placed, tick);
        if across == 0.0 && up == 0.0 {
            if let Some(rate) = turn {
                found(Measure::Turn { tick, rate });
            }
            if seconds >= STILL_SECONDS {
                self.end_span(found);
                found(Measure::Speed { from: self.placed, to: tick, speed: 0.0 });
                self.placed = tick;
                self.span_start = tick;
            }
            return;
        }
        self.steps.push(Step { tick, distance: (across * across + up * up).sqrt(), seconds, turn });
        self.place = [position.x(), position.y()];
        self.placed = tick;
        let is_long_enough = self.steps.len() >= SPAN_STEPS && self.seconds_from(self.span_start, tick) >= SPAN_SECONDS;
        if is_long_enough || self.steps.len() >= SPAN_STEPS_MAX {
            self.end_span(found);
        }
    }

    /// Reports the steps so far. Call it too when the player is no longer listed.
    pub fn end_span(&mut self, found: &mut impl FnMut(Measure)) {
        let (mut fastest, mut second) = (0.0, 0.0);
        for speed in self.steps.iter().map(Step::speed) {
            second = speed.min(fastest).max(second);
            fastest = speed.max(fastest);
        }
        let (mut distance, mut seconds) = (0.0, 0.0);
        for step in self.steps.drain(..) {
            if step.speed() > second * JUMP_RATIO {
                found(Measure::Jump { tick: step.tick, distance: step.distance });
                continue;
            }
            distance += step.distance;
            seconds += step.seconds;
            if let Some(rate) = step.turn {
                found(Measure::Turn { tick: step.tick, rate });
            }
        }
        if seconds > 0.0 {
            found(Measure::Speed { from: self.span_start, to: self.placed, speed: distance / seconds });
        }
        self.span_start = self.placed;
    }

    fn seconds_from(&self, earlier: u64, tick: u64) -> f64 {
        (tick - earlier) as f64 * self.seconds_per_tick
    }
}
