//! Predicts a row from the two before it.

use std::{mem::swap, ops::Range};

use super::{Plan, Words};

/// Added before a word's bytes are flipped back, it makes each a digit from -128 to 127. So a small negative number has
/// as many zero bytes as a small positive one.
const BALANCE: u32 = 0x8080_8080;

/// From `at` on, a row's bytes correspond to those of the row before that lie `shift` further on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Jump {
    pub at: usize,
    pub shift: i64,
}

/// A channel's last row, and the one before it, lined up with it and of the same length.
#[derive(Default)]
pub struct Past {
    pub(super) last: Vec<u8>,
    pub(super) before: Vec<u8>,
}

impl Past {
    /// Turns a row into its residue or, with `UNDO`, the other way round, and remembers the row.
    #[inline]
    pub(super) fn step<const UNDO: bool>(&mut self, plan: Plan, jumps: &[Jump], row: &mut [u8], spare: &mut Vec<u8>) {
        let is_first = self.last.is_empty();
        if row.len() != self.last.len() || !jumps.is_empty() {
            line_up(&mut self.last, jumps, row.len(), spare);
            line_up(&mut self.before, jumps, row.len(), spare);
        }
        let slope = if plan.second_order { u32::MAX } else { 0 };
        let (last, before) = (&self.last[..row.len()], &mut self.before[..row.len()]);
        let done = match plan.words {
            Words::Bytes => 0,
            Words::Little => words::<UNDO, false>(row, last, before, slope),
            Words::Big => words::<UNDO, true>(row, last, before, slope),
        };
        bytes::<UNDO>(&mut row[done..], &last[done..], &mut before[done..], slope as u8);
        if is_first {
            self.last.copy_from_slice(&self.before);
        }
        swap(&mut self.last, &mut self.before);
    }
}

/// Rearranges `old` to correspond to a row of `len` bytes. What lies outside it is zero.
fn line_up(old: &mut Vec<u8>, jumps: &[Jump], len: usize, spare: &mut Vec<u8>) {
    if jumps.is_empty() {
        return old.resize(len, 0);
    }
    spare.clear();
    spare.resize(len, 0);
    let mut from = Jump { at: 0, shift: 0 };
    for next in jumps.iter().copied().chain([Jump { at: len, shift: 0 }]) {
        copy_shifted(old, from.at as i64 + from.shift, &mut spare[from.at..next.at]);
        from = next;
    }
    // Not swapped, or a small channel would keep a large one's buffer.
    old.clone_from(spare);
}

/// Copies `source`, from `start` on, to as much of `target` as it covers.
pub(super) fn copy_shifted(source: &[u8], start: i64, target: &mut [u8]) {
    let clamp = |at: i64| at.clamp(0, source.len() as i64) as usize;
    let span: Range<usize> = clamp(start)..clamp(start + target.len() as i64);
    if !span.is_empty() {
        target[(span.start as i64 - start) as usize..][..span.len()].copy_from_slice(&source[span]);
    }
}

/// Steps the whole words, leaves the row's own in `before`, and returns how many bytes they are.
#[inline]
fn words<const UNDO: bool, const BIG: bool>(row: &mut [u8], last: &[u8], before: &mut [u8], slope: u32) -> usize {
    let load = |bytes: [u8; 4]| if BIG { u32::from_be_bytes(bytes) } else { u32::from_le_bytes(bytes) };
    let store = |word: u32| if BIG { word.to_be_bytes() } else { word.to_le_bytes() };
    for ((word, last), before) in row.as_chunks_mut().0.iter_mut().zip(last.as_chunks().0).zip(before.as_chunks_mut().0)
    {
        let last = load(*last);
        let expected = last.wrapping_add(last.wrapping_sub(load(*before)) & slope);
        if UNDO {
            *word = store((load(*word) ^ BALANCE).wrapping_sub(BALANCE).wrapping_add(expected));
            *before = *word;
        } else {
            *before = *word;
            *word = store(load(*word).wrapping_sub(expected).wrapping_add(BALANCE) ^ BALANCE);
        }
    }
    row.len() & !3
}

#[inline]
fn bytes<const UNDO: bool>(row: &mut [u8], last: &[u8], before: &mut [u8], slope: u8) {
    for ((byte, last), before) in row.iter_mut().zip(last).zip(before) {
        let expected = last.wrapping_add(last.wrapping_sub(*before) & slope);
        if UNDO {
            *byte = byte.wrapping_add(expected);
            *before = *byte;
        } else {
            *before = *byte;
            *byte = byte.wrapping_sub(expected);
        }
    }
}
