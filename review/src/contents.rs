//! What reading a demo from end to end finds in it.

use std::collections::HashMap;

use tickreel_player::{ChannelSpec, Demo, Entry, Error, Mark, limits};

use crate::{Summary, Survey};

/// The format bounds only public marks, so no more than this many are kept in memory.
const MARKS_KEPT_MAX: usize = 4096;

/// The format bounds only a segment's channels, so no more than this many are told apart.
const CHANNELS_KEPT_MAX: usize = limits::CHANNELS;

/// A demo's summary, channels and marks.
#[derive(Debug)]
pub struct Contents {
    /// Who played, where and when.
    pub summary: Summary,
    /// The first 16,384 channels to appear, largest first.
    pub channels: Vec<(ChannelSpec, Usage)>,
    /// What any further channels hold together.
    pub other_channels: Usage,
    /// The first few thousand marks, of every audience.
    pub first_marks: Vec<Mark>,
    /// How many marks there are.
    pub mark_count: u64,
    /// The first error. Channels and marks are counted only up to it.
    pub error: Option<Error>,
}

/// How much one channel holds. Keyframe parts count as records.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// The number of records.
    pub records: u64,
    /// The sum of their payloads' sizes.
    pub bytes: u64,
}

impl Contents {
    /// Reads all of a demo.
    pub fn read(demo: &Demo) -> Self {
        let mut other_channels = Usage::default();
        let mut channels: HashMap<ChannelSpec, Usage> = HashMap::new();
        let mut survey = Survey::default();
        let mut first_marks = Vec::new();
        let mut mark_count = 0;
        let mut error = None;
        for entry in demo.read().past_damage() {
            match entry {
                Err(found) => error = error.or(Some(found)),
                // Players and maps are still gathered after damage, as in every other summary.
                Ok(Entry::Record(record)) if error.is_some() => survey.see(&record),
                Ok(Entry::Record(record)) => {
                    survey.see(&record);
                    let usage = if channels.len() < CHANNELS_KEPT_MAX {
                        channels.entry(record.channel().clone()).or_default()
                    } else {
                        channels.get_mut(record.channel()).unwrap_or(&mut other_channels)
                    };
                    usage.records += 1;
                    usage.bytes += record.payload().len() as u64;
                }
                Ok(Entry::Mark(mark)) if error.is_none() => {
                    mark_count += 1;
                    if first_marks.len() < MARKS_KEPT_MAX {
                        first_marks.push(mark);
                    }
                }
                Ok(_) => {}
            }
        }
        let mut channels = Vec::from_iter(channels);
        channels.sort_by(|(a, a_usage), (b, b_usage)| {
            let by_name = (a.name(), a.encoding().name(), a.schema()).cmp(&(b.name(), b.encoding().name(), b.schema()));
            b_usage.bytes.cmp(&a_usage.bytes).then(by_name)
        });
        let error = error.or_else(|| demo.damage().cloned());
        Self { summary: Summary::new(demo, &survey), channels, other_channels, first_marks, mark_count, error }
    }
}
