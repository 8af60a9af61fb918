//! Any seal, behind its correct check, after the chunks of a real demo.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tickreel_format::raw::{
    block::{BlockKind, HEAD_BYTES, frame},
    chain::Hasher,
    seal::{TRAILER_BYTES, block_len, index_to_bytes, parse_index},
};
use tickreel_fuzz::{PLAIN, exercise, preamble};

fuzz_target!(|content: &[u8]| {
    let preamble = preamble();
    let index = content.get(1..).unwrap_or_default();
    // An index has one spelling.
    assert!(
        parse_index(index, &preamble).ok().is_none_or(|segments| index_to_bytes(&preamble.root, &segments) == index)
    );
    let check: [u8; 4] = Hasher::new("seal-check").part(preamble.root.as_bytes()).part(content).check();
    let len = (HEAD_BYTES + content.len() + check.len() + TRAILER_BYTES) as u32;
    let chunks = &PLAIN[..PLAIN.len() - block_len(PLAIN.last_chunk().unwrap()).unwrap()];
    exercise([chunks, &frame(BlockKind::Seal, &[content, &check, &len.to_le_bytes(), b"SEAL"].concat())].concat());
});
