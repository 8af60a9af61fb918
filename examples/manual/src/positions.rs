//! `docs/positions.md`.

use tickreel_host::{Host, Outline, Position};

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
