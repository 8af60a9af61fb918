//! Decides when a trouble and its end are posted. It is given the time and the problems, and reads neither itself.
//!
//! All problems of one kind on one server are one trouble. Each time that it is posted again, the desk waits longer before
//! the next message about it, so a server that crashes in a loop does not flood the channel.

use std::{
    collections::{BTreeMap, HashSet},
    time::{Duration, SystemTime},
};

use tickreel_format::signing::Hasher;
use tickreel_host::status::unix_ms;

use super::{
    id_of,
    message::{Event, Message, TroubleFacts, long, short},
    state::{State, Told, Trouble},
};

/// How long a trouble must be gone before its end is posted. Each repeat makes it four times as long, up to the maximum.
const QUIET_MIN: Duration = Duration::from_secs(30);
const QUIET_MAX: Duration = Duration::from_secs(3600);
/// A trouble that stays away this long counts as a first one when it comes back.
const MEMORY: Duration = Duration::from_secs(6 * 3600);
/// Further troubles wait until an ended one can be forgotten.
const TROUBLES_MAX: usize = 2000;
/// How many of the problems that were posted are remembered for each trouble.
const POSTED_MAX: usize = 32;

/// The problems of a server that does not report, and so cannot say whether its other troubles are over.
const SILENT_KINDS: [&str; 3] = ["killed", "frozen", "unknown"];

/// A problem that one look at the hosts' status has found.
#[derive(Clone)]
pub struct Sighting {
    /// Empty for a problem of no single server.
    pub server: String,
    pub kind: &'static str,
    pub message: String,
    /// Differs for each occasion, such as each crash.
    pub identity: String,
    /// Whether it is past already, like a crash after which the server has been started again.
    pub is_past: bool,
    /// Whether it has been seen for long enough to be posted.
    pub is_confirmed: bool,
}

impl Sighting {
    pub fn key(&self) -> String {
        digest(&format!("{}:{}", self.kind, self.server))
    }
}

/// Updates the troubles and queues the messages that are due. Gives whether the state has changed.
///
/// `sees_servers` is false if no server's status could be read. Their troubles are then not taken to be over.
pub fn follow(state: &mut State, sightings: &[Sighting], sees_servers: bool, now: SystemTime) -> bool {
    let before = state.troubles.clone();
    let now_ms = unix_ms(now);
    let mut by_key: BTreeMap<String, Vec<&Sighting>> = BTreeMap::new();
    for sighting in sightings {
        by_key.entry(sighting.key()).or_default().push(sighting);
    }
    let is_silent = |it: &&Sighting| !it.is_past && !it.server.is_empty() && SILENT_KINDS.contains(&it.kind);
    let silent_servers: HashSet<String> = sightings.iter().filter(is_silent).map(|it| short(&it.server)).collect();
    for trouble in &mut state.troubles {
        let seen = by_key.remove(&trouble.key).unwrap_or_default();
        if seen.is_empty() && trouble.told != Told::End && silent_servers.contains(&trouble.facts.server) {
            // "Trouble is over" must not be the last word on a server that is down.
            trouble.gone_ms = None;
        } else if sees_servers || trouble.facts.server.is_empty() {
            trouble.observe(&seen, now_ms);
        }
    }
    for (key, seen) in by_key.into_iter().filter(|(_, seen)| seen.iter().any(|it| it.is_confirmed)) {
        if make_room(&mut state.troubles) {
            let mut trouble = Trouble::new(key);
            trouble.observe(&seen, now_ms);
            // `observe` has counted its beginning as a repeat.
            state.troubles.push(Trouble { repeats: 0, ..trouble });
        }
    }
    let room = state.room_for_trouble();
    state.pending.extend(state.troubles.iter_mut().filter_map(|trouble| trouble.take_due(now_ms)).take(room));
    state.troubles.retain(|trouble| trouble.told != Told::End || trouble.gone_for(now_ms) < MEMORY);
    state.troubles != before
}

/// Whether another trouble can be followed, if need be in place of one that has ended.
fn make_room(troubles: &mut Vec<Trouble>) -> bool {
    if troubles.len() >= TROUBLES_MAX
        && let Some(ended) = troubles.iter().position(|trouble| trouble.told == Told::End)
    {
        troubles.remove(ended);
    }
    troubles.len() < TROUBLES_MAX
}

impl Trouble {
    fn new(key: String) -> Self {
        let facts = TroubleFacts::default();
        Self { key, facts, told: Told::End, posted: Vec::new(), news_ms: 0, gone_ms: None, repeats: 0 }
    }

    fn observe(&mut self, seen: &[&Sighting], now_ms: u64) {
        // After the clock has been set back, a time in the future would hold every message up.
        self.news_ms = self.news_ms.min(now_ms);
        let confirmed = || seen.iter().filter(|it| it.is_confirmed);
        let unposted = confirmed().find(|it| !self.posted.contains(&digest(&it.identity)));
        let news = match self.told {
            Told::Nothing => None,
            Told::Beginning => unposted.filter(|_| Duration::from_millis(now_ms - self.news_ms) >= self.quiet_time()),
            Told::End => unposted.or_else(|| confirmed().find(|it| !it.is_past)),
        };
        if let Some(news) = news {
            self.news_ms = now_ms;
            let id =
                if self.told == Told::End { id_of(time(now_ms), self.hasher("began")) } else { self.facts.id.clone() };
            self.facts =
                TroubleFacts { id, kind: news.kind.into(), server: short(&news.server), message: long(&news.message) };
            self.told = Told::Nothing;
            self.repeats = self.repeats.saturating_add(1);
            self.posted.extend(confirmed().map(|it| digest(&it.identity)));
            self.posted.drain(..self.posted.len().saturating_sub(POSTED_MAX));
        }
        let lasts = unposted.is_some() || seen.iter().any(|it| !it.is_past);
        self.gone_ms = if lasts { None } else { Some(self.gone_ms.unwrap_or(now_ms).min(now_ms)) };
    }

    /// The message that is due now, which from then on counts as told.
    fn take_due(&mut self, now_ms: u64) -> Option<Message> {
        let (told, time_ms, what, event) = match (self.told, self.gone_ms) {
            (Told::Nothing, _) => {
                (Told::Beginning, self.news_ms, "began", Event::TroubleBegan { trouble: self.facts.clone() })
            }
            (Told::Beginning, Some(gone_ms)) if self.gone_for(now_ms) >= self.quiet_time() => {
                (Told::End, gone_ms, "ended", Event::TroubleEnded { trouble: self.facts.clone() })
            }
            _ => return None,
        };
        self.told = told;
        Some(Message::new(time(time_ms), self.hasher(what), "cases".into(), event))
    }

    fn gone_for(&self, now_ms: u64) -> Duration {
        Duration::from_millis(now_ms.saturating_sub(self.gone_ms.unwrap_or(now_ms)))
    }

    fn quiet_time(&self) -> Duration {
        QUIET_MIN.saturating_mul(4_u32.saturating_pow(self.repeats)).min(QUIET_MAX)
    }

    fn hasher(&self, what: &str) -> Hasher {
        Hasher::new("webhook trouble").part(self.key.as_bytes()).part(what.as_bytes())
    }
}

/// Stands for a text of any length in the stored state.
fn digest(text: &str) -> String {
    Hasher::new("webhook problem").part(text.as_bytes()).finish().to_string()[..16].into()
}

fn time(unix_ms: u64) -> SystemTime {
    SystemTime::UNIX_EPOCH.checked_add(Duration::from_millis(unix_ms)).unwrap_or(SystemTime::UNIX_EPOCH)
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use super::*;

    fn crash(number: u64, is_past: bool) -> Sighting {
        let identity = number.to_string();
        Sighting {
            server: "eu".into(),
            kind: "killed",
            message: identity.clone(),
            identity,
            is_past,
            is_confirmed: true,
        }
    }

    /// Looks once a second, with a restart before each look that changes something. Gives what is posted, and when.
    fn run(state: &mut State, seconds: Range<u64>, see: impl Fn(u64) -> Option<Sighting>) -> Vec<(u64, &'static str)> {
        let mut posted = Vec::new();
        for second in seconds {
            if follow(state, see(second).as_slice(), true, time(second * 1000)) {
                *state = State::parse(&state.to_bytes()).unwrap();
                posted.extend(state.pending.drain(..).map(|message| (second, message.event.name())));
            }
        }
        posted
    }

    fn fresh() -> State {
        State::new(String::new())
    }

    #[test]
    fn a_trouble_is_posted_once_and_so_is_its_end() {
        let mut state = fresh();
        let posted = run(&mut state, 0..30_000, |second| (10..5000).contains(&second).then(|| crash(1, false)));
        assert_eq!(posted, [(10, "trouble_began"), (5030, "trouble_ended")]);
        assert!(state.troubles.is_empty());
    }

    #[test]
    fn a_crash_is_posted_once_even_if_the_server_is_back_already() {
        for down in [0, 5] {
            let posted = run(&mut fresh(), 0..1000, |second| (second < 900).then(|| crash(1, second >= down)));
            assert_eq!(posted, [(0, "trouble_began"), (down.max(1) + 30, "trouble_ended")]);
        }
    }

    #[test]
    fn no_trouble_ends_while_its_server_is_down() {
        let see = |second| match second {
            0..10 => Some(Sighting { kind: "frozen", ..crash(1, false) }),
            20..500 => Some(crash(2, false)),
            _ => None,
        };
        let (began, ended) = ("trouble_began", "trouble_ended");
        assert_eq!(run(&mut fresh(), 0..1000, see), [(0, began), (20, began), (530, ended), (530, ended)]);
    }

    #[test]
    fn a_second_crash_is_not_hidden_by_the_first() {
        let posted =
            run(&mut fresh(), 0..1000, |second| Some(if second < 9 { crash(1, true) } else { crash(2, false) }));
        assert_eq!(posted, [(0, "trouble_began"), (30, "trouble_began")]);
    }

    #[test]
    fn flapping_at_any_pace_makes_few_messages_and_ends_with_the_truth() {
        const HOURS: u64 = 2;
        for period in [6, 20, 70, 300, 1100, 4000] {
            let is_down = |second| second < HOURS * 3600 && second % period < period / 2;
            let see = |second| is_down(second).then(|| crash(second / period, false));
            let posted = run(&mut fresh(), 0..(HOURS + 1) * 3600 + 1, see);
            assert!(posted.len() as u64 <= 8 + HOURS, "{period}: {posted:?}");
            assert_eq!(posted.last().unwrap().1, "trouble_ended");
        }
    }

    #[test]
    fn a_blip_is_not_posted_and_an_unreadable_folder_ends_nothing() {
        let mut state = fresh();
        assert_eq!(run(&mut state, 0..3, |_| Some(Sighting { is_confirmed: false, ..crash(1, false) })), []);
        run(&mut state, 3..4, |_| Some(crash(1, false)));
        assert!(![5000, 500_000].iter().any(|ms| follow(&mut state, &[], false, time(*ms))));
    }

    #[test]
    fn trouble_that_finds_the_queue_full_is_posted_later() {
        let mut state = fresh();
        while state.room_for_trouble() > 0 {
            state.pending.push_back(Message::new(time(0), Hasher::new(""), String::new(), Event::Test));
        }
        follow(&mut state, &[crash(1, false)], true, time(0));
        follow(&mut state, &[], true, time(1000));
        assert!(state.pending.drain(..).all(|message| message.event == Event::Test));
        assert_eq!(run(&mut state, 100..200, |_| None), [(100, "trouble_began"), (101, "trouble_ended")]);
    }
}
