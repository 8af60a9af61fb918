//! Every channel that has an id, by number and by spec.

use std::{
    collections::BTreeSet,
    hash::{BuildHasher, RandomState},
    ops::{Index, IndexMut},
};

use tickreel_format::{Audience, ChannelSpec};

/// How long a channel's id must stay valid.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lifetime {
    /// As long as the recorder, since the game may have kept a copy of the id.
    Recorder,
    /// Until the channel is released.
    Temporary,
    /// The channel has been released, and its number is waiting to be reused.
    Released,
}

pub(super) struct Channel {
    pub spec: ChannelSpec,
    pub lifetime: Lifetime,
    /// Whether the open chunk uses the channel. It is kept up only once use is being counted.
    pub is_in_chunk: bool,
}

#[derive(Default)]
pub(super) struct Registry {
    channels: Vec<Channel>,
    /// The hash of each channel's name, the hash of its spec, and its number. This is a tree because a hash table would
    /// stall the tick each time it grew, and it holds hashes so that each spec is stored only once.
    index: BTreeSet<(u32, u32, u32)>,
    hasher: RandomState,
    free_numbers: Vec<u32>,
}

impl Registry {
    /// How many numbers have been given out.
    pub fn len(&self) -> usize {
        self.channels.len()
    }

    pub fn find(&self, spec: &ChannelSpec) -> Option<u32> {
        let (name, whole, _) = self.key(spec, 0);
        let candidates = self.index.range((name, whole, 0)..=(name, whole, u32::MAX));
        candidates.map(|(.., number)| *number).find(|number| self[*number].spec == *spec)
    }

    /// The audience of the channels with this name, which all have the same one.
    pub fn audience_of(&self, name: &str) -> Option<&Audience> {
        let hash = self.hasher.hash_one(name) as u32;
        let candidates = self.index.range((hash, 0, 0)..=(hash, u32::MAX, u32::MAX));
        candidates.map(|(.., number)| &self[*number].spec).find(|spec| spec.name() == name).map(ChannelSpec::audience)
    }

    /// Adds a channel that [`find`](Self::find) does not know, and returns its number.
    pub fn add(&mut self, spec: ChannelSpec, lifetime: Lifetime) -> u32 {
        let channel = Channel { spec, lifetime, is_in_chunk: false };
        let number = if let Some(number) = self.free_numbers.pop() {
            self[number] = channel;
            number
        } else {
            self.channels.push(channel);
            self.channels.len() as u32 - 1
        };
        self.index.insert(self.key(&self[number].spec, number));
        number
    }

    /// Forgets a temporary channel. Its number is reused once the open chunk no longer refers to it.
    pub fn release(&mut self, number: u32) {
        if self[number].lifetime != Lifetime::Temporary {
            return;
        }
        self.index.remove(&self.key(&self[number].spec, number));
        self[number].lifetime = Lifetime::Released;
        if !self[number].is_in_chunk {
            self.free_numbers.push(number);
        }
    }

    /// Notes that the chunk which used this channel has been closed.
    pub fn leave_chunk(&mut self, number: u32) {
        self[number].is_in_chunk = false;
        if self[number].lifetime == Lifetime::Released {
            self.free_numbers.push(number);
        }
    }

    fn key(&self, spec: &ChannelSpec, number: u32) -> (u32, u32, u32) {
        (self.hasher.hash_one(spec.name()) as u32, self.hasher.hash_one(spec) as u32, number)
    }
}

impl Index<u32> for Registry {
    type Output = Channel;

    fn index(&self, number: u32) -> &Channel {
        &self.channels[number as usize]
    }
}

impl IndexMut<u32> for Registry {
    fn index_mut(&mut self, number: u32) -> &mut Channel {
        &mut self.channels[number as usize]
    }
}
