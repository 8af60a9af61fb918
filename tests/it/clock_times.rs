//! A demo's clock times follow the server's clock, whatever the ticks do.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use tickreel_player::{Demo, Verdict};
use tickreel_recorder::{ChannelId, Pump, Recorder, RecorderBuilder};
use tickreel_suite::{Memory, game};

use crate::helpers::{open, secs, verdict};

/// The real time that a tick takes at the game's rate.
const TICK_MS: u64 = 100;

/// A server whose clocks the test moves.
struct Server {
    memory: Memory,
    recorder: Recorder,
    pump: Option<Pump>,
    channel: ChannelId,
    wall_ms: Arc<AtomicU64>,
    clock_reads: Arc<AtomicU64>,
    steady_ms: u64,
    tick: u64,
    /// Each tick that ran, with the wall time at which it began.
    truth: Vec<(u64, u64)>,
}

impl Server {
    fn new() -> Self {
        Self::with(false, |builder| builder)
    }

    fn with(threads: bool, setup: impl FnOnce(RecorderBuilder) -> RecorderBuilder) -> Self {
        let memory = Memory::default();
        let wall_ms = Arc::new(AtomicU64::new(1_800_000_000_000));
        let clock_reads = Arc::new(AtomicU64::new(0));
        let (wall, reads) = (wall_ms.clone(), clock_reads.clone());
        let builder = setup(game::builder(&memory).file("match.reel").clock(move || {
            reads.fetch_add(1, Relaxed);
            time(wall.load(Relaxed))
        }));
        let (mut recorder, pump) = if threads {
            (builder.start().unwrap(), None)
        } else {
            builder.start_without_threads().map(|(recorder, pump)| (recorder, Some(pump))).unwrap()
        };
        let channel = recorder.channel("moves").unwrap();
        let mut server =
            Self { memory, recorder, pump, channel, wall_ms, clock_reads, steady_ms: 0, tick: 0, truth: Vec::new() };
        server.pass(0);
        server
    }

    fn pass(&mut self, ms: u64) {
        self.wall_ms.fetch_add(ms, Relaxed);
        self.steady_ms += ms;
        if let Some(pump) = &mut self.pump {
            pump.run(Duration::from_millis(self.steady_ms));
        }
    }

    fn play(&mut self, ticks: u64, tick_ms: u64) {
        for _ in 0..ticks {
            self.recorder.advance(self.tick, |_| {});
            self.recorder.record(self.channel, "step");
            self.truth.push((self.tick, self.wall_ms.load(Relaxed)));
            self.tick += 1;
            self.pass(tick_ms);
        }
    }

    fn finish(self) -> Outcome {
        let result = self.recorder.finish();
        if let Some(mut pump) = self.pump {
            pump.run(secs(0));
        }
        result.wait().unwrap();
        let bytes = self.memory.bytes("match.reel");
        assert_eq!(verdict(&bytes), Verdict::Whole);
        Outcome { demo: open(&bytes), truth: self.truth, bytes: bytes.len() }
    }
}

struct Outcome {
    demo: Demo,
    truth: Vec<(u64, u64)>,
    bytes: usize,
}

impl Outcome {
    fn errors_ms(&self) -> impl Iterator<Item = (u64, u64)> {
        self.truth.iter().map(|&(tick, truth)| {
            let shown = self.demo.wall_time_of(tick).unwrap().duration_since(UNIX_EPOCH).unwrap();
            (tick, truth.abs_diff(shown.as_millis() as u64))
        })
    }

    fn wrong_ticks(&self) -> Vec<u64> {
        self.errors_ms().filter(|(_, error)| *error > 0).map(|(tick, _)| tick).collect()
    }
}

fn time(unix_ms: u64) -> SystemTime {
    UNIX_EPOCH + Duration::from_millis(unix_ms)
}

#[test]
fn every_tick_is_right_after_a_pause_wherever_it_falls() {
    for (chunk_secs, flushes) in [(1, false), (1, true), (60, false), (60, true)] {
        // The pause also falls on the tick at which a segment is due anyway.
        for before in (1..25).chain(149..153) {
            let mut server = Server::with(false, |builder| builder.chunk_time(secs(chunk_secs)));
            server.play(before, TICK_MS);
            for _ in 0..6 {
                server.pass(1000);
                server.recorder.record(server.channel, "said in the pause");
                if flushes {
                    server.recorder.flush_if_older(secs(1));
                }
            }
            let late_in_the_pause = time(server.wall_ms.load(Relaxed) - 1);
            server.play(30, TICK_MS);
            let outcome = server.finish();
            assert_eq!(outcome.wrong_ticks(), [0; 0], "{before} ticks, {chunk_secs} s, {flushes}");
            assert_eq!(outcome.demo.tick_at_wall_time(late_in_the_pause), Some(before - 1));
            for &(tick, unix_ms) in &outcome.truth {
                assert_eq!(outcome.demo.tick_at_wall_time(time(unix_ms)), Some(tick));
            }
        }
    }
}

#[test]
fn the_encoders_thread_notices_each_pause() {
    let mut server = Server::with(true, |builder| builder.chunk_time(secs(60)));
    for _ in 0..2 {
        server.play(1, TICK_MS);
        server.pass(60_000);
        // Nothing shows from outside that the encoder has noticed, so the game ticks slowly until it reads the clock.
        // Eight ticks are too few for it to do so by itself.
        let reads = server.clock_reads.load(Relaxed);
        let noticed = (0..8).any(|attempt| {
            std::thread::sleep(Duration::from_millis(if attempt == 0 { 1400 } else { 500 }));
            server.play(1, TICK_MS);
            server.clock_reads.load(Relaxed) > reads
        });
        assert!(noticed);
    }
    let last_tick = server.tick - 1;
    assert!(!server.finish().wrong_ticks().contains(&last_tick));
}

#[test]
fn a_slow_server_is_never_far_off() {
    for tick_ms in [104, 110, 150, 200, 1000, 5000] {
        let mut server = Server::new();
        server.play(400, tick_ms);
        let worst = server.finish().errors_ms().map(|(_, error)| error).max().unwrap();
        assert!(worst <= 1250, "{worst} ms off with ticks of {tick_ms} ms");
    }
}

#[test]
fn skipped_ticks_take_no_time() {
    for chunk_secs in [1, 60] {
        let mut server = Server::with(false, |builder| builder.chunk_time(secs(chunk_secs)));
        for skipped in [0, 10, 50, 5000] {
            server.tick += skipped;
            server.play(33, TICK_MS);
        }
        assert_eq!(server.finish().wrong_ticks(), [0; 0]);
    }
}

#[test]
fn a_stepped_clock_is_followed_from_the_next_reading() {
    for step_ms in [-3_600_000, -2000, -800, 800, 3_600_000] {
        let mut server = Server::new();
        server.play(37, TICK_MS);
        server.wall_ms.store(server.wall_ms.load(Relaxed).saturating_add_signed(step_ms), Relaxed);
        server.play(60, TICK_MS);
        assert_eq!(server.finish().wrong_ticks(), [37, 38, 39], "a step of {step_ms} ms");
    }
}

#[test]
fn a_server_that_has_caught_up_is_right_again() {
    let mut server = Server::new();
    server.play(30, TICK_MS);
    server.pass(4000);
    server.play(40, 0);
    server.play(70, TICK_MS);
    assert_eq!(server.finish().wrong_ticks(), Vec::from_iter(31..90));
}

#[test]
fn quick_input_and_jitter_cost_no_segment_and_no_more_readings() {
    for step in [1, 30] {
        let record = |tick_ms: &dyn Fn(u64) -> u64| {
            let mut server = Server::new();
            for number in 0..1000 {
                server.play(1, tick_ms(number) * step);
                server.tick += step - 1;
            }
            let chunks = if step == 1 { 100 } else { 1000 };
            assert_eq!(server.clock_reads.load(Relaxed), 1 + chunks, "one for the header, and one for each chunk");
            server.finish().bytes
        };
        let steady = record(&|_| TICK_MS);
        for tick_ms in [0, 1, 40] {
            assert_eq!(record(&|_| tick_ms), steady, "ticks of {tick_ms} ms");
        }
        assert_eq!(record(&|number| TICK_MS - 10 + number % 3 * 10), steady);
    }
}
