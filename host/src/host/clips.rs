//! The state machine for clips and evidence, from the request to the result. It is given the time.

use std::time::Duration;

use tickreel_recorder::{Clip, Evidence, Pending, Recorder};

use super::{
    Site,
    holds::{Holds, StandIn},
    recording::Recording,
    time::{Deadline, Now},
};
use crate::{Error, ErrorKind, HostEvent, SavedClip, config::Key, keeper::Job, names::Subfolder};

/// Clips that can be under way at once, as in a wave of bans.
const CLIPS_MAX: usize = 1024;
/// Those that are written at once. The recorder's other places are kept for the match.
const OPEN_CLIPS_MAX: usize = Recorder::OPEN_FILES_MAX - 8;
/// The waits before evidence is tried again. Pruning often makes room on a full disk in a moment.
const RETRY_TIMES: [Duration; 3] = [Duration::from_secs(1), Duration::from_secs(4), Duration::from_secs(15)];
const LEFT_THE_RING: &str = "its moment left the ring while it waited for other files";

#[derive(Default)]
pub(super) struct Clips(Vec<Request>);

/// What clips are saved with.
pub(super) struct Tools<'a> {
    pub recording: Option<&'a mut Recording>,
    pub site: &'a mut Site,
    pub holds: &'a mut Holds,
    pub now: Now,
}

struct Request {
    clip: SavedClip,
    /// The tick that it was asked for on.
    tick: u64,
    before: Duration,
    after: Duration,
    /// When its post-roll is over in real time.
    post_roll_end: Duration,
    /// An offence's hold on the match, until the clip's first failure calls for it.
    stand_in: Option<StandIn>,
    /// The waits before the tries that are left.
    retry_times: &'static [Duration],
    state: State,
}

enum State {
    /// Waits for a place among the open files.
    Queued,
    /// Is being written into the file with this name, and waits for the ticks of its post-roll.
    Rolling(String, Pending<Evidence>),
    /// Is being written into the file with this name, and needs no further tick.
    Sealing(String, Pending<Evidence>),
    /// Waits for its next try, after this error.
    Resting(Deadline, Error),
    /// Is sealed and held. The keeper writes its evidence file, and then gives it its result.
    Filing(Box<Evidence>),
    /// Has its result.
    Done,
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

    fn rolling(&self) -> impl Iterator<Item = &Request> {
        self.0.iter().filter(|request| matches!(request.state, State::Rolling(..)))
    }

    pub fn await_ticks(&self) -> bool {
        self.rolling().next().is_some()
    }

    /// Whether clips wait for ticks, and all of them have waited as long as their post-roll.
    pub fn are_overdue(&self, now: Now) -> bool {
        self.await_ticks() && self.rolling().all(|request| request.post_roll_end <= now.time)
    }

    /// The clips that are being written need no further tick.
    pub fn post_rolls_ended(&mut self) {
        for request in &mut self.0 {
            if let State::Rolling(name, file) = &request.state {
                request.state = State::Sealing(name.clone(), file.clone());
            }
        }
    }

    /// Begins to save the time `before` the current tick, or else `clip_seconds`.
    pub fn request(&mut self, clip: &SavedClip, before: Option<Duration>, tools: &mut Tools<'_>) {
        let (Some(recording), Some(tick)) = (&mut tools.recording, tools.now.tick) else {
            return conclude(clip, Err(refusal("nothing has been recorded yet")), tools.site);
        };
        let config = tools.site.config();
        let before = before.unwrap_or(config.seconds(Key::ClipSeconds));
        let after = if clip.hold().is_some() { config.seconds(Key::PostRollSeconds) } else { Duration::ZERO };
        let first_tick = tick.saturating_sub(tools.now.rate.ticks_in(before));
        let mut request = Request {
            clip: clip.clone(),
            tick,
            before,
            after,
            post_roll_end: tools.now.time + after,
            stand_in: clip.hold().map(|name| StandIn::new(name, &recording.coverage, first_tick, tick)),
            retry_times: if clip.hold().is_some() { &RETRY_TIMES } else { &[] },
            state: State::Queued,
        };
        if self.len() == CLIPS_MAX {
            return request.fail(refusal("too many clips are being saved already"), tools);
        }
        recording.repeat_people(&tools.site.reporter);
        self.0.push(request);
        self.start_queued(tools);
    }

    /// Takes each clip as far as it can go now.
    pub fn tend(&mut self, tools: &mut Tools<'_>) {
        for request in &mut self.0 {
            request.follow(tools);
        }
        self.start_queued(tools);
        self.0.retain(|request| !matches!(request.state, State::Done));
    }

    /// The recording is about to end, and its ring to go. Clips that wait get a last chance to start.
    pub fn recording_ends(&mut self, tools: &mut Tools<'_>) {
        for request in &mut self.0 {
            request.retry_times = &[];
            if let State::Resting(_, error) = &request.state {
                request.try_again(error.clone(), tools);
            }
        }
        self.start_queued(tools);
        for request in self.0.iter_mut().filter(|request| matches!(request.state, State::Queued)) {
            request.fail(refusal("the recording ended while it waited for other clips"), tools);
        }
        self.post_rolls_ended();
    }

    /// Holds the match for every offence that has no evidence yet, since the disk may not answer in time.
    pub fn call_stand_ins(&mut self, tools: &mut Tools<'_>) {
        for request in &mut self.0 {
            request.call_stand_in(tools);
        }
    }

    /// Gives the clips that are left their results, since the process is about to end.
    pub fn give_up(&mut self, site: &Site) {
        for request in self.0.drain(..) {
            let result = match request.state {
                State::Filing(evidence) => Ok(*evidence),
                _ => Err(Error::new(ErrorKind::Io, "the disk did not answer before the host shut down")),
            };
            conclude(&request.clip, result, site);
        }
    }

    fn start_queued(&mut self, tools: &mut Tools<'_>) {
        let is_open = |request: &&Request| matches!(request.state, State::Rolling(..) | State::Sealing(..));
        let mut open = self.0.iter().filter(is_open).count();
        for request in self.0.iter_mut().filter(|request| matches!(request.state, State::Queued)) {
            if !request.is_in_ring(tools) {
                request.fail(refusal(LEFT_THE_RING), tools);
            } else if open < OPEN_CLIPS_MAX && request.start(tools) {
                open += 1;
            } else {
                return;
            }
        }
    }
}

impl Request {
    fn is_in_ring(&self, tools: &Tools<'_>) -> bool {
        let ring_start = tools.recording.as_ref().and_then(|recording| recording.ring_start(tools.site.config()));
        tools.now.tick == Some(self.tick) || ring_start.is_some_and(|ring_start| ring_start <= self.tick)
    }

    /// Starts its file, unless the recorder has no place for it yet.
    fn start(&mut self, tools: &mut Tools<'_>) -> bool {
        let (Some(recording), Some(tick)) = (&mut tools.recording, tools.now.tick) else { return false };
        if recording.recorder.stats().open_files() >= Recorder::OPEN_FILES_MAX {
            return false;
        }
        let subfolder = if self.clip.hold().is_some() { Subfolder::Evidence } else { Subfolder::Clips };
        let path = tools.site.new_path(subfolder, self.clip.label(), &recording.recorder);
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let waited = tools.now.rate.duration_of(tick - self.tick);
        let span = Clip::last(self.before.saturating_add(waited)).and_next(self.after.saturating_sub(waited));
        let storage = &tools.site.keeper.storage;
        storage.hold_on_creation(&name, self.clip.hold());
        let Ok(file) = recording.recorder.save_clip(path, span) else {
            storage.hold_on_creation(&name, None);
            return false;
        };
        self.state = State::Rolling(name, file);
        true
    }

    fn follow(&mut self, tools: &mut Tools<'_>) {
        match &self.state {
            State::Rolling(name, file) | State::Sealing(name, file) => {
                let Some(result) = file.result() else { return };
                tools.site.keeper.storage.hold_on_creation(name, None);
                match result {
                    Ok(evidence) => self.written(evidence, tools),
                    Err(error) => self.rest_or_fail(Error::of_file(error), tools),
                }
            }
            State::Resting(deadline, error) if tools.now.has_reached(*deadline) => self.try_again(error.clone(), tools),
            State::Filing(_) if self.clip.result().is_some() => self.state = State::Done,
            State::Queued | State::Resting(..) | State::Filing(_) | State::Done => {}
        }
    }

    fn written(&mut self, evidence: Evidence, tools: &mut Tools<'_>) {
        // The ring may have moved on between the host's last look at it and the start of the file.
        if evidence.ticks().is_none_or(|ticks| *ticks.start() > self.tick) {
            return self.fail(refusal(LEFT_THE_RING), tools);
        }
        self.stand_in = None;
        if self.clip.hold().is_some() && tools.site.keeper.ask(Job::File(self.clip.clone(), evidence.clone().into())) {
            self.state = State::Filing(evidence.into());
        } else {
            conclude(&self.clip, Ok(evidence), tools.site);
            self.state = State::Done;
        }
    }

    fn rest_or_fail(&mut self, error: Error, tools: &mut Tools<'_>) {
        let Some((wait, later)) = self.retry_times.split_first() else { return self.fail(error, tools) };
        self.call_stand_in(tools);
        // Pruning may make room for the next try.
        tools.site.keeper.nudge();
        self.retry_times = later;
        self.state = State::Resting(tools.now.after(*wait), error);
    }

    fn try_again(&mut self, last_error: Error, tools: &mut Tools<'_>) {
        if self.is_in_ring(tools) {
            self.state = State::Queued;
        } else {
            self.fail(last_error, tools);
        }
    }

    fn fail(&mut self, error: Error, tools: &mut Tools<'_>) {
        self.call_stand_in(tools);
        conclude(&self.clip, Err(error), tools.site);
        self.state = State::Done;
    }

    fn call_stand_in(&mut self, tools: &mut Tools<'_>) {
        if let Some(stand_in) = self.stand_in.take() {
            tools.holds.stand_in(stand_in, tools.site);
        }
    }
}

fn conclude(clip: &SavedClip, result: Result<Evidence, Error>, site: &Site) {
    if clip.resolve(result, None) {
        site.reporter.tell(HostEvent::Clip(clip.clone()));
    }
}

fn refusal(cause: &str) -> Error {
    Error::new(ErrorKind::Recording, cause)
}
