//! Clips and evidence, from the request to the result.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use tickreel_recorder::{Clip, Evidence, Mark, Pending, limits};

use super::{Host, Service, ticks::Delay};
use crate::{Error, ErrorKind, HostEvent, Offence, SavedClip, config::Key, keeper::Job, names::Subfolder};

/// Clips that can be under way at once, as in a wave of bans.
const CLIPS_MAX: usize = 1024;
/// Those that are written at once. The recorder's other places are kept for the match.
const OPEN_CLIPS_MAX: usize = 24;
/// The waits before evidence is tried again. Pruning often makes room on a full disk in a moment.
const RETRY_TIMES: [Duration; 3] = [Duration::from_secs(1), Duration::from_secs(4), Duration::from_secs(15)];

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
    /// The match file that was being written then, to hold if the clip fails.
    stand_in: Option<PathBuf>,
    retries: usize,
    state: State,
}

enum State {
    Queued,
    /// Into the file with this name.
    Writing(String, Pending<Evidence>),
    /// Until its next try, after this error.
    Resting(Delay, Error),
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
        for request in &mut self.0 {
            // The next recording's ring has nothing of theirs.
            request.retries = RETRY_TIMES.len();
            match &request.state {
                State::Queued => {
                    request.state = State::Failed(refusal("the recording ended while it waited for other clips"))
                }
                State::Resting(_, error) => request.state = State::Failed(error.clone()),
                _ => {}
            }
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
    /// Each call makes its own clip. If it cannot be written, the match file's current part is held too, and the clip
    /// is tried three more times in 20 seconds.
    pub fn save_evidence(&mut self, offence: Offence) -> SavedClip {
        let fit = |text: &'_ str| text[..text.floor_char_boundary(limits::MARK_TEXT_BYTES)].to_owned();
        let mark = |label: &str| Mark::new(&fit(&offence.kind), &fit(label)).with_subject(&fit(&offence.subject));
        self.mark(&mark(&offence.hold).with_audience(if offence.is_private { "staff" } else { "public" }));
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
        let Some(tick) = self.tick() else { return self.conclude(clip, Err(refusal("nothing has been recorded yet"))) };
        let before = before.unwrap_or(self.config().seconds(Key::ClipSeconds));
        let after = if clip.hold().is_some() { self.config().seconds(Key::PostRollSeconds) } else { Duration::ZERO };
        let (due, stand_in) = (Some(Instant::now() + after), self.match_file.current.clone());
        let mut request =
            Request { clip: clip.clone(), tick, before, after, due, stand_in, retries: 0, state: State::Queued };
        if self.clips.len() == CLIPS_MAX {
            return self.fail(&mut request, refusal("too many clips are being saved already"));
        }
        self.clips.0.push(request);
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
        if !self.ring_has(tick) {
            return Some(State::Failed(refusal("its moment left the ring while it waited for other clips")));
        }
        let clip = clip.clone();
        let path =
            self.new_path(if clip.hold().is_some() { Subfolder::Evidence } else { Subfolder::Clips }, clip.label())?;
        let (recorder, name) = (self.recorder.as_mut()?, path.file_name()?.to_str()?.to_owned());
        let waited = recorder.header().tick_rate().duration_of(recorder.tick()? - tick);
        self.keeper.storage.hold_on_creation(&name, clip.hold());
        let Ok(file) =
            recorder.save_clip(path, Clip::last(before.saturating_add(waited)).and_next(after.saturating_sub(waited)))
        else {
            self.keeper.storage.hold_on_creation(&name, None);
            return None;
        };
        self.clips.0[number].due.get_or_insert_with(Instant::now);
        Some(State::Writing(name, file))
    }

    fn ring_has(&self, tick: u64) -> bool {
        let ring = self.recorder.as_ref().map(|recorder| recorder.stats().ring_ticks());
        // A ring that is on is empty only until the encoder has had its first chunk.
        let is_on = self.config().number(Key::RingSeconds) * self.config().number(Key::RingMib) > 0.0;
        self.tick() == Some(tick) || ring.is_some_and(|ring| ring.map_or(is_on, |ring| *ring.start() <= tick))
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
        match &request.state {
            State::Queued | State::Filing => {}
            State::Resting(delay, _) if !self.is_over(delay) => {}
            State::Resting(..) if self.ring_has(request.tick) => request.state = State::Queued,
            State::Resting(_, error) | State::Failed(error) => self.fail(request, error.clone()),
            State::Writing(name, file) => {
                let Some(result) = file.result() else { return };
                // Only a file that was never begun still has its hold waiting.
                self.keeper.storage.hold_on_creation(name, None);
                self.written(request, result.map_err(Error::of_file));
            }
        }
    }

    fn written(&self, request: &mut Request, result: Result<Evidence, Error>) {
        let (clip, is_evidence) = (request.clip.clone(), request.clip.hold().is_some());
        match (result, RETRY_TIMES.get(request.retries)) {
            (Ok(evidence), _) if is_evidence && self.keeper.ask(Job::File(clip.clone(), evidence.clone().into())) => {
                request.state = State::Filing;
            }
            (Ok(evidence), _) => self.conclude(&clip, Ok(evidence)),
            (Err(error), Some(time)) if is_evidence => {
                self.hold_stand_in(request);
                self.keeper.nudge();
                (request.state, request.retries) = (State::Resting(self.delay(*time), error), request.retries + 1);
            }
            (Err(error), _) => self.fail(request, error),
        }
    }

    fn fail(&self, request: &mut Request, error: Error) {
        self.hold_stand_in(request);
        self.conclude(&request.clip, Err(error));
    }

    fn hold_stand_in(&self, request: &mut Request) {
        if let Some((name, first_part)) = request.clip.hold().zip(request.stand_in.take()) {
            self.keeper.ask(Job::HoldMatch { name: name.into(), first_part, last_only: true });
        }
    }

    fn conclude(&self, clip: &SavedClip, result: Result<Evidence, Error>) {
        if clip.resolve(result, None) {
            self.reporter.tell(HostEvent::Clip(clip.clone()));
        }
    }

    pub(super) fn give_up_clips(&self) {
        for request in &self.clips.0 {
            self.conclude(
                &request.clip,
                Err(Error::new(ErrorKind::Io, "the disk did not answer before the host shut down")),
            );
        }
    }
}

fn refusal(cause: &str) -> Error {
    Error::new(ErrorKind::Recording, cause)
}
