//! The `Range` header.

use std::ops::Range;

/// The bytes that a `Range` header asks for, which are none if it is past the end. Several ranges, like a malformed one,
/// give `None`, and so the whole demo.
pub(super) fn parse_range(text: &str, size: u64) -> Option<Range<u64>> {
    let (unit, range) = text.split_once('=')?;
    let (first, last) = range.trim().split_once('-').filter(|_| unit.trim().eq_ignore_ascii_case("bytes"))?;
    let number = |text: &str| {
        (!text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())).then(|| text.parse().unwrap_or(u64::MAX))
    };
    match (first, last) {
        ("", suffix) => Some(size.saturating_sub(number(suffix)?)..size),
        (first, "") => Some(number(first)?..size),
        _ => {
            let (first, last) = (number(first)?, number(last)?);
            (first <= last).then(|| first..size.min(last.saturating_add(1)))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_are_read_as_the_standard_says() {
        for (text, bytes) in [("bytes=0-0", 0..1), ("Bytes=5-", 5..10), ("bytes=-3", 7..10), ("bytes=-30", 0..10)] {
            assert_eq!(parse_range(text, 10), Some(bytes), "{text}");
        }
        assert_eq!(parse_range("bytes=2-99999999999999999999999", 10), Some(2..10));
        for text in ["bytes=10-", "bytes=11-20", "bytes=-0"] {
            assert!(parse_range(text, 10).unwrap().is_empty(), "{text}");
        }
        for text in ["", "bytes=-", "bytes=5-4", "bytes=0-1,3-4", "bytes=+1-2", "lines=0-1"] {
            assert_eq!(parse_range(text, 10), None, "{text}");
        }
    }
}
