//! An output stream that is written by a thread of its own, so that recording never waits for the stream's reader.

use std::{
    io::{self, Write},
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError},
    thread,
    time::{Duration, Instant},
};

use tickreel_host::jsonl::{LineQueue, Priority};

use crate::failure::Failure;

/// When the command exits, how long the reader may take over one line.
const DRAIN_LINE_TIME_MAX: Duration = Duration::from_secs(1);
/// When the command exits, how long the reader may take over all lines.
const DRAIN_TIME_MAX: Duration = Duration::from_secs(5);

/// The condition variable is notified when a line is queued, and when one has been written.
#[derive(Clone)]
pub struct Outbox(Arc<(Mutex<State>, Condvar)>);

struct State {
    queue: LineQueue,
    lines_written: u64,
    is_writing: bool,
}

impl Outbox {
    pub fn start(mut out: impl Write + Send + 'static, queue: LineQueue) -> Result<Self, Failure> {
        let outbox = Self(Arc::new((Mutex::new(State { queue, lines_written: 0, is_writing: false }), Condvar::new())));
        let own = outbox.clone();
        let write = move || {
            while let Some(line) = own.wait_for_line() {
                // A reader that has gone is no reason to stop recording.
                let _ = write_whole(&mut out, line.as_bytes());
                let mut state = own.state();
                state.lines_written += 1;
                state.is_writing = false;
                own.0.1.notify_all();
            }
        };
        let started = thread::Builder::new().name("tickreel-output".into()).spawn(write);
        started.map(|_| outbox).map_err(Failure::thread)
    }

    /// Queues a line, which ends in a line feed. This never waits for the reader.
    pub fn push(&self, priority: Priority, line: String) {
        self.state().queue.push(priority, line);
        self.0.1.notify_all();
    }

    /// Waits until every line is written, or the reader seems to have stopped.
    pub fn drain(&self) {
        let start = Instant::now();
        let mut state = self.state();
        while (state.is_writing || !state.queue.is_empty()) && start.elapsed() < DRAIN_TIME_MAX {
            let before = state.lines_written;
            let waited = self.0.1.wait_timeout_while(state, DRAIN_LINE_TIME_MAX, |state| state.lines_written == before);
            state = waited.unwrap_or_else(PoisonError::into_inner).0;
            if state.lines_written == before {
                return;
            }
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait_for_line(&self) -> Option<String> {
        let waited = self.0.1.wait_while(self.state(), |state| state.queue.is_empty());
        let mut state = waited.unwrap_or_else(PoisonError::into_inner);
        state.is_writing = true;
        state.queue.pop()
    }
}

/// Writes and flushes `bytes`, also on a stream that the server has made non-blocking, where `write_all` would give up
/// in the middle of a line.
fn write_whole(out: &mut impl Write, mut bytes: &[u8]) -> io::Result<()> {
    loop {
        let step = if bytes.is_empty() { out.flush().map(|()| 0) } else { out.write(bytes) };
        match step {
            Ok(0) => return Ok(()),
            Ok(len) => bytes = &bytes[len..],
            Err(error) if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted) => {
                thread::sleep(Duration::from_millis(10));
            }
            Err(error) => return Err(error),
        }
    }
}
