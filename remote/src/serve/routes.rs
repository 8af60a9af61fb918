//! The routes, the check of the staff token, and the headers that every answer carries.

use std::{io, net::SocketAddr, sync::Arc, time::Duration};

use axum::{
    Extension, Router,
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, StatusCode, Uri, header},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::get,
};
use tokio::{sync::watch, time::timeout};

use super::{demo, feed::Viewer, library::Library, listing, page, summary::Summaries};
use crate::{Token, protocol};

/// The time allowed for an answer to begin. The first read of a large demo may take longer: the request then gets 503,
/// and the read continues for the next request.
const ANSWER_TIME: Duration = Duration::from_secs(15);
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";

/// The `Cache-Control` of an answer that never changes.
pub(super) const CACHE_FOREVER: &str = "public, max-age=31536000, immutable";
/// The `Cache-Control` of an answer that may change at any time.
pub(super) const CACHE_ONE_SECOND: &str = "public, max-age=1";

pub(super) struct Site {
    pub library: Arc<Library>,
    pub summaries: Arc<Summaries>,
    pub token: Option<Token>,
    pub public_url: Option<String>,
    pub address: SocketAddr,
    pub stopping: watch::Receiver<bool>,
}

pub(super) type Asker = Extension<Viewer>;

/// An error status with a fixed text, which reveals nothing about a file that is not released yet.
pub(super) struct Refusal(pub StatusCode, pub &'static str);

pub(super) const NOT_FOUND: Refusal = Refusal(StatusCode::NOT_FOUND, "there is no such demo");
pub(super) const UNAVAILABLE: Refusal =
    Refusal(StatusCode::SERVICE_UNAVAILABLE, "that cannot be served now; try again");

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, format!("{}\n", self.1)).into_response()
    }
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::NotFound { NOT_FOUND } else { UNAVAILABLE }
    }
}

pub(super) fn router(site: Site) -> Router {
    let site = Arc::new(site);
    let routes_under = |prefix: &str| {
        Router::new()
            .route(&format!("{prefix}/"), get(page::get))
            .route(&format!("{prefix}/demos"), get(listing::get))
            .route(&format!("{prefix}/demos/"), get(listing::get))
            .route(&format!("{prefix}/demos/{{*name}}"), get(demo::get))
    };
    routes_under("")
        .merge(routes_under(protocol::STAFF_PATH))
        .fallback(async || NOT_FOUND)
        .layer(middleware::from_fn_with_state(site.clone(), guard))
        .with_state(site)
}

pub(super) fn is_staff_path(uri: &Uri) -> bool {
    uri.path().strip_prefix(protocol::STAFF_PATH).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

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

async fn guard(State(site): State<Arc<Site>>, mut request: Request, next: Next) -> Response {
    let viewer = viewer(&site, request.headers());
    let viewer = viewer.filter(|viewer| *viewer == Viewer::Staff || !is_staff_path(request.uri()));
    let mut response = match viewer {
        None => {
            ([(header::WWW_AUTHENTICATE, "Bearer")], Refusal(StatusCode::UNAUTHORIZED, "the token is wrong or missing"))
                .into_response()
        }
        Some(viewer) => {
            request.extensions_mut().insert(viewer);
            timeout(ANSWER_TIME, next.run(request)).await.unwrap_or_else(|_| UNAVAILABLE.into_response())
        }
    };
    let headers = response.headers_mut();
    if viewer != Some(Viewer::Public) || !headers.contains_key(header::CACHE_CONTROL) {
        headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("private, no-store"));
    }
    let access = if viewer == Some(Viewer::Staff) { protocol::STAFF } else { "public" };
    headers.insert(protocol::ACCESS, HeaderValue::from_static(access));
    headers.insert(header::REFERRER_POLICY, HeaderValue::from_static("no-referrer"));
    headers.insert(header::VARY, HeaderValue::from_static("Authorization"));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(POLICY));
    response
}
