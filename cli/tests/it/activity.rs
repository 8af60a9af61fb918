//! Joins, leaves, chat, events and maps, as the commands show them.

use serde_json::{Value, json};
use tickreel_recorder::ChannelSpec;

use crate::support::Folder;

/// On channels whose names say nothing, with a header that has gone stale.
fn recorded() -> Folder {
    let folder = Folder::new();
    let mut recorder = folder.recorder("a.reel").start().unwrap();
    let mut channel = |spec| recorder.channel(spec).unwrap();
    let people = channel(ChannelSpec::json("people").with_schema("tickreel.roster/1"));
    let talk = channel(ChannelSpec::msgpack("talk").with_schema("tickreel.chat/1"));
    let muted = channel(ChannelSpec::json("muted").with_schema("tickreel.chat/1").with_audience("staff"));
    let deeds = channel(ChannelSpec::json("deeds").with_schema("tickreel.event/1"));
    let (unlabelled, map) = (channel(ChannelSpec::json("chat")), channel(ChannelSpec::text("map")));
    recorder.advance(0, |keyframe| {
        keyframe.put(people, r#"[{"id":"1","name":"Old"}]"#);
        keyframe.put(map, "dunes");
    });
    recorder.record(people, r#"{"event":"join","id":"7","name":"Ada"}"#);
    recorder.record_value(talk, &json!({"id": "8", "name": "Bo", "text": "<b>gg</b>"}));
    recorder.record(muted, r#"{"id":"9","name":"Cy","text":"boo","cancelled":true}"#);
    recorder.record(deeds, r#"{"event":"block_break","id":"10","name":"Di","text":"stone at 3,4"}"#);
    recorder.record(deeds, r#"{"text":"no event"}"#);
    recorder.record(unlabelled, r#"{"name":"Ed","text":"hi"}"#);
    recorder.record(map, "harbour");
    recorder.finish().wait().unwrap();
    folder
}

#[test]
fn cat_and_report_show_lines_and_json_keeps_the_payload() {
    let folder = recorded();
    folder.run("report a.reel -o a.html --audience staff").quiet();
    let (page, cat) = (String::from_utf8(folder.read("a.html")).unwrap(), folder.run("cat a.reel").quiet());
    for line in ["Ada joined", "[cancelled] Cy: boo", "block_break by Di: stone at 3,4"] {
        assert!(cat.out.contains(&format!("| {line}\n")) && page.contains(&format!(">{line}<")), "{line}");
    }
    assert!(page.contains("Bo: &lt;b&gt;gg") && page.contains("<td><bdi>Di</bdi></td><td><bdi>10</bdi>"));
    cat.prints("| Bo: <b>gg</b>").prints(r#"| {"text":"no event"}"#).prints(r#"| {"name":"Ed","text":"hi"}"#);
    folder.run("cat a.reel --grep joined").quiet().prints("Ada joined");
    folder.run("cat a.reel --json").quiet().prints(r#""json":{"event":"join","id":"7","name":"Ada"}"#);
}

#[test]
fn find_counts_public_authors_only() {
    let folder = recorded();
    for (player, found) in [("Old", true), ("Ada", true), ("Bo", true), ("10", true), ("Cy", false), ("Ed", false)] {
        assert_eq!(folder.run(&format!("find . --player {player}")).exits(0).out.contains("a.reel"), found, "{player}");
    }
}

#[test]
fn info_prefers_the_map_channel_to_the_header() {
    let folder = recorded();
    assert!(!folder.run("info a.reel").quiet().prints("dunes").prints("harbour").out.contains("dm_box"));
    let info: Value = folder.run("info a.reel --json").quiet().json();
    assert_eq!((&info["map"], &info["maps"]), (&json!("dunes"), &json!(["dunes", "harbour"])));
}
