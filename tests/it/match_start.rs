//! A later part says where its match starts, so that dropping the first part and renaming the others shows.

use std::time::Duration;

use tickreel_player::{Checks, Demo, Entry, PartSource, Verdict, verify_match};
use tickreel_recorder::Clip;
use tickreel_suite::{
    Memory,
    game::{self, Game},
    parts::Parts,
};

use crate::helpers::{open, report, secs};

fn name(number: usize) -> String {
    if number == 1 { "m.reel".into() } else { format!("m.part{number}.reel") }
}

/// These files under the names of parts `first`, `first + 1` and so on.
fn named_from(first: usize, files: &[Vec<u8>]) -> Vec<PartSource> {
    files.iter().zip(first..).map(|(bytes, number)| PartSource::new(name(number), bytes.clone())).collect()
}

fn game_with_parts_of_20_seconds(memory: &Memory, file: Option<&str>) -> Game {
    let builder = game::builder(memory).file_time_max(Some(Duration::from_secs(20)));
    Game::new(file.into_iter().fold(builder, |builder, file| builder.file(file)))
}

#[test]
fn renumbered_parts_are_incomplete_however_the_match_was_started() {
    let starts: [fn(&mut Game); 3] = [
        |_| {},
        |game| game.recorder.start_file("m.reel").unwrap(),
        |game| game.recorder.start_file_at("m.reel", 60).unwrap(),
    ];
    for (nth, start) in starts.into_iter().enumerate() {
        for keyframes in [true, false] {
            let memory = Memory::default();
            let mut game = game_with_parts_of_20_seconds(&memory, (nth == 0).then_some("m.reel"));
            game.keyframes = keyframes;
            game.play(130);
            start(&mut game);
            game.play(900);
            let last = PartSource::file(game.recorder.finish().wait().unwrap().path().unwrap()).number() as usize;
            let files: Vec<_> = (1..=last).map(|number| memory.bytes(name(number))).collect();
            let verified = |first, files| verify_match(&named_from(first, files), &Checks::new()).unwrap();
            let honest = verified(1, &files);
            assert_eq!((honest.verdict(), honest.later_part(), last >= 3), (Verdict::Whole, None, true));
            for dropped in 1..last {
                let (pruned, renamed) = (verified(dropped + 1, &files[dropped..]), verified(1, &files[dropped..]));
                assert_eq!((pruned.verdict(), renamed.verdict()), (Verdict::Whole, Verdict::Incomplete));
                assert_eq!(renamed.missing_parts(), [1..=dropped as u32]);
                let later = renamed.later_part().unwrap();
                assert_eq!((later.number(), pruned.later_part()), (dropped as u32 + 1, Some(later)));
                assert_eq!(later.match_first_tick(), *honest.ticks().unwrap().start());
            }
        }
    }
}

#[test]
fn a_clip_or_a_new_match_that_starts_where_a_part_does_is_no_later_part() {
    let memory = Memory::default();
    let mut game = game_with_parts_of_20_seconds(&memory, Some("m.reel"));
    game.play(225);
    let clip = game.recorder.save_clip("clip.reel", Clip::last(secs(0))).unwrap();
    let first_match = game.recorder.stop_file().unwrap();
    game.recorder.start_file("next.reel").unwrap();
    // The match before still gets the rest of this tick.
    game.recorder.flush();
    game.act(1);
    game.recorder.flush();
    game.play(50);
    game.recorder.finish().wait().and(clip.wait()).and(first_match.wait()).unwrap();
    let [part, clip, next] = ["m.part2.reel", "clip.reel", "next.reel"].map(|name| memory.bytes(name));
    let start = |bytes: &[u8]| *open(bytes).ticks().unwrap().start();
    assert_eq!([start(&clip), start(&next)], [start(&part); 2]);
    let number = |bytes: &[u8]| report(bytes, Checks::new()).later_part().map(|part| part.number());
    assert_eq!([number(&part), number(&clip), number(&next)], [Some(2), None, None]);
}

#[test]
fn a_game_never_sees_the_mark() {
    let demo = Demo::from_parts(Parts::plain().sources()).unwrap();
    let read = demo.read().filter_map(|entry| if let Entry::Mark(mark) = entry.unwrap() { Some(mark) } else { None });
    let kinds: Vec<_> = read.chain(demo.marks().cloned()).map(|mark| mark.kind().to_owned()).collect();
    assert!(!kinds.is_empty() && kinds.iter().all(|kind| kind == "kill"), "{kinds:?}");
}
