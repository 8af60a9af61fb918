//! The SQLite file: its tables, how it is opened or replaced, and how values are packed into it.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior, types::Type};
use serde::{Serialize, de::DeserializeOwned};
use tickreel_format::signing::Hasher;

use crate::{Error, ErrorKind};

/// The columns that hold BLOBs are written by [`pack`].
const SCHEMA: &str = "
    -- Each file that has ended. Only `find` sets `path`, to notice that a file is gone.
    CREATE TABLE files (key TEXT NOT NULL UNIQUE, path TEXT, facts BLOB NOT NULL, surveyed BLOB);
    CREATE TABLE lines (
        file TEXT NOT NULL REFERENCES files (key) ON DELETE CASCADE, section INTEGER NOT NULL, lines BLOB NOT NULL,
        UNIQUE (file, section));

    -- Each match that has ended, in the order of the list.
    CREATE TABLE matches (
        position INTEGER PRIMARY KEY, family TEXT NOT NULL, signature TEXT NOT NULL,
        first_ms INTEGER NOT NULL, last_ms INTEGER NOT NULL, entry BLOB NOT NULL);
    CREATE INDEX matches_by_family ON matches (family, signature);
    -- A row's rowid is its match's position, so a query gives matches in order, and can stop when the page is full.
    CREATE VIRTUAL TABLE terms USING fts5 (text, content = '', contentless_delete = 1, tokenize = 'ascii');
    CREATE TABLE aliases (
        is_public INTEGER, id TEXT, name TEXT, position INTEGER REFERENCES matches ON DELETE CASCADE,
        PRIMARY KEY (is_public, id, name, position)) WITHOUT ROWID;
    CREATE INDEX aliases_by_match ON aliases (position);
";
/// Raise this when packed values or terms change their form. A new release or schema starts afresh by itself.
const FORM: u64 = 2;
/// SQLite keeps this at byte 68 of the file, for a program to know its own files by.
const APPLICATION_ID: [u8; 4] = *b"tkrC";
/// How long to wait for another process's write. Each writes in short transactions.
const BUSY_TIME: Duration = Duration::from_secs(10);
/// More than the limits on a reading let any value take, even if JSON has to escape every character.
const UNPACKED_BYTES_MAX: u64 = 64 << 20;

pub struct Database {
    pub connection: Connection,
    /// `None` for a temporary file.
    path: Option<PathBuf>,
    file_number: Option<u64>,
}

impl Database {
    /// Opens or creates the file. One that is damaged or of another version is replaced, but never another kind of file.
    ///
    /// Without a path, SQLite makes a temporary file that only this process can reach, and that even a crash removes.
    pub fn open(path: Option<&Path>) -> Result<Self, Error> {
        let Some(path) = path else {
            let connection = connect(Path::new("")).map_err(|error| failure(None, error))?;
            return Ok(Self { connection, path: None, file_number: None });
        };
        Self::open_file(path).map_err(|error| failure(Some(path), error))
    }

    fn open_file(path: &Path) -> Result<Self, Box<dyn std::error::Error + Send + Sync>> {
        // SQLite gives a meaning to names like `:memory:` and `file:…`.
        let path = std::path::absolute(path)?;
        prepare(&path)?;
        let connection = match connect(&path) {
            Err(error) if is_damage(&error) => {
                remove(&path)?;
                prepare(&path)?;
                connect(&path)?
            }
            other => other?,
        };
        Ok(Self { connection, file_number: file_number(&path), path: Some(path) })
    }

    /// Whether someone has deleted the file, or put another in its place.
    pub fn is_replaced(&self) -> bool {
        self.path.as_ref().is_some_and(|path| file_number(path) != self.file_number)
    }

    /// A number that changes whenever another process has written to the database.
    pub fn foreign_writes(&self) -> rusqlite::Result<i64> {
        self.connection.pragma_query_value(None, "data_version", |row| row.get(0))
    }

    /// Opens the file that has the path now. If that is still the open one, which is taken to be damaged, it is replaced.
    pub fn start_afresh(&mut self) -> Result<(), Error> {
        let is_replaced = self.is_replaced();
        // Windows cannot delete an open file. The numbers differ from here on, so a failure leads to another try.
        self.connection = connect(Path::new("")).map_err(|error| failure(None, error))?;
        self.file_number = Some(u64::MAX);
        let Some(path) = self.path.clone() else { return Ok(()) };
        if !is_replaced {
            remove(&path).map_err(|error| failure(Some(&path), error))?;
        }
        *self = Self::open(Some(&path))?;
        Ok(())
    }
}

pub fn failure(path: Option<&Path>, error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Error {
    let error = Error::caused_by(ErrorKind::Io, error);
    match path {
        Some(path) => error.context("cannot use this catalogue").context(path.display()).at(path),
        None => error.context("cannot make a temporary catalogue"),
    }
}

/// Whether an error means that the database is not what was written, as opposed to being busy or on a full disk.
pub fn is_damage(error: &rusqlite::Error) -> bool {
    use ErrorCode::*;
    // `Unknown` is SQLite's general error, which it gives for a table or a column that is not there.
    error.sqlite_error_code().is_none_or(|code| matches!(code, DatabaseCorrupt | NotADatabase | Unknown))
}

/// The file that a server locks for as long as it uses the catalogue at `path`.
pub fn lock_file(path: &Path) -> Result<File, Error> {
    // A mistyped path must not leave a file behind.
    check_kind(path).and_then(|()| create_private(&beside(path, "-lock"))).map_err(|error| failure(Some(path), error))
}

/// Makes sure that there is a file at `path`, that it is a catalogue or empty, and that only its owner can read it.
fn prepare(path: &Path) -> io::Result<()> {
    check_kind(path)?;
    if !path.exists() {
        // The log of a deleted catalogue must not be taken for the new one's.
        remove(path)?;
    }
    let _file = create_private(path)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        if _file.metadata()?.permissions().mode() & 0o077 != 0 {
            _file.set_permissions(fs::Permissions::from_mode(0o600))?;
        }
    }
    Ok(())
}

/// Fails if there is a file that may be something other than a catalogue, and so must not be replaced.
fn check_kind(path: &Path) -> io::Result<()> {
    let mut header = Vec::new();
    match fs::metadata(path) {
        Ok(found) if found.is_file() => File::open(path)?.take(72).read_to_end(&mut header)?,
        Ok(_) => return Err(io::Error::other("it is not a regular file")),
        Err(_) => return Ok(()),
    };
    let application = header.get(68..72).filter(|_| header.starts_with(b"SQLite format 3\0"));
    let is_own = match application {
        _ if header.is_empty() || path.ends_with("catalogue.sqlite") => true,
        Some(application) => application == APPLICATION_ID,
        // No database at all under a database's name: its header is damaged.
        None => tickreel_files::has_extension(path, "sqlite"),
    };
    if is_own { Ok(()) } else { Err(io::Error::other("it holds something else; delete it, or name another file")) }
}

fn create_private(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true).truncate(false).open(path)
}

fn remove(path: &Path) -> io::Result<()> {
    for suffix in ["-wal", "-shm", "-journal", ""] {
        match fs::remove_file(beside(path, suffix)) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
    Ok(())
}

fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// The inode number, or 0 on a system where an open file cannot be replaced; `None` if there is no file.
fn file_number(path: &Path) -> Option<u64> {
    #[cfg(unix)]
    return fs::metadata(path).ok().map(|found| std::os::unix::fs::MetadataExt::ino(&found));
    #[cfg(not(unix))]
    return path.exists().then_some(0);
}

/// Connects, and creates the tables in an empty database. Another version counts as damage.
fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let mut connection =
        Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.busy_timeout(BUSY_TIME)?;
    connection.set_transaction_behavior(TransactionBehavior::Immediate);
    connection.set_prepared_statement_cache_capacity(32);
    let hash = Hasher::new("catalogue").part(SCHEMA.as_bytes()).part(env!("CARGO_PKG_VERSION").as_bytes());
    let hash = hash.number(FORM).finish();
    let version = i32::from_le_bytes(std::array::from_fn(|nth| hash.as_bytes()[nth]));
    let version_of =
        |connection: &Connection| connection.pragma_query_value(None, "user_version", |row| row.get::<_, i32>(0));
    if version_of(&connection)? != version {
        let transaction = connection.transaction()?;
        let tables: i64 = transaction.query_row("SELECT count(*) FROM sqlite_schema", [], |row| row.get(0))?;
        if tables == 0 {
            transaction.execute_batch(SCHEMA)?;
            transaction.pragma_update(None, "application_id", i32::from_be_bytes(APPLICATION_ID))?;
            transaction.pragma_update(None, "user_version", version)?;
        } else if version_of(&transaction)? != version {
            return Err(damaged("it is of another version"));
        }
        transaction.commit()?;
    }
    // A write-ahead log lets `find` read while a server writes. A power cut then costs the last writes, and no more.
    connection.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 16000000;
         PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA cache_size = -32000;",
    )?;
    Ok(connection)
}

/// An error that counts as damage.
pub fn damaged(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> rusqlite::Error {
    rusqlite::Error::FromSqlConversionFailure(0, Type::Blob, cause.into())
}

/// A value as compressed JSON. It has a checksum, since SQLite does not notice damage inside a value.
pub fn pack(value: &impl Serialize) -> rusqlite::Result<Vec<u8>> {
    let compress = || {
        let json = serde_json::to_vec(value)?;
        let mut encoder = zstd::Encoder::new(Vec::new(), 1)?;
        encoder.include_checksum(true)?;
        encoder.set_pledged_src_size(Some(json.len() as u64))?;
        encoder.write_all(&json)?;
        encoder.finish()
    };
    compress().map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))
}

pub fn unpack<T: DeserializeOwned>(packed: &[u8]) -> rusqlite::Result<T> {
    let size = zstd::zstd_safe::get_frame_content_size(packed).ok().flatten();
    let size = size.filter(|size| *size <= UNPACKED_BYTES_MAX).ok_or_else(|| damaged("a value has no sound size"))?;
    serde_json::from_slice(&zstd::bulk::decompress(packed, size as usize).map_err(damaged)?).map_err(damaged)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changed_bit_never_gives_another_value() {
        let value = vec!["a public line".to_owned(), "another".into()];
        let packed = pack(&value).unwrap();
        assert_eq!(unpack::<Vec<String>>(&packed).unwrap(), value);
        for bit in 0..packed.len() * 8 {
            let mut changed = packed.clone();
            changed[bit / 8] ^= 1 << (bit % 8);
            match unpack::<Vec<String>>(&changed) {
                Ok(unpacked) => assert_eq!(unpacked, value),
                Err(error) => assert!(is_damage(&error)),
            }
        }
    }

    #[test]
    fn another_version_is_replaced_and_another_kind_of_file_is_not() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("own");
        let changes = "INSERT INTO files VALUES ('a', NULL, x'', NULL); PRAGMA user_version = 7";
        Database::open(Some(&path)).unwrap().connection.execute_batch(changes).unwrap();
        let reopened = Database::open(Some(&path)).unwrap();
        assert_eq!(reopened.connection.query_row("SELECT count(*) FROM files", [], |row| row.get(0)), Ok(0));

        let [demo, accounts] = ["match.reel", "accounts.sqlite"].map(|name| folder.path().join(name));
        fs::write(&demo, "a demo").unwrap();
        Connection::open(&accounts).unwrap().execute_batch("CREATE TABLE accounts (name)").unwrap();
        for path in [demo, accounts] {
            let before = fs::read(&path).unwrap();
            assert!(Database::open(Some(&path)).is_err_and(|error| error.to_string().contains("holds something else")));
            assert_eq!(fs::read(&path).unwrap(), before);
        }
    }
}
