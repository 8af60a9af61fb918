//! Through the real nginx that `REEL_NGINX` names, as `.ci/run` does. Without it these tests say that they were left out.

use std::{
    env, fs,
    net::{SocketAddr, TcpListener},
    os::{fd::OwnedFd, unix::fs::MetadataExt},
    process::{Child, Command},
    sync::{Arc, Mutex},
    thread,
    time::Duration,
};

use tempfile::TempDir;
use tickreel_player::{Checks, Follower, PartSource, Source, Verdict, verify};
use tickreel_remote::Client;
use tickreel_suite::{
    growing::GrowingFile,
    http::{self, Fate, Message},
    noise, wait_until,
};

use crate::{
    bug_reports::{Setting, upload},
    cross_origin::{ALLOW, FROM_GAME, GAME, desk_allowing},
    sign_on,
    staff_desk::Browser,
    support::{HOUR, STAFF, Site, all_bytes, bulky_match, redacted, target, token},
};

const RECIPE: &str = include_str!("../../../docs/nginx.conf");
const SIGN_ON_RECIPE: &str = include_str!("../../../docs/nginx-sign-on.conf");
const RANGE_NOT_IN_KEY: &str = "proxy_set_header Range $http_range;";
const MINIMUM_TTL: &str = "proxy_ignore_headers Cache-Control Vary; proxy_cache_valid any 1h;";

/// nginx's cache with its default settings and these, at the recipe's addresses and path.
fn stock_with(settings: &str) -> String {
    format!(
        "proxy_cache_path /var/cache/nginx-tickreel keys_zone=stock:1m;
         server {{ listen 80; location / {{ proxy_pass http://127.0.0.1:8080; proxy_cache stock; {settings} }} }}"
    )
}

/// The recipe, the stock cache, and the usual mistakes.
fn all_configs() -> [String; 5] {
    let both = format!("{RANGE_NOT_IN_KEY} {MINIMUM_TTL}");
    [RECIPE.into(), stock_with(""), stock_with(RANGE_NOT_IN_KEY), stock_with(MINIMUM_TTL), stock_with(&both)]
}

struct Nginx {
    process: Child,
    address: SocketAddr,
    _folder: TempDir,
}

impl Nginx {
    /// Runs `config`, with only its two addresses and its cache's path replaced.
    fn start(config: &str, origin: SocketAddr) -> Option<Self> {
        let Some(program) = env::var_os("REEL_NGINX") else {
            tickreel_suite::left_out("an nginx test needs `REEL_NGINX=/usr/sbin/nginx cargo test`");
            return None;
        };
        let folder = tempfile::tempdir().unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let mut config = config.replace("/var/cache/nginx-tickreel", "cache");
        for (usual, here) in [("127.0.0.1:8080", origin.to_string()), ("listen 80;", format!("listen {address};"))] {
            assert!(config.contains(usual), "{usual}");
            config = config.replace(usual, &here);
        }
        let temporary =
            ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|use_| format!("{use_}_temp_path {use_};"));
        // Started by root, the workers would run as nobody, and could not enter the folder.
        let user = if fs::metadata(folder.path()).unwrap().uid() == 0 { "user root;" } else { "" };
        let main = format!(
            "daemon off; {user} pid pid; error_log stderr; events {{}}
             http {{ access_log off; gzip on; {}\n{config} }}",
            temporary.join(" ")
        );
        let path = folder.path().join("nginx.conf");
        fs::write(&path, main).unwrap();
        // nginx takes over the sockets that `NGINX` lists, here its standard input. So no other test can take the port,
        // and a request simply waits until nginx is up.
        listener.set_nonblocking(true).unwrap();
        let mut command = Command::new(program);
        command.args(["-e", "stderr", "-p"]).arg(folder.path()).arg("-c").arg(path);
        let process = command.env("NGINX", "0;").stdin(OwnedFd::from(listener)).spawn().unwrap();
        Some(Self { process, address, _folder: folder })
    }

    fn open(&self, client: Client) -> PartSource {
        client.open(&format!("http://{}/demos/a.reel", self.address)).unwrap()
    }

    fn get(&self, target: &str, headers: &[&str]) -> Message {
        http::get(self.address, target, headers)
    }
}

impl Drop for Nginx {
    fn drop(&mut self) {
        // SIGTERM, on which it ends its workers too.
        let _ = Command::new("kill").arg(self.process.id().to_string()).status();
        let _ = self.process.wait();
    }
}

#[test]
fn a_match_is_followed_to_its_end_and_then_read_whole() {
    let played = bulky_match();
    let public_copy = redacted(&played.bytes);
    for config in all_configs() {
        let site = Site::started(Duration::ZERO);
        let Some(nginx) = Nginx::start(&config, site.address) else { return };
        // A cache with a minimum TTL keeps this 404, as it would for a match's next part.
        assert!(nginx.open(Client::new()).size().is_err());
        let mut file = GrowingFile::create(&site.path("a.reel"), &played.bytes);
        file.grow_to(30);
        let clients = || [Client::with_token(token()), Client::new()];
        let mut followers = clients().map(|client| Follower::new(nginx.open(client)).unwrap());
        for percent in [60, 100] {
            assert!(followers.iter().all(|follower| follower.demo().is_live()), "{config}");
            file.grow_to(percent);
            for follower in &mut followers {
                wait_until("it has grown", || follower.wait());
            }
        }
        for mut follower in followers {
            wait_until("it has ended", || !follower.demo().is_live() || follower.wait() && !follower.demo().is_live());
            let demo = follower.demo();
            assert_eq!((demo.damage(), demo.final_hash()), (None, played.evidence.final_hash()), "{config}");
        }
        for _ in 0..2 {
            let [staff, public] = clients().map(|client| all_bytes(&nginx.open(client)).unwrap());
            assert!(staff == played.bytes && public == public_copy, "{config}");
        }
    }
}

#[test]
fn a_copy_from_when_the_match_was_running_does_not_pass_for_the_demo() {
    let played = bulky_match();
    for config in all_configs() {
        let site = Site::started(Duration::ZERO);
        let Some(nginx) = Nginx::start(&config, site.address) else { return };
        let mut file = GrowingFile::create(&site.path("a.reel"), &played.bytes);
        file.grow_to(50);
        assert!(nginx.open(Client::new()).may_grow().unwrap());
        file.grow_to(100);
        wait_until("it is sealed", || site.get("/demos/a.reel", &[]).header("tickreel-state") == "ended");
        let report = verify(&nginx.open(Client::new()), &Checks::new()).unwrap();
        assert_eq!((report.damage(), report.final_hash()), (None, played.evidence.final_hash()), "{config}");
    }
}

#[test]
fn the_staffs_copy_never_reaches_the_public() {
    let played = bulky_match();
    let public_copy = redacted(&played.bytes);
    assert_ne!(public_copy, played.bytes);
    for config in [RECIPE.into(), stock_with("")] {
        let site = Site::started(HOUR);
        let Some(nginx) = Nginx::start(&config, site.address) else { return };
        site.write("a.reel", &played.bytes);
        fs::write(site.path("delayed.reel"), &played.bytes).unwrap();
        // A listing of the folder that was slow is used again for a while.
        wait_until("both files are listed", || site.listed(&[STAFF]).len() == 2);
        let id = nginx.get("/staff/demos/a.reel", &[STAFF]).header("tickreel-id").to_owned();
        let piece = format!("/demos/a.reel?id={id}&from=0");
        // In the second round the cache is warm, and must not give staff the public's copy either.
        for _ in 0..2 {
            for (target, status) in [
                ("/staff/demos/a.reel", 401),
                (&format!("/staff{piece}"), 401),
                (&piece, 410),
                ("/demos/delayed.reel", 404),
                ("/demos/a.reel", 200),
            ] {
                assert!(nginx.get(target, &[STAFF]).body == played.bytes, "{target} with {config}");
                let public = nginx.get(target, &[]);
                assert_eq!((public.status(), public.header("tickreel-access")), (status, "public"), "{target}");
                assert!(status != 200 || public.body == public_copy);
            }
            let listings = [&[STAFF][..], &[]].map(|headers| nginx.get("/demos", headers).text());
            assert_eq!(listings.map(|listing| listing.contains("delayed.reel")), [true, false]);
        }
        let staff = nginx.open(Client::with_token(token()));
        assert_eq!(verify(&staff, &Checks::new()).unwrap().verdict(), Verdict::Whole);
    }
}

#[test]
fn the_recipe_asks_the_origin_once_for_each_piece_and_each_range() {
    let site = Site::started(Duration::ZERO);
    let asked = Arc::new(Mutex::new(Vec::new()));
    let noted = asked.clone();
    let note = move |request: &Message| {
        noted.lock().unwrap().push(format!("{} {}", target(request), request.header("range")));
        Fate::Pass
    };
    let Some(nginx) = Nginx::start(RECIPE, http::proxy(site.address, note, |_| {})) else { return };
    let take_asked = || std::mem::take(&mut *asked.lock().unwrap());
    let played = bulky_match();
    let mut file = GrowingFile::create(&site.path("a.reel"), &played.bytes);
    file.grow_to(50);
    let live = nginx.get("/demos/a.reel", &["Range: bytes=0-9"]);
    assert_eq!((live.status(), take_asked().len()), (206, 1));

    let size = live.header("content-range").rsplit('/').next().unwrap();
    let piece = format!("/demos/a.reel?id={}&from={size}", live.header("tickreel-id"));
    thread::scope(|scope| {
        let spectators: Vec<_> = (0..20).map(|_| scope.spawn(|| nginx.get(&piece, &[]))).collect();
        wait_until("the origin is asked", || !asked.lock().unwrap().is_empty());
        file.grow_to(100);
        assert!(spectators.into_iter().all(|spectator| !spectator.join().unwrap().body.is_empty()));
    });
    assert_eq!(take_asked(), [format!("{piece} ")]);

    wait_until("it is sealed", || site.get("/demos/a.reel", &[]).header("tickreel-state") == "ended");
    let copy = redacted(&played.bytes);
    for _ in 0..2 {
        assert_eq!(nginx.get("/demos/a.reel", &["Range: bytes=0-9"]).body, copy[..10]);
        assert_eq!(nginx.get("/demos/a.reel", &["Range: bytes=10-19"]).body, copy[10..20]);
        assert!(nginx.get("/demos/a.reel", &[]).body == copy);
    }
    assert_eq!(take_asked(), ["/demos/a.reel bytes=0-9", "/demos/a.reel bytes=10-19", "/demos/a.reel "]);
    assert!(nginx.get("/demos/a.reel", &["Range: bytes=0-9", "If-Range: \"another\""]).body == copy);
}

#[test]
fn each_origin_gets_its_own_answer_from_the_cache_whoever_asked_first() {
    const OTHER: &str = "https://other.example";
    let askers =
        [("Accept: */*", ""), (FROM_GAME, GAME), ("Origin: https://other.example", OTHER), ("Origin: null", "")];
    for config in [RECIPE.into(), stock_with("")] {
        let (mut desk, _) = desk_allowing(&[GAME, OTHER], Duration::ZERO);
        let Some(nginx) = Nginx::start(&config, desk.address) else { return };
        let id = http::get(desk.address, "/demos/matches/a.reel", &[]).header("tickreel-id").to_owned();
        let preflight = [FROM_GAME, "Access-Control-Request-Method: GET"];
        assert_eq!(http::send(nginx.address, "OPTIONS", "/demos/matches/a.reel", &preflight, None).header(ALLOW), GAME);
        let ask_all = || {
            for first in 0..askers.len() {
                for query in [format!("nonce={first}"), format!("id={id}&from={first}")] {
                    for (header, allowed) in askers.iter().cycle().skip(first).take(askers.len()) {
                        let answer = nginx.get(&format!("/demos/matches/a.reel?{query}"), &[header]);
                        assert_eq!((answer.status(), answer.header(ALLOW)), (200, *allowed), "{header} with {config}");
                    }
                }
            }
        };
        ask_all();
        // Only the cache can answer now.
        desk.stop();
        ask_all();
    }
}

#[test]
fn the_manuals_rules_for_a_plain_web_server_share_ranges_and_refusals() {
    let manual = include_str!("../../../docs/fleet.md");
    let rules = manual.split("```nginx").nth(1).unwrap().split("```").next().unwrap();
    let files = Site::new(Duration::ZERO);
    files.write("replays/a.reel", b"0123456789");
    let config = format!("# 127.0.0.1:8080 is not used.\nserver {{ listen 80; root {:?}; {rules} }}", files.path(""));
    let Some(nginx) = Nginx::start(&config, files.address) else { return };
    for (method, name, range, status) in
        [("GET", "a", "2-3", 206), ("GET", "a", "20-", 416), ("GET", "b", "2-3", 404), ("OPTIONS", "a", "2-3", 204)]
    {
        let headers = [FROM_GAME, &format!("Range: bytes={range}")];
        let answer = http::send(nginx.address, method, &format!("/replays/{name}.reel"), &headers, None);
        assert_eq!((answer.status(), answer.header(ALLOW)), (status, "*"));
        assert!(answer.header("access-control-expose-headers").contains("Content-Range"));
    }
}

#[test]
fn the_sign_on_recipe_lets_in_whom_the_service_names_and_the_token() {
    let service = http::serve(|request| match request.header("cookie").strip_prefix("signed-on=") {
        Some(user) => http::answer(200, &format!("Remote-User: {user}\r\n"), b""),
        None => http::answer(401, "", b""),
    });
    assert!(SIGN_ON_RECIPE.contains("127.0.0.1:9091"));
    let config = SIGN_ON_RECIPE.replace("127.0.0.1:9091", &service.to_string()).replace("THE-SECRET", sign_on::SECRET);
    let desk = sign_on::desk();
    let Some(nginx) = Nginx::start(&config, desk.address) else { return };
    // Every client claims to be the moderator.
    let front = |header: &str| Browser::at(nginx.address).with("Remote-User: maria").with(header).get("/staff/");
    assert!(front("Cookie: signed-on=maria").text().contains(">Moderator</span>maria<"));
    assert!(front("Cookie: signed-on=vera").text().contains(">Viewer</span>vera<"));
    assert!(front(STAFF).text().contains(">Viewer</span>token<"));
    let refused = ["Cookie: signed-on=nobody", "Cookie: other=1", "Authorization: Bearer a-guess"];
    assert_eq!(refused.map(|header| front(header).status()), [403, 401, 401]);
    assert_eq!(nginx.get("/demos", &["Cookie: signed-on=maria"]).header("tickreel-access"), "public");
    let large = upload(&Browser::at(nginx.address).with("Cookie: signed-on=maria"), "", &noise(1, 2 << 20));
    assert!(large.text().contains("not a bug report"), "{}", large.text());
}

#[test]
fn the_recipe_lets_a_bug_report_of_some_megabytes_through() {
    let setting = Setting::new();
    let Some(nginx) = Nginx::start(RECIPE, setting.desk.address) else { return };
    let mut client = setting.client(5001..5010);
    for seed in 0..8 {
        client.wait(200).screenshot(0, &noise(seed, 256 << 10));
    }
    let file = client.finish();
    assert!(file.len() > 1 << 20);
    let maria = Browser { address: nginx.address, ..setting.desk.moderator("maria") };
    assert_eq!(upload(&maria, "", &file).status(), 201);
}
