//! The cache of open [`Feed`]s.
//!
//! A feed is *followed*, that is kept up to date in the background, until it has *settled*: its demo has ended and all of it is
//! released. Settled feeds are kept in a least-recently-used cache.

use std::{
    collections::HashMap,
    io,
    sync::{Arc, Mutex, Weak},
    time::{Duration, Instant},
};

use tickreel_player::{FileSource, Source};
use tokio::{
    sync::Semaphore,
    time::{sleep, sleep_until},
};

use super::{Library, Names, Origin};
use crate::serve::{
    blocking,
    feed::{Edge, Feed, Presence, Stamp, Viewer},
    lock,
};

/// How often a live file is checked for new bytes.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// How often the folder is listed in the background.
const WALK_INTERVAL: Duration = Duration::from_secs(1);
/// A file counts as a possibly running match if its last write is more recent than the delay plus this.
const RECENT: Duration = Duration::from_secs(10);
/// How long spectators who are behind can still finish a demo that retention has deleted.
const LINGER: Duration = Duration::from_secs(60);
/// The most settled feeds that are kept open, by number and by memory.
const KEPT_MAX: usize = 256;
const KEPT_BYTES_MAX: usize = 64 << 20;
/// Loading a file larger than this needs one of two permits, so that large files cannot occupy every thread.
const SMALL_BYTES: u64 = 4 << 20;

pub(super) struct Feeds {
    slots: Mutex<HashMap<String, Slot>>,
    /// The feeds that are live, delayed or just over, by name.
    followed: Mutex<HashMap<String, Arc<Feed>>>,
    large_loads: Semaphore,
}

impl Default for Feeds {
    fn default() -> Self {
        Self { slots: Mutex::default(), followed: Mutex::default(), large_loads: Semaphore::new(2) }
    }
}

struct Slot {
    /// Locked while the feed loads, so that many simultaneous requests read the file only once.
    feed: Arc<tokio::sync::Mutex<Option<Arc<Feed>>>>,
    used: Instant,
    memory_bytes: usize,
}

impl Library {
    /// The followed feed with this name and ID, if there is one. This does not touch the disk.
    pub fn followed(&self, name: &str, viewer: Viewer, id: &str) -> Option<Arc<Feed>> {
        lock(&self.feeds.followed).get(name).filter(|feed| feed.id(viewer) == id).cloned()
    }

    /// How far each [`Viewer`] may read the file with this name, if it is followed. This does not touch the disk.
    pub fn followed_edges(&self, name: &str) -> Option<[Edge; 2]> {
        lock(&self.feeds.followed).get(name).map(|feed| [Viewer::Public, Viewer::Staff].map(|viewer| feed.edge(viewer)))
    }

    /// The feed of the file that has this name now, up to date.
    pub async fn feed(self: &Arc<Self>, name: &str) -> io::Result<Arc<Feed>> {
        // In a task of its own, so that a client who disconnects does not cancel the read for the next one.
        tokio::spawn(self.clone().find_or_load(name.into())).await?
    }

    async fn find_or_load(self: Arc<Self>, name: String) -> io::Result<Arc<Feed>> {
        let (this, its_name) = (self.clone(), name.clone());
        let stamp = blocking(move || this.stamp(&its_name)).await?;
        let slot = {
            let mut slots = lock(&self.feeds.slots);
            let new = || Slot { feed: Arc::default(), used: Instant::now(), memory_bytes: 0 };
            let slot = slots.entry(name.clone()).or_insert_with(new);
            slot.used = Instant::now();
            slot.feed.clone()
        };
        let mut slot = slot.lock().await;
        if let Some(feed) = slot.take() {
            let known = feed.clone();
            match blocking(move || known.refresh()).await {
                Ok(Presence::There) => return Ok(slot.insert(feed).clone()),
                // The old file is served no longer, even if the new one is no demo.
                Ok(Presence::Replaced) => self.unfollow(&name, &Arc::downgrade(&feed)),
                Ok(Presence::Deleted) | Err(_) => {}
            }
        }
        let _permit = if stamp.size > SMALL_BYTES { self.feeds.large_loads.acquire().await.ok() } else { None };
        let (this, its_name) = (self.clone(), name.clone());
        let load = move || Feed::load(this.original(&its_name)?, this.delay);
        let loaded = blocking(move || load().map(|feed| (feed.memory_bytes(), Arc::new(feed)))).await;
        if let Ok((memory_bytes, feed)) = &loaded {
            *slot = Some(feed.clone());
            self.note_memory(&name, *memory_bytes);
            lock(&self.feeds.followed).remove(&name);
            if !feed.is_settled() {
                lock(&self.feeds.followed).insert(name.clone(), feed.clone());
                tokio::spawn(self.clone().follow(name, feed.clone()));
            }
        }
        self.evict();
        loaded.map(|(_, feed)| feed)
    }

    fn note_memory(&self, name: &str, memory_bytes: usize) {
        if let Some(slot) = lock(&self.feeds.slots).get_mut(name) {
            slot.memory_bytes = memory_bytes;
        }
    }

    /// Evicts the least recently used feeds that are over the limits. A followed feed is never evicted, since only it knows
    /// when its chunks reached the disk.
    fn evict(&self) {
        let (mut slots, followed) = (lock(&self.feeds.slots), lock(&self.feeds.followed));
        let mut kept: Vec<_> = slots.iter().filter(|(name, _)| !followed.contains_key(*name)).collect();
        kept.sort_by_key(|(_, slot)| std::cmp::Reverse(slot.used));
        let mut bytes = 0;
        let mut surplus = Vec::new();
        for (nth, (name, slot)) in kept.into_iter().enumerate() {
            bytes += slot.memory_bytes;
            let is_over_limit = nth >= KEPT_MAX || (nth > 0 && bytes > KEPT_BYTES_MAX);
            // A second reference means that a request is loading this feed.
            if is_over_limit && Arc::strong_count(&slot.feed) == 1 {
                surplus.push(name.clone());
            }
        }
        for name in surplus {
            slots.remove(&name);
        }
    }

    /// Polls a feed while its demo is live, and then releases the rest as it falls due.
    async fn follow(self: Arc<Self>, name: String, feed: Arc<Feed>) {
        let own = Arc::downgrade(&feed);
        let mut has_warned = false;
        while !feed.has_ended() && self.still_followed(&name, &own).is_some() {
            sleep(POLL_INTERVAL).await;
            let polled = feed.clone();
            match blocking(move || polled.refresh()).await {
                Ok(Presence::Replaced) => return self.unfollow(&name, &own),
                Err(error) if !has_warned => {
                    has_warned = true;
                    tracing::warn!(target: "tickreel", "{name}: cannot read it: {error}");
                }
                _ => {}
            }
        }
        // The next sleep can last the whole delay, and must not keep a replaced file open.
        drop(feed);
        while let Some(feed) = self.still_followed(&name, &own) {
            match blocking(move || Ok((feed.release(), feed.memory_bytes()))).await {
                Ok((Some(due), _)) => sleep_until(due.into()).await,
                Ok((None, memory_bytes)) => {
                    self.note_memory(&name, memory_bytes);
                    sleep(LINGER).await;
                    break;
                }
                Err(_) => break,
            }
        }
        self.unfollow(&name, &own);
    }

    fn still_followed(&self, name: &str, feed: &Weak<Feed>) -> Option<Arc<Feed>> {
        lock(&self.feeds.followed).get(name).filter(|own| Arc::as_ptr(own) == feed.as_ptr()).cloned()
    }

    /// Stops following a feed, unless another one has taken its name.
    fn unfollow(&self, name: &str, feed: &Weak<Feed>) {
        let mut followed = lock(&self.feeds.followed);
        if followed.get(name).is_some_and(|own| Arc::as_ptr(own) == feed.as_ptr()) {
            followed.remove(name);
        }
        drop(followed);
        self.evict();
    }

    /// Whether a new or changed file may be a running match that is not followed yet, or may have replaced a demo that
    /// is no longer polled.
    fn needs_a_look(&self, name: &str, stamp: &Stamp) -> bool {
        // An object never grows, and loading its feed would download all of it.
        let Origin::Folder(folder) = &self.origin else { return false };
        if let Some(feed) = lock(&self.feeds.followed).get(name) {
            return feed.has_ended();
        }
        let is_recent = stamp.modified.elapsed().unwrap_or_default() < self.delay + RECENT;
        // The date of a file that is still open may be stale.
        let is_open = || FileSource::open(folder.root.join(name)).is_ok_and(|file| file.may_grow().unwrap_or(false));
        !self.delay.is_zero() && (is_recent || is_open())
    }

    /// Starts following each running match before anyone asks for it, so that the delay counts from when each chunk really
    /// arrived. Also closes deleted files, whose disk space is not freed while they are open.
    pub(super) async fn tend_feeds(self: Arc<Self>) {
        let mut before = Names::default();
        loop {
            let names = self.names().await.unwrap_or_else(|_| before.clone());
            let (this, known, now) = (self.clone(), before.clone(), names.clone());
            let due_for_a_look = blocking(move || {
                if Arc::ptr_eq(&known, &now) {
                    return Ok(Vec::new());
                }
                let changed = now.iter().filter(|(name, stamp)| known.get(*name) != Some(stamp));
                let wanted = changed.filter(|(name, stamp)| this.needs_a_look(name, stamp));
                Ok(Vec::from_iter(wanted.map(|(name, _)| name.clone())))
            });
            for name in due_for_a_look.await.unwrap_or_default() {
                tokio::spawn(self.clone().find_or_load(name));
            }
            lock(&self.feeds.slots).retain(|name, slot| names.contains_key(name) || slot.used.elapsed() < LINGER);
            before = names;
            sleep(WALK_INTERVAL).await;
        }
    }
}
