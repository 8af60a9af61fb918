//! Chat and events, in the form that tickreel's tools understand.

use serde::Serialize;
use tickreel_recorder::{Audience, ChannelSpec};

/// Something that was said or done, for [`Host::log`](crate::Host::log).
///
/// ```
/// # use tickreel_host::Activity;
/// let whisper = Activity::chat("meet me at B").by("account-7").with_audience("staff");
/// let denied = Activity::event("block_break", "stone at 3,4").by("account-7").cancelled();
/// ```
#[derive(Clone, Debug, Serialize)]
#[must_use]
pub struct Activity<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    event: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) id: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) name: Option<&'a str>,
    text: &'a str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    cancelled: bool,
    #[serde(skip)]
    audience: Option<Audience>,
}

impl<'a> Activity<'a> {
    /// A line of chat, by the server unless it is given an author.
    pub fn chat(text: &'a str) -> Self {
        Self { event: None, id: None, name: None, text, cancelled: false, audience: None }
    }

    /// An event of this kind, such as `command`, with any details.
    pub fn event(kind: &'a str, text: &'a str) -> Self {
        Self { event: Some(kind), ..Self::chat(text) }
    }

    /// By the player who joined with this id.
    pub fn by(self, id: &'a str) -> Self {
        Self { id: Some(id), ..self }
    }

    /// The server stopped it, as by a mute or a rule. It is then for `staff`, unless it is given another audience.
    pub fn cancelled(self) -> Self {
        Self { cancelled: true, ..self }
    }

    /// Who may see it.
    pub fn with_audience(self, audience: impl Into<Audience>) -> Self {
        Self { audience: Some(audience.into()), ..self }
    }

    pub(crate) fn channel(&self) -> ChannelSpec {
        let (name, schema) =
            if self.event.is_some() { ("events", "tickreel.event/1") } else { ("chat", "tickreel.chat/1") };
        let audience =
            self.audience.clone().unwrap_or_else(|| if self.cancelled { "staff".into() } else { Audience::PUBLIC });
        let name = if audience.is_public() { name.into() } else { format!("{name}-{audience}") };
        ChannelSpec::json(&name).with_schema(schema).with_audience(audience)
    }
}
