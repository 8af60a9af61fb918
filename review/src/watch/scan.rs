//! Reads a whole match, a slice at a time, for what no single stretch can tell.

use std::collections::HashMap;

use serde::Serialize;
use tickreel_player::{Entry, Error, ErrorKind, Outline, Record};

use super::{
    Ticks, View,
    log::{Lanes, Log},
    motion::{Ground, Motion, Mover},
    tick_of,
};
use crate::{Summary, Survey, summary::capped};

/// These bound what a hostile demo can put into the timeline.
const MAPS_MAX: usize = 256;
const OUTLINE_POINTS_MAX: usize = 100_000;
const DAMAGE_MAX: usize = 1024;
/// The caller is asked whether to stop after this many entries, since asking reads a clock.
const ENTRIES_PER_CHECK: u64 = 64;

/// What has been read of a match so far. It carries on as the match grows.
#[derive(Clone, Debug)]
pub struct Scan {
    /// The tick to read next, and how many of its entries have been read already.
    next: u64,
    entries_of_next: u64,
    survey: Survey,
    log: Log,
    motion: Motion,
    maps: Vec<Map>,
    outline_points: usize,
    damage: Vec<Ticks>,
    /// Whether the last stretch of `damage` goes on up to the next entry.
    is_in_damage: bool,
}

/// A [`Scan`]'s place in a view's entries.
pub struct Pass {
    view: View,
    entries: Box<dyn Iterator<Item = Result<Entry, Error>>>,
    /// How many of the coming entries the scan had seen before this pass began.
    read_before: u64,
}

/// A map, or its outline, from `tick` on.
#[derive(Clone, Debug, Serialize)]
struct Map {
    tick: u64,
    name: String,
    #[serde(serialize_with = "flattened")]
    outline: Option<Outline>,
}

#[derive(Serialize)]
struct Timeline<'a> {
    read_to: Option<u64>,
    complete: bool,
    players: Vec<Player<'a>>,
    maps: &'a [Map],
    damage: &'a [Ticks],
    #[serde(flatten)]
    ground: Ground,
    #[serde(flatten)]
    lanes: Lanes<'a>,
}

#[derive(Serialize)]
struct Player<'a> {
    id: String,
    names: Vec<String>,
    #[serde(flatten)]
    mover: Mover<'a>,
}

impl Scan {
    /// A scan that has read nothing yet.
    pub fn new(view: &View) -> Self {
        Self {
            next: 0,
            entries_of_next: 0,
            survey: Survey::default(),
            log: Log::new(view),
            motion: Motion::new(view),
            maps: vec![Map { tick: 0, name: capped(view.demo.header().map()).into(), outline: None }],
            outline_points: 0,
            damage: Vec::new(),
            is_in_damage: false,
        }
    }

    /// The last tick that has been read in full.
    pub fn read_to(&self) -> Option<u64> {
        self.next.checked_sub(1)
    }

    /// Reads on, to the end of the view or until `should_stop`. After an error it can be called again.
    pub fn advance(&mut self, view: &View, should_stop: impl FnMut() -> bool) -> Result<(), Error> {
        self.advance_in(&mut self.pass(view), should_stop).map(drop)
    }

    /// Starts to read from where the scan is to the end of the view.
    pub fn pass(&self, view: &View) -> Pass {
        let last = view.last.unwrap_or(0);
        let entries = Box::new(view.read(self.next.min(last)..=last, |all| all));
        Pass { view: view.clone(), entries, read_before: self.entries_of_next }
    }

    /// Does as [`Self::advance`] in the scan's latest pass, and says whether that has ended.
    ///
    /// After a stop or "not ready", the same pass goes on without reading anything twice, so it needs no more of a
    /// source's cache than one segment. After any other error, start a new pass.
    pub fn advance_in(&mut self, pass: &mut Pass, mut should_stop: impl FnMut() -> bool) -> Result<bool, Error> {
        let Pass { view, entries, read_before } = pass;
        let Some(last) = view.last else { return Ok(true) };
        for (count, entry) in (1..).zip(entries) {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) if error.kind() == ErrorKind::Damaged => {
                    self.start_damage(last);
                    continue;
                }
                Err(error) => return Err(error),
            };
            let tick = view.relative(tick_of(&entry));
            if tick < self.next {
                continue;
            } else if tick > self.next {
                self.next = tick;
                self.entries_of_next = 0;
                *read_before = 0;
            } else if *read_before > 0 {
                *read_before -= 1;
                continue;
            }
            self.entries_of_next += 1;
            self.see(view, tick, &entry);
            if count % ENTRIES_PER_CHECK == 0 && should_stop() {
                return Ok(false);
            }
        }
        self.next = self.next.max(last.saturating_add(1));
        self.entries_of_next = 0;
        if !view.is_live {
            self.motion.finish();
        }
        Ok(true)
    }

    fn start_damage(&mut self, last: u64) {
        if !self.is_in_damage && self.damage.len() < DAMAGE_MAX && self.next <= last {
            let from = self.next + u64::from(self.entries_of_next > 0);
            self.damage.push(Ticks { from: from.min(last), to: last });
            self.is_in_damage = true;
        }
    }

    fn see(&mut self, view: &View, tick: u64, entry: &Entry) {
        if std::mem::take(&mut self.is_in_damage)
            && let Some(damage) = self.damage.last_mut()
        {
            damage.to = tick.saturating_sub(1).max(damage.from);
        }
        match entry {
            Entry::Record(record) if record.is_positions() => return self.motion.see(tick, record),
            Entry::Record(record) => {
                self.survey.see(record);
                // A host repeats the map for a game without keyframes, which is no news for the log.
                if record.map_name().map(capped).is_some_and(|name| self.maps.last().is_some_and(|it| it.name == name))
                {
                    return;
                }
                self.see_map(tick, record);
            }
            _ => {}
        }
        self.log.see(view, tick, entry);
    }

    fn see_map(&mut self, tick: u64, record: &Record) {
        let Some(current) = self.maps.last().filter(|_| self.maps.len() <= MAPS_MAX) else { return };
        let map = if let Some(name) = record.map_name().map(capped).filter(|name| *name != current.name) {
            // A keyframe may have the outline before the map's name.
            Map { tick, name: name.into(), outline: current.outline.clone().filter(|_| current.tick == tick) }
        } else if let Some(outline) = record.outline().filter(|outline| current.outline.as_ref() != Some(outline)) {
            self.outline_points += outline.lines().iter().map(Vec::len).sum::<usize>();
            // A map's first outline holds from the map's start, even if it was recorded a little later.
            let tick = if current.outline.is_none() { current.tick } else { tick };
            let outline = (self.outline_points <= OUTLINE_POINTS_MAX).then_some(outline);
            Map { tick, name: current.name.clone(), outline }
        } else {
            return;
        };
        self.maps.pop_if(|current| current.tick == map.tick);
        // Past the limit no map is named or drawn, since the last one that was noted would be wrong.
        let unknown = Map { tick: map.tick, name: String::new(), outline: None };
        self.maps.push(if self.maps.len() < MAPS_MAX { map } else { unknown });
    }

    /// The players, maps, marks and channels found so far. It counts as complete if it is at most `lag` ticks behind.
    pub fn timeline(&self, view: &View, lag: u64) -> impl Serialize {
        let mut players: Vec<Player<'_>> = Vec::new();
        let mut places = HashMap::new();
        let named = self.summary(view).players;
        let named = named.iter().map(|player| (player.id(), Some(player.name()).filter(|name| !name.is_empty())));
        for (id, name) in named.chain(self.motion.ids().map(|id| (id, None))).filter(|(id, _)| !id.is_empty()) {
            let place = *places.entry(id).or_insert_with(|| {
                players.push(Player { id: id.into(), names: Vec::new(), mover: self.motion.mover(id) });
                players.len() - 1
            });
            players[place].names.extend(name.map(String::from));
        }
        Timeline {
            read_to: self.read_to(),
            complete: self.is_within(view, lag),
            players,
            maps: &self.maps,
            damage: &self.damage,
            ground: self.motion.ground(),
            lanes: self.log.lanes(),
        }
    }

    /// The match's facts, with the players and maps found so far.
    pub fn summary(&self, view: &View) -> Summary {
        Summary::new(&view.demo, &self.survey)
    }

    /// Whether the scan is at most `lag` ticks behind the view.
    pub fn is_within(&self, view: &View, lag: u64) -> bool {
        self.read_to().map(|read_to| read_to.saturating_add(lag)) >= view.last
    }

    /// A page of the log, from the line numbered `first` on.
    pub fn log_page(&self, first: usize) -> impl Serialize {
        self.log.page(first, self.read_to())
    }

    /// The speed and turn rate of the player with this id, beside everyone else's.
    pub fn graphs(&self, id: &str) -> impl Serialize + use<> {
        self.motion.graphs(id, self.read_to())
    }
}

/// Writes an outline with each line as x, y, x, y and so on.
fn flattened<S: serde::Serializer>(outline: &Option<Outline>, serializer: S) -> Result<S::Ok, S::Error> {
    let flat = |outline: &Outline| {
        let lines: Vec<_> = outline.lines().iter().map(|line| line.as_flattened()).collect();
        serde_json::json!({"bounds": outline.bounds(), "lines": lines})
    };
    outline.as_ref().map(flat).serialize(serializer)
}
