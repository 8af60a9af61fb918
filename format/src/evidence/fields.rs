//! Reads the fields of evidence that has passed through other programs' hands.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{self, IgnoredAny, Unexpected, Visitor},
};

/// Reads a whole number that may be written as `7.0`. Evidence passes through the game's own JSON library on its way
/// to a ban list, and some of those have only floats.
pub(super) fn whole<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    /// Above this, a float no longer tells neighbouring whole numbers apart.
    const EXACT_MAX: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

    struct Whole;

    impl Visitor<'_> for Whole {
        type Value = u64;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a whole number")
        }

        fn visit_u64<E>(self, number: u64) -> Result<u64, E> {
            Ok(number)
        }

        fn visit_i64<E: de::Error>(self, number: i64) -> Result<u64, E> {
            number.try_into().map_err(|_| E::invalid_value(Unexpected::Signed(number), &self))
        }

        fn visit_f64<E: de::Error>(self, number: f64) -> Result<u64, E> {
            if number.fract() != 0.0 || !(0.0..=EXACT_MAX).contains(&number) {
                return Err(E::invalid_value(Unexpected::Float(number), &self));
            }
            Ok(number as u64)
        }
    }

    deserializer.deserialize_any(Whole)
}

pub(super) fn optional_whole<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u64>, D::Error> {
    #[derive(Deserialize)]
    #[serde(transparent)]
    struct Number(#[serde(deserialize_with = "whole")] u64);

    Ok(Option::deserialize(deserializer)?.map(|Number(number)| number))
}

/// Reads a field that version 1 did not have at first. People were free to add fields of their own, so a value of
/// another shape is theirs, and is ignored.
pub(super) fn ours<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Field<T> {
        Ours(T),
        Theirs(IgnoredAny),
    }

    Ok(match Field::deserialize(deserializer)? {
        Field::Ours(value) => Some(value),
        Field::Theirs(_) => None,
    })
}
