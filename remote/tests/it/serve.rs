//! What the server gives, and to whom.

use std::{
    fs,
    io::{
        self,
        ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset},
        Read, Write,
    },
    net::TcpStream,
    thread,
    time::Duration,
};

use tickreel_player::{Checks, Demo, Edit, Follower, Source, Verdict, recover, verify, verify_match};
use tickreel_recorder::{ChannelSpec, SecretKey};
use tickreel_remote::{Client, Search};
use tickreel_suite::{game::Match, growing::GrowingFile, http::Message, noise, parts::Parts, wait_until};

use crate::support::{STAFF, Site, redacted, token};

/// With bulk streams, a dictionary and a key.
fn rich_match() -> Match {
    Match::record(
        |builder| builder.key(SecretKey::generate().unwrap()),
        |game| {
            (game.bulky, game.keyframes) = (true, false);
            let big = game.recorder.channel(ChannelSpec::bytes("big")).unwrap();
            for _ in 0..8 {
                game.recorder.advance(game.tick, |keyframe| keyframe.put(big, noise(1, 300_000)));
                game.play(60);
            }
        },
    )
}

#[test]
fn the_public_gets_exactly_the_redacted_copy_and_staff_the_file() {
    let (site, played) = (Site::started(Duration::ZERO), rich_match());
    let (mut cut, mut recovered, mut hurt) = (Vec::new(), Vec::new(), played.bytes.clone());
    Edit::new().cut(200..=260).write(&played.demo(), &mut cut).unwrap();
    hurt[played.bytes.len() * 3 / 4] ^= 1;
    recover(&hurt, &mut recovered).unwrap();
    let crashed = played.bytes[..played.bytes.len() * 4 / 5].to_vec();
    for (name, bytes) in [("whole", &played.bytes), ("cut", &cut), ("recovered", &recovered), ("crashed", &crashed)] {
        let name = format!("{name}.reel");
        site.write(&name, bytes);
        let public = site.get(&format!("/demos/{name}"), &[]);
        assert!(public.body == redacted(bytes) && public.body != *bytes, "{name}");
        let staff = site.get(&format!("/demos/{name}"), &[STAFF]);
        assert!(staff.body == *bytes && staff.header("cache-control") == "private, no-store", "{name}");
        assert_ne!(public.header("etag"), staff.header("etag"));
        // Through the server's index, a demo without a seal reads as its bytes do.
        let (remote, local) = (Demo::from_source(site.open(&name)).unwrap(), Demo::from_source(public.body).unwrap());
        let read = |demo: &Demo| Vec::from_iter(demo.read().map(|entry| format!("{entry:?}")));
        assert!(
            read(&remote) == read(&local) && remote.marks().eq(local.marks()) && remote.withheld() == local.withheld()
        );
    }
    let checks = Checks::new().evidence(played.evidence.clone()).final_hash(played.evidence.final_hash().unwrap());
    assert_eq!(verify(&site.open("whole.reel"), &checks).unwrap().verdict(), Verdict::Incomplete);
    let as_staff = Client::with_token(token()).open(&format!("http://{}/demos/whole.reel", site.address)).unwrap();
    assert_eq!(verify(&as_staff, &checks).unwrap().verdict(), Verdict::Whole);

    // What cannot be parsed cannot be redacted.
    site.write("hurt.reel", &hurt);
    let public = site.get("/demos/hurt.reel", &[]).body;
    assert!(redacted(&played.bytes).starts_with(&public) && site.get("/demos/hurt.reel", &[STAFF]).body == hurt);
    for wrong in ["Authorization: Bearer a-token-for-the-stafF", "Authorization: bearer "] {
        assert_eq!(site.get("/demos/whole.reel", &[wrong]).status(), 401);
    }
}

#[test]
fn ranges_and_validators_work_and_only_what_is_final_is_cached_for_good() {
    let (site, played) = (Site::started(Duration::ZERO), Match::plain(600));
    site.write("a.reel", &played.bytes);
    let get = |headers: &[&str]| site.get("/demos/a.reel", headers);
    let (whole, size) = (get(&[]), redacted(&played.bytes).len());
    assert!(whole.header("cache-control").contains("immutable") && whole.header("vary") == "Authorization");
    for start in (0..size).step_by(97) {
        let (part, end) = (get(&[&format!("Range: bytes={start}-{}", start + 299)]), size.min(start + 300));
        assert_eq!((part.status(), part.header("content-range")), (206, &*format!("bytes {start}-{}/{size}", end - 1)));
        assert_eq!(part.body, whole.body[start..end]);
    }
    let etag = whole.header("etag");
    assert_eq!(get(&[&format!("Range: bytes={size}-")]).status(), 416);
    assert_eq!(get(&[&format!("If-None-Match: \"x\", W/{etag}")]).status(), 304);
    assert_eq!(get(&["If-Match: \"x\""]).status(), 412);
    assert_eq!(get(&["Range: bytes=-4", &format!("If-Range: {etag}")]).body, b"SEAL");
    assert_eq!(get(&["Range: bytes=-4", "If-Range: \"x\""]).body, whole.body);

    let mut file = GrowingFile::create(&site.path("b.reel"), &played.bytes);
    file.grow_to(50);
    let early = site.get("/demos/b.reel", &[]);
    let id = early.header("tickreel-id");
    let next = thread::scope(|scope| {
        let waiting = scope.spawn(|| site.get(&format!("/demos/b.reel?id={id}&from={}", early.body.len()), &[]));
        file.grow_to(60);
        waiting.join().unwrap()
    });
    assert!(early.header("cache-control") == "no-cache" && next.header("cache-control").contains("immutable"));
    assert!(!next.body.is_empty() && whole.body.starts_with(&[&early.body[..], &next.body].concat()));
    assert_ne!(site.get("/demos/b.reel", &[]).header("etag"), early.header("etag"));
    assert_eq!(site.get("/demos/b.reel?id=00&from=0", &[]).status(), 410);
    assert_eq!(site.get(&format!("/demos/b.reel?id={id}&from=9&to=1"), &[]).status(), 400);
}

#[test]
fn ranges_are_read_as_the_standard_says() {
    let site = Site::started(Duration::ZERO);
    site.write("a.reel", &Match::plain(20).bytes);
    let whole = site.get("/demos/a.reel", &[]).body;
    let size = whole.len();
    let get = |range: &str| site.get("/demos/a.reel", &[&format!("Range: {range}")]);
    for (range, bytes) in [
        ("bytes=0-0", 0..1),
        ("Bytes=5-", 5..size),
        ("bytes=-3", size - 3..size),
        (&format!("bytes=-{}", size + 20), 0..size),
        ("bytes=2-99999999999999999999999", 2..size),
    ] {
        let answer = get(range);
        assert_eq!((answer.status(), &answer.body[..]), (206, &whole[bytes]), "{range}");
    }
    for range in [&format!("bytes={size}-"), &format!("bytes={}-{}", size + 1, size + 10), "bytes=-0"] {
        let answer = get(range);
        assert_eq!((answer.status(), answer.header("content-range")), (416, &*format!("bytes */{size}")), "{range}");
    }
    for range in ["", "bytes=-", "bytes=5-4", "bytes=0-1,3-4", "bytes=+1-2", "lines=0-1"] {
        let answer = get(range);
        assert_eq!((answer.status(), &answer.body), (200, &whole), "{range}");
    }
}

#[test]
fn a_malformed_or_weak_validator_matches_nothing() {
    let site = Site::started(Duration::ZERO);
    site.write("a.reel", &Match::plain(20).bytes);
    let status = |header: String| site.get("/demos/a.reel", &["Range: bytes=0-0", &header]).status();
    let weak = format!("W/{}", site.get("/demos/a.reel", &[]).header("etag"));
    for tag in ["", "x", "\"", "\"a b\"", "\"é\"", "Sun, 06 Nov 1994 08:49:37 GMT"] {
        let statuses = ["If-Match", "If-None-Match", "If-Range"].map(|name| status(format!("{name}: {tag}")));
        assert_eq!(statuses, [412, 206, 200], "{tag}");
    }
    assert_eq!((status(format!("If-Match: {weak}")), status(format!("If-Range: {weak}"))), (412, 200));
    assert_eq!((status("If-Match: *".into()), status("If-None-Match: *".into())), (206, 304));
}

#[test]
fn it_serves_nothing_but_demos_inside_its_folder() {
    let (site, demo) = (Site::started(Duration::ZERO), Match::plain(20).bytes);
    for name in ["in/地图 1.reel", "../outside.reel", ".hidden/a.reel", "demo.txt"] {
        site.write(name, &demo);
    }
    site.write("key.reel", SecretKey::generate().unwrap().to_file_text().as_bytes());
    fs::create_dir(site.path("folder.reel")).unwrap();
    #[cfg(unix)]
    for (target, name) in [("../outside.reel", "link.reel"), ("..", "up")] {
        std::os::unix::fs::symlink(target, site.path(name)).unwrap();
    }
    let outside = site.path("").parent().unwrap().join("outside.reel").display().to_string();
    let names = ["../outside.reel", "%2e%2e/outside.reel", "in/..%2f..%2foutside.reel", "..%5coutside.reel", &outside];
    for name in names.into_iter().chain([
        ".hidden/a.reel",
        "demo.txt",
        "key.reel",
        "folder.reel",
        "link.reel",
        "up/outside.reel",
        "a%00.reel",
    ]) {
        assert_eq!(site.get(&format!("/demos/{name}"), &[STAFF]).status(), 404, "{name}");
    }
    let listed = site.listed(&[STAFF]);
    assert_eq!((listed.len(), &listed[0]["path"]), (1, &"in/地图 1.reel".into()));
    assert_eq!(site.get(listed[0]["url"].as_str().unwrap(), &[STAFF]).body, demo);
}

#[test]
fn a_file_that_is_written_over_never_shows_through_the_old_ones_splices() {
    let (site, played) = (Site::started(Duration::ZERO), Match::plain(600));
    let public = redacted(&played.bytes);
    // It has no section to withhold, so all of it is served as it stands.
    let mut file = GrowingFile::create(&site.path("a.reel"), &public);
    file.grow_to(50);
    let before = site.get("/demos/a.reel", &[]);
    fs::write(site.path("a.reel"), &played.bytes).unwrap();
    let piece = format!("/demos/a.reel?id={}&from=0&to={}", before.header("tickreel-id"), before.body.len());
    let mut stream = TcpStream::connect(site.address).unwrap();
    write!(stream, "GET {piece} HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n").unwrap();
    // It may break off, or be of the new file.
    let after = Message::read(&mut io::BufReader::new(stream)).unwrap_or_default();
    assert!(public.starts_with(&after.body));
    assert_eq!(site.get("/demos/a.reel", &[]).body, public);
}

#[test]
fn a_listing_comes_in_pages_and_a_match_opens_with_its_parts() {
    let (site, played, small) = (Site::started(Duration::ZERO), Parts::plain(), Match::plain(2).bytes);
    played.save(&site.path(""));
    (0..520).for_each(|number| site.write(&format!("clips/{number}.reel"), &small));
    let list =
        |path: &str, search| Client::new().list(&format!("http://{}{path}", site.address), search).unwrap().len();
    // The server reuses a listing that was slow to make.
    tickreel_suite::wait_until("all are listed", || {
        let all = Client::new().list(&format!("http://{}/", site.address), Search::All);
        all.is_ok_and(|all| all.len() == 520 + played.files.len())
    });
    assert_eq!(site.listed(&[]).len(), 500);
    assert_eq!(
        (list("/demos/clips/", Search::All), list("/demos", Search::FinalHash(played.hash(1)))),
        (520, played.files.len())
    );
    let demo = Demo::from_first_part(site.open("match.reel")).unwrap();
    let report = verify_match(demo.part_sources(), &Checks::new().evidence(played.evidence.clone())).unwrap();
    assert_eq!((demo.ticks(), report.verdict(), report.lacks_parts()), (Some(0..=2999), Verdict::Incomplete, false));
}

#[test]
fn joining_late_fetches_the_index_and_not_the_match() {
    let (site, played) = (
        Site::started(Duration::ZERO),
        Match::record(
            |builder| builder,
            |game| {
                game.bulky = true;
                game.play(4000)
            },
        ),
    );
    let mut file = GrowingFile::create(&site.path("a.reel"), &played.bytes);
    let local = Demo::from_source(file.grow_to(80).to_vec()).unwrap();
    let bytes = std::sync::Arc::new(std::sync::atomic::AtomicU64::new(0));
    let counted = bytes.clone();
    let count = move |sent| _ = counted.fetch_add(sent, std::sync::atomic::Ordering::SeqCst);
    let proxy = tickreel_suite::http::proxy(site.address, |_| tickreel_suite::http::Fate::Pass, count);
    let part = Client::new().open(&format!("http://{proxy}/demos/a.reel")).unwrap();
    let mut follower = Follower::new(part.clone()).unwrap();
    assert!(follower.demo().ticks() == local.ticks() && follower.demo().marks().eq(local.marks()));
    assert!(bytes.load(std::sync::atomic::Ordering::SeqCst) < part.size().unwrap() / 4);
    file.grow_to(100);
    wait_until("it has ended", || follower.wait() && !follower.demo().is_live());
    assert_eq!((follower.demo().damage(), follower.demo().final_hash()), (None, played.evidence.final_hash()));
}

#[test]
fn a_huge_request_head_is_refused() {
    let site = Site::started(Duration::ZERO);
    // The request is complete, so that a server without the limit would answer it.
    let status_line = |padding_bytes: usize| {
        let mut stream = TcpStream::connect(site.address)?;
        stream
            .write_all(format!("GET / HTTP/1.1\r\nHost: x\r\nX: {}\r\n\r\n", "x".repeat(padding_bytes)).as_bytes())?;
        let mut line = [0; 12];
        stream.read_exact(&mut line)?;
        io::Result::Ok(String::from_utf8_lossy(&line).into_owned())
    };
    assert_eq!(status_line(15 << 10).unwrap(), "HTTP/1.1 200");
    match status_line(40 << 10) {
        Ok(line) => assert_eq!(line, "HTTP/1.1 431"),
        // Hanging up on unread bytes may reset the connection before the answer is read.
        Err(error) => assert!(matches!(error.kind(), ConnectionReset | ConnectionAborted | BrokenPipe), "{error}"),
    }
}

#[test]
fn shutting_down_answers_those_who_wait() {
    let (mut site, played) = (Site::started(Duration::ZERO), Match::plain(100));
    let mut file = GrowingFile::create(&site.path("a.reel"), &played.bytes);
    file.grow_to(50);
    let mut stream = io::BufReader::new(TcpStream::connect(site.address).unwrap());
    let id = site.get("/demos/a.reel", &[]).header("tickreel-id").to_owned();
    // The second is in the server's hands by the time that the first is answered.
    let requests =
        [0, 1 << 20].map(|from| format!("GET /demos/a.reel?id={id}&from={from} HTTP/1.1\r\nHost: x\r\n\r\n"));
    stream.get_mut().write_all(requests.concat().as_bytes()).unwrap();
    assert_eq!(Message::read(&mut stream).unwrap().status(), 200);
    site.get("/demos", &[]);
    site.stop();
    let last = Message::read(&mut stream).unwrap();
    assert_eq!((last.status(), last.header("tickreel-state")), (204, "live"));
}

#[cfg(unix)]
#[test]
fn a_file_that_is_replaced_with_the_same_size_and_date_is_noticed() {
    // Without their seals, two demos can be cut to one size.
    let demos = [(); 3].map(|()| Match::plain(1000));
    let size = demos[0].bytes.len() / 2;
    let site = Site::started(Duration::ZERO);
    let date = std::time::SystemTime::now() - crate::support::HOUR;
    // The second demo is renamed over the first, and the third is written over the second.
    for (played, name) in demos.iter().zip(["a.reel", "new", "a.reel"]) {
        let mut file = fs::File::create(site.path(name)).unwrap();
        file.write_all(&played.bytes[..size]).unwrap();
        file.set_modified(date).unwrap();
        fs::rename(site.path(name), site.path("a.reel")).unwrap();
        assert!(site.get("/demos/a.reel", &[STAFF]).body == played.bytes[..size]);
        let recording = played.evidence.recording_id().to_string();
        wait_until("the listing has it", || site.listed(&[])[0]["recording_id"] == recording);
    }
}
