//! Channels as constants, which need no declaring.

use tickreel_recorder::{ChannelSpec, Encoding};

/// A channel as a constant, which the server and the viewer can share. Each recording declares it on first use.
///
/// ```
/// # use bevy_tickreel::RecordChannel;
/// const TEAM_CHAT: RecordChannel = RecordChannel::text("team-chat").with_audience("staff");
/// ```
///
/// For names that are only known while running, use [`Recording::recorder_mut`](crate::Recording::recorder_mut).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RecordChannel {
    name: &'static str,
    encoding: Encoding,
    audience: &'static str,
    schema: &'static str,
    /// Whether the audience is added to the name in a demo, where each name can have only one audience.
    is_per_audience: bool,
}

impl RecordChannel {
    const fn new(name: &'static str, encoding: Encoding) -> Self {
        Self { name, encoding, audience: "", schema: "", is_per_audience: false }
    }

    /// A public channel of bytes that only the game understands.
    pub const fn bytes(name: &'static str) -> Self {
        Self::new(name, Encoding::Bytes)
    }

    /// A public channel of UTF-8 text.
    pub const fn text(name: &'static str) -> Self {
        Self::new(name, Encoding::Text)
    }

    /// A public channel of JSON values.
    pub const fn json(name: &'static str) -> Self {
        Self::new(name, Encoding::Json)
    }

    /// A public channel of MessagePack values.
    pub const fn msgpack(name: &'static str) -> Self {
        Self::new(name, Encoding::Msgpack)
    }

    /// A public channel for [`Recording::record_positions`](crate::Recording::record_positions). The usual name is
    /// `positions`.
    pub const fn positions(name: &'static str) -> Self {
        Self::bytes(name).with_schema("tickreel.positions/1")
    }

    /// Sets who may see the channel, such as `staff`.
    #[must_use]
    pub const fn with_audience(self, audience: &'static str) -> Self {
        Self { audience, ..self }
    }

    /// Labels the payloads' layout.
    #[must_use]
    pub const fn with_schema(self, schema: &'static str) -> Self {
        Self { schema, ..self }
    }

    /// The channel's name.
    pub const fn name(self) -> &'static str {
        self.name
    }

    /// This channel's counterpart for one audience. In a demo its name ends in `-` and the audience, unless that is the
    /// default one.
    pub(crate) const fn for_audience(self, audience: &'static str) -> Self {
        Self { audience, is_per_audience: !audience.is_empty(), ..self }
    }

    pub(crate) const fn audience(self) -> &'static str {
        self.audience
    }

    pub(crate) const fn schema(self) -> &'static str {
        self.schema
    }
}

impl From<RecordChannel> for ChannelSpec {
    fn from(channel: RecordChannel) -> Self {
        let name =
            if channel.is_per_audience { &format!("{}-{}", channel.name, channel.audience) } else { channel.name };
        Self::new(name, channel.encoding).with_audience(channel.audience).with_schema(channel.schema)
    }
}
