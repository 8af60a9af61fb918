//! The stored form of a client's recording, which `docs/format.md` specifies. The Bevy plugin writes it, and
//! `tickreel-review` reads it.
//!
//! A client's recording is an ordinary demo on ticks of its own, so it runs on through lag, reconnects and map changes.
//! Its [`ServerTick`] records tie those ticks to a server's.

use serde::{Deserialize, Serialize};
use tickreel_format::{ChannelSpec, Header, RecordingId};

/// The header's metadata key that marks a client's recording.
const METADATA_KEY: &str = "tickreel.client";

/// The audience of every channel and mark. A recording that ends up in a served folder then shows the public nothing.
pub const AUDIENCE: &str = "staff";
/// The kind of mark that the player sets to report a bug.
pub const REPORT_MARK: &str = "bug-report";
/// The greatest width and height of a screenshot, in pixels. It bounds what decoding one can cost.
pub const SCREENSHOT_SIDE_MAX: u16 = 1920;

/// The schema label of the channel of [`ServerTick`]s.
pub const SERVER_TICK_SCHEMA: &str = "tickreel.client.server-tick/1";
/// The schema label of the channel of screenshots.
pub const SCREENSHOT_SCHEMA: &str = "tickreel.client.screenshot/1";
/// The schema label of the channel of inputs.
pub const INPUT_SCHEMA: &str = "tickreel.client.input/1";
/// The schema label of the channel of log lines.
pub const LOG_SCHEMA: &str = "tickreel.client.log/1";

/// The moment of a server's recording that a client shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ServerTick {
    /// The id of the server's recording.
    pub recording: RecordingId,
    /// The tick as that recording numbers it, which is not the game's number once the game's counter has restarted.
    pub tick: u64,
}

/// Marks a header as that of a client's recording.
pub fn header(game: Header) -> Header {
    game.with_metadata(METADATA_KEY, "1")
}

/// Whether a demo says that it is a client's recording.
pub fn is_client(header: &Header) -> bool {
    header.metadata().contains_key(METADATA_KEY)
}

/// The channel with a [`ServerTick`] whenever the client shows another one. Each keyframe repeats the last.
pub fn server_tick_channel() -> ChannelSpec {
    ChannelSpec::msgpack("server-tick").with_schema(SERVER_TICK_SCHEMA).with_audience(AUDIENCE)
}

/// The channel of screenshots, each made by [`screenshot_payload`].
pub fn screenshot_channel() -> ChannelSpec {
    ChannelSpec::bytes("screenshots").with_schema(SCREENSHOT_SCHEMA).with_audience(AUDIENCE)
}

/// The channel of the player's inputs, as lines of text.
pub fn input_channel() -> ChannelSpec {
    ChannelSpec::text("input").with_schema(INPUT_SCHEMA).with_audience(AUDIENCE)
}

/// The channel of the client's log, as lines of text.
pub fn log_channel() -> ChannelSpec {
    ChannelSpec::text("log").with_schema(LOG_SCHEMA).with_audience(AUDIENCE)
}

/// A screenshot's payload. It names the client's tick on which it was `taken`, since encoding ends on a later one.
pub fn screenshot_payload(taken: u64, jpeg: &[u8]) -> Vec<u8> {
    [&taken.to_le_bytes(), jpeg].concat()
}

/// Splits a screenshot's payload into the tick on which it was taken and its JPEG. `None` if it is too short.
pub fn split_screenshot(payload: &[u8]) -> Option<(u64, &[u8])> {
    payload.split_first_chunk().map(|(taken, jpeg)| (u64::from_le_bytes(*taken), jpeg))
}
