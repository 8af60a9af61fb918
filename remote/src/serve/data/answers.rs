//! The answers that have been made for one match's viewers, kept compressed.

use std::{
    io::{self, Read, Write},
    sync::{Arc, Mutex, OnceLock},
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
use tokio::sync::OnceCell;

use super::Wanted;
use crate::serve::lock;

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
        let accepted = request.get(header::ACCEPT_ENCODING).and_then(|accepted| accepted.to_str().ok());
        if accepted.is_some_and(|accepted| accepted.split(',').any(|coding| coding.trim() == "gzip")) {
            return Ok((head, [(header::CONTENT_ENCODING, "gzip")], self.0).into_response());
        }
        let mut plain = Vec::new();
        GzDecoder::new(&*self.0).read_to_end(&mut plain)?;
        Ok((head, plain).into_response())
    }
}

pub struct Answers {
    kept: Mutex<LruCache<Question, Arc<OnceCell<Json>>>>,
    scan: OnceLock<Arc<tokio::sync::Mutex<Scan>>>,
}

impl Default for Answers {
    fn default() -> Self {
        Self { kept: Mutex::new(LruCache::unbounded()), scan: OnceLock::new() }
    }
}

impl Answers {
    /// The answer to a question. `make` runs only if no other request has made the answer, or is making it.
    pub(super) async fn get(
        &self,
        question: Question,
        make: impl Future<Output = io::Result<Json>>,
    ) -> io::Result<Json> {
        let cell = lock(&self.kept).get_or_insert(question, Arc::default).clone();
        let make_and_trim = || async {
            self.trim();
            make.await
        };
        cell.get_or_try_init(make_and_trim).await.cloned()
    }

    /// The answer to a question, if it has been made.
    pub(super) fn known(&self, question: &Question) -> Option<Json> {
        lock(&self.kept).get(question)?.get().cloned()
    }

    /// Drops the answers that were asked for longest ago, down to the limits. The verdict stays, since it is small and
    /// takes reading the whole match.
    fn trim(&self) {
        let mut kept = lock(&self.kept);
        let size_of = |cell: &OnceCell<Json>| cell.get().map_or(0, |json| json.0.len());
        let verdict =
            kept.iter().map(|(question, _)| question).find(|it| matches!(it, Question::Verdict { .. })).cloned();
        if let Some(verdict) = verdict {
            kept.promote(&verdict);
        }
        let mut bytes: usize = kept.iter().map(|(_, cell)| size_of(cell)).sum();
        while (bytes > KEPT_BYTES_MAX || kept.len() > KEPT_MAX)
            && let Some((_, cell)) = kept.pop_lru()
        {
            bytes = bytes.saturating_sub(size_of(&cell));
        }
    }

    /// The scan of the whole match, which all its viewers share.
    pub(super) fn scan(&self, view: &View) -> Arc<tokio::sync::Mutex<Scan>> {
        self.scan.get_or_init(|| Arc::new(Scan::new(view).into())).clone()
    }
}
