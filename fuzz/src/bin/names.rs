//! Any URL, token file, `Range` header, name of a host's file or name of a hold.

#![no_main]
#![allow(dead_code)]

#[path = "../../../host/src/names.rs"]
mod names;
#[path = "../../../remote/src/serve/range.rs"]
mod range;

use libfuzzer_sys::fuzz_target;
use tickreel_remote::{Token, is_folder_url, is_url};

fuzz_target!(|input: &[u8]| {
    drop(Token::parse(input));
    let text = &*String::from_utf8_lossy(input);
    assert!(is_url(text) || !is_folder_url(text));
    for size in [0, 1, 1000, u64::MAX] {
        assert!(range::parse_range(text, size).is_none_or(|bytes| bytes.is_empty() || bytes.end <= size));
    }
    assert!(names::parse(text).is_none() || !text.contains(['/', '\\', '\0']));
    let stored = names::hold_name(text);
    assert!(!stored.contains(['/', '\\', '.', '\0']));
    assert_eq!([names::hold_name(&stored), names::hold_name(&names::shown_hold_name(&stored))], [&*stored; 2]);
    drop(names::shown_hold_name(text));
});
