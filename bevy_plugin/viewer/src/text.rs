//! Prepares text for display.

use bevy_tickreel::player::printable;
use tickreel_review::words;

/// Whether the viewer runs in a web page, where some of its texts differ.
pub(crate) const IN_PAGE: bool = cfg!(target_family = "wasm");

/// At most `chars` characters of `text`, with control characters escaped, and an ellipsis if any were cut off.
pub(crate) fn shorten(text: &str, chars: usize) -> String {
    match words::split_at_chars(text, chars) {
        (all, "") => printable(all).into_owned(),
        (start, _) => format!("{}…", printable(start)),
    }
}

/// Makes a sentence of a clause, such as an error's message, by adding a capital letter and a full stop.
pub(crate) fn sentence(clause: &str) -> String {
    let mut chars = clause.chars();
    let capital: String = chars.next().into_iter().flat_map(char::to_uppercase).collect();
    format!("{capital}{}.", chars.as_str())
}
