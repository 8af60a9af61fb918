//! Searches records and marks for a pattern. It matches what was said, however that is stored or shown.

use regex::bytes::Regex;
use tickreel_player::{Encoding, Mark, Record};

/// Whether the pattern matches the record's activity line or its decoded payload.
pub fn record(pattern: &Regex, record: &Record) -> bool {
    record.activity().is_some_and(|activity| pattern.is_match(activity.to_string().as_bytes()))
        || decoded(record, |bytes| pattern.is_match(bytes))
}

/// Shows `test` the record's payload, as JSON if it is MessagePack or positions, and with the escapes in JSON's strings undone.
pub(crate) fn decoded(record: &Record, test: impl Fn(&[u8]) -> bool) -> bool {
    let decoded = record.msgpack_as_json().or_else(|| record.positions_as_json());
    let json = if record.channel().encoding() == Encoding::Json { record.text() } else { decoded.as_deref() };
    match json {
        Some(json) if json.contains('\\') => test(unescaped(json).as_bytes()),
        Some(json) => test(json.as_bytes()),
        None => test(record.payload()),
    }
}

/// Whether the pattern matches the mark's kind, label or subject.
pub fn mark(pattern: &Regex, mark: &Mark) -> bool {
    [mark.kind(), mark.label()].into_iter().chain(mark.subject()).any(|text| pattern.is_match(text.as_bytes()))
}

/// JSON text with the escapes in its strings undone, since many writers turn `é` into `\u00e9`.
pub(crate) fn unescaped(mut json: &str) -> String {
    let mut plain = String::with_capacity(json.len());
    while let Some(quote) = json.find('"') {
        let mut strings = serde_json::Deserializer::from_str(&json[quote..]).into_iter::<String>();
        let Some(Ok(text)) = strings.next() else { break };
        plain.extend([&json[..=quote], &text, "\""]);
        json = &json[quote + strings.byte_offset()..];
    }
    plain + json
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_are_undone_up_to_the_first_broken_string() {
        assert_eq!(unescaped(r#"{"a\\":["\u00e9\ud83d\ude00","\"x\""],"b":1}"#), r#"{"a\":["é😀",""x""],"b":1}"#);
        assert_eq!(unescaped(r#"["\u00e9","\q"#), r#"["é","\q"#);
    }
}
