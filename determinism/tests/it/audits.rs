//! The keyframe audit on a game that is recorded as state, and the sync test.

use std::time::Duration;

use tickreel_determinism::{
    ErrorKind, GameError, InputLog, Replica, Simulation, StateParts, SyncTest, audit_input_log, audit_keyframes,
    player::{Demo, PlaybackEvent},
    recorder::ChannelId,
};
use tickreel_suite::Memory;

use crate::toy::{SEED, Toy, builder, finish, inputs_at, options, played, played_with};

/// Two scores, each with a channel of the points won.
#[derive(Default)]
struct Scores([u64; 2]);

impl Replica for Scores {
    fn apply(&mut self, event: PlaybackEvent) -> Result<(), GameError> {
        match event {
            PlaybackEvent::Reset { .. } => self.0 = [0; 2],
            PlaybackEvent::Record(record) => {
                self.0[usize::from(record.channel().name() == "blue")] += record.value::<u64>()?
            }
            _ => {}
        }
        Ok(())
    }

    fn summarise(&mut self, state: &mut StateParts) {
        state.put_value("red", &self.0[0]);
        state.put_value("blue", &self.0[1]);
    }
}

/// Blue wins points on tick 120 that are in no record. `then` comes straight after.
fn scores(unrecorded: u64, then: fn(&mut tickreel_determinism::recorder::Recorder)) -> Demo {
    let (memory, mut scores) = (Memory::default(), [0, 0]);
    let mut recorder = builder(&memory).start().unwrap();
    let channels = ["red", "blue"].map(|name| recorder.channel(name).unwrap());
    for tick in 0..260 {
        recorder.advance(tick, |keyframe| (0..2).for_each(|team| keyframe.put_value(channels[team], &scores[team])));
        scores[tick as usize % 2] += tick;
        recorder.record_value(channels[tick as usize % 2], &tick);
        if tick == 120 {
            scores[1] += unrecorded;
            then(&mut recorder);
        }
    }
    finish(recorder, &memory)
}

#[test]
fn the_audit_names_the_first_keyframe_that_the_records_do_not_lead_to() {
    assert_eq!(audit_keyframes(&scores(0, |_| {}), Scores::default), Ok(5));
    let error = audit_keyframes(&scores(1, |_| {}), Scores::default).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::WrongKeyframe);
    let expected = r#"a seek differs from playing at tick 150 in "blue", so that keyframe or the records since tick 100 are wrong"#;
    assert_eq!(error.to_string(), expected);
}

#[test]
fn a_reset_or_a_gap_is_no_mismatch_and_nothing_to_compare_is_no_pass() {
    assert_eq!(audit_keyframes(&scores(1, |recorder| recorder.request_reset()), Scores::default), Ok(4));
    assert_eq!(
        audit_keyframes(&scores(1, |recorder| recorder.record(ChannelId::INVALID, "x")), Scores::default),
        Ok(4)
    );
    let (gapped, _) = played_with(InputLog::new(), 200, |tick, recorder| {
        _ = (tick == 70).then(|| recorder.record(ChannelId::INVALID, "x"))
    });
    assert_eq!(audit_input_log(&gapped, &options(), Toy::default), Ok(3));
    for ticks in [0, 30] {
        let error = audit_input_log(&played(InputLog::new(), ticks).0, &options(), Toy::default).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Missing);
    }
}

#[test]
fn skipped_ticks_in_an_input_log_are_no_mismatch() {
    let (memory, mut game, mut log) = (Memory::default(), Toy::default(), InputLog::new());
    let mut recorder = builder(&memory).keyframe_interval(Duration::from_secs(1000)).start().unwrap();
    game.start(SEED);
    for tick in (0..20).chain(9_000..20_020) {
        let mut keyframe = recorder.keyframe_due(tick).then(|| recorder.new_keyframe());
        keyframe.iter_mut().for_each(|keyframe| log.put_keyframe(&mut recorder, &mut game, keyframe));
        recorder.advance_with(tick, keyframe);
        game.step(&inputs_at(tick));
        log.record_step(Some(&mut recorder), &mut game, &inputs_at(tick));
    }
    assert_eq!(audit_input_log(&finish(recorder, &memory), &options(), Toy::default), Ok(1));
}

#[test]
fn the_sync_test_fails_on_the_tick_that_comes_out_differently() {
    let mut game = Toy::default();
    game.start(SEED);
    let mut test = SyncTest::new(Toy { slips_at: Some(40), ..Toy::default() }, SEED, 8);
    (0..40).for_each(|tick| test.step(&mut game, &inputs_at(tick)).unwrap());
    let text = test.step(&mut game, &inputs_at(40)).unwrap_err().to_string();
    assert!(
        text.starts_with(r#"diverged at tick 40 in "fold", when simulated again from a state saved before tick 33"#),
        "{text}"
    );
    assert_eq!(text.lines().count(), 3, "with both sides' detail");
}
