//! Any input of `tickreel record` and `tickreel host`. The command is no library, so its modules are taken in here.

#![no_main]
#![allow(dead_code)]

#[path = "../../../cli/src/jsonl/channels.rs"]
mod channels;
#[path = "../../../cli/src/jsonl/feed.rs"]
mod feed;
#[path = "../../../cli/src/jsonl/fields.rs"]
mod fields;
#[path = "../../../cli/src/jsonl/parse.rs"]
mod parse;
#[path = "../../../cli/src/jsonl/split.rs"]
mod split;
#[path = "../../../cli/src/jsonl/typed.rs"]
mod typed;

use libfuzzer_sys::fuzz_target;
use tickreel_recorder::{ChannelId, ChannelSpec, Keyframe, Mark};

use self::{
    channels::Channels,
    feed::{Feed, Sink},
    parse::{Line, RecordLine},
};

/// Small, so that the limit is reached too.
const LINE_BYTES_MAX: usize = 2048;

/// The last tick that it was given.
struct Ticks(Option<u64>);

impl Sink for Ticks {
    const TAKES_RESTARTS: bool = false;

    fn channel(&mut self, _: ChannelSpec) -> Result<ChannelId, String> {
        Ok(ChannelId::INVALID)
    }

    fn new_keyframe(&mut self) -> Keyframe {
        Keyframe::new()
    }

    fn advance_with(&mut self, tick: u64, _: Option<Keyframe>) {
        assert!(self.0.replace(tick) < Some(tick));
    }

    fn record(&mut self, _: ChannelId, _: &[u8]) {
        assert!(self.0.is_some());
    }

    fn mark(&mut self, _: &Mark) {
        assert!(self.0.is_some());
    }
}

fuzz_target!(|input: &[u8]| {
    let (mut splitter, mut feed, mut ticks) = (split::Splitter::default(), Feed::default(), Ticks(None));
    for block in input.chunks(100).chain([&b"\n"[..]]) {
        let _ = splitter.feed(block, |number, line| {
            let mut buffer = Vec::new();
            let _ = line.and_then(|line| match parse::parse(line, &mut buffer)? {
                Line::Other(name, fields) => fields.request().and(typed::Typed::parse(&name, &fields, None)).map(drop),
                line => feed.take(&mut ticks, number, &line),
            });
            Ok::<_, ()>(())
        });
    }
});
