//! A bug report on the ticks of a match: its lines as JSON, and its screenshots.
//!
//! Only our own scripts ask for these, so their form is not promised.

use std::{
    num::NonZeroUsize,
    sync::{Arc, Mutex},
    time::Duration,
};

use axum::{
    extract::{Path, Query, State},
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use lru::LruCache;
use serde::Deserialize;
use serde_json::{Value, json};
use tickreel_player::Demo;
use tickreel_review::{
    client::{Beside, ClientRecording, Line, LineKind, Shot},
    watch::View,
};

use super::{BugReports, store::Report};
use crate::serve::{
    data::{Json, REPLACED},
    feed::Viewer,
    lock,
    matches::OpenMatch,
    permits::blocking_with,
    refusal::Refusal,
    site::Site,
};

const KEPT_MAX: NonZeroUsize = NonZeroUsize::new(16).unwrap();

#[derive(Deserialize)]
pub(super) struct Params {
    #[serde(rename = "match")]
    demo: String,
    /// The [id](OpenMatch::id) of the match that the page shows.
    id: String,
    /// Which screenshot, counted from 0.
    #[serde(default)]
    number: usize,
}

/// Where the screenshots of the reports that were opened last are, by the ids of the report and the match.
pub struct Placements(Mutex<LruCache<(String, String), Arc<Placement>>>);

struct Placement {
    client: Demo,
    shots: Vec<Shot>,
}

impl Default for Placements {
    fn default() -> Self {
        Self(Mutex::new(LruCache::new(KEPT_MAX)))
    }
}

impl Placements {
    pub fn forget(&self, report: &str) {
        let mut kept = lock(&self.0);
        let keys: Vec<_> = kept.iter().map(|(key, _)| key).filter(|(own, _)| own == report).cloned().collect();
        for key in keys {
            kept.pop(&key);
        }
    }
}

/// The report and the match that a request is about.
struct Asked {
    reports: Arc<BugReports>,
    report: Report,
    open: Arc<OpenMatch>,
}

impl Asked {
    async fn new(site: &Site, id: String, params: &Params) -> Result<Self, Refusal> {
        let reports = BugReports::of(site)?;
        let report = reports.get(id).await?;
        let open = site.matches.open_recent(&params.demo, Viewer::Staff).await?;
        if open.id == params.id { Ok(Self { reports, report, open }) } else { Err(REPLACED) }
    }

    fn key(&self) -> (String, String) {
        (self.report.id.clone(), self.open.id.clone())
    }

    /// Reads all of the report, and remembers where its screenshots are.
    fn place(&self) -> Result<(Beside, Arc<Placement>), String> {
        let client = Demo::open_file(self.reports.store.path_of(&self.report));
        let client = client.map_err(|error| format!("the stored file cannot be opened: {}", error.cause()))?;
        let recording = ClientRecording::read(&client).map_err(|error| error.to_string())?;
        let beside = recording.beside(&self.open.demo).map_err(|error| error.to_string())?;
        let placement = Arc::new(Placement { client, shots: beside.shots.clone() });
        lock(&self.reports.placements.0).put(self.key(), placement.clone());
        Ok((beside, placement))
    }
}

fn unusable(cause: String) -> Response {
    (StatusCode::UNPROCESSABLE_ENTITY, format!("{cause}\n")).into_response()
}

pub(super) async fn get(
    State(site): State<Arc<Site>>,
    Path(id): Path<String>,
    Query(params): Query<Params>,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    let asked = Asked::new(&site, id, &params).await?;
    let readings = asked.reports.readings.clone();
    let answer = move || match asked.place() {
        Ok((beside, _)) => Json::of(&to_json(&beside, &asked.open.view()))?.for_request(&headers),
        Err(cause) => Ok(unusable(cause)),
    };
    Ok(blocking_with(&readings, answer).await?)
}

/// `web/bug-report/source.js` has the types. Ticks count from the match's first, as everywhere in the player.
fn to_json(beside: &Beside, view: &View) -> Value {
    let seconds = |unheard: Option<Duration>| unheard.as_ref().map(Duration::as_secs_f64);
    let line = |line: &Line| {
        let kind = match line.kind {
            LineKind::Mark => "mark",
            LineKind::Input => "input",
            LineKind::Log => "log",
            LineKind::Other => "other",
        };
        json!({ "tick": view.relative(line.tick), "unheard": seconds(line.unheard), "kind": kind, "text": line.text })
    };
    let shot = |shot: &Shot| json!({ "tick": view.relative(shot.tick), "unheard": seconds(shot.unheard) });
    json!({
        "from": view.relative(*beside.ticks.start()),
        "to": view.relative(*beside.ticks.end()),
        "lines": Vec::from_iter(beside.lines.iter().map(line)),
        "shots": Vec::from_iter(beside.shots.iter().map(shot)),
        "report_shots": Vec::from_iter((0..beside.shots.len()).filter(|number| beside.shots[*number].is_for_report)),
        "shot_life_ticks": beside.shot_life_ticks,
        "notes": beside.notes,
    })
}

pub(super) async fn screenshot(
    State(site): State<Arc<Site>>,
    Path(id): Path<String>,
    Query(params): Query<Params>,
) -> Result<Response, Refusal> {
    let asked = Asked::new(&site, id, &params).await?;
    let kept = lock(&asked.reports.placements.0).get(&asked.key()).cloned();
    let permits = if kept.is_some() { site.permits.stretches.clone() } else { asked.reports.readings.clone() };
    let read = move || {
        let placement = kept.map_or_else(|| asked.place().map(|(_, placement)| placement), Ok)?;
        placement.shots.get(params.number).ok_or("the bug report has no such screenshot")?.jpeg(&placement.client)
    };
    Ok(match blocking_with(&permits, move || Ok(read())).await? {
        Ok(jpeg) => ([(header::CONTENT_TYPE, "image/jpeg")], jpeg).into_response(),
        Err(cause) => unusable(cause),
    })
}
