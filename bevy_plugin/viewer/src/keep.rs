//! Saves the A-B loop as a clip or as a video. `ui::save_sheet` and `ui::save_progress` show it.

mod actions;
pub(crate) mod canvas;
mod clip;
mod encoder;
pub(crate) mod ffmpeg;
mod place;
pub(crate) mod private;
pub(crate) mod saving;
mod script;
mod video;

use bevy::prelude::*;

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<saving::Saving>().add_plugins((actions::plugin, canvas::plugin, script::plugin));
}
