//! Clips and evidence, from the request to the result.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use tickreel_recorder::{Clip, Evidence, Mark, Pending, limits};

use super::{Host, Service};
use crate::{
    Error, ErrorKind, HostEvent, Offence, SavedClip,
    config::Key,
    keeper::Job,
    names::{self, Shelf},
};

/// Clips that can be under way at once, as in a wave of bans.
const CLIPS_MAX: usize = 1024;
/// Those that are written at once. The recorder's other places are kept for the match.
const OPEN_CLIPS_MAX: usize = 24;

#[derive(Default)]
pub(super) struct Clips(Vec<Request>);

struct Request {
    clip: SavedClip,
    /// The tick that it was asked for on.
    tick: u64,
    before: Duration,
    after: Duration,
    /// When its post-roll is over by the wall clock, unless it has been ended.
    due: Option<Instant>,
    state: State,
}

enum State {
    Queued,
    Writing(PathBuf, Pending<Evidence>),
    /// With the keeper.
    Filing,
    Failed(Error),
}

impl Clips {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn has_queue(&self) -> bool {
        self.0.iter().any(|request| matches!(request.state, State::Queued))
    }

    pub fn await_ticks(&self) -> bool {
        self.last_due().is_some()
    }

    /// Whether clips wait for ticks, and all of them have waited as long as their post-roll.
    pub fn are_overdue(&self) -> bool {
        self.last_due().is_some_and(|due| due <= Instant::now())
    }

    fn last_due(&self) -> Option<Instant> {
        self.0
            .iter()
            .filter(|request| matches!(request.state, State::Writing(..)))
            .filter_map(|request| request.due)
            .max()
    }

    /// The clips that are being written need no further tick.
    pub fn ended(&mut self) {
        self.0
            .iter_mut()
            .filter(|request| matches!(request.state, State::Writing(..)))
            .for_each(|request| request.due = None);
    }

    pub fn recording_ended(&mut self) {
        self.ended();
        for request in self.0.iter_mut().filter(|request| matches!(request.state, State::Queued)) {
            request.state =
                State::Failed(Error::new(ErrorKind::Recording, "the recording ended while it waited for other clips"));
        }
    }
}

impl Host {
    /// Saves the last `time`, or else `clip_seconds`, into `clips`. It is deleted in its turn like any demo.
    pub fn save_clip(&mut self, label: &str, time: Option<Duration>) -> SavedClip {
        self.request(SavedClip::new(label, false), time)
    }

    /// Keeps the evidence for a ban, kick or report: marks the tick, saves a clip with post-roll into `evidence`, holds
    /// it, and writes its evidence beside it. File the [result](SavedClip::result) with the punishment.
    ///
    /// Each call makes its own clip. If it cannot be saved, the match file's current part is held in its place.
    pub fn save_evidence(&mut self, offence: Offence) -> SavedClip {
        let fit = |text: &'_ str| text[..text.floor_char_boundary(limits::MARK_TEXT_BYTES)].to_owned();
        let mark = |label: &str| Mark::new(&fit(&offence.kind), &fit(label)).with_subject(&fit(&offence.subject));
        self.mark(&mark(&offence.hold));
        if !offence.reason.is_empty() {
            self.mark(&mark(&offence.reason).with_audience("staff"));
        }
        self.request(SavedClip::new(&offence.hold, true), offence.before)
    }

    fn request(&mut self, clip: SavedClip, before: Option<Duration>) -> SavedClip {
        match &mut self.service {
            Some(service) => service.request(&clip, before),
            None => _ = clip.resolve(Err(Error::new(ErrorKind::Recording, "recording is off")), None),
        }
        clip
    }
}

impl Service {
    fn request(&mut self, clip: &SavedClip, before: Option<Duration>) {
        let Some(tick) = self.recorder.as_ref().and_then(|recorder| recorder.tick()) else {
            return self.fail(clip, Error::new(ErrorKind::Recording, "nothing has been recorded yet"));
        };
        if self.clips.len() == CLIPS_MAX {
            return self.fail(
                clip,
                Error::new(ErrorKind::Recording, format_args!("{CLIPS_MAX} clips are being saved already")),
            );
        }
        let before = before.unwrap_or(self.config().seconds(Key::ClipSeconds));
        let after = if clip.hold().is_some() { self.config().seconds(Key::PostRollSeconds) } else { Duration::ZERO };
        let due = Some(Instant::now() + after);
        self.clips.0.push(Request { clip: clip.clone(), tick, before, after, due, state: State::Queued });
        self.repeat_people();
        self.start_waiting_clips();
    }

    pub(super) fn start_waiting_clips(&mut self) {
        let open = self.clips.0.iter().filter(|request| matches!(request.state, State::Writing(..))).count();
        for _ in open..OPEN_CLIPS_MAX {
            let Some(number) = self.clips.0.iter().position(|request| matches!(request.state, State::Queued)) else {
                return;
            };
            let Some(state) = self.start_clip(number) else { return };
            self.clips.0[number].state = state;
        }
    }

    /// `None` if the recorder has no place for it yet.
    fn start_clip(&mut self, number: usize) -> Option<State> {
        let Request { ref clip, tick, before, after, .. } = self.clips.0[number];
        let clip = clip.clone();
        let path = self.new_path(if clip.hold().is_some() { Shelf::Evidence } else { Shelf::Clips }, clip.label())?;
        let (recorder, name) = (self.recorder.as_mut()?, path.file_name()?.to_str()?);
        let waited = recorder.header().tick_rate().duration_of(recorder.tick()? - tick);
        if !waited.is_zero() && recorder.stats().ring_ticks().is_none_or(|ring| *ring.start() > tick) {
            return Some(State::Failed(Error::new(
                ErrorKind::Recording,
                "its moment left the ring while it waited for other clips",
            )));
        }
        self.keeper.storage.hold_at_birth(name, clip.hold());
        let stretch = Clip::last(before.saturating_add(waited)).and_next(after.saturating_sub(waited));
        let file =
            recorder.save_clip(&path, stretch).inspect_err(|_| _ = self.keeper.storage.hold_at_birth(name, None));
        file.ok().map(|file| State::Writing(path, file))
    }

    pub(super) fn tend_clips(&mut self) {
        if self.clips.is_empty() {
            return;
        }
        let mut requests = std::mem::take(&mut self.clips.0);
        requests.retain_mut(|request| {
            self.follow(request);
            request.clip.result().is_none()
        });
        self.clips.0 = requests;
        self.start_waiting_clips();
    }

    fn follow(&self, request: &mut Request) {
        let clip = &request.clip;
        let result = match &request.state {
            State::Failed(error) => return self.fail(clip, error.clone()),
            State::Queued | State::Filing => return,
            State::Writing(path, file) => {
                let Some(result) = file.get() else { return };
                // Only a file that was never begun still has its hold waiting.
                path.file_name()
                    .and_then(|name| name.to_str())
                    .map(|name| self.keeper.storage.hold_at_birth(name, None));
                result
            }
        };
        match result {
            Err(error) => self.fail(clip, Error::new(ErrorKind::Io, error)),
            Ok(evidence)
                if clip.hold().is_some() && self.keeper.ask(Job::File(clip.clone(), evidence.clone())).is_none() =>
            {
                request.state = State::Filing;
            }
            Ok(evidence) => {
                clip.resolve(Ok(evidence), None);
                self.reporter.tell(HostEvent::Clip(clip.clone()));
            }
        }
    }

    fn fail(&self, clip: &SavedClip, error: Error) {
        if clip.resolve(Err(error), None) {
            self.reporter.tell(HostEvent::Clip(clip.clone()));
            clip.hold().map(|name| self.hold_match(name, true));
        }
    }

    /// Asks for a hold on the current or last match, and says whether there is one and the keeper has been asked.
    pub(super) fn hold_match(&self, name: &str, last_only: bool) -> bool {
        let file = self.match_file.last.as_ref().and_then(|path| names::parse(path.file_name()?.to_str()?));
        file.is_some_and(|file| {
            self.keeper.ask(Job::HoldMatch { name: name.into(), stem: file.stem.into(), last_only }).is_none()
        })
    }

    pub(super) fn give_up_clips(&mut self) {
        for request in std::mem::take(&mut self.clips.0) {
            self.fail(&request.clip, Error::new(ErrorKind::Io, "the disk did not answer before the host shut down"));
        }
    }
}
