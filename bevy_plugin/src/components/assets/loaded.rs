//! Warns of what a path does not say about an asset: its loader's settings, and the game's changes to it.

use bevy::{
    asset::{UntypedAssetId, UntypedHandle},
    platform::collections::HashMap,
    prelude::*,
};

use super::{book::Book, types::Types, warn_later};

const HAS_SETTINGS: &str = "a recorded asset was loaded with settings, and the demo has only its path; have the viewer \
    load it with the same settings before it opens a demo, or put them in a .meta file";
const IS_EDITED: &str = "the game has changed a recorded asset that it loaded from a file, and the demo has only its \
    path; unless the viewer makes the same change, change a copy from `Assets::add`";

/// What is known of each loaded asset. The game may change an asset before or after a recorded value refers to it.
#[derive(Default)]
pub struct Loaded(HashMap<UntypedAssetId, Use>);

#[derive(Default)]
struct Use {
    is_recorded: bool,
    is_edited: bool,
}

/// Notes that a recorded value refers to a loaded asset.
pub fn note_recorded(world: &World, handle: &UntypedHandle) {
    if handle.meta_transform().is_some() {
        warn_later(world, HAS_SETTINGS.into());
    }
    // Events are read only for these types, and without them the note would never be dropped.
    if world.resource::<Types>().get(handle.type_id()).is_some() {
        note(world.resource(), handle.id(), |known| known.is_recorded = true);
    }
}

pub fn note_edits<A: Asset>(
    mut events: If<MessageReader<AssetEvent<A>>>,
    server: If<Res<AssetServer>>,
    book: Res<Book>,
) {
    let mut edited = Vec::new();
    let mut reloaded = Vec::new();
    for event in events.read() {
        match *event {
            // Bevy also reports a change when it loads a file again, as it does for each label that is asked for. The
            // asset is then still waiting for its dependencies, or is reported as loaded in the same frame.
            AssetEvent::Modified { id } if server.get_path(id).is_some() && server.is_loaded_with_dependencies(id) => {
                edited.push(id);
            }
            AssetEvent::LoadedWithDependencies { id } => reloaded.push(id),
            AssetEvent::Unused { id } => _ = book.lock().loaded.0.remove(&id.untyped()),
            _ => {}
        }
    }
    for id in edited.into_iter().filter(|id| !reloaded.contains(id)) {
        note(&book, id.untyped(), |known| known.is_edited = true);
    }
}

fn note(book: &Book, asset: UntypedAssetId, change: fn(&mut Use)) {
    let mut entries = book.lock();
    let known = entries.loaded.0.entry(asset).or_default();
    change(known);
    if known.is_recorded && known.is_edited {
        entries.warn(IS_EDITED.into());
    }
}
