//! Starting and ending files, and receipts. These only leave commands for the encoder.

use std::{
    path::PathBuf,
    sync::{Arc, atomic::Ordering::SeqCst},
    thread,
    time::Duration,
};

use tickreel_format::{Evidence, SealReason};

use crate::{
    Clip, Error, ErrorKind, Pending, Recorder,
    batch::{Command, OpenFile},
    memory_clip::MemoryClip,
    pending::pending,
    shared::OpenFileGuard,
};

/// How long a panicking game waits for its demo to be sealed.
const PANIC_WAIT: Duration = Duration::from_secs(2);

impl Recorder {
    /// How many files can be open at once. Each has a thread and a queue, which a hung disk never gives back.
    #[doc(hidden)]
    pub const OPEN_FILES_MAX: usize = 32;

    /// Saves the ticks around now from the ring into a new file. Clips may overlap each other and the match file.
    ///
    /// The clip is sealed once the recorder has advanced past its last tick, or is finished. The evidence comes when
    /// the clip is synced. Trouble with the file, such as a name in use, comes as the result and as a notice.
    ///
    /// This call fails only before the first tick, and when 32 files are being written.
    pub fn save_clip(&mut self, path: impl Into<PathBuf>, clip: Clip) -> Result<Pending<Evidence>, Error> {
        let now = self.tick().ok_or_else(|| Error::invalid("there is nothing to clip before the first tick"))?;
        let rate = self.header().tick_rate();
        let end = now.saturating_add(rate.ticks_in(clip.after));
        let pending = self.open_file(path.into(), now.saturating_sub(rate.ticks_in(clip.before)), Some(end))?;
        self.cut_after(end);
        Ok(pending)
    }

    /// Gives the last `time` through the current tick as a sealed demo in memory, for a killcam or an instant replay.
    /// It is widened back to a keyframe, as far as the ring reaches, and no disk is touched.
    ///
    /// The result comes once the recorder has advanced past this tick, or is finished. The demo holds every audience,
    /// so redact it before it goes to a player. This call fails only before the first tick, and the result is an error
    /// if the ring is off.
    pub fn clip_in_memory(&mut self, time: Duration) -> Result<Pending<Arc<Vec<u8>>>, Error> {
        let now = self.tick().ok_or_else(|| Error::invalid("there is nothing to clip before the first tick"))?;
        let from_tick = now.saturating_sub(self.header().tick_rate().ticks_in(time));
        let (result, pending) = pending(&self.shared.mode);
        self.batch.commands.push(Command::ClipInMemory(MemoryClip { from_tick, last_tick: now, result }));
        self.cut_after(now);
        Ok(pending)
    }

    /// Cuts the post-roll of every clip short, so that they end with the current tick.
    pub fn end_clips(&mut self) {
        self.batch.commands.push(Command::EndClips(self.tick));
        self.cut_after(self.tick);
    }

    /// Gives evidence for the match through the current tick, to file at once with a ban. It needs no disk, and later
    /// verifies against the match file, whether that was sealed or crashed.
    ///
    /// The evidence comes once the recorder has advanced past this tick, or is finished, and has no final hash or path.
    /// It starts where the match file's current part does or, without a match file, where the recording does. It does
    /// not say that those ticks have reached the disk: for that, save a clip.
    ///
    /// This call fails only before the first tick.
    pub fn receipt(&mut self) -> Result<Pending<Evidence>, Error> {
        let now = self
            .tick()
            .ok_or_else(|| Error::invalid("there is nothing to give a receipt for before the first tick"))?;
        let (result, pending) = pending(&self.shared.mode);
        self.batch.commands.push(Command::Receipt(now, result));
        self.cut_after(now);
        Ok(pending)
    }

    /// Starts a match file in mid-recording, from the ring's latest keyframe. Trouble with the file comes as a notice.
    ///
    /// If that keyframe is from before [`stop_file`](Self::stop_file) and needs a dictionary, the file starts after the
    /// stopped one instead, so that it holds no hidden state of that match.
    ///
    /// This call fails only when there is a match file already, and when 32 files are being written.
    pub fn start_file(&mut self, path: impl Into<PathBuf>) -> Result<(), Error> {
        self.start_file_at(path, self.tick)
    }

    /// Starts a match file as [`start_file`](Self::start_file) does, but from the last keyframe at or before the demo's
    /// `tick`, as far as the ring reaches. After a file has failed, this lets the next file cover the ticks that were
    /// missed.
    pub fn start_file_at(&mut self, path: impl Into<PathBuf>, tick: u64) -> Result<(), Error> {
        if self.has_file() {
            return Err(Error::invalid("a match file is already being written; stop it first"));
        }
        // A match whose earlier part failed counts as ended, but its latest part may still be written. Stop that part,
        // so that it does not go on beside the new file.
        self.interrupt_file();
        self.match_file = Some(self.open_file(path.into(), tick, None)?);
        Ok(())
    }

    /// Whether a match file is being written: it was started, and has neither been stopped nor failed.
    pub fn has_file(&self) -> bool {
        self.match_file.as_ref().is_some_and(|file| !file.is_done())
    }

    /// Seals the match file after the current tick, while the ring goes on. `None` if there is no match file.
    ///
    /// The result is the evidence for the file's last part, once all its parts are synced, or the first error that any
    /// of them had.
    ///
    /// Unless the file has failed, this ends a match: until the next file starts, each large keyframe is stored whole,
    /// so that the next match does not depend on a keyframe of this one.
    pub fn stop_file(&mut self) -> Option<Pending<Evidence>> {
        if self.has_file() {
            self.end_match();
        }
        self.interrupt_file()
    }

    /// Says that a match is over after the current tick, whether or not it has a file.
    #[doc(hidden)]
    pub fn end_match(&mut self) {
        let Some(tick) = self.tick() else { return };
        self.batch.commands.push(Command::EndMatch(tick));
        self.cut_after(tick);
        self.end_dictionary();
        // The next file cannot start on the last keyframe, so it needs another.
        if self.has_large_keyframe {
            self.request_keyframe();
        }
    }

    /// Does as [`stop_file`](Self::stop_file), for a match that goes on in a later file.
    #[doc(hidden)]
    pub fn interrupt_file(&mut self) -> Option<Pending<Evidence>> {
        let file = self.match_file.take()?;
        self.batch.commands.push(Command::Stop(self.tick));
        self.cut_after(self.tick);
        Some(file)
    }

    /// Ends the recording and seals every file, cutting clips' post-roll short. Wait for each clip as well.
    ///
    /// The result is the evidence for the match file's last part, once all its parts are synced, or the first error
    /// that any of them had. Without a match file it is evidence for the whole chain, with no final hash or path.
    ///
    /// Waiting for the result also joins every thread of the recorder, so that a library can then be unloaded. Threads
    /// that make no progress for two seconds are taken to be held by a hung disk and are left running; waiting again
    /// tries again.
    #[must_use = "wait for it before the process exits, or the demo may be left unsealed"]
    pub fn finish(mut self) -> Pending<Evidence> {
        self.end(SealReason::Finished).joining(self.shared.mode.threads().cloned())
    }

    fn end(&mut self, reason: SealReason) -> Pending<Evidence> {
        self.finished = true;
        if !self.batch.entries.rows.is_empty() || self.batch.refused.is_some() {
            self.begin_at_zero();
        }
        let (resolver, result) = match self.match_file.take() {
            Some(file) => (None, file),
            None => {
                let (resolver, result) = pending(&self.shared.mode);
                (Some(resolver), result)
            }
        };
        while let Some(notice) = self.notices.pop() {
            self.shared.notify(notice);
        }
        self.batch.commands.push(Command::Finish(reason, resolver));
        self.close_chunk(None);
        result
    }

    fn open_file(&mut self, path: PathBuf, from_tick: u64, clip_end: Option<u64>) -> Result<Pending<Evidence>, Error> {
        if self.shared.counters.open_files.load(SeqCst) >= Self::OPEN_FILES_MAX {
            let error =
                Error::new(ErrorKind::Busy, format!("{} files are already being written", Self::OPEN_FILES_MAX));
            return Err(error.in_file(&path));
        }
        let (result, pending) = pending(&self.shared.mode);
        let open_guard = OpenFileGuard::new(&self.shared);
        self.batch.commands.push(Command::Open(OpenFile { path, from_tick, clip_end, result, open_guard }));
        self.cut_after(self.tick);
        Ok(pending)
    }

    /// Makes a chunk end with `tick`, since files can start and end only between chunks.
    fn cut_after(&mut self, tick: u64) {
        self.cuts.push(tick);
        self.chunk_end = self.chunk_end.min(tick);
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        if !self.finished {
            let result = self.end(SealReason::Dropped);
            // The match is over anyway, and its last second is the one that explains the panic.
            if thread::panicking() {
                result.wait_timeout(PANIC_WAIT);
            }
        }
    }
}
