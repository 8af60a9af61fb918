//! Plays the arena on a dedicated server, or watches the stream that one has recorded.

use std::{ffi::OsString, net::SocketAddr, path::PathBuf};

use arena_net::{ADDRESS, connect};
use arena_viewer::{ArenaClientPlugin, ArenaViewerPlugin, BugReportPlugin};
use bevy::{log::LogPlugin, prelude::*};
use bevy_tickreel::client::log_layer;
use bevy_tickreel_viewer::ViewerArgs;
use clap::{Parser, Subcommand};

/// Plays the arena. Walk with W, A, S and D or the arrows, aim with the mouse, and fire with its left button. F9 saves
/// a bug report.
#[derive(Parser)]
#[command(name = "arena-client", version, args_conflicts_with_subcommands = true)]
struct Options {
    #[command(subcommand)]
    mode: Option<Mode>,
    /// The server's IP address and port
    #[arg(long, value_name = "ADDR", default_value = ADDRESS)]
    server: SocketAddr,
    /// Your name, of letters, digits, - and _
    #[arg(long, default_value = "guest")]
    name: String,
    /// The folder for bug reports
    #[arg(long, value_name = "DIR", default_value = "demos/bug-reports")]
    reports: PathBuf,
}

#[derive(Subcommand)]
enum Mode {
    /// Plays a demo of the server's through this client's code, under the replay controls
    #[command(disable_help_flag = true)]
    Watch {
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        args: Vec<OsString>,
    },
}

fn main() -> AppExit {
    let Options { mode, server, name, reports } = Options::parse();
    let mut app = App::new();
    if let Some(Mode::Watch { args }) = mode {
        let args =
            ViewerArgs::parse(["arena-client watch".into()].into_iter().chain(args), &ArenaViewerPlugin::options());
        let viewer = ArenaViewerPlugin::new(args.unwrap_or_else(|error| error.exit())).with_stream();
        return app.add_plugins((DefaultPlugins, viewer)).run();
    }
    let window = Window { title: format!("Arena on {server}"), ..default() };
    app.add_plugins((
        DefaultPlugins
            .set(WindowPlugin { primary_window: Some(window), ..default() })
            .set(LogPlugin { custom_layer: log_layer, ..default() }),
        ArenaClientPlugin(name.clone()),
        BugReportPlugin { name, folder: reports },
    ));
    if let Err(error) = connect(app.world_mut(), server) {
        error!("{error}");
        return AppExit::error();
    }
    app.run()
}
