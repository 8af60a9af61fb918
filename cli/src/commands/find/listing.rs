//! What `find` says of each demo, as JSON or in a table.

use std::{
    iter,
    path::{Path, PathBuf},
    time::Duration,
};

use jiff::Timestamp;
use serde::{Serialize, Serializer};
use tickreel_player::{Demo, Digest, RecordingId, SealReason, Timecode, printable};

use crate::{
    json,
    range::calendar::{self, Zone},
};

/// How many columns of a terminal a game or a map may take.
const CELL_WIDTH_MAX: usize = 24;

#[derive(Serialize)]
pub struct Row {
    #[serde(serialize_with = "lossy")]
    path: PathBuf,
    recording_id: RecordingId,
    final_hash: Option<Digest>,
    game: String,
    /// The first.
    map: String,
    #[serde(serialize_with = "rfc_3339")]
    start_time: Timestamp,
    #[serde(rename = "duration_seconds", serialize_with = "seconds")]
    duration: Duration,
    #[serde(flatten)]
    extent: json::Extent,
    seal_reason: Option<&'static str>,
    unfinished: bool,
    withheld: Vec<json::Withheld>,
    #[serde(flatten)]
    files: Option<json::Files>,
    #[serde(skip)]
    maps_cell: String,
    #[serde(skip)]
    state: String,
}

impl Row {
    pub fn new(path: &Path, demo: &Demo, maps: &[String], damaged: bool) -> Self {
        let withheld = demo.withheld();
        let unfinished = demo.final_hash().is_none() && demo.damage().is_none();
        let is_clip = demo.seal_reason() == Some(SealReason::Clip);
        let parts = format!("{} parts", demo.parts().len());
        let states = [
            ("sealed", demo.seal_reason().is_some() && !is_clip),
            ("clip", is_clip),
            ("unfinished", unfinished),
            ("cut", withheld.iter().any(|part| part.audience().is_none())),
            ("redacted", withheld.iter().any(|part| part.audience().is_some())),
            ("damaged", damaged),
            (&parts, demo.parts().len() > 1),
        ];
        let states: Vec<_> = states.into_iter().filter_map(|(state, holds)| holds.then_some(state)).collect();
        Self {
            path: path.into(),
            recording_id: demo.header().recording_id(),
            final_hash: demo.final_hash(),
            game: demo.header().game().into(),
            map: maps.first().cloned().unwrap_or_default(),
            start_time: calendar::start_of(demo),
            duration: demo.duration(),
            extent: demo.ticks().into(),
            seal_reason: demo.seal_reason().map(SealReason::name),
            unfinished,
            withheld: json::list(&withheld),
            files: json::Files::of(demo),
            maps_cell: cell(&maps.join(", ")),
            state: states.join(", "),
        }
    }

    pub fn start(&self) -> Timestamp {
        self.start_time
    }
}

fn lossy<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

fn rfc_3339<S: Serializer>(time: &Timestamp, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("{time:.3}"))
}

fn seconds<S: Serializer>(duration: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(duration.as_secs_f64())
}

/// A heading and a line for each row.
pub fn table(rows: &[Row], zone: &Zone) -> Vec<String> {
    let cells = rows.iter().map(|row| {
        [
            zone.show(row.start_time),
            Timecode::new(row.duration).to_string(),
            cell(&row.game),
            row.maps_cell.clone(),
            row.state.clone(),
            row.path.display().to_string(),
        ]
    });
    let heading = ["Start", "Length", "Game", "Map", "State", "File"].map(String::from);
    let lines: Vec<_> = iter::once(heading).chain(cells).collect();
    let widths: [usize; 5] =
        std::array::from_fn(|column| lines.iter().map(|line| width(&line[column])).max().unwrap_or(0));
    let join = |[padded @ .., path]: &[String; 6]| {
        let padded = padded.iter().zip(widths).map(|(text, room)| text.clone() + &" ".repeat(room - width(text) + 2));
        padded.collect::<String>() + path
    };
    lines.iter().map(join).collect()
}

/// A demo's text, made safe and short.
fn cell(text: &str) -> String {
    // Only single spaces, so that it cannot pass for several columns.
    let mut text = printable(text).split_whitespace().collect::<Vec<_>>().join(" ");
    if width(&text) > CELL_WIDTH_MAX {
        text = text.chars().take(CELL_WIDTH_MAX).collect();
        while width(&text) >= CELL_WIDTH_MAX {
            text.pop();
        }
        text.push('…');
    }
    if text.is_empty() { "-".into() } else { text }
}

/// About how many columns a terminal gives it: two for each East Asian character or emoji.
fn width(text: &str) -> usize {
    let is_wide = |c: char| {
        matches!(c, '\u{1100}'..='\u{115f}' | '\u{2e80}'..='\u{a4cf}' | '\u{ac00}'..='\u{d7a3}')
            || matches!(c, '\u{f900}'..='\u{faff}' | '\u{ff01}'..='\u{ff60}' | '\u{1f300}'..='\u{3fffd}')
    };
    text.chars().map(|c| 1 + usize::from(is_wide(c))).sum()
}
