//! `GET /demos`: the demos as JSON, a page at a time.

use std::{ops::Bound, sync::Arc, time::Instant};

use axum::{
    Extension,
    extract::{Query, State},
    http::{Uri, header},
    response::IntoResponse,
};
use serde::{Deserialize, Serialize};

use super::{
    refusal::{Refusal, UNAVAILABLE},
    routes::{Asker, CACHE_ONE_SECOND},
    site::Site,
    summary::READING_TIME,
    visitor::is_staff_path,
};
use crate::protocol;

const PAGE_DEMOS: usize = 500;

#[derive(Deserialize)]
pub(super) struct Params {
    after: Option<String>,
}

#[derive(Serialize)]
struct Page<'a, Entry> {
    delay_seconds: f64,
    demos: Vec<Entry>,
    next: Option<&'a str>,
}

pub(super) async fn get(
    State(site): State<Arc<Site>>,
    Extension(viewer): Asker,
    Query(params): Query<Params>,
    uri: Uri,
) -> Result<impl IntoResponse, Refusal> {
    let start = Instant::now();
    let deadline = start + READING_TIME;
    let names = site.library.names().await.map_err(|_| UNAVAILABLE)?;
    let mut demos = Vec::new();
    for (name, stamp) in names.range((params.after.map_or(Bound::Unbounded, Bound::Excluded), Bound::Unbounded)) {
        demos.extend(site.summaries.of(&site.library, (name, *stamp), viewer, deadline).await);
        // Looks for one demo more than fits. Setting `next` because more files follow would reveal unreleased ones.
        if demos.len() > PAGE_DEMOS {
            break;
        }
    }
    site.library.check_no_outage_since(start)?;
    let prefix = if is_staff_path(&uri) { protocol::STAFF_PATH } else { "" };
    let page = Page {
        delay_seconds: site.library.delay.as_secs_f64(),
        demos: demos.iter().take(PAGE_DEMOS).map(|demo| demo.entry(prefix)).collect(),
        next: (demos.len() > PAGE_DEMOS).then(|| &*demos[PAGE_DEMOS - 1].path),
    };
    let json = serde_json::to_vec(&page).map_err(|_| UNAVAILABLE)?;
    Ok(([(header::CONTENT_TYPE, "application/json"), (header::CACHE_CONTROL, CACHE_ONE_SECOND)], json))
}
