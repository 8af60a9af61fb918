//! Turns lines into calls on the recorder.
//!
//! The recorder answers bad input with a gap, as a live game needs. Here a line is checked in full before any of it
//! is recorded, so that what precedes a bad one is a whole demo.

use std::{collections::HashSet, mem, time::Duration};

use tickreel_recorder::{Error, Evidence, Keyframe, Notice, Recorder, limits};

use super::channels::Channels;
use crate::{
    console,
    jsonl::{self, Line, RecordLine},
};

const SKIPPED_TYPES_MAX: usize = 16;

pub struct Feed {
    recorder: Recorder,
    channels: Channels,
    next: Option<NextTick>,
    skipped_types: HashSet<String>,
    payload: Vec<u8>,
}

/// A tick that the input has named and the recorder has not begun, because it takes a keyframe only at the beginning.
struct NextTick {
    tick: u64,
    keyframe: Option<Keyframe>,
    parts: usize,
    bytes: usize,
}

impl Feed {
    pub fn new(recorder: Recorder, channels: Channels) -> Self {
        Self { recorder, channels, next: None, skipped_types: HashSet::new(), payload: Vec::new() }
    }

    /// Records one line, or says what is wrong with it and records none of it.
    pub fn line(&mut self, number: u64, line: &[u8]) -> Result<(), String> {
        let mut payload = mem::take(&mut self.payload);
        match jsonl::parse(line, &mut payload)? {
            Line::Blank => {}
            Line::Record(part) if part.keyframe => self.keyframe_part(number, &part)?,
            Line::Record(record) => self.record(number, &record)?,
            Line::Mark(tick, mark) => {
                self.check_order(tick)?;
                self.channels.admit(mark.audience())?;
                self.begin(tick);
                self.recorder.mark(&mark);
            }
            Line::Tick(tick) => {
                self.check_order(tick)?;
                if self.recorder.tick() != Some(tick) {
                    self.next = Some(self.take_next(tick));
                }
            }
            Line::Other(name) => self.skip(number, name),
        }
        self.payload = payload;
        Ok(())
    }

    /// Writes out a chunk that has been open for `age`, and passes notices on. False once the output has failed.
    pub fn tend(&mut self, age: Duration) -> bool {
        self.recorder.flush_if_older(age);
        self.pass_notices_on();
        self.recorder.has_file()
    }

    /// Seals the demo and waits until it is on disk.
    pub fn finish(mut self) -> Result<Evidence, Error> {
        if let Some(next) = self.next.take() {
            self.recorder.advance_with(next.tick, next.keyframe);
        }
        self.pass_notices_on();
        for name in self.channels.never_seen() {
            console::warn(format_args!("--audience names the channel \"{name}\", which never appeared in the input"));
        }
        self.recorder.finish().wait()
    }

    fn record(&mut self, number: u64, record: &RecordLine<'_>) -> Result<(), String> {
        self.check_order(record.tick)?;
        if record.payload.len() > limits::RECORD_BYTES {
            let (bytes, mib) = (record.payload.len(), limits::RECORD_BYTES >> 20);
            return Err(format!("the record has {bytes} bytes, over the limit of {mib} MiB"));
        }
        let channel = self.channels.id(&mut self.recorder, record, number)?;
        self.begin(record.tick);
        self.recorder.record(channel, record.payload);
        Ok(())
    }

    fn keyframe_part(&mut self, number: u64, part: &RecordLine<'_>) -> Result<(), String> {
        let tick = part.tick;
        self.check_order(tick)?;
        if self.recorder.tick() == Some(tick) {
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
        let channel = self.channels.id(&mut self.recorder, part, number)?;
        let mut keyframe = self.take_next(tick).keyframe.unwrap_or_else(|| self.recorder.new_keyframe());
        keyframe.put(channel, part.payload);
        if part.reset {
            keyframe.set_reset();
        }
        self.next = Some(NextTick { tick, keyframe: Some(keyframe), parts, bytes });
        Ok(())
    }

    fn check_order(&self, tick: u64) -> Result<(), String> {
        match self.next.as_ref().map(|next| next.tick).or(self.recorder.tick()) {
            Some(current) if tick < current => Err(format!("the tick goes backward, from {current} to {tick}")),
            _ => Ok(()),
        }
    }

    /// What is waiting for `tick`. An earlier tick that was waiting is over, and goes to the recorder.
    fn take_next(&mut self, tick: u64) -> NextTick {
        if let Some(earlier) = self.next.take_if(|next| next.tick < tick) {
            self.recorder.advance_with(earlier.tick, earlier.keyframe);
        }
        self.next.take().unwrap_or(NextTick { tick, keyframe: None, parts: 0, bytes: 0 })
    }

    fn begin(&mut self, tick: u64) {
        if self.recorder.tick() != Some(tick) {
            let keyframe = self.take_next(tick).keyframe;
            self.recorder.advance_with(tick, keyframe);
        }
    }

    fn skip(&mut self, number: u64, name: String) {
        if self.skipped_types.len() > SKIPPED_TYPES_MAX || self.skipped_types.contains(&name) {
            return;
        }
        if self.skipped_types.len() == SKIPPED_TYPES_MAX {
            console::warn(format_args!("line {number}: lines of yet more types are skipped, without further warnings"));
        } else {
            console::warn(format_args!("line {number}: lines of the type \"{name}\" are not records, and are skipped"));
        }
        self.skipped_types.insert(name);
    }

    fn pass_notices_on(&mut self) {
        while let Some(notice) = self.recorder.next_notice() {
            match notice {
                // `finish` returns this same error.
                Notice::Failed(_) if !self.recorder.has_file() => {}
                trouble if trouble.is_trouble() => console::warn(trouble),
                finished_part => console::note(finished_part),
            }
        }
    }
}
