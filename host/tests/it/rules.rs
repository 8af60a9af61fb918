//! Rules that hold for every host, whether JSON Lines or a Rust game drives it.

use std::time::Duration;

use tickreel_host::{Activity, Header, Keyframe, Offence, Trouble};
use tickreel_player::Demo;

use crate::support::{Server, Site, counts, header, texts, troubles};

fn server_with(site: &Site, header: Header) -> Server {
    let mut server = site.server("");
    server.host.begin(header);
    server.world = server.host.channel("world");
    server
}

#[test]
fn a_starting_player_keeps_the_match_file_going_until_they_leave() {
    let site = Site::new();
    let mut server = server_with(&site, header().with_player("1", "Ada"));
    server.play(5);
    server.host.join("2", "Bo");
    server.host.leave("2", "");
    server.play(5);
    server.host.log(Activity::chat("bye").by("1"));
    server.host.leave("1", "");
    server.play(5);
    server.stop();

    let [demo] = &site.demos("matches")[..] else { panic!("there must be one match file") };
    assert_eq!(counts(demo), (0..10).collect::<Vec<_>>());
    assert_eq!(texts(demo, "chat"), [r#"{"id":"1","name":"Ada","text":"bye"}"#]);
    assert_eq!(texts(demo, "roster").last().unwrap(), r#"{"event":"leave","id":"1","name":"Ada"}"#);
}

#[test]
fn starting_players_add_no_roster_to_a_game_that_keeps_its_own() {
    let site = Site::new();
    let mut server = server_with(&site, header().with_player("1", "Ada"));
    server.play(5);
    server.stop();
    assert_eq!(texts(&site.demos("matches")[0], "roster"), [""; 0]);
}

#[test]
fn a_wild_tick_is_reported_and_the_ticks_after_it_go_on() {
    let site = Site::new();
    let mut server = site.server("");
    server.play(3);
    server.host.advance(u64::MAX, |_| panic!("no keyframe is due on a wild tick"));
    server.play(3);
    assert_eq!(troubles(server.stop()), [Trouble::Loss]);
    assert_eq!(Demo::open_file(&site.demos("matches")[0]).unwrap().ticks(), Some(0..=5));
}

#[test]
fn a_long_map_name_is_cut_and_costs_no_keyframe() {
    let site = Site::new();
    let mut server = site.server("keyframe-mib=0.01 record-kib=2");
    server.play(2);
    server.host.change_map(&"地".repeat(10_000));
    server.play(2);
    assert_eq!(troubles(server.stop()), []);
    assert_eq!(texts(&site.demos("matches")[1], "map"), ["地".repeat(341), "地".repeat(341)]);
}

#[test]
fn a_late_reset_keyframe_is_asked_for_again() {
    let site = Site::new();
    let mut server = site.server("");
    server.play(3);
    assert!(!server.host.keyframe_due(3));
    let mut late = Keyframe::new();
    late.put(server.world, "state");
    late.set_reset();
    server.host.advance_with(2, Some(late));
    assert!(server.host.keyframe_due(3));
}

#[test]
fn a_ban_of_any_length_and_with_any_name_gives_evidence() {
    let site = Site::new();
    let mut server = site.server("");
    server.play(3);
    let clip = server.host.save_evidence(Offence::ban(&"x".repeat(100_000)).with_last(Duration::MAX));
    server.stop();
    assert_eq!(clip.result().unwrap().unwrap().ticks(), Some(0..=2));
}
