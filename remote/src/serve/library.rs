//! The demos that are served, from a folder or a bucket. The rest of the site reads demos only through the [`Library`].

mod bucket;
mod feeds;
mod folder;
mod names;
mod open;
mod origin;

use std::{
    collections::BTreeMap,
    io,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use self::feeds::Feeds;
pub(super) use self::{
    names::name_of_part,
    open::{OpenFile, Version},
    origin::Origin,
};
use super::feed::{Original, Stamp, Viewer};
use crate::Error;

/// The start of the name of a demo that the desk has copied for a case. No served file has it, since none is hidden.
pub(super) const COPY_PREFIX: &str = ".desk/evidence/";

pub(super) type Names = Arc<BTreeMap<String, Stamp>>;

pub(super) struct Library {
    origin: Origin,
    /// The desk's copies, which are in no listing.
    copies: Option<Origin>,
    pub delay: Duration,
    /// Whether the public gets only what is in a host's `matches` folder.
    hides_all_but_matches: bool,
    feeds: Feeds,
}

impl Library {
    /// `origin` may be a folder's canonical path.
    pub fn new(origin: impl Into<Origin>, delay: Duration, hides_all_but_matches: bool) -> Self {
        Self { origin: origin.into(), copies: None, delay, hides_all_but_matches, feeds: Feeds::default() }
    }

    /// Also serves the demos in this folder, under [`COPY_PREFIX`]. As evidence, they are never public.
    pub fn with_copies(self, canonical: Option<PathBuf>) -> Self {
        Self { copies: canonical.map(Origin::from), ..self }
    }

    /// Where the file with this name is, and its name there.
    fn locate<'a>(&self, name: &'a str) -> (&Origin, &'a str) {
        self.copies.as_ref().zip(name.strip_prefix(COPY_PREFIX)).unwrap_or((&self.origin, name))
    }

    fn stamp(&self, name: &str) -> io::Result<Stamp> {
        let (origin, name) = self.locate(name);
        origin.stamp(name)
    }

    fn original(&self, name: &str) -> io::Result<Arc<dyn Original>> {
        let (origin, name) = self.locate(name);
        origin.original(name)
    }

    /// Whether the public may know of the file with this name, once the delay has passed.
    ///
    /// With a desk, only a host's matches are public, since its clips are named after accusations.
    pub fn is_public(&self, name: &str) -> bool {
        !self.hides_all_but_matches || names::is_hosts_match(self.origin.own_name(), name)
    }

    /// Fails if the public would get demos from a desk's folder, where cases keep their copies of accusations.
    pub fn check_desk_is_private(&self, state: &Path) -> Result<(), Error> {
        let Origin::Folder(folder) = &self.origin else { return Ok(()) };
        let real = state.canonicalize().map_err(|error| Error::unreadable_folder(state, error))?;
        let demo_in_state = tickreel_files::key_in(&folder.root, &real.join("any.reel"));
        // Below the served folder, `cases` is never public. That rule cannot see a `cases` above it.
        if demo_in_state.is_some_and(|name| self.is_public(&name)) || folder.root.starts_with(real.join("cases")) {
            let cause = "the public would get demos from the desk's folder; keep it apart from the served folder";
            return Err(Error::config(cause).context(state.display()).at(state));
        }
        Ok(())
    }

    /// Fails as if the file were not there, unless the viewer may know of it.
    pub fn check_visible(&self, name: &str, viewer: Viewer) -> io::Result<()> {
        if viewer == Viewer::Staff || self.is_public(name) { Ok(()) } else { Err(io::ErrorKind::NotFound.into()) }
    }

    /// As [`check_visible`](Self::check_visible), for a caller who reads the file next. In a bucket, the public is also
    /// refused an object that is inside the delay, since the time or the failure of a read would tell that it exists.
    pub fn check_readable(&self, name: &str, viewer: Viewer) -> io::Result<()> {
        self.check_visible(name, viewer)?;
        match &self.origin {
            Origin::Bucket(bucket) if viewer == Viewer::Public => bucket.check_released(name, self.delay),
            _ => Ok(()),
        }
    }

    /// The names of the files that may be demos. While a bucket is down this fails, and does not give an empty list.
    pub async fn names(self: &Arc<Self>) -> io::Result<Names> {
        match &self.origin {
            Origin::Folder(folder) => folder.names().await,
            Origin::Bucket(bucket) => bucket.names(),
        }
    }

    /// Notes that a request has come. A bucket is listed often only while requests come.
    pub async fn note_request(&self) {
        if let Origin::Bucket(bucket) = &self.origin {
            bucket.note_request().await;
        }
    }

    /// Fails if a bucket has failed to answer since `start`, so that a list of the demos read since then may lack some.
    pub fn check_no_outage_since(&self, start: Instant) -> io::Result<()> {
        match &self.origin {
            Origin::Folder(_) => Ok(()),
            Origin::Bucket(bucket) => bucket.health.check_since(start),
        }
    }

    /// Keeps the library up to date in the background, for as long as the server runs.
    pub async fn discover(self: Arc<Self>) {
        if self.hides_all_but_matches
            && let Ok(names) = self.names().await
            && !names.is_empty()
            && !names.keys().any(|name| self.is_public(name))
        {
            tracing::warn!(target: "tickreel", "the public sees no demo: with a desk, only those from a host's `matches` \
                folder are public");
        }
        if let Origin::Bucket(bucket) = &self.origin {
            tokio::spawn(bucket.clone().keep_listed());
        }
        self.tend_feeds().await;
    }
}
