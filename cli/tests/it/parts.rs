//! The commands on a match in several parts.

use std::fs;

use serde_json::json;
use tickreel_suite::parts::Parts;

use crate::support::{Folder, Run};

fn saved() -> (Parts, Folder) {
    let (played, folder) = (Parts::plain(), Folder::new());
    played.save(&folder.path(""));
    (played, folder)
}

#[test]
fn cat_info_and_find_take_the_match_unless_told_not_to() {
    let (played, folder) = saved();
    let records = |args: &str| {
        let out = folder.run(&format!("cat {args} --json")).quiet().out;
        Vec::from_iter(out.lines().filter(|line| line.contains("\"channel\"")).map(String::from))
    };
    let each: Vec<_> = played.files.iter().flat_map(|(name, _)| records(&format!("{name} --one-file"))).collect();
    assert!(records("match.reel") == each);

    let info = folder.run("info match.reel --json").quiet().json();
    assert_eq!((&info["last_tick"], info["parts"].as_array().unwrap().len()), (&json!(2999), played.files.len()));
    assert_eq!(folder.run("info match.reel --one-file --json").quiet().json().get("parts"), None);
    folder.run("info match.reel").quiet().prints("match.part2.reel: ticks");

    assert_eq!(folder.run(&format!("find . --json --hash {}", played.hash(1))).quiet().json()["path"], "./match.reel");
    assert_eq!(folder.run("find . --json --one-file").quiet().out.lines().count(), played.files.len());

    fs::remove_file(folder.path("match.part2.reel")).unwrap();
    folder.run("cat match.reel").exits(0).complains("match.part3.reel is left out: part 2 is missing");
    assert_eq!(folder.run("find . --json").exits(0).complains("part 2 is missing").out.lines().count(), 2);
}

#[test]
fn verify_reports_a_match_once_however_it_is_named() {
    let (played, folder) = saved();
    for args in [".", "match.part3.reel", "match.part2.reel match.reel"] {
        let report = folder.run(&format!("verify {args} --json")).quiet().json();
        assert_eq!((&report["first_tick"], &report["last_tick"]), (&json!(0), &json!(2999)));
        assert_eq!(report["parts"][1]["final_hash"], played.hash(1).to_string());
    }
    let expect = format!("verify match.reel --expect {}", played.hash(0));
    folder.run(&expect).quiet().prints("only part of it is vouched for").prints("each starts where");

    fs::remove_file(folder.path("match.part2.reel")).unwrap();
    folder.run("verify .").exits(3).prints("left out: a stretch between two parts").prints("part 2, between");
    assert_eq!(folder.run("verify . --json").json()["missing_parts"], json!([{"first": 2, "last": 2}]));
    folder.run("verify . --one-file").quiet();

    played.files[2..].iter().for_each(|(name, _)| fs::remove_file(folder.path(name)).unwrap());
    folder.run("verify match.reel").exits(3).prints("part 2 and any after it");
    folder.run("cat match.reel").exits(0).complains("a part that is not here");
    folder.run(&expect).quiet();
}

#[test]
fn a_match_with_an_unreadable_part_is_not_checked_however_it_is_named() {
    let (_, folder) = saved();
    fs::remove_file(folder.path("match.part2.reel")).unwrap();
    fs::create_dir(folder.path("match.part2.reel")).unwrap();
    for args in ["match.reel", "match.part3.reel", "match.reel match.part3.reel"] {
        let run = folder.run(&format!("verify {args} --json")).exits(2).complains("in match.part2.reel");
        assert_eq!(run.json()["verdict"], "unreadable");
    }
}

#[test]
fn a_stray_is_named_and_in_a_folder_verified_apart() {
    let folder = Folder::new();
    folder.whole_cut_and_damaged();
    fs::create_dir(folder.path("d")).unwrap();
    folder.record("d/a.reel", "").quiet();
    folder.write("d/a.part2.reel", folder.read("damaged.reel"));
    folder.run("verify d/a.reel").quiet().prints("a.part2.reel is left out: it belongs to another recording");
    folder.run("verify d").exits(1).prints("2 files: 1 damaged or failed, 1 whole");
    folder.run("verify d/a.part2.reel").exits(1).complains("d/a.reel is left out");
}

#[test]
fn commands_on_one_file_say_where_the_rest_is() {
    let (played, folder) = saved();
    for args in ["redact match.reel -o a --one-file", "recover match.reel -o b", "report match.reel -o c --one-file"] {
        folder.run(args).exits(0).complains("more parts follow, from match.part2.reel");
    }
    assert!(String::from_utf8(folder.read("c")).unwrap().contains("verify match.reel --one-file"));
    assert!(!folder.path("a.part2").exists());
    let last = &played.files.last().unwrap().0;
    folder.run("cut match.reel --from 2999 -o d --one-file").exits(2).complains(&format!("{last} holds tick 2999"));
    folder.run("cut match.part2.reel --from 5 -o d").exits(0).complains("match.reel holds ticks 5 to");
}

#[test]
fn a_part_that_a_download_renamed_is_named_as_the_cause() {
    for (old, new, named, other) in [
        ("match.part2.reel", "match.part2 (1).reel", "match.reel", "match.part2 (1).reel"),
        ("match.part2.reel", "match(2).part2.reel", "match.reel", "match(2).part2.reel"),
        ("match.part2.reel", "MATCH.PART2.REEL", "match.reel", "MATCH.PART2.REEL"),
        ("match.reel", "match (1).reel", "match (1).reel", "match.part2.reel"),
    ] {
        let (_, folder) = saved();
        fs::rename(folder.path(old), folder.path(new)).unwrap();
        // Where letter case makes no difference, the part is still found.
        if folder.path(old).exists() {
            folder.run("verify match.reel").quiet();
            continue;
        }
        for (command, code) in [("cat", 0), ("info", 0), ("verify", 3)] {
            let run = Run::from(folder.command(command).arg(named).output().unwrap()).exits(code);
            run.complains(&format!("more of this match is in {other}")).complains("a name was changed");
        }
    }
}

#[test]
fn a_second_download_or_another_recording_is_no_renamed_part() {
    let (_, folder) = saved();
    fs::copy(folder.path("match.reel"), folder.path("match (1).reel")).unwrap();
    fs::remove_file(folder.path("match.part2.reel")).unwrap();
    folder.record("match.part2(1).reel", "").quiet();
    assert_eq!(folder.run("verify match.reel").exits(3).err, "");
}

#[test]
fn an_archive_is_to_be_unpacked_first() {
    let tar = [&b"match.reel"[..], &[0; 247], b"ustar\x0000"].concat();
    let folder = Folder::new();
    for start in [&b"PK\x03\x04"[..], b"\x1f\x8b\x08", b"7z\xbc\xaf\x27\x1c", b"\x28\xb5\x2f\xfd", &tar] {
        folder.write("download", [start, b"and the rest"].concat());
        for command in ["cat", "info", "verify"] {
            folder.run(&format!("{command} download")).exits(2).complains("unpack it first");
        }
    }
}

#[test]
fn a_part_that_ended_by_time_is_not_said_to_be_too_large() {
    let folder = Folder::new();
    let builder = folder.recorder("match.reel").file_time_max(Some(std::time::Duration::from_secs(10)));
    crate::wall_clock::record(builder, "2026-03-01T20:00:00Z", 250, |tick| tick * 100);
    fs::remove_file(folder.path("match.part3.reel")).unwrap();
    folder.run("verify match.reel").exits(3).prints("the last one here ended at a limit of size or time");
    folder.run("verify match.reel --one-file").exits(0).prints("it ended at a limit of size or time");
    folder.run("info match.reel --one-file").exits(0).prints("sealed at a limit of size or time");
    folder.run("info match.reel").exits(0).prints("ticks 0 to 99, sealed (size or time limit)");
}
