//! The calls with which a game in the same process skips JSON for what it records on every tick. They share the
//! session's current tick with its lines, so the two can be mixed. Only an error allocates.

use tickreel_recorder::{ChannelId, Position, Recorder, Refusal};

use super::{Client, Session};
use crate::jsonl::{
    LINE_BYTES_MAX, TICK_MAX,
    leap::Decision,
    loss::Loss,
    parse::{Line, parse},
    split::too_long,
};

/// Why a direct call was not carried out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutOfOrder {
    /// No `header` line has begun a recording.
    NoHeader,
    /// No tick has been named since the header.
    NoTick,
    /// A keyframe part came after something else was recorded on its tick.
    LatePart,
}

impl<C: Client> Session<C> {
    /// The recorder, to declare a channel on. Its ticks belong to the session.
    pub fn recorder_mut(&mut self) -> Option<&mut Recorder> {
        self.sink.host.recorder_mut()
    }

    /// Acts on one whole line, which may hold line feeds. If it is skipped, the error says why, as its answer does.
    pub fn send(&mut self, number: u64, text: &[u8]) -> Result<(), String> {
        let text = if text.len() <= LINE_BYTES_MAX { Ok(text) } else { Err(too_long()) };
        self.line(number, text.clone());
        // A `tick` line counts as a call of `tick`. If it were held back, the direct calls after it would overtake it.
        if self.leaps.is_holding()
            && let Ok(text) = text
            && let Ok(Line::Tick(tick @ ..=TICK_MAX)) = parse(text, &mut Vec::new())
        {
            self.settle_leap(tick);
        }
        self.last_skipped.take().filter(|(skipped, _)| *skipped == number).map_or(Ok(()), |(_, cause)| Err(cause))
    }

    /// Names the next tick, which is at most [`TICK_MAX`], and says whether a keyframe is due on it.
    #[inline]
    pub fn tick(&mut self, tick: u64) -> Result<bool, OutOfOrder> {
        if !self.sink.host.is_recording() {
            return Err(OutOfOrder::NoHeader);
        }
        if self.leaps.is_holding() {
            self.settle_leap(tick);
        }
        if self.feed.current() != Some(tick) {
            self.keyframes.note_other_line();
        }
        self.feed.hold(&mut self.sink, tick);
        Ok(self.feed.open_tick() == Some(tick) && self.keyframes.is_due(&self.sink.host, tick))
    }

    /// Reports a tick that the caller had to refuse, since it is over [`TICK_MAX`].
    #[cold]
    pub fn note_wild_tick(&self, tick: u64) {
        self.sink.host.report_wild_tick(tick);
    }

    /// Decides on the lines that wait for the next tick. The game's own tick is never doubted, so none wait afterwards.
    #[cold]
    fn settle_leap(&mut self, tick: u64) {
        let Some((current, recorder)) = self.feed.current().zip(self.sink.host.recorder()) else { return };
        match self.leaps.judge(0, b"", &Line::Tick(tick), current, recorder.header().tick_rate()) {
            Decision::Stray(held) => self.take_held(held, true),
            Decision::Leap(held) => self.take_held(held, false),
            Decision::Pass | Decision::Hold => {}
        }
        if let Some(held) = self.leaps.finish() {
            self.take_held(held, false);
        }
    }

    /// Adds a part to the current tick's keyframe. A part that is `None` could not be made, and costs the whole keyframe.
    pub fn keyframe_part(&mut self, part: Option<(ChannelId, &[u8])>, is_reset: bool) -> Result<(), OutOfOrder> {
        let tick = self.current_tick()?;
        if self.feed.has_begun(tick) {
            self.keyframes.note_late_part(&mut self.sink.host, tick, is_reset);
            // Parts that came in time are recorded already, and a seek to them would give half a state.
            if is_reset || self.feed.has_begun_with_keyframe() {
                self.feed.note_loss(&mut self.sink, Loss::UNKNOWN);
            }
            return Err(OutOfOrder::LatePart);
        }
        if !self.keyframes.note_part(tick) {
            // A skipped line has cost this keyframe. Only a reset holds what the records lack.
            if is_reset {
                self.feed.note_loss(&mut self.sink, Loss::UNKNOWN);
            }
        } else if let Some(keyframe) = self.feed.held_keyframe(&mut self.sink, is_reset) {
            match part {
                Some((channel, state)) => keyframe.put(channel, state),
                None => keyframe.note_lost_part(Refusal::InvalidInput),
            }
        }
        Ok(())
    }

    /// Records a payload on the current tick.
    #[inline]
    pub fn record(&mut self, channel: ChannelId, payload: &[u8]) -> Result<(), OutOfOrder> {
        self.ticking_recorder().map(|recorder| recorder.record(channel, payload))
    }

    /// Records where everyone is on the current tick.
    pub fn record_positions<'a>(
        &mut self,
        channel: ChannelId,
        positions: impl IntoIterator<Item = Position<'a>>,
    ) -> Result<(), OutOfOrder> {
        self.ticking_recorder().map(|recorder| recorder.record_positions(channel, positions))
    }

    /// Notes a gap for a record of the current tick that the caller had to refuse, so that the demo does not pass for
    /// complete.
    #[cold]
    #[inline(never)]
    pub fn note_lost_record(&mut self) {
        if let Ok(recorder) = self.ticking_recorder() {
            recorder.note_lost_record(Refusal::InvalidInput);
        }
    }

    /// The recorder, with the current tick begun on it. Without a current tick, the caller's record is noted as lost.
    #[inline]
    fn ticking_recorder(&mut self) -> Result<&mut Recorder, OutOfOrder> {
        if !self.feed.is_recording_tick() {
            self.begin_current_tick()?;
        }
        self.sink.host.recorder_mut().ok_or(OutOfOrder::NoHeader)
    }

    #[inline(never)]
    fn begin_current_tick(&mut self) -> Result<(), OutOfOrder> {
        self.current_tick().inspect_err(|_| self.feed.note_loss(&mut self.sink, Loss::UNKNOWN))?;
        self.feed.begin_held_tick(&mut self.sink);
        Ok(())
    }

    fn current_tick(&self) -> Result<u64, OutOfOrder> {
        if self.sink.host.is_recording() {
            self.feed.current().ok_or(OutOfOrder::NoTick)
        } else {
            Err(OutOfOrder::NoHeader)
        }
    }
}
