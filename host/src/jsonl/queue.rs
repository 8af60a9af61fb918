//! A bounded queue for lines of output, which drops the least important lines when its reader falls behind.

use std::{collections::VecDeque, mem};

use super::{Client, answer::Answer};

const QUEUE_BYTES_MAX: usize = 4 << 20;
/// The memory that a queued line is taken to need beside its text.
const LINE_OVERHEAD_BYTES: usize = 64;
/// Further requests would tell the server nothing new, and would crowd out other lines.
const KEYFRAME_REQUESTS_MAX: usize = 16;

/// How much a line matters. A full queue drops lines in this order, and the oldest of a priority first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Priority {
    /// The error for a skipped line that carried no `request`, or the warning for a line that was kept.
    BadLine,
    /// A console reply, or an error that the server waits for.
    Reply,
    /// Something that happened in the host.
    Event,
    /// A request for a keyframe.
    KeyframeRequest,
    /// The result of a clip or a ban.
    Evidence,
}

/// Lines that wait for their reader, in the order in which they were pushed.
pub struct LineQueue {
    /// For each priority, its lines with their serial numbers.
    lines: [VecDeque<(u64, Priority, String)>; Priority::Evidence as usize + 1],
    bytes: usize,
    pushed: u64,
    popped: u64,
    /// How many lines were dropped since the reader was last told.
    dropped: u64,
    dropped_line: fn(u64) -> String,
}

impl LineQueue {
    /// An empty queue. `dropped_line` makes the line that tells the reader how many lines were dropped.
    pub fn new(dropped_line: fn(u64) -> String) -> Self {
        Self { lines: Default::default(), bytes: 0, pushed: 0, popped: 0, dropped: 0, dropped_line }
    }

    /// An empty queue for a session's answers, which reports dropped lines with a `dropped` answer.
    pub fn for_answers() -> Self {
        Self::new(|lines| Answer::Dropped { lines }.to_line())
    }

    /// Whether [`pop`](Self::pop) would give `None`.
    pub fn is_empty(&self) -> bool {
        self.bytes == 0 && self.dropped == 0
    }

    /// Adds a line, and drops lines until the queue is within its limit again.
    pub fn push(&mut self, priority: Priority, line: String) {
        if priority == Priority::KeyframeRequest && self.lines[priority as usize].len() == KEYFRAME_REQUESTS_MAX {
            return;
        }
        self.bytes += line.len() + LINE_OVERHEAD_BYTES;
        self.pushed += 1;
        self.lines[priority as usize].push_back((self.pushed, priority, line));
        while self.bytes > QUEUE_BYTES_MAX
            && let Some((.., line)) = self.lines.iter_mut().find_map(VecDeque::pop_front)
        {
            self.bytes -= line.len() + LINE_OVERHEAD_BYTES;
            self.dropped += 1;
        }
    }

    /// Takes the oldest line, or else a line with the count of dropped ones.
    pub fn pop(&mut self) -> Option<String> {
        self.pop_with_priority().map(|(_, line)| line)
    }

    /// Does as [`pop`](Self::pop), and gives the line's priority too. That of a count is [`Priority::Event`].
    pub fn pop_with_priority(&mut self) -> Option<(Priority, String)> {
        // At most every other line is a count, or a flood of errors could leave room for nothing but counts.
        let gives_count = self.dropped > 0 && (self.popped.is_multiple_of(2) || self.bytes == 0);
        self.popped += 1;
        if gives_count {
            return Some((Priority::Event, (self.dropped_line)(mem::take(&mut self.dropped))));
        }
        let oldest = self.lines.iter_mut().filter(|lines| !lines.is_empty()).min_by_key(|lines| lines[0].0)?;
        let (_, priority, line) = oldest.pop_front()?;
        self.bytes -= line.len() + LINE_OVERHEAD_BYTES;
        Some((priority, line))
    }
}

impl Client for LineQueue {
    fn answer(&mut self, priority: Priority, line: String) {
        self.push(priority, line);
    }
}

#[cfg(test)]
mod tests {
    use super::{Priority::*, *};

    #[test]
    fn a_full_queue_drops_the_lowest_priority_first_and_keeps_the_order() {
        let mut queue = LineQueue::new(|lines| format!("-{lines}"));
        for (number, priority) in [Evidence, BadLine, Event, Reply, Evidence, BadLine].into_iter().enumerate() {
            queue.push(priority, number.to_string().repeat(QUEUE_BYTES_MAX / 4));
        }
        let mut starts = String::new();
        while let Some(line) = queue.pop() {
            starts += &line[..2];
        }
        assert_eq!(starts, "-3002244");
    }
}
