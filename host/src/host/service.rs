//! Joins a running host's state machines to its recorder and its keeper. Only this reads the time, once for each call.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, SystemTime},
};

use crossbeam_channel::never;
use tickreel_recorder::{Header, Notice, Recorder, Stats, TickRate};

use super::{
    clips::{Clips, Tools},
    holds::Holds,
    lag::Lag,
    losses::Losses,
    match_file::MatchFile,
    parts::Parts,
    receipts::Receipts,
    recording::{Ended, Recording},
    time::Now,
};
use crate::{
    Config, Folder, HostEvent, Trouble,
    config::Key,
    event::Reporter,
    keeper::Keeper,
    names::{Namer, Subfolder},
    runtime::Runtime,
};

/// How long shutting down waits, so that a hung disk cannot keep a server alive.
const EXIT_WAIT: Duration = Duration::from_secs(10);
/// The end of that wait, which is kept for holding the match where a ban's clip has not come.
const EXIT_HOLD_TIME: Duration = Duration::from_secs(2);
const EXIT_POLL: Duration = Duration::from_millis(2);

pub(super) type Clock = Arc<dyn Fn() -> SystemTime + Send + Sync>;

pub(super) struct Service {
    pub site: Site,
    runtime: Arc<dyn Runtime>,
    blocking: bool,
    pub recording: Option<Recording>,
    pub ended: Vec<Ended>,
    pub match_file: MatchFile,
    pub clips: Clips,
    pub holds: Holds,
    pub receipts: Receipts,
    pub losses: Losses,
    pub lag: Lag,
    /// Why the last recording could not begin.
    pub begin_error: Option<String>,
    is_shutting_down: bool,
}

/// Where a host's files and reports go. It is the same for all of its recordings.
pub(super) struct Site {
    pub folder: Folder,
    pub keeper: Keeper,
    pub reporter: Reporter,
    pub clock: Clock,
    pub namer: Namer,
}

impl Site {
    pub fn config(&self) -> &Config {
        self.folder.config()
    }

    /// The path for a new demo of this recorder's.
    pub fn new_path(&mut self, subfolder: Subfolder, label: &str, recorder: &Recorder) -> PathBuf {
        let name = self.namer.next((self.clock)(), label, recorder.header().recording_id());
        self.folder.path().join(subfolder.path_of(&name))
    }

    #[cold]
    pub fn report_late_tick(&self, tick: u64, demo_tick: u64) {
        let message = format_args!("the tick {tick} came late, so its records went on the demo's tick {demo_tick}");
        self.reporter.trouble(Trouble::Input, message);
    }

    #[cold]
    pub fn report_wild_tick(&self, tick: u64) {
        let message = format_args!("the tick {tick} is too far ahead; its records go on the current tick");
        self.reporter.trouble(Trouble::Loss, message);
    }

    fn report(&self, notice: Notice, has_keyframes: bool) {
        let is_in = |subfolder: Subfolder, path: Option<&Path>| {
            path.is_some_and(|path| path.starts_with(self.folder.subfolder(subfolder)))
        };
        match notice {
            Notice::FileFinished(evidence) if is_in(Subfolder::Matches, evidence.path()) => {
                self.reporter.tell(HostEvent::MatchSealed(evidence))
            }
            // Clips and failed match files are reported by their results.
            Notice::FileFinished(_) => {}
            Notice::Failed(error) if Subfolder::ALL.into_iter().any(|subfolder| is_in(subfolder, error.path())) => {}
            // Without any keyframes, that is how the game wants it.
            Notice::NoKeyframe { .. } if !has_keyframes => {}
            Notice::NoKeyframe { .. } | Notice::FileStalled { .. } => self.reporter.notice(Trouble::Recorder, &notice),
            Notice::BadPositions { .. } => self.reporter.notice(Trouble::Input, &notice),
            _ => self.reporter.notice(Trouble::Loss, &notice),
        }
    }
}

impl Service {
    pub fn new(site: Site, runtime: Arc<dyn Runtime>, blocking: bool) -> Self {
        let service = Self {
            site,
            runtime,
            blocking,
            recording: None,
            ended: Vec::new(),
            match_file: MatchFile::default(),
            clips: Clips::default(),
            holds: Holds::default(),
            receipts: Receipts::default(),
            losses: Losses::default(),
            lag: Lag::new(),
            begin_error: None,
            is_shutting_down: false,
        };
        service.catch_up();
        service
    }

    pub fn now(&self) -> Now {
        let recording = self.recording.as_ref();
        Now {
            tick: recording.and_then(|recording| recording.recorder.tick()),
            rate: recording.map_or(TickRate::hz(1), Recording::rate),
            time: self.runtime.now(),
        }
    }

    pub fn begin(&mut self, header: Header) {
        self.end_recording();
        let Site { folder, keeper, reporter, clock, .. } = &self.site;
        let header = if header.server().is_empty() { header.with_server(folder.config().server()) } else { header };
        let (parts, clock) = (Parts::default(), clock.clone());
        let builder = Recorder::builder(header)
            .storage(parts.watch(keeper.storage.clone(), folder.subfolder(Subfolder::Matches)))
            .clock(move || clock())
            .blocking(self.blocking);
        let started = self.runtime.start_recorder(folder.config().apply(builder));
        self.begin_error = started.as_ref().err().map(ToString::to_string);
        match started {
            Ok(recorder) => self.recording = Some(Recording::new(recorder, parts, self.now())),
            Err(error) => reporter.alarm(Trouble::Loss, format_args!("nothing is being recorded: {error}")),
        }
        self.follow_people();
    }

    fn end_recording(&mut self) {
        // What has failed by now can still be saved from the ring.
        self.look_around();
        self.match_file.hurry();
        self.start_match_file();
        self.with_clips(Clips::recording_ends);
        let Some(mut recording) = self.recording.take() else { return };
        recording.repeat_people_at_end(&self.site.reporter);
        if let Some((tick, demo_tick)) = recording.counter.doubtful_tick().zip(recording.recorder.tick()) {
            self.site.report_late_tick(tick, demo_tick);
        }
        self.losses.recording_ended(&recording.recorder.stats());
        self.lag.recording_ended();
        self.match_file.recording_ended();
        self.holds.begin_match();
        self.ended.push(recording.end());
    }

    /// Lends the clips what they need.
    pub fn with_clips(&mut self, act: impl FnOnce(&mut Clips, &mut Tools<'_>)) {
        let now = self.now();
        let mut tools = Tools {
            recording: self.recording.as_mut(),
            ended: &self.ended,
            site: &mut self.site,
            holds: &mut self.holds,
            now,
        };
        act(&mut self.clips, &mut tools);
    }

    /// Acts on what the background work has found. It runs ten times a second.
    pub fn look_around(&mut self) {
        let now = self.now();
        self.take_notices();
        self.watch_room();
        if self.recording.as_mut().is_some_and(|recording| recording.people.forget_silent(now)) {
            self.follow_people();
        }
        self.tend_match_file(now);
        if !self.clips.is_empty() {
            self.with_clips(Clips::tend);
        }
        self.receipts.tend(&self.site.reporter);
        self.tend_holds(now);
        self.site.reporter.flush(Some(now.time));
        // While the host shuts down, its last recording is what the status file should tell of.
        if self.recording.is_some() || !self.is_shutting_down {
            self.tell_heartbeat(now);
        }
    }

    fn take_notices(&mut self) {
        let has_keyframes = self.recording.as_ref().is_some_and(|recording| recording.recorder.stats().keyframes() > 0);
        self.ended.retain_mut(|ended| {
            // Asked first, since a file's notices come before its result.
            let is_closed = ended.is_closed();
            for notice in &mut ended.notices {
                self.site.report(notice, has_keyframes);
            }
            !is_closed || ended.coverage.awaits_any_tick()
        });
        while let Some(notice) = self.recording.as_mut().and_then(|recording| recording.recorder.next_notice()) {
            self.site.report(notice, has_keyframes);
        }
    }

    pub fn tend_holds(&mut self, now: Now) {
        let current = self.recording.as_ref().map(|recording| &recording.coverage);
        let coverages = self.ended.iter().map(|ended| &ended.coverage).chain(current);
        if !self.holds.is_empty() {
            self.holds.tend(&coverages.clone().collect::<Vec<_>>(), &self.site, !self.is_shutting_down, now);
        }
        for coverage in coverages {
            coverage.parts.release(|file| self.site.keeper.close(file));
        }
    }

    /// Has the keeper prune before what has been written could matter to the budget or the floor.
    fn watch_room(&mut self) {
        let Some(recording) = &mut self.recording else { return };
        let written = recording.recorder.stats().written_bytes();
        let step = (self.site.config().mebibytes(Key::BudgetMib) / 32).min(self.site.folder.floor_bytes() / 8);
        if written - recording.swept_at_bytes >= step {
            recording.swept_at_bytes = written;
            self.site.keeper.nudge();
            self.catch_up();
        }
    }

    /// In a simulation, lets the keeper do what it would have had time for.
    pub fn catch_up(&self) {
        if self.blocking {
            self.site.keeper.flush(&*self.runtime, EXIT_WAIT);
        }
    }

    /// Returns whether every thread has ended.
    pub fn shut_down(mut self) -> bool {
        self.is_shutting_down = true;
        let deadline = self.runtime.now() + EXIT_WAIT;
        // Clips that wait for a place among the open files need the recorder.
        self.wait_until(deadline - 2 * EXIT_HOLD_TIME, |service| !service.clips.has_queue());
        self.end_recording();
        self.wait_until(deadline - EXIT_HOLD_TIME, |service| service.clips.is_empty());
        self.with_clips(Clips::call_stand_ins);
        let is_closed = self.wait_until(deadline, |service| {
            service.ended.is_empty()
                && service.clips.is_empty()
                && service.receipts.is_empty()
                && service.holds.is_empty()
                && service.site.keeper.storage.is_idle()
        });
        let Self { site, runtime, mut ended, mut clips, mut holds, mut losses, .. } = self;
        let time_left = || deadline.saturating_sub(runtime.now());
        if !(is_closed && site.keeper.flush(&*runtime, time_left())) {
            let message = "the disk did not answer in time to shut down; open demos will be unfinished";
            site.reporter.alarm(Trouble::Loss, message);
        }
        clips.give_up(&site);
        holds.give_up(&site);
        for ended in &mut ended {
            losses.count(ended.coverage.give_up());
            losses.tell(&mut ended.coverage, &site.reporter);
            // The game's thread must not close a file on a disk that hangs.
            ended.coverage.parts.release(|file| site.keeper.close(file));
        }
        site.keeper.pulse.end(losses.total(&Stats::default()), std::thread::panicking());
        drop(site.keeper);
        let have_ended = runtime.join(time_left());
        site.reporter.flush(None);
        have_ended
    }

    /// Goes on with the host's work until `is_done`, or until `deadline`. Returns whether it is done.
    fn wait_until(&mut self, deadline: Duration, is_done: fn(&Self) -> bool) -> bool {
        while !is_done(self) && self.runtime.now() < deadline {
            if self.clips.await_ticks() {
                self.end_tick();
            }
            self.runtime.wait(&never(), EXIT_POLL);
            self.look_around();
        }
        is_done(self)
    }
}
