//! What `cat` shows, and its filters.

use crate::support::{Folder, chat_line};

const LINES: [&str; 7] = [
    r#"{"tick":100,"channel":"world","base64":"AP8C","keyframe":true}"#,
    r#"{"tick":100,"channel":"chat","text":"say \"gg\""}"#,
    r#"{"tick":110,"channel":"team","json":{"to":"Ren\u00e9"},"audience":"red"}"#,
    r#"{"tick":115,"channel":"kills","base64":"gaJieaNhImI=","encoding":"msgpack","decoded":{"by":"a\"b"}}"#,
    r#"{"type":"mark","tick":115,"kind":"ban","label":"aim snap","subject":"7","audience":"staff"}"#,
    r#"{"tick":1000,"channel":"world","base64":"","keyframe":true,"reset":true}"#,
    r#"{"type":"tick","tick":2000}"#,
];

fn sample() -> Folder {
    let folder = Folder::new();
    folder.record("a.reel", LINES.join("\n")).quiet();
    folder
}

#[test]
fn it_is_readable_by_default() {
    let expected = r#" 0:00.000     100  world        [keyframe] | 3 bytes: 00ff02
 0:00.000     100  chat         | say "gg"
 0:01.000     110  team         [audience red] | {"to":"Ren\u00e9"}
 0:01.500     115  kills        | {"by":"a\"b"}
 0:01.500     115  [mark]       [audience staff] | ban: aim snap (7)
 1:30.000    1000  world        [reset keyframe] | 0 bytes
"#;
    assert_eq!(sample().run("cat a.reel").quiet().out, expected);
}

#[test]
fn filters_choose_exactly_these_lines() {
    let folder = sample();
    for (filter, chosen) in [
        ("--channel chat --channel kills", &[1, 3][..]),
        ("--from 110 --to 115", &[2, 3, 4]),
        ("--from 1.5s --to 1:30", &[3, 4, 5]),
        ("--from 5000", &[]),
        ("--grep \"gg\"$", &[1]),
        ("--grep René", &[2]),
        ("--grep a\"b", &[3]),
        ("--grep (?-u)\\x00\\xff", &[0]),
        ("--grep snap", &[4]),
        ("--grep chat|AP8C", &[]),
    ] {
        let out = folder.run(&format!("cat a.reel --json {filter}")).quiet().out;
        assert_eq!(out.lines().collect::<Vec<_>>(), chosen.iter().map(|at| LINES[*at]).collect::<Vec<_>>(), "{filter}");
    }
}

#[test]
fn a_channel_that_never_appears_gets_a_warning() {
    let run = sample().run("cat a.reel --channel caht --channel chat --grep nothing").exits(0);
    assert_eq!(run.err, "warning: a.reel: the channel \"caht\" never appeared in the demo\n");
}

#[test]
fn a_gap_shows_through_any_filter_and_is_not_recorded_again() {
    let folder = Folder::new();
    folder.record_with_gap("a.reel");
    folder.run("cat a.reel --channel chat").exits(0).prints("[gap]        | 1 record lost on tick 5");
    let gap = folder.run("cat a.reel --json --grep nothing").exits(0).out;
    assert_eq!(gap, "{\"type\":\"gap\",\"first_tick\":5,\"last_tick\":5,\"records_lost\":1,\"cause\":\"refused\"}\n");
    folder.record("b.reel", gap + &chat_line(6)).exits(0).complains("\"gap\"");
    assert_eq!(folder.lines_of("b.reel"), chat_line(6));
}

#[test]
fn a_stray_byte_does_not_hide_a_line_of_text() {
    let folder = Folder::new();
    let payload = crate::support::base64(b"you are all \xff cheats");
    folder.record("a.reel", format!(r#"{{"tick":0,"channel":"chat","base64":"{payload}","encoding":"text"}}"#)).quiet();
    folder.run("cat a.reel").quiet().prints("| you are all \u{fffd} cheats");
}

/// A cut, redacted copy of ticks 100 to 299, in which a whisper on tick 250 is withheld.
fn excerpt() -> Folder {
    let folder = Folder::new();
    let whisper = r#"{"tick":250,"channel":"whisper","text":"psst","audience":"staff"}"#;
    let input = crate::support::long_match().replace(&chat_line(250), &format!("{whisper}\n"));
    folder.record("a.reel", input.replace(&chat_line(299), "{\"type\":\"tick\",\"tick\":299}\n")).quiet();
    folder.run("cut a.reel --from 100 --to 299 -o cut.reel").exits(0);
    folder.run("redact cut.reel -o copy.reel").exits(0);
    folder
}

#[test]
fn a_withheld_stretch_is_a_line_in_its_place_under_any_filter() {
    let folder = excerpt();
    let out = folder.run("cat copy.reel --channel chat --grep 199|200").exits(0).out;
    let lines: Vec<_> = out.lines().map(|line| line.split_once("| ").unwrap().1).collect();
    let staff = "the audience \"staff\" is withheld on ticks 200 to 299";
    let [before, after] = ["0 to 99", "300 to 999"].map(|ticks| format!("everything is withheld on ticks {ticks}"));
    assert_eq!(lines, [&before, "line 199", staff, "line 200", &after]);

    folder.run("report copy.reel -o a.html --audience staff").exits(0);
    let page = String::from_utf8(folder.read("a.html")).unwrap();
    let places = ["(ticks 0 to 99).", ">line 199<", "(ticks 200 to 299).", ">line 200<", "(ticks 300 to 999)."];
    assert!(places.map(|text| page.rfind(text).expect(text)).is_sorted());
}

#[test]
fn in_json_a_withheld_stretch_is_a_kind_of_gap_which_older_programs_know() {
    let folder = excerpt();
    let out = folder.run("cat copy.reel --json").exits(0).out;
    let gap = |first, last, audience| {
        format!(
            r#"{{"type":"gap","first_tick":{first},"last_tick":{last},"records_lost":null,"cause":"withheld","audience":{audience}}}"#
        )
    };
    let typed: Vec<_> = out.lines().filter(|line| line.contains("\"type\"")).collect();
    let last_tick = r#"{"type":"tick","tick":299}"#;
    assert_eq!(typed, [&gap(0, 99, "null"), &gap(200, 299, "\"staff\""), last_tick, &gap(300, 999, "null")]);
    folder.record("again.reel", &out).exits(0);
    assert!(folder.lines_of("again.reel").lines().eq(out.lines().filter(|line| !line.contains("\"gap\""))));
}
