//! A cache of what is listed of each file. That is read from the bytes that the viewer may have, so that it tells nothing
//! of what is delayed or private.

use std::{
    collections::HashMap,
    io,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use tickreel_player::{Demo, FileSource};

use super::{
    blocking,
    feed::{Edge, Released, Stamp, Viewer, due_after},
    library::Library,
    listed::{Listed, Reading},
};

/// How long one request may spend reading demos for their players. A person waits for the page meanwhile.
pub(super) const READING_TIME: Duration = Duration::from_secs(2);
const KEPT_MAX: usize = 10_000;

/// The state of a file at the time when it was read.
#[derive(Clone, Copy, PartialEq)]
enum Version {
    /// A file that has ended, and is past the delay.
    Settled(Stamp),
    /// A file of which more is still to be released.
    Growing(Edge),
}

#[derive(Clone)]
struct Cached {
    version: Version,
    /// `None` unless the file is a demo that the viewer may know of.
    listed: Option<Arc<Listed>>,
    reading: Option<Arc<Reading>>,
}

#[derive(Default)]
pub(super) struct Summaries(Mutex<HashMap<(String, Viewer), Cached>>);

impl Summaries {
    fn cache(&self) -> MutexGuard<'_, HashMap<(String, Viewer), Cached>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What to list of a file, reading it until `deadline` at the latest. `None` unless it is a demo that the viewer may
    /// know of.
    pub async fn of(
        &self,
        library: &Arc<Library>,
        (name, stamp): (&str, Stamp),
        viewer: Viewer,
        deadline: Instant,
    ) -> Option<Arc<Listed>> {
        let key = (name.to_owned(), viewer);
        let cached = self.cache().get(&key).cloned();
        let if_current = |version| {
            let can_read_more = |listed: &Arc<Listed>| listed.is_partly_read && Instant::now() < deadline;
            cached.as_ref().filter(|cached| cached.version == version && !cached.listed.iter().any(can_read_more))
        };
        if let Some(cached) = if_current(Version::Settled(stamp)) {
            return cached.listed.clone();
        }
        let (version, source): (_, Box<dyn FnOnce() -> _ + Send>) =
            match settled(library.clone(), name.into()).await.ok()? {
                Some((stamp, file)) => (Version::Settled(stamp), Box::new(|| Demo::from_source(file))),
                None => {
                    let feed = library.feed(name).await.ok()?;
                    let edge = feed.edge(viewer);
                    let version = if edge.ending.is_some() { Version::Settled(stamp) } else { Version::Growing(edge) };
                    (version, Box::new(move || Demo::from_source(Released { feed, viewer, size: edge.size })))
                }
            };
        if let Some(cached) = if_current(version) {
            return cached.listed.clone();
        }
        let name = name.to_owned();
        let earlier = cached.and_then(|cached| cached.reading);
        let read = move || {
            let Ok(demo) = source() else { return Ok(Cached { version, listed: None, reading: None }) };
            let is_live = matches!(version, Version::Growing(_));
            let (listed, reading) = Listed::read(name, &demo, is_live, earlier.as_deref().cloned(), deadline);
            Ok(Cached { version, listed: Some(listed.into()), reading: reading.map(Arc::new) })
        };
        let fresh = blocking(read).await.ok()?;
        let mut cache = self.cache();
        if cache.len() >= KEPT_MAX {
            cache.clear();
        }
        cache.insert(key, fresh.clone());
        fresh.listed
    }
}

/// Opens the file if it is sealed and past the delay. Such a file can be read directly, without loading a feed.
async fn settled(library: Arc<Library>, name: String) -> io::Result<Option<(Stamp, FileSource)>> {
    blocking(move || {
        let (path, _) = library.resolve(&name)?;
        let file = FileSource::open(path).map_err(io::Error::other)?;
        let is_sealed = file.ends_in_seal()?;
        // The date is read after the seal, which may have been written only just now.
        let (_, stamp) = library.resolve(&name)?;
        Ok((is_sealed && due_after(stamp.1, library.delay) <= Instant::now()).then_some((stamp, file)))
    })
    .await
}
