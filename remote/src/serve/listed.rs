//! What the listing says of one file.
//!
//! Finding everyone who played takes reading the whole demo. A request has only so much time for that, so a demo can be
//! listed as partly read, and a later request continues from where this one stopped.

use std::{
    ops::RangeInclusive,
    time::{Duration, Instant},
};

use serde::Serialize;
use tickreel_player::{Demo, ErrorKind, Participant, RecordingId};
use tickreel_review::{Ending, Summary, Survey, json};

use crate::location::escape_path;

/// These keep a page of 500 demos to a few megabytes, whatever the demos hold.
const ITEMS_MAX: usize = 128;
const TEXT_BYTES_MAX: usize = 128;
/// The deadline is checked after each stretch of a demo. A stretch is this long, so that little is read twice at its ends.
const STRETCH: Duration = Duration::from_secs(60);
/// For a game without keyframes, a host has repeated the players and the map by this time into any file.
const FIRST_REPEAT: Duration = Duration::from_secs(11);
/// A demo that claims years of ticks gets longer stretches, and not more of them.
const STRETCHES_MAX: u64 = 256;

#[derive(Clone)]
pub(super) struct Listed {
    /// The file's path in the served folder.
    pub path: String,
    pub summary: Summary,
    /// Whether the summary may lack players and maps, because the demo has not been read to its end yet.
    pub is_partly_read: bool,
}

/// How far a demo has been read for its players and maps.
#[derive(Clone)]
pub(super) struct Reading {
    recording: RecordingId,
    read: RangeInclusive<u64>,
    survey: Survey,
}

impl Listed {
    /// Reads `demo` until `deadline`, continuing from an `earlier` reading of the same file. It also returns the reading,
    /// if a later request will have a use for it.
    pub fn read(
        path: String,
        demo: &Demo,
        is_live: bool,
        earlier: Option<Reading>,
        deadline: Instant,
    ) -> (Self, Option<Reading>) {
        let (first, last) = demo.ticks().unwrap_or(0..=0).into_inner();
        let recording = demo.header().recording_id();
        // The file may have been replaced since.
        let earlier =
            earlier.filter(|it| it.recording == recording && *it.read.start() == first && *it.read.end() <= last);
        let (mut survey, mut next) = earlier.map_or((Survey::default(), first), |it| (it.survey, *it.read.end()));
        let stretch = demo.header().tick_rate().ticks_in(STRETCH).max((last - first) / STRETCHES_MAX).max(1);
        let mut is_partly_read = true;
        while is_partly_read && Instant::now() < deadline {
            let end = next.saturating_add(stretch).min(last);
            if survey.read(demo, next..=end, |_| {}).is_some_and(|error| error.kind() == ErrorKind::Io) {
                // A later request tries this stretch again.
                break;
            }
            is_partly_read = end < last;
            next = end;
        }
        let is_useful = next > first && (is_live || is_partly_read);
        let reading = is_useful.then(|| Reading { recording, read: first..=next, survey: survey.clone() });
        if is_partly_read {
            // The first and the newest keyframe name most of the players and maps, at little cost.
            for tick in [Some(first), demo.keyframe_ticks().last()].into_iter().flatten() {
                survey.read(demo, tick..=tick, |_| {});
            }
            if demo.keyframe_ticks().next().is_none() {
                let repeated_by = first.saturating_add(demo.header().tick_rate().ticks_in(FIRST_REPEAT));
                survey.read(demo, first..=repeated_by, |_| {});
            }
        }
        let mut summary = shortened(Summary::new(demo, &survey));
        if is_live {
            summary.ending = Ending::Live;
        }
        (Self { path, summary, is_partly_read }, reading)
    }

    /// The demo's entry in the JSON listing, with `prefix` in front of its URL.
    pub fn entry(&self, prefix: &str) -> impl Serialize {
        json::listed(
            &self.path,
            format!("{prefix}/demos/{}", escape_path(&self.path)),
            &self.summary,
            self.is_partly_read,
        )
    }
}

fn shortened(summary: Summary) -> Summary {
    let short = |text: &str| text[..text.floor_char_boundary(TEXT_BYTES_MAX)].to_owned();
    let players = summary.players.iter().map(|player| Participant::new(short(player.id()), short(player.name())));
    Summary {
        game: short(&summary.game),
        server: short(&summary.server),
        maps: summary.maps.iter().take(ITEMS_MAX).map(|map| short(map)).collect(),
        players: players.take(ITEMS_MAX).collect(),
        ..summary
    }
}

#[cfg(test)]
mod tests {
    use tickreel_suite::{CountingSource, awkward::awkward_demos};

    use super::*;

    fn names(listed: &Listed) -> Vec<&str> {
        listed.summary.players.iter().map(Participant::name).collect()
    }

    #[test]
    fn without_time_it_gives_the_keyframes_players_and_says_that_it_is_partly_read() {
        let demo = Demo::from_parts(awkward_demos()[0].sources()).unwrap();
        let (listed, _) = Listed::read("a".into(), &demo, false, None, Instant::now());
        assert_eq!((listed.is_partly_read, names(&listed)), (true, vec!["Ada", "Di"]));
    }

    #[test]
    fn a_demo_that_fails_to_read_counts_as_partly_read() {
        let (demos, never) = (awkward_demos(), Instant::now() + Duration::from_secs(3600));
        let file = CountingSource::new(demos[0].files[0].1.clone());
        let demo = Demo::from_source(file.clone()).unwrap();
        file.answer(Some(std::io::ErrorKind::TimedOut));
        let (listed, reading) = Listed::read("a".into(), &demo, false, None, never);
        assert!(listed.is_partly_read);
        file.answer(None);
        assert_eq!(names(&Listed::read("a".into(), &demo, false, reading, never).0), demos[0].players);
    }

    #[test]
    fn a_growing_demo_is_read_on_from_where_it_was_and_another_from_its_start() {
        let (demos, never) = (awkward_demos(), Instant::now() + Duration::from_secs(3600));
        let bytes = &demos[0].files[0].1;
        let early = Demo::from_source(bytes[..bytes.len() / 2].to_vec()).unwrap();
        let (_, reading) = Listed::read("a".into(), &early, true, None, never);

        // Bo's only line is damaged now, so Bo is known only if the start is not read again.
        let mut grown = bytes.clone();
        grown[bytes.len() / 20] ^= 1;
        let grown = Demo::from_source(grown).unwrap();
        assert_eq!(names(&Listed::read("a".into(), &grown, false, None, never).0), ["Ada", "Cy", "Di"]);
        let (listed, kept) = Listed::read("a".into(), &grown, false, reading.clone(), never);
        assert_eq!((listed.is_partly_read, names(&listed), kept.is_some()), (false, demos[0].players.to_vec(), false));

        let clip = Demo::from_parts(demos.last().unwrap().sources()).unwrap();
        assert_eq!(names(&Listed::read("a".into(), &clip, false, reading, never).0), ["Di"]);
    }
}
