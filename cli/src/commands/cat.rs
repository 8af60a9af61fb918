//! `tickreel cat`

use std::{
    collections::BTreeSet,
    io::{self, IsTerminal, Write},
    path::PathBuf,
};

use clap::builder::NonEmptyStringValueParser;
use regex::bytes::Regex;
use tickreel_player::{Audience, ChannelFilter, Demo, Entry, Timecode, printable};
use tickreel_review::{PlayerLines, grep, json::LineWriter, transcript, words};

use crate::{
    console,
    failure::{Exit, Failure},
    open::Scope,
    range::Range,
};

#[derive(clap::Args)]
pub struct Args {
    /// The demo, and with it the parts that follow it, or an export
    #[arg(value_parser = crate::url::parser())]
    file: PathBuf,
    #[command(flatten)]
    scope: Scope,
    /// Only this channel, and no marks; may repeat
    #[arg(long, value_name = "C")]
    channel: Vec<String>,
    #[command(flatten)]
    range: Range,
    /// Only what has a match in its decoded value; positions are searched only with --channel
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    grep: Option<Regex>,
    /// Only this player's joins, chat and events, and the marks about them
    #[arg(long, value_name = "NAME_OR_ID", allow_hyphen_values = true, value_parser = NonEmptyStringValueParser::new())]
    player: Option<String>,
    /// Keep printing while the demo is being recorded, until it is sealed or its writer has died
    #[arg(short, long)]
    follow: bool,
    /// Write the JSON Lines that `tickreel record` reads
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let (mut follower, mut _progress) = (None, None);
    let demo = if args.follow {
        follower = args.scope.follow(&args.file)?;
        // A time in the range counts from the first tick, so wait until there is one.
        while let Some(waiting) = follower.as_mut().filter(|it| it.demo().is_live() && it.demo().ticks().is_none()) {
            waiting.wait();
        }
        follower.as_ref().map(|follower| follower.demo().clone())
    } else {
        let demo;
        // The bar shows only when the output is a file: behind a pipe, a pager may write to the same terminal.
        (demo, _progress) = args.scope.open(&args.file, console::file_size(io::stdout()).map(|_| "reading"))?;
        demo
    };
    let Some(mut demo) = demo else { return Ok(Exit::Success) };
    let ticks = args.range.ticks(&demo)?;
    let player = args.player(&demo)?;
    let filter = if args.channel.is_empty() { ChannelFilter::all() } else { ChannelFilter::only(&args.channel) };
    let first_tick = demo.ticks().filter(|_| args.is_unfiltered()).map(|ticks| *ticks.start());
    let mut json = args.json.then(|| LineWriter::new(first_tick, io::stdout().is_terminal()));
    let mut unseen: BTreeSet<&str> = args.channel.iter().map(String::as_str).collect();
    let mut out = console::stdout();

    let (last_tick, mut reader) = (*ticks.end(), demo.read().ticks(ticks).channels(filter).with_withheld());
    loop {
        for entry in reader.by_ref() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => return out.flush().map_err(Failure::stdout).and(Err(Failure::demo(&args.file, &error))),
            };
            if let Entry::Record(record) = &entry {
                unseen.remove(record.channel().name());
            }
            // The line for the demo's last tick comes before what was cut off after that tick.
            if let (Entry::Withheld(withheld), Some(json)) = (&entry, &mut json)
                && let Some(last_tick) = args.last_tick_to_keep(&demo).filter(|last| last < withheld.ticks().start())
            {
                json.finish(&mut out, Some(last_tick)).map_err(Failure::stdout)?;
            }
            match &mut json {
                _ if !args.wants(&entry, player.as_ref()) => Ok(()),
                Some(json) => json.entry(&mut out, &entry),
                None => write_readable(&mut out, &demo, &entry),
            }
            .map_err(Failure::stdout)?;
        }
        let awaits_more = demo.is_live() && demo.ticks().is_none_or(|ticks| *ticks.end() < last_tick);
        let Some(follower) = follower.as_mut().filter(|_| awaits_more) else { break };
        out.flush().map_err(Failure::stdout)?;
        while !follower.wait() {}
        demo = follower.demo().clone();
        reader.extend(demo.clone()).map_err(|error| Failure::demo(&args.file, &error))?;
    }
    json.map_or(Ok(()), |mut json| json.finish(&mut out, args.last_tick_to_keep(&demo)))
        .and_then(|()| out.flush())
        .map_err(Failure::stdout)?;
    if args.follow && !demo.is_live() {
        args.scope.warn_at_end(&args.file, &demo);
    }

    let place = if args.range.is_given() { "these ticks" } else { "the demo" };
    for name in unseen {
        console::warn_of(&args.file, format_args!("the channel \"{name}\" never appeared in {place}"));
    }
    demo.damage().map_or(Ok(Exit::Success), |damage| Err(Failure::demo(&args.file, damage)))
}

impl Args {
    fn is_unfiltered(&self) -> bool {
        self.channel.is_empty() && !self.range.is_given() && self.grep.is_none() && self.player.is_none()
    }

    /// The demo's last tick, if `--json` is to preserve it with a `tick` line.
    fn last_tick_to_keep(&self, demo: &Demo) -> Option<u64> {
        demo.ticks().filter(|_| self.is_unfiltered()).map(|ticks| *ticks.end())
    }

    /// Finds the player that `--player` means, and says on standard error who that is.
    fn player(&self, demo: &Demo) -> Result<Option<PlayerLines>, Failure> {
        let Some(wanted) = &self.player else { return Ok(None) };
        let found = PlayerLines::find(demo, wanted).map_err(|players| {
            Failure::file(&self.file, format_args!("\"{wanted}\" fits several players, so give an id: {players}"))
        })?;
        match &found {
            Some(player) => console::note(format_args!("--player is {player}")),
            None => console::warn_of(
                &self.file,
                format_args!("no roster, chat, event or mark names \"{wanted}\"; --grep also searches other records"),
            ),
        }
        Ok(Some(found.unwrap_or_else(|| PlayerLines::expected(wanted))))
    }

    fn wants(&self, entry: &Entry, player: Option<&PlayerLines>) -> bool {
        let pattern = self.grep.as_ref();
        match entry {
            Entry::Record(record) => {
                // Positions hold every id and most numbers on every tick, and would bury the lines that are wanted.
                let is_searched = !record.channel().is_drawn() || !self.channel.is_empty();
                player.is_none_or(|player| player.has_record(record))
                    && pattern.is_none_or(|pattern| is_searched && grep::record(pattern, record))
            }
            Entry::Mark(mark) => {
                self.channel.is_empty()
                    && player.is_none_or(|player| player.has_mark(mark))
                    && pattern.is_none_or(|pattern| grep::mark(pattern, mark))
            }
            // What was lost in a gap, or is withheld, might have passed any filter.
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
            writeln!(out, "{label}| {}", printable(&transcript::Line::of(record).text))
        }
        Entry::Mark(mark) => {
            start(out, mark.tick(), "[mark]", mark.audience())?;
            writeln!(out, "| {}", printable(&words::mark(mark)))
        }
        Entry::Gap(gap) => {
            start(out, *gap.ticks().start(), "[gap]", &Audience::PUBLIC)?;
            writeln!(out, "| {}", words::gap(gap))
        }
        Entry::Withheld(withheld) => {
            start(out, *withheld.ticks().start(), "[withheld]", &Audience::PUBLIC)?;
            writeln!(out, "| {}", printable(&words::withheld(withheld)))
        }
        _ => Ok(()),
    }
}
