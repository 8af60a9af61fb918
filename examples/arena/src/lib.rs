//! A small top-down team shooter that shows tickreel from both ends.
//!
//! [`ServerPlugin`] plays matches between bots and records them, and a [`Server`] runs it faster than real time.
//! [`ReplayPlugin`] rebuilds a match from the demo alone, into the [`Replay`] resource. [`check_playback`] holds the two
//! against each other.
//!
//! To record a game of your own, read `record.rs` and `replay.rs`. Nothing under `game/` knows of tickreel.

pub mod channels;
mod check;
mod conventions;
mod flags;
mod game;
mod geometry;
mod record;
mod replay;
mod server;
mod state;
mod truth;
mod wire;

pub use check::{Checked, check_playback, replay_app};
pub use flags::GameFlags;
pub use game::{Controls, MatchLength, Penalty, Punishment, Said, Settings, TICK_HZ, Tick, admit, dismiss};
pub use geometry::{Angle, PLAYER_RADIUS, STEPS_PER_UNIT, to_units};
pub use record::{BUILD, Case, ServerPlugin, replay_defaults};
pub use replay::{PayloadErrors, PlayerView, Replay, ReplayPlugin, ReplaySystems};
pub use server::{Outcome, Server, TrueState, record_match};
pub use state::{
    ChatLine, FEED_LINES, Feed, Field, HEALTH_MAX, Kill, MatchState, Member, Player, PlayerId, Pose, Projectile,
    ProjectileId, RosterEvent, Round, RoundEvent, SharpTurn, Team,
};
pub use truth::Truth;

/// Why recording or checking a match failed.
pub type Error = Box<dyn std::error::Error + Send + Sync>;
