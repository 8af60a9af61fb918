//! The game. All that it knows of tickreel is `Simulation`.

use std::{
    collections::HashMap,
    hash::{BuildHasher, RandomState},
    time::SystemTime,
};

use rapier2d::prelude::*;
use serde::{Deserialize, Serialize};
use tickreel_determinism::{GameError, Inputs, Simulation, StateParts};

/// Ticks per second.
pub const TICK_HZ: u32 = 60;

const BOXES: usize = 16;
/// Each of these rules acts on the last tick of so many.
const GUST_TICKS: u64 = 100;
const KICK_TICKS: u64 = 130;
const LIFT_TICKS: u64 = 170;
const FUSE_TICKS: u64 = 190;
/// From lighting the fuse to the blast.
const BURN_TICKS: u32 = 70;

/// A mistake to plant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Fault {
    /// A gust's strength comes from the time of day.
    WallClock,
    /// A kick's strength comes from the system's random numbers.
    UnseededRandom,
    /// Boxes are lifted in the order of a `HashMap`.
    HashMapOrder,
    /// The burning fuse is left out of keyframes.
    MissingState,
}

impl Fault {
    /// The first tick on which it can make two runs differ.
    pub fn first_tick(self) -> u64 {
        match self {
            Self::WallClock => GUST_TICKS - 1,
            Self::UnseededRandom => KICK_TICKS - 1,
            Self::HashMapOrder => LIFT_TICKS - 1,
            // It is lit on the tick before, so this is the first whose saved state lacks it.
            Self::MissingState => FUSE_TICKS,
        }
    }
}

/// A match. It is empty until it is started.
#[derive(Default)]
pub struct Game {
    fault: Option<Fault>,
    world: PhysicsWorld,
    players: Vec<RigidBodyHandle>,
    boxes: Vec<RigidBodyHandle>,
    rules: Rules,
    /// The ticks until the blast; zero while it is not lit.
    fuse: u32,
}

#[derive(Default, Serialize, Deserialize)]
struct Rules {
    tick: u64,
    dice: u64,
}

impl Rules {
    /// A linear congruential generator, with Knuth's constants.
    fn roll(&mut self) -> u64 {
        self.dice = self.dice.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        self.dice >> 33
    }
}

/// From 1 up to 2.
fn strength(number: u64) -> f32 {
    1.0 + (number % 1_000_003) as f32 / 1_000_003.0
}

impl Game {
    /// With this mistake in it, or none.
    pub fn new(fault: Option<Fault>) -> Self {
        Self { fault, ..Self::default() }
    }

    /// Every bit of each body's position and velocity.
    pub fn bits(&self) -> Vec<u32> {
        let numbers = |body: &RigidBody| {
            let (place, turn, speed) = (body.translation(), body.rotation(), body.linvel());
            [place.x, place.y, turn.re, turn.im, speed.x, speed.y, body.angvel()].map(f32::to_bits)
        };
        self.world.bodies.iter().flat_map(|(_, body)| numbers(body)).collect()
    }

    fn push(&mut self, body: RigidBodyHandle, x: f32, y: f32) {
        // A keyframe may come from anyone.
        self.world.bodies.get_mut(body).into_iter().for_each(|body| body.apply_impulse(Vector::new(x, y), true));
    }

    fn is_due(&self, ticks: u64) -> bool {
        self.rules.tick % ticks == ticks - 1
    }

    fn act_of_nature(&mut self) {
        if self.is_due(GUST_TICKS) {
            let time = match self.fault {
                Some(Fault::WallClock) => SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64,
                _ => self.rules.tick,
            };
            self.boxes.clone().into_iter().for_each(|body| self.push(body, strength(time), 0.0));
        }
        if self.is_due(KICK_TICKS) {
            let roll = match self.fault {
                Some(Fault::UnseededRandom) => RandomState::new().hash_one(()),
                _ => self.rules.roll(),
            };
            self.push(self.boxes[0], -2.0, 4.0 * strength(roll));
        }
        if self.is_due(LIFT_TICKS) {
            let order = match self.fault {
                Some(Fault::HashMapOrder) => {
                    self.boxes.iter().zip(0..).collect::<HashMap<_, _>>().into_keys().copied().collect()
                }
                _ => self.boxes.clone(),
            };
            (1..).zip(order).for_each(|(rank, body)| self.push(body, 0.0, rank as f32 / 4.0));
        }
        if self.fuse == 1 {
            self.players.clone().into_iter().for_each(|body| self.push(body, 0.0, 8.0));
        }
        self.fuse = if self.is_due(FUSE_TICKS) { BURN_TICKS } else { self.fuse.saturating_sub(1) };
    }
}

impl Simulation for Game {
    fn start(&mut self, seed: u64) {
        *self = Self::new(self.fault);
        self.rules.dice = seed;
        self.world.integration_parameters.dt = 1.0 / TICK_HZ as f32;
        for (x, y, width, height) in
            [(0.0, -1.0, 11.0, 1.0), (0.0, 13.0, 11.0, 1.0), (-11.0, 6.0, 1.0, 8.0), (11.0, 6.0, 1.0, 8.0)]
        {
            self.world.insert(
                RigidBodyBuilder::fixed().translation(Vector::new(x, y)),
                ColliderBuilder::cuboid(width, height),
            );
        }
        for x in [-7.0, 7.0] {
            let body = RigidBodyBuilder::dynamic().translation(Vector::new(x, 0.7)).linear_damping(0.5);
            self.players.push(self.world.insert(body, ColliderBuilder::ball(0.7)).0);
        }
        for number in 0..BOXES {
            let place = Vector::new(
                (number % 4) as f32 * 1.2 - 2.0 + strength(self.rules.roll()) / 8.0,
                (number / 4) as f32 + 0.5,
            );
            self.boxes.push(
                self.world
                    .insert(RigidBodyBuilder::dynamic().translation(place), ColliderBuilder::cuboid(0.45, 0.45))
                    .0,
            );
        }
    }

    fn step(&mut self, inputs: &Inputs) {
        for (player, input) in inputs.iter() {
            if let (Some(body), &[x, y]) = (self.players.get(usize::from(player)), input) {
                self.push(*body, f32::from(x as i8) / 256.0, f32::from(y as i8) / 400.0);
            }
        }
        self.act_of_nature();
        self.world.step();
        self.rules.tick = self.rules.tick.wrapping_add(1);
    }

    fn save(&mut self, state: &mut StateParts) {
        // All of it: contacts and the order in which they were found decide the next step's last bits.
        state.put_value("world", &self.world);
        state.put_value("rules", &self.rules);
        state.put_value("fuse", &if self.fault == Some(Fault::MissingState) { 0 } else { self.fuse });
    }

    fn load(&mut self, state: &StateParts) -> Result<(), GameError> {
        (self.world, self.rules, self.fuse) = (state.value("world")?, state.value("rules")?, state.value("fuse")?);
        Ok(())
    }

    fn summarise(&mut self, state: &mut StateParts) {
        let bodies: Vec<_> = self.bits().into_iter().flat_map(u32::to_le_bytes).collect();
        state.put("bodies", bodies);
        state.put_value("rules", &(&self.rules, self.fuse));
    }

    fn detail(&mut self) -> String {
        let speed = |body: &RigidBodyHandle| self.world.bodies.get(*body).map_or(0.0, |body| body.linvel().length());
        format!(
            "fuse {}, first box at {:.5} m/s, all at {:.5}",
            self.fuse,
            speed(&self.boxes[0]),
            self.boxes.iter().map(speed).sum::<f32>()
        )
    }
}
