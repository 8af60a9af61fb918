//! Finds a demo's players and maps, by the conventions in `docs/conventions.md`.
//!
//! The header lists the players at the start of the recording, which a late clip has left far behind. So the public
//! `roster` channel is preferred to the header. The authors of public chat and events count as players too.

use std::{
    collections::{HashMap, HashSet},
    ops::RangeInclusive,
};

use serde::{Deserialize, Serialize};
use tickreel_player::{Activity, ChannelFilter, Demo, Entry, Error, ErrorKind, Mark, Participant, Record, SealReason};

use super::{MapHistory, capped};

/// The channels that the conventions know by name. They know the others by their schema labels.
const CHANNELS: [&str; 2] = ["roster", "map"];
/// This bounds what a hostile demo can make a reader hold.
const PLAYERS_MAX: usize = 16_384;

/// The players and maps that a demo's records have named so far. Seeing a record twice changes nothing.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Survey {
    pub(super) maps: MapHistory,
    in_roster: Players,
    authors: Players,
    /// The tick and the kind of the earliest roster record. A roster in a shape that names nobody does not count.
    first_roster: Option<(u64, RosterKind)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum RosterKind {
    /// A join or a leave, which says nothing of the other players.
    Change,
    /// Any other roster, which is taken to name everyone.
    Whole,
}

impl Survey {
    /// Reads these ticks of a demo, and shows `see_mark` their marks of every audience. It carries on past damage.
    ///
    /// It returns the error that stopped it, such as a failure to read, or else the first damage.
    pub fn read(&mut self, demo: &Demo, ticks: RangeInclusive<u64>, see_mark: impl FnMut(&Mark)) -> Option<Error> {
        self.read_activity(demo, ticks, see_mark, |_, _| {})
    }

    /// Does as [`Self::read`], and also shows `see_activity` the joins, leaves, chat and events of every audience.
    pub fn read_activity(
        &mut self,
        demo: &Demo,
        ticks: RangeInclusive<u64>,
        mut see_mark: impl FnMut(&Mark),
        mut see_activity: impl FnMut(&Record, &Activity),
    ) -> Option<Error> {
        let mut trouble = None;
        for entry in demo.read().ticks(ticks).channels(ChannelFilter::only(CHANNELS)).with_activity().past_damage() {
            match entry {
                Ok(Entry::Record(record)) => {
                    let activity = record.activity();
                    if let Some(activity) = &activity {
                        see_activity(&record, activity);
                    }
                    self.see_with(&record, || activity);
                }
                Ok(Entry::Mark(mark)) => see_mark(&mark),
                Ok(_) => {}
                Err(error) if error.kind() == ErrorKind::Damaged => trouble = trouble.or(Some(error)),
                Err(error) => return Some(error),
            }
        }
        trouble
    }

    /// Notes the players and the map that a record names. Records that are not public are ignored.
    pub fn see(&mut self, record: &Record) {
        self.see_with(record, || record.activity());
    }

    /// Adds what was found in the next part of the match, as if the two parts had been read as one demo.
    pub fn append(&mut self, next: &Self) {
        self.maps.append(&next.maps);
        self.in_roster.extend(&next.in_roster.list);
        self.authors.extend(&next.authors.list);
        self.first_roster = self.first_roster.or(next.first_roster);
    }

    fn see_with(&mut self, record: &Record, activity: impl FnOnce() -> Option<Activity>) {
        let channel = record.channel();
        if !channel.audience().is_public() || (channel.schema().is_none() && !CHANNELS.contains(&channel.name())) {
            return;
        }
        self.maps.see(record);
        let activity = activity();
        if let Some(roster) = record.roster() {
            if self.first_roster.is_none_or(|(first_tick, _)| record.tick() < first_tick) {
                let kind = if activity.is_some() { RosterKind::Change } else { RosterKind::Whole };
                self.first_roster = Some((record.tick(), kind));
            }
            self.in_roster.extend(&roster);
        }
        if let Some(activity) = activity.filter(|activity| activity.id().or(activity.name()).is_some()) {
            self.authors.add(activity.id().unwrap_or_default(), activity.name().unwrap_or_default());
        }
    }

    /// Whether a roster has said who is there, so that the header is not the only source.
    pub(super) fn has_roster(&self) -> bool {
        self.first_roster.is_some()
    }

    /// Everyone that the roster or the header names, then the other authors of chat and events, and then whoever a
    /// clip's ban is about.
    pub(super) fn players(&self, demo: &Demo) -> Vec<Participant> {
        let header_counts = match self.first_roster {
            None => true,
            // Joins and leaves go on from the header, but a demo that starts later has missed some of them.
            Some((_, RosterKind::Change)) => demo.holds_recording_start(),
            Some((_, RosterKind::Whole)) => false,
        };
        let mut players = Players::default();
        if header_counts {
            players.extend(demo.header().players());
        }
        players.extend(&self.in_roster.list);
        players.extend(self.authors.list.iter().filter(|author| !author.id().is_empty() && !author.name().is_empty()));
        // An author with only an id or only a name is a new player if nobody has that id or name.
        let (ids, names): (HashSet<_>, HashSet<_>) = players.seen.iter().cloned().unzip();
        players.extend(self.authors.list.iter().filter(|author| match (author.id(), author.name()) {
            ("", "") => false,
            ("", name) => !names.contains(name),
            (id, _) => !ids.contains(id),
        }));
        if demo.seal_reason() == Some(SealReason::Clip) {
            players.add_banned(demo);
        }
        players.list
    }
}

/// Players in order of appearance, each pair of id and name once.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Vec<Participant>", into = "Vec<Participant>")]
struct Players {
    list: Vec<Participant>,
    seen: HashSet<(String, String)>,
}

impl From<Vec<Participant>> for Players {
    fn from(list: Vec<Participant>) -> Self {
        let mut players = Self::default();
        players.extend(&list);
        players
    }
}

impl From<Players> for Vec<Participant> {
    fn from(players: Players) -> Self {
        players.list
    }
}

impl Players {
    fn add(&mut self, id: &str, name: &str) {
        if self.list.len() < PLAYERS_MAX && self.seen.insert((capped(id).into(), capped(name).into())) {
            self.list.push(Participant::new(capped(id), capped(name)));
        }
    }

    /// Adds the subjects of public bans that are not listed yet: a player may have left before the clip of their ban.
    fn add_banned(&mut self, demo: &Demo) {
        let mut known: HashSet<String> = self.seen.iter().flat_map(|(id, name)| [id.clone(), name.clone()]).collect();
        let in_header: HashMap<_, _> = demo.header().players().iter().map(|it| (it.id(), it.name())).collect();
        for id in demo.marks().filter(|mark| mark.kind() == "ban").filter_map(Mark::subject) {
            if self.list.len() < PLAYERS_MAX && known.insert(id.into()) {
                self.add(id, in_header.get(id).unwrap_or(&""));
            }
        }
    }

    fn extend<'a>(&mut self, players: impl IntoIterator<Item = &'a Participant>) {
        for player in players {
            self.add(player.id(), player.name());
        }
    }
}
