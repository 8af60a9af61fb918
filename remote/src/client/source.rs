//! A demo at a URL as a [`Source`]: decides which bytes to fetch, and how far to read ahead.

use std::{
    collections::VecDeque,
    io,
    ops::Range,
    path::Path,
    sync::{Arc, Mutex, OnceLock, PoisonError},
};

use bytes::Bytes;
use tempfile::NamedTempFile;
use tickreel_player::{Demo, FileSource, PartSource, Source};
use tokio::sync::Semaphore;

use super::{
    Client,
    cache::copy_of,
    http::{Connected, HttpFile},
};
use crate::{
    error::changed,
    location::Location,
    protocol::PIECE_BYTES_MAX,
    runtime::{block_on, runtime},
    store::{Bucket, Object},
};

/// The size of the first request, which is enough for any usual header.
const HEAD_BYTES: u64 = 16 << 10;
/// A seal's length is known only from its trailer, so one part in this many of the file is fetched with the trailer, in
/// the hope of getting the whole seal in one request.
const TAIL_SHARE: u64 = 100;
const TAIL_BYTES_MAX: u64 = 1 << 20;
const REQUESTS_AT_ONCE: usize = 6;
/// How many sequential readers of one source get read-ahead at once. A viewer has several.
const READERS_MAX: usize = 4;

pub(super) struct RemoteSource {
    client: Client,
    location: Location,
    opened: OnceLock<io::Result<Opened>>,
    /// For each recent reader: the range that it has read sequentially, and in how many reads.
    runs: Mutex<VecDeque<(Range<u64>, u32)>>,
}

enum Opened {
    Ranges(Arc<Ranges>),
    Downloaded { file: FileSource, _name: NamedTempFile, may_grow: bool },
}

struct Ranges {
    client: Client,
    /// The file's number in the cache.
    file: u64,
    origin: Origin,
    request_permits: Semaphore,
}

enum Origin {
    Http(Box<HttpFile>),
    Bucket { bucket: Bucket, key: String, object: Object },
}

impl RemoteSource {
    pub fn new(client: Client, location: Location) -> Self {
        Self { client, location, opened: OnceLock::new(), runs: Mutex::default() }
    }

    fn opened(&self) -> io::Result<&Opened> {
        self.opened.get_or_init(|| block_on(self.connect())).as_ref().map_err(copy_of)
    }

    fn http(&self) -> io::Result<Option<(&Ranges, &HttpFile)>> {
        let Opened::Ranges(ranges) = self.opened()? else { return Ok(None) };
        Ok(if let Origin::Http(file) = &ranges.origin { Some((ranges, file)) } else { None })
    }

    async fn connect(&self) -> io::Result<Opened> {
        let (origin, first) = match &self.location {
            Location::Http(url) => match HttpFile::connect(&self.client.0.requester, url, HEAD_BYTES).await? {
                Connected::Ranges(file, first) => (Origin::Http(file), first),
                Connected::Downloaded { copy, may_grow } => {
                    return Ok(Opened::Downloaded {
                        file: FileSource::open(&copy).map_err(io::Error::other)?,
                        _name: copy,
                        may_grow,
                    });
                }
            },
            Location::Bucket { bucket, key } => {
                let bucket = self.client.bucket(bucket).map_err(io::Error::other)?;
                let (first, object) = bucket.read(key, 0..HEAD_BYTES).await?;
                (Origin::Bucket { bucket, key: key.clone(), object }, first)
            }
            Location::Folder(_) => return Err(io::ErrorKind::Unsupported.into()),
        };
        let (client, file) = (self.client.clone(), self.client.0.cache.new_file());
        client.0.cache.add(file, 0, &first);
        Ok(Opened::Ranges(Arc::new(Ranges { client, file, origin, request_permits: Semaphore::new(REQUESTS_AT_ONCE) })))
    }

    /// How far to read ahead of this read: nothing until a reader's third sequential read, and then as much as it has read so
    /// far, up to one piece.
    fn bytes_ahead(&self, read: &Range<u64>) -> u64 {
        let mut runs = self.runs.lock().unwrap_or_else(PoisonError::into_inner);
        let continued =
            runs.iter().position(|(run, _)| (run.start..=run.end).contains(&read.start) && read.end > run.end);
        let (run, reads) = continued.and_then(|at| runs.remove(at)).unwrap_or((read.clone(), 0));
        runs.push_front((run.start..read.end, reads.saturating_add(1)));
        runs.truncate(READERS_MAX);
        if reads >= 2 { (read.end - run.start).min(PIECE_BYTES_MAX) } else { 0 }
    }
}

impl Ranges {
    fn size(&self) -> u64 {
        match &self.origin {
            Origin::Http(file) => file.size(),
            Origin::Bucket { object, .. } => object.size,
        }
    }

    /// Starts fetching the parts of `bytes` that are neither cached nor being fetched.
    fn request(self: &Arc<Self>, bytes: Range<u64>) -> io::Result<()> {
        let (runtime, end) = (runtime()?, bytes.end.min(self.size()));
        for gap in self.client.0.cache.claim(self.file, bytes.start.min(end)..end) {
            let this = self.clone();
            runtime.spawn(async move {
                // In a task of its own, so that a panic becomes an error and does not leave a reader waiting forever.
                let fetched = tokio::spawn(this.clone().fetch(gap.clone())).await;
                this.client.0.cache.fill(this.file, gap, fetched.map_err(io::Error::other).flatten());
            });
        }
        Ok(())
    }

    async fn fetch(self: Arc<Self>, bytes: Range<u64>) -> io::Result<Bytes> {
        let _permit = self.request_permits.acquire().await;
        match &self.origin {
            Origin::Http(file) => file.fetch(&self.client.0.requester, bytes).await,
            Origin::Bucket { bucket, key, object } => match bucket.read(key, bytes).await {
                Ok((some, now)) if now == *object => Ok(some),
                Err(error) if bucket.look(key).await.ok().is_none_or(|now| now == *object) => Err(error),
                _ => Err(changed()),
            },
        }
    }
}

impl Source for RemoteSource {
    fn size(&self) -> io::Result<u64> {
        match self.opened()? {
            Opened::Ranges(ranges) => Ok(ranges.size()),
            Opened::Downloaded { file, .. } => file.size(),
        }
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let ranges = match self.opened()? {
            Opened::Ranges(ranges) => ranges,
            Opened::Downloaded { file, .. } => return file.read_at(offset, buffer),
        };
        let (cache, size) = (&self.client.0.cache, ranges.size());
        let end =
            offset.checked_add(buffer.len() as u64).filter(|end| *end <= size).ok_or(io::ErrorKind::UnexpectedEof)?;
        let ahead = self.bytes_ahead(&(offset..end));
        if end == size && buffer.len() == Demo::TRAILER_BYTES && !cache.is_claimed(ranges.file, offset) {
            // The reader is looking for the seal. A live demo has none, and its last segment is needed next.
            let tail =
                if self.may_grow()? { 4 * HEAD_BYTES } else { (size / TAIL_SHARE).clamp(HEAD_BYTES, TAIL_BYTES_MAX) };
            ranges.request(size.saturating_sub(tail)..size)?;
        }
        // Reads ahead only once half of the last read-ahead is used up, which makes few large requests.
        let ahead = if cache.is_claimed(ranges.file, end + ahead / 2) { 0 } else { ahead };
        let mut done = 0;
        while done < buffer.len() {
            let at = offset + done as u64;
            ranges.request(at..(end + ahead).min(at + 3 * PIECE_BYTES_MAX))?;
            let some = cache.wait_for(ranges.file, at)?.unwrap_or_default();
            let len = some.len().min(buffer.len() - done);
            buffer[done..][..len].copy_from_slice(&some[..len]);
            done += len;
        }
        Ok(())
    }

    fn prefetch(&self, bytes: Range<u64>) -> io::Result<bool> {
        // Not connected yet, or downloaded in full: report ready, and let `read_at` connect if it must.
        let Some(Ok(Opened::Ranges(ranges))) = self.opened.get() else { return Ok(true) };
        let bytes = bytes.start..bytes.end.min(ranges.size());
        ranges.request(bytes.clone())?;
        self.client.0.cache.has(ranges.file, &bytes)
    }

    fn may_grow(&self) -> io::Result<bool> {
        if let Opened::Downloaded { may_grow, .. } = self.opened()? {
            return Ok(*may_grow);
        }
        Ok(self.http()?.is_some_and(|(_, file)| file.may_grow()))
    }

    fn wait(&self) -> io::Result<()> {
        if let Opened::Downloaded { may_grow: true, .. } = self.opened()? {
            return Err(io::Error::other(
                "it may still be growing, but the server or a cache on the way does not answer range requests",
            ));
        }
        let Some((ranges, file)) = self.http()? else { return Ok(()) };
        let shared = &self.client.0;
        block_on(file.wait(&shared.requester, |offset, bytes| shared.cache.add(ranges.file, offset, bytes)))
    }

    fn open_part(&self, path: &Path) -> io::Result<Option<PartSource>> {
        let part = self.client.source(self.location.beside(&path.file_name().unwrap_or_default().to_string_lossy()));
        match part.size() {
            // 403 counts as missing: that is the answer of a bucket that may not be listed, or to a URL signed for one file.
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied) => Ok(None),
            size => size.map(|_| Some(part)),
        }
    }

    fn index(&self) -> Option<Vec<u8>> {
        let (_, file) = self.http().ok()??;
        block_on(async { Ok(file.index(&self.client.0.requester).await) }).ok()?.map(Vec::from)
    }
}
