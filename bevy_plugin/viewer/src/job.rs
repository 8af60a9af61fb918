//! Work that reads a demo in the background, so that no frame waits for it.
//!
//! A job is an async function. It has a thread of its own, on which its reads block. In a browser it shares the page's
//! one thread with the frames, and gives way at each [`Worker::step`].

use std::{
    ops::RangeInclusive,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
};

use bevy_tickreel::player::{ChannelFilter, Demo, Entry, Error, Reader};

#[cfg(target_family = "wasm")]
pub(crate) use self::in_page::with_blocking_reads;
#[cfg(target_family = "wasm")]
use self::in_page::{resume, start};
#[cfg(not(target_family = "wasm"))]
pub(crate) use self::on_thread::with_blocking_reads;
#[cfg(not(target_family = "wasm"))]
use self::on_thread::{resume, start};

/// The handle that a system keeps of a background job. Dropping it cancels the work.
pub(crate) struct Job<T> {
    worker: Arc<Worker<T>>,
}

/// What the work uses to read, to publish results and to learn that it was cancelled.
pub(crate) struct Worker<T> {
    latest: Mutex<Option<T>>,
    cancelled: AtomicBool,
}

impl<T: Send + 'static> Job<T> {
    pub fn spawn(work: impl AsyncFnOnce(&Worker<T>) + Send + 'static) -> Self {
        let worker = Arc::new(Worker { latest: Mutex::new(None), cancelled: AtomicBool::new(false) });
        let shared = worker.clone();
        start(async move || work(&shared).await);
        Self { worker }
    }
}

impl<T> Job<T> {
    /// Cancels the work, as dropping does, for a caller that still wants to learn how it ends.
    pub fn cancel(&self) {
        self.worker.cancelled.store(true, SeqCst);
    }

    /// Takes the newest result, if there is a new one. Sets `job` to `None` once its work has ended.
    pub fn poll(job: &mut Option<Self>) -> Option<T> {
        let ended = Arc::strong_count(&job.as_ref()?.worker) == 1;
        let latest = job.as_ref()?.worker.latest.lock().unwrap_or_else(PoisonError::into_inner).take();
        job.take_if(|_| ended);
        latest
    }
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.cancel();
    }
}

impl<T> Worker<T> {
    pub fn publish(&self, result: T) {
        *self.latest.lock().unwrap_or_else(PoisonError::into_inner) = Some(result);
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(SeqCst)
    }

    /// Takes a short step that reads the demo, and repeats it for as long as its bytes are not ready. `None` once the job
    /// is cancelled.
    pub async fn step<R>(&self, mut step: impl FnMut() -> Result<R, Error>) -> Option<Result<R, Error>> {
        resume(|| if self.is_cancelled() { Ok(None) } else { step().map(Some) }).await.transpose()
    }

    /// The entries on these ticks, until the job is cancelled. Damaged segments are skipped, since the badge reports them.
    pub fn entries(&self, demo: &Demo, ticks: RangeInclusive<u64>, filter: &ChannelFilter) -> Entries<'_, T> {
        Entries {
            reader: demo.read().ticks(ticks).channels(filter.clone()).with_withheld().past_damage(),
            worker: self,
        }
    }
}

pub(crate) struct Entries<'a, T> {
    reader: Reader,
    worker: &'a Worker<T>,
}

impl<T> Entries<'_, T> {
    pub async fn next(&mut self) -> Option<Entry> {
        loop {
            if let Ok(entry) = self.worker.step(|| self.reader.next().transpose()).await? {
                return entry;
            }
        }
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

#[cfg(not(target_family = "wasm"))]
mod on_thread {
    use std::{thread, time::Duration};

    use bevy::{log::warn, tasks::block_on};
    use bevy_tickreel::player::{Error, ErrorKind};

    /// How soon a game's own source is asked again, if it does not wait for its bytes.
    const RETRY_AFTER: Duration = Duration::from_millis(2);

    pub fn start(work: impl AsyncFnOnce() + Send + 'static) {
        if let Err(error) = thread::Builder::new().name("tickreel-viewer".into()).spawn(move || block_on(work())) {
            warn!("cannot start a thread: {error}");
        }
    }

    pub async fn resume<R>(mut step: impl FnMut() -> Result<R, Error>) -> Result<R, Error> {
        loop {
            match step() {
                Err(error) if error.kind() == ErrorKind::NotReady => thread::sleep(RETRY_AFTER),
                result => return result,
            }
        }
    }

    /// Runs code that expects each read to wait for its bytes.
    pub async fn with_blocking_reads<R>(mut work: impl FnMut() -> R) -> R {
        work()
    }
}

#[cfg(target_family = "wasm")]
mod in_page {
    pub use bevy_tickreel::browser::repeat as with_blocking_reads;
    use bevy_tickreel::{browser, player::Error};

    pub fn start(work: impl AsyncFnOnce() + 'static) {
        wasm_bindgen_futures::spawn_local(async move { work().await });
    }

    pub async fn resume<R>(step: impl FnMut() -> Result<R, Error>) -> Result<R, Error> {
        browser::breathe().await;
        browser::resume(step).await
    }
}

/// Runs `work` on the calling thread, and returns its last result.
#[cfg(test)]
pub(crate) fn run<T>(work: impl AsyncFnOnce(&Worker<T>)) -> T {
    let worker = Worker { latest: Mutex::new(None), cancelled: AtomicBool::new(false) };
    bevy::tasks::block_on(work(&worker));
    worker.latest.into_inner().unwrap().unwrap()
}

#[cfg(test)]
mod tests {
    use std::io;

    use bevy_tickreel::player::{Checks, Source, Verdict, Verification};
    use tickreel_suite::game::Match;

    use super::*;

    /// Once `stalls` is set, the first read at each offset is not ready.
    struct Stalling {
        bytes: Vec<u8>,
        stalls: Arc<AtomicBool>,
        has_stalled_at: Mutex<Vec<u64>>,
    }

    impl Source for Stalling {
        fn size(&self) -> io::Result<u64> {
            self.bytes.size()
        }

        fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
            let mut stalled = self.has_stalled_at.lock().unwrap();
            if self.stalls.load(SeqCst) && !stalled.contains(&offset) {
                stalled.push(offset);
                return Err(io::ErrorKind::WouldBlock.into());
            }
            self.bytes.read_at(offset, buffer)
        }
    }

    /// A demo whose bytes are not ready when they are first read.
    fn stalling(played: &Match) -> Demo {
        let stalls = Arc::new(AtomicBool::new(false));
        let source = Stalling { bytes: played.bytes.clone(), stalls: stalls.clone(), has_stalled_at: Mutex::default() };
        let demo = Demo::from_source(source).unwrap();
        stalls.store(true, SeqCst);
        demo
    }

    #[test]
    fn bytes_that_are_not_ready_lose_no_entry_and_are_no_damage() {
        let played = Match::plain(300);
        let records = run(async |worker| {
            let mut entries = worker.entries(&stalling(&played), 0..=u64::MAX, &ChannelFilter::all());
            let mut records = 0;
            while let Some(entry) = entries.next().await {
                records += usize::from(matches!(entry, Entry::Record(record) if !record.is_keyframe()));
            }
            worker.publish(records);
        });
        assert_eq!(records, played.records.len());

        let mut verification = Verification::of_file(stalling(&played), &Checks::new());
        let verdict = run(async |worker| {
            loop {
                if let Some(report) = worker.step(|| verification.step()).await.unwrap().unwrap() {
                    return worker.publish(report.verdict());
                }
            }
        });
        assert_eq!(verdict, Verdict::Whole);
    }
}
