//! Input logs, the sync test and the keyframe audit in Bevy.

use bevy::prelude::*;
use bevy_tickreel::{
    determinism::{ErrorKind, InputLog, Inputs, ReplayOptions, Simulation, SyncTest, audit_input_log, with_seed},
    player::Demo,
    prelude::*,
    recorder::{ChannelId, Recorder},
    simulation::*,
};
use serde::{Deserialize, Serialize};
use tickreel_suite::{Memory, game};

use crate::apps::{Fold, Log, TICK, app, frame, send, settle, take_log, unhurried, viewer};

#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Runner {
    player: u16,
    distance: u64,
}

/// State that a careless game leaves out of its keyframes.
#[derive(Resource, Default)]
struct Tailwind(u64);

fn runners(runners: Query<&Runner>) -> Vec<Runner> {
    runners.iter().sort::<&Runner>().copied().collect()
}

fn race(saves_tailwind: bool, stride: u64) -> impl Fn(&mut App) {
    let start = |old: Query<Entity, With<Runner>>, mut commands: Commands| {
        old.iter().for_each(|entity| commands.entity(entity).despawn());
        commands.insert_resource(Tailwind(0));
    };
    let join = |inputs: Res<TickInputs>, seed: Res<Seed>, runners: Query<&Runner>, mut commands: Commands| {
        for (player, _) in inputs.iter().filter(|(player, _)| runners.iter().all(|runner| runner.player != *player)) {
            commands.spawn(Runner { player, distance: seed.0 });
        }
    };
    let run = move |inputs: Res<TickInputs>, mut wind: ResMut<Tailwind>, mut runners: Query<&mut Runner>| {
        for mut runner in &mut runners {
            runner.distance += wind.0 + inputs.get(runner.player).map_or(0, |input| u64::from(input[0]) * stride);
        }
        wind.0 += u64::from(inputs.get(1).is_some());
    };
    move |app| {
        app.add_systems(SimulationStart, start).add_systems(SimulationTick, (join, run).chain());
        add_state_part(app, "runners", runners, |In(all): In<Vec<Runner>>, mut commands: Commands| {
            commands.spawn_batch(all)
        });
        if saves_tailwind {
            add_state_part(
                app,
                "wind",
                |wind: Res<Tailwind>| wind.0,
                |In(saved), mut wind: ResMut<Tailwind>| wind.0 = saved,
            );
        }
    }
}

/// The second player is there from tick 12 to 29, and the first runs from tick 3.
fn inputs_at(tick: u64) -> Inputs {
    let mut inputs = Inputs::new();
    inputs.set(0, [(tick / 3) as u8]);
    inputs.set(1, if (12..30).contains(&tick) { &[1][..] } else { &[] });
    inputs
}

fn played(game: impl Plugin) -> (Demo, Vec<Vec<Runner>>) {
    played_with_gap(game, None)
}

fn played_with_gap(game: impl Plugin, gap_at: Option<u64>) -> (Demo, Vec<Vec<Runner>>) {
    let (mut app, memory) = (app(move |_: &mut App| {}), Memory::default());
    app.add_plugins((game, RecordPlugin::default(), InputLogPlugin::new(5, InputLog::new().checksum_every(1))));
    app.insert_resource(Time::<Fixed>::from_duration(TICK)).world_mut().run_schedule(PostStartup);
    let header = with_seed(Header::new("race", "", TickRate::hz(game::HZ as u32)).with_build("1"), 5);
    let recorder = Recorder::builder(header).storage(memory.clone()).file("match.reel").keyframe_interval(10 * TICK);
    app.world_mut().resource_mut::<Recording>().start(recorder.blocking(true).start().unwrap());
    let truth = (0..40).map(|tick| {
        frame(app.insert_resource(TickInputs(inputs_at(tick))), TICK);
        if gap_at == Some(tick) {
            app.world_mut().resource_mut::<Recording>().recorder_mut().unwrap().record(ChannelId::INVALID, "x");
        }
        app.world_mut().run_system_cached(runners).unwrap()
    });
    let truth = truth.collect();
    app.world_mut().resource_mut::<Recording>().finish().unwrap().wait().unwrap();
    (Demo::from_source(memory.bytes("match.reel")).unwrap(), truth)
}

fn replay(game: impl Plugin, options: ReplayOptions, demo: &Demo) -> App {
    let mut app = app(unhurried());
    app.add_plugins((game, InputReplayPlugin::new(options))).init_resource::<Log>();
    app.add_observer(|failed: On<PlaybackFailed>, mut log: ResMut<Log>| log.0.push(failed.error.cause().into()));
    send(&mut app, PlaybackCommand::Load(demo.clone()));
    settle(&mut app);
    app
}

#[test]
fn a_worlds_input_log_plays_and_seeks_exactly() {
    let (demo, truth) = played(race(true, 1));
    let mut app = replay(race(true, 1), ReplayOptions::new("1"), &demo);
    for expected in &truth {
        assert_eq!(app.world_mut().run_system_cached(runners).unwrap(), *expected);
        frame(&mut app, TICK);
    }
    for tick in [3, 35, 20, 11, 29] {
        send(&mut app, PlaybackCommand::Seek(tick));
        settle(&mut app);
        assert_eq!(app.world_mut().run_system_cached(runners).unwrap(), truth[tick as usize]);
    }
    assert_eq!(take_log(&mut app), [""; 0]);
}

#[test]
fn another_build_is_refused_and_a_difference_pauses_on_its_tick_unless_drift_is_corrected() {
    let (demo, truth) = played(race(true, 1));
    let mut app = replay(race(true, 2), ReplayOptions::new("2"), &demo);
    assert_eq!(take_log(&mut app), [r#"the demo was recorded by build "1", and this is build "2""#]);

    let mut app = replay(race(true, 2), ReplayOptions::new("2").allow_other_build(), &demo);
    frame(&mut app, 30 * TICK);
    assert_eq!(take_log(&mut app), [r#"diverged at tick 3 in "runners""#]);
    assert_eq!(app.world().resource::<Playback>().tick(), Some(3));

    let mut app = replay(race(true, 2), ReplayOptions::new("1").correct_drift(), &demo);
    frame(&mut app, 30 * TICK);
    let drift = app.world_mut().run_system_cached(runners).unwrap()[0].distance - truth[30][0].distance;
    assert_eq!((drift, take_log(&mut app).len()), (10, 0), "only what tick 30 itself adds");
}

#[test]
fn the_sync_test_and_the_audit_find_what_a_worlds_keyframes_lack() {
    for saves_tailwind in [true, false] {
        let new = || SimulatedWorld::new(race(saves_tailwind, 1));
        let (mut game, mut test) = (new(), SyncTest::new(new(), 5, 3));
        game.start(5);
        let failure = (0..40).find_map(|tick| test.step(&mut game, &inputs_at(tick)).err());
        assert_eq!(failure.map(|error| error.tick()), (!saves_tailwind).then_some(Some(13)));

        let audited = audit_input_log(&played(race(saves_tailwind, 1)).0, &ReplayOptions::new("1"), new);
        assert_eq!(audited.map_err(|error| error.tick()), if saves_tailwind { Ok(3) } else { Err(Some(20)) });
    }
}

#[test]
fn the_audit_passes_over_a_gap_that_fails_an_input_logs_viewer() {
    let (demo, _) = played_with_gap(race(true, 1), Some(14));
    let new = || {
        let mut app = app(unhurried());
        app.add_plugins((race(true, 1), InputReplayPlugin::new(ReplayOptions::new("1"))));
        app
    };
    let audited = audit_keyframes(&demo, new, |world, state| {
        state.put_value("runners", &world.run_system_cached(runners).unwrap());
    });
    assert_eq!((demo.gaps().len(), demo.keyframe_ticks().count()), (1, 4));
    assert_eq!(audited, Ok(2), "all but the first keyframe and the one after the gap");
}

#[test]
fn the_audit_takes_a_viewer_of_any_game() {
    let demo = game::Match::plain(160).demo();
    let summarise = |world: &mut World, state: &mut bevy_tickreel::determinism::StateParts| {
        state.put("fold", format!("{:?}", world.resource::<Fold>().0));
    };
    assert_eq!(audit_keyframes(&demo, || viewer(unhurried()), summarise), Ok(3));

    // It counts something that is in no keyframe.
    let careless = || {
        let mut app = viewer(unhurried());
        app.init_resource::<Tailwind>().add_systems(PlaybackTick, |mut ticks: ResMut<Tailwind>| ticks.0 += 1);
        app
    };
    let error = audit_keyframes(&demo, careless, |world, state| {
        summarise(world, state);
        state.put_value("ticks", &world.resource::<Tailwind>().0);
    });
    let error = error.unwrap_err();
    assert_eq!(
        (error.kind(), error.tick(), error.parts()),
        (ErrorKind::WrongKeyframe, Some(50), &["ticks".into()][..])
    );
}
