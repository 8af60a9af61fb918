//! The players who can be watched in this frame: their order, and the words that name one on a command line.

use bevy::prelude::*;
use bevy_tickreel::Watchable;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// What a shell or a link could take for something other than text.
const UNSAFE: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b':');
/// Only this many characters of a name or an id decide its place in the order.
const ORDER_CHARS_MAX: usize = 100;

/// Tells entities apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Key {
    /// The server's entity, which stays the same when a seek spawns the viewer's anew.
    Server(u64),
    Local(Entity),
}

#[derive(Clone, Debug)]
pub(crate) struct Player {
    pub entity: Entity,
    pub key: Key,
    /// The entity's mark, with a name that is never empty.
    pub mark: Watchable,
    /// The player's place among the others: by id, or else by name.
    pub order: (String, Key),
}

impl Player {
    pub fn new(entity: Entity, key: Key, mark: Watchable) -> Self {
        Self { entity, key, order: (sortable(mark.id.as_ref().unwrap_or(&mark.name)), key), mark }
    }
}

/// `text` in lower case with its numbers padded, so that `bot 9` sorts before `Bot 10`.
fn sortable(text: &str) -> String {
    let chars: Vec<char> = text.chars().take(ORDER_CHARS_MAX).flat_map(char::to_lowercase).collect();
    let runs = chars.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).map(String::from_iter);
    runs.map(|run| if run.starts_with(|c: char| c.is_ascii_digit()) { format!("{run:0>20}") } else { run }).collect()
}

/// Percent-encodes a player's text, so that it is one harmless word in any shell and in a link.
pub(crate) fn encode(text: &str) -> String {
    utf8_percent_encode(text, UNSAFE).to_string()
}

/// The players, in order.
#[derive(Debug, Default, Deref)]
pub(crate) struct Roster(Vec<Player>);

impl Roster {
    pub fn new(mut players: Vec<Player>) -> Self {
        players.sort_by(|a, b| a.order.cmp(&b.order));
        Self(players)
    }

    /// The players whom `who` may mean. It is an id, a name, or `name:2` for the second of that name, and may be
    /// percent-encoded.
    pub fn called(&self, who: &str) -> Vec<&Player> {
        let found = self.called_exactly(who);
        if !found.is_empty() {
            return found;
        }
        let numbered = who.rsplit_once(':').and_then(|(name, number)| {
            let index = number.parse::<usize>().ok()?.checked_sub(1)?;
            self.called_exactly(name).get(index).copied()
        });
        Vec::from_iter(numbered)
    }

    fn called_exactly(&self, who: &str) -> Vec<&Player> {
        let (lower, is_who) = (who.to_lowercase(), |text: &str| text == who || encode(text) == who);
        // Ids come first, since anyone can take another player's id as their name.
        let tests: [&dyn Fn(&Watchable) -> bool; 3] =
            [&|mark| mark.id.as_deref().is_some_and(is_who), &|mark| is_who(&mark.name), &|mark| {
                mark.name.to_lowercase() == lower
            }];
        let passing = tests.into_iter().map(|test| Vec::from_iter(self.iter().filter(|player| test(&player.mark))));
        passing.into_iter().find(|found| !found.is_empty()).unwrap_or_default()
    }

    /// The text for which [`called`](Self::called) finds this player alone.
    pub fn handle(&self, player: &Player) -> String {
        let text = player.mark.id.as_ref().filter(|id| !id.is_empty()).unwrap_or(&player.mark.name);
        let alike = self.called_exactly(text);
        match alike.iter().position(|other| other.entity == player.entity) {
            Some(index) if alike.len() > 1 => format!("{text}:{}", index + 1),
            _ => text.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn roster(marks: impl IntoIterator<Item = Watchable>) -> Roster {
        let player =
            |(mark, number)| Player::new(Entity::from_raw_u32(number).unwrap(), Key::Server(number.into()), mark);
        Roster::new(marks.into_iter().zip(1..).map(player).collect())
    }

    #[test]
    fn players_are_in_the_order_that_people_count_in() {
        let roster = roster(["Bot 10", "zed", "bot 9", "Ada"].map(Watchable::new));
        assert_eq!(Vec::from_iter(roster.iter().map(|it| &*it.mark.name)), ["Ada", "bot 9", "Bot 10", "zed"]);
    }

    #[test]
    fn each_handle_finds_its_player_alone_and_is_one_safe_word() {
        let named = ["Sam", "Sam", "sam", "$(rm x) 'é'\n", "50%"].map(Watchable::new);
        let roster =
            roster(named.into_iter().chain([Watchable::new("7").with_id("8"), Watchable::new("8").with_id("7")]));
        for player in roster.iter() {
            let handle = roster.handle(player);
            assert!(encode(&handle).chars().all(|c| c.is_ascii_alphanumeric() || "%:".contains(c)));
            for who in [encode(&handle), handle] {
                assert_eq!(Vec::from_iter(roster.called(&who).iter().map(|it| it.key)), [player.key], "{who}");
            }
        }
        assert_eq!(["Sam", "SAM", "Sam:3", "Sam:0", "Bo"].map(|who| roster.called(who).len()), [2, 3, 0, 0, 0]);
    }
}
