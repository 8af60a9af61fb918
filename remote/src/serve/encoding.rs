//! Which compressed forms of an answer a client takes.

use axum::http::{HeaderMap, header};

/// Whether the request's `Accept-Encoding` names this coding, with a weight above zero.
pub(super) fn accepts(request: &HeaderMap, coding: &str) -> bool {
    let lists = request.get_all(header::ACCEPT_ENCODING).into_iter().filter_map(|list| list.to_str().ok());
    lists.flat_map(|list| list.split(',')).any(|entry| {
        let (name, weight) = entry.split_once(';').unwrap_or((entry, ""));
        let weight = weight.split_once('=').and_then(|(_, number)| number.trim().parse::<f32>().ok());
        name.trim().eq_ignore_ascii_case(coding) && weight != Some(0.0)
    })
}
