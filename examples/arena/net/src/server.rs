//! The server's side: what is replicated, and the recording of it.

mod guests;
mod killcam;

use arena::{Feed, Member, Projectile, ServerPlugin, Settings, Tick, TrueState};
use bevy::prelude::*;
use bevy_replicon::prelude::*;
use bevy_replicon_renet::RepliconRenetPlugins;
use bevy_tickreel_replicon::RepliconRecordPlugin;

pub use self::killcam::KillcamOwed;
use crate::protocol::{self, Clock, News, Walls};

/// Plays the game for clients, and records it. The app also needs `StatesPlugin`, a `HostPlugin` and a call of
/// [`listen`](crate::listen).
#[derive(Debug)]
pub struct DedicatedPlugin(pub Settings);

impl Plugin for DedicatedPlugin {
    fn build(&self, app: &mut App) {
        app.add_plugins((protocol::plugin, RepliconRenetPlugins, RepliconRecordPlugin::default()))
            .register_required_components::<Member, Replicated>()
            .register_required_components::<Projectile, Replicated>()
            .init_resource::<Clock>()
            .init_resource::<Walls>()
            .init_resource::<News>()
            .add_plugins((ServerPlugin(self.0), guests::plugin, killcam::plugin))
            .add_systems(Startup, |state: TrueState, mut walls: ResMut<Walls>| walls.0 = state.walls().into())
            .add_systems(FixedPostUpdate, publish);
    }
}

/// Never the feed itself, which has both teams' chat.
fn publish(tick: Res<Tick>, feed: Res<Feed>, mut clock: ResMut<Clock>, mut news: ResMut<News>) {
    clock.0 = tick.0;
    if feed.is_changed() {
        news.set_if_neq(News { kills: feed.kills.clone(), turns: feed.turns.clone(), chat: feed.chat.clone() });
    }
}
