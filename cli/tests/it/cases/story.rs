//! From a day-old report to an appeal that is checked by the public key alone.

use std::fs;

use jiff::{SignedDuration, Timestamp, tz::TimeZone};
use tickreel_host::Activity;

use super::{MINUTE, Server, export::has_text};
use crate::support::Folder;

#[test]
fn a_day_old_report_ends_in_an_appeal_that_the_public_key_alone_can_check() {
    // Yesterday evening two servers ran. On one, Quill cheated just as the match went on to its third part.
    let yesterday = TimeZone::UTC.to_datetime(Timestamp::now() - SignedDuration::from_hours(24)).date();
    let start = format!("{yesterday}T21:36:00Z");
    let server_side = Folder::new();
    for name in ["eu", "us"] {
        let mut server = Server::start(&server_side, &start, &format!("server={name} part-minutes=2"));
        server.host.join(&format!("{name}-2"), "Ada");
        if name == "eu" {
            server.host.join("p1", "Quill");
            server.play_until(MINUTE);
            server.host.log(Activity::chat("early gossip").by("eu-2"));
            server.play_until(4 * MINUTE - 20);
            server.host.log(Activity::chat("how are you so fast").by("eu-2"));
            server.host.log(Activity::chat("team secret").by("eu-2").with_audience("team:red"));
            server.play_until(4 * MINUTE + 20);
            server.host.log(Activity::event("speedhack", "moved 40 m").by("p1"));
            server.play_until(7 * MINUTE);
            server.host.join("p1", "NotQuill");
        }
        server.play_until(9 * MINUTE);
        server.stop();
    }

    // Today a moderator, who has no key, has "Quill, around 21:40". The evidence is filed with the ban.
    fs::rename(server_side.path("key"), server_side.path("locked-away")).unwrap();
    let open = format!("open report-88 --dir replays --player quill --at @{yesterday}T21:40 --by mod-mira --json");
    let case =
        server_side.case_with(&open, &["--reason", "reported by Zed"]).exits(0).complains("is a whole minute").json();
    let filed = fs::read(case["evidence_file"].as_str().unwrap()).unwrap();
    server_side.case_with("note report-88 --by mod-mira", &["has an alt account"]).quiet();
    let files = tickreel_files::walk(&server_side.path("replays"), |path| !path.parent().unwrap().ends_with("holds"));
    assert!(files.into_iter().all(|file| !file.unwrap().to_str().unwrap().contains("report-88")));

    // Retention takes all else before the appeal comes.
    fs::rename(server_side.path("locked-away"), server_side.path("key")).unwrap();
    server_side.prune_all();
    assert_eq!(server_side.shelf("matches").len(), 2);
    fs::remove_file(server_side.path("key")).unwrap();
    let export = server_side
        .case("export report-88 --dir replays -o appeal.zip --json")
        .exits(0)
        .complains("may name players: team:red")
        .json();
    let files: Vec<_> = export["files"].as_array().unwrap().iter().map(|name| name.as_str().unwrap()).collect();
    let own_names: Vec<_> = server_side.shelf("matches").iter().map(|it| it.replace("replays/matches/", "")).collect();
    assert_eq!(files, [&own_names[0], &own_names[1], "evidence.json", "report.html"]);
    let root = server_side.path("").display().to_string();
    for private in ["report-88", "mod-mira", "Zed", "alt account", "team secret", "early gossip", "replays", &root] {
        assert!(!has_text(&server_side, "appeal.zip", private), "{private}");
    }
    for shown in ["moved 40 m", "how are you so fast", "Quill", "21:40:00", "verify THE_ZIP --public-key"] {
        assert!(has_text(&server_side, "appeal.zip", shown), "{shown}");
    }

    // Whoever hears the appeal has the zip, and the key that the server publishes.
    let judge = Folder::new();
    judge.write("appeal.zip", server_side.read("appeal.zip"));
    judge.write("server.pub", server_side.read("key.pub"));
    let verdict = judge.run("verify appeal.zip --public-key server.pub --json").exits(3).json();
    assert!(verdict["checks"].as_array().unwrap().iter().all(|check| check["failure"].is_null()), "{verdict}");
    let shown = judge.run("cat appeal.zip").exits(0).prints("moved 40 m").prints("how are you so fast").out;
    assert!(!shown.contains("team secret") && !shown.contains("early gossip"));
    judge.write("filed.json", filed);
    judge.run("verify appeal.zip --public-key server.pub --evidence filed.json").exits(3);

    // A copy without the offence, and one that another server made up, both fail.
    judge.run("cut appeal.zip --from 2700 -o trimmed.zip").exits(0);
    judge.run("verify trimmed.zip --public-key server.pub --evidence filed.json").exits(1);
    let forger = Folder::new();
    Server::evening(&forger, "", &[("p1", "Quill")]).stop();
    forger.open_case("--player Quill --at @21:40");
    forger.case("export c -o forged.zip").quiet();
    judge.write("forged.zip", forger.read("forged.zip"));
    judge.run("verify forged.zip --public-key server.pub").exits(1);

    // The appeal is over, and the last of the match can go.
    server_side.case("close report-88 --dir replays --reason upheld").quiet();
    assert!(server_side.holds().is_empty());
}
