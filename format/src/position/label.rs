//! The text in a position.

use std::{borrow::Cow, fmt, io::Write};

use serde::{Serialize, Serializer};

/// The longest 64-bit number has 20 characters, with or without a sign.
const DIGITS_MAX: usize = 20;

/// The id, team or kind of a [`Position`](crate::Position), made from a string or a whole number.
///
/// `7` and `"7"` are the same label. Neither a borrowed string nor a number allocates.
#[derive(Clone)]
pub struct Label<'a>(Text<'a>);

#[derive(Clone)]
enum Text<'a> {
    Borrowed(&'a str),
    Owned(Box<str>),
    Number { digits: [u8; DIGITS_MAX], len: u8 },
}

impl Label<'_> {
    pub(crate) const EMPTY: Self = Self(Text::Borrowed(""));

    /// The label's text.
    #[inline]
    pub fn as_str(&self) -> &str {
        match &self.0 {
            Text::Borrowed(text) => text,
            Text::Owned(text) => text,
            Text::Number { digits, len } => str::from_utf8(&digits[..usize::from(*len)]).expect("digits are ASCII"),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.as_str().is_empty()
    }

    pub(crate) fn into_owned(self) -> Label<'static> {
        Label(match self.0 {
            Text::Borrowed(text) => Text::Owned(text.into()),
            Text::Owned(text) => Text::Owned(text),
            Text::Number { digits, len } => Text::Number { digits, len },
        })
    }

    /// Shortens the label to whole characters within `bytes_max`, which no number exceeds. Returns whether it had to.
    #[inline]
    pub(crate) fn cut_to(&mut self, bytes_max: usize) -> bool {
        match &mut self.0 {
            Text::Borrowed(text) if text.len() > bytes_max => *text = &text[..text.floor_char_boundary(bytes_max)],
            Text::Owned(text) if text.len() > bytes_max => *text = text[..text.floor_char_boundary(bytes_max)].into(),
            _ => return false,
        }
        true
    }

    fn number(number: impl fmt::Display) -> Self {
        let mut digits = [0; DIGITS_MAX];
        let mut unused = &mut digits[..];
        write!(unused, "{number}").expect("a 64-bit number fits");
        let len = (DIGITS_MAX - unused.len()) as u8;
        Self(Text::Number { digits, len })
    }
}

impl<'a> From<&'a str> for Label<'a> {
    #[inline]
    fn from(text: &'a str) -> Self {
        Self(Text::Borrowed(text))
    }
}

impl<'a> From<&'a String> for Label<'a> {
    fn from(text: &'a String) -> Self {
        text.as_str().into()
    }
}

impl<'a> From<&'a Label<'_>> for Label<'a> {
    fn from(label: &'a Label<'_>) -> Self {
        label.as_str().into()
    }
}

impl From<String> for Label<'_> {
    fn from(text: String) -> Self {
        Self(Text::Owned(text.into()))
    }
}

impl<'a> From<Cow<'a, str>> for Label<'a> {
    fn from(text: Cow<'a, str>) -> Self {
        match text {
            Cow::Borrowed(text) => text.into(),
            Cow::Owned(text) => text.into(),
        }
    }
}

macro_rules! from_numbers {
    ($($number:ty),*) => {$(
        impl From<$number> for Label<'_> {
            fn from(number: $number) -> Self {
                Self::number(number)
            }
        }
    )*};
}
from_numbers!(u8, u16, u32, u64, usize, i8, i16, i32, i64);

impl PartialEq for Label<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl Eq for Label<'_> {}

impl fmt::Debug for Label<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl Serialize for Label<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}
