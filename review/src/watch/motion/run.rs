//! Measures one player's speed and turn rate from their positions, knowing nothing about the game.
//!
//! Speed from one record to the next is mostly noise, since a server gets a player's movement in bursts. So it is averaged
//! over a *span* of several steps. A respawn or a teleport is a step far more sudden than most of its span: it is left out
//! of the speed, and reported as a *jump*. Turning is not averaged, because an aim snap takes a single tick.

use std::f64::consts::TAU;

use tickreel_player::Position;

/// A span takes at least this long, and has at least this many steps.
const SPAN_SECONDS: f64 = 0.5;
const SPAN_STEPS: usize = 4;
/// A span ends at this many steps however short it is, which bounds its memory at any tick rate.
const SPAN_STEPS_MAX: usize = 256;
/// A span can have this many jumps, since a game may park a dead player somewhere and respawn them at once.
const JUMPS_MAX: usize = 2;
/// A step is a jump if it is this many times as sudden as the span's other steps.
const JUMP_RATIO: f64 = 4.0;
/// A jump is short if the player covers its distance in this time anyway. It is not marked on the graph.
pub const SHORT_JUMP_SECONDS: f64 = 1.0;
/// A short jump this soon after another one counts as movement, or a cheat could gain any speed unseen, in small jumps.
const REPEAT_SECONDS: f64 = 2.0;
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
    /// While the player is on the move, the last tick on which their place or their facing changed.
    updated: Option<u64>,
    /// Where the player is, and the tick on which the step that starts there began.
    place: [f64; 2],
    placed: u64,
    /// The tick on which the span began, and its steps.
    span_start: u64,
    steps: Vec<Step>,
    /// How the player last moved, by which a span of too few steps is judged.
    gait: Gait,
    last_jump: Option<u64>,
}

/// How a player moves when they do not jump, in units a second.
#[derive(Clone, Copy, Debug, Default)]
struct Gait {
    speed: f64,
    suddenness: f64,
}

#[derive(Clone, Copy, Debug)]
struct Step {
    tick: u64,
    distance: f64,
    /// The time since the player last moved.
    seconds: f64,
    /// The distance over the time since the record before. Unlike the speed, it is high for a respawn after lying dead.
    suddenness: f64,
    /// Held back until the step is known to be no respawn, since that turns the player too.
    turn: Option<f64>,
}

/// The average speed over these steps, if there are any. They count as taking at least `least_seconds`.
fn speed_over<'a>(steps: impl Iterator<Item = &'a Step>, least_seconds: f64) -> Option<f64> {
    let (distance, seconds) = steps.fold((0.0, 0.0), |sum, step| (sum.0 + step.distance, sum.1 + step.seconds));
    (seconds > 0.0).then(|| distance / least_seconds.max(seconds))
}

/// The highest suddenness among these steps, apart from the few that could be jumps; `None` if there are only those.
fn highest_but_for_jumps(steps: &[Step]) -> Option<f64> {
    let mut highest = [0.0; JUMPS_MAX + 1];
    for step in steps {
        if let Some(place) = highest.iter().position(|known| step.suddenness > *known) {
            highest[place..].rotate_right(1);
            highest[place] = step.suddenness;
        }
    }
    (steps.len() > JUMPS_MAX).then_some(highest[JUMPS_MAX])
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
        Self {
            seconds_per_tick,
            last_tick: tick,
            facing: facing_of(position),
            updated: None,
            place: [position.x(), position.y()],
            placed: tick,
            span_start: tick,
            steps: Vec::new(),
            gait: Gait::default(),
            last_jump: None,
        }
    }

    pub fn see(&mut self, tick: u64, position: &Position<'_>, found: &mut impl FnMut(Measure)) {
        if tick <= self.last_tick {
            return;
        }
        let facing = facing_of(position);
        let angle = self.facing.zip(facing).map(|(before, now)| angle_between(before, now));
        let record_seconds = self.seconds_from(self.last_tick, tick);
        self.facing = facing;
        self.last_tick = tick;

        let (across, up) = (position.x() - self.place[0], position.y() - self.place[1]);
        let seconds = self.seconds_from(self.placed, tick);
        if across == 0.0 && up == 0.0 {
            if let Some(angle) = angle {
                found(Measure::Turn { tick, rate: angle / record_seconds });
                if angle > 0.0 {
                    self.updated = self.updated.and(Some(tick));
                }
            }
            if seconds >= STILL_SECONDS {
                self.end_span(found);
                found(Measure::Speed { from: self.placed, to: tick, speed: 0.0 });
                self.placed = tick;
                self.span_start = tick;
                self.updated = None;
            }
            return;
        }
        // A player who lags is repeated unchanged, and then moves and turns at once by all that they did meanwhile.
        let turn_seconds = self.updated.replace(tick).map_or(record_seconds, |since| self.seconds_from(since, tick));
        let turn = angle.map(|angle| angle / turn_seconds);
        let distance = (across * across + up * up).sqrt();
        self.steps.push(Step { tick, distance, seconds, suddenness: distance / record_seconds, turn });
        self.place = [position.x(), position.y()];
        self.placed = tick;
        let is_long_enough = self.steps.len() >= SPAN_STEPS && self.seconds_from(self.span_start, tick) >= SPAN_SECONDS;
        if is_long_enough || self.steps.len() >= SPAN_STEPS_MAX {
            self.end_span(found);
        }
    }

    /// Reports the steps so far. Call it too when the player is no longer listed.
    pub fn end_span(&mut self, found: &mut impl FnMut(Measure)) {
        let mut steps = std::mem::take(&mut self.steps);
        let suddenness = highest_but_for_jumps(&steps).unwrap_or(self.gait.suddenness);
        // The span before counts too, or the last steps of a player who stops dead would pass for jumps.
        let usual = suddenness.max(self.gait.suddenness);
        let is_jump = |step: &Step| step.suddenness > usual * JUMP_RATIO;
        // A span that is cut short has too few steps for their timing to average out.
        let least_seconds = if steps.len() < SPAN_STEPS_MAX { SPAN_SECONDS } else { 0.0 };
        let speed = speed_over(steps.iter().filter(|step| !is_jump(step)), 0.0).unwrap_or(self.gait.speed);
        let short_distance = speed.max(self.gait.speed) * SHORT_JUMP_SECONDS;
        self.gait = Gait { speed, suddenness };

        steps.retain(|step| {
            let mut counts = true;
            if is_jump(step) {
                found(Measure::Jump { tick: step.tick, distance: step.distance });
                let earlier = self.last_jump.replace(step.tick);
                counts = step.distance <= short_distance
                    && earlier.is_some_and(|earlier| self.seconds_from(earlier, step.tick) <= REPEAT_SECONDS);
            }
            if let Some(rate) = step.turn.filter(|_| counts) {
                found(Measure::Turn { tick: step.tick, rate });
            }
            counts
        });
        if let Some(speed) = speed_over(steps.iter(), least_seconds) {
            found(Measure::Speed { from: self.span_start, to: self.placed, speed });
        }
        self.span_start = self.placed;
        // The list is kept for its memory.
        steps.clear();
        self.steps = steps;
    }

    fn seconds_from(&self, earlier: u64, tick: u64) -> f64 {
        (tick - earlier) as f64 * self.seconds_per_tick
    }
}
