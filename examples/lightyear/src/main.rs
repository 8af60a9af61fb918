//! `coins server PORT` runs the dedicated server and records it. `coins bot PORT ID` joins that server.

use bevy::{
    app::{ScheduleRunnerPlugin, TerminalCtrlCHandlerPlugin},
    log::LogPlugin,
    prelude::*,
    state::app::StatesPlugin,
};
use bevy_tickreel::{host::Config, prelude::*};
use coins::{
    client,
    demo::{header, record_server},
    protocol::TICK,
    server,
};

fn main() -> AppExit {
    match build() {
        Ok(mut app) => app.run(),
        Err(error) => {
            eprintln!("{error}\nusage: coins server PORT, or coins bot PORT ID");
            AppExit::error()
        }
    }
}

fn build() -> Result<App, Box<dyn std::error::Error>> {
    let mut app = App::new();
    let runner = ScheduleRunnerPlugin::run_loop(TICK);
    app.add_plugins((MinimalPlugins.set(runner), StatesPlugin, LogPlugin::default(), TerminalCtrlCHandlerPlugin));

    let args = Config::other_args(std::env::args_os());
    let args: Vec<_> = args.iter().skip(1).map(|arg| arg.to_str().unwrap_or_default()).collect();
    match args[..] {
        ["server", port] => {
            let port = port.parse()?;
            app.add_plugins((server::plugin, record_server, HostPlugin::new(header())));
            app.add_systems(Startup, move |world: &mut World| _ = server::listen(world, port));
        }
        ["bot", port, id] => {
            let (port, id) = (port.parse()?, id.parse()?);
            app.add_plugins(client::plugin);
            app.add_systems(Startup, move |world: &mut World| client::connect(world, port, id).map(drop));
        }
        _ => return Err("unknown command".into()),
    }
    Ok(app)
}
