//! A server and its clients on real sockets, with clocks that the test turns.

use std::{collections::BTreeMap, time::Duration};

use bevy::{prelude::*, state::app::StatesPlugin, time::TimeUpdateStrategy};
use bevy_tickreel::{DemoWarning, player::Demo, prelude::*, recorder::Recorder};
use coins::{client, demo, protocol::*, server};
use lightyear::prelude::*;
use tempfile::TempDir;

/// Far more frames than anything here takes: a minute of the game's time.
const FRAMES_MAX: u32 = 60 * HZ;

/// Short, so that a match of a few seconds has many keyframes.
pub const KEYFRAME_INTERVAL: Duration = Duration::from_millis(250);

/// One entity of the game.
#[derive(Clone, Debug, PartialEq)]
pub struct Thing {
    pub player: Option<Player>,
    pub coin: Option<Coin>,
    pub score: Option<Score>,
    pub position: Position,
}

/// The game's entities, in an order that does not depend on their ids.
pub fn things(world: &mut World) -> Vec<Thing> {
    let mut query = world.query::<(Option<&Player>, Option<&Coin>, Option<&Score>, &Position)>();
    let mut things: Vec<_> = query
        .iter(world)
        .map(|(player, coin, score, &position)| Thing {
            player: player.copied(),
            coin: coin.copied(),
            score: score.copied(),
            position,
        })
        .collect();
    things.sort_by_cached_key(|thing| format!("{thing:?}"));
    things
}

/// What the server had at the end of each of lightyear's ticks, noted without tickreel's help.
#[derive(Resource, Default)]
pub struct Truth {
    pub things: BTreeMap<u64, Vec<Thing>>,
    pub messages: Vec<(u64, Collected)>,
}

fn note_things(world: &mut World) {
    let tick = world.resource::<LocalTimeline>().tick().0.into();
    let things = things(world);
    world.resource_mut::<Truth>().things.insert(tick, things);
}

fn note_messages(timeline: Res<LocalTimeline>, mut collected: MessageReader<Collected>, mut truth: ResMut<Truth>) {
    truth.messages.extend(collected.read().map(|message| (timeline.tick().0.into(), *message)));
}

#[derive(Resource, Default)]
struct Warnings(Vec<String>);

/// The text of each `DemoWarning` that an app has had.
pub fn warnings(app: &App) -> &[String] {
    &app.world().resource::<Warnings>().0
}

/// A headless app that is ready for its first frame.
pub fn app(build: impl FnOnce(&mut App)) -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, StatesPlugin)).init_resource::<Warnings>();
    app.add_observer(|warning: On<DemoWarning>, mut all: ResMut<Warnings>| all.0.push(warning.text.clone()));
    build(&mut app);
    app.finish();
    app.cleanup();
    app
}

/// Runs a frame that took `time`.
pub fn frame(app: &mut App, time: Duration) {
    app.insert_resource(TimeUpdateStrategy::ManualDuration(time)).update();
}

pub struct Lan {
    pub server: App,
    pub clients: BTreeMap<u64, App>,
    /// How long the frames take, in turn.
    pub frame_times: Vec<Duration>,
    frames: usize,
    port: u16,
}

impl Lan {
    /// Starts a server, to which `extend` adds its recording.
    pub fn new(extend: impl FnOnce(&mut App)) -> Self {
        let mut server = app(|app| {
            app.add_plugins(server::plugin).init_resource::<Truth>();
            extend(app.add_systems(FixedLast, (note_things, note_messages)));
        });
        let entity = server::listen(server.world_mut(), 0);
        let port = server.world().get::<LocalAddr>(entity).unwrap().0.port();
        Self { server, clients: BTreeMap::new(), frame_times: vec![TICK], frames: 0, port }
    }

    /// Connects a client, and waits until it has its player.
    pub fn join(&mut self, id: u64, extend: impl FnOnce(&mut App)) {
        let mut client = app(|app| extend(app.add_plugins(client::plugin)));
        // lightyear times pings by the wall clock, so on a busy machine a client runs far ahead of the server. Keep it
        // nearer, and let it roll back from wherever it is.
        let sync = SyncConfig { jitter_multiple: 0, ..default() };
        client.insert_resource(InputTimelineConfig::default().with_sync_config(sync));
        client.world_mut().resource_mut::<PredictionManager>().rollback_policy.max_rollback_ticks = 1000;
        client::connect(client.world_mut(), self.port, id).unwrap();
        self.clients.insert(id, client);
        self.run_until("the client has its player", |lan| has_player(lan.client(id), id));
    }

    /// Disconnects a client, and waits until the server has despawned its player.
    pub fn leave(&mut self, id: u64) {
        let world = self.client(id).world_mut();
        let entity = world.query_filtered::<Entity, With<Client>>().single(world).unwrap();
        world.trigger(Disconnect { entity });
        self.run_until("the player is gone", |lan| !has_player(&mut lan.server, id));
        self.clients.remove(&id);
    }

    pub fn client(&mut self, id: u64) -> &mut App {
        self.clients.get_mut(&id).unwrap()
    }

    pub fn truth(&self) -> &Truth {
        self.server.world().resource()
    }

    /// How often a client has rolled back, by lightyear's own count.
    pub fn rollbacks(&self, id: u64) -> u32 {
        self.clients[&id].world().resource::<PredictionMetrics>().rollbacks
    }

    pub fn run_until(&mut self, what: &str, mut is_done: impl FnMut(&mut Self) -> bool) {
        for _ in 0..FRAMES_MAX {
            if is_done(self) {
                return;
            }
            let time = self.frame_times[self.frames % self.frame_times.len()];
            self.frames += 1;
            frame(&mut self.server, time);
            self.clients.values_mut().for_each(|client| frame(client, time));
        }
        panic!("gave up waiting until {what}");
    }

    /// Plays until this many more coins have been collected.
    pub fn collect(&mut self, coins: usize) {
        let goal = self.truth().messages.len() + coins;
        self.run_until("the coins are collected", |lan| lan.truth().messages.len() >= goal);
    }

    /// Plays until a client has rolled back this many more times.
    pub fn roll_back(&mut self, id: u64, times: u32) {
        let goal = self.rollbacks(id) + times;
        self.run_until("the client has rolled back", |lan| lan.rollbacks(id) >= goal);
    }
}

fn has_player(app: &mut App, id: u64) -> bool {
    things(app.world_mut()).iter().any(|thing| thing.player == Some(Player(id)))
}

/// The folder that an app records into.
#[derive(Resource)]
struct Folder(TempDir);

/// Starts recording one file, in an app that has a `RecordPlugin`.
pub fn start_file(app: &mut App) {
    let folder = TempDir::new().unwrap();
    let builder = Recorder::builder(demo::header()).keyframe_interval(KEYFRAME_INTERVAL).blocking(true);
    let recorder = builder.file(folder.path().join("match.reel")).start().unwrap();
    app.insert_resource(Folder(folder)).world_mut().resource_mut::<Recording>().start(recorder);
}

/// Fails if the app has had a `DemoWarning`.
#[track_caller]
pub fn assert_no_warning(app: &App) {
    assert_eq!(warnings(app), [""; 0]);
}

/// Ends the recording that `start_file` began.
pub fn finish_file(app: &mut App) -> Demo {
    app.world_mut().resource_mut::<Recording>().finish().unwrap().wait().unwrap();
    let path = app.world().resource::<Folder>().0.path().join("match.reel");
    Demo::from_source(std::fs::read(path).unwrap()).unwrap()
}
