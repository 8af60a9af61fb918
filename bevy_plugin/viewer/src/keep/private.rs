//! Finds what some ticks of a demo hold for other audiences than the public.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::RangeInclusive,
};

use bevy_tickreel::player::{Audience, ChannelFilter, Demo, Entry, Record, limits};
use tickreel_review::{transcript, words};

use crate::{job::Worker, text::shorten};

/// How many of an audience's channels are named.
const CHANNELS_MAX: usize = 6;
const NAME_CHARS_MAX: usize = 24;

/// The first [`limits::AUDIENCES`] non-public audiences of some ticks.
#[derive(Default)]
pub(crate) struct Private(pub BTreeMap<Audience, Content>);

/// The channels and marks of one audience.
#[derive(Default)]
pub(crate) struct Content {
    channels: BTreeSet<String>,
    has_more_channels: bool,
    has_marks: bool,
    /// Whether it has any record that is not a line of the log. The viewer assumes that a game may draw from those.
    pub may_be_drawn: bool,
}

impl Private {
    /// Reads the channels that `filter` allows, from the keyframe before `ticks`, since their state begins there.
    pub async fn scan<T>(demo: &Demo, ticks: &RangeInclusive<u64>, filter: &ChannelFilter, worker: &Worker<T>) -> Self {
        let first = demo.keyframe_ticks().take_while(|tick| tick <= ticks.start()).last().unwrap_or(*ticks.start());
        let mut entries = worker.entries(demo, first..=*ticks.end(), filter);
        let mut found = Self::default();
        while let Some(entry) = entries.next().await {
            match entry {
                Entry::Record(record) => {
                    if let Some(content) = found.content_of(record.channel().audience()) {
                        content.add(&record);
                    }
                }
                Entry::Mark(mark) => {
                    if let Some(content) = found.content_of(mark.audience()) {
                        content.has_marks = true;
                    }
                }
                _ => {}
            }
        }
        found
    }

    fn content_of(&mut self, audience: &Audience) -> Option<&mut Content> {
        if !audience.is_public() && self.0.len() < limits::AUDIENCES && !self.0.contains_key(audience) {
            self.0.insert(audience.clone(), Content::default());
        }
        self.0.get_mut(audience)
    }

    /// The warning for a clip that keeps only these audiences, if the game may then lack something to draw.
    pub fn loss(&self, kept: &BTreeSet<Audience>) -> Option<String> {
        let lost = self.0.iter().filter(|(audience, content)| content.may_be_drawn && !kept.contains(*audience));
        let audiences = words::audiences(lost.map(|(audience, _)| audience))?;
        Some(format!(
            "Some of the game's data is for {audiences}. If the game draws from it, the clip shows less than this \
             window, or nothing: open the clip to check."
        ))
    }

    /// The warning for a video that is made with these channels on, if it may show any of this.
    pub fn exposure(&self, filter: &ChannelFilter) -> Option<String> {
        let plays = |content: &Content| {
            content.has_marks || content.has_more_channels || content.channels.iter().any(|name| filter.allows(name))
        };
        let audiences = words::audiences(self.0.iter().filter(|(_, content)| plays(content)).map(|(name, _)| name))?;
        Some(format!("A video is not redacted: it shows whatever the game draws for {audiences}."))
    }
}

impl Content {
    fn add(&mut self, record: &Record) {
        let channel = record.channel();
        self.may_be_drawn |= record.is_keyframe() || !transcript::includes_channel(channel);
        if !self.channels.contains(channel.name()) {
            if self.channels.len() < CHANNELS_MAX {
                self.channels.insert(channel.name().into());
            } else {
                self.has_more_channels = true;
            }
        }
    }

    /// A list such as `aim, reports, marks`, safe to show.
    pub fn in_words(&self) -> String {
        let mut items: Vec<String> = self.channels.iter().map(|name| shorten(name, NAME_CHARS_MAX)).collect();
        if self.has_more_channels {
            items.push("more channels".into());
        }
        if self.has_marks {
            items.push("marks".into());
        }
        items.join(", ")
    }
}
