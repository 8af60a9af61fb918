//! What recording by registration costs a server, beside a hand-written system that serialises the same changes.
//!
//! The servers take turns tick by tick, so that a busy machine slows them alike.

use std::time::{Duration, Instant};

use bevy::{
    prelude::*,
    time::{TimePlugin, TimeUpdateStrategy},
};
use bevy_tickreel::{
    player::Demo,
    prelude::*,
    recorder::{Header, Recorder, TickRate},
};
use serde::{Deserialize, Serialize};
use tickreel_suite::{Memory, mix};

const ENTITIES: usize = 10_000;
const KEYFRAME_TICKS: usize = 640;
const TICKS: usize = 10 * KEYFRAME_TICKS;
const TICK: Duration = Duration::from_nanos(1_000_000_000 / 64);

#[derive(Component, Serialize, Deserialize)]
struct Vitals {
    health: u32,
    ammo: u32,
}

fn registered(app: &mut App) {
    app.record_component::<Transform>("transform").record_component::<Vitals>("vitals");
}

/// A component that playback cannot change in place, to show what inserting each change would cost.
#[derive(Component, Serialize, Deserialize)]
#[component(immutable)]
#[serde(transparent)]
struct Immutable<C: Component>(C);

fn inserted(app: &mut App) {
    app.record_component::<Immutable<Transform>>("transform").record_component::<Immutable<Vitals>>("vitals");
}

/// It leaves out spawns, removals, despawns and parents, which a real one would need too.
fn hand_written(app: &mut App) {
    fn write<'a, C: Serialize + 'a>(values: impl Iterator<Item = (Entity, &'a C)>, bytes: &mut Vec<u8>) {
        bytes.clear();
        values.for_each(|(entity, value)| rmp_serde::encode::write_named(bytes, &(entity, value)).unwrap());
    }
    fn add<C: Component + Serialize>(app: &mut App, channel: RecordChannel) {
        let changes =
            move |query: Query<(Entity, &C), Changed<C>>, mut to: ResMut<Recording>, mut bytes: Local<Vec<u8>>| {
                write(query.iter(), &mut bytes);
                to.record(channel, &*bytes);
            };
        let state = move |query: Query<(Entity, &C)>, mut to: KeyframeParts, mut bytes: Local<Vec<u8>>| {
            write(query.iter(), &mut bytes);
            to.put(channel, &*bytes);
        };
        app.add_systems(FixedLast, changes).add_systems(RecordKeyframe, state);
    }
    add::<Transform>(app, RecordChannel::bytes("transform"));
    add::<Vitals>(app, RecordChannel::bytes("vitals"));
}

struct Server {
    app: App,
    memory: Memory,
    entities: Vec<Entity>,
    frames: Vec<Duration>,
}

impl Server {
    fn new(recording: fn(&mut App), family: usize) -> Self {
        let (mut app, memory) = (App::new(), Memory::default());
        app.add_plugins((TimePlugin, RecordPlugin::default(), recording)).update();
        app.insert_resource(Time::<Fixed>::from_duration(TICK))
            .insert_resource(TimeUpdateStrategy::ManualDuration(TICK));
        let mut entities: Vec<Entity> = Vec::new();
        for number in 0..ENTITIES {
            let place = Transform::from_xyz(mix(number as u64) as u16 as f32, 0.0, number as f32);
            let mut entity = app.world_mut().spawn((Recorded, place, Vitals { health: 100, ammo: 30 }));
            if number % family > 0 {
                entity.insert(ChildOf(entities[number - number % family]));
            }
            entities.push(entity.id());
        }
        let builder = Recorder::builder(Header::new("bench", "field", TickRate::hz(64))).storage(memory.clone());
        // A ring this busy would ask for keyframes in between, and they are timed by their tick.
        let recorder = builder.ring_bytes(0).file("match.reel").start().unwrap();
        app.world_mut().resource_mut::<Recording>().start(recorder);
        Self { app, memory, entities, frames: Vec::new() }
    }

    fn tick(&mut self, tick: usize) {
        for entity in self.entities.iter().skip(tick % 10).step_by(10) {
            let mut entity = self.app.world_mut().entity_mut(*entity);
            entity.get_mut::<Transform>().unwrap().translation.x += 0.37;
            entity.get_mut::<Vitals>().unwrap().ammo = (tick / 10 % 30) as u32;
        }
        let start = Instant::now();
        self.app.update();
        self.frames.push(start.elapsed());
        // As in real time, where the encoder keeps up and has a core of its own.
        while self.app.world().resource::<Recording>().recorder().unwrap().stats().queued_chunks() > 0 {
            self.app.world_mut().resource_mut::<Recording>().recorder_mut().unwrap().flush();
            std::thread::sleep(Duration::from_micros(200));
        }
    }

    /// The median frame without a keyframe, and with one, in microseconds.
    fn medians(&self) -> [f64; 2] {
        [false, true].map(|has_keyframe| {
            let frames = self.frames.iter().enumerate().skip(1);
            let chosen = frames.filter(|(tick, _)| (tick % KEYFRAME_TICKS == 0) == has_keyframe);
            percentile(chosen.map(|(_, time)| *time).collect(), 50)
        })
    }

    fn demo(&mut self) -> Demo {
        self.app.world_mut().resource_mut::<Recording>().finish().unwrap().wait().unwrap();
        let demo = Demo::from_source(self.memory.bytes("match.reel")).unwrap();
        assert!(
            demo.gaps().is_empty() && demo.keyframe_ticks().all(|tick| (tick as usize).is_multiple_of(KEYFRAME_TICKS))
        );
        demo
    }
}

fn percentile(mut times: Vec<Duration>, percent: usize) -> f64 {
    times.sort();
    times[times.len() * percent / 100].as_secs_f64() * 1e6
}

fn viewer(demo: &Demo, types: fn(&mut App)) -> App {
    let mut app = App::new();
    app.add_plugins((TimePlugin, PlaybackPlugin::default().with_frame_budget(Duration::MAX), types));
    app.insert_resource(TimeUpdateStrategy::ManualDuration(TICK));
    PlaybackCommand::Load(demo.clone()).apply(app.world_mut());
    app
}

/// In microseconds: the median tick of playback, the same if each change is inserted, and the median seek.
fn playback(demo: &Demo) -> [f64; 3] {
    let time = |app: &mut App, command: PlaybackCommand| {
        let start = Instant::now();
        command.apply(app.world_mut());
        app.update();
        start.elapsed()
    };
    let (mut app, mut inserting) = (viewer(demo, registered), viewer(demo, inserted));
    let in_turn = |_| (time(&mut app, PlaybackCommand::Play), time(&mut inserting, PlaybackCommand::Play));
    let (ticks, inserts) = (0..KEYFRAME_TICKS).map(in_turn).unzip();
    let seeks = (0..100).map(|number| time(&mut app, PlaybackCommand::Seek(mix(number) % TICKS as u64))).collect();
    [ticks, inserts, seeks].map(|times| percentile(times, 50))
}

fn main() {
    println!("{ENTITIES} entities with two components, of which a tenth change on each of {TICKS} ticks.\n");
    println!("| World | Measure | Hand-written | Registered | Ratio |\n|---|---|--:|--:|--:|");
    for (world, family) in [("Flat", 1), ("1,000 parents of 9", 10)] {
        let mut servers = [|_: &mut App| {}, hand_written, registered].map(|recording| Server::new(recording, family));
        (0..TICKS).for_each(|tick| servers.iter_mut().for_each(|server| server.tick(tick)));
        let [[empty, _], by_hand, by_name] = servers.each_ref().map(Server::medians);
        let row = |measure: &str, unit: &str, hand: f64, name: f64| {
            println!("| {world} | {measure} | {hand:.0} {unit} | {name:.0} {unit} | {:.2}x |", name / hand);
        };
        row("A tick", "µs", by_hand[0] - empty, by_name[0] - empty);
        row("A keyframe, on top", "µs", by_hand[1] - by_hand[0], by_name[1] - by_name[0]);
        let [_, hand, name] = &mut servers;
        let (_, demo) = (hand.demo(), name.demo());
        let [hand, name] = [hand, name].map(|server| server.memory.bytes("match.reel").len() as f64 / 1024.0);
        row("The demo", "KiB", hand, name);
        let [tick, inserting, seek] = playback(&demo);
        println!("| {world} | Playing a tick; a seek | | {tick:.0} µs; {:.0} ms | |", seek / 1e3);
        println!("| {world} | Playing a tick in place, against inserting | | | {:.2}x |", tick / inserting);
    }
}
