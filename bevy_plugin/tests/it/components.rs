//! Recording by registration.

mod changes;
mod codecs;
mod entities;
mod evolution;
mod frame_rates;
mod golden;
mod hostile;
mod interpolation;
mod messages;
mod random;
mod replay;
mod warnings;

use std::time::Duration;

use bevy::prelude::*;
use bevy_tickreel::{TypeSkipped, player::Demo, prelude::*};
use serde::{Deserialize, Serialize};
use tickreel_suite::{Memory, game};

use crate::apps::{TICK, app, frame, send, settle, unhurried, warnings};

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Health(u32);

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Target(#[entities] Entity);

fn health_and_target(app: &mut App) {
    app.record_component::<Health>("health").record_component::<Target>("target");
}

/// A server with a keyframe every five ticks.
struct Server {
    app: App,
    memory: Memory,
}

/// What the next tick does.
#[derive(Resource, Default)]
struct Script(Option<Box<dyn FnOnce(&mut World) + Send + Sync>>);

impl Server {
    fn new(types: impl Plugin) -> Self {
        let mut app = app(RecordPlugin::default());
        app.add_plugins(types).insert_resource(Time::<Fixed>::from_duration(TICK)).init_resource::<Script>();
        app.add_systems(FixedUpdate, |world: &mut World| {
            world.resource_mut::<Script>().0.take().into_iter().for_each(|script| script(world));
        });
        let mut server = Self { app, memory: Memory::default() };
        server.start();
        server
    }

    fn start(&mut self) {
        self.memory = Memory::default();
        let recorder = game::builder(&self.memory).keyframe_interval(5 * TICK).file("match.reel").start().unwrap();
        self.world().resource_mut::<Recording>().start(recorder);
    }

    /// Between two ticks.
    fn world(&mut self) -> &mut World {
        self.app.world_mut()
    }

    fn tick(&mut self, script: impl FnOnce(&mut World) + Send + Sync + 'static) {
        self.app.insert_resource(Script(Some(Box::new(script))));
        frame(&mut self.app, TICK);
    }

    fn idle(&mut self, ticks: u32) {
        (0..ticks).for_each(|_| frame(&mut self.app, TICK));
    }

    fn bytes(&mut self) -> Vec<u8> {
        self.world().resource_mut::<Recording>().finish().unwrap().wait().unwrap();
        self.memory.bytes("match.reel")
    }

    fn demo(&mut self) -> Demo {
        Demo::from_source(self.bytes()).unwrap()
    }
}

#[derive(Resource, Default)]
struct Skipped(Vec<String>);

/// A viewer that stands on the demo's first tick.
fn viewer(types: impl Plugin, demo: Demo) -> App {
    let mut app = app(unhurried());
    app.add_plugins(types).init_resource::<Skipped>().add_observer(|it: On<TypeSkipped>, mut all: ResMut<Skipped>| {
        all.0.push(format!("{} at {}: {}", it.name, it.tick, it.cause));
    });
    send(&mut app, PlaybackCommand::Load(demo));
    frame(&mut app, Duration::ZERO);
    app
}

fn seek(app: &mut App, tick: u64) {
    send(app, PlaybackCommand::Seek(tick));
    settle(app);
}

/// The viewer's entity for one of the server's.
fn played(app: &App, entity: Entity) -> Option<Entity> {
    let is_it = |local: &EntityRef| local.get() == Some(&RecordedId::of(entity));
    app.world().iter_entities().find(is_it).map(|local| local.id())
}

fn value_of<C: Component + Clone>(app: &App, entity: Entity) -> Option<C> {
    app.world().get(played(app, entity)?).cloned()
}

fn lines(demo: &Demo, channel: &str) -> Vec<String> {
    let records = demo.records().map(Result::unwrap).filter(|r| r.channel().name() == channel && !r.is_keyframe());
    records.map(|record| format!("{} {}", record.tick(), record.readable())).collect()
}
