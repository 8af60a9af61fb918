//! Positions and outlines, from JSON Lines to every command that meets them.

use serde_json::{Value, json};
use tickreel_player::{Demo, Record};

use crate::{
    host::{keyframe, lines, parse_lines},
    support::Folder,
};

fn positions(tick: u64) -> Value {
    json!({"type": "positions", "tick": tick, "players": [{"id": 7, "x": tick, "y": -3.0004, "yaw": 0.7}]})
}

/// An outline that can be told by its width.
fn outline(width: u32) -> Value {
    json!({"type": "outline", "bounds": [0, 0, width, 9], "lines": [[[0, 0], [1, 1]]]})
}

/// Positions on each tick, and these lines after their ticks'. The outline of width 1 comes before everything.
fn input(ticks: u64, has_keyframes: bool, later: &[(u64, Value)]) -> String {
    let tick_lines = |tick: u64| {
        let keyframe = (has_keyframes && tick.is_multiple_of(100)).then(|| keyframe(tick));
        let later = later.iter().filter(move |(at, _)| *at == tick).map(|(_, line)| line.clone());
        keyframe.into_iter().chain([positions(tick)]).chain(later)
    };
    lines([outline(1)].into_iter().chain((0..ticks).flat_map(tick_lines)))
}

fn records(folder: &Folder, demo: &str) -> Vec<Record> {
    Demo::open_file(folder.path(demo)).unwrap().records().map(Result::unwrap).collect()
}

/// The widths of a demo's outlines in order, without repeats.
fn widths(folder: &Folder, demo: &str) -> Vec<f64> {
    let mut widths: Vec<_> =
        records(folder, demo).iter().filter_map(Record::outline).map(|it| it.bounds()[2]).collect();
    widths.dedup();
    widths
}

/// Cuts one tick out of a demo, checks the positions in the cut, and gives the widths of its outlines.
fn widths_in_cut(folder: &Folder, demo: &str, tick: u64) -> Vec<f64> {
    let cut = format!("cut-{tick}.reel");
    folder.run(&format!("cut {demo} --from {tick} --to {tick} -o {cut}")).exits(0);
    let on_tick = records(folder, &cut).into_iter().find(|it| it.is_positions() && it.tick() == tick).unwrap();
    assert_eq!(on_tick.positions().unwrap().map(|it| it.x()).collect::<Vec<_>>(), [tick as f64]);
    widths(folder, &cut)
}

#[test]
fn cat_shows_positions_decoded_and_record_reads_its_lines_back() {
    let folder = Folder::new();
    folder.record("a.reel", lines([positions(12)])).quiet();
    folder.run("cat a.reel").quiet().prints(r#"positions    | [{"id":"7","x":12.0,"y":-3.0,"yaw":0.7}]"#);
    let json = folder.lines_of("a.reel");
    assert_eq!(parse_lines(&json)[0]["decoded"], json!([{"id": "7", "x": 12.0, "y": -3.0, "yaw": 0.7}]));
    folder.record("b.reel", &json).quiet();
    assert_eq!(folder.lines_of("b.reel"), json);
}

#[test]
fn positions_and_outlines_stay_out_of_transcripts_and_searches() {
    let folder = Folder::new();
    let player = json!([{"id": "walker", "x": 31337, "y": 0}]);
    let input = lines([
        json!({"type": "outline", "bounds": [0, 0, 31337, 9]}),
        json!({"type": "positions", "tick": 0, "players": player}),
        json!({"tick": 0, "channel": "where", "schema": "tickreel.positions/1", "json": player}),
        json!({"tick": 0, "channel": "chat", "schema": "tickreel.chat/1", "json": {"id": "walker", "text": "hello"}}),
    ]);
    folder.record("a.reel", input).quiet();
    folder.run("report a.reel --all-channels -o a.html").exits(0);
    let page = String::from_utf8(folder.read("a.html")).unwrap();
    assert!(page.contains("hello") && !page.contains("31337"));
    for filter in ["--grep walker|31337", "--player walker"] {
        assert_eq!(folder.run(&format!("cat a.reel {filter}")).prints("hello").out.lines().count(), 1, "{filter}");
    }
    folder.run("cat a.reel --channel positions --grep 31337").prints("walker");
}

#[test]
fn a_search_for_a_players_data_finds_their_id_in_positions_and_no_coordinate() {
    let folder = Folder::new();
    let players = json!([{"id": 4711, "x": 31337, "y": 0}, {"id": 4712, "x": 0, "y": 0}]);
    folder.record("a.reel", lines([json!({"type": "positions", "tick": 0, "players": players})])).quiet();
    std::fs::remove_file(folder.path("in.jsonl")).unwrap();
    let finds = |text: &str| folder.run(&format!("find . --anywhere --player {text}")).out.contains("public records");
    assert_eq!(["4711", "4712", "31337", "1147"].map(finds), [true, true, false, false]);
}

#[test]
fn private_positions_have_a_channel_of_their_own_that_redacting_removes() {
    let hidden =
        json!({"type": "positions", "tick": 0, "audience": "staff", "players": [{"id": "spy", "x": 1, "y": 2}]});
    let folder = Folder::new();
    folder.record("a.reel", lines([positions(0), hidden.clone(), outline(1)])).quiet();
    folder.host("", lines([positions(0), hidden, outline(1)]));
    for (demo, copy) in [("a.reel", "b.reel"), (&folder.shelf("matches")[0], "c.reel")] {
        folder.run(&format!("cat {demo}")).prints(r#"positions-staff [audience staff] | [{"id":"spy""#);
        folder.run(&format!("redact {demo} -o {copy}")).exits(0);
        assert!(!folder.run(&format!("cat {copy}")).prints(r#"[{"id":"7""#).out.contains("spy"));
        assert_eq!(widths(&folder, copy), [1.0]);
    }
    folder.record("d.reel --audience positions=staff", lines([positions(0)])).quiet();
    folder.run("cat d.reel").prints("[audience staff]");
}

#[test]
fn every_cut_part_and_clip_of_a_host_has_its_own_maps_outline() {
    let later = [
        (199, json!({"type": "map", "map": "pit"})),
        (199, outline(2)),
        (250, json!({"type": "clip", "seconds": 10})),
        (899, json!({"type": "map", "map": "pit"})),
        (999, json!({"type": "map", "map": "bare"})),
    ];
    for has_keyframes in [false, true] {
        let folder = Folder::new();
        folder.host("--replay-part-minutes 0.5", input(1105, has_keyframes, &later));
        let parts = folder.shelf("matches");
        assert!(parts.len() > 4);
        for part in parts {
            let ticks = Demo::open_file(folder.path(&part)).unwrap().ticks().unwrap();
            let expected: &[f64] = match ticks.start() {
                ..200 => &[1.0],
                200..1000 => &[2.0],
                _ => &[],
            };
            assert_eq!(widths(&folder, &part), expected, "{part}");
            for tick in [*ticks.start(), *ticks.end()] {
                assert_eq!(widths_in_cut(&folder, &part, tick), expected, "{part} at {tick}");
            }
        }
        assert_eq!(widths(&folder, &folder.shelf("clips")[0]), [1.0, 2.0]);
    }
}

#[test]
fn every_cut_of_an_import_has_the_outline_until_another_map_is_named() {
    for has_keyframes in [false, true] {
        let folder = Folder::new();
        let later = [(650, json!({"tick": 650, "channel": "map", "text": "bare"}))];
        folder.record("a.reel", input(1000, has_keyframes, &later)).quiet();
        let widths = [0, 400, 999].map(|tick| widths_in_cut(&folder, "a.reel", tick));
        assert_eq!(widths, [vec![1.0], vec![1.0], vec![]]);
    }
}

#[test]
fn a_bad_position_gets_a_warning_and_the_others_are_kept() {
    let folder = Folder::new();
    let line = r#"{"type":"positions","tick":0,"players":[{"id":1,"x":NaN,"y":0},{"id":2,"x":1,"y":2}]}"#;
    let run = folder.host("", format!("{line}\n{}\n", r#"{"type":"positions","tick":1,"players":{}}"#));
    assert!(run.answers("warning").last().unwrap()["message"].as_str().unwrap().contains("x or y is not a number"));
    assert!(run.answers("error").is_empty());
    let demo = &folder.shelf("matches")[0];
    folder.run(&format!("verify {demo}")).exits(0);
    folder.run(&format!("cat {demo}")).prints(r#"| [1 left out] [{"id":"2","x":1.0,"y":2.0}]"#).prints("| []");

    let line = line.replace("NaN", "null") + "\n";
    let run = folder.record("a.reel", line.repeat(3)).exits(0).complains("line 1: x or y is not a number");
    assert_eq!(run.err.lines().count(), 1);
}

#[test]
fn a_bad_line_is_refused_with_its_cause() {
    for (line, cause, is_gap) in [
        (json!({"type": "positions", "tick": 0, "players": {"7": [1, 2]}}), "\"players\" must be a list", true),
        (json!({"type": "positions", "tick": 0, "players": [], "audiance": "staff"}), "unknown field", true),
        (json!({"type": "positions", "players": []}), "\"tick\" is missing", true),
        (json!({"type": "outline", "bounds": [5, 0, 1, 1]}), "x0 < x1", false),
        (json!({"type": "outline", "bounds": [0, 0, 1, 1], "lines": [[0, 0, 1, 1]]}), "a list of lines", false),
    ] {
        let (folder, input) = (Folder::new(), lines([positions(0), line]));
        folder.record("a.reel", &input).exits(2).complains("line 2").complains(cause);
        assert!(folder.host("", input).answers("error")[0]["message"].as_str().unwrap().contains(cause));
        folder.run(&format!("verify {}", folder.shelf("matches")[0])).exits(if is_gap { 3 } else { 0 });
    }
}

#[test]
fn an_import_whose_excerpts_would_lack_the_names_gets_a_warning() {
    let roster = |tick, json| json!({"tick": tick, "channel": "roster", "schema": "tickreel.roster/1", "json": json});
    let join = roster(0, json!({"event": "join", "id": 7, "name": "Ada"}));
    let folder = Folder::new();
    folder.record("a.reel", lines([join.clone(), positions(10_000)])).exits(0).complains("only joins and leaves");
    for (name, later) in [("b.reel", positions(10)), ("c.reel", roster(10_000, json!([{"id": 7, "name": "Ada"}])))] {
        assert_eq!(folder.record(name, lines([join.clone(), later])).exits(0).err, "");
    }
}
