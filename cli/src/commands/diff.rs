//! `tickreel diff`

mod compare;

use std::path::{Path, PathBuf};

use serde::Serialize;
use tickreel_player::{ChannelFilter, Record, Timecode};

use self::compare::{Difference, Kind, Side, first_difference};
use crate::{
    console, describe,
    failure::{Exit, Failure},
    json,
    open::Scope,
};

/// A record's text is cut here. `cat` has all of it.
const SHOWN_CHARS: usize = 400;

#[derive(clap::Args)]
#[command(after_help = "Exit codes:
  0  they have the same records
  1  they differ, or one is damaged
  2  bad usage, or a file that is unreadable or no demo")]
pub struct Args {
    /// A demo, and with it the parts that follow it
    #[arg(value_parser = crate::url::parser())]
    a: PathBuf,
    /// The one to compare it with
    #[arg(value_parser = crate::url::parser())]
    b: PathBuf,
    #[command(flatten)]
    scope: Scope,
    /// Only this channel; may repeat
    #[arg(long, value_name = "C")]
    channel: Vec<String>,
    /// Write one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    same: bool,
    tick: Option<u64>,
    channel: Option<&'a str>,
    kind: Option<&'static str>,
    keyframe: bool,
    a: Option<String>,
    b: Option<String>,
    records_same: u64,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let filter = if args.channel.is_empty() { ChannelFilter::all() } else { ChannelFilter::only(&args.channel) };
    let (a, b) = (args.scope.open(&args.a, None)?.0, args.scope.open(&args.b, None)?.0);
    let mut sides = [
        Side::new(&args.a, a.as_ref(), &filter, &args.channel),
        Side::new(&args.b, b.as_ref(), &filter, &args.channel),
    ];
    let (records, difference) = first_difference(&mut sides)?;
    if difference.is_none() {
        for name in args.channel.iter().filter(|name| sides.iter().all(|side| side.unseen.contains(name.as_str()))) {
            console::warn(format_args!("the channel \"{name}\" is in neither demo"));
        }
    }

    if args.json {
        let shown = |side: usize| difference.as_ref()?.records[side].as_ref().map(shown);
        let first = difference.as_ref().map(Difference::record);
        let report = Report {
            same: difference.is_none(),
            tick: first.map(Record::tick),
            channel: first.map(|record| record.channel().name()),
            kind: difference.as_ref().map(|difference| difference.kind.name()),
            keyframe: first.is_some_and(Record::is_keyframe),
            a: shown(0),
            b: shown(1),
            records_same: records,
        };
        console::print(|out| json::write_line(out, &report))?;
    } else if let Some(difference) = &difference {
        let demo = if difference.records[0].is_some() { &a } else { &b };
        let time = demo.as_ref().map(|demo| demo.time_of(difference.record().tick())).unwrap_or_default();
        console::print_lines(&lines(difference, Timecode::new(time), [&args.a, &args.b]))?;
    } else {
        console::print_lines(&[format!("the same {records} record(s)")])?;
    }
    Ok(if difference.is_some() { Exit::Rejected } else { Exit::Success })
}

fn lines(difference: &Difference, time: Timecode, paths: [&Path; 2]) -> Vec<String> {
    let first = difference.record();
    let what = match (difference.kind, &difference.records) {
        (Kind::Payload, [Some(a), Some(b)]) => {
            let same = a.payload().iter().zip(b.payload()).take_while(|(a, b)| a == b).count();
            format!("the payloads differ from byte {same} on")
        }
        (Kind::OnlyInA, _) => "only A has this".into(),
        (Kind::OnlyInB, _) => "only B has this".into(),
        _ => "its records come in another order among the tick's".into(),
    };
    let place = if first.is_keyframe() { " of the keyframe" } else { "" };
    let (tick, channel) = (first.tick(), first.channel().name());
    let mut lines =
        vec![format!("they differ at tick {tick} ({time:.2}), on the channel \"{channel}\"{place}: {what}")];
    for ((label, path), record) in ["A", "B"].into_iter().zip(paths).zip(&difference.records) {
        let record = record.as_ref().map(|record| format!("{} | {}", record.channel().name(), shown(record)));
        describe::field(&mut lines, label, [path.display().to_string()].into_iter().chain(record));
    }
    lines
}

fn shown(record: &Record) -> String {
    let text = record.readable();
    text.char_indices().nth(SHOWN_CHARS).map(|(end, _)| format!("{}...", &text[..end])).unwrap_or(text)
}
