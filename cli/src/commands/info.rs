//! `tickreel info`

use std::path::{Path, PathBuf};

use indicatif::HumanCount;
use tickreel_player::{Demo, Header, Timecode, printable};
use tickreel_review::{
    Contents, Summary,
    client::{self, ClientRecording},
    json, words,
};
use unicode_width::UnicodeWidthStr;

use crate::{
    console,
    failure::{Exit, Failure},
    layout::{self, field},
    open::Scope,
};

const MARKS_SHOWN_MAX: usize = 20;
/// The players of a full server fit, and a long match's thousands of visitors do not bury the rest.
const PLAYERS_SHOWN_MAX: usize = 128;
/// One long channel name must not push every row of the table aside.
const NAME_COLUMNS_MAX: usize = 32;

#[derive(clap::Args)]
pub struct Args {
    /// The demo, and with it the parts that follow it, or an export
    #[arg(value_parser = crate::url::parser())]
    file: PathBuf,
    #[command(flatten)]
    scope: Scope,
    /// Write one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let (demo, progress) = args.scope.open(&args.file, Some("reading"))?;
    let contents = demo.as_ref().map(Contents::read);
    drop(progress);
    let read = demo.as_ref().zip(contents.as_ref());
    if args.json {
        console::print_json(&json::info(read))?;
    } else if let Some((demo, contents)) = read {
        console::print_lines(&lines(&args.file, demo, contents))?;
    }
    match contents.and_then(|contents| contents.error) {
        Some(error) => Err(Failure::demo(&args.file, &error)),
        None => Ok(Exit::Success),
    }
}

fn lines(path: &Path, demo: &Demo, contents: &Contents) -> Vec<String> {
    let mut lines = Vec::new();
    field(&mut lines, "File", [path.display()]);
    if let Ok(recording) = ClientRecording::read(demo) {
        field(&mut lines, "Origin", [client::ORIGIN.into(), recording.wanted()]);
    }
    header(&mut lines, demo.header(), &contents.summary);
    field(&mut lines, "Start", [contents.summary.start.strftime("%Y-%m-%d %H:%M:%S UTC")]);
    let (duration, rate) = (Timecode::new(demo.duration()), demo.header().tick_rate());
    field(&mut lines, "Duration", [format!("{duration:.2}, {} at {rate} Hz", words::ticks(demo.ticks()))]);
    field(&mut lines, "Keyframes", [demo.keyframe_ticks().count()]);
    field(&mut lines, "Starts", demo.later_part().map(words::later_part));
    field(&mut lines, "Ending", [contents.summary.ending.explanation()]);
    if demo.parts().len() > 1 {
        for (nth, part) in demo.parts().iter().enumerate() {
            field(&mut lines, if nth == 0 { "Parts" } else { "" }, [words::part(part)]);
            field(&mut lines, "", part.final_hash().map(|hash| format!("  {hash} (as the seal claims)")));
        }
    } else {
        field(&mut lines, "Final hash", demo.final_hash().map(|hash| format!("{hash} (as the seal claims)")));
    }
    field(&mut lines, "Gaps", words::listed(&demo.gaps(), words::gap, "gaps"));
    field(&mut lines, "Withheld", words::listed(&demo.withheld(), words::withheld, "parts"));
    field(&mut lines, "Marks", marks(demo, contents));
    channels(&mut lines, contents);
    lines.push(String::new());
    if contents.error.is_some() {
        lines.push("Reading stopped at an error, so marks and channels are counted only up to there.".into());
    }
    lines.push("This is what the file says of itself. To check it, run `tickreel verify`.".into());
    lines
}

fn header(lines: &mut Vec<String>, header: &Header, summary: &Summary) {
    let given = |value: &str| Vec::from_iter((!value.is_empty()).then(|| value.to_owned()));
    field(lines, "Game", given(header.game()));
    let doubt = |applies: bool| applies.then(|| format!("({})", Summary::DOUBT));
    let maps = words::listed(&summary.maps, String::clone, "maps");
    field(lines, "Map", maps.into_iter().chain(doubt(summary.map_is_doubtful)));
    field(lines, "Build", given(header.build()));
    field(lines, "Server", given(header.server()));
    let players = summary.players.iter().map(|player| format!("{} ({})", player.name(), player.id()));
    let players = first_of(players, summary.players.len() as u64, PLAYERS_SHOWN_MAX);
    field(lines, "Players", players.into_iter().chain(doubt(summary.doubtful_players > 0)));
    field(lines, "Metadata", header.metadata().iter().map(|(key, value)| format!("{key} = {value}")));
    field(lines, "Recording", [header.recording_id()]);
    field(lines, "Signer", header.signer().map(|key| format!("{key} (as the header claims)")));
}

fn marks(demo: &Demo, contents: &Contents) -> Vec<String> {
    let lines = contents.first_marks.iter().map(|mark| {
        let audience = mark.audience();
        let audience = if audience.is_public() { String::new() } else { format!("[audience {audience}] ") };
        let time = Timecode::new(demo.time_of(mark.tick()));
        format!("{time:.2}  tick {}  {audience}{}", mark.tick(), words::mark(mark))
    });
    first_of(lines, contents.mark_count, MARKS_SHOWN_MAX)
}

/// The first `shown_max` of `count` lines, and then one that says how many are left out.
fn first_of(lines: impl Iterator<Item = String>, count: u64, shown_max: usize) -> Vec<String> {
    let rest = count.saturating_sub(shown_max as u64);
    lines.take(shown_max).chain((rest > 0).then(|| format!("and {rest} more, which --json lists"))).collect()
}

fn channels(lines: &mut Vec<String>, contents: &Contents) {
    if contents.channels.is_empty() {
        return field(lines, "Channels", ["none"]);
    }
    let widths = contents.channels.iter().map(|(channel, _)| printable(channel.name()).width());
    let width = widths.max().unwrap_or(0).clamp("Channel".len(), NAME_COLUMNS_MAX);
    let row = |name: &str, records: &str, bytes: &str, encoding: &str, audience: &str| {
        format!("{}  {records:>11}  {bytes:>14}  {encoding:<8}  {audience}", layout::pad(&printable(name), width))
    };
    lines.extend([String::new(), row("Channel", "Records", "Payload bytes", "Encoding", "Audience")]);
    for (channel, usage) in &contents.channels {
        let [records, bytes] = [usage.records, usage.bytes].map(|number| HumanCount(number).to_string());
        let schema = channel.schema().map(|schema| format!("  (schema {schema})")).unwrap_or_default();
        lines.push(
            row(channel.name(), &records, &bytes, channel.encoding().name(), channel.audience().label()) + &schema,
        );
    }
    let others = contents.other_channels;
    if others.records > 0 {
        let [records, bytes] = [others.records, others.bytes].map(HumanCount);
        lines.push(format!("and further channels, with {records} records and {bytes} payload bytes in all"));
    }
}
