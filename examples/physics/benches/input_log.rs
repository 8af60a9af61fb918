//! What an input log costs: its size, a seek beside the bare simulation, and hashing a tape's output.

use std::{
    hint::black_box,
    time::{Duration, Instant},
};

use physics::{BUILD, Game, TICK_HZ, inputs_at};
use tickreel_determinism::{
    GameError, InputLog, InputPlayer, Inputs, ReplayOptions, Simulation, StateParts, Tape,
    player::Demo,
    recorder::{Header, Recorder, RecorderBuilder, TickRate},
    with_seed,
};
use tickreel_suite::{Memory, mix, noise};
use xxhash_rust::xxh3::xxh3_64;

const TICKS: u64 = 600 * TICK_HZ as u64;
const KEYFRAME_TICKS: u64 = 10 * TICK_HZ as u64;

/// The game with one checksum.
struct OneSum(Game);

impl Simulation for OneSum {
    fn start(&mut self, seed: u64) {
        self.0.start(seed);
    }

    fn step(&mut self, inputs: &Inputs) {
        self.0.step(inputs);
    }

    fn save(&mut self, state: &mut StateParts) {
        self.0.save(state);
    }

    fn load(&mut self, state: &StateParts) -> Result<(), GameError> {
        self.0.load(state)
    }

    fn summarise(&mut self, state: &mut StateParts) {
        state.put_value("all", &self.0.bits());
    }
}

fn builder(memory: &Memory) -> RecorderBuilder {
    let header = with_seed(Header::new("physics", "boxes", TickRate::hz(TICK_HZ)).with_build(BUILD), 7);
    Recorder::builder(header).storage(memory.clone()).file("match.reel").blocking(true)
}

struct Match {
    bytes: Vec<u8>,
    inputs: Vec<Inputs>,
    keyframes: Vec<StateParts>,
}

/// `mask` leaves that many of an input's bits.
fn play(mut log: InputLog, mask: [u8; 2]) -> Match {
    let memory = Memory::default();
    let (mut recorder, mut game, mut sticks) =
        (builder(&memory).start().unwrap(), OneSum(Game::new(None)), Inputs::new());
    let (mut inputs, mut keyframes) = (Vec::new(), Vec::new());
    game.start(7);
    for tick in 0..TICKS {
        if tick.is_multiple_of(KEYFRAME_TICKS) {
            keyframes.push(StateParts::default());
            game.save(keyframes.last_mut().unwrap());
        }
        inputs_at(tick, &mut sticks);
        let mut masked = Inputs::new();
        sticks.iter().for_each(|(player, input)| masked.set(player, [input[0] & mask[0], input[1] & mask[1]]));
        log.step(&mut recorder, &mut game, &masked);
        inputs.push(masked);
    }
    recorder.finish().wait().unwrap();
    Match { bytes: memory.bytes("match.reel"), inputs, keyframes }
}

fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// Each seek goes back, so that it starts from a keyframe. The bare simulation has its state and inputs at hand.
fn seeks(played: &Match) -> [Duration; 2] {
    let demo = Demo::from_source(played.bytes.clone()).unwrap();
    assert!(demo.keyframe_ticks().eq((0..TICKS).step_by(KEYFRAME_TICKS as usize)));
    let mut player = InputPlayer::new(demo, OneSum(Game::new(None)), &ReplayOptions::new(BUILD)).unwrap();
    let (mut bare, mut totals) = (Game::new(None), [Duration::ZERO; 2]);
    bare.start(7);
    let mut targets: Vec<_> = (0..300).map(|number| mix(number) % TICKS).collect();
    targets.sort_by(|a, b| b.cmp(a));
    targets.dedup();
    for target in &targets {
        totals[0] += timed(|| player.seek(*target).unwrap());
        totals[1] += timed(|| {
            bare.load(&played.keyframes[(target / KEYFRAME_TICKS) as usize]).unwrap();
            (target - target % KEYFRAME_TICKS..=*target).for_each(|tick| bare.step(&played.inputs[tick as usize]));
        });
        assert!(player.game().0.bits() == bare.bits(), "a seek to {target} is exact");
    }
    totals.map(|total| total / targets.len() as u32)
}

/// Nanoseconds for each of 64 outputs a tick, through a tape into a recorder and bare: the median of 2,000 ticks.
fn hashing(len: usize) -> [f64; 2] {
    let packets: Vec<_> = (0..64).map(|seed| noise(seed, len)).collect();
    let (mut recorder, mut tape) = (builder(&Memory::default()).start().unwrap(), Tape::live());
    let mut times = [Vec::new(), Vec::new()];
    for tick in 0..2000 {
        recorder.advance(tick, |_| {});
        times[0].push(timed(|| {
            packets.iter().for_each(|packet| tape.output("packets", black_box(packet), |_| {}));
            tape.end_tick(Some(&mut recorder));
        }));
        times[1].push(timed(|| packets.iter().for_each(|packet| _ = black_box(xxh3_64(black_box(packet))))));
    }
    times.map(|mut times| times.select_nth_unstable(1000).1.as_secs_f64() * 1e9 / 64.0)
}

fn main() {
    println!("| Measure | Figure |\n|---|---|");
    for (inputs, mask) in [("16 bits of noise", [0xff, 0xff]), ("8 buttons", [0xf0, 0xf0])] {
        println!(
            "| Ten minutes without keyframes, {inputs} | {} B |",
            play(InputLog::new().without_keyframes(), mask).bytes.len()
        );
    }
    let played = play(InputLog::new(), [0xff, 0xff]);
    println!("| With a keyframe every 10 s, noise | {} B |", played.bytes.len());
    let [seek, bare] = seeks(&played).map(|time| time.as_secs_f64() * 1e3);
    println!("| A seek against the bare simulation | {:.2}x: {seek:.2} ms and {bare:.2} ms |", seek / bare);
    for len in [64, 256, 1200, 16_384] {
        let [taped, bare] = hashing(len);
        println!(
            "| An output of {len} B against the bare hash | {:.2}x: {taped:.1} ns and {bare:.1} ns |",
            taped / bare
        );
    }
}
