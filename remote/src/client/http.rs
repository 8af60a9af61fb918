//! A demo on an HTTP server. The first answer decides how it is read: as a [`ServedFile`] from tickreel's own server, as
//! a [`PlainFile`] from any other, or by downloading all of it where ranges do not work.

use std::{
    io,
    ops::Range,
    time::{Duration, Instant},
};

use bytes::Bytes;
use reqwest::{StatusCode, Url};
use tempfile::NamedTempFile;

use super::{
    answer::{self, copy_size, download, is_live, last_change, origin_size},
    plain::{PlainFile, QUIET_TIME},
    request::{Failure, LIVE_RETRY_TIME, RETRY_TIME, Requester, retrying, time_for, too_slow},
    served::ServedFile,
};

/// How long to wait for bytes that the server holds back. After a restart it delays a running match anew.
const HELD_BACK_MAX: Duration = Duration::from_secs(15 * 60);

pub(super) enum Connected {
    /// The file can be read at any offset. Holds its first bytes too, if the first answer had them.
    Ranges(Box<HttpFile>, Bytes),
    /// The whole file, and whether the original on the server may still be growing.
    Downloaded { copy: NamedTempFile, may_grow: bool },
}

/// Its size grows only in [`wait`](Self::wait), so a reader that does not follow sees a fixed file.
pub(super) enum HttpFile {
    Served(ServedFile),
    Plain(PlainFile),
}

impl HttpFile {
    pub async fn connect(requester: &Requester, url: &Url, first_bytes: u64) -> io::Result<Connected> {
        retrying(RETRY_TIME, || Self::connect_once(requester, url, 0..first_bytes)).await
    }

    async fn connect_once(requester: &Requester, url: &Url, asked: Range<u64>) -> Result<Connected, Failure> {
        let (target, response) = requester.get_first(url, Some(asked.clone())).await?;
        let is_whole_file = response.status() == StatusCode::OK;
        let size = origin_size(&response).or(copy_size(&response));
        // A cache that drops `Range` sends the whole file. Downloading that will do only if it is all there will be.
        let is_final_copy = is_whole_file && !is_live(&response) && copy_size(&response) == size;
        if let (Some(id), Some(size), false) = (answer::id(&response), size, is_final_copy) {
            let (file, first) = ServedFile::open(target, id.into(), size, response, asked).await?;
            return Ok(Connected::Ranges(Box::new(Self::Served(file)), first));
        }
        if is_whole_file {
            let is_recent = last_change(&response).is_some_and(|when| when.elapsed() < QUIET_TIME);
            let may_grow = is_recent || is_live(&response);
            return Ok(Connected::Downloaded { copy: download(response).await?, may_grow });
        }
        let (file, first) = PlainFile::open(target, response, asked).await?;
        Ok(Connected::Ranges(Box::new(Self::Plain(file)), first))
    }

    pub fn size(&self) -> u64 {
        match self {
            Self::Served(file) => file.size(),
            Self::Plain(file) => file.size(),
        }
    }

    pub fn may_grow(&self) -> bool {
        match self {
            Self::Served(file) => file.may_grow(),
            Self::Plain(file) => file.may_grow(),
        }
    }

    /// Fetches exactly these bytes. After a dropped connection it resumes where it stopped.
    pub async fn fetch(&self, requester: &Requester, bytes: Range<u64>) -> io::Result<Bytes> {
        let was_live = matches!(self, Self::Served(file) if file.was_live);
        let retry_time = if was_live { LIVE_RETRY_TIME } else { RETRY_TIME };
        let time_to_wait = if was_live { HELD_BACK_MAX } else { Duration::ZERO };
        let start = Instant::now();
        let mut all = Vec::with_capacity((bytes.end - bytes.start) as usize);
        let mut empty_answers = 0;
        while (all.len() as u64) < bytes.end - bytes.start {
            if start.elapsed() > time_to_wait + time_for(all.len() as u64) {
                return Err(too_slow());
            }
            let rest = bytes.start + all.len() as u64..bytes.end;
            let attempt = || async {
                match self {
                    Self::Served(file) => file.fetch_some(requester, rest.clone(), empty_answers).await,
                    Self::Plain(file) => file.fetch_some(requester, rest.clone()).await,
                }
            };
            let some = retrying(retry_time, attempt).await?;
            empty_answers = if some.is_empty() { empty_answers + 1 } else { 0 };
            all.extend_from_slice(&some);
        }
        Ok(all.into())
    }

    /// Waits a while for bytes after the known end, and gives them to `keep` with their offset.
    pub async fn wait(&self, requester: &Requester, keep: impl FnOnce(u64, &Bytes)) -> io::Result<()> {
        match self {
            Self::Served(file) => file.wait(requester, keep).await,
            Self::Plain(file) => file.wait(requester, keep).await,
        }
    }

    /// The index of a demo without a seal, which only tickreel's own server has.
    pub async fn index(&self, requester: &Requester) -> Option<Bytes> {
        match self {
            Self::Served(file) => file.index(requester).await,
            Self::Plain(_) => None,
        }
    }
}
