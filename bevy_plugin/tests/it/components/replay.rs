//! One app that plays its game, and replays demos of it.

use bevy::{ecs::entity_disabling::Disabled, state::app::StatesPlugin};

use super::*;

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[require(Recorded)]
struct Ball(u32);

#[derive(Resource, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Score(u32);

#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Phase {
    #[default]
    Playing,
    Over,
}

#[derive(Message, Serialize, Deserialize)]
struct Rolled;

/// The text of the screen that ends a round, which is not recorded.
#[derive(Component, Debug, PartialEq)]
struct Banner(u32);

/// The ball rolls for ten ticks, and then the round is over.
fn rolling(app: &mut App) {
    app.add_plugins(StatesPlugin).init_state::<Phase>().init_resource::<Score>();
    app.record_component::<Ball>("ball").record_resource::<Score>("score").record_state::<Phase>("phase");
    app.record_message::<Rolled>("rolled");
    app.add_systems(OnEnter(Phase::Playing), |mut score: ResMut<Score>, mut commands: Commands| {
        score.0 = 0;
        commands.spawn((Ball(0), DespawnOnExit(Phase::Playing), children![Name::new("shadow")]));
    });
    app.add_systems(OnEnter(Phase::Over), |score: Res<Score>, mut commands: Commands| {
        commands.spawn((Banner(score.0), DespawnOnExit(Phase::Over)));
    });
    let roll = |mut ball: Single<&mut Ball>, mut score: ResMut<Score>, mut commands: Commands| {
        ball.0 += 1;
        score.0 += 10;
        commands.write_message(Rolled);
        if ball.0 == 10 {
            commands.set_state(Phase::Over);
        }
    };
    app.add_systems(FixedUpdate, roll.run_if(in_state(Phase::Playing)));
}

fn game(replay: ReplayPlugin) -> Server {
    let mut server = Server::new(rolling);
    server.app.add_plugins((unhurried(), replay));
    server.app.add_observer(|skipped: On<TypeSkipped>| panic!("{:?}", skipped.event()));
    server
}

fn whole_round() -> Demo {
    let mut server = game(ReplayPlugin::default());
    server.idle(15);
    server.demo()
}

/// The balls that the game's queries see, its score and its phase.
fn seen(app: &mut App) -> (Vec<u32>, u32, Phase) {
    let world = app.world_mut();
    let balls = world.query::<&Ball>().iter(world).map(|ball| ball.0).collect();
    (balls, world.resource::<Score>().0, *world.resource::<State<Phase>>().get())
}

fn count<C: Component>(app: &mut App) -> usize {
    app.world_mut().query::<&C>().iter(app.world()).count()
}

fn open_paused(app: &mut App) {
    send(app, PlaybackCommand::Load(whole_round()));
    send(app, PlaybackCommand::Pause);
    settle(app);
}

fn close(app: &mut App) {
    send(app, PlaybackCommand::Close);
    frame(app, Duration::ZERO);
}

#[test]
fn the_live_game_stands_aside_and_comes_back_as_it_was() {
    let mut live = game(ReplayPlugin::default());
    live.idle(3);
    let app = &mut live.app;
    let ball = app.world_mut().query_filtered::<Entity, With<Ball>>().single(app.world()).unwrap();
    let pooled = app.world_mut().spawn((Ball(77), Disabled)).id();
    open_paused(app);
    seek(app, 6);
    frame(app, 5 * TICK);
    assert_eq!((seen(app), count::<Name>(app)), ((vec![7], 70, Phase::Playing), 0));
    assert_eq!(*app.world().resource::<State<ReplayState>>(), ReplayState::On);

    // Through the end of the round and back, which runs the game's teardown and setup.
    seek(app, 13);
    assert_eq!(seen(app), (vec![], 100, Phase::Over));
    assert_eq!(app.world_mut().query::<&Banner>().single(app.world()).unwrap(), &Banner(100));
    seek(app, 1);
    assert_eq!((seen(app), count::<Banner>(app)), ((vec![2], 20, Phase::Playing), 0));
    seek(app, 13);

    close(app);
    assert_eq!((seen(app), count::<Name>(app), count::<Banner>(app)), ((vec![3], 30, Phase::Playing), 1, 0));
    frame(app, TICK);
    assert_eq!(app.world().get(ball), Some(&Ball(4)));
    assert!(app.world().entity(pooled).contains::<Disabled>());
    assert_eq!(*app.world().resource::<State<ReplayState>>(), ReplayState::Off);
    assert_eq!(warnings(app), [""; 0]);
}

#[test]
fn a_replay_does_not_get_into_the_recording_of_the_live_game() {
    let mut live = game(ReplayPlugin::default().keep_fixed_update());
    live.idle(3);
    let doomed = live.world().spawn(Ball(50)).id();
    open_paused(&mut live.app);
    send(&mut live.app, PlaybackCommand::Play);
    live.idle(12);
    live.world().despawn(doomed);
    close(&mut live.app);
    live.idle(2);
    let demo = live.demo();
    assert_eq!((demo.ticks(), demo.gaps().len(), lines(&demo, "rolled").len()), (Some(0..=4), 0, 5));

    let mut app = game(ReplayPlugin::default()).app;
    send(&mut app, PlaybackCommand::Load(demo));
    for tick in 0..5 {
        seek(&mut app, tick);
        let (mut balls, score, phase) = seen(&mut app);
        assert_eq!(balls.extract_if(.., |ball| *ball == 50).count(), usize::from(tick == 2));
        assert_eq!((balls, score, phase), (vec![tick as u32 + 1], tick as u32 * 10 + 10, Phase::Playing));
    }
}

#[test]
fn the_demo_keeps_its_state_against_the_games_own_transitions() {
    let mut app = game(ReplayPlugin::default()).app;
    open_paused(&mut app);
    seek(&mut app, 2);
    app.world_mut().commands().set_state(Phase::Over);
    app.world_mut().flush();
    frame(&mut app, TICK);
    assert_eq!(seen(&mut app), (vec![3], 30, Phase::Playing));
    close(&mut app);
    app.world_mut().commands().set_state(Phase::Over);
    app.world_mut().flush();
    frame(&mut app, TICK);
    assert_eq!(seen(&mut app).2, Phase::Over);
}

#[test]
fn the_fixed_schedule_stops_unless_the_game_keeps_it_and_messages_do_not_pile_up() {
    #[derive(Resource, Default)]
    struct Runs([u32; 2]);
    for (plugin, fixed_runs) in [(ReplayPlugin::default(), 0), (ReplayPlugin::default().keep_fixed_update(), 6)] {
        let mut app = game(plugin.keep_virtual_time()).app;
        app.init_resource::<Runs>()
            .add_systems(FixedPreUpdate, |mut runs: ResMut<Runs>| runs.0[0] += 1)
            .add_systems(PostUpdate, (|mut runs: ResMut<Runs>| runs.0[1] += 1).run_if(not(replaying)));
        open_paused(&mut app);
        seek(&mut app, 13);
        for _ in 0..6 {
            app.world_mut().write_message(Rolled);
            frame(&mut app, TICK);
        }
        assert_eq!(app.world().resource::<Runs>().0, [fixed_runs, 0]);
        assert!(app.world().resource::<Messages<Rolled>>().len() <= 2);
    }
}

#[test]
fn virtual_time_follows_the_demo_and_is_given_back() {
    let mut app = game(ReplayPlugin::default()).app;
    app.world_mut().resource_mut::<Time<Virtual>>().set_relative_speed(0.5);
    let delta_after = |app: &mut App, command| {
        send(app, command);
        frame(app, Duration::ZERO);
        frame(app, TICK);
        app.world().resource::<Time<Virtual>>().delta()
    };
    assert_eq!(delta_after(&mut app, PlaybackCommand::Load(whole_round())), TICK);
    assert_eq!(delta_after(&mut app, PlaybackCommand::SetSpeed(4.0)), 4 * TICK);
    assert_eq!(delta_after(&mut app, PlaybackCommand::Pause), Duration::ZERO);
    assert_eq!(delta_after(&mut app, PlaybackCommand::Close), TICK / 2);
}

#[test]
fn a_demo_that_does_not_open_gives_the_game_back() {
    let mut live = game(ReplayPlugin::default());
    live.idle(3);
    send(&mut live.app, PlaybackCommand::Open("no such.reel".into()));
    settle(&mut live.app);
    live.idle(1);
    assert_eq!(seen(&mut live.app), (vec![4], 40, Phase::Playing));
}

#[test]
fn a_demo_that_opens_before_the_game_has_started_leaves_it_its_level() {
    let mut app = game(ReplayPlugin::default()).app;
    open_paused(&mut app);
    seek(&mut app, 4);
    assert_eq!(seen(&mut app), (vec![5], 50, Phase::Playing));
    close(&mut app);
    assert_eq!((seen(&mut app), warnings(&app).len()), ((vec![0], 0, Phase::Playing), 0));
}

#[test]
fn an_entity_that_is_set_aside_before_any_update_counts_as_added_when_it_is_back() {
    let mut app = game(ReplayPlugin::default()).app;
    let decorate = |balls: Query<Entity, Added<Ball>>, mut commands: Commands| {
        for ball in &balls {
            commands.entity(ball).with_child(Banner(0));
        }
    };
    app.add_systems(Update, decorate);
    // The second time, the ball has been seen.
    for _ in 0..2 {
        open_paused(&mut app);
        close(&mut app);
        frame(&mut app, Duration::ZERO);
        assert_eq!(count::<Banner>(&mut app), 1);
    }
}

#[test]
fn what_an_unguarded_system_spawns_in_a_replay_never_shows_and_gets_one_warning() {
    let mut app = game(ReplayPlugin::default()).app;
    open_paused(&mut app);
    seek(&mut app, 4);
    let spawn = |mut commands: Commands| _ = commands.spawn(Ball(99));
    app.add_systems(Update, spawn.after(PlaybackSystems).run_if(replaying));
    (0..3).for_each(|_| frame(&mut app, TICK));
    assert_eq!(seen(&mut app).0, [5]);
    let [warning] = warnings(&app) else { panic!("{:?}", warnings(&app)) };
    assert!(warning.contains("run_if(not(replaying))"), "{warning}");
}

#[test]
fn what_the_game_spawns_as_it_closes_a_demo_gets_into_its_recording() {
    let mut live = game(ReplayPlugin::default());
    live.idle(1);
    open_paused(&mut live.app);
    let leave = |mut commands: Commands| {
        commands.queue(PlaybackCommand::Close);
        commands.spawn((Recorded, Name::new("newcomer")));
    };
    live.app.add_systems(Update, leave.before(PlaybackSystems).run_if(run_once));
    frame(&mut live.app, Duration::ZERO);
    live.idle(1);
    let newcomer = live.world().query_filtered::<Entity, (With<Recorded>, With<Name>)>().single(live.world()).unwrap();
    let mut app = viewer(rolling, live.demo());
    frame(&mut app, TICK);
    assert!(played(&app, newcomer).is_some());
}

#[test]
fn what_is_spawned_late_in_a_frame_of_a_replay_does_not_join_the_live_game() {
    let mut live = game(ReplayPlugin::default());
    live.idle(3);
    let app = &mut live.app;
    open_paused(app);
    app.add_systems(PostUpdate, (|mut commands: Commands| _ = commands.spawn(Ball(99))).run_if(run_once));
    (0..2).for_each(|_| frame(app, TICK));
    close(app);
    assert_eq!((seen(app).0, warnings(app).len()), (vec![3], 1));
}

#[test]
fn a_fixed_schedule_that_is_kept_gets_every_message_at_a_high_frame_rate() {
    #[derive(Message)]
    struct Pressed;
    #[derive(Resource, Default)]
    struct Presses(usize);
    let mut app = game(ReplayPlugin::default().keep_fixed_update()).app;
    let read = |mut pressed: MessageReader<Pressed>, mut all: ResMut<Presses>| all.0 += pressed.read().count();
    app.add_message::<Pressed>().init_resource::<Presses>().add_systems(FixedPreUpdate, read);
    send(&mut app, PlaybackCommand::Load(whole_round()));
    settle(&mut app);
    for _ in 0..20 {
        app.world_mut().write_message(Pressed);
        frame(&mut app, TICK / 10);
    }
    assert_eq!(app.world().resource::<Presses>().0, 20);

    send(&mut app, PlaybackCommand::Pause);
    for _ in 0..20 {
        app.world_mut().write_message(Pressed);
        frame(&mut app, TICK);
    }
    assert!(app.world().resource::<Messages<Pressed>>().len() <= 2);
}

#[test]
fn the_clock_is_given_back_though_the_demos_first_state_has_changed_it() {
    let mut live = game(ReplayPlugin::default());
    live.idle(12);
    let app = &mut live.app;
    app.world_mut().resource_mut::<Time<Virtual>>().pause();
    app.add_systems(OnExit(Phase::Over), |mut time: ResMut<Time<Virtual>>| time.unpause());
    send(app, PlaybackCommand::Load(whole_round()));
    settle(app);
    close(app);
    assert!(app.world().resource::<Time<Virtual>>().is_paused());
}

#[test]
fn live_entities_that_go_with_an_unrecorded_parent_get_a_warning() {
    let mut app = game(ReplayPlugin::default()).app;
    app.world_mut().spawn((DespawnOnExit(Phase::Playing), children![Ball(5)]));
    open_paused(&mut app);
    seek(&mut app, 13);
    let [warning] = warnings(&app) else { panic!("{:?}", warnings(&app)) };
    assert!(warning.contains("mark that parent"), "{warning}");
}

#[test]
fn a_demo_that_is_opened_as_a_replay_ends_is_announced_to_adapters() {
    use bevy_tickreel::adapter::{EnteringReplay, LeavingReplay};

    #[derive(Resource, Default)]
    struct Entries(u32);
    let mut app = game(ReplayPlugin::default()).app;
    let mut next = Some(whole_round());
    app.init_resource::<Entries>().add_observer(|_: On<EnteringReplay>, mut entries: ResMut<Entries>| entries.0 += 1);
    app.add_observer(move |_: On<LeavingReplay>, mut commands: Commands| {
        commands.queue(next.take().map_or(PlaybackCommand::Close, PlaybackCommand::Load));
    });
    open_paused(&mut app);
    close(&mut app);
    assert_eq!(app.world().resource::<Entries>().0, 2);
}

#[test]
fn a_viewer_that_closes_its_demo_in_a_transition_gets_its_state_back() {
    #[derive(States, Clone, Debug, PartialEq, Eq, Hash)]
    struct InMenu(bool);
    let mut app = viewer(rolling, whole_round());
    let leave = |mut commands: Commands| commands.queue(PlaybackCommand::Close);
    app.insert_state(InMenu(false)).add_systems(OnEnter(InMenu(true)), leave);
    seek(&mut app, 13);
    app.world_mut().resource_mut::<NextState<InMenu>>().set(InMenu(true));
    (0..2).for_each(|_| frame(&mut app, Duration::ZERO));
    assert_eq!(seen(&mut app).2, Phase::Playing);
}

#[test]
fn a_physics_engine_gets_its_bodies_back_before_their_joints_and_can_query_both() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[require(Recorded)]
    struct Joint(Entity);
    #[derive(Resource, Default)]
    struct Woken(Vec<Entity>);
    let mut app = game(ReplayPlugin::default()).app;
    app.init_resource::<Woken>().add_observer(
        |enabled: On<Remove, Disabled>, all: Query<(), Allow<Disabled>>, mut woken: ResMut<Woken>| {
            woken.0.extend(all.contains(enabled.entity).then_some(enabled.entity));
        },
    );
    app.add_observer(
        |disabled: On<Add, Disabled>, joints: Query<&Joint, Allow<Disabled>>, all: Query<(), Allow<Disabled>>| {
            assert!(all.contains(disabled.entity) && joints.iter().all(|joint| all.contains(joint.0)));
        },
    );
    let joint = app.world_mut().spawn(Joint(Entity::PLACEHOLDER)).id();
    let body = app.world_mut().spawn((Recorded, Transform::default())).id();
    app.world_mut().get_mut::<Joint>(joint).unwrap().0 = body;
    open_paused(&mut app);
    close(&mut app);
    let woken = app.world().resource::<Woken>().0.iter().filter(|entity| [joint, body].contains(entity));
    assert_eq!(woken.copied().collect::<Vec<_>>(), [body, joint]);
}
