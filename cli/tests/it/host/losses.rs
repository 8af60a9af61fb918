//! What a bad line holds is kept, or else the demo notes a gap.

use serde_json::{Value, json};

use super::{column, keyframe, lines, on_channel, step};
use crate::support::{Folder, Run};

/// Runs a host on `line`, between the ticks 0 and 9.
fn around(line: impl AsRef<[u8]>) -> (Folder, Run) {
    let folder = Folder::new();
    let (before, after) = (lines([keyframe(0), step(0)]), lines([step(9)]));
    let run = folder.host("", [before.as_bytes(), line.as_ref(), b"\n", after.as_bytes()].concat());
    (folder, run)
}

#[test]
fn what_a_player_can_break_is_repaired_with_a_warning() {
    let cases: [(&[u8], &str, Value); 7] = [
        (br#""json":{"yaw":NaN,"say":"NaN \" NaN"}"#, "json", json!({"yaw": "NaN", "say": "NaN \" NaN"})),
        (br#""json":[Infinity, -Infinity,1.5,null]"#, "json", json!(["Infinity", "-Infinity", 1.5, null])),
        (br#""json":[-nan,inf,-nan(ind),1.#INF]"#, "json", json!(["-nan", "inf", "-nan(ind)", "1.#INF"])),
        (b"\"json\":{\"say\":\"caf\xe9\"}", "json", json!({"say": "caf\u{fffd}"})),
        (b"\"text\":\"caf\xe9\"", "text", json!("caf\u{fffd}")),
        (br#""text":"\ud83d \ud83d\udca5 \udca5 \\ud83d""#, "text", json!("\u{fffd} 💥 \u{fffd} \\ud83d")),
        (b"\"text\":\"a\tb\0\x1b\"", "text", json!("a\tb\0\u{1b}")),
    ];
    for (payload, field, expected) in cases {
        let (folder, run) = around([br#"{"tick":4,"channel":"aim","#, payload, b"}"].concat());
        assert_eq!(on_channel(&folder.only_match(), "aim")[0][field], expected);
        assert_eq!(column(&run.answers("warning"), "line"), json!([3]));
        run.complains("line 3 is kept despite a fault: it was repaired");
    }
}

#[test]
fn a_keyframe_with_nan_is_kept() {
    let (folder, _) = around(r#"{"tick":4,"channel":"world","json":[NaN],"keyframe":true}"#);
    assert_eq!(on_channel(&folder.only_match(), "world")[1]["json"], json!(["NaN"]));
}

#[test]
fn a_skipped_line_leaves_a_gap_on_its_tick_or_else_on_the_current_one() {
    let huge = |mib: usize| json!({"tick": 4, "channel": "aim", "text": "x".repeat(mib << 20)}).to_string();
    let cases = [
        (&*huge(17), 4),
        (&*huge(101), 0),
        (r#"{"tick":4,"channel":"aim","text":"x","private":true}"#, 4),
        (r#"{"tick":4,"channel":"aim","base64":"!","keyframe":false}"#, 4),
        (r#"{"tick":4,"channel":"moves","text":"x","audience":"red"}"#, 4),
        (r#"{"tick":4,"channel":"aim","text":"cut sho"#, 0),
        (r#"{"tick":1700000000,"channel":"aim","text":"x","private":true}"#, 0),
        (r#"{"tick":-4,"channel":"aim","text":"x"}"#, 0),
        (r#"{"tick":4,"channel":"world","base64":"!","keyframe":true,"reset":true}"#, 0),
        (r#"{"type":"mark","tick":4}"#, 4),
        (r#"{"type":"chat","tick":4}"#, 4),
        (r#"{"type":"join","tick":4,"id":"7","name":"Ada","hidden":true}"#, 4),
        (r#"{"type":"caht","tick":4,"text":"x"}"#, 0),
    ];
    for (line, tick) in cases {
        let (folder, run) = around(line);
        let (recorded, gaps) = folder.only_match_and_gaps();
        let gap = json!({"type": "gap", "first_tick": tick, "last_tick": tick, "records_lost": 1, "cause": "refused"});
        assert_eq!(gaps, [gap], "{line:.80}");
        assert_eq!(recorded, [keyframe(0), step(0), step(9)], "{line:.80}");
        assert_eq!(column(&run.answers("trouble"), "kind"), json!(["loss"]), "{line:.80}");
    }
}

#[test]
fn a_reset_keyframe_that_is_left_out_for_another_part_leaves_a_gap() {
    let reset = json!({"tick": 4, "channel": "world", "json": 4, "keyframe": true, "reset": true});
    let bad = json!({"tick": 4, "channel": "world", "base64": "!", "keyframe": true});
    for parts in [[reset.clone(), bad.clone()], [bad, reset]] {
        assert_eq!(around(lines(parts)).0.only_match_and_gaps().1.len(), 1);
    }
}

#[test]
fn a_skipped_line_that_records_nothing_leaves_no_gap() {
    for line in ["Server started", r#"{"type":"console"}"#, r#"{"type":"clip","seconds":-1}"#] {
        let (folder, run) = around(line);
        assert_eq!((run.answers("error").len(), folder.only_match().len()), (1, 3), "{line}");
    }
}

#[test]
fn a_line_with_an_unknown_field_is_carried_out_for_staff() {
    let (folder, run) = around(lines([
        json!({"type": "chat", "text": "secret", "audiense": "red"}),
        json!({"type": "chat", "text": "secret", "audience": "red", "whisper": true}),
        json!({"type": "event", "kind": "dig", "text": "secret", "hidden": true}),
        json!({"type": "mark", "tick": 0, "kind": "note", "label": "secret", "hidden": true}),
        json!({"type": "ban", "hold": "b", "subject": "secret", "reason": "secret", "silent": true, "request": 7}),
    ]));
    assert_eq!(run.answers("evidence")[0]["request"], 7);
    assert_eq!(column(&run.answers("warning"), "request"), json!([null, null, null, null, 7]));
    run.complains("for staff only: unknown field \"audiense\"");
    let secrets: Vec<_> = folder.only_match().into_iter().filter(|line| line.to_string().contains("secret")).collect();
    assert_eq!(column(&secrets, "audience"), json!(vec!["staff"; 6]));
}
