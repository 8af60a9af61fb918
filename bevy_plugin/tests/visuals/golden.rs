//! The demo that keeps the stored forms of reflected values, handles and assets readable.

use bevy::{asset::uuid_handle, image::ImageSampler, prelude::*, render::render_resource::Face};
use bevy_tickreel::{player::Demo, prelude::*};

use crate::apps::{Server, Viewer, image};

const LOGO: Handle<Image> = uuid_handle!("5f0c2a1e-7d3b-4c69-8e21-93a4b6d7c801");

#[derive(Reflect, Debug, PartialEq)]
enum Stance {
    Idle,
    Aim(Vec2),
    Follow { leader: Entity },
}

#[derive(Component, Reflect, Debug, PartialEq)]
struct Squad {
    stances: Vec<Stance>,
    scores: std::collections::BTreeMap<u8, (bool, String)>,
    choice: Option<Option<u8>>,
}

fn squad(leader: Entity) -> Squad {
    let stances = vec![Stance::Idle, Stance::Aim(Vec2::Y), Stance::Follow { leader }];
    Squad { stances, scores: [(3, (true, "won".into()))].into(), choice: Some(None) }
}

fn types(app: &mut App) {
    app.record_visuals().record_reflected::<Squad>("squad");
}

fn texture() -> Image {
    Image { sampler: ImageSampler::nearest(), ..image(2, 200) }
}

fn layout() -> TextureAtlasLayout {
    TextureAtlasLayout::from_grid(UVec2::splat(8), 2, 1, None, None)
}

fn label() -> impl Bundle {
    (Text::new("Score"), TextFont::from_font_size(30.0), Node { left: px(5), ..default() }, ImageNode::new(LOGO))
}

/// Records the match that the golden demo holds.
fn record() -> Vec<u8> {
    let mut server = Server::new(types);
    let (sheet, atlas) = (server.load("sheet.png#idle"), TextureAtlas { layout: server.add(layout()), index: 1 });
    let hero = server.spawn((Name::new("hero"), Sprite::from_atlas_image(sheet, atlas)));
    server.spawn((Name::new("label"), label(), squad(hero)));
    let (mesh, texture) = (server.add::<Mesh>(Triangle3d::default()), server.add::<Image>(texture()));
    let lit = server.add::<StandardMaterial>(StandardMaterial { cull_mode: Some(Face::Front), ..texture.into() });
    let flat = server.add::<ColorMaterial>(Color::BLACK);
    let shape = server.spawn((Name::new("shape"), Mesh3d(mesh), MeshMaterial3d(lit), MeshMaterial2d(flat.clone())));
    server.idle(3);
    server
        .tick(move |world| world.resource_mut::<Assets<ColorMaterial>>().get_mut(&flat).unwrap().color = Color::WHITE);
    server.idle(8);
    server.tick(move |world| _ = world.despawn(shape));
    server.idle(4);
    server.bytes()
}

fn named<'a>(viewer: &'a Viewer, name: &str) -> EntityRef<'a> {
    viewer.0.world().iter_entities().find(|entity| entity.get::<Name>().is_some_and(|it| it.as_str() == name)).unwrap()
}

/// Fields that the demo leaves out are checked too, so that a changed default in a later Bevy is noticed.
fn check(demo: Demo) {
    let mut viewer = Viewer::new(types, demo);
    for (tick, color) in [(0, Color::BLACK), (3, Color::WHITE), (11, Color::WHITE), (2, Color::BLACK)] {
        viewer.seek(tick);
        let [hero, label, shape] = ["hero", "label", "shape"].map(|name| named(&viewer, name));
        let sprite = hero.get::<Sprite>().unwrap();
        let atlas = sprite.texture_atlas.as_ref().unwrap();
        assert_eq!((sprite.image.path().unwrap().to_string(), sprite.color), ("sheet.png#idle".into(), Color::WHITE));
        assert_eq!((viewer.asset(&atlas.layout), atlas.index), (Some(&layout()), 1));
        assert_eq!((label.get(), label.get()), (Some(&squad(hero.id())), Some(&Text::new("Score"))));
        let (node, font) = (label.get::<Node>().unwrap(), label.get::<TextFont>().unwrap());
        assert_eq!((node.left, node.width, node.flex_shrink), (px(5), Val::Auto, 1.0));
        assert_eq!((font.font_size, font.weight), (FontSize::Px(30.0), FontWeight(400)));
        assert_eq!(label.get::<ImageNode>().unwrap().image, LOGO);
        assert_eq!(viewer.asset(&shape.get::<Mesh3d>().unwrap().0), Some(&Triangle3d::default().into()));
        let lit = viewer.asset(&shape.get::<MeshMaterial3d<StandardMaterial>>().unwrap().0).unwrap();
        assert_eq!((lit.cull_mode, lit.perceptual_roughness, lit.metallic), (Some(Face::Front), 0.5, 0.0));
        assert_eq!(viewer.asset(lit.base_color_texture.as_ref().unwrap()), Some(&texture()));
        assert_eq!(viewer.asset(&shape.get::<MeshMaterial2d<ColorMaterial>>().unwrap().0).unwrap().color, color);
    }
    viewer.play_to(16);
    assert_eq!((viewer.count::<Mesh>(), viewer.warnings()), (0, &[][..]));
}

#[test]
fn the_golden_demo_plays_as_a_new_recording_of_its_match_does() {
    check(Demo::from_source(record()).unwrap());
    let path = tickreel_suite::golden::path("../v2/visuals/visuals.reel");
    check(Demo::open_file(path).unwrap());
}
