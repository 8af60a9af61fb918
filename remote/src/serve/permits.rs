//! Limits on how many requests read matches at once, so that threads and CPU are left for all others.

use std::{io, sync::Arc};

use tokio::sync::Semaphore;

use super::{READERS_MAX, blocking};

pub(super) struct Permits {
    /// For reading a few seconds of a match. Anyone can ask for any number of different ones.
    pub stretches: Arc<Semaphore>,
    /// For reading a slice of a whole match, for its timeline.
    pub scans: Arc<Semaphore>,
    pub verdicts: Arc<Semaphore>,
}

impl Default for Permits {
    fn default() -> Self {
        let permits = |count| Arc::new(Semaphore::new(count));
        Self { stretches: permits(READERS_MAX / 2), scans: permits(2), verdicts: permits(1) }
    }
}

/// Runs blocking work with one of `permits`. The thread holds it, because the work goes on if the client hangs up.
pub(super) async fn blocking_with<T: Send + 'static>(
    permits: &Arc<Semaphore>,
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    let permit = permits.clone().acquire_owned().await;
    blocking(move || {
        let _permit = permit;
        work()
    })
    .await
}
