//! What a deterministic game implements.

use crate::{GameError, Inputs, StateParts};

/// A game whose state depends only on its seed and its inputs. The [crate's example](crate) has one.
///
/// Even the methods that only read take `&mut self`, since an ECS needs that to run a query.
pub trait Simulation {
    /// Resets the game to its state before the first tick.
    fn start(&mut self, seed: u64);

    /// Plays one tick.
    fn step(&mut self, inputs: &Inputs);

    /// Puts the game's whole state into `state`, for a keyframe.
    fn save(&mut self, state: &mut StateParts);

    /// Restores a saved state. [`start`](Self::start) is called first each time, so what never changes need not be
    /// saved.
    fn load(&mut self, state: &StateParts) -> Result<(), GameError>;

    /// Puts into `state` what checksums and comparisons cover. Each part has its own checksum, and a difference names
    /// it.
    ///
    /// By default this is what [`save`](Self::save) puts in. Override it if saving is slow, or if equal states can be
    /// saved as different bytes.
    fn summarise(&mut self, state: &mut StateParts) {
        self.save(state);
    }

    /// Describes the state in a few lines of text, to show beside a difference. By default it is empty.
    fn detail(&mut self) -> String {
        String::new()
    }
}
