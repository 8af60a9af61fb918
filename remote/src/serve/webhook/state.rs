//! The stored form of `webhook.json`: what is still to be posted, and what has been. It never holds the webhook's URL.

use std::collections::{BTreeSet, VecDeque};

use serde::{Deserialize, Serialize};

use super::message::{Message, TroubleFacts};

const VERSION: u32 = 1;
/// A message takes about 400 bytes, and 16 KiB if every character in it needs an escape. So this holds full lists.
pub const FILE_BYTES_MAX: usize = 64 << 20;
/// Further cases wait in their journals, where they cost nothing. The rest of the queue is kept free for trouble.
const PENDING_CASES_MAX: usize = 100;
const PENDING_MAX: usize = 500;
pub const REFUSED_MAX: usize = 500;
/// How many cases are remembered one by one. A case is missed only if it shows up after this many newer ones.
const KNOWN_CASES_MAX: usize = 20_000;

// Unknown fields are refused, since the next change would drop them from the file without a word.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct State {
    version: u32,
    /// Oldest first.
    pub pending: VecDeque<Message>,
    /// What the receiver would not take. It is tried again after the next start.
    pub refused: VecDeque<Message>,
    pub troubles: Vec<Trouble>,
    /// Whether a host has ever been found in the served folder.
    pub has_seen_server: bool,
    /// A case whose id sorts up to this one is old, and is not posted.
    cases_after: String,
    /// The ids of the later cases that have been queued, or that were there at the first start.
    known_cases: BTreeSet<String>,
}

/// A trouble that lasts, or that has ended lately.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Trouble {
    /// What it is recognised by, also when it comes back.
    pub key: String,
    pub facts: TroubleFacts,
    pub told: Told,
    /// Digests of the latest problems that its messages stand for.
    pub posted: Vec<String>,
    /// When it began or last recurred, in milliseconds since 1970.
    pub news_ms: u64,
    /// Since when it has not been seen, in milliseconds since 1970.
    pub gone_ms: Option<u64>,
    /// How often it has been posted after the first time.
    pub repeats: u32,
}

/// What has been queued about a [`Trouble`] since it began or last recurred.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Told {
    Nothing,
    Beginning,
    End,
}

impl State {
    pub fn new(cases_after: String) -> Self {
        Self {
            version: VERSION,
            pending: VecDeque::new(),
            refused: VecDeque::new(),
            troubles: Vec::new(),
            has_seen_server: false,
            cases_after,
            known_cases: BTreeSet::new(),
        }
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }

        if bytes.len() > FILE_BYTES_MAX {
            return Err("it is larger than 64 MiB".into());
        }
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let damaged = |error| format!("it is damaged: {error}");
        let Versioned { version } = serde_json::from_slice(json).map_err(damaged)?;
        if version != VERSION {
            return Err(format!("it has version {version}, and this tickreel reads only version {VERSION}"));
        }
        serde_json::from_slice(json).map_err(damaged)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = serde_json::to_vec_pretty(self).expect("strings and numbers can be written");
        bytes.push(b'\n');
        bytes
    }

    pub fn room_for_cases(&self) -> usize {
        PENDING_CASES_MAX.saturating_sub(self.pending.len())
    }

    pub fn room_for_trouble(&self) -> usize {
        PENDING_MAX.saturating_sub(self.pending.len())
    }

    pub fn is_too_old(&self, id: &str) -> bool {
        *id <= *self.cases_after
    }

    pub fn is_new_case(&self, id: &str) -> bool {
        !self.is_too_old(id) && !self.known_cases.contains(id)
    }

    /// Notes that a case is no longer new, and gives whether it was.
    pub fn note_case(&mut self, id: &str) -> bool {
        let was_new = self.is_new_case(id) && self.known_cases.insert(id.into());
        if self.known_cases.len() > KNOWN_CASES_MAX
            && let Some(oldest) = self.known_cases.pop_first()
        {
            self.cases_after = oldest.max(self.cases_after.clone());
        }
        was_new
    }

    /// Moves the first pending message to the refused ones. If there are too many of those, it drops and gives the oldest.
    pub fn set_first_aside(&mut self) -> Option<Message> {
        self.refused.extend(self.pending.pop_front());
        if self.refused.len() > REFUSED_MAX { self.refused.pop_front() } else { None }
    }

    /// Puts the refused messages back in front of the pending ones, which are newer.
    pub fn retry_refused(&mut self) {
        self.refused.append(&mut self.pending);
        std::mem::swap(&mut self.refused, &mut self.pending);
    }
}

#[cfg(test)]
mod tests {
    use super::{super::message::Event, *};

    #[test]
    fn a_case_that_is_no_longer_remembered_is_still_not_new() {
        let mut state = State::new(String::new());
        let ids: Vec<_> = (0..KNOWN_CASES_MAX + 10).map(|number| format!("{number:06}-b")).collect();
        assert!(ids.iter().all(|id| state.note_case(id)));
        assert_eq!(state.known_cases.len(), KNOWN_CASES_MAX);
        assert!(!ids.iter().any(|id| state.note_case(id)));
        assert!(state.is_new_case("000010-a"), "a case may show up later than newer ones");
    }

    #[test]
    fn refused_messages_are_bounded_and_come_back_in_order() {
        let mut state = State::new(String::new());
        let message =
            |id: usize| Message { id: id.to_string(), time: String::new(), page: String::new(), event: Event::Test };
        state.pending.extend((0..REFUSED_MAX + 3).map(message));
        let dropped: Vec<_> = (0..=REFUSED_MAX).filter_map(|_| state.set_first_aside()).collect();
        assert_eq!(dropped, [message(0)]);
        state.retry_refused();
        assert!(state.refused.is_empty() && state.pending.into_iter().eq((1..REFUSED_MAX + 3).map(message)));
    }
}
