//! Slows input that comes faster than real time down to the encoder's pace. The encoder never waits for the disk, so
//! neither does this.

use std::{
    thread,
    time::{Duration, Instant},
};

use tickreel_host::{Config, Recorder};

/// Well under the 1,024 chunks that the recorder's queue has places for.
const QUEUED_CHUNKS_MAX: usize = 256;
/// An encoder that finishes no chunk in this time is not waited for again until it has caught up.
const STALL_TIME: Duration = Duration::from_secs(5);

pub struct Pacer {
    queued_bytes_max: usize,
    has_given_up: bool,
}

impl Pacer {
    pub fn new(config: &Config) -> Self {
        Self { queued_bytes_max: config.queue_bytes() / 2, has_given_up: false }
    }

    /// Waits until the encoder's queue has room for another chunk.
    pub fn wait(&mut self, recorder: &Recorder) {
        let mut seen = None;
        while let Some(backlog) = self.backlog(recorder) {
            let unchanged_since = match seen {
                Some((before, since)) if before == backlog => since,
                _ => Instant::now(),
            };
            if self.has_given_up || unchanged_since.elapsed() >= STALL_TIME {
                self.has_given_up = true;
                return;
            }
            seen = Some((backlog, unchanged_since));
            thread::sleep(Duration::from_micros(500));
        }
        self.has_given_up = false;
    }

    /// The bytes that wait for the encoder, if it is behind.
    fn backlog(&self, recorder: &Recorder) -> Option<usize> {
        let stats = recorder.stats();
        let is_behind = stats.queued_bytes() > self.queued_bytes_max || stats.queued_chunks() > QUEUED_CHUNKS_MAX;
        is_behind.then(|| stats.queued_bytes())
    }
}
