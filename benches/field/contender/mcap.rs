//! The `mcap` crate, flushed each second of game time so that a crash loses as little as with tickreel.

use std::{
    collections::BTreeMap,
    io::Cursor,
    ops::Range,
    thread::{self, JoinHandle},
};

use crossbeam_channel::{Receiver, Sender, bounded};
use mcap::{WriteOptions, Writer, records::MessageHeader};
use tickreel_suite::Trace;

use super::Recording;
use crate::{Outcome, input::Tick};

/// Ticks that may wait for the writer's thread: a minute at 64 Hz.
const QUEUE_TICKS: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Setup {
    Default,
    /// No message index.
    Lean,
    /// Lean, and without the zstd worker threads that the crate starts by default: a second is too little to share out.
    Tuned,
}

impl Setup {
    pub fn name(self) -> &'static str {
        match self {
            Self::Default => "MCAP",
            Self::Lean => "MCAP lean",
            Self::Tuned => "MCAP tuned",
        }
    }

    fn options(self) -> WriteOptions {
        match self {
            Self::Default => WriteOptions::new(),
            Self::Lean => WriteOptions::new().emit_message_indexes(false),
            Self::Tuned => Self::Lean.options().compression_threads(0),
        }
    }
}

pub struct Inline {
    writer: Writer<Cursor<Vec<u8>>>,
    channels: Vec<u16>,
}

impl Inline {
    pub fn start(setup: Setup, trace: &Trace) -> Outcome<Self> {
        let mut writer = setup.options().create(Cursor::new(Vec::new()))?;
        let channels = trace.channels.iter().map(|name| writer.add_channel(0, name, "", &BTreeMap::new()));
        let channels = channels.collect::<Result<_, _>>()?;
        Ok(Self { writer, channels })
    }

    fn write<'a>(&mut self, tick: u64, flush: bool, messages: impl Iterator<Item = (usize, &'a [u8])>) -> Outcome {
        if flush {
            self.writer.flush()?;
        }
        for (channel, payload) in messages {
            // Ticks for times and no sequence number: nanoseconds and counts would compress worse.
            let header =
                MessageHeader { channel_id: self.channels[channel], sequence: 0, log_time: tick, publish_time: tick };
            self.writer.write_to_known_channel(&header, payload)?;
        }
        Ok(())
    }
}

impl Recording for Inline {
    fn tick(&mut self, tick: &Tick) -> Outcome {
        self.write(tick.number, tick.begins_second, tick.entries.iter().map(|entry| (entry.channel, &*entry.payload)))
    }

    fn finish(&mut self) -> Outcome {
        self.writer.finish()?;
        Ok(())
    }

    fn into_file(self: Box<Self>) -> Vec<u8> {
        self.writer.into_inner().into_inner()
    }
}

/// One tick on its way to the writer's thread.
#[derive(Default)]
struct Parcel {
    tick: u64,
    begins_second: bool,
    /// Each message's channel, and where it lies in `bytes`.
    messages: Vec<(usize, Range<usize>)>,
    bytes: Vec<u8>,
}

/// The writer on a thread of its own. The game sends once a tick, in buffers that come back, so it seldom allocates.
pub struct BehindChannel {
    /// `None` once finished.
    running: Option<(Sender<Parcel>, JoinHandle<Outcome<Vec<u8>>>)>,
    spares: Receiver<Parcel>,
    file: Vec<u8>,
}

impl BehindChannel {
    pub fn start(setup: Setup, trace: &Trace) -> Outcome<Self> {
        let mut inline = Box::new(Inline::start(setup, trace)?);
        let (sender, parcels) = bounded::<Parcel>(QUEUE_TICKS);
        let (give_back, spares) = bounded(QUEUE_TICKS);
        let thread = thread::spawn(move || {
            for mut parcel in parcels {
                let messages = parcel.messages.drain(..).map(|(channel, range)| (channel, &parcel.bytes[range]));
                inline.write(parcel.tick, parcel.begins_second, messages)?;
                parcel.bytes.clear();
                let _ = give_back.try_send(parcel);
            }
            inline.finish()?;
            Ok(inline.into_file())
        });
        Ok(Self { running: Some((sender, thread)), spares, file: Vec::new() })
    }
}

impl Recording for BehindChannel {
    fn tick(&mut self, tick: &Tick) -> Outcome {
        let mut parcel = self.spares.try_recv().unwrap_or_default();
        (parcel.tick, parcel.begins_second) = (tick.number, tick.begins_second);
        for entry in tick.entries {
            let start = parcel.bytes.len();
            parcel.bytes.extend_from_slice(&entry.payload);
            parcel.messages.push((entry.channel, start..parcel.bytes.len()));
        }
        let (sender, _) = self.running.as_ref().ok_or("it has finished")?;
        sender.send(parcel).map_err(|_| "MCAP's thread has ended".into())
    }

    fn finish(&mut self) -> Outcome {
        let (sender, thread) = self.running.take().ok_or("it has finished")?;
        drop(sender);
        self.file = thread.join().map_err(|_| "MCAP's thread panicked")??;
        Ok(())
    }

    fn into_file(self: Box<Self>) -> Vec<u8> {
        self.file
    }
}
