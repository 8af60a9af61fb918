//! Warnings about a setup that makes a demo empty or wrong.

use bevy::{platform::collections::HashSet, prelude::*};

/// The most warnings that one app gives.
const WARNINGS_MAX: usize = 256;

/// The plugin and the viewer can both notice this. They share the text, so that [`warn_once`] gives it once.
pub const NO_CAMERA: &str = "the game has no camera to show the replay; a camera that is `Recorded` or is a child of a \
    `Recorded` entity is disabled during a replay, so spawn a camera for replays in `OnEnter(ReplayState::On)`, or in an \
    observer of the played entity";

/// The game is set up in a way that makes a demo empty or wrong, on the server or in playback.
///
/// The event is triggered once for each cause in an app, and is also logged as a warning.
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct DemoWarning {
    /// What is wrong and how to mend it, in words that are safe to print.
    pub text: String,
}

#[derive(Resource, Default)]
struct Given(HashSet<String>);

/// Logs `text` and triggers a [`DemoWarning`], unless this app has had the same text before.
pub fn warn_once(world: &mut World, text: impl AsRef<str>) {
    let text = text.as_ref();
    let given = &mut world.get_resource_or_init::<Given>().into_inner().0;
    if given.len() < WARNINGS_MAX && !given.contains(text) {
        given.insert(text.into());
        warn!("{text}");
        world.trigger(DemoWarning { text: text.into() });
    }
}
