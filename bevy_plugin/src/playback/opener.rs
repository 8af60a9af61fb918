//! The thread that opens a demo, and then follows it for as long as it is live.

use std::{
    sync::{Arc, Mutex, PoisonError},
    thread,
};

use tickreel_player::{Demo, Error, Follower};

/// A slot, shared with the thread, for the newest demo that playback has not taken yet. The thread ends once playback
/// drops its end.
#[derive(Default)]
pub(super) struct Opener(Arc<Mutex<Option<Result<Demo, Error>>>>);

impl Opener {
    pub fn start(open: impl FnOnce() -> Result<Follower, Error> + Send + 'static) -> Self {
        let opener = Self::default();
        let theirs = Self(opener.0.clone());
        let spawned = thread::Builder::new().name("tickreel-open".into()).spawn(move || match open() {
            Ok(follower) => theirs.follow(follower),
            Err(error) => theirs.put(Err(error)),
        });
        if let Err(error) = spawned {
            opener.put(Err(Error::payload(format!("cannot start a thread to open it: {error}"), None)));
        }
        opener
    }

    fn follow(&self, mut follower: Follower) {
        self.put(Ok(follower.demo().clone()));
        while follower.demo().is_live() && Arc::strong_count(&self.0) > 1 {
            if follower.wait() {
                self.put(Ok(follower.demo().clone()));
            }
        }
    }

    fn put(&self, demo: Result<Demo, Error>) {
        // Keep the old value until the lock is released, so that freeing a demo does not hold up the frame.
        let _before = self.0.lock().unwrap_or_else(PoisonError::into_inner).replace(demo);
    }

    pub fn take(&self) -> Option<Result<Demo, Error>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}
