//! Takes pictures of playback at exact times, however slow the machine: for `--screenshot`, `--frames` and videos.

pub(crate) mod clock;
mod input;
mod pictures;
pub(crate) mod plan;
pub(crate) mod script;
mod shaders;
pub(crate) mod stepper;

use bevy::prelude::*;

pub(crate) fn plugin(app: &mut App) {
    app.add_plugins((clock::plugin, input::plugin, shaders::plugin, stepper::plugin, pictures::plugin));
}
