//! Opens an arena demo in a window.

use arena_viewer::ArenaViewerPlugin;
use bevy::prelude::*;
use bevy_tickreel_viewer::ViewerArgs;

fn main() -> AppExit {
    let args = ViewerArgs::from_env_with(&ArenaViewerPlugin::options());
    App::new().add_plugins((DefaultPlugins, ArenaViewerPlugin::new(args))).run()
}
