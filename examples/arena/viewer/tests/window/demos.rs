//! Demos in which the checks know where everything is.

use std::{
    cell::OnceCell,
    fs,
    path::{Path, PathBuf},
};

use bevy_tickreel::recorder::{ChannelSpec, Evidence, Header, Mark, Recorder, SecretKey, TickRate};
use tempfile::TempDir;

pub const HZ: u64 = 20;
/// The first tick. It is not zero, so that a tick cannot pass for an offset.
pub const FIRST: u64 = 1000;
pub const LAST: u64 = FIRST + 120 * HZ;
pub const KILLS: [u64; 2] = [1403, 2007];
pub const BAN: u64 = 2811;
/// The chat lines that hold "Needle". The other seconds each have one that says "line" and the second.
pub const NEEDLES: [u64; 2] = [1205, 3105];

pub struct Folder {
    folder: TempDir,
    pub key: SecretKey,
    plain: OnceCell<Recorded>,
}

pub struct Recorded {
    pub path: PathBuf,
    pub evidence: Evidence,
}

impl Recorded {
    pub fn hash(&self) -> String {
        self.evidence.final_hash().unwrap().to_string()
    }

    pub fn bytes(&self) -> Vec<u8> {
        fs::read(&self.path).unwrap()
    }
}

pub fn header() -> Header {
    Header::new("fixture", "flatland", TickRate::hz(HZ as u32)).with_build("fixture-1").with_player("1", "Somebody")
}

impl Folder {
    pub fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), key: SecretKey::generate().unwrap(), plain: OnceCell::new() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), content).unwrap();
        // Otherwise a demo without a seal would count as live for a few seconds.
        tickreel_suite::growing::backdate(&self.path(name));
        self.path(name)
    }

    /// Signs whatever `play` records.
    pub fn record(&self, name: &str, header: Header, play: impl FnOnce(&mut Recorder)) -> Recorded {
        let builder = Recorder::builder(header).file(self.path(name)).key(self.key.clone()).blocking(true);
        let mut recorder = builder.record_bytes_max(100_000).start().unwrap();
        play(&mut recorder);
        Recorded { path: self.path(name), evidence: recorder.finish().wait().unwrap() }
    }

    /// The usual two minutes, and on each tick whatever `also` adds.
    pub fn record_usual(&self, name: &str, mut also: impl FnMut(&mut Recorder, u64)) -> Recorded {
        self.record(name, header(), |recorder| {
            let specs = [ChannelSpec::bytes("world"), ChannelSpec::text("chat"), ChannelSpec::json("events")];
            let [world, chat, events] = specs.map(|spec| recorder.channel(spec).unwrap());
            for tick in FIRST..=LAST {
                recorder.advance(tick, |keyframe| keyframe.put(world, tick.to_be_bytes()));
                recorder.record(world, tick.to_be_bytes());
                if tick.is_multiple_of(HZ) {
                    recorder.record(chat, format!("line {}", (tick - FIRST) / HZ));
                }
                if NEEDLES.contains(&tick) {
                    recorder.record(chat, format!("a Needle on {tick}"));
                }
                if KILLS.contains(&tick) {
                    recorder.record(events, format!(r#"{{"victim":{tick}}}"#));
                    recorder.mark(&Mark::new("kill", &format!("fell on {tick}")));
                }
                if tick == BAN {
                    recorder.mark(&Mark::new("ban", "aim snaps").with_subject("account-7"));
                }
                also(recorder, tick);
            }
        })
    }

    pub fn plain(&self) -> &Recorded {
        self.plain.get_or_init(|| self.record_usual("plain.reel", |_, _| {}))
    }

    pub fn public_key(&self) -> PathBuf {
        self.write("server.pub", self.key.public_key().to_file_text())
    }

    pub fn evidence_of(&self, recorded: &Recorded) -> PathBuf {
        self.write(&format!("{}.json", name_of(&recorded.path)), recorded.evidence.to_json())
    }
}

pub fn name_of(path: &Path) -> &str {
    path.file_name().unwrap().to_str().unwrap()
}
