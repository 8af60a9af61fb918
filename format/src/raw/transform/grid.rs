//! A group's rows, each padded to whole eight-byte words so that similar rows get similar masks.
//!
//! Stored by columns, the rows are first padded to a rectangle and transposed, which puts the same field of every row
//! side by side.

use super::sparse::{self, Word};
use crate::raw::Fault;

/// One group's rows. The buffers are reused from group to group.
#[derive(Default)]
pub(super) struct Grid {
    /// Each row's length, which is never 0.
    rows: Vec<u32>,
    /// The number of words from one row to the next, if the grid is stored by columns.
    stride: Option<usize>,
    /// The number of words in use. The buffers never shrink, since groups of all sizes use them in turn.
    count: usize,
    words: Vec<Word>,
    transposed: Vec<Word>,
}

impl Grid {
    /// Joins records, given as tick and length, into rows of `row_records` each, or of a tick each if that is 0.
    pub fn join(&mut self, row_records: u32, records: impl Iterator<Item = (u64, u32)>) {
        self.rows.clear();
        let (mut row_tick, mut row_len, mut count) = (0, 0, 0);
        for (tick, len) in records {
            // A row ends at a new tick, or once it has its number of records.
            if if row_records == 0 { tick != row_tick } else { count == row_records } {
                if row_len > 0 {
                    self.rows.push(row_len);
                }
                (row_len, count) = (0, 0);
            }
            (row_tick, row_len, count) = (tick, row_len + len, count + 1);
        }
        self.rows.extend((row_len > 0).then_some(row_len));
    }

    /// The bytes in all rows.
    pub fn len(&self) -> usize {
        self.rows.iter().map(|len| *len as usize).sum()
    }

    /// Sizes the buffers for the rows. It lays them out for columns if `columns` is set and the padding at most doubles
    /// their size, and returns whether it did.
    pub fn lay_out(&mut self, columns: bool) -> bool {
        let words = |len: &u32| len.div_ceil(8) as usize;
        let (height, stride) = (self.rows.len().next_multiple_of(8), self.rows.iter().max().map_or(0, words));
        self.stride = Some(stride).filter(|stride| columns && height.saturating_mul(*stride) <= self.len() / 4);
        self.count = self.stride.map_or_else(|| self.rows.iter().map(words).sum(), |stride| height * stride);
        self.words.resize(self.words.len().max(self.count), [0; 8]);
        self.transposed.resize(self.transposed.len().max(self.stride.map_or(0, |_| self.count)), [0; 8]);
        self.stride.is_some()
    }

    /// Sets everything to zero, the padding included.
    pub fn clear(&mut self) {
        self.words[..self.count].fill([0; 8]);
    }

    pub fn bytes(&self) -> &[u8] {
        self.words[..self.count].as_flattened()
    }

    pub fn rows(&mut self) -> impl Iterator<Item = &mut [u8]> {
        let (mut rest, stride) = (&mut self.words[..], self.stride);
        self.rows.iter().map(move |len| {
            let row;
            (row, rest) = std::mem::take(&mut rest).split_at_mut(stride.unwrap_or(len.div_ceil(8) as usize));
            &mut row.as_flattened_mut()[..*len as usize]
        })
    }

    /// Appends the grid's masks and non-zero values.
    pub fn store(&mut self, out: &mut Vec<u8>) {
        let words = &self.words[..self.count];
        let Some(stride) = self.stride else { return sparse::compact(words, out) };
        let transposed = &mut self.transposed[..self.count];
        transpose(words, stride, transposed);
        sparse::compact(transposed, out);
    }

    /// Fills the grid from stored masks and values.
    pub fn load(&mut self, stored: &[u8]) -> Result<(), Fault> {
        let words = &mut self.words[..self.count];
        if self.stride.is_none() {
            return sparse::expand(stored, words);
        }
        let transposed = &mut self.transposed[..self.count];
        sparse::expand(stored, transposed)?;
        transpose(transposed, self.rows.len().div_ceil(8), words);
        Ok(())
    }
}

/// Transposes a matrix of bytes whose lines have `width` words, in tiles of eight by eight bytes.
fn transpose(from: &[Word], width: usize, to: &mut [Word]) {
    let Some(height) = from.len().checked_div(8 * width).filter(|height| *height > 0) else { return };
    for (y, lines) in from.chunks_exact(8 * width).enumerate() {
        for (x, transposed) in to.chunks_exact_mut(8 * height).enumerate() {
            let tile: [u64; 8] = std::array::from_fn(|line| u64::from_le_bytes(lines[line * width + x]));
            let tile = if tile.iter().fold(0, |any, word| any | word) == 0 { tile } else { transpose_tile(tile) };
            for (line, word) in tile.into_iter().enumerate() {
                transposed[line * height + y] = word.to_le_bytes();
            }
        }
    }
}

/// Transposes a tile of eight by eight bytes. It swaps the off-diagonal quarters of every square of two, four and then
/// eight bytes a side.
#[inline(always)]
fn transpose_tile(mut tile: [u64; 8]) -> [u64; 8] {
    for (step, kept) in [(1, 0x00FF_00FF_00FF_00FF), (2, 0x0000_FFFF_0000_FFFF), (4, 0x0000_0000_FFFF_FFFF)] {
        for pair in 0..4 {
            let line = pair / step * 2 * step + pair % step;
            let swapped = (tile[line] >> (8 * step) ^ tile[line + step]) & kept;
            tile[line] ^= swapped << (8 * step);
            tile[line + step] ^= swapped;
        }
    }
    tile
}
