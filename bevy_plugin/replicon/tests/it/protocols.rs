//! Demos of other builds, and the golden demos.

use bevy::prelude::*;
use bevy_replicon::prelude::*;
use bevy_tickreel::{player::Demo, prelude::*};
use bevy_tickreel_replicon::RepliconPlaybackPlugin;
use serde::{Deserialize, Serialize};
use tickreel_suite::golden;

use crate::apps::{MODES, Mode, Server, app, failures, frame, playback, send, shuffled};

#[derive(Event, Serialize, Deserialize)]
struct Emote;

#[derive(Event, Serialize, Deserialize)]
struct Whistle;

/// Only Bevy's types, since the hash covers each type's path, and a test's own would have the test's name in it.
fn golden_protocol(app: &mut App) {
    app.replicate::<Name>().replicate::<Transform>().replicate::<ChildOf>();
}

/// The golden demos' game: a door that has a signature and moves one unit a tick, and from tick 10 to 29 its key.
fn golden_tick(world: &mut World, tick: u64) {
    let named = |world: &mut World, name: &str| {
        world.query::<(Entity, &Name)>().iter(world).find(|it| it.1.as_str() == name).map(|it| it.0)
    };
    let door = named(world, "door");
    let door = door.unwrap_or_else(|| world.spawn((Replicated, Name::new("door"), Signature::from("door"))).id());
    world.entity_mut(door).insert(Transform::from_xyz(tick as f32, 0.0, 0.0));
    match tick {
        10 => _ = world.spawn((Replicated, Name::new("key"), ChildOf(door))),
        30 => _ = named(world, "key").map(|key| world.despawn(key)),
        _ => {}
    }
}

fn record(protocol: impl Plugin) -> Server {
    let mut server = Server::new(protocol);
    for tick in 0..50 {
        golden_tick(server.world(), tick);
        server.run(1);
    }
    server
}

/// Checks seeks to some of the golden game's ticks, or returns why the demo is refused.
fn play(mode: Mode, protocol: impl Plugin, plugin: RepliconPlaybackPlugin, demo: &Demo) -> Result<(), String> {
    let mut app = app((protocol, playback(mode, plugin)));
    let door = app.world_mut().spawn(Signature::from("door")).id();
    frame(&mut app, 0);
    send(&mut app, PlaybackCommand::Load(demo.clone()));
    if app.world().resource::<Playback>().demo().is_none() {
        return Err(failures(&mut app));
    }
    for tick in shuffled(50).into_iter().take(12) {
        send(&mut app, PlaybackCommand::Seek(tick as u64));
        assert_eq!(app.world().get::<Transform>(door).unwrap().translation.x, tick as f32);
        let keys = app.world().get::<Children>(door).map_or(0, |children| children.len());
        assert_eq!(keys, usize::from((10..30).contains(&tick)), "{mode:?} on tick {tick}");
    }
    Ok(())
}

fn with_emotes(app: &mut App) {
    app.replicate::<Name>().add_client_event::<Emote>(Channel::Ordered).replicate::<Transform>().replicate::<ChildOf>();
}

fn released_demo() -> Demo {
    Demo::open_file(golden::path("replicon/match.reel")).unwrap()
}

#[test]
fn the_golden_demos_play() {
    let outlined = Demo::open_file(golden::path("../v2/replicon/outline.reel")).unwrap();
    for mode in MODES {
        play(mode, golden_protocol, default(), &released_demo()).unwrap();
        play(mode, golden_protocol, default(), &outlined).unwrap();
    }
    // The outline has the types' sizes, and the file is from a machine of 64 bits.
    if cfg!(target_pointer_width = "64") {
        play(Mode::InGame, with_emotes, default(), &outlined).unwrap();
    }
}

#[test]
fn a_client_event_that_was_added_or_removed_does_not_lock_a_demo_out() {
    play(Mode::Reconnect, with_emotes, default(), &record(golden_protocol).demo()).unwrap();
    play(Mode::Reconnect, golden_protocol, default(), &record(with_emotes).demo()).unwrap();
}

#[test]
fn a_change_to_what_the_server_sends_is_refused_even_beside_a_new_client_event() {
    let demo = record(golden_protocol).demo();
    let others: [fn(&mut App); 4] = [
        |app| _ = app.replicate::<Transform>().replicate::<Name>().replicate::<ChildOf>(),
        |app| _ = app.replicate::<Name>().replicate::<Transform>(),
        |app| _ = app.replicate::<Name>().replicate_once::<Transform>().replicate::<ChildOf>(),
        |app| _ = app.add_server_event::<Whistle>(Channel::Ordered).add_plugins(golden_protocol),
    ];
    for other in others {
        let protocol = move |app: &mut App| other(app.add_client_event::<Emote>(Channel::Ordered));
        let cause = play(Mode::Reconnect, protocol, default(), &demo).unwrap_err();
        assert!(cause.starts_with("its server, of build \"build-1\", had another protocol"), "{cause}");
    }
}

#[test]
fn a_demo_that_holds_only_the_hash_plays_once_the_game_accepts_the_hash_in_its_refusal() {
    let cause = play(Mode::Reconnect, with_emotes, default(), &released_demo()).unwrap_err();
    assert!(cause.starts_with("its server, of build \"build-1\", had another protocol"), "{cause}");
    let hash = cause.split_once("accept_protocol(0x").and_then(|(_, rest)| rest.split_once(')')).unwrap().0;
    let accepting = RepliconPlaybackPlugin::default().accept_protocol(u64::from_str_radix(hash, 16).unwrap());
    play(Mode::Reconnect, with_emotes, accepting, &released_demo()).unwrap();
}
