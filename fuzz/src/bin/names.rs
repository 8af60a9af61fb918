//! Any URL, token file, name of a host's file or name of a hold.

#![no_main]
#![allow(dead_code)]

#[path = "../../../host/src/names.rs"]
mod names;

use libfuzzer_sys::fuzz_target;
use tickreel_remote::{Token, is_folder_url, is_url};

fuzz_target!(|input: &[u8]| {
    drop(Token::parse(input));
    let text = &*String::from_utf8_lossy(input);
    assert!(is_url(text) || !is_folder_url(text));
    assert!(names::parse(text).is_none() || !text.contains(['/', '\\', '\0']));
    let stored = names::hold_name(text);
    assert!(!stored.contains(['/', '\\', '.', '\0']));
    assert!(names::stored_hold_names(&names::shown_hold_name(&stored)).any(|name| name == stored));
    drop(names::shown_hold_name(text));
});
