//! The fetched bytes of all sources. The least recently used make room for new ones.

use std::{
    cell::{Cell, OnceCell},
    collections::BTreeMap,
    io,
    ops::Range,
    rc::Rc,
    time::Duration,
};

use web_time::Instant;

/// The most that one request asks for. It is also the most that `tickreel serve` gives of a live demo.
pub(crate) const PIECE_BYTES_MAX: u64 = 4 << 20;
/// The cache's capacity, unless a larger read has raised it: room for three readers that each read two pieces ahead.
const BYTES_USUAL: u64 = 6 * PIECE_BYTES_MAX;
/// The capacity grows to three times the largest read, up to this, for the segment that plays and the two after it.
const BYTES_MAX: u64 = 512 << 20;
/// Each piece counts as at least this many bytes, which bounds the number of pieces.
const COST_MIN: u64 = 8 << 10;
/// A failure is told to every reader for this long after the first has seen it. Then the request is made again.
const FAILURE_TIME: Duration = Duration::from_secs(1);
/// A failure that no reader has met, as of a read-ahead, is forgotten after this long, since its cause may have passed.
const UNTOLD_FAILURE_TIME: Duration = Duration::from_secs(5);

/// Why a fetch failed, in a form that can be told more than once.
pub(crate) struct Failed {
    error: io::Error,
    at: Instant,
    first_told: OnceCell<Instant>,
}

impl Failed {
    pub fn new(error: io::Error) -> Self {
        Self { error, at: Instant::now(), first_told: OnceCell::new() }
    }

    pub fn tell(&self) -> io::Error {
        self.first_told.get_or_init(Instant::now);
        io::Error::new(self.error.kind(), self.error.to_string())
    }

    pub fn has_expired(&self) -> bool {
        match self.first_told.get() {
            Some(told) => told.elapsed() > FAILURE_TIME,
            None => self.at.elapsed() > UNTOLD_FAILURE_TIME,
        }
    }
}

/// A range of one file, which is being fetched until it has its content.
pub(crate) struct Piece {
    pub bytes: Range<u64>,
    content: OnceCell<Result<Vec<u8>, Failed>>,
    used: Cell<u64>,
}

impl Piece {
    pub fn len(&self) -> u64 {
        self.bytes.end - self.bytes.start
    }

    pub fn is_fetching(&self) -> bool {
        self.content.get().is_none()
    }

    /// The piece's bytes; `None` while they are being fetched.
    pub fn content(&self) -> io::Result<Option<&[u8]>> {
        self.content.get().map(|content| content.as_deref().map_err(Failed::tell)).transpose()
    }

    /// Ends the fetch. `fetched` has exactly the piece's length.
    pub fn fill(&self, fetched: io::Result<Vec<u8>>) {
        self.content.get_or_init(|| fetched.map_err(Failed::new));
    }

    fn has_expired(&self) -> bool {
        matches!(self.content.get(), Some(Err(failed)) if failed.has_expired())
    }
}

#[derive(Default)]
pub(crate) struct Cache {
    /// Keyed by file number and first byte. They never overlap.
    pieces: BTreeMap<(u64, u64), Rc<Piece>>,
    cost: u64,
    /// The capacity that large reads have asked for.
    capacity: u64,
    /// A counter that orders the uses of pieces.
    clock: u64,
}

impl Cache {
    /// The pieces that overlap `bytes`, in order. They count as used now.
    pub fn overlapping(&mut self, file: u64, bytes: &Range<u64>) -> Vec<Rc<Piece>> {
        self.clock += 1;
        let before_end = self.pieces.range((file, 0)..(file, bytes.end)).rev().map(|(_, piece)| piece);
        let mut found: Vec<_> = before_end.take_while(|piece| piece.bytes.end > bytes.start).cloned().collect();
        found.reverse();
        for piece in &found {
            piece.used.set(self.clock);
        }
        found
    }

    /// Adds a piece for each part of `bytes` that has none, and returns those. The caller must [fill](Piece::fill) them.
    pub fn claim(&mut self, file: u64, bytes: Range<u64>) -> Vec<Rc<Piece>> {
        // Held until room has been made, so that it is not made at their cost.
        let mut known = self.overlapping(file, &bytes);
        for expired in known.extract_if(.., |piece| piece.has_expired()) {
            self.remove((file, expired.bytes.start));
        }
        let mut claimed = Vec::new();
        let mut at = bytes.start;
        for taken in known.iter().map(|piece| piece.bytes.clone()).chain(std::iter::once(bytes.end..bytes.end)) {
            while at < taken.start {
                let end = taken.start.min(at + PIECE_BYTES_MAX);
                let piece = Rc::new(Piece { bytes: at..end, content: OnceCell::new(), used: Cell::new(self.clock) });
                self.cost += piece.len().max(COST_MIN);
                self.pieces.insert((file, at), piece.clone());
                claimed.push(piece);
                at = end;
            }
            at = taken.end;
        }
        self.make_room();
        claimed
    }

    /// Makes sure that reads of this size fit.
    pub fn allow_reads_of(&mut self, len: u64) {
        self.capacity = self.capacity.max(len.saturating_mul(3)).min(BYTES_MAX);
    }

    pub fn forget_file(&mut self, file: u64) {
        let keys: Vec<_> = self.pieces.range((file, 0)..=(file, u64::MAX)).map(|(key, _)| *key).collect();
        for key in keys {
            self.remove(key);
        }
        if self.pieces.is_empty() {
            self.capacity = 0;
        }
    }

    fn make_room(&mut self) {
        while self.cost > self.capacity.max(BYTES_USUAL) {
            let unheld = self.pieces.iter().filter(|(_, piece)| Rc::strong_count(piece) == 1);
            let Some((&oldest, _)) = unheld.min_by_key(|(_, piece)| piece.used.get()) else { break };
            self.remove(oldest);
        }
    }

    fn remove(&mut self, key: (u64, u64)) {
        self.cost -= self.pieces.remove(&key).map_or(0, |piece| piece.len().max(COST_MIN));
    }
}
