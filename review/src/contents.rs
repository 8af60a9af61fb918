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
        let mut tally = Tally::default();
        demo.read().past_damage().for_each(|entry| tally.see(entry));
        tally.finish(demo)
    }
}

/// Gathers [`Contents`] an entry at a time, for a caller that must not block.
#[derive(Debug, Default)]
pub struct Tally {
    survey: Survey,
    channels: HashMap<ChannelSpec, Usage>,
    other_channels: Usage,
    first_marks: Vec<Mark>,
    mark_count: u64,
    error: Option<Error>,
}

impl Tally {
    /// Takes the next thing that a reader gives, which should carry on past damage.
    #[inline]
    pub fn see(&mut self, entry: Result<Entry, Error>) {
        match entry {
            Err(found) => self.error = self.error.take().or(Some(found)),
            // Players and maps are still gathered after damage, as in every other summary.
            Ok(Entry::Record(record)) if self.error.is_some() => self.survey.see(&record),
            Ok(Entry::Record(record)) => {
                self.survey.see(&record);
                let usage = if self.channels.len() < CHANNELS_KEPT_MAX {
                    self.channels.entry(record.channel().clone()).or_default()
                } else {
                    self.channels.get_mut(record.channel()).unwrap_or(&mut self.other_channels)
                };
                usage.records += 1;
                usage.bytes += record.payload().len() as u64;
            }
            Ok(Entry::Mark(mark)) if self.error.is_none() => {
                self.mark_count += 1;
                if self.first_marks.len() < MARKS_KEPT_MAX {
                    self.first_marks.push(mark);
                }
            }
            Ok(_) => {}
        }
    }

    /// What has been found in `demo`.
    pub fn finish(self, demo: &Demo) -> Contents {
        let Self { survey, channels, other_channels, first_marks, mark_count, error } = self;
        let mut channels = Vec::from_iter(channels);
        channels.sort_by(|(a, a_usage), (b, b_usage)| {
            let by_name = (a.name(), a.encoding().name(), a.schema()).cmp(&(b.name(), b.encoding().name(), b.schema()));
            b_usage.bytes.cmp(&a_usage.bytes).then(by_name)
        });
        let error = error.or_else(|| demo.damage().cloned());
        Contents { summary: Summary::new(demo, &survey), channels, other_channels, first_marks, mark_count, error }
    }
}
