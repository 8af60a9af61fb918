//! What a moderator does with a case: note, close, export, make a link and revoke it. Each is entered in the journal.

use std::{
    io::BufWriter,
    sync::Arc,
    time::{Duration, SystemTime},
};

use axum::{
    Extension, Form, RequestExt,
    extract::{FromRequest, Query, Request},
    response::{IntoResponse, Response},
};
use maud::{Markup, html};
use serde::Deserialize;
use tickreel_host::{Attribution, CaseExport, Exhibit};
use tickreel_review::{html::text, words};

use super::{
    Cases,
    download::Zip,
    folders::{CaseKey, Filed},
    jobs::{self, Outcome},
    page::Mistake,
    parts,
};
use crate::serve::{
    accounts::Secret,
    blocking,
    refusal::Refusal,
    site::Site,
    visitor::{Moderator, Visitor},
};

/// The fields of all the forms on a case's page.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct Fields {
    text: String,
    exhibit: Option<usize>,
    hours: u64,
    /// The hash of the link to revoke.
    link: String,
    /// New each time the form is shown. It goes into the job's id with the other fields.
    once: String,
}

/// A moderator's form about a case. No other visitor's request gets this far.
pub(super) struct Action {
    site: Arc<Site>,
    visitor: Visitor,
    author: String,
    base_url: String,
    key: CaseKey,
    fields: Fields,
}

impl FromRequest<Arc<Site>> for Action {
    type Rejection = Response;

    async fn from_request(mut request: Request, site: &Arc<Site>) -> Result<Self, Response> {
        let moderator: Moderator = request.extract_parts_with_state(site).await.map_err(IntoResponse::into_response)?;
        let Extension(visitor) =
            request.extract_parts::<Extension<Visitor>>().await.map_err(IntoResponse::into_response)?;
        let Query(key) = request.extract_parts::<Query<CaseKey>>().await.map_err(IntoResponse::into_response)?;
        let base_url = site.base_url(request.headers());
        let Form(fields) = Form::from_request(request, site).await.map_err(IntoResponse::into_response)?;
        Ok(Self { site: site.clone(), visitor, author: moderator.name, base_url, key, fields })
    }
}

/// What an action works with.
struct Work {
    cases: Arc<Cases>,
    filed: Filed,
    fields: Fields,
    author: String,
}

impl Work {
    fn done(&self) -> Outcome {
        Outcome::Done(self.filed.key.clone())
    }

    fn exhibit(&self) -> Result<&Exhibit, Mistake> {
        match self.fields.exhibit {
            None => Ok(self.filed.case.exhibit()),
            Some(number) => self.filed.exhibit(number).ok_or_else(|| mistake("the case has no such exhibit")),
        }
    }
}

fn mistake(cause: impl ToString) -> Mistake {
    Mistake { cause: cause.to_string(), ..Mistake::default() }
}

impl Action {
    /// Runs `act` as a [job](jobs), on a thread that may wait for the disk.
    async fn run(
        self,
        kind: &str,
        act: impl FnOnce(&Work) -> Result<Outcome, Mistake> + Send + 'static,
    ) -> Result<Response, Refusal> {
        let cases = Cases::of(&self.site)?;
        let (shared, key, fields, author) = (cases.clone(), self.key.clone(), self.fields.clone(), self.author.clone());
        let work = move || {
            Ok(match shared.folders.read(&key) {
                Ok(filed) => {
                    act(&Work { cases: shared, filed, fields, author }).unwrap_or_else(|it| Outcome::Failed(key, it))
                }
                Err(refusal) => Outcome::Refused(refusal),
            })
        };
        let work = async { blocking(work).await.unwrap_or_else(|error| Outcome::Refused(error.into())) };
        let job = cases.jobs.start(&self.author, &(kind, &self.key, &self.fields), work);
        jobs::answer(&self.site, &self.visitor, &self.author, &job).await
    }
}

pub(super) async fn note(action: Action) -> Result<Response, Refusal> {
    let act = |work: &Work| {
        let note = parts::typed(&work.fields.text);
        match work.filed.folder.add_case_note(work.filed.case.name(), &work.author, &note) {
            Ok(_) => Ok(work.done()),
            Err(error) => Err(Mistake { note, ..mistake(error) }),
        }
    };
    action.run("note", act).await
}

pub(super) async fn close(action: Action) -> Result<Response, Refusal> {
    let act = |work: &Work| {
        let closing_reason = parts::typed(&work.fields.text);
        let attribution = Attribution::by(&work.author).with_reason(&closing_reason);
        match work.filed.folder.close_case(work.filed.case.name(), &attribution) {
            Ok(_) => Ok(work.done()),
            Err(error) => Err(Mistake { closing_reason, ..mistake(error) }),
        }
    };
    action.run("close", act).await
}

pub(super) async fn export(action: Action) -> Result<Response, Refusal> {
    let act = |work: &Work| {
        let Filed { key, folder, case } = &work.filed;
        let unwritable = |error| mistake(format!("cannot write a temporary file: {error}"));
        let file = tempfile::tempfile().map_err(unwritable)?;
        let export = folder.export_case(case, work.exhibit()?, &Attribution::by(&work.author), BufWriter::new(&file));
        let export = export.map_err(mistake)?;
        Ok(Outcome::Exported(Exported { key: key.clone(), zip: Zip::new(file).map_err(unwritable)?, export }))
    };
    action.run("export", act).await
}

pub(super) async fn link(action: Action) -> Result<Response, Refusal> {
    let (base_url, delay) = (action.base_url.clone(), action.site.library.delay);
    let is_base_certain = action.site.public_url.is_some();
    let act = move |work: &Work| {
        let Work { cases, filed, fields, author } = work;
        cases.links.remove_dead(&cases.folders);
        let made = cases.links.make(filed, work.exhibit()?, fields.hours, &Attribution::by(author), delay);
        let (secret, link, export) = made.map_err(mistake)?;
        let (key, expires, label) = (filed.key.clone(), link.expires(), link.label().into());
        Ok(Outcome::Linked(Linked { key, base_url, is_base_certain, secret, label, expires, delay, export }))
    };
    action.run("link", act).await
}

pub(super) async fn revoke(action: Action) -> Result<Response, Refusal> {
    let act = |work: &Work| {
        let found = work.filed.case.links().find(|(_, link)| link.hash() == work.fields.link);
        let (_, link) = found.ok_or_else(|| mistake("the case has no such link"))?;
        work.cases.links.revoke(&work.filed, link, &Attribution::by(&work.author)).map_err(mistake)?;
        Ok(work.done())
    };
    action.run("revoke", act).await
}

/// An export that waits to be downloaded.
pub(super) struct Exported {
    key: CaseKey,
    pub zip: Zip,
    export: CaseExport,
}

impl Exported {
    pub fn page(&self, visitor: &Visitor, job: &str) -> Response {
        let body = html! {
            p { "A zip that you pass on yourself is not held back by the delay, and cannot be revoked." }
            p { a.button.primary href=(visitor.staff_link(&format!("cases/zip?job={job}"))) { "Download the zip" } }
        };
        result_page(visitor, "The export is ready", &self.key, &self.export, body)
    }
}

/// A link that has just been made. This is the only place that has its secret.
pub(super) struct Linked {
    pub key: CaseKey,
    base_url: String,
    /// Whether the operator has given the base. Otherwise the browser knows better, behind a proxy that adds a prefix.
    is_base_certain: bool,
    secret: Secret,
    label: String,
    expires: SystemTime,
    delay: Duration,
    export: CaseExport,
}

impl Linked {
    pub fn page(&self, visitor: &Visitor) -> Response {
        let path = format!("appeal/{}", self.secret.reveal());
        let body = html! {
            p.notice.staff { "Copy it now. The desk stores only its hash, and cannot show it again." }
            label.field {
                "Link for the accused"
                input #link readonly value={ (self.base_url) "/" (path) }
                    data-relative=[(!self.is_base_certain).then(|| visitor.public_link(&path))];
            }
            p.row {
                (parts::copy_button("link", "Copy the link"))
                a.button href=(visitor.public_link(&path)) target="_blank" { "See what they will see" }
            }
            p {
                "Anyone who has it can download the export until " (parts::time(self.expires))
                ". The case lists it as " code { (self.label) } "."
                @if !self.delay.is_zero() {
                    " While anything in it is inside the delay, it says \"Not yet\": at most until "
                    (parts::time(SystemTime::now() + self.delay)) "."
                }
            }
        };
        result_page(visitor, "The link is ready", &self.key, &self.export, body)
    }
}

fn result_page(visitor: &Visitor, title: &str, key: &CaseKey, export: &CaseExport, body: Markup) -> Response {
    let body = html! {
        .narrow {
            h1 { (title) }
            @for warning in export.warnings() { (parts::notice("warn", warning)) }
            .panel {
                (body)
                p.muted { "It shows the public side of " (words::ticks(export.ticks())) "." }
            }
            p.back { a href=(visitor.staff_link(&key.url("case"))) { "Back to the case " (text(&key.name)) } }
        }
    };
    parts::page(title, body).show(visitor)
}
