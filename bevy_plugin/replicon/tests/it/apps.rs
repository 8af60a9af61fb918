//! A server that records, and a viewer.

use std::time::Duration;

use bevy::{
    app::Plugins,
    prelude::*,
    state::app::StatesPlugin,
    time::{TimePlugin, TimeUpdateStrategy},
};
use bevy_replicon::prelude::*;
use bevy_tickreel::{player::Demo, prelude::*};
use bevy_tickreel_replicon::{RepliconPlaybackPlugin, RepliconRecordPlugin};
use tickreel_suite::{Memory, game};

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
        let mut server =
            Self { app: app((protocol, RecordPlugin::default(), RepliconRecordPlugin::default())), memory: default() };
        server.set(ServerState::Running);
        server
    }

    pub fn new(protocol: impl Plugin) -> Self {
        let mut server = Self::idle(protocol);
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
    let playback = PlaybackPlugin::default().with_frame_budget(Duration::MAX);
    let mut app = app((protocol, playback, RepliconPlaybackPlugin::default()));
    app.init_resource::<Failures>().add_observer(|failed: On<PlaybackFailed>, mut all: ResMut<Failures>| {
        all.0.push(failed.error.to_string());
    });
    frame(&mut app, 0);
    PlaybackCommand::Load(demo).apply(app.world_mut());
    app
}

pub fn send(app: &mut App, command: PlaybackCommand) {
    app.world_mut().commands().queue(command);
    app.world_mut().flush();
    frame(app, 0);
}
