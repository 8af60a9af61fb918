//! Recording by registration: a game names its types, and the plugins do the rest on both sides.

pub(crate) mod capture;
mod register;
pub(crate) mod stage;
mod wire;

use bevy::prelude::*;
pub use register::{RecordAppExt, RecordAs};

/// Has the server record this entity: its registered components, its parent and whether it is disabled.
///
/// Taking it off is a despawn to the demo.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct Recorded;

/// On an entity that playback has rebuilt: which of the server's it is. It is the same in every play of the demo.
///
/// It is added after the entity's components and parent, so `On<Add, RecordedId>` is the place to attach a mesh.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[component(immutable)]
pub struct RecordedId(u64);

impl RecordedId {
    /// The id that this entity of the server's has in the demo.
    pub fn of(entity: Entity) -> Self {
        Self(entity.to_bits())
    }

    /// The number that `tickreel cat` shows.
    pub fn get(self) -> u64 {
        self.0
    }
}

/// Playback has left out a type that is not registered, or a value that does not fit its type.
///
/// It comes once for each name in a demo, and is logged as a warning.
#[derive(Event, Clone, Debug)]
#[non_exhaustive]
pub struct TypeSkipped {
    /// The name that it was recorded under, made safe to print.
    pub name: String,
    /// Why, in words that are safe to print.
    pub cause: String,
    /// The tick on which it was first met.
    pub tick: u64,
}
