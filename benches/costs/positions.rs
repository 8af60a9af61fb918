//! What positions cost: their size beside the same values as JSON records, and the time to record and to read them.

use std::{hint::black_box, time::Instant};

use tickreel_player::Demo;
use tickreel_recorder::{ChannelId, ChannelSpec, Header, Position, Recorder, TickRate};
use tickreel_suite::{
    Memory,
    moves::{self, Crowd},
    traces,
};

use crate::{Outcome, percentile};

/// The most that positions may take, as a share of what they take as JSON.
const SHARE_MAX: f64 = 0.6;

type Ticks = [(u64, Vec<Position<'static>>)];

pub fn run() -> Outcome {
    let mut crowd = Crowd::new(64);
    let made_up = (0..120 * u64::from(moves::HZ)).map(|tick| (tick, crowd.step().collect())).collect();
    let mut matches = vec![("64 made-up players".to_owned(), moves::HZ, made_up)];
    let real =
        traces("positions of real matches").map(|trace| (trace.name.clone(), trace.tick_rate, moves::bodies(&trace)));
    matches.extend(real.filter(|(.., ticks)| !ticks.is_empty()));

    println!("Positions, as whole demos with the default settings:");
    let mut worst: f64 = 0.0;
    for (name, hz, ticks) in &matches {
        worst = worst.max(measure(name, *hz, ticks)?);
    }
    if worst > SHARE_MAX {
        return Err(format!("positions take {worst:.2} of what they take as JSON, over {SHARE_MAX}").into());
    }
    Ok(())
}

/// Prints one match's figures, and gives its size as a share of its size as JSON.
fn measure(name: &str, hz: u32, ticks: &Ticks) -> Result<f64, Box<dyn std::error::Error>> {
    let mut call_ns = Vec::new();
    let packed = record(hz, ChannelSpec::positions("positions"), |recorder, channel| {
        for (tick, positions) in ticks {
            recorder.advance_with(*tick, None);
            let start = Instant::now();
            recorder.record_positions(channel, positions.iter().cloned());
            call_ns.push(start.elapsed().as_nanos() as f64);
        }
    })?;
    let (packed_bytes, demo) = (packed.len(), Demo::from_source(packed)?);

    // The JSON has the values as they were read back, rounded to thousandths, which is its best case.
    let records = demo.records().collect::<Result<Vec<_>, _>>()?;
    let json = record(hz, ChannelSpec::json("positions").with_schema("tickreel.positions/1"), |recorder, channel| {
        for record in &records {
            recorder.advance_with(record.tick(), None);
            recorder.record(channel, record.positions_as_json().expect("these are positions"));
        }
    })?;

    let (start, mut count) = (Instant::now(), 0);
    for record in demo.records() {
        count += record?.positions().ok_or("positions cannot be read")?.map(black_box).count();
    }
    let read_ns = start.elapsed().as_nanos() as f64 / count as f64;
    assert_eq!(count, ticks.iter().map(|(_, positions)| positions.len()).sum::<usize>());

    let share = packed_bytes as f64 / json.len() as f64;
    println!(
        "  {name:18} {count:7} positions: {packed_bytes:8} bytes ({:.1} each), as JSON {:8}, share {share:.2}; \
         recording {:.1} µs a tick (p50), reading {read_ns:.0} ns each",
        packed_bytes as f64 / count as f64,
        json.len(),
        percentile(&mut call_ns, 0.5) / 1000.0,
    );
    Ok(share)
}

fn record(
    hz: u32,
    spec: ChannelSpec,
    play: impl FnOnce(&mut Recorder, ChannelId),
) -> Result<Vec<u8>, tickreel_recorder::Error> {
    let memory = Memory::default();
    let builder = Recorder::builder(Header::new("bench", "none", TickRate::hz(hz))).blocking(true);
    let mut recorder = builder.storage(memory.clone()).file("bench.reel").start()?;
    let channel = recorder.channel(spec)?;
    play(&mut recorder, channel);
    recorder.finish().wait()?;
    Ok(memory.bytes("bench.reel"))
}
