//! What the players do on one tick.

use std::collections::BTreeMap;

/// Each player's input for one tick, as bytes that are the game's own.
///
/// A player is identified by a seat number. Reuse a seat once it is free, since each seat takes a channel in the demo.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Inputs(BTreeMap<u16, Vec<u8>>);

impl Inputs {
    /// Inputs with no players.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets a player's input, which applies until it is set again. A player joins with their first input, and leaves
    /// with an empty one.
    pub fn set(&mut self, player: u16, input: impl AsRef<[u8]>) {
        match input.as_ref() {
            [] => self.remove(player),
            input => input.clone_into(self.0.entry(player).or_default()),
        }
    }

    /// Removes a player who has left.
    pub fn remove(&mut self, player: u16) {
        self.0.remove(&player);
    }

    /// A player's input; `None` if the player is not there. It is never empty, but from a demo it may have any other
    /// length.
    pub fn get(&self, player: u16) -> Option<&[u8]> {
        self.0.get(&player).map(Vec::as_slice)
    }

    /// The players who are there with their inputs, in order of their numbers.
    pub fn iter(&self) -> impl Iterator<Item = (u16, &[u8])> {
        self.0.iter().map(|(player, input)| (*player, input.as_slice()))
    }
}
