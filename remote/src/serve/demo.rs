//! `GET /demos/PATH`: a demo with ranges and validators, its pieces and its index.

use std::{ops::Range, sync::Arc, time::Duration};

use axum::{
    Extension,
    body::Body,
    extract::{Path, Query, State},
    http::{HeaderMap, StatusCode, header, response::Builder},
    response::{IntoResponse, Response},
};
use futures_util::{StreamExt, stream};
use headers::{AcceptRanges, ContentRange, ETag, HeaderMapExt, IfMatch, IfNoneMatch, IfRange};
use http_range_header::parse_range_header;
use serde::Deserialize;
use subtle::ConstantTimeEq;
use tokio::time::timeout;

use super::{
    blocking,
    cross_origin::ForAnyOrigin,
    feed::{Edge, Feed, OVERWRITTEN, Viewer},
    refusal::{NOT_FOUND, Refusal, UNAVAILABLE},
    routes::{Asker, CACHE_FOREVER, CACHE_ONE_MINUTE, CACHE_ONE_SECOND},
    site::Site,
};
use crate::{
    protocol::{self, PIECE_BYTES_MAX},
    store::pieces,
};

/// The long poll: how long a request for a live demo's next bytes waits for them.
const HOLD_TIME: Duration = Duration::from_secs(10);
/// An answer is read from the file in pieces of this size, which bounds the memory that one connection takes.
const READ_BYTES: u64 = 32 << 10;

#[derive(Deserialize)]
pub(super) struct Params {
    id: Option<String>,
    from: Option<u64>,
    to: Option<u64>,
    index: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct ViewerParams {
    /// The id of the demo's recording, by which a web viewer shows that a reader of this site has given it the demo.
    recording: Option<String>,
}

pub(super) async fn get(
    State(site): State<Arc<Site>>,
    Extension(viewer): Asker,
    Path(name): Path<String>,
    Query(params): Query<Params>,
    Query(ViewerParams { recording }): Query<ViewerParams>,
    headers: HeaderMap,
) -> Response {
    let recording = recording.filter(|_| !site.web_viewers.is_empty());
    let answer = answer(&site, viewer, &name, params, recording.as_deref(), &headers).await;
    // Refusals are shared too, since a viewer must tell a part that is not there yet from a network's failure.
    (recording.map(|_| Extension(ForAnyOrigin)), answer).into_response()
}

/// A demo of any other recording than the one that is given is not found, so a wrong guess does not even tell that
/// the demo exists.
async fn answer(
    site: &Site,
    viewer: Viewer,
    name: &str,
    params: Params,
    recording: Option<&str>,
    headers: &HeaderMap,
) -> Answer {
    site.library.check_readable(name, viewer)?;
    let followed = params.id.as_ref().and_then(|id| site.library.followed(name, viewer, id));
    let feed = if let Some(feed) = followed { feed } else { site.library.feed(name).await? };
    if recording.is_some_and(|given| given.as_bytes().ct_ne(feed.recording_id.to_string().as_bytes()).into()) {
        return Err(NOT_FOUND);
    }
    let id_matches = params.id.as_deref() == Some(feed.id(viewer));
    let served = Served { edge: feed.edge(viewer), feed, viewer };
    match params {
        _ if served.edge.size == 0 => Err(NOT_FOUND),
        Params { id: None, from: None, to: None, index: None } => served.whole(headers).await,
        Params { id: Some(_), .. } if !id_matches => Err(Refusal(StatusCode::GONE, "another demo has this name now")),
        Params { id: Some(_), from: None, to: None, index: Some(_) } => served.index().await,
        Params { id: Some(_), from: Some(from), to: None, index: None } => served.next_piece(from, None, site).await,
        Params { id: Some(_), from: Some(from), to: Some(to), index: None }
            if from < to && to - from <= PIECE_BYTES_MAX =>
        {
            served.next_piece(from, Some(to), site).await
        }
        _ => Err(Refusal(StatusCode::BAD_REQUEST, "give id with index, with from, or with from and to up to 4 MiB on")),
    }
}

type Answer = Result<Response, Refusal>;

fn finish(head: Builder, body: Body) -> Answer {
    head.body(body).map_err(|_| UNAVAILABLE)
}

/// One demo, as far as it is released to the viewer who asks.
struct Served {
    feed: Arc<Feed>,
    viewer: Viewer,
    edge: Edge,
}

impl Served {
    /// The headers of an answer whose bytes go up to the offset `end`.
    fn head(&self, end: u64, caching: &str) -> Builder {
        let is_over = self.edge.ending.is_some() && end >= self.edge.size;
        Response::builder()
            .header(header::CONTENT_TYPE, "application/octet-stream")
            .header(header::CACHE_CONTROL, caching)
            .header(protocol::ID, self.feed.id(self.viewer))
            .header(protocol::STATE, if is_over { "ended" } else { protocol::LIVE })
    }

    async fn send(self, head: Builder, bytes: Range<u64>) -> Answer {
        let Self { feed, viewer, .. } = self;
        let head = head.header(header::CONTENT_LENGTH, bytes.end - bytes.start);
        let read = move |piece| {
            let feed = feed.clone();
            blocking(move || feed.read(viewer, piece))
        };
        let mut pieces = pieces(bytes, READ_BYTES);
        // The first piece is read before the status is sent, so that storage that fails gives 503 and not a broken body.
        // An overwritten file breaks the answer off, wherever that is noticed.
        let first = match pieces.next().map(&read) {
            Some(reading) => match reading.await {
                Err(error) if error.kind() != OVERWRITTEN => return Err(error.into()),
                first => first,
            },
            None => Ok(Vec::new()),
        };
        finish(head, Body::from_stream(stream::iter([first]).chain(stream::iter(pieces).then(read))))
    }

    /// Answers a plain `GET`, as a static file server would: with validators, and with one range if one is asked for.
    async fn whole(self, request: &HeaderMap) -> Answer {
        let Edge { size, ending, .. } = self.edge;
        let (caching, version) = match ending {
            None => ("no-cache", self.feed.id(self.viewer).into()),
            Some(ending) => {
                // A demo without a seal may be replaced by its recovered copy.
                let caching = if ending.is_sealed { CACHE_FOREVER } else { CACHE_ONE_MINUTE };
                (caching, format!("{:016x}-{}", ending.check, self.viewer as u8))
            }
        };
        // Clients read the size from the tag, where a cache cannot change it.
        let etag: ETag = format!("\"{version}-{size}\"").parse().map_err(|_| UNAVAILABLE)?;
        if request.typed_get::<IfMatch>().is_some_and(|condition| !condition.precondition_passes(&etag)) {
            return Ok(StatusCode::PRECONDITION_FAILED.into_response());
        }
        let mut head = self.head(size, caching);
        let headers = head.headers_mut().ok_or(UNAVAILABLE)?;
        headers.typed_insert(etag.clone());
        headers.typed_insert(AcceptRanges::bytes());
        if request.typed_get::<IfNoneMatch>().is_some_and(|condition| !condition.precondition_passes(&etag)) {
            return finish(head.status(StatusCode::NOT_MODIFIED), Body::empty());
        }
        let is_same_version = !request.contains_key(header::IF_RANGE)
            || request.typed_get::<IfRange>().is_some_and(|condition| !condition.is_modified(Some(&etag), None));
        // Not `headers::Range`, which drops a suffix longer than the file and a number that overflows.
        let ranges = request.get(header::RANGE).and_then(|value| parse_range_header(value.to_str().ok()?).ok());
        // A server may ignore `Range`. This one does if the header is malformed or asks for several ranges.
        let Some(range) = ranges.filter(|ranges| ranges.len() == 1 && is_same_version) else {
            return self.send(head, 0..size).await;
        };
        let Some(bytes) = range.validate(size).ok().and_then(|mut ranges| ranges.pop()) else {
            let mut refusal = StatusCode::RANGE_NOT_SATISFIABLE.into_response();
            refusal.headers_mut().typed_insert(ContentRange::unsatisfied_bytes(size));
            return Ok(refusal);
        };
        headers.typed_insert(ContentRange::bytes(bytes.clone(), size).map_err(|_| UNAVAILABLE)?);
        self.send(head.status(StatusCode::PARTIAL_CONTENT), *bytes.start()..bytes.end() + 1).await
    }

    /// Released bytes never change, so a cache may keep even an answer that a later request would find longer.
    async fn piece(self, bytes: Range<u64>) -> Answer {
        let head = self.head(bytes.end, CACHE_FOREVER).header(protocol::FROM, bytes.start);
        self.send(head, bytes).await
    }

    /// Waits for at least one byte at `from`, or with `to` for all bytes up to there, and answers 204 if they do not come.
    /// A client may ask for bytes that it has seen released, since a restart of the server delays them again.
    async fn next_piece(mut self, from: u64, to: Option<u64>, site: &Site) -> Answer {
        let (mut stopping, last) = (site.stopping.clone(), to.map_or(from, |to| to - 1));
        tokio::select! {
            _ = timeout(HOLD_TIME, self.feed.grown_past(self.viewer, last)) => {}
            _ = stopping.wait_for(|is_stopping| *is_stopping) => {}
        }
        self.edge = self.feed.edge(self.viewer);
        if last < self.edge.size {
            let end = to.unwrap_or(self.edge.size.min(from + PIECE_BYTES_MAX));
            return self.piece(from..end).await;
        }
        let head = self.head(last, CACHE_ONE_SECOND).header(protocol::FROM, from);
        finish(head.status(StatusCode::NO_CONTENT), Body::empty())
    }

    async fn index(self) -> Answer {
        let head = self.head(self.edge.size, CACHE_ONE_SECOND);
        finish(head, blocking(move || Ok(self.feed.index(self.viewer))).await?.into())
    }
}
