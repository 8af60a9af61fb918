//! When a match file starts and stops: on a map change, for an empty server, and around a full disk.

use std::{path::PathBuf, time::Duration};

use tickreel_recorder::Error;

use super::{Host, Service, ticks::Delay};
use crate::{HostEvent, Trouble, config::Key, keeper::Job, names::Subfolder};

/// The wait before looking for room again. It doubles each time that a file fails although there seemed to be some.
const RETRY_TIME: Duration = Duration::from_secs(1);
const RETRY_DOUBLINGS_MAX: u32 = 6;

#[derive(Default)]
pub(super) struct MatchFile {
    /// The first part of the file that is being written.
    pub current: Option<PathBuf>,
    /// That of the last file, which may be over.
    pub last: Option<PathBuf>,
    pub pause: Option<Pause>,
    /// A file is to start on the next tick, if one is wanted.
    due: bool,
    /// A file has been stopped, and is sealed once the current tick is over.
    pub awaits_tick_end: bool,
}

pub(super) struct Pause {
    pub reason: String,
    /// The first tick that no file has, which the ring may still have when there is room again.
    from_tick: Option<u64>,
    failures: u32,
    phase: Phase,
}

enum Phase {
    Waiting(Delay),
    Probing,
    /// There seems to be room. It is over once more ticks than these have been written.
    Trying(u64),
}

impl MatchFile {
    #[inline]
    pub fn is_due(&mut self) -> bool {
        self.awaits_tick_end = false;
        std::mem::take(&mut self.due)
    }

    pub fn recording_ended(&mut self) {
        (self.current, self.awaits_tick_end) = (None, false);
        if let Some(pause) = &mut self.pause {
            pause.from_tick = None;
            if let Phase::Trying(written_ticks) = &mut pause.phase {
                *written_ticks = 0;
            }
        }
    }

    pub fn recording_began(&mut self) {
        self.due = true;
    }
}

impl Host {
    /// Says that the next tick is on another map, or begins another match on the same one.
    ///
    /// The match file is sealed after the current tick, and the next starts on a reset keyframe. The ring, the
    /// channels and the roster carry on, so a clip can reach back across the change. The name is cut to 1,024 bytes.
    pub fn change_map(&mut self, map: &str) {
        let Some(service) = &mut self.service else { return };
        service.people.set_map(map);
        service.ticks.wants_reset = true;
        service.recorder.iter_mut().for_each(|recorder| recorder.request_reset());
        service.stop_match_file();
        service.match_file.due = true;
    }
}

impl Service {
    pub(super) fn wants_match_file(&self) -> bool {
        self.config().flag(Key::RecordMatches) && (!self.people.is_empty || self.config().flag(Key::RecordEmpty))
    }

    /// Starts or stops the file, after a change in whether anyone is there.
    pub(super) fn follow_people(&mut self) {
        if !self.wants_match_file() {
            self.stop_match_file();
            self.match_file.pause.iter_mut().for_each(|pause| pause.from_tick = None);
        } else if self.match_file.current.is_none() {
            self.match_file.due = true;
            // It starts now, and not on the next tick, to hold the join that it starts for.
            self.start_match_file();
        }
    }

    pub(super) fn start_match_file(&mut self) {
        let may_start = self.match_file.pause.as_ref().is_none_or(|pause| matches!(pause.phase, Phase::Trying(_)));
        let tick = self.tick().filter(|_| !self.ticks.wants_reset);
        let Some(tick) = tick.filter(|_| may_start && self.match_file.current.is_none() && self.wants_match_file())
        else {
            return;
        };
        let Some(path) = self.new_path(Subfolder::Matches, &self.people.map.clone()) else { return };
        let from_tick = self.match_file.pause.as_mut().and_then(|pause| pause.from_tick.take());
        let Some(recorder) = &mut self.recorder else { return };
        // It fails only while too many files are open, and is then tried again on the next tick.
        self.match_file.due = recorder.start_file_at(&path, from_tick.unwrap_or(tick)).is_err();
        if !self.match_file.due {
            (self.match_file.current, self.match_file.last) = (Some(path.clone()), Some(path));
            self.repeat_people();
        }
    }

    fn stop_match_file(&mut self) {
        if self.match_file.current.take().is_some() {
            self.sealing.extend(self.recorder.as_mut().and_then(|recorder| recorder.stop_file()));
            self.match_file.awaits_tick_end = true;
        }
    }

    pub(super) fn match_file_failed(&mut self, error: &Error) {
        let written = self.recorder.as_ref().and_then(|recorder| recorder.stats().last_written_tick());
        self.pause(error.to_string(), Some(written.unwrap_or(0)).filter(|_| self.match_file.current.is_some()));
    }

    fn pause(&mut self, reason: String, from_tick: Option<u64>) {
        self.stop_match_file();
        match &self.match_file.pause {
            Some(Pause { phase: Phase::Trying(_), failures, .. }) => {
                // All that the ring had may be what did not fit, so the next try starts from then.
                let failures = (failures + 1).min(RETRY_DOUBLINGS_MAX);
                self.match_file.pause = Some(Pause { reason, from_tick: None, failures, phase: self.wait(failures) });
            }
            Some(_) => {}
            None => {
                self.reporter.alarm(
                    Trouble::Paused,
                    format_args!("match files are paused until they can be written again: {reason}"),
                );
                self.match_file.pause = Some(Pause { reason, from_tick, failures: 0, phase: self.wait(0) });
            }
        }
    }

    fn wait(&self, failures: u32) -> Phase {
        Phase::Waiting(self.delay(RETRY_TIME * (1 << failures)))
    }

    pub(super) fn tend_match_file(&mut self) {
        let Some(recorder) = &self.recorder else { return };
        let (no_room, probe) = self.keeper.findings(|findings| (findings.no_room.take(), findings.probe.take()));
        let (tick, written_ticks) = (recorder.tick(), recorder.stats().written_ticks());
        if let Some(reason) = no_room.filter(|_| self.config().flag(Key::RecordMatches)) {
            self.pause(reason, tick.filter(|_| self.wants_match_file()));
        }
        let Some(pause) = &self.match_file.pause else { return };
        let phase = match pause.phase {
            Phase::Waiting(ref delay) if self.is_over(delay) => {
                let is_asked = self.keeper.ask(Job::Probe);
                self.catch_up();
                if is_asked { Phase::Probing } else { self.wait(pause.failures) }
            }
            Phase::Probing if probe == Some(true) => {
                self.match_file.due = true;
                Phase::Trying(written_ticks)
            }
            Phase::Probing if probe == Some(false) => self.wait(pause.failures),
            Phase::Trying(before) if written_ticks > before || !self.wants_match_file() => {
                self.match_file.pause = None;
                return self.reporter.tell(HostEvent::Resumed);
            }
            _ => return,
        };
        if let Some(pause) = &mut self.match_file.pause {
            pause.phase = phase;
        }
    }
}
