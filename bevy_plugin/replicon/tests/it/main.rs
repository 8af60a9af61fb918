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
#[cfg(feature = "client_recording")]
mod server_tick;
mod state;
mod traffic;
