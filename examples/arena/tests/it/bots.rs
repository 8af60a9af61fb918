//! The game itself: how bots move, and who gets banned.

use std::collections::BTreeMap;

use arena::{Angle, PLAYER_RADIUS, STEPS_PER_UNIT, Server, Settings, record_match, replay_defaults, to_units};
use bevy::math::{IRect, IVec2};
use bevy_tickreel::player::Demo;

use crate::{SECOND, layers, server};

fn unrecorded(settings: Settings) -> Server {
    server(settings, replay_defaults().set("enabled", "false"))
}

#[test]
fn only_the_cheater_is_suspected_banned_and_removed() {
    for (bots, seed) in [(2, 0), (3, 7), (9, u64::MAX), (24, 2), (64, 3)] {
        let settings = Settings { bots, seed };
        let folder = tempfile::tempdir().unwrap();
        let mut server = server(settings, layers(folder.path()).set("record_empty", "true"));
        let cheater = settings.cheater();
        while server.state().roster.values().any(|member| member.account == cheater) {
            assert!(server.ticks() < 240 * SECOND, "{settings:?}: the cheater is still there");
            server.run(SECOND);
        }
        server.run(10 * SECOND);
        let outcome = server.finish();
        assert_eq!(outcome.cases.iter().map(|case| &case.punishment.member.account).collect::<Vec<_>>(), [&cheater]);

        let demo = Demo::open_file(outcome.matches[0].path().unwrap()).unwrap();
        assert_eq!(demo.header().players().len(), bots as usize);
        let findings: Vec<_> = demo.marks().filter(|mark| ["suspect", "ban"].contains(&mark.kind())).collect();
        let kinds: Vec<_> = findings.iter().map(|mark| mark.kind()).collect();
        assert_eq!(kinds, ["suspect", "suspect", "suspect", "suspect", "ban"], "{settings:?}");
        assert!(findings.iter().all(|mark| mark.subject() == Some(&cheater)), "{settings:?}");
    }
}

#[test]
fn bots_keep_moving_stay_out_of_walls_and_turn_by_hand() {
    let settings = Settings { bots: 32, seed: 11 };
    let (mut server, cheater) = (unrecorded(settings), settings.cheater());
    server.run(1);
    let mut before = server.state();
    let reach = PLAYER_RADIUS as i32 * STEPS_PER_UNIT;
    let blocked: Vec<_> = before.field.walls.iter().map(|wall| wall.inflate(reach - 1)).collect();
    // For each player, the place that they last got well away from, and when.
    let mut anchors = BTreeMap::new();
    for tick in 1..45 * SECOND {
        server.run(1);
        let now = server.state();
        for (id, player) in &now.field.players {
            let position = player.pose.position;
            assert!(!blocked.iter().any(|wall| wall.contains(position)), "{id:?} is in a wall at tick {tick}");
            let anchor = anchors.entry(*id).or_insert((position, tick));
            if !player.is_alive() || to_units(position - anchor.0).length() > 2.0 * PLAYER_RADIUS {
                *anchor = (position, tick);
            }
            assert!(tick - anchor.1 < 4 * SECOND, "{id:?} is stuck at {} at tick {tick}", to_units(position));
            let was = before.field.players.get(id).filter(|was| was.is_alive() && now.roster[id].account != cheater);
            let turn = was.map_or(0, |was| was.pose.aim.turn_to(player.pose.aim));
            assert!(turn.abs() <= Angle::steps_in(6), "{id:?} turned {turn} steps at tick {tick}");
        }
        before = now;
    }
    assert!(before.round.points.iter().all(|points| *points > 10), "{:?}", before.round);
}

#[test]
fn the_map_is_the_same_for_both_teams() {
    let walls = unrecorded(Settings::default()).state().field.walls;
    let mirror = IVec2::new(-1, 1);
    assert!(walls.len() > 4);
    assert!(walls.iter().all(|wall| walls.contains(&IRect::from_corners(wall.min * mirror, wall.max * mirror))));
}

#[test]
fn a_seed_decides_the_match() {
    let folder = tempfile::tempdir().unwrap();
    let payloads = |name: &str, seed| {
        let path = folder.path().join(name);
        record_match(Settings { bots: 8, seed }, 12, &path).unwrap();
        Demo::open_file(path).unwrap().records().map(|record| record.unwrap().payload().to_vec()).collect::<Vec<_>>()
    };
    let first = payloads("first.reel", 5);
    assert!(first == payloads("again.reel", 5));
    assert!(first != payloads("other.reel", 6));
}
