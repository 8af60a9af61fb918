//! All that the game adds to record its server, and to play the demo.

use bevy::prelude::*;
use bevy_tickreel::{AdvanceRecording, prelude::*};
use lightyear::prelude::*;

use crate::protocol::{Coin, Collected, HZ, Player, Position, Score};

/// The header of the game's demos.
pub fn header() -> Header {
    Header::new("coins", "ring", TickRate::hz(HZ))
}

/// Names the types in the demo, for both the server and the viewer.
pub fn demo_types(app: &mut App) {
    app.record_component::<Player>("player").record_component::<Coin>("coin");
    app.record_component::<Position>("position").record_component::<Score>("score");
    app.record_message::<Collected>("collected");
}

/// Records each entity that the server replicates, on lightyear's own tick numbers.
pub fn record_server(app: &mut App) {
    app.add_plugins((RecordPlugin::with_game_ticks(), demo_types));
    app.register_required_components::<Replicate, Recorded>();
    app.add_systems(FixedFirst, begin_tick.after(TimelineSystems::IncrementLocal));
}

fn begin_tick(timeline: Res<LocalTimeline>, mut commands: Commands) {
    commands.queue(AdvanceRecording(timeline.tick().0.into()));
}
