//! Handles, and assets that have no path.

use bevy::{
    asset::{RenderAssetUsages, uuid_handle},
    prelude::*,
    render::render_resource::{AsBindGroup, Face},
    sprite_render::Material2d,
};
use bevy_tickreel::{
    AdvanceRecording,
    adapter::{Borrowed, Streamed},
    player::Demo,
    prelude::*,
};
use tickreel_suite::mix;

use crate::apps::{KEYFRAME_TICKS, Server, Viewer, app, assert_one, bare_app, image, lines, visuals, warnings};

type Paint = MeshMaterial2d<ColorMaterial>;

fn grey(level: u8) -> Color {
    Color::srgb_u8(level, level, level)
}

fn paint(world: &mut World, material: &Handle<ColorMaterial>, level: u8) {
    world.resource_mut::<Assets<ColorMaterial>>().get_mut(material).unwrap().color = grey(level);
}

fn material_of(viewer: &Viewer, entity: Entity) -> &ColorMaterial {
    viewer.asset(&viewer.get::<Paint>(entity).0).unwrap()
}

/// The ticks of the records or keyframe parts that hold a value of this type of asset, once for each value.
fn ticks_with(demo: &Demo, name: &str, in_keyframes: bool) -> Vec<u64> {
    let ticks = |line: String| {
        vec![line.split(' ').next().unwrap().parse().unwrap(); line.matches(&format!("\"{name}\"")).count()]
    };
    lines(demo, "bevy-assets", in_keyframes).into_iter().flat_map(ticks).collect()
}

#[test]
fn paths_with_labels_and_uuids_are_stored_as_such() {
    const SHARED: Handle<Image> = uuid_handle!("5f0c2a1e-7d3b-4c69-8e21-93a4b6d7c801");
    let mut server = Server::new(visuals);
    let (mesh, loaded) = (server.load("models/ship.glb#Mesh0/Primitive1"), server.load("embedded://game/logo.png"));
    let ship = server.spawn((Mesh3d(mesh), Sprite::from_image(SHARED), ImageNode::new(loaded)));
    let plain = server.spawn(Sprite::default());
    server.idle(1);
    let demo = server.demo();
    assert_eq!(lines(&demo, "bevy-assets", true), [""; 0]);
    let viewer = Viewer::new(visuals, demo);
    assert_eq!(viewer.get::<Mesh3d>(ship).0.path().unwrap().to_string(), "models/ship.glb#Mesh0/Primitive1");
    assert_eq!(viewer.get::<ImageNode>(ship).image.path().unwrap().to_string(), "embedded://game/logo.png");
    assert_eq!((&viewer.get::<Sprite>(ship).image, &viewer.get::<Sprite>(plain).image), (&SHARED, &Handle::default()));
}

#[test]
fn a_shared_asset_is_recorded_once_again_on_the_tick_of_a_change_and_in_keyframes() {
    let mut server = Server::new(visuals);
    server.idle(2);
    let (mesh, material) = (server.add::<Mesh>(Circle::default()), server.add::<ColorMaterial>(grey(1)));
    let balls: Vec<_> =
        (0..20).map(|_| server.spawn((Mesh2d(mesh.clone()), MeshMaterial2d(material.clone())))).collect();
    server.idle(3);
    server.tick(move |world| paint(world, &material, 2));
    server.idle(2 * KEYFRAME_TICKS);
    let demo = server.demo();
    assert_eq!((ticks_with(&demo, "mesh", false), ticks_with(&demo, "mesh", true)), (vec![2], vec![10, 20]));
    assert_eq!(ticks_with(&demo, "color-material", false), [2, 5]);

    let mut viewer = Viewer::new(visuals, demo);
    viewer.play_to(4);
    let handle = viewer.get::<Paint>(balls[0]).clone();
    assert_eq!(viewer.asset(&viewer.get::<Mesh2d>(balls[7]).0), Some(&Mesh::from(Circle::default())));
    assert_eq!((viewer.count::<Mesh>(), viewer.count::<ColorMaterial>()), (1, 1));
    for (tick, level) in [(5, 2), (4, 1), (22, 2), (3, 1)] {
        viewer.seek(tick);
        assert_eq!(material_of(&viewer, balls[19]).color, grey(level));
        assert_eq!(viewer.get::<Paint>(balls[19]), &handle);
    }
}

#[test]
fn a_standard_material_plays_with_its_texture_and_its_cull_mode() {
    let mut server = Server::new(visuals);
    let mut texture = image(4, 9);
    texture.sampler = bevy::image::ImageSampler::nearest();
    let base_color_texture = Some(server.add(texture.clone()));
    let normal_map_texture = Some(server.load("bumps.png"));
    let material =
        StandardMaterial { base_color_texture, normal_map_texture, cull_mode: Some(Face::Front), ..default() };
    let material = server.add::<StandardMaterial>(StandardMaterial { metallic: 0.7, ..material });
    let entity = server.spawn(MeshMaterial3d(material));
    server.idle(KEYFRAME_TICKS + 2);
    let mut viewer = Viewer::new(visuals, server.demo());
    for tick in [0, 11] {
        viewer.seek(tick);
        let played = viewer.asset(&viewer.get::<MeshMaterial3d<StandardMaterial>>(entity).0).unwrap();
        assert_eq!((played.metallic, played.cull_mode), (0.7, Some(Face::Front)));
        assert_eq!(viewer.asset(played.base_color_texture.as_ref().unwrap()), Some(&texture));
        assert_eq!(played.normal_map_texture.as_ref().unwrap().path().unwrap().to_string(), "bumps.png");
    }
}

#[test]
fn an_asset_is_freed_once_the_game_drops_it_or_a_keyframe_finds_it_unused() {
    let mut server = Server::new(visuals);
    let texture = server.add::<Image>(image(2, 1));
    let (dropped, kept) = (server.add::<ColorMaterial>(texture), server.add::<ColorMaterial>(grey(1)));
    let entities = [dropped, kept.clone()].map(|material| server.spawn(MeshMaterial2d(material)));
    server.spawn(());
    server.idle(1);
    server.tick(move |world| entities.into_iter().for_each(|entity| _ = world.despawn(entity)));
    server.idle(KEYFRAME_TICKS);
    let returned = server.spawn(MeshMaterial2d(kept));
    server.idle(1);
    let demo = server.demo();
    assert_eq!(ticks_with(&demo, "color-material", true), [0, 0]);
    let mut viewer = Viewer::new(visuals, demo);
    for (tick, counts) in [(0, (2, 1)), (6, (1, 0)), (11, (0, 0)), (12, (1, 0))] {
        viewer.play_to(tick);
        assert_eq!((viewer.count::<ColorMaterial>(), viewer.count::<Image>()), counts, "{tick}");
    }
    assert_eq!(material_of(&viewer, returned).color, grey(1));
    viewer.send(PlaybackCommand::Close);
    assert_eq!(viewer.count::<ColorMaterial>(), 0);
}

/// Entities take up and drop materials, which change and lose their value, in ticks and between them.
#[test]
fn every_tick_of_a_random_match_is_the_same_by_playing_and_by_seeking() {
    fn act(world: &mut World, entities: [Entity; 3], materials: &[Handle<ColorMaterial>], roll: u64) {
        let (entity, material) = (entities[(roll >> 8) as usize % 3], &materials[(roll >> 16) as usize % 4]);
        let texture = world.resource_mut::<Assets<Image>>().add(image(1, (roll >> 24) as u8));
        let mut assets = world.resource_mut::<Assets<ColorMaterial>>();
        match roll % 8 {
            0 | 1 => assets.insert(material, texture.into()).unwrap(),
            2 => _ = assets.remove(material),
            3 => _ = world.entity_mut(entity).remove::<Paint>(),
            4 => {
                let own = assets.add(texture);
                world.entity_mut(entity).insert(MeshMaterial2d(own));
            }
            5 => match world.get_mut::<Paint>(entity) {
                Some(mut paint) => paint.0 = material.clone(),
                None => _ = world.entity_mut(entity).insert(MeshMaterial2d(material.clone())),
            },
            _ => {}
        }
    }
    fn look(world: &World, entity: Entity) -> Option<Option<u8>> {
        let material = world.resource::<Assets<ColorMaterial>>().get(&world.get::<Paint>(entity)?.0);
        let texture =
            material.map(|material| world.resource::<Assets<Image>>().get(material.texture.as_ref().unwrap()));
        Some(texture.map(|texture| texture.unwrap().data.as_ref().unwrap()[0]))
    }

    let mut server = Server::new(visuals);
    let entities = [(); 3].map(|()| server.spawn(()));
    let materials = [(); 4].map(|()| server.world().resource::<Assets<ColorMaterial>>().reserve_handle());
    let mut seen = Vec::new();
    for tick in 0..300 {
        act(server.world(), entities, &materials, mix(2 * tick));
        let materials = materials.clone();
        server.tick(move |world| act(world, entities, &materials, mix(2 * tick + 1)));
        seen.push(entities.map(|entity| look(server.world(), entity)));
    }
    let mut viewer = Viewer::new(visuals, server.demo());
    for (step, tick) in (0..300).chain((0..300).map(|step| mix(step) % 300)).enumerate() {
        if step < 300 {
            viewer.play_to(tick)
        } else {
            viewer.seek(tick)
        }
        let played = entities.map(|entity| look(viewer.0.world(), viewer.entity(entity)));
        assert_eq!(played, seen[tick as usize], "tick {tick}, step {step}");
    }
}

#[test]
fn an_asset_has_the_audience_of_the_type_that_refers_to_it() {
    #[derive(Component, Reflect)]
    struct Heatmap(Handle<ColorMaterial>);
    let types = |app: &mut App| {
        app.record_visuals().record_reflected::<Heatmap>(RecordAs::new("heatmap").with_audience("staff"));
    };
    let mut server = Server::new(types);
    let (secret, public) = (server.add::<Image>(image(1, 1)), server.add::<ColorMaterial>(grey(1)));
    let secret = server.add::<ColorMaterial>(secret);
    let entity = server.spawn((Heatmap(secret.clone()), MeshMaterial2d(public.clone())));
    server.idle(1);
    // Inserting a value again adds a remark, which has its type's audience too.
    server.tick(move |world| _ = world.entity_mut(entity).insert((Heatmap(secret), MeshMaterial2d(public))));
    server.idle(KEYFRAME_TICKS);
    let demo = server.demo();
    let records =
        demo.records().map(Result::unwrap).filter(|record| record.channel().name().starts_with("bevy-assets"));
    let has_image = |record: bevy_tickreel::player::Record| {
        (record.channel().audience().label().to_owned(), record.readable().to_string().contains("\"image\""))
    };
    let found: std::collections::BTreeSet<_> = records.map(has_image).collect();
    assert_eq!(found, [("public".into(), false), ("staff".into(), true)].into());
    assert!(demo.gaps().is_empty() && demo.keyframe_ticks().eq([0, 10]));
    let viewer = Viewer::new(types, demo);
    let texture = viewer.asset(&viewer.get::<Heatmap>(entity).0).unwrap().texture.as_ref().unwrap();
    assert_eq!(viewer.asset(texture), Some(&image(1, 1)));
}

#[test]
fn a_message_brings_an_asset_that_nothing_else_holds() {
    #[derive(Event, Reflect)]
    struct Sprayed(Handle<Image>);
    #[derive(Resource)]
    struct Spray(Handle<Image>);
    let types = |app: &mut App| _ = app.record_event_with::<Sprayed>("sprayed", Codec::reflect());
    let mut server = Server::new(types);
    server.spawn(());
    server.idle(KEYFRAME_TICKS);
    let spray = server.add(image(2, 7));
    server.world().trigger(Sprayed(spray));
    server.idle(5);
    let mut viewer = Viewer::new(types, server.demo());
    viewer.0.add_observer(|it: On<Sprayed>, mut commands: Commands| commands.insert_resource(Spray(it.0.clone())));
    viewer.play_to(14);
    assert_eq!(viewer.asset(&viewer.0.world().resource::<Spray>().0), Some(&image(2, 7)));
}

#[derive(Asset, AsBindGroup, Reflect, Clone, Debug, PartialEq)]
struct Glow {
    #[uniform(0)]
    strength: f32,
}

impl Material2d for Glow {}

#[test]
fn a_material_of_the_games_own_takes_one_call() {
    let types = |app: &mut App| _ = app.init_asset::<Glow>().record_material_2d::<Glow>("glow");
    let mut server = Server::new(types);
    let glow = server.add::<Glow>(Glow { strength: 3.0 });
    let entity = server.spawn(MeshMaterial2d(glow));
    server.idle(1);
    let viewer = Viewer::new(types, server.demo());
    assert_eq!(viewer.asset(&viewer.get::<MeshMaterial2d<Glow>>(entity).0), Some(&Glow { strength: 3.0 }));
}

#[test]
fn an_asset_whose_type_is_not_registered_gets_a_warning() {
    let mut server = Server::new(|app| _ = app.init_asset::<Glow>().record_reflected::<MeshMaterial2d<Glow>>("glow"));
    let glow = server.add::<Glow>(Glow { strength: 3.0 });
    server.spawn(MeshMaterial2d(glow));
    server.idle(2 * KEYFRAME_TICKS);
    assert_one(
        warnings(&server.app),
        "Glow> has no path and is left out of the demo; register its type with record_asset",
    );
}

#[test]
fn data_that_the_renderer_takes_before_the_first_tick_is_still_recorded() {
    let mut server = Server::new(visuals);
    let (mut mesh, mut texture) = (Mesh::from(Cuboid::default()), image(2, 5));
    mesh.asset_usage = RenderAssetUsages::RENDER_WORLD;
    texture.asset_usage = RenderAssetUsages::RENDER_WORLD;
    let (mesh, texture) = (server.add::<Mesh>(mesh), server.add::<Image>(texture));
    server.idle(1);
    // What the renderer does at the end of that frame.
    server.world().resource_mut::<Assets<Mesh>>().get_mut_untracked(&mesh).unwrap().take_gpu_data().unwrap();
    server.world().resource_mut::<Assets<Image>>().get_mut_untracked(&texture).unwrap().data = None;
    let entity = server.spawn((Mesh3d(mesh), Sprite::from_image(texture)));
    server.idle(KEYFRAME_TICKS + 1);
    let mut viewer = Viewer::new(visuals, server.demo());
    viewer.seek(11);
    assert_eq!(viewer.asset(&viewer.get::<Mesh3d>(entity).0), Some(&Mesh::from(Cuboid::default())));
    assert_eq!(viewer.asset(&viewer.get::<Sprite>(entity).image), Some(&image(2, 5)));
}

#[test]
fn what_cannot_be_recorded_gets_one_warning_and_no_gap() {
    fn sprite(server: &mut Server, image: Image) {
        let image = server.add(image);
        server.spawn(Sprite::from_image(image));
    }
    let extracted = |server: &mut Server| {
        let mut mesh = Mesh::from(Cuboid::default());
        mesh.take_gpu_data().unwrap();
        let mesh = server.add(mesh);
        server.spawn(Mesh3d(mesh));
    };
    let cases: [(fn(&mut Server), _); 4] = [
        (extracted, "\"mesh\" is left out of the demo: its data is only in the render world"),
        (|server| sprite(server, Image { data: None, ..image(1, 0) }), "its pixels are only in the render world"),
        (|server| sprite(server, image(512, 0)), "it takes over 1048512 bytes; load it from a file"),
        (|server| (0..9).for_each(|_| sprite(server, image(500, 0))), "the assets without a path take over 8 MiB"),
    ];
    for (spawn, warning) in cases {
        let mut server = Server::new(visuals);
        spawn(&mut server);
        server.idle(KEYFRAME_TICKS + 1);
        assert_one(warnings(&server.app), warning);
        let demo = server.demo();
        assert!(demo.gaps().is_empty());
        assert_eq!(Viewer::new(visuals, demo).warnings(), [""; 0]);
    }
}

#[test]
fn a_large_image_that_changes_on_every_tick_is_recorded_less_often_and_ends_right() {
    let mut server = Server::new(visuals);
    let canvas = server.add::<Image>(image(128, 0));
    let entity = server.spawn(Sprite::from_image(canvas.clone()));
    for value in 0..20 {
        server.world().resource_mut::<Assets<Image>>().insert(&canvas, image(128, value)).unwrap();
        server.idle(1);
    }
    server.idle(6);
    assert_one(warnings(&server.app), "changes often, so the demo has only some changes");
    let demo = server.demo();
    assert!(ticks_with(&demo, "image", false).len() <= 6);
    let mut viewer = Viewer::new(visuals, demo);
    viewer.play_to(25);
    assert_eq!(viewer.asset(&viewer.get::<Sprite>(entity).image), Some(&image(128, 19)));
}

#[test]
fn the_next_recording_has_the_assets_that_are_in_use() {
    let mut server = Server::new(visuals);
    let material = server.add::<ColorMaterial>(grey(1));
    let entity = server.spawn(MeshMaterial2d(material.clone()));
    server.idle(3);
    server.demo();
    server.tick(move |world| paint(world, &material, 2));
    server.idle(5);
    server.start();
    server.idle(1);
    assert_eq!(material_of(&Viewer::new(visuals, server.demo()), entity).color, grey(2));
}

#[test]
fn a_server_and_a_viewer_need_no_asset_server() {
    let mut app = bare_app();
    app.init_resource::<Assets<ColorMaterial>>();
    let mut server = Server::in_app(app, visuals);
    let material = server.add::<ColorMaterial>(grey(1));
    let entity = server.spawn((Sprite::from_color(grey(3), Vec2::ONE), MeshMaterial2d(material.clone())));
    server.idle(2);
    server.tick(move |world| paint(world, &material, 2));
    let demo = server.demo();
    let mut viewer = Viewer::new(visuals, demo.clone());
    viewer.play_to(2);
    assert_eq!(material_of(&viewer, entity).color, grey(2));
    let bare = Viewer::in_app(bare_app(), visuals, demo);
    assert_eq!((bare.get::<Sprite>(entity).color, bare.warnings()), (grey(3), &[][..]));
}

#[test]
fn a_handle_changes_in_place_between_all_its_forms() {
    let mut server = Server::new(visuals);
    let entity = server.spawn(Sprite::default());
    let images = [default(), server.add(image(1, 1)), server.load("a.png"), default(), server.load("b.png")];
    for image in images {
        server.tick(move |world| world.get_mut::<Sprite>(entity).unwrap().image = image);
    }
    let mut viewer = Viewer::new(visuals, server.demo());
    for (tick, path, is_made) in
        [(1, None, true), (2, Some("a.png"), false), (3, None, false), (4, Some("b.png"), false)]
    {
        viewer.play_to(tick);
        let played = &viewer.get::<Sprite>(entity).image;
        assert_eq!(played.path().map(ToString::to_string).as_deref(), path);
        assert_eq!((viewer.asset(played).is_some(), played.is_uuid()), (is_made, tick == 3));
    }
}

#[test]
fn an_entity_that_the_game_has_lent_gets_its_own_asset_back() {
    let mut server = Server::new(visuals);
    let texture = server.add(image(1, 1));
    let entity = server.spawn(Sprite::from_image(texture));
    server.idle(2);
    let demo = server.demo();
    let mut viewer = Viewer::new(visuals, demo.clone());
    viewer.send(PlaybackCommand::Close);
    let own = viewer.0.world_mut().resource_mut::<Assets<Image>>().add(image(1, 2));
    let lent = (Sprite::from_image(own), Streamed::new(entity.to_bits()), Borrowed::default());
    let lent = viewer.0.world_mut().spawn(lent).id();
    for (command, value) in [(PlaybackCommand::Load(demo), 1), (PlaybackCommand::Close, 2)] {
        viewer.send(command);
        viewer.count::<Image>();
        assert_eq!(viewer.asset(&viewer.0.world().get::<Sprite>(lent).unwrap().image), Some(&image(1, value)));
    }
}

#[test]
fn a_server_that_is_not_recording_keeps_no_asset_of_a_message() {
    #[derive(Message, Reflect)]
    struct Sprayed(Handle<Image>);
    let mut app = app();
    app.add_plugins(RecordPlugin::with_game_ticks()).record_message_with::<Sprayed>("sprayed", Codec::reflect());
    let world = app.world_mut();
    AdvanceRecording(0).apply(world);
    let spray = world.resource_mut::<Assets<Image>>().add(image(1, 1));
    world.write_message(Sprayed(spray));
    AdvanceRecording(1).apply(world);
    world.resource_mut::<Messages<Sprayed>>().clear();
    (0..3).for_each(|_| app.update());
    assert!(app.world().resource::<Assets<Image>>().is_empty());
}

#[test]
fn morph_targets_get_a_warning() {
    let mut server = Server::new(visuals);
    let mesh = server.add::<Mesh>(Mesh::from(Cuboid::default()).with_morph_targets(vec![default(); 24]));
    server.spawn(Mesh3d(mesh));
    server.idle(2);
    assert_one(warnings(&server.app), "morph targets are left out");
}
