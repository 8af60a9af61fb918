//! Opens what the user names on the command line or in a link, drops on the window or picks in the game's menu: a demo,
//! an export, a URL, a client's recording, evidence or a public key.

pub(crate) mod content;
#[cfg(not(target_family = "wasm"))]
mod on_disk;

use std::path::{Path, PathBuf};

use bevy::prelude::*;
use bevy_tickreel::prelude::*;

use crate::{
    args::ViewerArgs,
    client::Offers,
    session::{Notice, Session},
    text::sentence,
    toast::Toast,
    url::UrlOpener,
    warnings::Warnings,
};

/// Opens a demo, an export, a client's recording, evidence or a public key as if it had been dropped on the window, or
/// opens a demo's URL.
///
/// Given a folder, it lists that folder's demos for the user to pick from.
///
/// A browser has no paths. There it always opens a demo's URL, which may be relative to the page's.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tickreel_viewer::OpenDemo;
/// fn watch_last_match(mut commands: Commands) {
///     commands.trigger(OpenDemo::new("replays/last.reel"));
/// }
/// ```
#[derive(Event, Clone, Debug)]
pub struct OpenDemo {
    path: PathBuf,
    urls: UrlOpener,
    is_client: bool,
}

impl OpenDemo {
    /// Opens this file or URL. If that fails, the viewer says why.
    pub fn new(path_or_url: impl Into<PathBuf>) -> Self {
        Self { path: path_or_url.into(), urls: default(), is_client: false }
    }

    /// Shows the client's recording in this file or at this URL beside the open match, and refuses anything else.
    ///
    /// [`new`](Self::new) does the same for a file, but takes a URL for a match and closes the open one.
    pub fn client(path_or_url: impl Into<PathBuf>) -> Self {
        Self { is_client: true, ..Self::new(path_or_url) }
    }

    /// Shows the staff's token to the URL's server. The token of `--token-file` is for the command line's URL alone.
    #[cfg(all(feature = "urls", not(target_family = "wasm")))]
    #[must_use]
    pub fn with_token(self, token: bevy_tickreel::remote::Token) -> Self {
        Self { urls: token.into(), ..self }
    }
}

/// Asks the browser to let the user choose files to open.
#[derive(Event)]
pub(crate) struct PickFiles;

pub(crate) fn plugin(app: &mut App) {
    app.add_observer(open).add_systems(PostStartup, open_argument);
    #[cfg(not(target_family = "wasm"))]
    app.add_plugins(on_disk::plugin);
}

fn open_argument(
    args: Res<ViewerArgs>,
    mut session: ResMut<Session>,
    mut warnings: ResMut<Warnings>,
    mut commands: Commands,
) {
    session.starting = true;
    session.one_file = args.one_file;
    for problem in args.link_problems.iter().flatten() {
        warn!("{problem}");
        warnings.add(problem);
    }
    if let Some(path) = args.file.clone() {
        commands.trigger(OpenDemo { urls: args.urls.clone(), ..OpenDemo::new(path) });
    }
    if let Some(path) = args.client.clone() {
        // The token is for the server of the match's URL, and must not go to another.
        let is_same_server = args.file.as_deref().is_some_and(|file| server_of(file) == server_of(&path));
        let urls = if is_same_server { args.urls.clone() } else { default() };
        commands.trigger(OpenDemo { urls, ..OpenDemo::client(path) });
    }
}

/// The scheme, host and port of a URL.
fn server_of(url: &Path) -> Vec<String> {
    url.to_string_lossy().split('/').take(3).map(String::from).collect()
}

fn open(
    open: On<OpenDemo>,
    args: Res<ViewerArgs>,
    playback: Res<Playback>,
    mut session: ResMut<Session>,
    mut toast: ResMut<Toast>,
    mut commands: Commands,
) {
    #[cfg(not(target_family = "wasm"))]
    if !open.path.to_str().is_some_and(crate::url::is_url) {
        return match open.is_client {
            true => commands.run_system_cached_with(Offers::give, bevy_tickreel::player::PartSource::file(&open.path)),
            false => commands.run_system_cached_with(on_disk::open_file, open.path.clone()),
        };
    }
    match open.urls.open(&open.path.to_string_lossy()) {
        Ok(part) if open.is_client => commands.run_system_cached_with(Offers::give, part),
        Ok(part) => session.open_source(part, &mut commands),
        Err(error) => {
            let notice = Notice::problem("Cannot open that address", sentence(&error.to_string()));
            if open.is_client && args.output.is_some() {
                session.notice = Some(notice);
            } else {
                session.tell(notice, &playback, &mut toast);
            }
        }
    }
}
