//! The events that playback triggers. They are for observers: as buffered messages they could be lost, or read after a
//! seek.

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

/// A [live](Demo::is_live) demo has more ticks, or has ended. Playback continues without a reset.
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct DemoGrew {
    /// The demo as it is now.
    pub demo: Demo,
}

/// The game must forget all state that came from the demo. Playback is starting, seeking, at a reset keyframe, or
/// closing the demo.
///
/// If playback continues from a keyframe, that keyframe's parts come next as [`RecordPlayed`].
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct StateReset {
    /// The tick that plays next; `None` if the demo is being closed.
    pub tick: Option<u64>,
}

/// A record or a keyframe part for the game to apply.
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct RecordPlayed {
    /// The record.
    pub record: Record,
    /// Whether a seek is still on its way to its target. If so, apply the record without sounds or effects.
    pub catching_up: bool,
}

/// Playback has passed a mark.
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct MarkPlayed {
    /// The mark.
    pub mark: Mark,
    /// Whether a seek is still on its way to its target.
    pub catching_up: bool,
}

/// Records are missing from here on, so the state may be wrong until the next [`StateReset`].
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct GapReached {
    /// What is missing.
    pub gap: Gap,
}

/// Playback has jumped over these ticks without running [`PlaybackTick`](crate::PlaybackTick). Either the game skipped
/// more than a minute of ticks, or they are withheld or lost.
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct TicksSkipped {
    /// The first tick that was skipped.
    pub first_tick: u64,
    /// The last tick that was skipped.
    pub last_tick: u64,
}

/// A seek has reached its target.
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct Seeked {
    /// The seek's target. The world has the state after this tick.
    pub tick: u64,
}

/// The demo's last tick has played. The demo stays open for seeking.
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct Finished;

/// A demo could not be opened, or playback has stopped at damage. Seeking elsewhere and opening another demo still
/// work.
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct PlaybackFailed {
    /// What is wrong.
    pub error: Error,
    /// The file, if it could not be opened.
    pub path: Option<PathBuf>,
}

/// The world is about to be shown as it is after a tick: every tick while playing, and only the last one of a seek. The
/// tick's records have been played, and its registered types and `PlaybackTick` come next.
#[derive(Event, Debug)]
#[non_exhaustive]
pub struct ShowingTick;
