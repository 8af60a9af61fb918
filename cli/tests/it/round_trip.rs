//! `cat --json` writes the lines that `record` reads.

use serde_json::json;
use tickreel_player::Demo;
use tickreel_recorder::{ChannelSpec, Encoding};

use crate::support::{Folder, long_match};

#[test]
fn every_kind_of_line_comes_back_as_it_went_in() {
    let input = r#"{"type":"tick","tick":3}
{"tick":5,"channel":"world","base64":"AAEC","keyframe":true}
{"tick":5,"channel":"world","base64":"","keyframe":true}
{"tick":5,"channel":"plans","text":"rush B","keyframe":true,"audience":"red"}
{"tick":5,"channel":"chat","text":"gg \"好\"\n"}
{"type":"mark","tick":5,"kind":"ban","label":"aim snap","subject":"7","audience":"staff"}
{"tick":5,"channel":"chat","json":null}
{"tick":5,"channel":"chat","base64":"/w==","encoding":"text"}
{"tick":6,"channel":"","json":{"b": 1.50, "a":[1e400,"\u00e9"],"b":18446744073709551616}}
{"tick":6,"channel":"kills 💥","base64":"gaJieQc=","encoding":"msgpack","schema":"Kill/2","decoded":{"by":7}}
{"type":"mark","tick":7,"kind":"round","label":""}
{"tick":8,"channel":"world","base64":"AA==","keyframe":true,"reset":true}
{"type":"tick","tick":18446744073709551615}
"#;
    let folder = Folder::new();
    folder.record("a.reel", input).quiet();
    assert_eq!(folder.lines_of("a.reel"), input);
}

#[test]
fn compression_changes_the_size_and_nothing_else() {
    let folder = Folder::new();
    folder.record("a.reel --compression OFF", long_match()).quiet();
    folder.record("b.reel --compression 19", long_match()).quiet();
    assert!(folder.read("b.reel").len() < folder.read("a.reel").len());
    assert_eq!(folder.lines_of("a.reel"), folder.lines_of("b.reel"));
    folder.record("c.reel --compression 20", "").exits(2).complains("at most 19");
    folder.record("c.reel --compression fast", "").exits(2).complains("or off");
}

#[test]
fn payloads_that_belie_their_encoding_keep_their_bytes() {
    let payloads: [&[u8]; 11] =
        [b"", b"1", b" 1", b"1\t", b"[1,\n2]", b"[1,\r2]", b"1 2", b"{", b"\xff", b"\"\\ud800\"", b"\"\x7f\xc2\x9b\""];
    let folder = Folder::new();
    let mut recorder = folder.recorder("a.reel").start().unwrap();
    recorder.advance(1, |_| {});
    for encoding in [Encoding::Bytes, Encoding::Text, Encoding::Json, Encoding::Msgpack] {
        let channel = recorder.channel(ChannelSpec::new("mixed", encoding)).unwrap();
        payloads.iter().for_each(|payload| recorder.record(channel, payload));
    }
    recorder.finish().wait().unwrap();

    folder.record("b.reel", folder.lines_of("a.reel")).quiet();
    let [original, copy] = ["a.reel", "b.reel"].map(|name| {
        let records = Demo::open_file(folder.path(name)).unwrap().records().map(Result::unwrap);
        records.map(|record| (record.channel().clone(), record.payload().to_vec())).collect::<Vec<_>>()
    });
    assert_eq!(original.len(), 44);
    assert_eq!(copy, original);
}

#[test]
fn empty_input_gives_a_whole_empty_demo() {
    let folder = Folder::new();
    let evidence = folder.run("record a.reel --tick-rate 64").quiet().json();
    assert_eq!((&evidence["first_tick"], &evidence["path"]), (&json!(null), &json!("a.reel")));
    assert_eq!(folder.lines_of("a.reel"), "");
}

#[test]
fn a_keyframe_may_follow_its_tick_line_and_needless_tick_lines_are_left_out() {
    let keyframe = "{\"tick\":4,\"channel\":\"w\",\"text\":\"s\",\"keyframe\":true}\n";
    let tick = "{\"type\":\"tick\",\"tick\":4}\n";
    let folder = Folder::new();
    folder.record("a.reel", [tick, keyframe, tick, keyframe, tick].concat()).quiet();
    assert_eq!(folder.lines_of("a.reel"), keyframe.repeat(2));
    folder.record("b.reel", tick).quiet();
    assert_eq!(folder.lines_of("b.reel"), tick);
}

#[test]
fn a_channel_keeps_the_audience_that_it_was_first_given() {
    let input = r#"{"tick":1,"channel":"a=b","text":"x"}
{"tick":1,"channel":"team","text":"y","audience":"red"}
{"tick":2,"channel":"team","json":2}
"#;
    let folder = Folder::new();
    let run = folder.record("a.reel --audience a=b=staff --audience teem=red", input).exits(0);
    assert_eq!(run.complains("\"teem\", which never appeared").err.lines().count(), 1);
    let expected = input.replace("\"x\"", r#""x","audience":"staff""#).replace("2}", r#"2,"audience":"red"}"#);
    assert_eq!(folder.lines_of("a.reel"), expected);
}

#[test]
fn other_types_are_skipped_with_few_warnings() {
    let line = |number| format!("{{\"type\":\"t{number}\",\"tick\":\"x\",\"channel\":1,\"a\":1,\"a\":2}}\n");
    let folder = Folder::new();
    let twice = folder.record("a.reel", line(0).repeat(2)).exits(0).complains("line 1: lines of the type \"t0\"");
    assert_eq!(twice.err.lines().count(), 1);
    assert_eq!(folder.record("b.reel", (0..1000).map(line).collect::<String>()).exits(0).err.lines().count(), 17);
    assert_eq!(folder.lines_of("b.reel"), "");
}
