//! Prepares text for display.

use bevy_tickreel::player::printable;

/// At most `chars` characters of `text`, with control characters escaped, and an ellipsis if any were cut off.
pub(crate) fn shorten(text: &str, chars: usize) -> String {
    match text.char_indices().nth(chars) {
        Some((end, _)) => format!("{}…", printable(&text[..end])),
        None => printable(text).into_owned(),
    }
}

/// Makes a sentence of a clause, such as an error's message, by adding a capital letter and a full stop.
pub(crate) fn sentence(clause: &str) -> String {
    let mut chars = clause.chars();
    let capital: String = chars.next().into_iter().flat_map(char::to_uppercase).collect();
    format!("{capital}{}.", chars.as_str())
}
