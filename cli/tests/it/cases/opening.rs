//! Finding the match that a report is about.

use std::{
    fs,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
};

use serde_json::json;
use tickreel_player::Demo;
use tickreel_suite::wait_until;

use super::{MINUTE, Server, assert_covers, ticks};
use crate::support::Folder;

const QUILL: (&str, &str) = ("p1", "Quill");
const ADA: (&str, &str) = ("p2", "Ada");

#[test]
fn a_player_and_a_time_find_the_match_among_servers_and_days() {
    let folder = Folder::new();
    Server::evening(&folder, "server=a", &[ADA]).stop();
    Server::evening(&folder, "server=b", &[QUILL]).stop();
    let mut next_day = Server::start(&folder, "2026-03-02T21:39:00Z", "server=b");
    next_day.host.join("p1", "Quill");
    next_day.play_until(2 * MINUTE);
    next_day.stop();

    let case = folder.open_case("--player qUILL --at @2026-03-01T22:40+01:00 --reason speed --by mod");
    assert_covers(&case, 4 * MINUTE, 6 * MINUTE + 299);
    assert_eq!(
        ["subject", "moment", "time", "map", "reason", "by", "state"].map(|field| case[field].clone()).to_vec(),
        json!(["p1", 3000, "2026-03-01T21:40:00.000Z", "yard", "speed", "mod", "open"]).as_array().unwrap().clone()
    );
    let held = case["held"][0].as_str().unwrap();
    assert!(held.contains("2026-03-01_213500Z_b_"));
    assert_eq!(folder.holds(), [format!("{}@c", &held["matches/".len()..])]);
    let file = case["evidence_file"].as_str().unwrap();
    assert_eq!(serde_json::from_slice::<serde_json::Value>(&fs::read(file).unwrap()).unwrap(), case["evidence"]);
    folder.run(&format!("verify replays/{held} --evidence {file} --public-key key.pub")).exits(0);

    // Without a date, both evenings fit.
    let run = folder.case("open d --player Quill --at @21:40 --json").exits(2).complains("2 candidates fit");
    let days: Vec<_> = run.json()["candidates"].as_array().unwrap().iter().map(|it| it["time"].clone()).collect();
    assert_eq!(days, ["2026-03-01T21:40:00.000Z", "2026-03-02T21:40:00.000Z"]);
    assert_eq!(folder.holds().len(), 1);
}

#[test]
fn players_of_one_name_are_listed_and_a_subject_chooses() {
    let folder = Folder::new();
    Server::evening(&folder, "", &[QUILL, ("p9", "quill")]).stop();
    let demo = folder.shelf("matches").remove(0);
    let run = folder.case("open c --player Quill --at @21:40").exits(2).complains("p1").complains("p9");
    run.complains(&demo["replays/".len()..]);
    assert!(folder.holds().is_empty() && !folder.path("replays/journal.jsonl").exists());
    assert_eq!(folder.open_case("--player Quill --at @21:40 --subject p9")["evidence"]["moment"]["subject"], "p9");
}

#[test]
fn any_name_that_the_player_had_finds_them() {
    let folder = Folder::new();
    let mut server = Server::start(&folder, "2026-03-01T21:30:00Z", "");
    for (minute, name) in [(1, "Lobby"), (2, "Early"), (8, "Straße"), (9, "Late")] {
        if name == "Early" {
            server.host.change_map("pit");
        }
        server.host.join("p1", name);
        server.play_until(minute * MINUTE);
    }
    server.stop();
    for name in ["p1", "Lobby", "early", "STRASSE", "Late"] {
        let case = folder.case(&format!("open by-{name} --player {name} --at @21:35:00 --json")).quiet().json();
        assert_eq!([&case["subject"], &case["map"]], ["p1", "pit"], "{name}");
    }
    folder.case("open c --player Stra --at @21:35").exits(2).complains("there were \"Straße\" (p1)");
    folder.case("open c --player p1 --at @20:00").exits(2).complains("no match in");
    assert_eq!(folder.holds().len(), 5);
}

#[test]
fn a_player_who_changed_servers_is_found_where_they_were_then() {
    let folder = Folder::new();
    let mut left = Server::start(&folder, "2026-03-01T21:30:00Z", "server=a");
    left.host.join("p1", "Quill");
    left.host.join("p2", "Ada");
    left.play_until(MINUTE);
    left.host.leave("p1", "");
    left.play_until(12 * MINUTE);
    left.stop();
    folder.case("open alone --player Quill --at @21:40").exits(0).complains("was not there at that time");
    Server::evening(&folder, "server=b", &[QUILL]).stop();
    assert!(folder.open_case("--player Quill --at @21:40")["held"][0].as_str().unwrap().contains("_b_"));
}

#[test]
fn only_the_parts_with_the_stretch_are_held_and_they_outlast_pruning() {
    let folder = Folder::new();
    Server::evening(&folder, "part-minutes=2", &[QUILL]).stop();
    let parts = folder.shelf("matches");
    let case = folder.open_case(&format!("--match {} --at 4:00 --from 3:50 --to @21:39:10 --subject p1", parts[4]));
    assert_covers(&case, 2300, 2509);
    folder.prune_all();
    assert_eq!(folder.shelf("matches"), parts[1..3]);
    // The match has lost its start, and the case can be opened on it again.
    let again = folder.case("open d --player p1 --at @21:39:00 --from 2300 --to 2509 --json").quiet().json();
    assert_eq!(again["evidence"], case["evidence"]);
}

#[test]
fn a_missing_part_hides_neither_side_of_it_and_is_reported() {
    let folder = Folder::new();
    Server::evening(&folder, "part-minutes=2", &[QUILL]).stop();
    fs::remove_file(folder.path(&folder.shelf("matches")[2])).unwrap();
    let run = folder.case("open c --player p1 --at @21:42:00 --from @21:38 --to @21:42 --json").exits(0);
    let case = run.complains("lacks ticks 2400 to 3599").json();
    assert_covers(&case, 3600, 4799);
    assert_covers(&case["exhibits"][1], 1800, 2399);
}

#[test]
fn a_stretch_over_a_map_change_and_a_pause_has_an_exhibit_for_each_match() {
    let folder = Folder::new();
    let mut server = Server::start(&folder, "2026-03-01T21:35:00Z", "");
    server.host.join("p1", "Quill");
    server.play_until(MINUTE + 100);
    server.host.change_map("pit");
    server.play_until(3 * MINUTE);
    server.host.leave("p1", "");
    server.play_until(5 * MINUTE);
    server.host.join("p1", "Quill");
    server.play_until(6 * MINUTE);
    server.stop();
    let matches = folder.shelf("matches");

    // Most of that minute is on the new map.
    let run = folder.case("open c --player Quill --at @21:36 --from @21:35:30 --to @21:40:29 --json").exits(0);
    let case = run.complains("lacks ticks 1800 to").json();
    let exhibits = case["exhibits"].as_array().unwrap();
    let seen: Vec<_> =
        exhibits.iter().map(|it| json!([it["map"], it["moment"], it["evidence"]["moment"]["subject"]])).collect();
    assert_eq!(seen, [json!(["pit", 700, "p1"]), json!(["yard", null, null]), json!(["pit", null, null])]);
    assert_covers(&exhibits[1], 300, 699);
    assert!(exhibits[1]["evidence"]["moment"].is_null(), "the offence is not in the neighbouring match");
    assert_eq!(ticks(&exhibits[0]), [700, 1799]);
    assert!((3299..3309).contains(&ticks(&exhibits[2])[1]));
    for (exhibit, demo) in exhibits.iter().zip([1, 0, 2]) {
        folder
            .run(&format!("verify {} --evidence {}", matches[demo], exhibit["evidence_file"].as_str().unwrap()))
            .exits(0);
    }
    folder.prune_all();
    assert_eq!(folder.shelf("matches"), matches);

    folder.case("export c -o a.zip").exits(0).complains("3 exhibits");
    folder.case("export c -o b.zip --exhibit 2").quiet().prints("ticks 300 to 699");
    folder.case("export c -o c.zip --exhibit 4").exits(2).complains("no exhibit 4");
}

#[test]
fn a_running_match_and_a_crashed_one_give_evidence_that_still_matches_later() {
    let (running, crashed) = (Folder::new(), Folder::new());
    let mut server = Server::evening(&running, "", &[QUILL]);
    wait_until("the last ticks are on the disk", || {
        let Some(Ok(file)) = fs::read_dir(running.path("replays/matches")).ok().and_then(|mut it| it.next()) else {
            return false;
        };
        Demo::open(file.path()).ok().and_then(|demo| demo.ticks()).is_some_and(|ticks| *ticks.end() > 5980)
    });
    let demo = running.shelf("matches").remove(0);
    let bytes = running.read(&demo);
    fs::create_dir_all(crashed.path("replays/matches")).unwrap();
    crashed.write(&demo, &bytes[..bytes.len() - 7]);

    let open = "open c --player Quill --at @21:44:55 --json";
    let cases = [running.case(open).exits(0).complains("still running").json(), crashed.case(open).quiet().json()];
    for folder in [&running, &crashed] {
        folder.case("export c -o c.zip").quiet();
        let verify = format!("verify c.zip --public-key {}", running.path("key.pub").display());
        folder.run(&verify).exits(3).prints("nothing given vouches for the claimed moment");
    }
    server.play_until(11 * MINUTE);
    server.stop();
    for case in cases {
        assert!(ticks(&case)[1] > 5960);
        running.run(&format!("verify {demo} --evidence {}", case["evidence_file"].as_str().unwrap())).exits(0);
    }
}

#[test]
fn a_moment_between_two_ticks_is_not_shown_a_second_early() {
    let folder = Folder::new();
    let mut server = Server::start(&folder, "2026-03-01T21:35:00.030Z", "");
    server.host.join("p1", "Quill");
    server.play_until(2 * MINUTE);
    server.stop();
    assert_eq!(folder.open_case("--player Quill --at @21:36:10")["time"], "2026-03-01T21:36:10.030Z");
}

#[test]
fn a_match_is_found_after_its_clock_was_set_back() {
    let folder = Folder::new();
    let mut server = Server::evening(&folder, "", &[QUILL]);
    server.clock_ms.fetch_sub(3 * 3_600_000, Relaxed);
    server.play_until(12 * MINUTE);
    server.stop();
    assert_eq!(folder.open_case("--player Quill --at @2026-03-01T18:46:00")["moment"], 11 * MINUTE);
}

#[test]
fn a_bad_request_says_why_and_leaves_nothing_held() {
    let folder = Folder::new();
    Server::evening(&folder, "", &[QUILL]).stop();
    let demo = folder.shelf("matches").remove(0);
    for (args, cause) in [
        (format!("c --match {demo} --at 9000"), "ticks 0 to 5999, from 2026-03-01 21:35:00 UTC"),
        (format!("c --match {demo} --at 100 --from 200"), "not between"),
        (format!("c --match {demo} --at 100 --from 200 --to 50"), "not between"),
        (format!("c --match {demo} --at soon"), "neither a tick"),
        (format!("c --match {demo} --player p1 --at 1"), "cannot be used with"),
        (format!("{demo} --player p1 --at 1"), "is a demo"),
        ("c --match other.reel --at 1".into(), "not one of the demos"),
        ("c --at 1".into(), "required"),
        (format!("c --player p1 --at 1 --reason {}", "x".repeat(20_000)), "16384 bytes"),
    ] {
        folder.case(&format!("open {args}")).exits(2).complains(cause);
    }
    let mut bytes = folder.read(&demo);
    let middle = bytes.len() / 2 - 2000;
    bytes[middle] ^= 1;
    folder.write(&demo, bytes);
    folder.case("open c --player p1 --at 3000 --from 0 --to 5999").exits(2).complains("no evidence can be made");
    assert!(folder.holds().is_empty());

    // Damage elsewhere in the match is no obstacle.
    folder.case("open c --player p1 --at 100").quiet();
    folder.case("open C --player p1 --at 200").exits(2).complains("open already");
}

#[test]
fn a_match_that_is_being_read_is_held_against_pruning() {
    let folder = Folder::new();
    Server::evening(&folder, "", &[ADA]).stop();
    // The search fails, so any hold that is seen was made for the reading.
    let is_seen = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            wait_until("the match is seen to be held", || {
                folder.case("open c --player nobody --at @21:40").exits(2);
                is_seen.load(Relaxed)
            });
        });
        wait_until("the match is held", || folder.holds().iter().any(|hold| hold.ends_with("@c%20%28being%20read%29")));
        is_seen.store(true, Relaxed);
    });
    assert!(folder.holds().is_empty());
}
