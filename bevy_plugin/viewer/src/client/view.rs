//! The client's recording that is shown, and how the user has chosen to see it.

use std::sync::Arc;

use bevy::prelude::*;
use bevy_tickreel::{
    Playback,
    player::{Demo, client::REPORT_MARK},
};
use tickreel_review::client::{Beside, Line, LineKind, Shot};

use super::recording::Recording;

#[derive(Resource, Default)]
pub(crate) struct ClientView {
    pub placed: Option<Arc<Placed>>,
    /// Whether only the heading and the lane are shown.
    pub is_folded: bool,
    /// Whether the screenshot also covers the stage.
    pub is_enlarged: bool,
    /// The playhead of a recording that is shown alone, which playback knows nothing of.
    pub own_tick: u64,
    pub plays_alone: bool,
    /// The index of the screenshot that the user has stepped to. While the server is silent, several share one tick.
    pub chosen_shot: Option<usize>,
}

/// A client's recording on a timeline.
pub(crate) struct Placed {
    pub recording: Arc<Recording>,
    pub beside: Beside,
    /// The demo whose ticks the timeline has: the match, or else the recording itself.
    pub timeline: Demo,
    pub is_alone: bool,
    /// The indexes of the marks in `beside.lines`.
    pub marks: Vec<usize>,
}

/// Whether a line is the mark that the player set to report a bug. A mark's text starts with its kind.
pub(crate) fn is_report(line: &Line) -> bool {
    line.kind == LineKind::Mark && line.text.split([':', ' ']).next() == Some(REPORT_MARK)
}

impl Placed {
    /// Places a recording on the ticks of a match, or on its own if there is none.
    pub fn new(recording: Arc<Recording>, server: Option<&Demo>) -> Result<Self, String> {
        let beside = match server {
            Some(server) => recording.content.beside(server).map_err(|error| error.to_string())?,
            None => recording.content.alone(),
        };
        let marks = (0..beside.lines.len()).filter(|index| beside.lines[*index].kind == LineKind::Mark).collect();
        let timeline = server.unwrap_or(&recording.demo).clone();
        Ok(Self { recording, beside, timeline, is_alone: server.is_none(), marks })
    }

    pub fn marks(&self) -> impl DoubleEndedIterator<Item = &Line> {
        self.marks.iter().map(|index| &self.beside.lines[*index])
    }

    /// The ticks of the player's bug reports, in order.
    pub fn reports(&self) -> impl DoubleEndedIterator<Item = u64> {
        self.marks().filter(|line| is_report(line)).map(|line| line.tick)
    }
}

impl ClientView {
    pub fn is_alone(&self) -> bool {
        self.placed.as_ref().is_some_and(|placed| placed.is_alone)
    }

    /// The tick at which the recording is shown.
    pub fn playhead(&self, playback: &Playback) -> u64 {
        playback.player().filter(|_| !self.is_alone()).map_or(self.own_tick, |player| player.target())
    }

    /// The screenshot for this tick, with its index.
    pub fn shot_at(&self, tick: u64) -> Option<(usize, Shot)> {
        let beside = &self.placed.as_ref()?.beside;
        let chosen = self.chosen_shot.filter(|index| beside.shots.get(*index).is_some_and(|shot| shot.tick == tick));
        let index = match chosen {
            Some(index) => index,
            None => beside.shot_at(tick).and_then(|shown| beside.shots.iter().position(|shot| shot == shown))?,
        };
        Some((index, beside.shots[index]))
    }
}
