//! `serve` on what `push` wrote: in a folder, in the stand-in for S3 and, with `.ci/s3`, in a real S3 server.

mod cases;
mod day;
mod outages;
mod restore;
mod rig;

use std::time::{Duration, Instant};

use tickreel_suite::{game::Match, noise, parts::Parts};

use self::rig::{Rig, STAFF, STAFF_WORD, Store, wait_until};
use super::stand_in::DATE;

/// The first line of a request for a page of a listing has this.
const LISTING: &str = "list-type=2";

impl Rig {
    /// What `tickreel redact` makes of these bytes.
    fn redacted(&self, bytes: &[u8]) -> Vec<u8> {
        self.folder.write("original.reel", bytes);
        let _ = std::fs::remove_file(self.folder.path("redacted.reel"));
        self.run("redact original.reel -o redacted.reel").exits(0);
        self.folder.read("redacted.reel")
    }

    /// A demo of 10 minutes and 6 MB, with a keyframe every 10 seconds and something for staff in every chunk.
    fn large_match(&self) -> Vec<u8> {
        let builder = self.folder.recorder("large.reel").keyframe_interval(Duration::from_secs(10));
        let mut recorder = builder.start().unwrap();
        let world = recorder.channel("world").unwrap();
        let notes = recorder.channel(tickreel_recorder::ChannelSpec::text("notes").with_audience("staff")).unwrap();
        for tick in 0..6000 {
            recorder.advance(tick, |keyframe| keyframe.put(world, tick.to_le_bytes()));
            recorder.record(world, noise(tick, 1000));
            recorder.record(notes, STAFF_WORD);
        }
        recorder.finish().wait().unwrap();
        self.folder.read("large.reel")
    }
}

#[test]
fn the_public_gets_the_redacted_matches_of_every_host_and_nothing_else() {
    for store in Store::all() {
        let rig = Rig::new(store);
        rig.host("eu", "Ada", "");
        rig.host("us", "Bo", "");
        let mut names = [rig.push("eu"), rig.push("us")].concat();
        names.sort();
        let (matches, clips): (Vec<_>, Vec<_>) = names.iter().cloned().partition(|name| name.starts_with("matches/"));
        assert_eq!((matches.len(), clips.len()), (6, 2), "{names:?}");
        let site = rig.serve("--desk state");
        assert_eq!((site.listed(&[]), site.listed(&[STAFF])), (matches.clone(), names.clone()));

        for name in &names {
            let steps: Vec<_> = name.split('/').collect();
            let server = if rig.folder.path(&format!("eu/{}/{}", steps[0], steps[2])).exists() { "eu" } else { "us" };
            let file = rig.folder.read(&format!("{server}/{}/{}", steps[0], steps[2]));
            let target = format!("/demos/{name}");
            assert!(site.get(&format!("/staff{target}"), &[STAFF]).body == file, "{name}");
            let public = site.get(&target, &[]);
            if clips.contains(name) {
                assert_eq!([public.status(), site.get(&format!("/watch/{name}"), &[]).status()], [404; 2]);
                continue;
            }
            let redacted = rig.redacted(&file);
            assert!(public.body == redacted && redacted != file, "{name}");
            assert_eq!(site.get(&target, &["Range: bytes=100-299"]).body, redacted[100..300]);
            let piece = format!("{target}?id={}&from=50", public.header("tickreel-id"));
            assert_eq!(site.get(&piece, &[]).body, redacted[50..]);
        }

        let first = matches.iter().find(|name| !name.contains(".part")).unwrap();
        let cat = |args: &str| rig.run(&format!("cat http://{}/demos/{first} {args}", site.address)).exits(0).out;
        let public = cat("");
        for (prefix, headers, staff_lines) in [("", &[][..], 0), ("/staff", &[STAFF], 1)] {
            let overview = site.json(&format!("{prefix}/data/{first}?overview"), headers);
            let (id, window) = (overview["id"].as_str().unwrap(), overview["window_ticks"].as_u64().unwrap());
            let from = 1550 / window * window;
            let stretch = site.json(&format!("{prefix}/data/{first}?id={id}&stretch={from}"), headers).to_string();
            assert_eq!((stretch.contains("gg at 1550"), stretch.matches(STAFF_WORD).count()), (true, staff_lines));
        }
        assert!(public.contains("gg at 1550") && !public.contains(STAFF_WORD), "{public}");
        assert_eq!(cat("--token-file token").matches(STAFF_WORD).count(), 4);
        rig.run(&format!("verify http://{}/ --token-file token", site.address)).prints("4 demos: 4 whole");
    }
}

#[test]
fn a_match_that_was_pushed_without_its_hosts_folder_is_public_only_at_a_url_that_ends_in_matches() {
    let mut rig = Rig::new(Store::StandIn);
    rig.host("eu", "Ada", "");
    rig.push("eu/matches");
    let site = rig.serve("--desk state");
    assert_eq!((site.listed(&[]).len(), site.listed(&[STAFF]).len()), (0, 3));
    wait_until("the log says why", || rig.log().contains("the public sees no demo"));
    drop(site);

    rig.url = "s3://demos/matches".into();
    rig.push("eu/matches");
    assert_eq!(rig.serve("--desk state").listed(&[]).len(), 3);
}

#[test]
fn a_running_match_is_served_as_far_as_its_parts_have_been_pushed() {
    for store in Store::all() {
        let (rig, parts) = (Rig::new(store), Parts::plain());
        let push = |number: usize| rig.push_match(&parts.files[number].0, &parts.files[number].1);
        let first = push(0);
        let site = rig.serve("");
        let parts_read = || {
            let info = rig.run(&format!("info http://{}/demos/{first} --json", site.address)).exits(0).json();
            info["parts"].as_array().map_or(1, Vec::len)
        };
        let last_tick = || site.json(&format!("/data/{first}?overview"), &[])["last_tick"].as_u64().unwrap();
        let end_of_first = last_tick();
        assert_eq!(parts_read(), 1);
        site.wait_for(&format!("/demos/{}", push(1)), &[], 200);
        assert_eq!(parts_read(), 2);
        wait_until("the player has the next part", || last_tick() > end_of_first + 100);
    }
}

#[test]
fn a_crashed_demo_and_the_copy_that_replaces_it_are_never_mixed() {
    for store in Store::all() {
        let (rig, played) = (Rig::new(store), Match::plain(600));
        let crashed = &played.bytes[..played.bytes.len() / 2];
        let name = rig.push_match("a.reel", crashed);
        rig.run("recover one/matches/a.reel -o recovered.reel").exits(0);
        let recovered = rig.push_match("recovered.reel", &rig.folder.read("recovered.reel"));
        let (site, target) = (rig.serve(""), format!("/demos/{name}"));
        assert_eq!(site.listed(&[]), [name.clone(), recovered]);
        wait_until("it has ended", || site.get(&target, &[]).header("tickreel-state") == "ended");
        let before = site.get(&target, &[]);
        assert!(before.body == rig.redacted(crashed));
        // A reader opens a demo without a seal by the server's index.
        let cat = |demo: &str| rig.run(&format!("cat {demo} --json --from 100")).exits(0).out;
        assert_eq!(cat(&format!("http://{}{target}", site.address)), cat("redacted.reel"));

        rig.delete(&name);
        assert_eq!(rig.push_match("a.reel", &played.bytes), name);
        let whole = rig.redacted(&played.bytes);
        wait_until("the new copy is served", || site.get(&target, &[]).body == whole);
        site.wait_for(&format!("{target}?id={}&from=0", before.header("tickreel-id")), &[], 410);

        rig.delete(&name);
        site.wait_for(&target, &[], 404);
    }
}

#[test]
fn an_object_that_is_replaced_between_two_reads_never_shows_through() {
    let (rig, played) = (Rig::new(Store::StandIn), Match::plain(600));
    let name = rig.push_match("a.reel", &played.bytes);
    // The listing stays as it is, and every read is of another object of the same size.
    rig.set_fault(|request, sent| {
        let Some(at) =
            sent.windows(7).position(|bytes| bytes == b"ETag: \"").filter(|_| request.line.contains(".reel"))
        else {
            return sent;
        };
        [&sent[..at + 7], b"other-", &sent[at + 7..]].concat()
    });
    let (site, target) = (rig.serve(""), format!("/demos/{name}"));
    assert_eq!(site.get(&target, &[]).status(), 503);
    assert!(rig.log().contains("has changed"), "{}", rig.log());
    rig.mend();
    site.wait_for(&target, &[], 200);
}

#[test]
fn inside_the_delay_the_public_cannot_tell_an_object_from_none() {
    for store in Store::all() {
        let rig = Rig::new(store);
        rig.push_match("first.reel", &Match::plain(2).bytes);
        let site = rig.serve("--delay 3600");
        // The stand-in dates it 1994, although the server has seen the bucket without it.
        let name = rig.push_match("new.reel", &Match::plain(200).bytes);
        site.wait_for(&format!("/staff/demos/{name}"), &[STAFF], 200);
        assert!(!site.listed(&[]).contains(&name));
        let [held, absent] = [&name, "matches/none.reel"].map(|name| site.get(&format!("/demos/{name}"), &[]));
        assert_eq!((held.status(), &held.body), (404, &absent.body));
    }
}

#[test]
fn an_objects_date_holds_it_back_and_the_delay_then_ends() {
    let rig = Rig::new(Store::StandIn);
    let target = format!("/demos/{}", rig.push_match("a.reel", &Match::plain(20).bytes));
    assert_eq!(rig.serve("--delay 3600").get(&target, &[]).status(), 200);

    rig.set_fault(|request, sent| match request.line.contains(LISTING) {
        true => String::from_utf8(sent).unwrap().replace(DATE, "2994-11-06T08:49:37Z").into(),
        false => tickreel_suite::http::answer(500, "", b""),
    });
    // A failed read would give 503, and so tell that the object exists.
    assert_eq!(rig.serve("--delay 3600").get(&target, &[]).status(), 404);

    rig.mend();
    let start = Instant::now();
    let site = rig.serve("--delay 4");
    site.wait_for(&format!("/demos/{}", rig.push_match("b.reel", &Match::plain(20).bytes)), &[], 200);
    assert!(start.elapsed() >= Duration::from_secs(4));
}

#[test]
fn a_listing_jumps_over_the_index_and_the_ledgers_and_requests_cause_none() {
    let rig = Rig::new(Store::StandIn);
    for region in ["fleet/eu", "fleet/us"] {
        let mut objects = rig.objects.lock().unwrap();
        for number in 0..3000 {
            for folder in ["index/hashes", "index/recordings", "ledgers"] {
                objects.insert(format!("{region}/{folder}/{number}/0"), vec![1]);
            }
        }
        objects.extend((0..1500).map(|number| (format!("{region}/evidence/{number}/a.json"), vec![1])));
        for name in ["matches/a.reel", "index/other/a.reel", "ledgers-old/a.reel", ".hidden/a.reel", "matches//a.reel"]
        {
            objects.insert(format!("{region}/{name}"), Match::plain(2).bytes);
        }
    }
    let start = Instant::now();
    let site = rig.serve("");
    // All of it would be 22 pages.
    assert_eq!(rig.answers(LISTING).len(), 9);
    for _ in 0..50 {
        assert_eq!(site.listed(&[]).len(), 6);
        assert_eq!(site.get("/demos/eu/matches/none.reel", &[]).status(), 404);
    }
    // Two pages a second is the limit, however slowly this test runs.
    assert!(rig.answers(LISTING).len() as u64 <= 9 + 2 * (start.elapsed().as_secs() + 1));
    assert!(rig.answers("none.reel").is_empty());
}

#[test]
fn the_catalogue_and_a_download_read_an_object_once_and_a_first_picture_takes_four_requests() {
    for store in Store::buckets() {
        let rig = Rig::new(store);
        let demo = rig.large_match();
        let assert_cost = |requests_max: usize, bytes_max: usize| {
            let answers = rig.answers("large.reel");
            let bytes: usize = answers.iter().sum();
            assert!((1..=requests_max).contains(&answers.len()) && bytes < bytes_max, "{answers:?}");
            rig.forget_requests();
        };
        // It is pushed while the server runs, so with the stand-in it has another date after a restart.
        let site = rig.serve("--desk state");
        let name = rig.push_match("large.reel", &demo);
        site.wait_until_found("/", &name);
        drop(site);
        // `push` has read it once too.
        assert!(rig.answers("large.reel").iter().sum::<usize>() < 2 * demo.len() + 20_000);
        rig.forget_requests();

        let site = rig.serve("--desk state");
        site.wait_until_found("/", &name);
        assert_eq!(rig.answers("large.reel").len(), 0);
        assert_eq!(site.get(&format!("/watch/{name}?tick=3050"), &[]).status(), 200);
        let overview = site.json(&format!("/data/{name}?overview"), &[]);
        let stretch = format!("/data/{name}?id={}&stretch=3040&raw=1", overview["id"].as_str().unwrap());
        assert!(!site.json(&stretch, &[])["lines"].as_array().unwrap().is_empty());
        // The seal, the header, and the segments at and before the stretch.
        assert_cost(4, demo.len() / 10);

        let target = format!("/demos/{name}");
        assert!(site.get(&target, &[]).body == rig.redacted(&demo));
        assert!(site.get(&target, &[STAFF]).body == demo);
        assert_cost(12, demo.len());
    }
}
