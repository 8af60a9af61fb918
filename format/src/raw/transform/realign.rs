//! Finds where a row has shifted against the previous row, as a snapshot does when entities come and go.
//!
//! The row is scanned in blocks. A block in which bytes change that had been steady has probably shifted. The search
//! then tries a few likely shifts, and those that a hash table of the previous row suggests, and adds a jump if the
//! best one matches enough more bytes. Only the encoder searches: the jumps are stored for the decoder.

use std::ops::Range;

use super::past::{Jump, Past, copy_shifted};

/// The bytes in one block of the scan.
const BLOCK: usize = 32;
/// A block is searched for once this many of its bytes change that did not change in the previous row.
const SURPRISES: u8 = 4;
/// The bytes that a jump must save to be worth storing. It takes about three bytes itself.
const GAIN: i32 = 4;
/// A row as long as the previous one has seldom shifted. Such rows are searched for this many rows after a jump, and
/// from then on only once in this many.
const QUIET_ROWS: u32 = 16;

/// How many rows a channel has gone without a jump.
#[derive(Default)]
pub(super) struct Pace {
    quiet_rows: u32,
}

#[derive(Default)]
pub(super) struct Realigner {
    /// A hash table from four bytes to their position in the previous row.
    positions: Vec<u32>,
}

impl Realigner {
    /// Adds the jumps for `row` to `jumps`, at most one for each block.
    #[inline]
    pub fn search(&mut self, row: &[u8], history: &Past, pace: &mut Pace, jumps: &mut Vec<Jump>) {
        let quiet = pace.quiet_rows;
        let likely = row.len() != history.last.len() || quiet < QUIET_ROWS || quiet.is_multiple_of(QUIET_ROWS);
        if likely && row.len().min(history.last.len()) >= BLOCK {
            self.find_jumps(row, history, jumps);
        }
        pace.quiet_rows = if jumps.is_empty() { quiet.wrapping_add(1) } else { 0 };
    }

    fn find_jumps(&mut self, row: &[u8], history: &Past, jumps: &mut Vec<Jump>) {
        let last = &history.last[..];
        let (mut at, mut earliest, mut indexed) = (0, 0, false);
        let (mut shift, mut earlier_shift) = (0, 0);
        while at + BLOCK / 2 <= row.len() {
            let here = at as i64;
            if surprises(&window(row, here), &window(last, here + shift), &window(&history.before, here + shift))
                >= SURPRISES
            {
                // Most rows have no shifted block, so build the hash table only once one is found.
                if !std::mem::replace(&mut indexed, true) {
                    self.index(last);
                }
                // The likely shifts are the current one, the one before it, and the one that lines up the rows' ends.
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
        // Clear the whole table. An earlier row may be another audience's, and must not influence this one's stored
        // bytes.
        self.positions.clear();
        self.positions.resize(last.len().next_power_of_two().min(1 << 16), 0);
        for (number, gram) in last.as_chunks().0.iter().enumerate() {
            let slot = self.slot(*gram);
            self.positions[slot] = 4 * number as u32;
        }
    }

    #[inline]
    fn slot(&self, gram: [u8; 4]) -> usize {
        // Multiplicative hashing, with a prime close to 2^32 divided by the golden ratio.
        (u32::from_le_bytes(gram).wrapping_mul(0x9E37_79B1) >> 16) as usize & (self.positions.len() - 1)
    }

    /// The shift under which the most bytes match in the two blocks from `at`. A tie goes to the first of `known`.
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
            let position = self.positions[self.slot(*gram)] as usize;
            if *gram != [0; 4] && last.get(position..position + 4) == Some(gram) {
                consider(position as i64 - (at + offset) as i64);
            }
        }
        best.1
    }
}

/// The `N` bytes from `start` on, with zeros for positions outside `bytes`.
#[inline]
fn window<const N: usize>(bytes: &[u8], start: i64) -> [u8; N] {
    let inside = usize::try_from(start).ok().and_then(|start| bytes.get(start..)?.first_chunk());
    inside.copied().unwrap_or_else(|| {
        let mut padded = [0; N];
        copy_shifted(bytes, start, &mut padded);
        padded
    })
}

/// How many bytes of a block have changed in this row, but had not changed in the previous row.
#[inline]
fn surprises(row: &[u8; BLOCK], last: &[u8; BLOCK], before: &[u8; BLOCK]) -> u8 {
    (0..BLOCK).map(|at| u8::from((row[at] != last[at]) & (last[at] == before[at]))).sum()
}

/// The best position in `span` to switch from the shift `from` to the shift `to`; `None` if that saves under [`GAIN`]
/// bytes.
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
