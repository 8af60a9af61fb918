//! Cut and redacted copies: what they keep, what is really gone, and that they still verify.

use std::collections::BTreeMap;

use tickreel_format::raw::{block::HEAD_BYTES, section::put_section};
use tickreel_player::{Audience, ChannelFilter, Checks, Edit, ErrorKind, Mark, Verdict, recover};
use tickreel_recorder::ChannelSpec;
use tickreel_suite::{
    Memory,
    game::{self, Match},
    mix,
};

use crate::{
    forge::{Pieces, plain},
    helpers::{key, open, records, report, verdict},
    seek::assert_exact,
};

pub fn edited(bytes: &[u8], edit: Edit) -> Vec<u8> {
    let mut copy = Vec::new();
    let edited = edit.write(&open(bytes), &mut copy).unwrap();
    assert_eq!(edited.ticks(), open(&copy).ticks());
    copy
}

#[test]
fn any_cut_sealed_or_crashed_verifies_and_plays_and_can_be_edited_again() {
    let played = Match::record(
        |builder| builder.key(key('1')),
        |game| {
            game.bulky = true;
            game.play(100);
            game.bulky = false;
            game.play(300);
        },
    );
    let checks = Checks::new().evidence(played.evidence.clone()).key(key('1')).public_key(key('1').public_key());
    for round in 0..8 {
        let (from, sealed) = (mix(round) % 300, round % 2 == 0);
        let to = from + mix(!round) % 100;
        let original = if sealed { played.bytes.clone() } else { Pieces::of(&played.bytes).unsealed() };
        let first = edited(&original, Edit::new().cut(from..=to));
        let second = edited(&edited(&first, Edit::new().redact()), Edit::new().cut(to..=u64::MAX).redact());
        for (copy, from, hidden) in [(first, from, ""), (second, to, "whisper")] {
            let (demo, report) = (open(&copy), report(&copy, checks.clone()));
            let ticks = demo.ticks().unwrap();
            assert_eq!(played.demo().keyframe_ticks().filter(|tick| *tick <= from).last(), Some(*ticks.start()));
            assert!(*ticks.end() + 1 >= to && *ticks.end() < to + 52, "{ticks:?} for {to}");
            assert_eq!(report.verdict(), if sealed { Verdict::Incomplete } else { Verdict::Unfinished });
            assert_eq!(
                (report.authenticated_ticks(), report.final_hash()),
                (Some(ticks.clone()), played.evidence.final_hash().filter(|_| sealed))
            );
            assert_eq!(report.withheld(), demo.withheld());
            assert!(
                records(&demo)
                    .iter()
                    .eq(played.records.iter().filter(|(tick, channel, _)| ticks.contains(tick) && channel != hidden))
            );
            assert_exact(&demo, &played.truth, &ChannelFilter::except([hidden]));
        }
    }
}

#[test]
fn without_keyframes_a_cut_keeps_just_the_segments_of_its_range_and_says_so() {
    let played = Match::record(
        |builder| builder,
        |game| {
            game.keyframes = false;
            game.play(1000);
        },
    );
    let copy = Edit::new().cut(500..=510).write(&played.demo(), std::io::sink()).unwrap();
    assert!(!copy.has_start() && copy.ticks().is_some_and(|ticks| ticks.contains(&500) && ticks.count() < 320));
    let error = Edit::new().cut(1000..=2000).write(&played.demo(), std::io::sink()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OutOfRange);
}

#[test]
fn a_recovered_copy_keeps_its_breaks() {
    let mut bytes = Match::plain(300).bytes;
    let middle = bytes.len() / 3;
    bytes[middle] ^= 1;
    let mut recovered = Vec::new();
    recover(&bytes, &mut recovered).unwrap();
    let copy = edited(&recovered, Edit::new().cut(0..=260).redact());
    assert_eq!((verdict(&copy), open(&copy).gaps().len()), (Verdict::Unfinished, 1));
}

#[test]
fn saving_is_all_or_nothing_and_never_overwrites() {
    let (folder, played) = (tempfile::tempdir().unwrap(), Match::plain(300));
    let path = folder.path().join("copy.reel");
    let mut damaged = played.bytes.clone();
    damaged[played.bytes.len() / 2] ^= 1;
    assert_eq!(Edit::new().redact().save(&open(&damaged), &path).unwrap_err().kind(), ErrorKind::Damaged);
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    Edit::new().save(&played.demo(), &path).unwrap();
    assert!(Edit::new().redact().save(&played.demo(), &path).is_err());
    assert!(std::fs::read(&path).unwrap() == played.bytes && folder.path().read_dir().unwrap().count() == 1);
}

/// The file's bytes, and then all that its streams decompress to, by zstd alone and not by the player.
fn raw_and_decompressed(bytes: &[u8]) -> String {
    let mut streams: BTreeMap<_, Vec<u8>> = BTreeMap::new();
    let mut segment = 0;
    for piece in Pieces::of(bytes).chunks {
        segment += usize::from(piece.chunk.fields.start.is_some());
        for (section, content) in piece.chunk.sections.iter().filter_map(|s| Some((s, s.content.as_ref()?))) {
            for (number, part) in
                [&content.main].into_iter().chain(content.bulk.iter().map(|(bulk, _)| bulk)).enumerate()
            {
                streams
                    .entry((segment, section.audience.clone(), number))
                    .or_default()
                    .extend(&piece.block[HEAD_BYTES..][part.stored.clone()]);
            }
        }
    }
    let mut all = bytes.to_vec();
    for stream in streams.values() {
        // The frame is never ended, so this ends in an error once it has given everything.
        assert!(zstd::stream::copy_decode(&stream[..], &mut all).is_err());
    }
    String::from_utf8_lossy(&all).into_owned()
}

#[test]
fn withheld_text_and_names_are_gone_raw_and_decompressed() {
    let memory = Memory::default();
    let mut recorder = game::builder(&memory).file("m.reel").start().unwrap();
    let spec = ChannelSpec::text("hidden-channel").with_schema("hidden-schema").with_audience("staff");
    let (secret, open_chat) =
        (recorder.channel(spec).unwrap(), recorder.channel(ChannelSpec::text("open-chat")).unwrap());
    for tick in 0..150 {
        let when = ["early", "kept", "late"][tick as usize / 50];
        recorder.advance(tick, |keyframe| {
            keyframe.put(secret, "hidden-part");
            keyframe.put(open_chat, format!("{when}-part"));
        });
        recorder.record(secret, "hidden-whisper ".repeat(if tick % 20 == 0 { 2000 } else { 1 }));
        recorder.record(open_chat, format!("{when}-line"));
        recorder.mark(&Mark::new("hidden-kind", "hidden-label").with_subject("hidden-subject").with_audience("staff"));
        recorder.mark(&Mark::new("kill", &format!("{when}-mark")));
    }
    recorder.finish().wait().unwrap();
    let original = memory.bytes("m.reel");
    let (before, after) =
        (raw_and_decompressed(&original), raw_and_decompressed(&edited(&original, Edit::new().cut(60..=70).redact())));
    let hidden =
        ["channel", "schema", "part", "whisper", "kind", "label", "subject"].map(|what| format!("hidden-{what}"));
    let public = |when: &str| ["part", "line", "mark"].map(|what| format!("{when}-{what}"));
    for text in hidden.into_iter().chain(public("early")).chain(public("late")) {
        assert!(before.contains(&text) && !after.contains(&text), "{text}");
    }
    assert!(public("kept").iter().all(|text| after.contains(text)));
}

#[test]
fn a_right_guess_confirms_a_cut_public_line_but_not_a_whisper() {
    for (audience, confirmed) in [("public", true), ("staff", false)] {
        let memory = Memory::default();
        let mut recorder = game::builder(&memory).file("m.reel").compression(None).start().unwrap();
        let chat = recorder.channel(ChannelSpec::bytes("c").with_audience(audience)).unwrap();
        recorder.record(chat, "hunter2");
        recorder.finish().wait().unwrap();
        let original = Pieces::of(&memory.bytes("m.reel"));
        let section = &original.chunks[0].chunk.sections[0];
        // The best guess there can be: the section's very stream.
        let guess = &original.chunks[0].block[HEAD_BYTES..][section.content.as_ref().unwrap().main.stored.clone()];
        let digest = put_section(&mut Vec::new(), &Audience::new(audience), plain(guess), None).unwrap();
        assert_eq!(digest == section.digest, confirmed);

        if !confirmed {
            let salt = &original.chunks[0].block[HEAD_BYTES..][section.span.clone()]["\x05staff\x01".len()..][..16];
            assert!(!edited(&original.sealed(), Edit::new().redact()).windows(16).any(|bytes| bytes == salt));
        }
    }
}
