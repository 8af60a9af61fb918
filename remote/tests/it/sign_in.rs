//! Signing in to the desk with a link or a password, and what a session is good for.

use std::{fs, thread, time::Duration};

use serde_json::Value;
use tickreel_remote::Role;
use tickreel_suite::{game::Match, http::Message};

use crate::{
    staff_desk::{Browser, Desk, field},
    support::{HOUR, STAFF, redacted},
};

const PASSWORD: &str = "a long enough password";

fn desk() -> Desk {
    Desk::started(Duration::ZERO)
}

fn is_signed_in(browser: &Browser) -> bool {
    let answer = browser.get("/staff/demos");
    assert!(matches!((answer.status(), answer.header("tickreel-access")), (200, "staff") | (401, "public")));
    answer.status() == 200
}

fn set_password(browser: &Browser, old: &str, new: &str) -> u16 {
    browser.post("/staff/account", &[("old", old), ("new", new), ("again", new)]).status()
}

fn with_password(desk: &Desk, name: &str) -> Browser {
    let browser = desk.moderator(name);
    assert_eq!(set_password(&browser, "", PASSWORD), 303);
    browser
}

fn sign_in(browser: &mut Browser, name: &str, password: &str) -> Message {
    let answer = browser.post_as_is("/staff/sign-in", &[("name", name), ("password", password)]);
    browser.keep_cookies(answer)
}

/// Moves a time in the newest account into the past.
fn expire(desk: &Desk, pointer: &str) {
    let path = desk.state().join("accounts.json");
    let mut file: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    *file["accounts"].as_array_mut().unwrap().last_mut().unwrap().pointer_mut(pointer).unwrap() = 1.into();
    fs::write(path, file.to_string()).unwrap();
}

#[test]
fn a_new_desk_gives_a_first_link_at_each_start_until_it_is_used() {
    let mut desk = Desk::new(Duration::ZERO);
    let mut start = || desk.start(|builder| builder).first_sign_in_link().map(|link| link.url(""));
    let [first, second] = [start().unwrap(), start().unwrap()];
    let mut browser = desk.stranger();
    assert_eq!(browser.get(&first).status(), 410);
    assert_eq!(browser.use_link(&second).header("location"), "./");
    assert!(browser.get("/staff/").text().contains(">Moderator<"));
    assert!(desk.start(|builder| builder).first_sign_in_link().is_none());
    assert!(is_signed_in(&browser), "a session outlives a restart");

    let mut desk = Desk::started(Duration::ZERO);
    desk.accounts().add("vera", Role::Viewer, "test").unwrap();
    assert!(desk.start(|builder| builder).first_sign_in_link().is_some());
    desk.accounts().add("maria", Role::Moderator, "test").unwrap();
    assert!(desk.start(|builder| builder).first_sign_in_link().is_none());
}

#[test]
fn a_link_outlives_being_unfolded_and_works_once_even_in_a_race() {
    let desk = desk();
    desk.accounts().add("maria", Role::Viewer, "test").unwrap();
    let link = desk.accounts().link("Maria", "test").unwrap().url("");
    let browser = desk.stranger();
    for page in [browser.get(&link), browser.get(&link)] {
        assert_eq!((page.status(), page.header("set-cookie")), (200, ""));
        assert_eq!(page.header("cache-control"), "private, no-store");
    }
    let secret = field(&browser.get(&link), "link");
    let press = || browser.post_as_is("/staff/sign-in", &[("link", &secret)]).status();
    let mut statuses = thread::scope(|scope| [(); 6].map(|()| scope.spawn(press)).map(|it| it.join().unwrap()));
    statuses.sort();
    assert_eq!(statuses, [303, 410, 410, 410, 410, 410]);
    assert_eq!([&link, &link[..link.len() - 1], "/staff/sign-in?link="].map(|it| browser.get(it).status()), [410; 3]);
}

#[test]
fn links_and_sessions_expire() {
    let desk = desk();
    let browser = desk.viewer("maria");
    let link = desk.accounts().link("maria", "test").unwrap().url("");
    let secret = field(&browser.get(&link), "link");
    expire(&desk, "/link/expires");
    assert_eq!(desk.stranger().post_as_is("/staff/sign-in", &[("link", &secret)]).status(), 410);
    assert!(is_signed_in(&browser));
    expire(&desk, "/sessions/0/expires");
    assert!(!is_signed_in(&browser));
    let account = desk.accounts().list().unwrap().pop().unwrap();
    assert_eq!((account.link_expires, account.sessions), (None, 0));
}

#[test]
fn cookies_are_hidden_from_scripts_have_no_path_and_are_secure_behind_https() {
    let mut desk = desk();
    desk.accounts().add("maria", Role::Viewer, "test").unwrap();
    let attributes = |desk: &Desk, header: &str| {
        let answer = desk.stranger().with(header).use_link(&desk.accounts().link("maria", "test").unwrap().url(""));
        Vec::from_iter(answer.header("set-cookie").lines().map(|cookie| cookie.split_once("; ").unwrap().1.to_owned()))
    };
    let plain = ["Max-Age=31536000; HttpOnly; SameSite=Lax", "Max-Age=1209600; HttpOnly; SameSite=Lax"];
    let secure = plain.map(|plain| format!("{plain}; Secure"));
    assert_eq!(attributes(&desk, "X-Forwarded-Proto: http"), plain);
    assert_eq!(attributes(&desk, "X-Forwarded-Proto: https"), secure);
    desk.start(|builder| builder.public_url("https://demos.example"));
    assert_eq!(attributes(&desk, "X-Forwarded-Proto: http"), secure);
}

#[test]
fn two_desks_and_other_programs_on_one_host_leave_each_others_cookies_alone() {
    let desks = [desk(), desk()];
    let [mut first, mut second] = [0, 1].map(|index| desks[index].viewer("maria"));
    first.cookies.extend(second.cookies.clone());
    first.cookies.insert("city".into(), "Köln".into());
    second.cookies = first.cookies.clone();
    assert!(is_signed_in(&first) && is_signed_in(&second));
}

#[test]
fn public_urls_ignore_a_session() {
    let (desk, bytes) = (Desk::started(HOUR), Match::plain(50).bytes);
    desk.write("matches/old.reel", &bytes);
    desk.write("clips/accusation.reel", &bytes);
    fs::write(desk.path("matches/delayed.reel"), &bytes).unwrap();
    let browser = desk.moderator("maria");
    for name in ["clips/accusation.reel", "matches/delayed.reel"] {
        assert!(browser.get(&format!("/staff/demos/{name}")).body == bytes);
        assert_eq!(browser.get(&format!("/demos/{name}")).status(), 404);
    }
    assert!(browser.get("/demos/matches/old.reel").body == redacted(&bytes));
    let front = browser.get("/");
    assert!(front.header("tickreel-access") == "public" && !front.text().contains("maria"));
}

#[test]
fn revoking_a_new_role_and_signing_out_take_effect_at_once() {
    let desk = desk();
    let (maria, vera) = (with_password(&desk, "maria"), desk.viewer("vera"));
    desk.accounts().set_role("maria", Role::Viewer, "test").unwrap();
    assert!(maria.get("/staff/").text().contains(">Viewer<"));
    let link = desk.accounts().link("maria", "test").unwrap().url("");
    desk.accounts().revoke("maria", "test").unwrap();
    // A new owner of the name inherits nothing.
    desk.accounts().add("maria", Role::Moderator, "test").unwrap();
    assert!(!is_signed_in(&maria) && is_signed_in(&vera));
    assert_eq!((maria.get(&link).status(), sign_in(&mut desk.stranger(), "maria", PASSWORD).status()), (410, 403));

    let elsewhere = desk.by_new_link("vera");
    assert!(vera.post("/staff/sign-out", &[]).header("set-cookie").contains("=; Max-Age=0"));
    assert!(!is_signed_in(&vera), "a copy of the cookie is worthless");
    assert!(is_signed_in(&elsewhere));
}

#[test]
fn an_account_keeps_its_ten_newest_sessions_and_one_for_each_browser() {
    let desk = desk();
    let oldest = desk.viewer("maria");
    let mut others = [(); 10].map(|()| desk.by_new_link("maria"));
    assert!(!is_signed_in(&oldest) && others.iter().all(is_signed_in));
    let replaced = others[9].clone();
    others[9].use_link(&desk.accounts().link("maria", "test").unwrap().url(""));
    assert!(!is_signed_in(&replaced) && others.iter().all(is_signed_in));
}

#[test]
fn a_stranger_gets_the_form_and_returns_to_their_page_but_never_to_another_site() {
    let desk = desk();
    with_password(&desk, "maria");
    let form = desk.stranger().get("/staff/watch/matches/a%20b.reel?tick=5&player=..");
    assert_eq!((form.status(), form.header("cache-control")), (401, "private, no-store"));
    assert!(form.text().contains(r#"action="../../../staff/sign-in""#));
    let location = |next: &str| {
        let fields = [("name", " MARIA "), ("password", PASSWORD), ("next", next)];
        desk.stranger().post_as_is("/staff/sign-in", &fields).header("location").to_owned()
    };
    assert_eq!(location(&field(&form, "next")), "./watch/matches/a%20b.reel?tick=5&player=..");
    assert_eq!(location("https://other.example"), "./https://other.example");
    for next in
        ["//other.example", "\\\\other.example", "../..//other.example", "a/%2E%2e/.%2e/b", ".\t./a", "a\r\nb: c"]
    {
        assert_eq!(location(next), "./", "{next}");
    }
    let lost = desk.stranger().post_as_is("/staff/account", &[]);
    assert!(lost.status() == 401 && lost.text().contains("was not saved") && field(&lost, "next").is_empty());
}

#[test]
fn changing_a_password_takes_the_old_one_or_a_fresh_link_and_ends_all_other_ways_in() {
    let desk = desk();
    let browser = desk.moderator("maria-the-moderator");
    assert_eq!(["short", "Maria-The-Moderator", &"x".repeat(257)].map(|new| set_password(&browser, "", new)), [422; 3]);
    assert_eq!(browser.post("/staff/account", &[("new", PASSWORD), ("again", "a typing error")]).status(), 422);
    assert_eq!(set_password(&browser, "", PASSWORD), 303);

    let mut other = desk.stranger();
    assert_eq!(sign_in(&mut other, "maria-the-moderator", PASSWORD).status(), 303);
    let link = desk.accounts().link("maria-the-moderator", "test").unwrap().url("");
    assert_eq!([&browser, &other].map(|browser| set_password(browser, "", "the second password")), [403; 2]);
    assert_eq!(set_password(&browser, PASSWORD, "the second password"), 303);
    assert!(is_signed_in(&browser) && !is_signed_in(&other) && other.get(&link).status() == 410);
    assert_eq!(
        [PASSWORD, "the second password"].map(|it| sign_in(&mut other, "maria-the-moderator", it).status()),
        [403, 303]
    );

    with_password(&desk, "vera");
    assert_eq!(set_password(&desk.by_new_link("vera"), "", "the old one was forgotten"), 303);
    let late = desk.by_new_link("vera");
    expire(&desk, "/sessions/1/may_reset_until");
    assert_eq!(set_password(&late, "", "an hour after the link"), 403);
    assert!((0..8).any(|_| set_password(&late, "a guess", "by whoever has the cookie") == 429));
}

#[test]
fn tries_are_limited_alike_for_any_name_and_do_not_shut_the_owner_out() {
    let desk = desk();
    let mut maria = with_password(&desk, "maria");
    let vera = desk.viewer("vera");
    maria.post("/staff/sign-out", &[]);
    let guesses = |name: &str| {
        let guess = |password| {
            let answer = sign_in(&mut desk.stranger(), name, password);
            (answer.status(), answer.header("retry-after").is_empty(), answer.text().replace(name, "NAME"))
        };
        ["", "2", "3", "4", "5", PASSWORD].map(guess)
    };
    let [known, without_password, unknown] = ["maria", "vera", "nobody"].map(guesses);
    assert_eq!(known.each_ref().map(|answer| answer.0), [403, 403, 403, 403, 403, 429]);
    assert!(known == unknown && known == without_password);
    assert_eq!(sign_in(&mut desk.stranger(), "MARIA", PASSWORD).status(), 429);
    assert_eq!(sign_in(&mut vera.clone(), "maria", PASSWORD).status(), 429, "another account's browser is a stranger");

    assert!((0..7).all(|_| sign_in(&mut maria, "maria", PASSWORD).status() == 303));
    assert!(is_signed_in(&maria) && is_signed_in(&desk.by_new_link("maria")));
    assert!((0..7).any(|_| sign_in(&mut maria, "maria", "a guess").status() == 429), "a known browser has a limit too");
}

#[test]
fn a_form_needs_its_own_sessions_token_and_must_come_from_this_site() {
    let desk = desk();
    let (maria, vera) = (with_password(&desk, "maria"), desk.viewer("vera"));
    let others = [vera.form_token(), desk.by_new_link("maria").form_token(), String::new()];
    for target in ["/staff/sign-out", "/staff/account", "/staff/a-route-that-is-added-later"] {
        assert_eq!(maria.post_as_is(target, &[]).status(), 403);
        assert_eq!(maria.send("DELETE", target, None).status(), 403);
        for token in &others {
            assert_eq!(maria.post_as_is(target, &[("form_token", token)]).status(), 403);
        }
        for site in ["cross-site", "same-site"] {
            assert_eq!(maria.with(&format!("Sec-Fetch-Site: {site}")).post(target, &[]).status(), 403);
        }
        assert_eq!(desk.stranger().with(STAFF).post_as_is(target, &[]).status(), 403);
    }
    assert_eq!(maria.get("/staff/sign-out").status(), 405);
    assert_eq!(maria.post("/staff/sign-out", &[("padding", &"x".repeat(64 << 10))]).status(), 413);
    assert!(is_signed_in(&maria));
    assert_eq!(sign_in(&mut desk.stranger().with("Sec-Fetch-Site: cross-site"), "maria", PASSWORD).status(), 403);

    let from_our_page = maria.with("Sec-Fetch-Site: same-origin").with("Origin: null");
    assert_eq!(from_our_page.post("/staff/sign-out", &[]).status(), 303);
}

#[test]
fn the_folder_holds_no_secret_is_closed_to_others_and_logs_who_did_what() {
    let desk = desk();
    let mut browser = with_password(&desk, "maria");
    let mut secrets = Vec::from_iter(browser.cookies.values().cloned());
    sign_in(&mut browser, "maria", PASSWORD);
    let link = desk.accounts().link("maria", "olga\n2030 forged").unwrap();
    secrets.extend([PASSWORD.into(), browser.form_token(), field(&browser.get(&link.url("")), "link")]);
    secrets.extend(browser.cookies.values().cloned());
    for name in ["accounts.json", "accounts.log"] {
        let path = desk.state().join(name);
        let text = fs::read_to_string(&path).unwrap() + &format!("{link:?}");
        assert!(secrets.iter().all(|secret| !text.contains(secret)), "{text}");
        #[cfg(unix)]
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777, 0o600);
    }
    browser.post("/staff/sign-out", &[]);
    desk.accounts().set_role("maria", Role::Viewer, "olga").unwrap();
    desk.accounts().revoke("maria", "olga").unwrap();
    let log = fs::read_to_string(desk.state().join("accounts.log")).unwrap();
    assert_eq!(
        Vec::from_iter(log.lines().map(|line| line.split_once("Z ").unwrap().1)),
        [
            "tickreel serve: added admin as a moderator",
            "tickreel serve: made a sign-in link for admin",
            "test: added maria as a moderator",
            "test: made a sign-in link for maria",
            "maria: signed in with a link",
            "maria: set a password",
            "maria: signed in with a password",
            r"olga\n2030 forged: made a sign-in link for maria",
            "maria: signed out",
            "olga: made maria a viewer",
            "olga: revoked maria",
        ]
    );
}

#[test]
fn a_damaged_accounts_file_lets_no_session_in_and_leaves_the_public_and_the_token_alone() {
    let desk = desk();
    let browser = desk.moderator("maria");
    let path = desk.state().join("accounts.json");
    let sound = fs::read(&path).unwrap();
    fs::write(&path, "{").unwrap();
    assert_eq!(["/staff/demos", "/demos"].map(|target| browser.get(target).status()), [503, 200]);
    assert!(is_signed_in(&desk.stranger().with(STAFF)));
    fs::write(&path, sound).unwrap();
    assert!(is_signed_in(&browser));
}
