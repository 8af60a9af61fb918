//! When each demo was closed, and in which order, going by a folder's ledgers.
//!
//! Unlike file dates, a ledger survives being copied, and its order survives a wrong clock. Ledgers only grow, so each
//! line is read once. Lines are not verified: a forged one can do no more than a forged file date.

use std::{
    collections::HashMap,
    fmt,
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use super::{Entry, Event, line::LINE_BYTES_MAX};

/// A machine whose clock has lost power starts in 1970, 1980 or 2000. This is the start of 2001.
const EARLIEST_TIME: Duration = Duration::from_secs(978_307_200);
/// How far the clocks of servers that share a folder may be ahead.
const CLOCK_SKEW: Duration = Duration::from_secs(60);

/// What a ledger says about a demo's closing.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Closing {
    /// Where the line ends in its ledger, which orders the demos of one server.
    pub offset: u64,
    /// The line's time or, if that is later, the time of a line before it.
    pub time: SystemTime,
    /// Whether the line's own time was earlier than `time`, so that the clock cannot be trusted for this demo.
    pub is_corrected: bool,
}

#[derive(Default)]
pub(crate) struct History {
    ledgers: HashMap<PathBuf, Progress>,
    /// The demos that no ledger notes as deleted, by file name.
    closings: HashMap<String, Closing>,
}

/// How far one ledger has been read.
#[derive(Default)]
struct Progress {
    offset: u64,
    /// The bytes that end at `offset`, to notice a ledger that was replaced or cut.
    last_line: Vec<u8>,
    /// The latest believable time so far.
    latest: Option<SystemTime>,
}

impl History {
    pub fn closing(&self, demo: &str) -> Option<Closing> {
        self.closings.get(demo).copied()
    }

    /// Reads the lines that are new since the last call.
    pub fn update(&mut self, ledgers: &[PathBuf], now: SystemTime) {
        if !self.ledgers.iter().all(|(path, progress)| progress.still_fits(path).unwrap_or(false)) {
            *self = Self::default();
        }
        let mut deleted = Vec::new();
        for path in ledgers {
            // The demos of a ledger that cannot be read are dated by their names. `verify` reports such a ledger.
            let _ = self.read_on(path, now, &mut deleted);
        }
        // Only now, since one server's ledger may note the deletion of another's demo.
        for demo in deleted {
            self.closings.remove(&demo);
        }
    }

    fn read_on(&mut self, path: &Path, now: SystemTime, deleted: &mut Vec<String>) -> io::Result<()> {
        let mut file = BufReader::new(File::open(path)?);
        let progress = self.ledgers.entry(path.into()).or_default();
        progress.latest = progress.latest.filter(|latest| is_believable(*latest, now));
        file.seek(SeekFrom::Start(progress.offset))?;
        let mut text = Vec::new();
        loop {
            text.clear();
            (&mut file).take(LINE_BYTES_MAX as u64 + 1).read_until(b'\n', &mut text)?;
            // A line without its end is still being written, or will be overwritten.
            if !text.ends_with(b"\n") && text.len() <= LINE_BYTES_MAX {
                return Ok(());
            }
            progress.offset += text.len() as u64;
            progress.last_line.clone_from(&text);
            let json = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
            let Ok(entry) = serde_json::from_slice::<Entry>(json) else { continue };
            let (Some((_, demo)), Some(time)) = (entry.file.split_once('/'), entry.system_time()) else { continue };
            if entry.event == Event::Deleted {
                if self.closings.remove(demo).is_none() {
                    deleted.push(demo.into());
                }
            } else {
                self.closings.insert(demo.into(), progress.closing_at(time, now));
            }
        }
    }
}

impl fmt::Debug for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("History").field("demos", &self.closings.len()).finish_non_exhaustive()
    }
}

impl Progress {
    fn still_fits(&self, path: &Path) -> io::Result<bool> {
        let (mut file, mut found) = (File::open(path)?, vec![0; self.last_line.len()]);
        file.seek(SeekFrom::Start(self.offset - found.len() as u64))?;
        file.read_exact(&mut found).map(|()| found == self.last_line)
    }

    fn closing_at(&mut self, own: SystemTime, now: SystemTime) -> Closing {
        let time = self.latest.map_or(own, |latest| latest.max(own));
        if is_believable(time, now) {
            self.latest = Some(time);
        }
        Closing { offset: self.offset, time, is_corrected: time > own }
    }
}

/// Whether a clock that was right could have given this time.
pub(crate) fn is_believable(time: SystemTime, now: SystemTime) -> bool {
    time >= UNIX_EPOCH + EARLIEST_TIME && !time.duration_since(now).is_ok_and(|ahead| ahead > CLOCK_SKEW)
}
