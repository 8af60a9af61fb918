//! Against the real S3 server that `.ci/s3` starts. Without it these tests say that they were left out.

use std::{
    env, fs,
    net::SocketAddr,
    process::Command,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    thread,
};

use tickreel_recorder::RecordingId;
use tickreel_suite::{
    game::Match,
    http::{self, Fate, Message},
    noise,
    parts::Parts,
    wait_until,
};

use super::{Running, reads_alike};
use crate::support::{Folder, Run, long_match};

/// A folder `in`, and a place of its own in the bucket.
struct Fleet {
    folder: Folder,
    server: SocketAddr,
    url: String,
}

impl Fleet {
    fn new() -> Option<Self> {
        let Ok(server) = env::var("REEL_S3") else {
            tickreel_suite::left_out("an S3 test needs `.ci/s3 cargo test`");
            return None;
        };
        let (folder, server) = (Folder::new(), server.parse::<SocketAddr>().unwrap());
        assert!(server.ip().is_loopback());
        fs::create_dir(folder.path("in")).unwrap();
        let unique: RecordingId = Match::plain(1).evidence.recording_id();
        Some(Self { folder, server, url: format!("s3://demos/{unique}") })
    }

    fn command(&self, via: SocketAddr, args: &str) -> Command {
        let mut command = self.folder.command(args);
        command.env_clear().env("AWS_ENDPOINT_URL", format!("http://{via}")).env("AWS_REGION", "us-east-1");
        command.env("AWS_ACCESS_KEY_ID", "test-key").env("AWS_SECRET_ACCESS_KEY", "test-secret\r");
        command
    }

    fn run_via(&self, via: SocketAddr, args: &str) -> Run {
        self.command(via, args).output().unwrap().into()
    }

    fn run(&self, args: &str) -> Run {
        self.run_via(self.server, args)
    }

    fn proxy(&self, decide: impl Fn(&Message) -> Fate + Send + Sync + 'static) -> SocketAddr {
        http::proxy(self.server, decide, |_| {})
    }

    /// Records `in/large.reel`, which takes three parts to upload, and gives its URL and hash.
    fn record_large(&self) -> (String, String) {
        let mut recorder = self.folder.recorder("in/large.reel").start().unwrap();
        let world = recorder.channel("world").unwrap();
        for tick in 0..200 {
            recorder.advance(tick, |_| {});
            recorder.record(world, noise(tick, 100_000));
        }
        let evidence = recorder.finish().wait().unwrap();
        (format!("{}/{}/large.reel", self.url, evidence.recording_id()), evidence.final_hash().unwrap().to_string())
    }
}

#[test]
fn every_reading_command_takes_what_was_pushed() {
    let Some(fleet) = Fleet::new() else { return };
    let (folder, url) = (&fleet.folder, &fleet.url);
    let id = folder.record("in/地图#1.reel", long_match()).json()["recording_id"].as_str().unwrap().to_owned();
    let parts = Parts::plain();
    parts.save(&folder.path("in"));
    folder.write("in/ban.json", parts.evidence.to_json());
    let count = parts.files.len() + 2;
    fleet.run(&format!("push in {url}")).quiet().prints(&format!("{count} files uploaded"));
    fleet.run(&format!("push in {url}/")).quiet().prints(&format!("0 files uploaded, {count} there already"));
    reads_alike(folder, "in/地图#1.reel", &format!("{url}/{id}/地图#1.reel"), |args| fleet.run(args));
    fleet.run(&format!("verify {url}")).quiet().prints("2 demos: 2 whole");
    let found = fleet.run(&format!("find {url} --evidence in/ban.json --json")).quiet().json();
    fleet.run(&format!("verify {} --evidence in/ban.json", found["path"].as_str().unwrap())).quiet().prints("Parts");

    fleet.run(&format!("cat {url}/none.reel")).exits(2).complains("no such object");
    let mut refused = fleet.command(fleet.server, &format!("push in {url}"));
    let refused = Run::from(refused.env("AWS_SECRET_ACCESS_KEY", "hunter2").output().unwrap()).exits(2);
    assert!(!refused.complains("refuses these credentials").err.contains("hunter2"));
}

#[test]
fn an_upload_gets_through_outages_and_being_killed() {
    let Some(fleet) = Fleet::new() else { return };
    let ((url, hash), push) = (fleet.record_large(), format!("push in {}", fleet.url));
    let is_down = Arc::new(AtomicBool::new(false));
    let goes_down = is_down.clone();
    let failing = fleet.proxy(move |request| {
        goes_down.fetch_or(request.line.contains("partNumber=2"), SeqCst);
        if goes_down.load(SeqCst) { Fate::Cut } else { Fate::Pass }
    });
    let killed = Running(fleet.command(failing, &push).spawn().unwrap());
    wait_until("it is in the middle of the upload", || is_down.load(SeqCst));
    drop(killed);
    is_down.store(false, SeqCst);
    fleet.run_via(failing, &push).exits(2).complains("cannot upload it");
    fleet.run(&format!("cat {url}")).exits(2).complains("no such object");

    // Each request with a body is cut off once, and then loses its answer once.
    let tries = Mutex::new(Vec::new());
    let flaky = fleet.proxy(move |request| {
        let (mut tries, what) = (tries.lock().unwrap(), request.line.split("uploadId").next().unwrap().to_owned());
        let before = tries.iter().filter(|tried| **tried == what).count();
        tries.push(what);
        match before {
            0 if !request.body.is_empty() => Fate::Cut,
            1 if !request.body.is_empty() => Fate::LoseAnswer,
            _ => Fate::Pass,
        }
    });
    let _watching = Running(fleet.command(flaky, &format!("{push} --watch")).spawn().unwrap());
    wait_until("it can be found", || {
        fleet.run(&format!("find {} --hash {hash}", fleet.url)).out.contains("large.reel")
    });
    fleet.run(&format!("verify {url} --expect {hash}")).quiet();
}

#[test]
fn of_two_pushers_with_different_bytes_the_later_one_loses() {
    for name in ["small.reel", "large.reel"] {
        let Some(fleet) = Fleet::new() else { return };
        let folder = &fleet.folder;
        if name == "large.reel" {
            drop(fleet.record_large())
        } else {
            drop(folder.record("in/small.reel", long_match()))
        }
        fs::create_dir(folder.path("other")).unwrap();
        folder.run(&format!("cut in/{name} --to 0 -o other/{name}")).exits(0);
        // The other gets in after this one's last look, just before the request that makes the object.
        let other = Mutex::new(Some(fleet.command(fleet.server, &format!("push other {}", fleet.url))));
        let racing = fleet.proxy(move |request| {
            let other = other.lock().unwrap().take_if(|_| request.header("if-none-match") == "*");
            other.into_iter().for_each(|mut other| drop(Run::from(other.output().unwrap()).exits(0)));
            Fate::Pass
        });
        fleet.run_via(racing, &format!("push in {}", fleet.url)).exits(1).complains("never overwritten");
        fleet.run(&format!("push other {}", fleet.url)).quiet().prints("1 there already");
    }
}

#[test]
fn among_pages_of_objects_from_many_servers_a_hash_takes_a_few_requests() {
    let Some(fleet) = Fleet::new() else { return };
    // With their two pointers each, these are more than the 1,000 of a page.
    let demos: Vec<_> = (0..360).map(|_| Match::plain(2)).collect();
    thread::scope(|scope| {
        for (server, own) in demos.chunks(90).enumerate() {
            let fleet = &fleet;
            scope.spawn(move || {
                for (number, demo) in own.iter().enumerate() {
                    fs::create_dir_all(fleet.folder.path(&format!("{server}/matches"))).unwrap();
                    fleet.folder.write(&format!("{server}/matches/{number}.reel"), &demo.bytes);
                }
                fleet.run(&format!("push {server} {}", fleet.url)).quiet();
            });
        }
    });
    let [requests, later_pages] = [(); 2].map(|()| Arc::new(AtomicUsize::new(0)));
    let counters = (requests.clone(), later_pages.clone());
    let counting = fleet.proxy(move |request| {
        counters.0.fetch_add(1, SeqCst);
        counters.1.fetch_add(request.line.contains("continuation-token").into(), SeqCst);
        Fate::Pass
    });
    let hash = demos[200].evidence.final_hash().unwrap();
    let found = fleet.run_via(counting, &format!("find {} --hash {hash} --json", fleet.url)).quiet().json();
    assert_eq!((&found["final_hash"], requests.load(SeqCst)), (&hash.to_string().into(), 4));
    assert_eq!(fleet.run_via(counting, &format!("find {} --json", fleet.url)).quiet().out.lines().count(), 360);
    assert_eq!(later_pages.load(SeqCst), 1);
}

/// Against a mock, so it also runs without `.ci/s3`.
#[test]
fn an_empty_object_reads_like_an_empty_file_although_s3_refuses_its_ranges() {
    let server = http::serve(|request| match request.line.starts_with("HEAD") {
        true => http::answer(200, "ETag: \"0\"\r\nLast-Modified: Sun, 06 Nov 1994 08:49:37 GMT\r\n", b""),
        false => http::answer(416, "", b"<Error><Code>InvalidRange</Code></Error>"),
    });
    let fleet = Fleet { folder: Folder::new(), server, url: "s3://demos/a.reel".into() };
    fleet.folder.write("a.reel", "");
    let (local, remote) = (fleet.folder.run("info a.reel"), fleet.run(&format!("info {}", fleet.url)));
    assert_eq!((remote.code, remote.err.replace("s3://demos/", "")), (local.code, local.err));
}
