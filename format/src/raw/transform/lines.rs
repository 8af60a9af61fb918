//! Stores a residue as masks and the bytes that are not zero, row by row or column by column.
//!
//! Each line's mask starts on a byte, so that like lines have like masks. Moving the values costs time only for those
//! that there are, so columns need no transposing.

use std::ops::Range;

use crate::raw::Fault;

/// Calls `visit` for each run of columns that the same rows reach, with where those rows start.
///
/// A row is looked at once for each band that it is in, so the work is linear however ragged they are.
fn bands(rows: &[u32], mut visit: impl FnMut(Range<usize>, &[u32])) {
    let mut lens = rows.to_vec();
    let mut end = 0;
    let mut starts: Vec<u32> = rows.iter().map(|len| (end, end += len).0).collect();
    let mut column = 0;
    while let Some(&shortest) = lens.iter().min() {
        visit(column..shortest as usize, &starts);
        column = shortest as usize;
        let mut goes_on = lens.iter().map(|len| *len > shortest);
        starts.retain(|_| goes_on.next() == Some(true));
        lens.retain(|len| *len > shortest);
    }
}

/// The bytes that the masks take.
pub(super) fn mask_bytes(rows: &[u32], columns: bool) -> usize {
    if !columns {
        return rows.iter().map(|len| len.div_ceil(8) as usize).sum();
    }
    let mut total = 0;
    bands(rows, |columns, starts| total += columns.len() * starts.len().div_ceil(8));
    total
}

/// Appends the masks, and then the values.
pub(super) fn gather(residue: &[u8], rows: &[u32], columns: bool, out: &mut Vec<u8>, spare: &mut Vec<u8>) {
    let start = out.len();
    if columns {
        column_masks(residue, rows, out, spare);
    } else {
        row_masks(residue, rows, out);
    }
    let mask_len = out.len() - start;
    out.resize(out.len() + count_bits(&out[start..]), 0);
    let (masks, values) = out[start..].split_at_mut(mask_len);
    let mut next = 0;
    walk(masks, rows, columns, |at| {
        values[next] = residue[at];
        next += 1;
    });
}

/// Puts the values in `stored` where its masks say, into a residue of zeros.
pub(super) fn scatter(stored: &[u8], rows: &[u32], columns: bool, residue: &mut [u8]) -> Result<(), Fault> {
    let parts = stored.split_at_checked(mask_bytes(rows, columns));
    let (masks, values) = parts.ok_or_else(|| Fault::new("a transform's masks are cut short"))?;
    Fault::unless(count_bits(masks) == values.len(), "a transform's values do not match its masks")?;
    let mut next = 0;
    walk(masks, rows, columns, |at| {
        residue[at] = values[next];
        next += 1;
    });
    Fault::unless(next == values.len(), "a transform's mask is longer than its line")
}

fn row_masks(mut residue: &[u8], rows: &[u32], out: &mut Vec<u8>) {
    for len in rows {
        let row;
        (row, residue) = residue.split_at(*len as usize);
        let (words, rest) = row.as_chunks();
        out.extend(words.iter().map(|word| non_zero_bits(u64::from_le_bytes(*word))));
        if !rest.is_empty() {
            out.push(rest.iter().rev().fold(0, |mask, byte| mask << 1 | u8::from(*byte != 0)));
        }
    }
}

/// A bit for each byte of `word` that is not zero.
fn non_zero_bits(word: u64) -> u8 {
    const LOW: u64 = 0x7F7F_7F7F_7F7F_7F7F;
    let tops = (((word & LOW) + LOW) | word) & !LOW;
    (tops.wrapping_mul(0x0002_0408_1020_4081) >> 56) as u8
}

fn column_masks(residue: &[u8], rows: &[u32], out: &mut Vec<u8>, across: &mut Vec<u8>) {
    bands(rows, |columns, starts| {
        let (band_at, stride) = (out.len(), starts.len().div_ceil(8));
        out.resize(band_at + columns.len() * stride, 0);
        // Eight rows give one byte of every column's mask, and are read along their length.
        for (number, eight) in starts.chunks(8).enumerate() {
            across.clear();
            across.resize(columns.len(), 0);
            for (bit, start) in eight.iter().enumerate() {
                for (mask, byte) in across.iter_mut().zip(&residue[*start as usize..][columns.clone()]) {
                    *mask |= if *byte == 0 { 0 } else { 1 << bit };
                }
            }
            for (slot, mask) in out[band_at + number..].iter_mut().step_by(stride).zip(&*across) {
                *slot = *mask;
            }
        }
    });
}

fn count_bits(masks: &[u8]) -> usize {
    let (words, rest) = masks.as_chunks();
    let in_words: usize = words.iter().map(|word| u64::from_le_bytes(*word).count_ones() as usize).sum();
    in_words + rest.iter().map(|byte| byte.count_ones() as usize).sum::<usize>()
}

/// Calls `visit` with the place in the residue of each set bit, in order. Bits past a line's end are passed over.
#[inline]
fn walk(masks: &[u8], rows: &[u32], columns: bool, mut visit: impl FnMut(usize)) {
    let mut mask_at = 0;
    if columns {
        bands(rows, |columns, starts| {
            for column in columns {
                walk_line(masks, &mut mask_at, starts.len(), |row| visit(starts[row] as usize + column));
            }
        });
    } else {
        let mut start = 0;
        for len in rows {
            walk_line(masks, &mut mask_at, *len as usize, |column| visit(start + column));
            start += *len as usize;
        }
    }
}

#[inline(always)]
fn walk_line(masks: &[u8], mask_at: &mut usize, len: usize, mut visit: impl FnMut(usize)) {
    let mut first = 0;
    while first < len {
        let rest = &masks[*mask_at + first / 8..];
        let word = match rest.first_chunk() {
            Some(word) => u64::from_le_bytes(*word),
            None => rest.iter().rev().fold(0, |word, byte| word << 8 | u64::from(*byte)),
        };
        let mut bits = word & u64::MAX >> 64usize.saturating_sub(len - first);
        while bits != 0 {
            visit(first + bits.trailing_zeros() as usize);
            bits &= bits - 1;
        }
        first += 64;
    }
    *mask_at += len.div_ceil(8);
}
