//! The resource that systems record through.

use std::{path::PathBuf, time::Duration};

use bevy::{
    platform::{collections::HashMap, time::Instant},
    prelude::*,
};
use serde::Serialize;
use tickreel_recorder::{
    ChannelId, Clip, Error, Evidence, Keyframe, LateNotices, Mark, Notice, Pending, Position, Recorder, RecordingId,
    Refusal,
};

use super::sink::Sink;
use crate::{RecordChannel, ServerTick};

/// How long an exiting app waits for its files, so that a hung disk cannot keep it alive.
pub(crate) const EXIT_WAIT: Duration = Duration::from_secs(10);

/// The running recording, if there is one. While there is none, recording does nothing.
///
/// Any system can record, and its records go on the tick that began last. When the app exits or drops this resource,
/// the recording is finished and its files get up to 10 seconds to be sealed. In a browser nothing waits, and the files are
/// sealed as long as the page stays open.
#[derive(Resource, Default)]
pub struct Recording {
    pub(super) sink: Sink,
    scope: Scope,
    /// The results of the clips and stopped files of a recorder that was given to `start`.
    files: Vec<Pending<Evidence>>,
    /// Finished recordings whose files are still being sealed, with their remaining notices.
    ended: Vec<(LateNotices, Vec<Pending<Evidence>>)>,
    /// Errors that are still to be reported as notices.
    failures: Vec<Error>,
    /// The keyframe that `RecordKeyframe` is filling.
    pub(super) keyframe: Option<Keyframe>,
    /// Whether a plugin records each tick's changes later in the frame, after the game's systems have made them.
    has_late_records: bool,
    /// Whether a tick has begun in this frame, and may still have changes to record.
    is_tick_open: bool,
    /// A change that waits for the end of this tick: `Some(None)` finishes the recording, and `Some(Some(_))` starts
    /// another.
    successor: Option<Option<Recorder>>,
    #[cfg(target_family = "wasm")]
    flusher: tickreel_browser::storage::Flusher,
}

/// The state that belongs to one recording, and is reset for the next.
#[derive(Default)]
struct Scope {
    recording: Option<RecordingId>,
    channels: HashMap<RecordChannel, ChannelId>,
    /// How many fixed ticks have begun.
    fixed_ticks: u64,
    /// The last tick, as the game numbers it.
    tick: Option<u64>,
}

impl Scope {
    /// The scope of the sink's current recording. A game can have its host begin another recording at any time, so
    /// every use checks for that.
    fn of(&mut self, sink: &Sink) -> Option<&mut Self> {
        let recording = Some(sink.recorder()?.header().recording_id());
        if self.recording != recording {
            *self = Self { recording, ..default() };
        }
        Some(self)
    }
}

impl Recording {
    /// Records into `recorder` from now on, and [`finish`](Self::finish)es the previous recorder. If a host is running,
    /// this shuts it down and waits for it.
    pub fn start(&mut self, recorder: Recorder) {
        self.finish();
        self.sink.host.shut_down();
        self.sink.bare = Some(recorder);
    }

    /// Ends the recording that [`start`](Self::start) began, without waiting; see [`Recorder::finish`]. It returns
    /// `None` if there is no such recording, and leaves a host running.
    ///
    /// Registered types and netcode are recorded after a tick's systems have run. With those, call
    /// [`finish_after_tick`](Self::finish_after_tick) from a system, since `finish` would leave the current tick as a
    /// gap.
    pub fn finish(&mut self) -> Option<Pending<Evidence>> {
        let (mut recorder, mut files) = (self.sink.bare.take()?, std::mem::take(&mut self.files));
        if std::mem::take(&mut self.is_tick_open) && self.has_late_records {
            warn!("the last tick's changes are lost; end a recording with finish_after_tick or start_after_tick");
            recorder.note_lost_record(Refusal::EndedEarly);
        }
        let (notices, result) = (recorder.late_notices(), recorder.finish());
        files.push(result.clone());
        self.ended.push((notices, files));
        Some(result)
    }

    /// Does what [`finish`](Self::finish) does once the current tick is recorded in full: before the next tick, or at
    /// the end of the frame. The evidence comes as a [`RecorderNotice`](crate::RecorderNotice).
    pub fn finish_after_tick(&mut self) {
        self.successor = Some(None);
    }

    /// Does what [`start`](Self::start) does once the current tick is recorded in full: before the next tick, or at the
    /// end of the frame.
    pub fn start_after_tick(&mut self, recorder: Recorder) {
        self.successor = Some(Some(recorder));
    }

    /// Declares that a plugin records each tick's changes later in the frame, so that ending a recording before then
    /// notes a gap.
    #[doc(hidden)]
    pub fn expect_late_records(&mut self) {
        self.has_late_records = true;
    }

    /// Whether there is a recording, which is not paused for a replay. Check this before computing a payload that would be
    /// thrown away.
    pub fn is_active(&self) -> bool {
        self.recorder().is_some()
    }

    /// The host, for evidence, clips, map changes, the roster and its console. Leave advancing it and reading its
    /// events to the plugin.
    ///
    /// Without a [`HostPlugin`](crate::HostPlugin) this is a host that is off, so the same systems run either way.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tickreel::{host::Offence, prelude::*};
    /// fn moderate(mut recording: ResMut<Recording>) {
    ///     let clip = recording.host_mut().save_evidence(Offence::ban("ban-4711").with_subject("account-7"));
    ///     let reply: Option<String> = recording.host_mut().console("replay status");
    /// }
    /// ```
    #[cfg(all(feature = "host", not(target_family = "wasm")))]
    pub fn host_mut(&mut self) -> &mut tickreel_host::Host {
        &mut self.sink.host
    }

    /// Records a payload.
    pub fn record(&mut self, channel: RecordChannel, payload: impl AsRef<[u8]>) {
        if let Some((id, recorder)) = self.channel_id(channel).zip(self.recorder_mut()) {
            recorder.record(id, payload);
        }
    }

    /// Records a value as MessagePack with field names.
    pub fn record_value<T: Serialize + ?Sized>(&mut self, channel: RecordChannel, value: &T) {
        if let Some((id, recorder)) = self.channel_id(channel).zip(self.recorder_mut()) {
            recorder.record_value(id, value);
        }
    }

    /// Records where everyone is, as [`Recorder::record_positions`] does. A game whose entities have a `Transform` can
    /// leave this to [`PositionsPlugin`](crate::PositionsPlugin).
    pub fn record_positions<'a>(&mut self, channel: RecordChannel, positions: impl IntoIterator<Item = Position<'a>>) {
        if let Some((id, recorder)) = self.channel_id(channel).zip(self.recorder_mut()) {
            recorder.record_positions(id, positions);
        }
    }

    /// Marks the current tick.
    pub fn mark(&mut self, mark: &Mark) {
        if let Some(recorder) = self.recorder_mut() {
            recorder.mark(mark);
        }
    }

    /// Saves a clip as [`Recorder::save_clip`] does, and makes an exiting app wait for it. It returns `None` if there
    /// is no recording or the clip is refused. With a host, which names its own files, ask the host for clips instead.
    ///
    /// The evidence, or what went wrong, also comes as a [`RecorderNotice`](crate::RecorderNotice).
    pub fn save_clip(&mut self, path: impl Into<PathBuf>, clip: Clip) -> Option<Pending<Evidence>> {
        let saved = self.bare_recorder("save_clip")?.save_clip(path, clip);
        let file = saved.map_err(|error| self.failures.push(error)).ok()?;
        Some(self.watch(file))
    }

    /// Seals the match file as [`Recorder::stop_file`] does, and makes an exiting app wait for it. It does not stop a
    /// host's file.
    pub fn stop_file(&mut self) -> Option<Pending<Evidence>> {
        let file = self.bare_recorder("stop_file")?.stop_file()?;
        Some(self.watch(file))
    }

    /// Whether a keyframe will be due within `ticks` ticks, for netcode that must prepare one beforehand.
    ///
    /// A keyframe can still be due without warning, as on a map change or after a gap.
    #[doc(hidden)]
    pub fn is_keyframe_due_within(&self, ticks: u64) -> bool {
        let is_current = self.recorder().map(|recorder| recorder.header().recording_id()) == self.scope.recording;
        let tick = self.scope.tick.filter(|_| is_current).unwrap_or(0);
        self.sink.is_keyframe_due(tick.saturating_add(ticks))
    }

    /// The recording's id and its current tick, or `None` if nothing is being recorded. Send it to clients with that tick's
    /// state, so that their own recordings can be shown beside this one.
    ///
    /// The tick is the demo's, which is not the game's once the game's counter has restarted.
    pub fn server_tick(&self) -> Option<ServerTick> {
        let recorder = self.recorder()?;
        Some(ServerTick { recording: recorder.header().recording_id(), tick: recorder.tick()? })
    }

    /// The recorder, for its header, tick and stats.
    pub fn recorder(&self) -> Option<&Recorder> {
        self.sink.recorder()
    }

    /// The recorder, for its other methods. Leave advancing it and reading its notices to the plugin. Save clips and
    /// stop files through this resource, or an exiting app will not wait for them.
    pub fn recorder_mut(&mut self) -> Option<&mut Recorder> {
        self.sink.recorder_mut()
    }

    /// The recorder that was given to `start`. If a host is recording instead, this warns, so that a game that has
    /// moved to a host does not lose a clip silently.
    fn bare_recorder(&mut self, call: &str) -> Option<&mut Recorder> {
        if self.sink.bare.is_none() && self.is_active() {
            warn!("Recording::{call} does nothing while a host keeps the files; use Recording::host_mut");
        }
        self.sink.bare.as_mut()
    }

    /// Remembers a file's result, so that an exiting app waits for it.
    fn watch(&mut self, file: Pending<Evidence>) -> Pending<Evidence> {
        self.files.retain(|file| file.result().is_none());
        self.files.push(file.clone());
        file
    }

    pub(super) fn channel_id(&mut self, channel: RecordChannel) -> Option<ChannelId> {
        let channels = &mut self.scope.of(&self.sink)?.channels;
        let declare =
            || self.sink.channel(channel).map_err(|error| self.failures.push(error)).unwrap_or(ChannelId::INVALID);
        Some(*channels.entry(channel).or_insert_with(declare))
    }

    pub(crate) fn put_part(&mut self, channel: RecordChannel, state: impl AsRef<[u8]>) {
        if let Some((id, keyframe)) = self.channel_id(channel).zip(self.keyframe.as_mut()) {
            keyframe.put(id, state);
        }
    }

    #[cfg(feature = "determinism")]
    pub(crate) fn recorder_and_keyframe(&mut self) -> Option<(&mut Recorder, &mut Keyframe)> {
        self.sink.recorder_mut().zip(self.keyframe.as_mut())
    }

    pub(super) fn advance(&mut self, tick: u64) {
        self.sink.advance(tick, self.keyframe.take());
        self.is_tick_open = true;
        if let Some(scope) = self.scope.of(&self.sink) {
            scope.tick = Some(tick);
        }
    }

    pub(super) fn is_ending(&self) -> bool {
        self.successor.is_some()
    }

    /// Ends the current tick, and finishes or switches the recording if that was waiting for it.
    pub(super) fn close_tick(&mut self) {
        self.is_tick_open = false;
        match self.successor.take() {
            Some(Some(recorder)) => self.start(recorder),
            Some(None) => _ = self.finish(),
            None => {}
        }
    }

    pub(super) fn next_fixed_tick(&mut self) -> u64 {
        self.scope.of(&self.sink).map_or(0, |scope| {
            scope.fixed_ticks += 1;
            scope.fixed_ticks - 1
        })
    }

    /// Has the open chunk stored if the game has paused or its page has been hidden, since the tab may be closed next.
    #[cfg(target_family = "wasm")]
    pub(super) fn flush_if_idle(&mut self) {
        if let Some(recorder) = &mut self.sink.bare {
            self.flusher.tend(recorder);
        }
    }

    /// Takes and logs the next notice.
    pub(super) fn next_notice(&mut self) -> Option<Notice> {
        let mut notice = self.failures.pop().map(Notice::Failed);
        self.ended.retain_mut(|(notices, files)| {
            // Check this before reading the notices. A file's notices come before its result, so none can then be
            // missed.
            let sealing = files.iter().any(|file| file.result().is_none());
            notice = notice.take().or_else(|| notices.next());
            sealing || notice.is_some()
        });
        let notice = notice.or_else(|| self.sink.bare.as_mut()?.next_notice())?;
        if notice.is_trouble() {
            warn!("{notice}");
        } else {
            info!("{notice}");
        }
        Some(notice)
    }

    pub(super) fn finish_and_wait(&mut self) {
        self.finish();
        self.sink.host.shut_down();
        // A page cannot wait, and need not: its timer goes on sealing the files after the app has ended.
        if cfg!(target_family = "wasm") {
            return;
        }
        let start = Instant::now();
        for (_, files) in &mut self.ended {
            for file in files.drain(..) {
                if file.wait_timeout(EXIT_WAIT.saturating_sub(start.elapsed())).is_none() {
                    warn!("a demo was not sealed within {EXIT_WAIT:?}; it will open as unfinished");
                }
            }
        }
    }
}

impl Drop for Recording {
    // This covers a panic, and an exit that is requested after the plugin's last system.
    fn drop(&mut self) {
        self.finish_and_wait();
        while self.next_notice().is_some() {}
    }
}
