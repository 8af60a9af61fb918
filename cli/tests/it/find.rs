//! `tickreel find`

use std::{fs, io, time::Duration};

use serde_json::{Value, json};
use tickreel_recorder::{ChannelSpec, Clip, Evidence, Header, Mark, Recorder, RecorderBuilder, SecretKey, TickRate};

use crate::{
    support::{Folder, Run},
    wall_clock::{CET, record},
};

fn find(folder: &Folder, args: &[&str]) -> Run {
    folder.command("find .").args(args).env("TZ", CET).output().unwrap().into()
}

fn rows(run: &Run) -> Vec<Value> {
    run.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The names of what it finds, in its order.
#[track_caller]
fn found(folder: &Folder, args: &[&str]) -> String {
    let rows = rows(&find(folder, &[args, &["--json"]].concat()).exits(0));
    let name = |row: &Value| row["path"].as_str().unwrap().rsplit(['/', '\\']).next().unwrap().replace(".reel", "");
    rows.iter().map(name).collect::<Vec<_>>().join(" ")
}

fn with_header(folder: &Folder, name: &str, header: Header) -> RecorderBuilder {
    Recorder::builder(header).file(folder.path(name)).blocking(true)
}

fn header() -> Header {
    Header::new("arena", "dm_box", TickRate::hz(10)).with_player("acct-1", "Early Bird")
}

/// A match whose map and players change half way, with a clip of each half. Gives the late clip's evidence.
fn match_and_clips(folder: &Folder) -> Evidence {
    let builder = with_header(folder, "match.reel", header()).key(SecretKey::generate().unwrap());
    let mut recorder = builder.start().unwrap();
    let roster = recorder.channel(ChannelSpec::msgpack("roster")).unwrap();
    let map = recorder.channel(ChannelSpec::text("map")).unwrap();
    let mut clips = Vec::new();
    for tick in 0..1000 {
        let (place, member) = match tick {
            ..500 => ("dm_box", json!({"id": 1, "account": "acct-1", "name": "Early Bird"})),
            _ => ("ctf_Dunes", json!({"id": 2, "account": "acct-2", "name": "Große Eule"})),
        };
        recorder.advance(tick, |keyframe| {
            keyframe.put_value(roster, &[member]);
            keyframe.put(map, place);
        });
        if tick == 900 {
            recorder.mark(&Mark::new("ban", "").with_subject("acct-2").with_audience("staff"));
        }
        if let Some((_, name)) = [(250, "early.reel"), (950, "late.reel")].iter().find(|(at, _)| *at == tick) {
            clips.push(recorder.save_clip(folder.path(name), Clip::last(Duration::from_secs(10))).unwrap());
        }
    }
    recorder.finish().wait().unwrap();
    clips.into_iter().map(|clip| clip.wait().unwrap()).collect::<Vec<_>>().remove(1)
}

/// For demos whose order depends on the real clock.
#[track_caller]
fn found_sorted(folder: &Folder, args: &[&str]) -> String {
    let found = found(folder, args);
    let mut names: Vec<_> = found.split(' ').collect();
    names.sort();
    names.join(" ")
}

#[test]
fn players_maps_and_subjects_are_those_of_the_demo_itself() {
    let folder = Folder::new();
    match_and_clips(&folder);
    for (args, wanted) in [
        (&[][..], "early late match"),
        (&["--player", "BIRD"], "early match"),
        (&["--player", "GROSSE"], "late match"),
        (&["--player", "acct-2"], "late match"),
        (&["--player", "acct"], ""),
        (&["--map", "CTF_dunes"], "late match"),
        (&["--map", "dm_box"], "early match"),
        (&["--map", "dm"], ""),
        (&["--subject", "acct-2"], "late match"),
        (&["--subject", "acct-1"], ""),
        (&["--subject", "acct-2", "--player", "acct-1"], "match"),
    ] {
        assert_eq!(found_sorted(&folder, args), wanted, "{args:?}");
    }
}

#[test]
fn only_a_public_roster_replaces_the_header() {
    let folder = Folder::new();
    let nested = r#"{"teams":[{"members":{"a":{"name":"Deep","id":7}}}]}"#;
    let too_deep = "[".repeat(100_000);
    for (name, audience, payload) in [
        ("nested", "public", nested),
        ("private", "staff", nested),
        ("nobody", "public", "[]"),
        ("unclear", "public", &too_deep),
    ] {
        let mut recorder = with_header(&folder, &format!("{name}.reel"), header()).start().unwrap();
        let roster = recorder.channel(ChannelSpec::json("roster").with_audience(audience)).unwrap();
        recorder.advance(0, |_| {});
        recorder.record(roster, payload);
        recorder.finish().wait().unwrap();
    }
    assert_eq!(found(&folder, &["--player", "7"]), "nested");
    assert_eq!(found_sorted(&folder, &["--player", "acct-1"]), "private unclear");
    find(&folder, &["--player", ""]).exits(2).complains("empty");
}

#[test]
fn a_hash_is_taken_as_pasted_and_never_repeated() {
    let folder = Folder::new();
    let hash = match_and_clips(&folder).final_hash().unwrap().to_string();
    let pasted = format!("SHA256: {} {}", hash[..32].to_uppercase(), &hash[32..]);
    assert_eq!(found(&folder, &["--hash", &pasted]), "late");
    let short = find(&folder, &["--hash", &hash[..12]]).exits(2).complains("shortened");
    assert!(!short.err.contains(&hash[..12]));
}

#[test]
fn evidence_finds_the_clip_and_the_match_unless_it_is_altered() {
    let folder = Folder::new();
    let evidence = match_and_clips(&folder).to_json();
    folder.record_with_gap("other.reel");
    folder.write("ban.json", &evidence);
    assert_eq!(found_sorted(&folder, &["--evidence", "ban.json"]), "late match");
    find(&folder, &["--evidence", "ban.json"]).quiet();

    for (changes, said) in [
        (json!({"recording_id": "0".repeat(32)}), "has been altered"),
        (json!({"signer": null, "signature": null}), "not as this demo's server issued it"),
    ] {
        let mut altered: Value = serde_json::from_str(&evidence).unwrap();
        altered.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        folder.write("ban.json", altered.to_string());
        find(&folder, &["--evidence", "ban.json"]).exits(0).complains(said).complains("no demo matches");
    }
}

#[test]
fn dates_are_local_and_demos_come_in_order_of_time() {
    let folder = Folder::new();
    fs::create_dir(folder.path("old")).unwrap();
    for (name, start) in [("b.reel", "2026-03-01T22:59:50Z"), ("old/c.REEL", "2026-03-01T12:00:00Z")] {
        record(folder.recorder(name), start, 200, |tick| tick * 100);
    }
    for (date, wanted) in [
        ("2026-03-01", "c.REEL b"),
        ("2026-03-02", "b"),
        ("2026-03-02Z", ""),
        ("2026-03-02+12:00", "c.REEL b"),
        ("2026-03-01+12:00", ""),
    ] {
        assert_eq!(found(&folder, &["--date", date]), wanted, "{date}");
    }
    assert_eq!(
        find(&folder, &["--date", "2026-03-02"]).quiet().out,
        "Start                       Length  Game   Map     State   File\n\
         2026-03-01 23:59:50 +01:00  0:20    arena  dm_box  sealed  ./b.reel\n"
    );
    let info = folder.run("info b.reel --json").json();
    let row = find(&folder, &["--date", "2026-03-02", "--json"]).json();
    assert_eq!(row.as_object().unwrap().len(), 12);
    for (field, value) in row.as_object().unwrap().iter().filter(|(field, _)| *field != "path") {
        assert_eq!(info.get(field), Some(value), "{field}");
    }
    for date in ["2026-02-30", "1/3/2026", "9999-12-31"] {
        find(&folder, &["--date", date]).exits(2);
    }
}

#[test]
fn bad_files_get_a_warning_and_a_bad_folder_an_error() {
    let folder = Folder::new();
    find(&folder, &[]).exits(0).complains("no demo matches");
    folder.whole_cut_and_damaged();
    folder.write("notes.reel", "this is not a demo at all");
    let run = find(&folder, &[]).exits(0).complains("notes.reel").complains("damaged.reel");
    assert_eq!(run.err.lines().count(), 2, "{}", run.err);
    run.prints("unfinished").prints("sealed, damaged").prints("whole.reel");
    folder.run("find nowhere").exits(2).complains("nowhere");
    folder.run("find whole.reel").exits(2).complains("folder");
}

#[test]
fn players_are_found_beyond_damage() {
    let folder = Folder::new();
    match_and_clips(&folder);
    let mut bytes = folder.read("match.reel");
    let early = bytes.len() / 4;
    bytes[early] ^= 1;
    folder.write("match.reel", bytes);
    find(&folder, &["--player", "acct-2"]).exits(0).prints("match.reel").complains("match.reel");
}

#[cfg(unix)]
#[test]
fn links_to_folders_are_not_followed() {
    let folder = Folder::new();
    folder.record_with_gap("a.reel");
    for (target, link) in [(".", "circle"), (".", "circle.reel"), ("gone", "dangling.reel")] {
        std::os::unix::fs::symlink(target, folder.path(link)).unwrap();
    }
    assert_eq!(found(&folder, &[]), "a");
    find(&folder, &[]).exits(0).complains("dangling.reel");
}

#[test]
fn hostile_text_stays_in_its_column() {
    let folder = Folder::new();
    let hostile = Header::new("\u{1b}[2J\n   sealed", &"m".repeat(200), TickRate::hz(10));
    record(with_header(&folder, "a.reel", hostile), "2026-03-01T12:00:00Z", 10, |tick| tick * 100);
    let out = find(&folder, &[]).quiet().out;
    let [heading, row] = out.lines().collect::<Vec<_>>()[..] else { panic!("{out}") };
    assert!(!row.contains('\u{1b}') && row.len() < 120, "{row}");
    assert_eq!(row.chars().skip(heading.find("File").unwrap()).collect::<String>(), "./a.reel");
}

#[test]
fn a_broken_pipe_is_success() {
    let folder = Folder::new();
    folder.record_with_gap("a.reel");
    let (_, writer) = io::pipe().unwrap();
    Run::from(folder.command("find .").env("TZ", CET).stdout(writer).output().unwrap()).quiet();
}
