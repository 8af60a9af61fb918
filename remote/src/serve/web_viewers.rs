//! Games' own web viewers, which an operator gives the server as folders of static files.
//!
//! A viewer is someone else's code on the desk's address. All its files are served in a sandbox ([`files`]), which
//! gives it an origin of its own and no cookies. The browser then treats it as any other site, so what it reads must
//! be open to every origin. Each such address therefore holds something that other sites do not know: the viewer's
//! [`Folder::id`] for its own files, and the recording's id for a demo.

pub(super) mod files;
pub(super) mod page;

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use tickreel_format::signing::Hasher;

use super::plain_path::{is_plain, regular_file};
use crate::{Error, ErrorKind};

const INDEX: &str = "index.html";

/// A viewer as the operator gave it.
#[derive(Clone, Debug)]
pub(super) struct Given {
    /// `None` for the viewer of every game that has none of its own.
    pub game: Option<String>,
    pub dir: PathBuf,
}

pub(super) struct WebViewers(Vec<Folder>);

/// One viewer's files.
#[derive(Clone)]
pub(super) struct Folder {
    /// The game's name, [folded](fold).
    game: Option<String>,
    /// A canonical path.
    root: PathBuf,
    /// A hash of the files at the server's start. It is in their URLs, so a new build gets past every cache.
    id: String,
}

impl WebViewers {
    pub fn open(given: &[Given]) -> Result<Self, Error> {
        let mut folders: Vec<Folder> = Vec::new();
        for viewer in given {
            let folder = Folder::open(viewer)?;
            if folders.iter().any(|other| other.game == folder.game) {
                return Err(Error::config(match &viewer.game {
                    Some(game) => format!("there are two web viewers for the game {game}"),
                    None => "there are two web viewers for all games; say which game each is for".into(),
                }));
            }
            folders.push(folder);
        }
        Ok(Self(folders))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Fails if a viewer's folder, all of which is public, holds this file or folder. `what` names it for the error.
    pub fn check_none_holds(&self, private: &Path, what: &str) -> Result<(), Error> {
        // What does not exist, such as a pipe's path after it has been read, cannot be served.
        let Ok(private) = private.canonicalize() else { return Ok(()) };
        let Some(folder) = self.0.iter().find(|folder| private.starts_with(&folder.root)) else { return Ok(()) };
        let cause = format!("everyone can read a web viewer's folder, and this one holds {what}; keep them apart");
        Err(Error::config(cause).context(folder.root.display()).at(&folder.root))
    }

    /// The viewer for the demos whose header names this game.
    pub fn for_game(&self, game: &str) -> Option<&Folder> {
        let find = |game: Option<String>| self.0.iter().find(|folder| folder.game == game);
        find(Some(fold(game))).or_else(|| find(None))
    }

    fn with_id(&self, id: &str) -> Option<&Folder> {
        self.0.iter().find(|folder| folder.id == id)
    }
}

impl Folder {
    fn open(Given { game, dir }: &Given) -> Result<Self, Error> {
        let refuse = |cause: &str| Err(Error::config(cause).context(dir.display()).at(dir));
        let game = game.as_deref().map(fold);
        if game.as_deref() == Some("") {
            return refuse("the name of this web viewer's game is empty");
        }
        if dir.is_file() {
            return refuse("a web viewer is a folder; give the one that holds its index.html");
        }
        let root = fs::read_dir(dir).and_then(|_| dir.canonicalize());
        let root = root.map_err(|error| Error::unreadable_folder(dir, error))?;
        if regular_file(&root, INDEX).is_err() {
            return refuse(if root.join(INDEX).is_symlink() {
                "this web viewer's index.html is a symbolic link, and none is followed; copy the file there"
            } else {
                "this folder has no index.html, so it is no web viewer"
            });
        }
        let id = hash_files(&root).map_err(|(path, error)| {
            Error::caused_by(ErrorKind::Config, error).context("cannot read it").context(path.display()).at(path)
        })?;
        Ok(Self { game, root, id })
    }

    /// Where the viewer's page is, from the site's root.
    fn index_path(&self) -> String {
        format!("viewers/{}/{INDEX}", self.id)
    }
}

/// A hash of each file's name, size and first 64 KiB, which takes no longer for a large game than for a small one.
fn hash_files(root: &Path) -> Result<String, (PathBuf, io::Error)> {
    let mut hasher = Hasher::new("web viewer");
    for found in tickreel_files::walk(root, |_| true) {
        let path = found?;
        let Some(name) = tickreel_files::key_in(root, &path).filter(|name| is_plain(name)) else { continue };
        let Ok((_, file)) = regular_file(root, &name) else {
            tracing::warn!(target: "tickreel", "{}: it is not served, since it is a symbolic link", path.display());
            continue;
        };
        let start = tickreel_files::read_small(&path).map_err(|error| (path, error))?;
        hasher = hasher.part(name.as_bytes()).number(file.len()).part(&start);
    }
    Ok(hasher.finish().to_string()[..32].into())
}

/// A game's name in the form in which names are compared.
fn fold(game: &str) -> String {
    game.trim().to_lowercase()
}
