//! The `replay` command.

use tickreel_host::{HostEvent, Trouble};
use tickreel_player::Demo;
use tickreel_suite::wait_until;

use crate::support::{HZ, Site, counts, is_trouble, troubles};

#[test]
fn other_lines_are_the_games_and_odd_ones_get_help() {
    let site = Site::new();
    let mut server = site.server("");
    assert!(["", "say replay", "replays"].iter().all(|line| server.host.console(line).is_none()));
    assert!(server.console("  /REPLAY\r").contains("replay save [SECONDS] [LABEL]"));
    assert!(server.console("replay \u{1b}[2J").starts_with(r#"there is no "replay \u{1b}[2J""#));
    for (line, reply) in [
        ("save", "nothing has been recorded yet"),
        ("mark", "nothing has been recorded yet"),
        ("save -5", "from 0 to"),
        ("save 1e99", "from 0 to"),
        ("list many", "usage"),
        ("hold", "usage"),
        ("hold x", "no match file"),
        ("release", "usage"),
    ] {
        assert!(server.console(&format!("replay {line}")).contains(reply), "{line}");
    }
}

#[test]
fn save_and_mark_reach_a_clip() {
    let site = Site::new();
    let mut server = site.server("");
    server.play(45 * HZ);
    assert!(server.console("replay mark nice shot").contains("tick 449"));
    assert_eq!(server.console("replay save 3 \"that ace\""), "saving the last 3 s as \"that ace\"");
    assert_eq!(server.console("replay save infinite ammo"), "saving the last 30 s as \"infinite ammo\"");
    assert!(server.console("replay save 300s").contains("60 s, which is all that the ring keeps"));
    server.stop();
    let clips = site.demos("clips");
    assert!(
        clips.iter().map(|clip| counts(clip)[0]).eq([400, 100, 0]) && clips[0].to_str().unwrap().contains("_that-ace_")
    );
    assert!(
        Demo::open_file(&clips[0]).unwrap().marks().map(|mark| (mark.kind(), mark.label())).eq([("note", "nice shot")])
    );
}

#[test]
fn hold_list_and_release_work_on_the_running_match() {
    let site = Site::new();
    let mut server = site.server("part-minutes=0.2");
    server.play(25 * HZ);
    wait_until("there are two parts", || site.demos("matches").len() == 2);
    server.console("replay hold Report 9");
    server.until(false, |event| matches!(event, HostEvent::Held { demos, .. } if demos.len() == 2));
    let first = site.demos("matches")[0].file_name().unwrap().to_str().unwrap().to_owned();
    server.console(&format!("replay hold one more matches/{first}"));
    wait_until("the list shows both", || {
        server.console("replay list").contains(&format!("{first}  held: one more, report 9"))
    });
    assert!(
        server.console("replay list 1").ends_with(&format!("1 of 2 demo(s) in {}", site.folder("").path().display()))
    );
    server.console("replay release report 9");
    server.until(false, |event| matches!(event, HostEvent::Released { .. }));
    server.console("replay release report 9");
    server.until(false, is_trouble(Trouble::Folder));
}

#[test]
fn a_hold_waits_for_the_match_file_and_one_on_a_file_takes_all_its_parts() {
    let site = Site::new();
    let mut server = site.server("part-minutes=0.2");
    server.play(1);
    server.console("replay hold at once");
    server.until(true, |event| matches!(event, HostEvent::Held { .. }));
    server.play(25 * HZ);
    wait_until("there are two parts", || site.demos("matches").len() >= 2);
    server.console(&format!("replay hold all {}", site.demos("matches")[0].file_name().unwrap().display()));
    server.until(false, |event| matches!(event, HostEvent::Held { demos, .. } if demos.len() >= 2));
    assert!(troubles(server.stop()).is_empty());
}

#[test]
fn status_shows_what_reached_the_disk() {
    let site = Site::new();
    let mut server = site.server("");
    server.play(3 * HZ + 5);
    wait_until("three seconds are on disk", || {
        server.console("replay status").contains("through tick 30 of 34, 0.4 s behind")
    });
    let status = server.console("replay status");
    for part in ["_main_first-map_", "0 record(s)", "of 10.0 GiB", &site.key.public_key().to_string()] {
        assert!(status.contains(part), "{status}");
    }
}

#[test]
fn status_names_the_part_that_is_being_written() {
    let site = Site::new();
    let mut server = site.server("part-mib=0.02");
    server.record_bytes = 500;
    server.play(300);
    tickreel_suite::wait_until("a later part is named", || {
        server.console("replay status").lines().next().unwrap().contains(".part")
    });
}
