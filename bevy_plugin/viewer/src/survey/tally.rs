//! Counts a demo's records by channel and time, one stretch of ticks at a time, since the demo may be live or remote.

use std::{collections::HashMap, ops::RangeInclusive, time::Duration};

use bevy::platform::time::Instant;
use bevy_tickreel::player::{Audience, ChannelFilter, Demo, Entry, Mark, Record};
use tickreel_review::{MapHistory, transcript};

use super::ground::Ground;
use crate::{axis::share, job::Worker};

/// Activity is a histogram with this many time slices, however long the demo is.
const SLICES: usize = 2048;
/// How many channels get a toggle and a lane. Further channels still play, and show in the log.
const CHANNELS_MAX: usize = 200;
/// The most non-public marks on the timeline. The demo's index bounds the public ones.
const PRIVATE_MARKS_MAX: usize = 10_000;
const PUBLISH_EVERY: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub(crate) struct Channel {
    pub name: String,
    pub audience: Audience,
    pub readable: bool,
    pub has_positions: bool,
    pub records: u64,
    pub bytes: u64,
    /// For each slice: its payload bytes, plus one for each record so that empty records count.
    pub activity: Vec<f32>,
}

#[derive(Clone, Default)]
pub(crate) struct Tally {
    /// The channels, in the order of their first records.
    pub channels: Vec<Channel>,
    pub more_channels: bool,
    pub private_marks: Vec<Mark>,
    /// Each change of map, by tick.
    pub maps: MapHistory,
    pub ground: Ground,
    /// The ticks that the slices span. For a live demo this reaches past the end, to leave room for growth.
    span: Option<RangeInclusive<u64>>,
    /// The ranges of ticks that have been counted, sorted and disjoint.
    done: Vec<RangeInclusive<u64>>,
}

impl Tally {
    /// The first stretch of these ticks that has not been counted.
    pub fn first_uncounted(&self, ticks: &RangeInclusive<u64>) -> Option<RangeInclusive<u64>> {
        let covering = self.done.iter().find(|done| done.contains(ticks.start()));
        let first = covering.map_or(Some(*ticks.start()), |done| done.end().checked_add(1))?;
        let last = self.done.iter().find(|done| *done.start() > first).map_or(u64::MAX, |next| next.start() - 1);
        Some(first..=last.min(*ticks.end())).filter(|left| !left.is_empty())
    }

    /// How many of the slices a demo with these ticks takes.
    pub fn slices_of(&self, ticks: &RangeInclusive<u64>) -> usize {
        let used =
            self.span.as_ref().filter(|span| span.start() < span.end()).map_or(1.0, |span| share(span, *ticks.end()));
        ((used * SLICES as f64).ceil() as usize).clamp(1, SLICES)
    }

    /// Counts these ticks, and publishes the tally now and then while it does.
    pub async fn add(mut self, demo: &Demo, ticks: RangeInclusive<u64>, worker: &Worker<Self>) {
        let span = self.widen(demo.ticks().unwrap_or(ticks.clone()));
        let mut numbers: HashMap<_, _> = self.channels.iter().map(|channel| channel.name.clone()).zip(0..).collect();
        // The first result is published early, so that the channel toggles appear at once.
        let mut publish_at = Instant::now() + PUBLISH_EVERY / 10;
        let mut entries = worker.entries(demo, ticks.clone(), &ChannelFilter::all());
        for count in 0_u64.. {
            let Some(entry) = entries.next().await else { break };
            match entry {
                Entry::Record(record) => self.count(&record, &span, &mut numbers),
                Entry::Mark(mark) if !mark.audience().is_public() && self.private_marks.len() < PRIVATE_MARKS_MAX => {
                    self.private_marks.push(mark)
                }
                _ => {}
            }
            if count % 256 == 0 && Instant::now() >= publish_at {
                worker.publish(self.clone());
                publish_at = Instant::now() + PUBLISH_EVERY;
            }
        }
        self.done.insert(self.done.partition_point(|done| done.start() < ticks.start()), ticks);
        // Merges ranges that touch.
        self.done.dedup_by(|next, run| {
            let joins = *next.start() == run.end().saturating_add(1);
            *run = *run.start()..=*if joins { next.end() } else { run.end() };
            joins
        });
        worker.publish(self);
    }

    /// Doubles the span until it holds these ticks. Each doubling merges every two slices into one.
    fn widen(&mut self, ticks: RangeInclusive<u64>) -> RangeInclusive<u64> {
        let span = self.span.get_or_insert(ticks.clone());
        while span.end() < ticks.end() {
            *span = *span.start()..=span.end().saturating_add((span.end() - span.start()).max(1));
            for channel in &mut self.channels {
                channel.activity = channel.activity.chunks(2).map(|pair| pair.iter().sum()).collect();
                channel.activity.resize(SLICES, 0.0);
            }
        }
        span.clone()
    }

    fn count(&mut self, record: &Record, span: &RangeInclusive<u64>, numbers: &mut HashMap<String, usize>) {
        self.maps.see(record);
        self.ground.see(record);
        let spec = record.channel();
        if !numbers.contains_key(spec.name()) && numbers.len() < CHANNELS_MAX {
            numbers.insert(spec.name().into(), self.channels.len());
            let (name, audience, activity) = (spec.name().into(), spec.audience().clone(), vec![0.0; SLICES]);
            self.channels.push(Channel {
                name,
                audience,
                readable: false,
                has_positions: false,
                records: 0,
                bytes: 0,
                activity,
            });
        }
        let Some(channel) = numbers.get(spec.name()).map(|number| &mut self.channels[*number]) else {
            self.more_channels = true;
            return;
        };
        channel.has_positions |= spec.is_positions();
        channel.bytes += record.payload().len() as u64;
        // Keyframes are written at fixed intervals, and would make a silent channel look busy.
        if !record.is_keyframe() {
            channel.records += 1;
            channel.readable |= transcript::includes_channel(spec);
            let slice = (share(span, record.tick()) * SLICES as f64) as usize;
            channel.activity[slice.min(SLICES - 1)] += 1.0 + record.payload().len() as f32;
        }
    }
}

#[cfg(test)]
mod tests {
    use tickreel_suite::{awkward::awkward_demos, game::Match};

    use super::*;
    use crate::job::run;

    #[test]
    fn the_playhead_passes_the_maps_that_the_command_and_the_server_list() {
        for awkward in awkward_demos() {
            let demo = Demo::from_parts(awkward.sources()).unwrap();
            let tally = run(async |worker| Tally::default().add(&demo, demo.ticks().unwrap(), worker).await);
            let mut shown: Vec<_> = demo.ticks().unwrap().map(|tick| tally.maps.at(&demo, tick)).collect();
            shown.dedup();
            assert_eq!(shown, awkward.maps, "{}", awkward.about);
        }
    }

    #[test]
    fn it_counts_every_record_and_goes_on_after_damage() {
        let played = Match::plain(1000);
        let records = |bytes: &[u8]| {
            let demo = Demo::from_source(bytes.to_vec()).unwrap();
            let found = run(async |worker| Tally::default().add(&demo, 0..=999, worker).await);
            assert!(found.channels.iter().any(|channel| channel.activity[SLICES - 20..].iter().sum::<f32>() > 0.0));
            assert!(
                !found.private_marks.is_empty() && found.private_marks.iter().all(|mark| !mark.audience().is_public())
            );
            found.channels.iter().map(|channel| channel.records as usize).sum::<usize>()
        };
        assert_eq!(records(&played.bytes), played.records.len());
        let mut damaged = played.bytes.clone();
        damaged[played.bytes.len() / 2] ^= 1;
        assert!((played.records.len() * 9 / 10..played.records.len()).contains(&records(&damaged)));
    }

    #[test]
    fn stretches_in_any_order_of_a_growing_demo_count_each_record_once() {
        let played = Match::plain(1000);
        let early = Demo::from_source(played.bytes[..played.bytes.len() / 8].to_vec()).unwrap();
        let mut tally = Tally::default();
        for (demo, ticks) in [(early, 20..=50), (played.demo(), 700..=800), (played.demo(), 0..=999)] {
            while let Some(left) = tally.first_uncounted(&ticks) {
                tally = run(async |worker| tally.add(&demo, left, worker).await);
            }
        }
        assert_eq!(tally.channels.iter().map(|channel| channel.records as usize).sum::<usize>(), played.records.len());
        let last_busy =
            tally.channels.iter().filter_map(|channel| channel.activity.iter().rposition(|level| *level > 0.0));
        let used = tally.slices_of(&(0..=999));
        assert!(used > SLICES / 2 && (used - 10..=used).contains(&last_busy.max().unwrap()));
    }
}
