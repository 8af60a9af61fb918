//! The content of a status file: a line of JSON, a line with its checksum, and padding. `docs/format.md` has the rules.

use std::fmt;

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use sha2::{Digest, Sha256};

pub(super) const VERSION: u32 = 1;
/// A file is padded to one block of a usual file system, so that rewriting it needs no more room on a full disk.
const PADDED_BYTES: usize = 4096;
/// More than any record takes, with every message at its limit and escaped.
pub(super) const FILE_BYTES_MAX: u64 = 16 << 10;
const MESSAGE_BYTES_MAX: usize = 500;

/// A status file's line of JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Record<T> {
    pub version: u32,
    pub pid: u32,
    pub started_unix_ms: u64,
    pub written_unix_ms: u64,
    /// Counts this run's writes, so that a reader can see life without trusting a clock.
    pub beat: u64,
    /// Whether the writer has ended in good order. Such a record is its last.
    pub ended: bool,
    #[serde(flatten)]
    pub body: T,
}

/// What a host says of itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct ServerRecord {
    pub phase: Phase,
    pub tick: Option<u64>,
    pub tick_age_ms: Option<u64>,
    pub behind_ms: u64,
    pub troubles: Vec<Condition>,
    pub lost: Lost,
    pub lost_earlier: Lost,
    pub last_loss: Option<LastLoss>,
    pub kills: u64,
    pub last_kill: Option<Kill>,
    pub budget: Option<Budget>,
}

/// What a host is doing, apart from any trouble.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Phase {
    /// No tick has been recorded yet.
    #[default]
    Starting,
    Recording,
    /// The server is empty, so no match file is wanted.
    Idle,
    /// `record_matches` is false.
    RingOnly,
    /// The host was dropped by a panic of the game's.
    Panicked,
    /// A phase of a later release.
    #[serde(other)]
    Other,
}

/// Trouble that lasts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Condition {
    pub kind: String,
    pub since_unix_ms: u64,
    pub message: String,
}

/// What a server has lost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Lost {
    /// Records that were refused or dropped.
    pub records: u64,
    /// Ticks that are in no match file.
    pub ticks: u64,
    /// Match files and tries at a clip that ended in an error.
    pub files: u64,
}

impl Lost {
    /// The sum of two counts.
    #[must_use]
    pub fn plus(self, other: Self) -> Self {
        Self {
            records: self.records.saturating_add(other.records),
            ticks: self.ticks.saturating_add(other.ticks),
            files: self.files.saturating_add(other.files),
        }
    }
}

impl fmt::Display for Lost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { records, ticks, files } = self;
        write!(f, "{records} record(s), {files} failed file(s), {ticks} tick(s) in no match file")
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct LastLoss {
    /// The first of the losses that have kept the server unwell without a break.
    pub since_unix_ms: u64,
    /// The first of the losses that count as one with the last.
    pub began_unix_ms: u64,
    pub last_unix_ms: u64,
    pub message: String,
}

/// An earlier run that did not shut down.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Kill {
    pub started_unix_ms: u64,
    pub last_seen_unix_ms: u64,
}

/// How much of a folder's budget is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Budget {
    /// The size that the folder is pruned to.
    pub budget_bytes: u64,
    /// Demos, evidence files and ledgers.
    pub used_bytes: u64,
    /// The demos that are held.
    pub held_bytes: u64,
}

/// What `tickreel push` says of itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct PushRecord {
    pub destination: String,
    pub watch: bool,
    pub last_success_unix_ms: Option<u64>,
    pub backlog: Backlog,
    pub failure: Option<Condition>,
}

/// The demos that have ended and are not uploaded yet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Backlog {
    /// How many there are.
    pub demos: u64,
    /// Their size.
    pub bytes: u64,
}

impl<T: Serialize> Record<T> {
    pub fn encode(&self) -> Vec<u8> {
        let line = serde_json::to_string(self).unwrap_or_default();
        let mut bytes = format!("{line}\n{}\n", checksum(line.as_bytes())).into_bytes();
        bytes.resize(bytes.len().max(PADDED_BYTES), b' ');
        bytes
    }
}

impl<T: DeserializeOwned> Record<T> {
    /// The error completes "the status file ...".
    pub fn decode(bytes: &[u8]) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }

        if bytes.is_empty() {
            return Err("is empty".into());
        }
        // A copy may have been through an editor, or a tool that changes line endings.
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let mut lines = bytes.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty());
        let (line, stored) = (lines.next().unwrap_or_default(), lines.next().unwrap_or_default());
        if !stored.eq_ignore_ascii_case(checksum(line).as_bytes()) {
            return Err("is damaged: its checksum is wrong".into());
        }
        let damaged = |error| format!("is damaged: {error}");
        match serde_json::from_slice::<Versioned>(line).map_err(damaged)?.version {
            VERSION => serde_json::from_slice(line).map_err(damaged),
            version => Err(format!("has version {version}, which needs a later tickreel")),
        }
    }
}

/// Tells a whole record from one that was read while it was being written. It is no protection against forgery.
fn checksum(line: &[u8]) -> String {
    Sha256::digest(line)[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Text as a record stores it and a reader shows it: safe for a terminal, and cut to its limit.
pub(super) fn fit(text: &str) -> String {
    let text = tickreel_player::printable(text);
    text[..text.floor_char_boundary(MESSAGE_BYTES_MAX)].into()
}
