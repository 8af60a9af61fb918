//! Opens files by their paths.

use std::path::{Path, PathBuf};

use bevy::{prelude::*, window::FileDragAndDrop};
use bevy_tickreel::{
    player::{Evidence, PartSource},
    prelude::*,
};
use tickreel_files::read_small;
use tickreel_review::export::Export;

use super::content::{Check, Content};
use crate::{
    args::ViewerArgs,
    bookmarks::{Bookmarks, OpenBookmarks, is_bookmarks_file},
    client::Offers,
    folder::{DemoList, OpenFolder, is_empty_folder},
    integrity::Integrity,
    presence::Presence,
    schedule::ViewerSystems,
    session::{Notice, Session, name_of},
    toast::Toast,
};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(Update, open_dropped.in_set(ViewerSystems::Input));
}

fn identify(path: &Path) -> Content {
    // Reading a pipe would block the frame. Any other problem with the file is reported when it is opened as a demo.
    if !path.is_file() {
        return Content::Demo;
    }
    if Export::is_zip(&PartSource::file(path)) {
        return Content::Zip;
    }
    read_small(path).map_or(Content::Demo, |bytes| Content::of(path, &bytes))
}

/// The demo that the evidence names, looked for only in the evidence's own folder. The rest of the recorded path is the
/// server's, and could name any file on this machine.
fn demo_beside(evidence: &Evidence, evidence_path: &Path) -> Option<PathBuf> {
    let name = evidence.path()?.to_str()?.rsplit(['/', '\\', ':']).next()?;
    Some(evidence_path.with_file_name(name)).filter(|path| path.is_file())
}

pub(super) fn open_file(
    In(path): In<PathBuf>,
    playback: Res<Playback>,
    (args, list, bookmarks): (Res<ViewerArgs>, Option<Res<DemoList>>, Option<Res<Bookmarks>>),
    mut session: ResMut<Session>,
    mut integrity: ResMut<Integrity>,
    mut toast: ResMut<Toast>,
    mut commands: Commands,
) {
    // A script that asks for pictures must get an error, since nobody is there to pick a demo.
    if list.is_some() && args.output.is_none() && path.is_dir() {
        return commands.trigger(OpenFolder(path));
    }
    if bookmarks.is_some() && is_bookmarks_file(&path) {
        return commands.trigger(OpenBookmarks(path));
    }
    let check = match identify(&path) {
        Content::Demo => return session.open(path, &mut commands),
        Content::Client => return commands.run_system_cached_with(Offers::give, PartSource::file(path)),
        Content::Zip => return session.open_export(PartSource::open(&path), path, &mut commands),
        Content::Check(check) => check,
    };
    let has_demo = session.has_demo(&playback);
    let demo = match &check {
        Check::Evidence(evidence) if !has_demo => demo_beside(evidence, &path),
        _ => None,
    };
    let notice = check.apply(&path, has_demo, &mut integrity);
    match demo {
        Some(demo) => session.open(demo, &mut commands),
        None => session.tell(notice, &playback, &mut toast),
    }
}

fn open_dropped(mut drops: MessageReader<FileDragAndDrop>, presence: Res<Presence>, mut commands: Commands) {
    for drop in drops.read() {
        if let FileDragAndDrop::DroppedFile { path_buf, .. } = drop
            && (!presence.is_absent() || identify(path_buf).is_meant_for_viewer(path_buf))
        {
            match is_empty_folder(path_buf) {
                true => commands.run_system_cached_with(refuse_empty_folder, path_buf.clone()),
                false => commands.run_system_cached_with(open_file, path_buf.clone()),
            }
        }
    }
}

/// Dropping an empty folder is a mistake, so it does not replace the folder whose demos are listed.
fn refuse_empty_folder(
    In(path): In<PathBuf>,
    playback: Res<Playback>,
    mut session: ResMut<Session>,
    mut toast: ResMut<Toast>,
) {
    let notice = Notice::problem(format!("Cannot open {}", name_of(&path)), "The folder is empty.");
    session.tell(notice, &playback, &mut toast);
}
