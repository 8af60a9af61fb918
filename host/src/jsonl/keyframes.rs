//! When to ask the server for a keyframe, and what to do with one that comes late or broken.

use std::time::{Duration, Instant};

use super::{feed::Feed, parse::RecordLine};
use crate::Host;

pub(super) struct Keyframes {
    /// A request has gone out, and nothing has answered it.
    is_asked: bool,
    /// The tick of the last late keyframe, whose further parts must not ask again.
    late_tick: Option<u64>,
    /// A part is missing from the keyframe of this tick or, without one, of whichever tick the next part names.
    broken: Option<Option<u64>>,
    /// Making a keyframe may hitch the game, so one that breaks every time is asked for only this often.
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

    /// Whether to send a request now.
    pub fn asks(&mut self, host: &Host, feed: &Feed) -> bool {
        let asks = !self.is_asked
            && feed.open_tick().is_some_and(|tick| host.keyframe_due(tick))
            && self.broke_at.is_none_or(|broke_at| broke_at.elapsed() >= self.interval);
        self.is_asked |= asks;
        asks
    }

    /// A part has come in time. Says whether it is wanted: part of a state is a wrong state.
    pub fn accepts(&mut self, part: &RecordLine<'_>) -> bool {
        self.is_asked = false;
        let tick = self.broken.as_mut().map(|tick| *tick.get_or_insert(part.tick));
        if tick != Some(part.tick) {
            self.broken = None;
        }
        self.broken.is_none()
    }

    /// A line has come that is no part, so the keyframe before it is over.
    pub fn end(&mut self) {
        self.broken = None;
    }

    pub fn came_late(&mut self, host: &mut Host, part: &RecordLine<'_>) {
        if self.late_tick.replace(part.tick) != Some(part.tick) {
            self.is_asked = false;
        }
        if let Some(recorder) = host.recorder_mut() {
            if part.reset { recorder.request_reset() } else { recorder.request_keyframe() }
        }
    }

    /// A line that is, or may be, a part has been skipped.
    pub fn broke(&mut self, host: &mut Host, feed: &mut Feed) {
        self.broken = Some(feed.drop_keyframe().or(self.broken.flatten()));
        (self.is_asked, self.broke_at) = (false, Some(Instant::now()));
        // It may have been a reset, and a needless one does no harm.
        host.recorder_mut().into_iter().for_each(|recorder| recorder.request_reset());
    }
}

/// Whether a line that cannot be read looks like a keyframe's part.
pub(super) fn may_be_part(line: &[u8]) -> bool {
    const FIELD: &[u8] = b"\"keyframe\"";
    line.windows(FIELD.len()).any(|window| window.eq_ignore_ascii_case(FIELD))
}
