//! Making room for a channel or an audience when the open chunk already uses as many as a segment can hold.
//!
//! The chunk is then closed early, and the encoder starts a new segment for the next one. A segment costs a signature,
//! a sync of each file and the compression history, so a game that is over the limits on every tick could make its disk
//! fall behind and lose whole files. Early closes are therefore rationed, and without one the entry is refused.

use std::time::Duration;

use tickreel_format::{Audience, ChannelSpec, limits};

use crate::{ChannelId, Error, Recorder, Refusal, builder::WhenFull, channels::Lifetime};

/// The sustained spacing of early closes. A hard disk syncs in 10 to 30 ms, so it keeps up with this.
const EARLY_CLOSE_SPACING: Duration = Duration::from_millis(100);
/// How many early closes can come at once, as when a round's end sends a message to each of 2,000 private parties.
const EARLY_CLOSE_BURST: u64 = 64;

impl Recorder {
    /// Declares a channel whose id is valid only until [`release_channel`](Self::release_channel). It is for JSON
    /// Lines, where no id leaves the library and the input must not be able to fill the memory.
    #[doc(hidden)]
    pub fn temporary_channel(&mut self, spec: ChannelSpec) -> Result<ChannelId, Error> {
        self.channels.channel(spec, Lifetime::Temporary, &mut self.batch)
    }

    /// Forgets a temporary channel and its audience, unless [`channel`](Self::channel) has declared it too. The id must
    /// not be used again, nor be in a keyframe that has yet to be given.
    #[doc(hidden)]
    pub fn release_channel(&mut self, channel: ChannelId) {
        self.channels.release(channel, &mut self.batch);
    }

    /// Declares a channel for a host's own roster, map, chat or events. The game may use the same name with another
    /// audience. The id is valid until [`release_hosts_channel`](Self::release_hosts_channel).
    #[doc(hidden)]
    pub fn hosts_channel(&mut self, spec: ChannelSpec) -> Result<ChannelId, Error> {
        self.channels.hosts_channel(spec, &mut self.batch)
    }

    /// Forgets a host's channel, unless the game has declared it too.
    #[doc(hidden)]
    pub fn release_hosts_channel(&mut self, channel: ChannelId) {
        self.channels.release_hosts(channel, &mut self.batch);
    }

    /// Records on a channel that may be foreign, or whose use must be counted.
    #[cold]
    pub(super) fn record_checked(&mut self, channel: ChannelId, payload: &[u8]) {
        let admit = |recorder: &mut Self| recorder.channels.admit(channel.slot, &mut recorder.batch.declared);
        if channel.recorder != self.channels.recorder {
            self.note_lost_record(Refusal::ForeignChannel);
        } else if payload.len() > self.shared.settings.record_bytes_max {
            self.note_lost_record(Refusal::TooLarge);
        } else if admit(self) || (self.close_early() && admit(self)) {
            self.batch.entries.push(self.tick, channel.slot, payload);
            self.entry_added();
        } else {
            self.note_lost_record(Refusal::TooManyInUse);
        }
    }

    /// The open chunk's slot for the marks of `audience`.
    pub(super) fn mark_slot(&mut self, audience: &Audience) -> Result<u32, Refusal> {
        if audience.label().len() > limits::AUDIENCE_BYTES {
            return Err(Refusal::Audience);
        }
        let mut slot = self.channels.mark_slot(audience, &mut self.batch);
        if slot.is_none() && self.close_early() {
            slot = self.channels.mark_slot(audience, &mut self.batch);
        }
        slot.ok_or(Refusal::TooManyInUse)
    }

    /// Closes the open chunk if the ration allows, and returns whether it did. A blocking recorder loses nothing
    /// to a slow disk, so it needs no ration.
    fn close_early(&mut self) -> bool {
        let spacing = self.header().tick_rate().ticks_in(EARLY_CLOSE_SPACING).max(1);
        let due = self.early_close_due.max(self.tick);
        if due - self.tick >= EARLY_CLOSE_BURST * spacing && self.shared.settings.when_full == WhenFull::GiveUp {
            return false;
        }
        self.early_close_due = due.saturating_add(spacing);
        self.close_mid_tick();
        true
    }
}
