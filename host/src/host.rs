//! The host as the game sees it.
//!
//! Behind it, [`service`] joins these state machines to the recorder and the keeper. Each is given the time.
//!
//! | Module | Decides |
//! |---|---|
//! | [`counter`] | which of the demo's ticks each of the game's goes on |
//! | [`people`] | whether the server is empty |
//! | [`match_file`] | when a match file starts, stops and pauses |
//! | [`coverage`] | which ticks have reached no match file |
//! | [`clips`] | when a clip starts, is tried again, or fails |
//! | [`holds`] | which parts are held in place of a failed clip |

mod builder;
mod clips;
mod console;
mod counter;
mod coverage;
mod history;
mod holds;
mod lag;
mod losses;
mod match_file;
mod matches;
#[cfg(test)]
#[path = "../tests/unit/model/mod.rs"]
mod model;
mod parts;
mod people;
mod positions;
mod receipts;
mod recording;
mod roster;
mod saving;
mod service;
mod status;
mod ticks;
mod time;

use std::fmt;

use serde::Serialize;
use tickreel_recorder::{ChannelId, ChannelSpec, Header, Mark, Recorder};

pub use self::builder::HostBuilder;
use self::service::{Service, Site};
pub(crate) use self::{
    counter::TICK_MAX, losses::LOSS_PHRASE, positions::positions_channel_name, roster::REPEAT_INTERVAL,
};
use crate::{Config, HostEvent, event::Reporter};

/// Records a server for as long as it runs. See the [crate's example](crate).
///
/// Call [`begin`](Self::begin) once, [`advance`](Self::advance) at the top of each tick, and [`tend`](Self::tend) now
/// and then while the server does not tick. Dropping it [shuts it down](Self::shut_down).
///
/// With `enabled = false` it has no thread, touches no file, and each call returns at once.
pub struct Host {
    /// `None` if it is off, or has been shut down.
    service: Option<Box<Service>>,
    reporter: Option<Reporter>,
}

impl Host {
    /// Starts looking after the folder. Nothing is recorded until [`begin`](Self::begin).
    pub fn start(config: Config) -> Self {
        Self::builder(config).start()
    }

    /// Begins to set up a host for a test or a simulation.
    pub fn builder(config: Config) -> HostBuilder {
        HostBuilder::new(config)
    }

    /// Begins a recording. One can last as long as the server: see [`change_map`](Self::change_map).
    ///
    /// The header's players count as being on the server until they [`leave`](Self::leave). The host records the roster,
    /// with them in it, from the first [`join`](Self::join) or `leave` on.
    ///
    /// Calling it again seals the files of the one before and empties the ring and the roster. Channels must then be
    /// declared again. A header that names no server gets the setting `server`.
    pub fn begin(&mut self, header: Header) {
        if let Some(service) = &mut self.service {
            service.begin(header);
        }
    }

    /// Whether there is a recording. Check it before working out a payload that nobody would keep.
    #[inline]
    pub fn is_recording(&self) -> bool {
        self.recorder().is_some()
    }

    /// Declares a channel of the current recording. What is recorded on one that could not be declared is noted as
    /// lost.
    pub fn channel(&mut self, spec: impl Into<ChannelSpec>) -> ChannelId {
        match self.service.as_deref_mut() {
            Some(Service { recording: Some(recording), site, .. }) => recording.channel(spec.into(), &site.reporter),
            _ => ChannelId::INVALID,
        }
    }

    /// Records a payload on the current tick.
    #[inline]
    pub fn record(&mut self, channel: ChannelId, payload: impl AsRef<[u8]>) {
        if let Some(recorder) = self.recorder_mut() {
            recorder.record(channel, payload);
        }
    }

    /// Records a value as MessagePack with field names.
    pub fn record_value<T: Serialize + ?Sized>(&mut self, channel: ChannelId, value: &T) {
        if let Some(recorder) = self.recorder_mut() {
            recorder.record_value(channel, value);
        }
    }

    /// Marks the current tick.
    pub fn mark(&mut self, mark: &Mark) {
        if let Some(recorder) = self.recorder_mut() {
            recorder.mark(mark);
        }
    }

    /// The recorder, for its header, tick and stats.
    #[inline]
    pub fn recorder(&self) -> Option<&Recorder> {
        Some(&self.service.as_ref()?.recording.as_ref()?.recorder)
    }

    /// The recorder, for what the host does not offer, such as a clip in memory. Leave its ticks, its match file and its
    /// notices to the host.
    #[inline]
    pub fn recorder_mut(&mut self) -> Option<&mut Recorder> {
        Some(&mut self.service.as_mut()?.recording.as_mut()?.recorder)
    }

    /// The next thing that happened, also after shutting down. A game need not take them: the last 4,096 are kept.
    pub fn next_event(&mut self) -> Option<HostEvent> {
        self.reporter.as_ref()?.next_event()
    }

    /// Seals every file, cutting post-rolls short, and waits for up to 10 seconds until they are in the ledger and
    /// every clip has its result. From then on the host is off.
    ///
    /// Every thread of the host and its recorders has ended when this returns, unless a hung disk holds it.
    pub fn shut_down(&mut self) {
        self.shut_down_threads();
    }

    /// Shuts down, and says whether every thread has ended.
    pub(crate) fn shut_down_threads(&mut self) -> bool {
        self.service.take().is_none_or(|service| service.shut_down())
    }

    /// The setting `enabled`, which shutting down does not change.
    pub(crate) fn is_enabled(&self) -> bool {
        self.reporter.is_some()
    }

    pub(crate) fn config(&self) -> Option<&Config> {
        self.service.as_ref().map(|service| service.site.config())
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.shut_down();
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host").field("recorder", &self.recorder()).finish_non_exhaustive()
    }
}
