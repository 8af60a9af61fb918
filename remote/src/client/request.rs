//! One GET, with its retries, timeouts and bounds.

use std::{
    io,
    ops::Range,
    sync::OnceLock,
    time::{Duration, Instant},
};

use bytes::Bytes;
use headers::HeaderMapExt;
use reqwest::{
    Response, StatusCode, Url,
    header::{self, HeaderMap},
};

use super::{answer::is_short_lived, cache::copy_of, staff};
use crate::{Token, error::root_cause, protocol};

/// How long a failing request is retried.
pub(super) const RETRY_TIME: Duration = Duration::from_secs(4);
/// How long requests for a live demo are retried, so that a spectator outlasts a restart of the server.
pub(super) const LIVE_RETRY_TIME: Duration = Duration::from_secs(60);
/// The pause before a request for a live demo's next bytes, where the server may answer without waiting for them.
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// The read timeout. It is longer than the server's long poll for a live demo's next bytes.
const SILENCE_MAX: Duration = Duration::from_secs(20);
/// A server that sends slower than this counts as stuck.
const BYTES_PER_SECOND_MIN: u64 = 8 << 10;

#[derive(Default)]
pub(super) struct Requester {
    token: Option<Token>,
    client: OnceLock<io::Result<reqwest::Client>>,
}

/// Where the requests for one demo or listing go.
#[derive(Clone)]
pub(super) struct Target {
    url: Url,
    /// Whether the URL is under the staff path, where every answer must say that it is for staff.
    is_staff_path: bool,
}

impl Target {
    /// The same target with these pairs added to its query.
    pub fn with_query<'a>(&self, pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let mut target = self.clone();
        target.url.query_pairs_mut().extend_pairs(pairs);
        target
    }

    /// The same target under a random URL, for which no cache has an answer, and which nobody else can ask for.
    fn with_nonce(&self) -> io::Result<Self> {
        let mut nonce = [0; 16];
        getrandom::fill(&mut nonce).map_err(|error| io::Error::other(error.to_string()))?;
        Ok(self.with_query([("nonce", format!("{:032x}", u128::from_le_bytes(nonce)).as_str())]))
    }
}

/// Why one attempt has failed.
pub(super) enum Failure {
    /// A retry may work.
    Transient(io::Error),
    /// A retry would fail in the same way.
    Permanent(io::Error),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Permanent(error)
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let message = match error.is_connect() {
            true => format!("the server cannot be reached: {}", root_cause(&error)),
            false if error.is_timeout() => "the server has stopped answering".into(),
            false => format!("the connection has failed: {}", root_cause(&error)),
        };
        if error.is_redirect() {
            Self::Permanent(io::Error::other(message))
        } else {
            Self::Transient(io::Error::other(message))
        }
    }
}

/// Repeats `attempt` with exponential backoff until it succeeds, fails permanently, or has been failing for `retry_time`.
pub(super) async fn retrying<T, F: Future<Output = Result<T, Failure>>>(
    retry_time: Duration,
    attempt: impl Fn() -> F,
) -> io::Result<T> {
    let (mut first_failure, mut pause) = (None, Duration::from_millis(50));
    loop {
        match attempt().await {
            Ok(done) => return Ok(done),
            Err(Failure::Transient(_)) if first_failure.get_or_insert_with(Instant::now).elapsed() < retry_time => {
                tokio::time::sleep(pause).await;
                pause = (pause * 2).min(Duration::from_secs(1));
            }
            Err(Failure::Transient(error) | Failure::Permanent(error)) => return Err(error),
        }
    }
}

/// How long a download of this many bytes may take.
pub(super) fn time_for(bytes: u64) -> Duration {
    SILENCE_MAX * 2 + Duration::from_secs(bytes / BYTES_PER_SECOND_MIN)
}

pub(super) fn too_slow() -> io::Error {
    io::Error::other("the server sends less than 8 KiB a second")
}

impl Requester {
    pub fn with_token(token: Token) -> Self {
        Self { token: Some(token), ..Self::default() }
    }

    /// Sends the first GET for `url`, as [`get`](Self::get) does, and finds out where the later ones must go.
    ///
    /// With a token, that is the staff path. The token goes to `url` itself only if the server has no such path, since a
    /// cache could keep the staff's answer under the public's URL.
    ///
    /// An answer that [may be out of date](is_short_lived) is asked for again, past any cache.
    pub async fn get_first(&self, url: &Url, bytes: Option<Range<u64>>) -> Result<(Target, Response), Failure> {
        let staff_urls = if self.token.is_some() { staff::candidates(url) } else { Vec::new() };
        for url in staff_urls {
            let target = Target { url, is_staff_path: true };
            let response = self.send(&target, bytes.clone()).await?;
            // An outage does not show that the path is missing.
            if text(&response, protocol::ACCESS).is_some() || is_transient(response.status()) {
                return self.check(&target, response).map(|response| (target, response));
            }
        }
        let target = Target { url: url.clone(), is_staff_path: false };
        let mut response = self.send(&target, bytes.clone()).await?;
        if is_short_lived(&response) {
            if let (StatusCode::PARTIAL_CONTENT, Some(bytes)) = (response.status(), &bytes) {
                // The body is read only so that the connection can be used again.
                let _ = body(response, bytes.end - bytes.start, false).await;
            } else {
                // It may be a whole demo, which would keep arriving.
                drop(response);
            }
            response = self.send(&target.with_nonce()?, bytes).await?;
        }
        self.check(&target, response).map(|response| (target, response))
    }

    /// Sends one GET. Returns the response, with its body unread, if the status is a success or 416 (range past the end).
    pub async fn get(&self, target: &Target, bytes: Option<Range<u64>>) -> Result<Response, Failure> {
        self.check(target, self.send(target, bytes).await?)
    }

    async fn send(&self, target: &Target, bytes: Option<Range<u64>>) -> Result<Response, Failure> {
        let client = self.client.get_or_init(|| {
            let builder = || {
                reqwest::Client::builder()
                    .user_agent(protocol::USER_AGENT)
                    // After a redirect, `Referer` would give a signed URL to the next server.
                    .referer(false)
                    .connect_timeout(SILENCE_MAX / 2)
                    .read_timeout(SILENCE_MAX)
            };
            // Building fails on a machine without root certificates, which can still speak plain HTTP.
            let built = builder().build().or_else(|_| builder().tls_certs_only([]).build());
            built.map_err(|error| io::Error::other(root_cause(&error)))
        });
        // A cache that ignores `no-store` then keeps the staff's answer where the public cannot get it.
        let url = if target.is_staff_path { target.with_nonce()?.url } else { target.url.clone() };
        let mut request = client.as_ref().map_err(copy_of)?.get(url).header(header::ACCEPT_ENCODING, "identity");
        if let Some(bytes) = bytes {
            let mut headers = HeaderMap::new();
            headers.typed_insert(headers::Range::bytes(bytes).map_err(io::Error::other)?);
            request = request.headers(headers);
        }
        if let Some(token) = &self.token {
            request = request.bearer_auth(token.text());
        }
        Ok(request.send().await?)
    }

    /// Turns a refusal into an error, and also an answer for the public when the request had the token.
    fn check(&self, target: &Target, response: Response) -> Result<Response, Failure> {
        let status = response.status();
        let is_unconfirmed = target.is_staff_path && status.is_success() && text(&response, protocol::ACCESS).is_none();
        let is_token_lost = self.token.is_some() && (is_unconfirmed || staff::is_for_public(&response));
        let refusal = |kind, hint: &str| io::Error::new(kind, format!("the server answers {status}{hint}"));
        match status {
            _ if is_transient(status) => Err(Failure::Transient(refusal(io::ErrorKind::Other, ""))),
            _ if status.is_success() && is_compressed(&response) => Err(io::Error::other(
                "the server, or a cache on the way, compresses what it sends although it was asked not to",
            )
            .into()),
            StatusCode::UNAUTHORIZED => {
                let hint = ": check the token, and that no redirect or proxy drops it";
                Err(refusal(io::ErrorKind::PermissionDenied, hint).into())
            }
            _ if is_token_lost => Err(io::Error::other(
                "the answer is the public's and not the staff's: a redirect, proxy or cache has dropped the token",
            )
            .into()),
            StatusCode::OK
            | StatusCode::NO_CONTENT
            | StatusCode::PARTIAL_CONTENT
            | StatusCode::RANGE_NOT_SATISFIABLE => Ok(response),
            StatusCode::NOT_FOUND => Err(refusal(io::ErrorKind::NotFound, "").into()),
            StatusCode::GONE => Err(crate::error::changed().into()),
            StatusCode::FORBIDDEN => Err(refusal(io::ErrorKind::PermissionDenied, "").into()),
            _ => Err(refusal(io::ErrorKind::Other, "").into()),
        }
    }
}

fn is_compressed(response: &Response) -> bool {
    let mut codings = response.headers().get_all(header::CONTENT_ENCODING).iter();
    codings.any(|coding| !coding.is_empty() && !coding.as_bytes().eq_ignore_ascii_case(b"identity"))
}

fn is_transient(status: StatusCode) -> bool {
    status.is_server_error() || matches!(status, StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS)
}

pub(super) fn text<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

/// Reads a response's body. With `accept_partial`, a broken connection gives the bytes that came before it broke.
pub(super) async fn body(mut response: Response, bytes_max: u64, accept_partial: bool) -> Result<Bytes, Failure> {
    let (mut body, start) = (Vec::new(), Instant::now());
    loop {
        match response.chunk().await {
            Ok(Some(piece)) if (body.len() + piece.len()) as u64 > bytes_max => {
                return Err(io::Error::other("the server sends more than was asked for").into());
            }
            Ok(Some(_)) if start.elapsed() > time_for(body.len() as u64) => return Err(too_slow().into()),
            Ok(Some(piece)) => body.extend_from_slice(&piece),
            Err(error) if !accept_partial || body.is_empty() => return Err(error.into()),
            Ok(None) | Err(_) => {
                // The cache counts lengths, so spare capacity would escape its limit.
                body.shrink_to_fit();
                return Ok(body.into());
            }
        }
    }
}
