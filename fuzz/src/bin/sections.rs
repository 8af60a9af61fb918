//! Any streams, ticks and dictionaries with every hash right, so that the decoders are reached.
//!
//! A chunk is four pieces: five bytes of choices, its public main stream, its bulk stream or patch, and a staff stream.

#![no_main]

use std::io::Write;

use libfuzzer_sys::fuzz_target;
use tickreel_format::{
    Audience, Gap, GapCause, SealReason,
    raw::{
        chunk::{ChunkBuilder, Fields, KeyframeKind, SegmentStart, Tip},
        dictionary::{DictionaryBlock, compress},
        index::Segment,
        seal::Seal,
        section::Stored,
    },
};
use tickreel_fuzz::{exercise, pieces, preamble, ticks};

const CONTENT: &[u8] = b"what every keyframe starts with";

fuzz_target!(|input: &[u8]| {
    let preamble = preamble();
    let (mut bytes, mut segments) = (preamble.bytes.clone(), Vec::<Segment>::new());
    let new_frames = || [(); 2].map(|()| zstd::Encoder::new(Vec::new(), 1).unwrap());
    let (mut frames, mut dictionary) = (None, None);
    for [choices, main, second, staff] in pieces(input).as_chunks().0 {
        let Some(&[flags, how, step, span, lost]) = choices.first_chunk() else { return };
        let (has, is) = (|bit: u8| flags & 1 << bit != 0, |bit: u8| how & 1 << bit != 0);
        let tip = segments.last().map_or(Tip { link: preamble.root, last_tick: 0, continues: false }, Segment::tip);
        let (starts, mut main, mut dictionary_len) = (has(0) || segments.is_empty(), main.to_vec(), 0);
        let patched = starts && has(1) && has(5);
        if patched {
            main.extend(if is(2) { second.to_vec() } else { compress(second, CONTENT, 1).unwrap() });
            dictionary.get_or_insert_with(|| {
                let block = DictionaryBlock::new(CONTENT.len(), &compress(CONTENT, &[], 1).unwrap());
                bytes.extend(&block.bytes);
                dictionary_len = block.bytes.len() as u64;
                block.hash
            });
        }
        let keyframe = has(1).then_some(if has(2) { KeyframeKind::Reset } else { KeyframeKind::Plain });
        let start = SegmentStart {
            previous: tip.link,
            wall_ms: ticks(lost),
            keyframe,
            dictionary: dictionary.filter(|_| patched),
        };
        let first_tick = tip.last_tick.saturating_add(ticks(step));
        let last_tick = first_tick.saturating_add(ticks(span));
        let gaps = Vec::from_iter(has(4).then(|| Gap::new(first_tick..=last_tick, ticks(lost), GapCause::Refused)));
        let fields = Fields { start: starts.then_some(start), first_tick, last_tick, continues: has(3), gaps };

        frames.take_if(|_| starts);
        let streams = [&main[..], if patched { &[] } else { second }];
        // Stored as they are, compressed, or only said to be.
        let packed = std::array::from_fn::<_, 2, _>(|nth| match is(0) && !streams[nth].is_empty() {
            true => {
                let frame = &mut frames.get_or_insert_with(new_frames)[nth];
                frame.write_all(streams[nth]).and_then(|()| frame.flush()).unwrap();
                std::mem::take(frame.get_mut())
            }
            false => streams[nth].into(),
        });
        let stored = |nth: usize| Stored {
            bytes: &packed[nth],
            inflated_len: if is(0) { Some(streams[nth].len()) } else { is(1).then_some(lost.into()) },
        };
        let mut chunk = ChunkBuilder::new(&preamble.root, &tip, &fields);
        if !main.is_empty() {
            chunk = chunk.section(&Audience::PUBLIC, stored(0), (!streams[1].is_empty()).then(|| stored(1))).unwrap();
        }
        for audience in ["casters", "staff"].into_iter().skip(usize::from(!is(3))).filter(|_| !staff.is_empty()) {
            chunk = chunk.section(&audience.into(), Stored { bytes: staff, inflated_len: None }, None).unwrap();
        }
        let (block, link) = chunk.finish(None);
        segments.extend(
            fields.start.map(|start| Segment { dictionary_len, ..Segment::new(start, first_tick, bytes.len() as u64) }),
        );
        segments.last_mut().unwrap().extend(&fields, link, block.len());
        bytes.extend(block);
    }
    if input.len().is_multiple_of(2) {
        bytes.extend(
            Seal::new(&preamble.root, &segments, SealReason::Finished, None).to_block(&preamble.root, &segments),
        );
    }
    exercise(bytes);
});
