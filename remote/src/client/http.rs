//! A demo on an HTTP server. There are three ways to read one:
//!
//! - A live demo on tickreel's own server is read in pieces (see [`protocol`]), and the server says when it has ended.
//! - Any other file is read with `Range` requests. Its size and validator tell when it has changed, and samples of its
//!   bytes then tell whether it has only grown or was replaced.
//! - From a server without ranges, the whole file is downloaded.

use std::{
    io::{self, Write},
    ops::Range,
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant, SystemTime},
};

use bytes::Bytes;
use headers::{ContentRange, Date, HeaderMapExt, LastModified};
use reqwest::{Response, StatusCode, Url, header};
use tempfile::NamedTempFile;
use tickreel_player::Demo;

use super::request::{Failure, RETRY_TIME, Requester, Target, body, retrying, text, time_for, too_slow};
use crate::{
    error::changed,
    protocol::{self, PIECE_BYTES_MAX},
};

/// The most that is downloaded from a server without ranges.
const DOWNLOAD_BYTES_MAX: u64 = 4 << 30;
/// How long requests for a live demo are retried, so that a spectator outlasts a restart of the server.
const LIVE_RETRY_TIME: Duration = Duration::from_secs(60);
/// How long to wait for bytes that the server holds back. After a restart it delays a running match anew.
const HELD_BACK_MAX: Duration = Duration::from_secs(15 * 60);
/// A server that is not tickreel's does not say whether a file still grows. It counts as ended after this long without growth.
const QUIET_TIME: Duration = Duration::from_secs(10);
const POLL_INTERVAL: Duration = Duration::from_millis(250);
const SAMPLE_BYTES: usize = 256;

pub(super) enum Connected {
    /// The server supports ranges. Holds the file's first bytes too.
    Ranges(Box<HttpFile>, Bytes),
    Downloaded(NamedTempFile),
}

pub(super) struct HttpFile {
    target: Target,
    /// The file's [`protocol::ID`], which only tickreel's own server gives.
    id: Option<String>,
    /// Whether the demo was live on tickreel's server when it was opened, and so is read in pieces that a CDN can cache.
    in_pieces: bool,
    state: Mutex<State>,
}

struct State {
    /// The size that readers see. It grows only in [`HttpFile::wait`], so a reader that does not follow sees a fixed file.
    size: u64,
    version: Version,
    growth: Growth,
    /// The file's first and last known bytes, with their offsets. They tell a file that has grown from a different one.
    samples: [Option<(u64, Bytes)>; 2],
}

#[derive(Clone, PartialEq, Eq)]
struct Version {
    size: u64,
    /// The `ETag`, or else `Last-Modified`. It is only compared, so it is kept as text and need not be well-formed.
    validator: Option<String>,
}

#[derive(Clone, Copy)]
enum Growth {
    /// Whether tickreel's server says that the demo is live.
    Announced(bool),
    /// When the file was last seen to grow, on a server that does not say.
    Seen(Option<Instant>),
}

impl HttpFile {
    pub async fn connect(requester: &Requester, url: &Url, first_bytes: u64) -> io::Result<Connected> {
        retrying(RETRY_TIME, || async {
            let (target, response) = requester.get_first(url, Some(0..first_bytes)).await?;
            if response.status() == StatusCode::OK {
                return download(response).await.map(Connected::Downloaded);
            }
            let id = text(&response, protocol::ID).filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit()));
            let (id, in_pieces) = (id.map(String::from), id.is_some() && is_live(&response));
            let growth = if id.is_some() { Growth::Announced(in_pieces) } else { Growth::Seen(last_change(&response)) };
            let (first, version) = take_range(response, 0..first_bytes).await?;
            let sample = Some((0, first.slice(..first.len().min(SAMPLE_BYTES)))).filter(|_| !first.is_empty());
            let state = Mutex::new(State { size: version.size, version, growth, samples: [sample, None] });
            Ok(Connected::Ranges(Box::new(Self { target, id, in_pieces, state }), first))
        })
        .await
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn size(&self) -> u64 {
        self.state().size
    }

    pub fn may_grow(&self) -> bool {
        match self.state().growth {
            Growth::Announced(live) => live,
            Growth::Seen(when) => when.is_some_and(|when| when.elapsed() < QUIET_TIME),
        }
    }

    fn target_with(&self, pairs: &[(&str, String)]) -> Target {
        let id = self.id.as_deref().map(|id| ("id", id));
        self.target.with_query(id.into_iter().chain(pairs.iter().map(|(name, value)| (*name, value.as_str()))))
    }

    /// Fetches exactly these bytes. After a dropped connection it resumes where it stopped.
    pub async fn fetch(&self, requester: &Requester, bytes: Range<u64>) -> io::Result<Bytes> {
        let (mut all, start) = (Vec::with_capacity((bytes.end - bytes.start) as usize), Instant::now());
        let (retry_time, time_to_wait) =
            if self.in_pieces { (LIVE_RETRY_TIME, HELD_BACK_MAX) } else { (RETRY_TIME, Duration::ZERO) };
        while (all.len() as u64) < bytes.end - bytes.start {
            if start.elapsed() > time_to_wait + time_for(all.len() as u64) {
                return Err(too_slow());
            }
            let rest = bytes.start + all.len() as u64..bytes.end;
            all.extend_from_slice(&retrying(retry_time, || self.fetch_some(requester, rest.clone())).await?);
        }
        Ok(all.into())
    }

    /// Fetches the start of `bytes`. The result is empty only if the server is holding them back.
    async fn fetch_some(&self, requester: &Requester, bytes: Range<u64>) -> Result<Bytes, Failure> {
        let (some, live) = match self.in_pieces {
            true => self.fetch_piece(requester, bytes.start, Some(bytes.end)).await?,
            false => (self.fetch_range(requester, bytes).await?, false),
        };
        if some.is_empty() && !live { Err(changed().into()) } else { Ok(some) }
    }

    /// Fetches a piece: the bytes from `from` on, if there are any, and whether more may follow.
    async fn fetch_piece(&self, requester: &Requester, from: u64, to: Option<u64>) -> Result<(Bytes, bool), Failure> {
        let mut pairs = vec![("from", from.to_string())];
        if let Some(to) = to {
            pairs.push(("to", to.to_string()));
        }
        let response = match requester.get(&self.target_with(&pairs), None).await {
            // On file systems without creation times, a restarted server hides running matches for one delay.
            Err(Failure::Permanent(error)) if error.kind() == io::ErrorKind::NotFound => Err(Failure::Transient(error)),
            response => response,
        }?;
        // A cache that ignores the query would answer with other bytes.
        if text(&response, protocol::FROM) != Some(&pairs[0].1) || text(&response, protocol::ID) != self.id.as_deref() {
            return Err(io::Error::other("a cache on the way ignores the URL's query, which a live demo needs").into());
        }
        let (live, promised) = (is_live(&response), response.content_length());
        let some = body(response, to.map_or(PIECE_BYTES_MAX, |to| to - from), true).await?;
        if some.is_empty() && live {
            // A cache may repeat this empty answer at once, which would make this a busy loop.
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        let is_cut_off = !some.is_empty() && promised != Some(some.len() as u64);
        Ok((some, live || is_cut_off))
    }

    /// Fetches the start of `bytes` by a `Range` request. Fails if the file has changed, other than by growing.
    async fn fetch_range(&self, requester: &Requester, bytes: Range<u64>) -> Result<Bytes, Failure> {
        let ask =
            async |bytes: Range<u64>| take_range(requester.get(&self.target, Some(bytes.clone())).await?, bytes).await;
        let (some, version) = ask(bytes.clone()).await?;
        let (known, samples) = {
            let state = self.state();
            (state.version.clone(), state.samples.clone())
        };
        if version != known {
            if self.id.is_some() || (version.size <= known.size && !self.may_grow()) {
                return Err(changed().into());
            }
            for (offset, sample) in samples.into_iter().flatten() {
                if ask(offset..offset + sample.len() as u64).await?.0 != sample {
                    return Err(changed().into());
                }
            }
        }
        let (mut state, end) = (self.state(), bytes.start + some.len() as u64);
        if version.size > state.version.size {
            state.growth = Growth::Seen(Some(Instant::now()));
        }
        if !some.is_empty() && end >= state.size {
            let last = Bytes::copy_from_slice(&some[some.len().saturating_sub(SAMPLE_BYTES)..]);
            state.samples[1] = Some((end - last.len() as u64, last));
        }
        state.version = version;
        Ok(some)
    }

    /// Waits a while for bytes after the known end. They go to `keep` before the size grows, so that readers find them cached.
    pub async fn wait(&self, requester: &Requester, keep: impl FnOnce(u64, &Bytes)) -> io::Result<()> {
        let from = self.size();
        let attempt = || async {
            if !self.in_pieces {
                tokio::time::sleep(POLL_INTERVAL).await;
                // From the last known byte, since servers differ in what they say of a range past the end.
                let start = from.saturating_sub(1);
                let some = self.fetch_range(requester, start..start + PIECE_BYTES_MAX).await?;
                return if some.len() as u64 >= from - start {
                    Ok((some.slice((from - start) as usize..), None))
                } else {
                    Err(changed().into())
                };
            }
            self.fetch_piece(requester, from, None).await.map(|(some, live)| (some, Some(Growth::Announced(live))))
        };
        let (some, growth) = retrying(LIVE_RETRY_TIME, attempt).await?;
        keep(from, &some);
        let mut state = self.state();
        state.size = state.size.max(from + some.len() as u64);
        state.growth = growth.unwrap_or(state.growth);
        Ok(())
    }

    /// The server's index of a demo without a seal. Without the index the demo is read through, so a failure costs only time.
    pub async fn index(&self, requester: &Requester) -> Option<Bytes> {
        self.id.as_ref()?;
        let target = self.target_with(&[("index", "1".into())]);
        let fetch = || async { body(requester.get(&target, None).await?, Demo::INDEX_BYTES_MAX as u64, false).await };
        retrying(RETRY_TIME, fetch).await.ok()
    }
}

fn is_live(response: &Response) -> bool {
    text(response, protocol::STATE) == Some(protocol::LIVE)
}

/// When the file last changed. Its age is taken from the server's own clock, which may differ from this machine's.
fn last_change(response: &Response) -> Option<Instant> {
    let now = SystemTime::from(response.headers().typed_get::<Date>()?);
    let modified = SystemTime::from(response.headers().typed_get::<LastModified>()?);
    Instant::now().checked_sub(now.duration_since(modified).unwrap_or_default())
}

/// Reads the answer to a `Range` request: the start of `asked`, or nothing if the file ends before it.
async fn take_range(response: Response, asked: Range<u64>) -> Result<(Bytes, Version), Failure> {
    let validator = text(&response, header::ETAG.as_str()).or(text(&response, header::LAST_MODIFIED.as_str()));
    let validator = validator.map(String::from);
    let stated = response.headers().typed_get::<ContentRange>();
    // The limit leaves room to add to an offset without overflow.
    let size = stated.as_ref().and_then(ContentRange::bytes_len).filter(|size| *size < 1 << 60);
    let start = stated.and_then(|stated| stated.bytes_range()).map(|(first, _)| first);
    match (response.status(), size) {
        (StatusCode::RANGE_NOT_SATISFIABLE, _) => {
            Ok((Bytes::new(), Version { size: size.unwrap_or(0).min(asked.start), validator }))
        }
        (StatusCode::PARTIAL_CONTENT, Some(size)) if start == Some(asked.start) && asked.start < size => {
            Ok((body(response, asked.end.min(size) - asked.start, true).await?, Version { size, validator }))
        }
        _ => Err(io::Error::other("the server does not send the range that was asked for").into()),
    }
}

async fn download(mut response: Response) -> Result<NamedTempFile, Failure> {
    let no_room = |error| io::Error::other(format!("the server knows no ranges, and saving all of it failed: {error}"));
    let (mut file, mut size, start) = (NamedTempFile::new().map_err(no_room)?, 0, Instant::now());
    let promised = response.content_length().unwrap_or(0);
    while let Some(piece) = response.chunk().await? {
        let is_foreign = size == 0 && !Demo::could_start_with(&piece);
        size += piece.len() as u64;
        if size.max(promised) > DOWNLOAD_BYTES_MAX {
            return Err(io::Error::other("the server knows no ranges, and it is over 4 GiB: download it first").into());
        }
        if start.elapsed() > time_for(size) {
            return Err(too_slow().into());
        }
        file.write_all(&piece).map_err(no_room)?;
        // The first bytes are enough for the reader to say that this is no demo.
        if is_foreign {
            break;
        }
    }
    Ok(file)
}
