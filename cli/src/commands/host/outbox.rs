//! A stream that is written on its own thread, so that nobody waits for its reader.

use std::{
    collections::VecDeque,
    io::{self, Write},
    mem,
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError},
    thread,
    time::{Duration, Instant},
};

use crate::failure::Failure;

const QUEUE_BYTES_MAX: usize = 4 << 20;
/// What a line costs beside its text.
const LINE_BYTES: usize = 64;
/// More of the same prompt would say nothing new, and would crowd out other lines.
const PROMPTS_MAX: usize = 16;
/// At the end, how long a reader may take over one line, and over all.
const PATIENCE: Duration = Duration::from_secs(1);
const DRAIN_TIME_MAX: Duration = Duration::from_secs(5);

/// The order in which lines are dropped when the queue is full.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Worth {
    Complaint,
    Reply,
    News,
    Prompt,
    Evidence,
}

#[derive(Clone, Default)]
pub struct Outbox(Arc<(Mutex<Queue>, Condvar)>);

#[derive(Default)]
struct Queue {
    /// For each worth, lines with their places in the output.
    lines: [VecDeque<(u64, String)>; Worth::Evidence as usize + 1],
    bytes: usize,
    pushed: u64,
    /// Lines that were dropped, and not yet owned up to.
    dropped: u64,
    written: u64,
    is_writing: bool,
}

impl Outbox {
    /// `dropped` makes the line that says how many are missing.
    pub fn start(mut out: impl Write + Send + 'static, dropped: fn(u64) -> String) -> Result<Self, Failure> {
        let outbox = Self::default();
        let own = outbox.clone();
        let write = move || {
            loop {
                let line = own.next_line(dropped);
                // A reader that has gone is no reason to stop recording.
                let _ = write_whole(&mut out, line.as_bytes());
                let mut queue = own.queue();
                (queue.written, queue.is_writing) = (queue.written + 1, false);
                own.0.1.notify_all();
            }
        };
        let started = thread::Builder::new().name("tickreel-output".into()).spawn(write);
        started.map(|_| outbox).map_err(|error| Failure::usage(format_args!("cannot start a thread: {error}")))
    }

    /// Queues a line, which ends in a line feed. It never waits.
    pub fn push(&self, worth: Worth, line: String) {
        self.queue().push(worth, line);
        self.0.1.notify_all();
    }

    /// Waits until all is written, or the reader seems to have stopped.
    pub fn drain(&self) {
        let (start, mut queue) = (Instant::now(), self.queue());
        while (queue.is_writing || !queue.is_empty()) && start.elapsed() < DRAIN_TIME_MAX {
            let written = queue.written;
            let waited = self.0.1.wait_timeout_while(queue, PATIENCE, |queue| queue.written == written);
            queue = waited.unwrap_or_else(PoisonError::into_inner).0;
            if queue.written == written {
                return;
            }
        }
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn next_line(&self, dropped: fn(u64) -> String) -> String {
        let waited = self.0.1.wait_while(self.queue(), |queue| queue.is_empty());
        let mut queue = waited.unwrap_or_else(PoisonError::into_inner);
        queue.is_writing = true;
        queue.pop(dropped)
    }
}

impl Queue {
    fn is_empty(&self) -> bool {
        self.bytes == 0 && self.dropped == 0
    }

    fn push(&mut self, worth: Worth, line: String) {
        if worth == Worth::Prompt && self.lines[worth as usize].len() == PROMPTS_MAX {
            return;
        }
        (self.bytes, self.pushed) = (self.bytes + line.len() + LINE_BYTES, self.pushed + 1);
        self.lines[worth as usize].push_back((self.pushed, line));
        while self.bytes > QUEUE_BYTES_MAX
            && let Some((_, line)) = self.lines.iter_mut().find_map(VecDeque::pop_front)
        {
            (self.bytes, self.dropped) = (self.bytes - line.len() - LINE_BYTES, self.dropped + 1);
        }
    }

    fn pop(&mut self, dropped: fn(u64) -> String) -> String {
        // Only every other line, or a flood of complaints could leave room for nothing but counts.
        let tells = self.dropped > 0 && self.written.is_multiple_of(2);
        let oldest = self.lines.iter_mut().filter(|lines| !lines.is_empty()).min_by_key(|lines| lines[0].0);
        let Some((_, line)) = oldest.filter(|_| !tells).and_then(VecDeque::pop_front) else {
            return dropped(mem::take(&mut self.dropped));
        };
        self.bytes -= line.len() + LINE_BYTES;
        line
    }
}

/// Also on a stream that the server has made non-blocking, where `write_all` would give up in mid-line.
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_queue_drops_the_least_worth_first_and_keeps_the_order() {
        let mut queue = Queue::default();
        let worths = [Worth::Evidence, Worth::Complaint, Worth::News, Worth::Reply, Worth::Evidence, Worth::Complaint];
        for (number, worth) in worths.into_iter().enumerate() {
            queue.push(worth, number.to_string().repeat(QUEUE_BYTES_MAX / 4));
        }
        let mut starts = String::new();
        while !queue.is_empty() {
            starts += &queue.pop(|lines| format!("-{lines}"))[..2];
        }
        assert_eq!(starts, "-3002244");
    }
}
