//! The viewer's plugin: a replicon backend that reads a demo in place of a server.

mod client;
mod compatible;
mod feed;
mod live;
mod loans;
mod mirror;
mod types;
mod update;

use bevy::prelude::*;
use bevy_replicon::prelude::*;
use bevy_tickreel::{
    adapter::{EnteringReplay, LeavingReplay, ReplayRequested, ShowingTick},
    prelude::*,
};

use self::{client::Client, compatible::Compatibility, feed::Feed, mirror::Mirror};

/// Plays a demo into replicon's client, so that the game's client code shows it as it would a live server.
///
/// The app also needs a [`PlaybackPlugin`] or a [`ReplayPlugin`], and `RepliconPlugins` with the server's `AuthMethod`
/// and registrations. A demo of a different protocol is refused with a [`PlaybackFailed`], and so is any demo while the
/// game is connected to a server or has clients.
///
/// Server messages and events arrive on their tick, before [`PlaybackTick`], and are not delivered during a seek.
///
/// With a [`ReplayPlugin`] or [`stay_connected`](Self::stay_connected), a seek only changes what differs. Otherwise a
/// seek that starts from a keyframe acts as a new connection: it despawns what replicon has spawned, and leaves and
/// re-enters `ClientState::Connected`.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct RepliconPlaybackPlugin {
    stays_connected: bool,
    accepted: Vec<u64>,
}

impl RepliconPlaybackPlugin {
    /// Stays in `ClientState::Connected` during seeks, and keeps every entity that exists before and after one. This is
    /// always so with a [`ReplayPlugin`].
    #[must_use]
    pub fn stay_connected(self) -> Self {
        Self { stays_connected: true, ..self }
    }

    /// Also plays demos whose protocol has this hash, which the refusal of such a demo gives.
    ///
    /// Use it only if the replicated types and the server's messages and events are the same, in the same order, apart
    /// from new ones at the end.
    #[must_use]
    pub fn accept_protocol(mut self, hash: u64) -> Self {
        self.accepted.push(hash);
        self
    }
}

impl Plugin for RepliconPlaybackPlugin {
    fn build(&self, app: &mut App) {
        let guard = live::guard.after(ClientSystems::ReceivePackets);
        #[cfg(feature = "server")]
        let guard = guard.after(ServerSystems::ReceivePackets).before(ServerSystems::Receive);
        app.add_observer(reset)
            .add_observer(play)
            .add_observer(|_: On<ShowingTick>, mut commands: Commands, feed: Option<Res<Feed>>| {
                if feed.is_some_and(|feed| feed.is_unsettled()) {
                    commands.queue(|world: &mut World| _ = with_feed(world, Feed::settle));
                }
            })
            .add_observer(|mut request: On<ReplayRequested>, world: &World| {
                request.obstacle = request.obstacle.or(live::check(world, false).err());
            })
            .add_observer(|_: On<EnteringReplay>, mut commands: Commands| commands.queue(live::enter_replay))
            .add_observer(|_: On<LeavingReplay>, mut commands: Commands| commands.queue(live::resume_server))
            .add_plugins(mirror::plugin)
            .add_systems(PreUpdate, guard)
            .add_systems(PostUpdate, discard_sent.in_set(ClientSystems::SendPackets));
    }

    // Use `cleanup`, because replicon makes its systems for messages only in `finish`.
    fn cleanup(&self, app: &mut App) {
        let is_in_game = app.is_plugin_added::<ReplayPlugin>();
        let compatibility = Compatibility::new(app.world(), self.accepted.clone());
        let mirror = Mirror::new(Client::new(app), self.stays_connected || is_in_game, is_in_game);
        app.insert_resource(Feed::new(mirror, compatibility));
    }
}

fn reset(reset: On<StateReset>, mut commands: Commands) {
    let is_closing = reset.tick.is_none();
    commands.queue(move |world: &mut World| _ = with_feed(world, if is_closing { Feed::close } else { Feed::reset }));
}

fn play(played: On<RecordPlayed>, mut commands: Commands) {
    if !played.record.channel().schema().is_some_and(|schema| schema.starts_with("bevy_replicon/")) {
        return;
    }
    let (record, catching_up) = (played.record.clone(), played.catching_up);
    commands.queue(move |world: &mut World| {
        let fed = with_feed(world, |feed, world| feed.apply(world, &record, catching_up));
        if let Err(cause) = fed.unwrap_or_else(|| Err("the app has not been through `finish` and `cleanup`".into())) {
            PlaybackCommand::Refuse(cause).apply(world);
        }
    });
}

/// Runs `work` with the feed taken out of the world.
fn with_feed<T>(world: &mut World, work: impl FnOnce(&mut Feed, &mut World) -> T) -> Option<T> {
    world.try_resource_scope(|world, mut feed: Mut<Feed>| {
        let result = work(&mut feed, world);
        // One of the game's observers may have closed the demo meanwhile, when `reset` could not find the feed.
        if world.resource::<Playback>().demo().is_none() {
            feed.close(world);
        }
        result
    })
}

/// Discards what the client sends, since there is no server.
fn discard_sent(feed: Option<Res<Feed>>, mut messages: ResMut<ClientMessages>) {
    if feed.is_some_and(|feed| feed.is_connected()) {
        messages.drain_sent().for_each(drop);
    }
}
