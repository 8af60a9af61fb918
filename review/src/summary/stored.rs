//! How the fields of a [`Summary`](super::Summary) that serde does not know are written to a cache.

use serde::{Deserialize, Deserializer, Serializer, de::Error};

pub mod timestamp {
    use jiff::Timestamp;

    use super::*;

    pub fn serialize<S: Serializer>(time: &Timestamp, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(time)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Timestamp, D::Error> {
        String::deserialize(from)?.parse().map_err(Error::custom)
    }
}

pub mod seal_reason {
    use tickreel_player::SealReason::{self, Clip, Dropped, Finished, SizeCap};

    use super::*;

    pub fn serialize<S: Serializer>(reason: &SealReason, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(reason.name())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<SealReason, D::Error> {
        let name = String::deserialize(from)?;
        let reason = [Finished, Clip, SizeCap, Dropped].into_iter().find(|reason| reason.name() == name);
        reason.ok_or_else(|| Error::custom("unknown reason for a seal"))
    }
}
