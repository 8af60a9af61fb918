//! Any URL, token file, variable, or name of a host's file, a downloaded part or a hold.

#![no_main]
#![allow(dead_code)]

#[path = "../../../host/src/config/kubernetes.rs"]
mod kubernetes;
#[path = "../../../host/src/names.rs"]
mod names;

use std::path::Path;

use libfuzzer_sys::fuzz_target;
use tickreel_remote::{Token, is_folder_url, is_url};
use tickreel_review::renamed_parts;

fuzz_target!(|input: &[u8]| {
    drop(Token::parse(input));
    let text = &*String::from_utf8_lossy(input);
    assert!(is_url(text) || !is_folder_url(text));
    assert!(names::parse(text).is_none() || !text.contains(['/', '\\', '\0']));
    let stored = names::hold_name(text);
    assert!(!stored.contains(['/', '\\', '.', '\0']));
    assert!(names::stored_hold_names(&names::shown_hold_name(&stored)).any(|name| name == stored));
    drop(names::shown_hold_name(text));

    let (name, value) = text.split_once('=').unwrap_or((text, ""));
    let is_passed_over = kubernetes::is_service_variable(name, value.as_ref());
    assert!(!is_passed_over || name.contains("PORT") || name.ends_with("SERVICE_HOST"));
    // A file is never a renamed part of itself.
    assert_eq!(renamed_parts::hint(Path::new(text), vec![text.into()], |_| true), None);
    drop(renamed_parts::original_match(Path::new(text)));
});
