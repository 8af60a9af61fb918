//! A queue between two threads that knows how many bytes it holds.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::SeqCst},
};

use crossbeam_channel::{Receiver, Sender, TryRecvError, bounded, unbounded};

/// The sending end. It enforces no byte limit: its owner checks the bytes, and drops or waits.
pub(crate) struct Producer<T> {
    items: Sender<(T, usize)>,
    bytes: Arc<AtomicUsize>,
    released: Receiver<()>,
}

/// The receiving end.
pub(crate) struct Consumer<T> {
    items: Receiver<(T, usize)>,
    bytes: Arc<AtomicUsize>,
    released: Sender<()>,
    /// The bytes of the item that was taken last, until they are released.
    held_bytes: usize,
}

/// What a queue has for its consumer.
pub(crate) enum Taken<T> {
    Item(T),
    /// There is no item now.
    Empty,
    /// There is no item, and the producer is gone.
    Closed,
}

/// Makes a queue. With `slots`, sending never allocates, and the owner must keep the number of items under that.
pub(crate) fn queue<T>(slots: Option<usize>) -> (Producer<T>, Consumer<T>) {
    let (sender, receiver) = slots.map_or_else(unbounded, bounded);
    let (release, released) = bounded(1);
    let bytes = Arc::new(AtomicUsize::new(0));
    (
        Producer { items: sender, bytes: bytes.clone(), released },
        Consumer { items: receiver, bytes, released: release, held_bytes: 0 },
    )
}

impl<T> Producer<T> {
    /// The bytes that are queued or being worked on.
    pub fn bytes(&self) -> usize {
        self.bytes.load(SeqCst)
    }

    /// The items that are queued.
    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// Sends an item without waiting. Gives the item back if the consumer is gone.
    pub fn send(&self, item: T, bytes: usize) -> Result<(), T> {
        self.bytes.fetch_add(bytes, SeqCst);
        self.items.try_send((item, bytes)).map_err(|error| {
            self.bytes.fetch_sub(bytes, SeqCst);
            error.into_inner().0
        })
    }

    /// Waits until `ready` holds or the consumer is gone.
    pub fn wait_until(&self, ready: impl Fn(&Self) -> bool) {
        while !ready(self) && self.released.recv().is_ok() {}
    }
}

impl<T> Consumer<T> {
    pub fn has_item(&self) -> bool {
        !self.items.is_empty()
    }

    /// Takes the next item. With `wait` it waits for one, and never gives [`Taken::Empty`].
    ///
    /// The item's bytes count as queued while it is worked on: until this is called again.
    pub fn take(&mut self, wait: bool) -> Taken<T> {
        self.release();
        let received = if wait { self.items.recv().map_err(TryRecvError::from) } else { self.items.try_recv() };
        match received {
            Ok((item, bytes)) => {
                self.held_bytes = bytes;
                Taken::Item(item)
            }
            Err(TryRecvError::Empty) => Taken::Empty,
            Err(TryRecvError::Disconnected) => Taken::Closed,
        }
    }

    /// Stops counting the item that was taken last as queued.
    pub fn release(&mut self) {
        if self.held_bytes > 0 {
            self.bytes.fetch_sub(std::mem::take(&mut self.held_bytes), SeqCst);
            // A full channel means that a wake-up is already waiting.
            let _ = self.released.try_send(());
        }
    }
}
