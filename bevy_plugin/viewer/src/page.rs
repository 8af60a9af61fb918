//! What only a viewer in a web page does.

mod canvas;
mod dom;
mod files;
mod moment;
mod paste;

use bevy::prelude::*;

pub(crate) fn plugin(app: &mut App) {
    app.add_plugins((canvas::plugin, files::plugin, moment::plugin, paste::plugin));
}
