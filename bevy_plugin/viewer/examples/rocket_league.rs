//! Draws a Rocket League match from above: all that a game which has never heard of tickreel needs for a viewer.
//!
//! ```sh
//! tickreel record match.reel --tick-rate 30 < match.jsonl
//! cargo run --release -p bevy_tickreel_viewer --features window --example rocket_league -- match.reel
//! ```
//!
//! Each record on the `bodies` channel is a whole snapshot, in little-endian: the match's time as an `f32`, and then 56
//! bytes for each car and the ball. Those are a `u32` id and 13 `f32`s: position (x, y, z, with the goals on the y axis
//! and z up), rotation as a quaternion (x, y, z, w), velocity, and angular velocity.
//!
//! It was written against matches from the test replays of [boxcars](https://github.com/nickbabcock/boxcars) (MIT),
//! converted to that layout. They are not part of this repository.

use std::collections::BTreeMap;

use bevy::prelude::*;
use bevy_tickreel::{player::Record, prelude::*};
use bevy_tickreel_viewer::{ViewerArgs, ViewerPlugin, ViewerState};

/// A quarter of the pitch's outline, from the back of a goal to the halfway line, with the goals on the x axis.
const QUARTER: [(f32, f32); 6] =
    [(6000., 0.), (6000., 893.), (5120., 893.), (5120., 2944.), (3968., 4096.), (0., 4096.)];
const BLUE: Color = Color::srgb(0.3, 0.64, 1.0);
const ORANGE: Color = Color::srgb(1.0, 0.6, 0.2);
const LINES: Color = Color::srgb(0.25, 0.3, 0.38);

#[derive(Clone, Copy)]
struct Body {
    position: Vec3,
    rotation: Quat,
    velocity: Vec3,
}

#[derive(Resource, Default)]
struct Match {
    /// The latest snapshot, and the one before it.
    snapshots: [BTreeMap<u32, Body>; 2],
    /// How far along the pitch a body appeared, by its id and that tick. Ids are used again.
    spawns: BTreeMap<(u32, u64), f32>,
    /// What is on screen, which a seek leaves alone until it arrives. The colour is `None` for the ball.
    shown: Vec<(Body, Option<Color>)>,
}

fn main() -> AppExit {
    App::new()
        .add_plugins((DefaultPlugins, ViewerPlugin::new(ViewerArgs::from_env())))
        .insert_resource(ClearColor(Color::srgb_u8(0x0e, 0x11, 0x16)))
        .init_resource::<Match>()
        .add_observer(find_spawns)
        .add_observer(|_: On<StateReset>, mut game: ResMut<Match>| game.snapshots = default())
        .add_observer(|played: On<RecordPlayed>, mut game: ResMut<Match>| {
            if let Some(bodies) = snapshot(&played.record) {
                game.snapshots = [bodies, std::mem::take(&mut game.snapshots[0])];
            }
        })
        .add_systems(Startup, |mut commands: Commands| _ = commands.spawn(Camera2d))
        .add_systems(Update, (interpolate, draw).chain().after(PlaybackSystems))
        .run()
}

fn snapshot(record: &Record) -> Option<BTreeMap<u32, Body>> {
    let bodies = record.payload().get(4..).filter(|_| record.channel().name() == "bodies")?.chunks_exact(56);
    let body = |bytes: &[u8]| {
        let (words, _) = bytes.as_chunks();
        let floats: [f32; 13] = std::array::from_fn(|index| f32::from_le_bytes(words[index + 1]));
        let (position, velocity) = (Vec3::from_slice(&floats), Vec3::from_slice(&floats[7..]));
        (u32::from_le_bytes(words[0]), Body { position, rotation: Quat::from_slice(&floats[3..]), velocity })
    };
    Some(bodies.map(body).collect())
}

/// The payload has no teams. But a car appears in its own half, and the ball on the halfway line.
fn find_spawns(opened: On<DemoOpened>, mut game: ResMut<Match>) {
    let mut before = BTreeMap::new();
    game.spawns.clear();
    for record in opened.demo.records().map_while(Result::ok) {
        let Some(bodies) = snapshot(&record) else { continue };
        let new = bodies.iter().filter(|(id, _)| !before.contains_key(*id));
        game.spawns.extend(new.map(|(id, body)| ((*id, record.tick()), body.position.y)));
        before = bodies;
    }
}

fn interpolate(playback: Res<Playback>, mut game: ResMut<Match>) {
    if playback.is_catching_up() {
        return;
    }
    let Match { snapshots: [now, before], spawns, shown } = &mut *game;
    let blend = if playback.player().is_some_and(|player| player.is_paused()) { 1.0 } else { playback.fraction() };
    shown.clear();
    for (id, body) in now {
        let spawn = spawns.range((*id, 0)..=(*id, playback.tick().unwrap_or(0))).next_back().map_or(0.0, |(_, y)| *y);
        let team = (spawn.abs() > 1000.0).then_some(if spawn < 0.0 { BLUE } else { ORANGE });
        let position = before.get(id).unwrap_or(body).position.lerp(body.position, blend);
        shown.push((Body { position, ..*body }, team));
    }
}

fn draw(game: Res<Match>, state: Res<ViewerState>, window: Single<&Window>, mut gizmos: Gizmos) {
    let scale = (state.stage().size() / Vec2::new(12400.0, 8600.0)).min_element();
    let middle = (state.stage().center() - window.size() / 2.0) * Vec2::new(1.0, -1.0);
    let project = |point: Vec3| Vec2::new(point.y, -point.x) * scale;
    for (side, color) in [(-scale, BLUE), (scale, ORANGE)] {
        for flank in [-scale, scale] {
            let outline = QUARTER.map(|(x, y)| middle + Vec2::new(x * side, y * flank));
            gizmos.linestrip_2d(outline[..3].iter().copied(), color);
            gizmos.linestrip_2d(
                [middle + Vec2::X * 5120.0 * side, outline[2], outline[3], outline[4], outline[5], middle],
                LINES,
            );
        }
    }
    gizmos.circle_2d(middle, 1000.0 * scale, LINES).resolution(64);

    for (body, team) in &game.shown {
        // Larger than life to be seen at all, and larger still when high in the air.
        let size = scale * (2.0 + body.position.z / 1000.0);
        let (centre, color) = (middle + project(body.position), team.unwrap_or(Color::WHITE));
        gizmos.line_gradient_2d(
            centre,
            centre - project(body.velocity) * 0.4,
            color.with_alpha(0.5),
            color.with_alpha(0.0),
        );
        if team.is_some() {
            let nose = Rot2::radians(project(body.rotation * Vec3::X).to_angle());
            let outline = [(-60, -42), (35, -42), (75, 0), (35, 42), (-60, 42), (-60, -42)];
            gizmos.linestrip_2d(outline.map(|corner| centre + nose * IVec2::from(corner).as_vec2() * size), color);
        } else {
            gizmos.circle_2d(centre, 60.0 * size, color);
        }
    }
}
