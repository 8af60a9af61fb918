//! The exit codes that scripts rely on, and the report that goes with each.

use serde_json::json;

use crate::support::{Folder, long_match};

#[test]
fn a_whole_demo_is_0_and_says_what_vouches_for_it() {
    let folder = Folder::new();
    let evidence = folder.record("a.reel", long_match()).quiet();
    let hash = evidence.json()["final_hash"].as_str().unwrap().to_owned();
    folder.write("evidence.json", evidence.out);

    folder.run("verify a.reel").quiet().prints("; whole: nothing is missing").prints("by nothing").prints(&hash);
    assert_eq!(folder.run("verify a.reel --json").quiet().json()["authenticated_ticks"], json!(null));
    let checked = format!("verify a.reel --expect {} --evidence evidence.json", hash.to_uppercase());
    folder.run(&checked).quiet().prints("by the hash: 0:00 to 1:39").prints("by the evidence: 0:00 to 1:39");
    let report = folder.run(&format!("{checked} --json")).quiet().json();
    let all = json!({"first_tick": 0, "last_tick": 999});
    let check = |kind| json!({"kind": kind, "failure": null, "vouched_ticks": [all]});
    let expected = json!({
        "type": "demo", "path": "a.reel", "verdict": "whole",
        "recording_id": report["recording_id"].as_str().unwrap(), "signer": null,
        "final_hash": hash, "seal_reason": "finished", "first_tick": 0, "last_tick": 999, "unfinished": false,
        "authenticated_ticks": all, "gaps": [], "withheld": [], "damage": null,
        "checks": [check("final_hash"), check("evidence")],
    });
    assert_eq!(report, expected);
}

#[test]
fn a_check_that_fails_or_cannot_be_made_is_1() {
    let folder = Folder::new();
    folder.whole_cut_and_damaged();
    folder.write("other.json", folder.record("other.reel", long_match()).out);
    folder.run("keygen key").quiet();
    let zeros = "0".repeat(64);
    for (args, failure) in [
        (&*format!("whole.reel --expect {zeros}"), "other_hash"),
        (&format!("cut.reel --expect {zeros}"), "no_seal"),
        ("whole.reel --evidence other.json", "other_recording"),
        ("whole.reel --key key", "unsigned"),
    ] {
        folder.run(&format!("verify {args}")).exits(1).prints("not by the");
        let report = folder.run(&format!("verify {args} --json")).exits(1).json();
        assert_eq!((&report["verdict"], &report["checks"][0]["failure"]), (&json!("failed"), &json!(failure)));
    }
}

#[test]
fn damage_is_1_after_what_could_be_read() {
    let folder = Folder::new();
    folder.whole_cut_and_damaged();
    let report = folder.run("verify damaged.reel --json").exits(1).json();
    assert_eq!(report["verdict"], "damaged");
    assert!(report["damage"]["tick"].is_u64() && report["damage"]["offset"].is_u64(), "{report}");
    let read = folder.run("cat damaged.reel --json").exits(1).complains("damaged.reel: the demo is damaged").out;
    assert!(!read.is_empty() && long_match().starts_with(&read));
    folder.run("info damaged.reel").exits(1).prints("chat").complains("damaged");
    assert!(folder.run("info damaged.reel --json").exits(1).json()["damage"]["cause"].is_string());

    folder.write("junk.reel", [folder.read("whole.reel"), b"junk".to_vec()].concat());
    assert_eq!(folder.run("cat junk.reel --json").exits(1).out, long_match());
    folder.run("cat junk.reel --to 5").exits(1).prints("line 5");
}

#[test]
fn an_incomplete_demo_is_3_for_verify_and_a_warning_elsewhere() {
    let folder = Folder::new();
    folder.whole_cut_and_damaged();
    folder.write("headless.reel", &folder.read("whole.reel")[..20]);
    folder.record_with_gap("gap.reel");
    for (name, verdict, warning) in [
        ("cut.reel", "unfinished", "unfinished"),
        ("headless.reel", "unfinished", "inside its header"),
        ("gap.reel", "incomplete", "1 record lost on tick 5"),
    ] {
        folder.run(&format!("verify {name}")).exits(3).prints(verdict);
        for (command, code) in [("verify", 3), ("info", 0)] {
            let report = folder.run(&format!("{command} {name} --json")).exits(code).json();
            assert_eq!(report["unfinished"], verdict == "unfinished");
        }
        for command in ["cat", "info"] {
            folder.run(&format!("{command} {name}")).exits(0).complains(&format!("warning: {name}")).complains(warning);
        }
        folder.run(&format!("recover {name} -o copy-{name}")).exits(0).complains("warning");
        folder.run(&format!("verify copy-{name}")).exits(3).prints(verdict);
    }
    let gaps = json!([{"first_tick": 5, "last_tick": 5, "records_lost": 1, "cause": "refused"}]);
    assert_eq!(folder.run("verify gap.reel --json").json()["gaps"], gaps);
}

#[test]
fn what_is_no_readable_demo_is_2_and_is_named() {
    let folder = Folder::new();
    folder.record("a.reel", "").quiet();
    let mut newer = folder.read("a.reel");
    // The version follows the eight bytes of magic.
    newer[8] = 2;
    folder.write("newer.reel", newer);
    folder.write("empty.reel", "");
    folder.write("text.reel", "certainly not a demo");
    let before = folder.names();
    for (name, cause) in [
        ("absent.reel", "cannot open"),
        ("empty.reel", "empty"),
        ("text.reel", "not a tickreel demo"),
        ("newer.reel", "version 2"),
    ] {
        for command in ["verify", "cat", "info", "recover -o copy.reel"] {
            let run = folder.run(&format!("{command} {name}")).exits(2);
            assert_eq!(run.complains(&format!("error: {name}: ")).complains(cause).out, "");
        }
    }
    for command in ["cat", "info", "recover -o copy.reel"] {
        assert_eq!(folder.run(&format!("{command} .")).exits(2).complains("error: .: ").complains("folder").out, "");
    }
    assert_eq!(folder.names(), before);
}

#[test]
fn bad_usage_is_2() {
    let folder = Folder::new();
    folder.record("a.reel", long_match()).quiet();
    for (args, cause) in [
        ("", "Usage"),
        ("play a.reel", "Usage"),
        ("record b.reel", "--tick-rate"),
        ("cat a.reel --from soon", "neither a tick"),
        ("cat a.reel --from 1:00 --to 5", "--from (tick 600) is after --to (tick 5)"),
        ("cat a.reel --grep (", "unclosed group"),
        ("verify a.reel --expect abcd", "64 hex digits"),
        ("verify a.reel --evidence in.jsonl", "--evidence in.jsonl"),
        ("verify a.reel --public-key absent", "--public-key absent"),
    ] {
        assert_eq!(folder.run(args).exits(2).complains(cause).out, "");
    }
    folder.run("--help").quiet().prints("verify");
}
