//! `GET /demos/PATH`: a demo with ranges and validators, its pieces and its index.

use std::{ops::Range, sync::Arc, time::Duration};

use axum::{
    Extension,
    body::Body,
    extract::{Path, Query, State},
    http::{HeaderMap, HeaderName, StatusCode, header, response::Builder},
    response::Response,
};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use tokio::time::timeout;

use super::{
    blocking,
    feed::{Edge, Feed, Viewer},
    range::parse_range,
    routes::{Asker, FOR_A_MOMENT, FOR_GOOD, NOT_FOUND, NOT_NOW, Refusal, Site},
};
use crate::{
    protocol::{self, PIECE_BYTES_MAX},
    store::pieces,
};

/// How long a request for a live demo's next bytes waits for them.
const HOLD_TIME: Duration = Duration::from_secs(10);
/// What one connection has in memory of its answer.
const READ_BYTES: u64 = 32 << 10;
/// A demo without a seal may be replaced by its recovered copy.
const FOR_A_MINUTE: &str = "public, max-age=60";

#[derive(Deserialize)]
pub(super) struct Asked {
    id: Option<String>,
    from: Option<u64>,
    to: Option<u64>,
    index: Option<String>,
}

pub(super) async fn get(
    State(site): State<Arc<Site>>,
    Extension(viewer): Asker,
    Path(name): Path<String>,
    Query(asked): Query<Asked>,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    let followed = asked.id.as_ref().and_then(|id| site.library.followed(&name, viewer, id));
    let feed = if let Some(feed) = followed { feed } else { site.library.feed(&name).await? };
    let knows_it = asked.id.as_deref() == Some(feed.id(viewer));
    let served = Served { edge: feed.edge(viewer), feed, viewer };
    let response = match asked {
        _ if served.edge.size == 0 => return Err(NOT_FOUND),
        Asked { id: None, from: None, to: None, index: None } => served.whole(&headers),
        Asked { id: Some(_), .. } if !knows_it => {
            return Err(Refusal(StatusCode::GONE, "another demo has this name now"));
        }
        Asked { id: Some(_), from: None, to: None, index: Some(_) } => served.index().await?,
        Asked { id: Some(_), from: Some(from), to: None, index: None } => served.next_piece(from, None, &site).await,
        Asked { id: Some(_), from: Some(from), to: Some(to), index: None }
            if from < to && to - from <= PIECE_BYTES_MAX =>
        {
            served.next_piece(from, Some(to), &site).await
        }
        _ => {
            return Err(Refusal(
                StatusCode::BAD_REQUEST,
                "give id with index, with from, or with from and to up to 4 MiB on",
            ));
        }
    };
    response.map_err(|_| NOT_NOW)
}

type Answer = axum::http::Result<Response>;

struct Served {
    feed: Arc<Feed>,
    viewer: Viewer,
    edge: Edge,
}

impl Served {
    /// The head of an answer whose bytes go up to `end`.
    fn head(&self, end: u64, caching: &str) -> Builder {
        let is_over = self.edge.ending.is_some() && end >= self.edge.size;
        Response::builder()
            .header(header::CONTENT_TYPE, "application/octet-stream")
            .header(header::CACHE_CONTROL, caching)
            .header(protocol::ID, self.feed.id(self.viewer))
            .header(protocol::STATE, if is_over { "ended" } else { protocol::LIVE })
    }

    fn send(self, head: Builder, bytes: Range<u64>) -> Answer {
        let Self { feed, viewer, .. } = self;
        let head = head.header(header::CONTENT_LENGTH, bytes.end - bytes.start);
        let read = move |piece| {
            let feed = feed.clone();
            blocking(move || feed.read(viewer, piece))
        };
        head.body(Body::from_stream(stream::iter(pieces(bytes, READ_BYTES)).then(read)))
    }

    fn whole(self, headers: &HeaderMap) -> Answer {
        let Edge { size, ending, .. } = self.edge;
        let (caching, version) = match ending {
            None => ("no-cache", self.feed.id(self.viewer).into()),
            Some(ending) => {
                let caching = if ending.is_sealed { FOR_GOOD } else { FOR_A_MINUTE };
                (caching, format!("{:016x}-{}", ending.check, self.viewer as u8))
            }
        };
        let etag = format!("\"{version}-{size}\"");
        let text = |name: HeaderName| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let is_among = |tags: &str, weak: &str| {
            tags.split(',').map(str::trim).any(|tag| tag == "*" || tag.strip_prefix(weak).unwrap_or(tag) == etag)
        };
        if text(header::IF_MATCH).is_some_and(|tags| !is_among(tags, "")) {
            return Response::builder().status(StatusCode::PRECONDITION_FAILED).body(Body::empty());
        }
        let head = self.head(size, caching).header(header::ETAG, &etag).header(header::ACCEPT_RANGES, "bytes");
        if text(header::IF_NONE_MATCH).is_some_and(|tags| is_among(tags, "W/")) {
            return head.status(StatusCode::NOT_MODIFIED).body(Body::empty());
        }
        let range = text(header::RANGE).filter(|_| text(header::IF_RANGE).is_none_or(|tag| tag.trim() == etag));
        match range.and_then(|range| parse_range(range, size)) {
            None => self.send(head, 0..size),
            Some(bytes) if bytes.is_empty() => Response::builder()
                .status(StatusCode::RANGE_NOT_SATISFIABLE)
                .header(header::CONTENT_RANGE, format!("bytes */{size}"))
                .body(Body::empty()),
            Some(bytes) => {
                let stated = format!("bytes {}-{}/{size}", bytes.start, bytes.end - 1);
                self.send(head.status(StatusCode::PARTIAL_CONTENT).header(header::CONTENT_RANGE, stated), bytes)
            }
        }
    }

    /// Released bytes never change, so a cache may keep even an answer that a later request would find longer.
    fn piece(self, bytes: Range<u64>) -> Answer {
        let head = self.head(bytes.end, FOR_GOOD).header(protocol::FROM, bytes.start);
        self.send(head, bytes)
    }

    /// It waits for some bytes or, with `to`, for all of them, which a restart may have held back again.
    async fn next_piece(mut self, from: u64, to: Option<u64>, site: &Site) -> Answer {
        let (mut stopping, last) = (site.stopping.clone(), to.map_or(from, |to| to - 1));
        tokio::select! {
            _ = timeout(HOLD_TIME, self.feed.grown_past(self.viewer, last)) => {}
            _ = stopping.wait_for(|is_stopping| *is_stopping) => {}
        }
        self.edge = self.feed.edge(self.viewer);
        if last < self.edge.size {
            let end = to.unwrap_or(self.edge.size.min(from + PIECE_BYTES_MAX));
            return self.piece(from..end);
        }
        self.head(last, FOR_A_MOMENT).header(protocol::FROM, from).status(StatusCode::NO_CONTENT).body(Body::empty())
    }

    async fn index(self) -> Result<Answer, Refusal> {
        let head = self.head(self.edge.size, FOR_A_MOMENT);
        Ok(head.body(blocking(move || Ok(self.feed.index(self.viewer))).await?.into()))
    }
}
