//! The live server: real time, the operator's settings, a log, and a clean end on a signal.

use std::{
    env,
    io::{self, IsTerminal},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use arena::{Error, MatchLength, Penalty, Punishment, ServerPlugin, Settings, TICK_HZ, replay_defaults};
use bevy::{
    app::ScheduleRunnerPlugin,
    log::{BoxedFmtLayer, LogPlugin, tracing_subscriber::fmt},
    prelude::*,
};
use bevy_tickreel::{HostPlugin, RecordSystems, player::printable, recorder::TickRate};
use signal_hook::{
    consts::{SIGINT, SIGTERM},
    flag,
};

use crate::{console, output::clock};

pub fn run(settings: Settings, seconds: u64) -> Result<(), Error> {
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
        HostPlugin::new(settings.header()).with_config(config),
        ServerPlugin(settings),
    ))
    .insert_resource(MatchLength(seconds * u64::from(TICK_HZ)))
    .add_systems(FixedPostUpdate, log_punishments)
    .add_systems(Last, exit_on_signal.before(RecordSystems::Report));
    console::attach(&mut app)?;

    info!("{} bots play matches of {} at {TICK_HZ} Hz; type help for the commands", settings.bots, clock(seconds));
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
