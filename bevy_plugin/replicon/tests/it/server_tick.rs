//! Telling a client the ticks of the server's recording, over a link that the tests can make lossy.

use bevy::prelude::*;
use bevy_replicon::{bytes::Bytes, client::UserdataReceived, prelude::*, server::ReplicationUserdata};
use bevy_tickreel::{
    client::{ClientRecordPlugin, ReportBug},
    player::Demo,
    prelude::*,
};
use bevy_tickreel_replicon::{RepliconReceiveTickPlugin, RepliconSendTickPlugin};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use tickreel_review::client::{ClientRecording, LineKind};
use tickreel_suite::{game, mix, noise};

use crate::apps::{Server, TICK, app, frame};

const MUTATIONS: usize = 1;

/// Holds the tick of the server's recording on which it was last changed.
#[derive(Component, Serialize, Deserialize)]
struct Stamp(u64);

#[derive(Resource, Default)]
struct Userdata(Vec<Bytes>);

fn protocol(app: &mut App) {
    app.replicate::<Stamp>()
        .init_resource::<Userdata>()
        .add_observer(|received: On<UserdataReceived>, mut all: ResMut<Userdata>| all.0.push(received.bytes.clone()));
}

struct Pair {
    server: Server,
    client: App,
    connection: Entity,
    stamp: Entity,
    folder: TempDir,
    /// The update messages that had only user data.
    anchors: Vec<Bytes>,
}

impl Pair {
    fn new(sends: bool, receives: bool) -> Self {
        let mut server = Server::new(move |app: &mut App| {
            protocol(app);
            if sends {
                app.add_plugins(RepliconSendTickPlugin);
            }
        });
        server.run(7);
        let folder = tempfile::tempdir().unwrap();
        let header = Header::new("game", "", TickRate::hz(game::HZ as u32));
        let recording = ClientRecordPlugin::new(header, folder.path()).with_post_roll(1000 * TICK).without_log();
        let mut client = app((protocol, recording, move |app: &mut App| {
            if receives {
                app.add_plugins(RepliconReceiveTickPlugin);
            }
        }));
        client.world_mut().resource_mut::<NextState<ClientState>>().set(ClientState::Connected);
        frame(&mut client, 0);
        let connection = server.world().spawn((ConnectedClient { max_size: 1200 }, AuthorizedClient)).id();
        let stamp = server.world().spawn((Replicated, Stamp(7))).id();
        Self { server, client, connection, stamp, folder, anchors: Vec::new() }
    }

    fn server_tick(&mut self) -> u64 {
        self.server.recording().server_tick().unwrap().tick
    }

    fn shown(&mut self) -> u64 {
        self.client.world_mut().query::<&Stamp>().single(self.client.world()).unwrap().0
    }

    fn tick(&mut self, changes: bool, loses_mutations: bool) {
        if changes {
            let next = self.server_tick() + 1;
            self.server.world().get_mut::<Stamp>(self.stamp).unwrap().0 = next;
        }
        self.server.run(1);
        let (server, client) = (self.server.app.world_mut(), self.client.world_mut());
        for (_, channel, message) in server.resource_mut::<ServerMessages>().drain_sent() {
            if channel == 0 && message[0] == 1 {
                self.anchors.push(message.clone());
            }
            if channel != MUTATIONS || !loses_mutations {
                client.resource_mut::<ClientMessages>().insert_received(channel, message);
            }
        }
        frame(&mut self.client, 1);
        let mut sent = self.client.world_mut().resource_mut::<ClientMessages>();
        for (channel, message) in sent.drain_sent().filter(|(channel, _)| *channel == 0) {
            server.resource_mut::<ServerMessages>().insert_received(self.connection, channel, message);
        }
    }

    fn mark(&mut self) {
        self.client.world_mut().trigger(ReportBug::default());
        frame(&mut self.client, 0);
    }

    /// The server's ticks of the client's marks.
    fn marks(mut self) -> Vec<u64> {
        drop(self.client);
        let path = self.folder.path().read_dir().unwrap().next().unwrap().unwrap().path();
        let report = ClientRecording::read(&Demo::open_file(path).unwrap()).unwrap();
        let lines = report.beside(&self.server.demo()).unwrap().lines;
        lines.iter().filter(|line| line.kind == LineKind::Mark).map(|line| line.tick).collect()
    }
}

#[test]
fn with_lost_packets_a_mark_is_on_the_tick_whose_state_the_client_has() {
    let (mut pair, mut shown) = (Pair::new(true, true), Vec::new());
    let mut has_lagged = false;
    for step in 0..60 {
        pair.tick(true, !mix(step).is_multiple_of(3));
        pair.mark();
        shown.push(pair.shown());
        has_lagged |= pair.shown() + 2 < pair.server_tick();
    }
    assert!(has_lagged && pair.anchors.len() < 3, "{} anchors", pair.anchors.len());
    assert_eq!(pair.marks(), shown);
}

#[test]
fn in_a_world_that_stands_still_the_ticks_go_on() {
    let mut pair = Pair::new(true, true);
    (0..3 * game::HZ).for_each(|_| pair.tick(false, false));
    pair.mark();
    let now = pair.server_tick();
    let [mark] = pair.marks()[..] else { panic!() };
    assert!(now - mark <= game::HZ / 10, "the mark is on {mark}, and the server on {now}");
}

#[test]
fn the_protocol_and_the_demo_stay_the_same_and_a_client_without_the_plugin_plays_on() {
    let [with, without] = [true, false].map(|sends| {
        let mut pair = Pair::new(sends, false);
        (0..50).for_each(|step| pair.tick(!(10..40).contains(&step), false));
        assert_eq!((pair.shown(), pair.anchors.is_empty()), (pair.server_tick(), !sends));
        let userdata = &pair.client.world().resource::<Userdata>().0;
        assert!(userdata.len() == pair.anchors.len() && userdata.iter().all(|bytes| bytes.starts_with(b"tickreel")));
        let demo = pair.server.demo();
        let records = demo.records().map(Result::unwrap).map(|it| (it.tick(), it.payload().to_vec()));
        (*pair.server.world().resource::<ProtocolHash>(), records.collect::<Vec<_>>())
    });
    assert_eq!(with, without);
}

#[test]
fn a_game_gets_its_own_user_data_and_no_other() {
    let mut pair = Pair::new(true, true);
    pair.server.world().insert_resource(ReplicationUserdata(b"the game's".into()));
    (0..5).for_each(|_| pair.tick(true, false));
    pair.mark();
    assert_eq!(pair.client.world().resource::<Userdata>().0, [&b"the game's"[..]; 5]);
    let shown = pair.shown();
    assert_eq!(pair.marks(), [shown]);
}

#[test]
fn damaged_anchors_do_not_stop_the_client() {
    let mut pair = Pair::new(true, true);
    pair.tick(true, false);
    let sound = pair.anchors[0].to_vec();
    // The flags, the tick and the length are left alone, since replicon's own parser trusts them.
    for seed in 0..300 {
        let mut message = sound.clone();
        let at = 3 + mix(seed) as usize % (sound.len() - 3);
        let end = sound.len().min(at + 1 + seed as usize % 9);
        message[at..end].copy_from_slice(&noise(seed, end - at));
        pair.client.world_mut().resource_mut::<ClientMessages>().insert_received(0_usize, message);
        frame(&mut pair.client, 0);
    }
    pair.tick(true, false);
    assert_eq!(pair.shown(), pair.server_tick());
}
