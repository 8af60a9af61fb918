//! `GET /appeal/SECRET`: the page, its player's data and the zip that the accused gets. They are public, so they respect
//! the delay.

mod page;

use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use axum::{
    Extension,
    extract::{Path, Query, State},
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
};

use super::{Cases, download::Zip, links::Appeal, stretch};
use crate::serve::{data, feed::Viewer, refusal::Refusal, site::Site, visitor::Visitor};

/// The one answer for a link that is unknown, expired or revoked.
const DEAD: Refusal = Refusal(
    StatusCode::NOT_FOUND,
    "this link does not work: it may be incomplete, expired or revoked; ask whoever sent it for a new one",
);
const NOT_YET: Refusal = Refusal(StatusCode::FORBIDDEN, "not yet: the recording is still inside this server's delay");
/// A record reaches the disk, where the delay starts, up to a chunk's time after its tick. This allows for long chunks.
const WRITE_TIME: Duration = Duration::from_secs(10);

pub(super) async fn page(
    State(site): State<Arc<Site>>,
    Extension(visitor): Extension<Visitor>,
    Path(secret): Path<String>,
    Query(start): Query<page::Start>,
) -> Response {
    let answer = async {
        let Some((appeal, zip)) = find(&site, &secret).await? else { return Ok(page::not_yet().show(&visitor)) };
        // A zip that cannot be played can still be downloaded.
        let open = Cases::of(&site)?.demo_in(&appeal.link, &zip).await.ok();
        let address = visitor.public_link(&format!("appeal/{secret}"));
        Ok(page::released(&appeal.link, zip.size, open.as_deref(), &address, &start).show(&visitor))
    };
    unindexed(answer.await)
}

pub(super) async fn zip(State(site): State<Arc<Site>>, Path(secret): Path<String>) -> Response {
    unindexed(find(&site, &secret).await.and_then(|found| found.map(|(_, zip)| zip.send()).ok_or(NOT_YET)))
}

/// What the page's player shows. It is read from the zip and never from the match, so it cannot be more than the download.
pub(super) async fn data(
    State(site): State<Arc<Site>>,
    Path(secret): Path<String>,
    Query(params): Query<data::Params>,
    headers: HeaderMap,
) -> Response {
    let answer = async {
        let (appeal, zip) = find(&site, &secret).await?.ok_or(NOT_YET)?;
        let open = Cases::of(&site)?.demo_in(&appeal.link, &zip).await?;
        data::of_export(site.clone(), open, params, &headers).await
    };
    unindexed(answer.await)
}

/// The guard keeps the answer out of caches, as it does every answer that says nothing about them.
fn unindexed(answer: Result<Response, Refusal>) -> Response {
    ([("x-robots-tag", "noindex, nofollow, noarchive")], answer).into_response()
}

/// `None` while the link is good, but the delay has not passed.
async fn find(site: &Site, secret: &str) -> Result<Option<(Arc<Appeal>, Zip)>, Refusal> {
    let cases = Cases::of(site)?;
    let (appeal, zip) = cases.appeal(secret).await?.ok_or(DEAD)?;
    Ok(is_released(site, &cases, &appeal).await.then_some((appeal, zip)))
}

/// Whether the public may see every tick of which the zip says anything.
async fn is_released(site: &Site, cases: &Cases, Appeal { filed, link, made }: &Appeal) -> bool {
    let delay = site.library.delay;
    let has_passed = |since: SystemTime, time: Duration| since.elapsed().is_ok_and(|elapsed| elapsed >= time);
    // All that is in the zip was on the disk when the link was made.
    if delay.is_zero() || has_passed(*made, delay) {
        return true;
    }
    match stretch::original(site, cases, filed, link.exhibit()).await {
        Ok(Some(original)) if site.library.is_public(&original.name) => {
            let public = site.matches.open(&original.name, Viewer::Public).await;
            public.is_ok_and(|open| open.ticks().is_some_and(|ticks| *ticks.end() >= link.last_tick()))
        }
        // A clip is never public, and a match may be gone.
        Ok(_) => has_passed(link.last_time(), delay + WRITE_TIME),
        Err(_) => false,
    }
}
