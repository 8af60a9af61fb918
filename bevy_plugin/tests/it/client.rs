//! A client's own recording: what it holds, and what it must not.

mod game;
mod golden;
mod reports;

use bevy::{
    input::{
        ButtonState,
        gamepad::{RawGamepadAxisChangedEvent, RawGamepadButtonChangedEvent, RawGamepadEvent},
        mouse::{MouseButtonInput, MouseMotion},
        touch::TouchPhase,
    },
    log::{
        tracing::subscriber,
        tracing_subscriber::{Registry, layer::SubscriberExt},
    },
    prelude::*,
};
use bevy_tickreel::{
    ServerTick,
    client::{ReportBug, log_layer},
    player::Demo,
    prelude::*,
};
use bevy_window::Window;
use tickreel_review::client::{ClientRecording, LineKind, Span};
use tickreel_suite::{Memory, game as fold};

use self::game::{Game, lines};

const AIM: RecordChannel = RecordChannel::text("aim");

fn spans(report: &Demo) -> Vec<Span> {
    ClientRecording::read(report).unwrap().spans().into()
}

fn tick(tick: u64) -> ServerTick {
    ServerTick { recording: "0123456789abcdef0123456789abcdef".parse().unwrap(), tick }
}

#[test]
fn every_device_and_the_game_give_readable_lines_for_staff_only() {
    let mut game = Game::new(|plugin| plugin.with_keys([KeyCode::KeyW]));
    game.tap(&[KeyCode::KeyW]);
    let (world, window) = (game.world(), Entity::PLACEHOLDER);
    let pad = world.spawn(Gamepad::default()).id();
    world.write_message(MouseButtonInput { button: MouseButton::Left, state: ButtonState::Pressed, window });
    world.write_message_batch([MouseMotion { delta: vec2(2.0, -1.0) }; 100]);
    world.write_message(RawGamepadEvent::Button(RawGamepadButtonChangedEvent::new(pad, GamepadButton::South, 1.0)));
    world.write_message(RawGamepadEvent::Axis(RawGamepadAxisChangedEvent::new(pad, GamepadAxis::LeftStickX, 1.0)));
    world.write_message(TouchInput {
        phase: TouchPhase::Started,
        position: vec2(5.0, 6.0),
        window,
        force: None,
        id: 3,
    });
    game.recording().input("reload");
    game.recording().record(AIM, "high");
    game.pass(20);
    game.pass(300);

    let report = game.report();
    let expected = [
        "key KeyW down",
        "key KeyW up",
        "mouse Left down",
        &format!("gamepad {pad} South down"),
        "touch 3 down at 5, 6",
        "reload",
        "mouse moves by 200, -100",
        &format!("gamepad {pad} LeftStickX 1.00"),
    ];
    assert_eq!(lines(&report, LineKind::Input), expected);
    assert_eq!(lines(&report, LineKind::Other), ["aim: high"]);
    assert!(report.records().all(|record| record.unwrap().channel().audience().label() == "staff"));
    assert_eq!(report.marks().count(), 0);
}

#[test]
fn by_default_typing_leaves_no_trace() {
    use KeyCode::*;
    let mut game = Game::new(|plugin| plugin);
    game.tap(&[ShiftLeft, KeyH, KeyW, Digit2, Numpad4, Space, Minus, AltRight, Backspace, CapsLock, Enter]);
    assert_eq!(lines(&game.report(), LineKind::Input), ["key Enter down", "key Enter up"]);
}

#[test]
fn nothing_is_recorded_of_a_secret_even_in_the_frame_that_closes_its_field() {
    let causes: [(&str, fn(&mut Game, bool)); 3] = [
        ("the game has suspended them", |game, is_on| _ = is_on.then(|| game.recording().suspend())),
        ("a text field has the focus", |game, is_on| {
            let world = game.world();
            world.query::<&mut Window>().single_mut(world).unwrap().ime_enabled = is_on;
        }),
        ("a replay is being watched", |game, is_on| {
            if is_on { PlaybackCommand::Load(any_demo()) } else { PlaybackCommand::Close }.apply(game.world());
        }),
    ];
    for (cause, set) in causes {
        let mut app = App::new();
        app.add_plugins(PlaybackPlugin::default()).world_mut().spawn(Window::default());
        let mut game = Game::in_app(app, |plugin| plugin.with_keys([KeyCode::KeyW]).with_report_key(KeyCode::KeyB));
        // The second frame is longer than the time for which a suspension outlasts its cause.
        for (is_on, millis) in [(true, 20), (false, 2000)] {
            set(&mut game, is_on);
            game.tap(&[KeyCode::KeyB, KeyCode::ArrowUp]);
            game.key(KeyCode::KeyW, ButtonState::Pressed);
            game.world().write_message(MouseMotion { delta: Vec2::ONE });
            game.recording().input("hunter2");
            game.recording().record(AIM, "hunter2");
            game.pass(millis);
            assert!(!game.recording().is_saving());
        }
        game.key(KeyCode::KeyW, ButtonState::Released);
        game.tap(&[KeyCode::Escape]);
        game.pass(500);

        let (report, note) = (game.report(), format!("(no inputs or screenshots: {cause})"));
        assert_eq!(
            lines(&report, LineKind::Input),
            [&note, "(inputs are recorded again)", "key Escape down", "key Escape up"]
        );
        assert_eq!(lines(&report, LineKind::Other), [""; 0]);
    }
}

fn any_demo() -> Demo {
    let memory = Memory::default();
    let mut recorder = fold::builder(&memory).file("match.reel").start().unwrap();
    (0..10).for_each(|tick| recorder.advance(tick, |_| {}));
    recorder.finish().wait().unwrap();
    Demo::from_source(memory.bytes("match.reel")).unwrap()
}

#[test]
fn the_shown_tick_is_behind_by_the_games_delay_and_never_one_of_a_replay() {
    let mut app = App::new();
    app.add_plugins(PlaybackPlugin::default());
    let mut game = Game::in_app(app, |plugin| plugin);
    game.recording().set_ticks_behind(6);
    let show = |game: &mut Game, number| {
        game.recording().set_server_tick(tick(number));
        game.pass(20);
    };
    show(&mut game, 106);
    PlaybackCommand::Load(any_demo()).apply(game.world());
    show(&mut game, 20);
    PlaybackCommand::Close.apply(game.world());
    show(&mut game, 900);
    show(&mut game, 116);
    assert_eq!(spans(&game.report()), [Span { recording: tick(0).recording, ticks: 100..=110 }]);
}

#[test]
fn a_listen_server_names_its_own_recording_and_keeps_the_two_apart() {
    let (mut app, memory) = (App::new(), Memory::default());
    app.add_plugins(RecordPlugin::default());
    let mut game = Game::in_app(app, |plugin| plugin);
    game.world().resource_mut::<Recording>().start(fold::builder(&memory).file("match.reel").start().unwrap());
    (0..10).for_each(|_| game.pass(20));
    game.tap(&[KeyCode::F9]);
    game.pass(0);
    let marked = game.world().resource::<Recording>().server_tick().unwrap().tick;
    let report = Demo::open_file(game.outcome().unwrap()).unwrap();

    game.world().resource_mut::<Recording>().finish().unwrap().wait().unwrap();
    let demo = Demo::from_source(memory.bytes("match.reel")).unwrap();
    let lines = ClientRecording::read(&report).unwrap().beside(&demo).unwrap().lines;
    assert_eq!(lines.iter().find(|line| line.kind == LineKind::Mark).unwrap().tick, marked);
    assert_eq!(demo.records().count(), 0);
}

#[test]
fn the_log_is_cut_and_limited_with_its_losses_noted_and_an_error_gets_through_a_flood() {
    let mut app = App::new();
    let logger = Registry::default().with(log_layer(&mut app));
    let mut game = Game::in_app(app, |plugin| plugin);
    subscriber::with_default(logger, || {
        warn!(target: "net", lost = 3, "late {}", "packet");
        debug!("a keystroke");
        info!(target: "big", "{}", "é".repeat(100_000));
        (0..5000).for_each(|number| info!(target: "flood", "{number}"));
        error!(target: "game", "the end");
    });
    let report = game.report();
    let log = lines(&report, LineKind::Log);
    assert_eq!(log[0], "WARN net: late packet lost=3");
    assert!(log[1].starts_with("INFO big: éé") && report.records().all(|it| it.unwrap().payload().len() <= 1024));
    let kept = log.iter().filter(|line| line.starts_with("INFO flood")).count();
    let loss = format!("(lines came too fast; left out: {})", 5000 - kept);
    assert!((500..1000).contains(&kept));
    assert_eq!(log[2 + kept..], ["ERROR game: the end", &loss]);
    assert_eq!(game.told().warnings, [""; 0]);
}

#[test]
fn a_missing_log_layer_is_told_to_the_developer_and_to_the_reader() {
    let mut game = Game::new(|plugin| plugin);
    assert!(lines(&game.report(), LineKind::Log)[0].starts_with("(no log"));
    assert!(matches!(&game.told().warnings[..], [warning] if warning.contains("log_layer")));
    assert_eq!(Game::new(|plugin| plugin.without_log()).told().warnings, [""; 0]);
}

#[test]
fn beginning_again_forgets_the_past_and_names_the_player() {
    let mut game = Game::new(|plugin| plugin);
    game.recording().input("someone else's");
    game.pass(20);
    game.recording().begin(game::header().with_player("account-7", "Ada"));
    game.world().trigger(ReportBug::new("é".repeat(2000)));
    let report = Demo::open_file(game.outcome().unwrap()).unwrap();
    assert_eq!((lines(&report, LineKind::Input).len(), lines(&report, LineKind::Mark).len()), (0, 1));
    assert_eq!(ClientRecording::read(&report).unwrap().player().unwrap().id(), "account-7");
}
