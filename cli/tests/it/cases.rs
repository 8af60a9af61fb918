//! `tickreel case`, and the server that its tests share.

mod export;
mod journal;
mod opening;
mod story;

use std::{
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering::Relaxed},
    },
    time::{Duration, SystemTime},
};

use jiff::Timestamp;
use serde_json::Value;
use tickreel_host::{ChannelId, Config, Header, Host, TickRate};

use crate::support::{Folder, Run};

/// Ticks in a minute. The servers run at 10 Hz.
const MINUTE: u64 = 600;

/// A keyed host whose clock keeps pace with its ticks.
struct Server {
    host: Host,
    world: ChannelId,
    tick: u64,
    /// The clock, in milliseconds since 1970.
    clock_ms: Arc<AtomicI64>,
}

impl Server {
    /// `start` is like `2026-03-01T21:30:00Z`, and `settings` like `server=b part-minutes=2`.
    fn start(folder: &Folder, start: &str, settings: &str) -> Self {
        if !folder.path("key").exists() {
            folder.run("keygen key").exits(0);
        }
        let layers = Config::layers().set("dir", folder.path("replays")).set("key_file", folder.path("key"));
        let flags = settings.split_whitespace().map(|setting| format!("--replay-{setting}"));
        let config = layers.set("min_free_mib", "0").set("fsync", "seal").args(flags).load().unwrap();
        let clock_ms = Arc::new(AtomicI64::new(start.parse::<Timestamp>().unwrap().as_millisecond()));
        let clock = clock_ms.clone();
        let now = move || SystemTime::UNIX_EPOCH + Duration::from_millis(clock.load(Relaxed) as u64);
        let mut host = Host::builder(config).clock(now).blocking(true).start();
        host.begin(Header::new("arena", "yard", TickRate::hz(10)));
        Self { world: host.channel("world"), host, tick: 0, clock_ms }
    }

    /// A server that has played ten minutes from 21:35 UTC on 1 March 2026, with these ids and names.
    fn evening(folder: &Folder, settings: &str, players: &[(&str, &str)]) -> Self {
        let mut server = Self::start(folder, "2026-03-01T21:35:00Z", settings);
        for (id, name) in players {
            server.host.join(id, name);
        }
        server.play_until(10 * MINUTE);
        server
    }

    /// Plays the ticks before `end`.
    fn play_until(&mut self, end: u64) {
        while self.tick < end {
            self.host.advance(self.tick, |keyframe| keyframe.put(self.world, self.tick.to_le_bytes()));
            self.host.record(self.world, self.tick.to_le_bytes());
            self.clock_ms.fetch_add(100, Relaxed);
            self.tick += 1;
        }
    }

    fn stop(mut self) {
        self.host.shut_down();
    }
}

impl Folder {
    /// Runs `tickreel case` in UTC. `args` are split at spaces, and `extra` are not.
    fn case_with(&self, args: &str, extra: &[&str]) -> Run {
        self.command(&format!("case {args}")).args(extra).env("TZ", "UTC0").output().unwrap().into()
    }

    fn case(&self, args: &str) -> Run {
        self.case_with(args, &[])
    }

    /// Opens the case `c`, with no other warning than that for a whole minute.
    #[track_caller]
    fn open_case(&self, args: &str) -> Value {
        let run = self.case(&format!("open c --json {args}")).exits(0);
        assert!(run.err.lines().all(|warning| warning.contains("is a whole minute")), "{}", run.err);
        run.json()
    }

    /// Every hold's file, as `DEMO@NAME`.
    fn holds(&self) -> Vec<String> {
        let files = std::fs::read_dir(self.path("replays/holds")).unwrap();
        files.map(|file| file.unwrap().file_name().into_string().unwrap()).collect()
    }

    /// Deletes every demo that is not held.
    fn prune_all(&self) {
        for demo in [self.shelf("matches"), self.shelf("evidence")].concat() {
            tickreel_suite::growing::backdate(&self.path(&demo));
        }
        self.run("prune --replay-key-file key --replay-min-free-mib 0 --replay-keep-days 0.5").exits(0);
    }

    fn journal(&self) -> Vec<Value> {
        crate::host::parse_lines(&String::from_utf8(self.read("replays/journal.jsonl")).unwrap())
    }
}

/// The first and last tick of the evidence in a case or an exhibit.
fn ticks(case: &Value) -> [u64; 2] {
    ["first_tick", "last_tick"].map(|field| case["evidence"][field].as_u64().unwrap())
}

/// Asserts that evidence covers these ticks, and less than a second more at each end.
#[track_caller]
fn assert_covers(case: &Value, first: u64, last: u64) {
    let [from, to] = ticks(case);
    assert!((from..from + 10).contains(&first) && (last..last + 10).contains(&to), "{from} to {to}");
}
