//! A store: an S3 bucket, or a folder that stands in for one. No object in a store is ever replaced.

mod bucket;
mod folder;

use std::{io, ops::Range};

use bytes::Bytes;

pub(crate) use self::bucket::Bucket;
#[cfg(feature = "serve")]
pub(crate) use self::bucket::{Entry, Patience};
use self::folder::Folder;
use crate::{Error, location::Location, runtime::block_on};

/// The most entries in a listing, so that a hostile store cannot make it endless.
pub(crate) const LISTED_MAX: usize = 1_000_000;

/// The most that one request fetches of an object that is copied.
#[cfg(feature = "push")]
pub(crate) const RANGE_BYTES: u64 = 8 << 20;

/// What is known of an object without reading it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Object {
    pub size: u64,
    /// An opaque string that changes whenever the object does.
    pub version: String,
}

/// A store. Its keys are relative to the store's URL, and are separated by slashes.
pub(crate) enum Store {
    Bucket { bucket: Bucket, prefix: String },
    Folder(Folder),
}

impl Store {
    pub fn open(location: &Location) -> Result<Self, Error> {
        match location {
            Location::Bucket { bucket, key } => {
                let prefix = if key.is_empty() { String::new() } else { format!("{key}/") };
                Ok(Self::Bucket { bucket: Bucket::from_env(bucket)?, prefix })
            }
            Location::Folder(path) => Ok(Self::Folder(Folder::new(path.clone()))),
            Location::Http(_) => {
                Err(Error::config("it must be an s3:// or file:// URL; AWS_ENDPOINT_URL names an S3 server"))
            }
        }
    }

    pub fn location_of(&self, key: &str) -> Location {
        match self {
            Self::Bucket { bucket, prefix } => {
                Location::Bucket { bucket: bucket.name.clone(), key: format!("{prefix}{key}") }
            }
            Self::Folder(folder) => Location::Folder(tickreel_files::join(&folder.root, key)),
        }
    }

    /// The keys below a folder, in order, with their sizes.
    pub fn list(&self, folder: &str) -> io::Result<Vec<(String, u64)>> {
        let mut all = match self {
            Self::Bucket { bucket, prefix } => {
                let all = block_on(bucket.list(&format!("{prefix}{folder}")))?;
                all.into_iter().filter_map(|(key, size)| Some((key.strip_prefix(prefix)?.into(), size))).collect()
            }
            Self::Folder(own) => own.list(folder)?,
        };
        all.sort_unstable();
        Ok(all)
    }

    /// Whether there is any object below a folder. This takes one request, however many there are.
    pub fn has(&self, folder: &str) -> io::Result<bool> {
        match self {
            Self::Bucket { bucket, prefix } => block_on(bucket.has(&format!("{prefix}{folder}"))),
            Self::Folder(own) => own.root.join(folder).try_exists(),
        }
    }

    /// Reads a range of an object. The caller must know that the object is long enough.
    pub fn read(&self, key: &str, bytes: Range<u64>) -> io::Result<Bytes> {
        match self {
            Self::Bucket { bucket, prefix } => Ok(block_on(bucket.read(&format!("{prefix}{key}"), bytes))?.0),
            Self::Folder(folder) => folder.read(key, bytes),
        }
    }
}

#[cfg(feature = "push")]
impl Store {
    pub fn look(&self, key: &str) -> io::Result<Option<Object>> {
        let found = match self {
            Self::Bucket { bucket, prefix } => block_on(bucket.look(&format!("{prefix}{key}"))),
            Self::Folder(folder) => folder.look(key),
        };
        found.map(Some).or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(None) } else { Err(error) })
    }

    /// Reads all of an object. The caller must have limited its `size`.
    pub fn read_whole(&self, key: &str, size: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for range in pieces(0..size, RANGE_BYTES) {
            bytes.extend_from_slice(&self.read(key, range)?);
        }
        Ok(bytes)
    }

    /// Starts a pass of uploads, in which each folder that is written to is cleared of abandoned files once.
    pub fn start_pass(&self) {
        if let Self::Folder(folder) = self {
            folder.start_pass();
        }
    }

    /// Creates an object atomically. Fails with `AlreadyExists` if the key is taken.
    ///
    /// In a folder, the object is no more readable than the file `original`, if it is a copy of one.
    pub fn create(
        &self,
        key: &str,
        content: &dyn tickreel_player::Source,
        size: u64,
        original: Option<&std::path::Path>,
    ) -> io::Result<()> {
        match self {
            Self::Bucket { bucket, prefix } => block_on(bucket.create(&format!("{prefix}{key}"), content, size)),
            Self::Folder(folder) => folder.create(key, content, size, original),
        }
    }
}

/// Splits a range into consecutive ranges of at most `piece` bytes.
pub(crate) fn pieces(bytes: Range<u64>, piece: u64) -> impl Iterator<Item = Range<u64>> {
    bytes.clone().step_by(piece as usize).map(move |start| start..bytes.end.min(start.saturating_add(piece)))
}

pub(crate) fn read_from(source: &dyn tickreel_player::Source, bytes: Range<u64>) -> io::Result<Vec<u8>> {
    let mut buffer = vec![0; (bytes.end - bytes.start) as usize];
    source.read_at(bytes.start, &mut buffer).map(|()| buffer)
}
