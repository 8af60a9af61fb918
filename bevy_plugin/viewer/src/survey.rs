//! What the whole demo holds: its channels and their activity, found in the background, and its marks by kind.

use std::{
    collections::HashMap,
    ops::{Bound, RangeBounds, RangeInclusive},
    time::{Duration, Instant},
};

use bevy::prelude::*;
use bevy_tickreel::{
    Playback,
    player::{Audience, ChannelFilter, Demo, Entry, Gap, Mark, Record, Withheld},
    prelude::DemoOpened,
};

use crate::{
    Show,
    job::{Job, Worker},
    log::shorten,
};

/// Activity is counted in this many slices, however long the demo is.
pub(crate) const SLICES: usize = 2048;
/// Channels that get a toggle and a lane. Further ones play, and show in the log.
const CHANNELS_MAX: usize = 200;
/// Kinds of mark that get a colour and a toggle of their own. Further ones share the last.
const KINDS_MAX: usize = 16;
/// Non-public marks on the timeline. The index bounds the public ones.
const PRIVATE_MARKS_MAX: usize = 10_000;
/// Changes of map. After these, none is shown.
const MAPS_MAX: usize = 16_384;
const MAP_CHARS_MAX: usize = 40;
const PUBLISH_EVERY: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub(crate) struct Channel {
    pub name: String,
    pub audience: Audience,
    pub readable: bool,
    pub records: u64,
    pub bytes: u64,
    /// Payload bytes and a byte for each record, by slice.
    pub activity: Vec<f32>,
}

#[derive(Clone, Default)]
struct Found {
    channels: Vec<Channel>,
    more_channels: bool,
    private_marks: Vec<Mark>,
    maps: Vec<(u64, String)>,
}

impl Found {
    fn see_map(&mut self, record: &Record) {
        let Some(map) = record.map_name().map(|name| shorten(name, MAP_CHARS_MAX)) else { return };
        if self.maps.len() <= MAPS_MAX && self.maps.last().is_none_or(|(_, last)| *last != map) {
            self.maps.push((record.tick(), if self.maps.len() < MAPS_MAX { map } else { String::new() }));
        }
    }
}

pub(crate) struct Kind {
    pub name: String,
    pub count: usize,
    pub shown: bool,
}

/// It counts as changed only when what it shows has.
#[derive(Resource, Default)]
pub(crate) struct Survey {
    /// In the order of their first records.
    pub channels: Vec<Channel>,
    pub more_channels: bool,
    pub kinds: Vec<Kind>,
    pub gaps: Vec<Gap>,
    pub withheld: Vec<Withheld>,
    /// By tick, each with its kind's number.
    marks: Vec<(Mark, usize)>,
    /// Each change of map, by tick.
    maps: Vec<(u64, String)>,
    job: Option<Job<Found>>,
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Survey>().add_observer(start).add_systems(Update, follow.in_set(Show::Gather));
}

impl Survey {
    pub fn is_busy(&self) -> bool {
        self.job.is_some()
    }

    /// The marks on these ticks whose kind is shown.
    pub fn marks_on(&self, ticks: impl RangeBounds<u64>) -> impl DoubleEndedIterator<Item = &(Mark, usize)> {
        let before = |(mark, _): &(Mark, usize)| !(ticks.start_bound(), Bound::Unbounded).contains(&mark.tick());
        let rest = &self.marks[self.marks.partition_point(before)..];
        rest[..rest.partition_point(|(mark, _)| ticks.contains(&mark.tick()))]
            .iter()
            .filter(|(_, kind)| self.kinds[*kind].shown)
    }

    /// The map at the playhead, safe to show. The header's stands until the `map` channel gives one.
    pub fn map(&self, playback: &Playback) -> String {
        let Some(player) = playback.player() else { return String::new() };
        let changes = &self.maps[..self.maps.partition_point(|(tick, _)| *tick <= player.target())];
        changes.last().map_or_else(|| shorten(player.demo().header().map(), MAP_CHARS_MAX), |(_, map)| map.clone())
    }

    /// The number of a mark's kind.
    pub fn kind_of(&self, name: &str) -> usize {
        self.kinds.iter().position(|kind| kind.name == name).unwrap_or(self.kinds.len().saturating_sub(1))
    }

    fn add_marks(&mut self, marks: impl Iterator<Item = Mark>) {
        for mark in marks {
            if self.kinds.len() < KINDS_MAX && !self.kinds.iter().any(|kind| kind.name == mark.kind()) {
                let name = if self.kinds.len() + 1 < KINDS_MAX { mark.kind() } else { "other kinds" };
                self.kinds.push(Kind { name: name.into(), count: 0, shown: true });
            }
            let kind = self.kind_of(mark.kind());
            self.kinds[kind].count += 1;
            self.marks.push((mark, kind));
        }
        self.marks.sort_by_key(|(mark, _)| mark.tick());
    }
}

fn start(opened: On<DemoOpened>, mut survey: ResMut<Survey>) {
    let demo = opened.demo.clone();
    *survey = Survey { gaps: demo.gaps(), withheld: demo.withheld(), ..default() };
    survey.add_marks(demo.marks().cloned());
    survey.job = Some(Job::spawn(move |worker| read_through(&demo, worker)));
}

fn follow(playback: Res<Playback>, mut survey: ResMut<Survey>) {
    if playback.demo().is_none() {
        if survey.is_busy() || !survey.channels.is_empty() || !survey.kinds.is_empty() {
            *survey = default();
        }
    } else if let Some(found) = Job::poll(&mut survey.bypass_change_detection().job) {
        (survey.channels, survey.more_channels, survey.maps) = (found.channels, found.more_channels, found.maps);
        survey.add_marks(found.private_marks.into_iter());
    }
}

/// Where `tick` lies in `ticks`, from 0 to 1.
pub(crate) fn share(ticks: &RangeInclusive<u64>, tick: u64) -> f64 {
    (tick.saturating_sub(*ticks.start()) as f64 / (ticks.end() - ticks.start()).max(1) as f64).min(1.0)
}

/// The tick that lies at `share` of `ticks`.
pub(crate) fn tick_at(ticks: &RangeInclusive<u64>, share: f64) -> u64 {
    let span = ticks.end() - ticks.start();
    ticks.start() + span.min((share.clamp(0.0, 1.0) * span as f64).round() as u64)
}

fn read_through(demo: &Demo, worker: &Worker<Found>) {
    let Some(ticks) = demo.ticks() else { return };
    let (mut found, mut private_marks) = (Found::default(), Vec::new());
    let mut numbers: HashMap<String, usize> = HashMap::new();
    // The first report comes early, so that the toggles are there at once.
    let mut publish_at = Instant::now() + PUBLISH_EVERY / 10;
    for (count, entry) in worker.entries(demo, ticks.clone(), &ChannelFilter::all()).enumerate() {
        match entry {
            Entry::Record(record) => {
                found.see_map(&record);
                let spec = record.channel();
                if !numbers.contains_key(spec.name()) && numbers.len() < CHANNELS_MAX {
                    numbers.insert(spec.name().into(), found.channels.len());
                    let (name, audience, activity) = (spec.name().into(), spec.audience().clone(), vec![0.0; SLICES]);
                    found.channels.push(Channel { name, audience, readable: false, records: 0, bytes: 0, activity });
                }
                let Some(channel) = numbers.get(spec.name()).map(|number| &mut found.channels[*number]) else {
                    found.more_channels = true;
                    continue;
                };
                channel.bytes += record.payload().len() as u64;
                // Keyframes come by the clock, and would make a silent channel look busy.
                if !record.is_keyframe() {
                    channel.records += 1;
                    channel.readable |= spec.is_for_logs();
                    let slice = (share(&ticks, record.tick()) * SLICES as f64) as usize;
                    channel.activity[slice.min(SLICES - 1)] += 1.0 + record.payload().len() as f32;
                }
            }
            Entry::Mark(mark) if !mark.audience().is_public() && private_marks.len() < PRIVATE_MARKS_MAX => {
                private_marks.push(mark)
            }
            _ => {}
        }
        if count % 256 == 0 && Instant::now() >= publish_at {
            worker.publish(found.clone());
            publish_at = Instant::now() + PUBLISH_EVERY;
        }
    }
    worker.publish(Found { private_marks, ..found });
}

#[cfg(test)]
mod tests {
    use tickreel_suite::game::Match;

    use super::*;
    use crate::job::run;

    #[test]
    fn it_counts_every_record_and_goes_on_after_damage() {
        let played = Match::plain(1000);
        let records = |bytes: &[u8]| {
            let found = run(|worker| read_through(&Demo::from_source(bytes.to_vec()).unwrap(), worker));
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
    fn places_and_ticks_map_both_ways_at_the_extremes() {
        for ticks in [7..=7, 100..=900, 0..=u64::MAX] {
            for tick in [*ticks.start(), *ticks.end()] {
                assert_eq!(tick_at(&ticks, share(&ticks, tick)), tick);
            }
            assert_eq!((tick_at(&ticks, -3.0), tick_at(&ticks, 9.0)), (*ticks.start(), *ticks.end()));
        }
    }
}
