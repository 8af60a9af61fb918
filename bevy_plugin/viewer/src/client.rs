//! A client's own recording, shown beside the server's match. `ui::client_panel` draws it.
//!
//! The recording never goes through playback, so the game gets none of its records, and the badge, the log and the
//! timeline's marks remain the server's.

mod control;
#[cfg(not(target_family = "wasm"))]
mod find_match;
mod offers;
mod picture;
mod recording;
mod view;

use bevy::{ecs::system::SystemParam, prelude::*};

pub(crate) use self::{
    control::{GoTo, StepShot},
    offers::Offers,
    picture::Picture,
    recording::starts_client_recording,
    view::{ClientView, Placed, is_report},
};
use crate::schedule::Show;

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<ClientView>()
        .init_resource::<Picture>()
        .add_plugins((offers::plugin, control::plugin))
        .add_systems(Update, (offers::follow, control::play_alone, picture::follow).chain().in_set(Show::Gather));
}

/// The background work for a client's recording, which a picture of the window has to wait for.
#[derive(SystemParam)]
pub(crate) struct ClientWork<'w> {
    offers: Res<'w, Offers>,
    picture: Res<'w, Picture>,
}

impl ClientWork<'_> {
    pub fn is_busy(&self) -> bool {
        self.offers.is_busy() || self.picture.is_busy()
    }
}
