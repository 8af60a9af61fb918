//! Starts and stops match files as the [state machine](super::match_file) says, and reports the ticks that none got.

use tickreel_recorder::{Error, Recorder};

use super::{
    Host, Service,
    coverage::{Coverage, Position},
    match_file::{DiskOrder, Start},
    time::Now,
};
use crate::{HostEvent, Trouble, config::Key, keeper::Job, names::Subfolder};

impl Host {
    /// Says that the next tick is on another map, or begins another match on the same one.
    ///
    /// The match file is sealed after the current tick, and the next starts on a reset keyframe. The ring, the
    /// channels and the roster carry on, so a clip can reach back across the change. The name is cut to 1,024 bytes.
    ///
    /// If the disk is so far behind that no further file can be opened, the new map goes into the same file.
    pub fn change_map(&mut self, map: &str) {
        if let Some(service) = &mut self.service {
            service.change_map(map);
        }
    }
}

impl Service {
    fn change_map(&mut self, map: &str) {
        let Some(recording) = &mut self.recording else { return };
        recording.leave_map(&self.site.reporter);
        recording.people.set_map(map);
        recording.has_new_map = true;
        recording.recorder.request_reset();
        if !self.match_file.is_open() {
            return self.holds.begin_match();
        }
        let open_files = recording.recorder.stats().open_files();
        if open_files >= Recorder::OPEN_FILES_MAX {
            let message = format_args!("{open_files} files wait for the disk, so the next map goes into the same file");
            return self.site.reporter.trouble(Trouble::Recorder, message);
        }
        self.end_match();
        self.match_file.want(None);
    }

    /// Starts or stops the file, after a change in whether anyone is there.
    pub(super) fn follow_people(&mut self) {
        let Some(recording) = &mut self.recording else { return };
        let config = self.site.config();
        if !config.flag(Key::RecordMatches) || (recording.people.is_empty() && !config.flag(Key::RecordEmpty)) {
            if self.match_file.is_wanted() {
                self.end_match();
            }
            return;
        }
        // A file starts on this tick, to have the join that it starts for. But after a map change it waits for the new
        // map's first keyframe, which has the roster.
        let tick = recording.recorder.tick().filter(|_| !recording.has_new_map);
        if let Some(tick) = tick {
            recording.coverage.owe_from(tick);
        }
        self.match_file.want(tick);
        self.start_match_file();
    }

    /// No file is wanted after the current tick.
    fn end_match(&mut self) {
        if let Some(recording) = self.recording.as_mut().filter(|_| self.match_file.is_open()) {
            recording.repeat_people_at_end(&self.site.reporter);
        }
        self.stop_match_file();
        self.match_file.unwant();
        self.holds.begin_match();
        if let Some(recording) = &mut self.recording {
            recording.recorder.end_match();
            recording.coverage.owe_no_more(recording.recorder.tick());
        }
    }

    /// Starts a file that waits for a new map's first tick on the current one, if that has records which no file has.
    pub(super) fn start_match_file_for_early_records(&mut self) {
        let Some(recording) = self.recording.as_ref().filter(|_| self.match_file.awaits_tick()) else { return };
        let tick = recording.recorder.tick().filter(|tick| !recording.coverage.has_file_ending_on(Some(*tick)));
        if let Some(tick) = tick.filter(|_| recording.recorder.stats().records() > recording.repeatable_records) {
            self.start_match_file_on(tick);
        }
    }

    /// Starts the file that has waited for a tick to begin.
    #[cold]
    pub(super) fn start_match_file_on(&mut self, tick: u64) {
        if let Some(recording) = self.recording.as_mut().filter(|_| self.match_file.is_wanted()) {
            recording.coverage.owe_from(tick);
            self.match_file.want(Some(tick));
        }
        self.start_match_file();
    }

    pub(super) fn start_match_file(&mut self) {
        let (Some(recording), Some(start)) = (&mut self.recording, self.match_file.start()) else { return };
        let Some(tick) = recording.recorder.tick() else { return };
        let is_wanted = self.match_file.is_wanted();
        let from_tick = match start {
            Start::At(from_tick) => Some(from_tick),
            Start::CatchUp => recording.coverage.first_unwritten_tick(),
            Start::Present => None,
        };
        let Some(from_tick) = from_tick.or(is_wanted.then_some(tick)) else { return self.match_file.cancel() };
        // The file stays due, and takes the ticks in between from the ring once there is a place for it.
        if recording.recorder.stats().open_files() >= Recorder::OPEN_FILES_MAX {
            return;
        }
        let path = self.site.new_path(Subfolder::Matches, recording.people.map(), &recording.recorder);
        if recording.recorder.start_file_at(&path, from_tick).is_err() {
            return;
        }
        let joined_tick = matches!(start, Start::At(_)).then_some(from_tick);
        recording.coverage.file_started(&path, from_tick, joined_tick);
        recording.repeat_people(&self.site.reporter);
        self.holds.add_to_match(path);
        self.match_file.started(tick);
        if !is_wanted {
            self.end_match();
        }
    }

    fn stop_match_file(&mut self) {
        if let Some(recording) = self.recording.as_mut().filter(|_| self.match_file.is_open())
            && let Some((tick, result)) = recording.recorder.tick().zip(recording.recorder.interrupt_file())
        {
            recording.coverage.file_stopped(tick, result);
        }
    }

    /// The error of a match file that has failed, in this recording or in one before.
    fn next_failure(&mut self) -> Option<Error> {
        let current = self.recording.as_mut().map(|recording| &mut recording.coverage);
        self.ended.iter_mut().map(|ended| &mut ended.coverage).chain(current).find_map(Coverage::next_failure)
    }

    fn pause_match_files(&mut self, reason: String, is_short_of_room: bool, now: Now) {
        if self.match_file.pause().is_none() {
            let message = format_args!("match files are paused until they can be written again: {reason}");
            self.site.reporter.alarm(Trouble::Paused, message);
        }
        self.stop_match_file();
        self.match_file.failed(reason, is_short_of_room, now);
        self.losses.mark_again();
    }

    /// Pauses and resumes match files by what the writers and the keeper have found.
    pub(super) fn tend_match_file(&mut self, now: Now) {
        let has_failed = self.match_file.is_open()
            && self.recording.as_ref().is_some_and(|recording| !recording.recorder.has_file());
        if has_failed {
            // The error comes as the result of stopping it.
            self.stop_match_file();
        }
        while let Some(error) = self.next_failure() {
            self.pause_match_files(error.to_string(), false, now);
        }
        let (no_room, probe) = self.site.keeper.findings(|findings| (findings.no_room.take(), findings.probe.take()));
        if let Some(has_room) = probe {
            self.match_file.probed(has_room, now);
        }
        if let Some(reason) = no_room.filter(|_| self.site.config().flag(Key::RecordMatches)) {
            self.pause_match_files(reason, true, now);
        }
        self.start_match_file_for_early_records();
        self.count_losses();
        let Some(recording) = &self.recording else { return };
        match self.match_file.tend(recording.coverage.last_written_tick(), now) {
            Some(DiskOrder::Probe) if self.site.keeper.ask(Job::Probe) => self.catch_up(),
            Some(DiskOrder::Probe) => self.match_file.probed(false, now),
            Some(DiskOrder::TellResumed) => self.site.reporter.tell(HostEvent::Resumed),
            None => {}
        }
        self.start_match_file();
    }

    /// Finds the ticks that can no longer reach a match file, and puts them in the status, the events and the next demo.
    fn count_losses(&mut self) {
        let reporter = &self.site.reporter;
        for ended in &mut self.ended {
            self.losses.count(ended.coverage.update(None));
            if !ended.coverage.has_open_files() {
                self.losses.tell(&mut ended.coverage, reporter);
            }
        }
        let Some(recording) = &mut self.recording else { return };
        let Some(tick) = recording.recorder.tick() else { return };
        let may_catch_up = self.match_file.may_catch_up();
        let config = self.site.config();
        // Without a ring, a new file still gets the chunk that is open.
        let open_chunk_start = tick.saturating_sub(recording.rate().ticks_in(config.seconds(Key::ChunkSeconds)));
        let savable_from = if may_catch_up { recording.ring_start(config).unwrap_or(open_chunk_start) } else { tick };
        let had_loss = recording.coverage.has_untold_loss();
        let is_encoded = recording.recorder.stats().queued_bytes() == 0;
        let lost_ticks = recording.coverage.update(Some(Position { tick, is_encoded, savable_from }));
        self.losses.count(lost_ticks);
        if !may_catch_up {
            self.losses.tell(&mut recording.coverage, reporter);
        } else if lost_ticks > 0 && !had_loss {
            let message = "ticks are now being lost: no match file has them, and they have left the ring";
            reporter.alarm(Trouble::Loss, message);
        }
        if self.match_file.is_open() && !may_catch_up {
            self.losses.mark(&mut recording.recorder, &recording.coverage);
        }
    }
}
