//! The demo's channels, which the server and the replay share. Each carries its own keyframe part.

use bevy_tickreel::RecordChannel;

/// What each tick changed on the [`Field`](crate::Field). Its keyframe part is the whole field, with the walls.
pub const WORLD: RecordChannel = RecordChannel::bytes("world").with_schema("Field/1");

/// [`RosterEvent`](crate::RosterEvent)s. Its keyframe part lists the [`Member`](crate::Member)s.
pub const ROSTER: RecordChannel = RecordChannel::msgpack("roster").with_schema("tickreel.roster/1");

/// [`RoundEvent`](crate::RoundEvent)s. Its keyframe part is the [`Round`](crate::Round).
pub const ROUNDS: RecordChannel = RecordChannel::msgpack("rounds");

/// [`Kill`](crate::Kill)s. Its keyframe part lists the latest.
pub const KILLS: RecordChannel = RecordChannel::msgpack("kills");

/// [`SharpTurn`](crate::SharpTurn)s. Its keyframe part lists the latest, so their traces are there after a seek too.
pub const TURNS: RecordChannel = RecordChannel::msgpack("turns");

/// [`ChatLine`](crate::ChatLine)s said to everyone. Its keyframe part lists the latest.
pub const CHAT: RecordChannel = RecordChannel::msgpack("chat").with_schema("tickreel.chat/1");

/// Like [`CHAT`], for what was said within a team. Only staff may see it.
pub const TEAM_CHAT: RecordChannel =
    RecordChannel::msgpack("team-chat").with_schema("tickreel.chat/1").with_audience("staff");
