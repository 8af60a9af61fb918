//! Runs each action of a moderator once, and to its end.
//!
//! An action runs in a task of its own, so a closed tab or the time limit on requests cannot cut it short. A form that is
//! sent twice, as by a double click, joins the task that it started the first time.

use std::{
    fmt::Debug,
    num::NonZeroUsize,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use axum::{
    Extension,
    extract::{Query, State},
    http::{StatusCode, header},
    response::{IntoResponse, Redirect, Response},
};
use lru::LruCache;
use maud::html;
use serde::Deserialize;
use tickreel_format::signing::Hasher;
use tokio::{
    sync::watch,
    time::{sleep, timeout},
};

use super::{
    Cases,
    folders::CaseKey,
    form::{self, Fields},
    page::{self, Mistake},
    results::{Exported, Linked},
};
use crate::serve::{
    layout::Page,
    lock,
    refusal::{Refusal, UNAVAILABLE},
    site::Site,
    visitor::{Moderator, Visitor},
};

/// How long a request waits for its action, before the moderator gets a page that says so and asks again.
const WAIT_TIME: Duration = Duration::from_secs(3);
/// How long an action's outcome is kept, and with it an export's temporary file.
const KEEP_TIME: Duration = Duration::from_secs(15 * 60);
const KEPT_MAX: NonZeroUsize = NonZeroUsize::new(256).unwrap();
/// How long a new link can be shown. It is more than an instant, since the answer to a double click's first half is lost.
const SECRET_TIME: Duration = Duration::from_secs(60);
const FORGOTTEN: Refusal =
    Refusal(StatusCode::NOT_FOUND, "the desk no longer knows of that action; the case's page shows what was done");

/// What came of an action.
pub(super) enum Outcome {
    /// It is done, and the case's page shows the result.
    Done(CaseKey),
    Exported(Exported),
    Linked(Linked),
    /// No case was opened, for this reason.
    NotOpened(Fields, String),
    Failed(CaseKey, Mistake),
    Refused(Refusal),
}

#[derive(Clone)]
struct Job {
    author: String,
    outcome: watch::Receiver<Option<(Arc<Outcome>, Instant)>>,
}

impl Job {
    fn has_failed(&self) -> bool {
        let outcome = self.outcome.borrow();
        let outcome = outcome.as_ref().map(|(outcome, _)| &**outcome);
        matches!(outcome, Some(Outcome::NotOpened(..) | Outcome::Failed(..) | Outcome::Refused(_)))
    }
}

pub(super) struct Jobs(Arc<Mutex<LruCache<String, Job>>>);

impl Default for Jobs {
    fn default() -> Self {
        Self(Arc::new(Mutex::new(LruCache::new(KEPT_MAX))))
    }
}

impl Jobs {
    /// Starts `work` and returns the job's id, unless this moderator has sent the same `form` and that has not failed. The
    /// form must have a value that is new each time it is shown.
    pub fn start(
        &self,
        author: &str,
        form: &dyn Debug,
        work: impl Future<Output = Outcome> + Send + 'static,
    ) -> String {
        let id = Hasher::new("job").part(author.as_bytes()).part(format!("{form:?}").as_bytes()).finish().to_string();
        let mut jobs = lock(&self.0);
        if jobs.get(&id).is_some_and(|job| !job.has_failed()) {
            return id;
        }
        let (finish, outcome) = watch::channel(None);
        jobs.put(id.clone(), Job { author: author.into(), outcome: outcome.clone() });
        let (all, own_id) = (self.0.clone(), id.clone());
        tokio::spawn(async move {
            let done = tokio::spawn(work).await.unwrap_or(Outcome::Refused(UNAVAILABLE));
            finish.send_replace(Some((Arc::new(done), Instant::now())));
            // Neither end of the channel is kept, so that a job that is pushed out of the table frees its export.
            let own = finish.borrow().as_ref().map(|(_, finished)| *finished);
            drop((finish, outcome));
            sleep(KEEP_TIME).await;
            let mut all = lock(&all);
            if all.peek(&own_id).is_some_and(|job| job.outcome.borrow().as_ref().map(|(_, at)| *at) == own) {
                all.pop(&own_id);
            }
        });
        id
    }

    /// Waits a little for the outcome of one of this moderator's jobs, and gives it with the time when it came.
    pub async fn outcome(&self, author: &str, id: &str) -> Result<Option<(Arc<Outcome>, Instant)>, Refusal> {
        let mut job = lock(&self.0).get(id).filter(|job| job.author == author).cloned().ok_or(FORGOTTEN)?;
        let _ = timeout(WAIT_TIME, job.outcome.wait_for(Option::is_some)).await;
        Ok(job.outcome.borrow().clone())
    }
}

#[derive(Deserialize)]
pub(super) struct Params {
    pub job: String,
}

/// Answers the form that started a job.
pub(super) async fn answer(site: &Arc<Site>, visitor: &Visitor, author: &str, id: &str) -> Result<Response, Refusal> {
    let pending = || Redirect::to(&visitor.staff_link(&format!("cases/pending?job={id}"))).into_response();
    Ok(show(site, visitor, author, id).await?.unwrap_or_else(pending))
}

/// `GET /staff/cases/pending`: the outcome of a slow action, or a page that asks for it again.
pub(super) async fn get(
    State(site): State<Arc<Site>>,
    Extension(visitor): Extension<Visitor>,
    moderator: Moderator,
    Query(Params { job }): Query<Params>,
) -> Result<Response, Refusal> {
    Ok(show(&site, &visitor, &moderator.name, &job).await?.unwrap_or_else(|| {
        let body = html! {
            .empty role="status" {
                h1 { "Still working" }
                p { "A long match or a slow disk can take a while. This page goes on by itself, and the work does even if you leave." }
            }
        };
        (StatusCode::ACCEPTED, [(header::REFRESH, "1")], Page::new("Still working", body).show(&visitor)).into_response()
    }))
}

async fn show(site: &Arc<Site>, visitor: &Visitor, author: &str, id: &str) -> Result<Option<Response>, Refusal> {
    let cases = Cases::of(site)?;
    let Some((outcome, finished)) = cases.jobs.outcome(author, id).await? else { return Ok(None) };
    let go_to = |key: &CaseKey| Redirect::to(&visitor.staff_link(&key.url("case"))).into_response();
    Ok(Some(match &*outcome {
        Outcome::Done(key) => go_to(key),
        Outcome::Exported(exported) => exported.page(site, &cases, visitor, id).await,
        Outcome::Linked(linked) if finished.elapsed() > SECRET_TIME => go_to(&linked.made.filed.key),
        Outcome::Linked(linked) => linked.page(site, &cases, visitor).await,
        Outcome::NotOpened(fields, cause) => form::again(visitor, fields, cause),
        Outcome::Failed(key, Mistake { cause, draft }) => {
            let page = page::show(site, visitor, key, Some(cause.clone()), draft.clone()).await?;
            (StatusCode::UNPROCESSABLE_ENTITY, page).into_response()
        }
        Outcome::Refused(refusal) => refusal.into_response(),
    }))
}
