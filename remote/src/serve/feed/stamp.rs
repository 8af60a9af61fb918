//! How a change to a served file is noticed without reading the file.

use std::{
    fs, io,
    path::Path,
    time::{SystemTime, UNIX_EPOCH},
};

use tickreel_format::signing::Hasher;

/// What the file system or a bucket's listing says of a file. Size and date alone do not do, since a copy can keep both.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    pub size: u64,
    pub modified: SystemTime,
    /// `None` for an object, and on a file system without creation times.
    pub created: Option<SystemTime>,
    pub identity: Identity,
    /// When the file or its metadata last changed, as seconds and nanoseconds, where the system tells. No program can set
    /// this back.
    changed: (i64, i64),
}

/// Tells a file from one that has taken its name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Identity {
    /// The device and inode numbers, or on Windows the volume's and the file's.
    File(u64, u64),
    /// A hash of the object's key, size and ETag.
    Object(u64),
}

impl Stamp {
    /// The stamp of the file at `path`, whose metadata is `file`.
    pub fn of(#[cfg_attr(unix, expect(unused_variables))] path: &Path, file: &fs::Metadata) -> io::Result<Self> {
        let created = file.created().ok();
        #[cfg(unix)]
        let (identity, changed) = {
            use std::os::unix::fs::MetadataExt;
            (Identity::File(file.dev(), file.ino()), (file.ctime(), file.ctime_nsec()))
        };
        #[cfg(windows)]
        let (identity, changed) = {
            use std::os::windows::fs::OpenOptionsExt;
            // A handle without any access gets in nobody's way.
            let found = winapi_util::file::information(&fs::File::options().access_mode(0).open(path)?)?;
            (Identity::File(found.volume_serial_number(), found.file_index()), (0, 0))
        };
        Ok(Self { size: file.len(), modified: file.modified()?, created, identity, changed })
    }

    /// The stamp of an object in a bucket. `version` goes into its [`Identity`].
    pub fn of_object(size: u64, modified: SystemTime, version: u64) -> Self {
        Self { size, modified, created: None, identity: Identity::Object(version), changed: (0, 0) }
    }

    /// Adds the stamp to a hash that is to be stored. The device's number is left out, since a reboot can change it.
    pub fn add_to(&self, hasher: Hasher) -> Hasher {
        // An object's date can depend on when the server first saw it, and its version says all about its bytes.
        if let Identity::Object(version) = self.identity {
            return hasher.number(version);
        }
        let modified = self.modified.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
        let hasher = hasher.number(self.size).part(&modified.to_le_bytes()).part(&self.copy().to_le_bytes());
        let hasher = hasher.part(&self.changed.0.to_le_bytes()).part(&self.changed.1.to_le_bytes());
        match self.identity {
            Identity::File(_, inode) => hasher.number(inode),
            Identity::Object(_) => hasher,
        }
    }

    pub fn with_size(self, size: u64) -> Self {
        Self { size, ..self }
    }

    /// A number that tells the file from an edited copy that takes its name. It stays the same while the file grows, and
    /// when the server restarts.
    pub fn copy(&self) -> u128 {
        match self.identity {
            Identity::Object(version) => version.into(),
            // Windows gives a file the creation time of one that has just had its name, and Wine's moves with each write.
            Identity::File(_, number) if cfg!(windows) => number.into(),
            Identity::File(..) => {
                self.created.and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default().as_nanos()
            }
        }
    }
}
