//! Who and what a demo is about, by a convention that knows no particular game.
//!
//! A header tells of the recording's start, which a late clip has left far behind. So the public channels `roster` and
//! `map` are preferred to it. Whoever is the author of public chat or events counts as a player too.

use std::{collections::HashSet, fmt, hash::Hash};

use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use tickreel_player::{Activity, ChannelFilter, Demo, Encoding, Entry, Error, Mark, Record};

const ROSTER: &str = "roster";
const ROSTER_SCHEMA: &str = "tickreel.roster/1";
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
            if record.channel().name() == ROSTER || record.channel().schema() == Some(ROSTER_SCHEMA) {
                was_empty |= add_players(&record, &mut players);
            }
            authors.extend(record.activity().and_then(|activity| author(&activity)));
        }
        _ => {}
    });
    let header = demo.header();
    // A roster that says that nobody is there is believed. One in a shape that names nobody is not.
    if players.list.is_empty() && !was_empty {
        players.extend(header.players().iter().map(|each| Player { id: capped(each.id()), name: capped(each.name()) }));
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

/// Returns whether the record is an empty roster.
fn add_players(record: &Record, players: &mut Distinct<Player>) -> bool {
    let converted = record.msgpack_as_json();
    let json = if record.channel().encoding() == Encoding::Json { record.text() } else { converted.as_deref() };
    let Some(json) = json else { return false };
    // A record that is no valid JSON is passed over from there on. The parser bounds the depth.
    let _ = Search(players).deserialize(&mut serde_json::Deserializer::from_str(json));
    matches!(json.trim(), "[]" | "{}")
}

fn capped(text: &str) -> String {
    let end = (0..=text.len().min(TEXT_BYTES_MAX)).rfind(|end| text.is_char_boundary(*end));
    text[..end.unwrap_or(0)].into()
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

/// Collects the players in a value as it is parsed. A tree would lose their order, and take many times the memory.
struct Search<'a>(&'a mut Distinct<Player>);

enum Field {
    Text(String),
    Number(String),
    Other,
}

impl<'de> DeserializeSeed<'de> for Search<'_> {
    type Value = Field;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Field, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Search<'_> {
    type Value = Field;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<Field, E> {
        Ok(Field::Other)
    }

    fn visit_bool<E>(self, _: bool) -> Result<Field, E> {
        Ok(Field::Other)
    }

    fn visit_u64<E>(self, number: u64) -> Result<Field, E> {
        Ok(Field::Number(number.to_string()))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Field, E> {
        Ok(Field::Number(number.to_string()))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Field, E> {
        Ok(Field::Number(number.to_string()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Field, E> {
        Ok(Field::Text(capped(text)))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Field, A::Error> {
        while items.next_element_seed(Search(self.0))?.is_some() {}
        Ok(Field::Other)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Field, A::Error> {
        let (mut name, mut account, mut id) = (None, None, None);
        while let Some(key) = fields.next_key::<String>()? {
            match (key.as_str(), fields.next_value_seed(Search(self.0))?) {
                ("name", Field::Text(text)) => name = Some(text),
                ("account", Field::Text(text) | Field::Number(text)) => account = Some(text),
                ("id", Field::Text(text) | Field::Number(text)) => id = Some(text),
                _ => {}
            }
        }
        self.0.extend(name.map(|name| Player { id: account.or(id).unwrap_or_default(), name }));
        Ok(Field::Other)
    }
}
