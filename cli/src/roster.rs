//! Who and what a demo is about, by a convention that knows no particular game.
//!
//! A header tells of the recording's start, which a late clip has left far behind. So the public channels `roster` and
//! `map` are preferred to it. Whoever is the author of public chat or events counts as a player too.

use std::{collections::HashSet, hash::Hash};

use tickreel_player::{Activity, ChannelFilter, Demo, Entry, Error, Mark, Participant, Record};

const ROSTER: &str = "roster";
const MAP: &str = "map";

/// These bound what a hostile demo can make a command hold.
const PLAYERS_MAX: usize = 16_384;
const MAPS_MAX: usize = 1024;
const TEXT_BYTES_MAX: usize = 1024;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Player {
    /// Empty if the roster gives none.
    pub id: String,
    pub name: String,
}

impl From<&Participant> for Player {
    fn from(player: &Participant) -> Self {
        Self { id: capped(player.id()), name: capped(player.name()) }
    }
}

/// Everyone known to be in the demo, in order of appearance. Someone who changes name is there under each.
pub fn players(demo: &Demo) -> Vec<Player> {
    read(demo, &[ROSTER], |_| {}).players
}

/// The maps that the demo is played on, in order of appearance.
pub fn maps(demo: &Demo) -> Vec<String> {
    read(demo, &[MAP], |_| {}).maps
}

/// What one reading finds.
pub struct Survey {
    pub players: Vec<Player>,
    pub maps: Vec<String>,
    /// The first that was passed over.
    pub damage: Option<Error>,
}

/// [`players`], [`maps`] and the marks of every audience, for the price of one reading.
pub fn survey(demo: &Demo, see_mark: impl FnMut(&Mark)) -> Survey {
    read(demo, &[ROSTER, MAP], see_mark)
}

fn read(demo: &Demo, channels: &[&str], mut see_mark: impl FnMut(&Mark)) -> Survey {
    let (mut players, mut authors, mut maps) = (Distinct::new(PLAYERS_MAX), Distinct::new(PLAYERS_MAX), Maps::new());
    let mut was_empty = false;
    let mut damage = None;
    let reader = demo.read().channels(ChannelFilter::only(channels.iter().copied())).past_damage();
    let reader = if channels.contains(&ROSTER) { reader.with_activity() } else { reader };
    reader.for_each(|entry| match entry {
        Err(error) => damage = damage.take().or(Some(error)),
        Ok(Entry::Mark(mark)) => see_mark(&mark),
        Ok(Entry::Record(record)) if record.channel().audience().is_public() => {
            maps.see(&record);
            if let Some(roster) = record.roster() {
                was_empty |= roster.is_empty();
                players.extend(roster.iter().map(Player::from));
            }
            authors.extend(record.activity().and_then(|activity| author(&activity)));
        }
        _ => {}
    });
    let header = demo.header();
    // A roster that says that nobody is there is believed. One in a shape that names nobody is not.
    if players.list.is_empty() && !was_empty {
        players.extend(header.players().iter().map(Player::from));
    }
    // A line that gives only an id or only a name adds nothing if that is known.
    let (both, partly): (Vec<_>, Vec<_>) =
        authors.list.into_iter().partition(|each| !each.id.is_empty() && !each.name.is_empty());
    players.extend(both);
    let (ids, names): (HashSet<_>, HashSet<_>) =
        players.list.iter().map(|each| (each.id.clone(), each.name.clone())).unzip();
    players.extend(
        partly
            .into_iter()
            .filter(|each| if each.id.is_empty() { !names.contains(&each.name) } else { !ids.contains(&each.id) }),
    );
    let mut maps = maps.into_list();
    if maps.is_empty() && !header.map().is_empty() {
        maps.push(capped(header.map()));
    }
    Survey { players: players.list, maps, damage }
}

fn author(activity: &Activity) -> Option<Player> {
    let [id, name] = [activity.id(), activity.name()].map(|text| capped(text.unwrap_or_default()));
    (!id.is_empty() || !name.is_empty()).then_some(Player { id, name })
}

/// The maps that records name, in order of appearance.
pub struct Maps(Distinct<String>);

impl Maps {
    pub fn new() -> Self {
        Self(Distinct::new(MAPS_MAX))
    }

    pub fn see(&mut self, record: &Record) {
        self.0.extend(record.map_name().map(capped));
    }

    pub fn into_list(self) -> Vec<String> {
        self.0.list
    }
}

fn capped(text: &str) -> String {
    text[..text.floor_char_boundary(TEXT_BYTES_MAX)].into()
}

/// The first few different items, in order.
struct Distinct<T> {
    list: Vec<T>,
    seen: HashSet<T>,
    max: usize,
}

impl<T: Clone + Eq + Hash> Distinct<T> {
    fn new(max: usize) -> Self {
        Self { list: Vec::new(), seen: HashSet::new(), max }
    }

    fn extend(&mut self, items: impl IntoIterator<Item = T>) {
        for item in items {
            if self.list.len() < self.max && self.seen.insert(item.clone()) {
                self.list.push(item);
            }
        }
    }
}
