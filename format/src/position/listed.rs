//! Reads a list of positions from JSON or MessagePack. One bad position hides no other.

use std::fmt;

use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use tickreel_text::loose_json;

use super::{Label, Position, PositionFault};
use crate::limits;

/// The positions of a JSON or MessagePack list, each within the limits, in the order of their ids.
#[derive(Debug, Default)]
pub struct ListedPositions<'a> {
    /// The usable positions. No two have the same id.
    pub positions: Vec<Position<'a>>,
    /// Each kind of fault that the list had, and how often.
    pub faults: Vec<(PositionFault, u64)>,
}

impl<'a> ListedPositions<'a> {
    /// Reads JSON as lax encoders write it, with `NaN` or broken text; `None` if it is not a list.
    pub fn from_json(json: &'a [u8]) -> Option<Self> {
        serde_json::from_slice(json).ok().or_else(|| {
            let mended = loose_json::mend(json)?;
            let ListedPositions { positions, faults } = serde_json::from_str(&mended).ok()?;
            Some(Self { positions: positions.into_iter().map(Position::into_owned).collect(), faults })
        })
    }

    /// How many positions of the list are left out.
    pub fn left_out(&self) -> u64 {
        self.faults.iter().filter(|(fault, _)| fault.loses_position()).map(|(_, count)| count).sum()
    }

    fn note(&mut self, fault: PositionFault, count: u64) {
        match self.faults.iter_mut().find(|(known, _)| *known == fault) {
            Some((_, total)) => *total += count,
            None => self.faults.push((fault, count)),
        }
    }

    fn add(&mut self, fields: Fields<'a>) {
        if self.positions.len() == limits::POSITIONS {
            return self.note(PositionFault::TooMany, 1);
        }
        let mut report = |fault| self.note(fault, 1);
        let position = fields.into_position(&mut report).and_then(|position| position.within_limits(&mut report));
        self.positions.extend(position);
    }
}

impl<'de> Deserialize<'de> for ListedPositions<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(ListVisitor)
    }
}

struct ListVisitor;

impl<'de> Visitor<'de> for ListVisitor {
    type Value = ListedPositions<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of positions")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        let mut list = ListedPositions::default();
        loop {
            let mut fields = Fields::default();
            if items.next_element_seed(AnyValue(Some(&mut fields)))?.is_none() {
                break;
            }
            list.add(fields);
        }
        // The sort is stable, so the first of each id is kept.
        let count = list.positions.len();
        list.positions.sort_by(|a, b| a.id().cmp(b.id()));
        list.positions.dedup_by(|later, earlier| later.id() == earlier.id());
        if list.positions.len() < count {
            list.note(PositionFault::RepeatedId, (count - list.positions.len()) as u64);
        }
        Ok(list)
    }
}

/// A field's value, before its type is checked.
#[derive(Default)]
enum Scalar<'a> {
    #[default]
    Absent,
    Text(Label<'a>),
    Unsigned(u64),
    Signed(i64),
    Float(f64),
    Other,
}

impl<'a> Scalar<'a> {
    /// NaN stands for a value that is not a number, which the limits then refuse.
    fn number(self) -> Option<f64> {
        match self {
            Self::Absent => None,
            Self::Unsigned(number) => Some(number as f64),
            Self::Signed(number) => Some(number as f64),
            Self::Float(number) => Some(number),
            Self::Text(_) | Self::Other => Some(f64::NAN),
        }
    }

    /// A number is spelt as the roster's reader spells it, so `7.0` is `7`.
    fn label(self) -> Option<Label<'a>> {
        match self {
            Self::Text(text) => Some(text),
            Self::Unsigned(number) => Some(number.into()),
            Self::Signed(number) => Some(number.into()),
            Self::Float(number) => Some(number.to_string().into()),
            Self::Absent | Self::Other => None,
        }
    }
}

/// The fields of one position, in the order of [`Fields::NAMES`].
#[derive(Default)]
struct Fields<'a>([Scalar<'a>; 9]);

impl<'a> Fields<'a> {
    const NAMES: [&'static str; 9] = ["id", "x", "y", "z", "yaw", "pitch", "health", "team", "kind"];

    fn into_position(self, report: &mut impl FnMut(PositionFault)) -> Option<Position<'a>> {
        let [id, x, y, z, yaw, pitch, health, team, kind] = self.0;
        let Some(id) = id.label() else {
            report(PositionFault::NoId);
            return None;
        };
        let [team, kind] = [team, kind].map(|value| {
            if matches!(value, Scalar::Other) {
                report(PositionFault::BadValue);
            }
            value.label().unwrap_or(Label::EMPTY)
        });
        let [x, y] = [x, y].map(|value| value.number().unwrap_or(f64::NAN));
        let [z, yaw, pitch, health] = [z, yaw, pitch, health].map(Scalar::number);
        Some(Position { id, x, y, z, yaw, pitch, health, team, kind })
    }
}

/// Takes a value of any type. If the value is an object, it fills in the fields that it was given.
struct AnyValue<'f, 'a>(Option<&'f mut Fields<'a>>);

impl<'de> serde::de::DeserializeSeed<'de> for AnyValue<'_, 'de> {
    type Value = Scalar<'de>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Scalar<'de>, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for AnyValue<'_, 'de> {
    type Value = Scalar<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<Scalar<'de>, E> {
        Ok(Scalar::Absent)
    }

    fn visit_bool<E>(self, _: bool) -> Result<Scalar<'de>, E> {
        Ok(Scalar::Other)
    }

    fn visit_u64<E>(self, number: u64) -> Result<Scalar<'de>, E> {
        Ok(Scalar::Unsigned(number))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Scalar<'de>, E> {
        Ok(Scalar::Signed(number))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Scalar<'de>, E> {
        Ok(Scalar::Float(number))
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Scalar<'de>, E> {
        Ok(Scalar::Text(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Scalar<'de>, E> {
        Ok(Scalar::Text(text.to_owned().into()))
    }

    /// MessagePack gives bytes for a string that is not UTF-8.
    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Scalar<'de>, E> {
        Ok(Scalar::Text(String::from_utf8_lossy(bytes).into_owned().into()))
    }

    /// MessagePack gives a newtype for an extension type.
    fn visit_newtype_struct<D: Deserializer<'de>>(self, deserializer: D) -> Result<Scalar<'de>, D::Error> {
        IgnoredAny::deserialize(deserializer).map(|_| Scalar::Other)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Scalar<'de>, A::Error> {
        IgnoredAny.visit_seq(items).map(|_| Scalar::Other)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Scalar<'de>, A::Error> {
        let Some(fields) = self.0 else { return IgnoredAny.visit_map(entries).map(|_| Scalar::Other) };
        while let Some((key, value)) = entries.next_entry_seed(AnyValue(None), AnyValue(None))? {
            if let Scalar::Text(key) = key
                && let Some(index) = Fields::NAMES.iter().position(|name| *name == key.as_str())
            {
                fields.0[index] = value;
            }
        }
        Ok(Scalar::Other)
    }
}
