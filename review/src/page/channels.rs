//! Decides which channels the page's transcript shows, in a first reading of the demo that also finds its players and marks.

use std::{
    collections::{BTreeMap, VecDeque},
    ops::RangeInclusive,
};

use tickreel_player::{ChannelFilter, Demo, Entry, Mark, Record, Report, limits};

use crate::{
    Summary, Survey,
    transcript::{self, Audiences},
};

/// A channel with more records a second than this is taken for game state, since nobody reads that fast.
const RECORDS_PER_SECOND_MAX: f64 = 2.0;
/// A channel with no more records than this is shown at any rate: it takes about one screen.
const RECORDS_ALWAYS_SHOWN: u64 = 50;
/// A channel with more records than this is left out at any rate: it would take about twenty printed pages.
const RECORDS_MAX: u64 = 1000;
/// How many marks are listed above the transcript, which has them all. The last ones are kept, since a clip ends with
/// the reason why it was saved.
const MARKS_LISTED_MAX: usize = 12;

/// Which channels a page's transcript shows. Marks, gaps and withheld stretches are always shown.
#[derive(Clone, Debug, Default)]
pub enum Channels {
    /// Chat, joins and events, and every other readable channel that has few enough records for a person to read.
    #[default]
    ForPeople,
    /// Every readable channel, however many records it has.
    All,
    /// Only the channels with these names.
    Only(Vec<String>),
}

/// What the page must know of a demo before it writes the transcript.
pub struct Census<'a> {
    pub summary: Summary,
    /// The last few marks: those about the subject, if there is one.
    pub marks: VecDeque<Mark>,
    /// How many such marks there are.
    pub mark_count: u64,
    choice: &'a Channels,
    /// The channels that have lines for the page's audiences, up to the format's limit for one segment.
    channels: BTreeMap<String, Channel>,
    seconds: f64,
}

#[derive(Default)]
struct Channel {
    records: u64,
    /// Whether it holds what players said and did, which is shown however much of it there is.
    is_activity: bool,
}

/// The ticks that the page covers. The file may have grown since it was verified, and what came later is not shown.
pub fn verified_ticks(report: &Report) -> Option<RangeInclusive<u64>> {
    let withheld_ends = report.withheld().iter().map(|withheld| *withheld.ticks().end());
    withheld_ends.chain(report.ticks().map(|ticks| *ticks.end())).max().map(|last| 0..=last)
}

impl<'a> Census<'a> {
    /// Reads the demo. Errors are passed over here: the transcript's own reading meets them again, and reports them.
    pub fn take(
        demo: &Demo,
        report: &Report,
        choice: &'a Channels,
        audiences: &mut Audiences,
        subject: Option<&str>,
    ) -> Self {
        let mut survey = Survey::default();
        let mut census = Self {
            summary: Summary::new(demo, &survey),
            marks: VecDeque::new(),
            mark_count: 0,
            choice,
            channels: BTreeMap::new(),
            seconds: demo.duration().as_secs_f64(),
        };
        let is_verified = {
            let ticks = verified_ticks(report);
            move |tick: u64| ticks.as_ref().is_some_and(|ticks| ticks.contains(&tick))
        };
        // Players and maps are gathered after damage too, as in every other summary.
        for entry in demo.read().past_damage() {
            match entry {
                Ok(Entry::Record(record)) => {
                    survey.see(&record);
                    if is_verified(record.tick())
                        && census.can_show(&record)
                        && audiences.admit(record.channel().audience())
                    {
                        census.count(&record);
                    }
                }
                Ok(Entry::Mark(mark))
                    if is_verified(mark.tick())
                        && audiences.admit(mark.audience())
                        && subject.is_none_or(|id| mark.subject() == Some(id)) =>
                {
                    census.list(mark);
                }
                _ => {}
            }
        }
        Self { summary: Summary::new(demo, &survey), ..census }
    }

    /// Whether a record is of a kind that has a line, if its channel passes the [filter](Self::filter).
    pub fn can_show(&self, record: &Record) -> bool {
        let channel = record.channel();
        let is_named = matches!(self.choice, Channels::Only(names) if names.iter().any(|name| name == channel.name()));
        (is_named || transcript::includes_channel(channel)) && !transcript::is_snapshot(record)
    }

    fn count(&mut self, record: &Record) {
        let name = record.channel().name();
        if !self.channels.contains_key(name) && self.channels.len() < limits::CHANNELS {
            // A game's own chat may follow no convention, and a player must not get it left out by flooding it.
            let is_activity = name.to_lowercase().contains("chat") || record.map_name().is_some();
            self.channels.insert(name.into(), Channel { records: 0, is_activity });
        }
        if let Some(channel) = self.channels.get_mut(name) {
            channel.records += 1;
            channel.is_activity = channel.is_activity || record.activity().is_some();
        }
    }

    fn list(&mut self, mark: Mark) {
        self.mark_count += 1;
        if self.marks.len() == MARKS_LISTED_MAX {
            self.marks.pop_front();
        }
        self.marks.push_back(mark);
    }

    /// The channels to read for the transcript.
    pub fn filter(&self) -> ChannelFilter {
        match self.choice {
            Channels::Only(names) => ChannelFilter::only(names),
            _ => ChannelFilter::except(self.left_out().map(|(name, _)| name)),
        }
    }

    /// The names of the channels that the transcript shows.
    pub fn shown(&self) -> impl Iterator<Item = &str> {
        let filter = self.filter();
        self.channels.keys().map(String::as_str).filter(move |name| filter.allows(name))
    }

    /// The channels that have too many records to read, each with that number.
    pub fn left_out(&self) -> impl Iterator<Item = (&str, u64)> {
        let at_readable_rate = (self.seconds * RECORDS_PER_SECOND_MAX) as u64;
        let records_max = match self.choice {
            Channels::ForPeople => at_readable_rate.clamp(RECORDS_ALWAYS_SHOWN, RECORDS_MAX),
            _ => u64::MAX,
        };
        let busy = self.channels.iter().filter(move |(_, it)| !it.is_activity && it.records > records_max);
        busy.map(|(name, channel)| (name.as_str(), channel.records))
    }

    /// The readable channels that the page's author did not choose, each with its number of records.
    pub fn not_chosen(&self) -> impl Iterator<Item = (&str, u64)> {
        let filter = if let Channels::Only(_) = self.choice { self.filter() } else { ChannelFilter::all() };
        let others = self.channels.iter().filter(move |(name, _)| !filter.allows(name));
        others.map(|(name, channel)| (name.as_str(), channel.records))
    }

    /// The channels that were asked for by name and have no line.
    pub fn unseen(&self) -> Vec<String> {
        let Channels::Only(names) = self.choice else { return Vec::new() };
        names.iter().filter(|name| !self.channels.contains_key(*name)).cloned().collect()
    }
}
