//! Recognises readers that go through a file in order, so that their next bytes are fetched before they ask.

use std::{collections::VecDeque, ops::Range};

/// How many sequential readers of one file are recognised at once. A viewer has several.
const READERS_MAX: usize = 4;
/// Opening a demo takes two reads in a row, and must not count as going through it.
const READS_MIN: u32 = 2;

/// For each recent reader: the range that it has read in order, and in how many reads.
#[derive(Default)]
pub(crate) struct Runs(VecDeque<(Range<u64>, u32)>);

impl Runs {
    /// How many bytes the reader that makes this read has gone through in order; 0 if it is not such a reader.
    pub fn length_at(&self, read: &Range<u64>) -> u64 {
        let run = self.continued_by(read).map(|index| &self.0[index]);
        run.filter(|(_, reads)| *reads >= READS_MIN).map_or(0, |(run, _)| read.end - run.start)
    }

    /// Notes a read that has succeeded. One that was not ready will be made again, and must not count twice.
    pub fn note(&mut self, read: Range<u64>) {
        let continued = self.continued_by(&read).and_then(|index| self.0.remove(index));
        let (start, reads) = continued.map_or((read.start, 0), |(run, reads)| (run.start, reads));
        self.0.push_front((start..read.end, reads.saturating_add(1)));
        self.0.truncate(READERS_MAX);
    }

    fn continued_by(&self, read: &Range<u64>) -> Option<usize> {
        self.0.iter().position(|(run, _)| (run.start..=run.end).contains(&read.start) && read.end > run.end)
    }
}
