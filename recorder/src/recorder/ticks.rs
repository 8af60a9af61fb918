//! Moving on to the next tick, with or without a keyframe.

use std::{
    sync::atomic::Ordering::Relaxed,
    time::{Duration, Instant},
};

use tickreel_format::{
    Gap, GapCause,
    raw::{chunk::KeyframeKind, encoder::PATCHED_KEYFRAME_BYTES_MIN},
};

use crate::{Keyframe, Notice, Recorder, Refusal};

impl Recorder {
    /// Begins `tick`. If a keyframe is due, `keyframe` is called to put in the state **before** this tick's records.
    ///
    /// Ticks only rise, and may skip. The current tick again changes nothing, and an earlier one gives a notice. A
    /// game without keyframes passes `|_| {}`.
    #[inline]
    pub fn advance(&mut self, tick: u64, keyframe: impl FnOnce(&mut Keyframe)) {
        let due = self.keyframe_due(tick).then(|| {
            let mut due = self.new_keyframe();
            keyframe(&mut due);
            due
        });
        self.advance_with(tick, due);
    }

    /// Whether [`advance`](Self::advance) would ask for a keyframe at `tick`. A keyframe stays due until one is given.
    #[inline]
    pub fn keyframe_due(&self, tick: u64) -> bool {
        let Some(tick) = self.demo_tick(tick).filter(|tick| self.is_ahead(*tick)) else { return false };
        // Records made before the first tick go on that tick. A keyframe would be stored before them, and yet already
        // include their effects.
        if self.opened.is_none() && !self.batch.entries.rows.is_empty() {
            return false;
        }
        let wanted =
            self.schedule.is_due(tick, self.batch.entries.weight()) || self.shared.wants_keyframe.load(Relaxed);
        wanted && !self.handover.is_congested()
    }

    /// An empty keyframe that reuses an earlier one's memory.
    pub fn new_keyframe(&mut self) -> Keyframe {
        // A game that leaves its keyframes empty is asked on every tick, and should not pay for reading the clock each
        // time.
        match self.unused_keyframe.take() {
            Some(parts) => Keyframe::reusing(parts, None),
            None => {
                let began = self.shared.mode.has_threads().then(Instant::now);
                Keyframe::reusing(self.handover.spare_keyframe().unwrap_or_default(), began)
            }
        }
    }

    /// Begins `tick` with a keyframe that was made beforehand, due or not, or with none.
    ///
    /// This is for a game that cannot lend its state to a closure, or that prepares a keyframe a tick ahead.
    #[inline]
    pub fn advance_with(&mut self, tick: u64, keyframe: Option<Keyframe>) {
        let keyframe = match keyframe {
            Some(empty) if empty.is_empty() => {
                self.unused_keyframe = Some(empty.parts);
                None
            }
            other => other,
        };
        let Some(next) = self.demo_tick(tick).filter(|next| self.is_ahead(*next)) else {
            return self.keep_tick(tick, keyframe);
        };
        self.tick_shift.get_or_insert(i128::from(next) - i128::from(tick));
        let refusal = keyframe.as_ref().and_then(|keyframe| self.keyframe_refusal(keyframe));
        let took = keyframe.as_ref().and_then(|keyframe| keyframe.began).map(|began| began.elapsed());
        let chunk_is_complete = next > self.chunk_end
            || self.batch.entries.weight() >= self.shared.settings.chunk_bytes
            || (keyframe.is_some() && refusal.is_none());
        if keyframe.as_ref().is_some_and(|keyframe| keyframe.reset) {
            self.end_dictionary();
        }
        if self.opened.is_none() {
            self.begin(next);
        } else if chunk_is_complete || self.clock.is_due(next) || self.shared.pauses.is_overdue() {
            self.check_clock(next, chunk_is_complete);
        }
        self.tick = next;
        if let Some(keyframe) = keyframe {
            self.take_keyframe(keyframe, refusal, took.unwrap_or_default());
        }
    }

    /// The current tick as the demo counts it; `None` before the first.
    pub fn tick(&self) -> Option<u64> {
        self.opened.map(|_| self.tick)
    }

    /// Makes a keyframe due on the next tick.
    pub fn request_keyframe(&mut self) {
        self.schedule.request(0, false);
    }

    /// Makes a reset keyframe due on the next tick, which linear playback applies too. Call it when the state has
    /// changed in a way that the records do not show, as on a map change.
    ///
    /// No later keyframe is compressed against one from before, so a copy of the new map holds nothing of the old.
    pub fn request_reset(&mut self) {
        self.schedule.request(0, true);
        self.end_dictionary();
    }

    /// Keeps the keyframes after the open chunk from being compressed against any so far. The resets that the recorder
    /// asks for after a loss do not do this: they belong to the same match, and may come every second.
    pub(super) fn end_dictionary(&mut self) {
        self.batch.ends_dictionary |= self.opened.is_some();
    }

    /// Says that the game's tick counter starts again. Whatever tick comes next is recorded as the current one plus
    /// one, later ticks follow on from it, and a reset keyframe is due.
    pub fn restart_ticks(&mut self) {
        if self.opened.is_some() {
            self.tick_shift = None;
            self.request_reset();
        }
    }

    /// Converts a tick of the game's counter to the demo's tick; `None` if that is out of range.
    #[inline]
    fn demo_tick(&self, tick: u64) -> Option<u64> {
        self.tick_shift.map_or(self.tick.checked_add(1), |shift| (i128::from(tick) + shift).try_into().ok())
    }

    #[inline]
    fn is_ahead(&self, tick: u64) -> bool {
        tick > self.tick || self.opened.is_none()
    }

    /// Begins the first tick, and moves what was recorded or refused before it onto that tick.
    #[cold]
    fn begin(&mut self, tick: u64) {
        for row in &mut self.batch.entries.rows {
            row.tick = tick;
        }
        let refused = self.batch.refused.and_then(|gap| gap.records());
        self.batch.refused = refused.map(|count| Gap::new(tick..=tick, count, GapCause::Refused));
        self.open_first_chunk(tick);
    }

    /// Reads the wall clock as `next` begins. Closes the chunk if it is complete, or if the time must be stored.
    #[cold]
    fn check_clock(&mut self, next: u64, chunk_is_complete: bool) {
        let stores_time = self.clock.check(next);
        self.note_clock_reading();
        if chunk_is_complete || stores_time {
            self.close_chunk(Some(next));
            self.batch.stores_time |= stores_time;
        }
    }

    /// Handles a tick that is not ahead of the current one. A keyframe that comes with it is too late.
    #[cold]
    fn keep_tick(&mut self, given: u64, keyframe: Option<Keyframe>) {
        if self.demo_tick(given) != Some(self.tick) {
            self.notices.add(Notice::BackwardTick { count: 1, given, tick: self.tick });
        }
        if let Some(keyframe) = keyframe {
            self.refuse_keyframe(&keyframe, Refusal::Late);
            self.request_keyframe();
        }
    }

    /// Why a keyframe for the next tick must be refused; `None` if it can be taken.
    #[cold]
    fn keyframe_refusal(&self, keyframe: &Keyframe) -> Option<Refusal> {
        keyframe.refusal(self.channels.recorder, self.shared.settings.keyframe_bytes_max).or_else(|| {
            // A keyframe starts a chunk, except that what was recorded before the first tick is in that chunk already.
            let earlier: &[_] = if self.opened.is_none() { &self.batch.entries.rows } else { &[] };
            (!self.channels.fit_one_chunk(keyframe.parts.rows.iter().chain(earlier))).then_some(Refusal::TooManyInUse)
        })
    }

    #[cold]
    fn take_keyframe(&mut self, keyframe: Keyframe, refusal: Option<Refusal>, took: Duration) {
        self.schedule.offered(self.tick);
        self.shared.wants_keyframe.store(false, Relaxed);
        if let Some(reason) = refusal {
            return self.refuse_keyframe(&keyframe, reason);
        }
        self.clock.note_segment();
        self.has_large_keyframe = keyframe.parts.bytes.len() >= PATCHED_KEYFRAME_BYTES_MIN;
        self.stats.add_keyframe(keyframe.parts.bytes.len(), took);
        let reset = self.schedule.take_reset() || keyframe.reset;
        self.batch.keyframe = Some((if reset { KeyframeKind::Reset } else { KeyframeKind::Plain }, keyframe.parts));
        self.channels.admit_keyframe(&mut self.batch);
    }

    fn refuse_keyframe(&mut self, keyframe: &Keyframe, reason: Refusal) {
        self.notices.add(Notice::KeyframesRefused { count: 1, tick: self.tick, reason });
        // Only a reset keyframe holds information that the records lack, so only its loss is a gap. A reset that was
        // due and came late is still due on the next tick.
        if keyframe.reset || (reason != Refusal::Late && self.schedule.take_reset()) {
            self.note_refused(keyframe.offered);
            self.schedule.request(u64::MAX, true);
        }
    }
}
