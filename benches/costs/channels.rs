//! The peak memory of the real `tickreel record` and of a bare recorder, as the number of channel names grows.

use std::{
    env,
    fs::File,
    io::{BufWriter, Write},
};

use tickreel_recorder::{ChannelSpec, Header, Recorder, TickRate};

use crate::{
    Outcome,
    command::{build, measure},
};

/// The argument that makes this benchmark run only [`record`], so that its process can be measured.
pub const RECORD: &str = "record-channels";

/// Each name has one record, on a tick of its own. Every 16 names share a private audience.
fn names(count: u64) -> impl Iterator<Item = (u64, String, String)> {
    (0..count).map(|tick| (tick, format!("peer-{tick}"), format!("party-{}", tick / 16)))
}

pub fn record(count: u64) -> Outcome {
    let builder = Recorder::builder(Header::new("bench", "none", TickRate::hz(64)));
    let mut recorder = builder.file(format!("api-{count}.reel")).blocking(true).start()?;
    for (tick, name, audience) in names(count) {
        let channel = recorder.channel(ChannelSpec::text(&name).with_audience(audience.as_str()))?;
        recorder.advance_with(tick, None);
        recorder.record(channel, "hello");
    }
    recorder.finish().wait()?;
    Ok(())
}

pub fn run() -> Outcome {
    let command = build()?;
    let folder = tempfile::tempdir()?;
    println!("Peak memory with many channel names:");
    for count in [20_000, 400_000] {
        let mut input = BufWriter::new(File::create(folder.path().join("in.jsonl"))?);
        for (tick, name, audience) in names(count) {
            writeln!(input, r#"{{"tick":{tick},"channel":"{name}","audience":"{audience}","text":"hello"}}"#)?;
        }
        input.flush()?;
        let line = format!("record {count}.reel --tick-rate 64 --input in.jsonl");
        println!("  {count:6} names, JSON Lines {}", measure(&command, folder.path(), &line, 0)?);
        let line = format!("{RECORD} {count}");
        println!("  {count:6} names, Rust       {}", measure(&env::current_exe()?, folder.path(), &line, 0)?);
    }
    Ok(())
}
