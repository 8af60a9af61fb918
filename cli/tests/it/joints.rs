//! `cut`, `redact` and `report` where one part of a match ends and the next begins.

use std::{fs, time::Duration};

use serde_json::json;
use tickreel_player::{Demo, SecretKey};
use tickreel_recorder::Clip;
use tickreel_suite::parts::Parts;

use crate::support::Folder;

/// A keyed match in parts, with `k.pub` and the `ban.json` of a clip. Returns the first tick of the third part, which
/// lies well inside that clip.
pub fn filed_parts() -> (Folder, u64) {
    let key = SecretKey::generate().unwrap();
    let mut clip = None;
    let played = Parts::record(
        |builder| builder.key(key.clone()).file_time_max(Some(Duration::from_secs(20))),
        |game| {
            game.play(480);
            clip = Some(game.recorder.save_clip("clip.reel", Clip::last(Duration::from_secs(16))).unwrap());
            game.play(520);
        },
    );
    let evidence = clip.unwrap().wait().unwrap();
    let folder = Folder::new();
    played.save(&folder.path(""));
    folder.write("k.pub", key.public_key().to_string());
    folder.write("ban.json", evidence.to_json());
    let joint = *Demo::from_source(played.files[2].1.clone()).unwrap().ticks().unwrap().start();
    assert!([joint - 60, joint + 60].iter().all(|tick| evidence.ticks().unwrap().contains(tick)), "{joint}");
    (folder, joint)
}

/// The records among the lines of `cat --json`, without the lines that say what is withheld.
pub fn records(lines: &str) -> Vec<&str> {
    let records = Vec::from_iter(lines.lines().filter(|line| line.contains("\"channel\"")));
    assert!(!records.is_empty());
    records
}

const CHECKS: &str = "--public-key k.pub --evidence ban.json";

#[test]
fn an_appeal_across_a_joint_matches_the_evidence_and_the_key() {
    let (folder, joint) = filed_parts();
    let range = format!("--from {} --to {}", joint - 10, joint + 10);
    let public =
        folder.run(&format!("cat match.reel --json {range} --channel moves --channel shots --channel blob")).out;
    for (cut, appeal) in [("a.reel", "b.reel"), ("c.reel", "d.zip"), ("e.ZIP", "f.reel"), ("g.zip", "h.zip")] {
        folder.run(&format!("cut match.reel {range} -o {cut}")).exits(0).prints("as that of match.part3.reel");
        folder.run(&format!("redact {cut} -o {appeal}")).exits(0).prints("\"staff\"");
        let report = folder.run(&format!("verify {appeal} {CHECKS} --json")).exits(3).json();
        assert_eq!(report["parts"].as_array().unwrap().len(), 2);
        let vouched = &report["authenticated_ticks"];
        assert!(vouched["first_tick"].as_u64() < Some(joint - 10) && vouched["last_tick"].as_u64() > Some(joint + 10));
        let channels = "--channel moves --channel shots --channel blob --channel whisper";
        let copied = folder.run(&format!("cat {appeal} --json {range} {channels}")).out;
        assert_eq!(records(&copied), records(&public));
        folder.run(&format!("report {appeal} {CHECKS} -o {appeal}.html")).exits(0);
    }
    assert!(folder.path("b.part2.reel").exists() && !folder.path("b.part3.reel").exists());
    assert_eq!(folder.run("info h.zip --json").json()["parts"][0]["number"], json!(2));
}

#[test]
fn a_cut_on_one_side_of_a_joint_can_take_the_parts_that_its_evidence_needs() {
    let (folder, joint) = filed_parts();
    for (name, tick) in [("before", joint - 10), ("after", joint + 10)] {
        let cut = format!("cut match.reel --from {tick} --to {tick}");
        folder.run(&format!("{cut} -o {name}-alone.reel")).exits(0).complains("--evidence FILE");
        folder.run(&format!("verify {name}-alone.reel {CHECKS}")).exits(1);
        folder.run(&format!("{cut} --evidence ban.json -o {name}.reel")).exits(0);
        folder.run(&format!("verify {name}.reel {CHECKS}")).exits(3);
        let [alone, joined] =
            ["-alone", ""].map(|end| folder.run(&format!("cat {name}{end}.reel --json --channel moves")));
        assert_eq!(records(&alone.exits(0).out), records(&joined.exits(0).out));
    }
    folder.run("cut match.reel --evidence ban.json -o all.zip").exits(0);
    folder.run(&format!("verify all.zip {CHECKS}")).exits(3);
    folder.write("other.json", folder.record("other.reel", "").out);
    folder.run("cut match.reel --from 5 --evidence other.json -o no.zip").exits(2).complains("another recording");
}

#[test]
fn a_report_covers_the_match_whichever_part_is_named() {
    let (folder, _) = filed_parts();
    for name in ["match.reel", "match.part3.reel"] {
        folder.run(&format!("report {name} {CHECKS} -o {name}.html")).quiet();
        let page = String::from_utf8(folder.read(&format!("{name}.html"))).unwrap();
        let marks = folder.run("cat match.reel --grep public.mark").out;
        let labels: Vec<_> = marks.lines().filter_map(|line| line.split("kill: ").nth(1)).collect();
        assert!(labels.len() > 10 && labels.iter().all(|label| page.contains(label)) && !page.contains("--one-file"));
    }
    folder.run(&format!("report match.part3.reel {CHECKS} --one-file -o one.html")).exits(1);
    fs::remove_file(folder.path("match.part2.reel")).unwrap();
    folder.run("report match.part3.reel -o late.html").exits(0).complains("up to match.reel, and are not taken");
}

#[test]
fn clock_times_are_found_in_later_parts() {
    let folder = Folder::new();
    let builder = folder.recorder("match.reel").file_time_max(Some(Duration::from_secs(10)));
    crate::wall_clock::record(builder, "2026-03-01T20:00:00Z", 450, |tick| tick * 100);
    folder.run("cut match.reel --from @20:00:25Z --to @20:00:32Z -o a.reel").exits(0).complains("is tick 250");
    let info = folder.run("info a.reel --json").json();
    assert_eq!([&info["first_tick"], &info["last_tick"]], [&json!(200), &json!(399)]);
}

#[test]
fn a_script_that_copies_each_part_in_turn_still_works_and_nothing_is_overwritten() {
    let (folder, _) = filed_parts();
    let mut parts = folder.names();
    parts.retain(|name| name.ends_with(".reel"));
    for out in ["joined", "single"] {
        fs::create_dir(folder.path(out)).unwrap();
    }
    for name in &parts {
        folder.run(&format!("redact {name} -o joined/{name}")).exits(0);
        folder.run(&format!("redact {name} -o single/{name} --one-file")).exits(0);
    }
    assert!(parts.iter().all(|name| folder.read(&format!("joined/{name}")) == folder.read(&format!("single/{name}"))));

    let longer = [folder.read("single/match.part3.reel"), vec![0]].concat();
    for taken in [b"precious".to_vec(), longer] {
        folder.write("out.part3.reel", &taken);
        let before = folder.names();
        folder.run("redact match.reel -o out.reel").exits(2).complains("out.part3.reel: it already exists");
        assert!(folder.names() == before && folder.read("out.part3.reel") == taken);
    }
}

#[test]
fn damage_in_a_later_part_stops_only_a_copy_that_reaches_it() {
    let (folder, joint) = filed_parts();
    let mut bytes = folder.read("match.part3.reel");
    bytes[20] ^= 1;
    folder.write("match.part3.reel", bytes);
    folder.run(&format!("cut match.reel --to {} -o a.reel", joint - 10)).exits(0);
    let before = folder.names();
    for args in
        [format!("cut match.reel --to {joint}"), format!("cut match.reel --from {joint}"), "redact match.reel".into()]
    {
        folder.run(&format!("{args} -o b.reel")).exits(1).complains("match.part3.reel");
    }
    assert_eq!(folder.names(), before);
}
