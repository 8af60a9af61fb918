//! Stores eight-byte words as one mask byte each, followed by all the bytes that are not zero.
//!
//! A word's non-zero bytes are moved together, or apart again, by three masked shifts from a table. There is no branch
//! for each byte, so the speed does not depend on branch prediction.

use crate::raw::Fault;

/// Eight bytes.
pub(super) type Word = [u8; 8];

/// How to move together the non-zero bytes of a word with a given mask.
#[derive(Clone, Copy)]
struct Shifts {
    /// For each of three stages, the bytes that move down by one, two and four places.
    moves: [u64; 3],
    /// The bytes that the mask says are stored.
    kept: u64,
}

/// For each mask, its shifts and its number of stored bytes.
///
/// A byte must move down by the number of zero bytes below it. Each bit of that distance is one stage.
static SHIFTS: ([Shifts; 256], [u8; 256]) = {
    let (mut table, mut counts) = ([Shifts { moves: [0; 3], kept: 0 }; 256], [0; 256]);
    let mut case = 0;
    while case < 256 * 8 {
        let (mask, byte) = (case / 8, case % 8);
        if mask >> byte & 1 == 1 {
            let distance = byte - counts[mask] as usize;
            let mut stage = 0;
            while stage < 3 {
                let place = byte - distance % (1 << stage);
                table[mask].moves[stage] |= (0xFF * (distance as u64 >> stage & 1)) << (8 * place);
                stage += 1;
            }
            table[mask].kept |= 0xFF << (8 * byte);
            counts[mask] += 1;
        }
        case += 1;
    }
    (table, counts)
};

/// Appends the words' masks, and then their non-zero bytes.
pub(super) fn compact(words: &[Word], out: &mut Vec<u8>) {
    let start = out.len();
    out.extend(words.iter().map(|word| non_zero_bits(u64::from_le_bytes(*word))));
    let value_count = count_bits(&out[start..]);
    // Each word is written whole, and the next word overwrites its trailing zeros. So leave 8 spare bytes at the end.
    out.resize(out.len() + value_count + 8, 0);
    let (masks, values) = out[start..].split_at_mut(words.len());
    let mut at = 0;
    for (masks, words) in masks.chunks(8).zip(words.chunks(8)).filter(|(masks, _)| **masks != [0; 8]) {
        for (mask, word) in masks.iter().zip(words) {
            let mut word = u64::from_le_bytes(*word);
            for (stage, moves) in SHIFTS.0[usize::from(*mask)].moves.into_iter().enumerate() {
                word = word & !moves | (word & moves) >> (8 << stage);
            }
            values[at..at + 8].copy_from_slice(&word.to_le_bytes());
            at += usize::from(SHIFTS.1[usize::from(*mask)]);
        }
    }
    out.truncate(out.len() - 8);
}

/// Fills `words` from what [`compact`] made of the same number of words.
pub(super) fn expand(stored: &[u8], words: &mut [Word]) -> Result<(), Fault> {
    let parts = stored.split_at_checked(words.len());
    let (masks, values) = parts.ok_or_else(|| Fault::new("a transform's masks are cut short"))?;
    let mut at = 0;
    let mut next = |mask: &u8| {
        let shifts = &SHIFTS.0[usize::from(*mask)];
        let mut word = values
            .get(at..at + 8)
            .and_then(<[u8]>::as_array)
            .map_or_else(|| last_values(values, at), |word| u64::from_le_bytes(*word));
        for (stage, moves) in shifts.moves.into_iter().enumerate().rev() {
            word ^= (word ^ word << (8 << stage)) & moves;
        }
        at += usize::from(SHIFTS.1[usize::from(*mask)]);
        (word & shifts.kept).to_le_bytes()
    };
    let ((mask_runs, last_masks), (word_runs, last_words)) = (masks.as_chunks::<8>(), words.as_chunks_mut::<8>());
    for (masks, words) in mask_runs.iter().zip(word_runs) {
        if *masks == [0; 8] {
            *words = [[0; 8]; 8];
        } else {
            words.iter_mut().zip(masks).for_each(|(word, mask)| *word = next(mask));
        }
    }
    last_words.iter_mut().zip(last_masks).for_each(|(word, mask)| *word = next(mask));
    Fault::unless(at == values.len(), "a transform's values do not match its masks")
}

/// The values from `at` on as a word, where fewer than eight are left.
#[cold]
fn last_values(values: &[u8], at: usize) -> u64 {
    values.iter().skip(at).rev().fold(0, |word, byte| word << 8 | u64::from(*byte))
}

/// A bit for each byte of `word` that is not zero.
fn non_zero_bits(word: u64) -> u8 {
    const LOW: u64 = 0x7F7F_7F7F_7F7F_7F7F;
    // Set the top bit of each non-zero byte, and then gather those bits into the top byte with one multiplication.
    let tops = (((word & LOW) + LOW) | word) & !LOW;
    (tops.wrapping_mul(0x0002_0408_1020_4081) >> 56) as u8
}

fn count_bits(masks: &[u8]) -> usize {
    let (words, rest) = masks.as_chunks();
    let in_words: usize = words.iter().map(|word| u64::from_le_bytes(*word).count_ones() as usize).sum();
    in_words + rest.iter().map(|byte| byte.count_ones() as usize).sum::<usize>()
}
