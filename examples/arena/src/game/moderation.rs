//! Bans and kicks.

use bevy::prelude::*;

use crate::{Member, RosterEvent};

/// How a player is removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Penalty {
    /// For good.
    Ban,
    /// For now.
    Kick,
}

/// A ban or a kick. As a command, it removes the player on the next tick if they are still there.
#[derive(Message, Clone, Debug)]
pub struct Punishment {
    /// Who gets it.
    pub member: Member,
    /// Which it is.
    pub penalty: Penalty,
    /// Why, for staff to read. It may be empty.
    pub reason: String,
}

impl Command for Punishment {
    type Out = ();

    fn apply(self, world: &mut World) {
        let mut members = world.query::<(Entity, &Member, Option<&Kicked>)>();
        let Some((entity, _, kicked)) = members.iter(world).find(|(_, member, _)| **member == self.member) else {
            return;
        };
        // A kick must not undo a ban that is under way.
        let penalty = kicked.map(|kicked| kicked.penalty).filter(|penalty| *penalty == Penalty::Ban);
        world.entity_mut(entity).insert(Kicked { at: 0, penalty: penalty.unwrap_or(self.penalty) });
        world.write_message(self);
    }
}

/// The server removes this player once that tick has come.
#[derive(Component)]
#[component(storage = "SparseSet")]
pub(super) struct Kicked {
    pub at: u64,
    pub penalty: Penalty,
}

impl Kicked {
    pub fn event(&self, member: &Member) -> RosterEvent {
        match self.penalty {
            Penalty::Ban => RosterEvent::Banned(member.clone()),
            Penalty::Kick => RosterEvent::Left(member.clone()),
        }
    }
}
