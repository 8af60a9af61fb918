//! Matches as positions: a made-up one of any size, and real ones from Rocket League traces.

use std::f64::consts::{PI, TAU};

use tickreel_recorder::Position;

use crate::{Trace, mix};

/// The made-up match's ticks per second.
pub const HZ: u32 = 64;
/// The side of the made-up match's square map, in metres.
const SIDE: f64 = 200.0;

/// Players of a made-up shooter who run, stop, jump, aim with an unsteady hand, take damage and respawn.
pub struct Crowd {
    runners: Vec<Runner>,
    draws: u64,
}

#[derive(Default)]
struct Runner {
    place: [f64; 3],
    velocity: [f64; 3],
    /// The direction in which the player wants to run, and the speed.
    wish: (f64, f64),
    yaw: f64,
    pitch: f64,
    health: f64,
}

impl Crowd {
    /// The same match each time, with this many players.
    pub fn new(players: usize) -> Self {
        Self { runners: (0..players).map(|_| Runner::default()).collect(), draws: 0 }
    }

    /// The id of the player with this number, which is as long as a Steam id.
    pub fn id(number: usize) -> u64 {
        76_561_198_000_000_000 + mix(number as u64) % 1_000_000_000
    }

    /// Plays one tick, and gives everyone's position.
    pub fn step(&mut self) -> impl Iterator<Item = Position<'static>> {
        let mut random = || {
            self.draws += 1;
            mix(self.draws) as f64 / u64::MAX as f64
        };
        for runner in &mut self.runners {
            runner.step(&mut random);
        }
        self.runners.iter().enumerate().map(|(number, runner)| {
            let [x, y, z] = runner.place;
            let position = Position::new(Self::id(number), x, y).with_z(z).with_team(["red", "blue"][number % 2]);
            position.with_yaw(runner.yaw).with_pitch(runner.pitch).with_health(runner.health)
        })
    }
}

impl Runner {
    fn step(&mut self, random: &mut impl FnMut() -> f64) {
        let seconds = 1.0 / f64::from(HZ);
        if self.health <= 0.0 {
            *self = Self { place: [random() * SIDE, random() * SIDE, 0.0], health: 100.0, ..Self::default() };
        }
        // About once a second a new direction, every ten seconds a jump, and every five a hit.
        if random() < seconds {
            self.wish = (random() * TAU, if random() < 0.2 { 0.0 } else { 6.0 });
        }
        if random() < seconds / 10.0 && self.place[2] == 0.0 {
            self.velocity[2] = 5.0;
        }
        if random() < seconds / 5.0 {
            self.health = (self.health - (random() * 40.0).ceil()).max(0.0);
        }
        let (direction, speed) = self.wish;
        for (axis, share) in [direction.cos(), direction.sin()].into_iter().enumerate() {
            self.velocity[axis] += (share * speed - self.velocity[axis]) * 8.0 * seconds;
        }
        self.velocity[2] -= 15.0 * seconds;
        for (place, velocity) in self.place.iter_mut().zip(self.velocity) {
            *place = (*place + velocity * seconds).clamp(0.0, SIDE);
        }
        let wrapped = |angle: f64| (angle + PI).rem_euclid(TAU) - PI;
        self.yaw = wrapped(self.yaw + wrapped(direction - self.yaw) * 0.1 + (random() - 0.5) * 0.01);
        self.pitch = self.pitch * 0.98 + (random() - 0.5) * 0.006;
    }
}

/// Each tick of a Rocket League trace with the positions of its bodies; empty for any other trace.
///
/// A record on `bodies` is an `f32` time and then, for each body, a `u32` id and 13 `f32`, of which the first three are
/// its position and the next four its rotation.
pub fn bodies(trace: &Trace) -> Vec<(u64, Vec<Position<'static>>)> {
    let body = |bytes: &[u8; 56]| {
        let words = bytes.as_chunks::<4>().0;
        let [x, y, z, qx, qy, qz, qw] = std::array::from_fn(|index| f64::from(f32::from_le_bytes(words[1 + index])));
        let yaw = (2.0 * (qw * qz + qx * qy)).atan2(1.0 - 2.0 * (qy * qy + qz * qz));
        let pitch = (2.0 * (qx * qz - qw * qy)).clamp(-1.0, 1.0).asin();
        Position::new(u32::from_le_bytes(words[0]), x, y).with_z(z).with_yaw(yaw).with_pitch(pitch)
    };
    let records = trace.entries.iter().filter(|entry| trace.channels[entry.channel] == "bodies");
    records.map(|entry| (entry.tick, entry.payload[4..].as_chunks().0.iter().map(body).collect())).collect()
}
