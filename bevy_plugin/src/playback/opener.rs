//! Opens a demo in the background, and then follows it for as long as it is live: on a thread, or in a browser as a task.

use std::{
    path::PathBuf,
    sync::{Arc, Mutex, PoisonError},
};

use tickreel_player::{Demo, Error, PartSource};

/// What to open.
pub(super) enum Wanted {
    /// This file, and the parts that follow it.
    Match(PathBuf),
    /// Only this file.
    File(PathBuf),
    Source(PartSource),
}

/// The background work, which ends once this is dropped.
pub(super) struct Opener {
    slot: Slot,
    #[cfg(target_family = "wasm")]
    _task: bevy::tasks::Task<()>,
}

/// The newest demo that playback has not taken yet.
#[derive(Clone, Default)]
struct Slot(Arc<Mutex<Option<Result<Demo, Error>>>>);

impl Wanted {
    pub fn path(&self) -> PathBuf {
        match self {
            Self::Match(path) | Self::File(path) => path.clone(),
            Self::Source(source) => source.path().into(),
        }
    }
}

impl Opener {
    #[cfg(not(target_family = "wasm"))]
    pub fn start(wanted: Wanted) -> Self {
        let slot = Slot::default();
        let theirs = slot.clone();
        let spawned = std::thread::Builder::new().name("tickreel-open".into()).spawn(move || {
            if let Err(error) = follow(wanted, &theirs) {
                theirs.put(Err(error));
            }
        });
        if let Err(error) = spawned {
            slot.put(Err(Error::payload(format!("cannot start a thread to open it: {error}"), None)));
        }
        Self { slot }
    }

    #[cfg(target_family = "wasm")]
    pub fn start(wanted: Wanted) -> Self {
        let slot = Slot::default();
        let theirs = slot.clone();
        // In a browser a pool is only a handle on the event loop, so this also works without `TaskPoolPlugin`.
        let task = bevy::tasks::TaskPool::new().spawn_local(async move {
            if let Err(error) = follow(wanted, &theirs).await {
                theirs.put(Err(error));
            }
        });
        Self { slot, _task: task }
    }

    pub fn take(&self) -> Option<Result<Demo, Error>> {
        self.slot.0.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

impl Slot {
    fn put(&self, demo: Result<Demo, Error>) {
        // Keep the old value until the lock is released, so that freeing a demo does not hold up the frame.
        let _before = self.0.lock().unwrap_or_else(PoisonError::into_inner).replace(demo);
    }
}

#[cfg(not(target_family = "wasm"))]
fn follow(wanted: Wanted, slot: &Slot) -> Result<(), Error> {
    use tickreel_player::Follower;

    let mut follower = match wanted {
        Wanted::Match(path) => Follower::open(path)?,
        Wanted::File(path) => Follower::new(PartSource::open(path)?.alone())?,
        Wanted::Source(source) => Follower::new(source)?,
    };
    slot.put(Ok(follower.demo().clone()));
    // The other holder of the slot is the `Opener`.
    while follower.demo().is_live() && Arc::strong_count(&slot.0) > 1 {
        if follower.wait() {
            slot.put(Ok(follower.demo().clone()));
        }
    }
    Ok(())
}

#[cfg(target_family = "wasm")]
async fn follow(wanted: Wanted, slot: &Slot) -> Result<(), Error> {
    let Wanted::Source(source) = wanted else {
        let cause = "a browser cannot open a path: give `PlaybackCommand::OpenSource` a source from \
                     `bevy_tickreel::browser::open_url` or `open_files`";
        return Err(Error::payload(cause, None));
    };
    let mut live = tickreel_browser::Live::open(source).await?;
    slot.put(Ok(live.demo().clone()));
    while live.demo().is_live() {
        let goes_on = live.changed().await;
        slot.put(Ok(live.demo().clone()));
        if !goes_on {
            break;
        }
    }
    Ok(())
}
