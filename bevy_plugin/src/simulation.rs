//! Input logs, the sync test and the keyframe audit, for games whose state is a `World`.
//!
//! A deterministic game puts its systems into [`SimulationStart`] and [`SimulationTick`], and says how its state is saved
//! with [`add_state_part`]. The [`Inputs`](tickreel_determinism::Inputs) of a tick are the resource [`TickInputs`].
//!
//! ```no_run
//! use bevy::prelude::*;
//! use bevy_tickreel::{determinism::{InputLog, ReplayOptions, with_seed}, prelude::*, simulation::*};
//!
//! #[derive(Resource, Default)]
//! struct Sum(u64);
//!
//! fn game(app: &mut App) {
//!     app.add_systems(SimulationStart, |seed: Res<Seed>, mut commands: Commands| commands.insert_resource(Sum(seed.0)));
//!     app.add_systems(SimulationTick, |inputs: Res<TickInputs>, mut sum: ResMut<Sum>| sum.0 += inputs.iter().count() as u64);
//!     add_state_part(app, "sum", |sum: Res<Sum>| sum.0, |In(saved), mut sum: ResMut<Sum>| sum.0 = saved);
//! }
//!
//! // The server, whose own systems set `TickInputs` before `FixedUpdate`
//! let header = with_seed(Header::new("sum", "none", TickRate::hz(64)).with_build("1.0"), 7);
//! # #[cfg(feature = "host")]
//! App::new().add_plugins((MinimalPlugins, game, HostPlugin::new(header), InputLogPlugin::new(7, InputLog::new()))).run();
//!
//! // The viewer
//! App::new().add_plugins((MinimalPlugins, game, PlaybackPlugin::default(), InputReplayPlugin::new(ReplayOptions::new("1.0"))));
//! ```

mod audit;
mod plugins;
mod world;

pub use audit::audit_keyframes;
pub(crate) use plugins::follow;
pub use plugins::{InputLogPlugin, InputReplayPlugin, SimulationSystems};
pub use world::{Seed, SimulatedWorld, SimulationStart, SimulationTick, TickInputs, add_state_part, add_summary_part};
