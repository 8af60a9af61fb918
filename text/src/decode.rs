//! Turns the bytes of a key, evidence, token or config file into text.

use std::fmt;

use encoding_rs::{DecoderResult, UTF_8};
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
    let mut decoder = UTF_8.new_decoder();
    let capacity = decoder
        .max_utf8_buffer_length_without_replacement(bytes.len())
        .filter(|_| bytes.len() <= FILE_BYTES_MAX)
        .ok_or(DecodeError::TooLarge)?;
    // The buffer gets its full size at once: growing it would leave an unwiped copy of a secret key behind.
    let mut text = Zeroizing::new(String::with_capacity(capacity));
    match decoder.decode_to_string_without_replacement(bytes, &mut text, true) {
        (DecoderResult::InputEmpty, _) if text.contains('\0') => Err(DecodeError::ZeroByte),
        (DecoderResult::InputEmpty, _) => Ok(text),
        _ => Err(DecodeError::Malformed),
    }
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
        assert_eq!(decode(&utf16("key", u16::to_le_bytes)), Err(DecodeError::ZeroByte));
    }
}
