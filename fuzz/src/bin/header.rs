//! Any header map, behind its correct check.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tickreel_format::raw::{
    block::{BlockKind, frame},
    chain::Hasher,
    preamble::LEAD,
};

fuzz_target!(|map: &[u8]| {
    let check: [u8; 4] = Hasher::new("root").part(LEAD).part(map).check();
    tickreel_fuzz::exercise([LEAD, &frame(BlockKind::Header, &[map, &check].concat())[..]].concat());
});
