//! The answers that have been made for one match's viewers, kept compressed.

use std::{
    io::{self, Read, Write},
    sync::{Arc, Mutex, OnceLock},
    time::Instant,
};

use axum::{
    http::{HeaderMap, header},
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use lru::LruCache;
use serde::Serialize;
use tickreel_review::watch::{Scan, View};
use tokio::sync::Semaphore;

use super::Wanted;
use crate::serve::{encoding, lock};

/// How much is kept for one match. It is two minutes of 64 players, which covers everyone who watches it live.
const KEPT_BYTES_MAX: usize = 8 << 20;
const KEPT_MAX: usize = 512;

/// Everything that an answer depends on, besides the match.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Question {
    Overview { last_tick: Option<u64>, is_live: bool, public_until: Option<i128> },
    Stretch { from: u64, with_bytes: bool },
    Scanned { wanted: Wanted, read_to: Option<u64>, is_complete: bool },
    Verdict { parts: usize },
}

/// JSON, compressed with gzip.
#[derive(Clone)]
pub struct Json(Bytes);

impl Json {
    pub fn of(value: &impl Serialize) -> io::Result<Self> {
        let mut gzip = GzEncoder::new(Vec::new(), Compression::new(3));
        gzip.write_all(&serde_json::to_vec(value)?)?;
        Ok(Self(gzip.finish()?.into()))
    }

    /// The answer, compressed if the request allows it, as every browser's does.
    pub fn for_request(self, request: &HeaderMap) -> io::Result<Response> {
        let head = [(header::CONTENT_TYPE, "application/json"), (header::VARY, "Accept-Encoding")];
        if encoding::accepts(request, "gzip") {
            return Ok((head, [(header::CONTENT_ENCODING, "gzip")], self.0).into_response());
        }
        let mut plain = Vec::new();
        GzDecoder::new(&*self.0).read_to_end(&mut plain)?;
        Ok((head, plain).into_response())
    }
}

pub struct Answers {
    kept: Mutex<LruCache<Question, Arc<Answer>>>,
    scan: OnceLock<Arc<tokio::sync::Mutex<SharedScan>>>,
}

#[derive(Default)]
struct Answer {
    made: OnceLock<Json>,
    /// Locked while the answer is being made.
    turn: Arc<tokio::sync::Mutex<()>>,
}

/// The scan of the whole match, which all its viewers share.
pub struct SharedScan {
    pub scan: Scan,
    /// When a viewer last got the timeline. A viewer who has an incomplete one asks again, which carries the scan on.
    pub timeline_sent: Option<Instant>,
}

impl Default for Answers {
    fn default() -> Self {
        Self { kept: Mutex::new(LruCache::unbounded()), scan: OnceLock::new() }
    }
}

impl Answers {
    /// The answer to a question. `make` runs only if no other request has made the answer or is making it, and only with
    /// one of `permits`.
    pub(super) async fn get(
        &self,
        question: Question,
        permits: &Arc<Semaphore>,
        make: impl Future<Output = io::Result<Json>> + Send + 'static,
    ) -> io::Result<Json> {
        let answer = lock(&self.kept).get_or_insert(question, Arc::default).clone();
        let turn = answer.turn.clone().lock_owned().await;
        if let Some(json) = answer.made.get() {
            return Ok(json.clone());
        }
        self.trim();
        let permit = permits.clone().acquire_owned().await;
        // A read cannot be interrupted. In a task of its own it keeps its permit when the request ends early, and leaves
        // the answer for the next request.
        let task = tokio::spawn(async move {
            let _held = (turn, permit);
            make.await.map(|json| answer.made.get_or_init(|| json).clone())
        });
        task.await?
    }

    /// Drops the answers that were asked for longest ago, down to the limits. The verdict stays, since it is small and
    /// takes reading the whole match.
    fn trim(&self) {
        let mut kept = lock(&self.kept);
        let size_of = |answer: &Answer| answer.made.get().map_or(0, |json| json.0.len());
        let verdict =
            kept.iter().map(|(question, _)| question).find(|it| matches!(it, Question::Verdict { .. })).cloned();
        if let Some(verdict) = verdict {
            kept.promote(&verdict);
        }
        let mut bytes: usize = kept.iter().map(|(_, answer)| size_of(answer)).sum();
        while (bytes > KEPT_BYTES_MAX || kept.len() > KEPT_MAX)
            && let Some((_, answer)) = kept.pop_lru()
        {
            bytes = bytes.saturating_sub(size_of(&answer));
        }
    }

    pub(super) fn scan(&self, view: &View) -> Arc<tokio::sync::Mutex<SharedScan>> {
        self.scan.get_or_init(|| Arc::new(SharedScan { scan: Scan::new(view), timeline_sent: None }.into())).clone()
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;
    use tokio::sync::oneshot;

    use super::*;

    #[tokio::test]
    async fn a_request_that_ends_early_keeps_its_permit_and_leaves_its_answer() {
        let (answers, permits) = (Answers::default(), Arc::new(Semaphore::new(1)));
        let question = |from| Question::Stretch { from, with_bytes: false };
        let (finish, finishing) = oneshot::channel();
        let slow = async { Json::of(&finishing.await.unwrap()) };
        assert!(answers.get(question(0), &permits, slow).now_or_never().is_none());
        assert_eq!(permits.available_permits(), 0);
        assert!(answers.get(question(1), &permits, async { Json::of(&"abandoned") }).now_or_never().is_none());

        finish.send("first").unwrap();
        for (from, expected) in [(0, "first"), (1, "second")] {
            let json = answers.get(question(from), &permits, async { Json::of(&"second") }).await.unwrap();
            assert_eq!(json.0, Json::of(&expected).unwrap().0);
        }
    }
}
