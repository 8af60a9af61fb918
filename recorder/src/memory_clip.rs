//! A clip that goes to memory and not to a file. Making one only copies encoded chunks, so the encoder does it.

use std::{path::Path, sync::Arc};

use tickreel_format::{
    SealReason,
    raw::{index::IndexLoad, writer::DemoWriter},
};

use crate::{Error, ErrorKind, pending::Resolver, ring::Ring, shared::Shared};

pub(crate) struct MemoryClip {
    pub from_tick: u64,
    pub last_tick: u64,
    pub result: Resolver<Arc<Vec<u8>>>,
}

impl MemoryClip {
    pub fn make(self, ring: &Ring, shared: &Shared) {
        self.result.resolve(self.bytes(ring, shared).map(Arc::new));
    }

    fn bytes(&self, ring: &Ring, shared: &Shared) -> Result<Vec<u8>, Error> {
        let (chunks, _) = ring.since(self.from_tick, &shared.preamble.root);
        if chunks.is_empty() || shared.settings.ring_bytes == 0 {
            return Err(Error::invalid("the ring holds nothing to clip"));
        }
        let index = chunks.iter().fold(IndexLoad::default(), |index, chunk| index.with(&chunk.fields, &chunk.marks));
        if !index.has_room_for(0, 0) {
            return Err(Error::new(ErrorKind::Overflow, "the ring holds more marks than one demo's index can"));
        }
        let (mut demo, mut bytes) = (DemoWriter::new(shared.preamble.clone()), shared.preamble.bytes.to_vec());
        for chunk in &chunks {
            demo.push(chunk).for_each(|block| bytes.extend_from_slice(block));
        }
        bytes.extend(demo.seal(SealReason::Clip, shared.key.as_ref(), Path::new("")).0);
        Ok(bytes)
    }
}
