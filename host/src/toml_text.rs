//! Parses the TOML that people type, for the host's settings and for the command's list of viewers.

use tickreel_text::paste;
use toml::de::{DeTable, DeValue};

/// The file's top table, or else the line of the first mistake and what it is.
///
/// No error repeats the text, since the user may have named a key file by mistake.
pub fn parse(text: &str) -> Result<DeTable<'_>, (usize, String)> {
    DeTable::parse(text).map(|table| table.into_inner()).map_err(|error| {
        let line = line_at(text, error.span().map_or(0, |span| span.start));
        let typed = text.lines().nth(line - 1).unwrap_or_default();
        let hint = paste::trouble(typed).or(typed.contains('\\').then_some("put a Windows path in single quotes"));
        let hint = hint.map(|hint| format!("; {hint}")).unwrap_or_default();
        (line, format!("it is not TOML: {}{hint}", error.message()))
    })
}

/// The number of the line that holds this byte, counting from 1.
pub fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count()
}

/// A string, a number or a boolean as text. A decimal keeps its digits, so `1.10` stays `1.10`.
pub fn scalar(value: &DeValue<'_>) -> Option<String> {
    match value {
        DeValue::String(text) => Some(text.to_string()),
        DeValue::Integer(number) => {
            i128::from_str_radix(number.as_str(), number.radix()).ok().map(|number| number.to_string())
        }
        DeValue::Float(number) => Some(number.as_str().into()),
        DeValue::Boolean(flag) => Some(flag.to_string()),
        _ => None,
    }
}
