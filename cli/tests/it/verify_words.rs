//! What `verify` tells a person, of one file and of many.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Folder, Run, long_match};

/// `signed.reel` with `key` and `signed.json`, beside the unsigned demos of [`Folder::whole_cut_and_damaged`].
fn demos() -> (Folder, Value) {
    let folder = Folder::new();
    folder.whole_cut_and_damaged();
    folder.run("keygen key").quiet();
    folder.run("keygen old").quiet();
    let evidence = folder.record("signed.reel --key key", long_match()).quiet();
    folder.write("signed.json", &evidence.out);
    let mut newer = folder.read("whole.reel");
    newer[8] = 2;
    folder.write("newer.reel", newer);
    (folder, evidence.json())
}

#[test]
fn the_first_line_tells_the_cases_apart_without_jargon() {
    let (folder, mut evidence) = demos();
    evidence["last_tick"] = json!(998);
    folder.write("edited.json", evidence.to_string());
    let signed = folder.read("signed.reel");
    folder.write("short.reel", &signed[..signed.len() / 2]);
    folder.record_with_gap("gap.reel");
    folder.run("cut signed.reel --from 300 --to 499 -o part.reel").exits(0);
    for (args, code, words) in [
        ("signed.reel --public-key key.pub", 0, "genuine, vouched for by the public key; whole: nothing is missing"),
        ("whole.reel", 0, "intact, but not checked for forgery; whole: nothing is missing or damaged"),
        ("cut.reel", 3, "intact, but not checked for forgery; unfinished: the recording breaks off at 0:"),
        ("short.reel --public-key key.pub", 3, "genuine for 0:00 to 0:"),
        ("part.reel --public-key key.pub", 3, "genuine, vouched for by the public key; left out: the time before and"),
        ("part.reel --evidence signed.json", 3, "genuine, vouched for by the evidence; the evidence names no moment"),
        ("gap.reel", 3, "intact, but not checked for forgery; incomplete: it has gaps"),
        ("damaged.reel", 1, "damaged at 0:"),
        ("short.reel --evidence signed.json", 1, "failed: shorter than the evidence"),
        ("signed.reel --public-key old.pub", 1, "failed: wrong key"),
        ("whole.reel --public-key key.pub", 1, "failed: unsigned"),
        ("signed.reel --evidence edited.json", 1, "failed: altered evidence"),
        ("whole.reel --evidence signed.json --public-key key.pub", 1, "failed: other recording"),
        ("newer.reel", 2, "newer format"),
    ] {
        let run = folder.run(&format!("verify {args}")).exits(code);
        let all = run.out + &run.err;
        let first = all.lines().next().unwrap();
        assert!(first.contains(&format!(".reel: {words}")), "{args}: {all}");
        assert!(["seal", "chunk", "byte"].iter().all(|jargon| !first.contains(jargon)), "{first}");
        assert!(all.lines().count() <= 8, "{all}");
    }
}

#[test]
fn a_copy_says_how_much_was_cut_off_and_sums_up_an_audience() {
    let folder = Folder::new();
    let line = |tick: u64| {
        let keyframe = json!({"tick": tick, "channel": "world", "json": 0, "keyframe": true});
        let channel = if tick.is_multiple_of(200) { "whisper" } else { "chat" };
        format!("{keyframe}\n{}\n", json!({"tick": tick + 99, "channel": channel, "text": "psst"}))
    };
    let lines: String = (0..10).map(|n| line(n * 100)).collect();
    folder.write("a.json", folder.record("a.reel --audience whisper=staff", lines).quiet().out);
    folder.run("cut a.reel --from 300 --to 499 -o part.reel").exits(0);
    let part = folder.run("verify part.reel").exits(3).prints("yes, 0:00 to 0:19 (ticks 300 to 499)");
    part.prints("0:30 was cut off before this copy starts").prints("0:50 was cut off after this copy ends");
    folder.run("verify part.reel --evidence a.json").exits(3).prints("only part of what was filed (ticks 0 to 999)");
    folder.run("redact a.reel -o public.reel").exits(0);
    let public = folder.run("verify public.reel").exits(3).prints("5 stretches within 0:00 to 1:29");
    assert_eq!(public.out.matches("is withheld").count(), 1);
}

#[test]
fn several_files_all_get_their_turn_and_the_worst_code_counts() {
    let (folder, _) = demos();
    for (files, code) in [
        ("whole.reel signed.reel", 0),
        ("cut.reel whole.reel", 3),
        ("cut.reel absent.reel whole.reel", 2),
        ("absent.reel damaged.reel cut.reel", 1),
    ] {
        let run = folder.run(&format!("verify {files}")).exits(code);
        assert!(files.split(' ').all(|file| run.out.contains(&format!("{file}: "))), "{}", run.out);
    }
    let all = folder.run("verify .").exits(1).out;
    assert!(all.ends_with("5 files: 1 damaged or failed, 1 not checked, 1 unfinished or incomplete, 2 whole\n"));

    let lines = folder.run("verify absent.reel newer.reel whole.reel --json").exits(2).out;
    let lines = lines.lines().map(|line| line.parse::<Value>().unwrap());
    let found: Vec<_> = lines.map(|line| json!([line["path"], line["verdict"], line["error"].is_string()])).collect();
    let expected = json!([
        ["absent.reel", "unreadable", true],
        ["newer.reel", "newer_format", true],
        ["whole.reel", "whole", false]
    ]);
    assert_eq!(json!(found), expected);
    assert_eq!(folder.run("verify newer.reel --json").exits(2).json()["verdict"], "newer_format");

    fs::create_dir(folder.path("none")).unwrap();
    folder.run("verify none").exits(2).complains("holds no demo");
}

#[test]
fn of_several_keys_it_names_the_one_that_signed() {
    let (folder, _) = demos();
    let run = folder.run("verify signed.reel --public-key old.pub --public-key key.pub").quiet();
    assert!(!run.prints("by the public key in key.pub: 0:00 to 1:39").out.contains("old.pub"));
}

#[test]
fn a_hash_may_be_pasted_but_not_shortened() {
    let (folder, evidence) = demos();
    let hash = evidence["final_hash"].as_str().unwrap();
    let spaced: Vec<_> = (0..8).map(|group| &hash[group * 8..][..8]).collect();
    for pasted in [hash.to_uppercase(), format!(" {} ", spaced.join(" ")), format!("SHA256: {hash}")] {
        let run = folder.command("verify signed.reel --expect").arg(&pasted).output().unwrap();
        Run::from(run).quiet().prints("by the hash");
    }
    folder.run(&format!("verify signed.reel --expect {}", &hash[..16])).exits(2).complains("shortened");
}

#[test]
fn a_demo_that_lost_its_seal_and_its_front_says_that_it_starts_late() {
    let (folder, _) = demos();
    let bytes = folder.read("signed.reel");
    // A segment starts seven bytes before its sync marker.
    let starts: Vec<_> =
        (0..bytes.len()).filter(|at| bytes[*at..].starts_with(b"\xF5tickrl\x9A")).map(|at| at - 7).collect();
    folder.write("late.reel", [&bytes[..starts[0]], &bytes[starts[2]..starts[5]]].concat());
    folder.write("early.reel", &bytes[..starts[5]]);
    folder.run("verify late.reel --public-key key.pub").exits(3).prints("its start was cut off");
    assert!(!folder.run("verify early.reel --public-key key.pub").exits(3).out.contains("began before"));
}
