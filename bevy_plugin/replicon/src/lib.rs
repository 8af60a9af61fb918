//! Records a [`bevy_replicon`] server as a spectator would receive it, and plays that into the game's own client code.
//!
//! ```no_run
//! use bevy::{prelude::*, state::app::StatesPlugin};
//! use bevy_replicon::prelude::*;
//! use bevy_tickreel::prelude::*;
//! use bevy_tickreel_replicon::{RepliconPlaybackPlugin, RepliconRecordPlugin};
//! # fn protocol(_: &mut App) {}
//!
//! // The server, which also starts a recorder or adds `HostPlugin`
//! App::new()
//!     .add_plugins((MinimalPlugins, StatesPlugin, RepliconPlugins, protocol))
//!     .add_plugins((RecordPlugin::default(), RepliconRecordPlugin::default()))
//!     .run();
//!
//! // The viewer: the client without its connection
//! App::new()
//!     .add_plugins((MinimalPlugins, StatesPlugin, RepliconPlugins, protocol))
//!     .add_plugins((PlaybackPlugin::default(), RepliconPlaybackPlugin::default()))
//!     .add_systems(Startup, |mut commands: Commands| commands.queue(PlaybackCommand::Open("match.reel".into())))
//!     .run();
//! ```
//!
//! `docs/netcode.md` in the repository says which of replicon's features are covered.

#![cfg(any(feature = "client", feature = "server"))]

mod mute;
#[cfg(feature = "client")]
mod playback;
mod protocol;
#[cfg(feature = "server")]
mod record;
#[cfg(any(feature = "server", all(feature = "client_recording", not(target_family = "wasm"))))]
mod server_tick;
mod stream;

#[cfg(feature = "client")]
pub use playback::RepliconPlaybackPlugin;
#[cfg(feature = "server")]
pub use record::{RepliconRecordPlugin, VirtualClient};
#[cfg(all(feature = "client_recording", not(target_family = "wasm")))]
pub use server_tick::receive::RepliconReceiveTickPlugin;
#[cfg(feature = "server")]
pub use server_tick::send::RepliconSendTickPlugin;
