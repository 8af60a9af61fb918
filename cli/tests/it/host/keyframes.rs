//! Asking for keyframes, and those that come late or broken.

use serde_json::json;

use super::{column, keyframe, lines, on_channel, parse_lines, step};
use crate::support::Folder;

#[test]
fn a_server_that_never_answers_is_asked_once_and_recorded() {
    let folder = Folder::new();
    assert_eq!(folder.host("", lines((0..500).map(step))).answers("keyframe"), [json!({"type": "keyframe"})]);
    assert_eq!(folder.only_match().len(), 500);
}

#[test]
fn each_keyframe_that_falls_due_is_asked_for_once() {
    let folder = Folder::new();
    // One is due 100 ticks after the last, and this server takes 20 more to answer.
    let tick = |tick: u64| tick.is_multiple_of(120).then(|| keyframe(tick)).into_iter().chain([step(tick)]);
    assert_eq!(folder.host("", lines((0..400).flat_map(tick))).answers("keyframe").len(), 4);
}

#[test]
fn a_late_keyframe_is_reported_and_asked_for_again() {
    let folder = Folder::new();
    let input = [keyframe(0), step(0), step(1), keyframe(1), keyframe(1), keyframe(2), step(2)];
    let run = folder.host("", lines(input)).complains("line 4 is skipped: a keyframe must come before");
    let types = column(&parse_lines(&run.out), "type");
    assert_eq!(types, json!(["ready", "keyframe", "error", "keyframe", "error", "sealed"]));
    assert_eq!(column(&on_channel(&folder.only_match(), "world"), "tick"), json!([0, 2]));
}

#[test]
fn a_keyframe_with_a_bad_part_is_left_out_whole() {
    let bad = json!({"tick": 1, "channel": "map", "base64": "!", "keyframe": true});
    let refused = json!({"tick": 1, "channel": "world", "text": "", "audience": "other", "keyframe": true});
    for (bad, place) in [(&bad, 0), (&bad, 1), (&bad, 2), (&refused, 0), (&refused, 1)] {
        let folder = Folder::new();
        let mut parts = vec![keyframe(1), keyframe(1)];
        parts.insert(place, bad.clone());
        folder.host("", lines([vec![keyframe(0), step(0)], parts, vec![step(1), keyframe(2), step(2)]].concat()));
        let recorded = folder.only_match();
        assert_eq!(column(&on_channel(&recorded, "world"), "tick"), json!([0, 2]), "{bad} at {place}");
        assert_eq!(on_channel(&recorded, "moves").len(), 3);
    }
}
