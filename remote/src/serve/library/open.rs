//! Opens one file for a viewer, by the cheapest way that respects the delay.

use std::{io, sync::Arc, time::Instant};

use tickreel_player::{Demo, Source};

use super::Library;
use crate::serve::{
    blocking,
    feed::{Edge, Released, Stamp, Viewer, due_after},
};

/// The state of a file at the time when it was opened.
#[derive(Clone, Copy, PartialEq)]
pub enum Version {
    /// A file that has ended, and of which the viewer may have everything.
    Settled(Stamp),
    /// A file of which more is still to be released.
    Growing(Edge),
}

/// A file, as far as it is released to a viewer.
pub struct OpenFile {
    pub version: Version,
    /// **For the public this may hold other audiences too**, unless it comes from [`Library::open_redacted`].
    pub source: Arc<dyn Source>,
    /// Tells the file from an edited copy that takes its name. It stays the same while the file grows.
    pub copy: u128,
}

impl Library {
    /// Opens a file. It is not found unless the viewer may know of it.
    ///
    /// A sealed file of which the viewer may have everything is opened as it is, since loading its feed would scan all of it.
    pub async fn open(self: &Arc<Self>, name: &str, viewer: Viewer) -> io::Result<OpenFile> {
        self.check_readable(name, viewer)?;
        let (library, own_name) = (self.clone(), name.to_owned());
        match blocking(move || library.open_settled(&own_name, viewer)).await? {
            Some(file) => Ok(file),
            None => self.open_redacted(name, viewer).await,
        }
    }

    /// Opens exactly the bytes that the viewer would download.
    pub async fn open_redacted(self: &Arc<Self>, name: &str, viewer: Viewer) -> io::Result<OpenFile> {
        self.check_readable(name, viewer)?;
        let feed = self.feed(name).await?;
        let edge = feed.edge(viewer);
        if edge.size == 0 {
            return Err(io::ErrorKind::NotFound.into());
        }
        let (library, name) = (self.clone(), name.to_owned());
        let stamp = blocking(move || library.stamp(&name)).await?;
        let version = if edge.ending.is_some() { Version::Settled(stamp) } else { Version::Growing(edge) };
        Ok(OpenFile { version, source: Arc::new(Released { feed, viewer, size: edge.size }), copy: stamp.copy() })
    }

    fn open_settled(&self, name: &str, viewer: Viewer) -> io::Result<Option<OpenFile>> {
        let file = self.original(name)?;
        let is_sealed = Demo::ends_in_seal(&*file)?;
        // The date of a file that is still open may be stale.
        let is_date_final = self.delay.is_zero() || !file.may_grow()?;
        // The date is read after the seal, which may have been written only just now.
        let stamp = file.stamp_at_name()?;
        let is_released = viewer == Viewer::Staff || due_after(stamp.modified, self.delay) <= Instant::now();
        let is_settled = is_sealed && is_date_final && is_released && stamp.identity == file.identity();
        Ok(is_settled.then(|| OpenFile { version: Version::Settled(stamp), source: file, copy: stamp.copy() }))
    }
}
