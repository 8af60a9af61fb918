//! Turns chunks into the events of linear playback. A seek is this from a keyframe, so the two cannot differ.

use std::time::Duration;

use tickreel_format::raw::chunk::KeyframeKind;

use crate::{
    Entry, Error, PlaybackEvent,
    cursor::{ChunkView, Cursor},
};

/// An idle stretch longer than this is skipped, so that a jump in the ticks never costs an event for each.
const IDLE_TIME_MAX: Duration = Duration::from_secs(60);
const IDLE_TICKS: (u64, u64) = (256, 1 << 16);

pub(super) struct Walk {
    chunk: ChunkView,
    /// The chunk's first tick has been reached.
    entered: bool,
    /// The tick that is playing, or plays next.
    tick: u64,
    /// Something of `tick` has been given.
    begun: bool,
    /// The last tick that is over.
    pub position: Option<u64>,
    /// The state goes back to a keyframe. Until it does, any keyframe resets it.
    based: bool,
    /// The chunk's keyframe parts are played.
    applying: bool,
    /// The end of the idle stretch that a seek stopped in.
    skipping_to: Option<u64>,
    idle_ticks_max: u64,
}

impl Walk {
    /// Starts at the cursor's next chunk. The caller gives the `Reset`.
    pub fn start(cursor: &mut Cursor) -> Result<Option<Self>, Error> {
        let idle_ticks_max =
            cursor.demo().header().tick_rate().ticks_in(IDLE_TIME_MAX).clamp(IDLE_TICKS.0, IDLE_TICKS.1);
        Ok(cursor.next(u64::MAX)?.map(ChunkView::without_healed_break).map(|chunk| Self {
            entered: true,
            tick: chunk.first_tick,
            begun: true,
            position: None,
            based: chunk.keyframe.is_some(),
            applying: true,
            skipping_to: None,
            idle_ticks_max,
            chunk,
        }))
    }

    /// The earliest tick whose end it can still stop at.
    pub fn earliest_stop(&self) -> u64 {
        self.position.filter(|_| !self.begun).unwrap_or(self.tick)
    }

    /// Does one step's work towards the end of the current tick. A skip goes no further than `skip_limit`.
    #[inline]
    pub fn step(
        &mut self,
        cursor: &mut Cursor,
        skip_limit: u64,
        every_keyframe: bool,
    ) -> Result<Option<PlaybackEvent>, Error> {
        if !self.entered && self.tick >= self.chunk.first_tick {
            self.entered = true;
            self.applying =
                self.chunk.keyframe.is_some_and(|kind| kind == KeyframeKind::Reset || !self.based || every_keyframe);
            if self.applying {
                (self.based, self.begun) = (true, true);
                return Ok(Some(PlaybackEvent::Reset { tick: self.tick }));
            }
        }
        let next_tick = self.chunk.next_tick();
        if next_tick.is_some_and(|tick| tick <= self.tick) {
            self.begun |= self.entered;
            return Ok(self.chunk.take().and_then(|entry| match entry {
                Entry::Record(record) => {
                    (self.applying || !record.is_keyframe()).then_some(PlaybackEvent::Record(record))
                }
                Entry::Mark(mark) => Some(PlaybackEvent::Mark(mark)),
                Entry::Gap(gap) => Some(PlaybackEvent::Gap(gap)),
            }));
        }
        let ChunkView { first_tick, last_tick, continues, after_hole, .. } = self.chunk;
        if self.tick > last_tick || (self.tick == last_tick && continues) {
            match cursor.next(u64::MAX)? {
                Some(chunk) => {
                    self.based &= !chunk.after_hole;
                    (self.chunk, self.entered) = (chunk, false);
                }
                // The demo ends inside this tick, which so gets no `TickEnd`.
                None => self.pass(self.tick),
            }
            return Ok(None);
        }

        let tick = self.tick;
        let idle_to = if tick < first_tick {
            first_tick - 1
        } else {
            next_tick.map_or(last_tick - u64::from(continues), |next| next - 1)
        };
        let long = !self.begun && (idle_to - tick >= self.idle_ticks_max || self.skipping_to == Some(idle_to));
        if long || (after_hole && tick < first_tick) {
            self.skipping_to = Some(idle_to);
            self.pass(idle_to.min(skip_limit));
            return Ok(Some(PlaybackEvent::Skipped { first_tick: tick, last_tick: idle_to.min(skip_limit) }));
        }
        self.pass(tick);
        Ok(Some(PlaybackEvent::TickEnd { tick }))
    }

    fn pass(&mut self, tick: u64) {
        (self.position, self.tick, self.begun) = (Some(tick), tick.saturating_add(1), false);
    }
}
