//! `GET /data/PATH`: what the browser's player shows of a match, as JSON.
//!
//! Only our own scripts ask for this, so its form is not promised. All viewers of a match ask for the same URLs, and each
//! answer is made once.

mod answers;

use std::{
    io,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    Extension,
    extract::{Path, Query, State},
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use serde::{Deserialize, Serialize};
use tickreel_player::{PartSource, verify_match};
use tickreel_review::{
    Assessment, Trust,
    watch::{self, View},
};
use tokio::{sync::OwnedMutexGuard, time::sleep};

pub(super) use self::answers::{Answers, Json};
use self::answers::{Question, SharedScan};
use super::{
    blocking,
    feed::Viewer,
    matches::{OpenMatch, REUSE_TIME},
    permits::blocking_with,
    refusal::Refusal,
    routes::{Asker, CACHE_ONE_SECOND},
    site::Site,
};

/// The long poll: how long a request for a live match's next stretch waits for it.
const HOLD_TIME: Duration = Duration::from_secs(10);
/// How long one request reads a match for its timeline. The player shows what has been read, and asks again.
const SLICE_TIME: Duration = Duration::from_millis(400);
/// A player that is loading the timeline asks for the next slice within this time.
const NEXT_SLICE_TIME: Duration = Duration::from_secs(5);
/// The `Cache-Control` of a stretch. It is not kept for good, since a match keeps its id when a later part is replaced or a
/// file is overwritten, and what an edit has taken out must then leave the caches too.
const CACHE_FIVE_MINUTES: &str = "public, max-age=300";

#[derive(Deserialize)]
pub(super) struct Params {
    id: Option<String>,
    overview: Option<String>,
    stretch: Option<u64>,
    raw: Option<String>,
    timeline: Option<String>,
    log: Option<usize>,
    motion: Option<String>,
    verdict: Option<String>,
}

#[derive(Serialize)]
struct Overview<Rest> {
    id: String,
    delay_seconds: f64,
    /// For staff: the last tick that the public may see now, or -1.
    public_until: Option<i128>,
    #[serde(flatten)]
    rest: Rest,
}

pub(super) async fn get(
    State(site): State<Arc<Site>>,
    Extension(viewer): Asker,
    Path(name): Path<String>,
    Query(params): Query<Params>,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    let open = site.matches.open_recent(&name, viewer).await?;
    answer(Asked { site, name, viewer, open }, params, &headers).await
}

/// Answers from [an export](OpenMatch::of_export) alone, with no `Cache-Control`.
pub(super) async fn of_export(
    site: Arc<Site>,
    open: Arc<OpenMatch>,
    params: Params,
    headers: &HeaderMap,
) -> Result<Response, Refusal> {
    // The library is asked only for a verdict, for staff, or about a live match. An export is checked by whoever downloads it.
    let params = Params { verdict: None, ..params };
    let mut response =
        answer(Asked { site, name: String::new(), viewer: Viewer::Public, open }, params, headers).await?;
    response.headers_mut().remove(header::CACHE_CONTROL);
    Ok(response)
}

async fn answer(asked: Asked, params: Params, headers: &HeaderMap) -> Result<Response, Refusal> {
    let (json, caching) = match params {
        Params { overview: Some(_), .. } => (asked.overview().await?, CACHE_ONE_SECOND),
        Params { id: Some(id), .. } if id != asked.open.id => return Err(REPLACED),
        Params { id: Some(_), stretch: Some(from), raw, .. } => match asked.stretch(from, raw.is_some()).await? {
            // A cache may keep even a stretch that a later request would find longer: the player asks for the rest.
            Some(json) => (json, CACHE_FIVE_MINUTES),
            None => return Ok((StatusCode::NO_CONTENT, [(header::CACHE_CONTROL, CACHE_ONE_SECOND)]).into_response()),
        },
        // These three change with each slice that is read, and the player asks again at once.
        Params { id: Some(_), timeline: Some(_), .. } => asked.scanned(Wanted::Timeline).await?,
        Params { id: Some(_), log: Some(first), .. } => asked.scanned(Wanted::Log(first)).await?,
        Params { id: Some(_), motion: Some(player), .. } => asked.scanned(Wanted::Graphs(player)).await?,
        Params { id: Some(_), verdict: Some(_), .. } => (asked.verdict().await?, CACHE_ONE_SECOND),
        _ => return Err(Refusal(StatusCode::BAD_REQUEST, "this address is for the player's own use")),
    };
    Ok(([(header::CACHE_CONTROL, caching)], json.for_request(headers)?).into_response())
}

pub(super) const REPLACED: Refusal = Refusal(StatusCode::GONE, "another demo has this name now");

/// What a request wants of the scan of the whole match.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Wanted {
    Timeline,
    Log(usize),
    Graphs(String),
}

/// The match that a request is about.
struct Asked {
    site: Arc<Site>,
    name: String,
    viewer: Viewer,
    open: Arc<OpenMatch>,
}

impl Asked {
    async fn overview(self) -> io::Result<Json> {
        let view = self.open.view();
        let public_until = match self.viewer {
            Viewer::Public => None,
            Viewer::Staff => Some(self.last_public_tick().await?.map_or(-1, |tick| view.relative(tick).into())),
        };
        let (id, delay_seconds) = (self.open.id.clone(), self.site.library.delay.as_secs_f64());
        let question = Question::Overview { last_tick: view.last_tick(), is_live: self.open.is_live, public_until };
        let make = blocking(move || Json::of(&Overview { id, delay_seconds, public_until, rest: view.overview() }));
        self.open.answers.get(question, &self.site.permits.stretches, make).await
    }

    async fn last_public_tick(&self) -> io::Result<Option<u64>> {
        match self.site.matches.open_recent(&self.name, Viewer::Public).await {
            Ok(public) => Ok(public.ticks().map(|ticks| *ticks.end())),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Waits for the tick `from` of a live match, and gives `None` if it does not come.
    async fn stretch(self, from: u64, with_bytes: bool) -> Result<Option<Json>, Refusal> {
        let (start, mut open) = (Instant::now(), self.open.clone());
        while open.view().last_tick() < Some(from) {
            if !open.is_live || start.elapsed() >= HOLD_TIME || *self.site.stopping.borrow() {
                return Ok(None);
            }
            sleep(REUSE_TIME).await;
            open = self.site.matches.open_recent(&self.name, self.viewer).await?;
            if open.id != self.open.id {
                return Err(REPLACED);
            }
        }
        let view = open.view();
        let make = blocking(move || Json::of(&view.stretch(from, with_bytes).map_err(io::Error::other)?));
        Ok(Some(open.answers.get(Question::Stretch { from, with_bytes }, &self.site.permits.stretches, make).await?))
    }

    /// Answers from the scan of the whole match, with the `Cache-Control` for that answer.
    async fn scanned(self, wanted: Wanted) -> io::Result<(Json, &'static str)> {
        let view = self.open.view();
        // A live match is scanned a window at a time, so that its viewers share each answer for some seconds.
        let lag = if self.open.is_live { view.window_ticks() } else { 0 };
        let shared = self.scan_for(&wanted, &view, lag).await?;
        let is_complete = shared.scan.is_within(&view, lag);
        let question = Question::Scanned { wanted: wanted.clone(), read_to: shared.scan.read_to(), is_complete };
        let make = blocking(move || match wanted {
            Wanted::Timeline => Json::of(&shared.scan.timeline(&view, lag)),
            Wanted::Log(first) => Json::of(&shared.scan.log_page(first)),
            Wanted::Graphs(player) => Json::of(&shared.scan.graphs(&player)),
        });
        let json = self.open.answers.get(question, &self.site.permits.stretches, make).await?;
        Ok((json, if is_complete { CACHE_ONE_SECOND } else { "no-cache" }))
    }

    /// Locks the scan, when it has been read as far as this request needs.
    async fn scan_for(&self, wanted: &Wanted, view: &View, lag: u64) -> io::Result<OwnedMutexGuard<SharedScan>> {
        loop {
            let mut shared = self.open.answers.scan(view).lock_owned().await;
            let is_complete = shared.scan.is_within(view, lag);
            if *wanted == Wanted::Timeline {
                if !is_complete {
                    shared = self.scan_a_slice(shared).await?;
                }
                shared.timeline_sent = Some(Instant::now());
                return Ok(shared);
            }
            if is_complete || shared.timeline_sent.is_some_and(|sent| sent.elapsed() < NEXT_SLICE_TIME) {
                return Ok(shared);
            }
            // This viewer's timeline is from a scan that was lost when the match was closed, or the server restarted. They
            // will not ask again, so they must get the whole match. Others get the lock between two slices.
            self.scan_a_slice(shared).await?;
        }
    }

    async fn scan_a_slice(&self, mut shared: OwnedMutexGuard<SharedScan>) -> io::Result<OwnedMutexGuard<SharedScan>> {
        let view = self.open.view();
        blocking_with(&self.site.permits.scans, move || {
            let start = Instant::now();
            shared.scan.advance(&view, || start.elapsed() >= SLICE_TIME).map_err(io::Error::other)?;
            Ok(shared)
        })
        .await
    }

    /// The verdict on the files that the viewer would download, checked against no key.
    async fn verdict(self) -> io::Result<Json> {
        if self.open.is_live {
            return Json::of(&watch::live_verdict());
        }
        let (site, open) = (self.site.clone(), self.open.clone());
        open.answers.get(Question::Verdict { parts: open.parts.len() }, &site.permits.verdicts, self.verify()).await
    }

    async fn verify(self) -> io::Result<Json> {
        let mut parts = Vec::new();
        for name in &self.open.parts {
            // Staff download a file as it is, which takes no scan for what to withhold.
            let file = match self.viewer {
                Viewer::Public => self.site.library.open_redacted(name, self.viewer).await?,
                Viewer::Staff => self.site.library.open(name, self.viewer).await?,
            };
            parts.push(PartSource::new(name, file.source));
        }
        blocking(move || {
            let trust = Trust::default();
            let report = verify_match(&parts, &trust.checks()).map_err(io::Error::other)?;
            Json::of(&watch::verdict(Assessment::new(&report, &trust)))
        })
        .await
    }
}
