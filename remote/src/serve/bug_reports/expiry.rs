//! Deletes a bug report a week after its last match has gone, so that pictures of a player's screen do not outlast the
//! retention that the operator has set for matches.

use std::{io, sync::Arc, time::Duration};

use tokio::time::sleep;

use super::{BugReports, found, store};
use crate::serve::{blocking, site::Site};

/// Long enough to bring back a disk that was not mounted, or to restore a match that was deleted by mistake.
pub const GRACE_DAYS: u64 = 7;
const LOOK_INTERVAL: Duration = Duration::from_secs(3600);
/// What the log calls the desk itself. No account's name has a space.
const AUTHOR: &str = "the desk";

/// When a report is deleted whose matches have been missing since `unmatched_since`.
pub fn due(unmatched_since: u64) -> u64 {
    unmatched_since.saturating_add(GRACE_DAYS * 86_400)
}

/// Runs for as long as the server does.
pub async fn keep_expiring(site: Arc<Site>) {
    let Ok(reports) = BugReports::of(&site) else { return };
    // After a start the catalogue may still be reading the matches, so the first looks come sooner.
    let mut interval = Duration::from_secs(1);
    loop {
        let is_certain = expire(&site, &reports).await.unwrap_or_else(|error| {
            tracing::warn!(target: "tickreel", "cannot check which bug reports have lost their match: {error}");
            false
        });
        interval = if is_certain { LOOK_INTERVAL } else { LOOK_INTERVAL.min(interval * 2) };
        sleep(interval).await;
    }
}

/// Gives false if it could not tell of some report whether its matches are there.
async fn expire(site: &Site, reports: &Arc<BugReports>) -> io::Result<bool> {
    let mut is_certain = true;
    for report in reports.all().await? {
        let Ok(facts) = report.facts else { continue };
        let found = found::find(site, &facts.spans).await?;
        let since = match (found.demos.is_empty(), facts.unmatched_since) {
            (true, _) if !found.is_certain => {
                is_certain = false;
                continue;
            }
            (true, Some(since)) if due(since) <= store::now() => {
                // A failure has been logged, and the next look tries again.
                let _ = reports.remove(report.id, AUTHOR.into()).await;
                continue;
            }
            (true, None) => Some(store::now()),
            (false, Some(_)) => None,
            (true, Some(_)) | (false, None) => continue,
        };
        let reports = reports.clone();
        blocking(move || reports.store.set_unmatched_since(&report.id, since)).await?;
    }
    Ok(is_certain)
}
