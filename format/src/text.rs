//! Small text files and hex, read as editors and clipboards leave them.

use zeroize::Zeroizing;

use crate::{ParseError, limits};

const CURLY_QUOTES: [char; 3] = ['“', '”', '„'];

/// Decodes UTF-8 or, going by its byte order mark, UTF-16.
pub fn decode(bytes: &[u8]) -> Result<Zeroizing<String>, ParseError> {
    if bytes.len() > limits::TEXT_FILE_BYTES {
        return Err(ParseError::new("it is larger than 64 KiB, the limit for key, evidence and config files"));
    }
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        let (pairs, odd) = rest.as_chunks::<2>();
        let text = char::decode_utf16(pairs.iter().copied().map(unit));
        text.collect::<Result<String, _>>().ok().filter(|_| odd.is_empty())
    };
    let text = match bytes {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xEF, 0xBB, 0xBF, rest @ ..] | rest => str::from_utf8(rest).ok().map(str::to_owned),
    };
    if text.as_ref().is_some_and(|text| text.contains('\0')) {
        return Err(ParseError::new("it holds a zero byte; UTF-16 text needs a byte order mark"));
    }
    text.map(Zeroizing::new).ok_or_else(|| ParseError::new("it is not UTF-8 or UTF-16 text"))
}

/// What a chat, a ticket or a web page has done to this line, as a clause, if that is why it cannot be read.
pub fn paste_trouble(line: &str) -> Option<&'static str> {
    match line {
        _ if is_fence(line) => Some("it is a Markdown fence, which came along with a paste"),
        _ if line.contains(CURLY_QUOTES) => Some("it has curly quotes, which a paste made of straight ones"),
        _ if line.contains(is_odd_space) => Some("it has a no-break or invisible space, which came along with a paste"),
        _ => None,
    }
}

/// Undoes that, and keeps the lines in their places.
pub(crate) fn unpaste(text: &str) -> String {
    let lines: Vec<_> = text.lines().map(|line| if is_fence(line) { "" } else { line }).collect();
    lines.join("\n").replace(CURLY_QUOTES, "\"").replace(is_odd_space, " ")
}

pub(crate) fn is_fence(line: &str) -> bool {
    line.trim().strip_prefix("```").is_some_and(|language| language.chars().all(|c| c.is_ascii_alphabetic()))
}

fn is_odd_space(c: char) -> bool {
    !c.is_ascii() && (c.is_whitespace() || is_invisible(c))
}

fn is_invisible(c: char) -> bool {
    matches!(c, '\u{feff}' | '\u{ad}' | '\u{200b}'..='\u{200f}')
}

/// Drops white space and the invisible characters that come along with a paste, and lowers the case.
pub(crate) fn squeeze(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|c| !c.is_whitespace() && !is_invisible(*c)).map(|c| c.to_ascii_lowercase())
}

/// Reads exactly `N` bytes of hex. The error does not repeat the text, which may be secret.
pub(crate) fn unhex<const N: usize>(digits: &str, what: &str) -> Result<[u8; N], ParseError> {
    if let Some(at) = digits.chars().position(|c| !c.is_ascii_hexdigit()) {
        return Err(ParseError::new(format!("character {} of the {what} is not a hex digit", at + 1)));
    }
    let mut bytes = [0; N];
    hex::decode_to_slice(digits, &mut bytes).map_err(|_| {
        let (wanted, found) = (N * 2, digits.len());
        let why = if found < wanted { "; a shortened one could match something else" } else { "" };
        ParseError::new(format!("a {what} has {wanted} hex digits and this has {found}{why}"))
    })?;
    Ok(bytes)
}

/// Gives a byte string hex `Display` and `Debug`, and serde through `Display` and `FromStr`.
macro_rules! hex_form {
    ($name:ident) => {
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(&hex::encode(self.0))
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{}({self})", stringify!($name))
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}
pub(crate) use hex_form;
