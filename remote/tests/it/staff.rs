//! Staff and the public never get each other's answers, whatever stands between them and the server.

use std::{
    collections::HashMap,
    net::SocketAddr,
    sync::{Arc, Mutex},
    time::Duration,
};

use tickreel_player::{Checks, Follower, Verdict, verify};
use tickreel_remote::{Client, Search};
use tickreel_suite::{
    game::Match,
    growing::GrowingFile,
    http::{self, answer, answer_range},
    wait_until,
};

use crate::support::{HOUR, STAFF, Site, encoded, forward, target, token};

fn site_with_demo() -> Site {
    let site = Site::started(Duration::ZERO);
    site.write("a.reel", &Match::plain(300).bytes);
    site
}

/// Stands in for a server from before the staff path, which has neither those routes nor the header.
fn without_staff_path(server: SocketAddr) -> SocketAddr {
    http::serve(move |request| {
        let target = target(request).replace("/staff/", "/unknown/");
        let mut response = forward(server, &target, request, &["range", "authorization"]);
        response.headers.remove("tickreel-access");
        encoded(&response)
    })
}

fn verdict_for_staff(url: &str) -> Result<Verdict, String> {
    let source = Client::with_token(token()).open(url).unwrap();
    verify(&source, &Checks::new()).map(|report| report.verdict()).map_err(|error| error.to_string())
}

fn listed_for_staff(url: &str) -> Result<usize, String> {
    Client::with_token(token()).list(url, Search::All).map(|all| all.len()).map_err(|error| error.to_string())
}

#[test]
fn the_staff_path_needs_the_token_and_is_never_cached() {
    let site = site_with_demo();
    for (route, status) in [("/", 200), ("/demos", 200), ("/demos/a.reel", 200), ("/demos/b.reel", 404), ("/x", 404)] {
        let route = format!("/staff{route}");
        for refused in [&[][..], &["Authorization: Basic YTpi"], &["Authorization: Bearer not-the-staffs-token"]] {
            let response = site.get(&route, refused);
            assert_eq!((response.status(), response.header("cache-control")), (401, "private, no-store"), "{route}");
        }
        let response = site.get(&route, &[STAFF]);
        assert_eq!((response.status(), response.header("cache-control")), (status, "private, no-store"), "{route}");
        assert_eq!((response.header("tickreel-access"), response.header("referrer-policy")), ("staff", "no-referrer"));
    }
    assert_eq!(site.get("/staff/demos/a.reel", &[STAFF]).body, site.get("/demos/a.reel", &[STAFF]).body);
    assert_eq!(site.get("/demos/a.reel", &[]).header("tickreel-access"), "public");
    assert!(site.get("/staff/demos", &[STAFF]).text().contains(r#""url":"/staff/demos/a.reel""#));
}

#[test]
fn a_cache_that_keeps_everything_mixes_up_nothing() {
    let site = site_with_demo();
    let (server, kept) = (site.address, Arc::new(Mutex::new(HashMap::new())));
    let shared = kept.clone();
    let cache = http::serve(move |request| {
        let key = (target(request).to_owned(), request.header("range").to_owned());
        let fetch = || forward(server, target(request), request, &["range", "authorization"]);
        encoded(shared.lock().unwrap().entry(key).or_insert_with(fetch))
    });
    for _ in 0..2 {
        for path in ["demos", "staff/demos"] {
            assert_eq!(verdict_for_staff(&format!("http://{cache}/{path}/a.reel")), Ok(Verdict::Whole));
            assert_eq!(listed_for_staff(&format!("http://{cache}/{path}")), Ok(1));
        }
        let public = Client::new().open(&format!("http://{cache}/demos/a.reel")).unwrap();
        assert_eq!(verify(&public, &Checks::new()).unwrap().verdict(), Verdict::Incomplete);
        let guessed = Client::new().open(&format!("http://{cache}/staff/demos/a.reel")).unwrap();
        assert!(verify(&guessed, &Checks::new()).unwrap_err().to_string().contains("401"));
    }
    assert!(verdict_for_staff(&format!("http://{cache}/demos/none.reel")).unwrap_err().contains("404"));
    for ((target, _), response) in kept.lock().unwrap().iter() {
        assert!(response.header("tickreel-access") == "public" || target.starts_with("/staff/"), "{target}");
    }
}

#[test]
fn a_token_that_is_lost_on_the_way_is_an_error() {
    let site = site_with_demo();
    for server in [site.address, without_staff_path(site.address)] {
        let redirect = move |target: &str| answer(302, &format!("Location: http://{server}{target}\r\n"), b"");
        let fronts = [
            http::serve(move |request| encoded(&forward(server, target(request), request, &["range"]))),
            http::serve(move |request| redirect(target(request))),
            http::serve(move |request| redirect(target(request).trim_start_matches("/staff"))),
        ];
        for front in fronts {
            let reading = verdict_for_staff(&format!("http://{front}/demos/a.reel")).unwrap_err();
            let listing = listed_for_staff(&format!("http://{front}/")).unwrap_err();
            assert!(reading.contains("redirect") && listing.contains("redirect"), "{reading}\n{listing}");
        }
    }
}

#[test]
fn staff_read_from_older_servers_other_servers_and_behind_any_prefix() {
    let (site, bytes) = (site_with_demo(), Match::plain(300).bytes);
    site.write("demos/a.reel", &bytes);
    let server = site.address;
    let older = without_staff_path(server);
    let other = http::serve(move |request| match (target(request), request.header("authorization")) {
        ("/demos/a.reel?signature=1", "Bearer a-token-for-the-staff") => {
            answer_range(request, &bytes, "Cache-Control: public\r\n")
        }
        _ => answer(403, "", b""),
    });
    // It passes on only the staff path, so the client must find that.
    let prefixed = http::serve(move |request| match target(request).strip_prefix("/demos/eu") {
        Some(rest) if rest.starts_with("/staff/") => {
            encoded(&forward(server, rest, request, &["range", "authorization"]))
        }
        _ => answer(404, "", b""),
    });
    for url in [
        format!("http://{older}/demos/a.reel"),
        format!("http://{other}/demos/a.reel?signature=1"),
        format!("http://{prefixed}/demos/eu/demos/demos/a.reel"),
    ] {
        assert_eq!(verdict_for_staff(&url), Ok(Verdict::Whole), "{url}");
    }
    assert_eq!(listed_for_staff(&format!("http://{older}/")), Ok(2));
}

#[test]
fn staff_follow_a_match_without_the_delay_on_the_staff_path_alone() {
    let (site, played) = (Site::started(HOUR), Match::plain(1000));
    let server = site.address;
    let front = http::serve(move |request| match target(request).starts_with("/staff/") {
        true => encoded(&forward(server, target(request), request, &["range", "authorization"])),
        false => answer(400, "", b""),
    });
    let mut file = GrowingFile::create(&site.path("a.reel"), &played.bytes);
    file.grow_to(50);
    let source = Client::with_token(token()).open(&format!("http://{front}/demos/a.reel")).unwrap();
    let mut follower = Follower::new(source).unwrap();
    file.grow_to(100);
    wait_until("it has ended", || follower.wait() && !follower.demo().is_live());
    assert_eq!((follower.demo().damage(), follower.demo().final_hash()), (None, played.evidence.final_hash()));
}

#[test]
fn a_redirect_is_not_told_the_signed_url_that_led_to_it() {
    let bytes = Match::plain(20).bytes;
    let files = http::serve(move |request| match request.header("referer") {
        "" => answer_range(request, &bytes, ""),
        _ => answer(400, "", b""),
    });
    let front = http::serve(move |_| answer(302, &format!("Location: http://{files}/a.reel\r\n"), b""));
    let source = Client::new().open(&format!("http://{front}/a.reel?signature=secret")).unwrap();
    assert_eq!(verify(&source, &Checks::new()).unwrap().verdict(), Verdict::Whole);
}
