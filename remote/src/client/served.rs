//! A demo on tickreel's own server, which says whether the demo is live.
//!
//! A live demo is read in pieces (see [`protocol`]). An ended one is read with `Range` requests, until a cache on the
//! way answers one wrongly. From then on it is read in pieces too, which need nothing of a cache but the query.

use std::{
    io,
    ops::Range,
    sync::{Mutex, MutexGuard, PoisonError},
};

use bytes::Bytes;
use reqwest::{Response, StatusCode};
use tickreel_player::Demo;

use super::{
    answer::{self, Version, has_range, is_live, take_range, wrong_range},
    request::{Failure, LIVE_RETRY_TIME, POLL_INTERVAL, RETRY_TIME, Requester, Target, body, retrying, text},
};
use crate::{
    error::changed,
    protocol::{self, PIECE_BYTES_MAX},
};

pub(super) struct ServedFile {
    target: Target,
    /// The demo's [`protocol::ID`].
    id: String,
    /// Whether the demo was live when it was opened. A restart of the server may then hide its bytes for a while.
    pub was_live: bool,
    state: Mutex<State>,
}

struct State {
    /// The size that readers see. It grows only in [`ServedFile::wait`].
    size: u64,
    is_live: bool,
    reading: Reading,
    /// How many waits in a row have brought no bytes.
    empty_waits: u64,
}

#[derive(Clone)]
enum Reading {
    Pieces,
    /// By `Range` requests, whose answers must all be of this version.
    Ranges(Version),
}

impl ServedFile {
    /// Opens the demo of `size` bytes that `response` is about, and returns what the response holds of `asked`.
    pub async fn open(
        target: Target,
        id: String,
        size: u64,
        response: Response,
        asked: Range<u64>,
    ) -> Result<(Self, Bytes), Failure> {
        let is_live = is_live(&response);
        let mut reading = Reading::Pieces;
        let mut first = Bytes::new();
        if has_range(&response, &asked, size) {
            if !is_live {
                reading = Reading::Ranges(Version::new(size, &response));
            }
            first = take_range(response, asked).await?.0;
        }
        let state = Mutex::new(State { size, is_live, reading, empty_waits: 0 });
        Ok((Self { target, id, was_live: is_live, state }, first))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn size(&self) -> u64 {
        self.state().size
    }

    pub fn may_grow(&self) -> bool {
        self.state().is_live
    }

    fn target_with(&self, pairs: &[(&str, String)]) -> Target {
        let pairs = pairs.iter().map(|(name, value)| (*name, value.as_str()));
        self.target.with_query([("id", self.id.as_str())].into_iter().chain(pairs))
    }

    /// Fetches the start of `bytes`. The result is empty only if the server is holding them back, and `retry` is the
    /// number of times in a row that it has.
    pub async fn fetch_some(&self, requester: &Requester, bytes: Range<u64>, retry: u64) -> Result<Bytes, Failure> {
        let reading = self.state().reading.clone();
        if let Reading::Ranges(version) = reading {
            if let Some(some) = self.fetch_range(requester, bytes.clone(), &version).await? {
                return Ok(some);
            }
            self.state().reading = Reading::Pieces;
        }
        self.fetch_piece(requester, bytes.start, Some(bytes.end), retry).await?.ok_or_else(|| changed().into())
    }

    /// Fetches the start of `bytes` by a `Range` request. `None` if the answer may be a cache's mistake. Should the demo
    /// really be gone or replaced, the request for a piece will show it.
    async fn fetch_range(
        &self,
        requester: &Requester,
        bytes: Range<u64>,
        known: &Version,
    ) -> Result<Option<Bytes>, Failure> {
        let response = match requester.get(&self.target, Some(bytes.clone())).await {
            Err(Failure::Permanent(error)) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            response => response?,
        };
        if answer::id(&response) != Some(&self.id) || is_live(&response) {
            return Ok(None);
        }
        // A file that is overwritten in place can keep its id, and then only the `ETag` shows the change.
        if Version::new(known.size, &response) != *known {
            return Err(changed().into());
        }
        if !has_range(&response, &bytes, known.size) {
            return Ok(None);
        }
        let (some, _) = take_range(response, bytes).await?;
        Ok(Some(some).filter(|some| !some.is_empty()))
    }

    /// Fetches the bytes from `from` on. They are empty if none have come yet, and `None` if the demo ends before them.
    async fn fetch_piece(
        &self,
        requester: &Requester,
        from: u64,
        to: Option<u64>,
        retry: u64,
    ) -> Result<Option<Bytes>, Failure> {
        let mut pairs = vec![("from", from.to_string())];
        if let Some(to) = to {
            pairs.push(("to", to.to_string()));
        }
        // A cache may keep the answer "nothing yet" for too long, so each retry has a URL of its own. Spectators who
        // have waited equally long still share it.
        if retry > 0 {
            pairs.push(("retry", retry.to_string()));
        }
        let response = match requester.get(&self.target_with(&pairs), None).await {
            // On file systems without creation times, a restarted server hides running matches for one delay.
            Err(Failure::Permanent(error)) if self.was_live && error.kind() == io::ErrorKind::NotFound => {
                Err(Failure::Transient(error))
            }
            response => response,
        }?;
        if text(&response, protocol::FROM) != Some(&pairs[0].1) || answer::id(&response) != Some(&self.id) {
            let cause = "a cache on the way ignores the URL's query, and so answers with other bytes of the demo";
            return Err(io::Error::other(cause).into());
        }
        match response.status() {
            // Only this ends a demo. A last piece says "ended" too, but a cache may have kept only its start.
            StatusCode::NO_CONTENT if !is_live(&response) => Ok(None),
            StatusCode::NO_CONTENT | StatusCode::OK => {
                let some = body(response, to.map_or(PIECE_BYTES_MAX, |to| to - from), true).await?;
                if some.is_empty() {
                    // A cache may give an empty answer at once, which would make this a busy loop.
                    tokio::time::sleep(POLL_INTERVAL).await;
                }
                Ok(Some(some))
            }
            status => Err(wrong_range(status).into()),
        }
    }

    /// Waits a while for bytes after the known end. They go to `keep` before the size grows, so that readers find them cached.
    pub async fn wait(&self, requester: &Requester, keep: impl FnOnce(u64, &Bytes)) -> io::Result<()> {
        let from = self.size();
        let retry = self.state().empty_waits;
        let Some(some) = retrying(LIVE_RETRY_TIME, || self.fetch_piece(requester, from, None, retry)).await? else {
            self.state().is_live = false;
            return Ok(());
        };
        keep(from, &some);
        let mut state = self.state();
        state.size = state.size.max(from + some.len() as u64);
        state.empty_waits = if some.is_empty() { retry + 1 } else { 0 };
        Ok(())
    }

    /// The server's index of a demo without a seal. Without the index the demo is read through, so a failure costs only time.
    pub async fn index(&self, requester: &Requester) -> Option<Bytes> {
        let target = self.target_with(&[("index", "1".into())]);
        let fetch = || async { body(requester.get(&target, None).await?, Demo::INDEX_BYTES_MAX as u64, false).await };
        retrying(RETRY_TIME, fetch).await.ok()
    }
}
