//! What the server really had at each tick, to hold a replay against.

use std::{
    collections::BTreeMap,
    hash::{DefaultHasher, Hash, Hasher},
};

use bevy::prelude::*;

use crate::{Error, MatchState, PlayerId, Pose, Replay, Server, server::TrueState};

const PARTS: [&str; 6] = ["world", "roster", "round", "feed", "team chat", "previous poses"];

/// A hash of each part of the server's state at each tick. Whole states would take gigabytes in a long match.
#[derive(Clone, Debug)]
pub struct Truth {
    first_tick: u64,
    hashes: Vec<[u64; PARTS.len()]>,
}

impl Truth {
    /// Has `server` play so many ticks, and notes its state after each.
    pub fn watch(server: &mut Server, ticks: u64) -> Self {
        let (first_tick, previous) = (server.ticks(), server.state().field.poses());
        server.app_mut().insert_resource(Notes { hashes: Vec::new(), previous });
        server.run(ticks);
        let notes = server.app_mut().world_mut().remove_resource::<Notes>();
        Self { first_tick, hashes: notes.map(|notes| notes.hashes).unwrap_or_default() }
    }

    /// Fails, naming the parts that differ, unless `replay` is exactly what the server had at the end of `tick`.
    pub fn compare(&self, tick: u64, replay: &Replay) -> Result<(), Error> {
        if replay.tick != Some(tick) {
            return Err(format!("the replay should be at tick {tick}, and is at {:?}", replay.tick).into());
        }
        let expected = tick.checked_sub(self.first_tick).and_then(|index| self.hashes.get(index as usize));
        let expected = expected.ok_or_else(|| format!("the server was not watched at tick {tick}"))?;
        let found = hash_parts(&replay.state, &replay.previous);
        let wrong: Vec<_> = (0..PARTS.len()).filter(|part| found[*part] != expected[*part]).map(|i| PARTS[i]).collect();
        if wrong.is_empty() {
            Ok(())
        } else {
            Err(format!("at tick {tick} the replay differs from the server in: {}", wrong.join(", ")).into())
        }
    }
}

/// Present while the server is being watched.
#[derive(Resource)]
pub(crate) struct Notes {
    hashes: Vec<[u64; PARTS.len()]>,
    previous: BTreeMap<PlayerId, Pose>,
}

pub(crate) fn note_tick(state: TrueState, notes: Option<ResMut<Notes>>) {
    let Some(Notes { hashes, previous }) = notes.map(ResMut::into_inner) else { return };
    let state = state.read();
    hashes.push(hash_parts(&state, previous));
    *previous = state.field.poses();
}

fn hash_parts(state: &MatchState, previous: &BTreeMap<PlayerId, Pose>) -> [u64; PARTS.len()] {
    let MatchState { field, roster, round, feed } = state;
    let public = (&feed.kills, &feed.turns, &feed.chat);
    [hash(field), hash(roster), hash(round), hash(&public), hash(&feed.team_chat), hash(previous)]
}

fn hash(part: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    part.hash(&mut hasher);
    hasher.finish()
}
