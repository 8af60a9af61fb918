//! `tickreel info`

mod as_json;
mod as_text;

use std::{collections::HashMap, path::PathBuf, time::SystemTime};

use tickreel_player::{ChannelSpec, Demo, Entry, Error, Mark, limits};

use crate::{
    console,
    failure::{Exit, Failure},
    open::Scope,
    roster::Maps,
};

/// Only public marks are bounded by the format, so `--json` reads the demo again for any beyond these.
const MARKS_KEPT_MAX: usize = 4096;

#[derive(clap::Args)]
pub struct Args {
    /// The demo, and with it the parts that follow it
    #[arg(value_parser = crate::url::parser())]
    file: PathBuf,
    #[command(flatten)]
    scope: Scope,
    /// Write one JSON object
    #[arg(long)]
    json: bool,
}

/// What reading a demo through found.
#[derive(Default)]
struct Contents {
    /// Largest first.
    channels: Vec<(ChannelSpec, Usage)>,
    /// From the `map` channel; none if only the header names one.
    maps: Vec<String>,
    first_marks: Vec<Mark>,
    mark_count: u64,
    /// What ended the reading early.
    error: Option<Error>,
}

/// Keyframe parts count as records.
#[derive(Clone, Copy, Default)]
struct Usage {
    records: u64,
    bytes: u64,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let (demo, progress) = args.scope.open(&args.file, Some("reading"))?;
    let contents = demo.as_ref().map_or(Some(Contents::default()), Contents::read).ok_or_else(|| {
        let cause = format!("the demo is damaged: it has more than {} channels", limits::CHANNELS);
        Failure::new(Exit::Rejected, format_args!("{}: {cause}", args.file.display()))
    })?;
    drop(progress);
    if args.json {
        console::print(|out| as_json::write(out, demo.as_ref(), &contents))?;
    } else if let Some(demo) = &demo {
        console::print_lines(&as_text::lines(&args.file, demo, &contents))?;
    }
    contents.error.map_or(Ok(Exit::Success), |error| Err(Failure::demo(&args.file, &error)))
}

impl Contents {
    /// `None` if there are more channels than a recorder can make.
    fn read(demo: &Demo) -> Option<Self> {
        let mut contents = Self { error: demo.damage().cloned(), ..Self::default() };
        let mut channels: HashMap<ChannelSpec, Usage> = HashMap::new();
        let mut maps = Maps::new();
        for entry in demo.read() {
            match entry {
                Ok(Entry::Record(record)) => {
                    maps.see(&record);
                    let usage = channels.entry(record.channel().clone()).or_default();
                    usage.records += 1;
                    usage.bytes += record.payload().len() as u64;
                    if channels.len() > limits::CHANNELS {
                        return None;
                    }
                }
                Ok(Entry::Mark(mark)) => {
                    contents.mark_count += 1;
                    if contents.first_marks.len() < MARKS_KEPT_MAX {
                        contents.first_marks.push(mark);
                    }
                }
                Ok(_) => {}
                Err(error) => contents.error = Some(error),
            }
        }
        contents.maps = maps.into_list();
        contents.channels = channels.into_iter().collect();
        contents.channels.sort_by(|(a, a_usage), (b, b_usage)| {
            let by_name = (a.name(), a.encoding().name(), a.schema()).cmp(&(b.name(), b.encoding().name(), b.schema()));
            b_usage.bytes.cmp(&a_usage.bytes).then(by_name)
        });
        Some(contents)
    }
}

/// When the demo's first tick ran. For a clip that is later than its header says.
fn start_time(demo: &Demo) -> SystemTime {
    demo.ticks().and_then(|ticks| demo.wall_time_of(*ticks.start())).unwrap_or(demo.header().start_time())
}

/// A wall time in UTC. The player keeps stored times inside the calendar's range.
fn utc(time: SystemTime) -> jiff::Timestamp {
    time.try_into().unwrap_or(jiff::Timestamp::MAX)
}
