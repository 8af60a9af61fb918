//! What lines are recorded into: a bare recorder for an import, or a host for a session.

use tickreel_recorder::{ChannelId, ChannelSpec, Keyframe, Recorder};

use super::{Client, repeated_outline::RepeatedOutline, tick_clock::TickClock};
use crate::Host;

pub(super) trait Sink {
    /// Whether a tick that goes backward means a restarted counter. Otherwise such a tick is an error.
    const TAKES_RESTARTS: bool;

    /// The recorder, ready to take more; `None` if nothing is being recorded.
    fn recorder(&mut self) -> Option<&mut Recorder>;

    fn advance_with(&mut self, tick: u64, keyframe: Option<Keyframe>);

    /// Declares a channel on the recorder itself, which says what is wrong with a bad one. A host would only note the
    /// channel's records as lost. The id is valid until it is released.
    fn channel(&mut self, spec: ChannelSpec) -> Result<ChannelId, String> {
        self.recorder().ok_or("nothing is being recorded")?.temporary_channel(spec).map_err(|error| error.to_string())
    }
}

/// A recorder, and the clock and the outline that follow its ticks.
pub(super) struct ClockedRecorder<'a> {
    pub recorder: &'a mut Recorder,
    pub clock: &'a mut TickClock,
    pub outline: &'a mut RepeatedOutline,
}

impl Sink for ClockedRecorder<'_> {
    const TAKES_RESTARTS: bool = false;

    fn recorder(&mut self) -> Option<&mut Recorder> {
        Some(self.recorder)
    }

    fn advance_with(&mut self, tick: u64, mut keyframe: Option<Keyframe>) {
        self.clock.reach(tick);
        if let Some(keyframe) = &mut keyframe {
            self.outline.add_to(keyframe);
        }
        self.recorder.advance_with(tick, keyframe);
        self.outline.record_if_due(self.recorder);
    }
}

/// A host, and the client that may hold input back before each call on it.
pub(super) struct PacedHost<C> {
    pub host: Host,
    pub client: C,
}

impl<C: Client> PacedHost<C> {
    /// The host, for a call that may hand a chunk to the encoder.
    pub fn ready(&mut self) -> &mut Host {
        if let Some(recorder) = self.host.recorder() {
            self.client.pace(recorder);
        }
        &mut self.host
    }
}

impl<C: Client> Sink for PacedHost<C> {
    const TAKES_RESTARTS: bool = true;

    fn recorder(&mut self) -> Option<&mut Recorder> {
        self.ready().recorder_mut()
    }

    fn advance_with(&mut self, tick: u64, keyframe: Option<Keyframe>) {
        self.ready().advance_with(tick, keyframe);
    }
}
