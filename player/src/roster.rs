//! The convention for a roster, which `docs/conventions.md` specifies.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use tickreel_format::{Encoding, Participant};
use tickreel_text::loose_json;

use crate::{Record, activity::Schema};

/// These bound what a hostile record can make a reader hold.
const PLAYERS_MAX: usize = 16_384;
const TEXT_BYTES_MAX: usize = 1024;

impl Record {
    /// The players that the record names, if it is on the public channel `roster` or one with that schema. An id is
    /// empty if the record gives none. A record in a shape that names nobody gives `None`, unless it says that nobody
    /// is there.
    pub fn roster(&self) -> Option<Vec<Participant>> {
        let channel = self.channel();
        if !channel.audience().is_public()
            || (channel.name() != "roster" && Schema::of(channel) != Some(Schema::Roster))
        {
            return None;
        }
        let converted = self.msgpack_as_json();
        let json = if channel.encoding() == Encoding::Json { self.payload() } else { converted.as_deref()?.as_bytes() };
        let mut players = Vec::new();
        // One player's broken name must not hide the others.
        if !search(json, &mut players)
            && let Some(mended) = loose_json::mend(json)
        {
            players.clear();
            search(mended.as_bytes(), &mut players);
        }
        (!players.is_empty() || matches!(json.trim_ascii(), b"[]" | b"{}")).then_some(players)
    }
}

/// Adds the players in `json`, up to where it stops being valid, and says whether it was valid. The parser bounds the
/// depth.
fn search(json: &[u8], players: &mut Vec<Participant>) -> bool {
    Search(players).deserialize(&mut serde_json::Deserializer::from_slice(json)).is_ok()
}

fn capped(text: &str) -> String {
    text[..text.floor_char_boundary(TEXT_BYTES_MAX)].into()
}

/// Collects the players in a value as it is parsed. A tree would lose their order, and take many times the memory.
struct Search<'a>(&'a mut Vec<Participant>);

/// What a value was, in case it is a player's name or id.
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
        if let Some(name) = name
            && self.0.len() < PLAYERS_MAX
        {
            self.0.push(Participant::new(account.or(id).unwrap_or_default(), name));
        }
        Ok(Field::Other)
    }
}
