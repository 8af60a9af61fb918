//! Decodes a payload that JavaScript holds, by the conventions that every tool knows.

use serde::Serialize;
use tickreel_player::{ChannelSpec, Encoding, Position, Record};
use wasm_bindgen::prelude::*;

use crate::task::json_text;

#[wasm_bindgen]
extern "C" {
    /// `DemoRecord` of `js/demo-record.js`.
    #[wasm_bindgen(typescript_type = "{channel: object, payload: Uint8Array, isKeyframe: boolean}")]
    pub type HeldRecord;

    #[wasm_bindgen(method, getter)]
    fn channel(this: &HeldRecord) -> HeldChannel;
    #[wasm_bindgen(method, getter)]
    fn payload(this: &HeldRecord) -> Vec<u8>;
    #[wasm_bindgen(method, getter, js_name = isKeyframe)]
    fn is_keyframe(this: &HeldRecord) -> bool;

    type HeldChannel;

    #[wasm_bindgen(method, getter)]
    fn name(this: &HeldChannel) -> String;
    #[wasm_bindgen(method, getter)]
    fn encoding(this: &HeldChannel) -> String;
    #[wasm_bindgen(method, getter)]
    fn schema(this: &HeldChannel) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    fn audience(this: &HeldChannel) -> String;
}

impl HeldRecord {
    fn to_record(&self) -> Record {
        let held = self.channel();
        let encoding_name = held.encoding();
        let encodings = [Encoding::Text, Encoding::Json, Encoding::Msgpack];
        let encoding = encodings.into_iter().find(|known| known.name() == encoding_name).unwrap_or_default();
        let mut channel = ChannelSpec::new(&held.name(), encoding).with_audience(&*held.audience());
        if let Some(schema) = held.schema() {
            channel = channel.with_schema(&schema);
        }
        // No convention depends on the tick.
        Record::detached(0, channel, self.is_keyframe(), self.payload())
    }
}

/// The payload on one line, as `tickreel cat` shows it.
#[wasm_bindgen]
pub fn readable(record: &HeldRecord) -> String {
    record.to_record().readable()
}

/// A MessagePack payload as JSON.
#[wasm_bindgen(js_name = msgpackAsJson)]
pub fn msgpack_as_json(record: &HeldRecord) -> Option<String> {
    record.to_record().msgpack_as_json()
}

/// The JSON of `Positions` in `js/types.js`, or of null.
#[wasm_bindgen]
pub fn positions(record: &HeldRecord) -> String {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Positions<'a> {
        left_out: u64,
        players: Vec<Position<'a>>,
    }

    let record = record.to_record();
    json_text(&record.positions().map(|all| Positions { left_out: all.left_out(), players: all.collect() }))
}

/// The JSON of `Outline` in `js/types.js`, or of null.
#[wasm_bindgen]
pub fn outline(record: &HeldRecord) -> String {
    json_text(&record.to_record().outline())
}

/// The JSON of the players that a roster names, or of null.
#[wasm_bindgen]
pub fn roster(record: &HeldRecord) -> String {
    json_text(&record.to_record().roster())
}

/// The JSON of `Activity` in `js/types.js`, or of null.
#[wasm_bindgen]
pub fn activity(record: &HeldRecord) -> String {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Activity<'a> {
        kind: &'static str,
        id: Option<&'a str>,
        name: Option<&'a str>,
        chat_text: Option<&'a str>,
        is_cancelled: bool,
    }

    let activity = record.to_record().activity();
    json_text(&activity.as_ref().map(|activity| Activity {
        kind: match activity.chat_text() {
            Some(_) => "chat",
            None if activity.is_join() => "join",
            None if activity.is_leave() => "leave",
            None => "event",
        },
        id: activity.id(),
        name: activity.name(),
        chat_text: activity.chat_text(),
        is_cancelled: activity.is_cancelled(),
    }))
}
