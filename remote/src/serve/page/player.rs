//! `GET /player?id=` or `?name=`: one player's names and matches.

use std::sync::Arc;

use axum::{
    Extension,
    extract::{RawQuery, State},
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use maud::{Markup, html};
use tickreel_review::html::text;

use super::{
    list::List,
    params::{Field, Params, query},
};
use crate::serve::{
    catalogue::{Alias, Filter, Player},
    layout::Page,
    refusal::{Refusal, UNAVAILABLE},
    routes::CACHE_ONE_SECOND,
    site::Site,
    visitor::Visitor,
};

/// No player of a match has a longer id or name, since a summary cuts them.
pub const ID_BYTES_MAX: usize = 1024;

pub async fn get(
    State(site): State<Arc<Site>>,
    Extension(visitor): Extension<Visitor>,
    RawQuery(given): RawQuery,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    let params = Params::parse(given.as_deref());
    let id = params.exact("id");
    let wanted = id.or(params.exact("name")).filter(|wanted| wanted.len() <= ID_BYTES_MAX);
    let wanted = wanted.ok_or(Refusal(StatusCode::BAD_REQUEST, "the address must give a player's id or name"))?;
    let player = if id.is_some() { Player::Id(wanted.into()) } else { Player::Name(wanted.into()) };
    let filter =
        params.filter().map_err(|_| Refusal(StatusCode::BAD_REQUEST, "a filter in the address is not valid"))?;
    let filter = Arc::new(Filter { player: Some(player), ..filter });

    let search = site.catalogue.search(filter.clone(), visitor.viewer(), params.after()?);
    let (results, gaps) = search.await.map_err(|_| UNAVAILABLE)?;
    let aliases = match id {
        Some(id) => site.catalogue.aliases(id.into(), visitor.viewer()).await.map_err(|_| UNAVAILABLE)?,
        None => Vec::new(),
    };

    let name = aliases.first().map_or(wanted, |alias| &alias.name);
    let base_url = site.base_url(&headers);
    let list = List { visitor: &visitor, params: &params, zone: &filter.when.zone, base_url, page: "player" };
    let search_link = visitor.link(&query([("player", Some(wanted)), ("tz", Some(params.get(Field::Zone)))]));
    let nothing_found = html! {
        h2 { "No match has this player" }
        p { "The address must give the whole id or name, in the same letter case. The search is less strict." }
    };
    let body = html! {
        header.heading {
            div {
                h1 { (text(name)) }
                p.muted {
                    @if id.is_some() {
                        "Player id " code { (text(wanted)) }
                    } @else {
                        "Everyone who had this name. That may be more than one person."
                    }
                }
            }
            .row {
                a.button href=(search_link) { "Search their matches" }
                @if visitor.has_desk && visitor.staff.is_some() {
                    a.button href={ (visitor.staff_link("cases")) (query([("subject", Some(wanted))])) } { "Their cases" }
                }
            }
        }
        @if !aliases.is_empty() { (names(&aliases, &list)) }
        (list.show(&results, gaps, nothing_found))
    };
    let page = Page::new(name, body).with_description(format!("The matches of {name}")).with_asset("list.css");
    Ok(([(header::CACHE_CONTROL, CACHE_ONE_SECOND)], page.show(&visitor)).into_response())
}

fn names(aliases: &[Alias], list: &List) -> Markup {
    html! {
        section.panel.names {
            h2 { "Names" }
            table {
                thead { tr { th scope="col" { "Name" } th scope="col" { "Matches" } th scope="col" { "Last match" } } }
                tbody {
                    @for alias in aliases {
                        tr {
                            td { (text(&alias.name)) }
                            td { (alias.matches) }
                            td { (list.local(alias.last_ms).strftime("%-d %b %Y").to_string()) }
                        }
                    }
                }
            }
            @if aliases.len() == Alias::LISTED_MAX { p.muted { "These are the latest " (aliases.len()) " names." } }
        }
    }
}
