//! The convention for joins, leaves, chat, events and the map, which `docs/conventions.md` specifies.

use std::fmt::{self, Display};

use serde::{Deserialize, Deserializer, de::Error};
use serde_json::value::RawValue;
use tickreel_format::{ChannelSpec, Encoding};
use tickreel_text::loose_json;

use crate::{Record, printable};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Schema {
    Roster,
    Chat,
    Event,
}

impl Schema {
    pub fn of(channel: &ChannelSpec) -> Option<Self> {
        match channel.schema()? {
            "tickreel.roster/1" => Some(Self::Roster),
            "tickreel.chat/1" => Some(Self::Chat),
            "tickreel.event/1" => Some(Self::Event),
            _ => None,
        }
    }
}

/// A join, leave, chat line or event, from [`Record::activity`].
///
/// It prints as one line that is safe for a terminal, such as `Ada left (timeout)` or `[cancelled] Ada: gg`. A name
/// that is not one plain word is quoted and a player's text comes last, so neither can pass for another's line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Activity {
    action: Action,
    id: Option<String>,
    name: Option<String>,
    cancelled: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Action {
    Join,
    Leave { reason: Option<String> },
    Chat { text: String },
    Event { event: String, text: Option<String> },
}

/// The fields that all three schemas share. Each schema's own fields are parsed separately, so that a field of another
/// schema is ignored whatever its type.
#[derive(Deserialize)]
struct Author {
    id: Option<Id>,
    name: Option<String>,
    cancelled: Option<bool>,
}

/// A player's id, which may be written as a number. `7.0` is the same player as `7` and `"7"`.
struct Id(String);

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = <&RawValue>::deserialize(deserializer)?.get();
        if raw.starts_with('"') {
            return serde_json::from_str(raw).map(Self).map_err(D::Error::custom);
        }
        let number = loose_json::whole_number(raw).ok_or_else(|| D::Error::custom("an id is a string or whole"))?;
        Ok(Self(number.to_string()))
    }
}

#[derive(Deserialize)]
struct RosterFields {
    event: String,
    reason: Option<String>,
}

#[derive(Deserialize)]
struct ChatFields {
    text: String,
}

#[derive(Deserialize)]
struct EventFields {
    event: String,
    text: Option<String>,
}

impl Record {
    /// The activity in this record, if its channel has one of the schemas `tickreel.roster/1`, `tickreel.chat/1` and
    /// `tickreel.event/1`, and the payload fits that schema. A keyframe part is a state, and never an activity.
    pub fn activity(&self) -> Option<Activity> {
        let schema = Schema::of(self.channel()).filter(|_| !self.is_keyframe())?;
        match self.channel().encoding() {
            Encoding::Json => {
                let as_written = self.text().and_then(|json| Activity::parse(schema, json));
                // A player must not be able to hide a line behind a character that the server wrote badly.
                as_written.or_else(|| Activity::parse(schema, &loose_json::mend(self.payload())?))
            }
            _ => Activity::parse(schema, &self.msgpack_as_json()?),
        }
    }

    /// The map that is played from here on, if the record is on the public text channel `map`. The map in the
    /// header may be out of date.
    pub fn map_name(&self) -> Option<&str> {
        let channel = self.channel();
        let fits = channel.name() == "map" && channel.encoding() == Encoding::Text && channel.audience().is_public();
        fits.then(|| self.text()).flatten().filter(|name| !name.is_empty())
    }
}

impl Activity {
    fn parse(schema: Schema, json: &str) -> Option<Self> {
        // serde would take an array for the fields in order.
        let json = Some(json).filter(|json| json.trim_start().starts_with('{'))?;
        let Author { id, name, cancelled } = serde_json::from_str(json).ok()?;
        let id = id.map(|Id(id)| id);
        let action = match schema {
            Schema::Roster => {
                let RosterFields { event, reason } = serde_json::from_str(json).ok()?;
                id.as_ref().or(name.as_ref())?;
                match &*event {
                    "join" => Action::Join,
                    "leave" => Action::Leave { reason },
                    _ => return None,
                }
            }
            Schema::Chat => Action::Chat { text: serde_json::from_str::<ChatFields>(json).ok()?.text },
            Schema::Event => {
                let EventFields { event, text } = serde_json::from_str(json).ok()?;
                Action::Event { event, text }
            }
        };
        Some(Self { action, id, name, cancelled: cancelled.unwrap_or(false) })
    }

    /// Whether the player joins. A second join of an id is a change of name.
    pub fn is_join(&self) -> bool {
        self.action == Action::Join
    }

    /// Whether the player leaves.
    pub fn is_leave(&self) -> bool {
        matches!(self.action, Action::Leave { .. })
    }

    /// The player's id. Unlike a name, no other player can take it.
    pub fn id(&self) -> Option<&str> {
        self.id.as_deref()
    }

    /// The player's name, as it was recorded. Pass it through [`printable`] before showing it.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// What was said, if this is a line of chat. Pass it through [`printable`] before showing it.
    pub fn chat_text(&self) -> Option<&str> {
        if let Action::Chat { text } = &self.action { Some(text) } else { None }
    }

    /// Whether the server did not deliver the line, or stopped the event.
    pub fn is_cancelled(&self) -> bool {
        self.cancelled
    }
}

impl Display for Activity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // No name can start with a bracket, so labels go first.
        if self.cancelled {
            f.write_str("[cancelled] ")?;
        }
        let who = match (self.name(), self.id()) {
            // A line that starts right-to-left is laid out from the right, with the player's text where a name belongs.
            (Some(name), _) if name.chars().any(is_right_to_left) => Some(format!("player {}", Word(name))),
            (Some(name), _) => Some(Word(name).to_string()),
            (None, id) => id.map(|id| format!("#{}", Word(id))),
        };
        let (before, text, after) = match (&self.action, who) {
            (Action::Chat { text }, Some(who)) => (format!("{who}: "), Some(text), ""),
            (Action::Chat { text }, None) => ("[server] ".into(), Some(text), ""),
            (Action::Join, who) => (format!("{} joined", who.unwrap_or_default()), None, ""),
            (Action::Leave { reason: None }, who) => (format!("{} left", who.unwrap_or_default()), None, ""),
            (Action::Leave { reason }, who) => (format!("{} left (", who.unwrap_or_default()), reason.as_ref(), ")"),
            (Action::Event { event, text }, who) => {
                let (event, colon) = (Word(event), if text.is_some() { ": " } else { "" });
                let head = who.map_or(format!("[server] {event}{colon}"), |who| format!("{event} by {who}{colon}"));
                (head, text.as_ref(), "")
            }
        };
        write!(f, "{before}{}{after}", printable(text.map_or("", String::as_str)))
    }
}

/// Shows a name bare if it is one plain word, and otherwise in quotes, with any quotes inside it escaped.
struct Word<'a>(&'a str);

impl Display for Word<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // These count as letters, and look like a space or like punctuation.
        let deceives = |c| {
            matches!(c, '\u{115f}' | '\u{1160}' | '\u{3164}' | '\u{ffa0}')
                || matches!(c, '\u{2b0}'..='\u{2ff}' | '\u{a4f8}'..='\u{a4fd}')
        };
        let plain = |c: char| (c.is_alphanumeric() || "_-.".contains(c)) && !deceives(c) && !is_right_to_left(c);
        if !self.0.is_empty() && self.0.chars().all(plain) {
            return f.write_str(self.0);
        }
        write!(f, "\"{}\"", printable(&self.0.replace('\\', "\\\\").replace('"', "\\\"")))
    }
}

fn is_right_to_left(c: char) -> bool {
    matches!(c, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}')
        || matches!(c, '\u{10800}'..='\u{10fff}' | '\u{1e800}'..='\u{1efff}')
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{Schema::*, *};

    fn line(schema: Schema, json: &str) -> Option<String> {
        Activity::parse(schema, json).map(|activity| activity.to_string())
    }

    #[test]
    fn each_kind_reads_as_a_line() {
        for (schema, json, expected) in [
            (Roster, r#"{"event":"join","id":"7","name":"Ada","text":[1]}"#, "Ada joined"),
            (Roster, r#"{"event":"leave","id":"7"}"#, "#7 left"),
            (Roster, r#"{"event":"leave","id":"7","name":"Ada","reason":"timeout"}"#, "Ada left (timeout)"),
            (Chat, r#"{"id":"7","name":"好","text":"gg","event":1,"cancelled":false}"#, "好: gg"),
            (Chat, r#"{"id":"7","name":"Ada","text":"gg","cancelled":true}"#, "[cancelled] Ada: gg"),
            (Chat, r#"{"text":"Ada: gg"}"#, "[server] Ada: gg"),
            (Event, r#"{"event":"dig","id":"7","name":"Ada","text":"stone at 3,4"}"#, "dig by Ada: stone at 3,4"),
            (Event, r#"{"event":"rain","cancelled":true}"#, "[cancelled] [server] rain"),
        ] {
            assert_eq!(line(schema, json).as_deref(), Some(expected));
        }
    }

    #[test]
    fn a_name_or_text_cannot_pass_for_another_line() {
        for (name, text, expected) in [
            ("Ada: I cheat", "", r#""Ada: I cheat": "#),
            ("[cancelled] Ada", "gg", r#""[cancelled] Ada": gg"#),
            ("dig by Ada", "gg", r#""dig by Ada": gg"#),
            ("A\": x \\", "gg", r#""A\": x \\": gg"#),
            ("Ada\u{3164}", "gg", "\"Ada\u{3164}\": gg"),
            ("", "gg", r#""": gg"#),
            ("א", "Ada: gg", "player \"א\": Ada: gg"),
            ("Eve", "\r\nAda: \u{202e}gg", r"Eve: \r\nAda: \u{202e}gg"),
        ] {
            assert_eq!(line(Chat, &json!({"name": name, "text": text}).to_string()).as_deref(), Some(expected));
        }
    }

    #[test]
    fn what_does_not_fit_is_no_activity() {
        for (schema, json) in [
            (Chat, r#"["7","Ada",true]"#),
            (Chat, r#"{"name":"Ada"}"#),
            (Chat, r#"{"text":"gg","cancelled":"yes"}"#),
            (Chat, r#"{"text":"gg","cancelled":true,"cancelled":false}"#),
            (Roster, r#"{"event":"join"}"#),
            (Roster, r#"{"event":"dance","id":"7"}"#),
            (Event, r#"{"event":"dig"} x"#),
        ] {
            assert_eq!(line(schema, json), None, "{json}");
        }
    }
}
