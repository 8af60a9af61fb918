//! `tickreel diff`

use std::path::{Path, PathBuf};

use tickreel_player::Timecode;
use tickreel_review::{
    diff::{self, Difference},
    json,
};

use crate::{
    console,
    failure::{Exit, Failure},
    layout::field,
    open::Scope,
};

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

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let paths = [&*args.a, &*args.b];
    let (a, b) = (args.scope.open(&args.a, None)?.0, args.scope.open(&args.b, None)?.0);
    let comparison = diff::compare([a.as_ref(), b.as_ref()], &args.channel)
        .map_err(|(side, error)| Failure::demo(paths[side], &error))?;
    if comparison.difference.is_none() {
        for name in &comparison.unseen_channels {
            console::warn(format_args!("the channel \"{name}\" is in neither demo"));
        }
    }
    if args.json {
        console::print_json(&json::diff(&comparison))?;
    } else if let Some(difference) = &comparison.difference {
        let demo = if difference.records[0].is_some() { &a } else { &b };
        let time = demo.as_ref().map(|demo| demo.time_of(difference.record().tick())).unwrap_or_default();
        console::print_lines(&lines(difference, Timecode::new(time), paths))?;
    } else {
        console::print_lines(&[format!("the same {} record(s)", comparison.records_same)])?;
    }
    Ok(if comparison.difference.is_some() { Exit::Rejected } else { Exit::Success })
}

fn lines(difference: &Difference, time: Timecode, paths: [&Path; 2]) -> Vec<String> {
    let first = difference.record();
    let place = if first.is_keyframe() { " of the keyframe" } else { "" };
    let (tick, channel, what) = (first.tick(), first.channel().name(), difference.explanation());
    let mut lines =
        vec![format!("they differ at tick {tick} ({time:.2}), on the channel \"{channel}\"{place}: {what}")];
    for ((label, path), record) in ["A", "B"].into_iter().zip(paths).zip(&difference.records) {
        let record = record.as_ref().map(|record| format!("{} | {}", record.channel().name(), diff::excerpt(record)));
        field(&mut lines, label, [path.display().to_string()].into_iter().chain(record));
    }
    lines
}
