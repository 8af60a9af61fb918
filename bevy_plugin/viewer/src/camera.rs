//! The spectator's cameras: free flight, orbit, follow and first person, in 2D and 3D.
//!
//! `state` holds what the user has chosen, which `commands` and `gestures` change. In each frame `roster` and `subject`
//! find the watched player, and `shot` works out the camera's pose from that frame alone, so a seek shows what playing
//! does. `rig` gives the pose to one of the game's cameras, or `map` to a game that draws its own picture.

mod check;
pub(crate) mod commands;
mod gestures;
mod lens;
mod map;
mod marks;
mod rig;
pub(crate) mod roster;
mod shot;
mod state;
mod steer;
mod subject;

use bevy::prelude::*;
pub use map::MapCamera;
pub use rig::SteeredCamera;
pub use state::ViewerCamera;

pub(crate) fn plugin(app: &mut App) {
    app.add_plugins((state::plugin, commands::plugin, gestures::plugin, rig::plugin, map::plugin));
}
