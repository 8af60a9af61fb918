//! `GET /appeal/SECRET`: the page and the zip that the accused gets. They are public, so they respect the delay.

use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use axum::{
    Extension,
    extract::{Path, State},
    http::StatusCode,
    response::{IntoResponse, Response},
};
use maud::html;
use tickreel_review::html::text;

use super::{Cases, download::Zip, links::Appeal, parts, stretch};
use crate::serve::{feed::Viewer, layout::Page, refusal::Refusal, site::Site, visitor::Visitor};

/// The one answer for a link that is unknown, expired or revoked.
const DEAD: Refusal = Refusal(
    StatusCode::NOT_FOUND,
    "this link does not work: it may be incomplete, expired or revoked; ask whoever sent it for a new one",
);
/// A record reaches the disk, where the delay starts, up to a chunk's time after its tick. This allows for long chunks.
const WRITE_TIME: Duration = Duration::from_secs(10);

pub(super) async fn page(
    State(site): State<Arc<Site>>,
    Extension(visitor): Extension<Visitor>,
    Path(secret): Path<String>,
) -> Response {
    let found = find(&site, &secret).await;
    unindexed(found.map(|found| {
        match found {
            Some((appeal, zip)) => {
                released(&appeal, &zip, &visitor.public_link(&format!("appeal/{secret}/appeal.zip")))
            }
            None => not_yet(),
        }
        .show(&visitor)
    }))
}

pub(super) async fn zip(State(site): State<Arc<Site>>, Path(secret): Path<String>) -> Response {
    let not_yet = Refusal(StatusCode::FORBIDDEN, "not yet: the recording is still inside this server's delay");
    unindexed(find(&site, &secret).await.and_then(|found| found.map(|(_, zip)| zip.send()).ok_or(not_yet)))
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

fn not_yet() -> Page {
    let body = html! {
        .empty {
            h1 { "Not yet" }
            p { "This link is good, but this server shows its matches only after a delay. Come back a little later." }
        }
    };
    Page::new("Not yet", body)
}

/// The reason and the case's name are left out, as they are from the zip: they may name a reporter.
fn released(Appeal { link, .. }: &Appeal, zip: &Zip, zip_url: &str) -> Page {
    let exhibit = link.exhibit();
    let body = html! {
        .narrow {
            h1 { "A recording for your appeal" }
            p { "This server's moderators have shared a stretch of a recorded match, so that you can see it and check it." }
            .panel {
                dl.facts {
                    @if !exhibit.subject().is_empty() { dt { "Player id" } dd { (text(exhibit.subject())) } }
                    @if !exhibit.map().is_empty() { dt { "Map" } dd { (text(exhibit.map())) } }
                    dt { "Time" } dd { (parts::time(exhibit.time())) }
                    dt { "Expires" } dd { (parts::time(link.expires())) }
                }
                p.row {
                    a.button.primary href=(zip_url) { "Download the zip" }
                    span.muted { (zip.size.div_ceil(1000)) " kB. Keep it, since the link will stop working." }
                }
            }
            .panel {
                h2 { "What is in it" }
                ul {
                    li { code { "report.html" } " says who was there and what happened. Unpack the zip and open it in a browser." }
                    li { "The " code { ".reel" } " files are the recording, without what was private, such as team chat." }
                    li { code { "evidence.json" } " names the stretch, the moment and the player." }
                }
                h2 { "How to check it" }
                p {
                    "Anyone can edit a page, so the recording is the proof. Get the server's public key from where the "
                    "server publishes it, not from whoever sent this link, and run the " code { "tickreel" } " command:"
                }
                pre { "tickreel verify appeal.zip --public-key server.pub" }
                p {
                    "It says whether what you see is genuine, and then what is left out. The rest of the match is left "
                    "out on purpose. If the ban record has the evidence, add " code { "--evidence FILE" }
                    " to check that this is the same stretch. To watch it, run:"
                }
                pre { "tickreel-view appeal.zip" }
            }
        }
    };
    Page::new("A recording for your appeal", body).with_asset("case.css")
}
