//! The adapter, between apps whose clocks the tests turn.

mod apps;
mod events;
mod game;
mod refusals;
mod state;
mod traffic;
