//! One call on a ban gives a held clip and the evidence to file.

use std::{fs, time::Duration};

use tickreel_host::{ErrorKind, Evidence, Host, HostEvent, Offence};
use tickreel_player::{Checks, Demo, Entry, Verdict};

use crate::support::{HZ, Server, Site, counts, troubles};

#[test]
fn a_ban_gives_a_held_clip_with_post_roll_and_a_second_offence_its_own() {
    let site = Site::new();
    let mut server = site.server("clip-seconds=10 post-roll-seconds=2");
    server.play(25 * HZ);
    let offence = Offence::ban("Ban #7").with_subject("account-7").with_reason("reported by Bo");
    let clips =
        [server.host.save_evidence(offence.clone()), server.host.save_evidence(offence.with_last(Duration::ZERO))];
    server.play(HZ);
    assert!(clips[0].result().is_none());
    server.play(2 * HZ);
    let evidence = clips.each_ref().map(|clip| clip.wait_timeout(Duration::ZERO));
    server.stop();
    for ((clip, early), first) in clips.iter().zip(evidence).zip([100, 200]) {
        let evidence = clip.result().unwrap().unwrap();
        assert!(early.is_none_or(|early| early.unwrap() == evidence));
        assert_eq!(Evidence::parse(fs::read(clip.evidence_file().unwrap()).unwrap()).unwrap(), evidence);
        assert!(counts(evidence.path().unwrap()).into_iter().eq(first..270));
        for demo in [evidence.path().unwrap(), &site.demos("matches")[0]] {
            assert_eq!(site.verdict(demo, Checks::new().evidence(evidence.clone())), Verdict::Whole);
        }
        assert_eq!(
            server.events.iter().filter(|event| matches!(event, HostEvent::Clip(told) if told == clip)).count(),
            1
        );
    }
    let listing = site.folder("").list().unwrap();
    let held: Vec<_> = listing.demos().iter().filter(|demo| demo.holds() == ["ban #7"]).collect();
    assert!(held.len() == 2 && held.iter().all(|demo| demo.path().starts_with("evidence")));

    let demo = Demo::open_file(&site.demos("evidence")[0]).unwrap();
    let marks = demo.read().filter_map(|entry| if let Entry::Mark(mark) = entry.unwrap() { Some(mark) } else { None });
    let marks: Vec<_> = marks
        .take(2)
        .map(|mark| format!("{} {} {:?} {}", mark.kind(), mark.label(), mark.subject(), mark.audience()))
        .collect();
    assert_eq!(marks, [r#"ban Ban #7 Some("account-7") public"#, r#"ban reported by Bo Some("account-7") staff"#]);
    site.assert_ledger_whole("main");
}

#[test]
fn evidence_is_held_before_it_is_sealed() {
    let site = Site::new();
    let mut server = site.server("");
    server.play(5);
    server.host.save_evidence(Offence::kick("k"));
    server.play(2);
    tickreel_suite::wait_until("the clip exists", || !site.demos("evidence").is_empty());
    let listing = site.folder("").list().unwrap();
    let clip = listing.demos().iter().find(|demo| demo.path().starts_with("evidence")).unwrap();
    assert!(clip.is_live() && clip.holds() == ["k"]);
}

#[test]
fn a_wave_of_bans_gives_each_its_clip_also_when_the_server_stops() {
    for plays_on in [true, false] {
        let site = Site::new();
        let mut server = site.server("post-roll-seconds=1 ring-seconds=80000");
        server.play(20);
        let clips: Vec<_> =
            (0..70).map(|number| server.host.save_evidence(Offence::ban(&number.to_string()))).collect();
        if plays_on {
            server.until(true, |_| clips.iter().all(|clip| clip.result().is_some()));
        }
        assert!(troubles(server.stop()).is_empty());
        assert!(clips.iter().all(|clip| clip.result().unwrap().unwrap().ticks().unwrap().contains(&19)));
        assert_eq!(site.demos("evidence").len(), 70);
    }
}

#[test]
fn bans_on_a_server_that_has_stopped_ticking_get_their_evidence() {
    let site = Site::new();
    let mut server = site.server("post-roll-seconds=0.3");
    server.play(20);
    for last_tick in [19, 20] {
        let clip = server.host.save_evidence(Offence::ban("asleep"));
        server.until(false, |event| matches!(event, HostEvent::Clip(_)));
        assert_eq!(clip.result().unwrap().unwrap().ticks(), Some(0..=last_tick));
    }
    server.play(10);
    assert!(troubles(server.stop()).is_empty());
    let demo = &site.demos("matches")[0];
    assert!(counts(demo).into_iter().eq(0..30) && site.verdict(demo, Checks::new()) == Verdict::Whole);
    // The ticks that the host had to begin are not the game's, so a reset follows them.
    assert!(
        Demo::open_file(demo).unwrap().records().map(Result::unwrap).any(|part| part.is_reset() && part.tick() == 22)
    );
}

#[test]
fn any_text_fits_and_nothing_to_clip_is_an_answer() {
    let site = Site::new();
    let mut server = Server::new(Host::builder(site.config("")));
    assert_eq!(server.host.save_clip("early", None).result().unwrap().unwrap_err().kind(), ErrorKind::Recording);
    server.play(5);
    let text = format!("../\u{1b}[2J{}", "好".repeat(2000));
    let clip = server.host.save_evidence(Offence::new(&text, &text).with_subject(&text).with_reason(&text));
    assert!(
        troubles(server.stop()).is_empty() && server.events.iter().all(|event| !event.to_string().contains('\u{1b}'))
    );
    assert_eq!(site.verdict(clip.result().unwrap().unwrap().path().unwrap(), Checks::new()), Verdict::Whole);
    assert_eq!(site.folder("").release(&text).unwrap().len(), 1);
}
