//! Made-up matches in the shapes that real games record, the same on every run.

use std::collections::BTreeMap;

use crate::{Trace, TraceEntry, mix, noise};

const HZ: u64 = 64;
const KEYFRAME_TICKS: u64 = 10 * HZ;

struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: i32) -> i32 {
        self.0 += 1;
        (mix(self.0) % bound as u64) as i32
    }

    fn one_in(&mut self, count: i32) -> bool {
        self.below(count) == 0
    }
}

fn trace(name: String, channels: &[&str], entries: Vec<TraceEntry>) -> Trace {
    let channels = channels.iter().chain(&["state"]).map(ToString::to_string).collect();
    Trace { name, tick_rate: HZ as u32, channels, entries }
}

fn record(tick: u64, channel: usize, payload: Vec<u8>) -> TraceEntry {
    TraceEntry { tick, channel, keyframe: false, payload }
}

fn keyframe(tick: u64, channel: usize, payload: Vec<u8>) -> TraceEntry {
    TraceEntry { tick, channel, keyframe: true, payload }
}

/// A platform shooter's entities by kind and id, each a row of integers.
struct World {
    dice: Dice,
    players: i32,
    entities: BTreeMap<(u16, u16), Vec<i32>>,
}

const SCORE: u16 = 1;
const BODY: u16 = 2;
const SHOT: u16 = 3;
const SOUND: u16 = 4;

impl World {
    fn step(&mut self, tick: i32) {
        let Self { dice, entities, .. } = self;
        entities.retain(|(kind, _), row| match *kind {
            BODY => !dice.one_in(900),
            SHOT => tick - row[5] < 20 + row[0] % 30,
            SOUND => false,
            _ => true,
        });
        for id in 0..self.players as u16 {
            let score = entities.entry((SCORE, id)).or_insert_with(|| vec![id.into(), dice.below(2), 0, 40, 0]);
            score[2] += i32::from(dice.one_in(700));
            score[3] = if dice.one_in(64) { 20 + dice.below(60) } else { score[3] };
            if !entities.contains_key(&(BODY, id)) && (tick == 0 || dice.one_in(60)) {
                let place = [tick, dice.below(9000), dice.below(4000)];
                entities.insert((BODY, id), place.into_iter().chain([0; 12]).chain([10, 10, 1, 0, 0]).collect());
            }
            let Some(body) = entities.get_mut(&(BODY, id)) else { continue };
            run(body, tick, dice);
            if dice.one_in(90) {
                (body[16], body[19]) = ((body[16] + 9) % 10, tick);
                let shot = vec![body[1], body[2], dice.below(200) - 100, dice.below(200) - 100, body[17], tick];
                entities.insert((SOUND, id), vec![shot[0], shot[1], dice.below(8)]);
                entities.insert((SHOT, dice.below(4096) as u16), shot);
            }
        }
    }

    fn snapshot(&self) -> Vec<u8> {
        let mut out = (self.entities.len() as u32).to_le_bytes().to_vec();
        for ((kind, id), row) in &self.entities {
            out.extend([*id, *kind].into_iter().flat_map(u16::to_le_bytes));
            out.extend(row.iter().flat_map(|value| value.to_le_bytes()));
        }
        out
    }
}

/// A body is: tick, position, velocity, aim, direction, airborne, rope state and tick, rope end, and slower facts.
fn run(body: &mut [i32], tick: i32, dice: &mut Dice) {
    if dice.one_in(25) {
        body[6] = dice.below(3) - 1;
    }
    if body[7] == 0 && dice.one_in(40) {
        (body[4], body[7]) = (-3300, 1);
    } else if body[4] > 0 && dice.one_in(15) {
        (body[4], body[7]) = (0, 0);
    }
    if dice.one_in(50) {
        let rope = [1 - body[8], tick, body[1] + dice.below(700) - 350, body[2] - dice.below(350)];
        body[8..12].copy_from_slice(&rope);
    }
    body[3] += (body[6] * 2560 - body[3]) / 5 + body[8] * (body[10] - body[1]) / 3;
    body[4] += body[7] * 128;
    body[5] += if dice.one_in(2) { dice.below(41) - 20 } else { 0 };
    body[15] = if dice.one_in(200) { 1 + dice.below(10) } else { body[15] };
    (body[0], body[1], body[2]) = (tick, body[1] + body[3] / 256, body[2] + body[4] / 256);
}

/// The whole world on every tick, about 112 bytes a player, with entities that come and go. Channel 0 has the
/// snapshots, and channel 1 a line of chat now and then.
pub fn snapshots(players: u16, seconds: u64) -> Trace {
    let mut world = World { dice: Dice(0), players: players.into(), entities: BTreeMap::new() };
    let mut entries = Vec::new();
    for tick in 0..seconds * HZ {
        entries.extend(tick.is_multiple_of(KEYFRAME_TICKS).then(|| keyframe(tick, 2, world.snapshot())));
        world.step(tick as i32);
        entries.push(record(tick, 0, world.snapshot()));
        if world.dice.one_in(100) {
            let line = format!("player {}: at {} on the left", world.dice.below(world.players), world.dice.below(90));
            entries.push(record(tick, 1, line.into_bytes()));
        }
    }
    trace(format!("snapshots-{players}"), &["snapshot", "chat"], entries)
}

/// A packet a tick that does not compress, of varying length: as a game sends once it has packed them itself.
pub fn packets(bytes_per_second: usize, seconds: u64) -> Trace {
    let mean = bytes_per_second.div_ceil(HZ as usize);
    let packet = |tick| record(tick, 0, noise(tick, mean - mean / 2 + mix(!tick) as usize % (mean | 1)));
    trace(format!("packets-{bytes_per_second}"), &["packet"], (0..seconds * HZ).map(packet).collect())
}

/// Keyframes of a 400 KB world that does not compress, in which 150 of 10,000 things move and a few come and go. Each
/// `map` is another world.
pub fn large_keyframes(map: u64, seconds: u64) -> Trace {
    let mut things: Vec<Vec<u8>> = noise(map, 400_000).chunks(40).map(<[u8]>::to_vec).collect();
    let mut dice = Dice(map);
    let mut entries = Vec::new();
    for tick in 0..seconds * HZ {
        if tick.is_multiple_of(KEYFRAME_TICKS) {
            for thing in things.iter_mut().filter(|thing| thing[0] < 4) {
                thing[8..20].copy_from_slice(&noise(dice.below(i32::MAX) as u64, 12));
            }
            things.remove(dice.below(9999) as usize);
            things.insert(dice.below(9999) as usize, noise(!tick, 40));
            entries.push(keyframe(tick, 1, things.concat()));
        }
        entries.push(record(tick, 0, tick.to_le_bytes().to_vec()));
    }
    trace(format!("large-keyframes-{map}"), &["moves"], entries)
}
