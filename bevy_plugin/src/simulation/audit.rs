//! The keyframe audit for a viewer app.

use bevy::prelude::*;
use tickreel_determinism::{Error, GameError, Replica, StateParts};
use tickreel_player::{Demo, PlaybackEvent};

use crate::{PlaybackCommand, PlaybackFailed, playback::deliver};

/// [`tickreel_determinism::audit_keyframes`] for a viewer app. It plays from each keyframe to the next, and compares
/// what `summarise` finds there with what it finds after a seek to the same tick.
///
/// `new` must make a headless viewer that has a [`PlaybackPlugin`](crate::PlaybackPlugin) and has been updated once.
/// The audit runs only playback's observers and [`PlaybackTick`](crate::PlaybackTick) in it.
pub fn audit_keyframes(
    demo: &Demo,
    mut new: impl FnMut() -> App,
    summarise: impl Fn(&mut World, &mut StateParts),
) -> Result<u64, Error> {
    tickreel_determinism::audit_keyframes(demo, || {
        let mut app = new();
        app.add_observer(|failed: On<PlaybackFailed>, mut commands: Commands| {
            commands.insert_resource(Failure(failed.error.clone()));
        });
        PlaybackCommand::Load(demo.clone()).apply(app.world_mut());
        app.world_mut().flush();
        Viewer { app, summarise: &summarise }
    })
}

#[derive(Resource)]
struct Failure(tickreel_player::Error);

struct Viewer<'a, S> {
    app: App,
    summarise: &'a S,
}

impl<S: Fn(&mut World, &mut StateParts)> Replica for Viewer<'_, S> {
    fn apply(&mut self, event: PlaybackEvent) -> Result<(), GameError> {
        let world = self.app.world_mut();
        if !world.contains_resource::<Failure>() {
            let is_gap = matches!(event, PlaybackEvent::Gap(_) | PlaybackEvent::Skipped { .. });
            deliver(world, event);
            world.flush();
            // An input log fails at a gap or skipped ticks. That is no failure of the audit, which does not compare
            // that stretch.
            if is_gap {
                world.remove_resource::<Failure>();
            }
        }
        world.get_resource::<Failure>().map_or(Ok(()), |failure| Err(failure.0.cause().into()))
    }

    fn summarise(&mut self, state: &mut StateParts) {
        (self.summarise)(self.app.world_mut(), state);
    }
}
