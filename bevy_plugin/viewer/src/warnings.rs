//! Collects what playback says is wrong with the open demo. `ui::warning_bar` shows it.

use bevy::prelude::*;
use bevy_tickreel::{DemoWarning, TypeSkipped, prelude::*};

use crate::text::shorten;

/// More warnings than this are only counted, so that they leave room for the game.
const LISTED_MAX: usize = 3;
const CHARS_MAX: usize = 400;

/// The open demo's warnings, since the user last dismissed them.
#[derive(Resource, Default)]
pub(crate) struct Warnings {
    listed: Vec<String>,
    unlisted: usize,
}

impl Warnings {
    fn add(&mut self, text: &str) {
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
            more => format!("{lines}\nThe program's log has {more} more."),
        }
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Warnings>().add_observer(warned).add_observer(skipped).add_observer(closed);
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
