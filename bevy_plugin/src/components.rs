//! Recording by registration: a game names its types, and the plugins record them and play them back.
//!
//! `register` has the game's calls, `capture` is the server's side, `stage` is the viewer's side, and `wire` is the
//! payload format between the two, in which a `codec` stores each type's values.

#[cfg(feature = "reflect")]
mod assets;
pub(crate) mod capture;
mod codec;
#[cfg(feature = "reflect")]
mod reflect;
mod register;
pub(crate) mod stage;
mod tree;
#[cfg(feature = "visuals")]
mod visuals;
mod wire;

use bevy::prelude::*;
pub use codec::Codec;
#[cfg(feature = "reflect")]
pub use reflect::RecordReflectExt;
pub use register::{RecordAppExt, RecordAs};
pub use tree::RecordedTree;
#[cfg(feature = "visuals")]
pub use visuals::RecordVisualsExt;

/// Marks an entity for the server to record: its registered components, its parent and whether it is disabled.
///
/// Removing the marker is recorded as a despawn.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct Recorded;

/// Identifies the server's entity that playback has rebuilt this one from. The id is the same in every playback.
///
/// It is added after the entity's components and parent, so `On<Add, RecordedId>` is the place to attach a mesh.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[component(immutable)]
pub struct RecordedId(u64);

impl RecordedId {
    /// The id that a server's entity has in the demo.
    pub fn of(entity: Entity) -> Self {
        Self(entity.to_bits())
    }

    /// The id as a number, as `tickreel cat` shows it.
    pub fn get(self) -> u64 {
        self.0
    }
}

/// Playback has left out a type that is not registered, or a value that does not fit its type.
///
/// The event is triggered once for each name in a demo, and is also logged as a warning.
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct TypeSkipped {
    /// The name that the type was recorded under, escaped so that it is safe to print.
    pub name: String,
    /// Why it was skipped, in words that are safe to print.
    pub cause: String,
    /// The tick on which it was first skipped.
    pub tick: u64,
}
