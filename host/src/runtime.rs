//! What does a host's background work, and tells it the steady time. A server uses threads and the system's clock; the
//! model test runs everything on one thread, in made-up time.

use std::{
    io,
    time::{Duration, Instant},
};

use crossbeam_channel::Receiver;
use tickreel_recorder::{Recorder, RecorderBuilder, Threads};

use crate::{keeper::Worker, status::Heartbeat};

pub(crate) trait Runtime: Send + Sync {
    /// Steady time since the host started.
    fn now(&self) -> Duration;

    fn start_recorder(&self, builder: RecorderBuilder) -> Result<Recorder, tickreel_recorder::Error>;

    fn start_keeper(&self, worker: Worker) -> io::Result<()>;

    fn start_heartbeat(&self, heartbeat: Heartbeat) -> io::Result<()>;

    /// Lets the background work go on until `signal` has a message, for up to `timeout`. Returns whether one came.
    fn wait(&self, signal: &Receiver<()>, timeout: Duration) -> bool;

    /// Waits for up to `timeout` until all background work has ended, and says whether it has.
    fn join(&self, timeout: Duration) -> bool;
}

/// A thread for the keeper, for the heartbeat, for each recording's encoder and for each open file.
pub(crate) struct Threaded {
    started: Instant,
    threads: Threads,
}

impl Threaded {
    pub fn new() -> Self {
        Self { started: Instant::now(), threads: Threads::default() }
    }
}

impl Runtime for Threaded {
    fn now(&self) -> Duration {
        self.started.elapsed()
    }

    fn start_recorder(&self, builder: RecorderBuilder) -> Result<Recorder, tickreel_recorder::Error> {
        builder.threads(self.threads.clone()).start()
    }

    fn start_keeper(&self, mut worker: Worker) -> io::Result<()> {
        self.threads.spawn("tickreel-keep", move || {
            while let Some(rest) = worker.turn() {
                worker.wait_for_work(rest);
            }
        })
    }

    fn start_heartbeat(&self, heartbeat: Heartbeat) -> io::Result<()> {
        self.threads.spawn("tickreel-beat", move || heartbeat.run())
    }

    fn wait(&self, signal: &Receiver<()>, timeout: Duration) -> bool {
        signal.recv_timeout(timeout).is_ok()
    }

    fn join(&self, timeout: Duration) -> bool {
        self.threads.join_until(Instant::now() + timeout)
    }
}
