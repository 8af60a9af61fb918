//! Replays inside the game: the live game stands aside while a demo is open, and comes back when it is closed.

mod aside;
#[cfg(feature = "visuals")]
mod cameras;
#[cfg(feature = "visuals")]
mod renderer;

pub(crate) use aside::{check_own_entities, during_demo_transition};
pub use aside::{hide, set_aside, unhide};
use bevy::{
    app::RunFixedMainLoopSystems, ecs::message::signal_message_update_system, prelude::*, state::app::StatesPlugin,
};

use crate::{
    Playback, PlaybackPlugin, PlaybackSystems,
    components::stage,
    playback::drive::{self, drive},
    record,
};

/// Lets one app both play its game and replay demos. It adds a default [`PlaybackPlugin`] unless the app has one.
///
/// A replay is on from when a demo starts to open until it is closed or fails to open. Meanwhile:
///
/// - The fixed schedule does not run. Stop any other system of the simulation with `.run_if(not(replaying))`.
/// - `Time<Virtual>` pauses and changes speed with the demo, so animation and particles do too.
/// - The live game's [`Recorded`](crate::Recorded) entities and their descendants are disabled.
/// - A recording in this app is paused.
///
/// Closing the demo gives those entities back, with the game's own registered resources and states.
#[derive(Debug, Default)]
#[must_use]
pub struct ReplayPlugin {
    keeps_fixed_update: bool,
    keeps_virtual_time: bool,
}

impl ReplayPlugin {
    /// Lets the fixed schedule run on during a replay, for a game that also draws or animates there.
    pub fn keep_fixed_update(self) -> Self {
        Self { keeps_fixed_update: true, ..self }
    }

    /// Leaves `Time<Virtual>` to the game.
    pub fn keep_virtual_time(self) -> Self {
        Self { keeps_virtual_time: true, ..self }
    }
}

/// Whether a replay is on, in an app with [`ReplayPlugin`] and Bevy's `StatesPlugin`.
///
/// Like any state it changes in the next `StateTransition`, whereas [`replaying`] changes at once.
#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum ReplayState {
    /// The live game is running.
    #[default]
    Off,
    /// A demo is opening or open.
    On,
}

/// A run condition that is true while a demo is opening or open: `.run_if(not(replaying))`.
///
/// It is false in an app without playback, so a server can share the systems that use it.
pub fn replaying(playback: Option<Res<Playback>>) -> bool {
    playback.is_some_and(|playback| playback.is_replaying())
}

/// A demo is about to be opened. An observer can refuse that, before anything of the live game is touched.
#[derive(Event, Debug)]
#[non_exhaustive]
pub struct ReplayRequested {
    /// Why there can be no replay now.
    pub obstacle: Option<&'static str>,
}

/// A replay has begun, and nothing of its demo has played yet.
#[derive(Event, Debug)]
#[non_exhaustive]
pub struct EnteringReplay;

/// A replay's demo is closed, and the game is about to be given back.
#[derive(Event, Debug)]
#[non_exhaustive]
pub struct LeavingReplay;

/// Whether [`ReplayPlugin`] has set the live game aside.
pub fn is_replay_on(world: &World) -> bool {
    world.get_resource::<Playback>().is_some_and(|playback| playback.has_game_aside)
}

#[derive(Resource)]
struct Replay {
    drives_time: bool,
    /// Whether the game had paused `Time<Virtual>`, and its speed, while the replay drives it.
    own_time: Option<(bool, f64)>,
}

impl Plugin for ReplayPlugin {
    fn build(&self, app: &mut App) {
        if !app.is_plugin_added::<PlaybackPlugin>() {
            app.add_plugins(PlaybackPlugin::default());
        }
        // With a stage, a game that has registered nothing is told which of a demo's types it skips.
        stage::get_or_init(app.world_mut());
        app.insert_resource(Replay { drives_time: !self.keeps_virtual_time, own_time: None })
            .add_plugins((aside::plugin, add_state))
            .add_systems(Update, (save_own_time.before(drive), follow_playback.after(drive)).in_set(PlaybackSystems));
        // Bevy drops old messages only after a fixed tick, and would keep them all for as long as there is none. While
        // there are fixed ticks, their systems must still get every message.
        let keeps_fixed_update = self.keeps_fixed_update;
        let has_no_ticks = move |time: Res<Time<Virtual>>| !keeps_fixed_update || time.effective_speed() == 0.0;
        let drop_messages = signal_message_update_system.run_if(replaying).run_if(has_no_ticks);
        app.add_systems(SpawnScene, drop_messages.ambiguous_with_all());
        #[cfg(feature = "visuals")]
        app.add_plugins(cameras::plugin);
        if !self.keeps_fixed_update {
            app.configure_sets(RunFixedMainLoop, RunFixedMainLoopSystems::FixedMainLoop.run_if(not(replaying)));
        }
    }

    // The game may add `StatesPlugin` after this plugin.
    fn finish(&self, app: &mut App) {
        add_state(app);
    }
}

fn add_state(app: &mut App) {
    if app.is_plugin_added::<StatesPlugin>() && !app.world().contains_resource::<State<ReplayState>>() {
        app.init_state::<ReplayState>();
    }
}

/// Why the live game cannot be set aside now, if the app has a [`ReplayPlugin`].
pub(crate) fn obstacle(world: &mut World) -> Option<&'static str> {
    let mut request = ReplayRequested { obstacle: None };
    if world.contains_resource::<Replay>() && !is_replay_on(world) {
        world.trigger_ref(&mut request);
    }
    request.obstacle
}

/// Sets the live game aside, if the app has a [`ReplayPlugin`] and that has not been done.
pub(crate) fn enter(world: &mut World) {
    if is_replay_on(world) || !world.contains_resource::<Replay>() {
        return;
    }
    record::pause(world);
    world.resource_mut::<Playback>().has_game_aside = true;
    set_state(world, ReplayState::On);
    announce_replay(world);
}

fn announce_replay(world: &mut World) {
    world.trigger(EnteringReplay);
    world.flush();
    aside::keep_own_entities(world);
}

fn leave(world: &mut World) {
    world.trigger(LeavingReplay);
    world.flush();
    // What the game has spawned since it closed the demo is live, and the paused recording has not seen it.
    aside::keep_own_entities(world);
    stage::give_back(world);
    // One of the game's systems has opened another demo on the way.
    if !world.resource::<Playback>().is_closed() {
        return announce_replay(world);
    }
    world.resource_mut::<Playback>().has_game_aside = false;
    let entities = aside::give_back(world);
    if let Some((is_paused, speed)) = world.resource_mut::<Replay>().own_time.take() {
        set_virtual_time(world, is_paused, speed);
    }
    set_state(world, ReplayState::Off);
    record::resume(world, &entities);
}

/// Runs before playback, since a state that the demo enters may pause or unpause the clock.
fn save_own_time(playback: Res<Playback>, time: Res<Time<Virtual>>, mut replay: ResMut<Replay>) {
    if playback.has_game_aside && replay.drives_time && replay.own_time.is_none() {
        replay.own_time = Some((time.is_paused(), time.relative_speed_f64()));
    }
}

fn follow_playback(world: &mut World) {
    if !is_replay_on(world) {
        return;
    }
    let playback = world.resource::<Playback>();
    if playback.is_closed() {
        return leave(world);
    }
    let is_paused = !drive::is_running(playback);
    let speed = playback.player().map_or(1.0, |player| player.speed());
    if world.resource::<Replay>().own_time.is_some() {
        set_virtual_time(world, is_paused, speed);
    }
}

fn set_virtual_time(world: &mut World, is_paused: bool, speed: f64) {
    if let Some(mut time) = world.get_resource_mut::<Time<Virtual>>() {
        time.set_relative_speed_f64(speed);
        if is_paused { time.pause() } else { time.unpause() }
    }
}

fn set_state(world: &mut World, state: ReplayState) {
    if let Some(mut next) = world.get_resource_mut::<NextState<ReplayState>>() {
        NextState::set_if_neq(&mut next, state);
    }
}
