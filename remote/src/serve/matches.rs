//! Opens a match across its parts, as far as a viewer may see it, and keeps the matches that people watch open.

use std::{
    io,
    num::NonZeroUsize,
    ops::RangeInclusive,
    sync::{Arc, Mutex},
    time::Duration,
};

use lru::LruCache;
use tickreel_format::signing::Hasher;
use tickreel_player::{Demo, ErrorKind, PartSource, SealReason};

use super::{
    blocking,
    feed::Viewer,
    library::{Library, OpenFile, Version},
    lock,
};

/// How many matches are kept open. Each holds its index in memory, and a descriptor for each part.
const KEPT_MAX: NonZeroUsize = NonZeroUsize::new(64).unwrap();
/// After a part is sealed at its size limit, the match counts as live for this long while the next part is awaited.
const NEXT_PART_TIME: Duration = Duration::from_secs(30);

/// A match at one moment.
///
/// **For the public, `demo` may hold other audiences too**: a finished file is read as it is, because redacting it would
/// mean scanning all of it first. Nothing in it is inside the delay.
pub(super) struct OpenMatch {
    /// The names of the files that make up `demo`.
    pub parts: Vec<String>,
    pub demo: Demo,
    /// Tells this copy of the match, as this viewer sees it, from any other. It stays the same while the match grows.
    pub id: String,
    /// Whether the viewer will get more of the match.
    pub is_live: bool,
    /// The state of each file that was opened, which may include one that does not chain on.
    versions: Vec<Version>,
}

impl OpenMatch {
    /// The ticks that are there in full. A live match's last tick may continue in the next chunk.
    pub fn ticks(&self) -> Option<RangeInclusive<u64>> {
        let (first, last) = self.demo.ticks()?.into_inner();
        Some(first..=last.checked_sub(self.is_live.into())?).filter(|ticks| !ticks.is_empty())
    }

    /// Whether this is `earlier`, unchanged apart from what has been added at its end.
    pub fn extends(&self, earlier: &Self) -> bool {
        let is_kept = |(old, new): (&Version, &Version)| old == new || matches!(old, Version::Growing(_));
        self.id == earlier.id
            && self.ticks().map(|ticks| *ticks.end()) >= earlier.ticks().map(|ticks| *ticks.end())
            && earlier.versions.iter().zip(&self.versions).all(is_kept)
    }
}

pub(super) struct Matches {
    library: Arc<Library>,
    kept: Mutex<LruCache<(String, Viewer), Arc<OpenMatch>>>,
}

impl Matches {
    pub fn new(library: Arc<Library>) -> Self {
        Self { library, kept: Mutex::new(LruCache::new(KEPT_MAX)) }
    }

    /// The match that starts with the file `name`, up to date. It is not found unless the viewer may know of it.
    pub async fn open(&self, name: &str, viewer: Viewer) -> io::Result<Arc<OpenMatch>> {
        let files = self.open_files(name, viewer).await?;
        let key = (name.to_owned(), viewer);
        let versions: Vec<_> = files.iter().map(|(_, file)| file.version).collect();
        let is_recent = files.last().is_some_and(|(_, last)| match last.version {
            Version::Settled(stamp) => {
                stamp.modified.elapsed().unwrap_or_default() < self.library.delay + NEXT_PART_TIME
            }
            Version::Growing(_) => true,
        });
        if let Some(known) = lock(&self.kept).get(&key)
            && known.versions == versions
            && (is_recent || !known.is_live)
        {
            return Ok(known.clone());
        }
        let opened = Arc::new(blocking(move || join(files, viewer, is_recent)).await?);
        lock(&self.kept).put(key, opened.clone());
        Ok(opened)
    }

    /// Opens the file `name`, and the files that are named as its later parts.
    async fn open_files(&self, name: &str, viewer: Viewer) -> io::Result<Vec<(String, OpenFile)>> {
        let mut files = vec![(name.to_owned(), self.library.open(name, viewer).await?)];
        let first = PartSource::file(name);
        for number in (first.number()..u32::MAX).map(|number| number + 1) {
            if files.last().is_some_and(|(_, last)| matches!(last.version, Version::Growing(_))) {
                break;
            }
            let next = first.path_of_part(number).to_string_lossy().into_owned();
            match self.library.open(&next, viewer).await {
                Ok(file) => files.push((next, file)),
                Err(error) if error.kind() == io::ErrorKind::NotFound => break,
                Err(error) => return Err(error),
            }
        }
        Ok(files)
    }
}

fn join(files: Vec<(String, OpenFile)>, viewer: Viewer, is_recent: bool) -> io::Result<OpenMatch> {
    let sources = files.iter().map(|(name, file)| PartSource::new(name, file.source.clone()));
    let demo = Demo::from_parts(sources).map_err(|error| match error.kind() {
        ErrorKind::Io | ErrorKind::NotReady => io::Error::other(error),
        _ => io::ErrorKind::NotFound.into(),
    })?;
    let versions: Vec<_> = files.iter().map(|(_, file)| file.version).collect();
    let joined = &files[..demo.parts().len()];
    let is_growing = joined.last().is_some_and(|(_, file)| matches!(file.version, Version::Growing(_)));
    let awaits_part = demo.seal_reason() == Some(SealReason::SizeCap) && is_recent;
    let copy = files.first().map(|(_, file)| file.copy).unwrap_or_default();
    let id = Hasher::new("match").part(demo.header().recording_id().to_string().as_bytes());
    let id = id.part(&copy.to_le_bytes()).part(&[viewer as u8]).finish().to_string()[..16].into();
    let parts = joined.iter().map(|(name, _)| name.clone()).collect();
    Ok(OpenMatch { parts, demo, id, is_live: is_growing || awaits_part, versions })
}
