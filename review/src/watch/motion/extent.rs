//! Where on the map a match is played, for a game that records no outline.

/// How many positions are kept. When there are more, half are dropped, and new ones are kept half as often.
const SAMPLES_MAX: usize = 8192;
/// On each side, one position in this many is ignored: games park the dead, or lose a player, far outside the map.
const IGNORED_ONE_IN: usize = 200;

#[derive(Clone, Debug, Default)]
pub struct Extent {
    /// Each with its rank. A position is kept while its rank is at least `least_rank`.
    samples: Vec<([f64; 2], u32)>,
    least_rank: u32,
    seen: u64,
}

impl Extent {
    pub fn see(&mut self, place: [f64; 2]) {
        self.seen += 1;
        // Every nth position could always be the same player's. Multiples of the golden ratio fall into no such step.
        let rank = self.seen.wrapping_mul(0x9e37_79b9_7f4a_7c15).leading_zeros();
        if rank >= self.least_rank {
            self.samples.push((place, rank));
        }
        if self.samples.len() > SAMPLES_MAX {
            self.least_rank += 1;
            self.samples.retain(|(_, rank)| *rank >= self.least_rank);
        }
    }

    /// The least x and y, and the greatest; `None` if there has been no position.
    pub fn bounds(&self) -> Option<[f64; 4]> {
        let ends = |axis: usize| {
            let mut values: Vec<f64> = self.samples.iter().map(|(place, _)| place[axis]).collect();
            values.sort_by(f64::total_cmp);
            let ignored = values.len() / IGNORED_ONE_IN;
            Some((*values.get(ignored)?, values[values.len() - 1 - ignored]))
        };
        let ((left, right), (bottom, top)) = ends(0).zip(ends(1))?;
        Some([left, bottom, right, top])
    }
}
