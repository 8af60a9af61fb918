//! Lines of text on their way to the ring, at a bounded rate, so that a flood cannot push everything else out of it.

use std::time::Duration;

/// The longest line. A longer one is cut, and ends in an ellipsis.
pub(super) const LINE_BYTES_MAX: usize = 1024;
/// How many lines are taken in a second, on average: more than one for each frame of a fast game.
const LINES_PER_SECOND: u64 = 250;
/// How many lines are taken at once, as when a game starts or loads a map.
const BURST_LINES: u64 = 1000;
/// The part of the room that only urgent lines may use, so that chatter cannot crowd out an error.
const RESERVED_LINES: u64 = 100;

pub(super) struct Lines {
    waiting: Vec<String>,
    /// How many more lines may be added.
    room: u64,
    /// How many lines have been refused since that was last noted.
    lost: u64,
    refilled_at: Duration,
}

impl Default for Lines {
    fn default() -> Self {
        Self { waiting: Vec::new(), room: BURST_LINES, lost: 0, refilled_at: Duration::ZERO }
    }
}

impl Lines {
    /// Takes the room for one line, or counts the line as lost. Call it before formatting the line.
    pub fn admit(&mut self, is_urgent: bool) -> bool {
        let has_room = self.room > if is_urgent { 0 } else { RESERVED_LINES };
        if has_room {
            self.room -= 1;
        } else {
            self.lost += 1;
        }
        has_room
    }

    /// Adds a line that has been admitted.
    pub fn push(&mut self, mut line: String) {
        if line.len() > LINE_BYTES_MAX {
            line.truncate(line.floor_char_boundary(LINE_BYTES_MAX - '…'.len_utf8()));
            line.push('…');
        }
        self.waiting.push(line);
    }

    pub fn add(&mut self, line: String) {
        if self.admit(false) {
            self.push(line);
        }
    }

    /// Takes the waiting lines. Losses are noted in a line of their own once a second, and whenever `notes_losses`.
    pub fn take(&mut self, now: Duration, notes_losses: bool) -> Vec<String> {
        let seconds = now.saturating_sub(self.refilled_at).as_secs();
        if seconds > 0 {
            self.room = self.room.saturating_add(seconds.saturating_mul(LINES_PER_SECOND)).min(BURST_LINES);
            self.refilled_at = now;
        }
        if self.lost > 0 && (seconds > 0 || notes_losses) {
            self.waiting.push(format!("(lines came too fast; left out: {})", std::mem::take(&mut self.lost)));
        }
        std::mem::take(&mut self.waiting)
    }
}
