//! `GET /`: the newest matches, with the command to watch each.

use std::{
    cmp::Reverse,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    Extension,
    extract::State,
    http::{HeaderMap, header},
    response::IntoResponse,
};
use maud::{Markup, html};
use tickreel_player::{PartSource, Timecode};
use tickreel_review::{Ending, html::text};

use super::{
    feed::{Stamp, Viewer, due_after},
    layout::Page,
    listed::Listed,
    refusal::{Refusal, UNAVAILABLE},
    routes::CACHE_ONE_SECOND,
    site::Site,
    summary::READING_TIME,
    visitor::Visitor,
};

const MATCHES_MAX: usize = 200;
const NAMES_SHOWN: usize = 12;

pub(super) async fn get(
    State(site): State<Arc<Site>>,
    Extension(visitor): Extension<Visitor>,
    headers: HeaderMap,
) -> Result<impl IntoResponse, Refusal> {
    let mut matches = newest_matches(&site, visitor.viewer()).await?;
    matches.sort_by_key(|each| Reverse((each.summary.ending == Ending::Live, each.summary.start)));
    let page = Page::new("Matches", page(&site.base_url(&headers), site.library.delay, &matches));
    Ok(([(header::CACHE_CONTROL, CACHE_ONE_SECOND)], page.with_asset("list.css").show(&visitor)))
}

async fn newest_matches(site: &Site, viewer: Viewer) -> Result<Vec<Listed>, Refusal> {
    let deadline = Instant::now() + READING_TIME;
    let names = site.library.names().await.map_err(|_| UNAVAILABLE)?;
    let entry = |part: &PartSource| names.get_key_value(part.path().to_str()?);
    // The date of a file inside the delay would give away what happens in it, so all such files count as equally new.
    let now = Instant::now() + Duration::from_secs(1);
    let age = |(_, stamp): (_, &Stamp)| {
        (due_after(stamp.modified, site.library.delay) <= now).then_some(Reverse(stamp.modified))
    };
    let mut groups = PartSource::group(names.keys().map(PartSource::file));
    groups.sort_by_cached_key(|parts| parts.iter().filter_map(entry).map(age).min());

    let mut matches: Vec<Listed> = Vec::new();
    for parts in groups {
        let mut previous_number = None;
        for (part, (name, stamp)) in parts.iter().filter_map(|part| Some((part, entry(part)?))) {
            let Some(listed) = site.summaries.of(&site.library, (name, *stamp), viewer, deadline).await else {
                continue;
            };
            let follows = previous_number.replace(part.number()) == Some(part.number() - 1);
            match matches.last_mut().filter(|last| follows && last.summary.goes_on_in(&listed.summary)) {
                Some(last) => last.append(&listed),
                None => matches.push(Arc::unwrap_or_clone(listed)),
            }
        }
        if matches.len() >= MATCHES_MAX {
            break;
        }
    }
    Ok(matches)
}

fn page(base_url: &str, delay: Duration, matches: &[Listed]) -> Markup {
    html! {
            h1 { "Matches" }
            p {
                @if !delay.is_zero() { "Everything is shown " (Timecode::new(delay).to_string()) " after it happened. " }
                @if matches.is_empty() {
                    "There is no match yet."
                } @else {
                    "A game's own viewer takes the same address as " code { "tickreel-view" } "."
                }
            }
            @for each in matches { (article(base_url, each)) }
            footer {
                @if matches.len() >= MATCHES_MAX { "These are the newest. " }
                a href="demos" { "All demos as JSON" }
            }
    }
}

fn article(base_url: &str, listed: &Listed) -> Markup {
    let Listed { path, summary, is_partly_read } = listed;
    let maps = summary.maps.join(", ");
    let title = [&maps, &summary.game].into_iter().find(|text| !text.is_empty()).unwrap_or(path);
    // Brackets, as in an IPv6 address, are a pattern to a shell.
    let quote = if base_url.contains('[') { "\"" } else { "" };
    html! {
        article {
            h2 { span.live[summary.ending == Ending::Live] { (summary.ending.badge()) } " " (text(title)) }
            p {
                @for fact in [&summary.game, &summary.server] {
                    @if !fact.is_empty() && fact != title { (text(fact)) " · " }
                }
                (summary.start.strftime("%Y-%m-%d %H:%M UTC").to_string())
                " · " (Timecode::new(summary.duration).to_string()) " long"
            }
            p.players {
                @for player in summary.players.iter().take(NAMES_SHOWN) { (text(player.name())) " " }
                @if summary.players.len() > NAMES_SHOWN {
                    "and more"
                } @else if *is_partly_read {
                    "(still being read: reload to see all players)"
                }
            }
            "\n" pre { "tickreel-view " (quote) (base_url) (listed.url()) (quote) } "\n"
        }
    }
}
