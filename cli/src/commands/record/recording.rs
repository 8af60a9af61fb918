//! The one demo that `record` makes.

use std::{collections::HashSet, time::Duration};

use tickreel_recorder::{ChannelId, ChannelSpec, Error, Evidence, Keyframe, Mark, Notice, Recorder};

use crate::{
    console,
    jsonl::{self, Channels, Feed, Line, Sink},
};

const SKIPPED_TYPES_MAX: usize = 16;

pub struct Recording {
    recorder: Recorder,
    feed: Feed,
    skipped_types: HashSet<String>,
    payload: Vec<u8>,
}

impl Recording {
    pub fn new(recorder: Recorder, channels: Channels) -> Self {
        Self { recorder, feed: Feed::new(channels), skipped_types: HashSet::new(), payload: Vec::new() }
    }

    /// Records one line, or says what is wrong with it and records none of it.
    pub fn line(&mut self, number: u64, line: &[u8]) -> Result<(), String> {
        match jsonl::parse(line, &mut self.payload)? {
            Line::Other(name, _) => self.skip(number, name),
            line => self.feed.take(&mut self.recorder, number, &line)?,
        }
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
        self.feed.catch_up(&mut self.recorder);
        self.pass_notices_on();
        for name in self.feed.channels().never_seen() {
            console::warn(format_args!("--audience names the channel \"{name}\", which never appeared in the input"));
        }
        self.recorder.finish().wait()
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

impl Sink for Recorder {
    const TAKES_RESTARTS: bool = false;

    fn channel(&mut self, spec: ChannelSpec) -> Result<ChannelId, String> {
        self.channel(spec).map_err(|error| error.to_string())
    }

    fn new_keyframe(&mut self) -> Keyframe {
        self.new_keyframe()
    }

    fn advance_with(&mut self, tick: u64, keyframe: Option<Keyframe>) {
        self.advance_with(tick, keyframe);
    }

    fn record(&mut self, channel: ChannelId, payload: &[u8]) {
        self.record(channel, payload);
    }

    fn mark(&mut self, mark: &Mark) {
        self.mark(mark);
    }
}
