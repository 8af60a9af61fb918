//! `docs/bevy-guide.md` and `docs/bevy-types.md`, with stand-ins for the games' own types.

use bevy::prelude::*;
use bevy_tickreel::recorder::Mark;

use bevy_tickreel::prelude::*;
use bevy_tickreel_viewer::{ViewerArgs, ViewerPlugin};
use serde::{Deserialize, Serialize};

#[derive(Resource, Serialize, Deserialize)]
struct Score;

#[derive(Event, Serialize, Deserialize)]
struct BallCollided;

#[derive(Component)]
#[require(Recorded)]
struct Paddle;

fn breakout(app: &mut App) {
    let header = Header::new("breakout", "level-1", TickRate::hz(64));
    app
        .add_plugins(HostPlugin::new(header))
        .add_plugins(ViewerPlugin::in_game().with_args(ViewerArgs::from_env()))
        .record_visuals()
        .record_resource::<Score>("score")
        .record_event::<BallCollided>("collision")
        .add_systems(
            Update,
            (|| {})
                .run_if(not(replaying)),
        );
}

#[derive(Component, Serialize, Deserialize)]
struct Ball;

#[derive(Message, Serialize, Deserialize)]
struct Bounce;

fn dedicated(app: &mut App) {
    pub fn demo_types(app: &mut App) {
        app.record_component::<Transform>("transform").interpolate_transform();
        app.record_component::<Ball>("ball").record_message::<Bounce>("bounce");
    }

    // The server
    app.add_plugins((demo_types, HostPlugin::new(Header::new("bounce", "ring", TickRate::hz(64)))));

    // The client
    app.add_plugins((ViewerPlugin::in_game(), demo_types));
}

#[derive(Component, Serialize, Deserialize)]
struct Health;

#[derive(Component)]
struct Player;

#[derive(Event)]
struct Killed {
    victim: Entity,
}

#[derive(Component)]
struct Rope {
    anchor: Entity,
    length: f32,
}

fn types(app: &mut App) {
    app.record_component::<Health>("health").record_only::<Health, With<Player>>();
    app.mark_event(|killed: &Killed, world| Some(Mark::new("kill", world.get::<Name>(killed.victim)?)));

    let rope = Codec::proxy(|rope: &Rope| (rope.anchor, rope.length), |(anchor, length)| Rope { anchor, length });
    app.record_component_with("rope", rope.with_entities(|rope, to| rope.anchor = to.get_mapped(rope.anchor)));
}
