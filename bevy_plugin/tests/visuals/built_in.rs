//! `record_visuals`.

use bevy::{
    camera::visibility::RenderLayers,
    light::{CascadeShadowConfigBuilder, NotShadowCaster, NotShadowReceiver, RectLight},
    mesh::MeshTag,
    prelude::*,
    sprite::{Anchor, SpriteMesh, Text2dShadow},
    text::{FontHinting, LetterSpacing, LineHeight, TextBounds},
};
use bevy_tickreel::prelude::*;

use crate::apps::{KEYFRAME_TICKS, Server, TICK, Viewer, app, frame, lines, visuals, warnings};

/// Checks that a viewer shows what the server had.
pub type Check = Box<dyn Fn(&Viewer)>;

/// Spawns an entity with `value`, and returns the check that it plays the same.
fn case<C: Component + Reflect + Clone>(server: &mut Server, value: C) -> Check {
    let wanted = value.clone();
    let entity = server.spawn(value);
    Box::new(move |viewer| {
        let played: &dyn PartialReflect = viewer.get::<C>(entity);
        assert_eq!(wanted.reflect_partial_eq(played), Some(true), "{played:?}");
    })
}

/// Spawns an entity for each type that holds no handle, with a value that is not its default.
fn plain_cases(server: &mut Server) -> Vec<Check> {
    macro_rules! cases {
        ($($value:expr),* $(,)?) => { vec![$(case(server, $value)),*] };
    }
    let (red, blue) = (Color::srgb(1.0, 0.0, 0.0), Color::hsl(240.0, 1.0, 0.5));
    let gradient = || LinearGradient::to_top(vec![red.into(), blue.into()]);
    let tiled = SpriteImageMode::Tiled { tile_x: true, tile_y: false, stretch_value: 0.5 };
    let grid = vec![RepeatedGridTrack::px(3, 10.0), GridTrack::fr(2.0)];
    cases![
        Transform::from_xyz(1.0, 2.0, 3.0),
        Visibility::Hidden,
        Name::new("ball"),
        RenderLayers::from_layers(&[1, 70]),
        Sprite { color: red, flip_x: true, custom_size: Some(Vec2::ONE), image_mode: tiled, ..default() },
        SpriteMesh { color: blue, ..default() },
        Anchor::TOP_LEFT,
        MeshTag(4),
        Text2d::new("2D"),
        Text2dShadow { offset: Vec2::X, color: red },
        Text::new("Score: "),
        TextShadow { offset: Vec2::Y, color: red },
        TextSpan::new("12"),
        TextFont {
            font: FontSource::Family("Mono".into()),
            weight: FontWeight::BOLD,
            ..TextFont::from_font_size(33.0)
        },
        TextColor(red),
        TextBackgroundColor(blue),
        TextLayout::new(Justify::Center, LineBreak::NoWrap),
        TextBounds::new(10.0, 20.0),
        LineHeight::Px(9.0),
        LetterSpacing::Px(2.0),
        FontHinting::Enabled,
        Underline,
        UnderlineColor(red),
        Strikethrough,
        StrikethroughColor(red),
        Node { width: percent(50), grid_template_rows: grid, grid_row: GridPlacement::span(2), ..default() },
        UiTransform::from_rotation(Rot2::FRAC_PI_2),
        ImageNode { color: red, image_mode: NodeImageMode::Stretch, ..default() },
        BackgroundColor(red),
        BackgroundGradient::from(gradient()),
        BorderColor::all(blue),
        BorderGradient::from(gradient()),
        Outline::new(px(1), px(2), red),
        BoxShadow::new(red, px(1), px(2), px(3), px(4)),
        ScrollPosition(Vec2::Y),
        ZIndex(2),
        GlobalZIndex(-3),
        PointLight { intensity: 5.0, shadow_maps_enabled: true, ..default() },
        SpotLight { outer_angle: 0.3, ..default() },
        RectLight { width: 3.0, ..default() },
        DirectionalLight { color: blue, ..default() },
        CascadeShadowConfigBuilder { num_cascades: 2, ..default() }.build(),
        NotShadowCaster,
        NotShadowReceiver,
    ]
}

/// Spawns entities with the types that hold handles.
fn asset_cases(server: &mut Server) -> Check {
    let layout = TextureAtlasLayout::from_grid(UVec2::splat(24), 7, 1, None, None);
    let atlas = TextureAtlas { layout: server.add(layout.clone()), index: 3 };
    let (sheet, font) = (server.load("sheet.png"), server.load::<Font>("fonts/bold.ttf"));
    let mesh = server.add::<Mesh>(Triangle3d::default());
    let (flat, lit) = (server.add::<ColorMaterial>(Color::BLACK), server.add::<StandardMaterial>(Color::BLACK));
    let hero = server.spawn((Sprite::from_atlas_image(sheet, atlas), TextFont { font: font.into(), ..default() }));
    let shape = server.spawn((Mesh2d(mesh.clone()), Mesh3d(mesh), MeshMaterial2d(flat), MeshMaterial3d(lit)));
    Box::new(move |viewer| {
        let Sprite { image, texture_atlas: Some(atlas), .. } = viewer.get(hero) else { panic!("no atlas") };
        assert_eq!(image.path().unwrap().to_string(), "sheet.png");
        assert_eq!((viewer.asset(&atlas.layout), atlas.index), (Some(&layout), 3));
        let FontSource::Handle(font) = &viewer.get::<TextFont>(hero).font else { panic!("no font") };
        assert_eq!(font.path().unwrap().to_string(), "fonts/bold.ttf");
        assert_eq!(viewer.get::<Mesh2d>(shape).0, viewer.get::<Mesh3d>(shape).0);
        assert_eq!(viewer.asset(&viewer.get::<Mesh2d>(shape).0), Some(&Triangle3d::default().into()));
        assert_eq!(viewer.asset(&viewer.get::<MeshMaterial2d<ColorMaterial>>(shape).0).unwrap().color, Color::BLACK);
        let lit = viewer.asset(&viewer.get::<MeshMaterial3d<StandardMaterial>>(shape).0).unwrap();
        assert_eq!(lit.base_color, Color::BLACK);
    })
}

#[test]
fn the_common_built_in_types_all_play() {
    let mut server = Server::new(visuals);
    server.idle(1);
    let mut checks = plain_cases(&mut server);
    checks.push(asset_cases(&mut server));
    server.idle(KEYFRAME_TICKS + 1);
    let mut viewer = Viewer::new(visuals, server.demo());
    viewer.play_to(1);
    checks.iter().for_each(|check| check(&viewer));
    viewer.seek(0);
    viewer.seek(11);
    checks.iter().for_each(|check| check(&viewer));
    assert_eq!((warnings(&server.app), viewer.warnings()), (&[][..], &[][..]));
}

#[test]
fn transforms_are_interpolated() {
    let mut server = Server::new(visuals);
    let entity = server.spawn(Transform::IDENTITY);
    for tick in 0..4 {
        server.tick(move |world| world.get_mut::<Transform>(entity).unwrap().translation.x = tick as f32);
    }
    let mut viewer = Viewer::new(visuals, server.demo());
    viewer.play_to(2);
    frame(&mut viewer.0, TICK / 2);
    assert!((viewer.get::<Transform>(entity).translation.x - 1.5).abs() < 0.01);
}

#[test]
fn the_games_own_registration_holds_in_either_order() {
    fn own(app: &mut App) {
        app.record_component::<Transform>("transform")
            .record_component::<Name>(RecordAs::new("name").with_audience("staff"));
        app.record_component_with("hidden", Codec::proxy(|_: &Visibility| (), |()| Visibility::Hidden));
    }
    let orders: [fn(&mut App); 2] = [
        |app| _ = app.add_plugins(own).record_visuals(),
        |app| _ = app.record_visuals().add_plugins(own).record_visuals(),
    ];
    for (on_server, in_viewer) in [(orders[0], orders[1]), (orders[1], orders[0])] {
        let mut server = Server::new(on_server);
        let entity = server.spawn((Name::new("Ann"), Sprite::sized(Vec2::ONE), Transform::from_xyz(1.0, 0.0, 0.0)));
        server.idle(1);
        server.tick(move |world| _ = world.entity_mut(entity).remove::<Name>());
        let demo = server.demo();
        assert_eq!([lines(&demo, "bevy-name", true), lines(&demo, "bevy-visibility", true)].concat(), [""; 0]);
        let mut viewer = Viewer::new(in_viewer, demo);
        assert_eq!((viewer.get::<Name>(entity).as_str(), viewer.get(entity)), ("Ann", &Visibility::Hidden));
        assert_eq!(viewer.get::<Transform>(entity).translation, Vec3::X);
        assert_eq!(viewer.get::<Sprite>(entity).custom_size, Some(Vec2::ONE));
        viewer.play_to(1);
        assert_eq!((viewer.0.world().get::<Name>(viewer.entity(entity)), viewer.warnings()), (None, &[][..]));
    }
}

#[test]
fn only_what_differs_is_recorded() {
    let mut server = Server::new(visuals);
    let entity = server.spawn((Sprite::default(), TextSpan::new("0")));
    for tick in 0..9 {
        server.tick(move |world| {
            world.get_mut::<TextSpan>(entity).unwrap().0 = (tick / 4).to_string();
            world.get_mut::<Sprite>(entity).unwrap().flip_x = tick > 5;
        });
    }
    let demo = server.demo();
    let ticks = |channel| lines(&demo, channel, false).iter().map(|line| line[..1].to_owned()).collect::<String>();
    assert_eq!([ticks("bevy-text-span"), ticks("bevy-sprite")], ["048", "06"]);
    assert!(lines(&demo, "bevy-sprite", false)[1].replace(' ', "").ends_with(r#":{"flip_x":true}}"#));
    assert_eq!(lines(&demo, "bevy-node", true), [""; 0]);
}

#[test]
fn a_value_that_only_a_keyframe_saw_is_put_right() {
    let mut server = Server::new(visuals);
    let entity = server.spawn(TextSpan::new("a"));
    let write = move |world: &mut World, text: &str| world.get_mut::<TextSpan>(entity).unwrap().0 = text.into();
    (0..KEYFRAME_TICKS).for_each(|_| server.tick(move |world| write(world, "a")));
    write(server.world(), "b");
    server.tick(move |world| write(world, "a"));
    server.idle(2);
    let mut viewer = Viewer::new(visuals, server.demo());
    viewer.seek(11);
    assert_eq!(viewer.get::<TextSpan>(entity).0, "a");
}

/// Only the rendering plugins make a mesh require `Visibility`.
#[test]
fn a_mesh_from_a_headless_server_is_visible() {
    let mut server = Server::new(visuals);
    server.spawn(Sprite::default());
    let entity = server.spawn(Mesh2d::default());
    server.idle(1);
    let mut app = app();
    app.register_required_components::<Mesh2d, Visibility>();
    assert_eq!(Viewer::in_app(app, visuals, server.demo()).get::<Visibility>(entity), &Visibility::Inherited);
}
