//! The time that recording takes from the game's own thread.

use std::{
    hint::{black_box, spin_loop},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant, SystemTime},
};

use crate::{
    Outcome,
    contender::{Contender, Recording, Reel, Setup},
    input::{self, Input, Tick},
    measure::{least, percentile},
    report::{Figures, Goal, Report, Table, Unit, times},
};

/// A short match is played more than once, since one burst of noise would cover all of it.
const TICKS_WANTED: usize = 30_000;
const ROUNDS_MAX: usize = 3;
const COUNT: usize = 8;
const CONTENDERS: [Contender; COUNT] = [
    Contender::Tickreel,
    Contender::Memcpy,
    Contender::Mcap(Setup::Default),
    Contender::Mcap(Setup::Lean),
    Contender::Mcap(Setup::Tuned),
    Contender::McapBehindChannel(Setup::Default),
    Contender::McapBehindChannel(Setup::Lean),
    Contender::Plain,
];
const CACHE_LINE_BYTES: usize = 64;

pub fn run(inputs: &[Input], report: &mut Report) -> Outcome {
    let timer = timer_micros();
    let method = format!(
        "Microseconds for one tick and its records, p50 / p99. The p50 is over the ticks on which tickreel closes no \
         chunk, and the p99 over all. Every figure includes {timer:.3} µs of timer. Between ticks the thread spins for \
         the same pause whoever records, and then reads the next payloads, as if it had just made them. \
         Short matches are the best of up to {ROUNDS_MAX} rounds."
    );
    let columns = ["Input".into(), "Pause".into()].into_iter().chain(CONTENDERS.map(Contender::name));
    let ratios = ["p50 ÷ memcpy", "p99 ÷ MCAP", "p99 ÷ channel"].map(String::from);
    let table = Table::begin("Tick thread", &method, columns.chain(ratios));
    let [mut floor, mut floor_net, mut inline, mut best_inline, mut channel] = <[Figures; 5]>::default();
    for input in inputs {
        let ticks = input::ticks(&input.trace);
        let pause = pause(input, &ticks);
        let (p50, p99) = percentiles(input, &ticks, pause).map_err(|error| format!("{}: {error}", input.name()))?;
        let over_floor = p50[0].zip(p50[1]).map(|(ours, memcpy)| {
            // With a quicker copy, the difference would be all rounding.
            if memcpy >= 2.0 * timer {
                floor_net.add(input, (ours - timer) / (memcpy - timer));
            }
            floor.add(input, ours / memcpy)
        });
        let [ours, _memcpy, default, lean, tuned, channels @ .., _plain] = p99;
        best_inline.add(input, ours / least(&[default, lean, tuned]));
        let ratios =
            [over_floor, Some(inline.add(input, ours / default)), Some(channel.add(input, ours / least(&channels)))];
        let cells = p50.iter().zip(p99).map(|(p50, p99)| format!("{} / {}", p50.map_or("–".into(), show), show(p99)));
        let ratios = ratios.map(|ratio| ratio.map_or("–".into(), times));
        table.row(input.name(), [pause.as_micros().to_string()].into_iter().chain(cells).chain(ratios));
    }
    for (name, goal, figures) in [
        ("Tick p50: tickreel ÷ memcpy", Goal::AtMost(4.0), floor),
        ("Tick p50: the same less the timer, where the copy outlasts it", Goal::None, floor_net),
        ("Tick p99: tickreel ÷ inline MCAP", Goal::AtMost(0.1), inline),
        ("Tick p99: tickreel ÷ inline MCAP's quickest setup", Goal::None, best_inline),
        ("Tick p99: tickreel ÷ the quicker MCAP behind a channel", Goal::AtMost(1.0), channel),
    ] {
        report.worst_target(name, goal, Unit::Times, &figures);
    }
    Ok(())
}

/// Each contender's least p50 and p99 over some rounds. There is no p50 if every tick closes a chunk.
fn percentiles(input: &Input, ticks: &[Tick], pause: Duration) -> Outcome<([Option<f64>; COUNT], [f64; COUNT])> {
    let closes = closing_ticks(input, ticks)?;
    let (mut p50, mut p99) = ([None; COUNT], [f64::INFINITY; COUNT]);
    for _ in 0..TICKS_WANTED.div_ceil(ticks.len()).min(ROUNDS_MAX) {
        for ((contender, p50), p99) in CONTENDERS.iter().zip(&mut p50).zip(&mut p99) {
            let micros = time_ticks(&mut *contender.start(&input.trace)?, ticks, pause)?;
            let quiet = micros.iter().zip(&closes).filter(|(_, closes)| !**closes).map(|(micros, _)| *micros);
            *p50 = percentile(quiet, 0.5).into_iter().chain(*p50).reduce(f64::min);
            *p99 = p99.min(percentile(micros, 0.99).ok_or("no ticks")?);
        }
    }
    Ok((p50, p99))
}

fn show(micros: f64) -> String {
    let decimals = [1.0, 10.0, 100.0].iter().filter(|bound| micros < **bound).count();
    format!("{micros:.decimals$}")
}

/// The median time of nothing.
fn timer_micros() -> f64 {
    percentile((0..10_000).map(|_| Instant::now().elapsed().as_secs_f64() * 1e6), 0.5).unwrap_or_default()
}

/// Stands for the rest of a tick. It allows a background thread 500 µs a chunk, 2 µs a record and 25 MB/s, which is
/// a few times what any needs, and is still far quicker than real time.
fn pause(input: &Input, ticks: &[Tick]) -> Duration {
    let chunks = ticks.iter().filter(|tick| tick.begins_second).count();
    let nanos = 500_000 * chunks + 2000 * input.trace.entries.len() + 40 * input.payload_bytes();
    Duration::from_micros(20 + (nanos / ticks.len() / 1000) as u64)
}

/// Whether tickreel closes a chunk on each tick, from a run of its own: it reads its clock whenever it opens one.
fn closing_ticks(input: &Input, ticks: &[Tick]) -> Outcome<Vec<bool>> {
    let asked = Arc::new(AtomicBool::new(false));
    let flag = asked.clone();
    let builder = input.trace.recorder().clock(move || {
        flag.store(true, Relaxed);
        SystemTime::now()
    });
    let mut reel = Reel::in_memory(builder, &input.trace)?;
    let closes = ticks.iter().map(|tick| reel.tick(tick).map(|()| asked.swap(false, Relaxed))).collect();
    reel.finish()?;
    closes
}

fn time_ticks(recording: &mut dyn Recording, ticks: &[Tick], pause: Duration) -> Outcome<Vec<f64>> {
    let mut micros = Vec::with_capacity(ticks.len());
    for tick in ticks {
        // Cold payloads would add the same cache misses to everyone, and hide the distance from the floor.
        for entry in tick.entries {
            let lines = entry.payload.iter().step_by(CACHE_LINE_BYTES).chain(entry.payload.last());
            black_box(lines.fold(entry.channel as u8, |all, byte| all ^ byte));
        }
        let start = Instant::now();
        let result = recording.tick(tick);
        let end = Instant::now();
        result?;
        micros.push((end - start).as_secs_f64() * 1e6);
        while end.elapsed() < pause {
            spin_loop();
        }
    }
    recording.finish()?;
    Ok(micros)
}
