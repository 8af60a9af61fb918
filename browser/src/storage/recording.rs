//! A recorder that the game shares with the page's timer and events.

use std::{
    cell::{RefCell, RefMut},
    rc::{Rc, Weak},
};

use tickreel_recorder::{Error, Evidence, LateNotices, Notice, Pending, Recorder, RecorderBuilder};

use super::driver::{self, SharedRecorder};

/// Starts a recorder that writes to the browser's storage and reads the browser's clock, unless the builder was given
/// others. It works on a page's main thread and in a worker.
///
/// This fails only if a setting or the header is outside its limits. Trouble with the storage, such as a name in use, a
/// full quota or a frame that may store nothing, comes later as a [`Notice::Failed`], and the game can go on.
pub fn start(builder: RecorderBuilder) -> Result<Recording, Error> {
    let shared = Rc::new(RefCell::new(None));
    let (recorder, unfinished) = driver::start(builder, Rc::downgrade(&shared))?;
    shared.replace(Some(recorder));
    Ok(Recording { shared, unfinished })
}

/// A running [`Recorder`], from [`start`].
///
/// The game borrows the recorder for its calls. In between, the open chunk is written out when the page is hidden or
/// closed, and when it is a little over a second old because the game has paused. Dropping this seals the files, as
/// dropping a recorder does.
#[derive(Debug)]
pub struct Recording {
    shared: Rc<SharedRecorder>,
    unfinished: Weak<()>,
}

impl Recording {
    /// Borrows the recorder. Give it back before the frame ends or the task awaits.
    ///
    /// # Panics
    ///
    /// If the recorder is borrowed already, as a [`RefCell`] does.
    pub fn recorder(&self) -> RefMut<'_, Recorder> {
        let has_closed_chunks = self.borrow().stats().queued_chunks() > 0;
        if has_closed_chunks {
            driver::run_if_late();
        }
        self.borrow()
    }

    /// The recorder's notices, for a task that waits for them. A game can also call [`Recorder::next_notice`] in each
    /// frame; each notice goes to whoever asks first.
    pub fn notices(&self) -> Notices {
        let late = self.borrow().late_notices();
        Notices { recorder: Rc::downgrade(&self.shared), late, unfinished: self.unfinished.clone() }
    }

    /// Ends the recording as [`Recorder::finish`] does. Give the result to [`wait`](super::wait).
    ///
    /// Called from a `pagehide` listener, this sends the seal to the storage, but the browser may drop it.
    pub fn finish(self) -> Pending<Evidence> {
        let result = self.shared.take().expect("only `finish` takes the recorder").finish();
        driver::run();
        result
    }

    fn borrow(&self) -> RefMut<'_, Recorder> {
        RefMut::map(self.shared.borrow_mut(), |recorder| recorder.as_mut().expect("only `finish` takes the recorder"))
    }
}

/// The notices of a [`Recording`], including those that come after it is finished.
#[derive(Debug)]
pub struct Notices {
    recorder: Weak<SharedRecorder>,
    late: LateNotices,
    unfinished: Weak<()>,
}

impl Notices {
    /// Waits for the next notice. Gives `None` once the recording has ended and all its files are closed.
    pub async fn next(&mut self) -> Option<Notice> {
        driver::until(|| {
            let shared = self.recorder.upgrade();
            let running = shared.and_then(|shared| shared.try_borrow_mut().ok()?.as_mut()?.next_notice());
            let notice = running.or_else(|| self.late.next());
            (notice.is_some() || self.unfinished.strong_count() == 0).then_some(notice)
        })
        .await
    }
}
