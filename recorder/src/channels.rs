//! The tick thread's list of channels and audiences.

use std::collections::HashMap;

use tickreel_format::{Audience, ChannelSpec, limits, raw::entries::Slot};

use crate::{Error, mode::RecorderId};

/// A channel of one [`Recorder`](crate::Recorder). Any other recorder refuses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ChannelId {
    pub(crate) recorder: RecorderId,
    pub(crate) slot: u32,
}

impl ChannelId {
    /// A stand-in for a channel that could not be declared. Every recorder refuses it, with a notice and a gap.
    pub const INVALID: Self = Self { recorder: RecorderId::NONE, slot: 0 };
}

pub(crate) struct Channels {
    pub recorder: RecorderId,
    slot_count: u32,
    by_spec: HashMap<ChannelSpec, u32>,
    audience_by_name: HashMap<Box<str>, Audience>,
    /// Every audience in use, with the slot for its marks.
    mark_slots: HashMap<Audience, u32>,
}

impl Channels {
    /// Each method that declares a slot also pushes it to `declared`, from where it reaches the encoder.
    pub fn new(recorder: RecorderId, declared: &mut Vec<Slot>) -> Self {
        declared.push(Slot::Marks(Audience::PUBLIC));
        Self {
            recorder,
            slot_count: 1,
            by_spec: HashMap::new(),
            audience_by_name: HashMap::new(),
            mark_slots: HashMap::from([(Audience::PUBLIC, 0)]),
        }
    }

    pub fn channel(&mut self, spec: ChannelSpec, declared: &mut Vec<Slot>) -> Result<ChannelId, Error> {
        if let Some(&slot) = self.by_spec.get(&spec) {
            return Ok(ChannelId { recorder: self.recorder, slot });
        }
        within(spec.name().len(), limits::CHANNEL_NAME_BYTES, "bytes in a channel's name")?;
        within(spec.schema().map_or(0, str::len), limits::SCHEMA_BYTES, "bytes in a schema label")?;
        within(self.by_spec.len() + 1, limits::CHANNELS, "channels")?;
        // One forgotten audience would otherwise publish a private channel.
        if let Some(first) = self.audience_by_name.get(spec.name()).filter(|first| *first != spec.audience()) {
            let (name, first, now) = (spec.name(), first.label(), spec.audience().label());
            return Err(Error::invalid(format!(
                "channel {name:?} has the audience {first:?} and cannot change to {now:?}"
            )));
        }
        self.mark_slot(spec.audience(), declared)?;
        self.audience_by_name.insert(spec.name().into(), spec.audience().clone());
        let slot = self.add(Slot::Channel(spec.clone()), declared);
        self.by_spec.insert(spec, slot);
        Ok(ChannelId { recorder: self.recorder, slot })
    }

    pub fn mark_slot(&mut self, audience: &Audience, declared: &mut Vec<Slot>) -> Result<u32, Error> {
        if let Some(&slot) = self.mark_slots.get(audience) {
            return Ok(slot);
        }
        within(audience.label().len(), limits::AUDIENCE_BYTES, "bytes in an audience's label")?;
        within(self.mark_slots.len() + 1, limits::AUDIENCES, "audiences")?;
        let slot = self.add(Slot::Marks(audience.clone()), declared);
        self.mark_slots.insert(audience.clone(), slot);
        Ok(slot)
    }

    fn add(&mut self, slot: Slot, declared: &mut Vec<Slot>) -> u32 {
        declared.push(slot);
        self.slot_count += 1;
        self.slot_count - 1
    }
}

fn within(amount: usize, max: usize, what: &str) -> Result<(), Error> {
    if amount <= max { Ok(()) } else { Err(Error::invalid(format!("{amount} {what} are over the limit of {max}"))) }
}
