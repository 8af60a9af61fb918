//! Bans as cases: earlier moments, private accusations, the console, and receipts.

use std::{fs, time::Duration};

use tickreel_host::{Evidence, Host, HostEvent, Offence, SavedClip, Trouble};
use tickreel_player::{Checks, Demo, Entry, Verdict};

use crate::support::{HZ, Server, Site, troubles};

fn evidence_of(server: &mut Server, clip: &SavedClip) -> Evidence {
    server.until(true, |_| clip.result().is_some());
    clip.result().unwrap().unwrap()
}

/// Each mark's label and audience.
fn marks(site: &Site) -> Vec<String> {
    let entries = Demo::open_file(&site.demos("matches")[0]).unwrap().read().map(Result::unwrap);
    let marks = entries.filter_map(|entry| if let Entry::Mark(mark) = entry { Some(mark) } else { None });
    marks.map(|mark| format!("{} {}", mark.label(), mark.audience())).collect()
}

#[test]
fn an_earlier_tick_gets_its_evidence_from_the_ring_or_from_the_match() {
    for (tick, subfolder) in [(2900, "evidence"), (1000, "matches")] {
        let site = Site::new();
        let mut server = site.server("part-minutes=0.5");
        server.play(3000);
        let clip = server.host.save_evidence(Offence::ban("late").with_subject("7").by("Kim").at_tick(tick));
        let evidence = evidence_of(&mut server, &clip);
        assert!(troubles(server.stop()).is_empty() && clip.shortfall().is_none());
        let ticks = evidence.ticks().unwrap();
        assert!(ticks.contains(&(tick - 30 * HZ)) && ticks.contains(&(tick + 5 * HZ)), "{ticks:?}");
        assert_eq!((evidence.moment(), evidence.subject()), (Some(tick), Some("7")));
        assert_eq!(Evidence::parse(fs::read(clip.evidence_file().unwrap()).unwrap()).unwrap(), evidence);

        site.folder("min-free-mib=999999999").prune().unwrap();
        let case = site.folder("").case("late").unwrap();
        assert!(case.opening().by() == "Kim" && case.unheld().next().is_none());
        assert!(case.held().iter().all(|demo| demo.starts_with(subfolder)));
        let demo = Demo::open(site.path(case.exhibit().demos().next().unwrap())).unwrap();
        assert!(demo.ticks().unwrap().contains(&tick));
    }
}

#[test]
fn a_tick_from_before_a_restart_of_the_counter_is_found_with_its_map() {
    let site = Site::new();
    let mut server = site.server("");
    server.tick = 5000;
    server.play(200);
    server.host.change_map("second");
    server.tick = 0;
    server.play(100);
    let clips = [5150, 50].map(|tick| server.host.save_evidence(Offence::ban(&tick.to_string()).at_tick(tick)));
    let moments = clips.each_ref().map(|clip| evidence_of(&mut server, clip).moment().unwrap());
    let maps = ["5150", "50"].map(|name| site.folder("").case(name).unwrap().exhibit().map().to_owned());
    assert_eq!((moments, maps), ([5150, 5250], ["first map".into(), "second".into()]));
}

#[test]
fn evidence_says_what_it_lacks() {
    let site = Site::new();
    let mut server = site.server("record-matches=false ring-seconds=20");
    server.play(1000);
    let short = server.host.save_evidence(Offence::ban("short").ago(Duration::from_secs(15)));
    let gone = server.host.save_evidence(Offence::ban("gone").at_tick(100));
    let never = server.host.save_evidence(Offence::ban("never").ago(Duration::from_secs(3600)));
    // Ticks that come at full speed would push `short` out of the ring while a slow disk is searched for a match.
    server.until(false, |_| gone.result().is_some());
    assert_eq!(evidence_of(&mut server, &short).moment(), Some(849));
    let unknown = server.host.save_evidence(Offence::ban("unknown").at_tick(1 << 40));
    server.stop();
    assert!(unknown.result().unwrap().is_ok() && unknown.shortfall().unwrap().contains("evidence of the present"));
    assert!(short.shortfall().unwrap().contains("s before it, of 30.0 s"), "{:?}", short.shortfall());
    assert!(gone.result().unwrap().unwrap_err().to_string().contains("no match file has the tick 100"));
    assert!(never.shortfall().unwrap().contains("not in this recording") && site.folder("").case("never").is_ok());
    assert!(site.folder("").case("gone").unwrap().exhibit().evidence().is_none());
}

#[test]
fn a_wave_of_bans_that_outlasts_the_ring_gets_evidence_from_the_match() {
    let site = Site::new();
    let mut server = site.server("ring-seconds=1 keyframe-seconds=1 post-roll-seconds=10");
    server.play(100);
    let clips: Vec<_> = (0..30).map(|number| server.host.save_evidence(Offence::ban(&number.to_string()))).collect();
    server.play(20 * HZ);
    server.until(false, |_| clips.iter().all(|clip| clip.result().is_some()));
    assert!(clips.iter().all(|clip| clip.result().unwrap().unwrap().ticks().unwrap().contains(&99)));
}

#[test]
fn a_private_accusation_is_in_no_public_mark_and_no_demos_name() {
    let site = Site::new();
    let mut server = site.server("");
    server.host.join("7", "Ada");
    server.play(50);
    server.host.save_evidence(Offence::new("Report", "secret1").with_subject("7"));
    server.host.save_evidence(Offence::ban("secret2").with_audience("admins"));
    assert!(server.console("replay report secret3 ada 2s wall hack").contains(r#"of 2s ago against "7""#));
    assert!(server.console("replay note secret4").contains("staff only"));
    server.console("replay ban \"open one\" 9");
    server.stop();
    let expected =
        ["secret1 staff", "secret2 admins", "secret3 staff", "wall hack staff", "secret4 staff", "open one public"];
    assert_eq!(marks(&site), expected);
    assert!(site.demos("evidence").iter().all(|clip| !clip.to_str().unwrap().contains("secret")));
    let case = site.folder("").case("secret3").unwrap();
    assert!(case.is_private() && case.subject() == "7" && case.exhibit().moment() == Some(29));
    assert!(!site.folder("").case("open one").unwrap().is_private());
}

#[test]
fn the_console_guesses_neither_the_player_nor_the_unit_of_time() {
    let site = Site::new();
    let mut server = site.server("");
    server.host.join("7", "Ada");
    server.host.join("8", "ADA");
    server.play(5);
    for (line, reply) in [
        ("b", "usage"),
        ("b ada", "ids 7, 8"),
        ("b 7 70", "like 70s"),
        ("b 7 2min aim", "like 70s"),
        ("b 7 2h", "not in this recording"),
        ("b 7 -1s", "no time"),
        ("b 7 1e99h", "no time"),
    ] {
        assert!(server.console(&format!("replay ban {line}")).contains(reply), "{line}");
    }
    server.stop();
    assert!(site.demos("evidence").is_empty() && marks(&site).is_empty());
}

#[test]
fn the_console_knows_who_has_left_and_a_public_ban_makes_its_case_public() {
    let site = Site::new();
    let mut server = site.server("");
    server.host.join("7", "Zed");
    server.play(5);
    server.host.leave("7", "");
    assert!(server.console("replay report c zed").ends_with(r#"against "7", as the case "c""#));
    assert!(server.console("replay ban c Zde").contains("filed as an id"));
    server.stop();
    assert!(!site.folder("").case("c").unwrap().is_private());
}

#[test]
fn a_receipt_verifies_against_the_match_also_from_a_server_that_has_stopped() {
    let site = Site::new();
    let mut server = site.server("");
    assert!(server.host.receipt().result().unwrap().is_err());
    server.play(25);
    let receipt = server.host.receipt();
    server.until(false, |event| matches!(event, HostEvent::Receipt(told) if *told == receipt));
    server.play(25);
    server.stop();
    let evidence = receipt.result().unwrap().unwrap();
    assert_eq!(evidence.ticks(), Some(0..=24));
    assert_eq!(site.verdict(&site.demos("matches")[0], Checks::new().evidence(evidence)), Verdict::Whole);
}

#[test]
fn a_ban_that_a_crash_interrupted_is_reported_at_the_next_start() {
    let site = Site::new();
    let mut server = site.server("");
    server.play(5);
    let clip = server.host.save_evidence(Offence::ban("b"));
    server.stop();
    fs::remove_file(clip.evidence_file().unwrap()).unwrap();
    fs::write(site.path(".writing").join(site.demos("evidence")[0].file_name().unwrap()), "").unwrap();
    let mut next = Server::new(Host::builder(site.config("")).blocking(true));
    assert!(troubles(next.stop()).contains(&Trouble::Loss));
}
