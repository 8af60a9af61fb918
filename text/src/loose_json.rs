//! JSON as the encoders of other languages write it.

use std::fmt::Write;

/// The value of a JSON number that is whole, however it is written: `7`, `7.0` or `7e+0`. Languages with only one
/// number type write all of these. The digits are read exactly, and not through a float.
pub fn whole_number(raw: &str) -> Option<i128> {
    let (mantissa, exponent) = raw.split_once(['e', 'E']).unwrap_or((raw, "0"));
    let (whole, places) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let places = places.trim_end_matches('0');
    let zeros = exponent.parse::<u32>().ok()?.checked_sub(places.len().try_into().ok()?)?;
    [whole, places].concat().parse::<i128>().ok()?.checked_mul(10_i128.checked_pow(zeros)?)
}

/// Repairs what a player can put into JSON through a lax encoder; `None` if there is nothing of the kind.
///
/// - Bytes that are not UTF-8, and an escaped half of a surrogate pair, become U+FFFD.
/// - A control character inside a string is escaped.
/// - A number that is not finite, such as `NaN` or `-inf`, becomes a string of the same spelling.
///
/// Everything else is copied, so the result may still be invalid. It is at most six times as long as `json`.
pub fn mend(json: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(json);
    let mut mended = String::with_capacity(text.len());
    let mut rest = &*text;
    while !rest.is_empty() {
        rest = match rest.strip_prefix('"') {
            Some(string) => copy_string(string, &mut mended),
            None => copy_word(rest, &mut mended),
        };
    }
    (mended.as_bytes() != json).then_some(mended)
}

/// Copies a string, given from after its opening quote, and returns what follows it.
fn copy_string<'a>(mut rest: &'a str, out: &mut String) -> &'a str {
    out.push('"');
    while let Some(first) = rest.chars().next() {
        let mut len = first.len_utf8();
        match first {
            '"' => {
                out.push('"');
                return &rest[len..];
            }
            '\\' => {
                let is_low_half_next = || matches!(escaped_unit(&rest[6..]), Some(0xdc00..=0xdfff));
                let is_whole;
                (len, is_whole) = match escaped_unit(rest) {
                    Some(0xd800..=0xdbff) if is_low_half_next() => (12, true),
                    Some(0xd800..=0xdfff) => (6, false),
                    // The next character is copied too, since it may be a quote or another backslash.
                    _ => (rest.ceil_char_boundary(2), true),
                };
                out.push_str(if is_whole { &rest[..len] } else { "\u{fffd}" });
            }
            ..' ' => write!(out, "\\u{:04x}", u32::from(first)).expect("writing to memory cannot fail"),
            _ => out.push(first),
        }
        rest = &rest[len..];
    }
    rest
}

/// The UTF-16 unit of the `\uXXXX` escape that `text` starts with.
fn escaped_unit(text: &str) -> Option<u16> {
    u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok()
}

/// Copies one bare word, or one character of punctuation or white space, and returns what follows it.
fn copy_word<'a>(text: &'a str, out: &mut String) -> &'a str {
    let end = text.find(|c: char| c.is_ascii_whitespace() || "\"{}[]:,".contains(c)).unwrap_or(text.len());
    let (word, rest) = text.split_at(end.max(1));
    let quote = if is_not_finite(word) { "\"" } else { "" };
    out.extend([quote, word, quote]);
    rest
}

fn is_not_finite(word: &str) -> bool {
    // The C library of Windows prints `-nan(ind)`, and older ones print `1.#INF` or `-1.#IND`.
    let unsigned = word.trim_start_matches('-');
    unsigned.starts_with("nan(")
        || unsigned.starts_with("1.#")
        || word.parse::<f64>().is_ok_and(|number| !number.is_finite())
}
