//! One version of an object in a served bucket, read by ranges through the bucket's cache.

use std::{io, ops::Range, sync::Arc, time::Duration};

use bytes::Bytes;
use tickreel_player::Source;
use tokio::time::timeout;

use super::{ServedBucket, health::outage, listing::version};
use crate::{
    error::changed,
    runtime::runtime,
    serve::feed::{Identity, Original, Stamp},
};

/// Requests start and end at multiples of this. Fetching so much takes about as long as fetching one byte.
const BLOCK_BYTES: u64 = 64 << 10;
/// An object of up to this size is fetched in one request, where its header, seal and first segment would take three.
const SMALL_BYTES: u64 = 4 * BLOCK_BYTES;
/// The most that one step of a read asks for, and the most that is fetched ahead of it.
const STEP_BYTES: u64 = 2 << 20;
/// A seal's length is known only from its trailer, so one part in this many of the object is fetched with its last bytes.
const TAIL_SHARE: u64 = 200;
/// The most time for one range, with its retries. The S3 client gives up sooner on a bucket that is silent.
const FETCH_TIME: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct ServedObject {
    bucket: Arc<ServedBucket>,
    name: Arc<str>,
    stamp: Stamp,
}

impl ServedObject {
    pub(super) fn new(bucket: Arc<ServedBucket>, name: &str, stamp: Stamp) -> Self {
        Self { bucket, name: name.into(), stamp }
    }

    /// The object's number in the cache. Each version has its own, so bytes of two versions are never mixed.
    fn number(&self) -> u64 {
        self.stamp.copy() as u64
    }

    /// What to have in the cache in order to read `bytes`.
    fn widened(&self, bytes: Range<u64>) -> Range<u64> {
        let (cache, size) = (&self.bucket.cache, self.stamp.size);
        if size <= SMALL_BYTES {
            return 0..size;
        }
        let mut start = bytes.start - bytes.start % BLOCK_BYTES;
        let mut end = bytes.end;
        if !cache.is_claimed(self.number(), end - 1) {
            // A reader who has read a long run up to here is likely to go on, so as much again is fetched ahead.
            let has_run = |len: &u64| *len <= start && cache.has(self.number(), &(start - len..start)).unwrap_or(false);
            let lengths = std::iter::successors(Some(SMALL_BYTES), |len| Some(len * 2));
            let ahead = lengths.take_while(|len| *len <= STEP_BYTES).take_while(has_run).last();
            if end == size {
                let tail_start = size - (size / TAIL_SHARE).clamp(BLOCK_BYTES / 2, STEP_BYTES);
                start = start.min(tail_start - tail_start % BLOCK_BYTES);
            }
            end = end.saturating_add(ahead.unwrap_or(0));
        }
        start..end.div_ceil(BLOCK_BYTES).saturating_mul(BLOCK_BYTES).min(size)
    }

    /// Starts fetching the parts of `bytes` that are neither cached nor being fetched for another reader.
    fn request(&self, bytes: Range<u64>) -> io::Result<()> {
        // Not on the server's runtime: when that stops, it drops its tasks, and readers would wait for ever.
        let runtime = runtime()?;
        for gap in self.bucket.cache.claim(self.number(), bytes) {
            let this = self.clone();
            runtime.spawn(async move {
                // In a task of its own, so that a panic becomes an error and does not leave a reader waiting.
                let fetched = tokio::spawn(this.clone().fetch(gap.clone())).await;
                this.bucket.cache.fill(this.number(), gap, fetched.map_err(io::Error::other).flatten());
            });
        }
        Ok(())
    }

    async fn fetch(self, bytes: Range<u64>) -> io::Result<Bytes> {
        self.bucket.health.check()?;
        let key = format!("{}{}", self.bucket.prefix, self.name);
        let answer = timeout(FETCH_TIME, self.bucket.s3.read(&key, bytes)).await;
        let error = match answer.unwrap_or_else(|_| Err(io::Error::other("S3 is too slow"))) {
            Ok((bytes, now)) if version(&key, now.size, &now.version) == self.number() => return Ok(bytes),
            Ok(_) => io::Error::new(io::ErrorKind::InvalidData, changed()),
            Err(error) => error,
        };
        if error.kind() != io::ErrorKind::NotFound {
            self.bucket.health.log_failed_read(&self.label(), &error);
        }
        Err(match error.kind() {
            io::ErrorKind::NotFound => io::ErrorKind::NotFound.into(),
            io::ErrorKind::Other => outage(),
            _ => io::Error::other("it has been archived or replaced, or may not be read"),
        })
    }
}

impl Source for ServedObject {
    fn size(&self) -> io::Result<u64> {
        Ok(self.stamp.size)
    }

    /// Blocks until the bytes have come, so it must be called on a thread that may block.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let end = offset.checked_add(buffer.len() as u64).filter(|end| *end <= self.stamp.size);
        let end = end.ok_or(io::ErrorKind::UnexpectedEof)?;
        let mut done = 0;
        while done < buffer.len() {
            let at = offset + done as u64;
            self.request(self.widened(at..end.min(at.saturating_add(STEP_BYTES))))?;
            // This is empty if other readers' bytes have pushed these out of the cache already.
            let some = match self.bucket.cache.wait_for(self.number(), at) {
                Err(error) if error.kind() == outage().kind() => return Err(self.bucket.health.note_outage()),
                some => some?.unwrap_or_default(),
            };
            let len = some.len().min(buffer.len() - done);
            buffer[done..][..len].copy_from_slice(&some[..len]);
            done += len;
        }
        Ok(())
    }
}

impl Original for ServedObject {
    fn label(&self) -> String {
        format!("{}/{}", self.bucket.url.trim_end_matches('/'), self.name)
    }

    fn identity(&self) -> Identity {
        self.stamp.identity
    }

    fn stamp_at_name(&self) -> io::Result<Stamp> {
        self.bucket.listed_stamp(&self.name)
    }

    /// Every answer's ETag is checked, so a read of a replaced object fails.
    fn can_be_overwritten(&self) -> bool {
        false
    }
}
