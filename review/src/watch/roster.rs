//! Who is in the match, and on which map, at a given tick.

use serde::Serialize;
use tickreel_player::{Activity, ChannelFilter, Entry, Error, ErrorKind, Participant, Record};

use super::View;
use crate::{MapHistory, summary::capped};

/// A keyframe repeats the roster. One that is longer ago than this is not read, since every stretch would pay for it.
const KEYFRAME_SECONDS_MAX: u64 = 60;
/// Without keyframes, a host repeats the roster and the map every 10 seconds.
const REPEAT_SECONDS: u64 = 11;
/// These bound what a hostile demo can put into one answer.
const PLAYERS_MAX: usize = 1024;
const CHANGES_MAX: usize = 32;

/// The players and the map at one tick.
#[derive(Clone, Debug)]
pub struct Scene {
    /// Everyone on the roster.
    pub players: Vec<Participant>,
    /// The map's name; empty if the demo names none.
    pub map: String,
}

#[derive(Serialize)]
pub(super) struct RosterAt {
    tick: u64,
    players: Vec<Player>,
}

#[derive(PartialEq, Serialize)]
struct Player {
    id: String,
    name: String,
}

#[derive(Serialize)]
pub(super) struct MapAt {
    tick: u64,
    name: String,
}

/// The rosters and maps of some ticks. The first of each is what holds on the first of those ticks.
#[derive(Serialize)]
pub(super) struct Changes {
    rosters: Vec<RosterAt>,
    maps: Vec<MapAt>,
    /// The ticks on which a record names another map than the one before, and does not only repeat it.
    #[serde(skip)]
    pub new_maps: Vec<u64>,
}

impl View {
    /// The players and the map at a tick, which counts from the first and must be in the view.
    pub fn scene_at(&self, tick: u64) -> Result<Scene, Error> {
        let Changes { mut rosters, mut maps, .. } = self.changes(tick, tick)?;
        let players = rosters.pop().into_iter().flat_map(|roster| roster.players);
        Ok(Scene {
            players: players.map(|player| Participant::new(player.id, player.name)).collect(),
            map: maps.pop().map(|map| map.name).unwrap_or_default(),
        })
    }

    pub(super) fn changes(&self, from: u64, to: u64) -> Result<Changes, Error> {
        let keyframe = self.demo.keyframe_ticks().map(|tick| self.relative(tick)).take_while(|tick| *tick <= from);
        let keyframe = keyframe.last().filter(|keyframe| from - keyframe <= self.ticks_in(KEYFRAME_SECONDS_MAX));
        // A game with keyframes of its own may leave the roster to the host, which then repeats it by the clock.
        let start = keyframe.unwrap_or(from).min(from.saturating_sub(self.ticks_in(REPEAT_SECONDS)));
        let mut players = self.demo.header().players().to_vec();
        let mut history = MapHistory::default();
        let mut changes = Changes { rosters: Vec::new(), maps: Vec::new(), new_maps: Vec::new() };
        // The tick of changes that are not noted yet. Noting each one would copy the whole roster for every record.
        let mut changed = from;
        for entry in self.read(start..=to, |all| all.channels(ChannelFilter::only(["roster", "map"])).with_activity()) {
            let record = match entry {
                Ok(Entry::Record(record)) => record,
                Err(error) if error.kind() != ErrorKind::Damaged => return Err(error),
                _ => continue,
            };
            let tick = self.relative(record.tick()).max(from);
            if let Some(name) = record.map_name().filter(|_| self.relative(record.tick()) >= from)
                && capped(name) != history.at(&self.demo, record.tick())
                && changes.new_maps.len() < CHANGES_MAX
            {
                changes.new_maps.push(tick);
            }
            history.see(&record);
            let Some(change) = Change::of(&record) else { continue };
            // When everyone joins within seconds, the later joins show together.
            if tick > changed && changes.rosters.len() < CHANGES_MAX - 1 {
                changes.note_roster(changed, &players);
            }
            changed = tick;
            change.apply(&mut players);
        }
        changes.note_roster(changed, &players);
        let map_ticks = std::iter::once(from).chain(changes.new_maps.iter().copied());
        let maps = map_ticks.map(|tick| MapAt { tick, name: history.at(&self.demo, self.first + tick).into() });
        changes.maps = maps.collect();
        changes.maps.dedup_by(|later, earlier| later.name == earlier.name);
        Ok(changes)
    }
}

impl Changes {
    fn note_roster(&mut self, tick: u64, players: &[Participant]) {
        let players = players.iter().take(PLAYERS_MAX);
        let players = players.map(|it| Player { id: capped(it.id()).into(), name: capped(it.name()).into() }).collect();
        if self.rosters.last().is_none_or(|last| last.players != players) {
            self.rosters.push(RosterAt { tick, players });
        }
    }
}

/// What a record does to the roster.
enum Change {
    Whole(Vec<Participant>),
    JoinOrLeave(Activity),
}

impl Change {
    fn of(record: &Record) -> Option<Self> {
        let Some(change) = record.activity() else { return record.roster().map(Self::Whole) };
        let counts = record.channel().audience().is_public() && (change.is_join() || change.is_leave());
        counts.then_some(Self::JoinOrLeave(change))
    }

    fn apply(self, players: &mut Vec<Participant>) {
        let change = match self {
            Self::Whole(roster) => return *players = roster,
            Self::JoinOrLeave(change) => change,
        };
        let place = players.iter().position(|known| match change.id() {
            Some(id) => known.id() == id,
            None => Some(known.name()) == change.name(),
        });
        let joined = Participant::new(change.id().unwrap_or_default(), change.name().unwrap_or_default());
        match (place, change.is_join()) {
            (Some(place), true) => players[place] = joined,
            (Some(place), false) => drop(players.remove(place)),
            (None, true) if players.len() < PLAYERS_MAX => players.push(joined),
            (None, _) => {}
        }
    }
}
