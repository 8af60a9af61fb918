//! Opens and lists demos by URL.

mod answer;
mod cache;
mod http;
mod listing;
mod plain;
mod request;
mod served;
mod source;
mod staff;

use std::{
    collections::HashMap,
    fmt,
    sync::{Arc, Mutex, PoisonError},
};

use tickreel_player::PartSource;

pub(crate) use self::cache::Cache;
pub use self::listing::Search;
use self::{request::Requester, source::RemoteSource};
use crate::{Error, Token, location::Location, store::Bucket};

/// Reads demos at `http://`, `https://`, `s3://` and `file://` URLs. Clones share connections and 64 MiB of cache.
///
/// Only the ranges that are read are fetched, with read-ahead for a sequential reader. A failed request is retried for a
/// few seconds. S3 takes its settings from the usual `AWS_*` variables.
#[derive(Clone, Default)]
pub struct Client(Arc<Shared>);

#[derive(Default)]
struct Shared {
    requester: Requester,
    cache: Cache,
    buckets: Mutex<HashMap<String, Bucket>>,
}

impl Client {
    /// A client without a token, which sees what the public sees.
    pub fn new() -> Self {
        Self::default()
    }

    /// A client that sends this staff token to every HTTP server that it is asked to read from.
    ///
    /// It takes the same URLs as the public, and reads them through the server's staff path if there is one. If the token
    /// is lost on the way, as in a redirect to another host, reading fails and does not give the public's copy.
    pub fn with_token(token: Token) -> Self {
        Self(Arc::new(Shared { requester: Requester::with_token(token), ..Shared::default() }))
    }

    /// The demo at `url`, for [`Demo::from_first_part`](tickreel_player::Demo::from_first_part), a
    /// [`Follower`](tickreel_player::Follower) or anything else that takes a source.
    ///
    /// This only checks the URL. The first request is made when the source is first used.
    pub fn open(&self, url: &str) -> Result<PartSource, Error> {
        Location::parse(url).map(|location| self.source(location))
    }

    fn source(&self, location: Location) -> PartSource {
        match location {
            Location::Folder(path) => PartSource::file(path),
            _ => PartSource::new(location.name(), RemoteSource::new(self.clone(), location)),
        }
    }

    fn bucket(&self, name: &str) -> Result<Bucket, Error> {
        let mut buckets = self.0.buckets.lock().unwrap_or_else(PoisonError::into_inner);
        let bucket = buckets.get(name).cloned().map_or_else(|| Bucket::from_env(name), Ok)?;
        Ok(buckets.entry(name.into()).or_insert(bucket).clone())
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").finish_non_exhaustive()
    }
}
