//! Channels and who may see them.

use std::{fmt, sync::Arc};

const POSITIONS_SCHEMA: &str = "tickreel.positions/1";
const OUTLINE_SCHEMA: &str = "tickreel.outline/1";

/// Who may see a channel or mark: everyone, or a label such as `staff`.
///
/// A non-public audience can be withheld from a copy of a demo. It is not
/// encrypted: whoever has the original file can read it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Audience(Option<Arc<str>>);

impl Audience {
    /// Everyone.
    pub const PUBLIC: Self = Self(None);

    /// The audience with this label. `public`, in any letter case, and the empty label are [`Audience::PUBLIC`].
    pub fn new(label: &str) -> Self {
        Self((!label.is_empty() && !label.eq_ignore_ascii_case("public")).then(|| label.into()))
    }

    /// Whether this is the public audience.
    pub fn is_public(&self) -> bool {
        self.0.is_none()
    }

    /// The audience's label, or `public`.
    pub fn label(&self) -> &str {
        self.0.as_deref().unwrap_or("public")
    }

    /// The label as files store it: empty for the public audience.
    pub(crate) fn stored(&self) -> &[u8] {
        self.0.as_deref().unwrap_or_default().as_bytes()
    }
}

impl From<&str> for Audience {
    fn from(label: &str) -> Self {
        Self::new(label)
    }
}

impl fmt::Display for Audience {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.label())
    }
}

/// How generic tools should show a channel's payloads. It is a hint: nothing checks them against it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Encoding {
    /// Bytes that only the game understands.
    #[default]
    Bytes,
    /// UTF-8 text.
    Text,
    /// One JSON value.
    Json,
    /// One MessagePack value.
    Msgpack,
}

impl Encoding {
    /// The encoding's name: `bytes`, `text`, `json` or `msgpack`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Bytes => "bytes",
            Self::Text => "text",
            Self::Json => "json",
            Self::Msgpack => "msgpack",
        }
    }

    /// Reads an encoding's stored byte. An unknown one counts as [`Encoding::Bytes`], as the format requires.
    pub(crate) fn from_stored(byte: u8) -> Self {
        [Self::Text, Self::Json, Self::Msgpack].into_iter().find(|known| *known as u8 == byte).unwrap_or_default()
    }
}

/// A channel's name, encoding, audience and schema label.
///
/// ```
/// # use tickreel_format::ChannelSpec;
/// let chat = ChannelSpec::text("team-chat").with_audience("staff");
/// assert!(!chat.audience().is_public());
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ChannelSpec {
    name: Arc<str>,
    encoding: Encoding,
    audience: Audience,
    schema: Option<Arc<str>>,
}

impl ChannelSpec {
    /// A public channel. The name is any text.
    pub fn new(name: &str, encoding: Encoding) -> Self {
        Self { name: name.into(), encoding, audience: Audience::PUBLIC, schema: None }
    }

    /// A public channel of bytes that only the game understands.
    pub fn bytes(name: &str) -> Self {
        Self::new(name, Encoding::Bytes)
    }

    /// A public channel of UTF-8 text.
    pub fn text(name: &str) -> Self {
        Self::new(name, Encoding::Text)
    }

    /// A public channel of JSON values.
    pub fn json(name: &str) -> Self {
        Self::new(name, Encoding::Json)
    }

    /// A public channel of MessagePack values.
    pub fn msgpack(name: &str) -> Self {
        Self::new(name, Encoding::Msgpack)
    }

    /// A public channel of [positions](crate::Position) in the form that the recorder stores them. The usual name is
    /// `positions`.
    pub fn positions(name: &str) -> Self {
        Self::bytes(name).with_schema(POSITIONS_SCHEMA)
    }

    /// The public channel `outline`, for the map's [`Outline`](crate::Outline) as a MessagePack value.
    pub fn outline() -> Self {
        Self::msgpack("outline").with_schema(OUTLINE_SCHEMA)
    }

    /// Sets who may see the channel.
    #[must_use]
    pub fn with_audience(mut self, audience: impl Into<Audience>) -> Self {
        self.audience = audience.into();
        self
    }

    /// Labels the payloads' layout, such as `Kill/2`, for a later version of the game to tell them apart.
    #[must_use]
    pub fn with_schema(mut self, schema: &str) -> Self {
        self.schema = (!schema.is_empty()).then(|| schema.into());
        self
    }

    /// The channel's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How tools should show the channel's payloads.
    pub fn encoding(&self) -> Encoding {
        self.encoding
    }

    /// Who may see the channel.
    pub fn audience(&self) -> &Audience {
        &self.audience
    }

    /// The channel's schema label, if it has one.
    pub fn schema(&self) -> Option<&str> {
        self.schema.as_deref()
    }

    /// Whether the channel has the schema `tickreel.positions/1`, in any encoding.
    #[inline]
    pub fn is_positions(&self) -> bool {
        self.schema() == Some(POSITIONS_SCHEMA)
    }

    /// Whether the channel has the schema `tickreel.outline/1`, in any encoding.
    #[inline]
    pub fn is_outline(&self) -> bool {
        self.schema() == Some(OUTLINE_SCHEMA)
    }

    /// Whether the channel holds positions or an outline. Tools draw those, and keep them out of logs and searches.
    #[inline]
    pub fn is_drawn(&self) -> bool {
        self.is_positions() || self.is_outline()
    }
}

impl From<&str> for ChannelSpec {
    /// A public channel of bytes.
    fn from(name: &str) -> Self {
        Self::bytes(name)
    }
}
