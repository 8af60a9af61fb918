//! One line's object, split into fields that still point into the line.

use std::{borrow::Cow, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::value::RawValue;
use tickreel_text::{loose_json, paste};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Field {
    Tick,
    Channel,
    Base64,
    Text,
    Json,
    Keyframe,
    Reset,
    Audience,
    Encoding,
    Schema,
    Decoded,
    Type,
    Kind,
    Label,
    Subject,
    Request,
    Game,
    Map,
    Build,
    Server,
    TickRate,
    Players,
    Metadata,
    Id,
    Name,
    Reason,
    Empty,
    Cancelled,
    Seconds,
    Hold,
    Event,
    Account,
    By,
    SecondsAgo,
    Bounds,
    Lines,
    RecordsLost,
}

/// Each field with its name, in the order of [`Field`].
const FIELDS: [(Field, &str); 37] = [
    (Field::Tick, "tick"),
    (Field::Channel, "channel"),
    (Field::Base64, "base64"),
    (Field::Text, "text"),
    (Field::Json, "json"),
    (Field::Keyframe, "keyframe"),
    (Field::Reset, "reset"),
    (Field::Audience, "audience"),
    (Field::Encoding, "encoding"),
    (Field::Schema, "schema"),
    (Field::Decoded, "decoded"),
    (Field::Type, "type"),
    (Field::Kind, "kind"),
    (Field::Label, "label"),
    (Field::Subject, "subject"),
    (Field::Request, "request"),
    (Field::Game, "game"),
    (Field::Map, "map"),
    (Field::Build, "build"),
    (Field::Server, "server"),
    (Field::TickRate, "tick_rate"),
    (Field::Players, "players"),
    (Field::Metadata, "metadata"),
    (Field::Id, "id"),
    (Field::Name, "name"),
    (Field::Reason, "reason"),
    (Field::Empty, "empty"),
    (Field::Cancelled, "cancelled"),
    (Field::Seconds, "seconds"),
    (Field::Hold, "hold"),
    (Field::Event, "event"),
    (Field::Account, "account"),
    (Field::By, "by"),
    (Field::SecondsAgo, "seconds_ago"),
    (Field::Bounds, "bounds"),
    (Field::Lines, "lines"),
    (Field::RecordsLost, "records_lost"),
];

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", FIELDS[*self as usize].1)
    }
}

/// A line's fields. Values stay raw JSON until the line's type is known, since a line of an unknown type may hold
/// anything.
pub(super) struct Fields<'a> {
    values: [Option<&'a str>; FIELDS.len()],
    unknown: Option<String>,
    repeated: Option<Field>,
}

impl Default for Fields<'_> {
    fn default() -> Self {
        Self { values: [None; FIELDS.len()], unknown: None, repeated: None }
    }
}

impl<'a> Fields<'a> {
    pub fn parse(line: &'a str) -> Result<Self, String> {
        if line.contains('\0') {
            return Err("it holds a zero byte; UTF-16 input needs a byte order mark".into());
        }
        if !line.trim_start().starts_with('{') {
            let hint = paste::trouble(line).filter(|_| line.trim_start().starts_with('`'));
            return Err(format!("it is not a JSON object; {}", hint.unwrap_or("each line holds one, from { to }")));
        }
        serde_json::from_str(line).map_err(|error| {
            let hint = match line.trim_end().contains('\r') {
                true => Some("lines must end in LF or CRLF, and not in CR alone"),
                false if error.is_eof() => Some("each line holds one whole object"),
                false => paste::trouble(line),
            };
            let hint = hint.map(|hint| format!("; {hint}")).unwrap_or_default();
            format!("broken JSON at column {}: {}{hint}", error.column(), without_place(&error))
        })
    }

    /// Fails if a field is repeated or is not one of these. A misspelt `audience` would otherwise publish a secret.
    pub fn allow_only(&self, allowed: &[Field], what: &str) -> Result<(), String> {
        self.unknown_among(allowed, what)?.map_or(Ok(()), Err)
    }

    /// The complaint about a field that is not one of these, if there is such a field. Fails if a field is repeated.
    pub fn unknown_among(&self, allowed: &[Field], what: &str) -> Result<Option<String>, String> {
        if let Some(field) = self.repeated {
            return Err(format!("the field {field} is given twice"));
        }
        let misplaced = FIELDS.iter().find(|(field, _)| self.raw(*field).is_some() && !allowed.contains(field));
        let Some(name) = self.unknown.as_deref().or(misplaced.map(|(_, name)| *name)) else { return Ok(None) };
        let allowed: Vec<_> = allowed.iter().map(|field| FIELDS[*field as usize].1).collect();
        Ok(Some(format!("unknown field \"{name}\"; {what} can have {}", allowed.join(", "))))
    }

    /// The line's `type`, as it was written if it is no string; `None` for a record.
    pub fn type_name(&self) -> Option<Cow<'a, str>> {
        self.raw(Field::Type).map(|raw| self.string(Field::Type).ok().flatten().unwrap_or(raw.into()))
    }

    /// A field's exact JSON text. Null counts as absent.
    pub fn raw(&self, field: Field) -> Option<&'a str> {
        self.values[field as usize].filter(|raw| *raw != "null")
    }

    /// Whether the field is there, and is null.
    pub fn is_null(&self, field: Field) -> bool {
        self.values[field as usize] == Some("null")
    }

    pub fn string(&self, field: Field) -> Result<Option<Cow<'a, str>>, String> {
        let Some(raw) = self.raw(field) else { return Ok(None) };
        match raw.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(plain) if !plain.contains('\\') => Ok(Some(plain.into())),
            Some(_) => serde_json::from_str::<String>(raw)
                .map(|text| Some(text.into()))
                .map_err(|error| format!("{field} is not valid Unicode: {}", without_place(&error))),
            None => Err(format!("{field} must be a string")),
        }
    }

    pub fn flag(&self, field: Field) -> Result<bool, String> {
        self.raw(field).unwrap_or("false").parse().map_err(|_| format!("{field} must be true or false, without quotes"))
    }

    pub fn tick(&self) -> Result<u64, String> {
        let raw = self.raw(Field::Tick).ok_or_else(|| missing(Field::Tick))?;
        raw.parse().ok().or_else(|| loose_json::whole_number(raw)?.try_into().ok()).ok_or_else(|| {
            format!("\"tick\" is {}, and must be a whole number from 0 to {}, without quotes", excerpt(raw), u64::MAX)
        })
    }
}

pub(super) fn is_number(raw: &str) -> bool {
    raw.starts_with(|first: char| first == '-' || first.is_ascii_digit())
}

/// Whether a value is `[]` or `{}`. Lua has one type for both, so an empty one may come with either kind of bracket.
pub(super) fn is_empty_collection(raw: &str) -> bool {
    raw.strip_prefix(['[', '{']).is_some_and(|rest| matches!(rest.trim_start(), "]" | "}"))
}

/// The id that a JSON number stands for; `None` for any other value. `7.0` is the same id as `7`.
pub(super) fn number_as_id(raw: &str) -> Option<String> {
    is_number(raw).then(|| loose_json::whole_number(raw).map_or_else(|| raw.into(), |number| number.to_string()))
}

pub(super) fn missing(field: Field) -> String {
    format!("the field {field} is missing")
}

/// Adds the complaint about an unknown field to a line's error, since a misspelt field is often the missing one.
pub(super) fn with_unknown(cause: String, unknown: Option<&str>) -> String {
    unknown.map(|unknown| format!("{cause}; {unknown}")).unwrap_or(cause)
}

/// Fails if `text` is too long. `what` names the text in the message.
pub(super) fn check_length(what: impl fmt::Display, text: &str, bytes_max: usize) -> Result<(), String> {
    if text.len() > bytes_max {
        return Err(format!("{what} has {} bytes, over the limit of {bytes_max}", text.len()));
    }
    Ok(())
}

/// The start of a value, short enough to repeat in a message.
pub(super) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(48) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.into(),
    }
}

/// A JSON error's message without its position. The parser sees one line at a time, so its "line 1" would mislead.
fn without_place(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let place = format!(" at line {} column {}", error.line(), error.column());
    message.strip_suffix(&place).unwrap_or(&message).into()
}

impl<'de> Deserialize<'de> for Fields<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(FieldsVisitor)
    }
}

struct FieldsVisitor;

impl<'de> Visitor<'de> for FieldsVisitor {
    type Value = Fields<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        #[derive(Deserialize)]
        struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

        let mut fields = Fields::default();
        while let Some((Name(name), value)) = map.next_entry::<Name<'de>, &'de RawValue>()? {
            match FIELDS.iter().find(|(_, known)| name.eq_ignore_ascii_case(known)) {
                Some((field, _)) => {
                    if fields.values[*field as usize].replace(value.get()).is_some() {
                        fields.repeated.get_or_insert(*field);
                    }
                }
                None if value.get() == "null" => {}
                None => _ = fields.unknown.get_or_insert_with(|| excerpt(&name)),
            }
        }
        Ok(fields)
    }
}
