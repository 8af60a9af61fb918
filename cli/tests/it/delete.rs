//! `tickreel delete`

use serde_json::json;

use crate::{folder_commands::three_matches, host::parse_lines, routine::match_in_parts};

#[test]
fn the_ledger_says_who_deleted_a_demo_and_why() {
    let (folder, demos) = three_matches();
    let delete = format!("delete {} --dir replays --reason request-81 --by mod-3", demos[1]);
    folder.run(&delete).exits(2).complains("needs its key_file");
    let delete = delete + " --replay-key-file key";
    folder.run(&format!("hold appeal {}", demos[1])).exits(0);
    folder.run(&delete).exits(2).complains("it is held by \"appeal\"");
    folder.run("release appeal").exits(0);
    let printed = folder.run(&format!("{delete} --json")).quiet().json();
    assert_eq!(printed, json!({"by": "mod-3", "reason": "request-81", "demos": [demos[1]]}));
    assert_eq!(folder.shelf("matches").len(), 2);

    folder.run("verify replays --public-key key.pub").exits(0).prints(&demos[1]).prints("by mod-3: request-81");
    let ledger = parse_lines(&folder.run("verify replays --json").out).pop().unwrap();
    let deleted = &ledger["deleted"][0];
    assert!(deleted["reason"] == "manual" && deleted["by"] == "mod-3" && deleted["note"] == "request-81", "{ledger}");
}

#[test]
fn a_match_goes_with_all_its_parts_unless_one_file_is_asked_for() {
    let (folder, parts) = match_in_parts();
    let delete = |part: &str| format!("delete {part} --reason asked --replay-key-file key --json");
    folder.run(&(delete(&parts[0]) + " --one-file")).quiet();
    assert_eq!(folder.shelf("matches"), parts[1..]);
    let printed =
        crate::support::Run::from(folder.command(&delete(&parts[2])).env("SUDO_USER", "ops").output().unwrap());
    assert!(printed.json()["by"] == "ops" && folder.shelf("matches").is_empty());
    folder.run("verify replays --routine --public-key key.pub").quiet().prints("replays: healthy");
}
