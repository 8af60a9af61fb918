//! The positions around the playhead, read in the background.
//!
//! They are read from the demo and not taken from playback. A game may record them only a few times a second, so the
//! last list can lie before the keyframe that a seek starts from.

use std::{collections::VecDeque, ops::RangeInclusive, time::Duration};

use bevy::prelude::*;
use bevy_tickreel::{
    DemoOpened, Playback,
    player::{ChannelFilter, Demo, Encoding, Entry, Position, Positions},
};

use crate::{
    job::{Job, Worker, tick_of},
    schedule::Show,
    session::Session,
    survey::Survey,
};

/// A list of positions is shown until its channel's next one, but for no longer than this.
const SHOWN_TIME: Duration = Duration::from_secs(10);
/// How far a window reaches behind the playhead, so that stepping back needs no reading.
const BEHIND: Duration = Duration::from_secs(2);
/// How far a window reaches ahead. The next is read from halfway, which at 8x leaves over half a second for that.
const AHEAD: Duration = Duration::from_secs(10);
/// The most that a window holds. It takes about 4 MiB for 64 players at 64 Hz.
const WINDOW_BYTES_MAX: usize = 64 << 20;

#[derive(Resource, Default)]
pub(crate) struct Tracks {
    window: Option<Window>,
    job: Option<Job<Window>>,
}

struct Window {
    /// The ticks for which the window can say who is shown.
    ticks: RangeInclusive<u64>,
    /// The last tick that was asked for, which `ticks` falls short of if the window is full.
    asked_to: u64,
    channels: Vec<String>,
    shown_ticks: u64,
    /// In order of tick.
    lists: VecDeque<List>,
}

struct List {
    tick: u64,
    /// The index of its channel in the window's.
    channel: usize,
    /// `None` where the channel is withheld, which ends the list before it.
    payload: Option<(Encoding, Box<[u8]>)>,
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Tracks>()
        .add_observer(|_: On<DemoOpened>, mut tracks: ResMut<Tracks>| *tracks = default())
        .add_systems(Update, follow.in_set(Show::Gather));
}

impl Tracks {
    pub fn is_busy(&self) -> bool {
        self.job.is_some()
    }

    /// Whether nothing of the open demo has been read yet.
    pub fn is_empty(&self) -> bool {
        self.window.is_none()
    }

    /// Everyone who is shown at `tick`; `None` while that part of the demo is still being read.
    pub fn at(&self, tick: u64) -> Option<impl Iterator<Item = Position<'_>>> {
        self.window.as_ref().filter(|window| window.ticks.contains(&tick)).map(|window| window.at(tick))
    }
}

impl Window {
    async fn read(demo: &Demo, channels: Vec<String>, centre: u64, worker: &Worker<Self>) -> Self {
        let rate = demo.header().tick_rate();
        let first = centre.saturating_sub(rate.ticks_in(BEHIND));
        let last = centre.saturating_add(rate.ticks_in(AHEAD)).min(demo.ticks().map_or(centre, |all| *all.end()));
        let (shown_ticks, filter) = (rate.ticks_in(SHOWN_TIME), ChannelFilter::only(&channels));
        let mut window = Self { ticks: first..=last, asked_to: last, channels, shown_ticks, lists: VecDeque::new() };
        let mut bytes = 0;
        let mut entries = worker.entries(demo, first.saturating_sub(shown_ticks)..=last, &filter);
        while let Some(entry) = entries.next().await {
            let tick = tick_of(&entry);
            if bytes > WINDOW_BYTES_MAX && tick > centre {
                window.ticks = first..=tick - 1;
                break;
            }
            while bytes > WINDOW_BYTES_MAX {
                bytes -= window.lists.pop_front().map_or(bytes, |oldest| oldest.bytes());
            }
            let known = window.lists.len();
            window.add(&entry);
            bytes += window.lists.range(known..).map(List::bytes).sum::<usize>();
        }
        window
    }

    fn add(&mut self, entry: &Entry) {
        let tick = tick_of(entry);
        match entry {
            Entry::Record(record) if record.positions().is_some() => {
                if let Some(channel) = self.channels.iter().position(|name| name == record.channel().name()) {
                    let payload = Some((record.channel().encoding(), record.payload().into()));
                    self.lists.push_back(List { tick, channel, payload });
                }
            }
            Entry::Withheld(withheld) if withheld.audience().is_none() => {
                self.lists.extend((0..self.channels.len()).map(|channel| List { tick, channel, payload: None }));
            }
            _ => {}
        }
    }

    fn at(&self, tick: u64) -> impl Iterator<Item = Position<'_>> {
        let by_now = self.lists.range(..self.lists.partition_point(|list| list.tick <= tick));
        let recent = by_now.rev().take_while(move |list| tick - list.tick <= self.shown_ticks);
        let latest =
            (0..self.channels.len()).filter_map(move |channel| recent.clone().find(|it| it.channel == channel));
        let payloads = latest.filter_map(|list| list.payload.as_ref());
        payloads.filter_map(|(encoding, payload)| Positions::decode(*encoding, payload)).flatten()
    }
}

impl List {
    fn bytes(&self) -> usize {
        size_of::<Self>() + self.payload.as_ref().map_or(0, |(_, payload)| payload.len())
    }
}

fn follow(playback: Res<Playback>, survey: Res<Survey>, session: Res<Session>, mut tracks: ResMut<Tracks>) {
    let with_positions = || survey.tally.channels.iter().filter(|channel| channel.has_positions);
    let Some(player) = playback.player().filter(|_| with_positions().next().is_some()) else {
        if tracks.window.is_some() || tracks.is_busy() {
            *tracks = default();
        }
        return;
    };
    if let Some(window) = Job::poll(&mut tracks.bypass_change_detection().job) {
        tracks.window = Some(window);
    }
    let (demo, tick) = (player.demo(), player.target());
    let channels = with_positions().map(|channel| &channel.name).filter(|name| player.channels().allows(name));
    let soon = tick.saturating_add(demo.header().tick_rate().ticks_in(AHEAD / 2));
    let soon = soon.min(demo.ticks().map_or(tick, |all| *all.end()));
    let is_served = tracks.window.as_ref().is_some_and(|window| {
        window.channels.iter().eq(channels.clone()) && window.ticks.contains(&tick) && soon <= window.asked_to
    });
    // A remote demo is not read during a seek, or a drag along the timeline would download all that it passes.
    let must_wait = tracks.is_busy() || (session.is_remote && player.is_catching_up());
    if !is_served && !must_wait && demo.ticks().is_some() {
        let (demo, channels) = (demo.clone(), channels.cloned().collect());
        let job = Job::spawn(async move |worker| worker.publish(Window::read(&demo, channels, tick, worker).await));
        tracks.bypass_change_detection().job = Some(job);
    }
}
