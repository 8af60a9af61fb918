//! A demo on an ordinary HTTP server, read with `Range` requests.
//!
//! The file's size and validator tell when it has changed, and samples of its bytes then tell whether it has only grown
//! or was replaced.

use std::{
    io,
    ops::Range,
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use bytes::Bytes;
use reqwest::Response;

use super::{
    answer::{Version, last_change, take_range, time_in_cache},
    request::{Failure, LIVE_RETRY_TIME, POLL_INTERVAL, Requester, Target, retrying},
};
use crate::{error::changed, protocol::PIECE_BYTES_MAX};

/// An ordinary server does not say whether a file still grows. It counts as ended after this long without growth.
pub(super) const QUIET_TIME: Duration = Duration::from_secs(10);
/// A follower gives up on a cache that keeps a growing file for longer than this.
const TIME_IN_CACHE_MAX: Duration = Duration::from_secs(60);
const SAMPLE_BYTES: usize = 256;

pub(super) struct PlainFile {
    target: Target,
    state: Mutex<State>,
}

struct State {
    /// The size that readers see. It grows only in [`PlainFile::wait`].
    size: u64,
    version: Version,
    /// When the file was last seen to grow.
    grown_at: Option<Instant>,
    /// How long a cache had kept the latest answer. That time says nothing about the file, so it is not quiet time.
    time_in_cache: Duration,
    /// The file's first and last known bytes, with their offsets. They tell a file that has grown from a different one.
    samples: [Option<(u64, Bytes)>; 2],
}

impl PlainFile {
    /// Opens the file that `response` is about, and returns what the response holds of `asked`.
    pub async fn open(target: Target, response: Response, asked: Range<u64>) -> Result<(Self, Bytes), Failure> {
        let grown_at = last_change(&response).filter(|when| when.elapsed() < QUIET_TIME);
        let time_in_cache = time_in_cache(&response);
        let (first, version) = take_range(response, asked).await?;
        let sample = Some((0, first.slice(..first.len().min(SAMPLE_BYTES)))).filter(|_| !first.is_empty());
        let state = State { size: version.size, version, grown_at, time_in_cache, samples: [sample, None] };
        Ok((Self { target, state: Mutex::new(state) }, first))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn size(&self) -> u64 {
        self.state().size
    }

    pub fn may_grow(&self) -> bool {
        let state = self.state();
        state.grown_at.is_some_and(|when| when.elapsed().saturating_sub(state.time_in_cache) < QUIET_TIME)
    }

    /// Fetches at least one byte from the start of `bytes`. Fails if the file has changed, other than by growing.
    pub async fn fetch_some(&self, requester: &Requester, bytes: Range<u64>) -> Result<Bytes, Failure> {
        let some = self.fetch_range(requester, bytes).await?;
        if some.is_empty() { Err(changed().into()) } else { Ok(some) }
    }

    async fn fetch_range(&self, requester: &Requester, bytes: Range<u64>) -> Result<Bytes, Failure> {
        let response = requester.get(&self.target, Some(bytes.clone())).await?;
        let time_in_cache = time_in_cache(&response);
        let (some, version) = take_range(response, bytes.clone()).await?;
        if version != self.state().version {
            self.check_only_grown(requester, version.size).await?;
        }
        let mut state = self.state();
        let end = bytes.start + some.len() as u64;
        if version.size > state.version.size {
            state.grown_at = Some(Instant::now());
        }
        if !some.is_empty() && end >= state.size {
            let last = Bytes::copy_from_slice(&some[some.len().saturating_sub(SAMPLE_BYTES)..]);
            state.samples[1] = Some((end - last.len() as u64, last));
        }
        state.version = version;
        state.time_in_cache = time_in_cache;
        Ok(some)
    }

    /// Checks that a new version of the file, of `size` bytes, still has the bytes that readers know.
    async fn check_only_grown(&self, requester: &Requester, size: u64) -> Result<(), Failure> {
        if size < self.size() {
            let cause = "it has changed on the server since it was opened, or a cache on the way has an older copy";
            return Err(io::Error::other(format!("{cause}: it is shorter than before")).into());
        }
        let known_size = self.state().version.size;
        if size <= known_size && !self.may_grow() {
            return Err(changed().into());
        }
        let samples = self.state().samples.clone();
        for (offset, sample) in samples.into_iter().flatten() {
            let bytes = offset..offset + sample.len() as u64;
            if take_range(requester.get(&self.target, Some(bytes.clone())).await?, bytes).await?.0 != sample {
                return Err(changed().into());
            }
        }
        Ok(())
    }

    /// Waits a while for bytes after the known end. They go to `keep` before the size grows, so that readers find them cached.
    pub async fn wait(&self, requester: &Requester, keep: impl FnOnce(u64, &Bytes)) -> io::Result<()> {
        let from = self.size();
        // From the last known byte, since servers differ in what they say of a range past the end.
        let start = from.saturating_sub(1);
        tokio::time::sleep(POLL_INTERVAL).await;
        let some = retrying(LIVE_RETRY_TIME, || self.fetch_range(requester, start..start + PIECE_BYTES_MAX)).await?;
        if (some.len() as u64) < from - start {
            return Err(changed());
        }
        let some = some.slice((from - start) as usize..);
        if some.is_empty() && self.state().time_in_cache > TIME_IN_CACHE_MAX {
            return Err(io::Error::other(
                "a cache on the way keeps giving a copy that is over a minute old, and the demo may have grown since",
            ));
        }
        keep(from, &some);
        let mut state = self.state();
        state.size = state.size.max(from + some.len() as u64);
        Ok(())
    }
}
