//! One match after another.

use bevy::prelude::*;

use super::Tick;
use crate::{Feed, Player, Projectile, Round};

/// How many ticks a match lasts before the next begins. Without this resource, the first never ends.
#[derive(Resource, Clone, Copy, Debug)]
pub struct MatchLength(pub u64);

pub(crate) fn is_match_over(tick: Res<Tick>, length: Option<Res<MatchLength>>) -> bool {
    tick.0 > 0 && length.is_some_and(|length| tick.0.is_multiple_of(length.0))
}

/// The players stay, and the first round puts them back at their bases.
pub(crate) fn next_match(
    mut commands: Commands,
    mut players: Query<&mut Player>,
    shots: Query<Entity, With<Projectile>>,
    mut round: ResMut<Round>,
    mut feed: ResMut<Feed>,
) {
    (*round, *feed) = default();
    players.iter_mut().for_each(|mut player| (player.kills, player.deaths) = (0, 0));
    shots.iter().for_each(|shot| commands.entity(shot).despawn());
}
