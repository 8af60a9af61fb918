//! One request through `fetch`, with its retries, timeouts and bounds.

use std::{io, ops::Range, time::Duration};

use js_sys::{Array, Date, Function, Promise, Reflect, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    AbortController, Blob, Headers, ReadableStreamDefaultReader, ReadableStreamReadResult, ReferrerPolicy,
    RequestCache, RequestInit, Response,
};
use web_time::Instant;

use super::head::Head;
use crate::{
    cache::PIECE_BYTES_MAX,
    event_loop::{Timer, message_of, sleep},
};

/// How long a failing request is retried.
pub(super) const RETRY_TIME: Duration = Duration::from_secs(4);
/// How long requests for a live demo are retried, so that a spectator outlasts a restart of the server.
pub(super) const LIVE_RETRY_TIME: Duration = Duration::from_secs(60);
/// The pause after an answer without new bytes. A cache or an ordinary server gives one at once, which would otherwise
/// make a busy loop.
pub(super) const EMPTY_PAUSE: Duration = Duration::from_millis(250);
const RETRY_PAUSE_MIN: Duration = Duration::from_millis(100);
const RETRY_PAUSE_MAX: Duration = Duration::from_secs(2);
/// How long a server may be silent. It is longer than the long poll for a live demo's next bytes.
const SILENCE_MAX: Duration = Duration::from_secs(20);
/// A server that sends slower than this counts as stuck.
const BYTES_PER_SECOND_MIN: u64 = 8 << 10;
/// The most that is downloaded from a server without ranges.
const DOWNLOAD_BYTES_MAX: u64 = 1 << 30;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch)]
    fn fetch(url: &str, init: &RequestInit) -> Result<Promise, JsValue>;
}

pub(super) enum Failure {
    /// The same request may succeed in a moment.
    Transient(io::Error),
    /// The answer does not fit the request, which may be a cache's mistake.
    WrongAnswer(io::Error),
    Permanent(io::Error),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Permanent(error)
    }
}

impl From<JsValue> for Failure {
    fn from(thrown: JsValue) -> Self {
        io::Error::other(message_of(&thrown)).into()
    }
}

/// Calls `attempt` until it no longer fails transiently, for at most `time` after the first failure.
pub(super) async fn retrying<T>(time: Duration, attempt: impl AsyncFn() -> Result<T, Failure>) -> io::Result<T> {
    let mut first_failure = None;
    let mut pause = RETRY_PAUSE_MIN;
    loop {
        match attempt().await {
            Ok(value) => return Ok(value),
            Err(Failure::Transient(_)) if first_failure.get_or_insert_with(Instant::now).elapsed() + pause < time => {}
            Err(Failure::Transient(error) | Failure::WrongAnswer(error) | Failure::Permanent(error)) => {
                return Err(error);
            }
        }
        sleep(pause).await;
        pause = RETRY_PAUSE_MAX.min(2 * pause);
    }
}

/// The time in which a working server has sent this many bytes.
pub(super) fn time_for(bytes: u64) -> Duration {
    SILENCE_MAX + Duration::from_secs(bytes / BYTES_PER_SECOND_MIN)
}

pub(super) fn too_slow() -> io::Error {
    io::Error::new(io::ErrorKind::TimedOut, "the server sends it too slowly")
}

/// `url` with `pairs` added to its query, which is otherwise left as it is, since it may be signed.
pub(super) fn with_query(url: &str, pairs: &str) -> String {
    format!("{url}{}{pairs}", if url.contains('?') { '&' } else { '?' })
}

pub(super) enum Wanted {
    /// What the URL names, which never changes, so the browser may cache it.
    Lasting,
    Range(Range<u64>),
    /// Only the headers of the whole file.
    Size,
}

/// An answer whose body has not been read yet. Dropping it ends the request.
pub(super) struct Answer {
    pub head: Head,
    response: Response,
    request: Request,
}

impl Answer {
    pub async fn get(url: &str, wanted: Wanted) -> Result<Self, Failure> {
        let request = Request(AbortController::new()?);
        let init = RequestInit::new();
        init.set_signal(Some(&request.0.signal()));
        init.set_referrer_policy(ReferrerPolicy::NoReferrer);
        let range = match &wanted {
            Wanted::Lasting => None,
            Wanted::Range(bytes) => Some(format!("bytes={}-{}", bytes.start, bytes.end - 1)),
            // With `Range`, a browser asks for no compression, which would change the length.
            Wanted::Size => Some("bytes=0-".into()),
        };
        if let Some(range) = range {
            // This is the only header, and its form needs no CORS preflight.
            let headers = Headers::new()?;
            headers.set("range", &range)?;
            init.set_headers(&headers);
            // A browser's cache would put a file together from the ranges of several versions.
            init.set_cache(RequestCache::NoStore);
        }
        init.set_method(if matches!(wanted, Wanted::Size) { "HEAD" } else { "GET" });
        let response: Response = request.wait_for(fetch(url, &init)?).await?.unchecked_into();
        let headers = response.headers();
        Ok(Self { head: Head::parse(response.status(), |name| headers.get(name).ok()?), response, request })
    }

    /// Fails if the server has refused the request. A range past the file's end is no refusal.
    pub fn check_status(&self) -> Result<(), Failure> {
        let status = self.head.status;
        let error = |kind, cause| io::Error::new(kind, format!("{cause} (status {status})"));
        Err(match status {
            200 | 204 | 206 | 416 => return Ok(()),
            401 | 403 => error(io::ErrorKind::PermissionDenied, "the server does not allow that").into(),
            404 => Failure::WrongAnswer(error(io::ErrorKind::NotFound, "the server has no such demo")),
            410 => super::changed().into(),
            408 | 429 | 500.. => Failure::Transient(error(io::ErrorKind::Other, "the server is busy or failing")),
            _ => error(io::ErrorKind::Other, "the server refuses the request").into(),
        })
    }

    /// How long ago the file last changed, by the server's clock if the page may see that.
    pub fn age_of_file(&self) -> Option<Duration> {
        let time = |name| self.response.headers().get(name).ok()?.map(|text| Date::parse(&text));
        let age_ms = time("date").unwrap_or_else(Date::now) - time("last-modified")?;
        // A date that cannot be parsed is NaN, which `max` would turn into 0.
        (!age_ms.is_nan()).then(|| Duration::from_millis(age_ms as u64))
    }

    /// The body, which must have at most `len_max` bytes. If the connection breaks, this is the part that has come.
    pub async fn body(&self, len_max: u64) -> Result<Vec<u8>, Failure> {
        let mut body = Vec::new();
        let too_long = "the server sends more than was asked for";
        match self.stream(len_max, too_long, |chunk| body.append(&mut chunk.to_vec())).await {
            Err(Failure::Transient(_)) if !body.is_empty() => Ok(body),
            result => result.map(|()| body),
        }
    }

    /// The whole body as a blob, which a browser may keep on its disk.
    pub async fn download(&self) -> Result<Blob, Failure> {
        let too_long = "the server knows no ranges, and it is over 1 GiB: download it first";
        if self.head.length > Some(DOWNLOAD_BYTES_MAX) {
            return Err(io::Error::other(too_long).into());
        }
        let parts = Array::new();
        let (mut blobs, mut loose_bytes) = (0, 0);
        let keep = |chunk: Uint8Array| {
            loose_bytes += u64::from(chunk.length());
            parts.push(&chunk);
            if loose_bytes >= PIECE_BYTES_MAX
                && let Ok(blob) = Blob::new_with_u8_array_sequence(&parts.slice(blobs, parts.length()))
            {
                parts.set_length(blobs);
                blobs = parts.push(&blob);
                loose_bytes = 0;
            }
        };
        self.stream(DOWNLOAD_BYTES_MAX, too_long, keep).await?;
        Ok(Blob::new_with_u8_array_sequence(&parts)?)
    }

    async fn stream(&self, len_max: u64, too_long: &str, mut take: impl FnMut(Uint8Array)) -> Result<(), Failure> {
        let Some(body) = self.response.body() else { return Ok(()) };
        let reader: ReadableStreamDefaultReader = body.get_reader().unchecked_into();
        let start = Instant::now();
        let mut len = 0;
        loop {
            let read: ReadableStreamReadResult =
                self.request.wait_for(reader.read().unchecked_into()).await?.unchecked_into();
            if read.get_done() == Some(true) {
                return Ok(());
            }
            let chunk: Uint8Array = read.get_value().unchecked_into();
            len += u64::from(chunk.length());
            if len > len_max {
                return Err(Failure::WrongAnswer(io::Error::other(too_long)));
            }
            take(chunk);
            if start.elapsed() > time_for(len) {
                return Err(Failure::Transient(too_slow()));
            }
        }
    }
}

/// A request under way, which is aborted when this is dropped.
struct Request(AbortController);

impl Request {
    /// Waits for the next thing from the server, and aborts the request if that takes too long.
    async fn wait_for(&self, promise: Promise) -> Result<JsValue, Failure> {
        let abort: Function = Reflect::get(&self.0, &"abort".into())?.unchecked_into();
        let _watchdog = Timer::start(SILENCE_MAX, &abort.bind0(&self.0));
        JsFuture::from(promise).await.map_err(|_| {
            // A browser tells a page nothing more, and what it does say may repeat the URL's query.
            Failure::Transient(io::Error::other(if self.0.signal().aborted() {
                "the server has been silent for 20 seconds"
            } else {
                "the server cannot be reached, or does not allow this page to read from it (CORS; see \
                 `tickreel serve --allow-origin`)"
            }))
        })
    }
}

impl Drop for Request {
    fn drop(&mut self) {
        self.0.abort();
    }
}
