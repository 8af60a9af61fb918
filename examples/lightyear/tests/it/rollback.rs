//! A demo of a client that mispredicts and rolls back.

use std::collections::{BTreeMap, BTreeSet};

use bevy::prelude::*;
use bevy_tickreel::{AdvanceRecording, RecordSystems, prelude::*};
use coins::{confirmed::record_client, demo::*, protocol::*};
use lightyear::prelude::*;

use crate::{
    lan::{Lan, assert_no_warning, finish_file, start_file, warnings},
    viewer::{Viewer, assert_same},
};

/// The ticks that a client's recording has begun.
#[derive(Resource, Default)]
struct Begun(BTreeSet<u64>);

fn record_confirmed(app: &mut App) {
    app.add_plugins(record_client).init_resource::<Begun>();
    let note = |recording: Res<Recording>, mut begun: ResMut<Begun>| {
        begun.0.extend(recording.recorder().and_then(|recorder| recorder.tick()));
    };
    start_file(app.add_systems(Last, note.before(RecordSystems::Report)));
}

/// Plays a match with rollbacks, checks client 1's demo against the server, and returns how many ticks it skipped.
fn check_confirmed_demo(mut lan: Lan) -> usize {
    lan.roll_back(1, 3);
    lan.join(2, |_| {});
    lan.collect(3);
    lan.leave(2);
    lan.roll_back(1, 2);
    assert_no_warning(lan.client(1));

    let demo = finish_file(lan.client(1));
    let begun = lan.client(1).world_mut().remove_resource::<Begun>().unwrap().0;
    // A tick that the client did not get whole shows the last one that it did.
    let last_begun = |tick| begun.range(..=tick).next_back().unwrap();
    let expected: BTreeMap<_, _> =
        demo.ticks().unwrap().map(|tick| (tick, lan.truth().things[last_begun(tick)].clone())).collect();

    let mut viewer = Viewer::new(&demo, |_| {});
    let played = viewer.play();
    assert_same(&played.things, &expected);
    assert_same(&viewer.seek_everywhere(), &expected);

    // Each message comes once, in order, and no earlier than on the server.
    assert!(played.messages.len() >= 3);
    for ((tick, message), (sent_on, sent)) in played.messages.iter().zip(&lan.truth().messages) {
        assert!(message == sent && tick >= sent_on, "{message:?} on {tick}, for {sent:?} on {sent_on}");
    }
    expected.len() - begun.len()
}

#[test]
fn a_client_that_rolls_back_records_the_servers_state_on_every_tick() {
    let mut lan = Lan::new(|_| {});
    lan.join(1, record_confirmed);
    assert_eq!(check_confirmed_demo(lan), 0);
}

/// Adds so many moving entities that each tick takes several packets.
fn add_swarm(app: &mut App) {
    for number in 0..150 {
        app.world_mut().spawn((Position(Vec2::splat(number as f32)), Replicate::to_clients(NetworkTarget::All)));
    }
    app.add_systems(FixedUpdate, |mut swarm: Query<&mut Position, (Without<Player>, Without<Coin>)>| {
        swarm.iter_mut().for_each(|mut position| position.0.x += 0.25);
    });
}

fn lose_every_seventh_packet(mut link: Single<&mut Link>, mut count: Local<u32>) {
    for packet in link.recv.drain().collect::<Vec<_>>() {
        *count += 1;
        if !count.is_multiple_of(7) {
            link.recv.push_raw(packet);
        }
    }
}

/// Sends scores on every tick. Otherwise a client can miss one for good, recording or not: replicon acknowledges a
/// change that must wait for a lost packet, and then drops that change as outdated.
fn resend_scores(mut scores: Query<&mut Score>) {
    scores.iter_mut().for_each(|mut score| score.set_changed());
}

#[test]
fn a_tick_that_arrives_in_part_is_left_out() {
    let mut lan = Lan::new(|app| add_swarm(app.add_systems(FixedUpdate, resend_scores)));
    lan.join(1, |app| {
        let lose = lose_every_seventh_packet.after(LinkSystems::Receive).before(ConnectionSystems::Receive);
        record_confirmed(app.add_systems(PreUpdate, lose));
    });
    assert!(check_confirmed_demo(lan) > 0);
}

/// Plays until client 1 has rolled back several times. The first rollback must give a warning, and nothing else may.
fn assert_warns_of_first_rollback(lan: &mut Lan) {
    lan.run_until("the client has rolled back several times", |lan| {
        let rollbacks = lan.rollbacks(1);
        assert_eq!(warnings(lan.client(1)).len(), usize::from(rollbacks > 0), "after {rollbacks} rollbacks");
        rollbacks >= 4
    });
    assert!(warnings(lan.client(1))[0].contains("rollback"));
}

#[test]
fn recording_a_clients_own_timeline_warns() {
    let mut lan = Lan::new(|_| {});
    lan.join(1, |app| {
        let begin_tick = |timeline: Res<LocalTimeline>, mut commands: Commands| {
            commands.queue(AdvanceRecording(timeline.tick().0.into()));
        };
        app.add_plugins((RecordPlugin::with_game_ticks(), demo_types));
        app.register_required_components::<Remote, Recorded>();
        start_file(app.add_systems(FixedFirst, begin_tick.after(TimelineSystems::IncrementLocal)));
    });
    assert_warns_of_first_rollback(&mut lan);
}

/// How often the fixed schedule has run, other than in rollbacks.
#[derive(Resource, Default)]
struct NewTicks(u32);

#[test]
fn the_default_plugin_warns_and_records_a_clients_rolled_back_ticks_again() {
    let mut lan = Lan::new(|_| {});
    lan.join(1, |app| {
        app.add_plugins((RecordPlugin::default(), demo_types)).register_required_components::<Remote, Recorded>();
        let count = |mut ticks: ResMut<NewTicks>| ticks.0 += 1;
        start_file(app.init_resource::<NewTicks>().add_systems(FixedUpdate, count.run_if(not(is_in_rollback))));
    });
    assert_warns_of_first_rollback(&mut lan);

    let demo = finish_file(lan.client(1));
    let world = lan.client(1).world();
    let repeated = world.resource::<PredictionMetrics>().rollback_ticks;
    assert!(repeated > 0);
    assert_eq!(demo.ticks().unwrap().count() as u32, world.resource::<NewTicks>().0 + repeated);
}
