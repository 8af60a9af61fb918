//! Assets that are recorded by their path, which does not say everything about them.

use std::path::{Path, PathBuf};

use bevy::{
    asset::{
        AssetLoader, LoadContext,
        io::{Reader, embedded::EmbeddedAssetRegistry},
    },
    prelude::*,
};
use tickreel_suite::wait_until;

use crate::apps::{Server, assert_one, lines, visuals, warnings};

const PATH: &str = "embedded://game/red.paint";

#[derive(TypePath)]
struct PaintLoader;

impl AssetLoader for PaintLoader {
    type Asset = ColorMaterial;
    type Settings = ();
    type Error = BevyError;

    async fn load(&self, _: &mut dyn Reader, _: &(), _: &mut LoadContext<'_>) -> Result<ColorMaterial> {
        Ok(default())
    }

    fn extensions(&self) -> &[&str] {
        &["paint"]
    }
}

fn server_with_paint() -> (Server, Handle<ColorMaterial>) {
    let mut server = Server::new(visuals);
    server.app.register_asset_loader(PaintLoader);
    let files = server.world().resource::<EmbeddedAssetRegistry>();
    files.insert_asset(PathBuf::new(), Path::new("game/red.paint"), b"");
    let paint = server.load(PATH);
    wait_until("the asset has loaded", || {
        server.idle(1);
        server.world().resource::<AssetServer>().is_loaded_with_dependencies(&paint)
    });
    (server, paint)
}

#[test]
fn a_change_to_a_loaded_asset_gets_a_warning_once_a_recorded_value_refers_to_it() {
    for is_spawned_first in [false, true] {
        let (mut server, paint) = server_with_paint();
        for spawns in [is_spawned_first, !is_spawned_first] {
            assert_eq!(warnings(&server.app), [""; 0]);
            if spawns {
                server.spawn(MeshMaterial2d(paint.clone()));
            } else {
                server.world().resource_mut::<Assets<ColorMaterial>>().get_mut(&paint).unwrap().color = Color::BLACK;
            }
            server.idle(2);
        }
        assert_one(warnings(&server.app), "has changed a recorded asset that it loaded");
    }
}

#[test]
fn loading_a_file_again_is_not_a_change() {
    let (mut server, paint) = server_with_paint();
    server.spawn(MeshMaterial2d(paint.clone()));
    server.world().resource::<AssetServer>().reload(PATH);
    wait_until("the asset has been replaced", || {
        server.idle(1);
        let events = server.world().resource::<Messages<AssetEvent<ColorMaterial>>>();
        events.iter_current_update_messages().any(|event| event.is_modified(&paint))
    });
    server.idle(2);
    assert_eq!(warnings(&server.app), [""; 0]);
}

#[test]
fn loader_settings_get_a_warning() {
    let mut server = Server::new(visuals);
    let image = server.world().resource::<AssetServer>().load_builder().with_settings(|_: &mut ()| {}).load("a.png");
    server.spawn(Sprite::from_image(image));
    server.idle(2);
    assert_one(warnings(&server.app), "loaded with settings");
}

#[test]
fn a_url_that_may_hold_a_secret_is_left_out() {
    // The app has no source for URLs, so nothing is fetched.
    for url in ["https://127.0.0.1/a.png?token=hush", "http://ann:hush@127.0.0.1/a.png"] {
        let mut server = Server::new(visuals);
        let image = server.load(url);
        server.spawn(Sprite::from_image(image));
        server.idle(2);
        assert_one(warnings(&server.app), "may be secret");
        let sprites = lines(&server.demo(), "bevy-sprite", true);
        assert!(matches!(&sprites[..], [only] if !only.contains("hush")), "{sprites:?}");
    }
}
