//! The survey: a demo's channels and their activity, counted in the background, and its marks by kind.

mod ground;
mod tally;

use std::ops::{Bound, RangeBounds};

use bevy::prelude::*;
use bevy_tickreel::{
    DemoGrew, DemoOpened, Playback,
    player::{Demo, Gap, Mark, Withheld},
};

use self::tally::Tally;
use crate::{job::Job, schedule::Show, session::Session, text::shorten};

/// How many kinds of mark get a colour and a toggle of their own. Further kinds share the last one.
const KINDS_MAX: usize = 16;
const MAP_CHARS_MAX: usize = 40;

pub(crate) struct Kind {
    pub name: String,
    pub count: usize,
    pub shown: bool,
}

/// What the timeline, lanes and toggles show. Bevy sees this resource as changed only when that content has changed, so
/// polling the job bypasses change detection.
#[derive(Resource, Default)]
pub(crate) struct Survey {
    pub tally: Tally,
    pub kinds: Vec<Kind>,
    pub gaps: Vec<Gap>,
    pub withheld: Vec<Withheld>,
    /// The marks in tick order, each with the index of its kind in `kinds`.
    marks: Vec<(Mark, usize)>,
    /// How many of `marks` came from the demo's index, which lists only the public ones.
    public_marks: usize,
    job: Option<Job<Tally>>,
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Survey>()
        .add_observer(start)
        .add_observer(grew)
        .add_systems(Update, update.in_set(Show::Gather));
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
        shorten(self.tally.maps.at(player.demo(), player.target()), MAP_CHARS_MAX)
    }

    /// The index in `kinds` of the kind of mark with this name.
    pub fn kind_of(&self, name: &str) -> usize {
        self.kinds.iter().position(|kind| kind.name == name).unwrap_or(self.kinds.len().saturating_sub(1))
    }

    fn take_index(&mut self, demo: &Demo) {
        self.gaps = demo.gaps();
        self.withheld = demo.withheld();
        let before = self.marks.len();
        self.add_marks(demo.marks().skip(self.public_marks).cloned());
        self.public_marks += self.marks.len() - before;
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
    *survey = default();
    survey.take_index(&opened.demo);
}

fn grew(grew: On<DemoGrew>, mut survey: ResMut<Survey>) {
    survey.take_index(&grew.demo);
}

fn update(playback: Res<Playback>, session: Res<Session>, mut survey: ResMut<Survey>) {
    let Some(player) = playback.player() else {
        if survey.is_busy() || !survey.tally.channels.is_empty() || !survey.kinds.is_empty() {
            *survey = default();
        }
        return;
    };
    if let Some(tally) = Job::poll(&mut survey.bypass_change_detection().job) {
        let known = survey.tally.private_marks.len();
        survey.add_marks(tally.private_marks[known..].iter().cloned());
        survey.tally = tally;
    }
    // A remote demo is not read during a seek, or a drag along the timeline would download all that it passes.
    let wanted = session
        .ticks_to_read(player.demo(), player.target())
        .filter(|_| !session.is_remote || !player.is_catching_up());
    if let Some(ticks) = wanted.filter(|_| !survey.is_busy()).and_then(|wanted| survey.tally.first_uncounted(&wanted)) {
        let (tally, demo) = (survey.tally.clone(), player.demo().clone());
        survey.bypass_change_detection().job =
            Some(Job::spawn(async move |worker| tally.add(&demo, ticks, worker).await));
    }
}
