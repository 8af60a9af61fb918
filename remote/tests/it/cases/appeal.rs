//! The link for the accused.

use tickreel_host::Offence;
use tickreel_suite::{growing::backdate, wait_until};

use super::*;
use crate::support::{HOUR, STAFF};

/// Whether a stranger gets the page and the zip. If not, they must get nothing of the case.
#[track_caller]
fn is_released(desk: &Desk, link: &str) -> bool {
    let [page, zip] = [link, &format!("{link}/appeal.zip")].map(|target| desk.stranger().get(target));
    assert_eq!(page.status(), 200);
    assert_eq!(desk.stranger().get(&format!("{link}/data?overview")).status(), zip.status());
    if !page.text().contains("Not yet") {
        assert_eq!(zip.status(), 200);
        return true;
    }
    assert_eq!(zip.status(), 403);
    for word in ["p1", "yard", "Zed", "UTC", " kB"] {
        assert!(!page.text().contains(word) && !zip.text().contains(word), "{word}");
    }
    false
}

fn zips(desk: &Desk) -> usize {
    fs::read_dir(desk.state().join("appeals")).unwrap().count()
}

#[test]
fn a_link_gives_the_export_and_nothing_of_the_staffs() {
    let mut desk = Desk::started(Duration::ZERO);
    let game = Game::played(&desk.path(""), DAY, &[]);
    let ada = desk.moderator("adalbert");
    let case = Form::of(&ada, &game.served_as(&desk)).with("name", "private-name").open(&ada);
    act(&ada, &case, "note", &[("text", "noted-word")]);
    let link = make_link(&ada, &case);
    let secret = link.strip_prefix("/appeal/").unwrap();
    assert!(secret.len() == 64 && !ada.get(&case).text().contains(secret));
    for file in tickreel_files::walk(desk.state().parent().unwrap(), |_| true).into_iter().flatten() {
        let stored = format!("{}{}", file.display(), String::from_utf8_lossy(&fs::read(&file).unwrap()));
        assert!(!stored.contains(secret), "{}", file.display());
    }

    // It outlasts the case, the demo and the process.
    act(&ada, &case, "close", &[("text", "closing-word")]);
    tickreel_suite::growing::delete(&game.parts()[0]);
    desk.start(|builder| builder);
    let (stored, page) = (only_case(&game.dir), desk.stranger().get(&link));
    let zip = desk.stranger().get(&address(&page, &format!("{link}/appeal")));
    assert_is_export(&zip, game.key, stored.exhibit().evidence().unwrap());
    assert!(page.text().contains("tickreel verify appeal.zip --public-key") && page.text().contains("p1"));
    for answer in [&page, &zip] {
        assert_eq!(answer.header("cache-control"), "private, no-store");
        assert!(answer.header("x-robots-tag").contains("noindex") && answer.header("referrer-policy") == "no-referrer");
        for word in ["private-name", "noted-word", "closing-word", "Zed", "adalbert", game.dir.to_str().unwrap()] {
            assert!(!answer.text().contains(word), "{word}");
        }
    }
    assert_eq!(history(&only_case(&game.dir)), history(&stored));
}

#[test]
fn unknown_expired_and_revoked_links_look_alike() {
    let desk = Desk::started(Duration::ZERO);
    let game = Game::played(&desk.path(""), DAY, &[]);
    let ada = desk.moderator("ada");
    let case = Form::of(&ada, &game.served_as(&desk)).open(&ada);
    let [expired, good, revoked] = [(); 3].map(|()| make_link(&ada, &case));
    assert!(is_released(&desk, &revoked));

    let hash = field(&ada.get(&case), "link");
    let (path, saved) = (desk.state().join(format!("appeals/{hash}.zip")), desk.state().join("backup"));
    fs::copy(&path, &saved).unwrap();
    for _ in 0..2 {
        location(&act(&ada, &case, "revoke", &[("link", &hash)]));
    }
    assert_eq!(history(&only_case(&game.dir)).iter().filter(|entry| entry.starts_with("revoked")).count(), 1);
    assert_eq!(act(&ada, &case, "revoke", &[("link", "../backup")]).status(), 422);
    // A zip that comes back from a backup does not bring its link back.
    fs::rename(saved, &path).unwrap();
    let journal = fs::read_to_string(desk.path("journal.jsonl")).unwrap();
    fs::write(desk.path("journal.jsonl"), journal.replacen("\"expires\":\"20", "\"expires\":\"19", 1)).unwrap();

    let unknown = format!("/appeal/{}", "0".repeat(64));
    for end in ["", "/appeal.zip", "/data?overview", "/data?id=export&stretch=0"] {
        let answers = [&*unknown, "/appeal/short", &format!("/appeal/{hash}"), &expired, &revoked].map(|link| {
            let mut answer = desk.stranger().get(&format!("{link}{end}"));
            answer.headers.remove("date");
            (answer.status(), answer.text(), answer.headers)
        });
        assert!(answers[0].0 == 404 && answers.iter().all(|answer| *answer == answers[0]), "{answers:?}");
    }
    assert!(is_released(&desk, &good));
    let page = ada.get(&case).text();
    assert!(page.contains(">Expired<") && page.contains(">Revoked<") && page.matches(">Revoke<").count() == 1);

    make_link(&ada, &case);
    assert!(zips(&desk) == 2 && is_released(&desk, &good));
    for hours in ["0", "2161"] {
        assert!(act(&ada, &case, "link", &[("hours", hours)]).text().contains("between 1 hour and 90 days"));
    }
}

#[test]
fn a_link_waits_until_the_public_may_see_all_that_its_zip_tells_of() {
    let mut desk = Desk::new(HOUR);
    // By the game's clock, the delay has long passed. That must not count while the match itself can be asked.
    let game = Game::played(&desk.path(""), DAY, &[("part_mib", "0.02")]);
    let parts = game.parts();
    backdate(&parts[0]);
    desk.start(|builder| builder);
    let first_end = *Demo::open_file(&parts[0]).unwrap().ticks().unwrap().end();
    let ada = desk.moderator("ada");
    let form = Form::of(&ada, &game.served_as(&desk)).with("from", "0:01").with("at", "0:02");
    let [early, late] = [5030, first_end + 5].map(|to| form.with("to", &to.to_string()).open(&ada));
    assert!(act(&ada, &late, "link", &[("hours", "1")]).text().contains("could expire before the delay"));
    let [early, late] = [early, late].map(|case| make_link(&ada, &case));
    assert_eq!([is_released(&desk, &early), is_released(&desk, &late)], [true, false]);

    // The zip shows only the start of its last part, and has the hashes of the rest.
    let second_end = *Demo::open_file(&parts[1]).unwrap().ticks().unwrap().end();
    let cases = folder(&game.dir).cases().unwrap();
    let last_ticks: Vec<_> = cases.all().iter().flat_map(Case::links).map(|(_, link)| link.last_tick()).collect();
    assert_eq!(last_ticks, [first_end, second_end]);
}

#[test]
fn a_link_to_a_clip_or_to_a_match_that_is_gone_goes_by_the_clock() {
    for (age, expected) in [(DAY, true), (HOUR / 2, false)] {
        let (desk, elsewhere) = (Desk::started(HOUR), tempfile::tempdir().unwrap());
        let mut game = Game::start(&desk.path("eu"), age, &[]);
        game.play(300);
        let _receipt = game.host.save_evidence(Offence::ban("ban-1").with_subject("p1"));
        game.play(20);
        game.host.shut_down();
        let ada = desk.moderator("ada");
        assert_eq!(is_released(&desk, &make_link(&ada, "/staff/cases/case?folder=eu&name=ban-1")), expected);

        desk.write("matches/a.reel", &fs::read(&Game::played(elsewhere.path(), age, &[]).parts()[0]).unwrap());
        let case = Form::of(&ada, "matches/a.reel").open(&ada);
        tickreel_suite::growing::delete(&desk.path("matches/a.reel"));
        assert_eq!(is_released(&desk, &make_link(&ada, &case)), expected);
    }
}

#[test]
fn a_link_opens_one_delay_after_it_was_made_whatever_the_games_clock_says() {
    let desk = Desk::started(Duration::from_secs(1));
    let mut game = Game::start(&desk.path(""), Duration::ZERO, &[]);
    game.play(300);
    let _receipt = game.host.save_evidence(Offence::ban("ban-1"));
    game.play(20);
    game.host.shut_down();
    let link = make_link(&desk.moderator("ada"), "/staff/cases/case?name=ban-1");
    let journal = fs::read_to_string(desk.path("journal.jsonl")).unwrap();
    fs::write(desk.path("journal.jsonl"), journal.replace("\"last_time\":\"2", "\"last_time\":\"3")).unwrap();
    wait_until("the link opens", || desk.stranger().get(&format!("{link}/appeal.zip")).status() == 200);
}

#[test]
fn the_link_of_the_golden_desk_still_leads_to_its_zip() {
    let (desk, root) = (Desk::started(Duration::ZERO), tickreel_suite::golden::path("../v2/desk-cases"));
    for file in tickreel_files::walk(&root, |_| true).into_iter().map(Result::unwrap) {
        let copy = desk.state().join(file.strip_prefix(&root).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::copy(file, copy).unwrap();
    }
    let journal = desk.state().join("cases/journal.jsonl");
    fs::write(&journal, fs::read_to_string(&journal).unwrap().replace("\"expires\":\"2", "\"expires\":\"3")).unwrap();
    let link = fs::read_to_string(root.join("link.txt")).unwrap();
    let stored = fs::read_dir(root.join("appeals")).unwrap().next().unwrap().unwrap().path();
    assert!(desk.stranger().get(&format!("{}/appeal.zip", link.trim())).body == fs::read(stored).unwrap());
}

#[test]
fn the_player_on_the_page_gets_only_what_is_in_the_zip() {
    let desk = Desk::started(Duration::ZERO);
    let game = Game::played(&desk.path(""), DAY, &[]);
    let (ada, name) = (desk.moderator("ada"), game.served_as(&desk));
    let link = make_link(&ada, &Form::of(&ada, &name).open(&ada));
    let json = |answer: &Message| serde_json::from_slice::<serde_json::Value>(&answer.body).unwrap();
    let id = json(&ada.get(&format!("/staff/data/{name}?overview")))["id"].as_str().unwrap().to_owned();
    assert!(ada.get(&format!("/staff/data/{name}?id={id}&stretch=200&raw=1")).text().contains("whisper"));
    tickreel_suite::growing::delete(&game.parts()[0]);

    let zip = desk.stranger().get(&format!("{link}/appeal.zip")).body;
    let demo = Demo::from_parts(Export::open(&PartSource::new("appeal.zip", zip)).unwrap().parts).unwrap();
    let (first, last) = demo.ticks().unwrap().into_inner();
    assert!(first > FIRST_TICK && last < FIRST_TICK + 599);
    let page = desk.stranger().get(&format!("{link}?tick=5253")).text();
    assert!(page.contains(&format!(r#"{link}/data" data-start="{}" data-player="p1""#, 5253 - first)), "{page}");

    for asker in [desk.stranger(), desk.stranger().with(STAFF)] {
        let get = |query: &str| {
            let answer = asker.get(&format!("{link}/data?id=export&{query}"));
            assert_eq!(answer.header("cache-control"), "private, no-store", "{query}");
            assert!(answer.header("x-robots-tag").contains("noindex") && !answer.text().contains("whisper"), "{query}");
            answer
        };
        let overview = json(&get("overview"));
        assert!(overview["first_tick"] == *first.to_string() && overview["last_tick"] == last - first, "{overview}");
        assert!(get("stretch=0&raw=1").text().contains("world") && get("timeline").text().contains("Quill"));
        let others = ["log=0", "motion=p1", &format!("stretch={}", last - first + 1), "verdict"];
        assert_eq!(others.map(|query| get(query).status()), [200, 200, 204, 400]);
    }
}

#[test]
fn nobody_is_told_to_check_an_unsigned_export_against_a_key() {
    let desk = Desk::started(Duration::ZERO);
    let (memory, header) = (tickreel_suite::Memory::default(), Header::new("game", "yard", TickRate::hz(10)));
    let builder = tickreel_recorder::Recorder::builder(header).storage(memory.clone()).blocking(true);
    let mut recorder = builder.file("a.reel").start().unwrap();
    (FIRST_TICK..FIRST_TICK + 600).for_each(|tick| recorder.advance(tick, |_| {}));
    recorder.finish().wait().unwrap();
    desk.write("a.reel", &memory.bytes("a.reel"));
    let ada = desk.moderator("ada");
    let made = act(&ada, &Form::of(&ada, "a.reel").open(&ada), "link", &[("hours", "1")]);
    let told = made.text();
    assert!(told.contains("did not sign") && told.contains("It shows 0:") && !told.contains("vouch"), "{told}");
    let page = desk.stranger().get(&address(&made, "/appeal/")).text();
    assert!(page.contains("verify appeal.zip --evidence") && !page.contains("--public-key"), "{page}");
    assert!(!ada.get("/staff/watch/a.reel").text().contains("public key"));
}
