//! A small top-down team shooter that shows tickreel from both ends.
//!
//! [`ServerPlugin`] plays matches between bots and records them, and a [`Server`] runs it faster than real time.
//! [`ReplayPlugin`] rebuilds a match from the demo alone, into the [`Replay`] resource. [`check_playback`] holds the two
//! against each other.
//!
//! To record a game of your own, read `record.rs` and `replay.rs`. Nothing under `game/` knows of tickreel.
//!
//! A browser has no host, so a build for the web has only the replay.

// Without the server, nothing calls the code that writes records.
#![cfg_attr(target_family = "wasm", allow(dead_code, unused_imports))]

pub mod channels;
#[cfg(not(target_family = "wasm"))]
mod check;
mod conventions;
mod flags;
mod game;
mod geometry;
#[cfg(not(target_family = "wasm"))]
mod record;
mod replay;
#[cfg(not(target_family = "wasm"))]
mod server;
mod state;
#[cfg(not(target_family = "wasm"))]
mod truth;
mod wire;

#[cfg(not(target_family = "wasm"))]
pub use check::{Checked, check_playback, replay_app};
pub use flags::GameFlags;
pub use game::{Controls, MatchLength, Penalty, Punishment, Said, Settings, TICK_HZ, Tick, admit, dismiss};
pub use geometry::{Angle, PLAYER_RADIUS, STEPS_PER_UNIT, to_units};
#[cfg(not(target_family = "wasm"))]
pub use record::{Case, ServerPlugin, replay_defaults};
pub use replay::{PayloadErrors, PlayerView, Replay, ReplayPlugin, ReplaySystems};
#[cfg(not(target_family = "wasm"))]
pub use server::{Outcome, Server, TrueState, record_match};
pub use state::{
    ChatLine, FEED_LINES, Feed, Field, HEALTH_MAX, Kill, MatchState, Member, Player, PlayerId, Pose, Projectile,
    ProjectileId, RosterEvent, Round, RoundEvent, SharpTurn, Team,
};
#[cfg(not(target_family = "wasm"))]
pub use truth::Truth;

/// The build that the header names. A viewer of another build could misread the `world` channel.
pub const BUILD: &str = concat!("arena-", env!("CARGO_PKG_VERSION"));

/// Why recording or checking a match failed.
pub type Error = Box<dyn std::error::Error + Send + Sync>;
