//! A dictionary carries no keyframe into another match, and a copy says when it holds an earlier one.

use tickreel_player::{Edit, Verdict};
use tickreel_recorder::{ChannelId, Clip, Recorder, RecorderBuilder, Refusal};
use tickreel_suite::{Memory, game, noise};

use crate::helpers::{open, secs, verdict};

const TERRAIN_BYTES: usize = 40_000;

/// A game whose keyframes are the same terrain and a secret of their tick. Noise is stored as it is, so a search of a
/// file's bytes finds every keyframe that it holds, shown or not.
struct Server {
    recorder: Recorder,
    memory: Memory,
    world: ChannelId,
    tick: u64,
    gives_keyframes: bool,
    resets: bool,
}

fn secret(tick: u64) -> Vec<u8> {
    noise(tick + 1, 64)
}

fn state(tick: u64) -> Vec<u8> {
    [noise(0, TERRAIN_BYTES), secret(tick)].concat()
}

impl Server {
    fn new(setup: impl FnOnce(RecorderBuilder) -> RecorderBuilder) -> Self {
        let memory = Memory::default();
        let mut recorder = setup(game::builder(&memory).file("first.reel")).start().unwrap();
        let world = recorder.channel("world").unwrap();
        Self { recorder, memory, world, tick: 0, gives_keyframes: true, resets: false }
    }

    fn play(&mut self, ticks: u64) {
        for tick in self.tick..self.tick + ticks {
            self.recorder.advance(tick, |keyframe| {
                if self.gives_keyframes {
                    keyframe.put(self.world, state(tick));
                }
                if self.resets {
                    keyframe.set_reset();
                }
            });
            self.recorder.record(self.world, "move");
        }
        self.tick += ticks;
    }

    fn finish(self, name: &str) -> Vec<u8> {
        self.recorder.finish().wait().unwrap();
        self.memory.bytes(name)
    }
}

/// The ticks of the keyframes that these bytes hold anything of.
fn held(bytes: &[u8]) -> Vec<u64> {
    let starts: std::collections::HashSet<_> = bytes.windows(16).collect();
    (0..1000).filter(|tick| starts.contains(&secret(*tick)[24..40])).collect()
}

/// A copy from `tick` on, and whether it says that it holds an earlier keyframe.
fn cut(bytes: &[u8], tick: u64) -> (Vec<u8>, bool) {
    let mut copy = Vec::new();
    let edited = Edit::new().cut(tick..=u64::MAX).write(&open(bytes), &mut copy).unwrap();
    (copy, edited.holds_earlier_keyframe())
}

#[test]
fn a_copy_says_whether_it_holds_an_earlier_keyframe() {
    let mut server = Server::new(|builder| builder);
    server.play(200);
    let clip = server.recorder.save_clip("clip.reel", Clip::last(secs(2))).unwrap();
    let memory = server.memory.clone();
    let bytes = server.finish("first.reel");
    clip.wait().unwrap();
    let found = |(copy, is_said): (Vec<u8>, bool)| (held(&copy), is_said);
    assert_eq!(found(cut(&bytes, 10)), (vec![0, 50, 100, 150], false));
    assert_eq!(found(cut(&bytes, 110)), (vec![0, 100, 150], true));
    assert_eq!(found(cut(&memory.bytes("clip.reel"), 0)), (vec![0, 150], true));
}

#[test]
fn no_keyframe_crosses_a_map_change() {
    let changes: [fn(&mut Server); 3] = [
        |server| server.recorder.request_reset(),
        |server| server.recorder.restart_ticks(),
        |server| {
            server.resets = true;
            server.recorder.request_keyframe();
        },
    ];
    // On tick 100, the chunk in which the map ends begins with a keyframe of its own.
    for (change, first) in changes.into_iter().flat_map(|change| [(change, 101), (change, 125)]) {
        let mut server = Server::new(|builder| builder);
        server.play(first);
        change(&mut server);
        server.play(1);
        server.resets = false;
        server.play(120);
        let bytes = server.finish("first.reel");
        assert_eq!(held(&cut(&bytes, first + 100).0), [first, first + 100]);
        assert!(!cut(&bytes, first).1 && bytes.len() < 2 * TERRAIN_BYTES + 10_000);
    }
}

#[test]
fn a_reset_after_a_loss_keeps_the_dictionary() {
    let mut server = Server::new(|builder| builder);
    for _ in 0..5 {
        server.play(20);
        server.recorder.note_lost_record(Refusal::TooLarge);
    }
    let bytes = server.finish("first.reel");
    assert!(held(&bytes).len() >= 5 && bytes.len() < TERRAIN_BYTES + 10_000);
}

#[test]
fn no_keyframe_crosses_into_a_match_file_that_starts_from_the_ring() {
    for (pause, gives_keyframes, first_tick) in
        [(0, true, 125), (1, true, 125), (130, true, 225), (0, false, 125), (7, false, 125)]
    {
        let mut server = Server::new(|builder| builder);
        server.play(125);
        let first = server.recorder.stop_file().unwrap();
        server.gives_keyframes = gives_keyframes;
        server.play(pause);
        server.recorder.start_file("second.reel").unwrap();
        server.play(20);
        server.gives_keyframes = true;
        server.play(120);
        let bytes = server.finish("second.reel");
        let demo = open(&bytes);
        assert_eq!(first.wait().unwrap().ticks(), Some(0..=124));
        assert_eq!((*demo.ticks().unwrap().start(), verdict(&bytes)), (first_tick, Verdict::Whole), "{pause}");
        assert_eq!(held(&bytes), Vec::from_iter(demo.keyframe_ticks()), "{pause}");
        assert_eq!(demo.keyframe_ticks().next() == Some(first_tick), gives_keyframes);
        assert!(bytes.len() < TERRAIN_BYTES + 10_000, "the world is stored once: {}", bytes.len());
    }
}

#[test]
fn without_a_ring_a_new_match_file_holds_only_the_keyframes_that_it_shows() {
    let mut server = Server::new(|builder| builder.ring_bytes(0));
    server.play(125);
    server.recorder.stop_file();
    server.play(30);
    server.recorder.start_file("second.reel").unwrap();
    server.play(120);
    let bytes = server.finish("second.reel");
    assert_eq!(held(&bytes), Vec::from_iter(open(&bytes).keyframe_ticks()));
}

#[test]
fn a_file_that_is_asked_to_reach_back_loses_no_tick() {
    let mut server = Server::new(|builder| builder);
    server.play(125);
    server.recorder.stop_file();
    server.play(30);
    server.recorder.start_file_at("second.reel", 110).unwrap();
    server.play(10);
    assert_eq!(open(&server.finish("second.reel")).ticks(), Some(100..=164));
}

#[test]
fn a_map_change_among_dropped_chunks_still_ends_the_dictionary() {
    let memory = Memory::default();
    let builder = game::builder(&memory).file("first.reel").blocking(false).queue_bytes(64 << 10);
    let (mut recorder, mut pump) = builder.start_without_threads().unwrap();
    let world = recorder.channel("world").unwrap();
    let mut server = Server { recorder, memory: memory.clone(), world, tick: 0, gives_keyframes: true, resets: false };
    server.play(120);
    server.recorder.request_reset();
    server.play(30);
    for second in 0..10 {
        pump.run(secs(second));
        server.play(10);
    }
    let result = server.recorder.finish();
    while !pump.is_finished() {
        pump.run(secs(10));
    }
    result.wait().unwrap();
    let bytes = memory.bytes("first.reel");
    assert!(open(&bytes).gaps().iter().any(|gap| gap.ticks().contains(&119)));
    assert!(held(&cut(&bytes, 249).0).first().is_some_and(|tick| *tick >= 120));
}
