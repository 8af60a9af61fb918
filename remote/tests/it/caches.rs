//! Behind a cache that answers wrongly, the client gets the right bytes or names the cause.

use std::{
    collections::HashMap,
    net::SocketAddr,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    time::{Duration, SystemTime},
};

use tickreel_player::{Demo, Follower, PartSource, Source};
use tickreel_remote::Client;
use tickreel_suite::{
    growing::GrowingFile,
    http::{self, Fate, Message, answer, answer_range},
    wait_until,
};

use crate::support::{Site, all_bytes, bulky_match, encoded, forward, redacted, target};

/// Makes the answer to a request, given the origin's address.
type Cache = fn(SocketAddr, &Message) -> Vec<u8>;

fn open(server: SocketAddr) -> PartSource {
    Client::new().open(&format!("http://{server}/demos/a.reel")).unwrap()
}

fn behind(site: &Site, cache: Cache) -> PartSource {
    let origin = site.address;
    open(http::serve(move |request| cache(origin, request)))
}

fn followed_to_its_end(mut follower: Follower) -> Demo {
    wait_until("it has ended", || !follower.demo().is_live() || follower.wait() && !follower.demo().is_live());
    follower.demo().clone()
}

fn drops_range(origin: SocketAddr, request: &Message) -> Vec<u8> {
    encoded(&forward(origin, target(request), request, &[]))
}

fn drops_range_and_length(origin: SocketAddr, request: &Message) -> Vec<u8> {
    let mut whole = drops_range(origin, request);
    let name = whole.windows(14).position(|bytes| bytes == b"Content-Length").unwrap();
    whole[name] = b'X';
    whole
}

fn repeats_the_first_range(origin: SocketAddr, request: &Message) -> Vec<u8> {
    encoded(&http::get(origin, target(request), &["Range: bytes=0-16383"]))
}

fn repeats_a_later_range(origin: SocketAddr, request: &Message) -> Vec<u8> {
    encoded(&http::get(origin, target(request), &["Range: bytes=100-199"]))
}

/// Keeps half of each long download, and takes that for the whole.
fn cuts_short(origin: SocketAddr, request: &Message) -> Vec<u8> {
    let mut response = forward(origin, target(request), request, &[]);
    if response.body.len() > 20_000 {
        response.body.truncate(response.body.len() / 2);
    }
    encoded(&response)
}

#[test]
fn a_demo_is_followed_and_read_whatever_a_cache_does_with_ranges() {
    let played = bulky_match();
    let caches: [Cache; 5] =
        [drops_range, drops_range_and_length, repeats_the_first_range, repeats_a_later_range, cuts_short];
    for (number, cache) in caches.into_iter().enumerate() {
        let site = Site::started(Duration::ZERO);
        let mut file = GrowingFile::create(&site.path("a.reel"), &played.bytes);
        file.grow_to(50);
        let follower = Follower::new(behind(&site, cache)).unwrap();
        assert!(follower.demo().is_live(), "cache {number}");
        file.grow_to(100);
        let demo = followed_to_its_end(follower);
        assert_eq!((demo.damage(), demo.final_hash()), (None, played.evidence.final_hash()), "cache {number}");
        assert!(all_bytes(&behind(&site, cache)).unwrap() == redacted(&played.bytes), "cache {number}");
    }
}

#[test]
fn answers_that_are_kept_for_ever_neither_stall_a_follower_nor_shorten_the_demo() {
    let site = Site::started(Duration::ZERO);
    let origin = site.address;
    let kept = Mutex::new(HashMap::new());
    let is_first_wait = AtomicBool::new(true);
    let cache = http::serve(move |request| {
        let fetch = || {
            let mut response = forward(origin, target(request), request, &["range"]);
            let is_wait = target(request).contains("from=") && !target(request).contains("to=");
            // What the origin says after 10 seconds without news.
            if is_wait && is_first_wait.swap(false, SeqCst) {
                response.headers.insert("tickreel-state".into(), "live".into());
                response = Message { line: "HTTP/1.1 204 X".into(), body: Vec::new(), ..response };
            }
            response
        };
        let key = (target(request).to_owned(), request.header("range").to_owned());
        encoded(kept.lock().unwrap().entry(key).or_insert_with(fetch))
    });
    let played = bulky_match();
    let mut file = GrowingFile::create(&site.path("a.reel"), &played.bytes);
    file.grow_to(50);
    let follower = Follower::new(open(cache)).unwrap();
    file.grow_to(100);
    assert_eq!(followed_to_its_end(follower).final_hash(), played.evidence.final_hash());
    assert!(all_bytes(&open(cache)).unwrap() == redacted(&played.bytes));
}

#[test]
fn only_a_live_demo_takes_a_second_request_to_open() {
    let site = Site::started(Duration::ZERO);
    let requests = Arc::new(AtomicUsize::new(0));
    let counted = requests.clone();
    let count = move |_: &Message| {
        counted.fetch_add(1, SeqCst);
        Fate::Pass
    };
    let proxy = http::proxy(site.address, count, |_| {});
    let requests_to_open = || open(proxy).size().map(|_| requests.swap(0, SeqCst)).unwrap();
    let mut file = GrowingFile::create(&site.path("a.reel"), &bulky_match().bytes);
    file.grow_to(50);
    assert_eq!(requests_to_open(), 2);
    file.grow_to(100);
    wait_until("it is sealed", || site.get("/demos/a.reel", &[]).header("tickreel-state") == "ended");
    assert_eq!(requests_to_open(), 1);
}

#[test]
fn a_cache_that_cannot_be_read_through_is_named() {
    let site = Site::started(Duration::ZERO);
    let mut file = GrowingFile::create(&site.path("a.reel"), &bulky_match().bytes);
    file.grow_to(50);
    let caches: [(&str, Cache); 2] = [
        ("ignores the URL's query", |origin, _| encoded(&http::get(origin, "/demos/a.reel", &[]))),
        ("compresses", |origin, request| {
            let mut response = forward(origin, target(request), request, &["range"]);
            response.headers.insert("content-encoding".into(), "gzip".into());
            encoded(&response)
        }),
    ];
    for (cause, cache) in caches {
        let error = Follower::new(behind(&site, cache)).unwrap_err().to_string();
        assert!(error.contains(cause), "{cause}: {error}");
    }
}

#[test]
fn a_growing_file_on_another_server_that_cannot_be_followed_ends_with_the_cause() {
    let wrongs: [(&str, fn(&Message, &[u8], &str) -> Vec<u8>); 3] = [
        ("does not answer range requests", |_, file, dates| answer(200, dates, file)),
        ("over a minute old", |request, file, dates| answer_range(request, file, &format!("{dates}Age: 61\r\n"))),
        ("shorter than before", |request, file, dates| {
            let is_wait = request.header("range").starts_with(&format!("bytes={}-", file.len() - 1));
            answer_range(request, if is_wait { &file[..1000] } else { file }, dates)
        }),
    ];
    let bytes = bulky_match().bytes;
    for (cause, wrong) in wrongs {
        let half = bytes[..bytes.len() / 2].to_vec();
        let now = httpdate::fmt_http_date(SystemTime::now());
        let dates = format!("Date: {now}\r\nLast-Modified: {now}\r\n");
        let server = http::serve(move |request| wrong(request, &half, &dates));
        let demo = followed_to_its_end(Follower::new(open(server)).unwrap());
        let error = demo.damage().map(ToString::to_string).unwrap_or_default();
        assert!(demo.ticks().is_some() && error.contains(cause), "{cause}: {error}");
    }
}
