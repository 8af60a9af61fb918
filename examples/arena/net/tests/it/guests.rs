//! Playing, dying and leaving.

use arena::{Member, Penalty, Player, Punishment, Replay};
use arena_net::{Killcam, KillcamOwed, Live, Me};
use bevy::prelude::*;
use bevy_replicon::prelude::*;
use bevy_tickreel::prelude::*;
use tickreel_suite::wait_until;

use crate::{
    SECOND,
    lan::{Lan, frame, public},
};

fn nothing(_: &mut App) {}

fn member(client: &App) -> Member {
    client.world().resource::<Live>().0.state.roster[&client.world().resource::<Me>().0].clone()
}

#[test]
fn a_killed_player_watches_it_from_the_ring_without_anyones_team_chat_until_the_respawn() {
    let mut lan = Lan::new(12, true);
    lan.join("Ada", nothing);
    let me = member(&lan.clients[0]);
    let tick_until = |lan: &mut Lan, what: &str, done: &dyn Fn(&Lan) -> bool| {
        let start = lan.truth.len() as u64;
        while !done(lan) {
            assert!((lan.truth.len() as u64) < start + 120 * SECOND, "gave up waiting until {what}");
            lan.tick();
        }
    };
    tick_until(&mut lan, "a team has talked", &|lan| !lan.truth.last().unwrap().feed.team_chat.is_empty());
    lan.server.world_mut().resource_mut::<Recording>().recorder_mut().unwrap().request_keyframe();
    lan.tick();
    let world = lan.server.world_mut();
    let mut players = world.query::<(&Member, &mut Player)>();
    // To the enemy's base.
    players.iter_mut(world).find(|(member, _)| **member == me).unwrap().1.pose.position *= -1;
    tick_until(&mut lan, "she is killed", &|lan| !lan.truth.last().unwrap().field.players[&me.id].is_alive());
    let kill = lan.truth.last().unwrap().feed.kills.back().unwrap().clone();

    (0..=SECOND / 4).for_each(|_| lan.tick());
    // The clip is made by threads, which the clock of these apps does not wait for.
    wait_until("the clip is on its way", || {
        frame(&mut lan.server, 0);
        lan.server.world_mut().query::<&KillcamOwed>().iter(lan.server.world()).count() == 0
    });
    tick_until(&mut lan, "the killcam plays", &|lan| lan.clients[0].world().resource::<Replay>().tick.is_some());
    let killer = lan.clients[0].world().resource::<Killcam>().killer;
    assert_eq!(lan.truth.last().unwrap().roster[&killer].name, kill.killer);
    let demo = lan.clients[0].world().resource::<Playback>().demo().unwrap().clone();
    assert!(
        demo.records().all(|record| record.unwrap().channel().audience().is_public()) && !demo.withheld().is_empty()
    );

    let mut shown = Vec::new();
    while lan.clients[0].world().contains_resource::<Killcam>() {
        let replay = lan.clients[0].world().resource::<Replay>();
        shown.extend(replay.tick);
        assert!(replay.state == public(lan.truth[replay.tick.unwrap() as usize].clone()));
        lan.tick();
    }
    assert!(shown.contains(&(kill.tick - SECOND)) && shown.contains(&kill.tick), "{shown:?} lacks {}", kill.tick);
    assert!(lan.truth.last().unwrap().field.players[&me.id].is_alive());
    let heard = &lan.clients[0].world().resource::<Live>().0.state.feed.team_chat;
    assert!(heard.iter().all(|line| line.team == me.team));
}

#[test]
fn names_are_made_plain_and_unique_and_leaving_or_a_kick_ends_both_player_and_connection() {
    let mut lan = Lan::new(2, true);
    for name in ["Ada", "a\x1b[2J d\ta", "ada", "", "acct-100001"] {
        lan.join(name, nothing);
    }
    let members: Vec<_> = lan.clients.iter().map(member).collect();
    assert_eq!(members.iter().map(|it| &it.name).collect::<Vec<_>>(), ["Ada", "a2Jda", "ada2", "guest", "guest2"]);

    let (mut leaver, mut kicked) = (lan.clients.remove(0), lan.clients.remove(0));
    leaver.world_mut().write_message(AppExit::Success);
    frame(&mut leaver, 0);
    Punishment { member: members[1].clone(), penalty: Penalty::Kick, reason: String::new() }
        .apply(lan.server.world_mut());
    wait_until("both are gone", || {
        lan.tick();
        frame(&mut kicked, 1);
        *kicked.world().resource::<State<ClientState>>() == ClientState::Disconnected
            && lan.truth.last().unwrap().roster.len() == 5
    });
    (0..6 * SECOND).for_each(|_| _ = lan.tick_alone());
    assert_eq!(lan.truth.last().unwrap().roster.len(), 5, "no bot takes a guest's seat");
}
