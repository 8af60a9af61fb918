//! What `verify` says of the evidence's moment, of a match's start, and of the time of damage.

use std::fs;

use serde_json::json;
use tickreel_player::{Demo, SecretKey, case_evidence};
use tickreel_suite::{game::Match, parts::Parts};

use crate::support::Folder;

fn headline(folder: &Folder, args: &str, code: i32) -> String {
    let out = folder.run(&format!("verify {args}")).exits(code).out;
    out.lines().next().unwrap().split_once(": ").unwrap().1.into()
}

#[test]
fn a_copy_without_the_moment_never_reads_like_one_with_it() {
    let (folder, key) = (Folder::new(), SecretKey::generate().unwrap());
    let played = Match::record(|builder| builder.key(key.clone()), |game| game.play(600));
    let case = case_evidence(&played.demo(), 0..=599, 420, Some("7\u{1b}[2J")).unwrap();
    folder.write("match.reel", &played.bytes);
    folder.write("case.json", case.to_json());
    folder.write("given.json", case.clone().for_ban(420, false, Some("7"), Some(&key)).to_json());
    folder.write("named.json", case.for_ban(420, true, Some("7"), Some(&key)).to_json());
    folder.write("beyond.json", played.evidence.for_ban(900, true, None, Some(&key)).to_json());
    folder.run("cut match.reel --from 410 --to 430 -o with.reel").exits(0);
    folder.run("cut match.reel --from 110 --to 130 -o without.reel").exits(0);
    for (args, code, words) in [
        ("with.reel --evidence given.json", 3, "genuine, vouched for by the evidence; it shows the moment when the"),
        ("without.reel --evidence given.json", 3, "genuine, vouched for by the evidence; it does not show the moment"),
        ("with.reel --evidence case.json", 3, "genuine, vouched for by the case's evidence; it shows the moment"),
        ("without.reel --evidence case.json", 1, "failed: moment withheld"),
        ("without.reel --evidence named.json", 1, "failed: moment withheld"),
        ("match.reel --evidence beyond.json", 0, "genuine, vouched for by the evidence; it does not show the moment"),
    ] {
        let headline = headline(&folder, args, code);
        assert!(headline.starts_with(words), "{args}: {headline}");
    }
    let run = folder.run("verify with.reel --evidence case.json").prints("(tick 420), as the moderator who opened");
    assert!(!run.prints("the player with the id 7").out.contains('\u{1b}'));

    let report = folder.run("verify without.reel --evidence given.json --json").exits(3).json();
    let named = json!({"is_case": false, "tick": 420, "named": false, "shown": false, "subject": "7"});
    assert_eq!(report["moment"], named);
    assert_eq!(folder.run("verify with.reel --evidence given.json --json").json()["moment"]["shown"], true);
    let report = folder.run("verify without.reel --evidence named.json --json").json();
    assert_eq!(report["checks"][0]["failure"], "moment_withheld");

    folder.run("redact with.reel -o public.reel").exits(0);
    folder
        .run("verify public.reel --evidence named.json")
        .exits(3)
        .prints("around it, this copy withholds the audience");
}

#[test]
fn a_match_without_its_first_part_says_so_however_the_rest_is_named() {
    let (folder, played) = (Folder::new(), Parts::plain());
    played.save(&folder.path(""));
    assert_eq!(folder.run("verify match.reel --json").quiet().json().get("later_part"), None);
    fs::remove_file(folder.path("match.reel")).unwrap();
    assert!(headline(&folder, "match.part2.reel", 0).ends_with("left out: the start of the match (part 1)"));

    for pair in played.files.windows(2) {
        fs::rename(folder.path(&pair[1].0), folder.path(&pair[0].0)).unwrap();
    }
    assert!(headline(&folder, "match.reel", 3).ends_with("left out: the start of the match (part 1)"));
    let later_part = json!({"number": 2, "match_first_tick": 0});
    let report = folder.run("verify match.reel --json").json();
    assert_eq!((&report["verdict"], &report["later_part"]), (&json!("incomplete"), &later_part));
    assert_eq!(report["missing_parts"], json!([{"first": 1, "last": 1}]));
    assert_eq!(folder.run("info match.reel --json").json()["later_part"], later_part);
}

#[test]
fn an_excerpt_of_one_part_is_genuine_first() {
    let (folder, key) = (Folder::new(), SecretKey::generate().unwrap());
    let played = Parts::record(|builder| builder.key(key.clone()), |game| game.play(3000));
    folder.write("key.pub", key.public_key().to_file_text());
    folder.write("part.reel", &played.files[1].1);
    let ticks = Demo::from_source(played.files[1].1.clone()).unwrap().ticks().unwrap();
    for (name, tick) in [("first.reel", ticks.start()), ("last.reel", ticks.end())] {
        folder.run(&format!("cut part.reel --from {tick} --to {tick} -o {name}")).exits(0);
        let headline = headline(&folder, &format!("{name} --public-key key.pub"), 3);
        assert!(headline.starts_with("genuine, vouched for by the public key; left out: "), "{headline}");
    }
}

#[test]
fn info_and_verify_date_damage_alike() {
    let (folder, played) = (Folder::new(), Match::plain(600));
    for len in [played.bytes.len(), played.bytes.len() * 3 / 4] {
        let mut bytes = played.bytes[..len].to_vec();
        bytes[played.bytes.len() / 2] ^= 1;
        folder.write("a.reel", bytes);
        let [info, verify] = ["info", "verify"].map(|command| folder.run(&format!("{command} a.reel --json")).json());
        assert!(verify["damage"]["tick"].is_u64() && info["damage"]["tick"] == verify["damage"]["tick"], "{info}");
    }
}
