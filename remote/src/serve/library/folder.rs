//! A served folder: its listing, and its files.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    fmt::Display,
    fs, io,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use tickreel_files as files;
use tickreel_player::{FileSource, Source};

use super::{Names, names::is_servable};
use crate::{
    layout,
    serve::{
        blocking,
        feed::{Identity, Original, Stamp},
        lock,
        plain_path::regular_file,
    },
};

/// A slow listing is reused for this many times as long as it took, which bounds the share of time spent on listing.
const WALK_SHARE: u32 = 10;
/// A listing that would be reused for less than this is not reused at all, so that in a small folder a new file shows at once.
const REUSE_MIN: Duration = Duration::from_millis(500);
/// With fewer demos than this, a listing that took a tenth of a second shows a busy machine rather than a large folder.
const FEW_DEMOS: usize = 100;
/// Takes the place of [`REUSE_MIN`] in a folder with [few demos](FEW_DEMOS).
const FEW_DEMOS_REUSE_MIN: Duration = Duration::from_secs(5);

pub struct ServedFolder {
    /// A canonical path.
    pub(super) root: PathBuf,
    /// The last listing, and the time until which it may be reused.
    walk: tokio::sync::Mutex<Option<(Names, Instant)>>,
    /// The last listing's warnings, which are not logged again.
    warnings: Mutex<BTreeSet<String>>,
}

impl ServedFolder {
    pub(super) fn new(root: PathBuf) -> Self {
        Self { root, walk: tokio::sync::Mutex::default(), warnings: Mutex::default() }
    }

    /// The regular file with this name. A path that goes through a symbolic link counts as not found.
    pub(super) fn resolve(&self, name: &str) -> io::Result<(PathBuf, Stamp)> {
        if !is_servable(name) {
            return Err(io::ErrorKind::NotFound.into());
        }
        let (path, found) = regular_file(&self.root, name)?;
        let stamp = Stamp::of(&path, &found)?;
        Ok((path, stamp))
    }

    pub(super) fn open(&self, name: &str) -> io::Result<ServedFile> {
        let (path, stamp) = self.resolve(name)?;
        Ok(ServedFile { file: FileSource::open(&path).map_err(io::Error::other)?, path, identity: stamp.identity })
    }

    pub(super) async fn names(&self) -> io::Result<Names> {
        let mut walk = self.walk.lock().await;
        if let Some((names, _)) = walk.as_ref().filter(|(_, until)| Instant::now() < *until) {
            return Ok(names.clone());
        }
        let (root, start) = (self.root.clone(), Instant::now());
        let (names, warnings) = blocking(move || names_in(&root)).await?;
        let names = Arc::new(names);
        let warned = std::mem::replace(&mut *lock(&self.warnings), warnings.clone());
        warnings.difference(&warned).for_each(|warning| tracing::warn!(target: "tickreel", "{warning}"));
        let reuse_min = if names.len() < FEW_DEMOS { FEW_DEMOS_REUSE_MIN } else { REUSE_MIN };
        let rest = Some(start.elapsed() * WALK_SHARE).filter(|rest| *rest > reuse_min).unwrap_or_default();
        Ok(walk.insert((names, Instant::now() + rest)).0.clone())
    }
}

/// The files that may be demos, and a warning for each place whose demos cannot be served.
fn names_in(root: &Path) -> io::Result<(BTreeMap<String, Stamp>, BTreeSet<String>)> {
    fs::read_dir(root)?;
    let stamped = |path: PathBuf| {
        let found = path.symlink_metadata().ok().filter(fs::Metadata::is_file)?;
        files::key_in(root, &path).filter(|name| is_servable(name)).zip(Stamp::of(&path, &found).ok())
    };
    // In what `push` wrote, the index has up to two folders for each demo.
    let is_index = |folder: &Path| layout::INDEX_FOLDERS.iter().any(|index| folder.ends_with(index));
    let warnings = RefCell::new(BTreeSet::new());
    let warn = |path: &Path, cause: &dyn Display| {
        warnings.borrow_mut().insert(format!("{}: its demos are not served: {cause}", path.display()));
    };
    let is_demo = |path: &Path| {
        // A host records through such a link, so its operator would expect the demos behind it to be served.
        if files::HOST_SUBFOLDERS.iter().any(|name| path.ends_with(name)) && path.is_dir() {
            warn(path, &"it is a symbolic link; mount the folder there, or serve the link's target");
        }
        files::has_extension(path, "reel")
    };
    let mut names = BTreeMap::new();
    for found in files::walk_except(root, is_index, is_demo) {
        match found {
            Ok(path) => names.extend(stamped(path)),
            // Retention deletes files while they are being listed.
            Err((_, cause)) if cause.kind() == io::ErrorKind::NotFound => {}
            Err((path, cause)) => warn(&path, &cause),
        }
    }
    Ok((names, warnings.into_inner()))
}

/// An open file of a served folder.
pub(super) struct ServedFile {
    file: FileSource,
    path: PathBuf,
    identity: Identity,
}

impl Source for ServedFile {
    fn size(&self) -> io::Result<u64> {
        self.file.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.file.read_at(offset, buffer)
    }

    fn may_grow(&self) -> io::Result<bool> {
        self.file.may_grow()
    }
}

impl Original for ServedFile {
    fn label(&self) -> String {
        self.path.display().to_string()
    }

    fn identity(&self) -> Identity {
        self.identity
    }

    fn stamp_at_name(&self) -> io::Result<Stamp> {
        Stamp::of(&self.path, &fs::symlink_metadata(&self.path)?)
    }

    fn can_be_overwritten(&self) -> bool {
        true
    }
}
