//! Demos that someone has crafted.

use bevy::{mesh::Indices, prelude::*};
use bevy_tickreel::{player::Demo, prelude::*};
use serde_json::{Value, json};
use tickreel_suite::mix;

use crate::apps::{Server, Viewer, app, assert_one, bare_app, image, visuals, warnings};

/// A demo with one entity, and on its first tick one record that sets `value`: for the entity, or for asset 0.
fn crafted(name: &'static str, value: &[u8]) -> (Demo, Entity) {
    let mut server = Server::in_app(bare_app(), visuals);
    let entity = server.spawn(());
    let (id, schema) = if name == "bevy-assets" {
        (0, "tickreel.bevy.assets/1")
    } else {
        (entity.to_bits(), "tickreel.bevy.component/1")
    };
    let record = [&[0x81][..], &pack(&json!(id)), value].concat();
    server.tick(move |world| {
        world.resource_mut::<Recording>().record(RecordChannel::msgpack(name).with_schema(schema), record);
    });
    (server.demo(), entity)
}

fn pack(value: &Value) -> Vec<u8> {
    rmp_serde::to_vec(value).unwrap()
}

#[test]
fn a_path_cannot_leave_the_games_assets() {
    let outside = [
        "../secret.png",
        "a/../../secret.png",
        "a\\..\\..\\secret.png",
        "/secret.png",
        "\\\\secret.png",
        "C:secret.png",
        "%2E%2e/secret.png",
        "other://secret.png",
        "http://127.0.0.1/secret.png",
        "embedded://../secret.png",
        "",
    ];
    for path in outside {
        let (demo, entity) = crafted("bevy-sprite", &pack(&json!({"image": {"Path": path}})));
        let viewer = Viewer::new(visuals, demo);
        assert_eq!(viewer.get::<Sprite>(entity).image, Handle::default(), "{path}");
        assert_one(viewer.warnings(), "outside the game's assets");
    }
    let (demo, _) = crafted("bevy-sprite", &pack(&json!({"image": {"Path": "a#b://c"}})));
    assert_one(Viewer::new(visuals, demo).warnings(), "no valid asset path");
}

#[test]
fn an_asset_from_another_source_plays_if_the_viewer_has_loaded_it() {
    let mut server = Server::new(visuals);
    let skin = server.load("mods://skin.png");
    let entity = server.spawn(Sprite::from_image(skin));
    server.idle(1);
    assert_one(warnings(&server.app), "will play only in a viewer that has loaded it");
    let app = app();
    let skin: Handle<Image> = app.world().resource::<AssetServer>().load("mods://skin.png");
    assert_eq!(Viewer::in_app(app, visuals, server.demo()).get::<Sprite>(entity).image, skin);
}

#[test]
fn a_path_does_not_panic_a_viewer_without_that_type_of_asset() {
    let (demo, entity) = crafted("bevy-text-font", &pack(&json!({"font": {"Handle": {"Path": "a.ttf"}}})));
    let mut app = bare_app();
    app.add_plugins(AssetPlugin::default());
    assert_eq!(Viewer::in_app(app, visuals, demo).get::<TextFont>(entity), &TextFont::default());
}

#[test]
fn a_mesh_whose_parts_disagree_is_refused() {
    let corners = json!({"Float32x3": [[0, 0, 0], [1, 0, 0], [0, 1, 0]]});
    let mesh = |attributes: Value, indices: Value| {
        let mesh = json!({"mesh": {"topology": "triangle-list", "attributes": attributes, "indices": indices}});
        Viewer::new(visuals, crafted("bevy-assets", &pack(&mesh)).0)
    };
    assert_eq!(mesh(json!([[0, corners]]), json!({"U16": [0, 1, 2]})).count::<Mesh>(), 1);
    for (attributes, indices, cause) in [
        (json!([[0, corners]]), json!({"U16": [0, 1, 3]}), "an index is past its last vertex"),
        (json!([[0, corners], [2, {"Float32x2": [[0, 0]]}]]), json!(null), "differ in length"),
        (json!([[0, corners], [2, corners]]), json!(null), "cannot have the format Float32x3"),
        (json!([[0, corners], [99, {"Uint8": [1, 2, 3]}]]), json!(null), "cannot have the format Uint8"),
        (json!([[0, corners], [0, corners]]), json!(null), "out of order"),
        (json!([[0, corners], [7, corners]]), json!(null), "skinned"),
        (json!([[1, corners]]), json!(null), "no 3D positions"),
        (json!([[0, {"Float32x3": []}]]), json!(null), "empty"),
        (json!([[0, {"Float32x3": [[1e300, 0, 0]]}]]), json!(null), "not finite"),
    ] {
        let mut viewer = mesh(attributes, indices);
        assert_one(viewer.warnings(), cause);
        assert_eq!(viewer.count::<Mesh>(), 0);
    }
}

#[test]
fn the_server_warns_of_a_mesh_that_the_viewer_would_refuse() {
    let mut server = Server::new(visuals);
    let mesh = server.add(Mesh::from(Rectangle::default()).with_inserted_indices(Indices::U16(vec![9; 3])));
    server.spawn(Mesh2d(mesh));
    server.idle(1);
    assert_one(warnings(&server.app), "an index is past its last vertex");
}

#[test]
fn an_image_that_a_device_would_refuse_is_refused() {
    let image = |key: &str, value: Value| {
        let mut image = json!({"width": 2, "height": 1, "format": "rgba8unorm", "mip_levels": 1, "sampler": "Default", "data": "8 bytes."});
        image[key] = value;
        Viewer::new(visuals, crafted("bevy-assets", &pack(&json!({"image": image}))).0)
    };
    assert_eq!(image("width", json!(2)).count::<Image>(), 1);
    let sampler = bevy::image::ImageSamplerDescriptor { anisotropy_clamp: 0, ..default() };
    for (key, value, cause) in [
        ("height", json!(2), "does not fit its size"),
        ("mip_levels", json!(2), "does not fit its size"),
        ("mip_levels", json!(40), "40 mip levels"),
        ("width", json!(0), "1 to 8192"),
        ("height", json!(u32::MAX), "1 to 8192"),
        ("format", json!("rgba8uint"), "its format"),
        ("format", json!("depth32float"), "its format"),
        ("format", json!("bc1-rgba-unorm"), "its format"),
        ("sampler", json!({"Descriptor": sampler}), "its sampler"),
    ] {
        let mut viewer = image(key, value);
        assert_one(viewer.warnings(), cause);
        assert_eq!(viewer.count::<Image>(), 0);
    }
}

#[test]
fn a_small_value_that_would_have_bevy_allocate_without_bound_is_refused() {
    let tiled = json!({"Tiled": {"tile_x": true, "tile_y": true, "stretch_value": 1}});
    let track = json!({"min_sizing_function": "Auto", "max_sizing_function": "Auto"});
    let swapped = json!({"size": [1, 1], "textures": [{"min": [5, 5], "max": [0, 0]}]});
    for (name, value, cause) in [
        ("bevy-text-font", json!({"font_size": {"Px": 1e9}}), "a font is larger"),
        ("bevy-sprite", json!({"custom_size": [1e9, 1e9], "image_mode": tiled}), "a tiled sprite is larger"),
        ("bevy-node", json!({"grid_row": {"start": -30_000}}), "a grid has more"),
        (
            "bevy-node",
            json!({"grid_template_rows": [{"repetition": {"Count": 9999}, "tracks": [track]}]}),
            "a grid has",
        ),
        ("bevy-shadow-cascades", json!({"bounds": []}), "shadow cascades"),
        ("bevy-assets", json!({"atlas-layout": swapped}), "a negative size"),
        ("bevy-assets", json!({"shader": 1}), "no type of asset is registered as shader"),
    ] {
        assert_one(Viewer::new(visuals, crafted(name, &pack(&value)).0).warnings(), cause);
    }
}

#[test]
fn deep_nesting_and_false_lengths_are_refused() {
    #[derive(Component, Reflect)]
    #[reflect(no_field_bounds)]
    struct Tree(Vec<Tree>);
    let types = |app: &mut App| _ = app.record_visuals().record_reflected::<Tree>("tree");
    let nested = |depth| [vec![0x91; depth], vec![0x90]].concat();
    assert_eq!(Viewer::new(types, crafted("tree", &nested(120)).0).warnings(), [""; 0]);
    for value in [nested(100_000), vec![0xdd, 0xff, 0xff, 0xff, 0xff]] {
        assert_one(Viewer::new(types, crafted("tree", &value).0).warnings(), "tree: ");
    }
}

#[test]
fn damaged_records_never_panic() {
    let mut server = Server::new(visuals);
    let (mesh, texture) = (server.add::<Mesh>(Triangle3d::default()), server.add::<Image>(image(1, 1)));
    let material = server.add::<StandardMaterial>(texture.clone());
    let node = Node { grid_template_rows: vec![GridTrack::px(1.0)], ..default() };
    server.spawn((Mesh3d(mesh), MeshMaterial3d(material), Sprite::from_image(texture), Text::new("a"), node));
    server.idle(1);
    let records: Vec<_> = server.demo().records().map(Result::unwrap).filter(|it| it.is_keyframe()).collect();

    let mut forger = Server::in_app(bare_app(), |_| {});
    for tick in 0..400 {
        let records = records.clone();
        forger.tick(move |world| {
            let mut recording = world.resource_mut::<Recording>();
            let recorder = recording.recorder_mut().unwrap();
            for (number, record) in records.iter().enumerate() {
                let (mut payload, roll) = (record.payload().to_vec(), mix(tick * 100 + number as u64));
                let at = (roll >> 8) as usize % payload.len();
                payload[at] = roll as u8;
                let channel = record.channel();
                let spec = bevy_tickreel::recorder::ChannelSpec::msgpack(channel.name());
                let id = recorder.channel(spec.with_schema(channel.schema().unwrap())).unwrap();
                recorder.record(id, if channel.name() == "entities" { record.payload() } else { &payload });
            }
        });
    }
    let mut viewer = Viewer::new(visuals, forger.demo());
    viewer.play_to(399);
    assert!(viewer.warnings().len() > 10, "{:?}", viewer.warnings());
}
