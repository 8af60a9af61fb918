//! Deletes a bug report a week after its last match has gone, so that pictures of a player's screen do not outlast the
//! retention that the operator has set for matches.
//!
//! A disk that is not mounted looks like an empty folder. So a match counts as gone only while its folder has other demos.

use std::{io, sync::Arc, time::Duration};

use tokio::time::sleep;

use super::{BugReports, found, store};
use crate::serve::{blocking, library::COPY_PREFIX, site::Site};

/// Long enough to restore a match that was deleted by mistake.
pub const GRACE_DAYS: u64 = 7;
const LOOK_INTERVAL: Duration = Duration::from_secs(3600);
/// What the log calls the desk itself. No account's name has a space.
const AUTHOR: &str = "the desk";

/// When a report is deleted whose matches have been missing since `unmatched_since`.
pub fn due(unmatched_since: u64) -> u64 {
    unmatched_since.saturating_add(GRACE_DAYS * 86_400)
}

/// The folder of the demo `name`, in the form of [`Facts::folder`](super::facts::Facts::folder). A case's copy is in no
/// served folder, so it gets the outermost.
pub fn folder_of(name: &str) -> &str {
    name.rfind('/').filter(|_| !name.starts_with(COPY_PREFIX)).map_or("", |slash| &name[..=slash])
}

/// Whether any demo is served from `folder`, or from a folder in it.
pub async fn has_demos(site: &Site, folder: &str) -> io::Result<bool> {
    Ok(site.library.names().await?.keys().any(|name| name.starts_with(folder)))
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
        let mut folder = facts.folder.clone();
        let since = if let Some(demo) = found.demos.first() {
            // A clip may outlast its match, in a folder that says nothing of whether the matches' disk is there.
            if !demo.is_clip() {
                folder = folder_of(&demo.name).into();
            }
            None
        } else if !found.is_certain {
            is_certain = false;
            continue;
        } else if has_demos(site, &folder).await? {
            facts.unmatched_since.or(Some(store::now()))
        } else {
            None
        };
        if since.is_some_and(|since| due(since) <= store::now()) {
            // A failure has been logged, and the next look tries again.
            let _ = reports.remove(report.id, AUTHOR.into()).await;
        } else if since != facts.unmatched_since || folder != facts.folder {
            let reports = reports.clone();
            blocking(move || reports.store.set_whereabouts(&report.id, folder, since)).await?;
        }
    }
    Ok(is_certain)
}
