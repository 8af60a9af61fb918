//! Any file, and any blocks behind a sound header and sound block heads.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tickreel_format::raw::block::{BlockKind, frame};
use tickreel_fuzz::{exercise, pieces, preamble};

const KINDS: [BlockKind; 5] =
    [BlockKind::Chunk, BlockKind::Stub, BlockKind::Seal, BlockKind::Break, BlockKind::Dictionary];

fuzz_target!(|input: &[u8]| {
    if input.starts_with(b"\x89") {
        return exercise(input.into());
    }
    let blocks = pieces(input).into_iter().filter_map(<[u8]>::split_first);
    let blocks = blocks.flat_map(|(kind, body)| frame(KINDS[usize::from(*kind) % KINDS.len()], body));
    exercise(preamble().bytes.into_iter().chain(blocks).collect());
});
