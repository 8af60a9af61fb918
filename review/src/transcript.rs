//! What belongs in a log or a transcript, and how each entry reads.

use std::{borrow::Cow, collections::BTreeSet};

use tickreel_player::{Activity, Audience, ChannelSpec, Encoding, Record};

/// Whether a channel's records belong in a log or a transcript: they can be read as text, and they are not
/// positions, an outline or the state of a Bevy world.
///
/// ```
/// # use tickreel_player::ChannelSpec;
/// # use tickreel_review::transcript::includes_channel;
/// assert!(includes_channel(&ChannelSpec::msgpack("kill").with_schema("tickreel.bevy.message/1")));
/// assert!(!includes_channel(&ChannelSpec::msgpack("transform").with_schema("tickreel.bevy.component/1")));
/// assert!(!includes_channel(&ChannelSpec::msgpack("entity-remarks").with_schema("tickreel.bevy-remarks/1")));
/// assert!(!includes_channel(&ChannelSpec::bytes("world")));
/// assert!(!includes_channel(&ChannelSpec::json("where").with_schema("tickreel.positions/1")));
/// ```
pub fn includes_channel(channel: &ChannelSpec) -> bool {
    let bevy_kind = channel.schema().and_then(|schema| schema.strip_prefix("tickreel.bevy."));
    channel.encoding() != Encoding::Bytes
        && !channel.is_drawn()
        && !channel.schema().is_some_and(|schema| schema.starts_with("tickreel.bevy-remarks/"))
        && bevy_kind.is_none_or(|kind| kind.starts_with("message/"))
}

/// Whether a record says how things stand, and not what happened: a keyframe part, or the whole roster as a host
/// repeats it for a game without keyframes. A transcript leaves these out.
pub fn is_snapshot(record: &Record) -> bool {
    record.is_keyframe()
        || (record.channel().schema() == Some("tickreel.roster/1") && record.payload().starts_with(b"["))
}

/// How a record reads.
#[derive(Debug)]
pub struct Line<'a> {
    /// The activity's line if there is one, or else the decoded payload.
    pub text: Cow<'a, str>,
    /// The join, leave, chat or event, if the record follows the conventions.
    pub activity: Option<Activity>,
}

impl<'a> Line<'a> {
    /// Decodes a record.
    pub fn of(record: &'a Record) -> Self {
        let activity = record.activity();
        let text = match (&activity, record.channel().encoding()) {
            (Some(activity), _) => activity.to_string().into(),
            // Invalid UTF-8 is replaced and not shown as hex, so that one stray byte cannot hide an insult.
            (None, Encoding::Text | Encoding::Json) => String::from_utf8_lossy(record.payload()),
            (None, _) => record.readable().into(),
        };
        Self { text, activity }
    }
}

/// The audiences that a transcript may show besides the public one. Labels match in any letter case.
#[derive(Debug)]
pub struct Audiences {
    named: BTreeSet<String>,
    unseen: BTreeSet<String>,
}

impl Audiences {
    /// The public audience and those with these labels.
    pub fn new(labels: &[String]) -> Self {
        let named = labels.iter().filter(|label| !Audience::new(label).is_public()).map(|label| label.to_lowercase());
        let named: BTreeSet<_> = named.collect();
        Self { unseen: named.clone(), named }
    }

    /// Whether no other audience than the public one is shown.
    pub fn is_public_only(&self) -> bool {
        self.named.is_empty()
    }

    /// Completes the sentence "the page shows ...".
    pub fn in_words(&self) -> String {
        if self.is_public_only() {
            return "public channels and marks only".into();
        }
        let labels: Vec<_> = self.named.iter().map(|label| format!("\"{label}\"")).collect();
        format!("what only {} may see, besides what is public: take care who gets it", labels.join(" or "))
    }

    /// The named audiences that no entry has belonged to. They may be misspelt.
    pub fn unseen(&self) -> impl Iterator<Item = &String> {
        self.unseen.iter()
    }

    /// Whether an entry of this audience may be shown.
    pub fn includes(&self, audience: &Audience) -> bool {
        audience.is_public() || self.named.contains(&audience.label().to_lowercase())
    }

    /// Returns whether an entry of this audience may be shown, and notes that the audience has been seen.
    pub fn admit(&mut self, audience: &Audience) -> bool {
        if !audience.is_public() {
            self.unseen.remove(&audience.label().to_lowercase());
        }
        self.includes(audience)
    }
}
