//! The state machine for clips and evidence, from the request to the result. It is given the time.

use std::time::Duration;

use crossbeam_channel::{Receiver, bounded};
use tickreel_recorder::{Clip, Evidence, Pending, Recorder};

use super::{
    Site,
    holds::{Holds, WaitingHold},
    recording::{Ended, Recording},
    time::{Deadline, Now},
};
use crate::{Error, ErrorKind, HostEvent, SavedClip, Trouble, config::Key, keeper::Job, names::Subfolder};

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
    pub ended: &'a [Ended],
    pub site: &'a mut Site,
    pub holds: &'a mut Holds,
    pub now: Now,
}

struct Request {
    clip: SavedClip,
    /// The tick of the offence or, for a plain clip, the one that it was asked for on.
    tick: u64,
    before: Duration,
    after: Duration,
    /// When its post-roll is over in real time.
    post_roll_end: Duration,
    /// An offence's hold on the match, until the clip's first failure calls for it.
    stand_in: Option<WaitingHold>,
    /// The waits before the tries that are left.
    retry_times: &'static [Duration],
    /// Whether the match's files may still be tried as an offence's evidence, in place of a clip.
    may_use_match: bool,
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
    /// Waits for the match's files to have the offence and its post-roll.
    AwaitingMatch,
    /// The keeper looks for the offence in the match's files. It gives the clip its result, or answers with an error.
    /// The clip's own error is kept, if it had one.
    Searching(Receiver<Error>, Option<Error>),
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

    /// Begins to save the time `before` the clip's offence or, if it has none, before the current tick.
    pub fn request(&mut self, clip: &SavedClip, before: Duration, tools: &mut Tools<'_>) {
        let (Some(recording), Some(now)) = (&mut tools.recording, tools.now.tick) else {
            return conclude(clip, Err(refusal("nothing has been recorded yet")), tools.site);
        };
        let (facts, config) = (clip.facts(), tools.site.config());
        let tick = facts.map_or(now, |facts| facts.tick);
        let after = if facts.is_some() { config.seconds(Key::PostRollSeconds) } else { Duration::ZERO };
        // The match's files are the better source for an earlier moment whose lead-up has left the ring.
        let prefers_match = facts.is_some_and(|facts| {
            // The ring as it was last seen can reach further back than it will once the encoder has caught up.
            let horizon = now.saturating_sub(facts.rate.ticks_in(config.seconds(Key::RingSeconds)));
            let ring_start = recording.ring_start(config).map(|start| start.max(horizon));
            facts.is_named && ring_start.is_none_or(|start| start > *facts.wanted_ticks.start())
        });
        let mut request = Request {
            clip: clip.clone(),
            tick,
            before,
            after,
            post_roll_end: tools.now.time + after.saturating_sub(tools.now.rate.duration_of(now - tick)),
            stand_in: facts.map(|facts| {
                WaitingHold::on_ticks(clip.label(), &recording.coverage, *facts.wanted_ticks.start()..=facts.tick)
            }),
            retry_times: if facts.is_some() { &RETRY_TIMES } else { &[] },
            may_use_match: facts.is_some(),
            state: if prefers_match { State::AwaitingMatch } else { State::Queued },
        };
        if self.len() >= CLIPS_MAX {
            request.may_use_match = false;
            return request.fail(refusal("too many clips are being saved already"), tools);
        }
        recording.repeat_people(&tools.site.reporter);
        request.follow(tools);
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
            match &request.state {
                State::Resting(_, error) => request.try_again(error.clone(), tools),
                State::AwaitingMatch if request.is_in_ring(tools) => request.state = State::Queued,
                _ => {}
            }
        }
        self.start_queued(tools);
        for request in self.0.iter_mut().filter(|request| matches!(request.state, State::Queued)) {
            request.miss_ring("the recording ended while it waited for other clips", tools);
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
            if let State::Filing(evidence) = request.state {
                conclude_without_keeper(&request.clip, *evidence, site);
            } else {
                let error = Error::new(ErrorKind::Io, "the disk did not answer before the host shut down");
                conclude(&request.clip, Err(error), site);
            }
        }
    }

    fn start_queued(&mut self, tools: &mut Tools<'_>) {
        let is_open = |request: &&Request| matches!(request.state, State::Rolling(..) | State::Sealing(..));
        let mut open = self.0.iter().filter(is_open).count();
        for request in self.0.iter_mut().filter(|request| matches!(request.state, State::Queued)) {
            if !request.is_in_ring(tools) {
                request.miss_ring(LEFT_THE_RING, tools);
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
        let is_in_ring = tools.now.tick == Some(self.tick) || ring_start.is_some_and(|start| start <= self.tick);
        // Another recording's ring has nothing of this one's, whatever its ticks are called.
        let id = tools.recording.as_ref().map(|recording| recording.coverage.recording);
        is_in_ring && self.clip.facts().is_none_or(|facts| Some(facts.recording) == id)
    }

    /// Whether any of the ticks around the offence may yet reach a match file.
    fn awaits_match(&self, tools: &Tools<'_>) -> bool {
        let Some(facts) = self.clip.facts() else { return false };
        let current = tools.recording.as_ref().map(|recording| &recording.coverage);
        let mut coverages = tools.ended.iter().map(|ended| &ended.coverage).chain(current);
        coverages
            .find(|coverage| coverage.recording == facts.recording)
            .is_some_and(|coverage| coverage.awaits_any_of(&facts.wanted_ticks))
    }

    /// Asks the keeper for evidence from the match's files. Returns false if it is stuck.
    fn search_match(&mut self, clip_error: Option<Error>, site: &Site) -> bool {
        let (failed, answer) = bounded(1);
        let is_asked = site.keeper.ask(Job::FindInMatch(self.clip.clone(), failed));
        if is_asked {
            self.may_use_match = false;
            self.state = State::Searching(answer, clip_error);
        }
        is_asked
    }

    /// Starts its file, unless the recorder has no place for it yet.
    fn start(&mut self, tools: &mut Tools<'_>) -> bool {
        let (Some(recording), Some(tick)) = (&mut tools.recording, tools.now.tick) else { return false };
        if recording.recorder.stats().open_files() >= Recorder::OPEN_FILES_MAX {
            return false;
        }
        let subfolder = if self.clip.hold().is_some() { Subfolder::Evidence } else { Subfolder::Clips };
        // File names are public: `serve` lists them, and `push` uploads them.
        let is_private = self.clip.facts().is_some_and(|facts| !facts.offence.audience.is_public());
        let label = if is_private { "private" } else { self.clip.label() };
        let path = tools.site.new_path(subfolder, label, &recording.recorder);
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
            State::AwaitingMatch if !self.awaits_match(tools) => _ = self.search_match(None, tools.site),
            // A disk that is behind must not cost the offence its place in the ring.
            State::AwaitingMatch if self.is_in_ring(tools) => self.state = State::Queued,
            State::Filing(_) | State::Searching(..) if self.clip.result().is_some() => self.state = State::Done,
            State::Searching(answer, clip_error) => match (answer.try_recv(), clip_error.clone()) {
                (Err(_), _) => {}
                (Ok(_), Some(clip_error)) => self.fail(clip_error, tools),
                (Ok(_), None) if self.is_in_ring(tools) => self.state = State::Queued,
                (Ok(error), None) => self.fail(error, tools),
            },
            State::Queued | State::Resting(..) | State::AwaitingMatch | State::Filing(_) | State::Done => {}
        }
    }

    fn written(&mut self, evidence: Evidence, tools: &mut Tools<'_>) {
        // The ring may have moved on between the host's last look at it and the start of the file.
        if evidence.ticks().is_none_or(|ticks| *ticks.start() > self.tick) {
            return self.miss_ring(LEFT_THE_RING, tools);
        }
        self.stand_in = None;
        if self.clip.hold().is_some() && tools.site.keeper.ask(Job::File(self.clip.clone(), evidence.clone().into())) {
            self.state = State::Filing(evidence.into());
        } else {
            conclude_without_keeper(&self.clip, evidence, tools.site);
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

    /// The ring no longer has the clip's moment. An offence waits for the match's files, if those are only behind.
    fn miss_ring(&mut self, cause: &str, tools: &mut Tools<'_>) {
        if self.may_use_match && self.awaits_match(tools) {
            self.state = State::AwaitingMatch;
        } else {
            self.fail(refusal(cause), tools);
        }
    }

    fn fail(&mut self, error: Error, tools: &mut Tools<'_>) {
        if self.may_use_match && !self.awaits_match(tools) && self.search_match(Some(error.clone()), tools.site) {
            return;
        }
        self.call_stand_in(tools);
        conclude(&self.clip, Err(error), tools.site);
        if self.clip.facts().is_some() {
            tools.site.keeper.ask(Job::EnterFailure(self.clip.clone()));
        }
        self.state = State::Done;
    }

    fn call_stand_in(&mut self, tools: &mut Tools<'_>) {
        if let Some(stand_in) = self.stand_in.take() {
            tools.holds.add(stand_in, tools.site);
        }
    }
}

pub(super) fn conclude(clip: &SavedClip, result: Result<Evidence, Error>, site: &Site) {
    if clip.resolve(result, None) {
        site.reporter.tell(HostEvent::Clip(clip.clone()));
    }
}

/// Gives a clip that is sealed its result. An offence's gets no evidence file and no case that way, which is reported.
fn conclude_without_keeper(clip: &SavedClip, evidence: Evidence, site: &Site) {
    let Some(facts) = clip.facts() else { return conclude(clip, Ok(evidence), site) };
    let message = format_args!("the disk does not answer, so the case \"{}\" may lack this evidence", clip.label());
    site.reporter.trouble(Trouble::Folder, message);
    conclude(clip, Ok(clip.complete(facts, evidence, site.config().secret_key())), site);
}

fn refusal(cause: &str) -> Error {
    Error::new(ErrorKind::Recording, cause)
}
