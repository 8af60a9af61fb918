//! Records a Bevy server's matches into tickreel demos, and plays them back as events.
//!
//! Most games only name their types with [`RecordAppExt`], in the server and the viewer alike, and mark their entities:
//!
//! ```no_run
//! use bevy::prelude::*;
//! use bevy_tickreel::prelude::*;
//!
//! fn demo_types(app: &mut App) {
//!     app.record_component::<Transform>("transform").interpolate_transform();
//! }
//!
//! // The server
//! # #[cfg(feature = "host")]
//! App::new()
//!     .add_plugins((MinimalPlugins, demo_types, HostPlugin::new(Header::new("ball", "field", TickRate::hz(64)))))
//!     .add_systems(Startup, |mut commands: Commands| _ = commands.spawn((Recorded, Transform::default())))
//!     .run();
//!
//! // The viewer
//! App::new()
//!     .add_plugins((MinimalPlugins, demo_types, PlaybackPlugin::default()))
//!     .add_systems(Startup, |mut commands: Commands| commands.queue(PlaybackCommand::Open("match.reel".into())))
//!     .run();
//! ```
//!
//! With a [`PositionsPlugin`] on the server, the match can also be watched from above without the game, in a browser.
//!
//! # Records of your own
//!
//! In addition or instead, add [`RecordPlugin`] and record through the [`Recording`] resource:
//!
//! ```no_run
//! use bevy::prelude::*;
//! use bevy_tickreel::{prelude::*, recorder::Recorder};
//!
//! const POINTS: RecordChannel = RecordChannel::msgpack("points");
//!
//! #[derive(Resource, Default)]
//! struct Score(u32);
//!
//! fn start(mut recording: ResMut<Recording>) -> Result {
//!     let header = Header::new("points", "field", TickRate::hz(64));
//!     recording.start(Recorder::builder(header).file("match.reel").start()?);
//!     Ok(())
//! }
//!
//! fn play(mut score: ResMut<Score>, mut recording: ResMut<Recording>) {
//!     score.0 += 3;
//!     recording.record_value(POINTS, &3);
//! }
//!
//! fn keyframe(score: Res<Score>, mut parts: KeyframeParts) {
//!     parts.put_value(POINTS, &score.0);
//! }
//!
//! App::new()
//!     .add_plugins((MinimalPlugins, RecordPlugin::default()))
//!     .init_resource::<Score>()
//!     .add_systems(Startup, start)
//!     .add_systems(FixedUpdate, play)
//!     .add_systems(RecordKeyframe, keyframe)
//!     .run();
//! ```
//!
//! A server that runs for months adds `HostPlugin` in place of `RecordPlugin` and `start`, and the rest stays as it is.
//!
//! In the viewer, add [`PlaybackPlugin`], observe its events and control it with [`PlaybackCommand`]s:
//!
//! ```no_run
//! # use bevy::prelude::*;
//! # use bevy_tickreel::prelude::*;
//! # #[derive(Resource, Default)]
//! # struct Score(u32);
//! App::new()
//!     .add_plugins((MinimalPlugins, PlaybackPlugin::default()))
//!     .init_resource::<Score>()
//!     .add_systems(Startup, |mut commands: Commands| {
//!         commands.queue(PlaybackCommand::Open("match.reel".into()));
//!         commands.queue(PlaybackCommand::Seek(1842));
//!     })
//!     .add_observer(|_: On<StateReset>, mut score: ResMut<Score>| score.0 = 0)
//!     .add_observer(|played: On<RecordPlayed>, mut score: ResMut<Score>| -> Result {
//!         score.0 += played.record.value::<u32>()?;
//!         Ok(())
//!     })
//!     .run();
//! ```
//!
//! # In a browser
//!
//! The crate builds for `wasm32-unknown-unknown`, where it re-exports `tickreel-browser` as `browser`. Open a URL or a
//! user's files with that, and play them with [`PlaybackCommand::OpenSource`]. The features `host`, `remote`,
//! `client_recording` and `screenshots` need files, threads or sockets, so they add nothing there.

#[cfg(all(feature = "client_recording", not(target_family = "wasm")))]
pub mod client;
mod components;
#[cfg(all(feature = "host", not(target_family = "wasm")))]
mod hosting;
mod playback;
mod positions;
mod record;
mod replay;
#[cfg(feature = "determinism")]
pub mod simulation;
mod warning;
mod watchable;

#[cfg(feature = "reflect")]
pub use components::RecordReflectExt;
#[cfg(feature = "visuals")]
pub use components::RecordVisualsExt;
pub use components::{Codec, RecordAppExt, RecordAs, Recorded, RecordedId, RecordedTree, TypeSkipped};
#[cfg(all(feature = "host", not(target_family = "wasm")))]
pub use hosting::{HostNotice, HostPlugin};
pub use playback::{
    DemoGrew, DemoOpened, Finished, GapReached, MarkPlayed, Playback, PlaybackCommand, PlaybackFailed, PlaybackPlugin,
    PlaybackSystems, PlaybackTick, RecordPlayed, Seeked, StateReset, TicksSkipped,
};
pub use positions::PositionsPlugin;
pub use record::{
    AdvanceRecording, KeyframeParts, RecordChannel, RecordKeyframe, RecordPlugin, RecordSystems, RecorderNotice,
    Recording,
};
pub use replay::{ReplayPlugin, ReplayState, replaying};
#[cfg(target_family = "wasm")]
pub use tickreel_browser as browser;
#[cfg(feature = "determinism")]
pub use tickreel_determinism as determinism;
#[cfg(all(feature = "host", not(target_family = "wasm")))]
pub use tickreel_host as host;
pub use tickreel_player as player;
#[doc(inline)]
pub use tickreel_player::client::ServerTick;
pub use tickreel_recorder as recorder;
#[cfg(all(feature = "remote", not(target_family = "wasm")))]
pub use tickreel_remote as remote;
pub use warning::DemoWarning;
pub use watchable::Watchable;

/// What netcode adapters and the viewer need. It is not promised to other programs.
#[doc(hidden)]
pub mod adapter {
    pub use crate::{
        components::{
            capture::Unsent,
            stage::{Borrowed, Streamed},
        },
        playback::ShowingTick,
        replay::{EnteringReplay, LeavingReplay, ReplayRequested, hide, is_replay_on, set_aside, unhide},
        warning::{NO_CAMERA, warn_once},
    };
}

/// What most games need. Nothing in it collides with Bevy's prelude.
pub mod prelude {
    pub use tickreel_recorder::{Header, TickRate};

    #[cfg(all(feature = "host", not(target_family = "wasm")))]
    pub use crate::HostPlugin;
    #[cfg(feature = "reflect")]
    pub use crate::RecordReflectExt;
    #[cfg(feature = "visuals")]
    pub use crate::RecordVisualsExt;
    pub use crate::{
        Codec, DemoOpened, Finished, KeyframeParts, Playback, PlaybackCommand, PlaybackFailed, PlaybackPlugin,
        PlaybackSystems, PlaybackTick, PositionsPlugin, RecordAppExt, RecordAs, RecordChannel, RecordKeyframe,
        RecordPlayed, RecordPlugin, Recorded, RecordedId, RecordedTree, Recording, ReplayPlugin, ReplayState, Seeked,
        StateReset, Watchable, replaying,
    };
}
