//! The handover: how chunks get from the tick thread to the encoder without the tick ever waiting.
//!
//! The tick thread fills a [`Batch`]. To close a chunk, it puts that batch into a queue and takes a spare one that the
//! encoder has emptied and sent back, so a steady server allocates nothing. The encoder is usually not even woken: see
//! [`wake`](crate::wake).
//!
//! If the queue is full, the chunk's records and keyframe are dropped. Its declarations and commands stay in the batch,
//! and its ticks and record count are added to one [`Lost`] note. That note goes with the next batch that fits, and the
//! encoder turns it into a chunk with a gap, so the hash chain still covers every tick. The recording's last batch is
//! always accepted. A blocking recorder drops nothing: it waits for room or, without threads, lets the queue grow.

use std::{sync::Arc, time::Duration};

use crossbeam_channel::{Receiver, Sender, bounded};
use tickreel_format::raw::entries::Entries;

use crate::{
    batch::{Batch, Lost, Span},
    builder::WhenFull,
    queue::{Consumer, Producer, Taken, queue},
    shared::Shared,
    wake::{PollSchedule, Sleeper, Waker, wake_channel},
};

/// How many chunks the queue can hold. Its array is made once, so that sending never allocates.
const SLOTS: usize = 1024;
/// The bytes that a queued chunk counts for beside its entries.
const BATCH_BYTES: usize = size_of::<Batch>();

/// The tick thread's end of the queue.
pub(crate) struct Handover {
    shared: Arc<Shared>,
    queue: Producer<Box<Batch>>,
    waker: Waker,
    polls: PollSchedule,
    spare_batches: Receiver<Box<Batch>>,
    spare_keyframes: Receiver<Entries>,
    /// The chunks that were dropped since the last one was sent.
    lost: Option<Lost>,
}

/// The encoder's end of the queue.
pub(crate) struct EncoderEnd {
    shared: Arc<Shared>,
    queue: Consumer<Box<Batch>>,
    sleeper: Sleeper,
    next_poll: Option<Duration>,
    spare_batches: Sender<Box<Batch>>,
    spare_keyframes: Sender<Entries>,
}

pub(crate) fn handover(shared: &Arc<Shared>) -> (Handover, EncoderEnd) {
    let (producer, consumer) = queue((shared.settings.when_full != WhenFull::Grow).then_some(SLOTS));
    let (batch_sender, spare_batches) = bounded(4);
    let (keyframe_sender, spare_keyframes) = bounded(1);
    let (waker, sleeper) = wake_channel();
    let handover = Handover {
        shared: shared.clone(),
        queue: producer,
        waker,
        polls: PollSchedule::default(),
        spare_batches,
        spare_keyframes,
        lost: None,
    };
    let encoder_end = EncoderEnd {
        shared: shared.clone(),
        queue: consumer,
        sleeper,
        next_poll: None,
        spare_batches: batch_sender,
        spare_keyframes: keyframe_sender,
    };
    (handover, encoder_end)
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
        let divisor = if self.lost.is_some() { 2 } else { 1 };
        // One slot is kept free for the recording's last batch.
        queue.bytes() <= self.shared.settings.queue_bytes / divisor && queue.len() < (SLOTS - 1) / divisor
    }

    /// Sends `batch` and leaves an empty one in its place. If its chunk is dropped, returns the number of entries that
    /// were lost. `last` says that the recording ends with this batch.
    pub fn send(&mut self, batch: &mut Box<Batch>, now: Duration, last: bool) -> Option<u64> {
        let when_full = self.shared.settings.when_full;
        if when_full == WhenFull::Wait {
            self.queue.wait_until(|queue| self.has_room(queue));
        }
        if last || when_full == WhenFull::Grow || self.has_room(&self.queue) {
            batch.lost = self.lost.take();
            let bytes = batch.weight() + batch.declared.weight() + BATCH_BYTES;
            let (poll_at, next_poll) = self.polls.next(now);
            batch.next_poll = Some(next_poll);
            // The batch may wait for the encoder's next poll, unless a caller may be waiting for one of its commands,
            // or the queue is over half full: a batch left waiting must never be the reason why the next one is
            // dropped.
            let can_wait = !last
                && batch.commands.is_empty()
                && self.queue.bytes() + bytes <= self.shared.settings.queue_bytes / 2;
            let full = std::mem::replace(batch, self.spare_batches.try_recv().unwrap_or_default());
            let sent = self.queue.send(full, bytes);
            // The clock is read after sending: a poll that is still in the future then cannot miss the batch.
            if !(can_wait && poll_at.is_some_and(|poll_at| self.shared.mode.now() < poll_at)) {
                self.waker.wake();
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

    /// Makes the encoder take the queued batches now, and not at its next poll.
    pub fn wake_encoder(&self) {
        self.waker.wake();
    }

    pub fn spare_keyframe(&self) -> Option<Entries> {
        self.spare_keyframes.try_recv().ok()
    }
}

impl EncoderEnd {
    /// Takes the next batch. With threads it waits for one. Give the batch to [`recycle`](Self::recycle) afterwards.
    pub fn take(&mut self) -> Taken<Box<Batch>> {
        let mode = &self.shared.mode;
        if mode.has_threads() {
            self.sleeper.sleep_until(&self.shared, self.next_poll, || self.queue.has_item());
        }
        self.queue.take(mode.has_threads())
    }

    /// Gives a batch's buffers back to the tick thread. Surplus and oversized buffers are freed here, off the tick.
    pub fn recycle(&mut self, mut batch: Box<Batch>) {
        self.next_poll = batch.next_poll;
        batch.stores_time = false;
        batch.ends_dictionary = false;
        if let Some(parts) = batch.clear_chunk() {
            let _ = self.spare_keyframes.try_send(parts);
        }
        if batch.entries.bytes.capacity() <= (4 * self.shared.settings.chunk_bytes).max(1 << 20) {
            let _ = self.spare_batches.try_send(batch);
        }
        self.queue.release();
    }
}
