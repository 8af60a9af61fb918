//! A small chat server behind a tape.

use std::{
    hash::{BuildHasher, RandomState},
    time::{SystemTime, UNIX_EPOCH},
};

use tickreel_determinism::{
    Error, ErrorKind, Tape, TapeReport,
    player::{Demo, Edit},
    recorder::{ChannelId, Recorder},
};
use tickreel_suite::Memory;

use crate::toy::{builder, finish, options};

/// Counts how often it is touched.
#[derive(Default)]
struct World {
    asked: u64,
    sent: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Change {
    #[default]
    None,
    Wording,
    Silent,
    Chatty,
    NoDice,
    MoreDice,
}

#[derive(Default)]
struct Server {
    motd: String,
    packets: u64,
    change: Change,
}

impl Server {
    fn start(change: Change, tape: &mut Tape, world: &mut World) -> Result<Self, Error> {
        let motd = tape.input("motd.txt", || {
            world.asked += 1;
            Ok::<_, String>("hi".to_owned())
        })?;
        Ok(Self { motd: motd.unwrap(), packets: 0, change })
    }

    /// A packet comes on every seventh tick. A change shows from the third on.
    fn tick(&mut self, tick: u64, tape: &mut Tape, world: &mut World) -> Result<(), Error> {
        let packet = tape.input_bytes("socket", || {
            world.asked += 1;
            if tick.is_multiple_of(7) { b"roll".into() } else { Vec::new() }
        })?;
        if packet.is_empty() {
            return Ok(());
        }
        self.packets += 1;
        let change = if self.packets >= 3 { self.change } else { Change::None };
        let now = tape.input("clock", SystemTime::now)?;
        let mut dice = 0;
        for _ in 0..[1, 0, 2][usize::from(change == Change::NoDice) + 2 * usize::from(change == Change::MoreDice)] {
            dice = tape.input("random", || RandomState::new().hash_one(()))?;
        }
        let reply = if change == Change::Wording {
            "no\x1b".into()
        } else {
            format!("{} #{} {dice} {}", self.motd, self.packets, now.duration_since(UNIX_EPOCH).unwrap().as_millis())
        };
        for _ in 0..[1, 0, 2][usize::from(change == Change::Silent) + 2 * usize::from(change == Change::Chatty)] {
            tape.output("socket", reply.as_bytes(), |_| world.sent.push(reply.clone()));
        }
        Ok(())
    }

    fn serve(&mut self, ticks: impl Iterator<Item = u64>, tape: &mut Tape, recorder: &mut Recorder, world: &mut World) {
        let count = recorder.channel("packets").unwrap();
        for tick in ticks {
            recorder.advance(tick, |keyframe| keyframe.put_value(count, &(&self.motd, self.packets)));
            self.tick(tick, tape, world).unwrap();
            tape.end_tick(Some(recorder));
        }
    }
}

fn recorded(ticks: impl Iterator<Item = u64>) -> Demo {
    let (memory, mut tape, mut world) = (Memory::default(), Tape::live(), World::default());
    let mut recorder = builder(&memory).start().unwrap();
    Server::start(Change::None, &mut tape, &mut world).unwrap().serve(ticks, &mut tape, &mut recorder, &mut world);
    assert!(!world.sent.is_empty());
    finish(recorder, &memory)
}

fn replay(demo: Demo, change: Change) -> Result<TapeReport, Error> {
    let (mut tape, mut world) = (Tape::replay(demo, &options())?, World::default());
    let mut server = Server::start(change, &mut tape, &mut world)?;
    while let Some(tick) = tape.next_tick()? {
        server.tick(tick, &mut tape, &mut world)?;
    }
    assert_eq!((world.asked, world.sent.len()), (0, 0), "a replay has no side effects");
    Ok(tape.report())
}

#[test]
fn a_replay_gets_the_same_answers_and_sends_the_same_also_across_skipped_ticks() {
    let report = replay(recorded(0..55), Change::None).unwrap().into_result().unwrap();
    assert_eq!(report.to_string(), "55 ticks, 8 outputs compared, 0 different");
    let report = replay(recorded([7, 9, 14, 70_000].into_iter()), Change::None).unwrap();
    assert_eq!(report.to_string(), "4 ticks, 3 outputs compared, 0 different");
}

#[test]
fn the_golden_tape_replays() {
    let demo = Demo::open(tickreel_suite::golden::path("payloads/tape.reel")).unwrap();
    assert_eq!(replay(demo, Change::None).unwrap().to_string(), "55 ticks, 8 outputs compared, 0 different");
}

#[test]
fn each_kind_of_change_is_named_with_its_tick() {
    let demo = recorded(0..55);
    for (change, counts, cause) in [
        (Change::Wording, "8 outputs compared, 6", r#""socket": output 1 differs; it is now "no\u{1b}""#),
        (Change::Silent, "8 outputs compared, 6", r#""socket": output 1 is not sent"#),
        (Change::Chatty, "14 outputs compared, 6", r#""socket": output 2 is one too many; it is now "hi #3 "#),
        (Change::NoDice, "8 outputs compared, 6", r#""socket": output 1 differs; it is now "hi #3 0 "#),
    ] {
        let report = replay(demo.clone(), change).unwrap();
        let expected = format!("55 ticks, {counts} different; diverged at tick 14 in {cause}");
        assert!(report.to_string().starts_with(&expected), "{report}");
        assert_eq!(report.into_result().unwrap_err().tick(), Some(14));
    }
    let error = replay(demo.clone(), Change::MoreDice).unwrap_err().to_string();
    assert_eq!(error, r#"diverged at tick 14 in "random": the server asks for an answer that it did not ask for then"#);

    let mut tape = Tape::replay(demo, &options()).unwrap();
    assert_eq!(tape.input::<u8>("motd.txt", || 0).unwrap_err().kind(), ErrorKind::Game);
    (0..2).for_each(|_| _ = tape.next_tick());
    assert!(tape.report().to_string().ends_with("the server does not ask for an answer that it asked for then"));
}

#[test]
fn a_redacted_copy_has_none_of_it_and_a_gap_stops_a_replay() {
    let demo = recorded(0..20);
    let names =
        |demo: &Demo| -> Vec<_> { demo.records().map(|record| record.unwrap().channel().name().to_owned()).collect() };
    let mut copy = Vec::new();
    Edit::new().redact().write(&demo, &mut copy).unwrap();
    let copy = Demo::from_source(copy).unwrap();
    assert!(names(&demo).contains(&"tape-out-socket".into()) && names(&copy) == ["packets"]);
    let error = Tape::replay(copy, &options()).unwrap_err().to_string();
    assert_eq!(error, "the demo holds no tape; this copy withholds parts, so take the original");

    let (memory, mut tape, mut world) = (Memory::default(), Tape::live(), World::default());
    let (mut recorder, mut server) =
        (builder(&memory).start().unwrap(), Server::start(Change::None, &mut tape, &mut world).unwrap());
    server.serve(0..5, &mut tape, &mut recorder, &mut world);
    recorder.record(ChannelId::INVALID, "lost");
    assert_eq!(replay(finish(recorder, &memory), Change::None).unwrap_err().tick(), Some(4));
}

#[test]
fn a_server_is_restored_to_a_moment_and_goes_on_live() {
    let (mut tape, mut world) = (Tape::replay_from(recorded(0..200), 120, &options()).unwrap(), World::default());
    let (motd, packets) = tape.keyframe()[0].value().unwrap();
    let mut server = Server { motd, packets, change: Change::None };
    while let Some(tick) = tape.next_tick().unwrap().filter(|tick| *tick <= 120) {
        server.tick(tick, &mut tape, &mut world).unwrap();
    }
    assert_eq!((server.packets, tape.report().outputs, tape.report().different), (18, 3, 0));

    let (memory, mut tape) = (Memory::default(), Tape::live());
    let mut recorder = builder(&memory).start().unwrap();
    server.serve(121..130, &mut tape, &mut recorder, &mut world);
    assert!(world.sent[0].starts_with("hi #19 ") && finish(recorder, &memory).ticks() == Some(121..=129));
}

#[test]
fn off_only_passes_the_calls_through() {
    let (mut tape, mut sent) = (Tape::off(), 0);
    let counted = allocation_counter::measure(|| {
        let answer = tape.input("clock", || 7_u8).unwrap();
        tape.output("socket", &[answer], |bytes| sent += bytes[0]);
        tape.end_tick(None);
    });
    assert_eq!((counted.count_total, sent), (0, 7));
}
