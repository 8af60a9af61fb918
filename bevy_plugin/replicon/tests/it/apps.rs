//! A server that records, and a viewer.

use std::{sync::Mutex, time::Duration};

use bevy::{
    app::Plugins,
    prelude::*,
    state::app::StatesPlugin,
    time::{TimePlugin, TimeUpdateStrategy},
};
use bevy_replicon::prelude::*;
use bevy_tickreel::{DemoWarning, player::Demo, prelude::*};
use bevy_tickreel_replicon::{RepliconPlaybackPlugin, RepliconRecordPlugin};
use tickreel_suite::{Memory, game, mix};

pub const TICK: Duration = Duration::from_millis(1000 / game::HZ);
pub const KEYFRAME_TICKS: u32 = 20;

pub fn app<M>(plugins: impl Plugins<M>) -> App {
    let mut app = App::new();
    app.add_plugins((TimePlugin, StatesPlugin, RepliconPlugins, plugins));
    app.insert_resource(Time::<Fixed>::from_duration(TICK));
    app.world_mut().resource_mut::<Time<Virtual>>().set_max_delta(Duration::MAX);
    app.finish();
    app.cleanup();
    app
}

pub fn frame(app: &mut App, ticks: u32) {
    app.insert_resource(TimeUpdateStrategy::ManualDuration(ticks * TICK)).update();
}

pub struct Server {
    pub app: App,
    pub memory: Memory,
}

impl Server {
    /// Running, and not recording yet.
    pub fn idle(protocol: impl Plugin) -> Self {
        Self::idle_with(protocol, RepliconRecordPlugin::default())
    }

    pub fn idle_with(protocol: impl Plugin, recorder: RepliconRecordPlugin) -> Self {
        let mut server = Self { app: app((protocol, RecordPlugin::default(), recorder)), memory: default() };
        server.set(ServerState::Running);
        server
    }

    pub fn new(protocol: impl Plugin) -> Self {
        Self::new_with(protocol, RepliconRecordPlugin::default())
    }

    pub fn new_with(protocol: impl Plugin, recorder: RepliconRecordPlugin) -> Self {
        let mut server = Self::idle_with(protocol, recorder);
        server.start();
        frame(&mut server.app, 0);
        server
    }

    pub fn set(&mut self, state: ServerState) {
        self.world().resource_mut::<NextState<ServerState>>().set(state);
    }

    pub fn start(&mut self) {
        self.memory = default();
        let recorder = game::builder(&self.memory).keyframe_interval(KEYFRAME_TICKS * TICK).file("match.reel").start();
        self.recording().start(recorder.unwrap());
    }

    pub fn world(&mut self) -> &mut World {
        self.app.world_mut()
    }

    pub fn recording(&mut self) -> Mut<'_, Recording> {
        self.world().resource_mut()
    }

    /// One frame for each.
    pub fn run(&mut self, ticks: u32) {
        (0..ticks).for_each(|_| frame(&mut self.app, 1));
    }

    pub fn demo(&mut self) -> Demo {
        self.recording().finish().unwrap().wait().unwrap();
        let demo = Demo::from_source(self.memory.bytes("match.reel")).unwrap();
        assert_eq!(demo.gaps(), []);
        demo
    }
}

#[derive(Resource, Default)]
pub struct Failures(pub Vec<String>);

/// With the demo loaded, and nothing played yet.
pub fn viewer(protocol: impl Plugin, demo: Demo) -> App {
    viewer_in(Mode::Reconnect, protocol, demo)
}

/// How an app plays demos.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Reconnect,
    StayConnected,
    InGame,
}

pub const MODES: [Mode; 3] = [Mode::Reconnect, Mode::StayConnected, Mode::InGame];

pub fn viewer_in(mode: Mode, protocol: impl Plugin, demo: Demo) -> App {
    let mut app = app((protocol, playback(mode, default())));
    frame(&mut app, 0);
    PlaybackCommand::Load(demo).apply(app.world_mut());
    app
}

pub fn playback(mode: Mode, replicon: RepliconPlaybackPlugin) -> impl Plugin {
    let replicon = Mutex::new(Some(if mode == Mode::StayConnected { replicon.stay_connected() } else { replicon }));
    move |app: &mut App| {
        app.add_plugins(PlaybackPlugin::default().with_frame_budget(Duration::MAX));
        app.add_plugins(replicon.lock().unwrap().take().unwrap());
        if mode == Mode::InGame {
            app.add_plugins(ReplayPlugin::default());
        }
        app.init_resource::<Failures>().add_observer(|failed: On<PlaybackFailed>, mut all: ResMut<Failures>| {
            all.0.push(failed.error.to_string());
        });
    }
}

pub fn failures(app: &mut App) -> String {
    std::mem::take(&mut app.world_mut().resource_mut::<Failures>().0).join("\n")
}

#[derive(Resource, Default)]
pub struct Warnings(pub Vec<String>);

pub fn collect_warnings(app: &mut App) {
    app.init_resource::<Warnings>();
    app.add_observer(|warning: On<DemoWarning>, mut all: ResMut<Warnings>| all.0.push(warning.text.clone()));
}

/// The entities that an ordinary query finds.
pub fn all<C: Component>(app: &mut App) -> Vec<Entity> {
    let mut entities: Vec<_> = app.world_mut().query_filtered::<Entity, With<C>>().iter(app.world()).collect();
    entities.sort();
    entities
}

/// The numbers below `count`, shuffled.
pub fn shuffled(count: usize) -> Vec<usize> {
    let mut numbers: Vec<_> = (0..count).collect();
    numbers.sort_by_key(|number| mix(*number as u64));
    numbers
}

pub fn send(app: &mut App, command: PlaybackCommand) {
    app.world_mut().commands().queue(command);
    app.world_mut().flush();
    frame(app, 0);
}
