//! `docs/bevy-guide.md`: its viewer.

use crate::bounce;

use bevy::prelude::*;
use bevy_tickreel_viewer::{ViewerArgs, ViewerPlugin}; // +

fn main() -> AppExit {
    let viewer = ViewerPlugin::new(ViewerArgs::from_env()); // +
    App::new().add_plugins((DefaultPlugins, bounce::graphics, bounce::demo_types, viewer)).run() // +
}
