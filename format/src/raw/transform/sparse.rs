//! Stores words of eight bytes as a mask each, and then the bytes that are not zero.
//!
//! A word is closed up or spread out by three shifts, so the speed does not depend on guessing the next byte.

use crate::raw::Fault;

/// Eight bytes.
pub(super) type Word = [u8; 8];

/// For one mask: the bytes that move down by one, two and four places to close up, and the bytes that it keeps.
#[derive(Clone, Copy)]
struct Route {
    moves: [u64; 3],
    kept: u64,
}

static ROUTES: ([Route; 256], [u8; 256]) = {
    let (mut routes, mut counts) = ([Route { moves: [0; 3], kept: 0 }; 256], [0; 256]);
    let mut case = 0;
    while case < 256 * 8 {
        let (mask, byte) = (case / 8, case % 8);
        if mask >> byte & 1 == 1 {
            let distance = byte - counts[mask] as usize;
            let mut stage = 0;
            while stage < 3 {
                let place = byte - distance % (1 << stage);
                routes[mask].moves[stage] |= (0xFF * (distance as u64 >> stage & 1)) << (8 * place);
                stage += 1;
            }
            routes[mask].kept |= 0xFF << (8 * byte);
            counts[mask] += 1;
        }
        case += 1;
    }
    (routes, counts)
};

/// Appends the masks, and then the values.
pub(super) fn squeeze(words: &[Word], out: &mut Vec<u8>) {
    let start = out.len();
    out.extend(words.iter().map(|word| non_zero_bits(u64::from_le_bytes(*word))));
    let value_count = count_bits(&out[start..]);
    // Each word is written whole, and the next overwrites its zeros.
    out.resize(out.len() + value_count + 8, 0);
    let (masks, values) = out[start..].split_at_mut(words.len());
    let mut at = 0;
    for (masks, words) in masks.chunks(8).zip(words.chunks(8)).filter(|(masks, _)| **masks != [0; 8]) {
        for (mask, word) in masks.iter().zip(words) {
            let mut word = u64::from_le_bytes(*word);
            for (stage, moves) in ROUTES.0[usize::from(*mask)].moves.into_iter().enumerate() {
                word = word & !moves | (word & moves) >> (8 << stage);
            }
            values[at..at + 8].copy_from_slice(&word.to_le_bytes());
            at += usize::from(ROUTES.1[usize::from(*mask)]);
        }
    }
    out.truncate(out.len() - 8);
}

/// Fills `words` from what [`squeeze`] made of as many.
pub(super) fn spread(stored: &[u8], words: &mut [Word]) -> Result<(), Fault> {
    let parts = stored.split_at_checked(words.len());
    let (masks, values) = parts.ok_or_else(|| Fault::new("a transform's masks are cut short"))?;
    let mut at = 0;
    let mut next = |mask: &u8| {
        let route = &ROUTES.0[usize::from(*mask)];
        let mut word = values
            .get(at..at + 8)
            .and_then(<[u8]>::as_array)
            .map_or_else(|| last_values(values, at), |word| u64::from_le_bytes(*word));
        for (stage, moves) in route.moves.into_iter().enumerate().rev() {
            word ^= (word ^ word << (8 << stage)) & moves;
        }
        at += usize::from(ROUTES.1[usize::from(*mask)]);
        (word & route.kept).to_le_bytes()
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

#[cold]
fn last_values(values: &[u8], at: usize) -> u64 {
    values.iter().skip(at).rev().fold(0, |word, byte| word << 8 | u64::from(*byte))
}

/// A bit for each byte of `word` that is not zero.
fn non_zero_bits(word: u64) -> u8 {
    const LOW: u64 = 0x7F7F_7F7F_7F7F_7F7F;
    let tops = (((word & LOW) + LOW) | word) & !LOW;
    (tops.wrapping_mul(0x0002_0408_1020_4081) >> 56) as u8
}

fn count_bits(masks: &[u8]) -> usize {
    let (words, rest) = masks.as_chunks();
    let in_words: usize = words.iter().map(|word| u64::from_le_bytes(*word).count_ones() as usize).sum();
    in_words + rest.iter().map(|byte| byte.count_ones() as usize).sum::<usize>()
}
