//! The calls that save a clip or an offence's evidence.

use std::time::Duration;

use tickreel_recorder::{Mark, limits};

use super::Host;
use crate::{Error, ErrorKind, Offence, SavedClip};

impl Host {
    /// Saves the last `time`, or else `clip_seconds`, into `clips`. It is deleted in its turn like any demo.
    pub fn save_clip(&mut self, label: &str, time: Option<Duration>) -> SavedClip {
        self.request(SavedClip::new(label, false), time)
    }

    /// Keeps the evidence for a ban, kick or report: marks the tick, saves a clip with post-roll into `evidence`, holds
    /// it, and writes its evidence beside it. File the [result](SavedClip::result) with the punishment.
    ///
    /// Each call makes its own clip. If it cannot be written, the parts of the match that have the offence and the time
    /// before it are held too, and the clip is tried three more times in 20 seconds.
    pub fn save_evidence(&mut self, offence: Offence) -> SavedClip {
        let fit = |text: &'_ str| text[..text.floor_char_boundary(limits::MARK_TEXT_BYTES)].to_owned();
        let mark = |label: &str| Mark::new(&fit(&offence.kind), &fit(label)).with_subject(&fit(&offence.subject));
        self.mark(&mark(&offence.hold).with_audience(if offence.is_private { "staff" } else { "public" }));
        if !offence.reason.is_empty() {
            self.mark(&mark(&offence.reason).with_audience("staff"));
        }
        self.request(SavedClip::new(&offence.hold, true), offence.before)
    }

    fn request(&mut self, clip: SavedClip, before: Option<Duration>) -> SavedClip {
        match &mut self.service {
            Some(service) => service.with_clips(|clips, tools| clips.request(&clip, before, tools)),
            None => _ = clip.resolve(Err(Error::new(ErrorKind::Recording, "recording is off")), None),
        }
        clip
    }
}
