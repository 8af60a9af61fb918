//! Players' text in a web page.

use maud::{Markup, html};
use tickreel_player::printable;

use crate::words;

/// How many characters of one value are shown.
const SHOWN_CHARS_MAX: usize = 2000;

/// Any text as an element's content: escaped, cut to length, and kept from reordering the text around it.
pub fn text(text: &str) -> Markup {
    let (shown, rest) = words::split_at_chars(text, SHOWN_CHARS_MAX);
    html! {
        bdi { (printable(shown)) }
        @if !rest.is_empty() {
            " " em.tag { "shortened: " (rest.chars().count()) " more characters in the demo" }
        }
    }
}
