//! Staff whom a sign-on proxy names.

use std::time::Duration;

use tickreel_remote::{Role, Server, Token};
use tickreel_suite::game::Match;

use crate::{
    staff_desk::{Browser, Desk, field},
    support::STAFF,
};

pub const SECRET: &str = "a-secret-of-thirty-two-characters";

/// A desk behind a proxy, with the moderator `maria` and the viewer `vera`.
pub fn desk() -> Desk {
    let mut desk = Desk::new(Duration::ZERO);
    let server = desk.start(|builder| builder.sign_on_proxy("Remote-User", Token::parse(SECRET).unwrap()));
    assert!(server.first_sign_in_link().is_none());
    desk.accounts().add("maria", Role::Moderator, "test").unwrap();
    desk.accounts().add("vera", Role::Viewer, "test").unwrap();
    desk
}

fn named(desk: &Desk, user: &str) -> Browser {
    desk.stranger().with(&format!("Tickreel-Proxy-Secret: {SECRET}")).with(&format!("Remote-User: {user}"))
}

#[test]
fn the_name_counts_only_with_the_secret_with_an_account_and_under_the_staff_path() {
    let desk = desk();
    desk.write("clips/a.reel", &Match::plain(5).bytes);
    let status = |browser: Browser| browser.get("/staff/demos/clips/a.reel").status();
    assert!(named(&desk, "maria").get("/staff/").text().contains(">Moderator</span>maria<"));
    assert!(named(&desk, "vera").get("/staff/").text().contains(">Viewer</span>vera<"));
    assert_eq!(named(&desk, "maria").get("/demos/clips/a.reel").status(), 404);
    assert_eq!(["maria", "Maria", "nobody", ""].map(|user| status(named(&desk, user))), [200, 403, 403, 401]);
    assert_eq!(status(named(&desk, "maria").with("Remote-User: vera")), 401);
    let claiming = desk.stranger().with("Remote-User: maria");
    assert_eq!(status(claiming.clone()), 401);
    for wrong in ["", &SECRET[1..], &format!("{SECRET}x")] {
        assert_eq!(status(claiming.with(&format!("Tickreel-Proxy-Secret: {wrong}"))), 401);
    }
    assert_eq!(status(named(&desk, "maria").with("Authorization: Bearer the-proxys-own")), 200);
    assert_eq!(status(desk.stranger().with(STAFF)), 200);
    desk.accounts().revoke("maria", "test").unwrap();
    assert_eq!(status(named(&desk, "maria")), 403);
}

#[test]
fn a_form_needs_the_named_users_own_token() {
    let desk = desk();
    desk.accounts().add("olga", Role::Moderator, "test").unwrap();
    desk.write("matches/a.reel", &Match::plain(5).bytes);
    let [own, olgas] =
        ["maria", "olga"].map(|user| field(&named(&desk, user).get("/staff/watch/matches/a.reel"), "form_token"));
    let maria = named(&desk, "maria");
    // 404 shows that the guard has let the request through.
    let status = |browser: &Browser, token: &str| browser.post_as_is("/staff/none", &[("form_token", token)]).status();
    assert_eq!([&*own, &olgas, ""].map(|token| status(&maria, token)), [404, 403, 403]);
    assert_eq!(status(&maria.with("Sec-Fetch-Site: cross-site"), &own), 403);
}

#[test]
fn links_and_earlier_sessions_are_no_way_around_the_proxy() {
    let mut desk = Desk::started(Duration::ZERO);
    let maria = desk.moderator("maria");
    let link = desk.accounts().link("maria", "test").unwrap().url("");
    desk.start(|builder| builder.sign_on_proxy("Remote-User", Token::parse(SECRET).unwrap()));
    assert_eq!(["/staff/", &link].map(|target| maria.get(target).status()), [401; 2]);
    let fields = [("link", link.rsplit('=').next().unwrap())];
    assert_eq!(maria.post_as_is("/staff/sign-in", &fields).status(), 401);
    assert_eq!(named(&desk, "maria").post_as_is("/staff/sign-in", &fields).status(), 403);
    assert_eq!(named(&desk, "maria").get("/staff/sign-in").header("location"), "./");
}

#[test]
fn settings_that_would_be_unsafe_are_refused() {
    let desk = Desk::new(Duration::ZERO);
    let token = |text: &str| Token::parse(text).unwrap();
    let builder = || Server::builder(desk.path("")).listen(desk.address);
    let with_desk = || builder().desk(desk.state());
    for (builder, fault) in [
        (builder().sign_on_proxy("Remote-User", token(SECRET)), "needs a desk"),
        (with_desk().sign_on_proxy("Remote User:", token(SECRET)), "user header"),
        (with_desk().sign_on_proxy("Remote-User", token(&SECRET[..31])), "at least 32"),
        (with_desk().token(token(SECRET)).sign_on_proxy("Remote-User", token(SECRET)), "differ from the staff token"),
    ] {
        assert!(!format!("{builder:?}").contains(&SECRET[..31]));
        assert!(builder.start().unwrap_err().to_string().contains(fault), "{fault}");
    }
}
