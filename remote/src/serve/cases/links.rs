//! Makes, finds and revokes the links for the accused.
//!
//! A link is a line in its case's journal, and a zip in the desk's `appeals` that is named after the secret's hash. It works
//! only while both are there. The zip is made once, with the link, so a download costs no export and outlasts the demo.

use std::{
    collections::HashMap,
    fs::{self, File},
    io,
    num::NonZeroUsize,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::{Duration, SystemTime},
};

use lru::LruCache;
use tickreel_files::NewFile;
use tickreel_host::{Attribution, CaseExport, CaseLink, Exhibit};
use tickreel_player::{Demo, PartSource};
use tickreel_review::export::Export;
use tokio::sync::Semaphore;

use super::{
    Cases,
    download::Zip,
    folders::{Filed, Folders},
};
use crate::serve::{accounts::Secret, blocking, lock, matches::OpenMatch, permits::blocking_with};

const DAY_HOURS: u64 = 24;
/// The choices for how many hours a link works.
pub(super) const LIFETIMES: [(u64, &str); 5] =
    [(1, "1 hour"), (DAY_HOURS, "1 day"), (USUAL_HOURS, "7 days"), (30 * DAY_HOURS, "30 days"), (HOURS_MAX, "90 days")];
pub(super) const USUAL_HOURS: u64 = 7 * DAY_HOURS;
const HOURS_MAX: u64 = 90 * DAY_HOURS;
const KEPT_MAX: NonZeroUsize = NonZeroUsize::new(256).unwrap();
/// How many zips are kept open for the player. Each has a descriptor, and as many answers in memory as a match.
const PLAYING_MAX: NonZeroUsize = NonZeroUsize::new(8).unwrap();

/// A link as the journal has it.
pub(super) struct Appeal {
    pub filed: Filed,
    pub link: CaseLink,
    pub made: SystemTime,
}

pub(super) struct Links {
    folder: PathBuf,
    /// By hash, so that a visit does not read the journals. Revoking removes the entry, and the zip too.
    known: Mutex<LruCache<String, Arc<Appeal>>>,
    /// The demos in the zips that were watched last, by the zip's path.
    playing: Mutex<LruCache<PathBuf, Arc<OpenMatch>>>,
    /// Strangers read the journals, and open zips, one at a time.
    lookups: Arc<Semaphore>,
}

impl Links {
    pub fn new(state: &Path) -> Self {
        Self {
            folder: state.join("appeals"),
            known: Mutex::new(LruCache::new(KEPT_MAX)),
            playing: Mutex::new(LruCache::new(PLAYING_MAX)),
            lookups: Semaphore::new(1).into(),
        }
    }

    fn zip_path(&self, hash: &str) -> PathBuf {
        self.folder.join(format!("{hash}.zip"))
    }

    /// Deletes a zip and closes it, since a deleted file takes up its disk space while it is open.
    fn remove(&self, path: &Path) -> io::Result<()> {
        lock(&self.playing).pop(path);
        fs::remove_file(path).or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
    }

    pub fn has_zip(&self, hash: &str) -> bool {
        self.zip_path(hash).is_file()
    }

    /// Exports an exhibit, and makes a link to it. It returns the secret, which is stored nowhere.
    pub fn make(
        &self,
        Filed { folder, case, .. }: &Filed,
        exhibit: &Exhibit,
        hours: u64,
        attribution: &Attribution,
        delay: Duration,
    ) -> Result<(Secret, CaseLink, CaseExport), String> {
        if !(1..=HOURS_MAX).contains(&hours) {
            return Err("a link lasts between 1 hour and 90 days".into());
        }
        let lifetime = Duration::from_hours(hours);
        if lifetime <= delay {
            return Err("that link could expire before the delay has passed; choose a longer time".into());
        }
        let secret = Secret::generate().map_err(|error| error.to_string())?;
        let hash = secret.hash();
        let path = self.zip_path(&hash);
        let unwritable = |error| format!("{}: cannot write the link's zip: {error}", self.folder.display());
        let mut file =
            fs::create_dir_all(&self.folder).and_then(|()| NewFile::create_private(&path)).map_err(unwritable)?;
        let export = folder.export_case(case, exhibit, attribution, &mut file).map_err(|error| error.to_string())?;
        file.commit().map_err(unwritable)?;
        match folder.add_case_link(case, &export, &hash, SystemTime::now() + lifetime, attribution) {
            Ok(link) => Ok((secret, link, export)),
            Err(error) => {
                let _ = self.remove(&path);
                Err(format!("no link was made: {error}"))
            }
        }
    }

    /// The zip goes first, so that a link can be revoked on a full disk.
    pub fn revoke(&self, filed: &Filed, link: &CaseLink, attribution: &Attribution) -> Result<(), String> {
        let path = self.zip_path(link.hash());
        self.remove(&path)
            .map_err(|error| format!("the link still works: {}: cannot delete it: {error}", path.display()))?;
        let entered = filed.folder.revoke_case_link(&filed.case, link, attribution);
        lock(&self.known).pop(link.hash());
        entered.map_err(|error| format!("the link no longer works, but the journal does not say so: {error}"))
    }

    /// Deletes the zips of links that have ended. A zip that no journal knows of stays for as long as any link can last,
    /// since its journal may only be out of reach for now.
    pub fn remove_dead(&self, folders: &Folders) {
        let Ok(entries) = fs::read_dir(&self.folder) else { return };
        tickreel_files::remove_abandoned(&self.folder);
        let (all, _) = folders.read_all();
        let mut expiries = HashMap::new();
        for Filed { case, .. } in &all {
            for (_, link) in case.links() {
                let ends = if case.is_revoked(link) { SystemTime::UNIX_EPOCH } else { link.expires() };
                expiries.insert(self.zip_path(link.hash()), ends);
            }
        }
        for path in
            entries.flatten().map(|entry| entry.path()).filter(|path| tickreel_files::has_extension(path, "zip"))
        {
            let latest = || path.metadata().ok()?.modified().ok()?.checked_add(Duration::from_hours(HOURS_MAX));
            if expiries.get(&path).copied().or_else(latest).is_some_and(|expires| expires <= SystemTime::now()) {
                let _ = self.remove(&path);
            }
        }
    }
}

impl Cases {
    /// The link with this secret and its zip, or `None` if it is unknown, expired or revoked.
    pub(super) async fn appeal(self: &Arc<Self>, secret: &str) -> io::Result<Option<(Arc<Appeal>, Zip)>> {
        let Some(hash) = Secret::parse(secret).map(|secret| secret.hash()) else { return Ok(None) };
        let path = self.links.zip_path(&hash);
        // The zip is looked for first, so that a guess costs no reading of journals.
        let zip = match blocking(move || Zip::new(File::open(path)?)).await {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            opened => opened?,
        };
        let known = lock(&self.links.known).get(&hash).cloned();
        let appeal = match known {
            None => {
                let this = self.clone();
                blocking_with(&self.links.lookups, move || Ok(this.look_up(hash))).await?
            }
            known => known,
        };
        Ok(appeal.filter(|appeal| SystemTime::now() < appeal.link.expires()).map(|appeal| (appeal, zip)))
    }

    /// The demo in a link's zip, which is read in place.
    pub(super) async fn demo_in(self: &Arc<Self>, link: &CaseLink, zip: &Zip) -> io::Result<Arc<OpenMatch>> {
        let path = self.links.zip_path(link.hash());
        if let Some(open) = lock(&self.links.playing).get(&path) {
            return Ok(open.clone());
        }
        let (this, zip) = (self.clone(), PartSource::new("appeal.zip", zip.clone()));
        blocking_with(&self.links.lookups, move || {
            // Another request may have opened it while this one waited for its turn.
            if let Some(open) = lock(&this.links.playing).get(&path) {
                return Ok(open.clone());
            }
            let export = Export::open(&zip).map_err(io::Error::other)?;
            let open = Arc::new(OpenMatch::of_export(Demo::from_parts(export.parts).map_err(io::Error::other)?));
            lock(&this.links.playing).put(path, open.clone());
            Ok(open)
        })
        .await
    }

    fn look_up(&self, hash: String) -> Option<Arc<Appeal>> {
        let appeal = self.folders.read_all().0.into_iter().find_map(|filed| {
            let (entry, link) =
                filed.case.links().find(|(_, link)| link.hash() == hash && !filed.case.is_revoked(link))?;
            let (made, link) = (entry.time(), link.clone());
            Some(Arc::new(Appeal { filed, link, made }))
        })?;
        lock(&self.links.known).put(hash, appeal.clone());
        Some(appeal)
    }
}
