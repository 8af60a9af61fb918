//! Records positions and the map's outline as `docs/positions.md` says.

use tickreel_recorder::{Audience, ChannelId, ChannelSpec, Keyframe, Outline, Position};

use super::{Host, Service, recording::Recording, roster::Repeated};
use crate::event::Reporter;

impl Host {
    /// Records where everyone is on the current tick, on the public channel `positions`, so that the desk and the
    /// viewer can draw the match from above. A player's id is the one that they [joined](Self::join) with.
    ///
    /// List everyone who is to be shown, each time. A position that cannot be stored is reported as
    /// [`Trouble::Input`](crate::Trouble::Input), and the others are recorded.
    ///
    /// ```
    /// # use tickreel_host::{Config, Host, Position};
    /// # let mut host = Host::start(Config::off());
    /// host.record_positions([Position::new("account-7", 1.5, -3.0).with_yaw(0.7).with_team("red")]);
    /// ```
    pub fn record_positions<'a>(&mut self, positions: impl IntoIterator<Item = Position<'a>>) {
        self.record_positions_for(&Audience::PUBLIC, positions);
    }

    /// Records positions as [`record_positions`](Self::record_positions) does, for this audience only. Unless the
    /// audience is public, the channel is `positions-AUDIENCE`.
    pub fn record_positions_for<'a>(&mut self, audience: &Audience, positions: impl IntoIterator<Item = Position<'a>>) {
        if let Some(Service { recording: Some(recording), site, .. }) = self.service.as_deref_mut() {
            let channel = recording.positions_channel(audience, &site.reporter);
            recording.recorder.record_positions(channel, positions);
        }
    }

    /// Gives the outline of the map, which viewers draw under the positions. The host repeats it as it does the roster,
    /// so that every clip and part has it.
    ///
    /// Call it after [`begin`](Self::begin), and again after each [`change_map`](Self::change_map) to another map.
    pub fn set_outline(&mut self, outline: Outline) {
        if let Some(Service { recording: Some(recording), site, .. }) = self.service.as_deref_mut() {
            recording.people.outline = Some(outline);
            // Otherwise it is recorded when the map's first tick begins.
            if recording.recorder.tick().is_some() && !recording.has_new_map {
                recording.record_outline(&site.reporter);
            }
        }
    }
}

/// The channel that positions for `audience` go on, unless the game names another.
pub(crate) fn positions_channel_name(audience: &Audience) -> String {
    if audience.is_public() { "positions".into() } else { format!("positions-{audience}") }
}

impl Recording {
    /// The ids are remembered because declaring a channel allocates, and positions come on every tick.
    fn positions_channel(&mut self, audience: &Audience, reporter: &Reporter) -> ChannelId {
        if let Some(channel) = self.positions_channels.get(audience) {
            return *channel;
        }
        let spec = ChannelSpec::positions(&positions_channel_name(audience)).with_audience(audience.clone());
        let Some(channel) = self.own_channel(spec, reporter) else { return ChannelId::INVALID };
        self.positions_channels.insert(audience.clone(), channel);
        channel
    }

    pub(super) fn record_outline(&mut self, reporter: &Reporter) {
        if let Some(channel) = self.outline_channel(reporter) {
            self.recorder.record_value(channel, &self.people.outline);
        }
    }

    pub(super) fn add_outline(&mut self, keyframe: &mut Keyframe, reporter: &Reporter) {
        if let Some(channel) = self.outline_channel(reporter) {
            keyframe.put_value(channel, &self.people.outline);
        }
    }

    /// `None` if the map has no outline.
    fn outline_channel(&mut self, reporter: &Reporter) -> Option<ChannelId> {
        self.people.outline.as_ref()?;
        self.repeated_channel(Repeated::Outline, reporter)
    }
}
