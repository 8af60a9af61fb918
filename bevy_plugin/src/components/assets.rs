//! Handles in reflected values, and the assets behind them.
//!
//! A handle to a loaded asset is stored as its path. An asset that the game made at run time has no path, so it gets an
//! id, and its value goes into one table that all types of assets share. `book` keeps that table on the server, and
//! `shelf` keeps the assets that playback has made from it.

mod book;
#[cfg(feature = "visuals")]
mod built_in;
#[cfg(feature = "visuals")]
mod image;
mod link;
mod loaded;
#[cfg(feature = "visuals")]
mod mesh;
mod record;
mod shelf;
mod types;

use std::any::TypeId;

use bevy::{
    asset::{AssetPath, UntypedHandle, uuid::Uuid},
    prelude::*,
};
pub(super) use record::{put_parts, record_changes};
pub(super) use types::add_type;

use self::{book::Book, link::Link, shelf::Shelf, types::Types};
use super::{
    stage::{self, Role},
    wire::{Decoded, write_value},
};
use crate::{RecordChannel, RecordSystems, warning::warn_once};

/// The table's public channel. Each other audience has one of its own.
pub(super) const CHANNEL: RecordChannel = RecordChannel::msgpack("bevy-assets").with_schema("tickreel.bevy.assets/1");

/// The most bytes of one stored asset. With its id, it still fits in a record of the recorder's default size.
const ASSET_BYTES_MAX: usize = (1 << 20) - 64;
/// The most bytes of all stored assets that are in use, which every keyframe holds. It is half of the recorder's default
/// queue.
const TOTAL_BYTES_MAX: usize = 8 << 20;
/// What an asset counts against the total beside its bytes, so that the total also limits their number.
const ENTRY_BYTES: usize = 128;

/// Sets up the table of assets, unless that has been done.
pub(super) fn add(app: &mut App) {
    if app.world().contains_resource::<Book>() {
        return;
    }
    app.init_resource::<Book>().init_resource::<Shelf>().init_resource::<Types>();
    stage::add(app.world_mut(), CHANNEL, Role::Table(Box::new(shelf::show)));
    app.add_systems(Last, give_warnings.after(RecordSystems::Report).ambiguous_with_all());
    #[cfg(feature = "visuals")]
    built_in::add(app);
}

fn give_warnings(book: Res<Book>, mut commands: Commands) {
    for text in std::mem::take(&mut book.lock().warnings) {
        commands.queue(move |world: &mut World| warn_once(world, text));
    }
}

/// Gives a warning at the end of the frame, for code that cannot change the world.
pub(super) fn warn_later(world: &World, text: String) {
    world.resource::<Book>().lock().warn(text);
}

/// Writes a handle on the server. An asset without a path is recorded by the end of the tick.
pub(super) fn write_handle(
    world: &World,
    handle: &UntypedHandle,
    type_path: &str,
    audience: &'static str,
    out: &mut Vec<u8>,
) -> Result<(), String> {
    let link = match (handle, handle.path()) {
        (UntypedHandle::Uuid { uuid, .. }, _) => uuid_link(*uuid),
        (_, Some(path)) => path_link(world, handle, path),
        (_, None) => pathless_link(world, handle, type_path, audience),
    };
    write_value(&link, out)
}

fn uuid_link(uuid: Uuid) -> Link<'static> {
    if uuid == AssetId::<()>::DEFAULT_UUID { Link::Default } else { Link::Uuid(uuid.to_string().into()) }
}

fn path_link(world: &World, handle: &UntypedHandle, path: &AssetPath) -> Link<'static> {
    if link::may_hold_secret(path) {
        let text =
            "a recorded handle's URL has a user name or a query, which may be secret, so it is left out of the demo";
        warn_later(world, text.into());
        return Link::Default;
    }
    loaded::note_recorded(world, handle);
    if !link::is_inside_game(path) {
        // The path is not named, since a URL may hold a secret.
        let text = "a recorded handle's path is outside the game's assets, so the asset will play only in a viewer that \
                    has loaded it itself";
        warn_later(world, text.into());
    }
    Link::Path(link::path_text(path).into())
}

fn pathless_link(world: &World, handle: &UntypedHandle, type_path: &str, audience: &'static str) -> Link<'static> {
    let book = world.resource::<Book>();
    if let Some(id) = book.lock().find(handle.id(), audience) {
        return Link::Made(id);
    }
    // `Assets::get_strong_handle` gives a handle without a path, even to an asset that was loaded.
    if let Some(path) = world.get_resource::<AssetServer>().and_then(|server| server.get_path(handle.id())) {
        return path_link(world, handle, &path);
    }
    if world.resource::<Types>().get(handle.type_id()).is_some() {
        return Link::Made(book.lock().add(handle, audience));
    }
    let text = format!(
        "an asset behind a {type_path} has no path and is left out of the demo; register its type with record_asset"
    );
    warn_later(world, text);
    Link::Default
}

/// Writes a handle in the viewer as the demo has it.
pub(super) fn write_played_handle(world: &World, handle: &UntypedHandle, out: &mut Vec<u8>) -> Result<(), String> {
    let link = match (handle, handle.path()) {
        (UntypedHandle::Uuid { uuid, .. }, _) => uuid_link(*uuid),
        (_, Some(path)) => Link::Path(link::path_text(path).into()),
        (_, None) => Link::Made(world.resource::<Shelf>().id_of(handle.id()).ok_or("the asset is not the demo's")?),
    };
    write_value(&link, out)
}

/// Reads a handle to an asset of the type `asset`. It is the default handle if the viewer cannot have that asset.
pub(super) fn read_handle(world: &mut World, bytes: &[u8], asset: TypeId, handle: TypeId) -> Decoded<UntypedHandle> {
    let link = tickreel_player::from_msgpack(bytes).map_err(|error| format!("a value is not a handle: {error}"))?;
    let found = match link {
        Link::Default => None,
        Link::Uuid(text) => {
            let uuid = Uuid::try_parse(&text).map_err(|_| "a handle has no valid UUID")?;
            Some(UntypedHandle::Uuid { type_id: asset, uuid })
        }
        Link::Path(text) => load(world, &link::parse_path(&text)?, asset, handle),
        Link::Made(id) => shelf::handle(world, id, asset),
    };
    Ok(found.unwrap_or(UntypedHandle::default_for_type(asset)))
}

fn load(world: &World, path: &AssetPath, asset: TypeId, handle: TypeId) -> Option<UntypedHandle> {
    let server = world.get_resource::<AssetServer>()?;
    if !link::is_inside_game(path) {
        let loaded = server.get_handles_untyped(path).into_iter().find(|loaded| loaded.type_id() == asset);
        if loaded.is_none() {
            warn_later(world, "the demo asks for an asset outside the game's assets, which is not loaded".into());
        }
        return loaded;
    }
    // Loading panics unless `init_asset` was called for the type, which also registers the handle's type.
    let is_initialised = match world.resource::<Types>().get(asset) {
        Some(known) => known.is_initialised(world),
        None => world.get_resource::<AppTypeRegistry>().is_some_and(|registry| registry.read().contains(handle)),
    };
    is_initialised.then(|| server.load_builder().load_erased(asset, path))
}
