//! A demo on an HTTP server. The first answer decides how it is read: by pieces if it is live on tickreel's own server,
//! by `Range` requests if those work, or else by downloading all of it. `docs/live.md` specifies the server's side.

mod head;
mod pieces;
mod ranges;
mod request;

use std::{
    cell::{Cell, RefCell},
    io,
    ops::Range,
    rc::Rc,
    time::Duration,
};

use web_sys::Blob;
use web_time::Instant;

use self::{
    pieces::Pieces,
    ranges::Ranges,
    request::{Answer, Failure, LIVE_RETRY_TIME, RETRY_TIME, Wanted, retrying, time_for, too_slow, with_query},
};

/// How long to wait for bytes that the server holds back. After a restart it delays a running match anew.
const HELD_BACK_MAX: Duration = Duration::from_secs(15 * 60);

pub(crate) enum Connected {
    /// The file can be read at any offset. Holds its first bytes too, if the first answer had them.
    Ranges(HttpFile, Vec<u8>),
    Downloaded(Blob),
}

pub(crate) struct HttpFile {
    /// It grows only in [`wait`](Self::wait), so a reader that does not follow sees a fixed file.
    size: Cell<u64>,
    /// `None` for a live demo on tickreel's server, and once a cache in front of that server has answered a range wrongly.
    ranges: RefCell<Option<Rc<Ranges>>>,
    /// `None` unless the server is tickreel's.
    pieces: Option<Box<Pieces>>,
}

pub(crate) async fn connect(url: String, first_bytes: u64) -> io::Result<Connected> {
    retrying(RETRY_TIME, async || connect_once(&url, 0..first_bytes).await).await
}

async fn connect_once(url: &str, asked: Range<u64>) -> Result<Connected, Failure> {
    let mut answer = Answer::get(url, Wanted::Range(asked.clone())).await?;
    if answer.head.is_short_lived() {
        // A cache with a minimum lifetime may have kept that answer, and has none for a random URL.
        let fresh = with_query(url, &format!("nonce={}", js_sys::Math::random()));
        answer = Answer::get(&fresh, Wanted::Range(asked.clone())).await?;
    }
    answer.check_status()?;
    let head = answer.head.clone();
    // A cache that drops `Range` sends the whole file. From tickreel's server, pieces are then the better way.
    if let (Some(id), Some(size)) = (&head.id, head.origin_size.or(head.size)) {
        let has_range = head.has_range(&asked) && head.size == Some(size);
        let first = if has_range { answer.body(asked.end.min(size)).await? } else { Vec::new() };
        let ranges = (has_range && !head.is_live).then(|| Rc::new(Ranges::of_ended(url, size, &head)));
        let pieces = Some(Box::new(Pieces::new(url, id, head.is_live)));
        return Ok(Connected::Ranges(HttpFile { size: size.into(), ranges: ranges.into(), pieces }, first));
    }
    if head.status == 200 {
        return Ok(Connected::Downloaded(answer.download().await?));
    }
    let (ranges, size, first) = Ranges::open(url, answer, asked).await?;
    Ok(Connected::Ranges(HttpFile { size: size.into(), ranges: Some(Rc::new(ranges)).into(), pieces: None }, first))
}

impl HttpFile {
    pub fn size(&self) -> u64 {
        self.size.get()
    }

    fn ranges(&self) -> Option<Rc<Ranges>> {
        self.ranges.borrow().clone()
    }

    pub fn may_grow(&self) -> bool {
        match &self.pieces {
            Some(pieces) => pieces.is_live(),
            None => self.ranges().is_some_and(|ranges| ranges.may_grow()),
        }
    }

    /// Fetches exactly these bytes. After a dropped connection it resumes where it stopped.
    pub async fn fetch(&self, bytes: Range<u64>) -> io::Result<Vec<u8>> {
        let was_live = self.pieces.as_ref().is_some_and(|pieces| pieces.was_live);
        let retry_time = if was_live { LIVE_RETRY_TIME } else { RETRY_TIME };
        let time_to_wait = if was_live { HELD_BACK_MAX } else { Duration::ZERO };
        let start = Instant::now();
        let mut all = Vec::new();
        let mut empty_answers = 0;
        while (all.len() as u64) < bytes.end - bytes.start {
            if start.elapsed() > time_to_wait + time_for(all.len() as u64) {
                return Err(too_slow());
            }
            let rest = bytes.start + all.len() as u64..bytes.end;
            let some = retrying(retry_time, async || self.fetch_some(rest.clone(), empty_answers).await).await?;
            empty_answers = if some.is_empty() { empty_answers + 1 } else { 0 };
            all.extend_from_slice(&some);
        }
        Ok(all)
    }

    /// Fetches the start of `bytes`. The result is empty only if tickreel's server is holding them back.
    async fn fetch_some(&self, bytes: Range<u64>, empty_answers: u64) -> Result<Vec<u8>, Failure> {
        if let Some(ranges) = self.ranges() {
            match ranges.fetch(bytes.clone()).await {
                Ok(some) if !some.is_empty() => return Ok(some),
                Ok(_) | Err(Failure::WrongAnswer(_)) if self.pieces.is_some() => drop(self.ranges.take()),
                Ok(_) => return Err(changed().into()),
                Err(failure) => return Err(failure),
            }
        }
        let pieces = self.pieces.as_ref().ok_or_else(changed)?;
        pieces.fetch(bytes.start, Some(bytes.end), empty_answers).await?.ok_or_else(|| changed().into())
    }

    /// Waits a while for bytes after the known end. They go to `keep` before the size grows, so that readers find them cached.
    pub async fn wait(&self, keep: impl FnOnce(u64, &[u8])) -> io::Result<()> {
        let size = self.size();
        let some = match (&self.pieces, self.ranges()) {
            (Some(pieces), _) => pieces.next(size).await?,
            (None, Some(ranges)) => ranges.next(size).await?,
            (None, None) => Vec::new(),
        };
        keep(size, &some);
        self.size.set(size + some.len() as u64);
        Ok(())
    }

    /// The index of a demo without a seal, which only tickreel's own server has.
    pub async fn index(&self) -> Option<Vec<u8>> {
        self.pieces.as_ref()?.index().await
    }
}

fn changed() -> io::Error {
    io::Error::other("it has changed on the server since it was opened")
}
