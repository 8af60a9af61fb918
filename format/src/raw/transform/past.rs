//! Predicts a row from the two before it, and subtracts or adds that prediction.

use std::{mem::swap, ops::Range};

use super::{Plan, Words};

/// Adding this to a word and then XORing it out again rewrites the word in balanced base 256: each byte is a digit from
/// -128 to 127. A small negative number then has as many zero bytes as a small positive one.
const BALANCE: u32 = 0x8080_8080;

/// From position `at` on, a row's byte k corresponds to the previous row's byte k + `shift`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Jump {
    pub at: usize,
    pub shift: i64,
}

/// A channel's last row and the row before that. The two are kept lined up with each other, and have the same length.
#[derive(Default)]
pub struct Past {
    pub(super) last: Vec<u8>,
    pub(super) before: Vec<u8>,
    /// Whether there is no earlier row yet, so that `last` and `before` are only zeros.
    is_blank: bool,
}

impl Past {
    /// Shifts and resizes both rows to line up with a new row of `len` bytes that has these jumps.
    #[inline]
    pub(super) fn line_up(&mut self, jumps: &[Jump], len: usize, spare: &mut Vec<u8>) {
        self.is_blank = self.last.is_empty();
        if len != self.last.len() || !jumps.is_empty() {
            rearrange(&mut self.last, jumps, len, spare);
            rearrange(&mut self.before, jumps, len, spare);
        }
    }

    /// Writes the next row's residue (the row minus its prediction) to `residue`, and adds the row to the history.
    #[inline]
    pub(super) fn subtract(&mut self, plan: Plan, row: &[u8], residue: &mut [u8]) {
        step::<false>(plan, row, &self.last, &mut self.before);
        residue.copy_from_slice(&self.before);
        self.before.copy_from_slice(row);
        self.shift();
    }

    /// Restores the next row from its residue, and adds the row to the history.
    #[inline]
    pub(super) fn add(&mut self, plan: Plan, residue: &[u8]) -> &[u8] {
        step::<true>(plan, residue, &self.last, &mut self.before);
        self.shift();
        &self.last
    }

    /// Makes the new row, which is in `before`, the last row.
    #[inline]
    fn shift(&mut self) {
        // A channel's first row also stands in for the row before it, so that second order predicts no change.
        if self.is_blank {
            self.last.copy_from_slice(&self.before);
        }
        swap(&mut self.last, &mut self.before);
    }
}

/// Applies `jumps` to `old`, so that it lines up with a row of `len` bytes. Bytes from outside `old` are zero.
fn rearrange(old: &mut Vec<u8>, jumps: &[Jump], len: usize, spare: &mut Vec<u8>) {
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
    // Copy instead of swapping, or a small channel would keep a large channel's buffer.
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

/// Overwrites `before` with `input` minus its prediction or, with `UNDO`, with `input` plus its prediction.
#[inline]
fn step<const UNDO: bool>(plan: Plan, input: &[u8], last: &[u8], before: &mut [u8]) {
    // The prediction is `last + (last - before)`. For first order, this mask zeroes the second term without a branch.
    let slope = if plan.second_order { u32::MAX } else { 0 };
    let (last, before) = (&last[..input.len()], &mut before[..input.len()]);
    let done = match plan.words {
        Words::Bytes => 0,
        Words::Little => step_words::<UNDO, false>(input, last, before, slope),
        Words::Big => step_words::<UNDO, true>(input, last, before, slope),
    };
    for ((byte, last), before) in input[done..].iter().zip(&last[done..]).zip(&mut before[done..]) {
        let expected = last.wrapping_add(last.wrapping_sub(*before) & slope as u8);
        *before = if UNDO { byte.wrapping_add(expected) } else { byte.wrapping_sub(expected) };
    }
}

/// Does what [`step`] does for the row's whole 32-bit words, and returns how many bytes those are.
#[inline]
fn step_words<const UNDO: bool, const BIG: bool>(input: &[u8], last: &[u8], before: &mut [u8], slope: u32) -> usize {
    let load = |bytes: &[u8; 4]| if BIG { u32::from_be_bytes(*bytes) } else { u32::from_le_bytes(*bytes) };
    for ((word, last), before) in input.as_chunks().0.iter().zip(last.as_chunks().0).zip(before.as_chunks_mut().0) {
        let expected = load(last).wrapping_add(load(last).wrapping_sub(load(before)) & slope);
        let output = if UNDO {
            (load(word) ^ BALANCE).wrapping_sub(BALANCE).wrapping_add(expected)
        } else {
            load(word).wrapping_sub(expected).wrapping_add(BALANCE) ^ BALANCE
        };
        *before = if BIG { output.to_be_bytes() } else { output.to_le_bytes() };
    }
    input.len() & !3
}
