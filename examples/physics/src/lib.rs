//! Two players shove a pile of boxes about, on rapier2d at a fixed timestep. It is recorded as an input log, and a
//! [`Fault`] plants one of the classic causes of a desync.

mod checks;
mod game;
mod script;

pub use checks::{BUILD, Findings, examine, record};
pub use game::{Fault, Game, TICK_HZ};
pub use script::inputs_at;
