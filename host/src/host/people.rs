//! Who is on the server, and which map it is on.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    time::Duration,
};

use tickreel_recorder::{Header, Outline};

use super::time::{Deadline, Now};

/// A game that forgets to say who left must not make every keyframe larger for good.
const PLAYERS_MAX: usize = 16_384;
/// How many players who have left can still be named at the console.
const FORMER_MAX: usize = 1024;
const TEXT_BYTES_MAX: usize = 1024;
/// How long a player who never joined counts as being there after they were last heard. Their leave may be missed too.
pub(super) const UNJOINED_TIME: Duration = Duration::from_secs(300);

#[derive(Default)]
pub(super) struct People {
    /// Names by id, starting with the header's players.
    roster: BTreeMap<String, String>,
    /// The ids of players who have spoken or acted without having joined, and until when each counts as being there.
    unjoined: BTreeMap<String, Deadline>,
    /// The ids and names of those who last left or changed name, since a late ban is often for one of them.
    former: VecDeque<(String, String)>,
    /// Whether the host records the roster. A game that never reports a join or a leave may record its own, which the
    /// header's players must not contradict.
    pub records_roster: bool,
    map: String,
    /// The outline of `map`, if the game has given one.
    pub outline: Option<Outline>,
    /// The header no longer gives the map.
    pub has_changed_map: bool,
    /// The tick on which the roster and the map were last repeated, for a game without keyframes.
    pub repeated_tick: Option<u64>,
    /// What the game has last said or implied.
    is_said_empty: bool,
}

/// What became of a player who left.
pub(super) enum Left {
    /// They were in the roster, under this name.
    Roster(String),
    /// They had been heard, but had never joined.
    Unjoined,
    Unknown,
}

impl People {
    /// Without the header's players, the server would count as empty as soon as one who came later has left.
    pub fn new(header: &Header) -> Self {
        let mut people = Self::default();
        people.set_map(header.map());
        for player in header.players() {
            people.add(fit(player.id()), fit(player.name()));
        }
        people
    }

    pub fn map(&self) -> &str {
        &self.map
    }

    /// The name is cut, since it goes into every later keyframe. The outline is kept only if the map stays the same.
    pub fn set_map(&mut self, map: &str) {
        if self.map != fit(map) {
            self.outline = None;
        }
        self.map = fit(map).into();
    }

    /// Each player's id and name.
    pub fn roster(&self) -> &BTreeMap<String, String> {
        &self.roster
    }

    pub fn is_empty(&self) -> bool {
        self.is_said_empty && self.unjoined.is_empty()
    }

    pub fn set_empty(&mut self, is_empty: bool) {
        self.is_said_empty = is_empty;
        if is_empty {
            self.unjoined.clear();
        }
    }

    pub fn join(&mut self, id: &str, name: &str) {
        if let Some(old_name) = self.roster.get(id).filter(|old_name| *old_name != name).cloned() {
            self.remember(id, old_name);
        }
        self.add(id, name);
        self.unjoined.remove(id);
        self.records_roster = true;
        self.is_said_empty = false;
    }

    pub fn leave(&mut self, id: &str) -> Left {
        let was_heard = self.unjoined.remove(id).is_some();
        let Some(name) = self.roster.remove(id) else { return if was_heard { Left::Unjoined } else { Left::Unknown } };
        self.records_roster = true;
        self.is_said_empty = self.roster.is_empty();
        self.remember(id, name.clone());
        Left::Roster(name)
    }

    fn remember(&mut self, id: &str, name: String) {
        if self.former.len() == FORMER_MAX {
            self.former.pop_front();
        }
        self.former.push_back((id.into(), name));
    }

    /// The ids of the present and recent players who have this id or, failing that, this name in any letter case.
    pub fn ids_for(&self, player: &str) -> BTreeSet<&str> {
        let known = self.roster.iter().chain(self.former.iter().map(|(id, name)| (id, name)));
        let by_id: BTreeSet<_> = known.clone().map(|(id, _)| &**id).filter(|id| *id == player).collect();
        if !by_id.is_empty() {
            return by_id;
        }
        let lower_case = player.to_lowercase();
        known.filter(|(_, name)| name.to_lowercase() == lower_case).map(|(id, _)| &**id).collect()
    }

    /// Notes that a player who is not in the roster has spoken or acted, so that their join must have been missed.
    pub fn hear_unjoined(&mut self, id: &str, now: Now) {
        if self.unjoined.len() == PLAYERS_MAX {
            self.unjoined.pop_first();
        }
        self.unjoined.insert(id.into(), now.after(UNJOINED_TIME));
    }

    /// Forgets the unjoined players who have been silent for too long. Returns whether that has emptied the server.
    pub fn forget_silent(&mut self, now: Now) -> bool {
        if !self.is_said_empty || self.unjoined.is_empty() {
            return false;
        }
        self.unjoined.retain(|_, deadline| !now.has_reached(*deadline));
        self.unjoined.is_empty()
    }

    fn add(&mut self, id: &str, name: &str) {
        if self.roster.len() < PLAYERS_MAX || self.roster.contains_key(id) {
            self.roster.insert(id.into(), name.into());
        }
    }
}

/// Cuts an id, a name or a reason to its limit.
pub(super) fn fit(text: &str) -> &str {
    &text[..text.floor_char_boundary(TEXT_BYTES_MAX)]
}
