//! The stored readings of files that have ended. A server and `find` share them.

use std::path::Path;

use rusqlite::{Connection, OptionalExtension, Result, params};
use tickreel_format::signing::Hasher;
use tickreel_review::Surveyed;

use super::{
    database::{pack, unpack},
    reading::{Facts, Reading, Section},
};
use crate::serve::feed::Stamp;

/// A larger survey is not stored, and `find` reads that file itself.
const SURVEYED_BYTES_MAX: usize = 4 << 20;

/// What a file's reading is stored under. The folder is left out, so that `find` may name it in any way.
pub fn key(path: &Path, stamp: &Stamp) -> String {
    let name = Hasher::new("file").part(path.file_name().unwrap_or_default().as_encoded_bytes());
    stamp.add_to(name).finish().to_string()[..32].into()
}

/// A reading that is ready to be stored. Packing takes time, so it is done before the database is locked.
pub struct Packed {
    facts: Vec<u8>,
    surveyed: Option<Vec<u8>>,
    sections: Vec<(Section, Vec<u8>)>,
}

impl Packed {
    pub fn new(reading: &Reading) -> Result<Self> {
        let is_small = |it: &Surveyed| serde_json::to_vec(it).is_ok_and(|json| json.len() <= SURVEYED_BYTES_MAX);
        let sections = Section::ALL.into_iter().filter(|section| !reading.lines(*section).is_empty());
        Ok(Self {
            facts: pack(&reading.facts)?,
            surveyed: reading.surveyed().filter(is_small).as_ref().map(pack).transpose()?,
            sections: sections.map(|section| Ok((section, pack(&reading.lines(section))?))).collect::<Result<_>>()?,
        })
    }

    /// Stores the reading, unless another process has just done so.
    pub fn store(&self, connection: &mut Connection, key: &str, path: Option<&str>) -> Result<()> {
        let transaction = connection.transaction()?;
        let file = params![key, path, self.facts, self.surveyed];
        if transaction.prepare_cached("INSERT OR IGNORE INTO files VALUES (?, ?, ?, ?)")?.execute(file)? > 0 {
            for (section, lines) in &self.sections {
                let row = params![key, section.number() as i64, lines];
                transaction.prepare_cached("INSERT INTO lines VALUES (?, ?, ?)")?.execute(row)?;
            }
        }
        transaction.commit()
    }
}

pub fn facts(connection: &Connection, key: &str) -> Result<Option<Facts>> {
    let mut query = connection.prepare_cached("SELECT facts FROM files WHERE key = ?")?;
    query.query_row([key], |row| unpack(&row.get::<_, Vec<u8>>(0)?)).optional()
}

pub fn surveyed(connection: &Connection, key: &str) -> Result<Option<Surveyed>> {
    let mut query = connection.prepare_cached("SELECT surveyed FROM files WHERE key = ? AND surveyed IS NOT NULL")?;
    query.query_row([key], |row| unpack(&row.get::<_, Vec<u8>>(0)?)).optional()
}

/// A section's lines, still packed, so that the database need not stay locked while they are unpacked.
pub fn packed_lines(connection: &Connection, key: &str, section: Section) -> Result<Option<Vec<u8>>> {
    let mut query = connection.prepare_cached("SELECT lines FROM lines WHERE file = ? AND section = ?")?;
    query.query_row(params![key, section.number() as i64], |row| row.get(0)).optional()
}

/// The key of every stored file, with its path if `find` has stored it.
pub fn all(connection: &Connection) -> Result<Vec<(String, Option<String>)>> {
    connection.prepare("SELECT key, path FROM files")?.query_map([], |row| row.try_into())?.collect()
}

pub fn remove(connection: &Connection, key: &str) -> Result<()> {
    connection.prepare_cached("DELETE FROM files WHERE key = ?")?.execute([key]).map(drop)
}
