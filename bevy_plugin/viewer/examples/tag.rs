//! The spectator's cameras in a 3D game. It records a short game of tag on a headless server, and then replays it.
//!
//! ```sh
//! cargo run -p bevy_tickreel_viewer --example tag --features window,bevy_tickreel/pbr
//! ```
//!
//! Press M for the next camera and Tab for the next player, and hold the right mouse button to fly. The viewer's flags
//! work too: `-- --at 4s --camera first-person --watch Ada --screenshot ada.png`.

use std::{env, f32::consts::TAU, path::Path};

use bevy::{core_pipeline::tonemapping::Tonemapping, prelude::*, time::TimeUpdateStrategy};
use bevy_tickreel::{prelude::*, recorder::Recorder};
use bevy_tickreel_viewer::{ViewerArgs, ViewerPlugin};

const HZ: u32 = 30;
const SECONDS: u32 = 20;
/// Each runner's account and name. Two share a name, as players do.
const RUNNERS: [(&str, &str); 4] = [("p1", "Ada"), ("p2", "Sam"), ("p3", "Sam"), ("p4", "Noor")];

fn main() -> Result<AppExit> {
    let folder = tempfile::tempdir()?;
    let demo = folder.path().join("tag.reel");
    let flags = ["tag".into(), demo.clone().into_os_string()].into_iter().chain(env::args_os().skip(1));
    let args = ViewerArgs::parse(flags, &[]).unwrap_or_else(|error| error.exit());
    record(&demo)?;
    Ok(App::new().add_plugins((DefaultPlugins, ViewerPlugin::new(args).fit_game(true), drawing)).run())
}

/// What a demo holds. The server and the viewer both call this.
fn demo_types(app: &mut App) {
    app.record_component::<Transform>("transform").interpolate_transform().record_component::<Watchable>("watchable");
}

/// A runner's index in [`RUNNERS`], on the server.
#[derive(Component)]
struct Runner(usize);

/// Plays the match with no window, as fast as it can be computed.
pub fn record(path: &Path) -> Result {
    let time = Time::<Fixed>::from_hz(HZ.into());
    let mut server = App::new();
    server
        .add_plugins((MinimalPlugins, RecordPlugin::default(), demo_types))
        .insert_resource(TimeUpdateStrategy::ManualDuration(time.timestep()))
        .insert_resource(time)
        .add_systems(FixedUpdate, (come_and_go, run).chain());
    let recorder = Recorder::builder(Header::new("tag", "yard", TickRate::hz(HZ))).file(path).blocking(true).start()?;
    server.world_mut().resource_mut::<Recording>().start(recorder);
    (0..=SECONDS * HZ).for_each(|_| server.update());
    server.world_mut().resource_mut::<Recording>().finish().ok_or("the recording has stopped")?.wait()?;
    Ok(())
}

/// The second Sam is away from 6 to 9 seconds, and returns as a new entity.
fn come_and_go(time: Res<Time>, runners: Query<(Entity, &Runner)>, mut commands: Commands) {
    for (index, (account, name)) in RUNNERS.into_iter().enumerate() {
        let is_away = account == "p3" && (6.0..9.0).contains(&time.elapsed_secs());
        match runners.iter().find(|(_, runner)| runner.0 == index) {
            Some((entity, _)) if is_away => commands.entity(entity).despawn(),
            None if !is_away => {
                let mark = Watchable::new(name).with_id(account).with_eye(Vec3::Y * 1.6);
                commands.spawn((Recorded, Runner(index), mark));
            }
            _ => {}
        }
    }
}

/// Everyone runs after the next. Noor is out from 12 to 15 seconds, and Ada takes another name at 10.
fn run(time: Res<Time>, mut runners: Query<(&Runner, &mut Transform, &mut Watchable)>) {
    let now = time.elapsed_secs();
    for (Runner(index), mut place, mut mark) in &mut runners {
        let is_out = *index == 3 && (12.0..15.0).contains(&now);
        let lost = if *index == 3 { (now - 12.0).clamp(0.0, 3.0) } else { 0.0 };
        let track = |seconds: f32| {
            let angle = 0.5 * seconds + 0.55 * *index as f32;
            Quat::from_rotation_y(angle) * Vec3::X * (7.0 + (2.0 * angle + *index as f32).sin())
        };
        *place = Transform::from_translation(track(now - lost)).looking_at(track(now - lost + 0.1), Vec3::Y);
        let mut next = mark.clone().with_dead(is_out);
        if *index == 0 && now >= 10.0 {
            next.name = "Ada the Swift".into();
        }
        mark.set_if_neq(next);
    }
}

/// The viewer's side. It has no code for the spectator's cameras: the recorded `Watchable` is all that they need.
pub fn drawing(app: &mut App) {
    app.add_plugins(demo_types)
        .insert_resource(ClearColor(Color::srgb(0.55, 0.72, 0.9)))
        .add_observer(dress)
        .add_systems(Startup, build_yard)
        .add_systems(Update, circle.after(PlaybackSystems));
}

fn build_yard(mut meshes: ResMut<Assets<Mesh>>, mut paints: ResMut<Assets<StandardMaterial>>, mut commands: Commands) {
    commands.spawn((Camera3d::default(), Tonemapping::None));
    let sun = DirectionalLight { illuminance: 3000.0, shadow_maps_enabled: true, ..default() };
    commands.spawn((sun, Transform::from_xyz(4.0, 9.0, 6.0).looking_at(Vec3::ZERO, Vec3::Y)));
    let grass = MeshMaterial3d(paints.add(Color::srgb(0.35, 0.55, 0.33)));
    commands.spawn((Mesh3d(meshes.add(Plane3d::new(Vec3::Y, Vec2::splat(14.0)))), grass));
    let pillar = meshes.add(Cuboid::new(1.0, 3.0, 1.0));
    for turn in (0..8).map(|nth| nth as f32 / 8.0) {
        let place = Transform::from_translation(Quat::from_rotation_y(turn * TAU) * Vec3::new(12.5, 1.5, 0.0));
        commands.spawn((Mesh3d(pillar.clone()), MeshMaterial3d(paints.add(Color::hsl(turn * 360.0, 0.2, 0.7))), place));
    }
}

/// Gives a runner a body, and a visor that shows where they look.
fn dress(
    added: On<Add, RecordedId>,
    marks: Query<&Watchable>,
    (mut meshes, mut paints): (ResMut<Assets<Mesh>>, ResMut<Assets<StandardMaterial>>),
    mut commands: Commands,
) {
    let Ok(mark) = marks.get(added.entity) else { return };
    let index = RUNNERS.iter().position(|(account, _)| mark.id.as_deref() == Some(account)).unwrap_or_default();
    let mut part = |mesh: Mesh, colour: Color, place: Vec3| {
        (Mesh3d(meshes.add(mesh)), MeshMaterial3d(paints.add(colour)), Transform::from_translation(place))
    };
    let body = part(Capsule3d::new(0.4, 1.1).into(), Color::hsl(index as f32 * 75.0, 0.8, 0.55), Vec3::Y * 0.95);
    let visor = part(Cuboid::new(0.5, 0.2, 0.2).into(), Color::BLACK, Vec3::new(0.0, 1.6, -0.35));
    commands.entity(added.entity).insert((Visibility::default(), children![body, visor]));
}

/// The game's own camera circles the yard. It goes on doing so while the spectator looks elsewhere.
fn circle(playback: Res<Playback>, mut camera: Single<&mut Transform, With<Camera3d>>) {
    let seconds = (playback.tick().unwrap_or(0) as f32 + playback.fraction()) / HZ as f32;
    let place = Quat::from_rotation_y(seconds / 10.0) * Vec3::new(0.0, 14.0, 22.0);
    **camera = Transform::from_translation(place).looking_at(Vec3::ZERO, Vec3::Y);
}
