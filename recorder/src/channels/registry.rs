//! Every channel that has an id, by number and by spec.

use std::{
    collections::BTreeSet,
    hash::{BuildHasher, RandomState},
    ops::{Index, IndexMut},
};

use tickreel_format::{Audience, ChannelSpec};

/// How long the game needs a channel's id to stay valid.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lifetime {
    /// As long as the recorder, since the game may have kept a copy of the id.
    Recorder,
    /// Until the channel is released.
    Temporary,
    /// The game has released the channel, or has never declared it.
    Released,
}

pub(super) struct Channel {
    pub spec: ChannelSpec,
    pub lifetime: Lifetime,
    /// Whether a host uses the channel for its own records.
    pub is_hosts: bool,
    /// Whether the open chunk uses the channel. It is kept up only once use is being counted.
    pub is_in_chunk: bool,
}

impl Channel {
    fn is_unused(&self) -> bool {
        self.lifetime == Lifetime::Released && !self.is_hosts
    }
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

    /// The audience that the game must give a channel with this name: that of its own channels so far, or that of a
    /// host's private one. A host's public `roster` or `map` leaves the name free.
    pub fn audience_of(&self, name: &str) -> Option<&Audience> {
        let hash = self.hasher.hash_one(name) as u32;
        let candidates = self.index.range((hash, 0, 0)..=(hash, u32::MAX, u32::MAX)).map(|(.., number)| &self[*number]);
        let named = candidates.filter(|channel| channel.spec.name() == name);
        let games = named.clone().find(|channel| channel.lifetime != Lifetime::Released);
        let first = games.or_else(|| named.clone().find(|channel| !channel.spec.audience().is_public()));
        first.map(|channel| channel.spec.audience())
    }

    /// Adds a channel that [`find`](Self::find) does not know, and returns its number.
    pub fn add(&mut self, spec: ChannelSpec, lifetime: Lifetime) -> u32 {
        let channel = Channel { spec, lifetime, is_hosts: false, is_in_chunk: false };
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

    /// Ends the game's use of a temporary channel.
    pub fn release(&mut self, number: u32) {
        if self[number].lifetime == Lifetime::Temporary {
            self[number].lifetime = Lifetime::Released;
            self.forget_if_unused(number);
        }
    }

    /// Ends a host's use of a channel.
    pub fn release_hosts(&mut self, number: u32) {
        if std::mem::take(&mut self[number].is_hosts) {
            self.forget_if_unused(number);
        }
    }

    /// The number of a forgotten channel is reused once the open chunk no longer refers to it.
    fn forget_if_unused(&mut self, number: u32) {
        if self[number].is_unused() {
            self.index.remove(&self.key(&self[number].spec, number));
            if !self[number].is_in_chunk {
                self.free_numbers.push(number);
            }
        }
    }

    /// Notes that the chunk which used this channel has been closed.
    pub fn leave_chunk(&mut self, number: u32) {
        self[number].is_in_chunk = false;
        if self[number].is_unused() {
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
