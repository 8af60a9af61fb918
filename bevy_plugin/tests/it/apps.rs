//! A viewer app for the fold game, and a clock to turn by hand.

use std::time::Duration;

use bevy::{
    ecs::schedule::{LogLevel, ScheduleBuildSettings},
    prelude::*,
    time::{TimePlugin, TimeUpdateStrategy},
};
use bevy_tickreel::{DemoWarning, player::Demo, prelude::*};
use tickreel_suite::{
    game::{HZ, State},
    wait_until,
};

pub const TICK: Duration = Duration::from_millis(1000 / HZ);

/// An app that has run once, in which ambiguous systems are an error.
pub fn app(plugin: impl Plugin) -> App {
    let mut app = App::new();
    app.add_plugins((TimePlugin, plugin)).insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
    app.configure_schedules(ScheduleBuildSettings { ambiguity_detection: LogLevel::Error, ..default() });
    app.init_resource::<Warnings>()
        .add_observer(|it: On<DemoWarning>, mut all: ResMut<Warnings>| all.0.push(it.text.clone()));
    app.update();
    app
}

#[derive(Resource, Default)]
struct Warnings(Vec<String>);

pub fn warnings(app: &App) -> &[String] {
    &app.world().resource::<Warnings>().0
}

/// Runs a frame that took `time`.
pub fn frame(app: &mut App, time: Duration) {
    app.insert_resource(TimeUpdateStrategy::ManualDuration(time)).update();
}

pub fn send(app: &mut App, command: PlaybackCommand) {
    app.world_mut().commands().queue(command);
    app.world_mut().flush();
}

/// Runs frames, in which no time passes, until nothing is opening or due.
pub fn settle(app: &mut App) {
    wait_until("playback has settled", || {
        frame(app, Duration::ZERO);
        let playback = app.world().resource::<Playback>();
        !playback.is_opening() && !playback.is_catching_up()
    });
}

#[derive(Resource, Default)]
pub struct Fold(pub State);

/// The events other than records, by name.
#[derive(Resource, Default)]
pub struct Log(pub Vec<String>);

/// A player with no time limit, so that a frame's outcome does not depend on the machine.
pub fn unhurried() -> PlaybackPlugin {
    PlaybackPlugin::default().with_frame_budget(Duration::MAX)
}

pub fn viewer(plugin: PlaybackPlugin) -> App {
    let mut app = app(plugin);
    app.init_resource::<Fold>()
        .init_resource::<Log>()
        .add_observer(|reset: On<StateReset>, mut fold: ResMut<Fold>, mut log: ResMut<Log>| {
            fold.0 = State::default();
            log.0.push(format!("reset {:?}", reset.tick));
        })
        // Through a command, which must be applied before the next event and before the tick's schedule.
        .add_observer(|played: On<RecordPlayed>, mut commands: Commands| {
            let record = played.record.clone();
            commands.queue(move |world: &mut World| world.resource_mut::<Fold>().0.apply(&record));
        })
        .add_observer(|_: On<DemoOpened>, mut log: ResMut<Log>| log.0.push("opened".into()))
        .add_observer(|seeked: On<Seeked>, mut log: ResMut<Log>| log.0.push(format!("seeked {}", seeked.tick)))
        .add_observer(|_: On<Finished>, mut log: ResMut<Log>| log.0.push("finished".into()))
        .add_observer(|failed: On<PlaybackFailed>, mut log: ResMut<Log>| {
            log.0.push(format!("{:?}", failed.error.kind()))
        })
        .add_systems(PlaybackTick, |mut fold: ResMut<Fold>| fold.0.step());
    app
}

pub fn viewer_of(demo: Demo) -> App {
    let mut app = viewer(unhurried());
    send(&mut app, PlaybackCommand::Load(demo));
    settle(&mut app);
    take_log(&mut app);
    app
}

pub fn take_log(app: &mut App) -> Vec<String> {
    std::mem::take(&mut app.world_mut().resource_mut::<Log>().0)
}

/// The tick that the viewer is at, and its state.
pub fn seen(app: &App) -> (u64, State) {
    (app.world().resource::<Playback>().tick().unwrap(), app.world().resource::<Fold>().0)
}
