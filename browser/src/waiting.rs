//! Waits for what a source has started to fetch, and then runs the code again that needed it.
//!
//! One run of that code is an *attempt*. Sources tell the attempt which pieces of the cache it has used or missed, and it
//! holds on to them until the next run. The cache never evicts a piece that is held, so every run gets further than the last.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    future::poll_fn,
    io,
    rc::Rc,
    task::{Poll, Waker},
    time::Duration,
};

use tickreel_player::{Error, ErrorKind};

use crate::{
    cache::Piece,
    event_loop::{breathe, sleep},
};

/// How often a source of someone else's is asked again, since it does not announce its arrivals.
const FOREIGN_POLL: Duration = Duration::from_millis(20);

thread_local! {
    static CURRENT: RefCell<Option<Attempt>> = const { RefCell::new(None) };
    static ARRIVALS: Cell<u64> = const { Cell::new(0) };
    static WAKERS: RefCell<Vec<Waker>> = const { RefCell::new(Vec::new()) };
}

#[derive(Default)]
pub(crate) struct Attempt {
    /// Keyed by address, so that each is held once.
    pieces: BTreeMap<*const Piece, Rc<Piece>>,
    held_bytes: u64,
    has_missed: bool,
}

impl Attempt {
    pub fn run<T>(work: impl FnOnce() -> T) -> (T, Self) {
        let outer = CURRENT.replace(Some(Self::default()));
        let result = work();
        (result, CURRENT.replace(outer).unwrap_or_default())
    }

    /// Whether a source has said "not ready".
    pub fn has_missed(&self) -> bool {
        self.has_missed
    }

    /// Waits until another run may get further.
    pub async fn wait(&self) {
        if !self.has_missed {
            return sleep(FOREIGN_POLL).await;
        }
        arrival().await;
        while self.pieces.values().any(|piece| piece.is_fetching()) {
            arrival().await;
        }
    }
}

/// Keeps a piece in the cache until the current attempt, if there is one, has run again.
pub(crate) fn hold(piece: &Rc<Piece>) {
    CURRENT.with_borrow_mut(|current| {
        if let Some(attempt) = current
            && attempt.pieces.insert(Rc::as_ptr(piece), piece.clone()).is_none()
        {
            attempt.held_bytes += piece.len();
        }
    });
}

/// The size of the pieces that the current attempt holds.
pub(crate) fn held_bytes() -> u64 {
    CURRENT.with_borrow(|current| current.as_ref().map_or(0, |attempt| attempt.held_bytes))
}

/// Notes that an answer depends on a fetch that is under way, and gives the error that says so.
pub(crate) fn miss() -> io::Error {
    CURRENT.with_borrow_mut(|current| {
        if let Some(attempt) = current {
            attempt.has_missed = true;
        }
    });
    io::ErrorKind::WouldBlock.into()
}

pub(crate) fn announce_arrival() {
    ARRIVALS.set(ARRIVALS.get() + 1);
    WAKERS.take().into_iter().for_each(Waker::wake);
}

pub(crate) fn wake_on_arrival(waker: &Waker) {
    WAKERS.with_borrow_mut(|wakers| {
        if !wakers.iter().any(|known| known.will_wake(waker)) {
            wakers.push(waker.clone());
        }
    });
}

/// Waits until any fetch of any source has ended, well or badly. Await it right after a source has said "not ready".
pub async fn arrival() {
    let seen = ARRIVALS.get();
    poll_fn(|context| {
        if ARRIVALS.get() != seen {
            return Poll::Ready(());
        }
        wake_on_arrival(context.waker());
        Poll::Pending
    })
    .await;
}

/// Calls `step` until it gives anything but [not ready](ErrorKind::NotReady), and waits for the missing bytes in between.
pub async fn resume<T>(mut step: impl FnMut() -> Result<T, Error>) -> Result<T, Error> {
    let mut _previous = None;
    loop {
        match Attempt::run(&mut step) {
            (Err(error), attempt) if error.kind() == ErrorKind::NotReady => _previous.insert(attempt).wait().await,
            (result, _) => return result,
        }
    }
}

/// Runs `work` from its start until a run has met no missing byte, and gives that run's result. Earlier results are
/// dropped, so it does not matter what `work` makes of a failed read.
///
/// All that `work` reads stays in memory until it ends, and reads fail beyond 768 MiB. To go through a whole demo, use
/// [`resume`].
pub async fn repeat<T>(mut work: impl FnMut() -> T) -> T {
    let mut _previous = None;
    loop {
        let (result, attempt) = Attempt::run(&mut work);
        if !attempt.has_missed {
            return result;
        }
        drop(result);
        _previous.insert(attempt).wait().await;
        breathe().await;
    }
}
