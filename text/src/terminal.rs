//! Escapes players' text so that a terminal shows it and does not obey it.

use std::borrow::Cow;

/// Whether a character could move a terminal's cursor, break a line or reorder the text around it.
pub fn acts_on_terminal(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Escapes the characters that could move a terminal's cursor, break a line or reorder the text around them.
///
/// ```
/// # use tickreel_text::printable;
/// assert_eq!(printable("gg\n\x1b[2J 好"), r"gg\n\u{1b}[2J 好");
/// ```
pub fn printable(text: &str) -> Cow<'_, str> {
    // Most text is printable ASCII, which is quicker to check byte by byte.
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) || !text.chars().any(acts_on_terminal) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if acts_on_terminal(c) { escaped.extend(c.escape_default()) } else { escaped.push(c) }
    }
    escaped.into()
}
