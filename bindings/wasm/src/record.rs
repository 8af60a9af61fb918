//! Recording to the browser's storage, for `js/record`.

mod demos;
mod notice;
mod settings;

use js_sys::{Function, Promise};
use tickreel_browser::storage::{self, Recording};
use tickreel_recorder::{
    ChannelId, ChannelSpec, Clip, Encoding, Evidence, Keyframe, ListedPositions, Mark, Outline, Pending, Refusal,
};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::future_to_promise;

use self::settings::{Settings, seconds};
use crate::failure::Failure;

/// A running recorder. Scripts name a channel by its index in `channels`.
#[wasm_bindgen]
pub(crate) struct RawRecorder {
    recording: Recording,
    channels: Vec<ChannelId>,
    /// The keyframe that the game is filling.
    keyframe: Option<Keyframe>,
}

#[wasm_bindgen]
impl RawRecorder {
    /// Starts recording with [`Settings`] in JSON.
    #[wasm_bindgen(constructor)]
    pub fn start(settings: &str) -> Result<Self, Failure> {
        let settings: Settings = serde_json::from_str(settings).map_err(|error| Failure::new("invalid", error))?;
        Ok(Self { recording: storage::start(settings.into_builder()?)?, channels: Vec::new(), keyframe: None })
    }

    /// Calls `listener` with each notice in JSON. The promise resolves after the last, when all files are closed.
    pub fn listen(&self, listener: Function) -> Promise {
        let mut notices = self.recording.notices();
        future_to_promise(async move {
            while let Some(notice) = notices.next().await {
                listener.call1(&JsValue::NULL, &notice::to_json(&notice).to_string().into())?;
            }
            Ok(JsValue::UNDEFINED)
        })
    }

    /// How many ticks this many seconds have.
    #[wasm_bindgen(js_name = ticksIn)]
    pub fn ticks_in(&self, time: f64) -> u64 {
        self.recording.recorder().header().tick_rate().ticks_in(seconds(time))
    }

    /// Declares a channel, and returns its index. `encoding` may also be `positions` or `outline`.
    pub fn channel(&mut self, name: &str, encoding: &str, audience: &str, schema: &str) -> Result<usize, Failure> {
        let plain = |encoding| ChannelSpec::new(name, encoding).with_schema(schema);
        let spec = match encoding {
            "positions" => ChannelSpec::positions(name),
            "outline" => ChannelSpec::outline(),
            "text" => plain(Encoding::Text),
            "json" => plain(Encoding::Json),
            "msgpack" => plain(Encoding::Msgpack),
            _ => plain(Encoding::Bytes),
        };
        self.channels.push(self.recording.recorder().channel(spec.with_audience(audience))?);
        Ok(self.channels.len() - 1)
    }

    /// Begins a keyframe for `tick` if one is due, and returns whether it is.
    #[wasm_bindgen(js_name = beginKeyframe)]
    pub fn begin_keyframe(&mut self, tick: u64) -> bool {
        let mut recorder = self.recording.recorder();
        self.keyframe = recorder.keyframe_due(tick).then(|| recorder.new_keyframe());
        self.keyframe.is_some()
    }

    /// Adds a part to the keyframe that has been begun.
    pub fn put(&mut self, channel: usize, state: &[u8]) {
        let channel = self.id(channel);
        if let Some(keyframe) = &mut self.keyframe {
            keyframe.put(channel, state);
        }
    }

    /// Adds the outline from [`check_outline`] to the keyframe that has been begun.
    #[wasm_bindgen(js_name = putOutline)]
    pub fn put_outline(&mut self, channel: usize, json: &str) -> Result<(), Failure> {
        let (channel, outline) = (self.id(channel), parse_outline(json)?);
        if let Some(keyframe) = &mut self.keyframe {
            keyframe.put_value(channel, &outline);
        }
        Ok(())
    }

    /// Has the keyframe that has been begun refused, because a part was too large or could not be made.
    #[wasm_bindgen(js_name = losePart)]
    pub fn lose_part(&mut self, is_too_large: bool) {
        if let Some(keyframe) = &mut self.keyframe {
            keyframe.note_lost_part(refusal(is_too_large));
        }
    }

    /// Begins `tick`, with the keyframe that has been begun.
    pub fn advance(&mut self, tick: u64) {
        self.recording.recorder().advance_with(tick, self.keyframe.take());
    }

    /// Records a payload.
    pub fn record(&self, channel: usize, payload: &[u8]) {
        self.recording.recorder().record(self.id(channel), payload);
    }

    /// Notes a gap for a record that was too large or could not be made.
    #[wasm_bindgen(js_name = loseRecord)]
    pub fn lose_record(&self, is_too_large: bool) {
        self.recording.recorder().note_lost_record(refusal(is_too_large));
    }

    /// Records a JSON list of positions.
    pub fn positions(&self, channel: usize, json: &[u8]) {
        let mut recorder = self.recording.recorder();
        let Some(listed) = ListedPositions::from_json(json) else {
            return recorder.note_lost_record(Refusal::InvalidInput);
        };
        recorder.record_listed_positions(self.id(channel), &listed);
        recorder.note_position_faults(&listed);
    }

    /// Records the outline from [`check_outline`].
    pub fn outline(&self, channel: usize, json: &str) -> Result<(), Failure> {
        self.recording.recorder().record_value(self.id(channel), &parse_outline(json)?);
        Ok(())
    }

    /// Marks the current tick.
    pub fn mark(&self, kind: &str, label: &str, subject: Option<String>, audience: &str) {
        let mut mark = Mark::new(kind, label).with_audience(audience);
        if let Some(subject) = subject {
            mark = mark.with_subject(&subject);
        }
        self.recording.recorder().mark(&mark);
    }

    /// Makes a keyframe due on the next tick.
    #[wasm_bindgen(js_name = requestKeyframe)]
    pub fn request_keyframe(&self, is_reset: bool) {
        let mut recorder = self.recording.recorder();
        if is_reset { recorder.request_reset() } else { recorder.request_keyframe() }
    }

    /// Saves the seconds around now. The promise gives the evidence in JSON.
    #[wasm_bindgen(js_name = saveClip)]
    pub fn save_clip(&self, name: &str, before: f64, after: f64) -> Result<Promise, Failure> {
        let clip = Clip::last(seconds(before)).and_next(seconds(after));
        Ok(evidence(self.recording.recorder().save_clip(name, clip)?))
    }

    /// Ends the recording, and frees this object. The promise gives the evidence in JSON.
    pub fn finish(self) -> Promise {
        evidence(self.recording.finish())
    }

    fn id(&self, channel: usize) -> ChannelId {
        self.channels.get(channel).copied().unwrap_or(ChannelId::INVALID)
    }
}

/// Fails unless the JSON is a valid outline.
#[wasm_bindgen(js_name = checkOutline)]
pub fn check_outline(json: &str) -> Result<(), Failure> {
    parse_outline(json).map(drop)
}

fn parse_outline(json: &str) -> Result<Outline, Failure> {
    serde_json::from_str(json)
        .map_err(|error| Failure::new("invalid", format_args!("the outline is not valid: {error}")))
}

fn refusal(is_too_large: bool) -> Refusal {
    if is_too_large { Refusal::TooLarge } else { Refusal::NotSerializable }
}

fn evidence(pending: Pending<Evidence>) -> Promise {
    future_to_promise(async move { Ok(storage::wait(&pending).await.map_err(Failure::from)?.to_json().into()) })
}
