//! A line of JSON with question marks, as the C library fills it in, and a text for each of them.

#![no_main]

#[path = "../../../bindings/c/src/host/template.rs"]
mod template;

use libfuzzer_sys::fuzz_target;
use serde_json::Value;

/// `value` with each string emptied, which leaves its structure.
fn structure(value: Value) -> Value {
    match value {
        Value::String(_) => "".into(),
        Value::Array(items) => items.into_iter().map(structure).collect(),
        Value::Object(fields) => fields.into_iter().map(|(name, value)| (name, structure(value))).collect(),
        other => other,
    }
}

fuzz_target!(|input: &[u8]| {
    let mut pieces = input.splitn(2, |byte| *byte == 0);
    let (json, text) = (pieces.next().unwrap(), String::from_utf8_lossy(pieces.next().unwrap_or_default()));
    let filled = |text: &str, count| template::fill(json, std::iter::repeat_n(Some(text.into()), count)).ok();
    let Some((count, plain)) = (0..8).find_map(|count| Some((count, filled("\u{1}", count)?))) else { return };
    let Ok(expected) = serde_json::from_slice::<Value>(&plain) else { return };
    let value: Value = serde_json::from_slice(&filled(&text, count).unwrap()).unwrap();
    // A question mark in the place of a field's name changes that name.
    if !expected.to_string().contains("\\u0001\":") {
        assert_eq!(structure(value), structure(expected));
    }
});
