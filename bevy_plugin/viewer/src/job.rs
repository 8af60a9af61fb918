//! Work that reads a demo on another thread, so that no frame waits for it.

use std::{
    ops::RangeInclusive,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    thread,
};

use bevy::prelude::*;
use bevy_tickreel::player::{ChannelFilter, Demo, Entry};

/// The handle that a system keeps of a background job. Dropping it cancels the work.
pub(crate) struct Job<T> {
    worker: Arc<Worker<T>>,
}

/// What the job's thread uses to publish results and to learn that it was cancelled.
pub(crate) struct Worker<T> {
    latest: Mutex<Option<T>>,
    cancelled: AtomicBool,
}

impl<T: Send + 'static> Job<T> {
    pub fn spawn(work: impl FnOnce(&Arc<Worker<T>>) + Send + 'static) -> Self {
        let worker = Arc::new(Worker { latest: Mutex::new(None), cancelled: AtomicBool::new(false) });
        let shared = worker.clone();
        if let Err(error) = thread::Builder::new().name("tickreel-viewer".into()).spawn(move || work(&shared)) {
            warn!("cannot start a thread: {error}");
        }
        Self { worker }
    }
}

impl<T> Job<T> {
    /// Takes the newest result, if there is a new one. Sets `job` to `None` once its thread has ended.
    pub fn poll(job: &mut Option<Self>) -> Option<T> {
        let ended = Arc::strong_count(&job.as_ref()?.worker) == 1;
        let latest = job.as_ref()?.worker.latest.lock().unwrap_or_else(PoisonError::into_inner).take();
        job.take_if(|_| ended);
        latest
    }
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.worker.cancelled.store(true, SeqCst);
    }
}

impl<T> Worker<T> {
    pub fn publish(&self, result: T) {
        *self.latest.lock().unwrap_or_else(PoisonError::into_inner) = Some(result);
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(SeqCst)
    }

    /// The entries on these ticks, until the job is cancelled. Damaged segments are skipped, since the badge reports them.
    pub fn entries(
        &self,
        demo: &Demo,
        ticks: RangeInclusive<u64>,
        filter: &ChannelFilter,
    ) -> impl Iterator<Item = Entry> {
        let reader = demo.read().ticks(ticks).channels(filter.clone()).with_withheld().past_damage();
        reader.take_while(|_| !self.is_cancelled()).flatten()
    }
}

pub(crate) fn tick_of(entry: &Entry) -> u64 {
    match entry {
        Entry::Record(record) => record.tick(),
        Entry::Mark(mark) => mark.tick(),
        Entry::Gap(gap) => *gap.ticks().start(),
        Entry::Withheld(withheld) => *withheld.ticks().start(),
        _ => 0,
    }
}

/// Runs `work` on the calling thread, and returns its last result.
#[cfg(test)]
pub(crate) fn run<T>(work: impl FnOnce(&Worker<T>)) -> T {
    let worker = Worker { latest: Mutex::new(None), cancelled: AtomicBool::new(false) };
    work(&worker);
    worker.latest.into_inner().unwrap().unwrap()
}
