//! Collects what playback says is wrong with the open demo. `ui::warning_bar` shows it.

use bevy::prelude::*;
use bevy_tickreel::{
    DemoWarning, TypeSkipped,
    adapter::{NO_CAMERA, warn_once},
    prelude::*,
};

use crate::{
    own::Own,
    presence::Presence,
    schedule::Show,
    text::{IN_PAGE, shorten},
};

/// More warnings than this are only counted, so that they leave room for the game.
const LISTED_MAX: usize = 3;
const CHARS_MAX: usize = 400;

/// A game may be without a camera for a few frames, as when it changes state.
const FRAMES_WITHOUT_CAMERA_MAX: u32 = 10;

/// The open demo's warnings, since the user last dismissed them.
#[derive(Resource, Default)]
pub(crate) struct Warnings {
    listed: Vec<String>,
    unlisted: usize,
}

impl Warnings {
    pub fn add(&mut self, text: &str) {
        if self.listed.len() < LISTED_MAX {
            self.listed.push(shorten(text, CHARS_MAX));
        } else {
            self.unlisted += 1;
        }
    }

    /// One line for each warning. It is empty if there are none.
    pub fn text(&self) -> String {
        let lines = self.listed.join("\n");
        match self.unlisted {
            0 => lines,
            more if IN_PAGE => format!("{lines}\nThe browser's console has {more} more."),
            more => format!("{lines}\nThe program's log has {more} more."),
        }
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Warnings>().add_observer(warned).add_observer(skipped).add_observer(closed);
    if app.world().resource::<Presence>().in_game {
        app.add_systems(Update, miss_camera.in_set(Show::Gather));
    }
}

fn miss_camera(
    playback: Res<Playback>,
    cameras: Query<(), (With<Camera>, Without<Own>)>,
    mut frames: Local<u32>,
    mut commands: Commands,
) {
    let is_missing = playback.tick().is_some() && !playback.is_catching_up() && cameras.is_empty();
    *frames = if is_missing { frames.saturating_add(1) } else { 0 };
    if *frames == FRAMES_WITHOUT_CAMERA_MAX {
        commands.queue(|world: &mut World| warn_once(world, NO_CAMERA));
    }
}

fn warned(warning: On<DemoWarning>, playback: Res<Playback>, mut warnings: ResMut<Warnings>) {
    // A warning about the game's recording has nothing to do with the next demo that is opened.
    if playback.demo().is_some() || playback.is_opening() {
        warnings.add(&warning.text);
    }
}

fn skipped(skipped: On<TypeSkipped>, mut warnings: ResMut<Warnings>) {
    warnings.add(&format!("The replay leaves out {}: {}", skipped.name, skipped.cause));
}

fn closed(reset: On<StateReset>, mut warnings: ResMut<Warnings>) {
    if reset.tick.is_none() {
        *warnings = default();
    }
}
