//! Bytes on the disk.

use tickreel_player::Demo;
use tickreel_suite::Trace;

use crate::{
    Outcome,
    contender::{Contender, Setup},
    input::{self, Input, Kind},
    report::{Figures, Goal, Report, Series, Table, Unit, grouped, times},
};

pub fn run(inputs: &[Input], report: &mut Report) -> Outcome {
    let table = Table::begin(
        "Size",
        "Bytes of the finished file. Each tickreel file is read back and compared with its input.",
        ["Input", "Payload", "tickreel", "MCAP", "MCAP lean", "Plain", "MCAP ÷ tickreel", "tickreel ÷ Plain"],
    );
    let [mut smaller, mut smaller_than_lean, mut over_plain, mut keyframes] = <[Figures; 4]>::default();
    for input in inputs {
        let ours = checked_size(&input.trace)?;
        let size = |contender: Contender| contender.file(&input.trace).map(|file| file.len() as f64);
        let (mcap, lean) = (size(Contender::Mcap(Setup::Default))?, size(Contender::Mcap(Setup::Lean))?);
        let plain = size(Contender::Plain)?;
        let sizes = [input.payload_bytes() as f64, ours, mcap, lean, plain].map(grouped);
        table.row(input.name(), sizes.into_iter().chain([smaller.add(input, mcap / ours), ours / plain].map(times)));
        smaller_than_lean.add(input, lean / ours);
        if input.kind == Kind::Incompressible {
            over_plain.add(input, ours / plain);
        } else if input.kind == Kind::LargeKeyframes {
            keyframes.add(input, later_keyframe_bytes(&input.trace, ours)?);
        }
    }
    report.mean_target("Size: MCAP ÷ tickreel", Goal::AtLeast(3.0), &smaller);
    report.mean_target("Size: MCAP lean ÷ tickreel", Goal::None, &smaller_than_lean);
    report.worst_target("Size of incompressible data: tickreel ÷ Plain", Goal::AtMost(1.02), Unit::Times, &over_plain);
    report.worst_target("A 400 KB keyframe after the first", Goal::Under(10_000.0), Unit::Bytes, &keyframes);
    report.series.push(Series { title: "Smaller file", figures: smaller });
    Ok(())
}

fn checked_size(trace: &Trace) -> Outcome<f64> {
    let file = Contender::TickreelBlocking.file(trace)?;
    let size = file.len() as f64;
    let read = input::read_back(&Demo::from_source(file)?, &trace.name, trace.channels.clone())?;
    if read.entries != trace.entries {
        return Err(format!("{} does not read back as it was recorded", trace.name).into());
    }
    Ok(size)
}

/// What the file loses when every keyframe but the first is left out, for each of them.
fn later_keyframe_bytes(trace: &Trace, size: f64) -> Outcome<f64> {
    let ticks = input::ticks(trace);
    let keyframes: Vec<u64> = ticks.iter().filter(|tick| !tick.keyframe.is_empty()).map(|tick| tick.number).collect();
    let mut first_only = trace.clone();
    first_only.entries.retain(|entry| !entry.keyframe || entry.tick == keyframes[0]);
    Ok((size - checked_size(&first_only)?) / (keyframes.len() - 1) as f64)
}
