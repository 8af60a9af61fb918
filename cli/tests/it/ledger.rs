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
