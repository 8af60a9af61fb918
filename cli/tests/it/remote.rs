//! `serve`, `push`, and URLs in the place of files.

mod accounts;
mod agreement;
mod catalogue;
mod fleet;
mod page;
mod s3;
mod s3_mock;
mod stand_in;
mod web_viewer;
mod webhook;

use std::{
    fs,
    io::{BufRead, BufReader},
    net::SocketAddr,
    process::Child,
};

use tickreel_suite::{growing::backdate, http, parts::Parts, wait_until};

use crate::support::{Folder, Run, long_match};

/// A child that ends with the test, whatever becomes of that.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Running {
    /// Its exit code after this request to stop.
    fn stop(&mut self, request: &str) -> Option<i32> {
        crate::stop::send(request, &self.0);
        self.0.wait().unwrap().code()
    }
}

fn serve(folder: &Folder, args: &str) -> (Running, SocketAddr) {
    let (mut server, mut line) =
        (Running(folder.command(&format!("serve {args} --listen 0")).spawn().unwrap()), String::new());
    BufReader::new(server.0.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    (server, line.split("http://").nth(1).unwrap().trim_end_matches(['/', '\n']).parse().unwrap())
}

/// Runs every reading command on the demo at `url`, which holds the bytes of `name`, and compares.
fn reads_alike(folder: &Folder, name: &str, url: &str, run: impl Fn(&str) -> Run) {
    let hash = run(&format!("info {url} --json")).json()["final_hash"].as_str().unwrap().to_owned();
    assert_eq!(
        run(&format!("cat {url} --json --from 300")).quiet().out,
        run(&format!("cat {name} --json --from 300")).out
    );
    assert_eq!(run(&format!("cat {url} --follow")).quiet().out, run(&format!("cat {name}")).out);
    run(&format!("verify {url} --expect {hash}")).quiet();
    run(&format!("diff {name} {url}")).quiet();
    run(&format!("report {url} -o page.html")).quiet();
    for (number, command) in ["cut --from 300 --to 350", "redact", "recover"].into_iter().enumerate() {
        run(&format!("{command} {url} -o far{number}")).exits(0);
        run(&format!("{command} {name} -o near{number}")).exits(0);
        assert_eq!(folder.read(&format!("far{number}")), folder.read(&format!("near{number}")));
    }
}

#[test]
fn a_demo_with_many_audiences_is_served_and_redacted() {
    let folder = Folder::new();
    fs::create_dir(folder.path("in")).unwrap();
    let line = |tick: u64, name: &str| {
        format!("{{\"tick\":{tick},\"channel\":\"{name}\",\"text\":\"x\",\"audience\":\"{name}\"}}\n")
    };
    let input: String = (0..200).map(|tick| line(tick, "public") + &line(tick, &format!("party-{tick}"))).collect();
    folder.record("in/a.reel", input).exits(0);
    folder.write("token", "0123456789abcdef");
    let (_server, address) = serve(&folder, "in --token-file token");
    let cat = |args: &str| folder.run(&format!("cat http://{address}/demos/a.reel --json {args}")).exits(0).out;
    assert_eq!(cat("--token-file token"), folder.lines_of("in/a.reel"));
    let public = cat("");
    assert_eq!((public.matches("\"channel\"").count(), public.matches("\"channel\":\"public\"").count()), (200, 200));
    folder.run("redact in/a.reel -o public.reel").exits(0).prints("and more, 200 in all");
}

#[test]
fn every_reading_command_takes_a_servers_url() {
    let folder = Folder::new();
    fs::create_dir(folder.path("in")).unwrap();
    let hash = folder.record("in/a.reel", long_match()).json()["final_hash"].as_str().unwrap().to_owned();
    Parts::plain().save(&folder.path("in"));
    folder.write("token", "\u{feff}0123456789abcdef\r\n");
    let (_server, address) = serve(&folder, "in --token-file token");
    let demos = format!("http://{address}/demos");
    reads_alike(&folder, "in/a.reel", &format!("{demos}/a.reel"), |args| folder.run(args));
    folder.run(&format!("verify {demos}/match.reel")).exits(3).prints("staff").prints("Parts");
    folder.run(&format!("verify {demos} --token-file token")).quiet().prints("2 demos: 2 whole");
    assert_eq!(
        folder.run(&format!("find http://{address} --hash {hash} --json")).json()["path"],
        format!("{demos}/a.reel")
    );
    let signed =
        folder.run(&format!("diff {demos}/a.reel?signature=hunter2 {demos}/match.reel?signature=hunter2")).exits(1);
    assert!(signed.err.contains("match.reel") && !(signed.out + &signed.err).contains("hunter2"));
    folder.run(&format!("cat {demos}/none.reel")).exits(2).complains("404");
    for args in
        [format!("cat http://ada:hunter2@{address}/demos/a.reel"), format!("cat {demos}/a.reel --token-file hunter2")]
    {
        assert!(!folder.run(&args).exits(2).err.contains("hunter2"));
    }
    folder.run(&format!("serve in --listen {address}")).exits(2).complains("cannot listen");
    folder.run("serve none --listen 0").exits(2).complains("cannot read this folder");
    folder.run("serve in --listen 0 --delay -1").exits(2).complains("number of seconds");
}

#[test]
fn a_viewers_bookmarks_are_served_to_nobody() {
    let folder = Folder::new();
    fs::create_dir(folder.path("in")).unwrap();
    folder.record("in/a.reel", long_match()).quiet();
    crate::bookmarks::bookmark(&folder, "in/a.reel");
    folder.write("token", "0123456789abcdef");
    let (_server, address) = serve(&folder, "in --token-file token");
    for headers in [&[][..], &["Authorization: Bearer 0123456789abcdef"]] {
        let status = |name: &str| http::get(address, &format!("/demos/{name}"), headers).status();
        assert_eq!(["a.reel", "a.reel.bookmarks", ".a.reel.bookmarks.new"].map(status), [200, 404, 404]);
    }
    let listed = folder.run(&format!("find http://{address} --token-file token --json")).quiet().json();
    assert_eq!(listed["path"], format!("http://{address}/demos/a.reel"));
}

#[test]
fn serve_and_push_end_cleanly_when_they_are_asked_to_stop() {
    let folder = Folder::new();
    fs::create_dir(folder.path("in")).unwrap();
    folder.record("in/a.reel", long_match()).quiet();
    for request in crate::stop::requests() {
        assert_eq!(serve(&folder, "in").0.stop(request), Some(0), "{request}");
        let mut pusher = Running(folder.command(&format!("push in out-{request} --watch")).spawn().unwrap());
        BufReader::new(pusher.0.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        assert_eq!(pusher.stop(request), Some(0), "{request}");
    }
}

#[test]
fn push_watches_a_folder_and_find_reads_the_copy() {
    let folder = Folder::new();
    fs::create_dir(folder.path("in")).unwrap();
    let url = format!("file://{}", folder.path("out").display());
    let pusher = Running(folder.command(&format!("push in {url} --watch")).spawn().unwrap());
    let evidence = folder.record("in/a.reel", long_match());
    folder.write("ban.json", &evidence.out);
    let find = || folder.run(&format!("find {url} --evidence ban.json --json"));
    // Until its last index entry is written, a demo that one search has found may be missing from the next.
    wait_until("it is pushed", || {
        let found = find();
        !found.out.is_empty() && found.json()["final_hash"] == evidence.json()["final_hash"]
    });
    drop(pusher);

    folder.write("in/crashed.reel", &folder.read("in/a.reel")[..2000]);
    backdate(&folder.path("in/crashed.reel"));
    folder.run("push in out").quiet().prints("1 file uploaded, 1 there already");
    folder.write("in/a.reel", &folder.read("in/a.reel")[..3000]);
    backdate(&folder.path("in/a.reel"));
    folder.run("push in out --json").exits(1).complains("never overwritten").prints("\"outcome\":\"failed\"");
    folder.run("push in in/copy").exits(2).complains("inside");
    folder.run("push in s3:/demos").exits(2).complains("s3://");
    assert!(!folder.path("in/copy").exists() && !folder.path("s3:").exists());
    let mut without_credentials = folder.command("push in s3://bucket");
    // Should the refusal ever fail, the search for credentials stays on loopback.
    let metadata = http::serve(|_| http::answer(403, "", b""));
    without_credentials.env_clear().env("AWS_METADATA_ENDPOINT", format!("http://{metadata}"));
    Run::from(without_credentials.output().unwrap()).exits(2).complains("AWS_ACCESS_KEY_ID");
}

#[cfg(target_os = "linux")]
#[test]
fn sealed_demos_inside_the_delay_are_not_polled() {
    const DEMOS: usize = 100;
    let (folder, demo) = (Folder::new(), tickreel_suite::game::Match::plain(20).bytes);
    (0..DEMOS).for_each(|number| folder.write(&format!("{number}.reel"), &demo));
    let (server, address) = serve(&folder, ". --delay 3600");
    let process = std::path::PathBuf::from(format!("/proc/{}", server.0.id()));
    let reads = || {
        let counters = fs::read_to_string(process.join("io")).unwrap();
        counters.lines().find_map(|line| line.strip_prefix("syscr: ")).unwrap().parse::<usize>().unwrap()
    };
    // The server opens a new demo when it next lists the folder, and it polls ten times between two listings.
    let wait_for_a_listing = |name: &str| {
        folder.write(name, &demo);
        wait_until("the new demo is open", || {
            let open = fs::read_dir(process.join("fd")).unwrap().flatten();
            open.filter_map(|entry| fs::read_link(entry.path()).ok()).any(|path| path.ends_with(name))
        });
    };
    wait_for_a_listing("a.reel");
    // A listing waits until every demo is loaded.
    assert_eq!(http::get(address, "/demos", &[]).status(), 200);
    // The catalogue reads each demo first, which may take several listings.
    let mut names = (0..).map(|number| format!("later-{number}.reel"));
    wait_until("two listings pass with fewer reads than a poll of each demo", || {
        let before = reads();
        names.by_ref().take(2).for_each(|name| wait_for_a_listing(&name));
        reads() - before < 2 * DEMOS
    });
}
