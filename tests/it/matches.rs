//! The player and `verify_match` take the parts of a match as one.

use std::fs;

use tickreel_player::{
    CheckFailure, Checks, Demo, Edit, ErrorKind, PartSource, Report, SealReason, Verdict, verify, verify_match,
};
use tickreel_recorder::{ChannelSpec, Clip};
use tickreel_suite::{Memory, game, mix, noise, parts::Parts};

use crate::helpers::{Viewer, key, open, records, secs, tick_ends};

fn check(parts: &[PartSource], checks: Checks) -> Report {
    verify_match(parts, &checks).unwrap()
}

/// Without keyframes, and with ticks so busy that parts end inside them.
fn mid_tick() -> Parts {
    let played = Parts::record(
        |builder| builder,
        |game| {
            game.keyframes = false;
            for _ in 0..40 {
                game.begin_tick();
                for number in 0..300 {
                    game.act(mix(game.tick * 1000 + number));
                    if number % 50 == 25 {
                        game.recorder.flush();
                    }
                }
                game.end_tick();
            }
        },
    );
    let demo = Demo::from_parts(played.sources()).unwrap();
    assert!(demo.parts().windows(2).any(|pair| pair[0].ticks().unwrap().end() == pair[1].ticks().unwrap().start()));
    played
}

#[test]
fn reading_playing_and_seeking_cross_the_joints() {
    for played in [Parts::plain(), mid_tick()] {
        let demo = Demo::from_parts(played.sources()).unwrap();
        assert_eq!((demo.parts().len(), demo.strays(), demo.gaps()), (played.files.len(), &[][..], vec![]));
        assert!(records(&demo) == played.records);
        let marks: Vec<_> =
            played.files.iter().flat_map(|(_, bytes)| Vec::from_iter(open(bytes).marks().cloned())).collect();
        assert!(!marks.is_empty() && demo.marks().eq(&marks));

        let mut viewer = Viewer::new(demo.clone());
        assert!(tick_ends(&viewer.play(secs(1000))).iter().eq(played.truth.keys()));
        assert_eq!(Some(&viewer.state), played.truth.values().last());
        for joint in demo.parts()[1..].iter().rev().map(|part| *part.ticks().unwrap().start()) {
            for tick in
                [joint, joint.saturating_sub(1), joint + 1].into_iter().filter(|tick| played.truth.contains_key(tick))
            {
                viewer.seek(tick);
                assert_eq!(viewer.state, played.truth[&tick], "tick {tick}");
            }
        }
        assert_eq!(check(&played.sources(), Checks::new()).verdict(), Verdict::Whole);
    }
}

#[test]
fn each_part_is_read_with_its_own_dictionary() {
    let memory = Memory::default();
    let builder = game::builder(&memory).file("m.reel").file_bytes_max(Some(200_000)).keyframe_interval(secs(1));
    let mut recorder = builder.start().unwrap();
    let channel = recorder.channel(ChannelSpec::bytes("world")).unwrap();
    // All of one size, so that different dictionaries lie at the same place in their files.
    let world = |tick: u64| noise(tick / 30, 120_000);
    for tick in 0..200 {
        recorder.advance(tick, |keyframe| keyframe.put(channel, world(tick)));
    }
    let last = PartSource::file(recorder.finish().wait().unwrap().path().unwrap()).number();
    let names = (1..=last).map(|number| if number == 1 { "m.reel".into() } else { format!("m.part{number}.reel") });
    let demo = Demo::from_parts(names.map(|name| PartSource::new(&name, memory.bytes(&name)))).unwrap();
    assert!(last > 2 && demo.strays().is_empty() && demo.keyframe_ticks().count() >= 20);
    assert!(demo.records().map(Result::unwrap).all(|part| part.payload() == world(part.tick())));
}

#[test]
fn a_match_on_disk_opens_from_any_part_and_holds_one_descriptor() {
    let (played, folder) = (Parts::plain(), tempfile::tempdir().unwrap());
    played.save(folder.path());
    let path = folder.path().join("match.part2.reel");
    assert_eq!(Demo::open_file(&path).unwrap().seal_reason(), Some(SealReason::SizeCap));
    let demo = Demo::open(&path).unwrap();
    assert_eq!((demo.parts().len(), demo.seal_reason()), (played.files.len() - 1, Some(SealReason::Finished)));
    assert!(played.records.ends_with(&records(&demo)));
    if cfg!(unix)
        && let Ok(open) = fs::read_dir("/proc/self/fd")
    {
        let targets = open.filter_map(|entry| fs::read_link(entry.ok()?.path()).ok());
        assert_eq!(targets.filter(|target| target.starts_with(folder.path())).count(), 1);
    }
    // What takes one file must not quietly take the first.
    assert_eq!(Edit::new().write(&demo, Vec::new()).unwrap_err().kind(), ErrorKind::SeveralParts);
    assert!(verify(&demo, &Checks::new()).is_err());

    fs::remove_file(folder.path().join("match.part3.reel")).unwrap();
    let error = demo.records().find_map(Result::err).unwrap();
    assert!(error.kind() == ErrorKind::Io && error.cause().contains("match.part3.reel"), "{error}");
}

#[test]
fn what_does_not_chain_on_is_reported_and_never_joined() {
    let (played, other) = (Parts::plain(), Parts::plain());
    let all = played.sources();
    let renamed = |bytes: &Vec<u8>| PartSource::new("match.part2.reel", bytes.clone());
    for (second, cause) in [
        (all[2].clone(), "part 2 is missing"),
        (renamed(&played.files[2].1), "does not start where"),
        (renamed(&played.files[0].1), "does not start where"),
        (renamed(&other.files[1].1), "another recording"),
        (renamed(&Vec::new()), "empty"),
    ] {
        let parts = [all[0].clone(), second, all[all.len() - 1].clone()];
        let demo = Demo::from_parts(parts.clone()).unwrap();
        assert_eq!((demo.parts().len(), demo.strays().len()), (1, 2));
        assert!(demo.strays()[0].cause().contains(cause), "{}", demo.strays()[0]);
        let report = check(&parts, Checks::new());
        assert_eq!((report.verdict(), report.gaps()), (Verdict::Incomplete, &[][..]), "{cause}");
    }
}

#[test]
fn only_the_oldest_parts_may_be_gone() {
    let played = Parts::plain();
    let all = played.sources();
    let found = |parts: &[PartSource], checks| {
        let report = check(parts, checks);
        (report.verdict(), Vec::from_iter(report.missing_parts().iter().cloned().flatten()))
    };
    assert_eq!(found(&all[2..], Checks::new()), (Verdict::Whole, vec![]));
    assert_eq!(found(&[&all[..1], &all[3..]].concat(), Checks::new()), (Verdict::Incomplete, vec![2, 3]));
    assert_eq!(found(&all[1..2], Checks::new()), (Verdict::Incomplete, vec![3]));
    let named = Checks::new().final_hash(played.hash(1));
    assert_eq!(found(&all[1..2], named.clone()), (Verdict::Whole, vec![]));
    assert_eq!(found(&all[..2], named), (Verdict::Incomplete, vec![3]));
}

#[test]
fn a_hash_vouches_for_its_part_and_a_key_for_all_that_is_there() {
    let played = mid_tick();
    let all = played.sources();
    let report = check(&all, Checks::new().final_hash(played.hash(1)));
    let [before, after] = [0, 2].map(|place| report.parts()[place].ticks().unwrap());
    assert_eq!(report.authenticated_ticks(), Some(before.end() + 1..=after.start() - 1));
    let report = check(&all[2..], Checks::new().final_hash(played.hash(1)));
    assert_eq!(report.checks()[0].failure(), Some(CheckFailure::OtherHash));

    let all = Parts::record(|builder| builder.key(key('1')), |game| game.play(3000)).sources();
    for checks in [Checks::new().public_key(key('1').public_key()), Checks::new().key(key('1'))] {
        assert_eq!(check(&all, checks.clone()).checks()[0].vouched_ticks(), [0..=2999]);
        let report = check(&[all[0].clone(), all[2].clone()], checks);
        let held: Vec<_> = report.parts().iter().filter_map(|part| part.ticks()).collect();
        assert_eq!(report.checks()[0].vouched_ticks(), held);
    }
}

#[test]
fn evidence_matches_across_a_joint_and_not_across_a_hole() {
    let mut clip = None;
    let played = Parts::record(
        |builder| builder,
        |game| {
            // Saved where the first part has just ended.
            while game.recorder.next_notice().is_none() {
                game.play(10);
                crate::helpers::wait_for_encoder(&game.recorder);
            }
            clip = Some(game.recorder.save_clip("ban.reel", Clip::last(secs(20))).unwrap());
            game.play(3000);
        },
    );
    let (evidence, all) = (clip.unwrap().wait().unwrap(), played.sources());
    let checks = Checks::new().evidence(evidence.clone());
    let report = check(&all, checks.clone());
    assert_eq!((report.verdict(), report.authenticated_ticks()), (Verdict::Whole, evidence.ticks()));
    for parts in [&all[..1], &all[1..], &[all[0].clone(), all[2].clone()]] {
        assert_eq!(check(parts, checks.clone()).checks()[0].failure(), Some(CheckFailure::ShorterThanEvidence));
    }
    // A clip in a part's place does not end the match.
    let report =
        check(&[all[0].clone(), PartSource::new("match.part2.reel", played.memory.bytes("ban.reel"))], Checks::new());
    assert_eq!((report.verdict(), report.strays().len()), (Verdict::Incomplete, 1));
}

#[test]
fn no_change_to_a_middle_part_leaves_the_match_whole() {
    let played = Parts::plain();
    let (mut all, (name, bytes)) = (played.sources(), &played.files[1]);
    for at in [0, 9, 30, bytes.len() / 2, bytes.len() - 20, bytes.len() - 1] {
        let mut flipped = bytes.clone();
        flipped[at] ^= 1;
        for changed in [flipped, bytes[..at].to_vec()] {
            all[1] = PartSource::new(name, changed);
            let report = check(&all, Checks::new());
            assert_ne!(report.verdict(), Verdict::Whole, "byte {at}");
            assert!(report.damage().is_none_or(|damage| damage.cause().contains(name)));
            let demo = Demo::from_parts(all.clone()).unwrap();
            assert!(!demo.strays().is_empty() || demo.records().any(|record| record.is_err()), "byte {at}");
        }
    }
}
