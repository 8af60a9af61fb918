//! A server can name any number of channels and audiences.

use serde_json::{Value, json};
use tickreel_player::limits;

use super::{column, keyframe, lines, on_channel, step};
use crate::support::Folder;

/// A record on each of more channels than are remembered, over the ticks 1 to 9.
fn many_peers() -> impl Iterator<Item = Value> {
    (0..limits::CHANNELS + 500)
        .map(|peer| json!({"tick": 1 + peer / 2000, "channel": format!("peer-{peer}"), "text": "hi"}))
}

fn say(tick: u64, channel: &str, audience: Option<&str>) -> Value {
    json!({"tick": tick, "channel": channel, "text": "secret", "audience": audience})
}

#[test]
fn a_forgotten_private_channel_never_comes_back_as_public() {
    let before = ["bare", "told", "opened", "busy"].map(|name| say(0, name, Some("red")));
    let after = [
        say(10, "bare", None),
        say(10, "told", Some("red")),
        say(10, "opened", Some("public")),
        say(10, "busy", None),
        say(11, "bare", Some("red")),
        say(11, "bare", None),
        json!({"tick": 11, "channel": "peer-0", "text": "hi"}),
    ];
    let folder = Folder::new();
    let run = folder.host("", lines(before.into_iter().chain([say(1, "busy", None)]).chain(many_peers()).chain(after)));
    let recorded = folder.only_match();
    let audiences = |channel| column(&on_channel(&recorded, channel), "audience");
    assert_eq!(audiences("bare"), json!(["red", "staff", "red", "red"]));
    assert_eq!(audiences("told"), json!(["red", "red"]));
    assert_eq!(audiences("opened"), json!(["red", "staff"]));
    assert_eq!(audiences("busy"), json!(["red", "red", "red"]));
    assert_eq!(audiences("peer-0"), json!([null, null]));
    assert_eq!(recorded.len(), limits::CHANNELS + 500 + 12);
    assert_eq!(run.answers("warning").len(), 2);
    run.complains("\"bare\" is recorded for staff only");
}

#[test]
fn a_keyframe_keeps_its_channels_while_others_are_forgotten() {
    let part = |name: String| json!({"tick": 10, "channel": name, "text": name, "keyframe": true});
    let parts: Vec<_> = (0..limits::CHANNELS - 1).map(|number| part(format!("state-{number}"))).collect();
    let doubtful = [part("team".into()), say(10, "team", Some("red"))];
    let input = [say(0, "team", Some("red"))].into_iter().chain(many_peers()).chain(parts.clone()).chain(doubtful);
    let folder = Folder::new();
    folder.host("", lines(input));
    let recorded = folder.only_match();
    assert!(recorded[recorded.len() - 2 - parts.len()..][..parts.len()] == parts);
    assert_eq!(column(&on_channel(&recorded, "team"), "audience"), json!(["red", "staff", "staff"]));
}

#[test]
fn too_many_audiences_at_once_are_in_the_demo_the_status_and_the_events() {
    let party = |tick, number: usize| say(tick, &format!("party-{number}"), Some(&number.to_string()));
    let crowd = (0..2100).map(|number| party(0, number));
    let after = [step(1), party(1, 2099), json!({"type": "console", "text": "replay status"})];
    let folder = Folder::new();
    let run = folder.host("", lines([keyframe(0)].into_iter().chain(crowd).chain(after)));
    let (recorded, gaps) = folder.only_match_and_gaps();
    assert_eq!(column(&gaps, "records_lost"), json!([85]));
    assert_eq!(column(&on_channel(&recorded, "party-2099"), "tick"), json!([1]));
    assert!(run.answers("reply")[0]["text"].as_str().unwrap().contains("85 record(s)"));
    assert_eq!(run.answers("trouble")[0]["kind"], "loss");
    run.complains("too many channels or audiences are in use at once");
}
