//! What a deterministic game implements.

use crate::{GameError, Inputs, StateParts};

/// A game that follows from its seed and its inputs alone. The [crate's example](crate) has one.
///
/// The methods that only look take `&mut self`, since an ECS needs that to run a query.
pub trait Simulation {
    /// Goes to the state before the first tick, forgetting all else.
    fn start(&mut self, seed: u64);

    /// Plays one tick.
    fn step(&mut self, inputs: &Inputs);

    /// Puts in the whole state, for a keyframe.
    fn save(&mut self, state: &mut StateParts);

    /// Takes a saved state. [`start`](Self::start) comes first each time, so what never changes need not be saved.
    fn load(&mut self, state: &StateParts) -> Result<(), GameError>;

    /// Puts in what checksums and comparisons cover. Each part has a checksum of its own, and a difference names it.
    ///
    /// By default it is what is saved. Replace that if it is slow, or if equal states can be saved as different bytes.
    fn summarise(&mut self, state: &mut StateParts) {
        self.save(state);
    }

    /// The state in a few lines, to show beside a difference. By default there are none.
    fn detail(&mut self) -> String {
        String::new()
    }
}
