//! Any JSON from a lax encoder. Mending leaves valid JSON alone, and a whole number is read exactly.

#![no_main]

use libfuzzer_sys::fuzz_target;
use serde_json::Value;
use tickreel_text::loose_json::{mend, whole_number};

fuzz_target!(|json: &[u8]| {
    if let Some(mended) = mend(json) {
        assert!(mended.len() <= 6 * json.len());
        assert!(serde_json::from_slice::<Value>(json).is_err(), "valid JSON became {mended}");
    }
    if let Ok(text) = str::from_utf8(json)
        && let Some(number) = whole_number(text)
        && let Ok(float) = serde_json::from_str::<f64>(text)
    {
        assert!((number as f64 - float).abs() <= float.abs() * 1e-12, "{text} is not {number}");
    }
});
