//! A demo on an HTTP server: tickreel's own, any that knows ranges, or one that does not.

use std::{
    io::{self, Write},
    ops::Range,
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use bytes::Bytes;
use reqwest::{Response, StatusCode, Url, header};
use tempfile::NamedTempFile;
use tickreel_player::Demo;

use super::request::{PATIENCE, Requester, Setback, body, retrying, text, time_for, too_slow};
use crate::{
    error::changed,
    protocol::{self, PIECE_BYTES_MAX},
};

/// The most that is downloaded from a server without ranges.
const DOWNLOAD_BYTES_MAX: u64 = 4 << 30;
/// A spectator sits out a server's restart.
const LIVE_PATIENCE: Duration = Duration::from_secs(60);
/// After it, the server holds a running match back for one delay.
const HELD_BACK_MAX: Duration = Duration::from_secs(15 * 60);
/// Another server does not say whether a file still grows. It is over after this much silence.
const QUIET_TIME: Duration = Duration::from_secs(10);
const POLL_INTERVAL: Duration = Duration::from_millis(250);
const LANDMARK_BYTES: usize = 256;

pub(super) enum Connected {
    /// With its first bytes.
    Ranges(Box<HttpFile>, Bytes),
    Downloaded(NamedTempFile),
}

pub(super) struct HttpFile {
    url: Url,
    /// Only tickreel's own server gives one.
    id: Option<String>,
    /// It was live there when it was opened, and so is read by URLs that a cache can keep.
    in_pieces: bool,
    state: Mutex<State>,
}

struct State {
    /// It moves only when a follower asks, so that any other reader sees one file.
    size: u64,
    version: Version,
    growth: Growth,
    /// Its first and last known bytes, by which a longer file is told from another one.
    landmarks: [Option<(u64, Bytes)>; 2],
}

#[derive(Clone, PartialEq, Eq)]
struct Version {
    size: u64,
    validator: Option<String>,
}

#[derive(Clone, Copy)]
enum Growth {
    Announced(bool),
    /// When it was last seen to grow.
    Seen(Option<Instant>),
}

impl HttpFile {
    pub async fn connect(requester: &Requester, url: &Url, first_bytes: u64) -> io::Result<Connected> {
        retrying(PATIENCE, || async {
            let response = requester.get(url.clone(), Some(0..first_bytes)).await?;
            if response.status() == StatusCode::OK {
                return download(response).await.map(Connected::Downloaded);
            }
            let id = text(&response, protocol::ID).filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit()));
            let (id, in_pieces) = (id.map(String::from), id.is_some() && is_live(&response));
            let growth = if id.is_some() { Growth::Announced(in_pieces) } else { Growth::Seen(last_change(&response)) };
            let (first, version) = take_range(response, 0..first_bytes).await?;
            let landmark = Some((0, first.slice(..first.len().min(LANDMARK_BYTES)))).filter(|_| !first.is_empty());
            let state = Mutex::new(State { size: version.size, version, growth, landmarks: [landmark, None] });
            Ok(Connected::Ranges(Box::new(Self { url: url.clone(), id, in_pieces, state }), first))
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

    fn url_with(&self, pairs: &[(&str, String)]) -> Url {
        let mut url = self.url.clone();
        url.query_pairs_mut().extend_pairs(self.id.iter().map(|id| ("id", id))).extend_pairs(pairs);
        url
    }

    /// Exactly these bytes. After a dropped connection it goes on where it was.
    pub async fn fetch(&self, requester: &Requester, bytes: Range<u64>) -> io::Result<Bytes> {
        let (mut all, start) = (Vec::with_capacity((bytes.end - bytes.start) as usize), Instant::now());
        let (patience, time_to_wait) =
            if self.in_pieces { (LIVE_PATIENCE, HELD_BACK_MAX) } else { (PATIENCE, Duration::ZERO) };
        while (all.len() as u64) < bytes.end - bytes.start {
            if start.elapsed() > time_to_wait + time_for(all.len() as u64) {
                return Err(too_slow());
            }
            let rest = bytes.start + all.len() as u64..bytes.end;
            all.extend_from_slice(&retrying(patience, || self.fetch_some(requester, rest.clone())).await?);
        }
        Ok(all.into())
    }

    /// It gives none only if the server holds them back.
    async fn fetch_some(&self, requester: &Requester, bytes: Range<u64>) -> Result<Bytes, Setback> {
        let (some, live) = match self.in_pieces {
            true => self.fetch_piece(requester, bytes.start, Some(bytes.end)).await?,
            false => (self.fetch_range(requester, bytes).await?, false),
        };
        if some.is_empty() && !live { Err(changed().into()) } else { Ok(some) }
    }

    /// Bytes from `from` on, if there are any, and whether more may follow.
    async fn fetch_piece(&self, requester: &Requester, from: u64, to: Option<u64>) -> Result<(Bytes, bool), Setback> {
        let pairs = Vec::from_iter(
            [("from", from)].into_iter().chain(to.map(|to| ("to", to))).map(|(name, at)| (name, at.to_string())),
        );
        let response = match requester.get(self.url_with(&pairs), None).await {
            // Where files have no date of birth, a restart hides even the name for one delay.
            Err(Setback::Final(error)) if error.kind() == io::ErrorKind::NotFound => Err(Setback::Passing(error)),
            response => response,
        }?;
        // A cache that ignores the query would answer with other bytes.
        if text(&response, protocol::FROM) != Some(&pairs[0].1) || text(&response, protocol::ID) != self.id.as_deref() {
            return Err(io::Error::other("a cache on the way ignores the URL's query, which a live demo needs").into());
        }
        let (live, promised) = (is_live(&response), response.content_length());
        let some = body(response, to.map_or(PIECE_BYTES_MAX, |to| to - from), true).await?;
        if some.is_empty() && live {
            // A cache may repeat this answer at once.
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        let is_cut_off = !some.is_empty() && promised != Some(some.len() as u64);
        Ok((some, live || is_cut_off))
    }

    /// Some of these bytes, from the file that was opened or from that file grown longer.
    async fn fetch_range(&self, requester: &Requester, bytes: Range<u64>) -> Result<Bytes, Setback> {
        let ask = async |bytes: Range<u64>| {
            take_range(requester.get(self.url.clone(), Some(bytes.clone())).await?, bytes).await
        };
        let (some, version) = ask(bytes.clone()).await?;
        let (known, landmarks) = {
            let state = self.state();
            (state.version.clone(), state.landmarks.clone())
        };
        if version != known {
            if self.id.is_some() || (version.size <= known.size && !self.may_grow()) {
                return Err(changed().into());
            }
            for (offset, landmark) in landmarks.into_iter().flatten() {
                if ask(offset..offset + landmark.len() as u64).await?.0 != landmark {
                    return Err(changed().into());
                }
            }
        }
        let (mut state, end) = (self.state(), bytes.start + some.len() as u64);
        if version.size > state.version.size {
            state.growth = Growth::Seen(Some(Instant::now()));
        }
        if !some.is_empty() && end >= state.size {
            let last = Bytes::copy_from_slice(&some[some.len().saturating_sub(LANDMARK_BYTES)..]);
            state.landmarks[1] = Some((end - last.len() as u64, last));
        }
        state.version = version;
        Ok(some)
    }

    /// Waits a while for bytes after the known end, and hands them to `keep` before they count.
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
        let (some, growth) = retrying(LIVE_PATIENCE, attempt).await?;
        keep(from, &some);
        let mut state = self.state();
        (state.size, state.growth) = (state.size.max(from + some.len() as u64), growth.unwrap_or(state.growth));
        Ok(())
    }

    /// Without it the demo is read through, so a failure costs only time.
    pub async fn index(&self, requester: &Requester) -> Option<Bytes> {
        self.id.as_ref()?;
        requester.get_all(&self.url_with(&[("index", "1".into())]), Demo::INDEX_BYTES_MAX as u64).await.ok()
    }
}

fn is_live(response: &Response) -> bool {
    text(response, protocol::STATE) == Some(protocol::LIVE)
}

/// By the server's own clock.
fn last_change(response: &Response) -> Option<Instant> {
    let time = |name: header::HeaderName| httpdate::parse_http_date(text(response, name.as_str())?).ok();
    Instant::now().checked_sub(time(header::DATE)?.duration_since(time(header::LAST_MODIFIED)?).unwrap_or_default())
}

/// The first of the bytes that were asked for, and none if the file ends before them.
async fn take_range(response: Response, asked: Range<u64>) -> Result<(Bytes, Version), Setback> {
    let validator = text(&response, header::ETAG.as_str()).or(text(&response, header::LAST_MODIFIED.as_str()));
    let validator = validator.map(String::from);
    let stated =
        text(&response, header::CONTENT_RANGE.as_str()).and_then(|range| range.strip_prefix("bytes ")?.split_once('/'));
    let size = stated.and_then(|(_, size)| size.trim().parse::<u64>().ok()).filter(|size| *size < 1 << 60);
    let start = stated.and_then(|(range, _)| range.split_once('-')?.0.trim().parse::<u64>().ok());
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

async fn download(mut response: Response) -> Result<NamedTempFile, Setback> {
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
        // That is enough for the reader to say that it is no demo.
        if is_foreign {
            break;
        }
    }
    Ok(file)
}
