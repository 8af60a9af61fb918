//! What the pages of other origins may read.

use std::{fs, time::Duration};

use tickreel_suite::{
    game::Match,
    http::{self, Message},
};

use crate::{
    staff_desk::Desk,
    support::{HOUR, STAFF, redacted},
};

pub const ALLOW: &str = "access-control-allow-origin";
pub const GAME: &str = "https://game.example";
pub const FROM_GAME: &str = "Origin: https://game.example";
const DEMO: &str = "/demos/matches/a.reel";

/// A desk with one public match, which allows these origins.
pub fn desk_allowing(origins: &[&str], delay: Duration) -> (Desk, Match) {
    let (mut desk, played) = (Desk::new(delay), Match::plain(200));
    desk.write("matches/a.reel", &played.bytes);
    desk.start(|builder| origins.iter().fold(builder, |builder, origin| builder.allow_origin(origin)));
    (desk, played)
}

pub fn preflight(desk: &Desk, target: &str, origin: &str) -> Message {
    let asks = ["Access-Control-Request-Method: GET", "Access-Control-Request-Headers: authorization,range"];
    http::send(desk.address, "OPTIONS", target, &[origin, asks[0], asks[1]], None)
}

pub fn is_shared(answer: &Message) -> bool {
    answer.headers.keys().any(|name| name.starts_with("access-control-"))
}

#[test]
fn nothing_is_shared_by_default() {
    let (desk, played) = desk_allowing(&[], Duration::ZERO);
    let with_id = format!("{DEMO}?recording={}", played.evidence.recording_id());
    for target in ["/demos", DEMO, &with_id, "/demos/none.reel"] {
        assert!(!is_shared(&http::get(desk.address, target, &[FROM_GAME])), "{target}");
        assert!(!is_shared(&preflight(&desk, target, FROM_GAME)), "{target}");
    }
}

#[test]
fn an_allowed_origin_reads_each_kind_of_answer_and_refusal_with_its_headers() {
    let (desk, played) = desk_allowing(&["https://other.example", "HTTPS://Game.example:443/"], HOUR);
    fs::write(desk.path("matches/delayed.reel"), &played.bytes).unwrap();
    let whole = http::get(desk.address, DEMO, &[FROM_GAME]);
    assert_eq!(whole.body, redacted(&played.bytes));
    let (id, unchanged) = (whole.header("tickreel-id"), format!("If-None-Match: {}", whole.header("etag")));
    for (target, header, status) in [
        ("/demos", "Accept: */*", 200),
        ("/demos/", "Accept: */*", 200),
        (DEMO, "Range: bytes=0-9", 206),
        (DEMO, "Range: bytes=99999999-", 416),
        (DEMO, &unchanged, 304),
        (&format!("{DEMO}?id={id}&from=0&to=9"), "Accept: */*", 200),
        (&format!("{DEMO}?id={id}&from=99999999"), "Accept: */*", 204),
        (&format!("{DEMO}?id={id}&index=1"), "Accept: */*", 200),
        (&format!("{DEMO}?id=another&from=0"), "Accept: */*", 410),
        (&format!("{DEMO}?from=x"), "Accept: */*", 400),
        ("/demos/matches/a.part2.reel", "Accept: text/html", 404),
        ("/demos/matches/delayed.reel", "Accept: */*", 404),
    ] {
        let answer = http::get(desk.address, target, &[FROM_GAME, header]);
        assert_eq!((answer.status(), answer.header(ALLOW)), (status, GAME), "{target} {header}");
        assert_eq!(answer.header("access-control-allow-credentials"), "");
        let exposed = answer.header("access-control-expose-headers").to_lowercase();
        let own = answer.headers.keys().map(String::as_str).filter(|name| name.starts_with("tickreel-"));
        for name in own.chain(["content-range", "content-length", "etag", "age", "date"]) {
            assert!(exposed.split(", ").any(|it| it == name), "{name} is not in {exposed}");
        }
    }
    assert_eq!(http::send(desk.address, "HEAD", DEMO, &[FROM_GAME], None).header(ALLOW), GAME);
}

#[test]
fn other_origins_get_nothing_and_caches_are_told_that_the_origin_matters() {
    let (desk, _) = desk_allowing(&[GAME], Duration::ZERO);
    let near = ["http://game.example", "https://game.example:8443", "https://game.example.evil.example", "null"];
    for header in near.map(|origin| format!("Origin: {origin}")).iter().map(String::as_str).chain(["Accept: */*"]) {
        for target in ["/demos", DEMO, "/demos/none.reel"] {
            let answer = http::get(desk.address, target, &[header]);
            assert!(!is_shared(&answer), "{header}");
            assert_eq!(answer.header("vary"), "Authorization, Origin");
        }
        assert_eq!(preflight(&desk, DEMO, header).header(ALLOW), "");
    }
}

#[test]
fn with_a_star_every_request_gets_the_same_answer() {
    let (desk, _) = desk_allowing(&["*"], Duration::ZERO);
    for header in [FROM_GAME, "Origin: null", "Accept: */*"] {
        let answer = http::get(desk.address, DEMO, &[header]);
        assert_eq!((answer.header(ALLOW), answer.header("vary")), ("*", "Authorization"));
    }
}

#[test]
fn a_preflight_allows_ranges_and_never_a_token_and_does_not_tell_what_exists() {
    let (desk, _) = desk_allowing(&[GAME], Duration::ZERO);
    for target in [DEMO, "/demos/none.reel"] {
        let answer = preflight(&desk, target, FROM_GAME);
        assert_eq!((answer.status(), answer.header(ALLOW)), (204, GAME));
        assert_eq!(answer.header("access-control-allow-methods"), "GET, HEAD");
        assert_eq!(
            answer.header("access-control-allow-headers"),
            "Cache-Control, If-Match, If-None-Match, If-Range, Range"
        );
    }
}

#[test]
fn nothing_of_staff_is_shared_whatever_the_request_has() {
    for allowed in [GAME, "*"] {
        let (desk, played) = desk_allowing(&[allowed], Duration::ZERO);
        let signed_in = desk.moderator("maria").with(FROM_GAME);
        let with_token = desk.stranger().with(FROM_GAME).with(STAFF);
        let stranger = desk.stranger().with(FROM_GAME);
        let staff_demo = format!("/staff{DEMO}");
        for target in ["/staff/", "/staff/demos", &staff_demo, "/staff/cases", "/", "/watch/matches/a.reel", "/health"]
        {
            for browser in [&signed_in, &with_token, &stranger] {
                assert!(!is_shared(&browser.get(target)), "{target}");
            }
            assert!(!is_shared(&preflight(&desk, target, FROM_GAME)), "{target}");
        }
        // At the public's address a token gets the staff's copy, and a cookie the public's.
        assert!(with_token.get(DEMO).body == played.bytes);
        assert!(!is_shared(&with_token.get(DEMO)) && !is_shared(&with_token.get("/demos")));
        let answer = signed_in.get(DEMO);
        assert!(answer.body == redacted(&played.bytes) && answer.header(ALLOW) == allowed);
    }
}
