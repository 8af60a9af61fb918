//! Notices an import whose roster is only joins and leaves, so that no excerpt of it can say who is there.

use std::time::Duration;

use tickreel_recorder::Recorder;

use super::parse::RecordLine;

/// A demo that is shorter than this after its first join is not likely to be cut.
const UNREPEATED_TIME_MAX: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Default)]
pub(super) enum RosterCheck {
    #[default]
    NoRoster,
    /// There have been only joins and leaves, from this tick on.
    OnlyChanges(u64),
    HasWholeRoster,
}

impl RosterCheck {
    pub fn see(&mut self, record: &RecordLine<'_>) {
        if record.schema != "tickreel.roster/1" {
            return;
        }
        if record.keyframe || record.payload.starts_with(b"[") {
            *self = Self::HasWholeRoster;
        } else if let Self::NoRoster = self {
            *self = Self::OnlyChanges(record.tick);
        }
    }

    /// What to tell the user at the input's end, if anything.
    pub fn warning(self, recorder: &Recorder) -> Option<&'static str> {
        let Self::OnlyChanges(first) = self else { return None };
        let time = recorder.header().tick_rate().duration_of(recorder.tick()?.saturating_sub(first));
        (time > UNREPEATED_TIME_MAX).then_some(
            "the roster has only joins and leaves, so a cut or a case's export will lack the players' names; repeat the \
             whole roster as a list every 10 seconds or in each keyframe, or record with `tickreel host`, which does that",
        )
    }
}
