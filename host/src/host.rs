//! The service as the game sees it.

mod builder;
mod clips;
mod console;
mod match_file;
mod people;
mod status;
mod ticks;

use std::{
    fmt,
    path::PathBuf,
    sync::Arc,
    thread,
    time::{Duration, Instant, SystemTime},
};

use serde::Serialize;
use tickreel_recorder::{
    ChannelId, ChannelSpec, Evidence, Header, LateNotices, Mark, Notice, Pending, Recorder, Threads,
};

pub use self::builder::HostBuilder;
pub(crate) use self::ticks::TICK_MAX;
use self::{clips::Clips, match_file::MatchFile, people::People, ticks::Ticks};
use crate::{
    Config, Folder, HostEvent, Trouble,
    config::Key,
    event::Reporter,
    keeper::Keeper,
    names::{Namer, Subfolder},
};

/// How long shutting down waits, so that a hung disk cannot keep a server alive.
const EXIT_WAIT: Duration = Duration::from_secs(10);

type Clock = Arc<dyn Fn() -> SystemTime + Send + Sync>;

/// Records a server for as long as it runs. See the [crate's example](crate).
///
/// Call [`begin`](Self::begin) once, [`advance`](Self::advance) at the top of each tick, and [`tend`](Self::tend) now
/// and then while the server does not tick. Dropping it [shuts it down](Self::shut_down).
///
/// With `enabled = false` it has no thread, touches no file, and each call returns at once.
pub struct Host {
    /// `None` if it is off, or has been shut down.
    service: Option<Box<Service>>,
    reporter: Option<Reporter>,
}

struct Service {
    folder: Folder,
    keeper: Keeper,
    /// The keeper's thread, and those of every recording so far.
    threads: Threads,
    reporter: Reporter,
    clock: Clock,
    blocking: bool,
    namer: Namer,
    recorder: Option<Recorder>,
    /// Recordings that have ended, and the files of this one that have been stopped, until they are sealed.
    ended: Vec<LateNotices>,
    sealing: Vec<Pending<Evidence>>,
    ticks: Ticks,
    match_file: MatchFile,
    clips: Clips,
    people: People,
    /// What had been written when the keeper was last nudged.
    swept_at_bytes: u64,
}

impl Host {
    /// Starts looking after the folder. Nothing is recorded until [`begin`](Self::begin).
    pub fn start(config: Config) -> Self {
        Self::builder(config).start()
    }

    /// Begins to set up a host for a test or a simulation.
    pub fn builder(config: Config) -> HostBuilder {
        HostBuilder::new(config)
    }

    /// Begins a recording. One can last as long as the server: see [`change_map`](Self::change_map).
    ///
    /// The header's players count as being on the server until they [`leave`](Self::leave). The host records the roster,
    /// with them in it, from the first [`join`](Self::join) or `leave` on.
    ///
    /// Calling it again seals the files of the one before and empties the ring and the roster. Channels must then be
    /// declared again. A header that names no server gets the setting `server`.
    pub fn begin(&mut self, header: Header) {
        if let Some(service) = &mut self.service {
            service.begin(header);
        }
    }

    /// Whether there is a recording. Check it before working out a payload that nobody would keep.
    #[inline]
    pub fn is_recording(&self) -> bool {
        self.recorder().is_some()
    }

    /// Declares a channel of the current recording. What is recorded on one that could not be declared is noted as
    /// lost.
    pub fn channel(&mut self, spec: impl Into<ChannelSpec>) -> ChannelId {
        self.service.as_mut().map_or(ChannelId::INVALID, |service| service.channel(spec.into()))
    }

    /// Records a payload on the current tick.
    #[inline]
    pub fn record(&mut self, channel: ChannelId, payload: impl AsRef<[u8]>) {
        if let Some(recorder) = self.recorder_mut() {
            recorder.record(channel, payload);
        }
    }

    /// Records a value as MessagePack with field names.
    pub fn record_value<T: Serialize + ?Sized>(&mut self, channel: ChannelId, value: &T) {
        if let Some(recorder) = self.recorder_mut() {
            recorder.record_value(channel, value);
        }
    }

    /// Marks the current tick.
    pub fn mark(&mut self, mark: &Mark) {
        if let Some(recorder) = self.recorder_mut() {
            recorder.mark(mark);
        }
    }

    /// The recorder, for its header, tick and stats.
    #[inline]
    pub fn recorder(&self) -> Option<&Recorder> {
        self.service.as_ref()?.recorder.as_ref()
    }

    /// The recorder, for what the host does not offer, such as a receipt. Leave its ticks, its match file and its
    /// notices to the host.
    #[inline]
    pub fn recorder_mut(&mut self) -> Option<&mut Recorder> {
        self.service.as_mut()?.recorder.as_mut()
    }

    /// The next thing that happened, also after shutting down. A game need not take them: the last 4,096 are kept.
    pub fn next_event(&mut self) -> Option<HostEvent> {
        self.reporter.as_ref()?.next_event()
    }

    /// Seals every file, cutting post-rolls short, and waits for up to 10 seconds until they are in the ledger and
    /// every clip has its result. From then on the host is off.
    ///
    /// Every thread of the host and its recorders has ended when this returns, unless a hung disk holds it.
    pub fn shut_down(&mut self) {
        if let Some(service) = self.service.take() {
            service.shut_down();
        }
    }

    /// The setting `enabled`, which shutting down does not change.
    pub(crate) fn is_enabled(&self) -> bool {
        self.reporter.is_some()
    }

    pub(crate) fn config(&self) -> Option<&Config> {
        self.service.as_deref().map(Service::config)
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.shut_down();
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host").field("recorder", &self.recorder()).finish_non_exhaustive()
    }
}

impl Service {
    fn config(&self) -> &Config {
        self.folder.config()
    }

    fn begin(&mut self, header: Header) {
        self.end_recording();
        let header = if header.server().is_empty() { header.with_server(self.config().server()) } else { header };
        (self.ticks, self.people) = (Ticks::new(header.tick_rate()), People::new(&header));
        let clock = self.clock.clone();
        let builder = Recorder::builder(header).storage(self.keeper.storage.clone()).clock(move || clock());
        let started = self.config().apply(builder.blocking(self.blocking).threads(self.threads.clone())).start();
        let failed = |error| self.reporter.alarm(Trouble::Loss, format_args!("nothing is being recorded: {error}"));
        (self.recorder, self.swept_at_bytes) = (started.map_err(failed).ok(), 0);
        self.match_file.recording_began();
    }

    fn end_recording(&mut self) {
        self.start_waiting_clips();
        let Some(recorder) = self.recorder.take() else { return };
        self.ended.push(recorder.late_notices());
        self.sealing.push(recorder.finish());
        self.match_file.recording_ended();
        self.clips.recording_ended();
    }

    fn channel(&mut self, spec: ChannelSpec) -> ChannelId {
        let declared = self.recorder.as_mut().map(|recorder| recorder.channel(spec));
        declared
            .and_then(|id| id.map_err(|error| self.reporter.trouble(Trouble::Loss, error)).ok())
            .unwrap_or(ChannelId::INVALID)
    }

    /// The path for a new demo of the current recording.
    fn new_path(&mut self, subfolder: Subfolder, label: &str) -> Option<PathBuf> {
        let id = self.recorder.as_ref()?.header().recording_id();
        Some(self.folder.subfolder(subfolder).join(self.namer.next((self.clock)(), label, id)))
    }

    /// Acts on what the other threads have found. It runs ten times a second.
    fn look_around(&mut self) {
        // Asked first, since a file's notices come before its result.
        let all_sealed = self.sealing.iter().all(|file| file.result().is_some()) && self.clips.is_empty();
        self.sealing.retain(|file| file.result().is_none());
        while let Some(notice) =
            self.ended.iter_mut().find_map(Iterator::next).or_else(|| self.recorder.as_mut()?.next_notice())
        {
            self.take_notice(notice);
        }
        if all_sealed {
            self.ended.clear();
        }
        self.watch_room();
        self.tend_match_file();
        self.tend_clips();
        self.reporter.flush(Some(Instant::now()));
    }

    fn take_notice(&mut self, notice: Notice) {
        let is_on = |subfolder: Subfolder, path: Option<&std::path::Path>| {
            path.is_some_and(|path| path.starts_with(self.folder.subfolder(subfolder)))
        };
        match notice {
            Notice::FileFinished(evidence) if is_on(Subfolder::Matches, evidence.path()) => {
                self.reporter.tell(HostEvent::MatchSealed(evidence))
            }
            Notice::Failed(error) if is_on(Subfolder::Matches, error.path()) => self.match_file_failed(&error),
            // A clip tells of itself.
            Notice::FileFinished(_) => {}
            Notice::Failed(error)
                if is_on(Subfolder::Clips, error.path()) || is_on(Subfolder::Evidence, error.path()) => {}
            // Without any keyframes, that is how the game wants it.
            Notice::NoKeyframe { .. }
                if self.recorder.as_ref().is_none_or(|recorder| recorder.stats().keyframes() == 0) => {}
            Notice::NoKeyframe { .. } | Notice::FileStalled { .. } => self.reporter.trouble(Trouble::Recorder, notice),
            _ => self.reporter.trouble(Trouble::Loss, notice),
        }
    }

    /// Has the keeper prune before what has been written could matter to the budget or the floor.
    fn watch_room(&mut self) {
        let written = self.recorder.as_ref().map_or(0, |recorder| recorder.stats().written_bytes());
        let step = (self.config().mebibytes(Key::BudgetMib) / 32).min(self.folder.floor_bytes() / 8);
        if written.saturating_sub(self.swept_at_bytes) >= step {
            self.swept_at_bytes = written;
            self.keeper.nudge();
            self.catch_up();
        }
    }

    /// In a simulation, lets the keeper do what it would have had time for.
    fn catch_up(&self) {
        if self.blocking {
            self.keeper.flush(Instant::now() + EXIT_WAIT);
        }
    }

    fn shut_down(mut self) {
        let deadline = Instant::now() + EXIT_WAIT;
        let wait_until = |service: &mut Self, done: fn(&Self) -> bool| {
            while !done(service) && Instant::now() < deadline {
                if service.clips.await_ticks() {
                    service.end_tick();
                }
                thread::sleep(Duration::from_millis(2));
                service.look_around();
            }
        };
        // Clips that wait for a place among the open files need the recorder.
        wait_until(&mut self, |service| !service.clips.has_queue());
        self.end_recording();
        let is_closed =
            |service: &Self| service.ended.is_empty() && service.clips.is_empty() && service.keeper.storage.is_idle();
        wait_until(&mut self, is_closed);
        if !(is_closed(&self) && self.keeper.flush(deadline)) {
            let message = "the disk did not answer in time to shut down; open demos will be unfinished";
            self.reporter.alarm(Trouble::Loss, message);
        }
        self.give_up_clips();
        drop(self.keeper);
        self.threads.join_until(deadline);
        self.reporter.flush(None);
    }
}
