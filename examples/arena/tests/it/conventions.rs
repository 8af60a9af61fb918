//! What tickreel's own tools can read of the arena, without its code.

use std::{collections::BTreeMap, sync::LazyLock};

use arena::{ChatLine, Member, PlayerId, RosterEvent, Settings, Team, replay_app, to_units};
use bevy_tickreel::player::{Demo, Record, from_msgpack};

use crate::{Played, SECOND, play, seek};

/// Long enough for a leave, a join and the ban.
static MATCH: LazyLock<Played> = LazyLock::new(|| play(Settings { bots: 20, seed: 4 }, 70));

fn records(demo: &Demo) -> impl Iterator<Item = Record> + use<> {
    demo.records().map(Result::unwrap)
}

#[test]
fn positions_are_those_of_the_replay() {
    let mut app = replay_app(MATCH.demo.clone());
    let lists: Vec<_> = records(&MATCH.demo).filter(Record::is_positions).collect();
    assert!(lists.iter().map(Record::tick).eq(0..70 * SECOND));
    for record in lists.iter().step_by(201) {
        let replay = seek(&mut app, record.tick());
        assert_eq!(record.positions().unwrap().len(), replay.players().count());
        for position in record.positions().unwrap() {
            let view = replay.players().find(|view| view.member.unwrap().account == position.id()).unwrap();
            let (place, aim) = (to_units(view.player.pose.position).as_dvec2(), view.player.pose.aim.radians());
            assert!(place.distance((position.x(), position.y()).into()) < 0.001);
            assert!(((position.yaw().unwrap() - f64::from(aim)) / 2.0).sin().abs() < 0.001);
            assert_eq!(position.team(), Some(&*view.player.team.to_string()));
            assert_eq!(position.health(), Some(view.player.health.into()));
        }
    }
}

#[test]
fn the_match_and_its_clip_have_the_walls_as_their_outline() {
    let walls = seek(&mut replay_app(MATCH.demo.clone()), 0).state.field.walls;
    let evidence = MATCH.outcome.cases[0].clip.result().unwrap().unwrap();
    for demo in [&MATCH.demo, &Demo::open_file(evidence.path().unwrap()).unwrap()] {
        let outline = records(demo).find_map(|record| record.outline()).unwrap();
        assert_eq!((outline.bounds(), outline.lines().len()), ([-960.0, -540.0, 960.0, 540.0], walls.len()));
    }
}

#[test]
fn joins_leaves_and_chat_are_activity_by_the_rosters_accounts() {
    let members = records(&MATCH.demo).filter_map(|record| record.roster()).flatten();
    let names: BTreeMap<String, String> = members.map(|it| (it.id().into(), it.name().into())).collect();
    let mut lines = Vec::new();
    for record in records(&MATCH.demo).filter(|record| !record.is_keyframe()) {
        if ["roster", "chat", "team-chat"].contains(&record.channel().name()) {
            let activity = record.activity().unwrap();
            assert_eq!(activity.name(), Some(&*names[activity.id().unwrap()]));
            lines.push(activity.to_string());
        }
    }
    for ending in [" joined", " left", " left (banned)", ": gl hf"] {
        assert!(lines.iter().any(|line| line.ends_with(ending)), "no {ending:?} in {lines:?}");
    }
}

#[test]
fn the_roster_and_chat_of_earlier_demos_still_decode() {
    let member = Member { id: PlayerId(1), account: "a".into(), name: "n".into(), team: Team::Red };
    let banned = b"\x81\xa6banned\x84\xa2id\x01\xa7account\xa1a\xa4name\xa1n\xa4team\xa3red";
    assert_eq!(from_msgpack::<RosterEvent>(banned).unwrap(), RosterEvent::Banned(member));
    let line = b"\x84\xa4tick\x01\xa4from\xa1n\xa4team\xa3red\xa4text\xa2gg";
    assert_eq!(from_msgpack::<ChatLine>(line).unwrap().from, "n");
}
