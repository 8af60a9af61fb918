//! A bad line is reported and skipped.

use serde_json::json;

use super::{lines, step};
use crate::support::Folder;

#[test]
fn each_is_named_and_the_lines_around_it_are_recorded() {
    let long = |start: &str, bytes: usize| format!("{start}{}\"}}", "x".repeat(bytes)).into_bytes();
    let cases: [(&[u8], &str); 17] = [
        (b"hello", "not a JSON object"),
        (b"{\"tick\":1,\"channel\":\"a\",\"text\":\"\xff\"}", "invalid UTF-8"),
        (&long(r#"{"tick":1,"channel":"a","text":""#, 101 << 20), "longer than the limit"),
        (br#"{"type":"bann"}"#, "unknown type \"bann\""),
        (br#"{"type":"chat","text":"secret","audiense":"staff"}"#, "unknown field \"audiense\""),
        (br#"{"type":"ban","tick":900}"#, "\"hold\" is missing"),
        (br#"{"type":"ban","hold":"b","seconds":1e99}"#, "from 0 to 86400"),
        (br#"{"type":"clip","seconds":-1}"#, "from 0 to 86400"),
        (br#"{"type":"clip","request":[]}"#, "a string or a number"),
        (br#"{"type":"join","id":{},"name":"a"}"#, "\"id\" must be a string"),
        (br#"{"type":"empty","tick":-1}"#, "whole number"),
        (br#"{"type":"header","tick_rate":0}"#, "not a tick rate"),
        (br#"{"type":"header","players":["Ada"]}"#, "must be a list like"),
        (br#"{"type":"header","metadata":[]}"#, "must be an object"),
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
    assert_eq!(folder.only_match(), (0..=17).map(step).collect::<Vec<_>>());
}

#[test]
fn a_request_that_cannot_be_met_is_still_answered() {
    let input = [json!({"type": "ban", "request": 1}), json!({"type": "ban", "hold": "b", "request": 2})];
    let run = Folder::new().host("", lines(input));
    assert_eq!(run.answers("error")[0]["request"], 1);
    let failed = &run.answers("clip_failed")[0];
    assert!(failed["request"] == 2 && failed["message"] == "nothing has been recorded yet", "{failed}");
}
