//! Where ticks and records go: to the game's own recorder if there is one, and otherwise to the host.

#[cfg(all(feature = "host", not(target_family = "wasm")))]
use tickreel_host::{Config, Host};
use tickreel_recorder::{ChannelId, Error, Keyframe, Recorder};

use crate::RecordChannel;

pub(super) struct Sink {
    /// The recorder that was given to `Recording::start`.
    pub bare: Option<Recorder>,
    /// A host that is off, unless `HostPlugin` has replaced it.
    pub host: Host,
    /// Whether a replay is on in this app. Meanwhile there seems to be no recorder.
    pub is_paused: bool,
}

impl Default for Sink {
    fn default() -> Self {
        #[cfg(all(feature = "host", not(target_family = "wasm")))]
        let host = Host::start(Config::off());
        #[cfg(any(not(feature = "host"), target_family = "wasm"))]
        let host = Host;
        Self { bare: None, host, is_paused: false }
    }
}

impl Sink {
    pub fn recorder(&self) -> Option<&Recorder> {
        self.bare.as_ref().or_else(|| self.host.recorder()).filter(|_| !self.is_paused)
    }

    pub fn recorder_mut(&mut self) -> Option<&mut Recorder> {
        self.bare.as_mut().or_else(|| self.host.recorder_mut()).filter(|_| !self.is_paused)
    }

    /// Declares a channel. With a host this never fails, since the host reports a failure itself.
    pub fn channel(&mut self, channel: RecordChannel) -> Result<ChannelId, Error> {
        match &mut self.bare {
            Some(recorder) => recorder.channel(channel),
            None => Ok(self.host.channel(channel)),
        }
    }

    pub fn is_keyframe_due(&self, tick: u64) -> bool {
        self.bare.as_ref().map_or_else(|| self.host.keyframe_due(tick), |recorder| recorder.keyframe_due(tick))
    }

    /// An empty keyframe, if one is due.
    pub fn due_keyframe(&mut self, tick: u64) -> Option<Keyframe> {
        self.is_keyframe_due(tick).then(|| match &mut self.bare {
            Some(recorder) => recorder.new_keyframe(),
            None => self.host.new_keyframe(),
        })
    }

    pub fn advance(&mut self, tick: u64, keyframe: Option<Keyframe>) {
        match &mut self.bare {
            Some(recorder) => recorder.advance_with(tick, keyframe),
            None => self.host.advance_with(tick, keyframe),
        }
    }
}

/// Without the `host` feature, and in a browser, a stand-in for a host that is always off.
#[cfg(any(not(feature = "host"), target_family = "wasm"))]
pub(super) struct Host;

#[cfg(any(not(feature = "host"), target_family = "wasm"))]
impl Host {
    fn recorder(&self) -> Option<&Recorder> {
        None
    }

    fn recorder_mut(&mut self) -> Option<&mut Recorder> {
        None
    }

    fn channel(&mut self, _: RecordChannel) -> ChannelId {
        ChannelId::INVALID
    }

    fn keyframe_due(&self, _: u64) -> bool {
        false
    }

    fn new_keyframe(&mut self) -> Keyframe {
        Keyframe::default()
    }

    fn advance_with(&mut self, _: u64, _: Option<Keyframe>) {}

    pub fn shut_down(&mut self) {}
}
