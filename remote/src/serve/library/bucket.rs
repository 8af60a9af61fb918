//! A served bucket. Requests are answered from its last listing, which a task keeps up to date, and only reading a demo
//! asks the bucket.

mod health;
mod listing;
mod object;

use std::{
    io,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use tokio::{
    sync::{Notify, watch},
    time::{sleep, timeout},
};

use self::{health::Health, listing::Listing, object::ServedObject};
use super::Names;
use crate::{
    Error, ErrorKind,
    client::Cache,
    location::Location,
    runtime::block_on,
    serve::{
        feed::{Stamp, due_after},
        lock,
    },
    store::{Bucket, Patience},
};

/// The bucket is listed at full pace until this long after the last request.
const BUSY_TIME: Duration = Duration::from_secs(60);
/// Without requests, the pause between listings is this many times as long.
const IDLE_FACTOR: u32 = 20;
/// How long the request that ends an idle time waits for the new listing, so that a link to a new match works at once.
const WAKING_TIME: Duration = Duration::from_secs(1);
/// How often a bucket that is down is asked whether it is back.
const PROBE_INTERVAL: Duration = Duration::from_secs(2);

pub struct ServedBucket {
    s3: Bucket,
    /// What every key starts with: nothing, or a path that ends in a slash.
    pub(super) prefix: String,
    /// The served URL, for the log.
    pub(super) url: String,
    pub(super) health: Health,
    /// The last listing that succeeded.
    listing: Mutex<Listing>,
    cache: Cache,
    last_request: Mutex<Instant>,
    /// Whether the listing is old because no request has come for a while.
    is_idle: watch::Sender<bool>,
    wake: Notify,
}

impl ServedBucket {
    /// Lists the bucket for the first time, so that a wrong URL or wrong credentials stop the server from starting.
    pub(super) fn open(name: &str, key: &str) -> Result<Self, Error> {
        let s3 = Bucket::with_patience(name, Patience::OF_A_VISITOR)?;
        let prefix = if key.is_empty() { String::new() } else { format!("{key}/") };
        let url = Location::Bucket { bucket: name.into(), key: key.into() }.name().display().to_string();
        let listing = block_on(Listing::fetch(&s3, &prefix, None));
        let listing = listing.map_err(|error| {
            Error::caused_by(ErrorKind::Remote, error).context("cannot list it").context(&url).at(&url)
        })?;
        if listing.names.is_empty() {
            tracing::warn!(target: "tickreel", "{url}: there is no demo there yet");
        }
        Ok(Self {
            s3,
            prefix,
            url,
            health: Health::default(),
            listing: Mutex::new(listing),
            cache: Cache::default(),
            last_request: Mutex::new(Instant::now()),
            is_idle: watch::Sender::new(false),
            wake: Notify::new(),
        })
    }

    pub(super) fn names(&self) -> io::Result<Names> {
        self.health.check()?;
        Ok(lock(&self.listing).names.clone())
    }

    /// While the bucket is down this fails alike for every name, since any name may have been pushed meanwhile.
    pub(super) fn stamp(&self, name: &str) -> io::Result<Stamp> {
        self.health.check()?;
        self.listed_stamp(name)
    }

    fn listed_stamp(&self, name: &str) -> io::Result<Stamp> {
        lock(&self.listing).names.get(name).copied().ok_or(io::ErrorKind::NotFound.into())
    }

    /// Fails for an object that is inside the delay, in the same way as for one that does not exist.
    pub(super) fn check_released(&self, name: &str, delay: Duration) -> io::Result<()> {
        let is_released = due_after(self.stamp(name)?.modified, delay) <= Instant::now();
        if is_released { Ok(()) } else { Err(io::ErrorKind::NotFound.into()) }
    }

    pub(super) fn object(self: &Arc<Self>, name: &str) -> io::Result<ServedObject> {
        Ok(ServedObject::new(self.clone(), name, self.stamp(name)?))
    }

    pub(super) async fn note_request(&self) {
        *lock(&self.last_request) = Instant::now();
        self.wake.notify_waiters();
        if *self.is_idle.borrow() {
            let _ = timeout(WAKING_TIME, self.is_idle.subscribe().wait_for(|is_idle| !is_idle)).await;
            // In a large bucket the listing takes longer, and the requests that follow must not each wait for it.
            self.is_idle.send_replace(false);
        }
    }

    /// Lists the bucket again and again, with pauses that grow with its size and while no request comes.
    pub(super) async fn keep_listed(self: Arc<Self>) {
        let mut has_failed = false;
        loop {
            self.pause().await;
            // After a real outage the listing is old, so it is made again without a pause.
            while let Err(error) = self.list_again().await {
                self.health.set_down(true);
                self.is_idle.send_replace(false);
                let is_first_failure = !std::mem::replace(&mut has_failed, true);
                if is_first_failure {
                    tracing::warn!(target: "tickreel", "{}: cannot list it, so demos are unavailable: {error}", self.url);
                }
                let was_down = self.wait_until_up().await;
                // A bucket can answer and still never be listed to its end. The last listing must then not pass for current.
                if is_first_failure && !was_down {
                    self.health.set_down(false);
                }
                if !was_down {
                    self.pause().await;
                }
            }
            self.health.set_down(false);
            self.is_idle.send_replace(false);
            if std::mem::take(&mut has_failed) {
                tracing::info!(target: "tickreel", "{}: it can be listed again", self.url);
            }
        }
    }

    async fn pause(&self) {
        let pause = lock(&self.listing).pause;
        sleep(pause).await;
        // Created before the check, so that a request just after the check still wakes the task.
        let woken = self.wake.notified();
        if lock(&self.last_request).elapsed() > BUSY_TIME.max(pause) {
            self.is_idle.send_replace(true);
            let _ = timeout(pause * (IDLE_FACTOR - 1), woken).await;
        }
    }

    async fn list_again(&self) -> io::Result<()> {
        let before = lock(&self.listing).clone();
        let listing = Listing::fetch(&self.s3, &self.prefix, Some(&before)).await?;
        *lock(&self.listing) = listing;
        Ok(())
    }

    /// Asks for one page until it comes, and says whether that took more than one try. If it did not, perhaps only a
    /// single request has failed.
    async fn wait_until_up(&self) -> bool {
        let mut was_down = false;
        while self.s3.has(self.prefix.trim_end_matches('/')).await.is_err() {
            was_down = true;
            sleep(PROBE_INTERVAL).await;
        }
        was_down
    }
}
