//! The desk's cases: opening one from the watch page, the list, a case's page, and the link for the accused.
//!
//! The cases are the host's own ([`tickreel_host::Case`]), read from the journals for every page, so the desk and the
//! command line cannot disagree.

mod actions;
mod appeal;
mod download;
mod folders;
mod form;
mod jobs;
mod links;
mod list;
mod names;
mod open;
mod page;
mod parts;
mod results;
mod stretch;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use axum::{
    Router,
    http::StatusCode,
    routing::{get, post},
};

use self::{folders::Folders, jobs::Jobs, links::Links, names::Names};
pub(super) use self::{
    folders::{Filed, OWN},
    form::form,
    names::find as player_names,
    parts::time,
};
use super::{refusal::Refusal, site::Site};
use crate::protocol::STAFF_PATH;

/// What the requests about cases share.
pub(super) struct Cases {
    pub folders: Folders,
    links: Links,
    jobs: Jobs,
    names: Names,
}

impl Cases {
    /// `served` is the canonical path of the served folder, or `None` for a bucket.
    pub fn new(state: &Path, served: Option<PathBuf>) -> Self {
        Self {
            folders: Folders::new(state, served),
            links: Links::new(state),
            jobs: Jobs::default(),
            names: Names::default(),
        }
    }

    /// The folder with the desk's own copies of stretches.
    pub fn copies(&self) -> PathBuf {
        self.folders.own.path().join("evidence")
    }

    fn of(site: &Site) -> Result<Arc<Self>, Refusal> {
        let desk = site.desk.as_ref().ok_or(Refusal(StatusCode::NOT_FOUND, "there is no such page or demo"))?;
        Ok(desk.cases.clone())
    }
}

pub(super) fn routes() -> Router<Arc<Site>> {
    let staff = |rest: &str| format!("{STAFF_PATH}/cases{rest}");
    Router::new()
        .route(&staff(""), get(list::get))
        .route(&staff("/case"), get(page::get))
        .route(&staff("/evidence"), get(download::evidence))
        .route(&staff("/zip"), get(download::export))
        .route(&staff("/pending"), get(jobs::get))
        .route(&staff("/open"), post(open::post))
        .route(&staff("/note"), post(actions::note))
        .route(&staff("/ask-to-close"), post(actions::ask_to_close))
        .route(&staff("/keep-open"), post(actions::keep_open))
        .route(&staff("/close"), post(actions::close))
        .route(&staff("/export"), post(actions::export))
        .route(&staff("/link"), post(actions::link))
        .route(&staff("/revoke"), post(actions::revoke))
        .route("/appeal/{secret}", get(appeal::page))
        .route("/appeal/{secret}/data", get(appeal::data))
        .route("/appeal/{secret}/appeal.zip", get(appeal::zip))
}
