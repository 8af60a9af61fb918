//! What a demo lacks when a line is skipped.

use super::fields::{Field, Fields};

/// Something that a skipped line would have recorded. The demo notes it as a gap.
pub(super) struct Loss {
    /// The tick that the line would have begun, if that can be told.
    pub tick: Option<u64>,
}

impl Loss {
    /// The loss of a line about which nothing is known.
    pub const UNKNOWN: Self = Self { tick: None };

    /// The loss from skipping `line`; `None` if the demo is complete without it.
    pub fn of(line: &[u8]) -> Option<Self> {
        let line = String::from_utf8_lossy(line);
        let Ok(fields) = Fields::parse(line.trim_start_matches('\u{feff}')) else {
            // Text without a trace of JSON is the server's log, and no record.
            return line.contains(['{', '"']).then_some(Self::UNKNOWN);
        };
        let on_its_tick = Self { tick: fields.tick().ok() };
        match fields.type_name().map(|name| name.to_ascii_lowercase()).as_deref() {
            // A keyframe repeats what the records before it have said, unless it is a reset. Its tick must not begin
            // yet, since more parts may follow.
            None if fields.flag(Field::Keyframe) == Ok(true) => {
                (fields.flag(Field::Reset) != Ok(false)).then_some(Self::UNKNOWN)
            }
            None | Some("mark" | "chat" | "event" | "join" | "leave" | "map" | "positions" | "gap") => {
                Some(on_its_tick)
            }
            // These are commands, and their `error` tells the server that they were not carried out.
            Some("tick" | "header" | "outline" | "empty" | "clip" | "ban" | "receipt" | "console") => None,
            // A type that is misspelt loses whatever else the line holds.
            Some(_) => fields.allow_only(&[Field::Type, Field::Request], "it").err().map(|_| Self::UNKNOWN),
        }
    }
}
