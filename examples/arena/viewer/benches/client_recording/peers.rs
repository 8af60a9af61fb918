//! The server, and two clients without windows that differ only in the plugin that receives the server's ticks.

use std::{
    net::SocketAddr,
    path::PathBuf,
    sync::mpsc::{Receiver, Sender, TryRecvError},
    thread,
    time::Duration,
};

use arena::{Settings, replay_defaults};
use arena_net::{DedicatedPlugin, PlayerPlugin, connect, listen};
use bevy::{
    app::Plugins, ecs::schedule::SingleThreadedExecutor, prelude::*, state::app::StatesPlugin, time::TimePlugin,
};
use bevy_tickreel::{client::ClientRecordPlugin, prelude::*};
use bevy_tickreel_replicon::{RepliconReceiveTickPlugin, RepliconSendTickPlugin};

use crate::bench::{median, timed};

fn app<M>(plugins: impl Plugins<M>) -> App {
    let mut app = App::new();
    app.add_plugins((TimePlugin, StatesPlugin, plugins));
    app.finish();
    app.cleanup();
    for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
        schedule.set_executor(SingleThreadedExecutor::new());
    }
    app
}

/// Serves until `stop` is closed. Returns the microseconds that receiving the server's ticks adds to a frame.
pub fn run(folder: PathBuf, address: Sender<SocketAddr>, stop: Receiver<()>) -> f64 {
    let settings = Settings::default();
    let config = replay_defaults().set("dir", folder.join("server")).set("min_free_mib", "0");
    let host = HostPlugin::new(settings.header()).with_config(config);
    let mut server = app((DedicatedPlugin(settings), RepliconSendTickPlugin, host));
    let listening = listen(server.world_mut(), "127.0.0.1:0".parse().unwrap()).unwrap();
    address.send(listening).unwrap();

    let recording = ClientRecordPlugin::new(settings.header(), folder).without_log();
    let mut clients = [
        app((PlayerPlugin("with".into()), recording.clone(), RepliconReceiveTickPlugin)),
        app((PlayerPlugin("without".into()), recording)),
    ];
    clients.iter_mut().for_each(|client| connect(client.world_mut(), listening).unwrap());
    let mut differences = Vec::new();
    while stop.try_recv() == Err(TryRecvError::Empty) {
        server.update();
        // They take turns to go first, since the second finds the code in the cache.
        let mut costs = [0.0; 2];
        for index in [differences.len() % 2, 1 - differences.len() % 2] {
            costs[index] = timed(|| clients[index].update());
        }
        differences.push(costs[0] - costs[1]);
        thread::sleep(Duration::from_millis(16));
    }
    let pairs = differences.as_chunks().0.iter();
    median(pairs.map(|[first, second]| (first + second) / 2.0))
}
