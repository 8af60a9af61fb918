//! The tick thread's end of the queue to the encoder: hand a chunk over, or drop it and remember that.

use crossbeam_channel::{Receiver, Sender, bounded};
use tickreel_format::raw::entries::Entries;

use crate::{
    batch::{Batch, Lost, Span},
    builder::Settings,
    queue::{Consumer, Producer, queue},
};

/// Chunks that can wait. The queue's array is made once, so that sending never allocates.
const SLOTS: usize = 1024;
/// What a chunk counts for beside its entries.
const BATCH_BYTES: usize = size_of::<Batch>();

pub(crate) struct Handover {
    queue: Producer<Box<Batch>>,
    spare_batches: Receiver<Box<Batch>>,
    spare_keyframes: Receiver<Entries>,
    bytes_max: usize,
    blocking: bool,
    lost: Option<Lost>,
}

/// The encoder's end.
pub(crate) struct Intake {
    pub queue: Consumer<Box<Batch>>,
    spare_batches: Sender<Box<Batch>>,
    spare_keyframes: Sender<Entries>,
    chunk_bytes: usize,
}

pub(crate) fn handover(settings: &Settings) -> (Handover, Intake) {
    let (producer, consumer) = queue(Some(SLOTS));
    let (batches, keyframes) = (bounded(4), bounded(1));
    let handover = Handover {
        queue: producer,
        spare_batches: batches.1,
        spare_keyframes: keyframes.1,
        bytes_max: settings.queue_bytes,
        blocking: settings.blocking,
        lost: None,
    };
    let chunk_bytes = settings.chunk_bytes;
    (handover, Intake { queue: consumer, spare_batches: batches.0, spare_keyframes: keyframes.0, chunk_bytes })
}

impl Handover {
    pub fn queued_bytes(&self) -> usize {
        self.queue.bytes()
    }

    /// Whether chunks are being dropped, so that making a keyframe would be wasted.
    #[inline]
    pub fn is_congested(&self) -> bool {
        self.lost.is_some() && !self.has_room(&self.queue)
    }

    /// Any chunk fits while the queue is under its limit, so that a keyframe larger than the limit gets through. After
    /// a drop the queue must halve first, which makes one gap and not many.
    fn has_room(&self, queue: &Producer<Box<Batch>>) -> bool {
        let halve = u32::from(self.lost.is_some());
        // One slot is kept for the last batch.
        queue.bytes() <= self.bytes_max >> halve && queue.len() < (SLOTS - 1) >> halve
    }

    /// Sends `batch` and leaves an empty one in its place. If its chunk is dropped, returns the entries lost with it.
    pub fn send(&mut self, batch: &mut Box<Batch>, last: bool) -> Option<u64> {
        if self.blocking {
            self.queue.wait_until(|queue| self.has_room(queue));
        }
        if last || self.has_room(&self.queue) {
            batch.lost = self.lost.take();
            let bytes = batch.weight() + BATCH_BYTES;
            let full = std::mem::replace(batch, self.spare_batches.try_recv().unwrap_or_default());
            *batch = self.queue.send(full, bytes).err()?;
            // The encoder has died. Dropping the commands tells whoever waits for them.
            batch.commands.clear();
        }
        let parts = batch.keyframe.as_ref().map_or(0, |(_, parts)| parts.rows.len());
        let dropped = (batch.entries.rows.len() + parts) as u64;
        if let Some(span) = batch.span {
            let lost = self.lost.get_or_insert(Lost { span, records: 0 });
            lost.span = Span { last_tick: span.last_tick, next_tick: span.next_tick, ..lost.span };
            lost.records += dropped + batch.refused.and_then(|gap| gap.records()).unwrap_or(0);
        }
        batch.clear_chunk();
        Some(dropped)
    }

    pub fn spare_keyframe(&self) -> Option<Entries> {
        self.spare_keyframes.try_recv().ok()
    }
}

impl Intake {
    /// Gives a batch's buffers back to the tick thread. What it has no need for is freed here, off the tick.
    pub fn recycle(&self, mut batch: Box<Batch>) {
        if let Some(parts) = batch.clear_chunk() {
            let _ = self.spare_keyframes.try_send(parts);
        }
        if batch.entries.bytes.capacity() <= (4 * self.chunk_bytes).max(1 << 20) {
            let _ = self.spare_batches.try_send(batch);
        }
    }
}
