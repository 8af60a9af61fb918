//! What a moderator does with a case: note, close, export, make a link and revoke it. Each is entered in the journal.

use std::{io::BufWriter, sync::Arc};

use axum::{
    Extension, Form, RequestExt,
    extract::{FromRequest, Query, Request},
    response::{IntoResponse, Response},
};
use serde::Deserialize;
use tickreel_host::{Attribution, CaseExport, Exhibit};

use super::{
    Cases,
    download::Zip,
    folders::{CaseKey, Filed},
    jobs::{self, Outcome},
    page::{self, Draft, Mistake},
    parts,
    results::{Exported, Linked, Made},
};
use crate::serve::{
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
    /// A note to add before the case is closed.
    note: String,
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

    fn made(&self, export: CaseExport) -> Result<Made, Mistake> {
        Ok(Made { filed: self.filed.clone(), exhibit: self.exhibit()?.clone(), export })
    }

    fn exhibit(&self) -> Result<&Exhibit, Mistake> {
        match self.fields.exhibit {
            None => Ok(self.filed.case.exhibit()),
            Some(number) => self.filed.exhibit(number).ok_or_else(|| mistake("the case has no such exhibit")),
        }
    }
}

fn mistake(cause: impl ToString) -> Mistake {
    Mistake { cause: cause.to_string(), draft: Draft::default() }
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
            Err(error) => Err(Mistake { draft: Draft { note, outcome: None }, ..mistake(error) }),
        }
    };
    action.run("note", act).await
}

/// Shows what closing does, and changes nothing. It is sent with the note's form, so that a note that was typed comes along.
pub(super) async fn ask_to_close(action: Action) -> Result<Response, Refusal> {
    let draft = Draft { note: parts::typed(&action.fields.text), outcome: Some(String::new()) };
    page::show(&action.site, &action.visitor, &action.key, None, draft).await
}

/// Goes back from that question to the case's page, with the note in its field again.
pub(super) async fn keep_open(action: Action) -> Result<Response, Refusal> {
    let draft = Draft { note: parts::typed(&action.fields.note), outcome: None };
    page::show(&action.site, &action.visitor, &action.key, None, draft).await
}

pub(super) async fn close(action: Action) -> Result<Response, Refusal> {
    let act = |Work { filed: Filed { key, folder, case }, fields, author, .. }: &Work| {
        let (note, outcome) = (parts::typed(&fields.note), parts::typed(&fields.text));
        let failed = |error, note: &str| Mistake {
            draft: Draft { note: note.into(), outcome: Some(outcome.clone()) },
            ..mistake(error)
        };
        if !note.is_empty() {
            folder.add_case_note(case.name(), author, &note).map_err(|error| failed(error, &note))?;
        }
        let attribution = Attribution::by(author).with_reason(&outcome);
        folder.close_case(case.name(), &attribution).map_err(|error| failed(error, ""))?;
        Ok(Outcome::Done(key.clone()))
    };
    action.run("close", act).await
}

pub(super) async fn export(action: Action) -> Result<Response, Refusal> {
    let act = |work: &Work| {
        let Filed { folder, case, .. } = &work.filed;
        let unwritable = |error| mistake(format!("cannot write a temporary file: {error}"));
        let file = tempfile::tempfile().map_err(unwritable)?;
        let export = folder.export_case(case, work.exhibit()?, &Attribution::by(&work.author), BufWriter::new(&file));
        let made = work.made(export.map_err(mistake)?)?;
        Ok(Outcome::Exported(Exported { made, zip: Zip::new(file).map_err(unwritable)? }))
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
        let (made, expires, label) = (work.made(export)?, link.expires(), link.label().into());
        Ok(Outcome::Linked(Linked { made, base_url, is_base_certain, secret, label, expires, delay }))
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
