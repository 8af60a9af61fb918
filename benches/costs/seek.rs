//! Opening and seeking in a 10-hour demo beside a 1-hour one.

use std::{hint::black_box, path::Path, time::Instant};

use tickreel_player::{Demo, DemoPlayer, FileSource};
use tickreel_recorder::{Fsync, Header, Recorder, TickRate};
use tickreel_suite::{CountingSource, mix, noise};

use crate::{Outcome, percentile};

const HZ: u64 = 64;
const SEEKS: u64 = 2000;

fn record(path: &Path, hours: u64) -> Outcome {
    let builder = Recorder::builder(Header::new("bench", "none", TickRate::hz(HZ as u32)));
    let mut recorder = builder.file(path).file_bytes_max(None).fsync(Fsync::Seal).blocking(true).start()?;
    let world = recorder.channel("world")?;
    let mut state = noise(0, 160);
    for tick in 0..hours * 3600 * HZ {
        recorder.advance(tick, |keyframe| keyframe.put(world, noise(tick, 2048)));
        state[(tick % 10 * 16) as usize..][..16].copy_from_slice(&noise(tick, 16));
        state.chunks(40).for_each(|entity| recorder.record(world, entity));
    }
    recorder.finish().wait()?;
    Ok(())
}

pub fn run() -> Outcome {
    let folder = tempfile::tempdir()?;
    let mut players = Vec::new();
    println!("Opening a sealed demo:");
    for hours in [1, 10] {
        let path = folder.path().join(format!("{hours}.reel"));
        record(&path, hours)?;
        let size = path.metadata()?.len();
        let source = CountingSource::new(FileSource::open(&path)?);
        let start = Instant::now();
        let demo = Demo::from_source(source.clone())?;
        let millis = start.elapsed().as_secs_f64() * 1e3;
        let reads = source.take_reads();
        let bytes: u64 = reads.iter().map(|read| read.end - read.start).sum();
        println!("  {hours:2} h, {size} bytes: {} reads of {bytes} bytes in all, {millis:.2} ms", reads.len());
        players.push((DemoPlayer::new(demo), hours * 3600 * HZ, Vec::new()));
    }
    // In turns, so that both meet the same noise.
    for number in 0..SEEKS {
        for (player, ticks, millis) in &mut players {
            let start = Instant::now();
            player.seek(mix(number) % *ticks);
            while let Some(event) = player.next_event()? {
                black_box(event);
            }
            millis.push(start.elapsed().as_secs_f64() * 1e3);
        }
    }
    println!("{SEEKS} random seeks in each:");
    for (name, share) in [("p50", 0.5), ("p99", 0.99)] {
        let [short, long] = [0, 1].map(|demo| percentile(&mut players[demo].2, share));
        println!("  {name}: {short:.3} ms in 1 h, {long:.3} ms in 10 h, ratio {:.2}", long / short);
    }
    Ok(())
}
