//! `/health` and `/metrics`: what `tickreel status` says of the served folder.
//!
//! Staff get all of it. The public's answers are made from a [`PublicView`] alone, which has nothing but kinds of trouble.

mod metrics;
mod monitor;
mod public;

use std::sync::Arc;

use axum::{
    Extension,
    extract::State,
    http::{StatusCode, Uri, header},
    response::{IntoResponse, Response},
};
use serde::Serialize;
use tickreel_host::status::FolderStatus;

pub(super) use self::monitor::{Monitor, has_hosts};
use self::public::PublicView;
use super::{feed::Viewer, refusal::KeepAsItIs, routes::Asker, site::Site};
use crate::protocol;

pub(super) const HEALTH: &str = "/health";
pub(super) const METRICS: &str = "/metrics";

/// What the answers are about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Scope {
    /// The servers that record into the served folder.
    Servers,
    /// A bucket or folder that `push` writes to. It tells nothing of the servers, only whether it can be read.
    Archive,
}

/// One look at the served folder.
pub(super) struct Reading {
    scope: Scope,
    pub status: FolderStatus,
    public: PublicView,
}

#[derive(Serialize)]
struct Scoped<T> {
    scope: Scope,
    #[serde(flatten)]
    status: T,
}

/// Whether a request is for one of these routes.
pub(super) fn is_probe(uri: &Uri) -> bool {
    [HEALTH, METRICS].contains(&uri.path().strip_prefix(protocol::STAFF_PATH).unwrap_or(uri.path()))
}

pub(super) async fn get(State(site): State<Arc<Site>>, Extension(viewer): Asker) -> Response {
    let reading = site.monitor.reading().await;
    let scope = reading.scope;
    let (is_well, body) = match viewer {
        Viewer::Staff => (reading.status.is_well(), serde_json::to_string(&Scoped { scope, status: &reading.status })),
        Viewer::Public => (reading.public.is_well(), serde_json::to_string(&Scoped { scope, status: &reading.public })),
    };
    let code = if is_well { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE };
    let body = body.unwrap_or_default() + "\n";
    (code, [(header::CONTENT_TYPE, "application/json")], Extension(KeepAsItIs), body).into_response()
}

/// Answers 200 whatever is wrong, since Prometheus drops the samples of any other answer.
pub(super) async fn get_metrics(State(site): State<Arc<Site>>, Extension(viewer): Asker) -> Response {
    let reading = site.monitor.reading().await;
    let text = match viewer {
        Viewer::Staff => metrics::for_staff(reading.scope, &reading.status),
        Viewer::Public => metrics::for_public(reading.scope, &reading.public),
    };
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text).into_response()
}
