//! The CPU time of all threads to record a match.

use crate::{
    Outcome,
    contender::{Contender, Setup},
    input::{self, Input},
    measure::{best_of, cpu_seconds, least},
    report::{Figures, Goal, Report, Series, Table, times},
};

const RUNS: usize = 5;
const CONTENDERS: [Contender; 8] = [
    Contender::TickreelBlocking,
    Contender::Mcap(Setup::Default),
    Contender::Mcap(Setup::Lean),
    Contender::Mcap(Setup::Tuned),
    Contender::McapBehindChannel(Setup::Default),
    Contender::McapBehindChannel(Setup::Lean),
    Contender::Plain,
    Contender::Memcpy,
];

pub fn run(inputs: &[Input], report: &mut Report) -> Outcome {
    let method = format!(
        "Milliseconds of process CPU time, all threads, from start to finished file in memory; best of {RUNS}. \
         \"Tuned\" is lean without zstd's worker threads."
    );
    let columns = ["Input".into()].into_iter().chain(CONTENDERS.map(Contender::name));
    let table = Table::begin("CPU to record", &method, columns.chain(["MCAP ÷ tickreel".into()]));
    let [mut faster, mut faster_than_best] = <[Figures; 2]>::default();
    for input in inputs {
        let ticks = input::ticks(&input.trace);
        let seconds = best_of(RUNS, &CONTENDERS, |contender| {
            let start = cpu_seconds();
            let _recording = contender.record(&input.trace, &ticks)?;
            Ok(cpu_seconds() - start)
        })?;
        let [ours, mcaps @ .., _plain, _memcpy] = seconds;
        let ratio = times(faster.add(input, mcaps[0] / ours));
        faster_than_best.add(input, least(&mcaps) / ours);
        table.row(input.name(), seconds.iter().map(|seconds| format!("{:.1}", seconds * 1e3)).chain([ratio]));
    }
    report.mean_target("CPU to record: MCAP ÷ tickreel", Goal::AtLeast(1.5), &faster);
    report.mean_target("CPU to record: MCAP's cheapest setup ÷ tickreel", Goal::None, &faster_than_best);
    report.series.push(Series { title: "Less CPU to record", figures: faster });
    Ok(())
}
