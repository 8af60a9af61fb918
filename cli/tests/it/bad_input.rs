//! A bad line is an error with its number, and what came before it is a whole demo.

use crate::support::{Folder, chat_line};

/// It ends in a keyframe that more parts could still join.
const BEFORE: &str = r#"{"tick":5,"channel":"chat","text":"gg"}
{"tick":5,"channel":"team","text":"go","audience":"red"}
{"tick":6,"channel":"world","text":"state","keyframe":true}
"#;

#[track_caller]
fn refuses(line: impl AsRef<[u8]>, cause: &str) {
    let folder = Folder::new();
    let input = [BEFORE.as_bytes(), b"\n", line.as_ref(), b"\n", chat_line(99).as_bytes()].concat();
    let run = folder.record("a.reel", input).exits(2).complains("in.jsonl: line 5: ").complains(cause);
    let run = run.complains("sealed as a valid demo in a.reel");
    assert!(run.err.len() < 600, "{:.700}", run.err);
    assert_eq!(run.json()["last_tick"], 6);
    assert_eq!(folder.lines_of("a.reel"), BEFORE);
}

#[test]
fn broken_json() {
    refuses(r#"{"tick":7,"channel":"chat","text":"gg""#, "broken JSON at column 38");
    refuses(r#"{"tick":7,"channel":"chat","text":"gg"} {}"#, "trailing characters");
    refuses(chat_line(7).repeat(2).replace('\n', "\r"), "CR alone");
    refuses(r#"[7,"chat","gg"]"#, "not a JSON object");
    refuses(b"{\"tick\":7,\"channel\":\"chat\",\"text\":\"caf\xe9\"}", "invalid UTF-8 at column 39");
    refuses(r#"{"tick":7,"channel":"chat","text":"\ud800"}"#, "not valid Unicode");
    refuses("{\0\"\0", "byte order mark");
}

#[test]
fn bad_ticks() {
    refuses(chat_line(5), "backward, from 6 to 5");
    refuses(r#"{"type":"tick","tick":0}"#, "backward");
    refuses(r#"{"type":"mark","tick":0,"kind":"k"}"#, "backward");
    refuses(r#"{"channel":"chat","text":""}"#, "\"tick\" is missing");
    for tick in ["-1", "7.5", "\"7\"", "18446744073709551616"] {
        refuses(format!(r#"{{"tick":{tick},"channel":"chat","text":""}}"#), "whole number");
    }
}

#[test]
fn bad_payloads() {
    refuses(r#"{"tick":7,"channel":"chat"}"#, "no payload field");
    refuses(r#"{"tick":7,"channel":"chat","text":"a","json":1}"#, "more than one payload field");
    refuses(r#"{"tick":7,"channel":"chat","text":7}"#, "\"text\" must be a string");
    refuses(r#"{"tick":7,"channel":"chat","base64":"a!"}"#, "not standard base64");
    refuses(r#"{"tick":7,"channel":"chat","base64":"","encoding":"cbor"}"#, "unknown encoding");
    refuses(r#"{"tick":7,"channel":"chat","text":"","encoding":"msgpack"}"#, "cannot have the encoding");
}

#[test]
fn fields_that_could_publish_a_secret() {
    refuses(r#"{"tick":7,"channel":"dm","text":"","audiance":"staff"}"#, "unknown field \"audiance\"");
    refuses(r#"{"type":"mark","tick":7,"kind":"k","audiance":"staff"}"#, "unknown field \"audiance\"");
    refuses(r#"{"tick":7,"channel":"dm","text":"","audience":"staff","Audience":"public"}"#, "given twice");
    refuses(r#"{"tick":7,"channel":"team","text":"","audience":"public"}"#, "\"red\" from line 2");
    refuses(r#"{"tick":7,"channel":"chat","text":"","audience":"red"}"#, "\"public\" from line 1");
}

#[test]
fn bad_keyframes_and_marks() {
    refuses(r#"{"tick":7,"channel":"world","text":"","reset":true}"#, "\"reset\" needs");
    refuses(r#"{"tick":7,"channel":"world","text":"","keyframe":"yes"}"#, "true or false");
    refuses(r#"{"type":"mark","tick":7}"#, "\"kind\" is missing");
    refuses(r#"{"type":"mark","kind":"k"}"#, "\"tick\" is missing");

    let folder = Folder::new();
    let late = chat_line(1) + r#"{"tick":1,"channel":"world","text":"","keyframe":true}"#;
    folder.record("a.reel", late).exits(2).complains("line 2: a keyframe must come before");
    assert_eq!(folder.lines_of("a.reel"), chat_line(1));
}

#[test]
fn oversized_things() {
    let long = "x".repeat(1025);
    refuses(format!(r#"{{"tick":7,"channel":"{long}","text":""}}"#), "name has 1025 bytes");
    refuses(format!(r#"{{"tick":7,"channel":"c","text":"","schema":"{long}"}}"#), "schema label");
    refuses(format!(r#"{{"tick":7,"channel":"c","text":"","audience":"{long}"}}"#), "limit of 64");
    refuses(format!(r#"{{"type":"mark","tick":7,"kind":"k","label":"{long}"}}"#), "limit of 1024");
    refuses(format!(r#"{{"tick":7,"channel":"c","text":"{}"}}"#, "x".repeat((16 << 20) + 1)), "limit of 16 MiB");
    refuses("x".repeat((100 << 20) + 1), "longer than the limit of 100 MiB");
}

#[test]
fn a_bad_argument_makes_no_file() {
    let folder = Folder::new();
    folder.write("junk", "junk");
    for (args, cause) in [
        ("--tick-rate 0", "not a tick rate"),
        ("--tick-rate 64 --input absent", "absent: cannot open"),
        ("--tick-rate 64 --input .", "it is a folder"),
        ("--tick-rate 64 --key junk", "not a key file"),
        ("--tick-rate 64 --audience chat", "like team-chat=staff"),
        ("--tick-rate 64 --audience chat=", "like team-chat=staff"),
        ("--tick-rate 64 --audience chat=a --audience chat=b", "cannot change"),
        (&format!("--tick-rate 64 --audience chat={}", "a".repeat(65)), "over the limit of 64"),
    ] {
        folder.run(&format!("record a.reel {args}")).exits(2).complains(cause);
        assert_eq!(folder.names(), ["junk"]);
    }
}

#[test]
fn an_existing_file_is_left_untouched() {
    let folder = Folder::new();
    folder.write("a.reel", "precious");
    assert_eq!(folder.record("a.reel", chat_line(1)).exits(2).complains("a.reel").complains("already exists").out, "");
    assert_eq!(folder.read("a.reel"), b"precious");
}
