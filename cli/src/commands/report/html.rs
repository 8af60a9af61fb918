//! Text that stays text in a web page.

use std::fmt::{self, Display};

pub use tickreel_format::raw::Escaped;

/// How many characters of one value are shown.
const SHOWN_MAX: usize = 2000;

/// Any text as an element's content: escaped, cut to length, and kept from reordering what stands around it.
pub struct Text<'a>(pub &'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let end = self.0.char_indices().nth(SHOWN_MAX).map_or(self.0.len(), |(at, _)| at);
        let (shown, rest) = self.0.split_at(end);
        write!(f, "<bdi>{}</bdi>", Escaped(shown))?;
        if !rest.is_empty() {
            write!(f, " <em class=\"tag\">shortened: {} more characters in the demo</em>", rest.chars().count())?;
        }
        Ok(())
    }
}
