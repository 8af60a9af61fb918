//! What most tests need: a viewer for the fold game, and short ways to open and verify bytes.

use std::time::Duration;

use tickreel_player::{
    CheckFailure, Checks, Demo, DemoPlayer, Entry, Error, PlaybackEvent, Record, Report, SecretKey, Verdict, verify,
};
use tickreel_recorder::{Notice, Recorder, RecorderBuilder};
use tickreel_suite::{
    Memory, Trace, TraceEntry,
    game::{HZ, Made, State, made},
    wait_until,
};

pub const TICK: Duration = Duration::from_millis(1000 / HZ);

pub fn secs(count: u64) -> Duration {
    Duration::from_secs(count)
}

pub fn key(digit: char) -> SecretKey {
    SecretKey::parse(format!("tickreel-secret-key:{}", String::from(digit).repeat(64))).unwrap()
}

pub fn open(bytes: &[u8]) -> Demo {
    Demo::from_source(bytes.to_vec()).unwrap()
}

pub fn report(bytes: &[u8], checks: Checks) -> Report {
    verify(&bytes.to_vec(), &checks).unwrap()
}

pub fn verdict(bytes: &[u8]) -> Verdict {
    report(bytes, Checks::new()).verdict()
}

/// Why the one check fails.
pub fn failure(bytes: &[u8], checks: Checks) -> Option<CheckFailure> {
    let report = report(bytes, checks);
    assert_eq!(report.checks().len(), 1);
    report.checks()[0].failure()
}

#[track_caller]
pub fn assert_damaged(bytes: &[u8], cause: &str) {
    let report = report(bytes, Checks::new());
    assert_eq!(report.verdict(), Verdict::Damaged);
    let damage = report.damage().unwrap();
    assert!(damage.cause().contains(cause) && damage.offset().is_some(), "{damage}");
}

/// All records but keyframe parts.
pub fn records(demo: &Demo) -> Vec<Made> {
    demo.records().map(Result::unwrap).filter(|record| !record.is_keyframe()).map(|record| made(&record)).collect()
}

/// The records that can be read before any error, and whether there is one.
pub fn readable(bytes: &[u8]) -> (Vec<Made>, bool) {
    let Ok(demo) = Demo::from_source(bytes.to_vec()) else { return (Vec::new(), true) };
    let mut records = Vec::new();
    for entry in demo.read() {
        match entry {
            Ok(Entry::Record(record)) if !record.is_keyframe() => records.push(made(&record)),
            Ok(_) => {}
            Err(_) => return (records, true),
        }
    }
    (records, false)
}

/// A trace as a demo.
pub fn recorded(trace: &Trace, setup: impl FnOnce(RecorderBuilder) -> RecorderBuilder) -> Vec<u8> {
    let memory = Memory::default();
    let mut recorder = setup(trace.recorder().storage(memory.clone()).file("t.reel")).start().unwrap();
    trace.record(&mut recorder);
    recorder.finish().wait().unwrap();
    memory.bytes("t.reel")
}

/// Records as the entries of the trace that they were made from.
pub fn entries(trace: &Trace, records: impl Iterator<Item = Result<Record, Error>>) -> Vec<TraceEntry> {
    let entry = |record: Record| TraceEntry {
        tick: record.tick(),
        channel: trace.channels.iter().position(|name| name == record.channel().name()).unwrap(),
        keyframe: record.is_keyframe(),
        payload: record.payload().into(),
    };
    records.map(Result::unwrap).map(entry).collect()
}

pub fn notices(recorder: &mut Recorder) -> Vec<Notice> {
    std::iter::from_fn(|| recorder.next_notice()).collect()
}

pub fn wait_for_encoder(recorder: &Recorder) {
    wait_until("the encoder is idle", || recorder.stats().queued_bytes() == 0);
}

/// Plays the fold game.
pub struct Viewer {
    pub player: DemoPlayer,
    pub state: State,
}

impl Viewer {
    pub fn new(demo: Demo) -> Self {
        Self { player: DemoPlayer::new(demo), state: State::default() }
    }

    pub fn apply(&mut self, event: &PlaybackEvent) {
        match event {
            PlaybackEvent::Reset { .. } => self.state = State::default(),
            PlaybackEvent::Record(record) => self.state.apply(record),
            PlaybackEvent::TickEnd { .. } => self.state.step(),
            _ => {}
        }
    }

    /// Applies and returns the events that are due.
    pub fn drain(&mut self) -> Vec<PlaybackEvent> {
        let events: Vec<_> = std::iter::from_fn(|| self.player.next_event().unwrap()).collect();
        events.iter().for_each(|event| self.apply(event));
        events
    }

    pub fn seek(&mut self, tick: u64) -> Vec<PlaybackEvent> {
        self.player.seek(tick);
        self.drain()
    }

    pub fn play(&mut self, time: Duration) -> Vec<PlaybackEvent> {
        self.player.advance(time);
        self.drain()
    }
}

pub fn resets(events: &[PlaybackEvent]) -> Vec<u64> {
    let tick = |event: &PlaybackEvent| if let PlaybackEvent::Reset { tick, .. } = event { Some(*tick) } else { None };
    events.iter().filter_map(tick).collect()
}

pub fn tick_ends(events: &[PlaybackEvent]) -> Vec<u64> {
    let tick = |event: &PlaybackEvent| if let PlaybackEvent::TickEnd { tick, .. } = event { Some(*tick) } else { None };
    events.iter().filter_map(tick).collect()
}
