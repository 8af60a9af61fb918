//! What `ReplayPlugin` sets aside vanishes from the picture, and comes back when the demo is closed.

use std::path::Path;

use bevy::{app::FixedMain, camera::Viewport, prelude::*};
use bevy_tickreel::{prelude::*, recorder::Recorder};

use crate::{
    Check, checks,
    demos::header,
    fit::picture_area,
    game::{GameCamera, colour},
    viewer::{SIZE, Viewer},
};

pub const CHECKS: &[Check<Viewer>] = checks![flat_things_vanish_and_come_back];

const GREEN: [u8; 3] = [0, 255, 0];

/// Records a demo of a type that the game has not registered.
pub fn record_unknown_type(path: &Path) {
    #[derive(Component)]
    struct Health(u8);

    let mut app = App::new();
    let codec = Codec::proxy(|health: &Health| health.0, Health);
    app.add_plugins((MinimalPlugins, RecordPlugin::default())).record_component_with("health", codec);
    let recorder = Recorder::builder(header()).file(path).blocking(true).start().unwrap();
    app.world_mut().resource_mut::<Recording>().start(recorder);
    app.world_mut().spawn((Recorded, Health(9)));
    for _ in 0..3 {
        app.world_mut().run_schedule(FixedMain);
    }
    app.world_mut().resource_mut::<Recording>().finish().unwrap().wait().unwrap();
}

/// Whether there is any green near each of these points, which are in pixels from the middle of the unscaled picture.
pub fn green_at<const N: usize>(viewer: &Viewer, points: [Vec2; N]) -> [bool; N] {
    let area = picture_area(viewer);
    let (pixels, scale) = (viewer.picture(area), area.width() / SIZE.x as f32);
    points.map(|point| {
        let UVec2 { x, y } = (area.size() / 2.0 + point * Vec2::new(scale, -scale)).as_uvec2();
        let row = &pixels[(y * area.width() as u32 + x) as usize - 20..][..40];
        row.iter().any(|[red, green, blue]| *green > 100 && green / 2 > *red.max(blue))
    })
}

/// Spawns `Recorded` entities that are green at `points`, and checks that they show only while no demo is open.
pub fn assert_set_aside<const N: usize>(viewer: &Viewer, points: [Vec2; N], spawn: fn(&mut World)) {
    let close = || viewer.ask(|world| PlaybackCommand::Close.apply(world));
    let clear = || {
        viewer.ask(|world| {
            let all: Vec<Entity> = world.query_filtered::<Entity, With<Recorded>>().iter(world).collect();
            all.into_iter().for_each(|entity| _ = world.try_despawn(entity));
        });
    };
    viewer.ask(spawn);
    assert_eq!(green_at(viewer, points), [true; N], "in the live game");
    viewer.open_plain();
    assert_eq!(green_at(viewer, points), [false; N], "in the replay");
    close();
    assert_eq!(green_at(viewer, points), [true; N], "after the replay");
    clear();

    // As when a demo is named on the command line: no system has seen the entities before they are set aside.
    let path = viewer.folder.plain().path.clone();
    viewer.ask(move |world| {
        spawn(world);
        PlaybackCommand::Open(path).apply(world);
    });
    viewer.until("the controls show", |seen| seen.shows("timeline"));
    assert_eq!(green_at(viewer, points), [false; N], "in a replay from the start");
    close();
    assert_eq!(green_at(viewer, points), [true; N], "after a replay from the start");
    clear();
}

fn flat_things_vanish_and_come_back(viewer: &Viewer) {
    const POINTS: [Vec2; 7] = [
        Vec2::new(-300.0, 150.0),
        Vec2::new(-100.0, 150.0),
        Vec2::new(100.0, 150.0),
        Vec2::new(300.0, 150.0),
        Vec2::new(-300.0, -150.0),
        Vec2::new(-100.0, -150.0),
        Vec2::new(0.0, 0.0),
    ];
    let (holder, camera) = viewer.ask(|world| {
        // Otherwise the UI would move to the second camera.
        let camera = world.query_filtered::<Entity, With<GameCamera>>().single(world).unwrap();
        world.entity_mut(camera).insert(IsDefaultUiCamera);
        (world.spawn((Name::new("holder"), Node::default())).id(), camera)
    });
    assert_set_aside(viewer, POINTS, |world| {
        let [sprite, mesh, text, node, child_node, camera, child_sprite] = POINTS;
        let at = |point: Vec2| (Recorded, Transform::from_translation(point.extend(0.0)));
        let corner = |point: Vec2| SIZE.as_vec2() / 2.0 + point * Vec2::new(1.0, -1.0) - 20.0;
        let square = |point: Vec2| {
            let (left, top) = (px(corner(point).x), px(corner(point).y));
            let node =
                Node { position_type: PositionType::Absolute, left, top, width: px(40), height: px(40), ..default() };
            (Recorded, node, BackgroundColor(colour(GREEN)))
        };
        let green_sprite = Sprite::from_color(colour(GREEN), Vec2::splat(40.0));
        let child = (green_sprite.clone(), Transform::from_translation((child_sprite - sprite).extend(0.0)));
        world.spawn((at(sprite), green_sprite, children![child]));
        let (circle, paint) = (world.add_asset(Circle::new(20.0)), world.add_asset::<ColorMaterial>(colour(GREEN)));
        world.spawn((at(mesh), Mesh2d(circle), MeshMaterial2d(paint)));
        world.spawn((at(text), Text2d::new("HHH"), TextFont::from_font_size(60.0), TextColor(colour(GREEN))));
        world.spawn(square(node));
        let mut names = world.query::<(Entity, &Name)>();
        let (holder, _) = names.iter(world).find(|(_, name)| name.as_str() == "holder").unwrap();
        world.spawn((square(child_node), ChildOf(holder)));
        let viewport =
            Viewport { physical_position: corner(camera).as_uvec2(), physical_size: UVec2::splat(40), ..default() };
        let inset = Camera { order: 1, viewport: Some(viewport), clear_color: colour(GREEN).into(), ..default() };
        world.spawn((at(Vec2::splat(9000.0)), Camera2d, Msaa::Off, inset));
    });
    viewer.ask(move |world| {
        world.despawn(holder);
        world.entity_mut(camera).remove::<IsDefaultUiCamera>();
    });
}
