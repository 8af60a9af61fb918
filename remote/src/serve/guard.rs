//! What every request goes through: the check of who is asking, a time limit, and the headers of every answer.

use std::{sync::Arc, time::Duration};

use axum::{
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use tokio::time::timeout;

use super::{
    feed::Viewer,
    refusal::{self, Refusal, UNAVAILABLE},
    site::Site,
    visitor::{Staff, Visitor, is_staff_path},
};
use crate::protocol;

/// The time allowed for an answer to begin. The first read of a large demo may take longer: the request then gets 503,
/// and the read continues for the next request.
const ANSWER_TIME: Duration = Duration::from_secs(15);
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
                      form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

/// Who is asking, or `None` for a wrong token. That is refused, or staff would take a delayed and redacted demo for the
/// whole one.
fn viewer(site: &Site, headers: &HeaderMap) -> Option<Viewer> {
    let Some(offered) = headers.get(header::AUTHORIZATION) else { return Some(Viewer::Public) };
    let (scheme, token) = offered.to_str().ok()?.split_once(' ')?;
    match scheme.eq_ignore_ascii_case("bearer") {
        true => site.token.as_ref()?.matches(token.trim().as_bytes()).then_some(Viewer::Staff),
        // Other schemes, such as Basic, are meant for a proxy in front of this server.
        false => Some(Viewer::Public),
    }
}

pub(super) async fn guard(State(site): State<Arc<Site>>, mut request: Request, next: Next) -> Response {
    let viewer = viewer(&site, request.headers());
    let viewer = viewer.filter(|viewer| *viewer == Viewer::Staff || !is_staff_path(request.uri()));
    let staff = (viewer == Some(Viewer::Staff)).then(|| Staff { name: "token".into(), is_moderator: false });
    let visitor = Visitor::new(request.uri(), staff, site.desk.is_some());
    let wants_page = refusal::wants_page(request.headers());
    let mut response = match viewer {
        None => {
            ([(header::WWW_AUTHENTICATE, "Bearer")], Refusal(StatusCode::UNAUTHORIZED, "the token is wrong or missing"))
                .into_response()
        }
        Some(viewer) => {
            request.extensions_mut().insert(viewer);
            request.extensions_mut().insert(visitor.clone());
            site.library.note_request().await;
            timeout(ANSWER_TIME, next.run(request)).await.unwrap_or_else(|_| UNAVAILABLE.into_response())
        }
    };
    if wants_page {
        response = refusal::as_page(response, &visitor);
    }
    let headers = response.headers_mut();
    if viewer != Some(Viewer::Public) || !headers.contains_key(header::CACHE_CONTROL) {
        headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("private, no-store"));
    }
    let access = if viewer == Some(Viewer::Staff) { protocol::STAFF } else { "public" };
    headers.insert(protocol::ACCESS, HeaderValue::from_static(access));
    headers.insert(header::REFERRER_POLICY, HeaderValue::from_static("no-referrer"));
    let vary = headers.get(header::VARY).map_or("Authorization", |_| "Authorization, Accept-Encoding");
    headers.insert(header::VARY, HeaderValue::from_static(vary));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(POLICY));
    response
}
