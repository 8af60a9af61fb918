//! Repeats an import's outline as a host would, so that a cut or a later part of the demo has it too.

use tickreel_recorder::{ChannelId, ChannelSpec, Encoding, Keyframe, Outline, Recorder};

use super::parse::RecordLine;
use crate::host::REPEAT_INTERVAL;

#[derive(Default)]
pub(super) struct RepeatedOutline {
    current: Option<(ChannelId, Outline)>,
    /// The last map that the input named; `None` while it is the header's.
    map: Option<Vec<u8>>,
    /// The tick on which the outline was last recorded.
    recorded_tick: Option<u64>,
}

impl RepeatedOutline {
    /// Records an outline now or, before the first tick, when that begins.
    pub fn set(&mut self, recorder: &mut Recorder, outline: Outline) -> Result<(), String> {
        let channel = recorder.hosts_channel(ChannelSpec::outline()).map_err(|error| error.to_string())?;
        self.current = Some((channel, outline));
        self.recorded_tick = None;
        self.record_if_due(recorder);
        Ok(())
    }

    /// Forgets the outline if this record names another map.
    pub fn see(&mut self, recorder: &Recorder, record: &RecordLine<'_>) {
        if record.channel == "map" && record.encoding == Encoding::Text {
            if self.map.as_deref().unwrap_or(recorder.header().map().as_bytes()) != record.payload {
                self.current = None;
            }
            self.map = Some(record.payload.into());
        }
    }

    pub fn add_to(&self, keyframe: &mut Keyframe) {
        if let Some((channel, outline)) = &self.current {
            keyframe.put_value(*channel, outline);
        }
    }

    /// Records the outline if it is new or, for input without keyframes, if it is time to repeat it.
    pub fn record_if_due(&mut self, recorder: &mut Recorder) {
        let Some(((channel, outline), tick)) = self.current.as_ref().zip(recorder.tick()) else { return };
        let interval = recorder.header().tick_rate().ticks_in(REPEAT_INTERVAL);
        if self.recorded_tick.is_none_or(|last| tick - last >= interval && recorder.stats().keyframes() == 0) {
            recorder.record_value(*channel, outline);
            self.recorded_tick = Some(tick);
        }
    }
}
