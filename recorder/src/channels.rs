//! The tick thread's list of channels, and its count of those that the open chunk uses.
//!
//! The format limits the channels and audiences of a segment. The encoder can start a segment at any chunk, so the tick
//! thread only has to keep each chunk within those limits. Most games never declare that many, so every chunk fits and
//! a record needs no check. Once a game has declared more, the use of each chunk is counted: see [`Tracking`].

mod registry;

use tickreel_format::{
    Audience, ChannelSpec, limits,
    raw::entries::{Declarations, Row, Slot},
};

pub(crate) use self::registry::Lifetime;
use self::registry::Registry;
use crate::{Error, batch::Batch, mode::RecorderId};

/// The slots below this one are for the marks of each audience. A channel's slot is its number plus this.
const FIRST_CHANNEL_SLOT: u32 = limits::AUDIENCES as u32;
/// How many ids fit into a slot number.
const IDS_MAX: usize = (u32::MAX - FIRST_CHANNEL_SLOT) as usize;

/// A channel of one [`Recorder`](crate::Recorder). It is valid for as long as that recorder lives, and any other
/// recorder refuses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ChannelId {
    pub(crate) recorder: RecorderId,
    pub(crate) slot: u32,
}

impl ChannelId {
    /// A stand-in for a channel that could not be declared. Every recorder refuses it, with a notice and a gap.
    pub const INVALID: Self = Self { recorder: RecorderId::NONE, slot: 0 };
}

enum Tracking {
    /// All channels and audiences together fit one segment. Each is declared to the encoder once.
    AllFit,
    /// Each chunk declares what it uses, so the encoder can forget the rest.
    Counted {
        /// The numbers of the channels that the open chunk uses.
        in_chunk: Vec<u32>,
    },
}

pub(crate) struct Channels {
    pub recorder: RecorderId,
    /// An id with this `recorder` can be recorded on without [`admit`](Self::admit). No id has it while use is counted,
    /// so that one comparison on each record finds both a foreign id and the need to count.
    pub unchecked: RecorderId,
    registry: Registry,
    tracking: Tracking,
    /// The audiences so far or, while use is counted, those of the open chunk. Each one's index is the slot for its
    /// marks, and the first is public.
    audiences: Vec<Audience>,
}

impl Channels {
    pub fn new(recorder: RecorderId, batch: &mut Batch) -> Self {
        let mut channels = Self {
            recorder,
            unchecked: recorder,
            registry: Registry::default(),
            tracking: Tracking::AllFit,
            audiences: Vec::new(),
        };
        channels.admit_audience(&Audience::PUBLIC, &mut batch.declared);
        channels
    }

    pub fn channel(&mut self, spec: ChannelSpec, lifetime: Lifetime, batch: &mut Batch) -> Result<ChannelId, Error> {
        let known = self.registry.find(&spec);
        // One forgotten audience would otherwise publish a private channel.
        if known.is_none_or(|number| self.registry[number].lifetime == Lifetime::Released)
            && let Some(first) = self.registry.audience_of(spec.name()).filter(|first| *first != spec.audience())
        {
            let (name, first, now) = (spec.name(), first.label(), spec.audience().label());
            return Err(Error::invalid(format!(
                "channel {name:?} has the audience {first:?} and cannot change to {now:?}"
            )));
        }
        let number = known.map_or_else(|| self.add(spec, lifetime, batch), Ok)?;
        if self.registry[number].lifetime != Lifetime::Recorder {
            self.registry[number].lifetime = lifetime;
        }
        Ok(self.id(number))
    }

    /// Declares a channel for a host's own records, whatever audience the game uses its name with.
    pub fn hosts_channel(&mut self, spec: ChannelSpec, batch: &mut Batch) -> Result<ChannelId, Error> {
        let number = self.registry.find(&spec).map_or_else(|| self.add(spec, Lifetime::Released, batch), Ok)?;
        self.registry[number].is_hosts = true;
        Ok(self.id(number))
    }

    /// What a channel was declared as; `None` for a channel of another recorder.
    pub fn spec(&self, channel: ChannelId) -> Option<&ChannelSpec> {
        (channel.recorder == self.recorder).then(|| &self.registry[channel.slot - FIRST_CHANNEL_SLOT].spec)
    }

    fn id(&self, number: u32) -> ChannelId {
        ChannelId { recorder: self.recorder, slot: FIRST_CHANNEL_SLOT + number }
    }

    fn add(&mut self, spec: ChannelSpec, lifetime: Lifetime, batch: &mut Batch) -> Result<u32, Error> {
        within(spec.name().len(), limits::CHANNEL_NAME_BYTES, "bytes in a channel's name")?;
        within(spec.schema().map_or(0, str::len), limits::SCHEMA_BYTES, "bytes in a schema label")?;
        within(spec.audience().label().len(), limits::AUDIENCE_BYTES, "bytes in an audience's label")?;
        within(self.registry.len() + 1, IDS_MAX, "channel ids")?;
        let number = self.registry.add(spec.clone(), lifetime);
        if matches!(self.tracking, Tracking::AllFit) {
            if self.registry.len() <= limits::CHANNELS
                && self.admit_audience(spec.audience(), &mut batch.declared).is_some()
            {
                batch.declared.slots.push((FIRST_CHANNEL_SLOT + number, Slot::Channel(spec)));
            } else {
                self.start_counting(batch);
            }
        }
        Ok(number)
    }

    /// Forgets a temporary channel. Any other id is left as it is.
    pub fn release(&mut self, channel: ChannelId, batch: &mut Batch) {
        if channel.recorder == self.recorder {
            self.start_counting(batch);
            self.registry.release(channel.slot - FIRST_CHANNEL_SLOT);
        }
    }

    /// Ends a host's use of a channel.
    pub fn release_hosts(&mut self, channel: ChannelId, batch: &mut Batch) {
        if channel.recorder == self.recorder {
            self.start_counting(batch);
            self.registry.release_hosts(channel.slot - FIRST_CHANNEL_SLOT);
        }
    }

    /// Counts a channel as used by the open chunk. Returns false if the chunk has no room for it or its audience.
    pub fn admit(&mut self, slot: u32, declared: &mut Declarations) -> bool {
        let Tracking::Counted { in_chunk } = &mut self.tracking else { return true };
        let number = slot - FIRST_CHANNEL_SLOT;
        let channel = &mut self.registry[number];
        if channel.is_in_chunk {
            return true;
        }
        if in_chunk.len() == limits::CHANNELS
            || admit_audience(&mut self.audiences, channel.spec.audience(), declared).is_none()
        {
            return false;
        }
        channel.is_in_chunk = true;
        in_chunk.push(number);
        declared.slots.push((slot, Slot::Channel(channel.spec.clone())));
        true
    }

    /// The slot for an audience's marks; `None` if the open chunk has no room for the audience.
    pub fn mark_slot(&mut self, audience: &Audience, batch: &mut Batch) -> Option<u32> {
        self.admit_audience(audience, &mut batch.declared).or_else(|| {
            self.start_counting(batch);
            self.admit_audience(audience, &mut batch.declared)
        })
    }

    /// Whether one chunk has room for the channels and audiences of these entries.
    pub fn fit_one_chunk<'a>(&self, rows: impl Iterator<Item = &'a Row>) -> bool {
        if matches!(self.tracking, Tracking::AllFit) {
            return true;
        }
        let mut slots: Vec<u32> = rows.map(|row| row.slot).collect();
        slots.sort_unstable();
        slots.dedup();
        let channel_count = slots.iter().filter(|slot| **slot >= FIRST_CHANNEL_SLOT).count();
        let mut audiences = vec![&self.audiences[0]];
        for slot in slots {
            let audience = match slot.checked_sub(FIRST_CHANNEL_SLOT) {
                Some(number) => self.registry[number].spec.audience(),
                None => &self.audiences[slot as usize],
            };
            if !audiences.contains(&audience) {
                if audiences.len() == limits::AUDIENCES {
                    return false;
                }
                audiences.push(audience);
            }
        }
        channel_count <= limits::CHANNELS
    }

    /// Counts the channels of the open chunk's keyframe, which must [fit](Self::fit_one_chunk).
    pub fn admit_keyframe(&mut self, batch: &mut Batch) {
        if let (Tracking::Counted { .. }, Some((_, parts))) = (&self.tracking, &batch.keyframe) {
            for row in &parts.rows {
                self.admit(row.slot, &mut batch.declared);
            }
        }
    }

    /// Starts the count afresh for a new chunk, whose declarations go into `declared`.
    pub fn chunk_closed(&mut self, declared: &mut Declarations) {
        if let Tracking::Counted { in_chunk } = &mut self.tracking {
            for number in in_chunk.drain(..) {
                self.registry.leave_chunk(number);
            }
            // A dropped chunk has left its declarations here, and no later chunk needs them.
            declared.slots.clear();
            declared.is_complete = true;
            self.audiences.clear();
            self.admit_audience(&Audience::PUBLIC, declared);
        }
    }

    /// Switches to [`Tracking::Counted`], and counts what the open chunk holds already. That fits, since everything did.
    #[cold]
    fn start_counting(&mut self, batch: &mut Batch) {
        if matches!(self.tracking, Tracking::Counted { .. }) {
            return;
        }
        self.tracking = Tracking::Counted { in_chunk: Vec::new() };
        self.unchecked = RecorderId::UNMATCHED;
        let earlier_audiences = std::mem::take(&mut self.audiences);
        self.chunk_closed(&mut batch.declared);
        self.admit_keyframe(batch);
        for row in &mut batch.entries.rows {
            if row.slot >= FIRST_CHANNEL_SLOT {
                self.admit(row.slot, &mut batch.declared);
            } else if let Some(slot) = self.admit_audience(&earlier_audiences[row.slot as usize], &mut batch.declared) {
                row.slot = slot;
            }
        }
    }

    fn admit_audience(&mut self, audience: &Audience, declared: &mut Declarations) -> Option<u32> {
        admit_audience(&mut self.audiences, audience, declared)
    }
}

/// The slot for the marks of `audience`, which is added to `audiences` if it is new; `None` if there is no room.
fn admit_audience(audiences: &mut Vec<Audience>, audience: &Audience, declared: &mut Declarations) -> Option<u32> {
    if let Some(slot) = audiences.iter().position(|known| known == audience) {
        return Some(slot as u32);
    }
    if audiences.len() == limits::AUDIENCES {
        return None;
    }
    let slot = audiences.len() as u32;
    audiences.push(audience.clone());
    declared.slots.push((slot, Slot::Marks(audience.clone())));
    Some(slot)
}

fn within(amount: usize, max: usize, what: &str) -> Result<(), Error> {
    if amount <= max { Ok(()) } else { Err(Error::invalid(format!("{amount} {what} are over the limit of {max}"))) }
}
