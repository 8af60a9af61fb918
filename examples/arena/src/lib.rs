//! The arena game.
