//! What a ledger fixes about one demo, and whether the file on the disk still fits that.

use std::{
    fs::File,
    io::{self, BufRead, BufReader},
    path::Path,
    time::SystemTime,
};

use sha2::{Digest as _, Sha256};
use tickreel_player::{Demo, Digest};

use super::{Event, line::Line};

/// All that a ledger's `sealed` and `unfinished` lines say about one demo.
///
/// A demo has two such lines if its server was killed between writing the first and removing the demo's marker.
pub(crate) struct Pin {
    /// The event of the first line.
    pub event: Event,
    /// The time of the first line, if it can be read.
    pub time: Option<SystemTime>,
    /// Whether the first line has no hash. A hash in a later line may be of a file that had been changed by then.
    pub(super) is_size_only: bool,
    pub(super) is_signed: bool,
    pub(super) is_contradicted: bool,
    pub bytes: u64,
    final_hash: Option<Digest>,
    content_hash: Option<Digest>,
}

impl Pin {
    pub(super) fn new(line: &Line) -> Self {
        let entry = &line.entry;
        Self {
            event: entry.event,
            time: entry.system_time(),
            is_size_only: entry.final_hash.is_none() && entry.details.content_hash.is_none(),
            is_signed: line.is_signed(),
            is_contradicted: false,
            bytes: entry.bytes,
            final_hash: entry.final_hash,
            content_hash: entry.details.content_hash,
        }
    }

    /// Adds a later line about the same demo. It can add a hash, and never replaces what an earlier line says.
    pub(super) fn add(&mut self, line: &Line) {
        let later = Self::new(line);
        let differ = |first: Option<Digest>, second: Option<Digest>| first.zip(second).is_some_and(|(a, b)| a != b);
        self.is_contradicted |= self.bytes != later.bytes
            || differ(self.final_hash, later.final_hash)
            || differ(self.content_hash, later.content_hash);
        self.final_hash = self.final_hash.or(later.final_hash);
        self.content_hash = self.content_hash.or(later.content_hash);
        self.is_signed |= later.is_signed;
    }

    /// Whether the file at `path` is as pinned. If it is gone, the error is of the kind `NotFound`.
    pub(super) fn fits(&self, path: &Path) -> io::Result<bool> {
        let file = path.metadata()?;
        if !file.is_file() || file.len() != self.bytes {
            return Ok(false);
        }
        if self.content_hash.is_some() && self.content_hash != Some(content_hash(path)?) {
            return Ok(false);
        }
        if self.final_hash.is_none() {
            return Ok(true);
        }
        match Demo::open_file(path) {
            // A cut or redacted copy has the original's final hash, and can be brought to its size.
            Ok(demo) => Ok(demo.final_hash() == self.final_hash && demo.withheld().is_empty()),
            // A running server may have deleted it just now.
            Err(_) => path.metadata().map(|_| false),
        }
    }
}

/// The plain SHA-256 of a file, as `sha256sum` prints it.
pub(crate) fn content_hash(path: &Path) -> io::Result<Digest> {
    let mut file = BufReader::with_capacity(1 << 20, File::open(path)?);
    let mut hasher = Sha256::new();
    loop {
        let bytes = file.fill_buf()?;
        if bytes.is_empty() {
            return Ok(Digest::from_bytes(hasher.finalize().into()));
        }
        hasher.update(bytes);
        let count = bytes.len();
        file.consume(count);
    }
}
