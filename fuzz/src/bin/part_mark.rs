//! Any label on a mark of the kind that names a part. What is accepted has one spelling, and fits the room kept for it.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tickreel_format::{Mark, raw::part_mark::PartMark};

fuzz_target!(|label: &[u8]| {
    let mark = Mark::new("tickreel.part", &String::from_utf8_lossy(label));
    if let Some(part) = PartMark::parse(&mark) {
        assert!(part.number > 0 && part.to_mark() == mark);
        assert!(mark.kind().len() + mark.label().len() <= PartMark::TEXT_BYTES_MAX);
    }
});
