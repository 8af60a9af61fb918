//! When to ask the server for a keyframe, and what to do with one that comes late or broken.

use std::time::{Duration, Instant};

use super::{feed::Feed, sink::Sink};
use crate::Host;

pub(super) struct Keyframes {
    /// Whether a request has been sent and no keyframe part has come since.
    is_asked: bool,
    /// The tick of the last late keyframe, whose further parts must not ask again.
    late_tick: Option<u64>,
    /// Set while a keyframe lacks a part. It holds that keyframe's tick, or `None` if the first part was lost, so that
    /// the next part will name the tick.
    broken: Option<Option<u64>>,
    /// Making a keyframe may hitch the game, so after a broken one, the next is asked for only after this time.
    interval: Duration,
    broke_at: Option<Instant>,
}

impl Keyframes {
    pub fn new(interval: Duration) -> Self {
        Self { is_asked: false, late_tick: None, broken: None, interval, broke_at: None }
    }

    pub fn begin_again(&mut self) {
        *self = Self::new(self.interval);
    }

    /// Whether to send a request now. If so, the request counts as sent.
    pub fn take_request(&mut self, host: &Host, feed: &Feed) -> bool {
        let is_wanted = !self.is_asked && feed.open_tick().is_some_and(|tick| self.is_due(host, tick));
        self.is_asked |= is_wanted;
        is_wanted
    }

    /// Whether the server should give a keyframe on `tick`.
    #[inline]
    pub fn is_due(&self, host: &Host, tick: u64) -> bool {
        host.keyframe_due(tick) && self.broke_at.is_none_or(|broke_at| broke_at.elapsed() >= self.interval)
    }

    /// Notes a part that came in time, and says whether to keep it. The other parts of a broken keyframe are dropped,
    /// since an incomplete state is a wrong state.
    pub fn note_part(&mut self, tick: u64) -> bool {
        self.is_asked = false;
        let broken_tick = self.broken.as_mut().map(|broken_tick| *broken_tick.get_or_insert(tick));
        if broken_tick != Some(tick) {
            self.broken = None;
        }
        self.broken.is_none()
    }

    /// Notes a line that is no keyframe part, or a new tick, which ends the keyframe before it.
    #[inline]
    pub fn note_other_line(&mut self) {
        self.broken = None;
    }

    /// Notes a part for a tick that has already begun, and makes another keyframe due.
    pub fn note_late_part(&mut self, host: &mut Host, tick: u64, is_reset: bool) {
        if self.late_tick.replace(tick) != Some(tick) {
            self.is_asked = false;
        }
        if let Some(recorder) = host.recorder_mut() {
            if is_reset { recorder.request_reset() } else { recorder.request_keyframe() }
        }
    }

    /// Notes that a line which is, or may be, a keyframe part was skipped, and drops that keyframe.
    pub fn note_skipped_part(&mut self, sink: &mut impl Sink, feed: &mut Feed) {
        self.broken = Some(feed.drop_keyframe(sink).or(self.broken.flatten()));
        self.is_asked = false;
        self.broke_at = Some(Instant::now());
        // The lost keyframe may have been a reset, and a needless reset does no harm.
        if let Some(recorder) = sink.recorder() {
            recorder.request_reset();
        }
    }
}

/// Whether a line that cannot be read looks like a keyframe's part.
pub(super) fn may_be_part(line: &[u8]) -> bool {
    const FIELD: &[u8] = b"\"keyframe\"";
    line.windows(FIELD.len()).any(|window| window.eq_ignore_ascii_case(FIELD))
}
