//! The toast: a short message that disappears by itself. `ui::notices` draws it.

use std::time::Duration;

use bevy::prelude::*;

use crate::text::shorten;

/// A toast stays for this long, plus [`TIME_PER_CHAR`] for each character of its text.
const BASE_TIME: Duration = Duration::from_millis(1500);
const TIME_PER_CHAR: Duration = Duration::from_millis(50);

#[derive(Resource, Default)]
pub(crate) struct Toast {
    pub text: String,
    pub time_left: Duration,
    /// The toast tells how to show the hidden controls, and so ends as soon as they are shown.
    pub while_hidden: bool,
}

impl Toast {
    /// Replaces the current toast.
    pub fn show(&mut self, text: String) {
        self.text = shorten(&text, 300);
        self.time_left = BASE_TIME + TIME_PER_CHAR * self.text.chars().count() as u32;
        self.while_hidden = false;
    }
}
