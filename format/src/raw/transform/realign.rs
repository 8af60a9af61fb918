//! Finds where a row has moved against the one before, as a snapshot does when entities come and go.

use std::ops::Range;

use super::past::{Jump, Past, copy_shifted};

const BLOCK: usize = 32;
/// A block is searched for once this many of its bytes change that did not change in the row before.
const SURPRISES: u8 = 4;
/// The bytes that a jump must save. It takes about three itself.
const GAIN: i32 = 4;
/// Rows of the same length are searched for this many rows after a find, and otherwise once in as many.
const QUIET_ROWS: u32 = 16;

/// How long a channel has gone without a jump.
#[derive(Default)]
pub(super) struct Pace {
    quiet_rows: u32,
}

#[derive(Default)]
pub(super) struct Realigner {
    /// Places in the last row, by a hash of the four bytes there.
    places: Vec<u32>,
}

impl Realigner {
    /// Adds the jumps for `row`, at most one for each block.
    #[inline]
    pub fn search(&mut self, row: &[u8], past: &Past, pace: &mut Pace, jumps: &mut Vec<Jump>) {
        let quiet = pace.quiet_rows;
        let likely = row.len() != past.last.len() || quiet < QUIET_ROWS || quiet.is_multiple_of(QUIET_ROWS);
        if likely && row.len().min(past.last.len()) >= BLOCK {
            self.follow(row, past, jumps);
        }
        pace.quiet_rows = if jumps.is_empty() { quiet.wrapping_add(1) } else { 0 };
    }

    fn follow(&mut self, row: &[u8], past: &Past, jumps: &mut Vec<Jump>) {
        let last = &past.last[..];
        let (mut at, mut earliest, mut indexed) = (0, 0, false);
        let (mut shift, mut earlier_shift) = (0, 0);
        while at + BLOCK / 2 <= row.len() {
            let here = at as i64;
            if surprises(&window(row, here), &window(last, here + shift), &window(&past.before, here + shift))
                >= SURPRISES
            {
                if !std::mem::replace(&mut indexed, true) {
                    self.index(last);
                }
                let best = self.best_shift(row, last, at, [shift, earlier_shift, last.len() as i64 - row.len() as i64]);
                let span = at.saturating_sub(BLOCK).max(earliest)..row.len().min(at + 2 * BLOCK);
                if best != shift
                    && let Some(switch) = switch_point(row, last, span, shift, best)
                {
                    jumps.push(Jump { at: switch, shift: best });
                    (earlier_shift, shift, earliest, at) = (shift, best, switch + 1, at.max(switch));
                }
            }
            at += BLOCK;
        }
    }

    fn index(&mut self, last: &[u8]) {
        // Nothing of an earlier row is kept, since that may be another audience's and must not show in these bytes.
        self.places.clear();
        self.places.resize(last.len().next_power_of_two().min(1 << 16), 0);
        for (number, gram) in last.as_chunks().0.iter().enumerate() {
            let slot = self.slot(*gram);
            self.places[slot] = 4 * number as u32;
        }
    }

    #[inline]
    fn slot(&self, gram: [u8; 4]) -> usize {
        (u32::from_le_bytes(gram).wrapping_mul(0x9E37_79B1) >> 16) as usize & (self.places.len() - 1)
    }

    /// The shift under which most of two blocks from `at` match: the first of `known`, unless another is better.
    fn best_shift(&self, row: &[u8], last: &[u8], at: usize, known: [i64; 3]) -> i64 {
        let wanted: [u8; 2 * BLOCK] = window(row, at as i64);
        let (mut best, mut tried) = ((0, known[0]), i64::MAX);
        let mut consider = |shift: i64| {
            if std::mem::replace(&mut tried, shift) != shift {
                let found: [u8; 2 * BLOCK] = window(last, at as i64 + shift);
                let matches: u8 = wanted.iter().zip(&found).map(|(a, b)| u8::from(a == b)).sum();
                if matches > best.0 {
                    best = (matches, shift);
                }
            }
        };
        known.into_iter().for_each(&mut consider);
        for (offset, gram) in wanted[..BLOCK + 3].array_windows().enumerate() {
            let place = self.places[self.slot(*gram)] as usize;
            if *gram != [0; 4] && last.get(place..place + 4) == Some(gram) {
                consider(place as i64 - (at + offset) as i64);
            }
        }
        best.1
    }
}

/// The bytes from `start` on, with zeros for those that there are not.
#[inline]
fn window<const N: usize>(bytes: &[u8], start: i64) -> [u8; N] {
    let inside = usize::try_from(start).ok().and_then(|start| bytes.get(start..)?.first_chunk());
    inside.copied().unwrap_or_else(|| {
        let mut padded = [0; N];
        copy_shifted(bytes, start, &mut padded);
        padded
    })
}

#[inline]
fn surprises(row: &[u8; BLOCK], last: &[u8; BLOCK], before: &[u8; BLOCK]) -> u8 {
    (0..BLOCK).map(|at| u8::from((row[at] != last[at]) & (last[at] == before[at]))).sum()
}

/// Where in `span` to go over from one shift to another, if that gains enough.
fn switch_point(row: &[u8], last: &[u8], span: Range<usize>, from: i64, to: i64) -> Option<usize> {
    let [old, new] = [from, to].map(|shift| window::<{ 3 * BLOCK }>(last, span.start as i64 + shift));
    let (mut gain, mut best) = (0, (GAIN - 1, None));
    for (offset, byte) in row[span.clone()].iter().enumerate().rev() {
        gain += i32::from(*byte == new[offset]) - i32::from(*byte == old[offset]);
        if gain > best.0 {
            best = (gain, Some(span.start + offset));
        }
    }
    best.1
}
