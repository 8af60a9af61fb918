//! Makes a set of golden files in a new folder: `cargo run --example make_golden -- FOLDER`.
//!
//! It is for adding a set when the format gains a version. A set that has been released is never made again.
//! Those in `payloads` were recorded by the games in the tests that play them.

use std::{
    env,
    error::Error,
    fs,
    path::Path,
    time::{Duration, UNIX_EPOCH},
};

use serde_json::{Value, json};
use tickreel_format::raw::{
    chunk::{ChunkBuilder, Fields, SegmentStart, Tip},
    index::Segment,
    preamble::Preamble,
    seal::Seal,
    section::Stored,
    transform::{Plan, Trail, Transformer, Words},
    wire::Put,
};
use tickreel_host::{Config, Folder, Host, Offence};
use tickreel_player::{Demo, Edit, SealReason, case_evidence, recover};
use tickreel_recorder::{Audience, ChannelSpec, Clip, Header, Mark, Recorder, RecorderBuilder, SecretKey, TickRate};
use tickreel_suite::{
    golden::{mark_line, record_line},
    noise, shapes,
};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;
/// What was recorded, by tick and audience. It is noted as it goes in, so that it does not rest on the reader.
type Lines = Vec<(u64, bool, String)>;

const SECRET: &str = "tickreel-secret-key:000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f";

fn header() -> Header {
    let header = Header::new("golden", "dm_box", TickRate::hz(10)).with_build("1").with_server("eu-1");
    header.with_player("7", "Ada").with_metadata("mode", "地图")
}

fn builder(header: Header, name: &str) -> RecorderBuilder {
    let builder = Recorder::builder(header).file(name).blocking(true).keyframe_interval(Duration::from_secs(3));
    builder.clock(|| UNIX_EPOCH + Duration::from_secs(1_800_000_000))
}

/// Ticks 100 to 219, with every encoding, three audiences, marks, a reset, and whatever `also` does.
fn play(
    builder: RecorderBuilder,
    mut also: impl FnMut(&mut Recorder, u64, &mut Lines) -> Result,
) -> Result<(Lines, String)> {
    let (mut recorder, mut lines) = (builder.start()?, Lines::new());
    for tick in (100..220_u64).filter(|tick| tick % 17 != 0) {
        let world = ChannelSpec::bytes("world").with_schema("golden/1");
        let (id, state) = (recorder.channel(world.clone())?, tick.to_be_bytes());
        if tick == 175 {
            recorder.request_reset();
        }
        recorder.advance(tick, |keyframe| {
            keyframe.put(id, state);
            lines.push((tick, true, record_line(tick, if tick == 175 { "reset" } else { "keyframe" }, &world, &state)));
        });
        let others: [(u64, ChannelSpec, &[u8]); 5] = [
            (3, ChannelSpec::text("whisper").with_audience("staff"), b"psst"),
            (1, world, &state[6..]),
            (6, ChannelSpec::json("notes").with_audience("casters"), br#"{"hype":true}"#),
            (7, ChannelSpec::text("chat"), "gg 好".as_bytes()),
            (11, ChannelSpec::msgpack("kills"), b"\x81\xa2by\x07"),
        ];
        for (_, spec, payload) in others.into_iter().filter(|(every, ..)| tick % every == 0) {
            record(&mut recorder, tick, spec, payload, &mut lines)?;
        }
        if tick % 20 == 5 {
            let audience = if tick == 145 { "staff" } else { "public" };
            let mark = Mark::new("kill", &format!("round {}", tick / 50)).with_subject("7").with_audience(audience);
            recorder.mark(&mark);
            lines.push((tick, tick != 145, mark_line(tick, &mark)));
        }
        also(&mut recorder, tick, &mut lines)?;
    }
    Ok((lines, recorder.finish().wait()?.to_json()))
}

fn record(recorder: &mut Recorder, tick: u64, spec: ChannelSpec, payload: &[u8], lines: &mut Lines) -> Result {
    lines.push((tick, spec.audience().is_public(), record_line(tick, "record", &spec, payload)));
    let channel = recorder.channel(spec)?;
    recorder.record(channel, payload);
    Ok(())
}

/// Writes a demo's expected records, and gives its entry. The verdict is stated, and the rest is as it was read then.
fn expect(name: &str, verdict: &str, lines: &Lines, more: Value) -> Result<Value> {
    let demo = Demo::open(format!("{name}.reel"))?;
    let lacks = |tick: &u64| {
        !demo.ticks().is_some_and(|ticks| ticks.contains(tick))
            || demo.gaps().iter().any(|gap| gap.records().is_none() && gap.ticks().contains(tick))
    };
    let kept = lines.iter().filter(|(tick, is_public, _)| !lacks(tick) && (*is_public || name != "redacted"));
    fs::write(format!("{name}.records"), kept.map(|(.., line)| format!("{line}\n")).collect::<String>())?;
    let mut entry = tickreel_suite::golden::facts(&demo);
    (entry["demo"], entry["verdict"]) = (format!("{name}.reel").into(), verdict.into());
    more.as_object().into_iter().flatten().for_each(|(name, value)| entry[name] = value.clone());
    Ok(entry)
}

fn main() -> Result {
    let folder = env::args().nth(1).ok_or("name a new folder")?;
    fs::create_dir(&folder)?;
    env::set_current_dir(folder)?;
    let (key, mut all, none) = (SecretKey::parse(SECRET)?, Vec::new(), json!({}));
    fs::write("server.key", key.to_file_text())?;
    fs::write("server.key.pub", key.public_key().to_file_text())?;

    let (lines, evidence) = play(builder(header(), "plain.reel"), |_, _, _| Ok(()))?;
    fs::write("plain.json", evidence)?;
    all.push(expect("plain", "whole", &lines, json!({"evidence": ["plain.json"]}))?);
    builder(header(), "empty.reel").start()?.finish().wait()?;
    all.push(expect("empty", "whole", &Lines::new(), none.clone())?);
    all.extend(keyed(&key)?);

    let too_long = |recorder: &mut Recorder, tick, _: &mut Lines| {
        let channel = recorder.channel("world")?;
        (tick == 150).then(|| recorder.record(channel, [0; 100]));
        Ok(())
    };
    let (mut lines, _) = play(builder(header(), "gap.reel").record_bytes_max(50), too_long)?;
    // After a loss the recorder asks for a reset.
    let reset = Demo::open_file("gap.reel")?.keyframe_ticks().find(|tick| *tick > 150).ok_or("no keyframe")?;
    lines
        .iter_mut()
        .filter(|(tick, ..)| *tick == reset)
        .for_each(|(.., line)| *line = line.replace("\tkeyframe\t", "\treset\t"));
    all.push(expect("gap", "incomplete", &lines, none.clone())?);

    // One tick spans several chunks, and one channel is bulky.
    let bulky = |recorder: &mut Recorder, tick, lines: &mut Lines| {
        let count = if tick == 120 { 6 } else { 0 };
        (0..count)
            .try_for_each(|nth| record(recorder, tick, ChannelSpec::bytes("blob"), &noise(nth, 100).repeat(200), lines))
    };
    let (lines, _) = play(builder(header(), "bulk.reel").chunk_bytes(40_000), bulky)?;
    all.push(expect("bulk", "whole", &lines, none.clone())?);
    let (lines, _) = play(
        builder(header(), "parts.reel").file_time_max(Some(Duration::from_secs(6))).compression(None),
        |_, _, _| Ok(()),
    )?;
    all.push(expect("parts", "whole", &lines, none.clone())?);

    all.push(expect("dictionary", "whole", &dictionary()?, none.clone())?);
    all.push(expect("snapshots", "whole", &snapshots()?, none.clone())?);
    all.push(expect("transforms", "whole", &transforms()?, none)?);
    host()?;
    moments(&key)?;
    let entries: Vec<String> = all.iter().map(Value::to_string).collect();
    Ok(fs::write("expected.jsonl", entries.join("\n") + "\n")?)
}

/// A keyed match, and all that can be made of one.
fn keyed(key: &SecretKey) -> Result<Vec<Value>> {
    let mut pending = Vec::new();
    let ban = |recorder: &mut Recorder, tick, _: &mut Lines| {
        if tick == 165 {
            let clip = Clip::last(Duration::from_secs(2)).and_next(Duration::from_millis(500));
            pending
                .extend([("clip.json", recorder.save_clip("clip.reel", clip)?), ("receipt.json", recorder.receipt()?)]);
        }
        Ok(())
    };
    let (lines, evidence) = play(builder(header(), "keyed.reel").key(key.clone()), ban)?;
    fs::write("keyed.json", evidence)?;
    for (name, evidence) in pending {
        fs::write(name, evidence.wait()?.to_json())?;
    }
    let (demo, mut bytes) = (Demo::open_file("keyed.reel")?, fs::read("keyed.reel")?);
    Edit::new().cut(135..=168).save(&demo, "cut.reel")?;
    Edit::new().redact().save(&demo, "redacted.reel")?;
    fs::write("unfinished.reel", &bytes[..bytes.len() * 3 / 4])?;
    let middle = bytes.len() * 2 / 5;
    bytes[middle] ^= 1;
    fs::write("damaged.reel", &bytes)?;
    recover(&bytes, fs::File::create_new("recovered.reel")?)?;
    let signed = |evidence: &[&str]| json!({"keyed": true, "evidence": evidence});
    Ok(vec![
        expect("keyed", "whole", &lines, signed(&["keyed.json", "clip.json", "receipt.json"]))?,
        expect("clip", "whole", &lines, signed(&["clip.json"]))?,
        expect("cut", "incomplete", &lines, signed(&["keyed.json", "clip.json"]))?,
        expect("redacted", "incomplete", &lines, signed(&["keyed.json", "clip.json"]))?,
        expect("unfinished", "unfinished", &lines, signed(&["receipt.json"]))?,
        expect("recovered", "unfinished", &lines, signed(&[]))?,
        json!({"demo": "damaged.reel", "verdict": "damaged"}),
    ])
}

/// A keyed match in two parts, excerpts of its first part, and each form of evidence that names a moment.
fn moments(key: &SecretKey) -> Result {
    fs::create_dir("moments")?;
    let builder = builder(header(), "moments/match.reel").key(key.clone());
    play(builder.file_time_max(Some(Duration::from_secs(8))), |_, _, _| Ok(()))?;
    let first = Demo::open_file("moments/match.reel")?;
    Edit::new().cut(140..=150).save(&first, "moments/with.reel")?;
    Edit::new().cut(100..=110).save(&first, "moments/without.reel")?;
    let case = case_evidence(&first, 100..=160, 145, Some("7"))?;
    let ban = |tick, is_named| case.clone().for_ban(tick, is_named, Some("7"), Some(key)).to_json();
    let files = [
        ("case", case.to_json()),
        ("named", ban(145, true)),
        ("given", ban(145, false)),
        ("beyond", ban(50, true)),
        ("altered", ban(145, true).replace("\"tick\": 145", "\"tick\": 105")),
        ("unsigned", ban(145, true).replace("\n    \"signature\"", "\n    \"other\"")),
    ];
    for (name, text) in files {
        fs::write(format!("moments/{name}.json"), text)?;
    }
    let holds = |demo, evidence, moment: Value, shows: bool| {
        let verdict = if demo == "match.reel" { "whole" } else { "incomplete" };
        json!({"demo": demo, "evidence": evidence, "verdict": verdict, "moment": moment, "shows_moment": shows})
    };
    let fails = |evidence| json!({"demo": "without.reel", "evidence": evidence, "verdict": "failed"});
    let expected = [
        json!({"demo": "match.reel", "verdict": "whole", "later_part": null}),
        json!({"demo": "match.part2.reel", "verdict": "whole", "later_part": [2, 100]}),
        holds("match.reel", "case.json", json!([145, true, "7"]), true),
        holds("match.reel", "beyond.json", json!([50, true, "7"]), false),
        holds("with.reel", "case.json", json!([145, true, "7"]), true),
        holds("with.reel", "named.json", json!([145, true, "7"]), true),
        holds("with.reel", "given.json", json!([145, false, "7"]), true),
        holds("without.reel", "given.json", json!([145, false, "7"]), false),
        holds("without.reel", "unsigned.json", Value::Null, false),
        fails("case.json"),
        fails("named.json"),
        fails("altered.json"),
    ];
    Ok(fs::write("moments/expected.jsonl", expected.map(|line| format!("{line}\n")).concat())?)
}

fn dictionary() -> Result<Lines> {
    let (mut recorder, mut lines, spec) =
        (builder(header(), "dictionary.reel").start()?, Lines::new(), ChannelSpec::bytes("world"));
    let (world, mut state) = (recorder.channel(spec.clone())?, noise(1, 70_000));
    for tick in 0..100 {
        state[tick as usize * 500] ^= 1;
        recorder.advance(tick, |keyframe| {
            keyframe.put(world, &state);
            lines.push((tick, true, record_line(tick, "keyframe", &spec, &state)));
        });
    }
    recorder.finish().wait()?;
    Ok(lines)
}

/// Transforms as the recorder chooses them, with jumps where entities come and go.
fn snapshots() -> Result<Lines> {
    let header = Header::new("golden", "dm_box", TickRate::hz(64));
    let (mut recorder, mut lines) = (builder(header, "snapshots.reel").start()?, Lines::new());
    for entry in shapes::snapshots(8, 3).entries.iter().filter(|entry| entry.channel == 0 && !entry.keyframe) {
        recorder.advance(entry.tick, |_| {});
        record(&mut recorder, entry.tick, ChannelSpec::bytes("world"), &entry.payload, &mut lines)?;
    }
    recorder.finish().wait()?;
    Ok(lines)
}

/// A segment of two chunks for each method. No input makes a recorder choose them all, so its parts are used directly.
fn transforms() -> Result<Lines> {
    let preamble = Preamble::new(header(), UNIX_EPOCH, None)?;
    let (mut bytes, mut segments, mut lines) = (preamble.bytes.clone(), Vec::<Segment>::new(), Lines::new());
    for method in (0..16_u8).filter(|method| method & 3 != 3) {
        let words = [Words::Bytes, Words::Little, Words::Big][usize::from(method & 3)];
        let plan =
            Plan { row_records: (method % 3).into(), words, second_order: method & 4 != 0, columns: method & 8 != 0 };
        let (spec, mut trail) = (ChannelSpec::bytes(&format!("method-{method}")), Trail::default());
        for half in 0..2 {
            let first_tick = (u64::from(method) * 2 + half) * 16;
            let row = |tick: u64| {
                (0..8_u32).flat_map(move |field| (field * 70_001 + (tick * tick) as u32 * field).to_le_bytes()).take(31)
            };
            let ticks = first_tick..first_tick + 16;
            lines.extend(
                ticks.clone().map(|tick| (tick, true, record_line(tick, "record", &spec, &Vec::from_iter(row(tick))))),
            );
            let (payloads, mut stored) = (Vec::from_iter(ticks.clone().flat_map(row)), Vec::new());
            let used =
                Transformer::default().apply(plan, &mut trail, ticks.map(|tick| (tick, 31)), &payloads, &mut stored);
            assert_eq!(used, plan);
            let mut main = vec![1 - half as u8];
            if half == 0 {
                main.put_bytes(spec.name().as_bytes());
                main.extend([0, 0]);
            }
            // Sixteen entries a tick apart, all records on channel 0; transformed, and of the same length.
            main.extend([16, 0].into_iter().chain([1; 15 + 16]).chain([0x0C, 31, method, method % 3]));
            main.put_bytes(&stored);
            let tip = segments.last().map_or(Tip { link: preamble.root, last_tick: 0, continues: false }, Segment::tip);
            let start = (half == 0).then_some(SegmentStart {
                previous: tip.link,
                wall_ms: 0,
                keyframe: None,
                dictionary: None,
            });
            let fields = Fields { start, first_tick, last_tick: first_tick + 15, continues: false, gaps: Vec::new() };
            let section = Stored { bytes: &main, inflated_len: None };
            let (block, link) = ChunkBuilder::new(&preamble.root, &tip, &fields)
                .section(&Audience::PUBLIC, section, None)?
                .finish(None);
            segments.extend(start.map(|start| Segment::new(start, first_tick, bytes.len() as u64)));
            segments.last_mut().ok_or("no segment")?.extend(&fields, link, block.len());
            bytes.extend(block);
        }
    }
    bytes.extend(Seal::new(&preamble.root, &segments, SealReason::Finished, None).to_block(&preamble.root, &segments));
    fs::write("transforms.reel", bytes)?;
    Ok(lines)
}

/// A host's folder with a held ban clip, and a signed ledger in which the match has been deleted.
fn host() -> Result {
    let layers = || Config::layers().set("dir", "host").set("key_file", "server.key").set("min_free_mib", "0");
    let mut host = Host::builder(layers().load()?).blocking(true).start();
    host.begin(header());
    let world = host.channel("world");
    host.join("7", "Ada");
    for tick in 0..1000 {
        host.advance(tick, |keyframe| keyframe.put(world, b"state"));
        host.record(world, noise(tick, if tick < 300 { 500 } else { 0 }));
    }
    host.save_evidence(Offence::ban("Ban #4711").with_subject("7").with_reason("aim snap"));
    host.shut_down();
    Folder::new(&layers().set("budget_mib", "0.125").load()?).prune()?;
    Ok(fs::remove_file(Path::new("host").join(".lock"))?)
}
