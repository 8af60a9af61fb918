//! Finds types that hold an `Entity` without saying so. In playback they would point at the wrong entity.
//!
//! Serde writes an entity as a plain number, so this looks for the id of a recorded entity among a value's numbers. Ids
//! count down from the largest 32-bit number, where other numbers seldom are.

use rmp::{Marker, decode};

use super::scene::Ids;

/// Of each type, this many values are checked, and after that one in this many.
const CHECKS: u64 = 256;

#[derive(Default)]
pub struct Unmapped {
    /// How many values of each type have been shown, by the type's number.
    counts: Vec<u64>,
    /// The numbers of the types that have been found, and not reported yet.
    pub found: Vec<usize>,
}

impl Unmapped {
    /// Checks a value that has just been decoded, so that `ids` knows which entities in it were mapped.
    pub fn check(&mut self, number: usize, bytes: Option<&[u8]>, ids: &Ids) {
        if self.counts.len() <= number {
            self.counts.resize(number + 1, 0);
        }
        let count = &mut self.counts[number];
        *count += 1;
        let Some(bytes) = bytes.filter(|_| *count <= CHECKS || count.is_multiple_of(CHECKS)) else { return };
        let starts = (0..bytes.len()).filter(|at| matches!(Marker::from_u8(bytes[*at]), Marker::U32 | Marker::U64));
        let mut numbers = starts.filter_map(|at| decode::read_int::<u64, _>(&mut &bytes[at..]).ok());
        // A value with any mapped entity is taken to map them all.
        if ids.targets.is_empty() && numbers.any(|id| ids.model.exists(id)) && !self.found.contains(&number) {
            self.found.push(number);
        }
    }
}
