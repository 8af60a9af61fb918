//! Reads a demo with `Range` requests, as any HTTP server allows.
//!
//! The file's size and validator tell when it has changed. Its first bytes, which hold the recording's random id, then tell
//! whether it has only grown or was replaced.

use std::{
    cell::{Cell, RefCell},
    io,
    ops::Range,
    time::Duration,
};

use web_time::Instant;

use super::{
    changed,
    head::Head,
    request::{Answer, EMPTY_PAUSE, Failure, LIVE_RETRY_TIME, Wanted, retrying},
};
use crate::{cache::PIECE_BYTES_MAX, event_loop::sleep};

/// An ordinary server does not say whether a file still grows. It counts as ended after this long without growth.
const QUIET_TIME: Duration = Duration::from_secs(10);
const SAMPLE_BYTES: usize = 1024;

pub(super) struct Ranges {
    url: String,
    /// The greatest size that the file is known to have had.
    size: Cell<u64>,
    validator: RefCell<Option<String>>,
    /// From when on a request that finds no growth shows that the file has ended; `None` once it has. Time alone shows
    /// nothing, since a hidden tab or a slow reader does not ask.
    quiet_at: Cell<Option<Instant>>,
    /// The file's first bytes; `None` if it is known to have ended, so that any change is a replacement.
    sample: Option<Vec<u8>>,
}

impl Ranges {
    /// For a demo that tickreel's server has called ended.
    pub fn of_ended(url: &str, size: u64, head: &Head) -> Self {
        let validator = head.validator.clone().into();
        Self { url: url.into(), size: size.into(), validator, quiet_at: Cell::new(None), sample: None }
    }

    /// Opens the file that `answer` is about. Returns its size, and what the answer holds of `asked`.
    pub async fn open(url: &str, answer: Answer, asked: Range<u64>) -> Result<(Self, u64, Vec<u8>), Failure> {
        let mut first = take_range(&answer, &asked).await?;
        let size = match answer.head.size {
            Some(size) => size,
            None if answer.head.status == 416 => 0,
            // Many hosts let other origins read a file, but not see its `Content-Range`.
            None => measure(url).await?,
        };
        first.truncate(size.min(asked.end) as usize);
        let time_left = answer.age_of_file().and_then(|age| QUIET_TIME.checked_sub(age));
        let ranges = Self {
            quiet_at: Cell::new(time_left.map(|left| Instant::now() + left)),
            sample: Some(first[..first.len().min(SAMPLE_BYTES)].into()),
            ..Self::of_ended(url, size, &answer.head)
        };
        Ok((ranges, size, first))
    }

    pub fn may_grow(&self) -> bool {
        self.quiet_at.get().is_some()
    }

    /// Fetches the start of `bytes`, or nothing if the file ends before them. Fails if it has changed, other than by growing.
    pub async fn fetch(&self, bytes: Range<u64>) -> Result<Vec<u8>, Failure> {
        let answer = Answer::get(&self.url, Wanted::Range(bytes.clone())).await?;
        let some = take_range(&answer, &bytes).await?;
        let Head { size, validator, .. } = &answer.head;
        let is_same = size.is_none_or(|size| size == self.size.get()) && *validator == *self.validator.borrow();
        if !is_same && !some.is_empty() {
            let size = if let Some(size) = size { *size } else { measure(&self.url).await? };
            self.check_only_grown(size).await?;
            self.validator.replace(validator.clone());
            self.note_size(size);
        }
        Ok(some)
    }

    fn note_size(&self, size: u64) {
        if size > self.size.get() {
            self.size.set(size);
            self.quiet_at.set(Some(Instant::now() + QUIET_TIME));
        }
    }

    /// Checks that a new version of the file, of `size` bytes, still has the bytes that readers know.
    async fn check_only_grown(&self, size: u64) -> Result<(), Failure> {
        // Two requests that overlap in time may be answered in either order, so a growing file can seem to shrink.
        let sample = self.sample.as_ref().filter(|_| size > self.size.get() || self.may_grow()).ok_or_else(changed)?;
        let bytes = 0..sample.len() as u64;
        if bytes.is_empty() {
            return Ok(());
        }
        let now = take_range(&Answer::get(&self.url, Wanted::Range(bytes.clone())).await?, &bytes).await?;
        // A broken connection leaves only the start of the sample.
        if now.is_empty() || !sample.starts_with(&now) { Err(changed().into()) } else { Ok(()) }
    }

    /// Asks once for the bytes after the first `size`, and notes it if the file has ended.
    pub async fn next(&self, size: u64) -> io::Result<Vec<u8>> {
        // From the last known byte, since servers differ in what they say of a range past the end.
        let start = size.saturating_sub(1);
        let asked_at = Instant::now();
        let some = retrying(LIVE_RETRY_TIME, async || self.fetch(start..start + PIECE_BYTES_MAX).await).await?;
        let new = some.get((size - start) as usize..).ok_or_else(changed)?;
        self.note_size(size + new.len() as u64);
        if new.is_empty() {
            self.quiet_at.update(|quiet_at| quiet_at.filter(|quiet_at| asked_at < *quiet_at));
            sleep(EMPTY_PAUSE).await;
        }
        Ok(new.into())
    }
}

/// Reads the answer to a `Range` request: the start of `asked`, or nothing if the file ends before it.
async fn take_range(answer: &Answer, asked: &Range<u64>) -> Result<Vec<u8>, Failure> {
    answer.check_status()?;
    let cause = match answer.head.status {
        416 => return Ok(Vec::new()),
        _ if answer.head.has_range(asked) => return answer.body(asked.end - asked.start).await,
        200 => ", but the whole file: a cache on the way may be dropping the Range header",
        206 => ", but another: a cache on the way may lack the Range header in its key",
        _ => "",
    };
    Err(Failure::WrongAnswer(io::Error::other(format!("the server does not send the range that was asked for{cause}"))))
}

/// The file's size, by a request of its own.
async fn measure(url: &str) -> Result<u64, Failure> {
    let answer = Answer::get(url, Wanted::Size).await?;
    answer.check_status()?;
    let cause = "the server does not tell its size: it must expose the Content-Range header to this page (CORS)";
    answer.head.length.ok_or_else(|| io::Error::other(cause).into())
}
