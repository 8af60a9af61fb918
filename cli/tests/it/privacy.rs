//! Answering a request for access or erasure: `cat --player` and `find --player --anywhere`.

use serde_json::{Value, json};
use tickreel_recorder::{ChannelSpec, Header, Mark, Recorder, TickRate};

use crate::support::Folder;

fn lines(lines: &[Value]) -> String {
    lines.iter().map(|line| format!("{line}\n")).collect()
}

/// Ada (7) changes her name, someone else (9) takes her old one, and Adam (8) talks about her.
fn chatter() -> Folder {
    let folder = Folder::new();
    let input = lines(&[
        json!({"type": "join", "tick": 0, "id": "7", "name": "Ada"}),
        json!({"type": "join", "tick": 0, "id": "8", "name": "Adam"}),
        json!({"type": "chat", "tick": 1, "id": "7", "text": "one"}),
        json!({"type": "chat", "tick": 2, "id": "8", "text": "Ada cheats"}),
        json!({"type": "join", "tick": 3, "id": "7", "name": "Countess"}),
        json!({"type": "join", "tick": 4, "id": "9", "name": "ada"}),
        json!({"type": "chat", "tick": 5, "id": "9", "text": "impostor"}),
        json!({"type": "chat", "tick": 6, "id": "7", "text": "two", "audience": "red"}),
        json!({"type": "chat", "tick": 7, "id": "10", "name": "Lurker", "text": "hush", "audience": "red"}),
        json!({"type": "mark", "tick": 8, "kind": "kick", "subject": "7"}),
        json!({"type": "mark", "tick": 8, "kind": "kick", "subject": "8"}),
    ]);
    folder.host("", input);
    std::fs::copy(folder.path(&folder.shelf("matches")[0]), folder.path("a.reel")).unwrap();
    folder
}

#[test]
fn cat_gives_one_players_lines_under_all_their_names_and_nobody_elses() {
    let folder = chatter();
    let said = |player: &str| -> Vec<String> {
        let out = folder.run(&format!("cat a.reel --from 1 --player {player}")).exits(0).out;
        out.lines().map(|line| line.split_once("| ").unwrap().1.into()).collect()
    };
    for player in ["7", "COUNTESS", "count"] {
        assert_eq!(said(player), ["Ada: one", "Countess joined", "Countess: two", "kick (7)"], "{player}");
    }
    assert_eq!(said("adam"), ["Adam: Ada cheats", "kick (8)"]);
    assert_eq!(said("lurker"), ["Lurker: hush"]);
    assert_eq!(folder.run("cat a.reel --player 7 --grep two --json").exits(0).json()["json"]["text"], "two");
}

#[test]
fn cat_does_not_guess_between_players_and_says_if_there_is_none() {
    let folder = chatter();
    folder.run("cat a.reel --player Ada").exits(2).complains("(id 7); \"ada\" (id 9)");
    assert_eq!(folder.run("cat a.reel --player Zed").exits(0).complains("--grep").out, "");
}

/// What `find --anywhere` lists, as `path: places`.
fn found(folder: &Folder, wanted: &str) -> Vec<String> {
    let out = folder.run(&format!("find . --anywhere --json --player {wanted}")).exits(0).out;
    let row = |line| {
        let row: Value = serde_json::from_str(line).unwrap();
        let places: Vec<_> = row["places"].as_array().unwrap().iter().map(|place| place.as_str().unwrap()).collect();
        format!("{}: {}", &row["path"].as_str().unwrap()[2..], places.join(" "))
    };
    out.lines().map(row).collect()
}

#[test]
fn find_lists_every_file_that_holds_the_name_and_says_where() {
    let folder = Folder::new();
    let record = |name: &str, player: &str, fill: &dyn Fn(&mut Recorder)| {
        let header = Header::new("arena", "yard", TickRate::hz(10)).with_player("1", player);
        let mut recorder = Recorder::builder(header).file(folder.path(name)).blocking(true).start().unwrap();
        fill(&mut recorder);
        recorder.finish().wait().unwrap();
    };
    let one = |name: &str, spec: ChannelSpec, payload: &[u8]| {
        record(name, "Bob", &|recorder| {
            let channel = recorder.channel(spec.clone()).unwrap();
            recorder.record(channel, payload);
        })
    };
    record("a.reel", "Zoë", &|_| {});
    one("b.reel", ChannelSpec::bytes("world"), "\x04ZOË\0".as_bytes());
    one("c.reel", ChannelSpec::json("team").with_audience("red"), br#"{"to":"Zo\u00eb"}"#);
    one("d.reel", ChannelSpec::text("whisper").with_audience("zoë"), b"psst");
    folder.run("redact d.reel -o d2.reel").exits(0);
    record("e.backup", "Bob", &|recorder| recorder.mark(&Mark::new("note", "watch Zoë").with_audience("staff")));
    folder.write("f.json", r#"{"subject":"Zo\u00eb"}"#);
    one("g-zoë.reel", ChannelSpec::text("chat"), b"gg");
    one("nothing.reel", ChannelSpec::text("chat"), b"Zoe");

    // Only the first keyframe has the name, and the later ones are compressed against it.
    record("h.reel", "Bob", &|recorder| {
        let world = recorder.channel("world").unwrap();
        let terrain = tickreel_suite::noise(1, 40_000);
        for tick in 0..500 {
            let board = if tick == 0 { "Zoë" } else { "Bob!" };
            recorder.advance(tick, |keyframe| keyframe.put(world, [&terrain, board.as_bytes()].concat()));
        }
    });
    folder.run("cut h.reel --from 400 -o h2.reel").exits(0);
    assert_eq!(
        found(&folder, "zoë"),
        [
            "a.reel: header",
            "b.reel: public_records",
            "c.reel: private_records",
            "d.reel: labels",
            "d2.reel: labels",
            "e.backup: marks",
            "f.json: text",
            "g-zoë.reel: file_name",
            "h.reel: keyframes dictionary",
            "h2.reel: dictionary",
        ]
    );
    folder.run("find . --anywhere --player zoë").exits(0).prints("keyframes, dictionary  ").complains("10 of 11 files");
    folder.run("find . --anywhere").exits(2);
}

#[test]
fn find_names_the_files_that_it_could_not_search_in_full() {
    let folder = Folder::new();
    folder.whole_cut_and_damaged();
    folder.write("old.tar.gz", [0x1f, 0x8b]);
    let run = folder.run("find . --anywhere --player Zed").exits(0);
    run.complains("damaged.reel").complains("old.tar.gz: it is compressed").complains("2 of them not in full");
}

#[test]
fn find_sees_a_bans_evidence_and_hold_in_a_hosts_folder() {
    let folder = Folder::new();
    let ban = json!({"type": "ban", "hold": "ban of acct-4711", "subject": "acct-4711"});
    folder.host("", lines(&[json!({"tick": 0, "channel": "moves", "text": "m"}), ban]));
    let found = found(&folder, "acct-4711");
    for (folder, end) in [("matches", "marks"), ("evidence", "marks"), ("evidence", "text"), ("holds", "file_name")] {
        assert!(found.iter().any(|row| row.contains(folder) && row.contains(end)), "{folder} {end}: {found:?}");
    }
}
