//! Plays the clip that the server sends after a death, beside the live match.

use arena::{BUILD, PlayerId, ReplayPlugin};
use bevy::prelude::*;
use bevy_tickreel::{player::Demo, prelude::*};

use super::{Live, Me};
use crate::protocol::DeathClip;

/// Present while the [`Replay`](arena::Replay) shows how the player was killed.
#[derive(Resource, Debug)]
pub struct Killcam {
    /// By whom.
    pub killer: PlayerId,
}

pub fn plugin(app: &mut App) {
    let end = |mut commands: Commands| {
        commands.remove_resource::<Killcam>();
        commands.queue(PlaybackCommand::Close);
    };
    let is_alive =
        |live: Res<Live>, me: Option<Res<Me>>| me.and_then(|me| live.0.player(me.0).map(|it| it.player.is_alive()));
    let is_over = is_alive.map(|is_alive| is_alive != Some(false));
    app.add_plugins((PlaybackPlugin::default().require_build(BUILD), ReplayPlugin))
        .add_systems(
            Update,
            (begin, end.run_if(resource_exists::<Killcam>).run_if(is_over)).chain().before(PlaybackSystems),
        )
        .add_observer(|_: On<PlaybackFailed>, mut commands: Commands| commands.remove_resource::<Killcam>());
}

fn begin(mut commands: Commands, mut clips: ResMut<Messages<DeathClip>>) {
    let Some(DeathClip { demo, killer }) = clips.drain().last() else { return };
    let Ok(demo) = Demo::from_source(demo).inspect_err(|error| warn!("no killcam: {error}")) else { return };
    // The clip reaches back to a keyframe, which is further than is shown.
    let shown = demo.header().tick_rate().ticks_in(DeathClip::LENGTH);
    let start = demo.ticks().map_or(0, |ticks| ticks.end().saturating_sub(shown));
    commands.insert_resource(Killcam { killer });
    commands.queue(PlaybackCommand::Load(demo));
    commands.queue(PlaybackCommand::Seek(start));
}
