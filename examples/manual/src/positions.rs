//! `docs/positions.md`.

use bevy::prelude::*;
use bevy_tickreel::prelude::*;
use tickreel_host::{Host, Outline, Position};

#[derive(Component)]
struct Ball;

#[derive(Component)]
struct Player {
    account: String,
    x: f32,
    y: f32,
    yaw: f32,
    team: u8,
}

fn server(host: &mut Host, players: &[Player]) -> Result<(), Box<dyn std::error::Error>> {
    host.set_outline(Outline::new([0.0, 0.0, 40.0, 30.0], [[[10.0, 0.0], [10.0, 15.0]]])?);

    // On each tick:
    host.record_positions(players.iter().map(|player| {
        Position::new(&player.account, player.x, player.y).with_yaw(player.yaw).with_team(player.team)
    }));
    Ok(())
}

fn in_bevy(app: &mut App) {
    app.add_plugins(PositionsPlugin::<Player>::in_3d());

    app.add_plugins((
        PositionsPlugin::<Player>::in_2d().with_facing(Dir3::Y).describe(|position, player, _entity| {
            Some(position.with_id(&player.account).with_team(player.team))
        }),
        PositionsPlugin::<Ball>::in_2d().describe(|position, _, _| Some(position.with_kind("ball"))),
    ));
}
