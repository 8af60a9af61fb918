//! What one HTTP answer says about a demo, and the bytes that it holds.

use std::{
    io::{self, Write},
    ops::Range,
    time::{Duration, Instant, SystemTime},
};

use bytes::Bytes;
use headers::{Age, ContentRange, Date, HeaderMapExt, LastModified};
use reqwest::{Response, StatusCode, header};
use tempfile::NamedTempFile;
use tickreel_player::Demo;

use super::request::{Failure, body, text, time_for, too_slow};
use crate::protocol;

/// The most that is downloaded from a server without ranges.
const DOWNLOAD_BYTES_MAX: u64 = 4 << 30;
/// A larger size is not believed, which leaves room to add to an offset without overflow.
const SIZE_MAX: u64 = 1 << 60;

/// What tells one state of a file from another.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Version {
    pub size: u64,
    /// The `ETag`, or else `Last-Modified`. It is only compared, so it is kept as text and need not be well-formed.
    validator: Option<String>,
}

impl Version {
    pub fn new(size: u64, response: &Response) -> Self {
        let validator = text(response, header::ETAG.as_str()).or(text(response, header::LAST_MODIFIED.as_str()));
        Self { size, validator: validator.map(String::from) }
    }
}

/// The demo's [`protocol::ID`], which only tickreel's own server gives.
pub(super) fn id(response: &Response) -> Option<&str> {
    text(response, protocol::ID).filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

pub(super) fn is_live(response: &Response) -> bool {
    text(response, protocol::STATE) == Some(protocol::LIVE)
}

/// Whether tickreel's server has said something that may be untrue a moment later: that a demo is live, is missing, or
/// ends before the range. No cache should repeat such an answer, but one with a minimum TTL does.
pub(super) fn is_short_lived(response: &Response) -> bool {
    let is_refusal = matches!(response.status(), StatusCode::NOT_FOUND | StatusCode::RANGE_NOT_SATISFIABLE);
    is_live(response) || (is_refusal && text(response, protocol::ACCESS).is_some())
}

/// When the file last changed. Its age is taken from the server's own clock, which may differ from this machine's.
pub(super) fn last_change(response: &Response) -> Option<Instant> {
    let now = SystemTime::from(response.headers().typed_get::<Date>()?);
    let modified = SystemTime::from(response.headers().typed_get::<LastModified>()?);
    Instant::now().checked_sub(now.duration_since(modified).unwrap_or_default())
}

/// How long a cache has kept this answer. Zero if it does not say.
pub(super) fn time_in_cache(response: &Response) -> Duration {
    response.headers().typed_get::<Age>().map(Duration::from).unwrap_or_default()
}

/// The size of the copy that this answer was taken from, which may be a cache's.
pub(super) fn copy_size(response: &Response) -> Option<u64> {
    let size = match response.status() {
        StatusCode::OK => response.content_length(),
        _ => response.headers().typed_get::<ContentRange>()?.bytes_len(),
    };
    size.filter(|size| *size < SIZE_MAX)
}

/// The size that tickreel's server has put in its `ETag`. Unlike [`copy_size`], it stays right if a cache drops
/// `Content-Length` or keeps only the start of a download.
pub(super) fn origin_size(response: &Response) -> Option<u64> {
    let tag = text(response, header::ETAG.as_str())?.trim_start_matches("W/").trim_matches('"');
    // The server's tags are 16 hex digits, for an ended demo the audience, and the size. A proxy's own look different.
    tag.split_once('-').filter(|(digits, _)| digits.len() == 16)?;
    tag.rsplit('-').next()?.parse().ok().filter(|size| *size < SIZE_MAX)
}

/// Whether the answer holds the range `asked`, or its start, of a file that has `size` bytes.
pub(super) fn has_range(response: &Response, asked: &Range<u64>, size: u64) -> bool {
    let stated = response.headers().typed_get::<ContentRange>().and_then(|stated| stated.bytes_range());
    response.status() == StatusCode::PARTIAL_CONTENT
        && copy_size(response) == Some(size)
        && stated.is_some_and(|(first, last)| first == asked.start && first < size && last < asked.end)
}

/// Reads the answer to a `Range` request: the start of `asked`, or nothing if the file ends before it.
pub(super) async fn take_range(response: Response, asked: Range<u64>) -> Result<(Bytes, Version), Failure> {
    match (response.status(), copy_size(&response)) {
        (StatusCode::RANGE_NOT_SATISFIABLE, size) => {
            Ok((Bytes::new(), Version::new(size.unwrap_or(0).min(asked.start), &response)))
        }
        (_, Some(size)) if has_range(&response, &asked, size) => {
            let version = Version::new(size, &response);
            Ok((body(response, asked.end.min(size) - asked.start, true).await?, version))
        }
        (status, _) => Err(wrong_range(status).into()),
    }
}

/// The error for an answer with this status that holds other bytes than were asked for.
pub(super) fn wrong_range(status: StatusCode) -> io::Error {
    let cause = match status {
        StatusCode::OK => ", but the whole file: a cache on the way may be dropping the Range header",
        StatusCode::PARTIAL_CONTENT => ", but another: a cache on the way may lack the Range header in its key",
        _ => "",
    };
    io::Error::other(format!("the server does not send the range that was asked for{cause}"))
}

/// Saves the whole file, for a server that has answered a `Range` request with it.
pub(super) async fn download(mut response: Response) -> Result<NamedTempFile, Failure> {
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
