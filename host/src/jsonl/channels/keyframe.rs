//! The channels of the keyframe that is being given. A keyframe lies in one segment, so the format's limits bind it.

use std::collections::HashSet;

use tickreel_recorder::{Audience, ChannelId, limits};

#[derive(Default)]
pub(in crate::jsonl) struct KeyframeChannels {
    first_line: Option<u64>,
    channels: HashSet<ChannelId>,
    private_audiences: Vec<Audience>,
}

impl KeyframeChannels {
    /// The number of the line with the keyframe's first part.
    pub fn first_line(&self) -> Option<u64> {
        self.first_line
    }

    /// Fails if the keyframe has no room for a part on this channel.
    pub fn check_room(&self, channel: ChannelId, audience: &Audience) -> Result<(), String> {
        if self.channels.len() == limits::CHANNELS && !self.channels.contains(&channel) {
            return Err(format!("the keyframe is over the limit of {} channels", limits::CHANNELS));
        }
        if self.private_audiences.len() == limits::AUDIENCES - 1 && self.is_new(audience) {
            return Err(format!("the keyframe is over the limit of {} audiences, public included", limits::AUDIENCES));
        }
        Ok(())
    }

    /// Notes the part on line `number`.
    pub fn add(&mut self, channel: ChannelId, audience: Audience, number: u64) {
        self.first_line.get_or_insert(number);
        self.channels.insert(channel);
        if self.is_new(&audience) {
            self.private_audiences.push(audience);
        }
    }

    fn is_new(&self, audience: &Audience) -> bool {
        !audience.is_public() && !self.private_audiences.contains(audience)
    }
}
