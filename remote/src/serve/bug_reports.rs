//! Players' bug reports: clients' own recordings, which staff add to the desk and open beside the server's match.
//!
//! Every route is under the staff path, and no report is opened through the library, so the public cannot get one.
//!
//! | Module | Job |
//! |---|---|
//! | `facts`, `store` | the stored form; adding, listing and removing the files, and the log |
//! | `add` | takes an upload, or says why not |
//! | `found` | finds the matches that a report goes with |
//! | `beside` | a report's lines and screenshots on a match's ticks, for `web/bug-report` |
//! | `pages`, `offer` | the list and a report's page; what a match's page says of its reports |
//! | `expiry` | deletes a report some time after its matches |

mod add;
mod beside;
mod expiry;
mod facts;
mod found;
mod offer;
mod pages;
mod store;

use std::{io, path::Path, sync::Arc};

use axum::{
    Router,
    http::StatusCode,
    routing::{get, post},
};
use tokio::sync::Semaphore;

pub(super) use self::{
    add::{UPLOAD_TIME, is_upload},
    expiry::keep_expiring,
    offer::Offer,
};
use self::{
    beside::Placements,
    store::{Report, Store},
};
use super::{
    blocking,
    refusal::{Refusal, UNAVAILABLE},
    site::Site,
};
use crate::protocol::STAFF_PATH;

/// The list's address, from the staff path.
pub(super) const LIST: &str = "bug-reports";
const NO_REPORT: Refusal = Refusal(StatusCode::NOT_FOUND, "there is no such bug report; it may have been removed");
/// An upload is held in memory until it has been checked.
const UPLOADS_MAX: usize = 4;

/// What the requests about bug reports share.
pub(super) struct BugReports {
    store: Store,
    placements: Placements,
    uploads: Arc<Semaphore>,
    /// Lets one report be read in full at a time.
    readings: Arc<Semaphore>,
}

impl BugReports {
    pub fn new(state: &Path) -> Self {
        Self {
            store: Store::new(state),
            placements: Placements::default(),
            uploads: Semaphore::new(UPLOADS_MAX).into(),
            readings: Semaphore::new(1).into(),
        }
    }

    fn of(site: &Site) -> Result<Arc<Self>, Refusal> {
        let desk = site.desk.as_ref().ok_or(Refusal(StatusCode::NOT_FOUND, "there is no such page or demo"))?;
        Ok(desk.bug_reports.clone())
    }

    async fn get(self: &Arc<Self>, id: String) -> Result<Report, Refusal> {
        let this = self.clone();
        blocking(move || Ok(this.store.get(&id))).await?.ok_or(NO_REPORT)
    }

    /// All reports, the newest first.
    async fn all(self: &Arc<Self>) -> io::Result<Vec<Report>> {
        let this = self.clone();
        blocking(move || this.store.all()).await
    }

    /// Deletes a report, and closes its file, which would otherwise go on taking up its disk space.
    async fn remove(self: &Arc<Self>, id: String, author: String) -> Result<(), Refusal> {
        let this = self.clone();
        let remove = move || {
            this.placements.forget(&id);
            this.store.remove(&id, &author)
        };
        blocking(remove).await.map_err(|error| {
            tracing::warn!(target: "tickreel", "cannot remove a bug report: {error}");
            UNAVAILABLE
        })
    }
}

pub(super) fn routes() -> Router<Arc<Site>> {
    let staff = |rest: &str| format!("{STAFF_PATH}/{LIST}{rest}");
    Router::new()
        .route(&staff(""), get(pages::list))
        .route(&staff("/add"), post(add::post))
        .route(&staff("/{id}"), get(pages::report))
        .route(&staff("/{id}/file"), get(pages::download))
        .route(&staff("/{id}/remove"), post(pages::remove))
        .route(&staff("/{id}/beside"), get(beside::get))
        .route(&staff("/{id}/screenshot"), get(beside::screenshot))
}
