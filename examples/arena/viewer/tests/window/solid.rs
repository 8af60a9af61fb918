//! A game in 3D, with HDR and multisampling: its camera is fitted, and its meshes and lights are set aside.

use bevy::{camera::Hdr, core_pipeline::tonemapping::Tonemapping, prelude::*};
use bevy_tickreel::prelude::*;

use crate::{
    Check,
    aside::assert_set_aside,
    checks,
    game::{self, GameCamera},
    viewer::Viewer,
};

pub const CHECKS: &[Check<Viewer>] = checks![meshes_and_lights_vanish_and_come_back];

const GREEN: Color = Color::srgb(0.0, 1.0, 0.0);

fn replace_camera(world: &mut World, camera: impl Bundle) {
    let old = world.query_filtered::<Entity, With<GameCamera>>().single(world).unwrap();
    world.despawn(old);
    world.spawn(camera);
}

fn meshes_and_lights_vanish_and_come_back(viewer: &Viewer) {
    // A white wall, which is green only where a light falls on it. One unit is about 100 pixels.
    let wall = viewer.ask(|world| {
        let place = Transform::from_xyz(0.0, 0.0, 7.25);
        replace_camera(world, (GameCamera, Camera3d::default(), Tonemapping::None, Hdr, place));
        let (mesh, paint) =
            (world.add_asset(Rectangle::new(9.0, 2.0)), world.add_asset::<StandardMaterial>(Color::WHITE));
        world.spawn((Mesh3d(mesh), MeshMaterial3d(paint))).id()
    });
    let points = [Vec2::new(0.0, 200.0), Vec2::new(-300.0, 0.0), Vec2::new(300.0, 0.0)];
    assert_set_aside(viewer, points, |world| {
        let paint = world.add_asset(StandardMaterial { base_color: GREEN, unlit: true, ..default() });
        let cube = Mesh3d(world.add_asset(Cuboid::from_length(0.5)));
        world.spawn((Recorded, cube, MeshMaterial3d::<StandardMaterial>(paint), Transform::from_xyz(0.0, 2.0, 0.0)));
        world.spawn((
            Recorded,
            PointLight { color: GREEN, range: 2.0, ..default() },
            Transform::from_xyz(-3.0, 0.0, 1.0),
        ));
        world.spawn((
            Recorded,
            SpotLight { color: GREEN, range: 2.0, ..default() },
            Transform::from_xyz(3.0, 0.0, 1.0),
        ));
    });
    assert_set_aside(viewer, [Vec2::ZERO], |world| {
        _ = world.spawn((Recorded, DirectionalLight { color: GREEN, ..default() }))
    });
    viewer.ask(move |world| {
        world.despawn(wall);
        replace_camera(world, game::camera());
    });
}
