//! The calls that save a clip or an offence's evidence.

use std::time::Duration;

use tickreel_recorder::Mark;

use super::{Host, Service, clips::conclude};
use crate::{
    Error, ErrorKind, Offence, SavedClip,
    config::Key,
    offence::{Facts, When, fit},
};

impl Host {
    /// Saves the last `time`, or else `clip_seconds`, into `clips`. It is deleted in its turn like any demo.
    pub fn save_clip(&mut self, label: &str, time: Option<Duration>) -> SavedClip {
        let clip = SavedClip::new(label, false);
        if let Some(service) = self.service_for(&clip) {
            let before = time.unwrap_or(service.site.config().seconds(Key::ClipSeconds));
            service.with_clips(|clips, tools| clips.request(&clip, before, tools));
        }
        clip
    }

    /// Opens a [case](crate::Case) for a ban, kick or report: marks the tick, saves a clip with post-roll into `evidence`,
    /// holds it, and writes its evidence beside it. File the [result](SavedClip::result) with the punishment.
    ///
    /// Each call makes its own clip. If the ring no longer has the offence, the parts of the match that have it are held
    /// instead, and the evidence is for those. If a clip cannot be written, those parts are held too, and the clip is
    /// tried three more times in 20 seconds.
    pub fn save_evidence(&mut self, offence: Offence) -> SavedClip {
        let mark = |label: &str| Mark::new(&offence.kind, &fit(label)).with_subject(&offence.subject);
        self.mark(&mark(&offence.hold).with_audience(offence.audience.clone()));
        if !offence.reason.is_empty() {
            self.mark(&mark(&offence.reason).with_audience("staff"));
        }
        let clip = SavedClip::new(&offence.hold, true);
        if let Some(service) = self.service_for(&clip) {
            service.save_evidence(&clip, offence);
        }
        clip
    }

    /// The running service. If there is none, the clip fails.
    fn service_for(&mut self, clip: &SavedClip) -> Option<&mut Service> {
        if self.service.is_none() {
            clip.resolve(Err(Error::new(ErrorKind::Recording, "recording is off")), None);
        }
        self.service.as_deref_mut()
    }
}

impl Service {
    fn save_evidence(&mut self, clip: &SavedClip, offence: Offence) {
        let before = offence.before.unwrap_or(self.site.config().seconds(Key::ClipSeconds));
        let mut placed = self.place(offence.clone(), before);
        // A server may name a moment that was never recorded. Its ban still gets a case, and what evidence there can be.
        if let Err(cause) = &placed {
            clip.set_shortfall(format!("this is evidence of the present, since {cause}"));
            placed = self.place(Offence { when: When::Now, ..offence }, before);
        }
        match placed {
            Ok(facts) => {
                if !facts.is_named {
                    clip.set_time((self.site.clock)());
                }
                clip.set_facts(facts);
                self.with_clips(|clips, tools| clips.request(clip, before, tools));
            }
            Err(cause) => conclude(clip, Err(Error::new(ErrorKind::Recording, cause)), &self.site),
        }
    }

    /// Finds an offence in the current recording, or says why it is not there.
    pub(super) fn place(&self, offence: Offence, before: Duration) -> Result<Facts, String> {
        let not_begun = "nothing has been recorded yet";
        let recording = self.recording.as_ref().ok_or(not_begun)?;
        let (now, first_tick) = recording.recorder.tick().zip(recording.history.first_tick).ok_or(not_begun)?;
        let rate = recording.rate();
        let tick = match offence.when {
            When::Now => Some(now),
            When::Tick(tick) => recording.history.demo_tick(tick, now),
            When::Ago(time) => now.checked_sub(rate.ticks_in(time)).filter(|tick| *tick >= first_tick),
        };
        let Some(tick) = tick else {
            let seconds = rate.duration_of(now - first_tick).as_secs();
            return Err(format!(
                "its moment is not in this recording, which began {seconds} s ago; \"tickreel case open\" finds a moment \
                 in an earlier one"
            ));
        };
        let after = rate.ticks_in(self.site.config().seconds(Key::PostRollSeconds));
        // The current tick is not over, so no match file has it yet.
        let last_tick = tick.saturating_add(after).min(now.saturating_sub(1)).max(tick);
        Ok(Facts {
            offence,
            recording: recording.recorder.header().recording_id(),
            rate,
            tick,
            is_named: tick < now,
            wanted_ticks: tick.saturating_sub(rate.ticks_in(before)).max(first_tick)..=last_tick,
            map: recording.history.map_at(tick).map(Into::into),
        })
    }
}
