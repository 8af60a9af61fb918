//! A server and a viewer whose clocks the tests turn.

use std::time::Duration;

use bevy::{
    prelude::*,
    time::{TimePlugin, TimeUpdateStrategy},
};
use bevy_tickreel::{DemoWarning, TypeSkipped, player::Demo, prelude::*};
use tickreel_suite::{Memory, game, wait_until};

pub const TICK: Duration = Duration::from_millis(1000 / game::HZ);
/// The ticks from one keyframe to the next.
pub const KEYFRAME_TICKS: u32 = 10;

/// The text of each `DemoWarning` and `TypeSkipped`.
#[derive(Resource, Default)]
struct Warnings(Vec<String>);

pub fn warnings(app: &App) -> &[String] {
    &app.world().resource::<Warnings>().0
}

/// An app with no `AssetPlugin`.
pub fn bare_app() -> App {
    let mut app = App::new();
    // Empty, since nothing may depend on `reflect_auto_register`.
    app.insert_resource(AppTypeRegistry::default());
    app.add_plugins((TaskPoolPlugin::default(), TimePlugin)).init_resource::<Warnings>();
    app.add_observer(|it: On<DemoWarning>, mut all: ResMut<Warnings>| all.0.push(it.text.clone()));
    app.add_observer(|it: On<TypeSkipped>, mut all: ResMut<Warnings>| all.0.push(format!("{}: {}", it.name, it.cause)));
    app
}

/// An app with an asset server, which has no loaders and so reads no asset.
pub fn app() -> App {
    let mut app = bare_app();
    app.add_plugins(AssetPlugin::default());
    app.init_asset::<Mesh>().init_asset::<Image>().init_asset::<TextureAtlasLayout>().init_asset::<Font>();
    app.init_asset::<ColorMaterial>().init_asset::<StandardMaterial>();
    app
}

pub fn visuals(app: &mut App) {
    app.record_visuals();
}

pub fn frame(app: &mut App, time: Duration) {
    app.insert_resource(TimeUpdateStrategy::ManualDuration(time)).update();
}

pub struct Server {
    pub app: App,
    memory: Memory,
}

/// What the next tick does.
#[derive(Resource, Default)]
struct Script(Option<Box<dyn FnOnce(&mut World) + Send + Sync>>);

impl Server {
    pub fn new(types: fn(&mut App)) -> Self {
        Self::in_app(app(), types)
    }

    pub fn in_app(mut app: App, types: fn(&mut App)) -> Self {
        app.add_plugins((RecordPlugin::default(), types)).insert_resource(Time::<Fixed>::from_duration(TICK));
        app.init_resource::<Script>().add_systems(FixedUpdate, |world: &mut World| {
            if let Some(script) = world.resource_mut::<Script>().0.take() {
                script(world);
            }
        });
        frame(&mut app, Duration::ZERO);
        let mut server = Self { app, memory: Memory::default() };
        server.start();
        server
    }

    pub fn start(&mut self) {
        self.memory = Memory::default();
        let builder = game::builder(&self.memory).keyframe_interval(KEYFRAME_TICKS * TICK);
        self.world().resource_mut::<Recording>().start(builder.file("match.reel").start().unwrap());
    }

    /// The world between two ticks.
    pub fn world(&mut self) -> &mut World {
        self.app.world_mut()
    }

    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.world().spawn((Recorded, bundle)).id()
    }

    pub fn add<A: Asset>(&mut self, asset: impl Into<A>) -> Handle<A> {
        self.world().resource_mut::<Assets<A>>().add(asset)
    }

    pub fn load<A: Asset>(&mut self, path: &'static str) -> Handle<A> {
        self.world().resource::<AssetServer>().load(path)
    }

    pub fn tick(&mut self, script: impl FnOnce(&mut World) + Send + Sync + 'static) {
        self.app.insert_resource(Script(Some(Box::new(script))));
        self.idle(1);
    }

    pub fn idle(&mut self, ticks: u32) {
        (0..ticks).for_each(|_| frame(&mut self.app, TICK));
    }

    pub fn bytes(&mut self) -> Vec<u8> {
        self.world().resource_mut::<Recording>().finish().unwrap().wait().unwrap();
        self.memory.bytes("match.reel")
    }

    pub fn demo(&mut self) -> Demo {
        Demo::from_source(self.bytes()).unwrap()
    }
}

pub struct Viewer(pub App);

impl Viewer {
    /// A viewer that stands on the demo's first tick.
    pub fn new(types: fn(&mut App), demo: Demo) -> Self {
        Self::in_app(app(), types, demo)
    }

    pub fn in_app(mut app: App, types: fn(&mut App), demo: Demo) -> Self {
        app.add_plugins((PlaybackPlugin::default().with_frame_budget(Duration::MAX), types));
        frame(&mut app, Duration::ZERO);
        let mut viewer = Self(app);
        viewer.send(PlaybackCommand::Load(demo));
        viewer
    }

    pub fn send(&mut self, command: PlaybackCommand) {
        self.0.world_mut().commands().queue(command);
        self.0.world_mut().flush();
        wait_until("playback has settled", || {
            frame(&mut self.0, Duration::ZERO);
            let playback = self.0.world().resource::<Playback>();
            !playback.is_opening() && !playback.is_catching_up()
        });
    }

    pub fn seek(&mut self, tick: u64) {
        self.send(PlaybackCommand::Seek(tick));
    }

    /// Plays on to this tick.
    pub fn play_to(&mut self, tick: u64) {
        let now = |app: &App| app.world().resource::<Playback>().tick().unwrap();
        (now(&self.0)..tick).for_each(|_| frame(&mut self.0, TICK));
        assert_eq!(now(&self.0), tick);
    }

    /// The viewer's entity for one of the server's.
    pub fn entity(&self, entity: Entity) -> Entity {
        let is_it = |local: &EntityRef| local.get() == Some(&RecordedId::of(entity));
        self.0.world().iter_entities().find(is_it).expect("the entity is played").id()
    }

    pub fn get<C: Component>(&self, entity: Entity) -> &C {
        self.0.world().get(self.entity(entity)).unwrap_or_else(|| panic!("no {}", std::any::type_name::<C>()))
    }

    pub fn asset<A: Asset>(&self, handle: &Handle<A>) -> Option<&A> {
        self.0.world().resource::<Assets<A>>().get(handle)
    }

    /// How many assets of a type there are, once Bevy has had time to free the unused ones.
    pub fn count<A: Asset>(&mut self) -> usize {
        (0..2).for_each(|_| frame(&mut self.0, Duration::ZERO));
        self.0.world().resource::<Assets<A>>().len()
    }

    pub fn warnings(&self) -> &[String] {
        warnings(&self.0)
    }
}

/// A channel's records as `tickreel cat` shows them, each after its tick: those in keyframes, or the others.
pub fn lines(demo: &Demo, channel: &str, in_keyframes: bool) -> Vec<String> {
    let records = demo.records().map(Result::unwrap);
    let records = records.filter(|record| record.channel().name() == channel && record.is_keyframe() == in_keyframes);
    records.map(|record| format!("{} {}", record.tick(), record.readable())).collect()
}

/// Asserts that there is one warning, which contains `text`.
#[track_caller]
pub fn assert_one(warnings: &[String], text: &str) {
    assert!(matches!(warnings, [only] if only.contains(text)), "{warnings:?} is not one warning with {text:?}");
}

/// A square image in which every byte is `value`.
pub fn image(side: u32, value: u8) -> Image {
    use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};

    let size = Extent3d { width: side, height: side, depth_or_array_layers: 1 };
    Image::new_fill(size, TextureDimension::D2, &[value; 4], TextureFormat::Rgba8UnormSrgb, default())
}
