//! What a search asks for. The answers here decide what is found: the index only saves asking them of every match.

use tickreel_player::Participant;
use tickreel_review::words::fold_case_and_accents;

use super::{when::When, words::Phrase};

/// Conditions that must all hold.
pub struct Filter {
    pub player: Option<Player>,
    pub map: Option<Phrase>,
    pub server: Option<Phrase>,
    pub chat: Option<Phrase>,
    pub mark: Option<Phrase>,
    pub when: When,
    /// Gives one match to a page, with many lines, in place of many matches with a few lines each.
    pub wants_all_lines: bool,
}

/// Which players are wanted.
pub enum Player {
    /// Those with this id or with this in their name, once both are folded. See [`Player::like`].
    Like(String),
    /// The one with exactly this id.
    Id(String),
    /// Those with exactly this name.
    Name(String),
}

impl Player {
    /// The players that someone means by what they typed; `None` if that is only accents or invisible characters.
    pub fn like(typed: &str) -> Option<Self> {
        Some(fold_case_and_accents(typed)).filter(|folded| !folded.is_empty()).map(Self::Like)
    }

    pub(super) fn fits(&self, player: &Participant) -> bool {
        match self {
            Self::Like(part) => fold_case_and_accents(player.name()).contains(part) || self.is_exactly(player),
            _ => self.is_exactly(player),
        }
    }

    /// Whether the player's whole name or id was asked for.
    pub(super) fn is_exactly(&self, player: &Participant) -> bool {
        match self {
            Self::Like(part) => [player.id(), player.name()].iter().any(|own| fold_case_and_accents(own) == *part),
            Self::Id(id) => player.id() == id,
            Self::Name(name) => player.name() == name,
        }
    }
}
