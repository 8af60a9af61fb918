//! Recovery keeps all that can be read, says what it could not, and never makes a seal.

use tickreel_format::raw::{
    block::{self, BlockKind},
    chunk::SYNC,
};
use tickreel_player::{Checks, GapCause, PlaybackEvent, Recovery, Verdict, recover};
use tickreel_suite::{
    CountingSource,
    game::{Match, made},
    noise,
};

use crate::{
    forge::Pieces,
    helpers::{Viewer, assert_damaged, key, open, records, report, secs, verdict},
};

fn recovered(bytes: &[u8]) -> (Vec<u8>, Recovery) {
    let mut copy = Vec::new();
    let recovery = recover(&bytes.to_vec(), &mut copy).unwrap();
    (copy, recovery)
}

#[test]
fn damage_in_any_chunk_costs_only_the_rest_of_its_segment() {
    let played = Match::record(|builder| builder.key(key('1')), |game| game.play(200));
    let pieces = Pieces::of(&played.bytes);
    for (number, piece) in pieces.chunks.iter().enumerate() {
        let first_lost = piece.chunk.fields.first_tick;
        let lost =
            first_lost..=pieces.index.iter().find(|segment| segment.ticks().contains(&first_lost)).unwrap().last_tick;
        for at in [piece.span.start + 1, piece.span.end - 30] {
            let mut bytes = played.bytes.clone();
            bytes[at] ^= 0x10;
            let (copy, recovery) = recovered(&bytes);
            assert!(!recovery.is_sealed() && recovery.damage().is_some());
            assert!(records(&open(&copy)).iter().eq(played.records.iter().filter(|record| !lost.contains(&record.0))));
            let report = report(&copy, Checks::new().key(key('1')));
            assert_eq!((report.verdict(), report.gaps()), (Verdict::Unfinished, recovery.gaps()));
            assert!(report.checks()[0].vouched_ticks().iter().all(|ticks| !ticks.contains(&first_lost)));
            assert_eq!(recovered(&copy).0, copy, "recovering again changes nothing");

            if number > 0 && *lost.end() < 199 {
                let gap = report.gaps()[0];
                assert!(
                    gap.cause() == GapCause::Damage
                        && gap.ticks().contains(&first_lost)
                        && gap.ticks().contains(lost.end())
                );
                let mut viewer = Viewer::new(open(&copy));
                viewer.play(secs(60));
                assert_eq!(viewer.state, played.truth[&199]);
            }
        }
    }
}

#[test]
fn only_an_intact_demo_keeps_its_seal() {
    let played = Match::plain(100);
    let unsealed = Pieces::of(&played.bytes).unsealed();
    let with_junk = [&played.bytes[..], b"junk"].concat();
    let cut_in_the_seal = &played.bytes[..unsealed.len() + 9];
    for (bytes, expected, skipped) in
        [(&played.bytes[..], &played.bytes, 0), (&with_junk, &played.bytes, 4), (cut_in_the_seal, &unsealed, 9)]
    {
        let (copy, recovery) = recovered(bytes);
        assert!(copy == *expected);
        assert_eq!((recovery.is_sealed(), recovery.skipped_bytes()), (copy == played.bytes, skipped));
    }
}

#[test]
fn removed_swapped_and_foreign_segments_and_inserted_junk() {
    let played = Match::plain(250);
    let original = Pieces::of(&played.bytes);
    let segment = |bytes: &[u8], nth: usize| {
        let entry = &Pieces::of(bytes).index[nth];
        bytes[entry.offset as usize..][..entry.len as usize].to_vec()
    };
    let ours = |nth| segment(&played.bytes, nth);
    let foreign = segment(&Match::plain(250).bytes, 1);
    for (body, kept) in [
        ([ours(0), ours(2)].concat(), vec![0, 2]),
        ([ours(0), ours(2), ours(1), ours(3)].concat(), vec![0, 2, 3]),
        ([ours(0), foreign, ours(2)].concat(), vec![0, 2]),
        ([ours(0), noise(1, 10_000), ours(1)].concat(), vec![0, 1]),
    ] {
        let bytes = [&original.preamble.bytes[..], &body, &[1]].concat();
        assert_eq!(verdict(&bytes), Verdict::Damaged);
        let (copy, recovery) = recovered(&bytes);
        let is_kept = |tick: &u64| kept.iter().any(|nth| original.index[*nth].ticks().contains(tick));
        assert!(records(&open(&copy)).iter().eq(played.records.iter().filter(|record| is_kept(&record.0))));
        assert_eq!((verdict(&copy), recovery.gaps().len()), (Verdict::Unfinished, usize::from(!kept.contains(&1))));
    }
}

#[test]
fn a_break_cannot_stand_in_a_sealed_demo_or_where_nothing_is_missing() {
    let original = Pieces::of(&Match::plain(150).bytes);
    let mut pieces = original.clone();
    let break_block = block::frame(BlockKind::Break, &block::break_body(&pieces.preamble.root));
    pieces.chunks[original.segment(0).end - 1].block.extend(break_block);
    assert_damaged(&pieces.sealed(), "where nothing is missing");
    pieces.chunks.drain(original.segment(1));
    pieces.index.remove(1);
    assert_eq!((verdict(&pieces.unsealed()), verdict(&pieces.resealed(None))), (Verdict::Unfinished, Verdict::Damaged));
}

#[test]
fn overlapping_false_starts_cost_linear_work() {
    let mut bytes = Pieces::of(&Match::plain(10).bytes).unsealed();
    let false_start = [&block::head(BlockKind::Chunk, 500_000)[..], &[1], SYNC].concat();
    bytes.extend(false_start.repeat(100_000));
    let source = CountingSource::new(bytes.clone());
    assert_eq!(recover(&source, std::io::sink()).unwrap().ticks(), Some(0..=9));
    let read: u64 = source.take_reads().iter().map(|read| read.end - read.start).sum();
    assert!(read < 20 * bytes.len() as u64, "{read}");
}

#[test]
fn false_starts_that_end_in_a_long_run_of_zeros_cost_linear_work() {
    for end in [0, 1] {
        let mut bytes = Pieces::of(&Match::plain(10).bytes).unsealed();
        let false_start = [&block::head(BlockKind::Chunk, 4000)[..], &[1], SYNC].concat();
        bytes.extend([false_start.repeat(200), vec![0; 1 << 20], vec![end]].concat());
        let source = CountingSource::new(bytes.clone());
        assert_eq!(recover(&source, std::io::sink()).unwrap().damage().is_some(), end == 1);
        let read: u64 = source.take_reads().iter().map(|read| read.end - read.start).sum();
        assert!(read < 20 * bytes.len() as u64, "{read}");
    }
}

#[test]
fn a_seek_to_the_keyframe_after_a_break_meets_no_gap() {
    let played = Match::plain(150);
    let mut pieces = Pieces::of(&played.bytes);
    pieces.chunks.drain(pieces.segment(1));
    let (copy, _) = recovered(&pieces.unsealed());
    let gaps = |events: Vec<_>| events.iter().filter(|event| matches!(event, PlaybackEvent::Gap(_))).count();
    let mut viewer = Viewer::new(open(&copy));
    assert_eq!(gaps(viewer.play(secs(60))), 1);
    assert_eq!((gaps(viewer.seek(120)), viewer.state), (0, played.truth[&120]));
}

#[test]
fn a_reader_can_go_on_past_damaged_segments() {
    let played = Match::plain(300);
    let (index, mut bytes) = (Pieces::of(&played.bytes).index, played.bytes.clone());
    let hurt = [&index[1], &index[2], &index[5]];
    hurt.iter().for_each(|segment| bytes[segment.offset as usize + 60] ^= 1);
    let (kept, errors): (Vec<_>, Vec<_>) = open(&bytes).read().past_damage().records().partition(Result::is_ok);
    assert!(errors.into_iter().map(|error| error.unwrap_err().tick()).eq(hurt.map(|segment| Some(segment.first_tick))));
    let kept = kept.into_iter().flatten().filter(|record| !record.is_keyframe()).map(|record| made(&record));
    assert!(
        kept.eq(played.records.into_iter().filter(|(tick, ..)| hurt.iter().all(|hurt| !hurt.ticks().contains(tick))))
    );
}
