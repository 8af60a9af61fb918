//! Uploads a folder's demos, evidence, ledgers, journal and holds.

mod backlog;
mod journal;
mod ledger;
mod receipts;
mod upload;

use std::{
    collections::{HashMap, HashSet},
    fmt, fs, io,
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant, UNIX_EPOCH},
};

use tickreel_files as files;
use tickreel_format::Evidence;
use tickreel_host::Folder;
use tickreel_player::{Demo, FileSource, Source};

use self::{receipts::Receipts, upload::put};
use crate::{
    Error, ErrorKind,
    layout::{self, short_hash},
    location::Location,
    store::{Store, read_from},
};

/// The files that are pushed, in the order of uploading. Evidence goes before its clip, since retention deletes both
/// once the clip is uploaded. Ledgers go last, since they name demos.
const EXTENSIONS: [&str; 3] = ["json", "reel", "ledger"];
/// How long a file with a conflict is left alone, since comparing it again may download the whole object.
const CONFLICT_RETRY_TIME: Duration = Duration::from_secs(60);
/// After this many files in a row could not reach the store, the rest are left for the next call.
const OUTAGES_MAX: usize = 3;

/// Uploads a folder's sealed and crashed demos, its evidence and its ledgers, to S3 or to another folder. Of a host's
/// folder it also uploads the journal and the holds.
///
/// A pusher never replaces an object, reads back what it has uploaded, and may be killed at any moment. Many servers
/// can push to one URL.
///
/// ```no_run
/// let pusher = tickreel_remote::Pusher::new("replays", "s3://demos/eu")?;
/// pusher.hold()?;
/// pusher.push(|file| println!("{}: {:?}", file.path().display(), file.outcome()))?;
/// # Ok::<(), tickreel_remote::Error>(())
/// ```
pub struct Pusher {
    dir: PathBuf,
    store: Store,
    receipts: Mutex<Receipts>,
    /// The files that are skipped while they stay unchanged: each with its stamp and, after a conflict, the time of its
    /// next try.
    settled: Mutex<HashMap<PathBuf, (String, Option<Instant>)>>,
}

/// What has become of one file.
#[derive(Clone, Debug)]
pub struct Pushed {
    path: PathBuf,
    url: Option<String>,
    outcome: PushOutcome,
}

/// The outcome of pushing one file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PushOutcome {
    /// The file has been uploaded and read back.
    Uploaded,
    /// The same bytes were in the store already.
    Present,
    /// The file is still being written.
    Live,
    /// The file is named `*.reel`, and is no demo.
    NotADemo,
    /// The file is not in the store, and stays held.
    Failed(Error),
}

impl Pushed {
    /// The local file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The file's URL in the store, if it is there. For a ledger, that is the folder of its pieces.
    pub fn url(&self) -> Option<&str> {
        self.url.as_deref()
    }

    /// The outcome for this file.
    pub fn outcome(&self) -> &PushOutcome {
        &self.outcome
    }
}

/// An outcome, and the key of a file that is in the store.
type Placed = (PushOutcome, Option<String>);

impl Pusher {
    /// A pusher from `dir` and its subfolders to an `s3://` or `file://` URL, or to a plain path. Nothing is sent yet.
    pub fn new(dir: impl AsRef<Path>, url: &str) -> Result<Self, Error> {
        let dir = dir.as_ref();
        let whole = fs::read_dir(dir).and_then(|_| dir.canonicalize());
        let whole = whole.map_err(|error| Error::unreadable_folder(dir, error))?;
        let mut location = Location::of_store(url)?;
        if let Location::Folder(path) = &mut location {
            let unusable = |error| {
                Error::caused_by(ErrorKind::Config, error)
                    .context("cannot use this folder")
                    .context(path.display())
                    .at(&*path)
            };
            let absolute = std::path::absolute(&path).map_err(unusable)?;
            if absolute
                .ancestors()
                .find_map(|known| known.canonicalize().ok())
                .is_some_and(|known| known.starts_with(&whole))
            {
                return Err(Error::config("the destination is inside the folder that is pushed"));
            }
            *path = fs::create_dir_all(&path).and_then(|()| files::real_path(path)).map_err(unusable)?;
        }
        let receipts = Mutex::new(Receipts::new(dir, &short_hash(location.name().as_os_str().as_encoded_bytes())));
        Ok(Self { dir: dir.into(), store: Store::open(&location)?, receipts, settled: Mutex::default() })
    }

    /// Holds the demos in a host's folder against retention, until each has been pushed to this URL.
    ///
    /// This sends nothing, and may be called from another thread while [`push`](Self::push) waits for the store.
    pub fn hold(&self) -> Result<(), Error> {
        let demos = files::walk_with_host_links(&self.dir, |path| files::has_extension(path, "reel"));
        lock(&self.receipts).hold(demos.into_iter().flatten())
    }

    /// The name of the hold that [`hold`](Self::hold) puts on demos. Each URL has its own.
    pub fn hold_name(&self) -> String {
        lock(&self.receipts).hold.name().into()
    }

    /// Goes through the folder once, and tells `report` of each file. A file that an earlier call has dealt with for good
    /// is passed over while it stays as it is. A host's journal and holds are reported only if they fail.
    ///
    /// Once three files in a row could not reach the store, this fails and leaves the rest for the next call. Files
    /// that a working store refuses, such as those whose objects are archived, do not stop the others.
    pub fn push(&self, mut report: impl FnMut(&Pushed)) -> Result<(), Error> {
        let rank = |path: &Path| EXTENSIONS.iter().position(|extension| files::has_extension(path, extension));
        let mut found = files::walk_with_host_links(&self.dir, |path| rank(path).is_some());
        found.sort_by_key(|found| found.as_deref().ok().and_then(rank));
        // Holds go first, so that no demo is in the store without the holds that it had.
        found.splice(..0, journal::paths(&self.dir, found.iter().flatten()).into_iter().map(Ok));
        let all: HashSet<_> = found.iter().flatten().cloned().collect();
        lock(&self.settled).retain(|path, _| all.contains(path));
        if found.iter().all(Result::is_ok) {
            lock(&self.receipts).keep_only(&all);
        }
        self.store.start_pass();
        let mut outages = 0;
        for found in found {
            let (path, placed) = match found {
                Ok(path) => (path.clone(), self.push_unless_settled(&path)),
                Err((path, error)) => (path, Err(unreadable(error))),
            };
            let Some((outcome, key)) =
                placed.unwrap_or_else(|error| Some((PushOutcome::Failed(error.at(&path)), None)))
            else {
                continue;
            };
            outages = match &outcome {
                PushOutcome::Failed(error) if error.kind() == ErrorKind::Remote => outages + 1,
                _ if key.is_some() => 0,
                _ => outages,
            };
            // A store that refuses some objects, such as archived ones, may well take the rest. If it still gives a
            // listing, then it is up and the credentials are good.
            if outages == OUTAGES_MAX && is_refusal(&outcome) && self.store.has(layout::INDEX).is_ok() {
                outages = 0;
            }
            report(&Pushed {
                path,
                url: key.map(|key| self.store.location_of(&key).name().display().to_string()),
                outcome,
            });
            if outages == OUTAGES_MAX {
                return Err(Error::remote("the store keeps failing, so the other files are left for the next time"));
            }
        }
        Ok(())
    }

    fn push_unless_settled(&self, path: &Path) -> Result<Option<Placed>, Error> {
        // Links are skipped, since one could lead anywhere. So is a file that is gone: retention may just have deleted
        // one that is uploaded.
        let is_journal = path.ends_with(Folder::JOURNAL);
        let stamp = match path.symlink_metadata() {
            _ if is_journal => journal::stamp_of(path)?,
            Ok(found) if found.is_file() => stamp(&found),
            _ => return Ok(None),
        };
        let is_still_settled = |(known, until): &(String, Option<Instant>)| {
            *known == stamp && until.is_none_or(|until| Instant::now() < until)
        };
        if lock(&self.settled).get(path).is_some_and(is_still_settled) {
            return Ok(None);
        }
        let placed = match path {
            _ if is_journal => journal::push(&self.store, path, &self.receipts).map(|()| None),
            _ if files::has_extension(path, "reel") => self.push_demo(path, &stamp).map(Some),
            _ if files::has_extension(path, "json") => self.push_evidence(path),
            _ => ledger::push(&self.store, path),
        };
        let is_settled = placed.as_ref().map_or_else(
            |error| error.kind() == ErrorKind::Conflict,
            |placed| !matches!(placed, Some((PushOutcome::Live, _))),
        );
        if is_settled {
            lock(&self.settled)
                .insert(path.into(), (stamp, placed.is_err().then(|| Instant::now() + CONFLICT_RETRY_TIME)));
        }
        placed
    }

    /// The folder in the store that a file goes into, and the file's key. The recording's random id keeps servers
    /// apart.
    fn place(&self, path: &Path, recording: &dyn fmt::Display) -> Result<(String, String), Error> {
        let key = files::key_in(&self.dir, path).ok_or_else(|| Error::new(ErrorKind::Io, "its name is not UTF-8"))?;
        let (above, name) = key.split_at(key.rfind('/').map_or(0, |slash| slash + 1));
        Ok((format!("{above}{recording}"), format!("{above}{recording}/{name}")))
    }

    fn push_demo(&self, path: &Path, stamp: &str) -> Result<Placed, Error> {
        let file = std::sync::Arc::new(FileSource::open(path).map_err(unreadable)?);
        // On SMB, a demo that version 0.1.0 is writing cannot be read at all, and is live like any other.
        let is_sealed = file.ends_in_seal();
        if !matches!(is_sealed, Ok(true)) && file.may_grow().map_err(unreadable)? {
            return Ok((PushOutcome::Live, None));
        }
        is_sealed.map_err(unreadable)?;
        let size = file.size().map_err(unreadable)?;
        let start = read_from(&file, 0..size.min(Demo::MAGIC_BYTES as u64)).map_err(unreadable)?;
        if start.len() < Demo::MAGIC_BYTES || !Demo::could_start_with(&start) {
            return lock(&self.receipts).close(path, stamp, "").map(|()| (PushOutcome::NotADemo, None));
        }
        // A demo whose header is damaged is uploaded too: it may be all that there is of a match.
        let demo = match Demo::from_source(file.clone()) {
            Err(error) if error.kind() == tickreel_player::ErrorKind::Io => return Err(unreadable(error)),
            opened => opened.ok(),
        };
        let recording = demo.as_ref().map(|demo| demo.header().recording_id());
        let (folder, key) = self.place(path, &recording.map_or("unknown".into(), |id| id.to_string()))?;
        let checked = lock(&self.receipts).version_of(path, stamp);
        let (outcome, version) =
            put(&self.store, &key, &file, size, Some(path), checked.as_deref()).inspect_err(|error| {
                if error.kind() == ErrorKind::Conflict {
                    lock(&self.receipts).reopen(path);
                }
            })?;
        // Small pointer objects let a reader find the demo's folder by its final hash or its recording's id.
        let by_hash = demo.and_then(|demo| demo.final_hash()).map(layout::by_hash);
        for index in by_hash.into_iter().chain(recording.map(layout::by_recording)) {
            let pointer = format!("{index}/{}", short_hash(folder.as_bytes()));
            if checked.is_none() || self.store.look(&pointer).map_err(store_failed)?.is_none() {
                put(&self.store, &pointer, &folder.clone().into_bytes(), folder.len() as u64, None, None)?;
            }
        }
        lock(&self.receipts).close(path, stamp, &version).map(|()| (outcome, Some(key)))
    }

    /// Uploads a JSON file if it holds evidence. Other JSON files are skipped.
    fn push_evidence(&self, path: &Path) -> Result<Option<Placed>, Error> {
        let bytes = files::read_small(path).map_err(unreadable)?;
        let Ok(evidence) = Evidence::parse(&bytes) else { return Ok(None) };
        let (_, key) = self.place(path, &evidence.recording_id())?;
        put(&self.store, &key, &bytes, bytes.len() as u64, Some(path), None)
            .map(|(outcome, _)| Some((outcome, Some(key))))
    }
}

impl fmt::Debug for Pusher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pusher").field("dir", &self.dir).finish_non_exhaustive()
    }
}

/// A file's size and modification time as text, to tell whether the file has changed.
pub(crate) fn stamp(file: &fs::Metadata) -> String {
    let modified = file.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    format!("{}-{}", file.len(), modified.unwrap_or_default().as_nanos())
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn unreadable(error: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::caused_by(ErrorKind::Io, error)
}

/// Whether the store has answered, and would give the same answer again.
fn is_refusal(outcome: &PushOutcome) -> bool {
    use io::ErrorKind::{FileTooLarge, InvalidData, InvalidFilename, NotADirectory, PermissionDenied};

    let PushOutcome::Failed(error) = outcome else { return false };
    let kind = std::error::Error::source(error).and_then(|cause| cause.downcast_ref()).map(io::Error::kind);
    matches!(kind, Some(PermissionDenied | InvalidData | InvalidFilename | NotADirectory | FileTooLarge))
}

fn store_failed(error: io::Error) -> Error {
    let kind = if error.kind() == io::ErrorKind::InvalidInput { ErrorKind::Io } else { ErrorKind::Remote };
    Error::caused_by(kind, error).context("cannot upload it")
}
