//! Keys, links and journal lines that `push` would never write.

use std::fs;

use tickreel_files as files;

use super::{Rig, Store, line_of};
use crate::support::Folder;

#[test]
fn no_key_is_taken_for_a_path() {
    let rig = Rig::new(Store::StandIn);
    let folder = &rig.folder;
    let demo = folder.play("a", Some("ban-1"), "");
    let key = rig.push("a").into_iter().find(|key| key.starts_with("matches/")).unwrap();
    let (id, name) = key["matches/".len()..].split_once('/').unwrap();
    let renamed = |label: &str| {
        let mut words: Vec<_> = name.split('_').collect();
        words[3] = label;
        format!("matches/{id}/{}", words.join("_"))
    };
    let keys = [
        "../escaped.reel".into(),
        format!("../{key}"),
        format!("/{key}"),
        format!("matches/../{name}"),
        format!("matches/{id}/../../../escaped.reel"),
        format!("matches/{id}/..\\..\\{name}"),
        format!("C:/{key}"),
        format!("matches/{id}/{name}:stream"),
        format!("matches/{id}/CON.reel"),
        format!("holds/{id}/{name}"),
        format!("clips/{id}/{name}"),
        format!("cases/{id}/../../escaped.json"),
        format!("{id}/journal.jsonl"),
        renamed("../../x"),
        renamed(&"x".repeat(200)),
        renamed("a\u{202e}b"),
        renamed("a\u{9b}2Jb"),
        renamed(&name.split('_').nth(3).unwrap().to_uppercase()),
        "ledgers/..-0123456789abcdef/000000000000.lines".into(),
        "ledgers/nul-0123456789abcdef/000000000000.lines".into(),
        "journals/../000000000001.change".into(),
    ];
    let bytes = folder.read(&format!("a/{demo}"));
    rig.objects.lock().unwrap().extend(keys.iter().map(|key| (format!("fleet/{key}"), bytes.clone())));
    fs::create_dir_all(folder.path("x/y/z")).unwrap();

    let run = rig.run(&format!("restore {} x/y/z/b --json", rig.url)).quiet();
    for key in &keys {
        assert_eq!(line_of(&run, key)["outcome"], "foreign", "{key}");
    }
    folder.assert_same("a", "x/y/z/b");
    let written = files::walk(&folder.path("x"), |path| !path.ends_with(".lock"));
    assert!(written.len() == folder.tree("a").len() && !folder.path("escaped.reel").exists());

    rig.objects
        .lock()
        .unwrap()
        .retain(|key, _| key.contains(['\u{202e}', '\u{9b}']) || !keys.contains(&key[6..].into()));
    let shown = rig.run(&format!("restore {} x/y/z/b", rig.url)).quiet().prints("none of a host's files").out;
    assert!(!shown.contains(['\u{202e}', '\u{9b}']) && !run.out.contains(['\u{202e}', '\u{9b}']));
}

#[test]
fn a_false_object_does_not_keep_the_true_one_out() {
    let folder = Folder::new();
    let demo = folder.play("a", None, "");
    folder.push_folder("a");
    let decoy = folder.path(&format!("archive/matches/{}", "0".repeat(32)));
    fs::create_dir(&decoy).unwrap();
    fs::write(decoy.join(&demo["matches/".len()..]), vec![0; folder.read(&format!("a/{demo}")).len()]).unwrap();
    folder.restore("b").quiet();
    folder.assert_same("a", "b");
}

#[test]
fn no_name_in_a_journal_is_taken_for_a_path() {
    let folder = Folder::new();
    folder.play("a", Some("ban-1"), "");
    let journal = String::from_utf8(folder.read("a/journal.jsonl")).unwrap();
    let file = folder.clip("a", "ban-1").replace(".reel", ".json");
    let released =
        r#"{"version":1,"time":"2026-03-01T21:40:00Z","name":"x","event":"released","demos":["../../mine"]}"#;
    folder.write("a/journal.jsonl", format!("{journal}{}{released}\n", journal.replace(&file, "../escaped.json")));
    folder.write("mine@x", "mine");
    folder.push_folder("a");
    folder.restore("b").quiet();
    assert!(folder.path("mine@x").exists() && !folder.path("escaped.json").exists());
}

#[cfg(unix)]
#[test]
fn no_link_is_followed_but_a_hosts_own_to_another_disk() {
    use std::os::unix::fs::symlink;

    let folder = Folder::new();
    let demo = folder.play("a", Some("ban-1"), "");
    folder.push_folder("a");
    for dir in ["disk", "b", "c", "d/matches"] {
        fs::create_dir_all(folder.path(dir)).unwrap();
    }
    symlink(folder.path("disk"), folder.path("c/holds")).unwrap();
    folder.restore("c").exits(2).complains("it is a link");
    symlink(folder.path("disk/target"), folder.path("d").join(&demo)).unwrap();
    folder.restore("d").exits(1).complains("a link or a folder");
    assert_eq!(folder.path("disk").read_dir().unwrap().count(), 0);
    symlink(folder.path("disk"), folder.path("b/matches")).unwrap();
    folder.restore("b").quiet();
    assert_eq!(folder.below("disk", "reel").len(), 1);

    let piece = folder.below("archive", "lines").remove(0);
    symlink(folder.path("key"), piece.with_file_name("000000099999.lines")).unwrap();
    folder.restore("e").quiet().prints("000000099999.lines: it is none of");
    folder.assert_same("a", "e");
    fs::rename(folder.path("archive/matches"), folder.path("moved")).unwrap();
    symlink(folder.path("moved"), folder.path("archive/matches")).unwrap();
    folder.restore("f").exits(2).complains("`matches` is a link");
}
