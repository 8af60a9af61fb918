//! How a change to a served file is noticed without reading the file.

use std::{fs, io, time::SystemTime};

/// What the file system says of a file. Size and date alone do not do, since a copy can keep both.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    pub size: u64,
    pub modified: SystemTime,
    pub identity: Identity,
    /// When the file or its metadata last changed, as seconds and nanoseconds. No program can set this back.
    #[cfg(unix)]
    changed: (i64, i64),
}

/// Tells a file from one that has taken its name: the device and inode numbers.
#[cfg(unix)]
pub type Identity = (u64, u64);
/// Tells a file from one that has taken its name: the creation time, since `std` gives no file number here.
#[cfg(not(unix))]
pub type Identity = Option<SystemTime>;

impl Stamp {
    #[cfg(unix)]
    pub fn of(file: &fs::Metadata) -> io::Result<Self> {
        use std::os::unix::fs::MetadataExt;
        let (identity, changed) = ((file.dev(), file.ino()), (file.ctime(), file.ctime_nsec()));
        Ok(Self { size: file.len(), modified: file.modified()?, identity, changed })
    }

    #[cfg(not(unix))]
    pub fn of(file: &fs::Metadata) -> io::Result<Self> {
        Ok(Self { size: file.len(), modified: file.modified()?, identity: file.created().ok() })
    }

    pub fn with_size(self, size: u64) -> Self {
        Self { size, ..self }
    }
}
