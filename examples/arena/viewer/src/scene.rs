//! The moment that is on screen.

use arena::{PlayerView, Replay, TICK_HZ, to_units};
use bevy::prelude::*;
use bevy_tickreel::{
    DemoGrew,
    player::{Demo, Mark, PlaybackStatus},
    prelude::*,
};

/// How long a mark stays on screen.
const MARK_SECONDS: f32 = 3.0;
const MARKS_SHOWN_MAX: usize = 8;

/// A copy of the [`Replay`] that stays put while a seek runs through the ticks on its way.
#[derive(Resource, Default)]
pub struct Scene {
    pub replay: Replay,
    /// The tick on screen, or `None` while there is nothing to show.
    pub tick: Option<u64>,
    /// The interpolation factor, from the previous tick's poses at 0 to this tick's at 1.
    pub blend: f32,
    /// The demo's marks that have a subject, in order, except for kills.
    marks: Vec<Mark>,
}

impl Scene {
    /// How much of an effect's life has passed, from 0 up to 1, if it began on `tick` and is not over.
    pub fn progress(&self, tick: u64, seconds: f32) -> Option<f32> {
        let ticks = self.tick?.checked_sub(tick)? as f32 + self.blend;
        Some(ticks / (seconds * TICK_HZ as f32)).filter(|progress| *progress < 1.0)
    }

    /// The marks that are on screen, newest first, each with its progress.
    pub fn marks(&self) -> impl Iterator<Item = (&Mark, f32)> {
        let passed = &self.marks[..self.marks.partition_point(|mark| Some(mark.tick()) <= self.tick)];
        let newest = passed.iter().rev().take(MARKS_SHOWN_MAX);
        newest.map_while(|mark| Some((mark, self.progress(mark.tick(), MARK_SECONDS)?)))
    }

    /// The newest mark on screen that is about `player`.
    pub fn mark_on(&self, player: &PlayerView) -> Option<(&Mark, f32)> {
        let account = &player.member?.account;
        self.marks().find(|(mark, _)| mark.subject() == Some(account))
    }

    /// Where a player aims, in radians.
    pub fn aim_of(&self, player: &PlayerView) -> f32 {
        // Interpolating a sharp turn would show directions in which the player never aimed.
        let mut turns = self.replay.state.feed.turns.iter();
        let sharp = turns.any(|turn| turn.player == player.id && Some(turn.tick) == self.tick);
        player.aim_at(if sharp { 1.0 } else { self.blend })
    }

    /// What the walls enclose, in units.
    pub fn bounds(&self) -> Option<Rect> {
        let all = self.replay.state.field.walls.iter().copied().reduce(|all, wall| all.union(wall))?;
        Some(Rect::from_corners(to_units(all.min), to_units(all.max)))
    }
}

pub fn index_marks(opened: On<DemoOpened>, mut scene: ResMut<Scene>) {
    *scene = Scene { marks: shown_marks(&opened.demo), ..default() };
}

pub fn index_new_marks(grew: On<DemoGrew>, mut scene: ResMut<Scene>) {
    scene.marks = shown_marks(&grew.demo);
}

fn shown_marks(demo: &Demo) -> Vec<Mark> {
    demo.marks().filter(|mark| mark.subject().is_some() && mark.kind() != "kill").cloned().collect()
}

/// Copies the replay as soon as a seek arrives, since in a drag the next seek may begin before [`capture`] runs.
pub fn capture_arrival(seeked: On<Seeked>, replay: Res<Replay>, mut scene: ResMut<Scene>) {
    scene.replay = replay.clone();
    scene.tick = Some(seeked.tick);
    scene.blend = 1.0;
}

pub fn capture(playback: Res<Playback>, replay: Res<Replay>, mut scene: ResMut<Scene>) {
    if playback.is_catching_up() {
        return;
    }
    // While paused, the tick is shown without interpolation, exactly as after a seek to it.
    let moving = playback.player().is_some_and(|player| player.status() == PlaybackStatus::Playing);
    let blend = if moving { playback.fraction() } else { 1.0 };
    if playback.tick() != scene.tick || (replay.is_changed() && *replay != scene.replay) {
        scene.replay = replay.clone();
        scene.tick = playback.tick();
        scene.blend = blend;
    } else if blend > scene.blend {
        // The blend never decreases, or playing on from a pause would start with a step back.
        scene.blend = blend;
    }
}
