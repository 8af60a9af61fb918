//! Demos that the client cannot play.

use bevy::prelude::*;
use bevy_replicon::prelude::*;
use bevy_tickreel::{
    player::{ChannelFilter, Demo, Record},
    prelude::*,
    recorder::ChannelSpec,
};
use tickreel_suite::{Memory, game};

use crate::{
    apps::{Failures, Server, frame, send, viewer},
    game::{Health, Unit, picture, protocol},
};

fn good() -> Demo {
    let mut server = Server::new(protocol);
    server.run(1);
    server.world().spawn(Unit(1));
    server.run(2);
    server.demo()
}

/// A demo whose chain is whole, with the good one's update message changed.
fn crafted(change: impl Fn(&Record) -> (ChannelSpec, Vec<u8>)) -> Demo {
    let memory = Memory::default();
    let mut recorder = game::builder(&memory).file("match.reel").start().unwrap();
    for record in good().records().map(Result::unwrap) {
        let same = (record.channel().clone(), record.payload().to_vec());
        let (spec, payload) = if same.0.name() == "replicon-updates" { change(&record) } else { same };
        let channel = recorder.channel(spec).unwrap();
        recorder.record(channel, payload);
    }
    recorder.finish().wait().unwrap();
    Demo::from_source(memory.bytes("match.reel")).unwrap()
}

fn refusal(app: &mut App) -> String {
    (0..3).for_each(|_| frame(app, 1));
    assert!(app.world().resource::<Playback>().demo().is_none() && picture(app.world()).is_empty());
    std::mem::take(&mut app.world_mut().resource_mut::<Failures>().0).join("\n")
}

#[test]
fn another_protocol_is_refused() {
    let mut app = viewer(|app: &mut App| _ = app.replicate::<Name>().add_plugins(protocol), good());
    let cause = refusal(&mut app);
    assert!(cause.starts_with("its server, of build \"build-1\", had another protocol (0x"), "{cause}");
    assert!(cause.ends_with("): other types, another order or another AuthMethod (tick 0)"), "{cause}");
}

#[test]
fn another_version_or_an_unknown_channel_is_refused_and_the_next_demo_plays() {
    for (name, schema, cause) in [
        (
            "replicon-updates",
            "bevy_replicon/0.99",
            "it holds a stream of bevy_replicon/0.99, and this viewer has bevy_replicon/0.44",
        ),
        ("replicon-messages-77", "bevy_replicon/0.44", "the protocol has no channel \"replicon-messages-77\""),
    ] {
        let mut app =
            viewer(protocol, crafted(|record| (ChannelSpec::bytes(name).with_schema(schema), record.payload().into())));
        assert_eq!(refusal(&mut app), format!("{cause} (tick 0)"));
        send(&mut app, PlaybackCommand::Load(good()));
        frame(&mut app, 2);
        assert_eq!(picture(app.world()).len(), 1);
    }
}

#[test]
fn a_message_that_panics_replicon_is_an_error_and_the_app_runs_on() {
    // It ends with the entity's length, the type's number and the value.
    for from_end in [3, 2] {
        let mut app = viewer(
            protocol,
            crafted(|record| {
                let mut payload = record.payload().to_vec();
                *payload.iter_mut().nth_back(from_end - 1).unwrap() = 99;
                (record.channel().clone(), payload)
            }),
        );
        assert!(refusal(&mut app).starts_with("replicon's client has panicked on a demo's message"));
        send(&mut app, PlaybackCommand::Load(good()));
        assert!(refusal(&mut app).contains("the viewer must be started again"));
    }
}

#[test]
fn messages_that_wait_for_updates_which_never_come_do_not_pile_up() {
    let mut server = Server::new(protocol);
    server.run(1);
    let unit = server.world().spawn((Unit(1), Health(0))).id();
    for _ in 0..1200 {
        server.run(1);
        server.world().get_mut::<Health>(unit).unwrap().0 += 1;
    }
    let mut app = viewer(protocol, server.demo());
    // The client acknowledges each one that it keeps.
    let count = |messages: Res<ClientMessages>, mut acks: ResMut<Acks>| {
        acks.0 += messages.iter_sent().filter(|(channel, _)| *channel == 0).count()
    };
    app.init_resource::<Acks>().add_systems(PostUpdate, count.before(ClientSystems::SendPackets));
    send(&mut app, PlaybackCommand::SetChannels(ChannelFilter::except(["replicon-updates"])));
    frame(&mut app, 1300);
    assert_eq!(app.world().resource::<Acks>().0, 1025);
}

#[derive(Resource, Default)]
struct Acks(usize);
