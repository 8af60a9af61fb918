//! Demos that are easy to misread, each with what a person should be told of it.
//!
//! The tests of the command, the server and the viewer all hold their answers against these, so the three must agree.

use std::time::Duration;

use serde_json::json;
use tickreel_player::PartSource;
use tickreel_recorder::{ChannelSpec, Clip, Evidence, Header, Recorder, TickRate};

use crate::{Memory, noise};

const TICKS: u64 = 3000;

/// A demo, and the right answers about it.
pub struct Awkward {
    /// What makes it awkward.
    pub about: &'static str,
    /// Each part's name and bytes. The first is `match.reel`.
    pub files: Vec<(String, Vec<u8>)>,
    /// What it is to be checked against.
    pub evidence: Option<Evidence>,
    /// The names of everyone who played, in order.
    pub players: &'static [&'static str],
    /// The maps, in order.
    pub maps: &'static [&'static str],
    /// The seal's reason; `None` without a seal.
    pub seal_reason: Option<&'static str>,
    /// The verdict's colour: `grey`, `green`, `amber` or `red`.
    pub colour: &'static str,
}

impl Awkward {
    /// Its parts in memory.
    pub fn sources(&self) -> Vec<PartSource> {
        self.files.iter().map(|(name, bytes)| PartSource::new(name, bytes.clone())).collect()
    }
}

/// Records the demos.
pub fn awkward_demos() -> Vec<Awkward> {
    let (one, split) = (Recorded::new(None), Recorded::new(Some(32 << 10)));
    let whole = one.memory.bytes("match.reel");
    let mut damaged = whole.clone();
    damaged[whole.len() * 3 / 10] ^= 1;
    let everything = |about, files, evidence: Option<&Evidence>, colour| Awkward {
        about,
        files,
        evidence: evidence.cloned(),
        players: &["Ada", "Cy", "Di", "Bo"],
        maps: &["dm_box", "dunes", "harbour"],
        seal_reason: Some("finished"),
        colour,
    };
    let file = |bytes: &[u8]| vec![("match.reel".into(), bytes.to_vec())];
    vec![
        everything("players come and go, and nothing vouches for it", file(&whole), None, "grey"),
        everything("all of it is vouched for", file(&whole), Some(&one.evidence), "green"),
        everything("only a clip of it is vouched for", file(&whole), Some(&one.clip), "amber"),
        everything("players join after damage", file(&damaged), None, "red"),
        everything("it is split into parts", split.parts(), None, "grey"),
        everything("only its last part is vouched for", split.parts(), Some(&split.evidence), "amber"),
        Awkward {
            players: &["Ada", "Cy", "Bo"],
            maps: &["dm_box", "dunes"],
            seal_reason: None,
            ..everything("its server crashed", file(&whole[..whole.len() / 2]), None, "amber")
        },
        Awkward {
            players: &["Ada"],
            maps: &["dm_box", "dunes"],
            seal_reason: Some("clip"),
            ..everything("it crosses the first change of map", file(&one.memory.bytes("early.reel")), None, "grey")
        },
        Awkward {
            players: &["Ada"],
            maps: &["harbour"],
            seal_reason: Some("clip"),
            ..everything("it has no keyframes", file(&clip_without_keyframes()), None, "grey")
        },
        Awkward {
            players: &["Di"],
            maps: &["harbour"],
            seal_reason: Some("clip"),
            ..everything("its header is out of date", file(&one.memory.bytes("clip.reel")), Some(&one.clip), "green")
        },
    ]
}

/// A clip of a game without keyframes, which names its map only in the clip's last tick.
fn clip_without_keyframes() -> Vec<u8> {
    let memory = Memory::default();
    let header = Header::new("arena", "dm_box", TickRate::hz(10)).with_player("1", "Ada");
    let mut recorder =
        Recorder::builder(header).storage(memory.clone()).blocking(true).file("match.reel").start().unwrap();
    let [world, map] =
        [ChannelSpec::bytes("world"), ChannelSpec::text("map")].map(|spec| recorder.channel(spec).unwrap());
    for tick in 0..TICKS {
        recorder.advance(tick, |_| {});
        recorder.record(world, noise(tick, 40));
    }
    recorder.record(map, "harbour");
    let clip = recorder.save_clip("clip.reel", Clip::last(Duration::from_secs(10))).unwrap();
    recorder.finish().wait().and(clip.wait()).unwrap();
    memory.bytes("clip.reel")
}

struct Recorded {
    memory: Memory,
    evidence: Evidence,
    /// The evidence of `clip.reel`, which holds the last seconds.
    clip: Evidence,
}

impl Recorded {
    /// The header names someone who never plays, and the first map is only in the header. Bo only chats, Cy is in no
    /// keyframe, and Ed is only on a private channel.
    fn new(file_bytes_max: Option<u64>) -> Self {
        let memory = Memory::default();
        let header = Header::new("arena", "dm_box", TickRate::hz(10)).with_player("0", "Nobody");
        let builder = Recorder::builder(header).storage(memory.clone()).blocking(true).file_bytes_max(file_bytes_max);
        let mut recorder = builder.file("match.reel").start().unwrap();
        let [world, map, roster, chat, private] = [
            ChannelSpec::bytes("world"),
            ChannelSpec::text("map"),
            ChannelSpec::json("roster").with_schema("tickreel.roster/1"),
            ChannelSpec::json("chat").with_schema("tickreel.chat/1"),
            ChannelSpec::json("chat-staff").with_schema("tickreel.chat/1").with_audience("staff"),
        ]
        .map(|spec| recorder.channel(spec).unwrap());
        for tick in 0..TICKS {
            recorder.advance(tick, |keyframe| {
                let (id, name) = if tick < 2000 { ("1", "Ada") } else { ("4", "Di") };
                keyframe.put(roster, json!([{"id": id, "name": name}]).to_string());
                if tick > 550 {
                    keyframe.put(map, if tick < 2000 { "dunes" } else { "harbour" });
                }
            });
            recorder.record(world, noise(tick, 40));
            match tick {
                600 => _ = recorder.save_clip("early.reel", Clip::last(Duration::from_secs(20))).unwrap(),
                150 => recorder.record(chat, r#"{"id":"2","name":"Bo","text":"hi"}"#),
                160 => recorder.record(private, r#"{"id":"5","name":"Ed","text":"psst"}"#),
                550 => recorder.record(map, "dunes"),
                1210 => recorder.record(roster, r#"{"event":"join","id":"3","name":"Cy"}"#),
                1220 => recorder.record(roster, r#"{"event":"leave","id":"3","name":"Cy"}"#),
                _ => {}
            }
        }
        let clip = recorder.save_clip("clip.reel", Clip::last(Duration::from_secs(10))).unwrap();
        let evidence = recorder.finish().wait().unwrap();
        Self { memory, evidence, clip: clip.wait().unwrap() }
    }

    fn parts(&self) -> Vec<(String, Vec<u8>)> {
        let last = PartSource::file(self.evidence.path().unwrap()).number();
        assert!(last >= 3, "only {last} parts");
        let name = |number| if number == 1 { "match.reel".into() } else { format!("match.part{number}.reel") };
        (1..=last).map(name).map(|name: String| (name.clone(), self.memory.bytes(name))).collect()
    }
}
