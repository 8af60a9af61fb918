//! The tick thread's end of the queue to the encoder: hand a chunk over, or drop it and remember that.

use std::time::Instant;

use crossbeam_channel::{Receiver, Sender, bounded};
use tickreel_format::raw::entries::Entries;

use crate::{
    batch::{Batch, Lost, Span},
    bell::{Bell, Sleeper, Timetable, bell},
    builder::Settings,
    queue::{Consumer, Producer, queue},
};

/// Chunks that can wait. The queue's array is made once, so that sending never allocates.
const SLOTS: usize = 1024;
/// What a chunk counts for beside its entries.
const BATCH_BYTES: usize = size_of::<Batch>();

pub(crate) struct Handover {
    queue: Producer<Box<Batch>>,
    bell: Bell,
    timetable: Timetable,
    spare_batches: Receiver<Box<Batch>>,
    spare_keyframes: Receiver<Entries>,
    bytes_max: usize,
    blocking: bool,
    lost: Option<Lost>,
}

/// The encoder's end.
pub(crate) struct Intake {
    queue: Consumer<Box<Batch>>,
    sleeper: Sleeper,
    next_look: Option<Instant>,
    spare_batches: Sender<Box<Batch>>,
    spare_keyframes: Sender<Entries>,
    chunk_bytes: usize,
}

pub(crate) fn handover(settings: &Settings) -> (Handover, Intake) {
    let (producer, consumer) = queue(Some(SLOTS));
    let (batches, keyframes) = (bounded(4), bounded(1));
    let (bell, sleeper) = bell();
    let handover = Handover {
        queue: producer,
        bell,
        timetable: Timetable::new(Instant::now()),
        spare_batches: batches.1,
        spare_keyframes: keyframes.1,
        bytes_max: settings.queue_bytes,
        blocking: settings.blocking,
        lost: None,
    };
    let chunk_bytes = settings.chunk_bytes;
    (
        handover,
        Intake {
            queue: consumer,
            sleeper,
            next_look: None,
            spare_batches: batches.0,
            spare_keyframes: keyframes.0,
            chunk_bytes,
        },
    )
}

impl Handover {
    pub fn queued_bytes(&self) -> usize {
        self.queue.bytes()
    }

    pub fn queued_chunks(&self) -> usize {
        self.queue.len()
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
    pub fn send(&mut self, batch: &mut Box<Batch>, now: Instant, last: bool) -> Option<u64> {
        if self.blocking {
            self.queue.wait_until(|queue| self.has_room(queue));
        }
        if last || self.has_room(&self.queue) {
            batch.lost = self.lost.take();
            let bytes = batch.weight() + BATCH_BYTES;
            let (look, next_look) = self.timetable.next(now);
            batch.next_look = Some(next_look);
            // Someone may be waiting for a command, and what is left lying must never be why the next chunk is dropped.
            let can_wait = !last && batch.commands.is_empty() && self.queue.bytes() + bytes <= self.bytes_max / 2;
            let full = std::mem::replace(batch, self.spare_batches.try_recv().unwrap_or_default());
            let sent = self.queue.send(full, bytes);
            // The clock is read after sending: a look that is still to come then cannot miss it.
            if !(can_wait && look.is_some_and(|look| Instant::now() < look)) {
                self.bell.ring();
            }
            *batch = sent.err()?;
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

    /// Has the encoder take what waits for it now.
    pub fn hurry(&self) {
        self.bell.ring();
    }

    pub fn spare_keyframe(&self) -> Option<Entries> {
        self.spare_keyframes.try_recv().ok()
    }
}

impl Intake {
    /// Waits for the next batch and works on it. `None` once the recorder is gone.
    pub fn take<E>(&mut self, work: impl FnOnce(&mut Batch) -> Result<(), E>) -> Option<Result<(), E>> {
        self.sleeper.sleep_until(self.next_look, || self.queue.has_item());
        let (next_look, result) =
            self.queue.take(|mut batch| (batch.next_look, work(&mut batch).map(|()| self.recycle(batch))))?;
        self.next_look = next_look;
        Some(result)
    }

    /// Gives a batch's buffers back to the tick thread. What it has no need for is freed here, off the tick.
    fn recycle(&self, mut batch: Box<Batch>) {
        if let Some(parts) = batch.clear_chunk() {
            let _ = self.spare_keyframes.try_send(parts);
        }
        if batch.entries.bytes.capacity() <= (4 * self.chunk_bytes).max(1 << 20) {
            let _ = self.spare_batches.try_send(batch);
        }
    }
}
