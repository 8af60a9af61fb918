//! The header: the facts about a recording that every one of its demos starts with.

use std::{collections::BTreeMap, time::SystemTime};

use serde::{Deserialize, Serialize};

use crate::{
    PublicKey, RecordingId, TickRate,
    raw::Fault,
    time::{from_unix_ms, to_unix_ms},
};

/// The format's limit on how deep the header's MessagePack may nest.
const DEPTH_MAX: usize = 32;

/// Someone who was in the match when the recording began.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Participant {
    id: String,
    name: String,
}

impl Participant {
    /// A player with this id and name.
    #[doc(hidden)]
    pub fn new(id: impl Into<String>, name: impl Into<String>) -> Self {
        Self { id: id.into(), name: name.into() }
    }

    /// The game's id for the player, such as an account id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The player's name.
    pub fn name(&self) -> &str {
        &self.name
    }
}

/// The facts that every demo of a recording starts with. The header is public and never changes.
///
/// ```
/// # use tickreel_format::{Header, TickRate};
/// let header = Header::new("arena", "dm_box", TickRate::hz(64))
///     .with_build("1.4.2")
///     .with_player("account-4711", "bot-1");
/// assert_eq!(header.map(), "dm_box");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    stored: Stored,
}

/// The header's MessagePack map. The field names are its keys.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Stored {
    id: RecordingId,
    game: String,
    map: String,
    build: String,
    server: String,
    #[serde(with = "ratio")]
    tick_rate: TickRate,
    start_ms: u64,
    players: Vec<Participant>,
    metadata: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    signer: Option<PublicKey>,
}

impl Header {
    /// A header with the facts that every recording has.
    pub fn new(game: &str, map: &str, tick_rate: TickRate) -> Self {
        let stored = Stored {
            id: RecordingId([0; 16]),
            game: game.into(),
            map: map.into(),
            build: String::new(),
            server: String::new(),
            tick_rate,
            start_ms: 0,
            players: Vec::new(),
            metadata: BTreeMap::new(),
            signer: None,
        };
        Self { stored }
    }

    /// Names the game's build, so that a viewer can refuse payloads that it would misread.
    #[must_use]
    pub fn with_build(mut self, build: &str) -> Self {
        self.stored.build = build.into();
        self
    }

    /// Names the server.
    #[must_use]
    pub fn with_server(mut self, server: &str) -> Self {
        self.stored.server = server.into();
        self
    }

    /// Adds a starting player.
    #[must_use]
    pub fn with_player(mut self, id: &str, name: &str) -> Self {
        self.stored.players.push(Participant { id: id.into(), name: name.into() });
        self
    }

    /// Sets a key and value of the game's own. Like the rest of the header, metadata is public and cannot be withheld.
    #[must_use]
    pub fn with_metadata(mut self, key: &str, value: &str) -> Self {
        self.stored.metadata.insert(key.into(), value.into());
        self
    }

    /// The recording's id. The recorder picks it at random when it starts; until then it is all zeros.
    pub fn recording_id(&self) -> RecordingId {
        self.stored.id
    }

    /// The game's name.
    pub fn game(&self) -> &str {
        &self.stored.game
    }

    /// The map at the start.
    pub fn map(&self) -> &str {
        &self.stored.map
    }

    /// The game's build, or the empty string.
    pub fn build(&self) -> &str {
        &self.stored.build
    }

    /// The server's name, or the empty string.
    pub fn server(&self) -> &str {
        &self.stored.server
    }

    /// Ticks per second.
    pub fn tick_rate(&self) -> TickRate {
        self.stored.tick_rate
    }

    /// When the recorder started, by the server's clock. A clip may begin much later.
    pub fn start_time(&self) -> SystemTime {
        from_unix_ms(self.stored.start_ms)
    }

    /// The players who were there when the recording began.
    pub fn players(&self) -> &[Participant] {
        &self.stored.players
    }

    /// The keys and values that the game set with [`Header::with_metadata`].
    pub fn metadata(&self) -> &BTreeMap<String, String> {
        &self.stored.metadata
    }

    /// The key that the demo claims to be signed with. Anyone can claim one: compare it with a key that you trust.
    pub fn signer(&self) -> Option<PublicKey> {
        self.stored.signer
    }

    /// Fills in the fields that only the recorder knows.
    pub(crate) fn stamp(&mut self, id: RecordingId, start: SystemTime, signer: Option<PublicKey>) {
        self.stored.id = id;
        self.stored.start_ms = to_unix_ms(start);
        self.stored.signer = signer;
    }

    pub(crate) fn encode(&self) -> Result<Vec<u8>, rmp_serde::encode::Error> {
        rmp_serde::to_vec_named(&self.stored)
    }

    pub(crate) fn decode(bytes: &[u8]) -> Result<Self, Fault> {
        #[derive(Deserialize)]
        struct Needs {
            #[serde(default)]
            requires: Vec<String>,
        }

        // Check the first byte, because serde would also read a struct from an array.
        Fault::unless(matches!(bytes, [0x80..=0x8F | 0xDE | 0xDF, ..]), "the header is not a MessagePack map")?;
        // Read `requires` first and by itself, since a required feature may change the other keys.
        let Needs { requires } = unpack(bytes)?;
        if !requires.is_empty() {
            let names: Vec<String> = requires.iter().take(8).map(|name| name.chars().take(64).collect()).collect();
            return Err(Fault::newer(format!("it requires the features {names:?}, which need a newer tickreel")));
        }
        Ok(Self { stored: unpack(bytes)? })
    }
}

/// Decodes exactly one MessagePack value of limited depth.
fn unpack<T: serde::de::DeserializeOwned>(mut bytes: &[u8]) -> Result<T, Fault> {
    let mut deserializer = rmp_serde::Deserializer::new(&mut bytes);
    deserializer.set_max_depth(DEPTH_MAX + 1);
    let value = T::deserialize(&mut deserializer).map_err(|error| {
        let cause: String = error.to_string().escape_debug().take(200).collect();
        Fault::new(format!("the header cannot be read: {cause}"))
    })?;
    Fault::unless(bytes.is_empty(), "bytes follow the header's map")?;
    Ok(value)
}

/// Stores a tick rate as the array `[ticks, seconds]`.
mod ratio {
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

    use crate::TickRate;

    pub(super) fn serialize<S: Serializer>(rate: &TickRate, serializer: S) -> Result<S::Ok, S::Error> {
        rate.ratio().serialize(serializer)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<TickRate, D::Error> {
        let (ticks, seconds) = Deserialize::deserialize(deserializer)?;
        TickRate::new(ticks, seconds).ok_or_else(|| D::Error::custom("its tick rate has a zero in it"))
    }
}
