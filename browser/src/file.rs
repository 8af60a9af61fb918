//! One file whose bytes are fetched in the background: decides what to fetch, and answers reads from the cache.

use std::{
    cell::{Cell, OnceCell, RefCell},
    future::poll_fn,
    io,
    ops::Range,
    pin::pin,
    rc::Rc,
    task::Poll,
};

use tickreel_player::Demo;
use wasm_bindgen_futures::spawn_local;
use web_sys::Blob;

use crate::{
    blob,
    cache::{Cache, Failed, PIECE_BYTES_MAX, Piece},
    http::{self, Connected, HttpFile},
    read_ahead::Runs,
    waiting::{announce_arrival, held_bytes, hold, miss, wake_on_arrival},
};

/// The size of the first request, which is enough for any usual header.
const HEAD_BYTES: u64 = 16 << 10;
/// A seal's length is known only from its trailer, so one part in this many of the file is fetched with the trailer, in
/// the hope of getting the whole seal in one request.
const TAIL_SHARE: u64 = 200;
const TAIL_BYTES_MAX: u64 = 1 << 20;
/// A smaller read from a server also fetches this much on either side. That is about one packet each.
const SMALL_READ_BYTES: u64 = 1500;
/// The least that is read of a blob at once. Each read costs a round trip to the browser's own process.
const BLOB_READ_BYTES: u64 = 256 << 10;
/// The most that one attempt may hold: enough for a compressed zip of the largest size that tickreel unpacks.
const HELD_BYTES_MAX: u64 = 768 << 20;

thread_local! {
    static CACHE: RefCell<Cache> = RefCell::default();
}

pub(crate) enum Origin {
    Blob(Blob),
    Http(HttpFile),
}

/// A request whose result is collected by asking again.
#[derive(Default)]
enum Errand<T> {
    #[default]
    Idle,
    Running,
    Done(T),
}

pub(crate) struct File {
    /// The file's key in the cache.
    number: u64,
    /// For a URL, this is empty until the server's first answer has come.
    origin: OnceCell<Result<Origin, Failed>>,
    /// The URL, until the first request has been made.
    unconnected: Cell<Option<String>>,
    runs: RefCell<Runs>,
    growth: RefCell<Errand<io::Result<()>>>,
    index: RefCell<Errand<Option<Vec<u8>>>>,
    is_closed: Cell<bool>,
}

impl File {
    pub fn of_blob(number: u64, blob: Blob) -> Self {
        Self::new(number, OnceCell::from(Ok(Origin::Blob(blob))), None)
    }

    pub fn at_url(number: u64, url: String) -> Self {
        Self::new(number, OnceCell::new(), Some(url))
    }

    fn new(number: u64, origin: OnceCell<Result<Origin, Failed>>, url: Option<String>) -> Self {
        Self {
            number,
            origin,
            unconnected: Cell::new(url),
            runs: RefCell::default(),
            growth: RefCell::default(),
            index: RefCell::default(),
            is_closed: Cell::new(false),
        }
    }

    /// Cancels the file's requests, and frees its bytes.
    pub fn close(&self) {
        self.is_closed.set(true);
        CACHE.with_borrow_mut(|cache| cache.forget_file(self.number));
        announce_arrival();
    }

    /// Whether the first request failed, and that has been known for long enough to try again.
    pub fn has_expired(&self) -> bool {
        matches!(self.origin.get(), Some(Err(failed)) if failed.has_expired())
    }

    /// Runs `work` in the background, until it ends or the file is closed.
    fn spawn(self: &Rc<Self>, work: impl AsyncFnOnce(&Self) + 'static) {
        let this = self.clone();
        spawn_local(async move {
            let mut work = pin!(work(&this));
            poll_fn(|context| {
                if this.is_closed.get() {
                    return Poll::Ready(());
                }
                // Closing counts as an arrival.
                wake_on_arrival(context.waker());
                work.as_mut().poll(context)
            })
            .await;
            announce_arrival();
        });
    }

    fn origin(self: &Rc<Self>) -> io::Result<&Origin> {
        if let Some(url) = self.unconnected.take() {
            self.spawn(async move |this| {
                let origin = http::connect(url, HEAD_BYTES).await.map(|connected| match connected {
                    Connected::Ranges(file, first) => {
                        this.keep(0, &first);
                        Origin::Http(file)
                    }
                    Connected::Downloaded(blob) => Origin::Blob(blob),
                });
                this.origin.get_or_init(|| origin.map_err(Failed::new));
            });
        }
        self.origin.get().ok_or_else(miss)?.as_ref().map_err(Failed::tell)
    }

    fn http(&self) -> Option<&HttpFile> {
        if let Some(Ok(Origin::Http(file))) = self.origin.get() { Some(file) } else { None }
    }

    /// Caches bytes that have come without being asked for: a file's first, or a live demo's newest.
    fn keep(&self, offset: u64, content: &[u8]) {
        for piece in CACHE.with_borrow_mut(|cache| cache.claim(self.number, offset..offset + content.len() as u64)) {
            piece.fill(Ok(content[(piece.bytes.start - offset) as usize..][..piece.len() as usize].into()));
        }
    }

    pub fn size(self: &Rc<Self>) -> io::Result<u64> {
        Ok(match self.origin()? {
            Origin::Blob(blob) => blob.size() as u64,
            Origin::Http(file) => file.size(),
        })
    }

    pub fn may_grow(self: &Rc<Self>) -> io::Result<bool> {
        self.origin()?;
        Ok(self.http().is_some_and(HttpFile::may_grow))
    }

    /// Starts to fetch the parts of `bytes` that are neither cached nor on their way.
    fn request(self: &Rc<Self>, bytes: Range<u64>) {
        let claimed = CACHE.with_borrow_mut(|cache| cache.claim(self.number, bytes));
        if claimed.is_empty() {
            return;
        }
        // One after the other, since requests that wait in the browser's queue would look like a silent server.
        self.spawn(async move |this| {
            let mut failure = None;
            for piece in claimed {
                let fetched = match (failure.as_ref(), this.origin.get()) {
                    (Some(failed), _) | (_, Some(Err(failed))) => Err(failed.tell()),
                    (_, Some(Ok(Origin::Blob(blob)))) => blob::read(blob, piece.bytes.clone()).await,
                    (_, Some(Ok(Origin::Http(file)))) => file.fetch(piece.bytes.clone()).await,
                    (_, None) => Err(io::ErrorKind::NotConnected.into()),
                };
                piece.fill(fetched.map_err(|error| failure.insert(Failed::new(error)).tell()));
                announce_arrival();
            }
        });
    }

    fn pieces(&self, bytes: &Range<u64>) -> Vec<Rc<Piece>> {
        CACHE.with_borrow_mut(|cache| cache.overlapping(self.number, bytes))
    }

    fn is_claimed(&self, offset: u64) -> bool {
        !self.pieces(&(offset..offset + 1)).is_empty()
    }

    /// What to fetch for this read, which includes the bytes that are likely to be read next.
    fn wanted_with(self: &Rc<Self>, read: &Range<u64>, size: u64) -> Range<u64> {
        let is_trailer = read.end == size && read.end - read.start == Demo::TRAILER_BYTES as u64;
        if is_trailer && !self.is_claimed(read.start) {
            return size.saturating_sub((size / TAIL_SHARE).clamp(HEAD_BYTES, TAIL_BYTES_MAX))..size;
        }
        // Work that is repeated from its start gets twice as far with each run, which bounds the total at twice the last.
        let ahead = self.runs.borrow().length_at(read).min(PIECE_BYTES_MAX.max(held_bytes() / 2));
        let ahead = if self.http().is_none() { ahead.max(BLOB_READ_BYTES) } else { ahead };
        // A zip's directory is read a few bytes at a time, forwards and backwards.
        if ahead.max(read.end - read.start) < SMALL_READ_BYTES && !self.is_claimed(read.end - 1) {
            return read.start.saturating_sub(SMALL_READ_BYTES)..size.min(read.end + SMALL_READ_BYTES);
        }
        // Reading ahead only once half of the last read-ahead is used up makes few large requests.
        if ahead == 0 || self.is_claimed(size.min(read.end + ahead / 2) - 1) {
            return read.clone();
        }
        read.start..size.min(read.end + ahead)
    }

    pub fn read_at(self: &Rc<Self>, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let size = self.size()?;
        let end = offset.checked_add(buffer.len() as u64).filter(|end| *end <= size);
        let read = offset..end.ok_or(io::ErrorKind::UnexpectedEof)?;
        if read.is_empty() {
            return Ok(());
        }
        if held_bytes() > HELD_BYTES_MAX {
            return Err(io::Error::other("it would take more than 768 MiB of memory at once"));
        }
        let pieces = self.ready(&read, self.wanted_with(&read, size))?.ok_or_else(miss)?;
        for piece in pieces {
            let (start, end) = (piece.bytes.start.max(read.start), piece.bytes.end.min(read.end));
            let len = (end - start) as usize;
            let content = &piece.content()?.ok_or_else(miss)?[(start - piece.bytes.start) as usize..];
            buffer[(start - offset) as usize..][..len].copy_from_slice(&content[..len]);
        }
        self.runs.borrow_mut().note(read);
        Ok(())
    }

    /// Fetches `wanted`, and gives the pieces of `needed`, which is a part of it, if they have all come.
    fn ready(self: &Rc<Self>, needed: &Range<u64>, wanted: Range<u64>) -> io::Result<Option<Vec<Rc<Piece>>>> {
        CACHE.with_borrow_mut(|cache| cache.allow_reads_of(needed.end - needed.start));
        self.request(wanted.clone());
        // Once an attempt fills much of the cache, what is read ahead for it would be evicted before its next run.
        if held_bytes() > 2 * PIECE_BYTES_MAX {
            self.pieces(&wanted).iter().for_each(hold);
        }
        let pieces = self.pieces(needed);
        let mut have_come = true;
        for piece in &pieces {
            hold(piece);
            have_come &= piece.content()?.is_some();
        }
        Ok(have_come.then_some(pieces))
    }

    pub fn prefetch(self: &Rc<Self>, bytes: Range<u64>) -> io::Result<bool> {
        let bytes = bytes.start..bytes.end.min(self.size()?);
        let is_ready = bytes.is_empty() || self.ready(&bytes, bytes.clone())?.is_some();
        if !is_ready {
            miss();
        }
        Ok(is_ready)
    }

    /// Starts to wait for the file to grow. The call after that wait has ended gives its result.
    pub fn wait(self: &Rc<Self>) -> io::Result<()> {
        self.origin()?;
        match self.growth.replace(Errand::Running) {
            Errand::Done(result) => {
                self.growth.take();
                return result;
            }
            Errand::Idle => self.spawn(async |this| {
                let result = match this.http() {
                    Some(file) => file.wait(|offset, content| this.keep(offset, content)).await,
                    None => Ok(()),
                };
                this.growth.replace(Errand::Done(result));
            }),
            Errand::Running => {}
        }
        Err(miss())
    }

    pub fn prefetch_index(self: &Rc<Self>) -> bool {
        if self.http().is_none() || matches!(*self.index.borrow(), Errand::Done(_)) {
            return true;
        }
        if matches!(self.index.replace(Errand::Running), Errand::Idle) {
            self.spawn(async |this| {
                let index = if let Some(file) = this.http() { file.index().await } else { None };
                this.index.replace(Errand::Done(index));
            });
        }
        miss();
        false
    }

    pub fn index(&self) -> Option<Vec<u8>> {
        if let Errand::Done(index) = &*self.index.borrow() { index.clone() } else { None }
    }
}
