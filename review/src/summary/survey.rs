//! Finds a demo's players and maps, by the conventions in `docs/conventions.md`.
//!
//! The header lists the players at the start of the recording, which a late clip has left far behind. So the public
//! `roster` channel is preferred to the header. The authors of public chat and events count as players too.

use std::{collections::HashSet, ops::RangeInclusive};

use tickreel_player::{ChannelFilter, Demo, Entry, Error, ErrorKind, Header, Mark, Participant, Record};

use super::{MapHistory, capped};

/// The channels that the conventions know by name. They know the others by their schema labels.
const CHANNELS: [&str; 2] = ["roster", "map"];
/// This bounds what a hostile demo can make a reader hold.
const PLAYERS_MAX: usize = 16_384;

/// The players and maps that a demo's records have named so far. Seeing a record twice changes nothing.
#[derive(Clone, Debug, Default)]
pub struct Survey {
    pub(super) maps: MapHistory,
    in_roster: Players,
    authors: Players,
    /// Whether a roster has said that nobody is there. A roster in a shape that names nobody does not count.
    saw_empty_roster: bool,
}

impl Survey {
    /// Reads these ticks of a demo, and shows `see_mark` their marks of every audience. It carries on past damage.
    ///
    /// It returns the error that stopped it, such as a failure to read, or else the first damage.
    pub fn read(&mut self, demo: &Demo, ticks: RangeInclusive<u64>, mut see_mark: impl FnMut(&Mark)) -> Option<Error> {
        let mut trouble = None;
        for entry in demo.read().ticks(ticks).channels(ChannelFilter::only(CHANNELS)).with_activity().past_damage() {
            match entry {
                Ok(Entry::Record(record)) => self.see(&record),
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
        let channel = record.channel();
        if !channel.audience().is_public() || (channel.schema().is_none() && !CHANNELS.contains(&channel.name())) {
            return;
        }
        self.maps.see(record);
        if let Some(roster) = record.roster() {
            self.saw_empty_roster |= roster.is_empty();
            self.in_roster.extend(&roster);
        }
        if let Some(activity) = record.activity().filter(|activity| activity.id().or(activity.name()).is_some()) {
            self.authors.add(activity.id().unwrap_or_default(), activity.name().unwrap_or_default());
        }
    }

    /// Everyone that the roster (or else the header) names, and then the other authors of chat and events.
    pub(super) fn players(&self, header: &Header) -> Vec<Participant> {
        let mut players = self.in_roster.clone();
        if players.list.is_empty() && !self.saw_empty_roster {
            players.extend(header.players());
        }
        players.extend(self.authors.list.iter().filter(|author| !author.id().is_empty() && !author.name().is_empty()));
        // An author with only an id or only a name is a new player if nobody has that id or name.
        let (ids, names): (HashSet<_>, HashSet<_>) = players.seen.iter().cloned().unzip();
        players.extend(self.authors.list.iter().filter(|author| match (author.id(), author.name()) {
            ("", "") => false,
            ("", name) => !names.contains(name),
            (id, _) => !ids.contains(id),
        }));
        players.list
    }
}

/// Players in order of appearance, each pair of id and name once.
#[derive(Clone, Debug, Default)]
struct Players {
    list: Vec<Participant>,
    seen: HashSet<(String, String)>,
}

impl Players {
    fn add(&mut self, id: &str, name: &str) {
        if self.list.len() < PLAYERS_MAX && self.seen.insert((capped(id).into(), capped(name).into())) {
            self.list.push(Participant::new(capped(id), capped(name)));
        }
    }

    fn extend<'a>(&mut self, players: impl IntoIterator<Item = &'a Participant>) {
        for player in players {
            self.add(player.id(), player.name());
        }
    }
}
