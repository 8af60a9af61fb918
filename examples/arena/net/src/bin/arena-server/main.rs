//! The dedicated server: real time, the operator's settings, a log, and a clean end on a signal.

mod console;

use std::{
    env,
    io::{self, IsTerminal, Write},
    net::SocketAddr,
    process::ExitCode,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use arena::{Error, GameFlags, MatchLength, Penalty, Punishment, TICK_HZ, replay_defaults};
use arena_net::{ADDRESS, DedicatedPlugin, listen};
use bevy::{
    app::ScheduleRunnerPlugin,
    log::{BoxedFmtLayer, LogPlugin, tracing_subscriber::fmt},
    prelude::*,
    state::app::StatesPlugin,
};
use bevy_tickreel::{
    HostPlugin,
    host::Config,
    player::{Timecode, printable},
    recorder::TickRate,
};
use bevy_tickreel_replicon::RepliconSendTickPlugin;
use clap::Parser;
use signal_hook::{
    consts::{SIGINT, SIGTERM},
    flag,
};

/// Plays match after match in real time, for clients over UDP and with a console on standard input.
#[derive(Parser)]
#[command(name = "arena-server", version)]
#[command(
    after_help = "Recording is set up by --replay-* flags such as --replay-dir DIR, by TICKREEL_* variables, and \
    by replay.toml if there is one. docs/operating.md lists the settings."
)]
struct Options {
    #[command(flatten)]
    game: GameFlags,
    /// Where clients connect. Anyone who can reach it may play
    #[arg(long, value_name = "ADDR", default_value = ADDRESS)]
    listen: SocketAddr,
}

fn main() -> ExitCode {
    let Err(error) = run(&Options::parse_from(Config::other_args(env::args_os()))) else { return ExitCode::SUCCESS };
    // With no standard error either, the exit code has to do.
    let _ = writeln!(io::stderr(), "error: {error}");
    ExitCode::FAILURE
}

fn run(options: &Options) -> Result<(), Error> {
    let (settings, ticks) = (options.game.settings(), options.game.seconds * u64::from(TICK_HZ));
    let signalled = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        // A second signal does not wait for the files.
        flag::register_conditional_default(signal, signalled.clone())?;
        flag::register(signal, signalled.clone())?;
    }
    let exit_on_signal = move |mut exit: MessageWriter<AppExit>| {
        if signalled.load(Ordering::Relaxed) {
            exit.write(AppExit::Success);
        }
    };

    let config = replay_defaults().set("dir", "demos/live").optional_file("replay.toml").process();
    let mut app = App::new();
    app.add_plugins((
        MinimalPlugins.set(ScheduleRunnerPlugin::run_loop(TickRate::hz(TICK_HZ).duration_of(1))),
        LogPlugin { fmt_layer: log_layer, ..default() },
        StatesPlugin,
        DedicatedPlugin(settings),
        // Lets a client's bug report be shown beside this server's match.
        RepliconSendTickPlugin,
    ))
    .insert_resource(MatchLength(ticks))
    .add_systems(FixedPostUpdate, log_punishments)
    // Before `Last`, where clients are told and files are sealed.
    .add_systems(Update, exit_on_signal);
    // Before the host, so that a server which cannot start leaves no files.
    let address = listen(app.world_mut(), options.listen)?;
    app.add_plugins(HostPlugin::new(settings.header()).with_config(config));
    console::attach(&mut app)?;

    let length = Timecode::new(TickRate::hz(TICK_HZ).duration_of(ticks));
    info!("{} bots play matches of {length} on {address}; type help for the commands", settings.bots);
    app.run();
    Ok(())
}

/// Bevy's own would put colour codes into a log file too.
fn log_layer(_: &mut App) -> Option<BoxedFmtLayer> {
    let styled = io::stderr().is_terminal() && env::var_os("NO_COLOR").is_none();
    Some(Box::new(fmt::layer().with_writer(io::stderr).with_ansi(styled)))
}

fn log_punishments(mut punishments: MessageReader<Punishment>) {
    for Punishment { member, penalty, reason } in punishments.read() {
        let done = if *penalty == Penalty::Ban { "banned" } else { "kicked" };
        let reason = if reason.is_empty() { "no reason given" } else { reason };
        info!("{}", printable(&format!("{} ({}) is {done}: {reason}", member.name, member.account)));
    }
}
