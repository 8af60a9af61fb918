//! `list`, `prune`, `hold` and `release`.

use std::{
    fs::{self, File},
    time::{Duration, SystemTime},
};

use serde_json::json;
use tickreel_suite::noise;

use crate::{
    host::{NO_FLOOR, keyframe, lines},
    support::{Folder, base64},
};

/// Three signed matches of 100 KiB, which are three, two and one days old.
pub fn three_matches() -> (Folder, Vec<String>) {
    let folder = Folder::new();
    folder.run("keygen key").exits(0);
    let game = |tick| {
        [
            keyframe(tick),
            json!({"tick": tick, "channel": "a", "base64": base64(noise(tick, 100 << 10))}),
            json!({"type": "map", "map": "m"}),
        ]
    };
    folder.host("--map m --replay-key-file key", lines((0..3).flat_map(game)));
    let demos = folder.shelf("matches");
    assert_eq!(demos.len(), 3);
    for (demo, days) in demos.iter().zip([3, 2, 1]) {
        let file = File::options().append(true).open(folder.path(demo)).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(days * 86_400)).unwrap();
    }
    (folder, demos.iter().map(|demo| demo["replays/".len()..].into()).collect())
}

#[test]
fn a_hold_shows_in_the_list_until_it_is_released() {
    let (folder, demos) = three_matches();
    let held = json!({"hold": "ban-1", "demos": [demos[0], demos[1]]});
    assert_eq!(folder.run(&format!("hold ban-1 replays/{} {} --json", demos[0], demos[1])).quiet().json(), held);

    let list = folder.run("list replays --json --replay-budget-mib 0.25").quiet().json();
    let first = &list["demos"][0];
    assert!(first["path"] == demos[0] && first["holds"] == json!(["ban-1"]) && first["live"] == false, "{list}");
    assert_eq!(list["held_bytes"], first["bytes"].as_u64().unwrap() + list["demos"][1]["bytes"].as_u64().unwrap());
    assert!(list["budget_bytes"] == 256 << 10 && list["hold_warning"].is_string(), "{list}");
    let plain = folder.run("list --replay-budget-mib 0.25").quiet();
    plain.prints(&format!("held by ban-1  {}", demos[0])).prints("of 256.00 KiB").prints("release some");

    assert_eq!(folder.run("release ban-1 --dir replays --json").quiet().json(), held);
    assert_eq!(folder.run("list --json").json()["held_bytes"], 0);
    folder.run("release ban-1").exits(2).complains("no hold");
    folder.run("hold ban-1 absent.reel").exits(2).complains("absent.reel");
    folder.run(&format!("hold {} {}", demos[0], demos[1])).exits(2).complains("name first");
}

#[test]
fn prune_says_which_limits_it_uses_and_what_goes_and_why() {
    let (folder, demos) = three_matches();
    folder.run("prune --dry-run").quiet().prints("budget_mib = 10240").prints("These are the defaults");
    folder.run(&format!("hold h {}", demos[0])).quiet();
    folder.write("a.toml", "budget_mib = 0.25\nmin_free_mib = 0\nkey_file = 'key'\nenabled = false");
    let dry = folder.run("prune --config a.toml --dry-run").quiet().prints("# file a.toml, line 1");
    assert!(!dry.prints(&format!("would delete {}", demos[1])).prints("over budget_mib").out.contains("defaults"));
    assert_eq!(folder.shelf("matches").len(), 3);

    folder.run(&format!("prune --replay-keep-days 1 {NO_FLOOR}")).exits(2).complains("key_file");
    let report = folder.run("prune --config a.toml --json").quiet().json();
    let [gone] = &report["demos"].as_array().unwrap()[..] else { panic!("{report}") };
    assert!(gone["path"] == demos[1] && gone["reason"] == "budget" && report["limits"]["budget_mib"]["value"] == 0.25);
    folder.run("prune --config a.toml --replay-keep-days 0.5").quiet().prints("older than keep_days");
    assert_eq!(folder.shelf("matches"), [format!("replays/{}", demos[0])]);
}

#[test]
fn only_deleting_needs_to_read_the_key() {
    let (folder, demos) = three_matches();
    fs::remove_file(folder.path("key")).unwrap();
    for command in ["list", "prune --dry-run", &format!("hold h {}", demos[0]), "release h"] {
        folder.run(&format!("{command} --replay-key-file key")).quiet();
    }
    folder.run("prune --replay-key-file key").exits(2).complains("key_file");
}

#[test]
fn a_missing_folder_is_an_error_and_is_not_made() {
    let folder = Folder::new();
    for command in ["list", "list a", "prune", "prune a --dry-run", "hold h a.reel", "release h --dir a"] {
        folder.run(command).exits(2).complains("there is no such folder");
    }
    assert_eq!(folder.names().len(), 0);
}

#[test]
fn a_hold_takes_all_parts_of_a_match_unless_one_file_is_asked_for() {
    let folder = Folder::new();
    let next_map = [json!({"type": "map", "map": "n"}), keyframe(30)];
    folder.host("--map m --replay-part-minutes 0.01", lines((0..30).map(keyframe).chain(next_map)));
    let demos: Vec<_> = folder.shelf("matches").iter().map(|demo| demo["replays/".len()..].to_owned()).collect();
    let parts: Vec<_> = demos.iter().filter(|demo| demo.contains("_m_")).collect();
    assert!(parts.len() > 2 && parts.len() < demos.len(), "{demos:?}");
    let held = |args: String| folder.run(&format!("hold {args} --json")).quiet().json()["demos"].clone();
    assert_eq!(held(format!("a {}", parts[1])), json!(parts));
    assert_eq!(held(format!("b {} {}", parts[0], parts[2])), json!(parts));
    assert_eq!(held(format!("c {} --one-file", parts[1])), json!([parts[1]]));
    assert_eq!(folder.run("release a --json").json()["demos"].as_array().unwrap().len(), parts.len());
}
