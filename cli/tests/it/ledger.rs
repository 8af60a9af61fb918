//! `verify` on a host's ledger and folder.

use std::fs;

use serde_json::json;

use crate::folder_commands::three_matches;

const LEDGER: &str = "replays/ledgers/server-main.ledger";

#[test]
fn a_demo_that_was_deleted_by_hand_shows_and_one_that_was_pruned_does_not() {
    let (folder, demos) = three_matches();
    // As while a server is recording.
    folder.write(&demos[2].replace("matches", "replays/.writing"), "");
    folder.run("verify replays --public-key key.pub").exits(0).prints("4 files: 4 whole");
    folder.run("prune --replay-keep-days 2.5 --replay-min-free-mib 0 --replay-key-file key").exits(0);
    folder.run(&format!("verify {LEDGER} --key key")).exits(0).prints("4 line(s); 2 demo(s)").prints("every line");

    fs::remove_file(folder.path(&format!("replays/{}", demos[1]))).unwrap();
    folder.run("verify replays").exits(1).prints("failed: demos have vanished").prints(&demos[1]);
    let report = folder.run(&format!("verify {LEDGER} --json")).exits(1).json();
    assert_eq!((&report["verdict"], &report["vanished"]), (&json!("failed"), &json!([demos[1]])));
}

#[test]
fn an_edit_another_key_and_a_cut_end_each_fail_in_their_own_words() {
    let (folder, _) = three_matches();
    let text = String::from_utf8(folder.read(LEDGER)).unwrap();
    let report = folder.run(&format!("verify {LEDGER} --json")).exits(0).json();
    let expect = format!("verify {LEDGER} --expect {}", report["last_hash"].as_str().unwrap().to_uppercase());
    folder.run(&expect).exits(0);
    folder.run("keygen other").exits(0);
    folder.run(&format!("verify {LEDGER} --public-key other.pub")).exits(1).prints("failed: not signed with this key");

    folder.write(LEDGER, text.lines().take(2).collect::<Vec<_>>().join("\r\n"));
    folder.run(&format!("verify {LEDGER} --public-key key.pub")).exits(0);
    folder.run(&expect).exits(1).prints("failed: no line has that hash");
    folder.write(LEDGER, text.replacen("\"number\":2", "\"number\":7", 1));
    folder.run(&format!("verify {LEDGER}")).exits(1).prints("damaged at line 2");
    folder.write(LEDGER, "hello\n");
    folder.run(&format!("verify {LEDGER}")).exits(2).complains("no line of it can be read");
}

#[test]
fn a_folder_with_a_signed_ledger_is_not_pruned_without_a_key_under_any_name() {
    let (folder, _) = three_matches();
    folder.run("prune --replay-keep-days 0.5 --replay-server other").exits(2).complains("needs its key_file");
    assert_eq!(folder.shelf("matches").len(), 3);
    let run = folder.host("", "");
    assert!(run.answers("trouble")[0]["message"].as_str().unwrap().contains("it has no key_file now"), "{}", run.out);
}

#[test]
fn each_of_several_ledgers_gets_its_own_verdict_and_deletions_count_only_in_their_folder() {
    let (pruned, demos) = three_matches();
    let copy = crate::support::Folder::new();
    for subfolder in ["ledgers", "matches"] {
        fs::create_dir(copy.path(subfolder)).unwrap();
    }
    copy.write("ledgers/server-main.ledger", pruned.read(LEDGER));
    demos[1..].iter().for_each(|demo| copy.write(demo, pruned.read(&format!("replays/{demo}"))));
    pruned.run("prune --replay-keep-days 2.5 --replay-min-free-mib 0 --replay-key-file key --replay-server b").exits(0);

    let both = format!("verify {LEDGER} absent.ledger {} --json", copy.path("ledgers/server-main.ledger").display());
    let reports = crate::host::parse_lines(&pruned.run(&both).exits(1).out);
    let verdicts: Vec<_> = reports.iter().map(|report| &report["verdict"]).collect();
    assert_eq!(verdicts, ["whole", "unreadable", "failed"]);
    assert_eq!(reports[2]["vanished"], json!([demos[0]]));
}

#[test]
fn deletions_are_reported_and_those_after_a_filed_hash_are_named() {
    let (folder, demos) = three_matches();
    let prune = |days| format!("prune --replay-keep-days {days} --replay-min-free-mib 0 --replay-key-file key");
    folder.run(&prune(2.5)).exits(0);
    let filed = folder.run(&format!("verify {LEDGER} --json")).json()["last_hash"].as_str().unwrap().to_owned();
    folder.run(&prune(1.5)).exits(0);
    folder.run(&(prune(0.5) + " --replay-server b")).exits(0);

    let verify = format!("verify {LEDGER} --expect {filed} --public-key key.pub");
    let run = folder.run(&verify).exits(0).prints("3 demos deleted (age: 3)").prints("maybe after the line with that");
    assert!(!run.out.contains(&demos[0]) && run.out.contains(&demos[1]) && run.out.contains(&demos[2]), "{}", run.out);
    let report = folder.run(&format!("{verify} --json")).json();
    let found =
        report["deleted"].as_array().unwrap().iter().map(|it| json!([it["path"], it["server"], it["after_expected"]]));
    assert_eq!(
        found.collect::<Vec<_>>(),
        [json!([demos[0], "main", false]), json!([demos[1], "main", true]), json!([demos[2], "b", null])]
    );
}

#[test]
fn an_emptied_or_missing_ledger_and_demos_that_none_names_are_reported() {
    let (folder, demos) = three_matches();
    let last_json = || crate::host::parse_lines(&folder.run("verify replays --json").out).pop().unwrap();
    folder.write("replays/clips/mine.reel", folder.read(&format!("replays/{}", demos[0])));
    folder.run("verify replays").exits(0).prints("clips/mine.reel is in no ledger");
    assert_eq!(last_json()["foreign"], json!(["clips/mine.reel"]));
    fs::remove_file(folder.path("replays/clips/mine.reel")).unwrap();

    let unlisted = crate::routine::drop_last_line(&folder);
    folder.run("verify replays").exits(3).prints(&format!("{unlisted} is in no ledger"));
    let report = last_json();
    assert!(report["type"] == "folder" && report["verdict"] == "incomplete", "{report}");
    assert!(report["unlisted"] == json!([unlisted]) && report["missing_ledgers"] == json!([]), "{report}");

    folder.write(LEDGER, "");
    folder.run("verify replays --public-key key.pub").exits(1).prints("failed: it has been emptied");
    fs::remove_dir_all(folder.path("replays/ledgers")).unwrap();
    folder.run("verify replays").exits(3).prints("incomplete: a ledger is missing");
    assert_eq!(last_json()["missing_ledgers"], json!(["ledgers/server-main.ledger"]));

    // A copy of only the demos is whole, and is no healthy host's folder.
    fs::create_dir(folder.path("copy"))
        .and(fs::rename(folder.path("replays/matches"), folder.path("copy/matches")))
        .unwrap();
    folder.run("verify copy").exits(0).complains("no ledger");
    folder.run("verify copy --routine").exits(3).prints("ledgers/server-main.ledger is missing");
}
