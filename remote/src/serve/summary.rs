//! A cache of what is listed of each file. That is read from the bytes that the viewer may have, so that it tells nothing
//! of what is delayed or private.

use std::{
    collections::HashMap,
    io,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use tickreel_player::{Demo, ErrorKind, Source};

use super::{
    blocking,
    feed::{NoDemo, Stamp, Viewer},
    library::{Library, OpenFile, Version},
    listed::{Listed, Reading},
    lock,
};

/// How long one request may spend reading demos for their players. A person waits for the page meanwhile.
pub(super) const READING_TIME: Duration = Duration::from_secs(2);
const KEPT_MAX: usize = 10_000;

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
        let cached = lock(&self.0).get(&key).cloned();
        let if_current = |version| {
            let can_read_more = |listed: &Arc<Listed>| listed.is_partly_read && Instant::now() < deadline;
            cached.as_ref().filter(|cached| cached.version == version && !cached.listed.iter().any(can_read_more))
        };
        if let Some(cached) = if_current(Version::Settled(stamp)) {
            return cached.listed.clone();
        }
        let OpenFile { version, source, .. } = library.open(name, viewer).await.ok()?;
        if let Some(cached) = if_current(version) {
            return cached.listed.clone();
        }
        let name = name.to_owned();
        let earlier = cached.and_then(|cached| cached.reading);
        let fresh = blocking(move || read(name, source, version, earlier, deadline)).await.ok()?;
        let mut cache = lock(&self.0);
        if cache.len() >= KEPT_MAX {
            cache.clear();
        }
        cache.insert(key, fresh.clone());
        fresh.listed
    }
}

/// Reads a file for the cache. A failure to read is an error, so that the file is not remembered as no demo.
fn read(
    name: String,
    source: Arc<dyn Source>,
    version: Version,
    earlier: Option<Arc<Reading>>,
    deadline: Instant,
) -> io::Result<Cached> {
    let demo = match Demo::from_source(source) {
        Ok(demo) if NoDemo::check(demo.header()).is_ok() => demo,
        Err(error) if error.kind() == ErrorKind::Io => return Err(io::Error::other(error)),
        _ => return Ok(Cached { version, listed: None, reading: None }),
    };
    let is_live = matches!(version, Version::Growing(_));
    let (listed, reading) = Listed::read(name, &demo, is_live, earlier.as_deref().cloned(), deadline);
    Ok(Cached { version, listed: Some(listed.into()), reading: reading.map(Arc::new) })
}

#[cfg(test)]
mod tests {
    use tickreel_suite::CountingSource;

    use super::*;
    use crate::serve::feed::Edge;

    #[test]
    fn a_file_is_remembered_as_no_demo_only_if_it_could_be_read() {
        let file = CountingSource::new(b"not a demo".to_vec());
        let read = || read("a".into(), file.clone(), Version::Growing(Edge::default()), None, Instant::now());
        assert!(read().unwrap().listed.is_none());
        file.answer(Some(io::ErrorKind::TimedOut));
        assert!(read().is_err());
    }
}
