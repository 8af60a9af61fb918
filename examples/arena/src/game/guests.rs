//! Players who are no bots.

use bevy::prelude::*;

use super::{
    Penalty,
    moderation::Kicked,
    rng::Rng,
    roster::{Lobby, body},
};
use crate::{Member, RosterEvent, Team};

const NAME_CHARS_MAX: usize = 16;

/// Adds a player to the smaller team, to be steered through their [`Controls`](crate::Controls). Call it within a tick.
///
/// Their name keeps only letters, digits, `-` and `_`, and gets a number if it is taken.
pub fn admit(world: &mut World, name: &str) -> Entity {
    let members: Vec<_> = world.query::<&Member>().iter(world).cloned().collect();
    let reds = members.iter().filter(|member| member.team == Team::Red).count();
    let team = if 2 * reds <= members.len() { Team::Red } else { Team::Blue };

    let plain: String =
        name.chars().filter(|c| c.is_alphanumeric() || "-_".contains(*c)).take(NAME_CHARS_MAX).collect();
    // The console takes an account in place of a name.
    let plain = if plain.is_empty() || plain.to_lowercase().starts_with("acct-") { "guest".into() } else { plain };
    let mut name = plain.clone();
    for number in 2..=members.len() + 1 {
        if members.iter().any(|member| member.name.to_lowercase() == name.to_lowercase()) {
            name = format!("{plain}{number}");
        }
    }

    world.resource_scope(|world, mut rng: Mut<Rng>| {
        let member = world.resource_mut::<Lobby>().enrol(&name, team, &mut rng);
        world.write_message(RosterEvent::Joined(member.clone()));
        world.spawn(body(member, &mut rng)).id()
    })
}

/// Has a player leave on the next tick, unless they are being removed already.
pub fn dismiss(mut player: EntityWorldMut) {
    player.insert_if_new(Kicked { at: 0, penalty: Penalty::Kick });
}
