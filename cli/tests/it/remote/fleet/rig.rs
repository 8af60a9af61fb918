//! A place that hosts push to, and a server of that place.

use std::{
    env, fs,
    io::{BufRead, BufReader},
    net::SocketAddr,
    process::{ChildStdout, Command},
    sync::{Arc, Mutex},
};

use serde_json::{Value, json};
use tickreel_suite::{
    game::Match,
    http::{self, Message, answer},
};

use crate::{
    host::{keyframe, lines, step},
    remote::{
        Running,
        stand_in::{Objects, usual},
    },
    support::{Folder, Run},
};

pub const STAFF: &str = "Authorization: Bearer 0123456789abcdef";
pub const SECRET_KEY: &str = "test-secret";
/// What a host records for staff alone.
pub const STAFF_WORD: &str = "xyzzy";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Store {
    Folder,
    StandIn,
    /// The S3 server that `.ci/s3` starts.
    Real(SocketAddr),
}

impl Store {
    /// The stand-in, and the real S3 server if there is one.
    pub fn buckets() -> Vec<Self> {
        let real = env::var("REEL_S3").ok().map(|server| server.parse::<SocketAddr>().unwrap());
        if real.is_none() {
            tickreel_suite::left_out("serving a real S3 server needs `.ci/s3 cargo test`");
        }
        assert!(real.is_none_or(|server| server.ip().is_loopback()));
        [Self::StandIn].into_iter().chain(real.map(Self::Real)).collect()
    }

    pub fn all() -> Vec<Self> {
        [vec![Self::Folder], Self::buckets()].concat()
    }
}

/// Waits until `condition` holds. A bucket is listed only every few seconds, so this pauses between tries, and leaves the
/// processor to other tests.
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    tickreel_suite::wait_until(what, || {
        let holds = condition();
        if !holds {
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
        holds
    });
}

/// Changes or replaces the bucket's answer to a request.
type Fault = Box<dyn Fn(&Message, Vec<u8>) -> Vec<u8> + Send>;

#[derive(Default)]
struct Traffic {
    fault: Option<Fault>,
    /// Each request's first line, and the size of its answer.
    requests: Vec<(String, usize)>,
}

pub struct Rig {
    pub folder: Folder,
    pub url: String,
    /// The stand-in's objects.
    pub objects: Arc<Mutex<Objects>>,
    store: Store,
    /// A proxy in front of the bucket.
    endpoint: SocketAddr,
    traffic: Arc<Mutex<Traffic>>,
}

impl Rig {
    pub fn new(store: Store) -> Self {
        eprintln!("with {store:?}");
        let (folder, objects, traffic) = (Folder::new(), Arc::<Mutex<Objects>>::default(), Arc::default());
        folder.write("token", "0123456789abcdef");
        let (its_objects, its_traffic): (_, Arc<Mutex<Traffic>>) = (objects.clone(), Arc::clone(&traffic));
        let endpoint = http::serve(move |request| {
            let mut sent = match store {
                Store::Real(server) => http::relay(server, request).unwrap_or_else(|_| answer(502, "", b"")),
                _ => usual(request, &mut its_objects.lock().unwrap(), 1000),
            };
            let mut traffic = its_traffic.lock().unwrap();
            if let Some(fault) = &traffic.fault {
                sent = fault(request, sent);
            }
            traffic.requests.push((request.line.clone(), sent.len()));
            sent
        });
        let url = match store {
            Store::Folder => format!("file://{}", folder.path("pushed").display()),
            Store::StandIn => "s3://demos/fleet".into(),
            Store::Real(_) => format!("s3://demos/fleet-{}", Match::plain(1).evidence.recording_id()),
        };
        Self { folder, url, objects, store, endpoint, traffic }
    }

    pub fn command(&self, args: &str) -> Command {
        let mut command = self.folder.command(args);
        command.env_clear().env("AWS_ENDPOINT_URL", format!("http://{}", self.endpoint));
        command.env("AWS_ACCESS_KEY_ID", "test-key").env("AWS_SECRET_ACCESS_KEY", SECRET_KEY);
        command
    }

    pub fn run(&self, args: &str) -> Run {
        self.command(args).output().unwrap().into()
    }

    pub fn push(&self, dir: &str) -> Vec<String> {
        let pushed = self.run(&format!("push {dir} {} --json", self.url)).exits(0);
        let url = |line: &Value| line["url"].as_str().unwrap().to_owned();
        let urls: Vec<_> = crate::host::parse_lines(&pushed.out).iter().map(url).collect();
        let own = self.url.trim_start_matches("file://").rsplit(std::path::is_separator).next().unwrap();
        let names = urls.iter().map(|url| url.split_once(&format!("{own}/")).unwrap().1.to_owned());
        names.filter(|name| name.ends_with(".reel")).collect()
    }

    /// Pushes these bytes as a host's `matches/FILE`, and gives their name in the store.
    pub fn push_match(&self, file: &str, bytes: &[u8]) -> String {
        let _ = fs::remove_dir_all(self.folder.path("one"));
        fs::create_dir_all(self.folder.path("one/matches")).unwrap();
        self.folder.write(&format!("one/matches/{file}"), bytes);
        tickreel_suite::growing::backdate(&self.folder.path(&format!("one/matches/{file}")));
        self.push("one").remove(0)
    }

    /// Runs a host named `server` in the folder of that name: three minutes in parts of one, with `player`, a line for
    /// staff, and a ban.
    pub fn host(&self, server: &str, player: &str, flags: &str) {
        let mut input = vec![keyframe(0), json!({"type": "join", "id": format!("id-{player}"), "name": player})];
        for tick in 1..1750 {
            input.push(if tick % 100 == 0 { keyframe(tick) } else { step(tick) });
            if tick % 500 == 50 {
                input.push(json!({"type": "chat", "id": format!("id-{player}"), "text": format!("gg at {tick}")}));
                input.push(json!({"type": "chat", "text": STAFF_WORD, "audience": "staff"}));
            }
        }
        input.push(json!({"type": "ban", "hold": "accused", "subject": format!("id-{player}")}));
        let settings = format!("--replay-dir {server} --replay-server {server} --replay-part-minutes 1 {flags}");
        self.folder.host(&settings, lines(input));
    }

    pub fn delete(&self, name: &str) {
        let path = format!("{}/{name}", self.url.trim_start_matches("s3:/"));
        match self.store {
            Store::Folder => tickreel_suite::growing::delete(&self.folder.path("pushed").join(name)),
            Store::StandIn => drop(self.objects.lock().unwrap().remove(&path["/demos/".len()..]).unwrap()),
            Store::Real(server) => {
                let mut curl = Command::new("curl");
                curl.args(["-sf", "--noproxy", "*", "-X", "DELETE", "--aws-sigv4", "aws:amz:us-east-1:s3"]);
                curl.args(["--user", "test-key:test-secret", "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]);
                assert!(curl.arg(format!("http://{server}{path}")).status().unwrap().success());
            }
        }
    }

    pub fn set_fault(&self, fault: impl Fn(&Message, Vec<u8>) -> Vec<u8> + Send + 'static) {
        self.traffic.lock().unwrap().fault = Some(Box::new(fault));
    }

    pub fn mend(&self) {
        self.traffic.lock().unwrap().fault = None;
    }

    /// The sizes of the answers to the requests so far whose first line has `part`.
    pub fn answers(&self, part: &str) -> Vec<usize> {
        let traffic = self.traffic.lock().unwrap();
        traffic.requests.iter().filter(|(line, _)| line.contains(part)).map(|(_, size)| *size).collect()
    }

    pub fn forget_requests(&self) {
        self.traffic.lock().unwrap().requests.clear();
    }

    /// Serves the store. The log goes to the file `log`.
    pub fn serve(&self, args: &str) -> Served {
        let mut command = self.command(&format!("serve {} --listen 0 --token-file token {args}", self.url));
        let mut server = Running(command.stderr(fs::File::create(self.folder.path("log")).unwrap()).spawn().unwrap());
        let mut line = String::new();
        let mut output = BufReader::new(server.0.stdout.take().unwrap());
        output.read_line(&mut line).unwrap();
        let address = line.split("http://").nth(1).unwrap_or_else(|| panic!("{}", self.log()));
        Served { address: address.trim_end_matches(['/', '\n']).parse().unwrap(), output, _server: server }
    }

    pub fn log(&self) -> String {
        String::from_utf8(self.folder.read("log")).unwrap()
    }
}

pub struct Served {
    pub address: SocketAddr,
    output: BufReader<ChildStdout>,
    _server: Running,
}

impl Served {
    /// The link that a new desk prints.
    pub fn sign_in_link(&mut self) -> String {
        (&mut self.output).lines().map(Result::unwrap).find(|line| line.starts_with("http://")).unwrap()
    }

    pub fn get(&self, target: &str, headers: &[&str]) -> Message {
        http::get(self.address, target, headers)
    }

    pub fn json(&self, target: &str, headers: &[&str]) -> Value {
        let answer = self.get(target, headers);
        assert_eq!(answer.status(), 200, "{target}: {}", answer.text());
        serde_json::from_slice(&answer.body).unwrap()
    }

    /// The paths in `/demos`.
    pub fn listed(&self, headers: &[&str]) -> Vec<String> {
        let listing = self.json("/demos", headers);
        listing["demos"].as_array().unwrap().iter().map(|demo| demo["path"].as_str().unwrap().into()).collect()
    }

    /// Waits until the public's search at `target` links to the match `name`.
    pub fn wait_until_found(&self, target: &str, name: &str) {
        wait_until(&format!("{target} finds {name}"), || {
            self.get(target, &[]).text().contains(&format!("watch/{name}"))
        });
    }

    pub fn wait_for(&self, target: &str, headers: &[&str], status: u16) {
        wait_until(&format!("{target} gives {status}"), || self.get(target, headers).status() == status);
    }
}
