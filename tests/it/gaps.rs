//! Whatever the recorder does not keep shows as a notice, a gap and a reset keyframe.

use serde::{Serialize, Serializer, ser::Error};
use tickreel_player::{Checks, GapCause, PlaybackEvent, Verdict};
use tickreel_recorder::{ChannelId, Mark, Notice, Refusal};
use tickreel_suite::{
    Memory,
    game::{self, Game, Match},
    noise,
};

use crate::helpers::{Viewer, notices, open, records, report, resets, secs, verdict, wait_for_encoder};

struct Unserializable;

impl Serialize for Unserializable {
    fn serialize<S: Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
        Err(S::Error::custom("no"))
    }
}

#[test]
fn refused_records() {
    let foreign = game::builder(&Memory::default()).start().unwrap().channel("moves").unwrap();
    let played = Match::record(
        |builder| builder.record_bytes_max(100),
        |game| {
            game.play(23);
            game.begin_tick();
            let (recorder, moves) = (&mut game.recorder, "moves");
            let moves = recorder.channel(moves).unwrap();
            (0..1000).for_each(|_| recorder.record(moves, [0; 101]));
            recorder.mark(&Mark::new("kind", &"l".repeat(1025)));
            recorder.record(foreign, [1]);
            recorder.record(ChannelId::INVALID, [1]);
            recorder.record_value(moves, &(1, Unserializable));
            let refused = notices(recorder).into_iter().map(|notice| match notice {
                Notice::RecordsRefused { count, tick: 23, reason, .. } => (count, reason),
                other => panic!("{other}"),
            });
            assert!(refused.eq([
                (1001, Refusal::TooLarge),
                (2, Refusal::ForeignChannel),
                (1, Refusal::NotSerializable)
            ]));
            assert_eq!(recorder.stats().records_lost(), 1004);
            game.end_tick();
            game.play(20);
        },
    );
    let report = report(&played.bytes, Checks::new());
    let gaps: Vec<_> = report.gaps().iter().map(|gap| (gap.ticks(), gap.records(), gap.cause())).collect();
    assert_eq!((report.verdict(), gaps), (Verdict::Incomplete, vec![(23..=23, Some(1004), GapCause::Refused)]));
    assert_eq!(records(&played.demo()), played.records);
    let events = Viewer::new(played.demo()).play(secs(60));
    assert_eq!(events.iter().filter(|event| matches!(event, PlaybackEvent::Gap(_))).count(), 1);
    assert!(matches!(resets(&events)[..], [0, 24..=34]));
}

#[test]
fn a_refused_keyframe_is_a_gap_only_if_it_was_a_reset_and_is_not_asked_for_on_every_tick() {
    for reset in [false, true] {
        let memory = Memory::default();
        let mut recorder = game::builder(&memory).file("t.reel").keyframe_bytes_max(10).start().unwrap();
        let moves = recorder.channel("moves").unwrap();
        for tick in 0..120 {
            recorder.advance(tick, |keyframe| {
                keyframe.put(moves, [0; 6]);
                keyframe.put(moves, [0; 6]);
                if reset {
                    keyframe.set_reset();
                }
            });
        }
        let refusals = notices(&mut recorder);
        assert!(matches!(refusals[..], [Notice::KeyframesRefused { count: 3, reason: Refusal::TooLarge, .. }]));
        recorder.finish().wait().unwrap();
        assert_eq!(verdict(&memory.bytes("t.reel")), if reset { Verdict::Incomplete } else { Verdict::Whole });
    }
}

#[test]
fn a_full_queue_drops_chunks_counts_every_record_and_heals_with_a_reset() {
    let memory = Memory::default();
    // The slowest level on bytes that do not compress, so that the game soon outruns the encoder.
    let builder = game::builder(&memory).blocking(false).queue_bytes(64 << 10).compression(Some(19));
    let mut game = Game::new(builder);
    let (flood, payload) = (game.recorder.channel("flood").unwrap(), noise(1, 600_000));
    let mut flooded = 0;
    while game.recorder.stats().records_lost() == 0 || flooded % 20 != 0 {
        game.play(1);
        game.recorder.record(flood, &payload);
        flooded += 1;
    }
    let flood_end = game.tick;
    for _ in 0..30 {
        wait_for_encoder(&game.recorder);
        game.play(1);
    }
    // From the ring, whose backlog no file queue limits.
    let clip = game.recorder.save_clip("t.reel", tickreel_recorder::Clip::last(secs(3600))).unwrap();
    wait_for_encoder(&game.recorder);
    let (stats, dropped) = (game.recorder.stats(), notices(&mut game.recorder));
    game.recorder.finish().wait().unwrap();
    clip.wait().unwrap();
    assert!(matches!(dropped[..], [Notice::RecordsDropped { count, .. }] if count == stats.records_lost()));

    let demo = open(&memory.bytes("t.reel"));
    assert!(demo.gaps().iter().all(|gap| gap.cause() == GapCause::QueueFull));
    assert_eq!(demo.gaps().iter().filter_map(|gap| gap.records()).sum::<u64>(), stats.records_lost());
    let kept = records(&demo);
    let in_gap = |tick: &u64| demo.gaps().iter().any(|gap| gap.ticks().contains(tick));
    assert!(game.records.iter().all(|record| kept.contains(record) || in_gap(&record.0)));
    assert_eq!(verdict(&memory.bytes("t.reel")), Verdict::Incomplete);

    let mut viewer = Viewer::new(demo);
    viewer.player.set_channels(tickreel_player::ChannelFilter::except(["flood"]));
    let events = viewer.play(secs(3600));
    assert!(resets(&events).last().is_some_and(|tick| (1..flood_end + 3).contains(tick)));
    assert_eq!(viewer.state, game.truth[&(game.tick - 1)]);
}

#[test]
fn a_loss_that_the_game_notes_leaves_a_gap_and_a_notice_with_its_reason() {
    let memory = Memory::default();
    let mut recorder = game::builder(&memory).file("lost.reel").start().unwrap();
    let world = recorder.channel("world").unwrap();
    recorder.advance(0, |keyframe| {
        keyframe.put(world, "half of the state");
        keyframe.note_lost_part(Refusal::NotSerializable);
    });
    recorder.note_lost_record(Refusal::EndedEarly);

    let notices = notices(&mut recorder);
    assert!(
        matches!(
            notices[..],
            [
                Notice::KeyframesRefused { count: 1, reason: Refusal::NotSerializable, .. },
                Notice::RecordsRefused { count: 1, reason: Refusal::EndedEarly, .. }
            ]
        ),
        "{notices:?}"
    );
    assert_eq!(recorder.stats().keyframes(), 0);
    recorder.finish().wait().unwrap();
    let demo = open(&memory.bytes("lost.reel"));
    assert_eq!(demo.gaps().iter().map(|gap| (gap.ticks(), gap.records())).collect::<Vec<_>>(), [(0..=0, Some(1))]);
}
