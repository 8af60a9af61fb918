//! The resource that systems record through.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use bevy::{platform::collections::HashMap, prelude::*};
use serde::Serialize;
use tickreel_recorder::{ChannelId, Clip, Error, Evidence, Keyframe, LateNotices, Mark, Notice, Pending, Recorder};

use crate::RecordChannel;

/// How long an exiting app waits for its files, so that a hung disk cannot keep it alive.
const EXIT_WAIT: Duration = Duration::from_secs(10);

/// The running recording, if there is one. While there is none, recording does nothing.
///
/// Any system can record, and its records go on the tick that began last. When the app exits or drops this resource,
/// the recording is finished and its files get up to 10 seconds to be sealed.
#[derive(Resource, Default)]
pub struct Recording {
    live: Option<Live>,
    /// Recordings whose files are still being sealed.
    ended: Vec<(LateNotices, Vec<Pending<Evidence>>)>,
    failures: Vec<Error>,
    pub(super) keyframe: Option<Keyframe>,
}

struct Live {
    recorder: Recorder,
    channels: HashMap<RecordChannel, ChannelId>,
    /// Clips and stopped files.
    files: Vec<Pending<Evidence>>,
    fixed_ticks: u64,
}

impl Live {
    fn watch(&mut self, file: Pending<Evidence>) -> Pending<Evidence> {
        self.files.retain(|file| file.get().is_none());
        self.files.push(file.clone());
        file
    }
}

impl Recording {
    /// Records into `recorder` from now on, and finishes the one before it.
    pub fn start(&mut self, recorder: Recorder) {
        self.finish();
        self.live = Some(Live { recorder, channels: HashMap::new(), files: Vec::new(), fixed_ticks: 0 });
    }

    /// Ends the recording without waiting; see [`Recorder::finish`]. `None` if there is none.
    pub fn finish(&mut self) -> Option<Pending<Evidence>> {
        let Live { recorder, mut files, .. } = self.live.take()?;
        let (notices, result) = (recorder.late_notices(), recorder.finish());
        files.push(result.clone());
        self.ended.push((notices, files));
        Some(result)
    }

    /// Whether there is a recording. Check it before working out a payload that nobody would keep.
    pub fn is_active(&self) -> bool {
        self.live.is_some()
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

    /// Marks the current tick.
    pub fn mark(&mut self, mark: &Mark) {
        if let Some(recorder) = self.recorder_mut() {
            recorder.mark(mark);
        }
    }

    /// Saves a clip as [`Recorder::save_clip`] does, and has an exiting app wait for it. `None` if there is no
    /// recording or the clip is refused.
    ///
    /// The evidence, or what went wrong, also comes as a [`RecorderNotice`](crate::RecorderNotice).
    pub fn save_clip(&mut self, path: impl Into<PathBuf>, clip: Clip) -> Option<Pending<Evidence>> {
        let live = self.live.as_mut()?;
        let pending = live.recorder.save_clip(path, clip).map_err(|error| self.failures.push(error)).ok()?;
        Some(live.watch(pending))
    }

    /// Seals the match file as [`Recorder::stop_file`] does, and has an exiting app wait for it.
    pub fn stop_file(&mut self) -> Option<Pending<Evidence>> {
        let live = self.live.as_mut()?;
        live.recorder.stop_file().map(|file| live.watch(file))
    }

    /// The recorder, for its header, tick and stats.
    pub fn recorder(&self) -> Option<&Recorder> {
        self.live.as_ref().map(|live| &live.recorder)
    }

    /// The recorder, for all else that it can do. Leave advancing it and its notices to the plugin, and save
    /// clips and stop files through this resource, or an exiting app will not wait for them.
    pub fn recorder_mut(&mut self) -> Option<&mut Recorder> {
        self.live.as_mut().map(|live| &mut live.recorder)
    }

    pub(super) fn channel_id(&mut self, channel: RecordChannel) -> Option<ChannelId> {
        let Live { recorder, channels, .. } = self.live.as_mut()?;
        let declare =
            || recorder.channel(channel).map_err(|error| self.failures.push(error)).unwrap_or(ChannelId::INVALID);
        Some(*channels.entry(channel).or_insert_with(declare))
    }

    pub(super) fn next_fixed_tick(&mut self) -> u64 {
        self.live.as_mut().map_or(0, |live| {
            live.fixed_ticks += 1;
            live.fixed_ticks - 1
        })
    }

    /// Takes and logs the next notice.
    pub(super) fn next_notice(&mut self) -> Option<Notice> {
        let mut notice = self.failures.pop().map(Notice::Failed);
        self.ended.retain_mut(|(notices, files)| {
            // Asked first, since a file's notices come before its result.
            let sealing = files.iter().any(|file| file.get().is_none());
            notice = notice.take().or_else(|| notices.next());
            sealing || notice.is_some()
        });
        let notice = notice.or_else(|| self.recorder_mut()?.next_notice())?;
        if notice.is_trouble() {
            warn!("{notice}");
        } else {
            info!("{notice}");
        }
        Some(notice)
    }

    pub(super) fn finish_and_wait(&mut self) {
        self.finish();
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
    // Catches an exit that is asked for after the plugin's last system, and a panic.
    fn drop(&mut self) {
        self.finish_and_wait();
        while self.next_notice().is_some() {}
    }
}
