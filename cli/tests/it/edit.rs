//! `cut` and `redact`.

use std::fs::{self, File};

use serde_json::json;
use tickreel_suite::noise;

use crate::support::{Folder, Run, base64, long_match};

/// A keyed match with two private audiences, and its evidence.
fn filed_match() -> Folder {
    let folder = Folder::new();
    let private = |line: &str| match line.contains("5,") {
        true => format!("{line}\n{}\n{}\n", line.replace("chat", "whisper"), line.replace("chat", "notes")),
        false => format!("{line}\n"),
    };
    folder.run("keygen k").exits(0);
    let args = "m.reel --key k --audience whisper=staff --audience notes=admins";
    folder.write("m.json", folder.record(args, long_match().lines().map(private).collect::<String>()).quiet().out);
    folder
}

#[test]
fn a_cut_and_redacted_copy_verifies_against_everything_and_says_what_it_lacks() {
    let folder = filed_match();
    let cut = folder.run("cut m.reel --from 0:25 --to 450 -o cut.reel").exits(0);
    cut.prints("0:20 to 0:49 (ticks 200 to 499)")
        .prints("Widened")
        .complains("\"admins\", \"staff\"; run `tickreel redact`");
    folder
        .run("redact cut.reel --keep ADMINS --keep nobody -o both.reel")
        .exits(0)
        .prints("\"staff\"")
        .complains("\"nobody\"");

    let hash = folder.run("info m.reel --json").json()["final_hash"].as_str().unwrap().to_owned();
    let report = folder
        .run(&format!("verify both.reel --json --expect {hash} --evidence m.json --public-key k.pub --key k"))
        .exits(3)
        .json();
    assert_eq!(report["authenticated_ticks"], json!({"first_tick": 200, "last_tick": 499}));
    let withheld = [(0, 199, None), (200, 499, Some("staff")), (500, 999, None)];
    let withheld =
        withheld.map(|(first, last, audience)| json!({"first_tick": first, "last_tick": last, "audience": audience}));
    assert_eq!(report["withheld"], json!(withheld));

    let found = folder.run(&format!("find . --hash {hash}")).exits(0).prints("sealed, cut, redacted").out;
    assert!(["m.reel", "cut.reel", "both.reel"].iter().all(|name| found.contains(name)), "{found}");

    let expected =
        folder.run("cat m.reel --json --from 200 --to 499 --channel world --channel chat --channel notes").out;
    let shown = folder.run("cat both.reel --json").exits(0).complains("withheld").out;
    assert!(shown.lines().filter(|line| !line.contains(r#""cause":"withheld""#)).eq(expected.lines()));
}

#[test]
fn a_copy_that_cannot_be_made_leaves_nothing_behind() {
    let folder = Folder::new();
    folder.whole_cut_and_damaged();
    folder.write("taken.reel", "precious");
    let before = folder.names();
    for (args, code, cause) in [
        ("cut whole.reel -o out.reel", 2, "--from"),
        ("cut whole.reel --from 2000 --to 3000 -o out.reel", 2, "ticks 0 to 999"),
        ("cut whole.reel --from 5 --to 4 -o out.reel", 2, "after"),
        ("cut whole.reel --from 5 -o taken.reel", 2, "never overwritten"),
        ("redact whole.reel -o whole.reel", 2, "never overwritten"),
        ("redact in.jsonl -o out.reel", 2, "not a tickreel demo"),
        ("redact damaged.reel -o out.reel", 1, "damaged"),
        ("cut damaged.reel --to 5 -o out.reel", 1, "damaged"),
    ] {
        folder.run(args).exits(code).complains(cause);
    }
    assert_eq!((folder.names(), folder.read("taken.reel")), (before, b"precious".into()));
}

#[test]
fn redacting_a_demo_with_nothing_private_copies_it_and_a_crashed_one_can_be_cut() {
    let folder = Folder::new();
    folder.whole_cut_and_damaged();
    folder.run("redact whole.reel -o same.reel").quiet().prints("nothing to remove");
    assert!(folder.read("same.reel") == folder.read("whole.reel"));
    folder.run("cut cut.reel --from 100 --to 199 -o part.reel").exits(0).complains("unfinished");
    let last = folder.run("info cut.reel --json").json()["last_tick"].as_u64().unwrap();
    let later = format!("the recording breaks off 0:{:02} after this copy ends", (last - 199) / 10);
    folder.run("verify part.reel").exits(3).prints(&later);
    let report = folder.run("verify part.reel --json").exits(3).json();
    assert_eq!(
        (&report["first_tick"], &report["last_tick"], &report["unfinished"]),
        (&json!(100), &json!(199), &json!(true))
    );
}

#[test]
fn a_copy_of_a_hosts_match_holds_no_keyframe_of_an_earlier_one_and_cut_tells_of_its_own() {
    let folder = Folder::new();
    let secret = |tick: u64| noise(tick + 1, 64);
    let mut lines = vec![json!({"type": "join", "id": "7", "name": "Ada"})];
    for tick in (0..1200).step_by(50) {
        if tick % 100 == 0 {
            let state = base64([noise(0, 40_000), secret(tick)].concat());
            lines.push(json!({"tick": tick, "channel": "world", "base64": state, "keyframe": true}));
        }
        lines.push(json!({"tick": tick, "channel": "world", "text": "move"}));
        match tick {
            250 => lines.push(json!({"type": "map", "map": "dm_box"})),
            550 => lines.push(json!({"type": "leave", "id": "7"})),
            850 => lines.push(json!({"type": "join", "id": "8", "name": "Bob"})),
            _ => {}
        }
    }
    folder.write("in.jsonl", lines.iter().map(|line| format!("{line}\n")).collect::<String>());
    let input = File::open(folder.path("in.jsonl")).unwrap();
    let mut host = folder.command("host --tick-rate 10 --replay-dir replays");
    Run::from(host.stdin(input).output().unwrap()).exits(0);

    let mut matches = Vec::new();
    for file in fs::read_dir(folder.path("replays/matches")).unwrap().map(|file| file.unwrap().path()) {
        if file.extension().is_some_and(|extension| extension == "reel") {
            let bytes = fs::read(&file).unwrap();
            let holds = |tick: &u64| bytes.windows(16).any(|window| window == &secret(*tick)[24..40]);
            matches.push((Vec::from_iter((0..1200).step_by(100).filter(holds)), file));
        }
    }
    matches.sort();
    let held: Vec<_> = matches.iter().map(|(ticks, _)| &ticks[..]).collect();
    assert_eq!(held, [&[0, 100, 200][..], &[300, 400, 500], &[800, 900, 1000, 1100]]);

    fs::copy(&matches[2].1, folder.path("last.reel")).unwrap();
    folder.run("cut last.reel --from 1100 -o late.reel").exits(0).complains("a keyframe from before its own ticks");
    assert!(!folder.run("cut last.reel --to 900 -o early.reel").exits(0).err.contains("from before"));
}
