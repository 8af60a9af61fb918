//! The types of line that only a session takes: headers, players, chat, clips, bans and console commands.

use std::{collections::BTreeMap, fmt, time::Duration};

use serde::{Deserialize, Deserializer, de::Visitor};
use serde_json::value::RawValue;
use tickreel_recorder::{Header, TickRate, limits};

use super::fields::{Field, Fields, check_length, excerpt, missing};
use crate::Offence;

const REQUEST_BYTES_MAX: usize = 256;
/// The limit for text that is kept in memory or repeated in answers: a map, a label, a hold's name, a console line.
const NAME_BYTES_MAX: usize = 1024;
/// Well under the format's limit, so that a header that is accepted can be recorded.
const HEADER_BYTES_MAX: usize = limits::HEADER_BYTES / 2;
/// A tick rate's text is limited, because the error for a wrong rate repeats it.
const RATE_BYTES_MAX: usize = 32;
const SECONDS_MAX: f64 = 86_400.0;

/// A line's `request`: the server's own id for the line, exactly as it was written, which comes back in the answer.
pub(super) type Request = Option<Box<RawValue>>;

pub(super) struct Typed {
    pub tick: Option<u64>,
    pub action: Action,
}

pub(super) enum Action {
    Header(Box<Header>),
    Map(String),
    Join {
        id: String,
        name: String,
    },
    Leave {
        id: String,
        reason: String,
    },
    Empty(bool),
    /// A line of chat or, if it has a kind, an event.
    Log {
        kind: Option<String>,
        text: String,
        id: Option<String>,
        cancelled: bool,
        audience: Option<String>,
    },
    Clip {
        label: String,
        time: Option<Duration>,
    },
    Ban(Offence),
    Console(String),
}

impl Typed {
    /// Reads a line of the type `name`. A header takes the game, map and tick rate that it leaves out from `defaults`.
    pub fn parse(name: &str, fields: &Fields<'_>, defaults: Option<&Header>) -> Result<Self, String> {
        use Field::*;
        let allow = |own: &[Field]| {
            fields.allow_only(&[&[Type, Tick, Request], own].concat(), &format!("a line of the type \"{name}\""))
        };
        let text = |field| fields.text(field).map(Option::unwrap_or_default);
        let needed = |field| fields.text(field)?.ok_or_else(|| missing(field));
        let log = |kind, text| {
            let (id, cancelled) = (fields.text(Id)?, fields.flag(Cancelled)?);
            let audience = fields.text(Audience)?.map(|label| limited(Audience, label, limits::AUDIENCE_BYTES));
            Ok::<_, String>(Action::Log { kind, text, id, cancelled, audience: audience.transpose()? })
        };
        let action = match name {
            "header" => {
                allow(&[Game, Map, Build, Server, TickRate, Players, Metadata])?;
                Action::Header(Box::new(header(fields, defaults)?))
            }
            "map" => allow(&[Map]).and_then(|()| limited(Map, needed(Map)?, NAME_BYTES_MAX)).map(Action::Map)?,
            "join" => {
                allow(&[Id, Name])?;
                Action::Join { id: needed(Id)?, name: needed(Name)? }
            }
            "leave" => {
                allow(&[Id, Reason])?;
                Action::Leave { id: needed(Id)?, reason: text(Reason)? }
            }
            "empty" => {
                allow(&[Empty])?;
                Action::Empty(fields.raw(Empty).is_none() || fields.flag(Empty)?)
            }
            "chat" => allow(&[Text, Id, Cancelled, Audience]).and_then(|()| log(None, needed(Text)?))?,
            "event" => {
                allow(&[Kind, Text, Id, Cancelled, Audience])?;
                log(Some(needed(Kind)?), text(Text)?)?
            }
            "clip" => {
                allow(&[Label, Seconds])?;
                let label = fields.text(Label)?.unwrap_or("clip".into());
                Action::Clip { label: limited(Label, label, NAME_BYTES_MAX)?, time: seconds(fields)? }
            }
            "ban" => allow(&[Hold, Subject, Reason, Kind, Seconds]).and_then(|()| offence(fields)).map(Action::Ban)?,
            "console" => {
                allow(&[Text]).and_then(|()| limited(Text, needed(Text)?, NAME_BYTES_MAX)).map(Action::Console)?
            }
            _ => {
                let known = "tick, mark, header, map, join, leave, empty, chat, event, clip, ban and console";
                return Err(format!("unknown type \"{name}\"; there are {known}"));
            }
        };
        Ok(Self { tick: fields.raw(Tick).map(|_| fields.tick()).transpose()?, action })
    }
}

impl Fields<'_> {
    pub fn request(&self) -> Result<Request, String> {
        match self.raw(Field::Request) {
            Some(raw) if raw.len() > REQUEST_BYTES_MAX || !(raw.starts_with('"') || is_number(raw)) => {
                Err(format!("\"request\" must be a string or a number, of up to {REQUEST_BYTES_MAX} bytes"))
            }
            raw => Ok(raw.and_then(|raw| RawValue::from_string(raw.into()).ok())),
        }
    }

    fn text(&self, field: Field) -> Result<Option<String>, String> {
        self.raw(field).map(|raw| text(raw).ok_or_else(|| format!("{field} must be a string"))).transpose()
    }
}

fn is_number(raw: &str) -> bool {
    raw.starts_with(|first: char| first == '-' || first.is_ascii_digit())
}

/// Reads a JSON string, or a number as it is written. Half a surrogate pair becomes a replacement character: servers
/// cut players' text anywhere, and nobody should escape the record, or a ban, by the name that they chose.
fn text(raw: &str) -> Option<String> {
    struct Lossy;

    impl Visitor<'_> for Lossy {
        type Value = String;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a string")
        }

        fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
            Ok(String::from_utf8_lossy(bytes).into_owned())
        }
    }

    if is_number(raw) {
        Some(raw.into())
    } else {
        serde_json::Deserializer::from_str(raw).deserialize_bytes(Lossy).ok()
    }
}

/// Gives `text` back, or fails if it is too long.
fn limited(field: Field, text: String, bytes_max: usize) -> Result<String, String> {
    check_length(field, &text, bytes_max).map(|()| text)
}

fn seconds(fields: &Fields<'_>) -> Result<Option<Duration>, String> {
    let read = |raw: &str| match raw.parse::<f64>() {
        Ok(seconds) if (0.0..=SECONDS_MAX).contains(&seconds) => Ok(Duration::from_secs_f64(seconds.abs())),
        _ => Err(format!("\"seconds\" is {}, and must be a number from 0 to {SECONDS_MAX}", excerpt(raw))),
    };
    fields.raw(Field::Seconds).map(read).transpose()
}

fn offence(fields: &Fields<'_>) -> Result<Offence, String> {
    let hold = fields.text(Field::Hold)?.filter(|name| !name.is_empty()).ok_or_else(|| missing(Field::Hold))?;
    let kind = fields.text(Field::Kind)?.unwrap_or("ban".into());
    let offence = Offence::new(&kind, &limited(Field::Hold, hold, NAME_BYTES_MAX)?)
        .with_subject(&fields.text(Field::Subject)?.unwrap_or_default())
        .with_reason(&fields.text(Field::Reason)?.unwrap_or_default());
    Ok(match seconds(fields)? {
        Some(time) => offence.with_last(time),
        None => offence,
    })
}

fn header(fields: &Fields<'_>, defaults: Option<&Header>) -> Result<Header, String> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Player<'a> {
        #[serde(borrow)]
        id: &'a RawValue,
        name: &'a RawValue,
    }

    let own = [Field::Game, Field::Map, Field::Build, Field::Server, Field::Players, Field::Metadata];
    if own.iter().filter_map(|field| fields.raw(*field)).map(str::len).sum::<usize>() > HEADER_BYTES_MAX {
        return Err(format!("the header is over the limit of {} KiB", HEADER_BYTES_MAX >> 10));
    }
    let rate = match fields.text(Field::TickRate)? {
        Some(rate) => limited(Field::TickRate, rate, RATE_BYTES_MAX)?
            .parse::<TickRate>()
            .map_err(|error| format!("\"tick_rate\": {error}"))?,
        None => defaults.map(Header::tick_rate).ok_or_else(|| missing(Field::TickRate))?,
    };
    let or = |field, default: Option<&str>| fields.text(field).map(|text| text.unwrap_or(default.unwrap_or("").into()));
    let map = limited(Field::Map, or(Field::Map, defaults.map(Header::map))?, NAME_BYTES_MAX)?;
    let mut header = Header::new(&or(Field::Game, defaults.map(Header::game))?, &map, rate)
        .with_build(&or(Field::Build, None)?)
        .with_server(&or(Field::Server, None)?);

    let wanted = r#""players" must be a list like [{"id":"7","name":"Ada"}]"#;
    let players: Vec<Player> = serde_json::from_str(fields.raw(Field::Players).unwrap_or("[]")).or(Err(wanted))?;
    for player in players {
        header = header.with_player(&text(player.id.get()).ok_or(wanted)?, &text(player.name.get()).ok_or(wanted)?);
    }
    let wanted = r#""metadata" must be an object of strings, like {"mode":"ranked"}"#;
    let metadata: BTreeMap<String, &RawValue> =
        serde_json::from_str(fields.raw(Field::Metadata).unwrap_or("{}")).or(Err(wanted))?;
    for (name, value) in metadata {
        header = header.with_metadata(&name, &text(value.get()).ok_or(wanted)?);
    }
    Ok(header)
}
