//! Holds on match files that may have to wait for those files: the one that stands in for a ban's failed clip, and the
//! console's hold on "this match". Each is put on a part as soon as that is on the disk, and tried until it works.

use std::{ops::RangeInclusive, path::PathBuf, time::Duration};

use crossbeam_channel::{Receiver, TryRecvError, bounded};
use tickreel_format::RecordingId;

use super::{
    Site,
    coverage::Coverage,
    parts::Pin,
    time::{Deadline, Now},
};
use crate::{Attribution, Trouble, keeper::Job, names::hold_name};

/// How many holds can wait, which is four full waves of bans.
const WAITING_MAX: usize = 4096;
/// How many files one match is remembered to have. Each pause in it begins another.
const MATCH_FILES_MAX: usize = 256;
/// The wait before a hold that the disk refused is tried again.
const RETRY_TIME: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct Holds {
    waiting: Vec<WaitingHold>,
    /// The first parts of the files of the current match or, between matches, of the last.
    match_files: Vec<PathBuf>,
    is_match_over: bool,
}

pub(super) struct WaitingHold {
    name: String,
    attribution: Attribution,
    /// The first parts of match files, all of whose parts so far are yet to be held.
    match_files: Vec<PathBuf>,
    /// The ticks whose parts are to be held as they appear.
    ticks: Option<(RecordingId, Pin)>,
    /// The parts that have been dealt with.
    done: Vec<PathBuf>,
    has_held_any: bool,
    state: State,
}

enum State {
    /// Looks for parts that are not held yet.
    Looking,
    /// The keeper has been asked to hold these parts. It answers with all that it has held, or with `None` if it failed.
    Asking(Vec<PathBuf>, Receiver<Option<Vec<PathBuf>>>),
    Resting(Deadline),
}

impl WaitingHold {
    /// A hold on the parts with these ticks, of which the last matters most. None of them can be pruned while it lives.
    pub fn on_ticks(name: &str, coverage: &Coverage, ticks: RangeInclusive<u64>) -> Self {
        Self { ticks: Some((coverage.recording, coverage.parts.pin(ticks))), ..Self::new(name) }
    }

    fn new(name: &str) -> Self {
        let (match_files, done) = (Vec::new(), Vec::new());
        let attribution = Attribution::by("host").with_reason("the offence's clip failed");
        Self {
            name: name.into(),
            attribution,
            match_files,
            ticks: None,
            done,
            has_held_any: false,
            state: State::Looking,
        }
    }

    /// Returns whether it still has work to do. Without `may_retry`, a refused hold is given up.
    fn tend(&mut self, coverages: &[&Coverage], site: &Site, may_retry: bool, now: Now) -> bool {
        match &mut self.state {
            State::Looking => {}
            State::Resting(deadline) if may_retry && !now.has_reached(*deadline) => return true,
            State::Resting(_) => {}
            State::Asking(asked, answer) => match answer.try_recv() {
                Err(TryRecvError::Empty) => return true,
                Ok(Some(mut held)) => {
                    self.has_held_any |= !held.is_empty();
                    self.done.append(asked);
                    self.done.append(&mut held);
                    self.match_files.clear();
                }
                Ok(None) | Err(TryRecvError::Disconnected) => {
                    self.state = State::Resting(now.after(RETRY_TIME));
                    return may_retry;
                }
            },
        }
        self.state = State::Looking;
        let watched = self.ticks.as_ref().and_then(|(recording, pin)| {
            Some((*coverages.iter().find(|coverage| coverage.recording == *recording)?, pin.ticks()))
        });
        // Asked before the parts are, so that the tick cannot reach one in between.
        let is_awaited = watched.is_some_and(|(coverage, ticks)| coverage.awaits_any_of(ticks));
        let mut parts = watched.map(|(coverage, ticks)| coverage.parts.with_any(ticks)).unwrap_or_default();
        parts.retain(|part| !self.done.contains(part));
        if !parts.is_empty() || !self.match_files.is_empty() {
            let (done, answer) = bounded(1);
            let (name, match_files) = (self.name.clone(), self.match_files.clone());
            let attribution = self.attribution.clone();
            if site.keeper.ask(Job::HoldParts { name, parts: parts.clone(), match_files, attribution, done }) {
                self.state = State::Asking(parts, answer);
            }
            return true;
        }
        if !is_awaited {
            self.report_what_is_missing(watched, site);
        }
        is_awaited
    }

    fn report_what_is_missing(&self, watched: Option<(&Coverage, &RangeInclusive<u64>)>, site: &Site) {
        let name = &self.name;
        let last_tick = watched.map(|(coverage, ticks)| (coverage, *ticks.end()));
        let missing = last_tick.filter(|(coverage, tick)| coverage.parts.with_any(&(*tick..=*tick)).is_empty());
        let message = match (missing, self.has_held_any) {
            (Some((_, tick)), true) => {
                format!("no match file has the tick {tick}, so only earlier ticks are held as \"{name}\"")
            }
            (Some((_, tick)), false) => format!("no match file has the tick {tick}, to hold as \"{name}\""),
            (None, false) => format!("no part of the match is on the disk to hold as \"{name}\""),
            (None, true) => return,
        };
        // Each offence is told by name, however many there are.
        site.reporter.alarm(Trouble::Loss, message);
    }
}

impl Holds {
    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    /// The next file that starts is the first of another match.
    pub fn begin_match(&mut self) {
        self.is_match_over = true;
    }

    pub fn add_to_match(&mut self, first_part: PathBuf) {
        if std::mem::take(&mut self.is_match_over) {
            self.match_files.clear();
        }
        if self.match_files.len() == MATCH_FILES_MAX {
            self.match_files.remove(0);
        }
        self.match_files.push(first_part);
    }

    /// Holds the current or last match so far, or says why that is not possible. `unwritten` has the ticks that are still
    /// on their way to a match file.
    pub fn hold_match(
        &mut self,
        name: &str,
        unwritten: Option<(&Coverage, RangeInclusive<u64>)>,
        attribution: Attribution,
    ) -> Result<(), &'static str> {
        if self.match_files.is_empty() && unwritten.is_none() {
            return Err("there is no match file to hold; name a demo from \"replay list\"");
        }
        if self.waiting.len() == WAITING_MAX {
            return Err("the disk does not answer; try again later");
        }
        let mut hold = match unwritten {
            Some((coverage, ticks)) => WaitingHold::on_ticks(name, coverage, ticks),
            None => WaitingHold::new(name),
        };
        hold.attribution = attribution;
        hold.match_files = self.match_files.clone();
        self.waiting.push(hold);
        Ok(())
    }

    /// Forgets the holds of this name that still wait, so that they do not follow their release.
    pub fn cancel(&mut self, name: &str) {
        self.waiting.retain(|hold| hold_name(&hold.name) != hold_name(name));
    }

    pub fn add(&mut self, hold: WaitingHold, site: &Site) {
        if self.waiting.len() < WAITING_MAX {
            return self.waiting.push(hold);
        }
        let message = format_args!("too many holds wait for the disk, so the match is not held as \"{}\"", hold.name);
        site.reporter.alarm(Trouble::Loss, message);
    }

    /// Passes on the holds whose files are there. `coverages` has every recording that a hold can be for.
    pub fn tend(&mut self, coverages: &[&Coverage], site: &Site, may_retry: bool, now: Now) {
        self.waiting.retain_mut(|hold| hold.tend(coverages, site, may_retry, now));
    }

    /// Says which holds were never placed, since the process is about to end.
    pub fn give_up(&mut self, site: &Site) {
        for WaitingHold { name, .. } in self.waiting.drain(..) {
            let message = format_args!("the match may not be held as \"{name}\": the disk did not answer in time");
            site.reporter.alarm(Trouble::Folder, message);
        }
    }
}
