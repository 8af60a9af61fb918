//! Decides whether this build can read a demo's messages.

use bevy::prelude::*;
use bevy_replicon::postcard_utils;
use bevy_tickreel::{player::Demo, prelude::*};

use crate::{
    protocol::{self, Outline},
    stream::{self, OUTLINE_SCHEMA},
};

/// How many records are searched for the outline. It follows the first keyframe, on the same tick.
const SEARCH_RECORDS_MAX: usize = 1 << 16;

pub struct Compatibility {
    /// This build's protocol hash, as a demo stores it.
    hash: Vec<u8>,
    outline: Outline,
    /// The other hashes that the game has said it can play.
    accepted: Vec<u64>,
    /// The open demo's hash, if it has been accepted for its outline.
    similar: Option<u64>,
}

impl Compatibility {
    pub fn new(world: &World, accepted: Vec<u64>) -> Self {
        let hash = stream::connect_payload(world.resource());
        Self { hash, outline: protocol::outline(world), accepted, similar: None }
    }

    pub fn forget_demo(&mut self) {
        self.similar = None;
    }

    /// Checks the protocol hash that the open demo holds.
    pub fn check(&mut self, world: &World, mut stored: &[u8]) -> Result<(), String> {
        let Some(demo) = world.resource::<Playback>().demo().filter(|_| stored != self.hash) else { return Ok(()) };
        let hash: u64 = postcard_utils::from_buf(&mut stored).map_err(|_| "its protocol's hash is damaged")?;
        if self.accepted.contains(&hash) || self.similar == Some(hash) {
            return Ok(());
        }
        let server = match demo.header().build() {
            "" => "its server, whose build has no name,".into(),
            build => format!("its server, of build {build:?},"),
        };
        let Some([clients, shape, names]) = find_outline(demo) else {
            return Err(format!(
                "{server} had another protocol. Play it with that build or, if only what clients send has changed, add \
                 `RepliconPlaybackPlugin::accept_protocol({hash:#x})`"
            ));
        };
        let [own_clients, own_shape, own_names] = self.outline;
        let has_names = names != [0; 8] && own_names != [0; 8];
        // The hashes differ, so something has changed. Without the names, the only evidence that the change is harmless
        // is that clients have another number of channels.
        let is_harmless = shape == own_shape && clients != own_clients && (!has_names || names == own_names);
        if !is_harmless {
            return Err(format!(
                "{server} had another protocol ({hash:#x}): other types, another order or another AuthMethod"
            ));
        }
        if !has_names {
            info!("{server} had other client messages. The rest of its protocol has the same layout, so it is played");
        }
        self.similar = Some(hash);
        Ok(())
    }
}

fn find_outline(demo: &Demo) -> Option<Outline> {
    let mut records = demo.records().take(SEARCH_RECORDS_MAX).filter_map(Result::ok);
    let record = records.find(|record| record.channel().schema() == Some(OUTLINE_SCHEMA))?;
    let (numbers, []) = record.payload().as_chunks() else { return None };
    numbers.try_into().ok()
}
