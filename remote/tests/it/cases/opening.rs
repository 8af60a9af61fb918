//! The form under the player.

use std::{fs::File, thread};

use tickreel_suite::wait_until;

use super::*;

fn desk_with_match() -> (Desk, Game, Browser, Form) {
    let desk = Desk::started(Duration::ZERO);
    let game = Game::played(&desk.path(""), DAY, &[]);
    let ada = desk.moderator("ada");
    let form = Form::of(&ada, &game.served_as(&desk));
    (desk, game, ada, form)
}

#[test]
fn times_and_ticks_give_exactly_their_ticks_and_a_name_is_made() {
    let (desk, game, ada, form) = desk_with_match();
    form.open(&ada);
    form.with("from", " 5200").with("to", "5300").with("at", "5253").with("subject", "QUILL <B> ").open(&ada);
    form.with("at", "").with("subject", "").with("name", " Report #7/../x ").open(&ada);

    let cases = folder(&desk.path("")).cases().unwrap();
    let [by_time, by_tick, named] = cases.all() else { panic!("{cases:?}") };
    let demo = Demo::open(&game.parts()[0]).unwrap();
    let expected = tickreel_player::case_evidence(&demo, 5200..=5300, 5253, Some("p1")).unwrap();
    assert_eq!([by_time, by_tick].map(|case| case.exhibit().evidence()), [Some(&expected); 2]);
    assert!(by_time.name().starts_with("quill-b-2") && by_tick.name() == format!("{}-2", by_time.name()));
    assert_eq!((by_time.opening().by(), by_time.opening().text()), ("ada", REASON));
    assert_eq!((named.name(), named.subject(), named.exhibit().moment()), ("Report #7/../x", "", Some(5250)));
    assert!(cases.all().iter().all(|case| case.held().len() == 1 && case.exhibit().origin().is_none()));
    assert!(reels(&desk.state()).is_empty());
}

#[test]
fn a_mistake_shows_what_was_typed_and_opens_nothing() {
    let (desk, _game, ada, form) = desk_with_match();
    let taken = form.with("name", "Taken").open(&ada);
    act(&ada, &taken, "close", &[("text", "done")]);
    for (name, value, cause) in [
        ("from", "", "From is empty"),
        ("from", "soon", "From: &quot;soon&quot; is neither a tick"),
        ("from", "20", "20 is outside the match, which runs from 0:00 to 0:59.90 (ticks 5000 to 5599)"),
        ("to", "1:00", "To: 1:00 is outside the match"),
        ("to", "0:19", "the range ends before it starts"),
        ("at", "0:30.1", "the moment must be between"),
        ("subject", "Nobody", "there were Quill &lt;b&gt; (p1)"),
        ("subject", "TWIN", "give the id of one: Twin (p2), twin (p3)"),
        ("name", "taken", "there is a case called"),
        ("name", &"n".repeat(1025), "can have 1024 bytes"),
        ("start", "other", "another demo has taken"),
        ("match", "matches/gone.reel", "the match is no longer there"),
        ("match", "../state/x.reel", "the match is no longer there"),
    ] {
        let page = form.with(name, value).send(&ada);
        assert!(page.status() == 422 && page.text().contains(cause), "{name}: {}", page.text());
        assert!(field(&page, name) == value && page.text().contains("reported by Zed &lt;script&gt;</textarea>"));
    }
    assert!(form.with("reason", " \r\n").send(&ada).text().contains("give a reason"));
    assert_eq!(history(&only_case(&desk.path(""))), ["opened by ada", "closed by ada"]);
    assert_eq!(fs::read_dir(desk.path("holds")).unwrap().count(), 0);
}

#[test]
fn a_form_that_is_sent_twice_acts_once() {
    let (desk, _game, ada, form) = desk_with_match();
    let cases = thread::scope(|scope| [(); 2].map(|()| scope.spawn(|| form.open(&ada))).map(|it| it.join().unwrap()));
    assert_eq!([&cases[1], &form.open(&ada)], [&cases[0]; 2]);

    let target = cases[0].replace("/case?", "/note?");
    for once in ["1", "1", "2"] {
        location(&outcome(&ada, ada.post(&target, &[("once", once), ("text", "again")])));
    }
    assert_eq!(history(&only_case(&desk.path(""))), ["opened by ada", "noted by ada", "noted by ada"]);
}

#[test]
fn a_slow_case_is_opened_though_nobody_waits_for_it() {
    let (desk, _game, ada, form) = desk_with_match();
    let bob = desk.moderator("bob");
    let lock = File::open(desk.path(".lock")).unwrap();
    lock.lock().unwrap();
    let pending = location(&form.send_once(&ada));
    assert!(pending.starts_with("/staff/cases/pending?"), "{pending}");
    tickreel_suite::growing::unlock(&lock);
    wait_until("the case is open", || !folder(&desk.path("")).cases().unwrap().all().is_empty());

    assert_eq!(bob.get(&pending).status(), 404);
    let case = form.open(&ada);
    assert_eq!(location(&ada.get(&pending)), case);
    assert_eq!(only_case(&desk.path("")).held().len(), 1);
}

#[test]
fn a_running_match_can_have_a_case_in_place_and_on_a_copy() {
    let desk = Desk::started(DAY);
    let mut game = Game::start(&desk.path("eu"), Duration::ZERO, &[]);
    game.play(450);
    wait_until("the stretch is on the disk", || {
        game.host.tend();
        let demo = game.parts().first().and_then(|first| Demo::open(first).ok());
        demo.and_then(|demo| demo.ticks()).is_some_and(|ticks| *ticks.end() > 5420)
    });
    let ada = desk.moderator("ada");
    let form = Form::of(&ada, &game.served_as(&desk));
    assert!(form.with("to", "5:00").send(&ada).text().contains("which so far runs from"));
    let in_place = form.open(&ada);
    // No evidence file can be written now, whoever the test runs as.
    fs::remove_dir_all(desk.path("eu/cases")).unwrap();
    fs::write(desk.path("eu/cases"), "").unwrap();
    let on_copy = form.with("name", "copied").open(&ada);

    for (case, dir) in [(in_place, desk.path("eu")), (on_copy, desk.state().join("cases"))] {
        assert_is_export(&export(&ada, &case), game.key, only_case(&dir).exhibit().evidence().unwrap());
    }
}

#[test]
fn a_match_whose_first_part_is_pruned_is_still_held_in_place() {
    let desk = Desk::started(Duration::ZERO);
    let game = Game::played(&desk.path(""), DAY, &[("part_mib", "0.02")]);
    let (ada, name) = (desk.moderator("ada"), game.served_as(&desk));
    tickreel_suite::growing::delete(&desk.path(&name));
    Form::of(&ada, &name).with("from", "0:01").with("to", "0:03").with("at", "").open(&ada);
    assert!(only_case(&game.dir).held().len() == 1 && reels(&desk.state()).is_empty());
}
