//! No thread outlives shutting a host down, or waiting for a recorder to finish.

use std::{
    cell::OnceCell,
    io,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

use tickreel_host::{Clip, Host, Offence, Recorder};
use tickreel_recorder::{Disk, Storage, StorageFile};
use tickreel_suite::{Fault, Memory, wait_until};

use crate::support::{Server, Site, header};

/// Counts the threads that have made a file and not yet exited. The encoder and the host's own thread each hold the
/// storage while they run, so they show in the reference count.
struct Watched<S>(S, Arc<AtomicUsize>);

/// A thread-local value, which is dropped as its thread exits.
struct Exit(Arc<AtomicUsize>);

impl Drop for Exit {
    fn drop(&mut self) {
        // Lets a caller that does not join the thread get ahead.
        (0..5_000_000).for_each(|_| std::hint::spin_loop());
        self.0.fetch_sub(1, SeqCst);
    }
}

impl<S: Storage> Storage for Watched<S> {
    fn create(&self, path: &Path) -> io::Result<Box<dyn StorageFile>> {
        thread_local!(static EXIT: OnceCell<Exit> = const { OnceCell::new() });
        EXIT.with(|exit| {
            exit.get_or_init(|| {
                self.1.fetch_add(1, SeqCst);
                Exit(self.1.clone())
            });
        });
        self.0.create(path)
    }
}

/// The threads that are still running, and the other holders of the count.
fn left(running: &Arc<AtomicUsize>) -> (usize, usize) {
    (running.load(SeqCst), Arc::strong_count(running) - 1)
}

fn record_with_a_clip(memory: &Memory, running: &Arc<AtomicUsize>) -> Recorder {
    let mut recorder = Recorder::builder(header()).storage(Watched(memory.clone(), running.clone())).start().unwrap();
    recorder.advance(0, |_| {});
    recorder.start_file("match").unwrap();
    recorder.save_clip("clip", Clip::last(Duration::ZERO).and_next(Duration::from_secs(5))).unwrap();
    recorder
}

#[test]
fn shutting_down_joins_the_threads_of_every_recording() {
    let (site, running) = (Site::new(), Arc::default());
    let mut server = Server::new(Host::builder(site.config("")).storage(Watched(Disk, Arc::clone(&running))));
    server.play(3);
    server.host.begin(header());
    server.world = server.host.channel("world");
    server.play(3);
    server.host.save_evidence(Offence::ban("b"));
    server.stop();
    assert_eq!(left(&running), (0, 0));
    assert_eq!((site.demos("matches").len(), site.demos("evidence").len()), (2, 1));
}

#[test]
fn waiting_for_finish_joins_the_threads_of_clips_too() {
    for has_timeout in [false, true] {
        let running = Arc::default();
        let finished = record_with_a_clip(&Memory::default(), &running).finish();
        let result = if has_timeout { finished.wait_timeout(Duration::MAX).unwrap() } else { finished.wait() };
        assert_eq!(left(&running), (0, 0));
        result.unwrap();
    }
}

#[test]
fn a_hung_clip_does_not_hang_finish_and_is_joined_once_the_disk_wakes() {
    let (memory, running) = (Memory::default(), Arc::default());
    memory.inject("clip", 0, Fault::Hang);
    let finished = record_with_a_clip(&memory, &running).finish();
    wait_until("the clip hangs", || memory.calls("clip") == 1);
    finished.wait().unwrap();
    assert_eq!(left(&running).0, 1);

    memory.wake();
    finished.wait().unwrap();
    assert_eq!(left(&running), (0, 0));
}
