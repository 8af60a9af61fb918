//! A small server, and a disk that can be told to fail.

use std::{
    io,
    path::{Path, PathBuf},
    sync::{Arc, Condvar, Mutex},
};

use tempfile::TempDir;
use tickreel_host::{ChannelId, Config, Folder, Header, Host, HostBuilder, HostEvent, TickRate, Trouble};
use tickreel_player::{Checks, Demo, FileSource, Verdict, verify};
use tickreel_recorder::{Disk, SecretKey, Storage, StorageFile};
use tickreel_suite::{noise, wait_until};

pub const HZ: u64 = 10;

/// A folder for demos, with a key beside it.
pub struct Site {
    temp: TempDir,
    pub key: SecretKey,
}

impl Site {
    pub fn new() -> Self {
        let site = Self { temp: tempfile::tempdir().unwrap(), key: SecretKey::generate().unwrap() };
        std::fs::write(site.temp.path().join("key"), site.key.to_file_text()).unwrap();
        site
    }

    pub fn path(&self, inside: impl AsRef<Path>) -> PathBuf {
        self.temp.path().join("replays").join(inside)
    }

    /// `settings` is like `ring_seconds=5 server=b`.
    pub fn config(&self, settings: &str) -> Config {
        let layers = Config::layers().set("dir", self.path("")).set("key_file", self.temp.path().join("key"));
        let layers = layers.set("min_free_mib", "0").set("fsync", "seal");
        layers.args(settings.split_whitespace().map(|setting| format!("--replay-{setting}"))).load().unwrap()
    }

    pub fn folder(&self, settings: &str) -> Folder {
        Folder::new(&self.config(settings))
    }

    pub fn server(&self, settings: &str) -> Server {
        Server::new(Host::builder(self.config(settings)).blocking(true))
    }

    /// The demos on a shelf, in the order of their making by one server.
    pub fn demos(&self, shelf: &str) -> Vec<PathBuf> {
        let paths = std::fs::read_dir(self.path(shelf)).unwrap().map(|entry| entry.unwrap().path());
        let mut paths: Vec<_> =
            paths.filter(|path| path.extension().is_some_and(|extension| extension == "reel")).collect();
        paths.sort_by_cached_key(|path| {
            let end = path.to_str().unwrap().rsplit('-').next().unwrap();
            let numbers = end.split(|c: char| !c.is_ascii_digit()).filter_map(|number| number.parse::<u64>().ok());
            numbers.collect::<Vec<_>>()
        });
        paths
    }

    pub fn ledger(&self, server: &str) -> PathBuf {
        self.path(format!("ledgers/server-{server}.ledger"))
    }

    #[track_caller]
    pub fn assert_ledger_whole(&self, server: &str) {
        let report = tickreel_host::verify_ledger(self.ledger(server), &[self.key.public_key()], None).unwrap();
        assert!(report.is_whole() && report.lines() > 0, "{report:?}");
    }

    pub fn verdict(&self, demo: &Path, checks: Checks) -> Verdict {
        verify(&FileSource::open(demo).unwrap(), &checks.public_key(self.key.public_key())).unwrap().verdict()
    }
}

/// Records a count on each tick, whatever the tick is called, and the count so far in each keyframe.
pub struct Server {
    pub host: Host,
    pub world: ChannelId,
    pub tick: u64,
    pub count: u64,
    pub record_bytes: usize,
    pub keyframes: bool,
    pub events: Vec<HostEvent>,
}

pub fn header() -> Header {
    Header::new("count", "first map", TickRate::hz(HZ as u32))
}

impl Server {
    pub fn new(builder: HostBuilder) -> Self {
        let mut host = builder.start();
        host.begin(header());
        Self {
            world: host.channel("world"),
            host,
            tick: 0,
            count: 0,
            record_bytes: 0,
            keyframes: true,
            events: Vec::new(),
        }
    }

    pub fn play(&mut self, ticks: u64) {
        for _ in 0..ticks {
            self.host.advance(self.tick, |keyframe| {
                if self.keyframes {
                    keyframe.put(self.world, self.count.to_le_bytes());
                }
            });
            self.host
                .record(self.world, [&self.count.to_le_bytes()[..], &noise(self.count, self.record_bytes)].concat());
            (self.tick, self.count) = (self.tick + 1, self.count + 1);
        }
    }

    /// Plays a tick at a time, or only tends, until an event like this has come.
    pub fn until(&mut self, ticking: bool, wanted: impl Fn(&HostEvent) -> bool) {
        wait_until("the event comes", || {
            if ticking {
                self.play(1)
            } else {
                self.host.tend()
            }
            let seen = self.events.len();
            self.events.extend(std::iter::from_fn(|| self.host.next_event()));
            self.events[seen..].iter().any(&wanted)
        });
    }

    pub fn stop(&mut self) -> &[HostEvent] {
        self.host.shut_down();
        self.events.extend(std::iter::from_fn(|| self.host.next_event()));
        &self.events
    }

    pub fn console(&mut self, line: &str) -> String {
        self.host.console(line).unwrap()
    }
}

pub fn troubles(events: &[HostEvent]) -> Vec<Trouble> {
    events
        .iter()
        .filter_map(|event| if let HostEvent::Trouble { kind, .. } = event { Some(*kind) } else { None })
        .collect()
}

pub fn is_trouble(wanted: Trouble) -> impl Fn(&HostEvent) -> bool {
    move |event| matches!(event, HostEvent::Trouble { kind, .. } if *kind == wanted)
}

/// The counts that a demo's records hold.
pub fn counts(demo: &Path) -> Vec<u64> {
    let records = Demo::open_file(demo).unwrap().records().map(Result::unwrap);
    let records = records.filter(|record| record.channel().name() == "world" && !record.is_keyframe());
    records.map(|record| u64::from_le_bytes(*record.payload().first_chunk().unwrap())).collect()
}

/// A channel's records and keyframe parts.
pub fn texts(demo: &Path, channel: &str) -> Vec<String> {
    let records = Demo::open_file(demo).unwrap().records().map(Result::unwrap);
    records.filter(|record| record.channel().name() == channel).map(|record| record.text().unwrap().into()).collect()
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Health {
    #[default]
    Sound,
    Full,
    Hung,
    /// Takes all bytes, and fails to sync them.
    Forgetful,
}

/// The real disk, but for its health.
#[derive(Clone, Default)]
pub struct Faulty(Arc<(Mutex<Health>, Condvar)>);

impl Faulty {
    pub fn set(&self, health: Health) {
        *self.0.0.lock().unwrap() = health;
        self.0.1.notify_all();
    }
}

impl Storage for Faulty {
    fn create(&self, path: &Path) -> io::Result<Box<dyn StorageFile>> {
        Ok(Box::new(FaultyFile(self.clone(), Disk.create(path)?)))
    }
}

struct FaultyFile(Faulty, Box<dyn StorageFile>);

impl StorageFile for FaultyFile {
    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        let (health, changed) = &*self.0.0;
        if *changed.wait_while(health.lock().unwrap(), |health| *health == Health::Hung).unwrap() == Health::Full {
            self.1.append(&bytes[..bytes.len() / 2])?;
            return Err(io::ErrorKind::StorageFull.into());
        }
        self.1.append(bytes)
    }

    fn sync(&mut self) -> io::Result<()> {
        if *self.0.0.0.lock().unwrap() == Health::Forgetful {
            return Err(io::ErrorKind::QuotaExceeded.into());
        }
        self.1.sync()
    }
}
