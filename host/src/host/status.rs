//! What `replay status` says, and the figures for the status file.

use tickreel_recorder::Recorder;

use super::{Service, losses::Losses, time::Now};
use crate::{
    config::Key,
    status::{Figures, Phase},
    units::size,
};

impl Service {
    /// Tells the heartbeat that the game is alive, and how the recording stands. It runs on the tick, so it neither
    /// waits nor allocates.
    pub(super) fn tell_heartbeat(&mut self, now: Now) {
        let recording = self.recording.as_ref();
        let phase = match now.tick {
            None => Phase::Starting,
            Some(_) if !self.site.config().flag(Key::RecordMatches) => Phase::RingOnly,
            Some(_) if self.match_file.is_wanted() => Phase::Recording,
            Some(_) => Phase::Idle,
        };
        let first_unwritten_tick = recording.and_then(|recording| recording.coverage.first_unwritten_tick());
        let behind = self.lag.look(now.tick, first_unwritten_tick, now.time);
        let lost = self.losses.total(&recording.map(|recording| recording.recorder.stats()).unwrap_or_default());
        let pause = self.begin_error.as_deref().or(self.match_file.pause().map(|pause| &*pause.reason));
        self.site.keeper.pulse.tell(Figures { time: now.time, phase, tick: self.lag.tick(), behind, lost }, pause);
    }

    pub(super) fn status(&self) -> Vec<String> {
        let mut rows = vec![("Recording", self.recording_status())];
        if let Some(recording) = &self.recording {
            rows.extend(recorder_rows(&recording.recorder, &self.losses));
        }
        if !self.clips.is_empty() {
            rows.push(("Clips", format!("{} being saved", self.clips.len())));
        }
        let key = self.site.config().secret_key().map(|key| format!("yes, by {}", key.public_key()));
        rows.push(("Signed", key.unwrap_or("no; set key_file".into())));
        let (folder, listing) =
            (self.site.folder.path().display(), self.site.keeper.findings(|findings| findings.listing.clone()));
        self.site.keeper.nudge();
        rows.push((
            "Folder",
            listing.as_ref().map_or(format!("{folder} has not been read yet, or cannot be"), |listing| {
                let [used, budget, held] =
                    [listing.used_bytes(), listing.budget_bytes(), listing.held_bytes()].map(size);
                let free = listing.free_bytes().map(|free| format!(", {} free", size(free))).unwrap_or_default();
                format!("{folder}: {used} of {budget}, {held} held{free}")
            }),
        ));
        rows.extend(listing.and_then(|listing| listing.hold_warning()).map(|warning| ("Warning", warning)));
        rows.into_iter().map(|(name, value)| format!("{name:<10} {value}")).collect()
    }

    fn recording_status(&self) -> String {
        let part = self.recording.as_ref().and_then(|recording| recording.coverage.current_part());
        let file = part.as_ref().map(|path| tickreel_files::name_in(self.site.folder.path(), path));
        match (self.match_file.pause(), file) {
            _ if self.recording.is_none() => "not begun".into(),
            (Some(pause), _) => format!("PAUSED, the ring only: {}", pause.reason),
            (None, Some(file)) => file,
            _ if !self.site.config().flag(Key::RecordMatches) => "the ring only, as record_matches is false".into(),
            _ if !self.match_file.is_wanted() => "the ring only, until someone joins".into(),
            _ if self.match_file.start().is_some() => "WAITING, the ring only: too many files wait for the disk".into(),
            _ => "from the next tick on".into(),
        }
    }
}

fn recorder_rows(recorder: &Recorder, losses: &Losses) -> [(&'static str, String); 4] {
    let (stats, tick) = (recorder.stats(), recorder.tick().unwrap_or(0));
    let seconds = |ticks: u64| recorder.header().tick_rate().duration_of(ticks).as_secs_f64();
    let (bytes, queued) = (size(stats.written_bytes()), stats.queued_chunks());
    let disk = stats.last_written_tick().map_or(format!("no tick of a match yet; {bytes} written"), |last| {
        format!("through tick {last} of {tick}, {:.1} s behind; {bytes} written", seconds(tick.saturating_sub(last)))
    });
    let ring = stats.ring_ticks().map_or(0.0, |ticks| seconds((ticks.end() - ticks.start()).saturating_add(1)));
    let (last, slowest) = (size(stats.keyframe_bytes() as u64), stats.keyframe_time_peak().as_secs_f64() * 1e3);
    let keyframes = match stats.keyframes() {
        0 => "none, so clips and later parts start without the game's state".into(),
        count => format!("{count}; the last has {last}, and the slowest took {slowest:.1} ms"),
    };
    [
        ("On disk", disk),
        ("Lost", losses.total(&stats).to_string()),
        ("Ring", format!("{ring:.0} s in {}; {queued} chunk(s) wait for it", size(stats.ring_bytes() as u64))),
        ("Keyframes", keyframes),
    ]
}
