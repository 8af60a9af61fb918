//! The game's ticks: when they go on, start again, and stop coming.

use std::time::{Duration, Instant};

use tickreel_recorder::{Keyframe, TickRate};

use super::{Host, Service};
use crate::{Trouble, config::Key};

/// The furthest that a tick may jump ahead, and the highest tick in JSON Lines. After a wild tick, such as -1 cast to
/// unsigned, the demo's ticks would have no room to go on rising.
pub(crate) const TICK_MAX: u64 = 1 << 53;
const LOOK_INTERVAL: Duration = Duration::from_millis(100);
/// A server has stopped ticking after this long, and three of its ticks.
const IDLE_TIME: Duration = Duration::from_secs(1);

/// Ticks as the game counts them.
pub(super) struct Ticks {
    rate: TickRate,
    /// The last that the game gave.
    given: Option<u64>,
    /// The last that the recorder was given, which is further on if the host had to end a tick for a stopped server.
    begun: u64,
    next_look: u64,
    /// The state has changed behind the records' back since the last tick.
    pub wants_reset: bool,
    /// The recorder's tick when `tend` last saw it change, and when that was.
    seen: (Option<u64>, Instant),
}

/// A wait that is over by game time or by the wall clock, whichever comes first.
pub(super) struct Delay {
    tick: u64,
    time: Instant,
}

/// What a tick of the game's is to the recorder.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Next,
    Same,
    Restart,
    /// More than [`TICK_MAX`] ahead of the last.
    Wild,
}

impl Ticks {
    pub fn new(rate: TickRate) -> Self {
        Self { rate, given: None, begun: 0, next_look: 0, wants_reset: false, seen: (None, Instant::now()) }
    }

    #[inline]
    fn step(&self, tick: u64, has_keyframe: bool) -> Step {
        match self.given {
            Some(given) if tick == given => Step::Same,
            // The host has begun this very tick already, which matters only to a keyframe.
            Some(_) if tick == self.begun && !has_keyframe && !self.wants_reset => Step::Same,
            Some(_) if tick <= self.begun => Step::Restart,
            Some(given) if tick.saturating_sub(given) > TICK_MAX => Step::Wild,
            _ => Step::Next,
        }
    }
}

impl Host {
    /// Begins `tick`. If a keyframe is due, `keyframe` is called to put in the state **before** this tick's records.
    ///
    /// A tick that is lower than the last means that the game's counter has started again. The demo's ticks go on
    /// rising, and a reset keyframe is due. A tick that is more than 2⁵³ ahead of the last, such as -1 cast to
    /// unsigned, is reported and not begun.
    #[inline]
    pub fn advance(&mut self, tick: u64, keyframe: impl FnOnce(&mut Keyframe)) {
        let due = self.keyframe_due(tick).then(|| {
            let mut due = self.new_keyframe();
            keyframe(&mut due);
            due
        });
        self.advance_with(tick, due);
    }

    /// Whether [`advance`](Self::advance) would ask for a keyframe at `tick`.
    #[inline]
    pub fn keyframe_due(&self, tick: u64) -> bool {
        self.service.as_ref().zip(self.recorder()).is_some_and(|(service, recorder)| {
            match service.ticks.step(tick, false) {
                Step::Next => recorder.keyframe_due(tick),
                Step::Same | Step::Wild => false,
                Step::Restart => true,
            }
        })
    }

    /// An empty keyframe that reuses an earlier one's memory.
    pub fn new_keyframe(&mut self) -> Keyframe {
        self.recorder_mut().map(|recorder| recorder.new_keyframe()).unwrap_or_default()
    }

    /// Begins `tick` with a keyframe that was made beforehand, due or not, or with none.
    #[inline]
    pub fn advance_with(&mut self, tick: u64, keyframe: Option<Keyframe>) {
        if let Some(service) = &mut self.service {
            service.advance(tick, keyframe);
        }
    }

    /// Does the host's chores for a server that may not be ticking: it writes out the open chunk, ends post-rolls by
    /// the wall clock, and seals the file of a server that has emptied.
    ///
    /// Call it a few times a second from the loop that runs even then, or once a frame.
    pub fn tend(&mut self) {
        if let Some(service) = &mut self.service {
            service.tend();
        }
    }
}

impl Service {
    /// The demo's current tick.
    pub(super) fn tick(&self) -> Option<u64> {
        self.recorder.as_ref()?.tick()
    }

    pub(super) fn delay(&self, time: Duration) -> Delay {
        Delay {
            tick: self.tick().unwrap_or(0).saturating_add(self.ticks.rate.ticks_in(time)),
            time: Instant::now() + time,
        }
    }

    pub(super) fn is_over(&self, delay: &Delay) -> bool {
        self.tick() >= Some(delay.tick) || Instant::now() >= delay.time
    }

    #[inline]
    fn advance(&mut self, tick: u64, mut keyframe: Option<Keyframe>) {
        let has_keyframe = keyframe.as_ref().is_some_and(|keyframe| !keyframe.is_empty());
        if let Some(keyframe) = keyframe.as_mut().filter(|_| has_keyframe) {
            self.add_people(keyframe);
        }
        let (Some(recorder), ticks) = (&mut self.recorder, &mut self.ticks) else { return };
        match ticks.step(tick, has_keyframe) {
            Step::Same => {
                ticks.given = Some(tick);
                return recorder.advance_with(ticks.begun, keyframe);
            }
            Step::Restart => {
                recorder.restart_ticks();
                ticks.next_look = 0;
            }
            Step::Wild => {
                // The recorder refuses a keyframe for a tick that has begun, and asks for another.
                recorder.advance_with(ticks.begun, keyframe);
                let message = format_args!("the tick {tick} is too far ahead; its records go on the current tick");
                return self.reporter.trouble(Trouble::Loss, message);
            }
            Step::Next => {}
        }
        recorder.advance_with(tick, keyframe);
        (ticks.given, ticks.begun) = (Some(tick), tick);
        if std::mem::take(&mut ticks.wants_reset) {
            self.record_map();
        }
        if self.match_file.is_due() {
            self.start_match_file();
        }
        if tick >= self.ticks.next_look {
            self.ticks.next_look = tick.saturating_add(self.ticks.rate.ticks_in(LOOK_INTERVAL));
            self.look_around();
        }
    }

    fn tend(&mut self) {
        self.look_around();
        let chunk_time = self.config().seconds(Key::ChunkSeconds);
        let Some(recorder) = &mut self.recorder else { return };
        // A little over a chunk's time, so that a ticking server's chunks still close on whole ticks.
        recorder.flush_if_older(chunk_time + chunk_time / 4);
        if self.ticks.seen.0 != recorder.tick() {
            self.ticks.seen = (recorder.tick(), Instant::now());
        }
        let has_stopped = self.ticks.seen.1.elapsed() >= IDLE_TIME + self.ticks.rate.duration_of(3);
        if has_stopped && (self.clips.are_overdue() || self.match_file.awaits_tick_end) {
            self.end_tick();
        }
    }

    /// Files end on whole ticks. So to seal one for a server that has stopped, the host begins the next tick itself.
    pub(super) fn end_tick(&mut self) {
        let Some(recorder) = self.recorder.as_mut().filter(|recorder| recorder.tick().is_some()) else { return };
        recorder.end_clips();
        self.ticks.begun = self.ticks.begun.saturating_add(1);
        recorder.advance_with(self.ticks.begun, None);
        self.ticks.seen.0 = recorder.tick();
        self.match_file.awaits_tick_end = false;
        self.clips.ended();
    }
}
