//! A case's life, and what the journal says of cases and holds.

use std::{fs, thread};

use serde_json::{Value, json};

use super::Server;
use crate::support::{Folder, Run};

/// A folder with one match, and that match.
fn site() -> (Folder, String) {
    let folder = Folder::new();
    let mut server = Server::start(&folder, "2026-03-01T21:35:00Z", "");
    server.host.join("p1", "Quill");
    server.play_until(100);
    server.stop();
    let demo = folder.shelf("matches").remove(0);
    (folder, demo)
}

fn fields(lines: &[Value], names: [&str; 3]) -> Value {
    lines.iter().map(|line| json!(names.map(|name| line[name].clone()))).collect()
}

#[test]
fn a_case_is_noted_closed_and_opened_again() {
    let (folder, demo) = site();
    folder.case("list").quiet().prints("no cases");
    folder.case("open Report#7 --player p1 --at 50 --by ada --reason speed").quiet().prints("yard");
    folder.case_with("note report#7 --by bob", &["first\n\u{1b}[2Jsecond"]).quiet();
    folder.case_with("note report#7", &[" "]).exits(2).complains("empty");
    folder.case("note other hm").exits(2).complains("no case \"other\"");
    assert!(!folder.case("show REPORT#7").quiet().prints("noted by bob").prints("second").out.contains('\u{1b}'));
    folder.case("list").quiet().prints("Report#7  open");
    folder.prune_all();
    assert!(folder.path(&demo).exists());

    let closed = folder.case("close report#7 --by cy --reason upheld --json").quiet().json();
    assert_eq!([&closed["state"], &closed["held"]], [&json!("closed"), &json!([])]);
    assert_eq!(
        fields(closed["history"].as_array().unwrap(), ["action", "by", "text"]),
        json!([["opened", "ada", "speed"], ["noted", "bob", "first\n\u{1b}[2Jsecond"], ["closed", "cy", "upheld"]])
    );
    folder.case("close report#7").exits(2).complains("closed already");
    assert_eq!(folder.case("list --json").quiet().json(), json!({"cases": [closed]}));

    let again = folder.case("open report#7 --player p1 --at 70 --reason appeal --json").quiet().json();
    assert_eq!(json!([again["moment"], again["reason"], again["notes"][0]["by"]]), json!([70, "appeal", "bob"]));
    folder.case("close report#7").quiet();
    folder.prune_all();
    assert!(!folder.path(&demo).exists());
    folder.case("export report#7 -o a.zip").exits(2).complains("is gone");
    assert!(!folder.path("a.zip").exists());
}

#[test]
fn no_case_claims_a_hold_that_is_gone() {
    let (folder, demo) = site();
    folder.open_case("--player p1 --at 50");
    folder.run("release C --by ada").quiet().prints("closed the case \"c\"");
    let case = folder.case("show c --json").quiet().json();
    assert_eq!(json!([case["state"], case["held"], case["history"][1]["by"]]), json!(["closed", [], "ada"]));

    // An earlier release removes the hold's file, and knows no journal.
    folder.open_case("--player p1 --at 50");
    fs::remove_file(folder.path("replays/holds").join(&folder.holds()[0])).unwrap();
    assert_eq!(folder.case("show c --json").quiet().json()["held"], json!([]));
    folder.case("list").quiet().prints("open, NOT HELD");
    folder.case("show c").quiet().prints("can be pruned");
    folder.run(&format!("hold c {demo}")).quiet();
    assert!(!folder.case("list").quiet().out.contains("NOT HELD"));
}

#[test]
fn holds_and_releases_are_entered_with_who_and_why() {
    let (folder, demo) = site();
    folder.run(&format!("hold keep {demo} --by ada --reason final")).quiet();
    Run::from(folder.command("release keep").env("SUDO_USER", "bob").output().unwrap()).quiet();
    let copying = tickreel_host::Hold::new("push");
    copying.add(&[folder.path(&demo)]).and_then(|()| copying.remove(folder.path(&demo))).unwrap();
    let journal = folder.journal();
    assert_eq!(
        fields(&journal, ["event", "by", "reason"]),
        json!([["held", "ada", "final"], ["released", "bob", null]])
    );
    assert_eq!(journal[1]["demos"], json!([demo["replays/matches/".len()..]]));
    folder.case("list").quiet().prints("no cases");
}

#[test]
fn the_journal_excuses_nothing() {
    let (folder, demo) = site();
    folder.open_case("--player p1 --at 50");
    folder.case("close c").quiet();
    folder.run("verify replays --public-key key.pub").exits(0);
    fs::remove_file(folder.path(&demo)).unwrap();
    assert_ne!(folder.run("verify replays --public-key key.pub").code, Some(0));
}

#[cfg(unix)]
#[test]
fn a_full_disk_prevents_no_hold_and_no_release() {
    let (folder, demo) = site();
    folder.case("open old --player p1 --at 50").quiet();
    let journal = folder.read("replays/journal.jsonl");
    // Files can be made, and no byte can be written to them.
    let without_room = |args: &str| -> Run {
        let script = format!("trap '' XFSZ; ulimit -f 0; exec \"$0\" {args}");
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_tickreel")]).current_dir(folder.path(""));
        shell.output().unwrap().into()
    };
    without_room(&format!("hold keep {demo}")).exits(0).complains("the hold is made, but is not in the journal");
    without_room("case open c --player p1 --at 60").exits(2).complains("held as \"c\", but the case is not open");
    assert_eq!(folder.holds().len(), 3);
    without_room("release keep").exits(0).complains("not in the journal");
    without_room("case close old").exits(2).complains("its hold is released, but the case is still open");
    assert!(folder.holds().len() == 1 && folder.read("replays/journal.jsonl") == journal);

    folder.open_case("--player p1 --at 60");
    folder.case("close old").quiet();
}

#[test]
fn processes_that_race_lose_no_line_and_open_a_name_once() {
    let (folder, _) = site();
    let at_once = |args: fn(usize) -> String| {
        let folder = &folder;
        thread::scope(|scope| {
            let runs: Vec<_> = (0..6).map(|n| scope.spawn(move || folder.case(&args(n)))).collect();
            runs.into_iter().filter_map(|run| run.join().unwrap().code.filter(|code| *code == 0)).count()
        })
    };
    assert_eq!(at_once(|n| format!("open c --player p1 --at {n}")), 1);
    assert_eq!(at_once(|n| format!("note c {}", n.to_string().repeat(16_000))), 6);
    assert_eq!(folder.case("show c --json").quiet().json()["notes"].as_array().unwrap().len(), 6);
    assert_eq!(folder.holds().len(), 1);
}
