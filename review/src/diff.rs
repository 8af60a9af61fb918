//! Finds the first difference between two demos. It reads them side by side, holding one record of each.

use std::{
    collections::BTreeSet,
    hash::{DefaultHasher, Hash, Hasher},
};

use serde::Serialize;
use tickreel_player::{ChannelFilter, Demo, Error, Record};

use crate::words;

/// How much of a differing record is shown. `cat` has all of it.
const EXCERPT_CHARS: usize = 400;

/// The result of comparing the demos A and B.
#[derive(Debug)]
pub struct Comparison {
    /// How many records are the same before the difference, or in all.
    pub records_same: u64,
    /// The first difference; `None` if the demos have the same records.
    pub difference: Option<Difference>,
    /// The channels that were asked for, and had not appeared in either demo when the comparison ended.
    pub unseen_channels: BTreeSet<String>,
}

/// In what way two demos first differ. The variants' names are those of `diff --json`, so they must not change.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// Both have a record on the channel, with different payloads.
    Payload,
    /// Only A has the record.
    OnlyInA,
    /// Only B has the record.
    OnlyInB,
    /// Both have the tick's records, in a different order.
    Order,
}

/// The first place at which two demos differ.
#[derive(Debug)]
pub struct Difference {
    /// In what way they differ.
    pub kind: Kind,
    /// A's record and B's. There is at least one.
    pub records: [Option<Record>; 2],
}

impl Difference {
    /// The record that shows where the difference is: A's, or else B's.
    pub fn record(&self) -> &Record {
        self.records.iter().flatten().next().expect("a difference has a record")
    }

    /// What differs, as a clause.
    pub fn explanation(&self) -> String {
        match (self.kind, &self.records) {
            (Kind::Payload, [Some(a), Some(b)]) => {
                let same = a.payload().iter().zip(b.payload()).take_while(|(a, b)| a == b).count();
                format!("the payloads differ from byte {same} on")
            }
            (Kind::OnlyInA, _) => "only A has this".into(),
            (Kind::OnlyInB, _) => "only B has this".into(),
            _ => "its records come in another order among the tick's".into(),
        }
    }

    fn only_in_a(record: Record) -> Self {
        Self { kind: Kind::OnlyInA, records: [Some(record), None] }
    }

    fn only_in_b(record: Record) -> Self {
        Self { kind: Kind::OnlyInB, records: [None, Some(record)] }
    }
}

/// The start of a record, as readable text.
pub fn excerpt(record: &Record) -> String {
    match words::split_at_chars(&record.readable(), EXCERPT_CHARS) {
        (all, "") => all.into(),
        (start, _) => format!("{start}..."),
    }
}

/// A demo that could not be read: 0 for A or 1 for B, and the error.
pub type Unreadable = (usize, Error);

/// Compares two demos on these channels, or on all if none is named. A demo that ends inside its header is `None`.
pub fn compare(demos: [Option<&Demo>; 2], channels: &[String]) -> Result<Comparison, Unreadable> {
    let [mut side_a, mut side_b] = [0, 1].map(|number| Side::new(number, demos, channels));
    let mut records_same = 0;
    let difference = loop {
        let (a, b) = match (side_a.next_to_compare()?, side_b.next_to_compare()?) {
            (None, None) => break None,
            (Some(a), Some(b)) if place(&a) == place(&b) => (a, b),
            (Some(a), Some(b)) if place(&a) < place(&b) => break Some(Difference::only_in_a(a)),
            (_, Some(b)) => break Some(Difference::only_in_b(b)),
            (Some(a), None) => break Some(Difference::only_in_a(a)),
        };
        let names = [a.channel().name(), b.channel().name()];
        if names[0] == names[1] {
            if a.payload() != b.payload() {
                break Some(Difference { kind: Kind::Payload, records: [Some(a), Some(b)] });
            }
            records_same += 1;
            continue;
        }
        // The records are on different channels. Compare the rest of the tick to see which demo has the extra record.
        let (in_a, in_b) = (side_a.rest_of_tick(&a, names)?, side_b.rest_of_tick(&b, names)?);
        break Some(if in_a[0].count > in_b[0].count {
            Difference::only_in_a(a)
        } else if in_b[1].count > in_a[1].count {
            Difference::only_in_b(b)
        } else if in_a[0] != in_b[0] {
            Difference::only_in_a(a)
        } else if in_a[1] != in_b[1] {
            Difference::only_in_b(b)
        } else {
            Difference { kind: Kind::Order, records: [Some(a), Some(b)] }
        });
    };
    Ok(Comparison { records_same, difference, unseen_channels: &side_a.unseen & &side_b.unseen })
}

/// The order of records in a demo: by tick, and a tick's keyframe before its other records.
fn place(record: &Record) -> (u64, bool) {
    (record.tick(), !record.is_keyframe())
}

/// Some records of one channel, summed up for comparing.
#[derive(PartialEq)]
struct Fingerprint {
    count: u64,
    payload_hash: u64,
}

/// One of the two demos, as it is being read.
struct Side {
    number: usize,
    records: Box<dyn Iterator<Item = Result<Record, Error>>>,
    /// The ticks on which a plain keyframe is compared: this demo's first, and those where the other has a keyframe.
    compared_keyframes: BTreeSet<u64>,
    /// The channels that were asked for, and have not appeared.
    unseen: BTreeSet<String>,
}

impl Side {
    fn new(number: usize, demos: [Option<&Demo>; 2], channels: &[String]) -> Self {
        let filter = if channels.is_empty() { ChannelFilter::all() } else { ChannelFilter::only(channels) };
        let records = demos[number].map(|demo| demo.read().channels(filter).records()).into_iter().flatten();
        let first_tick = demos[number].and_then(Demo::ticks).map(|ticks| *ticks.start());
        let in_other = demos[1 - number].into_iter().flat_map(Demo::keyframe_ticks);
        Self {
            number,
            records: Box::new(records),
            compared_keyframes: in_other.chain(first_tick).collect(),
            unseen: channels.iter().cloned().collect(),
        }
    }

    fn next(&mut self) -> Result<Option<Record>, Unreadable> {
        let record = self.records.next().transpose().map_err(|error| (self.number, error))?;
        if let Some(record) = &record {
            self.unseen.remove(record.channel().name());
        }
        Ok(record)
    }

    /// Skips keyframes that only this demo has. The recorder chooses where a plain keyframe falls, and it changes
    /// nothing in playback.
    fn next_to_compare(&mut self) -> Result<Option<Record>, Unreadable> {
        while let Some(record) = self.next()? {
            if !record.is_keyframe() || record.is_reset() || self.compared_keyframes.contains(&record.tick()) {
                return Ok(Some(record));
            }
        }
        Ok(None)
    }

    /// Sums up each of two channels, from `first` to the end of that tick's keyframe or of its other records.
    fn rest_of_tick(&mut self, first: &Record, channels: [&str; 2]) -> Result<[Fingerprint; 2], Unreadable> {
        let mut sums = [(0, DefaultHasher::new()), (0, DefaultHasher::new())];
        let mut next = Some(first.clone());
        while let Some(record) = next.filter(|record| place(record) == place(first)) {
            if let Some(channel) = channels.iter().position(|name| *name == record.channel().name()) {
                let (count, hasher) = &mut sums[channel];
                *count += 1;
                record.payload().hash(hasher);
            }
            next = self.next()?;
        }
        Ok(sums.map(|(count, hasher)| Fingerprint { count, payload_hash: hasher.finish() }))
    }
}
