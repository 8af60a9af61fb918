//! What one line of input means.

use std::borrow::Cow;

use base64::{Engine, alphabet, engine};
use tickreel_recorder::{Encoding, ListedPositions, Mark, limits};

use super::{
    fields::{Field, Fields, check_length, excerpt, is_number, missing, number_as_id, with_unknown},
    positions::positions,
};

const ANY_PADDING: engine::GeneralPurposeConfig =
    engine::GeneralPurposeConfig::new().with_decode_padding_mode(engine::DecodePaddingMode::Indifferent);
const BASE64: engine::GeneralPurpose = engine::GeneralPurpose::new(&alphabet::STANDARD, ANY_PADDING);
const BASE64_URL_SAFE: engine::GeneralPurpose = engine::GeneralPurpose::new(&alphabet::URL_SAFE, ANY_PADDING);

/// The audience of a line that has an unknown field and is recorded all the same.
pub(super) const STAFF: &str = "staff";

const RECORD_FIELDS: &[Field] = &[
    Field::Tick,
    Field::Channel,
    Field::Text,
    Field::Json,
    Field::Base64,
    Field::Keyframe,
    Field::Reset,
    Field::Audience,
    Field::Encoding,
    Field::Schema,
    Field::Decoded,
];
const MARK_FIELDS: &[Field] = &[Field::Type, Field::Tick, Field::Kind, Field::Label, Field::Subject, Field::Audience];

pub(super) enum Line<'a> {
    Blank,
    Record(RecordLine<'a>),
    Mark {
        tick: u64,
        mark: Mark,
        /// The complaint about an unknown field. That field may mean "private", so the mark is then for `staff`.
        unknown: Option<String>,
    },
    Tick(u64),
    /// A line of any other type, or a mark without a tick: the type's name, shortened and in lower case, and the line's fields.
    Other(String, Box<Fields<'a>>),
}

/// A record or a keyframe part.
pub(super) struct RecordLine<'a> {
    pub tick: u64,
    pub channel: Cow<'a, str>,
    pub encoding: Encoding,
    /// The schema label, which is empty if the line gives none.
    pub schema: Cow<'a, str>,
    pub audience: Option<Cow<'a, str>>,
    pub keyframe: bool,
    pub reset: bool,
    pub payload: &'a [u8],
    /// For a `positions` line, what the recorder makes the payload from.
    pub positions: Option<ListedPositions<'a>>,
}

/// Reads a line. A payload that has to be decoded goes into `buffer`.
pub(super) fn parse<'a>(line: &'a [u8], buffer: &'a mut Vec<u8>) -> Result<Line<'a>, String> {
    let line = str::from_utf8(line).map_err(|error| {
        let column = error.valid_up_to() + 1;
        format!("invalid UTF-8 at column {column}; save the input as UTF-8, and give binary payloads as \"base64\"")
    })?;
    // Input that was joined from several files can have a byte order mark on any line.
    let line = line.trim_start_matches('\u{feff}');
    if line.trim_start().is_empty() {
        return Ok(Line::Blank);
    }
    let fields = Fields::parse(line)?;
    let Some(name) = fields.type_name() else { return record(&fields, buffer).map(Line::Record) };
    if name.eq_ignore_ascii_case("tick") {
        fields.allow_only(&[Field::Type, Field::Tick], "a tick line")?;
        fields.tick().map(Line::Tick)
    } else if name.eq_ignore_ascii_case("positions") {
        positions(&fields).map(Line::Record)
    } else if name.eq_ignore_ascii_case("mark") && fields.raw(Field::Tick).is_some() {
        let unknown = fields.unknown_among(MARK_FIELDS, "a mark")?;
        let read = mark(&fields).and_then(|mark| Ok((fields.tick()?, mark)));
        let (tick, mark) = read.map_err(|cause| with_unknown(cause, unknown.as_deref()))?;
        Ok(Line::Mark { tick, mark: if unknown.is_some() { mark.with_audience(STAFF) } else { mark }, unknown })
    } else {
        Ok(Line::Other(excerpt(&name).to_ascii_lowercase(), Box::new(fields)))
    }
}

fn record<'a>(fields: &Fields<'a>, buffer: &'a mut Vec<u8>) -> Result<RecordLine<'a>, String> {
    fields.allow_only(RECORD_FIELDS, "a record")?;
    let tick = fields.tick()?;
    let channel = fields.string(Field::Channel)?.ok_or_else(|| missing(Field::Channel))?;
    let (keyframe, reset) = (fields.flag(Field::Keyframe)?, fields.flag(Field::Reset)?);
    if reset && !keyframe {
        return Err("\"reset\" needs \"keyframe\":true".into());
    }
    let (implied, payload) = payload(fields, buffer)?;
    let encoding = match fields.string(Field::Encoding)?.as_deref().map(encoding).transpose()? {
        Some(named) if named != implied && implied != Encoding::Bytes => {
            return Err(format!("a \"{}\" payload cannot have the encoding \"{}\"", implied.name(), named.name()));
        }
        named => named.unwrap_or(implied),
    };
    let (schema, audience) = (fields.string(Field::Schema)?.unwrap_or_default(), fields.string(Field::Audience)?);
    Ok(RecordLine { tick, channel, encoding, schema, audience, keyframe, reset, payload, positions: None })
}

fn payload<'a>(fields: &Fields<'a>, buffer: &'a mut Vec<u8>) -> Result<(Encoding, &'a [u8]), String> {
    match (fields.string(Field::Text)?, fields.raw(Field::Json), fields.string(Field::Base64)?) {
        (Some(Cow::Borrowed(text)), None, None) => Ok((Encoding::Text, text.as_bytes())),
        (Some(Cow::Owned(text)), None, None) => {
            *buffer = text.into_bytes();
            Ok((Encoding::Text, buffer))
        }
        (None, Some(json), None) => Ok((Encoding::Json, json.as_bytes())),
        (None, None, Some(base64)) => {
            let mut decode = |engine: &engine::GeneralPurpose| {
                buffer.clear();
                engine.decode_vec(&*base64, buffer)
            };
            decode(&BASE64).or_else(|error| decode(&BASE64_URL_SAFE).or(Err(error))).map_err(|error| {
                format!("\"base64\" is not standard base64, nor URL-safe: {}", error.to_string().trim_end_matches('.'))
            })?;
            Ok((Encoding::Bytes, buffer))
        }
        // Beside another payload, null is only a field that the writer left unset.
        (None, None, None) if fields.is_null(Field::Json) => Ok((Encoding::Json, b"null")),
        (None, None, None) => Err("no payload field: give exactly one of \"text\", \"json\" and \"base64\"".into()),
        _ => Err("more than one payload field: give exactly one of \"text\", \"json\" and \"base64\"".into()),
    }
}

fn encoding(name: &str) -> Result<Encoding, String> {
    let mut known = [Encoding::Bytes, Encoding::Text, Encoding::Json, Encoding::Msgpack].into_iter();
    known
        .find(|encoding| name.eq_ignore_ascii_case(encoding.name()))
        .ok_or_else(|| format!("unknown encoding \"{}\"; give bytes, text, json or msgpack", excerpt(name)))
}

pub(super) fn mark(fields: &Fields<'_>) -> Result<Mark, String> {
    let text = |field| {
        let text = match fields.raw(field) {
            Some(raw) if is_number(raw) && field == Field::Subject => number_as_id(raw).map(Cow::from),
            Some(raw) if is_number(raw) => Some(raw.into()),
            _ => fields.string(field)?,
        };
        let what = format_args!("the mark's {field}");
        check_length(what, text.as_deref().unwrap_or_default(), limits::MARK_TEXT_BYTES).map(|()| text)
    };
    let kind = text(Field::Kind)?.ok_or_else(|| missing(Field::Kind))?;
    Ok(Mark::new(&kind, &text(Field::Label)?.unwrap_or_default())
        .with_subject(&text(Field::Subject)?.unwrap_or_default())
        .with_audience(&*fields.string(Field::Audience)?.unwrap_or_default()))
}
