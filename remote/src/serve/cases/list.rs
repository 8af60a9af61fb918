//! `GET /staff/cases`: the open cases of all folders, or the closed ones, newest first. `subject=ID` lists one player's.

use std::{cmp::Reverse, sync::Arc, time::Duration};

use axum::{
    Extension,
    extract::{Query, State},
    response::Response,
};
use maud::{Markup, html};
use serde::Deserialize;
use tickreel_review::html::text;

use super::{
    Cases,
    folders::{Filed, OWN},
    names, parts,
};
use crate::serve::{blocking, layout::shortened, refusal::Refusal, site::Site, visitor::Visitor};

const CASES_PER_PAGE: usize = 50;
/// How much of a reason a row shows.
const REASON_CHARS_MAX: usize = 140;
const PROBLEMS_MAX: usize = 10;
/// How long the list waits for players' names. It shows the ids of those that take longer.
const NAMES_TIME: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Shown {
    #[default]
    Open,
    Closed,
}

impl Shown {
    fn word(self) -> &'static str {
        if self == Self::Open { "open" } else { "closed" }
    }
}

#[derive(Deserialize)]
pub(super) struct Params {
    #[serde(default)]
    state: Shown,
    page: Option<usize>,
    #[serde(default)]
    subject: String,
}

pub(super) async fn get(
    State(site): State<Arc<Site>>,
    Extension(visitor): Extension<Visitor>,
    Query(Params { state, page, subject }): Query<Params>,
) -> Result<Response, Refusal> {
    let cases = Cases::of(&site)?;
    let reader = cases.clone();
    let (mut all, problems) = blocking(move || Ok(reader.folders.read_all())).await?;
    all.retain(|filed| subject.is_empty() || filed.case.exhibits().iter().any(|it| it.subject() == subject));
    // Reversed first, so that cases of one millisecond are newest first too.
    all.reverse();
    all.sort_by_key(|filed| Reverse(filed.case.opening().time()));
    let (open, closed): (Vec<_>, Vec<_>) = all.iter().partition(|filed| filed.case.is_open());
    let shown = if state == Shown::Open { &open } else { &closed };
    let pages = shown.len().div_ceil(CASES_PER_PAGE).max(1);
    let page = page.unwrap_or(1).clamp(1, pages);
    let filter =
        if subject.is_empty() { String::new() } else { format!("&{}", parts::query(&[("subject", &subject)])) };
    let link =
        |state: Shown, page: usize| visitor.staff_link(&format!("cases?state={}&page={page}{filter}", state.word()));
    let rows = shown.chunks(CASES_PER_PAGE).nth(page - 1).unwrap_or_default();
    let names = names::find(&site, &cases, rows, NAMES_TIME).await;
    let has_namesake = |filed: &Filed| {
        all.iter()
            .any(|other| other.key.folder != filed.key.folder && other.key.name.eq_ignore_ascii_case(&filed.key.name))
    };
    let outbox = site.desk.as_ref().and_then(|desk| desk.outbox.as_ref());
    // A webhook's message about trouble links here.
    let reading = site.monitor.reading().await;
    let troubles = if reading.status.servers().is_empty() { &[] } else { reading.status.problems() };
    let body = html! {
        .row.heading {
            h1 { "Cases" }
            nav.tabs aria-label="Which cases" {
                a href=(link(Shown::Open, 1)) aria-current=[(state == Shown::Open).then_some("page")] {
                    "Open (" (open.len()) ")"
                }
                a href=(link(Shown::Closed, 1)) aria-current=[(state == Shown::Closed).then_some("page")] {
                    "Closed (" (closed.len()) ")"
                }
            }
        }
        @if !subject.is_empty() {
            p {
                "Only the cases against the player with the id " code { (text(&subject)) } ". "
                a href=(visitor.staff_link("cases")) { "Show everyone's" }
            }
        }
        @for trouble in troubles.iter().take(PROBLEMS_MAX) {
            @let server = trouble.server().map(|server| format!(" on the server {server}")).unwrap_or_default();
            (parts::notice("bad", &format!("trouble with recording{server}: {}", trouble.message())))
        }
        @if troubles.len() > PROBLEMS_MAX {
            (parts::notice("bad", &format!("\"tickreel status\" lists {} more", troubles.len() - PROBLEMS_MAX)))
        }
        @for problem in problems.iter().take(PROBLEMS_MAX) {
            (parts::notice("warn", &format!("a case or a note may be missing: {problem}")))
        }
        @for notice in outbox.iter().flat_map(|outbox| outbox.notices()) { (parts::notice("warn", &notice)) }
        @if !rows.is_empty() {
            ul.panel.cases {
                @for (filed, name) in rows.iter().zip(&names) { (row(&visitor, filed, name.as_deref(), has_namesake(filed))) }
            }
        } @else {
            .empty {
                h2 { "No " (state.word()) " cases" }
                p { "A moderator opens a case by dragging a range on a match's timeline. A ban in the game is a case too." }
                a.button href=(visitor.staff_link("")) { "Go to the matches" }
            }
        }
        @if pages > 1 {
            nav.row.pages aria-label="Pages" {
                @if page > 1 { a.button href=(link(state, page - 1)) rel="prev" { "Newer" } }
                span.muted { "Page " (page) " of " (pages) }
                @if page < pages { a.button href=(link(state, page + 1)) rel="next" { "Older" } }
            }
        }
    };
    Ok(parts::page("Cases", body).show(&visitor))
}

fn row(visitor: &Visitor, filed: &Filed, player: Option<&str>, has_namesake: bool) -> Markup {
    let Filed { key, case, .. } = filed;
    let reason = case.opening().text().replace('\n', " ");
    html! {
        li {
            .row {
                a.title href=(visitor.staff_link(&key.url("case"))) { (text(case.name())) }
                (parts::kind(case))
                @if case.is_open() && !parts::is_held(case) { (parts::state(case)) }
                span.muted.when { (parts::time(case.opening().time())) (parts::by(case.opening().by())) }
            }
            @if !reason.is_empty() {
                p { (shortened(&reason, REASON_CHARS_MAX)) }
            }
            .row.muted {
                @if let Some(player) = player {
                    span { "Player " strong { (text(player)) } " (" (text(case.subject())) ")" }
                } @else if !case.subject().is_empty() {
                    span { "Player " (text(case.subject())) }
                }
                @if !case.exhibit().map().is_empty() { span { "Map " (text(case.exhibit().map())) } }
                @if has_namesake || !["", OWN].contains(&&*key.folder) { span { (text(&filed.place())) } }
            }
        }
    }
}
