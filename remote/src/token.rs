//! The staff's bearer token.

use std::fmt;

use crate::{Error, ErrorKind};

const CHARS: std::ops::RangeInclusive<usize> = 16..=1024;

/// The secret that gives staff every audience on a server, without the delay. `Debug` does not show it.
#[derive(Clone)]
pub struct Token(String);

impl Token {
    /// Reads a token file: one line of 16 to 1,024 printable ASCII characters. Blank lines, lines that start with `#`,
    /// space around the token and a byte order mark are ignored. The file may be UTF-8 or UTF-16.
    pub fn parse(file: impl AsRef<[u8]>) -> Result<Self, Error> {
        let text = tickreel_text::decode(file.as_ref()).map_err(|error| Error::caused_by(ErrorKind::Config, error))?;
        let lines: Vec<_> =
            text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
        match lines[..] {
            [line] if line.to_ascii_lowercase().starts_with("tickreel-") && line.contains("-key:") => {
                Err(Error::config("it is a key file; a token travels over the network, so make one of its own"))
            }
            [line] if CHARS.contains(&line.len()) && line.bytes().all(|byte| byte.is_ascii_graphic()) => {
                Ok(Self(line.into()))
            }
            _ => Err(Error::config("a token is one line of 16 to 1,024 printable ASCII characters, without spaces")),
        }
    }

    pub(crate) fn text(&self) -> &str {
        &self.0
    }

    /// Whether `offered` is this token. Hashes are compared in constant time, so timing reveals nothing about the token.
    #[cfg(feature = "serve")]
    pub(crate) fn matches(&self, offered: &[u8]) -> bool {
        use subtle::ConstantTimeEq;
        let hash = |text: &[u8]| tickreel_format::signing::Hasher::new("token").part(text).finish();
        hash(self.0.as_bytes()).as_bytes().ct_eq(hash(offered).as_bytes()).into()
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Token(..)")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_read_as_editors_leave_it_and_never_repeated() {
        let utf16: Vec<u8> = "\u{feff}0123456789abcdef\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for file in [&b"\xEF\xBB\xBF# staff\r\n\r\n  0123456789abcdef \r\n"[..], &utf16] {
            let token = Token::parse(file).unwrap();
            assert_eq!((token.text(), &*format!("{token:?}")), ("0123456789abcdef", "Token(..)"));
        }
        for file in ["", "hunter2", "hunter2 hunter2 hunter2", "tickreel-secret-key:hunter2"] {
            assert!(!Token::parse(file).unwrap_err().to_string().contains("hunter2"));
        }
    }
}
