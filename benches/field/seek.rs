//! Getting every record from the last keyframe through a random tick.

use mcap::sans_io::IndexedReaderOptions;
use tickreel_player::{Demo, DemoPlayer, PlaybackEvent};
use tickreel_suite::{Trace, mix};

use crate::{
    Outcome,
    input::Input,
    measure::{percentile, timed},
    readers::{self, Files, Tally},
    report::{Figures, Goal, Report, Table, Unit, times},
};

const SEEKS: usize = 1000;

#[derive(Clone, Copy)]
struct Seek {
    keyframe: u64,
    target: u64,
}

pub fn run(inputs: &[Input], report: &mut Report) -> Outcome {
    let method = format!(
        "Milliseconds for each of {SEEKS} seeks in an open file in memory, p50 / p99, touching every payload from the \
         keyframe through the target. No seek starts from the same keyframe as the one before, so nothing decoded is \
         of use again. MCAP's indexed reader is told the keyframe's time, and checks no CRC."
    );
    let table = Table::begin("Seek", &method, ["Input", "tickreel", "MCAP", "MCAP lean", "p99 ÷ the quicker MCAP"]);
    let mut slower = Figures::default();
    for input in inputs {
        let seeks = choose(&input.trace);
        if seeks.len() < SEEKS {
            continue;
        }
        let millis = time_seeks(&input.trace, &seeks).map_err(|error| format!("{}: {error}", input.name()))?;
        let [p50, p99] = [0.5, 0.99]
            .map(|share| millis.each_ref().map(|millis| percentile(millis.iter().copied(), share).unwrap_or_default()));
        let ratio = times(slower.add(input, p99[0] / p99[1].min(p99[2])));
        table.row(input.name(), p50.iter().zip(p99).map(|(p50, p99)| format!("{p50:.3} / {p99:.3}")).chain([ratio]));
    }
    report.worst_target("Seek p99: tickreel ÷ MCAP", Goal::AtMost(1.0), Unit::Times, &slower);
    Ok(())
}

/// The same targets on every run; fewer than `SEEKS` if the trace has too few keyframes to seek between.
fn choose(trace: &Trace) -> Vec<Seek> {
    let keyframes: Vec<u64> = trace.entries.iter().filter(|entry| entry.keyframe).map(|entry| entry.tick).collect();
    let (Some(first), Some(last)) = (keyframes.first(), trace.entries.last()) else { return Vec::new() };
    let candidates = (0..20 * SEEKS as u64).map(|number| {
        let target = first + mix(number) % (last.tick - first + 1);
        Seek { keyframe: keyframes[keyframes.partition_point(|tick| *tick <= target) - 1], target }
    });
    let mut seeks: Vec<Seek> = candidates.collect();
    // The player would play on to a tick that is just ahead, and not start from its keyframe.
    let near = 2 * u64::from(trace.tick_rate);
    seeks.dedup_by(|next, before| next.keyframe == before.keyframe || next.target.abs_diff(before.target) <= near);
    seeks.truncate(SEEKS);
    seeks
}

/// For tickreel, MCAP and lean MCAP, which take turns so that all meet the same noise.
fn time_seeks(trace: &Trace, seeks: &[Seek]) -> Outcome<[Vec<f64>; 3]> {
    let files = Files::record(trace)?;
    let mut player = DemoPlayer::new(Demo::from_source(files.reel.clone())?);
    let mcaps =
        [(&files.mcap, readers::mcap_summary(&files.mcap)?), (&files.lean, readers::mcap_summary(&files.lean)?)];
    let mut millis = <[Vec<f64>; 3]>::default();
    for seek in seeks {
        let (seconds, ours) = timed(|| seek_reel(&mut player, seek.target))?;
        millis[0].push(seconds * 1e3);
        for ((file, summary), millis) in mcaps.iter().zip(&mut millis[1..]) {
            let range = IndexedReaderOptions::new().starting_at(seek.keyframe).ending_at(seek.target);
            let (seconds, theirs) = timed(|| readers::mcap_indexed(file, summary, range))?;
            ours.check(theirs)?;
            millis.push(seconds * 1e3);
        }
    }
    Ok(millis)
}

fn seek_reel(player: &mut DemoPlayer, target: u64) -> Outcome<Tally> {
    let mut tally = Tally::default();
    player.seek(target);
    loop {
        match player.next_event()?.ok_or("a seek did not arrive")? {
            PlaybackEvent::Record(record) => tally.touch(record.payload()),
            PlaybackEvent::Seeked { .. } => return Ok(tally),
            _ => {}
        }
    }
}
