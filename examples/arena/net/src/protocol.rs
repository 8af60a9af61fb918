//! What server and client say to each other.

use std::{collections::VecDeque, time::Duration};

use arena::{Angle, BUILD, ChatLine, Kill, Member, Player, PlayerId, Projectile, ProjectileId, Round, SharpTurn};
use bevy::prelude::*;
use bevy_replicon::prelude::*;
use serde::{Deserialize, Serialize};

/// The tick that the rest is the end of.
#[derive(Resource, Default, Serialize, Deserialize)]
pub struct Clock(pub u64);

#[derive(Resource, Default, Serialize, Deserialize)]
pub struct Walls(pub Vec<IRect>);

/// The part of the feed that is for everyone.
#[derive(Resource, Default, PartialEq, Serialize, Deserialize)]
pub struct News {
    pub kills: VecDeque<Kill>,
    pub turns: VecDeque<SharpTurn>,
    pub chat: VecDeque<ChatLine>,
}

/// Asks for a place in the match, under this name.
#[derive(Message, Serialize, Deserialize)]
pub struct Hello(pub String);

/// What a player is doing with their hands. A client sets the resource, and sends it in every frame.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Wish {
    /// Right and up, each -1, 0 or 1.
    pub walk: [i8; 2],
    /// Where they want to aim. The server turns them there no faster than a hand could.
    pub aim: Angle,
    /// Whether the trigger is held.
    pub fire: bool,
}

#[derive(Message, Serialize, Deserialize)]
pub struct Steer(pub Wish);

#[derive(Message, Serialize, Deserialize)]
pub struct Welcome(pub PlayerId);

/// Only teammates are sent it, so the recorded stream has none.
#[derive(Message, Serialize, Deserialize)]
pub struct TeamChat(pub ChatLine);

/// A demo that ends just after the player's death.
#[derive(Message, Serialize, Deserialize)]
pub struct DeathClip {
    pub demo: Vec<u8>,
    pub killer: PlayerId,
}

impl DeathClip {
    /// What is shown of it, which fits between a death and the respawn.
    pub const LENGTH: Duration = Duration::from_secs(2);
}

/// Replicon with the arena's registrations, which must be the same wherever a stream is made or read.
pub fn plugin(app: &mut App) {
    app.add_plugins(RepliconPlugins)
        .replicate::<Member>()
        .replicate::<Player>()
        .replicate::<ProjectileId>()
        .replicate::<Projectile>()
        .replicate_resource::<Clock>()
        .replicate_resource::<Walls>()
        .replicate_resource::<Round>()
        .replicate_resource::<News>()
        .add_client_message::<Hello>(Channel::Ordered)
        .add_client_message::<Steer>(Channel::Unreliable)
        .add_server_message::<Welcome>(Channel::Ordered)
        .add_server_message::<TeamChat>(Channel::Ordered)
        .add_server_message::<DeathClip>(Channel::Ordered);
    // The hash covers the types' names, and not their fields.
    app.world_mut().resource_mut::<ProtocolHasher>().add_custom(BUILD);
}
