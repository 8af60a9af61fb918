//! An export: one zip with the parts of a match and, for a case, its evidence and a page.
//!
//! Nothing inside a zip vouches for that zip. Whoever made it chose every entry, so its evidence is only a claim, and
//! a key in it is never read.

mod entry;
mod names;
mod write;

use std::{
    fmt, io,
    io::Read,
    path::{Path, PathBuf},
};

use tickreel_player::{Evidence, PartSource, Source};
use zip::{CompressionMethod, ZipArchive, result::ZipError};

pub use self::write::ExportWriter;
use self::{
    entry::{Bytes, SourceReader},
    names::{Named, Wanted},
};

/// The name of the evidence in an export.
pub const EVIDENCE_NAME: &str = "evidence.json";
/// The most entries that a zip may have. macOS adds one for each file, so this leaves room for 2,000 parts.
pub const ENTRIES_MAX: usize = 4096;
/// The most bytes that a zip's compressed demos may unpack to. They are held in memory, while stored ones are read in
/// place and have no limit.
pub const UNPACKED_BYTES_MAX: u64 = 512 << 20;
/// The most bytes that the evidence may have.
pub const EVIDENCE_BYTES_MAX: u64 = 1 << 20;
/// The most bytes to read for the list of entries, which bounds its memory before the entries can be counted.
const DIRECTORY_BYTES_MAX: u64 = 8 << 20;
/// How a zip starts: with an entry, or if it is empty with its end record.
const SIGNATURES: [[u8; 4]; 2] = [*b"PK\x03\x04", *b"PK\x05\x06"];

/// What an export holds.
#[derive(Clone, Debug)]
pub struct Export {
    /// The parts of its match, in order; at least one. Their paths are below the zip's own, and only for messages.
    pub parts: Vec<PartSource>,
    /// The evidence that came with it. The parts must match it, but that proves nothing.
    pub claim: Option<Evidence>,
}

impl Export {
    /// Whether a file starts as a zip does. One that cannot be read does not, and opening it as a demo says why.
    pub fn is_zip(file: &dyn Source) -> bool {
        let mut lead = [0; 4];
        file.read_at(0, &mut lead).is_ok() && SIGNATURES.contains(&lead)
    }

    /// Finds the match and the evidence in a zip, and writes nothing to disk. The source's reads must wait for their
    /// bytes.
    pub fn open(zip: &PartSource) -> Result<Self, ExportError> {
        Self::open_within(zip, UNPACKED_BYTES_MAX)
    }

    /// Does as [`Self::open`], with another limit than [`UNPACKED_BYTES_MAX`].
    pub fn open_within(zip: &PartSource, unpacked_bytes_max: u64) -> Result<Self, ExportError> {
        let mut archive = list(zip)?;
        let wanted = Wanted::among(archive.file_names_raw())?;
        let mut room = unpacked_bytes_max;
        let mut demos = Vec::new();
        for demo in &wanted.demos {
            let bytes = match stored_place(&mut archive, demo)? {
                Some(place) => Bytes::Stored(zip.clone(), place),
                None => {
                    let unpacked =
                        unpack(&mut archive, demo, room)?.ok_or(ExportError::TooLarge(unpacked_bytes_max))?;
                    room -= unpacked.len() as u64;
                    Bytes::Unpacked(unpacked)
                }
            };
            demos.push((path_inside(zip.path(), &demo.file_name), bytes));
        }
        let claim = wanted.evidence.map(|entry| read_evidence(&mut archive, &entry)).transpose()?;
        Ok(Self { parts: entry::parts(demos), claim })
    }
}

/// Why a zip cannot be opened as an export. The names in it come from the zip, and are raw text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ExportError {
    /// Reading the file failed, for this reason.
    Unreadable(String),
    /// The list of entries is missing or wrong, for this reason.
    NoDirectory(String),
    /// There are more than [`ENTRIES_MAX`] entries.
    TooManyEntries,
    /// The compressed demos unpack to more than this limit, in bytes.
    TooLarge(u64),
    /// No entry is named as a demo.
    NoDemo,
    /// These two entries are named as parts of different matches.
    SeveralMatches(String, String),
    /// Two entries have the same name, which is given if it is known.
    Duplicate(Option<String>),
    /// This entry needs a password.
    Encrypted(String),
    /// This entry is compressed by another method than deflate.
    OtherMethod(String),
    /// An entry does not unpack to what was packed.
    Damaged {
        /// The entry's name.
        name: String,
        /// What is wrong with it.
        cause: String,
    },
    /// The evidence cannot be parsed, for this reason.
    BadEvidence(String),
}

impl fmt::Display for ExportError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unreadable(cause) => write!(f, "cannot read it: {cause}"),
            Self::NoDirectory(cause) => write!(
                f,
                "the zip is damaged or cut short ({cause}): get it again, or unpack it first with a tool that repairs zips"
            ),
            Self::TooManyEntries => {
                write!(f, "the zip has more than {ENTRIES_MAX} entries, or too long a list of them: unpack it first")
            }
            Self::TooLarge(bytes_max) => {
                write!(f, "the zip's demos unpack to more than {} MiB: unpack it first", bytes_max >> 20)
            }
            Self::NoDemo => {
                f.write_str("the zip holds no demo (no *.reel file); if it holds another archive, unpack it first")
            }
            Self::SeveralMatches(first, second) => {
                write!(f, "the zip holds several matches, such as \"{first}\" and \"{second}\": unpack it first")
            }
            Self::Duplicate(Some(name)) => {
                write!(f, "the zip has duplicate entries for \"{name}\", so it is unclear which one counts")
            }
            Self::Duplicate(None) => {
                f.write_str("the zip has duplicate entries under one name, so it is unclear which one counts")
            }
            Self::Encrypted(name) => {
                write!(f, "\"{name}\" in the zip is encrypted: unpack it first, with its password")
            }
            Self::OtherMethod(name) => {
                write!(f, "\"{name}\" in the zip is compressed by another method than deflate: unpack it first")
            }
            Self::Damaged { name, cause } => write!(f, "the zip is damaged: \"{name}\" cannot be unpacked ({cause})"),
            Self::BadEvidence(cause) => write!(f, "{EVIDENCE_NAME} in the zip cannot be used: {cause}"),
        }
    }
}

impl std::error::Error for ExportError {}

type Archive = ZipArchive<SourceReader>;

/// Reads and checks the list of entries.
fn list(zip: &PartSource) -> Result<Archive, ExportError> {
    let reader = SourceReader::new(zip.clone()).map_err(|error| ExportError::Unreadable(error.to_string()))?;
    let budget = reader.budget();
    budget.set(DIRECTORY_BYTES_MAX);
    let no_directory = |error: ZipError| match error {
        _ if budget.get() == 0 => ExportError::TooManyEntries,
        ZipError::Io(error) if entry::is_read_failure(&error) => ExportError::Unreadable(error.to_string()),
        error => ExportError::NoDirectory(error.to_string()),
    };
    let mut archive = ZipArchive::new(reader).map_err(no_directory)?;
    budget.set(u64::MAX);
    if archive.len() > ENTRIES_MAX {
        return Err(ExportError::TooManyEntries);
    }
    // Tools differ in which of the two they unpack, so a user could be shown another demo than was verified.
    if archive.has_duplicate_names() {
        return Err(ExportError::Duplicate(None));
    }
    // Entries that share their bytes would make a small zip hold any amount of work.
    if archive.has_overlapping_files().map_err(no_directory)? {
        return Err(ExportError::NoDirectory("its entries overlap".into()));
    }
    Ok(archive)
}

/// Where an entry's bytes lie in the zip; `None` if they are compressed. It fails if they cannot be read either way.
fn stored_place(archive: &mut Archive, named: &Named) -> Result<Option<std::ops::Range<u64>>, ExportError> {
    let directory_start = archive.central_directory_start();
    let entry = archive.by_index_raw(named.index).map_err(|error| failure(named, error.into()))?;
    match entry.compression() {
        _ if entry.encrypted() => Err(ExportError::Encrypted(named.name.clone())),
        CompressionMethod::Deflated => Ok(None),
        // The entry's checksum is not needed: every reader checks a demo's own hashes, which also tell where damage is.
        CompressionMethod::Stored => {
            let place = entry.data_start().and_then(|start| Some(start..start.checked_add(entry.size())?));
            let place = place.filter(|place| entry.size() == entry.compressed_size() && place.end <= directory_start);
            place.map(Some).ok_or_else(|| failure(named, io::Error::other("its length is wrong")))
        }
        _ => Err(ExportError::OtherMethod(named.name.clone())),
    }
}

/// Reads an entry into memory and compares its checksum. `None` if it has more than `bytes_max` bytes.
fn unpack(archive: &mut Archive, named: &Named, bytes_max: u64) -> Result<Option<Vec<u8>>, ExportError> {
    let entry = archive.by_index(named.index).map_err(|error| failure(named, error.into()))?;
    let size = entry.size();
    if size > bytes_max {
        return Ok(None);
    }
    // The size is only what the zip says, so memory grows with the bytes that really come.
    let mut bytes = Vec::new();
    entry.take(size + 1).read_to_end(&mut bytes).map_err(|error| failure(named, error))?;
    if bytes.len() as u64 != size {
        return Err(failure(named, io::Error::other("its length is wrong")));
    }
    Ok(Some(bytes))
}

fn read_evidence(archive: &mut Archive, named: &Named) -> Result<Evidence, ExportError> {
    stored_place(archive, named)?;
    let too_large = || ExportError::BadEvidence(format!("it has more than {} MiB", EVIDENCE_BYTES_MAX >> 20));
    let bytes = unpack(archive, named, EVIDENCE_BYTES_MAX)?.ok_or_else(too_large)?;
    Evidence::parse(bytes).map_err(|error| ExportError::BadEvidence(error.to_string()))
}

fn failure(named: &Named, error: io::Error) -> ExportError {
    if entry::is_read_failure(&error) {
        return ExportError::Unreadable(error.to_string());
    }
    ExportError::Damaged { name: named.name.clone(), cause: error.to_string() }
}

/// The path by which messages name an entry. `Path::join` would let a name like `C:x.reel` replace the zip's path.
fn path_inside(zip: &Path, file_name: &str) -> PathBuf {
    let mut path = zip.as_os_str().to_owned();
    path.push("/");
    path.push(file_name);
    path.into()
}
