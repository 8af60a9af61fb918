//! Beginning the game's ticks, and the chores for a server that has stopped ticking.

use std::time::Duration;

use tickreel_recorder::{Keyframe, Mark};

use super::{Host, Service, counter::Step};
use crate::{HostEvent, Trouble, config::Key};

/// How often, in game time, the host acts on what its background work has found.
const LOOK_INTERVAL: Duration = Duration::from_millis(100);
/// A server has stopped ticking after this long, and three of its ticks.
const IDLE_TIME: Duration = Duration::from_secs(1);

impl Host {
    /// Begins `tick`. If a keyframe is due, `keyframe` is called to put in the state **before** this tick's records.
    ///
    /// A tick that is up to a second lower than the last is late: it is reported, and its records go on the current
    /// tick. A tick that is further back, or any lower tick after [`change_map`](Self::change_map), means that the
    /// game's counter has started again: a reset keyframe is due, the demo's ticks go on rising, and a
    /// [`HostEvent::Renumbered`] says how. If the game gives no keyframe there and the next tick carries on from the old
    /// count, that tick was only late too.
    ///
    /// A tick that is more than 2⁵³ ahead of the last, such as -1 cast to unsigned, is reported and not begun.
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
        let Some(recording) = self.service.as_ref().and_then(|service| service.recording.as_ref()) else {
            return false;
        };
        let begun = recording.recorder.tick().unwrap_or(0);
        let mut trial = recording.counter;
        match trial.step(tick, begun, recording.has_new_map) {
            Step::Next(demo) => recording.recorder.keyframe_due(demo),
            Step::Same | Step::Late | Step::Wild => false,
            Step::Doubtful => true,
            Step::Renumber { demo, .. } => demo > begun,
        }
    }

    /// An empty keyframe that reuses an earlier one's memory.
    pub fn new_keyframe(&mut self) -> Keyframe {
        self.recorder_mut().map(|recorder| recorder.new_keyframe()).unwrap_or_default()
    }

    /// Begins `tick` with a keyframe that was made beforehand, due or not, or with none. With a keyframe, any lower
    /// tick means that the game's counter has started again.
    #[inline]
    pub fn advance_with(&mut self, tick: u64, keyframe: Option<Keyframe>) {
        if let Some(service) = &mut self.service {
            service.advance(tick, keyframe);
        }
    }

    /// Reports input whose tick was far ahead of `current`, and has been put on that one.
    pub(crate) fn report_stray_tick(&self, tick: u64, current: u64) {
        if let Some(reporter) = &self.reporter {
            let message = format_args!(
                "the tick {tick} was a stray, since the count went on from {current}; its lines went there"
            );
            reporter.trouble(Trouble::Input, message);
        }
    }

    /// Reports a tick that was not begun, since it is too far ahead.
    pub(crate) fn report_wild_tick(&self, tick: u64) {
        if let Some(service) = &self.service {
            service.site.report_wild_tick(tick);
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
    #[inline]
    fn advance(&mut self, tick: u64, mut keyframe: Option<Keyframe>) {
        let Some(recording) = &mut self.recording else { return };
        let reporter = &self.site.reporter;
        let mut is_fresh = recording.has_new_map;
        if let Some(keyframe) = keyframe.as_mut().filter(|keyframe| !keyframe.is_empty()) {
            recording.add_people(keyframe, reporter);
            is_fresh = true;
        }
        let begun = recording.recorder.tick().unwrap_or(0);
        let doubtful_tick = recording.counter.doubtful_tick();
        let step = recording.counter.step(tick, begun, is_fresh);
        let is_explained = recording.counter.doubtful_tick().is_none() && !matches!(step, Step::Renumber { .. });
        if let Some(late_tick) = doubtful_tick.filter(|_| is_explained) {
            self.site.report_late_tick(late_tick, begun);
        }
        if let Step::Next(demo) = step {
            return self.begin_tick(demo, keyframe);
        }
        if let Step::Renumber { from, demo } = step {
            return self.renumber(from, tick, demo, keyframe);
        }
        // The recorder refuses a keyframe for a tick that has begun, and asks for another.
        recording.recorder.advance_with(begun, keyframe);
        match step {
            Step::Late => self.site.report_late_tick(tick, begun),
            Step::Wild => self.site.report_wild_tick(tick),
            _ => {}
        }
    }

    /// Begins the demo's `tick`.
    #[inline]
    fn begin_tick(&mut self, tick: u64, keyframe: Option<Keyframe>) {
        if self.match_file.awaits_tick() {
            self.start_match_file_for_early_records();
        }
        let Some(recording) = &mut self.recording else { return };
        recording.recorder.advance_with(tick, keyframe);
        let begins_map = recording.history.first_tick.is_none() || recording.has_new_map;
        if recording.history.first_tick.is_none() {
            recording.history.count_began(tick, tick);
            recording.history.map_began(tick, recording.people.map());
        }
        if recording.has_new_map {
            recording.has_new_map = false;
            recording.history.map_began(tick, recording.people.map());
            recording.record_map(&self.site.reporter);
        }
        if begins_map {
            recording.record_outline(&self.site.reporter);
        }
        let is_time_to_look = tick >= recording.next_look;
        if is_time_to_look {
            recording.next_look = tick.saturating_add(recording.rate().ticks_in(LOOK_INTERVAL));
            recording.repeat_people_if_due(tick, &self.site.reporter);
        }
        if self.match_file.awaits_tick() {
            self.start_match_file_on(tick);
        }
        if is_time_to_look {
            self.look_around();
        }
    }

    /// Begins a count in which the game's `tick`, which came after `from`, is the demo's `demo_tick`.
    #[cold]
    fn renumber(&mut self, from: u64, tick: u64, demo_tick: u64, keyframe: Option<Keyframe>) {
        let Some(recording) = &mut self.recording else { return };
        recording.recorder.request_reset();
        recording.history.count_began(tick, demo_tick);
        match recording.recorder.tick() {
            Some(begun) if begun >= demo_tick => recording.recorder.advance_with(begun, keyframe),
            _ => self.begin_tick(demo_tick, keyframe),
        }
        let event = HostEvent::Renumbered { from, tick, demo_tick };
        if let Some(recording) = &mut self.recording {
            recording.recorder.mark(&Mark::new("restart", &event.to_string()));
        }
        self.site.reporter.tell(event);
    }

    fn tend(&mut self) {
        self.look_around();
        let now = self.now();
        let chunk_time = self.site.config().seconds(Key::ChunkSeconds);
        let Some(recording) = &mut self.recording else { return };
        // A little over a chunk's time, so that a ticking server's chunks still close on whole ticks.
        recording.recorder.flush_if_older(chunk_time + chunk_time / 4);
        if recording.last_seen.tick != now.tick {
            recording.last_seen = now;
        }
        let has_stopped = now.time - recording.last_seen.time >= IDLE_TIME + now.rate.duration_of(3);
        // Ending the tick would cut the post-roll of clips short, so a receipt waits for them.
        let has_receipts = !self.receipts.is_empty() && !self.clips.await_ticks();
        let awaits_tick_end =
            self.clips.are_overdue(now) || has_receipts || recording.coverage.has_file_ending_on(now.tick);
        if has_stopped && awaits_tick_end {
            self.end_tick();
        }
    }

    /// Files end on whole ticks. So to seal one for a server that has stopped, the host begins the next tick itself.
    pub(super) fn end_tick(&mut self) {
        let Some(recording) = &mut self.recording else { return };
        let Some(tick) = recording.recorder.tick() else { return };
        recording.recorder.end_clips();
        recording.recorder.advance_with(tick.saturating_add(1), None);
        // What waited for this tick's end gets its time to finish, before another tick is ended for it.
        recording.last_seen.tick = None;
        recording.repeatable_records = recording.recorder.stats().records();
        self.clips.post_rolls_ended();
    }
}
