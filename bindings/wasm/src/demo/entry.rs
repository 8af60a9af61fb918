//! Hands records, marks and gaps to JavaScript. Each is a copy, so none keeps memory of this module alive.

use std::{collections::HashMap, ops::RangeInclusive};

use serde::{Serialize, Serializer};
use tickreel_player::{ChannelSpec, Record, Withheld, limits};
use wasm_bindgen::prelude::*;

use crate::{failure::Failure, task::json_text};

#[wasm_bindgen]
extern "C" {
    /// Makes the objects that users get. It runs none of their code, so it cannot call back into this module.
    #[wasm_bindgen(typescript_type = "import('../js/maker.js').Maker")]
    pub type Maker;

    #[wasm_bindgen(method)]
    fn channel(this: &Maker, name: &str, encoding: &str, schema: Option<&str>, audience: &str) -> JsValue;
    #[wasm_bindgen(method, catch)]
    fn record(
        this: &Maker,
        tick: u64,
        channel: &JsValue,
        payload: &[u8],
        is_keyframe: bool,
        is_reset: bool,
    ) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn parse(this: &Maker, json: &str) -> Result<JsValue, JsValue>;
}

/// A [`Maker`], and the channels that it has made.
pub(super) struct Entries {
    maker: Maker,
    channels: HashMap<ChannelSpec, JsValue>,
}

impl Entries {
    pub fn new(maker: Maker) -> Self {
        Self { maker, channels: HashMap::new() }
    }

    pub fn record(&mut self, record: &Record) -> Result<JsValue, Failure> {
        let spec = record.channel();
        // The format bounds only the channels of one segment.
        if self.channels.len() > limits::CHANNELS {
            self.channels.clear();
        }
        let channel = self.channels.entry(spec.clone()).or_insert_with(|| {
            self.maker.channel(spec.name(), spec.encoding().name(), spec.schema(), spec.audience().label())
        });
        Ok(self.maker.record(record.tick(), channel, record.payload(), record.is_keyframe(), record.is_reset())?)
    }

    /// Anything but a record.
    pub fn other(&self, entry: &impl Serialize) -> Result<JsValue, Failure> {
        Ok(self.maker.parse(&json_text(entry))?)
    }
}

/// A tick, which goes to JavaScript as a string, since `JSON.parse` would round a number above 2^53.
#[derive(Clone, Copy)]
pub(super) struct Tick(pub u64);

impl Serialize for Tick {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

/// `Mark` of `js/types.js`.
#[derive(Serialize)]
#[serde(tag = "type", rename = "mark")]
pub(super) struct Mark<'a> {
    tick: Tick,
    kind: &'a str,
    label: &'a str,
    subject: Option<&'a str>,
    audience: &'a str,
}

impl<'a> From<&'a tickreel_player::Mark> for Mark<'a> {
    fn from(mark: &'a tickreel_player::Mark) -> Self {
        Self {
            tick: Tick(mark.tick()),
            kind: mark.kind(),
            label: mark.label(),
            subject: mark.subject(),
            audience: mark.audience().label(),
        }
    }
}

/// `Gap` of `js/types.js`: anything that a demo lacks. There is one type for all, so that a program that handles one
/// cause cannot overlook another.
#[derive(Serialize)]
#[serde(tag = "type", rename = "gap", rename_all = "camelCase")]
pub(super) struct Gap {
    cause: &'static str,
    pub first_tick: Tick,
    /// `None` if the demo ends here, and how much more there was is not known.
    pub last_tick: Option<Tick>,
    records_lost: Option<u64>,
    audience: Option<String>,
}

impl Gap {
    pub fn new(cause: &'static str, ticks: RangeInclusive<u64>) -> Self {
        Self { last_tick: Some(Tick(*ticks.end())), ..Self::open_ended(cause, *ticks.start()) }
    }

    pub fn open_ended(cause: &'static str, first_tick: u64) -> Self {
        Self { cause, first_tick: Tick(first_tick), last_tick: None, records_lost: None, audience: None }
    }

    pub fn touches(&self, ticks: &RangeInclusive<u64>) -> bool {
        self.first_tick.0 <= *ticks.end() && self.last_tick.is_none_or(|last| *ticks.start() <= last.0)
    }
}

impl From<&tickreel_player::Gap> for Gap {
    fn from(gap: &tickreel_player::Gap) -> Self {
        Self { records_lost: gap.records(), ..Self::new(gap.cause().name(), gap.ticks()) }
    }
}

impl From<&Withheld> for Gap {
    fn from(withheld: &Withheld) -> Self {
        Self { audience: withheld.audience().map(ToString::to_string), ..Self::new("withheld", withheld.ticks()) }
    }
}
