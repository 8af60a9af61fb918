//! `docs/bevy-guide.md`: the game.

use bevy::prelude::*;
use bevy_tickreel::prelude::*; // +
use serde::{Deserialize, Serialize};

#[derive(Component, Serialize, Deserialize)]
#[require(Recorded)] // +
pub struct Ball {
    velocity: Vec2,
}

#[derive(Message, Serialize, Deserialize)]
pub struct Bounce {
    speed: f32,
}

pub fn demo_types(app: &mut App) { // +
    app.record_component::<Transform>("transform").interpolate_transform(); // +
    app.record_component::<Ball>("ball").record_message::<Bounce>("bounce"); // +
} // +

pub fn simulation(app: &mut App) {
    app.add_message::<Bounce>().add_systems(FixedUpdate, (serve, fly));
}

fn serve(mut commands: Commands, time: Res<Time>, balls: Query<&Ball>) {
    if balls.count() < (time.elapsed_secs() as usize).min(20) {
        commands.spawn((Ball { velocity: Vec2::from_angle(time.elapsed_secs()) * 300.0 }, Transform::default()));
    }
}

fn fly(time: Res<Time>, mut balls: Query<(&mut Ball, &mut Transform)>, mut bounces: MessageWriter<Bounce>) {
    for (mut ball, mut place) in &mut balls {
        place.translation += ball.velocity.extend(0.0) * time.delta_secs();
        if place.translation.length() > 240.0 && place.translation.xy().dot(ball.velocity) > 0.0 {
            ball.velocity = ball.velocity.perp() * 0.6 - ball.velocity * 0.8;
            bounces.write(Bounce { speed: ball.velocity.length() });
        }
    }
}

pub fn graphics(app: &mut App) {
    app.add_systems(Startup, |mut commands: Commands| _ = commands.spawn(Camera2d));
    app.add_observer(|ball: On<Add, Ball>, mut commands: Commands| {
        commands.entity(ball.entity).insert(Sprite::from_color(Color::WHITE, Vec2::splat(16.0)));
    });
}
