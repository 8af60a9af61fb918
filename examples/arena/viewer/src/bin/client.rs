//! Plays the arena on a dedicated server, or watches the stream that one has recorded.

use std::{ffi::OsString, net::SocketAddr};

use arena_net::{ADDRESS, connect};
use arena_viewer::{ArenaClientPlugin, ArenaViewerPlugin};
use bevy::prelude::*;
use bevy_tickreel_viewer::ViewerArgs;
use clap::{Parser, Subcommand};

/// Plays the arena. Walk with W, A, S and D or the arrows, aim with the mouse, and fire with its left button.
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
    let Options { mode, server, name } = Options::parse();
    let mut app = App::new();
    if let Some(Mode::Watch { args }) = mode {
        let args =
            ViewerArgs::parse(["arena-client watch".into()].into_iter().chain(args), &ArenaViewerPlugin::options());
        let viewer = ArenaViewerPlugin::new(args.unwrap_or_else(|error| error.exit())).with_stream();
        return app.add_plugins((DefaultPlugins, viewer)).run();
    }
    let window = Window { title: format!("Arena on {server}"), ..default() };
    app.add_plugins((
        DefaultPlugins.set(WindowPlugin { primary_window: Some(window), ..default() }),
        ArenaClientPlugin(name),
    ));
    if let Err(error) = connect(app.world_mut(), server) {
        error!("{error}");
        return AppExit::error();
    }
    app.run()
}
