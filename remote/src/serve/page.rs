//! `GET /`: the matches, and the form that searches them.

mod form;
mod list;
pub mod params;
pub(super) mod player;
mod row;

use std::sync::Arc;

use axum::{
    Extension,
    extract::{RawQuery, State},
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use maud::{Markup, html};

use self::{
    list::List,
    params::{Field, Params},
};
use super::{
    layout::Page,
    refusal::{Refusal, UNAVAILABLE},
    routes::CACHE_ONE_SECOND,
    site::Site,
    visitor::Visitor,
};

pub(super) async fn get(
    State(site): State<Arc<Site>>,
    Extension(visitor): Extension<Visitor>,
    RawQuery(query): RawQuery,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    let params = Params::parse(query.as_deref());
    let (status, mistakes, found) = match params.filter() {
        Err(mistakes) => (StatusCode::BAD_REQUEST, mistakes, html! {}),
        Ok(filter) => {
            let (filter, base_url) = (Arc::new(filter), site.base_url(&headers));
            let search = site.catalogue.search(filter.clone(), visitor.viewer(), params.after()?);
            let (results, gaps) = search.await.map_err(|_| UNAVAILABLE)?;
            let list = List { visitor: &visitor, params: &params, zone: &filter.when.zone, base_url, page: "" };
            (StatusCode::OK, Vec::new(), list.show(&results, gaps, nothing_found(&params, &visitor)))
        }
    };
    let delay = match site.library.delay.as_secs_f64() {
        seconds if seconds % 60.0 == 0.0 => row::length(site.library.delay),
        seconds => format!("{seconds} s"),
    };
    let body = html! {
        header.heading {
            h1 { "Matches" }
            @if !site.library.delay.is_zero() {
                p.muted {
                    @if visitor.staff.is_some() {
                        "You see everything at once. The public sees it " (delay) " later."
                    } @else {
                        "Everything is shown " (delay) " after it happened."
                    }
                }
            }
        }
        (form::show(&params, &mistakes, &visitor))
        (found)
        footer.muted { a href="demos" { "All demos as JSON" } }
    };
    let page = Page::new(if params.is_search() { "Search" } else { "Matches" }, body).with_asset("list.css");
    Ok((status, [(header::CACHE_CONTROL, CACHE_ONE_SECOND)], page.show(&visitor)).into_response())
}

fn nothing_found(params: &Params, visitor: &Visitor) -> Markup {
    let has_phrase = Field::PHRASES.into_iter().any(|field| !params.get(field).is_empty());
    html! {
        @if params.is_search() {
            h2 { "No match fits this search" }
            p {
                "A match has to fit every field. "
                @if has_phrase { "Words count only in full and in this order, but " code { "cheat*" } " also finds “cheater”. " }
                @if params.has_time() && params.get(Field::Zone).is_empty() { "Dates and times are in UTC unless you give a time zone." }
            }
            // A report gives the time only roughly.
            @if let Some(query) = params.query_for_hours_around() {
                a.button.primary href=(visitor.link(&query)) { "Search an hour before and after" } " "
            }
            a.button href=(visitor.link("")) { "Show all matches" }
        } @else {
            h2 { "There is no match yet" }
            p { "A match appears here as soon as a server records it, and can be watched while it runs." }
        }
    }
}
