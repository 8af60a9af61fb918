//! Which function answers which URL.

use std::sync::Arc;

use axum::{
    Extension, Router, extract::DefaultBodyLimit, http::StatusCode, middleware, response::Redirect, routing::get,
};

use super::{
    accounts, assets, demo, feed::Viewer, guard::guard, health, listing, page, refusal::Refusal, site::Site,
    web_viewers,
};
use crate::protocol;

/// The largest request body, except for a bug report's file. The largest form is a case's note, in which a character can
/// take 12 bytes.
pub(super) const BODY_BYTES_MAX: usize = 64 << 10;

/// The `Cache-Control` of an answer that never changes.
pub(super) const CACHE_FOREVER: &str = "public, max-age=31536000, immutable";
/// The `Cache-Control` of an answer that changes only when its file is replaced.
pub(super) const CACHE_ONE_MINUTE: &str = "public, max-age=60";
/// The `Cache-Control` of an answer that may change at any time.
pub(super) const CACHE_ONE_SECOND: &str = "public, max-age=1";

pub(super) type Asker = Extension<Viewer>;

pub(super) fn router(site: Arc<Site>) -> Router {
    let routes_under = |prefix: &str| {
        Router::new()
            .route(&format!("{prefix}/"), get(page::get))
            .route(&format!("{prefix}/player"), get(page::player::get))
            .route(&format!("{prefix}/demos"), get(listing::get))
            .route(&format!("{prefix}/demos/"), get(listing::get))
            .route(&format!("{prefix}/demos/{{*name}}"), get(demo::get))
            .route(&format!("{prefix}/watch/{{*name}}"), get(super::watch::get))
            .route(&format!("{prefix}/view/{{*name}}"), get(web_viewers::page::get))
            .route(&format!("{prefix}/data/{{*name}}"), get(super::data::get))
            .route(&format!("{prefix}{}", health::HEALTH), get(health::get))
            .route(&format!("{prefix}{}", health::METRICS), get(health::get_metrics))
    };
    routes_under("")
        .merge(routes_under(protocol::STAFF_PATH))
        .merge(accounts::routes::router())
        .merge(super::cases::routes())
        .merge(super::bug_reports::routes())
        .route(protocol::STAFF_PATH, get(async || Redirect::to("staff/")))
        .route("/assets/{version}/{*name}", get(assets::get))
        .route("/viewers/{id}/{*name}", get(web_viewers::files::get))
        .fallback(async || Refusal(StatusCode::NOT_FOUND, "there is no such page or demo"))
        .layer(DefaultBodyLimit::max(BODY_BYTES_MAX))
        .layer(middleware::from_fn_with_state(site.clone(), guard))
        .with_state(site)
}
