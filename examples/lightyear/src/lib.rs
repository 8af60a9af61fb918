//! A small game on lightyear: players chase coins, and a player who gets one is sent back to the middle.
//!
//! [`protocol`], [`server`] and [`client`] are the game, and know nothing of tickreel. [`demo`] records the server,
//! and [`confirmed`] records a client that rolls back. `docs/lightyear.md` explains both.

pub mod client;
pub mod confirmed;
pub mod demo;
pub mod protocol;
pub mod server;
