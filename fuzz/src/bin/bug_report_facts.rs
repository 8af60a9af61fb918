//! Any file beside a desk's bug report. One that is accepted is written back without loss.

#![no_main]

#[allow(dead_code)]
#[path = "../../../remote/src/serve/bug_reports/facts.rs"]
mod facts;

use facts::{FACTS_BYTES_MAX, Facts};
use libfuzzer_sys::fuzz_target;

fuzz_target!(|bytes: &[u8]| {
    let Ok(facts) = Facts::parse(bytes) else { return };
    let written = facts.to_bytes();
    // Indenting can take a file over the limit.
    if written.len() <= FACTS_BYTES_MAX {
        assert_eq!(Facts::parse(&written), Ok(facts));
    }
});
