//! Opening a file and reading all of it, or one small channel.

use mcap::sans_io::IndexedReaderOptions;
use tickreel_player::ChannelFilter;

use crate::{
    Outcome,
    contender::Contender,
    input::{Input, Kind},
    measure::{best_of, least, timed},
    readers::{self, Files, Tally},
    report::{Figures, Goal, Report, Series, Table, Unit, times},
};

const RUNS: usize = 7;
/// The snapshot-heavy input's small channel.
const SMALL_CHANNEL: &str = "chat";

/// A way to read, and what it must see.
type Way<'a> = (&'a dyn Fn() -> Outcome<Tally>, Tally);

pub fn run(inputs: &[Input], report: &mut Report) -> Outcome {
    everything(inputs, report)?;
    one_channel(inputs, report)
}

fn everything(inputs: &[Input], report: &mut Report) -> Outcome {
    let method = format!(
        "Milliseconds to open a file in memory and touch every payload; best of {RUNS}. Each of MCAP's readers is \
         given the quicker of its default and lean files, and the ratio is to the quickest reader. tickreel checks \
         its hashes; of the others only the CRC column checks anything."
    );
    let mcap_columns = ["MCAP indexed", "MCAP linear", "MCAP linear, CRC", "MCAP MessageStream"];
    let columns = ["Input", "tickreel"].into_iter().chain(mcap_columns).chain(["Plain", "MCAP ÷ tickreel"]);
    let table = Table::begin("Reading everything", &method, columns);
    let [mut faster, mut faster_than_checked, mut faster_than_stream] = <[Figures; 3]>::default();
    for input in inputs {
        let (files, plain_file) = (Files::record(&input.trace)?, Contender::Plain.file(&input.trace)?);
        let all = Tally::of(&input.trace.entries);
        let [ours, plain, mcaps @ ..] = race([
            (&|| readers::reel(&files.reel, ChannelFilter::all()), all),
            (&|| readers::plain(&plain_file), all),
            (&|| open_indexed(&files.mcap, IndexedReaderOptions::new()), all),
            (&|| open_indexed(&files.lean, IndexedReaderOptions::new()), all),
            (&|| readers::mcap_linear(&files.mcap, false), all),
            (&|| readers::mcap_linear(&files.lean, false), all),
            (&|| readers::mcap_linear(&files.mcap, true), all),
            (&|| readers::mcap_linear(&files.lean, true), all),
            (&|| readers::mcap_stream(&files.mcap), all),
            (&|| readers::mcap_stream(&files.lean), all),
        ])?;
        let [indexed, linear, checked, stream] = [0, 2, 4, 6].map(|first| least(&mcaps[first..][..2]));
        let ratio = times(faster.add(input, least(&mcaps) / ours));
        faster_than_checked.add(input, checked / ours);
        faster_than_stream.add(input, stream / ours);
        table.row(input.name(), [ours, indexed, linear, checked, stream, plain].map(millis).into_iter().chain([ratio]));
    }
    report.mean_target("Reading everything: MCAP's quickest ÷ tickreel", Goal::AtLeast(3.0), &faster);
    report.mean_target("Reading everything: MCAP checking CRCs ÷ tickreel", Goal::None, &faster_than_checked);
    report.mean_target("Reading everything: MCAP's MessageStream ÷ tickreel", Goal::None, &faster_than_stream);
    report.series.push(Series { title: "Faster to read", figures: faster });
    Ok(())
}

fn one_channel(inputs: &[Input], report: &mut Report) -> Outcome {
    let [mut than_all, mut than_mcap] = <[Figures; 2]>::default();
    for input in inputs.iter().filter(|input| input.kind == Kind::Snapshots) {
        let (trace, files) = (&input.trace, Files::record(&input.trace)?);
        let small = Tally::of(trace.entries.iter().filter(|entry| trace.channels[entry.channel] == SMALL_CHANNEL));
        let filter = || IndexedReaderOptions::new().include_topics([SMALL_CHANNEL]);
        let seconds = race([
            (&|| readers::reel(&files.reel, ChannelFilter::only([SMALL_CHANNEL])), small),
            (&|| readers::reel(&files.reel, ChannelFilter::all()), Tally::of(&trace.entries)),
            (&|| open_indexed(&files.mcap, filter()), small),
            (&|| open_indexed(&files.lean, filter()), small),
        ])?;
        let [ours, all, mcaps @ ..] = seconds;
        than_all.add(input, all / ours);
        than_mcap.add(input, least(&mcaps) / ours);
        let method = format!(
            "The same for `{SMALL_CHANNEL}` alone. MCAP's indexed reader skips the chunks without it, unless lean."
        );
        let columns = ["Input", "tickreel", "tickreel, everything", "MCAP", "MCAP lean"];
        Table::begin("Reading one small channel", &method, columns).row(input.name(), seconds.map(millis));
    }
    report.worst_target("One small channel: everything ÷ it", Goal::AtLeast(3.0), Unit::Times, &than_all);
    report.worst_target("One small channel: MCAP ÷ tickreel", Goal::AtLeast(1.0), Unit::Times, &than_mcap);
    Ok(())
}

fn open_indexed(file: &[u8], options: IndexedReaderOptions) -> Outcome<Tally> {
    readers::mcap_indexed(file, &readers::mcap_summary(file)?, options)
}

fn race<const N: usize>(ways: [Way; N]) -> Outcome<[f64; N]> {
    best_of(RUNS, &ways, |(read, expected)| {
        let (seconds, tally) = timed(read)?;
        tally.check(*expected).map(|()| seconds)
    })
}

fn millis(seconds: f64) -> String {
    format!("{:.2}", seconds * 1e3)
}
