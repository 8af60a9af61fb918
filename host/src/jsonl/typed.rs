//! The types of line that a session acts on: headers, maps, players, chat, clips, bans and console commands. Of these,
//! an import takes only outlines.

use std::{collections::BTreeMap, fmt, time::Duration};

use serde::{Deserialize, Deserializer, de::Visitor};
use serde_json::value::RawValue;
use tickreel_recorder::{Header, Mark, Outline, TickRate, limits};
use tickreel_text::loose_json;

use super::{
    fields::{
        Field, Fields, check_length, excerpt, is_empty_collection, is_number, missing, number_as_id, with_unknown,
    },
    parse::{self, STAFF},
    positions,
};
use crate::{Activity, Offence};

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
    /// The complaint about an unknown field, because of which the action is recorded for `staff`.
    pub unknown: Option<String>,
}

pub(super) enum Action {
    Header(Box<Header>),
    Map(String),
    Outline(Outline),
    Join {
        id: String,
        name: String,
    },
    Leave {
        id: String,
        reason: String,
    },
    Empty(bool),
    Log(Log),
    /// A mark on the current tick.
    Mark(Mark),
    Clip {
        label: String,
        time: Option<Duration>,
    },
    Ban(Offence),
    Receipt,
    Console {
        line: String,
        by: Option<String>,
    },
    /// The server has dropped so many records of the current tick.
    Gap(u32),
}

/// A line of chat or, if it has a kind, an event.
pub(super) struct Log {
    kind: Option<String>,
    text: String,
    id: Option<String>,
    name: Option<String>,
    cancelled: bool,
    audience: Option<String>,
}

impl Typed {
    /// Reads a line of the type `name`. A header takes the game, map and tick rate that it leaves out from `defaults`.
    pub fn parse(name: &str, fields: &Fields<'_>, defaults: Option<&Header>) -> Result<Self, String> {
        let allowed = [&[Field::Type, Field::Tick, Field::Request], own_fields(name)?].concat();
        let unknown = fields.unknown_among(&allowed, &format!("a line of the type \"{name}\""))?;
        let action = Action::parse(name, fields, defaults).map_err(|cause| with_unknown(cause, unknown.as_deref()))?;
        let action = match (action, &unknown) {
            (action, None) => action,
            // The unknown field may mean "private".
            (Action::Log(log), Some(_)) => Action::Log(Log { audience: Some(STAFF.into()), ..log }),
            (Action::Mark(mark), Some(_)) => Action::Mark(mark.with_audience(STAFF)),
            (Action::Ban(offence), Some(_)) => Action::Ban(offence.with_audience(STAFF)),
            (_, Some(unknown)) => return Err(unknown.clone()),
        };
        Ok(Self { tick: fields.raw(Field::Tick).map(|_| fields.tick()).transpose()?, action, unknown })
    }
}

/// The fields of a line of the type `name`, apart from those that every type has.
fn own_fields(name: &str) -> Result<&'static [Field], String> {
    use Field::*;
    Ok(match name {
        "header" => &[Game, Map, Build, Server, TickRate, Players, Metadata],
        "map" => &[Map],
        "outline" => &[Bounds, Lines],
        "join" => &[Id, Account, Name, Event],
        "leave" => &[Id, Account, Name, Reason, Event],
        "empty" => &[Empty],
        "chat" => &[Text, Id, Account, Name, Cancelled, Audience],
        "event" => &[Kind, Event, Text, Id, Account, Name, Cancelled, Audience],
        "mark" => &[Kind, Label, Subject, Audience],
        "clip" => &[Label, Seconds],
        "ban" => &[Hold, Subject, Reason, Kind, Seconds, SecondsAgo, Audience, By],
        "receipt" => &[],
        "console" => &[Text, By],
        "gap" => &[RecordsLost],
        _ => return Err(unknown_type(name)),
    })
}

fn unknown_type(name: &str) -> String {
    let known = "tick, mark, positions, header, map, outline, join, leave, empty, chat, event, gap, clip, ban, receipt \
                 and console";
    format!("unknown type \"{name}\"; there are {known}")
}

impl Action {
    fn parse(name: &str, fields: &Fields<'_>, defaults: Option<&Header>) -> Result<Self, String> {
        let text = |field| fields.text(field).map(Option::unwrap_or_default);
        let needed = |field| fields.text(field)?.ok_or_else(|| missing(field));
        let short = |field| limited(field, needed(field)?, NAME_BYTES_MAX);
        let member = || match fields.text(Field::Event)? {
            Some(event) if !event.eq_ignore_ascii_case(name) => Err(format!("\"event\" can only be \"{name}\" here")),
            _ => fields.player()?.ok_or_else(|| missing(Field::Id)),
        };
        Ok(match name {
            "header" => Self::Header(Box::new(header(fields, defaults)?)),
            "map" => Self::Map(short(Field::Map)?),
            "outline" => Self::Outline(positions::outline(fields)?),
            "join" => Self::Join { id: member()?, name: needed(Field::Name)? },
            "leave" => Self::Leave { id: member()?, reason: text(Field::Reason)? },
            "empty" => Self::Empty(fields.raw(Field::Empty).is_none() || fields.flag(Field::Empty)?),
            "chat" => Self::Log(Log::parse(fields, None, needed(Field::Text)?)?),
            "event" => Self::Log(Log::parse(fields, Some(fields.event_kind()?), text(Field::Text)?)?),
            "mark" => {
                // The recorder would refuse too long a label without naming the line.
                fields.audience()?;
                Self::Mark(parse::mark(fields)?)
            }
            "clip" => {
                let label = fields.text(Field::Label)?.unwrap_or("clip".into());
                Self::Clip {
                    label: limited(Field::Label, label, NAME_BYTES_MAX)?,
                    time: seconds(fields, Field::Seconds)?,
                }
            }
            "ban" => Self::Ban(offence(fields)?),
            "receipt" => Self::Receipt,
            "console" => {
                Self::Console { line: short(Field::Text)?, by: fields.id(Field::By)?.filter(|by| !by.is_empty()) }
            }
            "gap" => Self::Gap(records_lost(fields)?),
            _ => return Err(unknown_type(name)),
        })
    }
}

impl Log {
    fn parse(fields: &Fields<'_>, kind: Option<String>, text: String) -> Result<Self, String> {
        Ok(Self {
            kind,
            text,
            id: fields.player()?,
            name: fields.text(Field::Name)?,
            cancelled: fields.flag(Field::Cancelled)?,
            audience: fields.audience()?,
        })
    }

    pub fn activity(&self) -> Activity<'_> {
        let mut activity = match &self.kind {
            Some(kind) => Activity::event(kind, &self.text),
            None => Activity::chat(&self.text),
        };
        activity.name = self.name.as_deref();
        if let Some(id) = &self.id {
            activity = activity.by(id);
        }
        if let Some(audience) = self.audience.as_deref() {
            activity = activity.with_audience(audience);
        }
        if self.cancelled { activity.cancelled() } else { activity }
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

    fn id(&self, field: Field) -> Result<Option<String>, String> {
        self.raw(field).and_then(number_as_id).map_or_else(|| self.text(field), |id| Ok(Some(id)))
    }

    fn audience(&self) -> Result<Option<String>, String> {
        self.text(Field::Audience)?.map(|label| limited(Field::Audience, label, limits::AUDIENCE_BYTES)).transpose()
    }

    /// The id of the player that the line is about: as in a roster, the `account` or else the `id`.
    fn player(&self) -> Result<Option<String>, String> {
        Ok(self.id(Field::Account)?.or(self.id(Field::Id)?))
    }

    /// The line's `kind`, which the conventions call `event`. It fails if the two differ, or the line has neither.
    fn event_kind(&self) -> Result<String, String> {
        match (self.text(Field::Kind)?, self.text(Field::Event)?) {
            (Some(kind), Some(event)) if kind != event => Err("\"kind\" and \"event\" differ; give only one".into()),
            (kind, event) => kind.or(event).ok_or_else(|| missing(Field::Kind)),
        }
    }
}

/// Reads an id, which is a JSON string or number.
fn id(raw: &str) -> Option<String> {
    number_as_id(raw).or_else(|| text(raw))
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

fn seconds(fields: &Fields<'_>, field: Field) -> Result<Option<Duration>, String> {
    let read = |raw: &str| match raw.parse::<f64>() {
        Ok(seconds) if (0.0..=SECONDS_MAX).contains(&seconds) => Ok(Duration::from_secs_f64(seconds.abs())),
        _ => Err(format!("{field} is {}, and must be a number from 0 to {SECONDS_MAX}", excerpt(raw))),
    };
    fields.raw(field).map(read).transpose()
}

fn records_lost(fields: &Fields<'_>) -> Result<u32, String> {
    let Some(raw) = fields.raw(Field::RecordsLost) else { return Ok(1) };
    let count = loose_json::whole_number(raw).and_then(|count| u32::try_from(count).ok()).filter(|count| *count > 0);
    count.ok_or_else(|| {
        format!("\"records_lost\" is {}, and must be a whole number from 1 to {}", excerpt(raw), u32::MAX)
    })
}

fn offence(fields: &Fields<'_>) -> Result<Offence, String> {
    let hold = fields.id(Field::Hold)?.filter(|name| !name.is_empty()).ok_or_else(|| missing(Field::Hold))?;
    let kind = fields.text(Field::Kind)?.unwrap_or("ban".into());
    let mut offence = Offence::new(&kind, &limited(Field::Hold, hold, NAME_BYTES_MAX)?)
        .with_subject(&fields.id(Field::Subject)?.unwrap_or_default())
        .with_reason(&fields.text(Field::Reason)?.unwrap_or_default())
        .by(&fields.id(Field::By)?.unwrap_or_default());
    if let Some(time) = seconds(fields, Field::Seconds)? {
        offence = offence.with_last(time);
    }
    if let Some(time) = seconds(fields, Field::SecondsAgo)? {
        offence = offence.ago(time);
    }
    if let Some(audience) = fields.audience()? {
        offence = offence.with_audience(&*audience);
    }
    Ok(offence)
}

fn header(fields: &Fields<'_>, defaults: Option<&Header>) -> Result<Header, String> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Player<'a> {
        #[serde(borrow)]
        id: Option<&'a RawValue>,
        account: Option<&'a RawValue>,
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
    let players: Vec<Player> = collection(fields, Field::Players).ok_or(wanted)?;
    for player in players {
        let id = player.account.or(player.id).and_then(|raw| id(raw.get())).ok_or(wanted)?;
        header = header.with_player(&id, &text(player.name.get()).ok_or(wanted)?);
    }
    let wanted = r#""metadata" must be an object of strings, like {"mode":"ranked"}"#;
    let metadata: BTreeMap<String, &RawValue> = collection(fields, Field::Metadata).ok_or(wanted)?;
    for (name, value) in metadata {
        match value.get() {
            "null" => {}
            flag @ ("true" | "false") => header = header.with_metadata(&name, flag),
            raw => header = header.with_metadata(&name, &text(raw).ok_or(wanted)?),
        }
    }
    Ok(header)
}

/// Reads a list or an object, which is empty if it is absent; `None` if it has the wrong shape.
fn collection<'a, T: Deserialize<'a> + Default>(fields: &Fields<'a>, field: Field) -> Option<T> {
    match fields.raw(field) {
        Some(raw) if !is_empty_collection(raw) => serde_json::from_str(raw).ok(),
        _ => Some(T::default()),
    }
}
