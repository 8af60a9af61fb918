//! `GET /view/PATH`: a match in its game's web viewer, which runs in a sandboxed frame, and the link that leads there.

use std::{io, sync::Arc};

use axum::{
    Extension,
    extract::{Path, Query, State},
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use maud::{Markup, html};
use serde::Deserialize;
use tickreel_review::html::text;

use super::files::SANDBOX;
use crate::{
    location::escape_path,
    serve::{
        feed::Viewer,
        guard::POLICY,
        layout::Page,
        matches::OpenMatch,
        page::params::query,
        refusal::{NOT_FOUND, Refusal},
        routes::CACHE_ONE_SECOND,
        site::Site,
        visitor::Visitor,
        watch,
    },
};

const NO_VIEWER: Refusal = Refusal(StatusCode::NOT_FOUND, "this site has no viewer for that match's game");

#[derive(Deserialize)]
pub(in crate::serve) struct Params {
    /// The game's own number of the tick.
    tick: Option<u64>,
}

/// What a match's page says of its game's viewer, if the site has one: a link to it at `tick`, or why there is none.
pub(in crate::serve) fn offer(
    site: &Site,
    visitor: &Visitor,
    (name, open): (&str, &OpenMatch),
    tick: Option<u64>,
) -> Markup {
    let tick = tick.map(|tick| tick.to_string());
    let path = format!("view/{}{}", escape_path(name), query([("tick", tick.as_deref())]));
    html! {
        @if site.web_viewers.for_game(open.demo.header().game()).is_some() {
            @if site.library.is_public(name) {
                a.button #to-viewer href=(visitor.link(&path)) {
                    @if visitor.staff.is_some() { "Open the public's copy in the game's viewer" } @else { "Open in the game's viewer" }
                }
            } @else {
                span.muted #no-viewer { "The game's viewer shows only public matches" }
            }
        }
    }
}

pub(in crate::serve) async fn get(
    State(site): State<Arc<Site>>,
    Extension(visitor): Extension<Visitor>,
    Path(name): Path<String>,
    Query(Params { tick }): Query<Params>,
) -> Result<Response, Refusal> {
    let own = site.matches.open(&name, visitor.viewer()).await?;
    let header = own.demo.header();
    let viewer = site.web_viewers.for_game(header.game()).ok_or(NO_VIEWER)?;
    let back = visitor.link(&watch::path(&name, tick, None));
    // The viewer gets the public's copy, whoever is looking.
    let public = match visitor.viewer() {
        Viewer::Public => own.clone(),
        Viewer::Staff => match site.matches.open(&name, Viewer::Public).await {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Ok(not_public(site.library.is_public(&name), &back).show(&visitor));
            }
            opened => opened?,
        },
    };
    let has_tick = |open: &OpenMatch| open.ticks().zip(tick).is_some_and(|(ticks, tick)| ticks.contains(&tick));
    let first_part = escape_path(public.parts.first().ok_or(NOT_FOUND)?);
    let demo = format!("demos/{first_part}?recording={}", public.demo.header().recording_id());
    let place = watch::place(header.map(), header.game());
    let body = html! {
        .match-heading {
            h1 { (text(place)) }
            p.muted { "in the game's viewer" }
            a.button #to-match href=(back) { "Back to the match's page" }
        }
        @if visitor.staff.is_some() {
            p.notice.staff {
                strong { "This is the public's copy." }
                " It has nothing that only staff may see"
                @if public.is_live && !site.library.delay.is_zero() {
                    ", and is " (site.library.delay.as_secs_f64()) " seconds behind"
                }
                ". The match's page has everything."
            }
        }
        @if tick.is_some() && !has_tick(&public) {
            @if has_tick(&own) {
                p.notice.warn { "The public cannot see the moment that the link names, so the viewer shows another." }
            } @else {
                (watch::moment_is_outside(own.is_live))
            }
        }
        noscript { p.notice.warn { "The viewer needs JavaScript." } }
        // The script makes these addresses absolute, since only the browser knows what prefix a proxy has added.
        iframe #viewer title="The game's viewer" sandbox=(SANDBOX) allow="fullscreen *; gamepad *; autoplay *"
            data-viewer=(visitor.public_link(&viewer.index_path()))
            data-demo=(visitor.public_link(&demo))
            data-tick=[tick.filter(|_| has_tick(&public))] {}
    };
    let page = Page::new(format!("{place} in the game's viewer"), body).wide();
    let page = page.with_asset("watch.css").with_asset("view.css").with_asset("view.js");
    let policy = [(header::CONTENT_SECURITY_POLICY, format!("{POLICY}; frame-src 'self'"))];
    Ok((policy, [(header::CACHE_CONTROL, CACHE_ONE_SECOND)], page.show(&visitor)).into_response())
}

/// What staff get for a match of which the public has nothing.
fn not_public(is_only_delayed: bool, back: &str) -> Page {
    let title = if is_only_delayed { "This match is not public yet" } else { "This match is not public" };
    let body = html! {
        .empty {
            h1 { (title) }
            p {
                "The game's viewer gets only what the public gets."
                @if is_only_delayed { " Try again when the delay has passed." }
            }
            a.button href=(back) { "Back to the match's page" }
        }
    };
    Page::new(title, body)
}
