//! What every request goes through: the check of who is asking, a time limit, and the headers of every answer.

use std::{sync::Arc, time::Duration};

use axum::{
    Extension,
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use tokio::time::timeout;

use super::{
    accounts::{
        forgery,
        pages::{Notice, SignInForm},
        routes::{SIGN_IN, page_of},
    },
    bug_reports,
    cross_origin::{self, ANY_ORIGIN, ForAnyOrigin},
    health,
    refusal::{self, Refusal, UNAVAILABLE},
    site::Site,
    visitor::{CAN_ONLY_VIEW, Staff, Visitor, is_staff_path},
};
use crate::protocol;

/// The time allowed for an answer to begin. The first read of a large demo may take longer: the request then gets 503,
/// and the read continues for the next request.
const ANSWER_TIME: Duration = Duration::from_secs(15);
pub(super) const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
                                 form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
const BAD_TOKEN: Refusal = Refusal(StatusCode::UNAUTHORIZED, "the token is wrong or missing");
const NO_SESSION: Refusal = Refusal(StatusCode::UNAUTHORIZED, "sign in, or give the staff token");
const NO_PROXY_USER: Refusal = Refusal(
    StatusCode::UNAUTHORIZED,
    "staff sign in through a proxy, and this request lacks the proxy's secret or the user's name",
);

pub(super) async fn guard(State(site): State<Arc<Site>>, request: Request, next: Next) -> Response {
    let mut visitor = Visitor::new(request.uri(), None, site.desk.is_some());
    let wants_page = refusal::wants_page(request.headers());
    let is_on_staff_path = is_staff_path(request.uri());
    let is_shareable = cross_origin::is_shareable(request.uri());
    let allowed_origin = site.origins.grant(request.headers());
    let time = if bug_reports::is_upload(request.uri()) { bug_reports::UPLOAD_TIME } else { ANSWER_TIME };
    let answered = timeout(time, answer(&site, request, next, &mut visitor)).await;
    let mut response = answered.unwrap_or(Err(UNAVAILABLE)).into_response();
    if wants_page {
        response = refusal::as_page(response, &visitor);
    }

    let is_unauthorized = response.status() == StatusCode::UNAUTHORIZED;
    let allowed_origin = response.extensions().get::<ForAnyOrigin>().map(|_| ANY_ORIGIN).or(allowed_origin);
    let headers = response.headers_mut();
    if let Some(origin) = allowed_origin.filter(|_| is_shareable && visitor.staff.is_none()) {
        cross_origin::share(headers, origin);
    }
    if is_unauthorized {
        headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    if visitor.staff.is_some() || is_on_staff_path || !headers.contains_key(header::CACHE_CONTROL) {
        headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("private, no-store"));
    }
    let access = if visitor.staff.is_some() { protocol::STAFF } else { "public" };
    headers.insert(protocol::ACCESS, HeaderValue::from_static(access));
    headers.insert(header::REFERRER_POLICY, HeaderValue::from_static("no-referrer"));
    let vary = match headers.get(header::VARY) {
        Some(_) => "Authorization, Accept-Encoding",
        // Also without `Origin`, or a cache would give that answer to the origins that are allowed.
        None if is_shareable && site.origins.varies() => "Authorization, Origin",
        None => "Authorization",
    };
    headers.insert(header::VARY, HeaderValue::from_static(vary));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    // A web viewer's files, and the page around them, have policies of their own.
    headers.entry(header::CONTENT_SECURITY_POLICY).or_insert(HeaderValue::from_static(POLICY));
    response
}

/// Finds out who the visitor is, and passes the request on if they may make it.
async fn answer(site: &Site, mut request: Request, next: Next, visitor: &mut Visitor) -> Result<Response, Refusal> {
    if cross_origin::is_shareable(request.uri()) && cross_origin::is_preflight(&request) {
        // A web viewer has no origin to name. Whether it may read the demo is decided when it asks for it.
        if !site.web_viewers.is_empty() {
            return Ok((Extension(ForAnyOrigin), cross_origin::preflight()).into_response());
        } else if !site.origins.is_empty() {
            return Ok(cross_origin::preflight());
        }
    }
    if is_staff_path(request.uri()) {
        visitor.staff = staff(site, request.headers()).await?;
        // Whoever signs in has no session yet, and so no form token.
        let is_signing_in =
            request.uri().path() == SIGN_IN && site.desk.as_ref().is_some_and(|it| !it.gate.has_proxy());
        if visitor.staff.is_none() && !is_signing_in {
            return ask_to_sign_in(site, &request, visitor);
        }
        if !request.method().is_safe() {
            forgery::check_site(request.headers())?;
            if !is_signing_in {
                let form_token = visitor.staff.as_ref().and_then(|staff| staff.credential.form_token());
                request = form_token.ok_or(CAN_ONLY_VIEW)?.check(request).await?;
            }
        }
    } else {
        // Cookies and the proxy's headers do not count here, since caches share these answers between everyone.
        visitor.staff = token_holder(site, request.headers())?;
    }
    request.extensions_mut().insert(visitor.viewer());
    request.extensions_mut().insert(visitor.clone());
    // A monitor asks day and night, and must not keep a bucket's listing, which is paid for, from slowing down.
    if !health::is_probe(request.uri()) {
        site.library.note_request().await;
    }
    Ok(next.run(request).await)
}

/// Who is asking under the staff path. The proxy comes first, since it may pass on a bearer token of its own.
async fn staff(site: &Site, headers: &HeaderMap) -> Result<Option<Staff>, Refusal> {
    let Some(desk) = &site.desk else { return token_holder(site, headers) };
    if let Some(user) = desk.gate.proxy_user(headers).await? {
        return Ok(Some(user));
    }
    match token_holder(site, headers)? {
        Some(holder) => Ok(Some(holder)),
        None => desk.gate.session_user(headers).await,
    }
}

/// A wrong token is refused, or staff would take a delayed and redacted demo for the whole one.
fn token_holder(site: &Site, headers: &HeaderMap) -> Result<Option<Staff>, Refusal> {
    let Some(offered) = headers.get(header::AUTHORIZATION) else { return Ok(None) };
    let (scheme, offered) = offered.to_str().ok().and_then(|offered| offered.split_once(' ')).ok_or(BAD_TOKEN)?;
    // Other schemes, such as Basic, are meant for a proxy in front of this server.
    if !scheme.eq_ignore_ascii_case("bearer") {
        return Ok(None);
    }
    let is_right = site.token.as_ref().is_some_and(|token| token.matches(offered.trim().as_bytes()));
    if is_right { Ok(Some(Staff::token_holder())) } else { Err(BAD_TOKEN) }
}

/// The 401 for a stranger under the staff path. A browser gets the sign-in form, which leads back to this page.
fn ask_to_sign_in(site: &Site, request: &Request, visitor: &Visitor) -> Result<Response, Refusal> {
    match &site.desk {
        None => Err(BAD_TOKEN),
        Some(desk) if desk.gate.has_proxy() => Err(NO_PROXY_USER),
        Some(_) if !refusal::wants_page(request.headers()) => Err(NO_SESSION),
        Some(_) => {
            let form = if request.method().is_safe() {
                SignInForm { next: page_of(request.uri()), ..SignInForm::default() }
            } else {
                SignInForm { notice: Some(Notice::NotSaved), ..SignInForm::default() }
            };
            Ok((StatusCode::UNAUTHORIZED, form.show(visitor)).into_response())
        }
    }
}
