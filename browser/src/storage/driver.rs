//! Runs the pumps of all recorders on this page: on a timer, whenever the storage has answered, and when the page is
//! hidden or left. So writing does not depend on the game's frames, which stop in a hidden tab.

use std::{
    cell::{Cell, OnceCell, RefCell},
    future::poll_fn,
    rc::{Rc, Weak},
    task::{Poll, Waker},
    time::Duration,
};

use tickreel_recorder::{Error, Pending, Pump, Recorder, RecorderBuilder};
use wasm_bindgen_futures::spawn_local;
use web_time::Instant;

use super::{
    file::{self, IndexedDb},
    page::{self, Change},
};
use crate::event_loop::sleep;

/// How often the pumps are run. A killed tab loses this much on top of the open chunk.
const INTERVAL: Duration = Duration::from_millis(100);
/// When the timer counts as throttled, as it is in a hidden tab.
const TIMER_LATE: Duration = INTERVAL.saturating_mul(3);
/// When the open chunk of a game that has stopped ticking is closed. A running game closes its chunks after a second,
/// which the recorder's clock shows up to two intervals too long.
const OPEN_CHUNK_AGE_MAX: Duration = Duration::from_millis(1250);

/// A recorder that the game shares with the driver. It is `None` once it is finished.
pub(super) type SharedRecorder = RefCell<Option<Recorder>>;

struct Driven {
    pump: Pump,
    /// Dangling if the game keeps the recorder to itself.
    recorder: Weak<SharedRecorder>,
    flusher: Flusher,
    /// Dropped once the pump is finished.
    _unfinished: Rc<()>,
}

#[derive(Default)]
struct Driver {
    driven: RefCell<Vec<Driven>>,
    /// The tasks that wait for something that a pump brings about.
    waiting: RefCell<Vec<Waker>>,
    /// What steady time counts from.
    origin: OnceCell<Instant>,
    last_run: Cell<Duration>,
    has_timer: Cell<bool>,
    /// How often the page has been hidden or left.
    hidings: Cell<u64>,
    is_page_leaving: Cell<bool>,
}

thread_local! {
    static DRIVER: Driver = {
        page::watch(on_page_change);
        Driver::default()
    };
}

/// Starts a recorder whose pump is run from now on, and that will be kept in `shared`, if anywhere. The second result
/// can be upgraded until all of the recorder's files are closed.
pub(super) fn start(builder: RecorderBuilder, shared: Weak<SharedRecorder>) -> Result<(Recorder, Weak<()>), Error> {
    let (recorder, mut pump) = builder.with_defaults(IndexedDb, page::wall_time).start_without_threads()?;
    // The recorder's steady time counts from the first run.
    pump.run(DRIVER.with(Driver::now));
    let unfinished = Rc::new(());
    let is_unfinished = Rc::downgrade(&unfinished);
    DRIVER.with(|driver| {
        let flusher = Flusher { hidings: driver.hidings.get() };
        driver.driven.borrow_mut().push(Driven { pump, recorder: shared, flusher, _unfinished: unfinished });
        driver.set_timer();
    });
    Ok((recorder, is_unfinished))
}

/// Starts a recorder as [`start`](super::start) does, for an owner who cannot share it, and so needs a [`Flusher`].
pub fn start_unshared(builder: RecorderBuilder) -> Result<Recorder, Error> {
    Ok(start(builder, Weak::new())?.0)
}

/// Closes a recorder's open chunk when the game has stopped ticking, or the page has been hidden.
#[derive(Debug, Default)]
pub struct Flusher {
    /// How many of the page's hidings have been dealt with.
    hidings: u64,
}

impl Flusher {
    /// Call this at the end of each frame.
    pub fn tend(&mut self, recorder: &mut Recorder) {
        if self.flush_if_due(recorder) {
            run();
        } else {
            run_if_late();
        }
    }

    /// Returns whether the page has been hidden since the last call.
    fn flush_if_due(&mut self, recorder: &mut Recorder) -> bool {
        let hidings = DRIVER.with(|driver| driver.hidings.get());
        let was_hidden = std::mem::replace(&mut self.hidings, hidings) != hidings;
        recorder.flush_if_older(if was_hidden { Duration::ZERO } else { OPEN_CHUNK_AGE_MAX });
        was_hidden
    }
}

/// Waits for a result of a recorder that records to the browser's storage, such as a clip's evidence.
///
/// [`Pending::wait`] cannot do so, since a page must not block.
pub async fn wait<T: Clone>(pending: &Pending<T>) -> Result<T, Error> {
    until(|| pending.result()).await
}

/// Calls `check` now and after each run of the pumps, until it gives a value.
pub(super) async fn until<T>(mut check: impl FnMut() -> Option<T>) -> T {
    poll_fn(|context| {
        let Some(value) = check() else {
            DRIVER.with(|driver| driver.waiting.borrow_mut().push(context.waker().clone()));
            return Poll::Pending;
        };
        Poll::Ready(value)
    })
    .await
}

/// Runs every pump now.
pub(super) fn run() {
    DRIVER.with(Driver::run);
}

/// Runs every pump if the timer has not. A hidden game may tick on network messages, and get a timer once a minute.
pub(super) fn run_if_late() {
    if DRIVER.with(|driver| driver.now().saturating_sub(driver.last_run.get())) > TIMER_LATE {
        run();
    }
}

/// Whether the page is being closed, so that it will not hear from the storage again.
pub(super) fn is_page_leaving() -> bool {
    DRIVER.with(|driver| driver.is_page_leaving.get())
}

fn on_page_change(change: Change) {
    DRIVER.with(|driver| {
        if change != Change::Hidden {
            driver.is_page_leaving.set(change == Change::Leaving);
        }
        if change != Change::Shown {
            driver.hidings.update(|hidings| hidings + 1);
        }
        driver.run();
    });
}

impl Driver {
    fn now(&self) -> Duration {
        self.origin.get_or_init(Instant::now).elapsed()
    }

    fn run(&self) {
        // The list is in use only if a storage or a clock of the game's own has called back into the recorder.
        let Ok(mut all) = self.driven.try_borrow_mut() else { return };
        let now = self.now();
        self.last_run.set(now);
        all.retain_mut(|driven| {
            driven.pump.run(now);
            // Only now does the recorder know the time, and so the age of its open chunk.
            if let Some(shared) = driven.recorder.upgrade()
                && let Ok(mut recorder) = shared.try_borrow_mut()
                && let Some(recorder) = &mut *recorder
            {
                driven.flusher.flush_if_due(recorder);
                driven.pump.run(now);
            }
            !driven.pump.is_finished()
        });
        drop(all);
        file::send_appended();
        for waker in self.waiting.take() {
            waker.wake();
        }
    }

    /// Keeps one timer going for as long as there is a pump.
    fn set_timer(&self) {
        if self.has_timer.replace(true) {
            return;
        }
        spawn_local(async {
            while DRIVER.with(|driver| !driver.driven.borrow().is_empty()) {
                sleep(INTERVAL).await;
                run();
            }
            DRIVER.with(|driver| driver.has_timer.set(false));
        });
    }
}
