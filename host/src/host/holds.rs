//! Holds on match files that may have to wait for those files: the one that stands in for a ban's failed clip, and the
//! console's hold on "this match".

use std::{path::PathBuf, time::Duration};

use crossbeam_channel::{Receiver, TryRecvError, bounded};
use tickreel_format::RecordingId;

use super::{
    Site,
    coverage::Coverage,
    parts::Pin,
    time::{Deadline, Now},
};
use crate::{Trouble, keeper::Job};

/// How many holds of each kind can wait, which is four full waves of bans.
const WAITING_MAX: usize = 4096;
/// How many files one match is remembered to have. Each pause in it begins another.
const MATCH_FILES_MAX: usize = 256;
/// The wait before a hold that the disk refused is tried again.
const RETRY_TIME: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct Holds {
    stand_ins: Vec<StandIn>,
    /// The console's holds, each with its name and the first parts of its match's files.
    of_matches: Vec<(String, Vec<PathBuf>)>,
    /// The first parts of the files of the current match or, between matches, of the last.
    match_files: Vec<PathBuf>,
    is_match_over: bool,
}

/// A hold on the parts that have an offence and the time before it, in case the offence's clip cannot be saved.
pub(super) struct StandIn {
    name: String,
    recording: RecordingId,
    /// From the start of the clip to the offence.
    pin: Pin,
    held: Vec<PathBuf>,
    state: State,
}

enum State {
    /// Looks for parts that are not held yet.
    Looking,
    /// The keeper has been asked to hold these parts, and will answer whether it could.
    Asking(Vec<PathBuf>, Receiver<bool>),
    Resting(Deadline),
}

impl StandIn {
    /// From now until it is dropped, no part with the ticks from `first_tick` to `offence_tick` can be pruned.
    pub fn new(name: &str, coverage: &Coverage, first_tick: u64, offence_tick: u64) -> Self {
        let pin = coverage.parts.pin(first_tick..=offence_tick);
        Self { name: name.into(), recording: coverage.recording, pin, held: Vec::new(), state: State::Looking }
    }

    /// Returns whether it still has work to do. Without `may_retry`, a refused hold is given up.
    fn tend(&mut self, coverage: &Coverage, site: &Site, may_retry: bool, now: Now) -> bool {
        match &mut self.state {
            State::Looking => {}
            State::Resting(deadline) if may_retry && !now.has_reached(*deadline) => return true,
            State::Resting(_) => self.state = State::Looking,
            State::Asking(parts, answer) => match answer.try_recv() {
                Err(TryRecvError::Empty) => return true,
                Ok(true) => {
                    self.held.append(parts);
                    self.state = State::Looking;
                }
                Ok(false) | Err(TryRecvError::Disconnected) => {
                    self.state = State::Resting(now.after(RETRY_TIME));
                    return may_retry;
                }
            },
        }
        let tick = *self.pin.ticks().end();
        // Asked before the parts are, so that the tick cannot reach one in between.
        let is_awaited = coverage.is_awaited(tick);
        let mut parts = coverage.parts.with_any(self.pin.ticks());
        parts.retain(|part| !self.held.contains(part));
        if !parts.is_empty() {
            let (done, answer) = bounded(1);
            if site.keeper.ask(Job::HoldParts { name: self.name.clone(), parts: parts.clone(), done }) {
                self.state = State::Asking(parts, answer);
            }
            return true;
        }
        if !is_awaited && coverage.parts.with_any(&(tick..=tick)).is_empty() {
            let message = format_args!("no match file has the tick {tick}, to hold as \"{}\"", self.name);
            site.reporter.trouble(Trouble::Loss, message);
        }
        is_awaited
    }
}

impl Holds {
    pub fn is_empty(&self) -> bool {
        self.stand_ins.is_empty() && self.of_matches.is_empty()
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

    /// Asks for a hold on the current or last match, or says why there can be none.
    pub fn hold_match(&mut self, name: &str) -> Result<(), &'static str> {
        if self.match_files.is_empty() {
            return Err("there is no match file to hold; name a demo from \"replay list\"");
        }
        if self.of_matches.len() == WAITING_MAX {
            return Err("the disk does not answer; try again later");
        }
        self.of_matches.push((name.into(), self.match_files.clone()));
        Ok(())
    }

    /// Forgets the console's holds of this name that have not been passed on, so that they do not follow their release.
    pub fn cancel(&mut self, name: &str) {
        self.of_matches.retain(|(waiting, _)| waiting != name);
    }

    pub fn stand_in(&mut self, stand_in: StandIn, site: &Site) {
        if self.stand_ins.len() < WAITING_MAX {
            return self.stand_ins.push(stand_in);
        }
        let message =
            format_args!("too many holds wait for the disk, so the match is not held as \"{}\"", stand_in.name);
        site.reporter.trouble(Trouble::Loss, message);
    }

    /// Passes on the holds whose files are there. `coverages` has every recording that a hold can be for.
    pub fn tend(&mut self, coverages: &[&Coverage], site: &Site, may_retry: bool, now: Now) {
        self.stand_ins.retain_mut(|stand_in| {
            let coverage = coverages.iter().find(|coverage| coverage.recording == stand_in.recording);
            coverage.is_some_and(|coverage| stand_in.tend(coverage, site, may_retry, now))
        });
        self.of_matches.retain(|(name, first_parts)| {
            let is_early = |part: &PathBuf| coverages.iter().any(|coverage| coverage.awaits_creation(part));
            first_parts.iter().any(is_early)
                || !site.keeper.ask(Job::HoldMatch { name: name.clone(), first_parts: first_parts.clone() })
        });
    }

    /// Says which holds were never placed, since the process is about to end.
    pub fn give_up(&mut self, site: &Site) {
        let stand_ins = self.stand_ins.drain(..).map(|stand_in| stand_in.name);
        for name in stand_ins.chain(self.of_matches.drain(..).map(|(name, _)| name)) {
            let message = format_args!("the match may not be held as \"{name}\": the disk did not answer in time");
            site.reporter.alarm(Trouble::Folder, message);
        }
    }
}
