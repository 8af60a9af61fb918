//! Errors as answers: a line of text for a program, and a plain page for a browser.

use std::io;

use axum::{
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use maud::html;

use super::{layout::Page, visitor::Visitor};

/// An error status with a fixed text, which reveals nothing about a file that is not released yet.
#[derive(Clone, Copy, Debug)]
pub(super) struct Refusal(pub StatusCode, pub &'static str);

pub(super) const NOT_FOUND: Refusal = Refusal(StatusCode::NOT_FOUND, "there is no such demo");
pub(super) const UNAVAILABLE: Refusal =
    Refusal(StatusCode::SERVICE_UNAVAILABLE, "that cannot be served now; try again");

/// As an extension of an answer with an error status, this keeps its body for a browser too.
#[derive(Clone, Copy)]
pub(super) struct KeepAsItIs;

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let mut response = (self.0, format!("{}\n", self.1)).into_response();
        response.extensions_mut().insert(self);
        response
    }
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::NotFound { NOT_FOUND } else { UNAVAILABLE }
    }
}

/// Whether the request comes from a browser that will show the answer to a person.
pub(super) fn wants_page(request: &HeaderMap) -> bool {
    request.get(header::ACCEPT).is_some_and(|accepted| accepted.as_bytes().starts_with(b"text/html"))
}

/// Turns an error that is no page yet into one, with the same status and headers. Any other answer stays as it is.
pub(super) fn as_page(response: Response, visitor: &Visitor) -> Response {
    let status = response.status();
    let is_page =
        response.headers().get(header::CONTENT_TYPE).is_some_and(|it| it.as_bytes().starts_with(b"text/html"));
    let is_kept = response.extensions().get::<KeepAsItIs>().is_some();
    if is_page || is_kept || !(status.is_client_error() || status.is_server_error()) {
        return response;
    }
    // The framework's own errors quote the request, in a programmer's words.
    let cause = response.extensions().get::<Refusal>().map_or("the address or the form is not valid", |it| it.1);
    let title = match status {
        StatusCode::NOT_FOUND | StatusCode::GONE => "Not found",
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => "Not allowed",
        _ if status.is_server_error() => "Not available",
        _ => "That did not work",
    };
    let body = html! {
        .empty {
            h1 { (title) }
            p.sentence { (cause) "." }
            a.button href=(visitor.link("")) { "Go to the matches" }
        }
    };
    let (mut head, _) = response.into_parts();
    let (page_head, page) = Page::new(title, body).show(visitor).into_parts();
    head.headers.remove(header::CONTENT_LENGTH);
    head.headers.extend(page_head.headers);
    Response::from_parts(head, page)
}
