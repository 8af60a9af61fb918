//! A match of the example game as an input. It runs as a process, so that this benchmark builds without Bevy.

use std::{
    env, fs,
    process::{Command, Stdio},
};

use tickreel_player::Demo;
use tickreel_suite::Trace;

use crate::{Outcome, input};

pub const NAME: &str = "arena-64";

/// Plays a match between 64 bots. A trace has no marks or audiences, so no contender is given those.
pub fn play(seconds: u64) -> Outcome<Trace> {
    eprintln!("Building and playing the arena; --no-arena leaves it out.");
    let folder = tempfile::tempdir()?;
    let status = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .args(["run", "--release", "-p", "arena", "--", "--bots", "64", "--seconds", &seconds.to_string(), "--out"])
        .arg(folder.path())
        .stdout(Stdio::null())
        .status()
        .map_err(|error| format!("cargo did not start: {error}"))?;
    if !status.success() {
        return Err(format!("`cargo run -p arena` ended with {status}").into());
    }
    let file = fs::read_dir(folder.path().join("matches"))?.next().ok_or("the arena left no match file")??;
    let mut trace = input::read_back(&Demo::open_file(file.path())?, NAME, Vec::new())?;
    // These are tickreel's own forms, laid out for its transforms, so they would tilt a comparison with other formats.
    trace.entries.retain(|entry| !["positions", "outline"].contains(&&*trace.channels[entry.channel]));
    Ok(trace)
}
