//! What the host tells the operator, through `tracing`, and the game, as events.

use std::{
    collections::{HashMap, VecDeque},
    fmt,
    mem::{Discriminant, discriminant},
    panic::Location,
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use tickreel_player::printable;
use tickreel_recorder::{Evidence, Notice};

use crate::{Receipt, SavedClip};

/// How many events are kept. Past this the oldest is dropped, so a game need not take them.
const EVENTS_MAX: usize = 4096;
/// The same trouble is reported at most once in this time.
pub(crate) const QUIET_TIME: Duration = Duration::from_secs(60);

/// What sort of trouble a [`HostEvent::Trouble`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Trouble {
    /// Match files are not being written, as on a full disk. The ring goes on, and match files resume once they can be
    /// written.
    Paused,
    /// Records or keyframes were refused or dropped, which the demo notes as a gap; or ticks reached no match file, which
    /// the next match file notes in a mark of the kind `loss`.
    Loss,
    /// The disk is slow, or a file starts without a keyframe.
    Recorder,
    /// Holds fill their share of the budget.
    Holds,
    /// Listing, deleting, holding, or writing the ledger or an evidence file failed.
    Folder,
    /// The game gave a late tick, or named a player who had not joined. Nothing is lost.
    Input,
}

impl Trouble {
    /// `paused`, `loss`, `recorder`, `holds`, `folder` or `input`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Paused => "paused",
            Self::Loss => "loss",
            Self::Recorder => "recorder",
            Self::Holds => "holds",
            Self::Folder => "folder",
            Self::Input => "input",
        }
    }
}

/// Something that happened, from [`Host::next_event`](crate::Host::next_event). Each is logged as well, and prints as a
/// line that is safe for a terminal.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum HostEvent {
    /// A clip has its [`result`](SavedClip::result), good or bad.
    Clip(SavedClip),
    /// A receipt has its [`result`](Receipt::result).
    Receipt(Receipt),
    /// A match file, or a part of one, is sealed and synced.
    MatchSealed(Box<Evidence>),
    /// A hold is in place that the console asked for, or that stands in for an offence's failed clip.
    #[non_exhaustive]
    Held {
        /// The hold's name.
        name: String,
        /// The demos that the hold now protects, as paths inside the folder.
        demos: Vec<PathBuf>,
    },
    /// A hold has been released from the console.
    #[non_exhaustive]
    Released {
        /// The hold's name.
        name: String,
    },
    /// Something is wrong. Repeats within a minute are counted into one later event.
    #[non_exhaustive]
    Trouble {
        /// What sort of trouble it is.
        kind: Trouble,
        /// What happened.
        message: String,
    },
    /// Match files reach the disk again, after [`Trouble::Paused`].
    Resumed,
    /// The demo numbers the game's ticks in another way from here on, usually because the game's counter has started
    /// again. The demo has a mark of the kind `restart` there.
    #[non_exhaustive]
    Renumbered {
        /// The game's tick before.
        from: u64,
        /// The game's tick now.
        tick: u64,
        /// What the demo and its evidence call that tick. Later ticks keep the same distance.
        demo_tick: u64,
    },
}

impl fmt::Display for HostEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sealed = |evidence: &Evidence| {
            let (path, hash) =
                (evidence.path().unwrap_or("".as_ref()), evidence.final_hash().map(|hash| hash.to_string()));
            format!("{} is sealed with the final hash {}", path.display(), hash.unwrap_or_default())
        };
        f.write_str(&printable(&match self {
            Self::Clip(clip) => match (clip.result(), clip.hold()) {
                (Some(Ok(evidence)), Some(hold)) => {
                    let file = match evidence.final_hash() {
                        Some(_) => sealed(&evidence),
                        None => "the evidence is in the match's files".into(),
                    };
                    let shortfall = clip.shortfall().map(|shortfall| format!("; {shortfall}")).unwrap_or_default();
                    format!("{file}, and held as \"{hold}\"{shortfall}")
                }
                (Some(Ok(evidence)), None) => sealed(&evidence),
                (Some(Err(error)), _) => format!("the clip \"{}\" was not saved: {error}", clip.label()),
                (None, _) => format!("the clip \"{}\" is being saved", clip.label()),
            },
            Self::Receipt(receipt) => match receipt.result() {
                Some(Ok(evidence)) => format!("a receipt: {}", serde_json::to_string(&evidence).unwrap_or_default()),
                Some(Err(error)) => format!("no receipt can be given: {error}"),
                None => "a receipt is on its way".into(),
            },
            Self::MatchSealed(evidence) => sealed(evidence),
            Self::Held { name, demos } => format!("the hold \"{name}\" now protects {} more demo(s)", demos.len()),
            Self::Released { name } => format!("the hold \"{name}\" is released"),
            Self::Trouble { message, .. } => message.clone(),
            Self::Resumed => "match files are being written again".into(),
            Self::Renumbered { from, tick, demo_tick } => {
                format!("the game's tick went from {from} to {tick}, which is tick {demo_tick} in the demo")
            }
        }))
    }
}

/// Logs events and queues them for the game. The game's thread and the keeper's share it. Its lock is never held during
/// a call to the disk or the log.
#[derive(Clone)]
pub(crate) struct Reporter {
    state: Arc<Mutex<State>>,
    /// Tells the steady time.
    time: Arc<dyn Fn() -> Duration + Send + Sync>,
}

#[derive(Default)]
struct State {
    events: VecDeque<HostEvent>,
    quiet: HashMap<Topic, Quiet>,
    /// How often a loss has been reported, and the last report.
    losses: (u64, String),
}

/// What tells a repeat from other trouble, which must not be hidden behind it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Topic {
    /// The place in the host's code that reports it.
    Place(Trouble, &'static Location<'static>),
    Notice(Trouble, Discriminant<Notice>),
}

impl Topic {
    fn kind(self) -> Trouble {
        let (Self::Place(kind, _) | Self::Notice(kind, _)) = self;
        kind
    }
}

/// The time after a report during which more of the same trouble is only counted.
struct Quiet {
    since: Duration,
    /// How many repeats were not reported, and the message of the last one.
    suppressed: Option<(u64, String)>,
}

impl Reporter {
    pub fn new(time: impl Fn() -> Duration + Send + Sync + 'static) -> Self {
        Self { state: Arc::default(), time: Arc::new(time) }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn next_event(&self) -> Option<HostEvent> {
        self.state().events.pop_front()
    }

    /// How often a loss has been reported, and the last report.
    pub fn losses(&self) -> (u64, String) {
        self.state().losses.clone()
    }

    pub fn tell(&self, event: HostEvent) {
        match &event {
            HostEvent::Trouble { kind, .. } => tracing::warn!(target: "tickreel", kind = kind.name(), "{event}"),
            HostEvent::Clip(clip) if matches!(clip.result(), Some(Err(_))) => {
                tracing::warn!(target: "tickreel", "{event}")
            }
            _ => tracing::info!(target: "tickreel", "{event}"),
        }
        let mut state = self.state();
        if let HostEvent::Trouble { kind: Trouble::Loss, message } = &event {
            state.losses = (state.losses.0 + 1, message.clone());
        }
        let events = &mut state.events;
        if events.len() == EVENTS_MAX {
            events.pop_front();
        }
        events.push_back(event);
    }

    /// Reports trouble at once, however recently the same was reported.
    pub fn alarm(&self, kind: Trouble, message: impl fmt::Display) {
        self.tell(HostEvent::Trouble { kind, message: printable(&message.to_string()).into_owned() });
    }

    /// Reports trouble that may repeat. Repeats within the quiet time are only counted.
    #[track_caller]
    pub fn trouble(&self, kind: Trouble, message: impl fmt::Display) {
        self.report_or_count(Topic::Place(kind, Location::caller()), message.to_string());
    }

    /// Reports a notice of the recorder's as [`trouble`](Self::trouble) does.
    pub fn notice(&self, kind: Trouble, notice: &Notice) {
        self.report_or_count(Topic::Notice(kind, discriminant(notice)), notice.to_string());
    }

    fn report_or_count(&self, topic: Topic, message: String) {
        let now = (self.time)();
        self.flush(Some(now));
        let mut state = self.state();
        if let Some(quiet) = state.quiet.get_mut(&topic) {
            quiet.suppressed = Some((quiet.suppressed.as_ref().map_or(1, |(count, _)| count + 1), message));
            return;
        }
        state.quiet.insert(topic, Quiet { since: now, suppressed: None });
        drop(state);
        self.alarm(topic.kind(), message);
    }

    /// Reports the counted repeats whose quiet time is over at `now` or, with `None`, all of them.
    pub fn flush(&self, now: Option<Duration>) {
        let mut due = Vec::new();
        self.state().quiet.retain(|topic, quiet| {
            if now.is_some_and(|now| now < quiet.since + QUIET_TIME) {
                return true;
            }
            quiet.since = now.unwrap_or(quiet.since);
            let Some(suppressed) = quiet.suppressed.take() else { return false };
            // Reporting the count starts another quiet time.
            due.push((topic.kind(), suppressed));
            true
        });
        for (kind, (count, last)) in due {
            self.alarm(kind, format_args!("{last} (the last of {count} more like it)"));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

    use super::*;

    #[test]
    fn repeats_are_counted_into_one_line_a_minute_and_hide_no_other_trouble() {
        let seconds = Arc::new(AtomicU64::new(0));
        let time = seconds.clone();
        let reporter = Reporter::new(move || Duration::from_secs(time.load(SeqCst)));
        for second in 0..150 {
            seconds.store(second, SeqCst);
            reporter.trouble(Trouble::Loss, format_args!("lost\n{second}"));
        }
        reporter.trouble(Trouble::Loss, "other");
        reporter.flush(None);
        let told: Vec<String> = std::iter::from_fn(|| reporter.next_event()).map(|event| event.to_string()).collect();
        let repeat = |last: u64, count: u64| format!(r"lost\n{last} (the last of {count} more like it)");
        assert_eq!(told, [r"lost\n0".into(), repeat(59, 59), repeat(119, 60), "other".into(), repeat(149, 30)]);
    }
}
