//! `tickreel cat`

mod grep;

use std::{
    collections::BTreeSet,
    io::{self, IsTerminal, Write},
    path::PathBuf,
};

use regex::bytes::Regex;
use tickreel_player::{Audience, ChannelFilter, Demo, Entry, Timecode, printable};

use crate::{
    console, describe,
    failure::{Exit, Failure},
    jsonl::LineWriter,
    open::Scope,
    range::Range,
};

#[derive(clap::Args)]
pub struct Args {
    /// The demo, and with it the parts that follow it
    file: PathBuf,
    #[command(flatten)]
    scope: Scope,
    /// Only this channel, and no marks; may repeat
    #[arg(long, value_name = "C")]
    channel: Vec<String>,
    #[command(flatten)]
    range: Range,
    /// Only what has a match in its decoded value
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    grep: Option<Regex>,
    /// Write the JSON Lines that `tickreel record` reads
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    // Behind a pipe there may be a pager or `grep` that writes to the same terminal.
    let (demo, _progress) = args.scope.open(&args.file, console::file_size(io::stdout()).map(|_| "reading"))?;
    let Some(demo) = demo else { return Ok(Exit::Success) };
    let ticks = args.range.ticks(&demo)?;
    let filter = if args.channel.is_empty() { ChannelFilter::all() } else { ChannelFilter::only(&args.channel) };
    let extent = demo.ticks().filter(|_| args.is_unfiltered());
    let mut json = args.json.then(|| LineWriter::new(extent, io::stdout().is_terminal()));
    let mut unseen: BTreeSet<&str> = args.channel.iter().map(String::as_str).collect();
    let mut out = console::stdout();

    for entry in demo.read().ticks(ticks).channels(filter) {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => return out.flush().map_err(Failure::stdout).and(Err(Failure::demo(&args.file, &error))),
        };
        if let Entry::Record(record) = &entry {
            unseen.remove(record.channel().name());
        }
        match &mut json {
            _ if !args.wants(&entry) => Ok(()),
            Some(json) => json.entry(&mut out, &entry),
            None => write_readable(&mut out, &demo, &entry),
        }
        .map_err(Failure::stdout)?;
    }
    json.map_or(Ok(()), |mut json| json.finish(&mut out)).and_then(|()| out.flush()).map_err(Failure::stdout)?;

    let place = if args.range.is_given() { "these ticks" } else { "the demo" };
    for name in unseen {
        console::warn(format_args!("{}: the channel \"{name}\" never appeared in {place}", args.file.display()));
    }
    demo.damage().map_or(Ok(Exit::Success), |damage| Err(Failure::demo(&args.file, damage)))
}

impl Args {
    fn is_unfiltered(&self) -> bool {
        self.channel.is_empty() && !self.range.is_given() && self.grep.is_none()
    }

    fn wants(&self, entry: &Entry) -> bool {
        let pattern = self.grep.as_ref();
        match entry {
            Entry::Record(record) => pattern.is_none_or(|pattern| grep::record(pattern, record)),
            Entry::Mark(mark) => self.channel.is_empty() && pattern.is_none_or(|pattern| grep::mark(pattern, mark)),
            // What was lost in a gap might have passed any filter.
            _ => true,
        }
    }
}

fn write_readable(out: &mut impl Write, demo: &Demo, entry: &Entry) -> io::Result<()> {
    let start = |out: &mut dyn Write, tick: u64, name: &str, audience: &Audience| {
        write!(out, "{:>9.3} {tick:>7}  {:<12} ", Timecode::new(demo.time_of(tick)), printable(name))?;
        if audience.is_public() { Ok(()) } else { write!(out, "[audience {}] ", printable(audience.label())) }
    };
    match entry {
        Entry::Record(record) => {
            start(out, record.tick(), record.channel().name(), record.channel().audience())?;
            let label = match (record.is_reset(), record.is_keyframe()) {
                (true, _) => "[reset keyframe] ",
                (_, true) => "[keyframe] ",
                _ => "",
            };
            // After the bar comes only the payload, so that a player cannot type something that passes for a label.
            writeln!(out, "{label}| {}", record.readable())
        }
        Entry::Mark(mark) => {
            start(out, mark.tick(), "[mark]", mark.audience())?;
            writeln!(out, "| {}", printable(&describe::mark(mark)))
        }
        Entry::Gap(gap) => {
            start(out, *gap.ticks().start(), "[gap]", &Audience::PUBLIC)?;
            writeln!(out, "| {}", describe::gap(gap))
        }
        _ => Ok(()),
    }
}
