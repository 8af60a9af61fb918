//! Cutting and redacting, beside hashing and copying as many bytes as the copy keeps.

use std::{
    fs::File,
    hint::black_box,
    io::{Read, Write},
    path::Path,
    time::Instant,
};

use sha2::{Digest, Sha256};
use tickreel_player::{Demo, Edit};
use tickreel_recorder::{ChannelSpec, Fsync, Header, Recorder, TickRate};
use tickreel_suite::noise;

use crate::{Outcome, percentile};

const HZ: u64 = 64;
const MINUTE: u64 = 60 * HZ;
const ROUNDS: usize = 5;

fn record(path: &Path, minutes: u64, tick_bytes: usize) -> Outcome {
    let builder = Recorder::builder(Header::new("bench", "none", TickRate::hz(HZ as u32)));
    let mut recorder = builder.file(path).file_bytes_max(None).fsync(Fsync::Seal).blocking(true).start()?;
    let world = recorder.channel("world")?;
    let voice = recorder.channel(ChannelSpec::bytes("voice").with_audience("staff"))?;
    for tick in 0..minutes * MINUTE {
        recorder.advance(tick, |keyframe| keyframe.put(world, noise(!tick, 4096)));
        recorder.record(world, noise(tick, tick_bytes));
        recorder.record(voice, noise(tick << 32, 16));
    }
    recorder.finish().wait()?;
    Ok(())
}

fn hash_and_copy(from: &Path, bytes: u64, to: &Path) -> Outcome {
    let (mut from, mut to) = (File::open(from)?.take(bytes), File::create(to)?);
    let (mut hasher, mut buffer) = (Sha256::new(), vec![0; 256 << 10]);
    while let len @ 1.. = from.read(&mut buffer)? {
        hasher.update(&buffer[..len]);
        to.write_all(&buffer[..len])?;
    }
    black_box(hasher.finalize());
    Ok(())
}

fn seconds(work: impl FnOnce() -> Outcome) -> Result<f64, Box<dyn std::error::Error>> {
    let start = Instant::now();
    work().map(|()| start.elapsed().as_secs_f64())
}

pub fn run() -> Outcome {
    let folder = tempfile::tempdir()?;
    let out = folder.path().join("copy.reel");
    println!(
        "Editing, as a multiple of hashing and copying the bytes kept (and all the original's), median of {ROUNDS}:"
    );
    for (minutes, tick_bytes) in [(6, 200), (60, 200), (60, 800)] {
        let path = folder.path().join(format!("{minutes}-{tick_bytes}.reel"));
        record(&path, minutes, tick_bytes)?;
        let size = path.metadata()?.len();
        println!("  {minutes} minutes of {tick_bytes} bytes a tick, {:.1} MB:", size as f64 / 1e6);
        for (name, edit) in [
            ("redact", Edit::new().redact()),
            ("cut to half", Edit::new().cut(0..=minutes * MINUTE / 2)),
            ("cut to 2 minutes", Edit::new().cut(2 * MINUTE..=4 * MINUTE)),
        ] {
            let copy = || Ok(edit.write(&Demo::open_file(&path)?, File::create(&out)?).map(drop)?);
            let heap = allocation_counter::measure(|| drop(copy())).bytes_max;
            let kept = out.metadata()?.len();
            let mut times: [Vec<f64>; 3] = Default::default();
            for _ in 0..ROUNDS {
                for (number, times) in times.iter_mut().enumerate() {
                    // Freeing the last copy's pages is not part of making the next.
                    std::fs::remove_file(&out)?;
                    times.push(seconds(|| {
                        if number == 0 { copy() } else { hash_and_copy(&path, [kept, size][number - 1], &out) }
                    })?);
                }
            }
            let [edit, of_kept, of_all] = times.map(|mut times| percentile(&mut times, 0.5));
            let (millis, kept, heap) = (edit * 1e3, kept as f64 / 1e6, heap as f64 / 1e6);
            println!(
                "    {name:17} {millis:5.0} ms, {:5.2}x ({:.2}x); keeps {kept:.1} MB; peak heap {heap:.2} MB",
                edit / of_kept,
                edit / of_all
            );
        }
    }
    Ok(())
}
