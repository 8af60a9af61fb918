//! Looks at the hosts' status again and again, and hands its problems to [`trouble`].

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use tickreel_host::status::{FolderStatus, Problem};
use tokio::time::sleep;

use super::{
    outbox::Outbox,
    rest_after,
    trouble::{self, Sighting},
};
use crate::serve::site::Site;

/// A look is also slow when it waits for a silent host, which is no reason to look away for long.
const REST_MAX: Duration = Duration::from_secs(5);
/// How long a problem must be seen before it is posted. A host reports twice in this time, which shows that one is alive
/// that has only just started, or whose clock is behind.
const CONFIRM_TIME: Duration = Duration::from_secs(4);
/// The kind of problem for a status that cannot be told.
const UNKNOWN: &str = "unknown";

pub async fn watch(site: Arc<Site>, outbox: Arc<Outbox>) {
    let mut first_seen = HashMap::new();
    loop {
        let start = Instant::now();
        let reading = site.monitor.reading().await;
        let rest = rest_after(start).min(REST_MAX);
        let sees_servers = !reading.status.servers().is_empty();
        let mut sightings = sightings(&reading.status);
        confirm(&mut sightings, &mut first_seen, Instant::now());
        let has_changed = {
            let mut state = outbox.state();
            let is_first_server = sees_servers && !state.has_seen_server;
            state.has_seen_server |= sees_servers;
            // A folder without hosts, such as what `push` wrote, is no trouble. One that has lost its hosts is.
            sightings.retain(|sighting| state.has_seen_server || sighting.kind != UNKNOWN);
            trouble::follow(&mut state, &sightings, sees_servers, SystemTime::now()) || is_first_server
        };
        if has_changed {
            outbox.save().await;
        }
        sleep(rest).await;
    }
}

fn sightings(status: &FolderStatus) -> Vec<Sighting> {
    let sighting = |problem: &Problem, is_past| Sighting {
        server: problem.server().unwrap_or_default().into(),
        kind: problem.kind(),
        message: problem.message().into(),
        identity: problem.identity().into(),
        is_past,
        is_confirmed: false,
    };
    let (lasting, past) = (status.problems(), status.notices());
    lasting.iter().map(|it| sighting(it, false)).chain(past.iter().map(|it| sighting(it, true))).collect()
}

/// `first_seen` has, by their keys, since when the sightings of the last look had been seen without a break.
fn confirm(sightings: &mut [Sighting], first_seen: &mut HashMap<String, Instant>, now: Instant) {
    let earlier = std::mem::take(first_seen);
    for sighting in sightings {
        let key = sighting.key();
        let since = earlier.get(&key).copied().unwrap_or(now);
        sighting.is_confirmed = now - since >= CONFIRM_TIME;
        first_seen.insert(key, since);
    }
}
