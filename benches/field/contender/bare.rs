//! The two baselines that are no container.

use std::hint::black_box;

use zstd::bulk::Compressor;

use super::Recording;
use crate::{Outcome, input::Tick};

const KEYFRAME_CHANNEL: u16 = 0xFFFF;

/// Rows of tick, channel, length and payload through zstd level 3, a second at a time.
pub struct Plain {
    compressor: Compressor<'static>,
    rows: Vec<u8>,
    file: Vec<u8>,
}

impl Plain {
    pub fn start() -> Outcome<Self> {
        Ok(Self { compressor: Compressor::new(3)?, rows: Vec::new(), file: Vec::new() })
    }

    fn flush(&mut self) -> Outcome {
        self.file.extend(self.compressor.compress(&self.rows)?);
        self.rows.clear();
        Ok(())
    }
}

impl Recording for Plain {
    fn tick(&mut self, tick: &Tick) -> Outcome {
        if tick.begins_second {
            self.flush()?;
        }
        for entry in tick.entries {
            let channel = if entry.keyframe { KEYFRAME_CHANNEL } else { entry.channel as u16 };
            self.rows.extend((entry.tick as u32).to_le_bytes());
            self.rows.extend(channel.to_le_bytes());
            self.rows.extend((entry.payload.len() as u32).to_le_bytes());
            self.rows.extend_from_slice(&entry.payload);
        }
        Ok(())
    }

    fn finish(&mut self) -> Outcome {
        self.flush()
    }

    fn into_file(self: Box<Self>) -> Vec<u8> {
        self.file
    }
}

/// The floor: payloads are copied into one buffer, which is reused each second, and go nowhere.
#[derive(Default)]
pub struct Memcpy(Vec<u8>);

impl Recording for Memcpy {
    fn tick(&mut self, tick: &Tick) -> Outcome {
        if tick.begins_second {
            self.0.clear();
        }
        tick.entries.iter().for_each(|entry| self.0.extend_from_slice(&entry.payload));
        black_box(&mut self.0);
        Ok(())
    }

    fn finish(&mut self) -> Outcome {
        Ok(())
    }

    fn into_file(self: Box<Self>) -> Vec<u8> {
        Vec::new()
    }
}
