//! tickreel.

use tickreel_recorder::{ChannelId, Recorder, RecorderBuilder};
use tickreel_suite::{Memory, Trace};

use super::Recording;
use crate::{Outcome, input::Tick};

const PATH: &str = "match.reel";

pub struct Reel {
    /// `None` once finished.
    recorder: Option<Recorder>,
    channels: Vec<ChannelId>,
    memory: Memory,
}

impl Reel {
    pub fn in_memory(builder: RecorderBuilder, trace: &Trace) -> Outcome<Self> {
        let memory = Memory::default();
        let mut recorder = builder.storage(memory.clone()).file(PATH).start()?;
        let channels = Self::declare(&mut recorder, trace)?;
        Ok(Self { recorder: Some(recorder), channels, memory })
    }

    pub fn declare(recorder: &mut Recorder, trace: &Trace) -> Outcome<Vec<ChannelId>> {
        trace.channels.iter().map(|name| Ok(recorder.channel(name.as_str())?)).collect()
    }

    /// Gives the trace's own keyframes, due or not, so that every contender stores the same.
    #[inline]
    pub fn feed(recorder: &mut Recorder, channels: &[ChannelId], tick: &Tick) {
        if tick.keyframe.is_empty() {
            recorder.advance_with(tick.number, None);
        } else {
            let mut keyframe = recorder.new_keyframe();
            tick.keyframe.iter().for_each(|part| keyframe.put(channels[part.channel], &part.payload));
            recorder.advance_with(tick.number, Some(keyframe));
        }
        tick.records.iter().for_each(|record| recorder.record(channels[record.channel], &record.payload));
    }
}

impl Recording for Reel {
    fn tick(&mut self, tick: &Tick) -> Outcome {
        Self::feed(self.recorder.as_mut().ok_or("it has finished")?, &self.channels, tick);
        Ok(())
    }

    fn finish(&mut self) -> Outcome {
        let recorder = self.recorder.take().ok_or("it has finished")?;
        let lost = recorder.stats().records_lost();
        recorder.finish().wait()?;
        if lost > 0 { Err(format!("tickreel lost {lost} records").into()) } else { Ok(()) }
    }

    fn into_file(self: Box<Self>) -> Vec<u8> {
        self.memory.bytes(PATH)
    }
}
