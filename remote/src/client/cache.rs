//! A least-recently-used cache of fetched byte ranges, shared by all files of a client or of a served bucket.
//!
//! A reader first *claims* the ranges that it lacks, which marks them as being fetched so that no other reader requests
//! them too. The fetch then *fills* each claim with bytes or an error, and wakes the readers that wait for it.

use std::{
    collections::BTreeMap,
    io,
    ops::Range,
    sync::{Condvar, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use bytes::Bytes;

use crate::{protocol::PIECE_BYTES_MAX, store::pieces};

/// The cache's capacity, unless a larger read has raised it.
const BYTES_USUAL: u64 = 64 << 20;
/// The capacity grows to three times the largest read, up to this. That holds three of the largest segments: the one that
/// plays and the two that are fetched ahead.
const BYTES_MAX: u64 = 512 << 20;
/// Each piece counts as at least this many bytes, which bounds the number of pieces.
const COST_MIN: u64 = 8 << 10;
/// A failed fetch is remembered for this long, and reported to every reader. After that the bytes are requested again.
const FAILURE_TIME: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct Cache {
    state: Mutex<State>,
    arrivals: Condvar,
}

#[derive(Default)]
struct State {
    /// The pieces, keyed by file number and first byte. They never overlap.
    pieces: BTreeMap<(u64, u64), Piece>,
    /// The sum of the pieces' costs, in bytes.
    cost: u64,
    /// The capacity that large reads have asked for.
    capacity: u64,
    /// A counter that orders the uses of pieces.
    clock: u64,
    /// The last file number that was given out.
    files: u64,
}

struct Piece {
    end: u64,
    content: Content,
    used: u64,
}

enum Content {
    Fetching,
    Ready(Bytes),
    Failed(io::Error, Instant),
}

impl Piece {
    fn cost(&self) -> u64 {
        match &self.content {
            Content::Fetching => 0,
            Content::Ready(bytes) => COST_MIN.max(bytes.len() as u64),
            Content::Failed(..) => COST_MIN,
        }
    }
}

impl Cache {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn new_file(&self) -> u64 {
        let mut state = self.state();
        state.files += 1;
        state.files
    }

    /// Claims and returns the parts of `bytes` that are neither cached nor claimed. The caller must [`fill`](Self::fill) each.
    pub fn claim(&self, file: u64, bytes: Range<u64>) -> Vec<Range<u64>> {
        let mut state = self.state();
        state.clock += 1;
        state.capacity = state.capacity.max((bytes.end - bytes.start).saturating_mul(3)).min(BYTES_MAX);
        let (mut gaps, mut at, used) = (Vec::new(), bytes.start, state.clock);
        for start in state.starts_in(file, &bytes) {
            let Some(piece) = state.pieces.get_mut(&(file, start)) else { continue };
            if matches!(piece.content, Content::Failed(_, when) if when.elapsed() > FAILURE_TIME) {
                state.remove((file, start));
                continue;
            }
            gaps.extend(pieces(at..start, PIECE_BYTES_MAX));
            piece.used = used;
            at = piece.end;
        }
        gaps.extend(pieces(at..bytes.end, PIECE_BYTES_MAX));
        for gap in &gaps {
            state.pieces.insert((file, gap.start), Piece { end: gap.end, content: Content::Fetching, used });
        }
        gaps
    }

    pub fn fill(&self, file: u64, bytes: Range<u64>, fetched: io::Result<Bytes>) {
        let mut state = self.state();
        state.clock += 1;
        let content = fetched.map_or_else(|error| Content::Failed(error, Instant::now()), Content::Ready);
        let piece = Piece { end: bytes.end, content, used: state.clock };
        state.cost += piece.cost();
        state.pieces.insert((file, bytes.start), piece);
        while state.cost > state.capacity.max(BYTES_USUAL) {
            let here = state.pieces.iter().filter(|(_, piece)| piece.cost() > 0);
            let Some((&oldest, _)) = here.min_by_key(|(_, piece)| piece.used) else { break };
            state.remove(oldest);
        }
        self.arrivals.notify_all();
    }

    /// Stores bytes that arrived without a claim, such as a file's first bytes or a live demo's newest.
    pub fn add(&self, file: u64, offset: u64, bytes: &Bytes) {
        for gap in self.claim(file, offset..offset + bytes.len() as u64) {
            self.fill(file, gap.clone(), Ok(bytes.slice((gap.start - offset) as usize..(gap.end - offset) as usize)));
        }
    }

    pub fn is_claimed(&self, file: u64, offset: u64) -> bool {
        !self.state().starts_in(file, &(offset..offset + 1)).is_empty()
    }

    pub fn has(&self, file: u64, bytes: &Range<u64>) -> io::Result<bool> {
        let (state, mut at) = (self.state(), bytes.start);
        for start in state.starts_in(file, bytes) {
            match &state.pieces[&(file, start)] {
                Piece { content: Content::Failed(error, _), .. } => return Err(copy_of(error)),
                Piece { content: Content::Ready(_), end, .. } if start <= at => at = *end,
                _ => {}
            }
        }
        Ok(at >= bytes.end)
    }

    /// Waits for the piece that holds the byte at `offset`, and returns its bytes from there on. `None` if the byte has not
    /// been claimed, or its piece has been evicted.
    pub fn wait_for(&self, file: u64, offset: u64) -> io::Result<Option<Bytes>> {
        let mut state = self.state();
        loop {
            let Some(start) = state.starts_in(file, &(offset..offset + 1)).pop() else { return Ok(None) };
            match &state.pieces[&(file, start)].content {
                Content::Ready(bytes) => return Ok(Some(bytes.slice((offset - start) as usize..))),
                Content::Failed(error, _) => return Err(copy_of(error)),
                Content::Fetching => state = self.arrivals.wait(state).unwrap_or_else(PoisonError::into_inner),
            }
        }
    }
}

impl State {
    /// The start offsets of the pieces that overlap `bytes`, in order.
    fn starts_in(&self, file: u64, bytes: &Range<u64>) -> Vec<u64> {
        let before_end = self.pieces.range((file, 0)..(file, bytes.end)).rev();
        let mut starts: Vec<_> =
            before_end.take_while(|(_, piece)| piece.end > bytes.start).map(|(key, _)| key.1).collect();
        starts.reverse();
        starts
    }

    fn remove(&mut self, key: (u64, u64)) {
        self.cost -= self.pieces.remove(&key).map_or(0, |piece| piece.cost());
    }
}

/// An error with the same kind and message, since `io::Error` is not `Clone`.
pub(super) fn copy_of(error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), error.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_are_claimed_once_and_the_oldest_make_room() {
        let cache = Cache::default();
        cache.add(1, 10, &vec![7; 10].into());
        assert_eq!(cache.claim(1, 0..30), [0..10, 20..30]);
        assert!(
            cache.claim(1, 5..25).is_empty() && !cache.has(1, &(5..25)).unwrap() && cache.has(1, &(10..20)).unwrap()
        );
        let large = Bytes::from(vec![0; PIECE_BYTES_MAX as usize]);
        (0..20).for_each(|number| cache.add(2, number * PIECE_BYTES_MAX, &large));
        assert!(cache.state().cost <= BYTES_USUAL && cache.wait_for(1, 10).unwrap().is_none());
        assert!(cache.is_claimed(1, 0) && cache.is_claimed(2, 19 * PIECE_BYTES_MAX));
    }
}
