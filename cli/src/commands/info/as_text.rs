//! `info` for people.

use std::path::Path;

use indicatif::HumanCount;
use tickreel_player::{Demo, Header, Timecode, printable};

use super::{Contents, start_time, utc};
use crate::describe::{self, field};

const MARKS_SHOWN_MAX: usize = 20;
/// One long name does not push every row of the table aside.
const NAME_WIDTH_MAX: usize = 32;

pub fn lines(path: &Path, demo: &Demo, contents: &Contents) -> Vec<String> {
    let mut lines = Vec::new();
    field(&mut lines, "File", [path.display()]);
    header(&mut lines, demo.header(), &contents.maps);
    field(&mut lines, "Start", [utc(start_time(demo)).strftime("%Y-%m-%d %H:%M:%S UTC")]);
    let (duration, rate) = (Timecode::new(demo.duration()), demo.header().tick_rate());
    field(&mut lines, "Duration", [format!("{duration:.2}, {} at {rate} Hz", describe::ticks(demo.ticks()))]);
    field(&mut lines, "Keyframes", [demo.keyframe_ticks().count()]);
    let unsealed = if demo.damage().is_some() { "no seal can be read" } else { describe::UNFINISHED };
    field(&mut lines, "Ending", [demo.seal_reason().map_or(unsealed, describe::seal_reason)]);
    if demo.parts().len() > 1 {
        for (nth, part) in demo.parts().iter().enumerate() {
            field(&mut lines, if nth == 0 { "Parts" } else { "" }, [describe::part(part)]);
            field(&mut lines, "", part.final_hash().map(|hash| format!("  {hash} (as the seal claims)")));
        }
    } else {
        field(&mut lines, "Final hash", demo.final_hash().map(|hash| format!("{hash} (as the seal claims)")));
    }
    field(&mut lines, "Gaps", describe::listed(&demo.gaps(), describe::gap, "gaps"));
    field(&mut lines, "Withheld", describe::listed(&demo.withheld(), describe::withheld, "parts"));
    field(&mut lines, "Marks", marks(demo, contents));
    channels(&mut lines, contents);
    lines.push(String::new());
    if contents.error.is_some() {
        lines.push("Reading stopped at an error, so marks and channels are counted only up to there.".into());
    }
    lines.push("This is what the file says of itself. To check it, run `tickreel verify`.".into());
    lines
}

fn header(lines: &mut Vec<String>, header: &Header, maps: &[String]) {
    let given = |value: &str| Vec::from_iter((!value.is_empty()).then(|| value.to_owned()));
    field(lines, "Game", given(header.game()));
    field(
        lines,
        "Map",
        if maps.is_empty() { given(header.map()) } else { describe::listed(maps, String::clone, "maps") },
    );
    field(lines, "Build", given(header.build()));
    field(lines, "Server", given(header.server()));
    field(lines, "Players", header.players().iter().map(|player| format!("{} ({})", player.name(), player.id())));
    field(lines, "Metadata", header.metadata().iter().map(|(key, value)| format!("{key} = {value}")));
    field(lines, "Recording", [header.recording_id()]);
    field(lines, "Signer", header.signer().map(|key| format!("{key} (as the header claims)")));
}

fn marks(demo: &Demo, contents: &Contents) -> Vec<String> {
    let shown = contents.first_marks.iter().take(MARKS_SHOWN_MAX).map(|mark| {
        let audience = mark.audience();
        let audience = if audience.is_public() { String::new() } else { format!("[audience {audience}] ") };
        let time = Timecode::new(demo.time_of(mark.tick()));
        format!("{time:.2}  tick {}  {audience}{}", mark.tick(), describe::mark(mark))
    });
    let rest = contents.mark_count.saturating_sub(MARKS_SHOWN_MAX as u64);
    shown.chain((rest > 0).then(|| format!("and {rest} more, which --json lists"))).collect()
}

fn channels(lines: &mut Vec<String>, contents: &Contents) {
    if contents.channels.is_empty() {
        return field(lines, "Channels", ["none"]);
    }
    let widths = contents.channels.iter().map(|(channel, _)| printable(channel.name()).chars().count());
    let width = widths.max().unwrap_or(0).clamp("Channel".len(), NAME_WIDTH_MAX);
    let row = |name: &str, records: &str, bytes: &str, encoding: &str, audience: &str| {
        format!("{:<width$}  {records:>11}  {bytes:>14}  {encoding:<8}  {audience}", printable(name))
    };
    lines.extend([String::new(), row("Channel", "Records", "Payload bytes", "Encoding", "Audience")]);
    for (channel, usage) in &contents.channels {
        let [records, bytes] = [usage.records, usage.bytes].map(|number| HumanCount(number).to_string());
        let schema = channel.schema().map(|schema| format!("  (schema {schema})")).unwrap_or_default();
        lines.push(
            row(channel.name(), &records, &bytes, channel.encoding().name(), channel.audience().label()) + &schema,
        );
    }
}
