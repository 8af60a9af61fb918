//! Walks two demos side by side, holding one record of each.

use std::{
    collections::BTreeSet,
    hash::{DefaultHasher, Hash, Hasher},
    path::Path,
};

use tickreel_player::{ChannelFilter, Demo, Error, Record};

use crate::failure::Failure;

#[derive(Clone, Copy)]
pub enum Kind {
    Payload,
    OnlyInA,
    OnlyInB,
    Order,
}

impl Kind {
    pub fn name(self) -> &'static str {
        ["payload", "only_in_a", "only_in_b", "order"][self as usize]
    }
}

pub struct Difference {
    pub kind: Kind,
    /// A's and B's, of which there is at least one.
    pub records: [Option<Record>; 2],
}

impl Difference {
    pub fn record(&self) -> &Record {
        self.records.iter().flatten().next().expect("a difference has a record")
    }

    fn only(side: usize, record: Record) -> Self {
        let mut records = [None, None];
        records[side] = Some(record);
        Self { kind: [Kind::OnlyInA, Kind::OnlyInB][side], records }
    }
}

pub struct Side<'a> {
    path: &'a Path,
    demo: Option<&'a Demo>,
    records: Box<dyn Iterator<Item = Result<Record, Error>>>,
    /// The channels that were asked for, and have not come.
    pub unseen: BTreeSet<&'a str>,
}

impl<'a> Side<'a> {
    /// A demo that ends inside its header is `None`.
    pub fn new(path: &'a Path, demo: Option<&'a Demo>, filter: &ChannelFilter, asked: &'a [String]) -> Self {
        let records = Box::new(demo.map(|demo| demo.read().channels(filter.clone()).records()).into_iter().flatten());
        Self { path, demo, records, unseen: asked.iter().map(String::as_str).collect() }
    }

    fn next(&mut self) -> Result<Option<Record>, Failure> {
        let record = self.records.next().transpose().map_err(|error| Failure::demo(self.path, &error))?;
        record.iter().for_each(|record| _ = self.unseen.remove(record.channel().name()));
        Ok(record)
    }

    /// The next record that counts. Where a plain keyframe falls is the recorder's choice and changes nothing in
    /// playback, so one counts only if the other demo has one there too.
    fn next_beside(&mut self, other_keyframes: &BTreeSet<u64>) -> Result<Option<Record>, Failure> {
        let first_tick = self.demo.and_then(Demo::ticks).map(|ticks| *ticks.start());
        loop {
            let record = self.next()?;
            let is_spare = |it: &Record| {
                it.is_keyframe()
                    && !it.is_reset()
                    && Some(it.tick()) != first_tick
                    && !other_keyframes.contains(&it.tick())
            };
            if !record.as_ref().is_some_and(is_spare) {
                return Ok(record);
            }
        }
    }

    /// For each of two channels, the number and a hash of its records from `first` to the end of that tick's keyframe or records.
    fn rest_of_tick(&mut self, first: &Record, channels: [&str; 2]) -> Result<[(u64, u64); 2], Failure> {
        let (mut hashers, mut next) = ([(0, DefaultHasher::new()), (0, DefaultHasher::new())], Some(first.clone()));
        while let Some(record) = next.filter(|record| place(record) == place(first)) {
            if let Some(own) = channels.iter().position(|name| *name == record.channel().name()) {
                hashers[own].0 += 1;
                record.payload().hash(&mut hashers[own].1);
            }
            next = self.next()?;
        }
        Ok(hashers.map(|(count, hasher)| (count, hasher.finish())))
    }
}

/// A keyframe comes before its tick's records.
fn place(record: &Record) -> (u64, bool) {
    (record.tick(), !record.is_keyframe())
}

/// How many records are the same before it, and the difference.
pub fn first_difference(sides: &mut [Side; 2]) -> Result<(u64, Option<Difference>), Failure> {
    let keyframes = sides.each_ref().map(|side| side.demo.iter().flat_map(|demo| demo.keyframe_ticks()).collect());
    let mut same = 0;
    let difference = loop {
        let (a, b) = match (sides[0].next_beside(&keyframes[1])?, sides[1].next_beside(&keyframes[0])?) {
            (None, None) => return Ok((same, None)),
            (Some(a), Some(b)) if place(&a) == place(&b) => (a, b),
            (Some(a), Some(b)) if place(&a) < place(&b) => break Difference::only(0, a),
            (_, Some(b)) => break Difference::only(1, b),
            (Some(a), None) => break Difference::only(0, a),
        };
        let channels = [a.channel().name(), b.channel().name()];
        if channels[0] == channels[1] {
            if a.payload() != b.payload() {
                break Difference { kind: Kind::Payload, records: [Some(a), Some(b)] };
            }
            same += 1;
            continue;
        }
        // One has a record more, and the other's next is innocent.
        let (in_a, in_b) = (sides[0].rest_of_tick(&a, channels)?, sides[1].rest_of_tick(&b, channels)?);
        break match (in_a[0] == in_b[0], in_a[1] == in_b[1]) {
            _ if in_a[0].0 > in_b[0].0 => Difference::only(0, a),
            _ if in_b[1].0 > in_a[1].0 => Difference::only(1, b),
            (false, _) => Difference::only(0, a),
            (_, false) => Difference::only(1, b),
            _ => Difference { kind: Kind::Order, records: [Some(a), Some(b)] },
        };
    };
    Ok((same, Some(difference)))
}
