//! Turns the bytes of a key, evidence, token or config file into text.

use std::fmt;

use encoding_rs::{Encoding, UTF_8, UTF_16LE};
use zeroize::Zeroizing;

/// The size limit of a key, evidence, token or config file.
pub const FILE_BYTES_MAX: usize = 64 << 10;

/// Why a file is not usable text. It never repeats the file's content, which may be a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecodeError {
    /// The file is larger than [`FILE_BYTES_MAX`].
    TooLarge,
    /// The file is not valid in its encoding.
    Malformed,
    /// The text has a zero byte, which is what UTF-16 without a byte order mark looks like.
    ZeroByte,
}

/// Decodes UTF-8, or UTF-16 if the file starts with its byte order mark. The text is wiped when it is dropped.
pub fn decode(bytes: &[u8]) -> Result<Zeroizing<String>, DecodeError> {
    if bytes.len() > FILE_BYTES_MAX {
        return Err(DecodeError::TooLarge);
    }
    let (encoding, mark_len) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let bytes = &bytes[mark_len..];
    // The buffer gets its full size at once: growing it would leave an unwiped copy of a secret key behind.
    let mut text = Zeroizing::new(String::with_capacity(bytes.len() * 3 / 2));
    // encoding_rs's decoder would link the tables of all its encodings, which are a quarter of a browser's download.
    if encoding == UTF_8 {
        text.push_str(str::from_utf8(bytes).map_err(|_| DecodeError::Malformed)?);
    } else {
        let (pairs, []) = bytes.as_chunks() else { return Err(DecodeError::Malformed) };
        let unit = if encoding == UTF_16LE { u16::from_le_bytes } else { u16::from_be_bytes };
        for decoded in char::decode_utf16(pairs.iter().copied().map(unit)) {
            text.push(decoded.map_err(|_| DecodeError::Malformed)?);
        }
    }
    if text.contains('\0') { Err(DecodeError::ZeroByte) } else { Ok(text) }
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TooLarge => "it is larger than 64 KiB, the limit for key, evidence and config files",
            Self::Malformed => "it is not UTF-8 or UTF-16 text",
            Self::ZeroByte => "it holds a zero byte; UTF-16 text needs a byte order mark",
        })
    }
}

impl std::error::Error for DecodeError {}

#[cfg(test)]
mod tests {
    use super::*;

    fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
        text.encode_utf16().flat_map(unit).collect()
    }

    #[test]
    fn each_encoding_gives_the_same_text() {
        let marked = "\u{feff}clé 好\r\n";
        let (little, big) = (utf16(marked, u16::to_le_bytes), utf16(marked, u16::to_be_bytes));
        for bytes in ["clé 好\r\n".as_bytes(), marked.as_bytes(), &little, &big] {
            assert_eq!(*decode(bytes).unwrap(), "clé 好\r\n");
        }
    }

    #[test]
    fn unusable_files_get_their_cause() {
        assert_eq!(decode(&[b'a'; FILE_BYTES_MAX]).unwrap().len(), FILE_BYTES_MAX);
        assert_eq!(decode(&[b'a'; FILE_BYTES_MAX + 1]), Err(DecodeError::TooLarge));
        assert_eq!(decode(b"cl\xe9"), Err(DecodeError::Malformed));
        assert_eq!(decode(b"\xff\xfea\0b"), Err(DecodeError::Malformed));
        assert_eq!(decode(b"\xff\xfe\0\xd8a\0"), Err(DecodeError::Malformed));
        assert_eq!(decode(&utf16("key", u16::to_le_bytes)), Err(DecodeError::ZeroByte));
    }
}
