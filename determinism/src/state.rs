//! A game's state as named parts.

use std::{collections::BTreeMap, fmt::Display};

use serde::{Serialize, de::DeserializeOwned};
use tickreel_player::from_msgpack;
use xxhash_rust::xxh3::xxh3_64;

use crate::{Error, ErrorKind, GameError};

/// Each part's checksum, by name.
pub(crate) type Checksums = BTreeMap<String, u64>;

/// A state in named parts, such as `bodies` and `rng`.
#[derive(Clone, Debug, Default)]
pub struct StateParts {
    parts: BTreeMap<String, Vec<u8>>,
    failure: Option<String>,
}

impl StateParts {
    /// Adds bytes to the end of a part.
    pub fn put(&mut self, name: &str, bytes: impl AsRef<[u8]>) {
        self.part(name).extend_from_slice(bytes.as_ref());
    }

    /// Adds a value to a part, as MessagePack with field names. Floats keep every bit. Avoid a `HashMap`, whose order
    /// varies and so changes the checksum.
    pub fn put_value<T: Serialize + ?Sized>(&mut self, name: &str, value: &T) {
        if let Err(error) = rmp_serde::encode::write_named(self.part(name), value) {
            self.fail(format_args!("the part {name:?} does not serialise: {error}"));
        }
    }

    /// Reports that the state cannot be saved. A recording then notes a gap, and a check fails with this cause.
    pub fn fail(&mut self, cause: impl Display) {
        self.failure.get_or_insert_with(|| cause.to_string());
    }

    /// A part's bytes.
    pub fn get(&self, name: &str) -> Option<&[u8]> {
        self.parts.get(name).map(Vec::as_slice)
    }

    /// Decodes a part that was put in with one call of [`put_value`](Self::put_value).
    pub fn value<T: DeserializeOwned>(&self, name: &str) -> Result<T, GameError> {
        let bytes = self.get(name).ok_or_else(|| format!("the keyframe has no part {name:?}"))?;
        from_msgpack(bytes).map_err(|error| format!("the part {name:?} cannot be decoded: {error}").into())
    }

    fn part(&mut self, name: &str) -> &mut Vec<u8> {
        if !self.parts.contains_key(name) {
            self.parts.insert(name.into(), Vec::new());
        }
        self.parts.get_mut(name).expect("it has just been inserted")
    }

    /// The state that `fill` puts in, or an error if `fill` failed or a value did not serialise.
    pub(crate) fn of(tick: u64, fill: impl FnOnce(&mut Self)) -> Result<Self, Error> {
        let mut state = Self::default();
        fill(&mut state);
        state.failure.take().map_or(Ok(state), |cause| Err(Error::at(ErrorKind::Game, tick, cause)))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.parts.iter().map(|(name, bytes)| (name.as_str(), bytes.as_slice()))
    }

    pub(crate) fn into_checksums(self) -> Checksums {
        self.parts.into_iter().map(|(name, bytes)| (name, xxh3_64(&bytes))).collect()
    }
}

/// The names of the parts whose checksums differ, or that only one side has.
pub(crate) fn differences(one: &Checksums, other: &Checksums) -> Vec<String> {
    let changed = one.iter().filter(|(name, sum)| other.get(*name) != Some(sum)).map(|(name, _)| name);
    changed.chain(other.keys().filter(|name| !one.contains_key(*name))).cloned().collect()
}

/// The checksums of a summary. An empty summary is an error, since comparing it could never fail.
pub(crate) fn checksums_of(tick: u64, summarise: impl FnOnce(&mut StateParts)) -> Result<Checksums, Error> {
    let checksums = StateParts::of(tick, summarise)?.into_checksums();
    if checksums.is_empty() {
        return Err(Error::at(ErrorKind::Game, tick, "the game's summary has no part, so nothing could differ"));
    }
    Ok(checksums)
}
