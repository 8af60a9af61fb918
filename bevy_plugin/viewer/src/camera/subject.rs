//! Recognises the watched player in each frame, through seeks, renames, deaths and absences.

use bevy::{platform::collections::HashSet, prelude::*};

use super::roster::{Key, Player, Roster};

/// How many of a player's entities are remembered. Earlier ones are found by name, like new ones.
const KEYS_MAX: usize = 256;

/// Whom the spectator wants to watch.
#[derive(Debug, Default)]
pub(crate) enum Subject {
    /// The first player, once there is one.
    #[default]
    Anyone,
    /// An id or a name that no player has had yet.
    Called(String),
    /// An entity that has not been in the roster yet.
    Entity(Entity),
    Known(Box<Known>),
}

#[derive(Debug)]
pub(crate) struct Known {
    /// The player as last seen.
    pub last: Player,
    /// The entities that the player has been.
    keys: Vec<Key>,
    /// The other entities, when the player was last seen alive. None of them becomes the player by taking the name.
    others: HashSet<Key>,
    /// Whether another living player has had the same name. The name then proves nothing.
    has_namesake: bool,
}

impl Subject {
    pub fn of(player: &Player) -> Self {
        let known = Known { last: player.clone(), keys: vec![player.key], others: default(), has_namesake: false };
        Self::Known(Box::new(known))
    }

    /// Finds the player. While a seek is under way nothing new is learned, since the roster is that of another moment.
    pub fn find<'a>(&mut self, roster: &'a Roster, is_seeking: bool) -> Option<&'a Player> {
        let player = match self {
            Self::Known(known) => known.find(roster),
            Self::Entity(entity) => roster.iter().find(|player| player.entity == *entity),
            _ if is_seeking => None,
            Self::Anyone => roster.first(),
            Self::Called(who) => roster.called(who).first().copied(),
        }?;
        if !matches!(self, Self::Known(_)) {
            *self = Self::of(player);
        }
        if let (Self::Known(known), false) = (self, is_seeking) {
            known.learn(player, roster);
        }
        Some(player)
    }
}

impl Known {
    fn find<'a>(&self, roster: &'a Roster) -> Option<&'a Player> {
        let is_known = |player: &Player| self.keys.contains(&player.key);
        // A body may still lie there after its player has respawned as another entity.
        let living_first = |player: &&Player| (player.mark.is_dead, !is_known(player));
        if self.last.mark.id.is_some() {
            return roster.iter().filter(|player| player.mark.id == self.last.mark.id).min_by_key(living_first);
        }
        let mut heirs = roster.iter().filter(|player| {
            let is_new = !is_known(player) && !self.others.contains(&player.key);
            is_new && !self.has_namesake && player.mark.name == self.last.mark.name
        });
        let only_heir = heirs.next().filter(|_| heirs.next().is_none());
        roster.iter().filter(|player| is_known(player)).chain(only_heir).min_by_key(living_first)
    }

    fn learn(&mut self, player: &Player, roster: &Roster) {
        self.last.clone_from(player);
        if !self.keys.contains(&player.key) {
            self.keys.insert(0, player.key);
            self.keys.truncate(KEYS_MAX);
        }
        if player.mark.id.is_none() && !player.mark.is_dead {
            let mut others = roster.iter().filter(|other| other.key != player.key);
            self.others.clear();
            self.others.extend(others.clone().map(|other| other.key));
            self.has_namesake |= others.any(|other| !other.mark.is_dead && other.mark.name == player.mark.name);
        }
    }
}

#[cfg(test)]
mod tests {
    use bevy_tickreel::Watchable;

    use super::*;

    /// The server's entity that is watched in each frame. A frame lists players as `entity name`, `entity name id` or
    /// `entity name dead`.
    fn watched<const N: usize>(who: &str, frames: [&str; N]) -> [Option<u64>; N] {
        let (mut subject, mut world) = (Subject::Called(who.into()), World::new());
        frames.map(|frame| {
            let players = frame.split(", ").map(|player| {
                let words: Vec<_> = player.split(' ').collect();
                let mark = match words.get(2) {
                    Some(&"dead") => Watchable::new(words[1]).with_dead(true),
                    Some(id) => Watchable::new(words[1]).with_id(*id),
                    None => Watchable::new(words[1]),
                };
                Player::new(world.spawn_empty().id(), Key::Server(words[0].parse().unwrap()), mark)
            });
            let roster = Roster::new(players.collect());
            subject.find(&roster, false).map(|player| if let Key::Server(key) = player.key { key } else { 0 })
        })
    }

    #[test]
    fn a_player_is_known_through_renames_respawns_and_seeks_back() {
        let frames = ["2 Bo", "1 Ada, 2 Bo", "1 Eve, 2 Bo", "2 Eve", "3 Eve", "3 Eve dead, 4 Eve", "1 Ada"];
        assert_eq!(watched("ada", frames), [None, Some(1), Some(1), None, Some(3), Some(4), Some(1)]);
    }

    #[test]
    fn a_namesake_never_takes_a_players_place() {
        let frames = ["1 Sam, 2 Sam", "1 Sam", "3 Sam", "1 Sam, 2 Sam"];
        assert_eq!(watched("Sam:2", frames), [Some(2), None, None, Some(2)]);
        let frames = ["1 Sam a, 2 Sam b", "3 Sam a", "3 Sam a, 4 Max b"];
        assert_eq!(watched("b", frames), [Some(2), None, Some(4)]);
    }
}
