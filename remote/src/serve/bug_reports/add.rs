//! `POST /staff/bug-reports/add`, whose body is the file as it is. `web/bug-report-form.js` sends it.

use std::{fmt::Display, sync::Arc, time::Duration};

use axum::{
    Extension,
    body::Body,
    extract::{Query, State},
    http::{HeaderMap, StatusCode, Uri, header},
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use futures_util::StreamExt;
use serde::Deserialize;
use tickreel_player::Demo;
use tickreel_review::{
    client::{ClientRecording, LineKind},
    words,
};
use tickreel_text::printable;

use super::{
    BugReports, LIST, expiry,
    facts::{Facts, Span, VERSION},
    found::{self, Found},
    offer,
    store::{self, REPORTS_MAX, TOTAL_BYTES_MAX},
};
use crate::{
    protocol::STAFF_PATH,
    serve::{
        blocking,
        feed::Viewer,
        permits::blocking_with,
        refusal::{KeepAsItIs, Refusal},
        site::Site,
        visitor::{Moderator, Visitor},
    },
};

/// The sample nginx settings in `docs` let this much through.
pub const FILE_BYTES_MAX: usize = 64 << 20;
/// Enough for the largest file at 1 Mbit/s.
pub const UPLOAD_TIME: Duration = Duration::from_secs(600);
/// How much is kept of a file's name, and of a player's name and id.
const NAME_CHARS_MAX: usize = 200;

#[derive(Deserialize)]
pub(super) struct Params {
    /// The file's name.
    #[serde(default)]
    name: String,
    /// The match on whose page it was added, if any.
    #[serde(rename = "match")]
    demo: Option<String>,
}

/// Why a file was not added, as a line of text for the form to show.
pub(super) struct NotAdded(StatusCode, String);

impl IntoResponse for NotAdded {
    fn into_response(self) -> Response {
        (self.0, Extension(KeepAsItIs), format!("{}\n", printable(&self.1))).into_response()
    }
}

impl<Cause: Into<Refusal>> From<Cause> for NotAdded {
    fn from(cause: Cause) -> Self {
        let Refusal(status, text) = cause.into();
        Self(status, text.into())
    }
}

fn unusable(cause: impl Display) -> NotAdded {
    NotAdded(StatusCode::UNPROCESSABLE_ENTITY, cause.to_string())
}

/// Whether this is the address that takes a file, which may need [`UPLOAD_TIME`] to arrive.
pub fn is_upload(uri: &Uri) -> bool {
    uri.path() == format!("{STAFF_PATH}/{LIST}/add")
}

/// Answers 201, with the page that shows the report beside its match as the `Location`.
pub(super) async fn post(
    State(site): State<Arc<Site>>,
    Extension(visitor): Extension<Visitor>,
    moderator: Moderator,
    Query(params): Query<Params>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, NotAdded> {
    let reports = BugReports::of(&site)?;
    let _uploading = reports.uploads.clone().acquire_owned().await;
    let file = receive(&headers, body).await?;
    let its_bytes = file.clone();
    let recording = Arc::new(blocking_with(&reports.readings, move || Ok(read(its_bytes))).await??);
    let mut facts = facts_of(&recording, &params.name, moderator.name);

    let name = match params.demo {
        Some(name) if marks_in(&site, &recording, &name).await?.is_some() => name,
        given => {
            let found = found::find(&site, &facts.spans).await?;
            let best = best_of(&site, &recording, &found).await.ok_or_else(|| no_match(&recording, &found))?;
            if given.is_some() {
                let (place, start) = (short(best.place()), best.start());
                let cause = format!("that bug report is of another match, which began at {start} on {place}");
                return Err(NotAdded(StatusCode::CONFLICT, cause));
            }
            best.name.clone()
        }
    };
    facts.folder = expiry::folder_of(&name).into();
    let added = blocking(move || reports.store.add(&file, &facts)).await.map_err(|error| {
        tracing::warn!(target: "tickreel", "cannot store a bug report: {error}");
        NotAdded(StatusCode::SERVICE_UNAVAILABLE, format!("the desk cannot store the file: {error}"))
    })?;
    let id = added.ok_or_else(|| {
        let most = format!("{REPORTS_MAX} bug reports and {} GiB", TOTAL_BYTES_MAX >> 30);
        NotAdded(StatusCode::INSUFFICIENT_STORAGE, format!("the desk keeps at most {most}; remove some, and try again"))
    })?;
    Ok((StatusCode::CREATED, [(header::LOCATION, visitor.staff_link(&offer::path(&name, &id)))]).into_response())
}

async fn receive(headers: &HeaderMap, body: Body) -> Result<Bytes, NotAdded> {
    let too_large = || {
        let cause = format!("that file is too large: a bug report may have up to {} MiB", FILE_BYTES_MAX >> 20);
        NotAdded(StatusCode::PAYLOAD_TOO_LARGE, cause)
    };
    let announced = headers.get(header::CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse::<u64>().ok());
    if announced.is_some_and(|length| length > FILE_BYTES_MAX as u64) {
        return Err(too_large());
    }
    let (mut file, mut pieces) = (Vec::new(), body.into_data_stream());
    while let Some(piece) = pieces.next().await {
        let piece = piece.map_err(|_| Refusal(StatusCode::BAD_REQUEST, "the file did not arrive whole; try again"))?;
        if file.len() + piece.len() > FILE_BYTES_MAX {
            return Err(too_large());
        }
        file.extend_from_slice(&piece);
    }
    Ok(file.into())
}

fn read(file: Bytes) -> Result<ClientRecording, NotAdded> {
    if file.is_empty() {
        return Err(unusable("that file is empty"));
    } else if file.starts_with(b"PK") {
        return Err(unusable("that is a zip; unpack it, and add the .reel file that the player's game saved"));
    } else if !Demo::could_start_with(&file) {
        return Err(unusable("that is not a bug report; add the .reel file that the player's game saved"));
    }
    let demo = Demo::from_source(file.to_vec());
    let demo = demo.map_err(|error| unusable(format!("that file cannot be opened: {}", error.cause())))?;
    let recording = ClientRecording::read(&demo)
        .map_err(|_| unusable("that is a server's demo, and not a recording that a player's game saved"))?;
    if recording.spans().is_empty() {
        let cause = "that bug report names no tick of any server, so it goes with no match".to_owned();
        // The notes tell of any damage, which may be the reason.
        return Err(unusable([vec![cause], recording.alone().notes].concat().join("; ")));
    }
    Ok(recording)
}

fn short(name: &str) -> String {
    words::split_at_chars(name, NAME_CHARS_MAX).0.into()
}

fn facts_of(recording: &ClientRecording, file_name: &str, by: String) -> Facts {
    let spans = recording.spans().iter().map(|span| Span {
        recording_id: span.recording,
        first_tick: *span.ticks.start(),
        last_tick: *span.ticks.end(),
    });
    Facts {
        version: VERSION,
        added: store::now(),
        by,
        file_name: short(file_name),
        player_id: recording.player().map(|player| short(player.id())).unwrap_or_default(),
        player_name: recording.player().map(|player| short(player.name())).unwrap_or_default(),
        spans: spans.collect(),
        folder: String::new(),
        unmatched_since: None,
    }
}

/// Whether the recording has a mark in the match `name`. `None` if it is not of that match at all.
async fn marks_in(site: &Site, recording: &Arc<ClientRecording>, name: &str) -> Result<Option<bool>, Refusal> {
    let (open, recording) = (site.matches.open(name, Viewer::Staff).await?, recording.clone());
    let lines = blocking(move || Ok(recording.beside(&open.demo).ok().map(|beside| beside.lines))).await?;
    Ok(lines.map(|lines| lines.iter().any(|line| line.kind == LineKind::Mark)))
}

/// The demo to show first: one in which the player set a mark, a whole match rather than a clip, and then the latest.
async fn best_of<'a>(site: &Site, recording: &Arc<ClientRecording>, found: &'a Found) -> Option<&'a found::FoundDemo> {
    let mut ranked = Vec::new();
    for demo in &found.demos {
        if let Ok(Some(has_marks)) = marks_in(site, recording, &demo.name).await {
            ranked.push(((has_marks, !demo.is_clip()), demo));
        }
    }
    ranked.into_iter().max_by_key(|(rank, _)| *rank).map(|(_, demo)| demo)
}

fn no_match(recording: &ClientRecording, found: &Found) -> NotAdded {
    let why = match found.is_certain {
        true => "The match may be at another desk, deleted, or not uploaded yet",
        false => "The desk has not been able to read all of its matches yet, so try again later",
    };
    unusable(format!("the match of that bug report was not found at this desk: {}. {why}", recording.wanted()))
}
