//! How the real command's time and memory grow with ten times the input, and how soon it refuses what is past a limit.

use std::{
    fs,
    io::{BufWriter, Write},
    path::Path,
};

use crate::{
    Outcome,
    command::{build, measure},
};

const TICKS: u64 = 64 * 1800;

/// Four records a tick, a mark every second, and a keyframe every ten.
fn write_match(path: &Path, ticks: u64) -> Outcome {
    let mut out = BufWriter::new(fs::File::create(path)?);
    for tick in 0..ticks {
        if tick % 640 == 0 {
            writeln!(out, r#"{{"tick":{tick},"channel":"world","json":{tick},"keyframe":true}}"#)?;
        }
        for player in 0..4 {
            writeln!(
                out,
                r#"{{"tick":{tick},"channel":"world","json":[{player},{}]}}"#,
                tickreel_suite::mix(tick + player) % 999
            )?;
        }
        if tick % 64 == 0 {
            writeln!(out, r#"{{"type":"mark","tick":{tick},"kind":"kill","label":"number {tick}"}}"#)?;
        }
    }
    Ok(out.flush()?)
}

pub fn run() -> Outcome {
    let (command, folder) = (build()?, tempfile::tempdir()?);
    let [usual, large] = ["usual", "large"].map(|name| folder.path().join(name));
    for (folder, ticks) in [(&usual, TICKS), (&large, 10 * TICKS)] {
        fs::create_dir(folder)?;
        write_match(&folder.join("in.jsonl"), ticks)?;
    }
    println!("Half an hour, and five hours:");
    for line in [
        "record a.reel --input in.jsonl --tick-rate 64",
        "verify a.reel",
        "info a.reel --json",
        "cat a.reel --json",
        "cat a.reel --from 9000 --to 9640",
        "diff a.reel a.reel",
        "find . --player Ada",
        "report a.reel -o a.html",
        "cut a.reel --from 9000 --to 9640 -o cut.copy",
        "redact a.reel -o redacted.copy",
        "recover a.reel -o recovered.copy",
        "push . ../store",
    ] {
        let (small, big) = (measure(&command, &usual, line, 0)?, measure(&command, &large, line, 0)?);
        println!("  {line:46} {small} | {big} | {:.1}x the time", big.seconds / small.seconds);
    }

    println!("Past a limit:");
    fs::write(usual.join("long"), vec![b'['; 1 << 30])?;
    let header = fs::read(usual.join("a.reel"))?[..10].to_vec();
    let head = tickreel_format::raw::block::head(tickreel_format::raw::block::BlockKind::Header, (1 << 28) - 1);
    fs::write(usual.join("huge.copy"), [&header[..], &head, b"x"].concat())?;
    for (line, code) in [
        ("record b.reel --input long --tick-rate 64", 2),
        ("verify a.reel --evidence long", 2),
        ("verify a.reel --key long", 2),
        ("config --config long", 2),
        ("verify huge.copy", 1),
    ] {
        println!("  {line:46} {}", measure(&command, &usual, line, code)?);
    }
    Ok(())
}
