//! The adapter, between apps whose clocks the tests turn.

mod apps;
mod board;
mod clients;
mod events;
mod game;
mod in_game;
mod mixed;
mod protocols;
mod refusals;
mod seeks;
mod state;
mod traffic;
