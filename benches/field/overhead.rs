//! What a second costs in bytes beside its payloads.

use tickreel_recorder::{Header, Recorder, SecretKey, TickRate};
use tickreel_suite::{Memory, noise};

use crate::{
    Outcome,
    report::{Goal, Report, Table, Unit},
};

const HZ: u64 = 64;
const SECONDS: u64 = 600;
/// Of each record and keyframe. They are random, so that compression cannot hide any overhead.
const PAYLOAD_BYTES: usize = 16;

pub fn run(report: &mut Report) -> Outcome {
    let method = format!(
        "A sealed file of {} s less one of {SECONDS} s, less the payloads between, for each second: so the header \
         cancels, and the seal's index counts. {HZ} Hz, one public channel, a keyframe whenever one is due; records \
         and keyframes are {PAYLOAD_BYTES} random bytes. The target is judged on the larger column.",
        2 * SECONDS
    );
    let table = Table::begin("Fixed overhead", &method, ["A second", "Keyframes only", "And a record a second"]);
    for (name, keyed, bytes_max) in [("plain", false, 40.0), ("keyed", true, 70.0)] {
        let per_second = |records| -> Outcome<f64> {
            Ok((overhead(2 * SECONDS, keyed, records)? - overhead(SECONDS, keyed, records)?) / SECONDS as f64)
        };
        let (empty, active) = (per_second(false)?, per_second(true)?);
        table.row(name, [empty, active].map(|bytes| Unit::Bytes.show(bytes)));
        let name = format!("Fixed overhead a second, {name}");
        report.target(&name, Goal::AtMost(bytes_max), Unit::Bytes, empty.max(active));
    }
    Ok(())
}

/// The file's size less its payloads.
fn overhead(seconds: u64, keyed: bool, records: bool) -> Outcome<f64> {
    let memory = Memory::default();
    let builder = Recorder::builder(Header::new("bench", "none", TickRate::hz(HZ as u32)));
    let builder = if keyed { builder.key(SecretKey::generate()?) } else { builder };
    let mut recorder = builder.storage(memory.clone()).file("match.reel").blocking(true).start()?;
    let world = recorder.channel("world")?;
    let mut payloads = 0;
    let mut payload = || {
        payloads += 1;
        noise(payloads, PAYLOAD_BYTES)
    };
    for tick in 0..seconds * HZ {
        recorder.advance(tick, |keyframe| keyframe.put(world, payload()));
        if records && tick % HZ == HZ / 2 {
            recorder.record(world, payload());
        }
    }
    recorder.finish().wait()?;
    Ok(memory.bytes("match.reel").len() as f64 - payloads as f64 * PAYLOAD_BYTES as f64)
}
