//! Where a client with a token looks for the staff path, and how it tells that it has got the public's answer.

use reqwest::{Response, Url, header};

use super::request::text;
use crate::protocol;

/// The URLs under the staff path that may stand for the public `url`, likeliest first.
///
/// A proxy may put any prefix before the server's routes, and a served folder may be named `demos`, so each `/demos` in
/// the path could be the server's own.
pub(super) fn candidates(url: &Url) -> Vec<Url> {
    let path = url.path();
    let splits = path.match_indices("/demos").map(|(at, _)| path.split_at(at));
    let routes = splits.filter(|(_, route)| *route == "/demos" || route.starts_with("/demos/"));
    routes
        .map(|(base, route)| {
            let base = base.strip_suffix(protocol::STAFF_PATH).unwrap_or(base);
            let mut staff_url = url.clone();
            staff_url.set_path(&format!("{base}{}{route}", protocol::STAFF_PATH));
            staff_url
        })
        .collect()
}

/// Whether `tickreel serve` has made this answer for the public. False for the answers of other servers.
pub(super) fn is_for_public(response: &Response) -> bool {
    if let Some(access) = text(response, protocol::ACCESS) {
        return access != protocol::STAFF;
    }
    // A server without the staff path shows it only by its caching: it lets no cache store what is for staff.
    let is_demo_or_listing = text(response, protocol::ID).is_some() || response.url().path().ends_with("/demos");
    let caching = text(response, header::CACHE_CONTROL.as_str());
    is_demo_or_listing && caching.is_some_and(|caching| caching.starts_with("public") || caching == "no-cache")
}
