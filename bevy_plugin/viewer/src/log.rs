//! The lines of the log: a bounded window around one place in the demo, read and searched in the background.

use std::{collections::VecDeque, ops::RangeInclusive};

use bevy::prelude::*;
use bevy_tickreel::{
    player::{ChannelFilter, Demo, Encoding, Entry},
    prelude::*,
};
use tickreel_review::{transcript, words};

use crate::{
    job::{Entries, Job, Worker, tick_of},
    schedule::Show,
    session::Session,
    state::ViewerState,
    survey::Survey,
    text::shorten,
};

/// How many lines the window keeps on each side of its centre, which is the playhead or where the user has scrolled to.
const REACH: usize = 200;
/// The window is read again once fewer lines than this are left on one side of the wanted centre.
const MARGIN: usize = 70;
const LINE_CHARS_MAX: usize = 400;

/// A line's position: its tick, and its index among the entries that were read on that tick.
pub(crate) type Place = (u64, u32);

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Line {
    pub place: Place,
    pub origin: Origin,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Origin {
    Channel(String),
    /// A mark of this kind.
    Mark(String),
    Gap,
    /// A stretch that this copy leaves out.
    Withheld,
}

/// What decides which lines there are.
#[derive(Clone, Debug, Default, PartialEq)]
struct Choice {
    channels: ChannelFilter,
    hidden_kinds: Vec<String>,
    bytes: bool,
    /// In lower case.
    search: String,
}

#[derive(Default)]
struct Window {
    lines: Vec<Line>,
    /// The position that the window was read around.
    centre: Place,
    /// The ticks that were available for reading.
    ticks: Option<RangeInclusive<u64>>,
    /// Whether `ticks` has no more lines before the window (`at_start`), and none after it (`at_end`).
    at_start: bool,
    at_end: bool,
}

#[derive(Resource, Default)]
pub(crate) struct Log {
    pub search: String,
    /// Whether channels of plain bytes have lines; `None` until the user has chosen.
    pub bytes_choice: Option<bool>,
    /// The last line in view, while the user has scrolled away from the playhead.
    pub scrolled_to: Option<Place>,
    choice: Choice,
    /// `None` while the lines for a new choice are being read.
    window: Option<Window>,
    job: Option<Job<Window>>,
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Log>()
        .add_observer(|_: On<DemoOpened>, mut log: ResMut<Log>| *log = default())
        .add_systems(Update, follow.in_set(Show::Update));
}

impl Log {
    /// The lines in the window, or `None` while they are being read.
    pub fn lines(&self) -> Option<&[Line]> {
        self.window.as_ref().map(|window| &window.lines[..])
    }

    /// The number of lines, if the window holds them all. Withheld stretches do not count, since any search shows them.
    pub fn total(&self) -> Option<usize> {
        let window = self.window.as_ref().filter(|window| window.at_start && window.at_end)?;
        Some(window.lines.iter().filter(|line| line.origin != Origin::Withheld).count())
    }

    pub fn shows_bytes(&self) -> bool {
        self.choice.bytes
    }

    pub fn is_busy(&self) -> bool {
        self.job.is_some()
    }
}

pub(crate) fn follow(
    playback: Res<Playback>,
    state: Res<ViewerState>,
    survey: Res<Survey>,
    session: Res<Session>,
    mut log: ResMut<Log>,
) {
    let Some(player) = playback.player().filter(|_| state.shows_panel()) else {
        log.window = None;
        log.job = None;
        return;
    };
    let search = log.search.trim().to_lowercase();
    // Snapshots would bury everything else, so they have lines only if there is nothing else.
    let nothing_readable =
        !survey.tally.channels.is_empty() && survey.tally.channels.iter().all(|channel| !channel.readable);
    let hidden_kinds = survey.kinds.iter().filter(|kind| !kind.shown).map(|kind| kind.name.clone()).collect();
    let bytes = log.bytes_choice.unwrap_or(nothing_readable);
    let choice = Choice { channels: player.channels().clone(), hidden_kinds, bytes, search };
    if choice != log.choice {
        log.choice = choice;
        log.window = None;
        log.job = None;
        log.scrolled_to = None;
    }
    if let Some(window) = Job::poll(&mut log.job) {
        log.window = Some(window);
    }
    let centre = log.scrolled_to.unwrap_or((player.target(), u32::MAX));
    let ticks = if log.choice.search.is_empty() {
        session.ticks_to_read(player.demo(), centre.0)
    } else {
        player.demo().ticks()
    };
    // A running job is left to finish. Otherwise a drag would cancel each job before it had a result.
    if log.job.is_none()
        && log.window.as_ref().is_none_or(|window| !window.serves(centre) || window.is_cut_short(&ticks))
    {
        let (demo, choice) = (player.demo().clone(), log.choice.clone());
        log.job = Some(Job::spawn(async move |worker| {
            worker.publish(read_around(&demo, ticks, &choice, centre, worker).await)
        }));
    }
}

impl Window {
    /// Whether the window stopped at an end of the available ticks, and more ticks have become available there since.
    fn is_cut_short(&self, ticks: &Option<RangeInclusive<u64>>) -> bool {
        let Some((was, now)) = self.ticks.as_ref().zip(ticks.as_ref()) else { return self.ticks != *ticks };
        (self.at_start && now.start() < was.start()) || (self.at_end && now.end() > was.end())
    }

    /// Whether the window has enough lines on both sides of `centre`.
    fn serves(&self, centre: Place) -> bool {
        let before = self.lines.partition_point(|line| line.place <= centre);
        centre == self.centre
            || ((self.at_start || before >= MARGIN) && (self.at_end || self.lines.len() - before >= MARGIN))
    }
}

async fn read_around(
    demo: &Demo,
    ticks: Option<RangeInclusive<u64>>,
    choice: &Choice,
    centre: Place,
    worker: &Worker<Window>,
) -> Window {
    let Some(ticks) = ticks else { return Window { at_start: true, at_end: true, centre, ..default() } };
    let held = demo.ticks().unwrap_or(ticks.clone());
    let entries = |first: u64, last: u64| {
        // What was cut off at either end of a copy lies outside its ticks, and has a line too.
        let first = if first <= *held.start() { 0 } else { first };
        let last = if last >= *held.end() { u64::MAX } else { last };
        Placed { entries: worker.entries(demo, first..=last, &choice.channels), choice, first, previous: None }
    };
    // A demo can be read only forwards, so the earlier lines come from ever longer stretches, each before the last.
    let mut before: VecDeque<Line> = VecDeque::new();
    let (mut last, mut stretch) = (Some(centre.0), demo.header().tick_rate().as_hz().ceil() as u64 * 4);
    let mut at_start = true;
    while let Some(to) = last.filter(|to| to >= ticks.start() && at_start && !worker.is_cancelled()) {
        let first = to.saturating_sub(stretch).max(*ticks.start());
        let mut earlier = VecDeque::new();
        let mut stretch_entries = entries(first, to);
        while let Some((place, entry)) = stretch_entries.next().await.filter(|(place, _)| *place <= centre) {
            earlier.extend(choice.line(place, &entry));
            if earlier.len() + before.len() > REACH {
                earlier.pop_front();
                at_start = false;
            }
        }
        earlier.append(&mut before);
        before = earlier;
        last = first.checked_sub(1);
        stretch = stretch.saturating_mul(4);
    }
    let mut after = Vec::new();
    let mut later = entries(centre.0, *ticks.end());
    while after.len() < REACH
        && let Some((place, entry)) = later.next().await
    {
        if place > centre {
            after.extend(choice.line(place, &entry));
        }
    }
    Window {
        at_end: after.len() < REACH,
        lines: before.into_iter().chain(after).collect(),
        centre,
        at_start,
        ticks: Some(ticks),
    }
}

/// The entries that a choice wants, from the tick `first` on, each with its place.
struct Placed<'a> {
    entries: Entries<'a, Window>,
    choice: &'a Choice,
    first: u64,
    previous: Option<Place>,
}

impl Placed<'_> {
    async fn next(&mut self) -> Option<(Place, Entry)> {
        loop {
            let entry = self.entries.next().await?;
            let tick = tick_of(&entry);
            let place = match self.previous {
                Some((previous_tick, nth)) if previous_tick == tick => (tick, nth + 1),
                _ => (tick, 0),
            };
            self.previous = Some(place);
            // A gap or a withheld stretch that reaches into these ticks has its line where it starts.
            if tick >= self.first && self.choice.wants(&entry) {
                return Some((place, entry));
            }
        }
    }
}

impl Choice {
    fn wants(&self, entry: &Entry) -> bool {
        match entry {
            Entry::Record(record) => {
                let channel = record.channel();
                let is_listed = transcript::includes_channel(channel) || (self.bytes && !channel.is_drawn());
                is_listed && !transcript::is_snapshot(record)
            }
            Entry::Mark(mark) => !self.hidden_kinds.iter().any(|kind| kind == mark.kind()),
            _ => true,
        }
    }

    fn line(&self, place: Place, entry: &Entry) -> Option<Line> {
        let (origin, text) = match entry {
            Entry::Record(record) => {
                let transcript::Line { text, activity } = transcript::Line::of(record);
                let is_json = matches!(record.channel().encoding(), Encoding::Json | Encoding::Msgpack);
                let text = if is_json && activity.is_none() { loosen(&text) } else { text.into() };
                (Origin::Channel(record.channel().name().into()), text)
            }
            Entry::Mark(mark) => (Origin::Mark(mark.kind().into()), words::mark_detail(mark)),
            Entry::Gap(gap) => (Origin::Gap, words::gap(gap)),
            // No search hides this line, since what is withheld might have matched.
            Entry::Withheld(withheld) => {
                return Some(Line {
                    place,
                    origin: Origin::Withheld,
                    text: shorten(&words::withheld(withheld), LINE_CHARS_MAX),
                });
            }
            _ => return None,
        };
        let name = if let Origin::Channel(name) | Origin::Mark(name) = &origin { name } else { "gap" };
        let found =
            self.search.is_empty() || [name, &text].iter().any(|text| text.to_lowercase().contains(&self.search));
        found.then(|| Line { place, origin, text: shorten(&text, LINE_CHARS_MAX) })
    }
}

/// JSON without its outer braces and the quotes of plain keys, and with room to wrap. Values keep their quotes, so that
/// a player's text cannot pass for a field.
fn loosen(json: &str) -> String {
    // Such as the size and hex of a payload that could not be decoded.
    if !json.starts_with(['{', '[']) {
        return json.into();
    }
    let mut rest =
        json.strip_prefix('{').and_then(|json| json.strip_suffix('}')).filter(|body| !body.is_empty()).unwrap_or(json);
    let mut out = String::with_capacity(rest.len());
    while let Some(start) = rest.find('"') {
        let mut escaped = false;
        let closes = |c: char| {
            !std::mem::replace(&mut escaped, false)
                && (c == '"' || {
                    escaped = c == '\\';
                    false
                })
        };
        let Some(len) = rest[start + 1..].find(closes) else { break };
        let (string, after) = rest[start..].split_at(len + 2);
        let word = &string[1..=len];
        let is_key =
            after.starts_with(':') && !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || c == '_');
        out.extend([&*space(&rest[..start]), if is_key { word } else { string }]);
        rest = after;
    }
    out + &space(rest)
}

fn space(punctuation: &str) -> String {
    punctuation.replace(' ', "").replace(':', ": ").replace(',', ", ")
}

#[cfg(test)]
mod tests {
    use tickreel_suite::game::Match;

    use super::*;
    use crate::job::run;

    fn window(demo: &Demo, choice: &Choice, centre: Place) -> Window {
        run(async |worker| worker.publish(read_around(demo, demo.ticks(), choice, centre, worker).await))
    }

    #[test]
    fn json_is_loosened_but_text_stays_quoted() {
        assert_eq!(loosen("2 bytes: c1c1"), "2 bytes: c1c1");
        assert_eq!(
            loosen(r#"{"name":"a\",\"b\":","at":[1,2],"x y":{"ü":null}}"#),
            r#"name: "a\",\"b\":", at: [1, 2], "x y": {ü: null}"#
        );
        assert_eq!(
            (loosen("{}"), loosen(r#"["open"#), loosen(r#"[""]"#)),
            ("{}".into(), r#"["open"#.into(), r#"[""]"#.into())
        );
    }

    #[test]
    fn any_window_is_a_bounded_slice_of_all_the_lines() {
        let played = Match::plain(1000);
        let (demo, choice) = (played.demo(), Choice { bytes: true, ..default() });
        let around = |centre| window(&demo, &choice, centre);
        let mut all = around((0, 0)).lines;
        while let Some(more) = Some(around(all[all.len() - 1].place)).filter(|more| more.lines.last() != all.last()) {
            let last = all[all.len() - 1].place;
            all.extend(more.lines.into_iter().filter(|line| line.place > last));
        }
        assert_eq!(all.iter().filter(|line| matches!(line.origin, Origin::Channel(_))).count(), played.records.len());
        for tick in [0, 50, 500, 999] {
            let (window, at) = (around((tick, u32::MAX)), all.partition_point(|line| line.place.0 <= tick));
            assert!(window.lines == all[at.saturating_sub(REACH)..all.len().min(at + REACH)], "{tick}");
            assert_eq!((window.at_start, window.at_end), (at <= REACH, all.len() - at < REACH));
        }
    }

    #[test]
    fn what_a_copy_withholds_has_lines_under_any_search() {
        let mut bytes = Vec::new();
        bevy_tickreel::player::Edit::new().cut(400..=500).write(&Match::plain(1000).demo(), &mut bytes).unwrap();
        let demo = Demo::from_source(bytes).unwrap();
        let choice = Choice { search: "nothing has this".into(), ..default() };
        let window = window(&demo, &choice, (450, 0));
        let starts: Vec<_> = demo.withheld().iter().map(|withheld| *withheld.ticks().start()).collect();
        assert_eq!(starts.len(), 2);
        assert_eq!(window.lines.iter().map(|line| line.place.0).collect::<Vec<_>>(), starts);
        assert!(window.lines.iter().all(|line| line.origin == Origin::Withheld));
    }

    #[test]
    fn a_search_reaches_the_whole_demo_and_keeps_to_the_chosen_lines() {
        let demo = Match::plain(1000).demo();
        let found = |choice: Choice| window(&demo, &choice, (900, 0)).lines.len();
        assert_eq!(found(Choice { search: "public mark".into(), ..default() }), demo.marks().count());
        assert_eq!(found(Choice { search: "public mark".into(), hidden_kinds: vec!["kill".into()], ..default() }), 0);
        let shots = Choice { search: "shots".into(), bytes: true, ..default() };
        assert!(found(shots.clone()) > REACH);
        assert_eq!(found(Choice { channels: ChannelFilter::except(["shots"]), ..shots }), 0);
    }
}
