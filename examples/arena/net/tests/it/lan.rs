//! A server and its clients in one process, with real sockets between them and clocks that the tests turn.

use std::net::SocketAddr;

use arena::{MatchState, Settings, TICK_HZ, TrueState, replay_defaults};
use arena_net::{DedicatedPlugin, Live, Me, PlayerPlugin, Wish, connect, listen};
use bevy::{
    app::Plugins,
    prelude::*,
    state::app::StatesPlugin,
    time::{TimePlugin, TimeUpdateStrategy},
};
use bevy_replicon::prelude::*;
use bevy_tickreel::{HostPlugin, host::Host, player::Demo, recorder::TickRate};
use tempfile::TempDir;
use tickreel_suite::wait_until;

pub fn app<M>(plugins: impl Plugins<M>) -> App {
    let mut app = App::new();
    app.add_plugins((TimePlugin, StatesPlugin, plugins));
    app.finish();
    app.cleanup();
    frame(&mut app, 0);
    app
}

pub fn frame(app: &mut App, ticks: u64) {
    app.insert_resource(TimeUpdateStrategy::ManualDuration(TickRate::hz(TICK_HZ).duration_of(ticks))).update();
}

/// The state without what only one team hears.
pub fn public(mut state: MatchState) -> MatchState {
    state.feed.team_chat.clear();
    state
}

pub struct Lan {
    pub server: App,
    pub clients: Vec<App>,
    /// The server's state at the end of each tick.
    pub truth: Vec<MatchState>,
    pub address: SocketAddr,
    folder: TempDir,
}

impl Lan {
    pub fn new(bots: u32, is_recording: bool) -> Self {
        Self::with(bots, is_recording, |_: &mut App| {})
    }

    /// Adds `extra` to the server, before its other plugins.
    pub fn with(bots: u32, is_recording: bool, extra: impl Plugin) -> Self {
        let (folder, settings) = (tempfile::tempdir().unwrap(), Settings { bots, seed: 1 });
        let config = replay_defaults().set("dir", folder.path()).set("min_free_mib", "0");
        let host =
            Host::builder(config.set("enabled", is_recording.to_string()).load().unwrap()).blocking(true).start();
        let mut server = app((extra, DedicatedPlugin(settings), HostPlugin::new(settings.header()).with_host(host)));
        let address = listen(server.world_mut(), "127.0.0.1:0".parse().unwrap()).unwrap();
        frame(&mut server, 0);
        Self { server, clients: Vec::new(), truth: Vec::new(), address, folder }
    }

    /// Connects a client between two ticks, and plays the one on which it joins.
    pub fn join(&mut self, name: &str, extra: impl Plugin) {
        let mut client = app((PlayerPlugin(name.into()), extra));
        connect(client.world_mut(), self.address).unwrap();
        let authorized =
            |server: &mut App| server.world_mut().query::<&AuthorizedClient>().iter(server.world()).count();
        let before = authorized(&mut self.server);
        wait_until("the client is let in", || {
            frame(&mut client, 0);
            frame(&mut self.server, 0);
            authorized(&mut self.server) > before
        });
        self.clients.push(client);
        self.tick();
        assert!(self.clients.iter().all(|client| client.world().contains_resource::<Me>()));
    }

    pub fn wish(&mut self, client: usize, wish: Wish) {
        self.clients[client].insert_resource(wish);
    }

    /// Plays a tick, and waits until every client has it.
    pub fn tick(&mut self) {
        self.clients.iter_mut().for_each(|client| frame(client, 1));
        let (tick, state) = (self.truth.len() as u64, self.tick_alone());
        for client in &mut self.clients {
            wait_until("a client has the server's state", || {
                frame(client, 0);
                let Live(live) = client.world().resource();
                live.tick == Some(tick) && public(live.state.clone()) == state
            });
        }
    }

    pub fn tick_alone(&mut self) -> MatchState {
        frame(&mut self.server, 1);
        self.truth.push(self.server.world_mut().run_system_cached(|state: TrueState| state.read()).unwrap());
        public(self.truth[self.truth.len() - 1].clone())
    }

    /// Stops the server, and opens its match.
    pub fn demo(&mut self) -> Demo {
        self.demos().remove(0)
    }

    /// Stops the server, and opens all its matches, in no particular order.
    pub fn demos(&mut self) -> Vec<Demo> {
        self.server.world_mut().write_message(AppExit::Success);
        frame(&mut self.server, 0);
        let entries = self.folder.path().join("matches").read_dir().unwrap();
        entries.map(|entry| Demo::open_file(entry.unwrap().path()).unwrap()).collect()
    }
}
