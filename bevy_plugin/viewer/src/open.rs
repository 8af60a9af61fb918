//! Opens what the user names on the command line, drops on the window or picks in the game's menu: a demo, an export, a
//! URL, evidence or a public key.

use std::path::{Path, PathBuf};

use bevy::{prelude::*, window::FileDragAndDrop};
use bevy_tickreel::{
    player::{Evidence, PartSource, PublicKey},
    prelude::*,
};
use tickreel_files::{has_extension, read_small};
use tickreel_review::export::Export;

use crate::{
    args::ViewerArgs,
    integrity::Integrity,
    presence::Presence,
    schedule::ViewerSystems,
    session::{Notice, Session, name_of},
    text::sentence,
    toast::Toast,
    url::{UrlOpener, is_url},
};

/// Opens a demo, an export, evidence or a public key as if it had been dropped on the window, or opens a demo's URL.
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
}

impl OpenDemo {
    /// Opens this file or URL. If that fails, the viewer says why.
    pub fn new(path_or_url: impl Into<PathBuf>) -> Self {
        Self { path: path_or_url.into(), urls: default() }
    }

    /// Shows the staff's token to the URL's server. The token of `--token-file` is for the command line's URL alone.
    #[cfg(feature = "urls")]
    #[must_use]
    pub fn with_token(self, token: bevy_tickreel::remote::Token) -> Self {
        Self { urls: token.into(), ..self }
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.add_observer(open)
        .add_systems(PostStartup, open_argument)
        .add_systems(Update, open_dropped.in_set(ViewerSystems::Input));
}

/// The kind of a file, judged by its content.
enum Content {
    Demo,
    Zip,
    Evidence(Box<Evidence>),
    PublicKey(PublicKey),
    /// The file's extension says evidence or key, but the content is neither. Holds the reason.
    Broken(String),
}

fn identify(path: &Path) -> Content {
    if path.is_file() && Export::is_zip(&PartSource::file(path)) {
        return Content::Zip;
    }
    // Reading a pipe would block the frame. Any other problem with the file is reported when it is opened as a demo.
    let Some(bytes) = path.is_file().then(|| read_small(path).ok()).flatten() else { return Content::Demo };
    let is = |extension: &str| has_extension(path, extension);
    match (Evidence::parse(&bytes), PublicKey::parse(&bytes)) {
        (Ok(evidence), _) => Content::Evidence(Box::new(evidence)),
        (_, Ok(key)) => Content::PublicKey(key),
        (Err(error), _) if is("json") => Content::Broken(error.to_string()),
        (_, Err(error)) if is("pub") || is("key") => Content::Broken(error.to_string()),
        _ => Content::Demo,
    }
}

/// The demo that the evidence names, looked for only in the evidence's own folder. The rest of the recorded path is the
/// server's, and could name any file on this machine.
fn demo_beside(evidence: &Evidence, evidence_path: &Path) -> Option<PathBuf> {
    let name = evidence.path()?.to_str()?.rsplit(['/', '\\', ':']).next()?;
    Some(evidence_path.with_file_name(name)).filter(|path| path.is_file())
}

fn open_file(
    In(path): In<PathBuf>,
    playback: Res<Playback>,
    mut session: ResMut<Session>,
    mut integrity: ResMut<Integrity>,
    mut toast: ResMut<Toast>,
    mut commands: Commands,
) {
    let has_demo = session.has_demo(&playback);
    let notice = match identify(&path) {
        Content::Demo => return session.open(path, &mut commands),
        Content::Zip => return session.open_export(path, &mut commands),
        Content::Evidence(evidence) => {
            let demo = demo_beside(&evidence, &path).filter(|_| !has_demo);
            integrity.change_trust(|trusted| trusted.evidence = Some(*evidence));
            if let Some(demo) = demo {
                return session.open(demo, &mut commands);
            }
            let next =
                if has_demo { "The badge shows whether the demo matches it." } else { "Now drop its demo here." };
            Notice::next_step("Evidence loaded", next)
        }
        Content::PublicKey(key) => {
            integrity.change_trust(|trusted| trusted.public_keys.push((key, name_of(&path).into())));
            let next = if has_demo { "The badge shows whether it signed the demo." } else { "Now drop a demo here." };
            Notice::next_step("Public key loaded", next)
        }
        Content::Broken(cause) => Notice::problem(format!("Cannot use {}", name_of(&path)), sentence(&cause)),
    };
    session.tell(notice, &playback, &mut toast);
}

fn open_argument(args: Res<ViewerArgs>, mut session: ResMut<Session>, mut commands: Commands) {
    session.starting = true;
    session.one_file = args.one_file;
    if let Some(path) = args.file.clone() {
        commands.trigger(OpenDemo { path, urls: args.urls.clone() });
    }
}

fn open(
    open: On<OpenDemo>,
    playback: Res<Playback>,
    mut session: ResMut<Session>,
    mut toast: ResMut<Toast>,
    mut commands: Commands,
) {
    match open.path.to_str().filter(|text| is_url(text)).map(|url| open.urls.open(url)) {
        None => commands.run_system_cached_with(open_file, open.path.clone()),
        Some(Ok(part)) => session.open_source(part, &mut commands),
        Some(Err(error)) => {
            let notice = Notice::problem("Cannot open that address", sentence(&error.to_string()));
            session.tell(notice, &playback, &mut toast);
        }
    }
}

fn open_dropped(mut drops: MessageReader<FileDragAndDrop>, presence: Res<Presence>, mut commands: Commands) {
    for drop in drops.read() {
        // A game that is being played may take dropped files of its own, and trying one as a demo would interrupt it.
        if let FileDragAndDrop::DroppedFile { path_buf, .. } = drop
            && (!presence.is_absent() || is_meant_for_viewer(path_buf))
        {
            commands.run_system_cached_with(open_file, path_buf.clone());
        }
    }
}

fn is_meant_for_viewer(path: &Path) -> bool {
    has_extension(path, "reel") || matches!(identify(path), Content::Zip | Content::Evidence(_) | Content::PublicKey(_))
}
