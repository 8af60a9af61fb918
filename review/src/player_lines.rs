//! Picks out one player's lines, for a moderator or for an answer to a request for access.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use tickreel_player::{ChannelFilter, Demo, Entry, Mark, Record};

use crate::{Summary, summary::TEXT_BYTES_MAX, words};

/// This bounds what a hostile demo can make a reader hold.
const NAMES_MAX: usize = 65_536;

/// One player of a demo, known by id if the demo gives one, so that a change of name loses no line and an impostor
/// adds none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlayerLines {
    /// Empty if the demo has only a name for them.
    id: String,
    names: BTreeSet<String>,
}

/// A name that fits several players.
#[derive(Debug)]
pub struct Ambiguous(Vec<PlayerLines>);

impl PlayerLines {
    /// Finds the player with exactly this id, or else with this name in any letter case, or else with this in their
    /// name. It reads the demo's activity, of every audience. `None` if nobody fits.
    pub fn find(demo: &Demo, wanted: &str) -> Result<Option<Self>, Ambiguous> {
        let everyone = everyone(demo);
        let folded = words::fold_case(wanted);
        let names = |player: &Self| player.names.iter().map(|name| words::fold_case(name)).collect::<Vec<_>>();
        let tests: [&dyn Fn(&Self) -> bool; 3] =
            [&|player| player.id == wanted, &|player| names(player).contains(&folded), &|player| {
                names(player).iter().any(|name| name.contains(&folded))
            }];
        for fits in tests {
            let mut found: Vec<_> = everyone.iter().filter(|player| fits(player)).cloned().collect();
            match found.len() {
                0 => {}
                1 => return Ok(found.pop()),
                _ => return Err(Ambiguous(found)),
            }
        }
        Ok(None)
    }

    /// A player whom the demo has not named yet, and who will have this id or exactly this name.
    pub fn expected(id_or_name: &str) -> Self {
        Self { id: String::new(), names: [id_or_name.into()].into() }
    }

    /// Whether the record is a join, leave, chat line or event of this player's.
    pub fn has_record(&self, record: &Record) -> bool {
        let Some(activity) = record.activity() else { return false };
        match activity.id() {
            Some(id) if !self.id.is_empty() => id == self.id,
            id => id.into_iter().chain(activity.name()).any(|text| self.names.contains(text)),
        }
    }

    /// Whether the mark's subject is this player's id or name.
    pub fn has_mark(&self, mark: &Mark) -> bool {
        mark.subject().is_some_and(|subject| subject == self.id || self.names.contains(subject))
    }
}

/// Everyone that the demo names in any audience. A name without an id is a player only if no id has that name.
fn everyone(demo: &Demo) -> Vec<PlayerLines> {
    let mut pairs: BTreeSet<(String, String)> =
        Summary::read(demo).players.iter().map(|player| (player.id().into(), player.name().into())).collect();
    // Errors are left to the reading that prints the lines.
    for entry in demo.read().channels(ChannelFilter::only([""; 0])).with_activity().past_damage().flatten() {
        let (id, name) = match entry {
            Entry::Record(record) => match record.activity() {
                Some(activity) => (activity.id().unwrap_or("").to_owned(), activity.name().unwrap_or("").to_owned()),
                None => continue,
            },
            Entry::Mark(mark) => (mark.subject().unwrap_or("").to_owned(), String::new()),
            _ => continue,
        };
        if pairs.len() < NAMES_MAX && id.len().max(name.len()) <= TEXT_BYTES_MAX {
            pairs.insert((id, name));
        }
    }
    let mut by_id: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for (id, name) in pairs {
        let names = by_id.entry(id).or_default();
        if !name.is_empty() {
            names.insert(name);
        }
    }
    let mut without_id = by_id.remove("").unwrap_or_default();
    let names_with_id: BTreeSet<String> = by_id.values().flatten().cloned().collect();
    without_id.retain(|name| !names_with_id.contains(name));
    // A mark's subject may be a name, which must not be taken for the id of another player.
    by_id.retain(|id, names| !names.is_empty() || !(names_with_id.contains(id) || without_id.contains(id)));
    let with_id = by_id.into_iter().map(|(id, names)| PlayerLines { id, names });
    with_id.chain(without_id.iter().map(|name| PlayerLines::expected(name))).collect()
}

/// `"Ada", "Ada2" (id 7)`
impl fmt::Display for PlayerLines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = words::listed(&Vec::from_iter(&self.names), |name| format!("{name:?}"), "names").join(", ");
        match (names.is_empty(), self.id.is_empty()) {
            (true, _) => write!(f, "id {}", self.id),
            (_, true) => f.write_str(&names),
            _ => write!(f, "{names} (id {})", self.id),
        }
    }
}

impl fmt::Display for Ambiguous {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&words::listed(&self.0, ToString::to_string, "players").join("; "))
    }
}
