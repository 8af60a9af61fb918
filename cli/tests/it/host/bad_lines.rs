//! A bad line is reported and skipped.

use serde_json::json;

use super::{lines, step};
use crate::support::Folder;

#[test]
fn each_is_named_and_the_lines_around_it_are_recorded() {
    let long = |start: &str, bytes: usize| format!("{start}{}\"}}", "x".repeat(bytes)).into_bytes();
    let cases: [(&[u8], &str); 17] = [
        (b"hello", "not a JSON object"),
        (b"{\"tick\":1,\"channel\":\"a\",\"text\":\xff}", "invalid UTF-8"),
        (&long(r#"{"tick":1,"channel":"a","text":""#, 101 << 20), "longer than the limit"),
        (br#"{"type":"bann"}"#, "unknown type \"bann\""),
        (br#"{"tick":5,"channel":"a","text":"secret","audiense":"staff"}"#, "unknown field \"audiense\""),
        (br#"{"type":"ban","tick":900}"#, "\"hold\" is missing"),
        (br#"{"type":"ban","hold":"b","seconds":1e99}"#, "from 0 to 86400"),
        (br#"{"type":"clip","seconds":-1}"#, "from 0 to 86400"),
        (br#"{"type":"clip","request":[]}"#, "a string or a number"),
        (br#"{"type":"join","id":{},"name":"a"}"#, "\"id\" must be a string"),
        (br#"{"type":"empty","tick":-1}"#, "whole number"),
        (br#"{"type":"header","tick_rate":0}"#, "not a tick rate"),
        (br#"{"type":"header","players":["Ada"]}"#, "must be a list like"),
        (br#"{"type":"header","metadata":[1]}"#, "must be an object"),
        (&long(r#"{"type":"header","build":""#, 1 << 20), "over the limit of 512 KiB"),
        (&long(r#"{"type":"map","map":""#, 1025), "over the limit of 1024"),
        (&long(r#"{"type":"clip","request":""#, 256), "up to 256 bytes"),
    ];
    let (folder, mut input) = (Folder::new(), lines([step(0)]).into_bytes());
    for (tick, (line, _)) in (1..).zip(&cases) {
        input.extend([line, &b"\n"[..], lines([step(tick)]).as_bytes()].concat());
    }
    let run = folder.host("", input).complains("line 2 is skipped").complains("16 more lines are skipped");

    assert_eq!(run.answers("error").len(), cases.len());
    for ((number, error), (_, cause)) in (1..).zip(run.answers("error")).zip(&cases) {
        assert!(error["line"] == 2 * number && error["message"].as_str().unwrap().contains(cause), "{error}");
    }
    assert_eq!(run.err.matches("skipped").count(), 2);
    assert_eq!(folder.only_match_and_gaps().0, (0..=17).map(step).collect::<Vec<_>>());
}

#[test]
fn a_request_that_cannot_be_met_is_still_answered() {
    let input = [json!({"type": "ban", "request": 1}), json!({"type": "ban", "hold": "b", "request": 2})];
    let run = Folder::new().host("", lines(input));
    assert_eq!(run.answers("error")[0]["request"], 1);
    let failed = &run.answers("clip_failed")[0];
    assert!(failed["request"] == 2 && failed["message"] == "nothing has been recorded yet", "{failed}");
}

#[test]
fn a_ban_survives_a_past_tick_and_a_name_that_is_not_utf8_and_a_wild_tick_is_skipped() {
    let folder = Folder::new();
    let chat = |tick: u64| format!("{{\"tick\":{tick},\"channel\":\"chat\",\"text\":\"hi\"}}\n").into_bytes();
    let ban = b"{\"type\":\"ban\",\"tick\":3,\"hold\":\"b\",\"reason\":\"caf\xe9\",\"request\":7}\n".to_vec();
    let run = folder.host("", [chat(9), ban, chat(u64::MAX), chat(10)].concat());
    assert_eq!(run.answers("evidence")[0]["request"], 7);
    assert_eq!(run.answers("error").iter().map(|error| &error["line"]).collect::<Vec<_>>(), [3]);
    let (lines, _) = folder.only_match_and_gaps();
    assert!(lines.iter().any(|line| line["label"] == "caf\u{fffd}" && line["tick"] == 9), "{lines:?}");
    assert_eq!(lines.iter().filter(|line| line["text"] == "hi").map(|line| &line["tick"]).collect::<Vec<_>>(), [9, 10]);
}
