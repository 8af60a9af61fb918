//! Lets the checks' thread look into the running app between frames, and advance its clock.

use std::{
    ops::RangeInclusive,
    sync::{
        Mutex,
        mpsc::{self, Receiver, Sender, TryRecvError},
    },
    time::Duration,
};

use bevy::{
    input::keyboard::KeyboardInput,
    log::{Level, LogPlugin},
    prelude::*,
    render::RenderPlugin,
    time::TimeUpdateStrategy,
};
use bevy_tickreel::{player::PlaybackStatus, prelude::*};
use bevy_tickreel_viewer::ViewerState;

pub const TITLE: &str = "window under test";
/// The window's place on the screen, with room for the pointer on every side.
pub const ORIGIN: IVec2 = IVec2::new(100, 60);
/// Only a hang takes this long.
pub const PATIENCE: Duration = Duration::from_secs(60);

type Errand = Box<dyn FnOnce(&mut World) + Send>;

pub struct Probe(Sender<Errand>);

/// What has happened in the app.
#[derive(Resource, Default)]
pub struct Heard {
    /// Releases of the Super key, which the checks send behind their input to learn when that has arrived.
    pub fences: usize,
    /// The seeks that have arrived.
    pub seeks: Vec<u64>,
    /// The channels of the records that have played.
    pub channels: Vec<String>,
}

/// Time that passes in the next frame, and only in that one.
#[derive(Resource, Default)]
pub struct Due(pub Duration);

/// Adds Bevy's plugins, with a clock that stands still so that every tick can be asserted exactly.
pub fn attach(app: &mut App) -> Probe {
    let (sender, errands) = mpsc::channel();
    let errands = Mutex::new(errands);
    let window = Window { title: TITLE.into(), position: WindowPosition::At(ORIGIN), ..default() };
    let plugins = DefaultPlugins
        .set(WindowPlugin { primary_window: Some(window), ..default() })
        .set(LogPlugin { level: Level::ERROR, ..default() })
        // Otherwise a picture could lack whatever still waits for its shader.
        .set(RenderPlugin { synchronous_pipeline_compilation: true, ..default() });
    app.add_plugins(plugins)
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO))
        .init_resource::<Heard>()
        .init_resource::<Due>()
        .add_observer(|seeked: On<Seeked>, mut heard: ResMut<Heard>| heard.seeks.push(seeked.tick))
        .add_observer(|played: On<RecordPlayed>, mut heard: ResMut<Heard>| {
            if !heard.channels.iter().any(|name| name == played.record.channel().name()) {
                heard.channels.push(played.record.channel().name().into());
            }
        })
        // With a budget, how far a frame gets would depend on the machine.
        .add_systems(Startup, |mut playback: ResMut<Playback>| playback.set_frame_budget(Duration::MAX))
        .add_systems(
            Last,
            (count_fences, move |world: &mut World| serve(&errands.lock().unwrap(), world), wind).chain(),
        );
    Probe(sender)
}

fn count_fences(mut keys: MessageReader<KeyboardInput>, mut heard: ResMut<Heard>) {
    heard.fences += keys.read().filter(|key| key.key_code == KeyCode::SuperLeft && !key.state.is_pressed()).count();
}

fn wind(mut due: ResMut<Due>, mut clock: ResMut<TimeUpdateStrategy>) {
    if let TimeUpdateStrategy::ManualDuration(delta) = &mut *clock {
        *delta = std::mem::take(&mut due.0);
    }
}

fn serve(errands: &Receiver<Errand>, world: &mut World) {
    match errands.try_recv() {
        Ok(errand) => errand(world),
        Err(TryRecvError::Disconnected) => drop(world.write_message(AppExit::Success)),
        Err(TryRecvError::Empty) => {}
    }
}

impl Probe {
    /// Runs `errand` at the end of a frame. No two run in the same frame.
    pub fn ask<T: Send + 'static>(&self, errand: impl FnOnce(&mut World) -> T + Send + 'static) -> T {
        let (sender, answer) = mpsc::channel();
        self.0.send(Box::new(move |world| drop(sender.send(errand(world))))).expect("the app has ended");
        answer.recv_timeout(PATIENCE).expect("the app has ended or hangs")
    }
}

/// The app at the end of one frame.
#[derive(Debug)]
pub struct Seen {
    /// The tick that the game's state is at.
    pub tick: Option<u64>,
    pub speed: f64,
    pub status: Option<PlaybackStatus>,
    /// Whether playback is opening a file or seeking.
    pub busy: bool,
    pub looped: Option<RangeInclusive<u64>>,
    pub typing: bool,
    pub pointer_is_free: bool,
    pub stage: Rect,
    pub fences: usize,
    /// The named UI nodes that show, from the top down.
    pub nodes: Vec<Shown>,
}

#[derive(Debug, PartialEq)]
pub struct Shown {
    pub name: String,
    pub rect: Rect,
    /// The node's own text and that of its descendants, with `|` between.
    pub text: String,
}

pub fn rect_of(node: &ComputedNode, transform: &UiGlobalTransform) -> Rect {
    Rect::from_center_size(transform.translation, node.size())
}

impl Seen {
    pub fn take(world: &mut World) -> Self {
        world.run_system_cached(Self::gather).unwrap()
    }

    fn gather(
        (playback, state, heard): (Res<Playback>, Option<Res<ViewerState>>, Res<Heard>),
        named: Query<(Entity, &Name, &ComputedNode, &UiGlobalTransform, &InheritedVisibility)>,
        children: Query<&Children>,
        texts: Query<&Text>,
    ) -> Self {
        let showing = named.iter().filter(|(_, _, node, _, visible)| visible.get() && !node.is_empty());
        let describe = |(entity, name, node, transform, _): (Entity, &Name, _, _, _)| {
            let family = std::iter::once(entity).chain(children.iter_descendants_depth_first(entity));
            let words: Vec<&str> = texts.iter_many(family).map(|text| text.as_str()).collect();
            Shown { name: name.to_string(), rect: rect_of(node, transform), text: words.join("|") }
        };
        let mut nodes: Vec<Shown> = showing.map(describe).collect();
        nodes.sort_by(|a, b| a.rect.min.y.total_cmp(&b.rect.min.y));
        // The playable client has no replay controls.
        let absent = ViewerState::default();
        let (player, state) = (playback.player(), state.as_deref().unwrap_or(&absent));
        Self {
            tick: playback.tick(),
            speed: player.map_or(0.0, |player| player.speed()),
            status: player.map(|player| player.status()),
            busy: playback.is_opening() || playback.is_catching_up(),
            looped: state.loop_ticks(),
            typing: state.is_typing(),
            pointer_is_free: state.pointer_is_free(),
            stage: state.stage(),
            fences: heard.fences,
            nodes,
        }
    }

    #[track_caller]
    pub fn tick(&self) -> u64 {
        self.tick.expect("no demo is open")
    }

    pub fn is_playing(&self) -> bool {
        self.status == Some(PlaybackStatus::Playing)
    }

    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Shown> {
        self.nodes.iter().filter(move |node| node.name == name)
    }

    pub fn shows(&self, name: &str) -> bool {
        self.all(name).next().is_some()
    }

    /// The text of the node with this name, which is empty if the node does not show.
    pub fn text<'a>(&'a self, name: &'a str) -> &'a str {
        self.all(name).next().map_or("", |node| &node.text)
    }

    #[track_caller]
    pub fn rect(&self, name: &str) -> Rect {
        let Some(node) = self.all(name).next() else { panic!("{name:?} does not show") };
        node.rect
    }
}
