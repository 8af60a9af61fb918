//! Rule 1: every record is in a match file, or its loss is in the demo, the status and the events, or the settings say
//! that it is not kept.

use std::{
    collections::{BTreeSet, HashSet},
    ops::RangeInclusive,
    path::PathBuf,
};

use tickreel_format::RecordingId;
use tickreel_player::Demo;

use super::disk::SimulatedDisk;
use crate::{HostEvent, Trouble};

/// A record that the game gave. Its payload starts with its place among these.
pub struct Given {
    pub recording: RecordingId,
    pub tick: u64,
    /// Whether the settings ask for it to be in a match file.
    pub is_wanted: bool,
}

/// What an event said was lost.
#[derive(Debug)]
pub struct ToldLoss {
    pub text: String,
    pub ticks: u64,
    span: RangeInclusive<u64>,
}

/// Every demo that was ever written to this subfolder, as far as it got.
pub fn demos_in(disk: &SimulatedDisk, subfolder: &str) -> Vec<(PathBuf, Demo)> {
    let state = disk.state();
    let inside = state.demos.iter().filter(|(path, _)| path.parent().unwrap().ends_with(subfolder));
    inside.filter_map(|(path, demo)| Some((path.clone(), Demo::from_source(demo.bytes.clone()).ok()?))).collect()
}

pub fn told_losses(events: &[HostEvent]) -> Vec<ToldLoss> {
    let parse = |event: &HostEvent| {
        let HostEvent::Trouble { kind: Trouble::Loss, message } = event else { return None };
        let [ticks, "tick(s)", "from", first, "to", last, ..] = message.split(' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        Some(ToldLoss {
            text: message.clone(),
            ticks: ticks.parse().ok()?,
            span: first.parse().ok()?..=last.parse().ok()?,
        })
    };
    events.iter().filter_map(parse).collect()
}

/// Checks that each missing record was told of, and that no more was told of than is missing.
pub fn check(given: &[Given], matches: &[(PathBuf, Demo)], losses: &[ToldLoss]) {
    let mut written = HashSet::new();
    let mut gaps = Vec::new();
    for (path, demo) in matches {
        println!("{path:?} has the ticks {:?}", demo.ticks());
        let records = demo.records().map(Result::unwrap);
        for record in records.filter(|record| record.channel().name() == "world" && !record.is_keyframe()) {
            let place = u64::from_le_bytes(*record.payload().first_chunk().unwrap()) as usize;
            assert_eq!(record.tick(), given[place].tick);
            written.insert(place);
        }
        gaps.extend(demo.gaps().into_iter().map(|gap| (demo.header().recording_id(), gap.ticks())));
    }
    let is_in = |loss: &ToldLoss, record: &Given| {
        loss.span.contains(&record.tick) && loss.text.contains(&record.recording.to_string())
    };
    for (place, record) in
        given.iter().enumerate().filter(|(place, record)| record.is_wanted && !written.contains(place))
    {
        let is_gap =
            gaps.iter().any(|(recording, ticks)| *recording == record.recording && ticks.contains(&record.tick));
        let is_told = is_gap || losses.iter().any(|loss| is_in(loss, record));
        assert!(
            is_told,
            "record {place}, on tick {} of {}, is lost silently: {losses:?}",
            record.tick, record.recording
        );
    }
    // This disk keeps what it has failed to sync, which the host cannot count on.
    for loss in losses.iter().filter(|loss| !loss.text.contains("may have survived")) {
        let mut safe_ticks = BTreeSet::new();
        let mut missing_ticks = BTreeSet::new();
        for (place, record) in given.iter().enumerate().filter(|(_, record)| is_in(loss, record)) {
            if written.contains(&place) {
                safe_ticks.insert(record.tick)
            } else {
                missing_ticks.insert(record.tick)
            };
        }
        // The host cannot know that a tick at which a file broke off or began had no other records.
        let ends = matches.iter().filter_map(|(_, demo)| demo.ticks()).flat_map(|ticks| [*ticks.start(), *ticks.end()]);
        missing_ticks.extend(ends);
        let at_most = loss.span.end() - loss.span.start() + 1 - safe_ticks.difference(&missing_ticks).count() as u64;
        assert!(loss.ticks <= at_most, "{loss:?} is too many: {safe_ticks:?} are in files");
    }
}

/// Checks that each loss has its mark in a match file.
pub fn check_marks(matches: &[(PathBuf, Demo)], losses: &[ToldLoss]) {
    for loss in losses {
        let is_marked = matches.iter().any(|(_, demo)| demo.marks().any(|mark| mark.label() == loss.text));
        assert!(is_marked, "{loss:?} is in no demo");
    }
}

/// Checks that a host's status and events tell of the gaps in its match files, and says whether there are any.
pub fn check_gaps(given: &[Given], matches: &[(PathBuf, Demo)], status: &str, events: &[HostEvent]) -> bool {
    let recordings: HashSet<_> = given.iter().map(|record| record.recording).collect();
    // A gap can be in two files, since they may overlap.
    let mut gaps = HashSet::new();
    for (_, demo) in matches.iter().filter(|(_, demo)| recordings.contains(&demo.header().recording_id())) {
        gaps.extend(demo.gaps().into_iter().map(|gap| (demo.header().recording_id(), gap.ticks(), gap.records())));
    }
    let missing: u64 = gaps.iter().filter_map(|(.., records)| *records).sum();
    let (before_count, _) = status.split_once(" record(s), ").unwrap();
    let counted: u64 = before_count.rsplit(' ').next().unwrap().parse().unwrap();
    assert!(counted >= missing, "{gaps:?}: {status}");
    // A summary of repeats has only the last one's text.
    let tells = |text: &str| text.contains("record(s) dropped") || text.ends_with("more like it)");
    let is_told =
        |event: &HostEvent| matches!(event, HostEvent::Trouble { kind: Trouble::Loss, message } if tells(message));
    assert!(missing == 0 || events.iter().any(is_told), "no event tells of {gaps:?}");
    missing > 0
}
