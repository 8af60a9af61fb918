//! One row of a folder's list: a match with all its parts, an export, or a file that cannot be read.

use std::path::{Path, PathBuf};

use bevy_tickreel::player::{Demo, SealReason, Timecode, client};
use tickreel_review::{Ending, Summary, Tone, words};

use crate::text::{sentence, shorten};

/// How many of a match's players and maps the filter looks at.
const SEARCHED_MAX: usize = 256;
/// More characters of a line than this would not fit a row.
const LINE_CHARS_MAX: usize = 160;
const CLIENT_LABEL: &str = "Client's own recording";

/// What a row shows. The texts are escaped and shortened.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entry {
    /// The file to open.
    pub path: PathBuf,
    /// That file's name within the listed folder.
    pub name: String,
    /// When the match began, by which the list is sorted. Until the file is read, it is the file's date.
    pub start_ms: i64,
    pub date: String,
    pub game: String,
    pub maps: String,
    pub length: String,
    /// The players, or why the file cannot be read.
    pub details: String,
    pub ending: &'static str,
    pub tone: Tone,
    /// What kind of demo this is, unless it is a server's match in one file.
    pub labels: String,
    pub is_unreadable: bool,
    /// All that the filter looks at, without case and accents.
    searched: String,
}

impl Entry {
    /// A file of which only the name is known.
    pub fn unread(root: &Path, path: &Path, modified_ms: i64) -> Self {
        let name = tickreel_files::name_in(root, path);
        let searched = words::fold_case_and_accents(&name);
        let name = shorten(&name, LINE_CHARS_MAX);
        Self { path: path.into(), name, start_ms: modified_ms, ending: "Not read", searched, ..Self::default() }
    }

    pub fn unreadable(self, cause: &str) -> Self {
        let details = shorten(&sentence(cause), LINE_CHARS_MAX);
        let searched = format!("{}\nunreadable", self.searched);
        Self { details, ending: "Unreadable", tone: Tone::Bad, is_unreadable: true, searched, ..self }
    }

    /// Adds what a demo says of itself.
    pub fn describe(self, demo: &Demo, summary: &Summary, is_export: bool) -> Self {
        let (ending, tone) = match summary.ending {
            Ending::Sealed(SealReason::SizeCap) => ("Part missing", Tone::Caution),
            Ending::Unfinished => (summary.ending.badge(), Tone::Caution),
            Ending::Damaged => (summary.ending.badge(), Tone::Bad),
            // Never the good tone, which would pass for a check of the demo.
            other => (other.badge(), Tone::Neutral),
        };
        let withheld = demo.withheld();
        let labels = [
            client::is_client(demo.header()).then(|| CLIENT_LABEL.into()),
            is_export.then(|| "Export".into()),
            withheld.iter().any(|part| part.audience().is_none()).then(|| "Excerpt".into()),
            withheld.iter().any(|part| part.audience().is_some()).then(|| "Redacted".into()),
            (demo.parts().len() > 1).then(|| format!("{} parts", demo.parts().len())),
            demo.later_part().map(|part| format!("From part {}", part.number())),
        ];
        let labels = Vec::from_iter(labels.into_iter().flatten()).join(" · ");
        let names = summary.players.iter().map(|it| if it.name().is_empty() { it.id() } else { it.name() });
        let (players, maps) = (listed(names), listed(summary.maps.iter().map(String::as_str)));
        let ids = listed(summary.players.iter().map(|player| player.id()));
        let (game, server) = (shorten(&summary.game, 40), shorten(&summary.server, 40));
        let date = summary.start.strftime("%Y-%m-%d %H:%M").to_string();
        let searched = [&*self.searched, &date, &game, &server, &maps, &players, &ids, ending, &labels].join("\n");
        // A demo that starts late may have only its header's word for these.
        let doubted = |text: &str, is_doubtful| {
            format!("{}{}", shorten(text, LINE_CHARS_MAX), if is_doubtful { " (earlier)" } else { "" })
        };
        Self {
            start_ms: summary.start.as_millisecond(),
            maps: doubted(&maps, summary.map_is_doubtful),
            details: doubted(&players, summary.doubtful_players > 0),
            length: Timecode::new(summary.duration).to_string(),
            searched: words::fold_case_and_accents(&searched),
            date,
            game,
            ending,
            tone,
            labels,
            ..self
        }
    }

    /// Whether each word of a filter, whose case and accents are folded, is somewhere in this entry.
    pub fn matches(&self, filter: &str) -> bool {
        filter.split_whitespace().all(|word| self.searched.contains(word))
    }
}

fn listed<'a>(names: impl Iterator<Item = &'a str>) -> String {
    Vec::from_iter(names.take(SEARCHED_MAX).map(|name| shorten(name, 64))).join(", ")
}
