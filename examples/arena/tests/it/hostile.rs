//! Demos that are well formed, with payloads that no server would write.

use arena::{
    ChatLine, FEED_LINES, HEALTH_MAX, Member, PayloadErrors, PlayerId, Replay, RosterEvent, Round, RoundEvent,
    Settings, Team,
    channels::{CHAT, KILLS, ROSTER, ROUNDS, TEAM_CHAT, TURNS, WORLD},
    replay_app,
};
use bevy_tickreel::{player::Demo, recorder::Recorder};

use crate::{play, seek};

/// Records whatever `write` does, and plays it to its end.
fn replay_of(write: impl FnOnce(&mut Recorder)) -> (Replay, PayloadErrors) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("hostile.reel");
    let mut recorder = Recorder::builder(Settings::default().header()).file(&path).blocking(true).start().unwrap();
    write(&mut recorder);
    let last_tick = *recorder.finish().wait().unwrap().ticks().unwrap().end();
    let mut app = replay_app(Demo::open_file(path).unwrap());
    let replay = seek(&mut app, last_tick);
    (replay, app.world().resource::<PayloadErrors>().clone())
}

fn varints(numbers: &[u32]) -> Vec<u8> {
    // Always five bytes, which is wasteful but allowed.
    let bytes =
        |number: u32| [0, 7, 14, 21, 28].map(|shift| (number >> shift) as u8 & 0x7f | u8::from(shift < 28) << 7);
    numbers.iter().copied().flat_map(bytes).collect()
}

#[test]
fn a_bad_payload_is_reported_on_every_channel() {
    for channel in [WORLD, ROSTER, ROUNDS, KILLS, TURNS, CHAT, TEAM_CHAT] {
        let (_, errors) = replay_of(|recorder| {
            let id = recorder.channel(channel).unwrap();
            recorder.advance(7, |keyframe| keyframe.put(id, [0xdd, 0xff, 0xff, 0xff, 0xff]));
            recorder.record(id, []);
        });
        assert_eq!(errors.count, 2, "{errors:?}");
        assert!(errors.first[0].starts_with(&format!("bad {} record at tick 7", channel.name())), "{errors:?}");
    }
}

#[test]
fn real_records_that_are_cut_or_scrambled_never_panic() {
    let played = play(Settings { bots: 8, seed: 2 }, 12);
    let records: Vec<_> = played.demo.records().map(Result::unwrap).collect();
    for salt in 1..12 {
        let (replay, errors) = replay_of(|recorder| {
            for (index, record) in records.iter().enumerate() {
                let mut payload = record.payload().to_vec();
                let at = (index * 31 + salt * 7) % payload.len();
                match (index + salt) % 5 {
                    0 => payload.truncate(at),
                    1 => payload[at] ^= 1 << (salt % 8),
                    2 => drop(payload.splice(at..=at, [0xff, 0xff, 0xff, 0xff, 0x0f])),
                    _ => {}
                }
                let channel = recorder.channel(record.channel().clone()).unwrap();
                if record.tick() == 0 && index == 0 {
                    recorder.advance(0, |keyframe| keyframe.put(channel, &payload));
                } else {
                    recorder.advance(record.tick(), |_| {});
                    recorder.record(channel, &payload);
                }
            }
        });
        assert!(errors.count > 100 && errors.first.len() <= 8, "{errors:?}");
        assert!(replay.players().all(|view| view.player.health <= HEALTH_MAX && view.position_at(0.5).is_finite()));
    }
}

#[test]
fn floods_and_extremes_stay_bounded() {
    let line = |text: String| ChatLine { tick: u64::MAX, from: "flood".into(), team: Team::Red, text };
    let (replay, errors) = replay_of(|recorder| {
        let [world, roster, rounds, chat] = [WORLD, ROSTER, ROUNDS, CHAT].map(|spec| recorder.channel(spec).unwrap());
        recorder
            .advance(0, |keyframe| keyframe.put_value(rounds, &Round { points: [u32::MAX; 2], ..Round::default() }));
        recorder.record_value(rounds, &RoundEvent::Point(Team::Red));
        // A shot as fast as can be written, which nothing removes.
        recorder.record(world, varints(&[0, 0, 0, 1, 0, 1, 0, 0, 0, 1 << 21, 1 << 21]));
        for id in 1..3000 {
            recorder.advance(id.into(), |_| {});
            // A new player and a shot that hangs in the air.
            recorder.record(world, varints(&[0, 1, id, 16, 0, 0, 0]));
            recorder.record(world, varints(&[0, 0, 0, 1, id, 1, 0, 0, 0, 0, 0]));
            // The first player runs away, turns and kills as much as can be written.
            recorder.record(world, varints(&[0, 1, 1, 1, 1 << 21, 1 << 21, 0, 0]));
            recorder.record(world, varints(&[0, 1, 1, 2 | 8, u32::MAX - 1, u32::MAX, u32::MAX, 0, 0]));
            let member = Member { id: PlayerId(id), account: id.to_string(), name: "flood".into(), team: Team::Red };
            recorder.record_value(roster, &RosterEvent::Joined(member));
            recorder.record_value(chat, &line("spam".into()));
        }
        recorder.record_value(chat, &line("x".repeat(500_000)));
    });
    let state = replay.state;
    assert_eq!((state.field.players.len(), state.roster.len(), state.field.projectiles.len()), (256, 256, 2048));
    assert_eq!(state.field.players[&PlayerId(1)].kills, u32::MAX);
    assert_eq!(state.feed.chat, vec![line("spam".into()); FEED_LINES]);
    assert_eq!(state.round.points, [u32::MAX; 2]);
    assert!(errors.count > 5000);
}
