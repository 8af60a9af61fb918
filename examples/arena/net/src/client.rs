//! The client's side, without a window: joining, steering, and the match as it has arrived.

mod killcam;

use std::collections::VecDeque;

use arena::{
    ChatLine, FEED_LINES, Feed, Field, MatchState, Member, Player, PlayerId, Projectile, ProjectileId, Replay,
    ReplaySystems, Round,
};
use bevy::{ecs::system::SystemParam, prelude::*};
use bevy_replicon::prelude::*;
use bevy_replicon_renet::RepliconRenetPlugins;
use bevy_tickreel::prelude::*;
use bevy_tickreel_replicon::RepliconPlaybackPlugin;
pub use killcam::Killcam;

use crate::protocol::{self, Clock, Hello, News, Steer, TeamChat, Walls, Welcome, Wish};

/// Plays under this name. The app also needs `StatesPlugin` and a call of [`connect`](crate::connect).
///
/// Set the [`Wish`] resource, and show [`Live`], or the [`Replay`] while there is a [`Killcam`].
#[derive(Debug)]
pub struct PlayerPlugin(pub String);

/// The match as the server last sent it.
#[derive(Resource, Debug, Default)]
pub struct Live(pub Replay);

/// The client's own player, from when the server has named one.
#[derive(Resource, Debug)]
pub struct Me(pub PlayerId);

impl Plugin for PlayerPlugin {
    fn build(&self, app: &mut App) {
        let name = self.0.clone();
        let greet = move |mut hellos: MessageWriter<Hello>| _ = hellos.write(Hello(name.clone()));
        let steer = |wish: Res<Wish>, mut steers: MessageWriter<Steer>| _ = steers.write(Steer(*wish));
        let follow = |arrived: Arrived, live: ResMut<Live>| arrived.show(live.map_unchanged(|it| &mut it.0));
        app.add_plugins((protocol::plugin, RepliconRenetPlugins, killcam::plugin))
            .init_resource::<Live>()
            .init_resource::<Wish>()
            .init_resource::<TeamLines>()
            .add_systems(OnEnter(ClientState::Connected), greet)
            .add_systems(PreUpdate, (hear, follow).chain().after(ClientSystems::Receive))
            .add_systems(PostUpdate, steer.run_if(in_state(ClientState::Connected)).before(ClientSystems::Send));
    }
}

/// Keeps a [`Replay`] up to date from a demo's recorded stream, by the code that follows a live server. The app also
/// needs `StatesPlugin` and a [`PlaybackPlugin`].
#[derive(Debug, Default)]
pub struct StreamReplayPlugin;

impl Plugin for StreamReplayPlugin {
    fn build(&self, app: &mut App) {
        let follow = |arrived: Arrived, replay: ResMut<Replay>| arrived.show(replay.into());
        app.add_plugins((protocol::plugin, RepliconPlaybackPlugin::default()))
            .init_resource::<Replay>()
            .init_resource::<TeamLines>()
            .add_observer(|_: On<StateReset>, mut replay: ResMut<Replay>| *replay = default())
            .add_systems(PlaybackTick, follow.in_set(ReplaySystems));
    }
}

#[derive(Resource, Default)]
struct TeamLines(VecDeque<ChatLine>);

fn hear(
    mut commands: Commands,
    mut welcomes: MessageReader<Welcome>,
    mut chat: MessageReader<TeamChat>,
    mut lines: ResMut<TeamLines>,
) {
    welcomes.read().for_each(|Welcome(id)| commands.insert_resource(Me(*id)));
    lines.0.extend(chat.read().map(|TeamChat(line)| line.clone()));
    lines.0 = latest(&lines.0);
}

/// What replicon has put into the world.
#[derive(SystemParam)]
struct Arrived<'w, 's> {
    clock: Option<Res<'w, Clock>>,
    walls: Option<Res<'w, Walls>>,
    round: Option<Res<'w, Round>>,
    news: Option<Res<'w, News>>,
    team_lines: Res<'w, TeamLines>,
    players: Query<'w, 's, (&'static Member, &'static Player)>,
    projectiles: Query<'w, 's, (&'static ProjectileId, &'static Projectile)>,
}

impl Arrived<'_, '_> {
    fn show(&self, mut picture: Mut<Replay>) {
        let (Some(clock), Some(walls), Some(round), Some(news)) = (&self.clock, &self.walls, &self.round, &self.news)
        else {
            return;
        };
        let state = MatchState {
            field: Field {
                walls: walls.0.clone(),
                players: self.players.iter().map(|(member, player)| (member.id, *player)).collect(),
                projectiles: self.projectiles.iter().map(|(id, projectile)| (*id, *projectile)).collect(),
            },
            roster: self.players.iter().map(|(member, _)| (member.id, member.clone())).collect(),
            round: Round::clone(round),
            feed: Feed {
                kills: latest(&news.kills),
                turns: latest(&news.turns),
                chat: latest(&news.chat),
                team_chat: self.team_lines.0.clone(),
            },
        };
        // A tick can come in several packets.
        if picture.tick != Some(clock.0) || picture.state != state {
            picture.advance_to(clock.0, state);
        }
    }
}

fn latest<T: Clone>(lines: &VecDeque<T>) -> VecDeque<T> {
    lines.range(lines.len().saturating_sub(FEED_LINES)..).cloned().collect()
}
