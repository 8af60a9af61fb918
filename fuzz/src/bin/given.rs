//! Any text that is pasted into the checker, or file that is dropped on it. A secret key in it is never taken or repeated.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tickreel_review::{Trust, given::Given};

const SECRET: &str = "tickreel-secret-key:5ec12e75ec12e75ec12e75ec12e75ec12e75ec12e75ec12e75ec12e75ec12e70";

fuzz_target!(|file: &[u8]| {
    match Given::find("", file) {
        Ok(found) => assert!(!Trust::of_given(found.iter().map(|given| (given, "")), None).is_empty()),
        Err(refusal) => assert!(!refusal.to_string().is_empty()),
    }
    if let Ok(text) = str::from_utf8(file) {
        let refusal = Given::find("", format!("{text}{SECRET}").as_bytes()).unwrap_err();
        assert!(!refusal.to_string().contains("5ec12e75ec12e7"));
    }
});
