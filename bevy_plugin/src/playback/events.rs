//! What playback tells the game. Observe these: as buffered messages they could be lost, or be read after a seek.

use std::path::PathBuf;

use bevy::prelude::*;
use tickreel_player::{Demo, Error, Gap, Mark, Record};

/// A demo is open, and about to play.
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct DemoOpened {
    /// The demo.
    pub demo: Demo,
}

/// A [live](Demo::is_live) demo has more ticks, or has ended. Playback goes on without a reset.
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct DemoGrew {
    /// The demo as it is now.
    pub demo: Demo,
}

/// Forget all state that came from the demo: it is starting, seeking, at a reset keyframe, or being closed.
///
/// If it plays on from a keyframe, that keyframe's parts come next as [`RecordPlayed`].
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct StateReset {
    /// The tick that plays next; `None` if the demo is being closed.
    pub tick: Option<u64>,
}

/// Apply a record or a keyframe part.
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct RecordPlayed {
    /// The record.
    pub record: Record,
    /// It is on the way to a seek's target: apply it, but without sounds or effects.
    pub catching_up: bool,
}

/// Playback has passed a mark.
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct MarkPlayed {
    /// The mark.
    pub mark: Mark,
    /// It is on the way to a seek's target.
    pub catching_up: bool,
}

/// Records are missing from here on, so the state may be wrong until the next [`StateReset`].
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct GapReached {
    /// What is missing.
    pub gap: Gap,
}

/// These ticks passed at once, without [`PlaybackTick`](crate::PlaybackTick): the game skipped over a minute of them, or
/// they are withheld or lost.
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct TicksSkipped {
    /// The first of them.
    pub first_tick: u64,
    /// The last of them.
    pub last_tick: u64,
}

/// A seek has arrived.
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct Seeked {
    /// The state is the one after this tick.
    pub tick: u64,
}

/// The demo's last tick has played. It stays open for seeking.
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct Finished;

/// A demo could not be opened, or has stopped at damage. Seeking elsewhere and opening another still work.
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct PlaybackFailed {
    /// What is wrong.
    pub error: Error,
    /// The file, if it could not be opened.
    pub path: Option<PathBuf>,
}
