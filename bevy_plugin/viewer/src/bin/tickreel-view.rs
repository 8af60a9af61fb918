//! Opens any tickreel demo without its game.

use bevy::{log::LogPlugin, prelude::*};
use bevy_tickreel_viewer::{OverviewPlugin, ViewerArgs, ViewerPlugin};

fn main() -> AppExit {
    let args = ViewerArgs::from_env();
    let window =
        WindowPlugin { primary_window: Some(Window { title: "tickreel-view".into(), ..default() }), ..default() };
    let log = LogPlugin { level: bevy::log::Level::WARN, ..default() };
    App::new().add_plugins((DefaultPlugins.set(window).set(log), ViewerPlugin::new(args), OverviewPlugin)).run()
}
