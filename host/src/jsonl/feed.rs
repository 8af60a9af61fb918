//! Turns records, keyframe parts, marks and ticks into calls on a recorder.
//!
//! The recorder answers bad input with a gap, as a live game needs. Here a line is checked in full before any of it is
//! recorded, so that the caller can name the fault: an import stops at it, and a session notes a gap.
//!
//! The recorder takes a keyframe only as a tick begins, and the input gives a keyframe as several lines. So a tick that
//! is named by a `tick` line or a keyframe part is held back, and collects parts. It begins on the recorder once one of
//! its records or marks comes, or another tick is named.

use std::mem;

use tickreel_recorder::{Keyframe, Recorder, Refusal, limits};

use super::{
    channels::{Channels, KeyframeChannels},
    fields::check_length,
    loss::Loss,
    parse::{Line, RecordLine},
    sink::Sink,
};
use crate::host::TICK_MAX;

/// How many ticks ahead of the current one a skipped line may put its gap: about a second at the usual rates.
const LOSS_AHEAD_MAX: u64 = 64;

/// Feeds one recording. All ticks here are as the input counts them.
#[derive(Default)]
pub(super) struct Feed {
    channels: Channels,
    /// The last tick that was begun on the sink.
    begun: Option<u64>,
    /// Whether that tick was begun with a keyframe.
    begun_has_keyframe: bool,
    next: Option<NextTick>,
}

/// A tick that the input has named and the recorder has not begun, with the keyframe parts that came for it so far.
struct NextTick {
    tick: u64,
    keyframe: Option<Keyframe>,
    parts: usize,
    bytes: usize,
    channels: KeyframeChannels,
    is_reset: bool,
    /// How many of the tick's lines were skipped. The recorder can note their gap only once it has begun the tick.
    lost_lines: u32,
}

impl Feed {
    pub fn new(channels: Channels) -> Self {
        Self { channels, ..Self::default() }
    }

    pub fn channels(&self) -> &Channels {
        &self.channels
    }

    /// A warning about the line that was last taken.
    pub fn take_warning(&mut self) -> Option<String> {
        self.channels.take_warning()
    }

    /// Records one line, or says what is wrong with it and records none of it. Other types are up to the caller.
    pub fn take<S: Sink>(&mut self, sink: &mut S, number: u64, line: &Line<'_>) -> Result<(), String> {
        self.channels.forget_idle(sink, number, self.next.as_ref().and_then(|next| next.channels.first_line()));
        match line {
            Line::Blank | Line::Other(..) => {}
            Line::Record(part) if part.keyframe => self.keyframe_part(sink, number, part)?,
            Line::Record(record) => self.record(sink, number, record)?,
            Line::Mark { tick, mark, .. } => {
                self.check_order::<S>(*tick)?;
                check_length("the audience's label", mark.audience().label(), limits::AUDIENCE_BYTES)?;
                self.begin(sink, *tick);
                if let Some(recorder) = sink.recorder() {
                    recorder.mark(mark);
                }
            }
            Line::Tick(tick) => {
                self.check_order::<S>(*tick)?;
                self.hold(sink, *tick);
            }
        }
        Ok(())
    }

    /// Notes a gap: on the lost line's own tick if that can come next, and otherwise on the current tick.
    pub fn note_loss<S: Sink>(&mut self, sink: &mut S, loss: Loss) {
        // A bad line's tick may be wrong too. If it were far ahead, the next good line would count as a restart.
        let is_near = |tick: &u64| {
            self.current().and_then(|now| tick.checked_sub(now)).is_some_and(|ahead| ahead <= LOSS_AHEAD_MAX)
        };
        if let Some(tick) = loss.tick.filter(|tick| is_near(tick) && self.check_order::<S>(*tick).is_ok()) {
            self.begin(sink, tick);
        }
        if let Some(next) = &mut self.next {
            next.lost_lines = next.lost_lines.saturating_add(1);
        } else if let Some(recorder) = sink.recorder() {
            recorder.note_lost_record(Refusal::InvalidInput);
        }
    }

    /// Makes `tick` the input's current one, and holds it back for its keyframe, unless it has begun.
    #[inline]
    pub fn hold(&mut self, sink: &mut impl Sink, tick: u64) {
        if !self.has_begun(tick) {
            self.next = Some(self.take_next(sink, tick));
        }
    }

    /// The keyframe of the tick that is held back, to add a part to; `None` if no tick is held back.
    pub fn held_keyframe(&mut self, sink: &mut impl Sink, is_reset: bool) -> Option<&mut Keyframe> {
        let next = self.next.as_mut()?;
        let keyframe =
            next.keyframe.get_or_insert_with(|| sink.recorder().map(Recorder::new_keyframe).unwrap_or_default());
        if is_reset {
            next.is_reset = true;
            keyframe.set_reset();
        }
        Some(keyframe)
    }

    /// Makes `tick` the sink's current one.
    pub fn begin(&mut self, sink: &mut impl Sink, tick: u64) {
        if !self.has_begun(tick) {
            self.hold(sink, tick);
            self.begin_held_tick(sink);
        }
    }

    /// Begins the tick that is held back, if there is one.
    pub fn begin_held_tick(&mut self, sink: &mut impl Sink) {
        if let Some(next) = self.next.take() {
            self.begun_has_keyframe = next.keyframe.is_some();
            sink.advance_with(next.tick, next.keyframe);
            self.begun = Some(next.tick);
            if next.lost_lines > 0
                && let Some(recorder) = sink.recorder()
            {
                recorder.note_lost_records(next.lost_lines, Refusal::InvalidInput);
            }
        }
    }

    /// Whether `tick` is the current one, and past the point where it takes a keyframe.
    #[inline]
    pub fn has_begun(&self, tick: u64) -> bool {
        self.next.is_none() && self.begun == Some(tick)
    }

    /// Whether the last tick that was begun on the sink had a keyframe.
    pub fn has_begun_with_keyframe(&self) -> bool {
        self.begun_has_keyframe
    }

    /// Whether there is a current tick, and it has begun on the sink.
    #[inline]
    pub fn is_recording_tick(&self) -> bool {
        self.next.is_none() && self.begun.is_some()
    }

    fn record<S: Sink>(&mut self, sink: &mut S, number: u64, record: &RecordLine<'_>) -> Result<(), String> {
        self.check_order::<S>(record.tick)?;
        if record.payload.len() > limits::RECORD_BYTES {
            let (bytes, mib) = (record.payload.len(), limits::RECORD_BYTES >> 20);
            return Err(format!("the record has {bytes} bytes, over the limit of {mib} MiB"));
        }
        let channel = self.channels.id(sink, record, number)?;
        self.begin(sink, record.tick);
        match (sink.recorder(), &record.positions) {
            (Some(recorder), Some(positions)) => recorder.record_listed_positions(channel, positions),
            (Some(recorder), None) => recorder.record(channel, record.payload),
            (None, _) => {}
        }
        Ok(())
    }

    fn keyframe_part<S: Sink>(&mut self, sink: &mut S, number: u64, part: &RecordLine<'_>) -> Result<(), String> {
        let tick = part.tick;
        self.check_order::<S>(tick)?;
        if self.has_begun(tick) {
            return Err(format!("a keyframe must come before the records and marks of its tick, {tick}"));
        }
        let so_far = self.next.as_ref().filter(|next| next.tick == tick);
        let (parts, bytes) = so_far.map_or((0, 0), |next| (next.parts, next.bytes));
        let (parts, bytes) = (parts + 1, bytes + part.payload.len());
        if bytes > limits::KEYFRAME_BYTES {
            return Err(format!(
                "the keyframe has {bytes} bytes, over the limit of {} MiB",
                limits::KEYFRAME_BYTES >> 20
            ));
        }
        if parts > limits::KEYFRAME_PARTS {
            return Err(format!("the keyframe is over the limit of {} parts", limits::KEYFRAME_PARTS));
        }
        let channel = self.channels.id(sink, part, number)?;
        let audience = self.channels.audience(&part.channel);
        so_far.map_or(Ok(()), |next| next.channels.check_room(channel, &audience))?;
        let mut next = NextTick { parts, bytes, ..self.take_next(sink, tick) };
        next.channels.add(channel, audience, number);
        self.next = Some(next);
        if let Some(keyframe) = self.held_keyframe(sink, part.reset) {
            keyframe.put(channel, part.payload);
        }
        Ok(())
    }

    /// Whether `tick` is lower than the last one that the input named.
    pub fn is_past(&self, tick: u64) -> bool {
        self.current().is_some_and(|current| tick < current)
    }

    /// The last tick that the input named.
    pub fn current(&self) -> Option<u64> {
        self.next.as_ref().map(|next| next.tick).or(self.begun)
    }

    /// Fails if the sink cannot take `tick` next.
    pub fn check_order<S: Sink>(&self, tick: u64) -> Result<(), String> {
        match self.current() {
            _ if S::TAKES_RESTARTS && tick > TICK_MAX => Err(format!("the tick {tick} is over {TICK_MAX}")),
            Some(current) if tick < current && !S::TAKES_RESTARTS => {
                Err(format!("the tick goes backward, from {current} to {tick}"))
            }
            _ => Ok(()),
        }
    }

    /// Takes what is held back for `tick`. If another tick is held back, that one is complete and is begun first.
    fn take_next(&mut self, sink: &mut impl Sink, tick: u64) -> NextTick {
        if self.next.as_ref().is_some_and(|next| next.tick != tick) {
            self.begin_held_tick(sink);
        }
        self.next.take().unwrap_or_else(|| NextTick {
            tick,
            keyframe: None,
            parts: 0,
            bytes: 0,
            channels: KeyframeChannels::default(),
            is_reset: false,
            lost_lines: 0,
        })
    }

    /// The first tick that could still get a keyframe; `None` while one is being given.
    #[inline]
    pub fn open_tick(&self) -> Option<u64> {
        match &self.next {
            Some(next) => next.keyframe.is_none().then_some(next.tick),
            None => Some(self.begun.map_or(0, |tick| tick.saturating_add(1))),
        }
    }

    /// Forgets the parts of the keyframe that is being given, and says which tick it was for. A reset keyframe holds
    /// what the records lack, so dropping one is a gap.
    pub fn drop_keyframe(&mut self, sink: &mut impl Sink) -> Option<u64> {
        if self.next.as_mut().is_some_and(|next| mem::take(&mut next.is_reset)) {
            self.note_loss(sink, Loss::UNKNOWN);
        }
        let next = self.next.as_mut()?;
        next.parts = 0;
        next.bytes = 0;
        next.channels = KeyframeChannels::default();
        next.keyframe.take().map(|_| next.tick)
    }
}
