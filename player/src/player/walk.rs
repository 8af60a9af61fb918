//! The walk: turns the cursor's chunks into the events of linear playback, tick by tick.
//!
//! A seek is a new walk that starts at a keyframe and runs to the target, so seeking and playing cannot differ.
//!
//! A walk has a current tick and a current chunk. Each step does the first of these that applies:
//!
//! 1. The tick has reached the chunk's start: enter the chunk. If it has a keyframe that must be applied, give `Reset`.
//!    Other keyframes are passed over, since a game that has played every record has that state already.
//! 2. The chunk has a gap, record or mark for the tick: give it.
//! 3. The chunk has nothing more to say about the tick: load the next chunk. A tick can continue there, so it does not
//!    end yet.
//! 4. The tick starts a long stretch without entries, or lies in a hole in the demo: give `Skipped` for all of it.
//! 5. Give `TickEnd`, and go to the next tick.

use std::{ops::RangeInclusive, time::Duration};

use tickreel_format::raw::chunk::KeyframeKind;

use crate::{
    Entry, Error, PlaybackEvent,
    cursor::{ChunkView, Cursor},
};

/// An idle stretch longer than this is skipped, so that a jump in the tick count does not cost an event per tick.
const IDLE_TIME_MAX: Duration = Duration::from_secs(60);
/// The bounds on that time in ticks. The upper one limits the events that a header's tick rate can cause.
const IDLE_TICKS: RangeInclusive<u64> = 256..=1 << 16;

pub(super) struct Walk {
    chunk: ChunkView,
    /// Whether the chunk's first tick has been reached.
    entered: bool,
    /// The tick that is playing, or plays next.
    tick: u64,
    /// Whether an event of `tick` has been given. Such a tick must get its `TickEnd`, and is never skipped.
    tick_begun: bool,
    /// The last tick that is over.
    pub position: Option<u64>,
    /// Whether the game's state was built from a keyframe, with no hole since. If not, the next keyframe is applied.
    has_full_state: bool,
    /// Whether the chunk's keyframe parts are given to the game.
    applies_keyframe: bool,
    /// The end of the idle stretch that was last skipped. If a seek stopped inside it, the rest is skipped too, however
    /// short it is.
    skipping_to: Option<u64>,
    idle_ticks_max: u64,
}

impl Walk {
    /// Starts at the cursor's next chunk. The caller gives the `Reset`.
    pub fn start(cursor: &mut Cursor) -> Result<Option<Self>, Error> {
        let idle_ticks_max =
            cursor.demo().header().tick_rate().ticks_in(IDLE_TIME_MAX).clamp(*IDLE_TICKS.start(), *IDLE_TICKS.end());
        Ok(cursor.next(u64::MAX)?.map(ChunkView::without_healed_break).map(|chunk| Self {
            entered: true,
            tick: chunk.first_tick,
            tick_begun: true,
            position: None,
            has_full_state: chunk.keyframe.is_some(),
            applies_keyframe: true,
            skipping_to: None,
            idle_ticks_max,
            chunk,
        }))
    }

    /// The earliest tick at whose end the walk can still stop.
    pub fn earliest_stop(&self) -> u64 {
        self.position.filter(|_| !self.tick_begun).unwrap_or(self.tick)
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
            self.applies_keyframe = self
                .chunk
                .keyframe
                .is_some_and(|kind| kind == KeyframeKind::Reset || !self.has_full_state || every_keyframe);
            if self.applies_keyframe {
                self.has_full_state = true;
                self.tick_begun = true;
                return Ok(Some(PlaybackEvent::Reset { tick: self.tick }));
            }
        }
        let next_tick = self.chunk.next_tick();
        if next_tick.is_some_and(|tick| tick <= self.tick) {
            self.tick_begun |= self.entered;
            return Ok(self.chunk.take().and_then(|entry| match entry {
                Entry::Record(record) => {
                    (self.applies_keyframe || !record.is_keyframe()).then_some(PlaybackEvent::Record(record))
                }
                Entry::Mark(mark) => Some(PlaybackEvent::Mark(mark)),
                Entry::Gap(gap) => Some(PlaybackEvent::Gap(gap)),
                Entry::Withheld(_) => None,
            }));
        }
        let ChunkView { first_tick, last_tick, continues, after_hole, .. } = self.chunk;
        if self.tick > last_tick || (self.tick == last_tick && continues) {
            match cursor.next(u64::MAX)? {
                Some(chunk) => {
                    self.has_full_state &= !chunk.after_hole;
                    self.chunk = chunk;
                    self.entered = false;
                }
                // The demo ends inside this tick, which so gets no `TickEnd`.
                None => self.end_tick(self.tick),
            }
            return Ok(None);
        }

        let tick = self.tick;
        // The last tick from here on that is known to be complete and to have no entry left.
        let idle_to = if tick < first_tick {
            first_tick - 1
        } else {
            next_tick.map_or(last_tick - u64::from(continues), |next| next - 1)
        };
        let long = !self.tick_begun && (idle_to - tick >= self.idle_ticks_max || self.skipping_to == Some(idle_to));
        if long || (after_hole && tick < first_tick) {
            self.skipping_to = Some(idle_to);
            self.end_tick(idle_to.min(skip_limit));
            return Ok(Some(PlaybackEvent::Skipped { first_tick: tick, last_tick: idle_to.min(skip_limit) }));
        }
        self.end_tick(tick);
        Ok(Some(PlaybackEvent::TickEnd { tick }))
    }

    /// Notes that `tick` is over.
    fn end_tick(&mut self, tick: u64) {
        self.position = Some(tick);
        self.tick = tick.saturating_add(1);
        self.tick_begun = false;
    }
}
