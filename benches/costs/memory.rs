//! The peak memory of the real `tickreel verify` and `tickreel cat` on a demo of 1 GiB.

use std::{fs, path::Path};

use tickreel_recorder::{Fsync, Header, Recorder, TickRate};
use tickreel_suite::noise;

use crate::{
    Outcome,
    command::{build, measure},
};

const DEMO_BYTES: u64 = 1 << 30;

fn record(path: &Path) -> Outcome {
    let builder = Recorder::builder(Header::new("bench", "none", TickRate::hz(64)));
    let mut recorder = builder.file(path).file_bytes_max(None).fsync(Fsync::Seal).blocking(true).start()?;
    let (world, events) = (recorder.channel("world")?, recorder.channel("events")?);
    for tick in 0..DEMO_BYTES / 7000 {
        recorder.advance(tick, |keyframe| keyframe.put(world, noise(!tick, 400_000)));
        recorder.record(world, noise(tick, 7000));
        (0..8).for_each(|number| recorder.record(events, [number; 12]));
    }
    recorder.finish().wait()?;
    Ok(())
}

pub fn run() -> Outcome {
    let (command, folder) = (build()?, tempfile::tempdir()?);
    let path = folder.path().join("large.reel");
    record(&path)?;
    let size = path.metadata()?.len();
    println!("Peak memory on a demo of {:.2} GiB:", size as f64 / (1u64 << 30) as f64);
    for (state, len, exit_code) in [("sealed", size, 0), ("unfinished", size - 1, 3)] {
        fs::File::options().write(true).open(&path)?.set_len(len)?;
        for (line, code) in [("verify", exit_code), ("cat", 0), ("cat --json", 0)] {
            println!(
                "  {line:10} {state:10} {}",
                measure(&command, folder.path(), &format!("{line} large.reel"), code)?
            );
        }
    }
    Ok(())
}
