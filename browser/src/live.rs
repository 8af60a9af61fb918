//! Opens and follows a match without blocking.

use std::time::Duration;

use tickreel_player::{Demo, Error, Follower, Opening, PartSource};

use crate::{
    event_loop::{breathe, sleep},
    waiting::{Attempt, resume},
};

/// The pause after a look that has brought nothing, where the source has not waited by itself.
const POLL_INTERVAL: Duration = Duration::from_millis(250);

/// Opens the parts of a match, given in order, as [`Demo::from_parts`] does.
pub async fn open(parts: Vec<PartSource>) -> Result<Demo, Error> {
    let mut opening = Opening::of_match(parts);
    loop {
        if let Some(demo) = resume(|| opening.step()).await? {
            return Ok(demo);
        }
        breathe().await;
    }
}

/// A [`Follower`] that needs no thread: it follows a running match across its parts. A match that is over is simply opened.
#[derive(Debug)]
pub struct Live(Follower);

impl Live {
    /// Opens a part and those that its source has after it.
    pub async fn open(first: PartSource) -> Result<Self, Error> {
        let mut follower = resume(Follower::opening(first)).await?;
        // Until its later parts have been read, a finished match would look like a running one.
        let mut _previous = None;
        loop {
            let (_, attempt) = Attempt::run(|| follower.refresh());
            if !attempt.has_missed() {
                return Ok(Self(follower));
            }
            _previous.insert(attempt).wait().await;
        }
    }

    /// The match as far as it has been read.
    pub fn demo(&self) -> &Demo {
        self.0.demo()
    }

    /// Waits until there is a new [`demo`](Self::demo), which is longer or has ended. Returns `false` at once if the
    /// match had ended before. Dropping the future loses nothing.
    pub async fn changed(&mut self) -> bool {
        let mut _previous = None;
        while self.demo().is_live() {
            match Attempt::run(|| self.0.wait()) {
                (true, _) => return true,
                (false, attempt) if attempt.has_missed() => _previous.insert(attempt).wait().await,
                _ => sleep(POLL_INTERVAL).await,
            }
        }
        false
    }
}
