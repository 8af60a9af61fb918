//! Which pages of other origins may read which answers (CORS).
//!
//! Only the public's `/demos` is ever opened to them. No answer allows credentials or the header `Authorization`, so a
//! browser shows another origin nothing that was asked for with a cookie, and sends no token for it.

use axum::{
    extract::Request,
    http::{HeaderMap, HeaderValue, Method, StatusCode, Uri, header},
    response::{IntoResponse, Response},
};
use reqwest::Url;

use crate::{Error, location::Location};

pub(super) const ANY_ORIGIN: HeaderValue = HeaderValue::from_static("*");
/// The headers that a script needs to read ranges, to notice a replaced demo or a stale cache, and to follow a match.
const EXPOSED_HEADERS: &str = "Accept-Ranges, Age, Content-Encoding, Content-Length, Content-Range, Date, ETag, \
                               Tickreel-Access, Tickreel-From, Tickreel-Id, Tickreel-State";
const ALLOWED_HEADERS: &str = "Cache-Control, If-Match, If-None-Match, If-Range, Range";
/// How long a browser may keep a preflight's answer. Chromium keeps none for longer.
const PREFLIGHT_SECONDS: u32 = 7200;

/// As an extension of an answer under `/demos`, this lets every origin read it.
#[derive(Clone, Copy)]
pub(super) struct ForAnyOrigin;

/// The origins whose pages may read what is public.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum AllowedOrigins {
    Any,
    /// Each as a browser writes it in `Origin`. The list is empty by default.
    Only(Vec<String>),
}

impl AllowedOrigins {
    /// Reads origins as people type them.
    pub fn parse(typed: &[String]) -> Result<Self, Error> {
        let named = typed.iter().map(|text| text.trim()).filter(|text| *text != "*");
        let origins: Vec<_> = named.map(parse_origin).collect::<Result<_, _>>()?;
        Ok(if origins.len() < typed.len() { Self::Any } else { Self::Only(origins) })
    }

    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Only(origins) if origins.is_empty())
    }

    /// Whether answers under `/demos` depend on the request's `Origin`, or on its absence.
    pub fn varies(&self) -> bool {
        matches!(self, Self::Only(origins) if !origins.is_empty())
    }

    /// The `Access-Control-Allow-Origin` for a request with these headers, if its origin is allowed.
    pub fn grant(&self, request: &HeaderMap) -> Option<HeaderValue> {
        match self {
            Self::Any => Some(ANY_ORIGIN),
            Self::Only(origins) => {
                request.get(header::ORIGIN).filter(|asking| origins.iter().any(|it| it == *asking)).cloned()
            }
        }
    }
}

/// An origin as a browser writes it: in lower case, with the host in ASCII, and with no default port or slash.
fn parse_origin(text: &str) -> Result<String, Error> {
    let refuse = |cause: &str| Err(Error::config(cause).context("cannot allow an origin"));
    if text.eq_ignore_ascii_case("null") || text.to_ascii_lowercase().starts_with("file:") {
        return refuse("a page from a disk has the origin `null`, which any site can take too; allow * or none");
    }
    if text.contains('*') {
        return refuse("* stands only by itself, for every site; name each subdomain");
    }
    if text.contains([',', ' ']) {
        return refuse("give one origin at a time, like https://game.example");
    }
    // The text is not repeated before it is parsed, since it may hold a password.
    let url: Url = match Location::parse(text) {
        Ok(Location::Http(url)) => url,
        _ => return refuse("write http:// or https://, a host, and perhaps a port, like https://game.example"),
    };
    let origin = url.origin().ascii_serialization();
    if url.path() != "/" || url.query().is_some() || url.fragment().is_some() {
        return refuse(&format!("browsers do not tell a site's pages apart; to allow all of them, write {origin}"));
    }
    Ok(origin)
}

/// Whether this is the public's listing or one of its demos.
pub(super) fn is_shareable(uri: &Uri) -> bool {
    uri.path().strip_prefix("/demos").is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Whether a browser is asking if it may send a request.
pub(super) fn is_preflight(request: &Request) -> bool {
    request.method() == Method::OPTIONS && request.headers().contains_key(header::ACCESS_CONTROL_REQUEST_METHOD)
}

/// The answer to a preflight. It is the same for every demo, so it does not tell which ones exist.
pub(super) fn preflight() -> Response {
    let headers =
        [(header::ACCESS_CONTROL_ALLOW_METHODS, "GET, HEAD"), (header::ACCESS_CONTROL_ALLOW_HEADERS, ALLOWED_HEADERS)];
    (StatusCode::NO_CONTENT, headers, [(header::ACCESS_CONTROL_MAX_AGE, PREFLIGHT_SECONDS)]).into_response()
}

/// Lets the pages of `origin` read the answer that has these headers.
pub(super) fn share(answer: &mut HeaderMap, origin: HeaderValue) {
    answer.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
    answer.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, HeaderValue::from_static(EXPOSED_HEADERS));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(typed: &[&str]) -> Result<AllowedOrigins, String> {
        AllowedOrigins::parse(&Vec::from_iter(typed.iter().map(|text| text.to_string()))).map_err(|it| it.to_string())
    }

    #[test]
    fn an_origin_is_read_as_people_type_it() {
        for (typed, sent) in [
            ("https://game.example", "https://game.example"),
            (" HTTPS://Game.Example/\r\n", "https://game.example"),
            ("https://game.example:443", "https://game.example"),
            ("http://game.example:80/", "http://game.example"),
            ("http://game.example:443", "http://game.example:443"),
            ("http://[::1]:5173", "http://[::1]:5173"),
            ("https://bücher.example", "https://xn--bcher-kva.example"),
        ] {
            assert_eq!(parse(&[typed]), Ok(AllowedOrigins::Only(vec![sent.into()])), "{typed}");
        }
        assert_eq!(parse(&["https://game.example", " * "]), Ok(AllowedOrigins::Any));
    }

    #[test]
    fn what_is_no_origin_is_refused_with_its_cause() {
        for (typed, cause) in [
            ("game.example", "write http:// or https://"),
            ("localhost:5173", "write http:// or https://"),
            ("", "write http:// or https://"),
            ("s3://bucket", "write http:// or https://"),
            ("https://me:hunter2@game.example", "write http:// or https://"),
            ("https://game.example/watch?hunter2", "write https://game.example"),
            ("https://*.game.example", "name each subdomain"),
            ("https://a.example,https://b.example", "one origin at a time"),
            ("null", "any site can take"),
            ("file:///home/me/page.html", "any site can take"),
        ] {
            let message = parse(&["*", typed]).unwrap_err();
            assert!(message.contains(cause) && !message.contains("hunter2"), "{typed}: {message}");
        }
    }
}
