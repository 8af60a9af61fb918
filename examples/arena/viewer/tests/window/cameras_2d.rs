//! The spectator's cameras in a 2D game that replays in its own window, and whose camera has a moving parent.

use bevy::{prelude::*, time::TimeUpdateStrategy};
use bevy_tickreel::{prelude::*, recorder::Recorder};
use bevy_tickreel_viewer::{CameraMode, CameraView, ViewerArgs, ViewerPlugin};

use crate::{
    Check,
    cameras::{assert_seek_shows_what_play_does, drag, fly, seek, set_view, view},
    checks,
    demos::{Folder, HZ, header},
    viewer::Viewer,
};

pub const CHECKS: &[Check<Viewer>] = checks![
    a_ship_is_centred_and_turned_and_the_game_keeps_its_camera,
    the_mouse_pans_and_zooms_only_once_a_camera_is_chosen,
];

const SHIP: [u8; 3] = [255, 255, 0];
const NOSE: [u8; 3] = [255, 0, 0];
const OWN_PLACE: Transform = Transform::from_xyz(30.0, 0.0, 5.0);

#[derive(Component)]
struct WorldCamera;

#[derive(Component)]
struct Boom;

pub fn build(app: &mut App, folder: &Folder) {
    record(folder);
    app.add_plugins(ViewerPlugin::in_game().with_args(ViewerArgs::default().with_size(UVec2::new(640, 480))))
        .record_visuals()
        .add_systems(Startup, spawn_cameras)
        .add_systems(PostUpdate, sway.before(TransformSystems::Propagate));
}

fn sprite([red, green, blue]: [u8; 3], side: f32) -> Sprite {
    Sprite::from_color(Color::srgb_u8(red, green, blue), Vec2::splat(side))
}

/// A ship that faces +y flies in a circle over a field of squares.
fn record(folder: &Folder) {
    let (mut server, time) = (App::new(), Time::<Fixed>::from_hz(HZ as f64));
    server.add_plugins((MinimalPlugins, RecordPlugin::default())).record_visuals();
    server.insert_resource(TimeUpdateStrategy::ManualDuration(time.timestep())).insert_resource(time);
    server.add_systems(FixedUpdate, |time: Res<Time>, mut ship: Single<&mut Transform, With<Watchable>>| {
        ship.rotation = Quat::from_rotation_z(time.elapsed_secs());
        ship.translation = ship.rotation * Vec3::X * 200.0 + Vec3::Z;
    });
    let world = server.world_mut();
    let nose = (Recorded, sprite(NOSE, 30.0), Transform::from_xyz(0.0, 60.0, 0.0));
    let mark = Watchable::default().with_facing(Dir3::Y);
    world.spawn((Recorded, Name::new("Ship"), mark, sprite(SHIP, 30.0), children![nose]));
    for nth in 0..25 {
        let place = Vec3::new((nth % 5 - 2) as f32, (nth / 5 - 2) as f32, 0.0) * 130.0;
        world.spawn((Recorded, sprite([0, nth as u8 * 10, 200], 60.0), Transform::from_translation(place)));
    }
    let recorder = Recorder::builder(header()).file(folder.path("ship.reel")).blocking(true).start().unwrap();
    world.resource_mut::<Recording>().start(recorder);
    (0..8 * HZ).for_each(|_| server.update());
    server.world_mut().resource_mut::<Recording>().finish().unwrap().wait().unwrap();
}

fn spawn_cameras(mut commands: Commands) {
    // The viewer must pass over this one, which draws no part of the world.
    let backdrop = (Camera2d, Camera { order: -1, ..default() }, bevy::camera::visibility::RenderLayers::layer(3));
    commands.spawn((backdrop, Msaa::Off));
    let lens = OrthographicProjection { viewport_origin: Vec2::new(0.3, 0.6), ..OrthographicProjection::default_2d() };
    let camera = (WorldCamera, Camera2d, Projection::from(lens), Msaa::Off, OWN_PLACE);
    commands.spawn((Boom, Transform::default(), Visibility::default(), children![camera]));
}

/// Moves the camera by frames, and so differently by seek and by play.
fn sway(time: Res<Time<Real>>, mut boom: Single<&mut Transform, With<Boom>>) {
    boom.translation.x += 20.0 * time.delta_secs();
}

/// Whether the camera is where the game has put it.
fn is_games(viewer: &Viewer) -> bool {
    viewer.ask(|world| {
        let boom = *world.query_filtered::<&GlobalTransform, With<Boom>>().single(world).unwrap();
        let mut camera = world.query_filtered::<(&Transform, &GlobalTransform), With<WorldCamera>>();
        let (own, shown) = camera.single(world).unwrap();
        assert_eq!(*own, OWN_PLACE);
        *shown == boom * *own
    })
}

/// The point of the world that is drawn at this point of the window.
fn in_world(viewer: &Viewer, point: Vec2) -> Vec2 {
    viewer.ask(move |world| {
        let mut cameras = world.query_filtered::<(&Camera, &GlobalTransform), With<WorldCamera>>();
        let (camera, place) = cameras.single(world).unwrap();
        camera.viewport_to_world_2d(place, point).unwrap()
    })
}

fn a_ship_is_centred_and_turned_and_the_game_keeps_its_camera(viewer: &Viewer) {
    let stage = viewer.open(&viewer.folder.path("ship.reel")).stage;
    let colour_at = |offset: Vec2| viewer.picture(Rect::from_center_size(stage.center() + offset, Vec2::splat(2.0)))[0];
    seek(viewer, 2 * HZ);
    assert!(is_games(viewer));
    viewer.keys("Tab");
    assert_eq!(view(viewer), CameraView::new(CameraMode::Follow).with_player("Ship"));
    assert!(colour_at(Vec2::ZERO) == SHIP && !is_games(viewer));
    assert_seek_shows_what_play_does(viewer);

    let above = Vec2::NEG_Y * 60.0 * stage.height() / 480.0;
    assert_ne!(colour_at(above), NOSE);
    viewer.keys("m");
    assert_eq!([colour_at(Vec2::ZERO), colour_at(above)], [SHIP, NOSE]);

    viewer.keys("q");
    assert!(is_games(viewer));
    assert_eq!(view(viewer), CameraView::default());
}

fn the_mouse_pans_and_zooms_only_once_a_camera_is_chosen(viewer: &Viewer) {
    let middle = viewer.open(&viewer.folder.path("ship.reel")).stage.center().round();
    drag(viewer, 3, Vec2::splat(40.0));
    viewer.input("click 4");
    assert!(is_games(viewer));

    let (before, aside) = (in_world(viewer, middle), middle + Vec2::new(50.0, -30.0));
    viewer.keys("m");
    assert!(in_world(viewer, middle).abs_diff_eq(before, 0.01), "the free camera starts from the game's");
    drag(viewer, 1, aside - middle);
    assert!(in_world(viewer, aside).abs_diff_eq(before, 1.0), "the world stays under the pointer in a drag");
    viewer.input("click --repeat 4 --delay 0 4");
    assert!(in_world(viewer, aside).abs_diff_eq(before, 1.0), "the world stays under the pointer in a zoom");
    assert!(view(viewer).zoom.unwrap() > 2.0);

    set_view(viewer, CameraView::new(CameraMode::Free).with_position(Vec3::ZERO));
    fly(viewer, "w", 100);
    assert!(view(viewer).position.unwrap().abs_diff_eq(Vec3::Y * 60.0, 0.1));
    fly(viewer, "q", 100);
    assert!(viewer.look().tick.is_some() && view(viewer).direction.unwrap().x > 5.0, "Q turns, and does not close");
}
