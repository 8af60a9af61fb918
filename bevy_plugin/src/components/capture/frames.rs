//! When the server's frames fell between its fixed ticks.
//!
//! What a game moves in `Update` is recorded on the next tick, but it got there at the frame's time. Playback needs that
//! time to move it evenly, since one tick can follow three frames, and the next none.

use bevy::{ecs::change_detection::Tick, prelude::*};

use crate::components::wire::{IDS_MAX, Pace, Remark};

/// The frame whose changes a tick records.
#[derive(Clone, Copy)]
pub struct Frame {
    /// Bevy's change tick when the tick began. Later changes are the tick's own.
    ended: Tick,
    pace: Pace,
}

#[derive(Default)]
pub struct FrameClock {
    /// How far past the last tick the latest frame was, in ticks, unless a tick has begun since.
    overstep: Option<f64>,
    /// The ticks from the previous recorded frame to the end of the last tick.
    ticks_since_frame: f64,
}

impl FrameClock {
    pub fn end_frame(&mut self, overstep: f64) {
        self.overstep = Some(overstep.min(1.0));
    }

    /// The frame that has ended since the last tick, if one has.
    pub fn begin_tick(&mut self, change_tick: Tick) -> Option<Frame> {
        self.ticks_since_frame += 1.0;
        let age = 1.0 - self.overstep.take()?;
        let span = std::mem::replace(&mut self.ticks_since_frame, age) - age;
        Some(Frame { ended: change_tick, pace: Pace::new(age, span) })
    }
}

/// Sorts one type's changes into those that the frame made and those that the tick made.
pub struct Pacing {
    frame: Frame,
    now: Tick,
    by_frame: Vec<u64>,
    has_any_by_tick: bool,
}

impl Pacing {
    pub fn new(frame: Frame, now: Tick) -> Self {
        Self { frame, now, by_frame: Vec::new(), has_any_by_tick: false }
    }

    #[inline]
    pub fn note(&mut self, entity: Entity, changed: Tick) {
        if changed.is_newer_than(self.frame.ended, self.now) {
            self.has_any_by_tick = true;
        } else {
            self.by_frame.push(entity.to_bits());
        }
    }

    /// The remarks that say which changes the frame made. They list no entities if it made them all.
    pub fn into_remarks(self) -> Vec<Remark> {
        let remark = |only| Remark { frame: Some(self.frame.pace), only, ..default() };
        if self.has_any_by_tick || self.by_frame.is_empty() {
            self.by_frame.chunks(IDS_MAX).map(|ids| remark(Some(ids.to_vec()))).collect()
        } else {
            vec![remark(None)]
        }
    }
}
