//! What goes to real clients, and how much goes into the demo.

use bevy::prelude::*;
use bevy_replicon::{bytes::Bytes, prelude::*};
use bevy_tickreel_replicon::VirtualClient;

use crate::{
    apps::{Server, frame},
    game::{Health, Unit, play, protocol},
};

/// All that a server sends to a client that never answers, as with the worst packet loss.
fn traffic(is_recording: bool) -> Vec<(Entity, usize, Bytes)> {
    let mut server = Server::idle(|app: &mut App| _ = app.add_plugins(protocol).add_systems(FixedUpdate, play));
    if is_recording {
        server.start();
    }
    frame(&mut server.app, 0);
    let client = server.world().spawn((ConnectedClient { max_size: 1200 }, AuthorizedClient)).id();
    server.run(90);
    let sent: Vec<_> = server.world().resource_mut::<ServerMessages>().drain_sent().collect();
    assert!(sent.len() > 90 && sent.iter().all(|(to, ..)| *to == client));
    sent
}

#[test]
fn a_real_client_is_sent_the_same_bytes_whether_or_not_there_is_a_recording() {
    assert!(traffic(true) == traffic(false));
}

/// Fails if replicon moves the index that acknowledges a message: it then sends the change again on every tick.
#[test]
fn a_change_is_recorded_once() {
    let mut server = Server::new(protocol);
    let unit = server.world().spawn((Unit(1), Health(0))).id();
    // Enough of them for the index to need its second byte.
    for _ in 0..300 {
        server.run(2);
        server.world().get_mut::<Health>(unit).unwrap().0 += 1;
    }
    server.run(5);
    let records = server.demo().records().map(Result::unwrap);
    assert_eq!(records.filter(|it| it.channel().name() == "replicon-mutations" && !it.is_keyframe()).count(), 300);
}

#[test]
fn the_virtual_clients_are_marked_and_go_with_the_recording() {
    let mut server = Server::new(protocol);
    let clients = |server: &mut Server| -> Vec<_> {
        server.run(1);
        server.world().query_filtered::<Has<VirtualClient>, With<ConnectedClient>>().iter(server.world()).collect()
    };
    let seen: Vec<_> = (0..30).map(|_| clients(&mut server)).collect();
    assert!(seen.iter().flatten().all(|is_marked| *is_marked));
    assert_eq!(seen.iter().map(Vec::len).sum::<usize>(), 30 + 1, "one more for the keyframe");
    server.demo();
    assert_eq!(clients(&mut server), [false; 0]);
}
