//! The stored matches, with their terms and their players' names.

use std::{collections::HashMap, ops::RangeInclusive};

use rusqlite::{Connection, Result, params};
use tickreel_player::Participant;

use super::{
    Catalogue, Contents,
    database::pack,
    entry::{Entry, time_ms_at},
    terms,
    when::When,
};
use crate::serve::feed::Viewer;

const CANDIDATES: &str =
    "SELECT position, first_ms, last_ms, entry FROM terms CROSS JOIN matches ON position = terms.rowid
                          WHERE terms MATCH ? AND terms.rowid BETWEEN ? AND ? ORDER BY terms.rowid";
const ALIASES: &str = "SELECT name, count(*), min(position) FROM aliases WHERE is_public = ? AND id = ? GROUP BY name";

/// A match that is ready to be stored. That takes time, so it is done before the database is locked.
pub struct Row {
    pub position: i64,
    family: String,
    signature: String,
    ran_ms: [i64; 2],
    is_public: bool,
    players: Vec<Participant>,
    packed: Vec<u8>,
    terms: String,
}

impl Row {
    pub fn new(entry: Entry, family: &str, signature: &str, catalogue: &Catalogue) -> Result<Self> {
        Ok(Self {
            position: entry.position(),
            family: family.into(),
            signature: signature.into(),
            ran_ms: [entry.first_ms, entry.last_ms],
            is_public: entry.is_public,
            packed: pack(&entry)?,
            terms: terms::of(&entry, catalogue)?,
            players: entry.summary.players,
        })
    }

    /// Stores the match at its position, or at the next free one.
    pub fn store(&self, connection: &Connection) -> Result<()> {
        let (mut position, [first_ms, last_ms]) = (self.position, self.ran_ms);
        let mut add = connection.prepare_cached("INSERT OR IGNORE INTO matches VALUES (?, ?, ?, ?, ?, ?)")?;
        while add.execute(params![position, self.family, self.signature, first_ms, last_ms, self.packed])? == 0 {
            position += 1;
        }
        let mut add = connection.prepare_cached("INSERT OR IGNORE INTO aliases VALUES (?, ?, ?, ?)")?;
        for player in self.players.iter().filter(|player| !player.id().is_empty()) {
            add.execute(params![self.is_public, player.id(), player.name(), position])?;
        }
        let mut add = connection.prepare_cached("INSERT INTO terms (rowid, text) VALUES (?, ?)")?;
        add.execute(params![position, self.terms]).map(drop)
    }
}

/// Removes the matches that were made of a family's files.
pub fn remove(connection: &Connection, family: &str) -> Result<()> {
    let mut remove = connection.prepare_cached("DELETE FROM matches WHERE family = ? RETURNING position")?;
    for position in remove.query_map([family], |row| row.get(0))?.collect::<Result<Vec<i64>>>()? {
        connection.prepare_cached("DELETE FROM terms WHERE rowid = ?")?.execute([position])?;
    }
    Ok(())
}

/// The signature that each family was stored with.
pub fn signatures(connection: &Connection) -> Result<HashMap<String, String>> {
    connection.prepare("SELECT family, signature FROM matches")?.query_map([], |row| row.try_into())?.collect()
}

/// The first `count` matches at these positions that fit a query and ran at a wanted time, with their packed entries.
pub fn candidates(
    connection: &Connection,
    query: &str,
    positions: &RangeInclusive<i64>,
    when: &When,
    count: usize,
) -> Result<Vec<(i64, Vec<u8>)>> {
    let mut statement = connection.prepare_cached(CANDIDATES)?;
    let mut rows = statement.query(params![query, positions.start(), positions.end()])?;
    let mut found = Vec::new();
    while found.len() < count
        && let Some(row) = rows.next()?
    {
        if when.first_instant(row.get(1)?, row.get(2)?).is_some() {
            found.push((row.get(0)?, row.get(3)?));
        }
    }
    Ok(found)
}

/// A name that a player has had.
pub struct Alias {
    pub name: String,
    pub matches: u64,
    /// When the last match with this name began, in Unix milliseconds.
    pub last_ms: i64,
}

impl Alias {
    /// The most names that are given for one player.
    pub const LISTED_MAX: usize = 500;
}

pub fn aliases(contents: &Contents, id: &str, viewer: Viewer) -> Result<Vec<Alias>> {
    let mut aliases: HashMap<String, (u64, i64)> = HashMap::new();
    let mut add = |name: String, matches: u64, time_ms: i64| {
        let known = aliases.entry(name).or_insert((0, time_ms));
        *known = (known.0 + matches, known.1.max(time_ms));
    };
    let mut statement = contents.database.connection.prepare_cached(ALIASES)?;
    let publicity: &[bool] = if viewer == Viewer::Staff { &[true, false] } else { &[true] };
    for is_public in publicity {
        for row in statement.query_map(params![is_public, id], |row| <(String, i64, i64)>::try_from(row))? {
            let (name, matches, position) = row?;
            add(name, matches.unsigned_abs(), time_ms_at(position));
        }
    }
    for entry in contents.unsettled[viewer as usize].iter() {
        for player in entry.summary.players.iter().filter(|player| player.id() == id) {
            add(player.name().into(), 1, entry.first_ms);
        }
    }
    let named = aliases.into_iter().filter(|(name, _)| !name.is_empty());
    let mut aliases: Vec<_> = named.map(|(name, (matches, last_ms))| Alias { name, matches, last_ms }).collect();
    aliases.sort_by(|a, b| b.last_ms.cmp(&a.last_ms).then_with(|| a.name.cmp(&b.name)));
    aliases.truncate(Alias::LISTED_MAX);
    Ok(aliases)
}

#[cfg(test)]
mod tests {
    use super::{super::database::Database, *};

    #[test]
    fn no_query_of_a_page_sorts_or_reads_a_whole_table() {
        let database = Database::open(None).unwrap();
        let plan = |sql: &str, values: &[&dyn rusqlite::ToSql]| {
            let mut statement = database.connection.prepare(&format!("EXPLAIN QUERY PLAN {sql}")).unwrap();
            statement.query_map(values, |row| row.get(3)).unwrap().collect::<Result<Vec<String>>>().unwrap()
        };
        // FTS5 names the constraints that it takes: the query, and both bounds of the rowid.
        let [terms, matches] = &plan(CANDIDATES, params!["pa", 0, 1])[..] else { panic!("it has a third step") };
        assert!(terms.starts_with("SCAN terms VIRTUAL TABLE") && ['M', '<', '>'].iter().all(|it| terms.contains(*it)));
        assert!(matches.starts_with("SEARCH matches USING INTEGER PRIMARY KEY"), "{matches}");
        assert_eq!(plan(ALIASES, params![true, "7"]), ["SEARCH aliases USING PRIMARY KEY (is_public=? AND id=?)"]);
    }
}
