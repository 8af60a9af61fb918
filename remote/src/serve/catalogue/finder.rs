//! The catalogue for `tickreel find`, which may use it while a server does.

use std::{
    collections::HashSet,
    fmt, fs, io,
    path::{Path, PathBuf},
};

use tickreel_player::{Demo, FileSource, Source};
use tickreel_review::{Summary, Surveyed, clock::Period};

use super::{
    database::{self, Database},
    files::{self, Packed},
    reading::Reading,
};
use crate::{
    Error,
    serve::feed::{NoDemo, Stamp},
};

/// Looks up files in a catalogue, and adds those that it lacks. This is for the `tickreel` command, and not a public API.
pub struct Finder {
    database: Database,
    path: PathBuf,
    /// The keys of the files that have been looked up.
    seen: HashSet<String>,
}

/// What a catalogue knows of a file that has no damage.
#[derive(Debug)]
pub struct CataloguedFile {
    /// The file's summary, taken by itself.
    pub summary: Summary,
    /// When its ticks ran.
    pub ran: Period,
    /// Whether it is a cut or redacted copy.
    pub has_withheld: bool,
    /// What reading its records has shown.
    pub surveyed: Surveyed,
}

impl Finder {
    /// Opens a catalogue, and creates it if need be.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Ok(Self { database: Database::open(Some(path))?, path: path.into(), seen: HashSet::new() })
    }

    /// What is known of a file, which is read now if the catalogue lacks it. `None` if the caller has to read it,
    /// because it is damaged, over a limit, still being written, or no demo.
    pub fn look_up(&mut self, file: &Path) -> Result<Option<CataloguedFile>, Error> {
        let mut outcome = self.try_look_up(file);
        if outcome.as_ref().is_err_and(database::is_damage) {
            self.database.start_afresh()?;
            outcome = self.try_look_up(file);
        }
        outcome.map_err(|error| self.failure(error))
    }

    fn try_look_up(&mut self, file: &Path) -> rusqlite::Result<Option<CataloguedFile>> {
        let Ok(stamp) = stamp_of(file) else { return Ok(None) };
        let (key, connection) = (files::key(file, &stamp), &mut self.database.connection);
        self.seen.insert(key.clone());
        let mut facts = files::facts(connection, &key)?;
        if facts.is_none()
            && let Some(reading) = read(file).filter(|_| stamp_of(file).is_ok_and(|now| now == stamp))
        {
            let path = std::path::absolute(file).unwrap_or_default();
            Packed::new(&reading)?.store(connection, &key, Some(&path.to_string_lossy()))?;
            facts = Some(reading.facts);
        }
        Ok(facts.zip(files::surveyed(connection, &key)?).map(|(facts, surveyed)| CataloguedFile {
            ran: facts.ran(),
            has_withheld: facts.has_withheld,
            summary: facts.summary,
            surveyed,
        }))
    }

    /// Removes what `find` has stored of files that have since been deleted or changed, so that their chat goes too.
    pub fn forget_gone_files(&mut self) -> Result<(), Error> {
        let is_gone = |key: &String, path: &Path| match stamp_of(path) {
            Ok(stamp) => files::key(path, &stamp) != *key,
            Err(error) => error.kind() == io::ErrorKind::NotFound,
        };
        let connection = &self.database.connection;
        let forget = || {
            for (key, path) in files::all(connection)? {
                if !self.seen.contains(&key) && path.is_some_and(|path| is_gone(&key, path.as_ref())) {
                    files::remove(connection, &key)?;
                }
            }
            Ok(())
        };
        match forget() {
            Err(error) if database::is_damage(&error) => self.database.start_afresh(),
            outcome => outcome.map_err(|error| self.failure(error)),
        }
    }

    fn failure(&self, error: rusqlite::Error) -> Error {
        database::failure(Some(&self.path), error)
    }
}

impl fmt::Debug for Finder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Finder").field(&self.path).finish()
    }
}

fn stamp_of(file: &Path) -> io::Result<Stamp> {
    Stamp::of(file, &fs::metadata(file)?)
}

/// Reads a file that has ended.
fn read(file: &Path) -> Option<Reading> {
    let source = FileSource::open(file).ok().filter(|source| source.may_grow().is_ok_and(|may_grow| !may_grow))?;
    // A server that shares the catalogue would list a client's recording that was stored in it.
    let demo = Demo::from_source(source).ok().filter(|demo| NoDemo::check(demo.header()).is_ok())?;
    Reading::of(&demo, false, None).ok()
}
