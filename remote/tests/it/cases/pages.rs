//! The list, a case's page, and who may do what there.

use tickreel_host::{Attribution, CaseRequest, Offence, When};
use tickreel_remote::Server;
use tickreel_suite::wait_until;

use super::*;
use crate::support::STAFF;

#[test]
fn a_case_goes_from_the_form_to_its_closing_with_each_author() {
    let desk = Desk::started(Duration::ZERO);
    let game = Game::played(&desk.path("eu"), DAY, &[]);
    let (ada, bob, name) = (desk.moderator("ada"), desk.moderator("bob"), game.served_as(&desk));
    let case = Form::of(&ada, &name).open(&ada);
    assert_eq!(address(&bob.get("/staff/cases"), "/staff/cases/case?"), case);

    let (page, stored) = (bob.get(&case), only_case(&desk.path("eu")));
    for shown in ["Quill &lt;b&gt;", "reported by Zed &lt;script&gt;", "/staff/player?id=p1", "0:25.30, tick 5253"] {
        assert!(page.text().contains(shown), "{shown}: {}", page.text());
    }
    let first = *stored.exhibit().ticks().unwrap().start();
    assert_eq!(address(&page, "/staff/watch/"), format!("/staff/watch/{name}?tick={first}&player=p1"));
    let evidence = Evidence::parse(bob.get(&address(&page, "/staff/cases/evidence?")).body).unwrap();
    assert_eq!(Some(&evidence), stored.exhibit().evidence());

    location(&act(&bob, &case, "note", &[("text", "first\r\n<i>second")]));
    assert!(bob.get(&case).text().contains("<bdi>first</bdi><br><bdi>&lt;i&gt;second</bdi>"));
    let long = "x".repeat(17_000);
    let refused = act(&bob, &case, "note", &[("text", &long)]);
    assert!(refused.status() == 422 && refused.text().contains(&format!("{long}</textarea>")));
    assert_eq!(act(&bob, &case, "export", &[("exhibit", "0")]).status(), 422);

    let zip = address(&act(&ada, &case, "export", &[("exhibit", "1")]), "/staff/cases/zip?");
    assert_is_export(&ada.get(&zip), game.key, &evidence);
    assert_eq!(bob.get(&zip).status(), 404);
    make_link(&ada, &case);
    let page = bob.get(&case).text();
    assert_eq!(["Zip exported", "Link made"].map(|action| page.matches(action).count()), [1, 1]);
    location(&act(&bob, &case, "revoke", &[("link", &field(&bob.get(&case), "link"))]));
    location(&act(&ada, &case, "close", &[("text", "banned")]));

    let stored = only_case(&desk.path("eu"));
    let expected =
        "opened by ada, noted by bob, exported by ada, exported by ada, linked by ada, revoked by bob, closed by ada";
    assert_eq!(history(&stored).join(", "), expected);
    assert!(stored.held().is_empty() && ada.get("/staff/cases").text().contains("No open cases"));
    assert_eq!(address(&ada.get("/staff/cases?state=closed"), "/staff/cases/case?"), case);
}

#[test]
fn only_a_moderator_with_the_forms_token_changes_anything() {
    let desk = Desk::started(Duration::ZERO);
    let game = Game::played(&desk.path(""), DAY, &[]);
    let (ada, vic, name) = (desk.moderator("ada"), desk.viewer("vic"), game.served_as(&desk));
    let form = Form::of(&ada, &name);
    let case = form.open(&ada);
    make_link(&ada, &case);
    let (link, journal) = (field(&ada.get(&case), "link"), fs::read(desk.path("journal.jsonl")).unwrap());
    let (token, stranger) = (desk.stranger().with(STAFF), desk.stranger());

    for target in ["/staff/cases", &case, &address(&ada.get(&case), "/staff/cases/evidence?")] {
        for reader in [&vic, &token] {
            let page = reader.get(target);
            assert_eq!((page.status(), page.header("cache-control")), (200, "private, no-store"));
            assert!(page.text().contains("p1") && !page.text().contains("name=\"once\""), "{target}");
        }
        assert!(![200, 404].contains(&stranger.get(target).status()) && !stranger.get(target).text().contains("Zed"));
        assert_eq!(ada.get(target.strip_prefix("/staff").unwrap()).status(), 404);
    }
    assert!(!vic.get(&format!("/staff/watch/{name}")).text().contains("cases/open"));

    let form = form.with("name", "other");
    let mut fields: Vec<_> = form.0.iter().map(|(name, value)| (*name, &**value)).collect();
    fields.extend([("text", "words"), ("hours", "1"), ("link", &link)]);
    for action in ["open", "note", "ask-to-close", "keep-open", "close", "export", "link", "revoke"] {
        let target = case.replace("/case?", &format!("/{action}?"));
        assert_eq!(vic.post(&target, &fields).status(), 403, "{action}");
        assert_eq!(ada.get(&target).status(), 405, "{action}");
        for browser in [&ada, &token, &stranger] {
            assert!([401, 403].contains(&browser.post_as_is(&target, &fields).status()), "{action}");
        }
    }
    assert_eq!(fs::read(desk.path("journal.jsonl")).unwrap(), journal);
}

#[test]
fn one_list_has_the_bans_and_reports_of_every_host_in_pages() {
    let desk = Desk::started(Duration::ZERO);
    let mut eu = Game::start(&desk.path("eu"), DAY, &[]);
    eu.play(300);
    let _receipt = eu.host.save_evidence(Offence::ban("same").with_subject("p2").with_reason("aim snap"));
    eu.play(20);
    eu.host.shut_down();
    let us = Game::played(&desk.path("fleet/us"), DAY, &[]);
    for name in (1..=50).map(|number| format!("report-{number}")).chain(["same".into()]) {
        let request = CaseRequest::of_match(&name, &us.parts()[0], When::tick(5100));
        let _ = folder(&us.dir).open_case(&request.with_attribution(Attribution::by("cli"))).unwrap();
    }
    let journal = desk.path("eu/journal.jsonl");
    fs::write(&journal, format!("words\n{}", fs::read_to_string(&journal).unwrap())).unwrap();

    let ada = desk.moderator("ada");
    let [first, second] = ["/staff/cases", "/staff/cases?page=999"].map(|target| ada.get(target));
    assert_eq!([&first, &second].map(|page| page.text().matches("cases/case?").count()), [50, 2]);
    assert!(first.text().contains("Open (52)") && first.text().contains("line 1 is left out"));
    assert_eq!(address(&first, "/staff/cases/case?"), "/staff/cases/case?folder=fleet%2Fus&name=same");
    let ban = address(&second, "/staff/cases/case?folder=eu");
    let page = ada.get(&ban);
    assert!(page.text().contains("aim snap"));
    assert_eq!(ada.get(&address(&page, "/staff/watch/eu/evidence/")).status(), 200);
    assert_is_export(&export(&ada, &ban), eu.key, only_case(&eu.dir).exhibit().evidence().unwrap());
}

#[test]
fn the_served_folder_may_be_a_hosts_matches() {
    let desk = Desk::new(Duration::ZERO);
    let game = Game::played(&desk.path(""), DAY, &[]);
    let neighbour = Game::played(&desk.path("other"), DAY, &[]);
    let request = CaseRequest::of_match("outside", &neighbour.parts()[0], When::tick(5100));
    let _ = folder(&neighbour.dir).open_case(&request).unwrap();
    let builder = Server::builder(desk.path("matches")).listen(desk.address).desk(desk.state());
    let server = builder.start().unwrap();
    let mut desk = desk;
    desk.address = server.address();

    let (ada, name) = (desk.moderator("ada"), game.parts()[0].file_name().unwrap().to_str().unwrap().to_owned());
    let case = Form::of(&ada, &name).open(&ada);
    assert_eq!(only_case(&game.dir).held().len(), 1);
    assert!(address(&ada.get(&case), "/staff/watch/").starts_with(&format!("/staff/watch/{name}?")));
    let list = ada.get("/staff/cases");
    assert!(list.text().contains("Open (1)") && address(&list, "/staff/cases/case?") == case);
    for outside in ["other", "matches/../other", neighbour.dir.to_str().unwrap()] {
        let query = serde_urlencoded::to_string([("folder", outside), ("name", "outside")]).unwrap();
        assert_eq!(ada.get(&format!("/staff/cases/case?{query}")).status(), 404, "{outside}");
    }
}

#[test]
fn a_case_says_what_it_lacks_and_when_its_demo_is_at_risk() {
    let desk = Desk::started(Duration::ZERO);
    let game = Game::played(&desk.path(""), DAY, &[]);
    let request = CaseRequest::of_match("long", &game.parts()[0], When::tick(5500)).with_end(When::tick(5700));
    let _ = folder(&game.dir).open_case(&request).unwrap();
    let (ada, case) = (desk.moderator("ada"), "/staff/cases/case?name=LONG");
    let page = ada.get(case).text();
    assert!(page.contains("the case lacks ticks 5600 to 5700") && !page.contains("not protected"), "{page}");

    fs::remove_dir_all(desk.path("holds")).unwrap();
    assert!(ada.get(case).text().contains("may delete it") && ada.get("/staff/cases").text().contains("not protected"));
    tickreel_suite::growing::delete(&game.parts()[0]);
    let page = ada.get(case).text();
    assert!(page.contains("is gone") && !page.contains("/staff/watch/") && !page.contains("Make a link"));
    assert_eq!(act(&ada, case, "link", &[("hours", "1")]).status(), 422);
    assert_eq!(fs::read_dir(desk.state().join("appeals")).unwrap().count(), 0);
}

#[test]
fn closing_asks_first_and_loses_nothing_that_was_typed() {
    let desk = Desk::started(Duration::ZERO);
    let game = Game::played(&desk.path(""), DAY, &[]);
    let ada = desk.moderator("ada");
    let case = Form::of(&ada, &game.served_as(&desk)).open(&ada);
    assert!(!ada.get(&case).text().contains("cases/close?"));

    let question = act(&ada, &case, "ask-to-close", &[("text", "half a <note>")]).text();
    assert!(question.contains("may then delete the recording") && question.contains("half a &lt;note&gt;</textarea>"));
    let kept = act(&ada, &case, "keep-open", &[("note", "half a note")]).text();
    assert!(kept.contains("Add the note") && kept.contains("half a note</textarea>"));
    let long = "x".repeat(17_000);
    let refused = act(&ada, &case, "close", &[("text", "banned"), ("note", &long)]);
    assert!(refused.status() == 422 && refused.text().contains(&long) && field(&refused, "text") == "banned");
    let stored = only_case(&game.dir);
    assert!(stored.held().len() == 1 && history(&stored) == ["opened by ada"]);

    location(&act(&ada, &case, "close", &[("text", "banned"), ("note", "a whole note")]));
    let stored = only_case(&game.dir);
    assert_eq!(Vec::from_iter(stored.history().iter().map(|entry| entry.text())), [REASON, "a whole note", "banned"]);
    assert!(!stored.is_open());
}

#[test]
fn a_case_is_found_by_its_players_name_and_page_and_told_from_its_namesake() {
    let desk = Desk::started(Duration::ZERO);
    let game = Game::played(&desk.path(""), DAY, &[]);
    // This match names its player only once, long before the case's moment.
    let (memory, header) = (tickreel_suite::Memory::default(), Header::new("game", "yard", TickRate::hz(10)));
    let builder = tickreel_recorder::Recorder::builder(header).storage(memory.clone()).blocking(true);
    let mut recorder = builder.file("a.reel").start().unwrap();
    let roster = recorder.channel(ChannelSpec::json("roster").with_schema("tickreel.roster/1")).unwrap();
    recorder.advance(0, |_| {});
    recorder.record(roster, r#"{"event":"join","id":"acc-100","name":"Wren"}"#);
    (1..3000).for_each(|tick| recorder.advance(tick, |_| {}));
    recorder.finish().wait().unwrap();
    desk.write("loose/a.reel", &memory.bytes("a.reel"));

    let ada = desk.moderator("ada");
    let form = Form::of(&ada, "loose/a.reel").with("from", "4:00").with("to", "4:10").with("at", "4:05");
    let case = form.with("subject", "acc-100").with("name", "same").open(&ada);
    let other = Form::of(&ada, &game.served_as(&desk)).with("name", "Same").send(&ada);
    assert!(other.status() == 422 && other.text().contains("already"));
    let request = CaseRequest::of_match("same", &game.parts()[0], When::tick(5100)).with_subject("p1");
    let _ = folder(&game.dir).open_case(&request).unwrap();

    let shown = ["Wren", "Quill &lt;b&gt;", "The desk's own folder", "The game server's folder"];
    wait_until("the list has the names", || shown.iter().all(|text| ada.get("/staff/cases").text().contains(text)));
    assert!(ada.get(&case).text().contains("Wren"));
    let theirs = ada.get(&address(&ada.get("/staff/player?id=acc-100"), "/staff/cases?"));
    assert!(theirs.text().contains("Open (1)") && address(&theirs, "/staff/cases/case?") == case);
    assert!(theirs.text().contains("state=closed&amp;page=1&amp;subject=acc-100"));
    assert!(!ada.get("/player?id=p1").text().contains("cases"));
}
