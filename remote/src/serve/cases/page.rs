//! `GET /staff/cases/case`: a case's facts, evidence, links and history, and for a moderator the forms that act on it.

mod accused;
mod closing;
mod exhibit;

use std::{sync::Arc, time::Duration};

use axum::{
    Extension,
    extract::{Query, State},
    response::Response,
};
use maud::{Markup, html};
use tickreel_host::{Case, CaseAction, CaseEntry, Exhibit};
use tickreel_review::html::text;

use super::{
    Cases,
    folders::{CaseKey, Filed, OWN},
    names, parts, stretch,
};
use crate::serve::{blocking, refusal::Refusal, site::Site, visitor::Visitor};

/// How long the page waits for the player's name, which may take reading the whole match.
const NAME_TIME: Duration = Duration::from_secs(8);

/// What a moderator has typed, and the journal does not have yet.
#[derive(Clone, Default)]
pub(super) struct Draft {
    pub note: String,
    /// `Some` while they are being asked whether to close the case.
    pub outcome: Option<String>,
}

/// An action that failed, with what the moderator had typed for it.
pub(super) struct Mistake {
    pub cause: String,
    pub draft: Draft,
}

pub(super) async fn get(
    State(site): State<Arc<Site>>,
    Extension(visitor): Extension<Visitor>,
    Query(key): Query<CaseKey>,
) -> Result<Response, Refusal> {
    show(&site, &visitor, &key, None, Draft::default()).await
}

pub(super) async fn show(
    site: &Arc<Site>,
    visitor: &Visitor,
    key: &CaseKey,
    cause: Option<String>,
    draft: Draft,
) -> Result<Response, Refusal> {
    let cases = Cases::of(site)?;
    let (reader, key) = (cases.clone(), key.clone());
    let filed = Arc::new(blocking(move || Ok(reader.folders.read(&key))).await??);
    let mut served = Vec::new();
    for exhibit in filed.case.exhibits() {
        served.push(stretch::watchable(site, &cases, &filed, exhibit).await);
    }
    let name = names::find(site, &cases, &[&filed], NAME_TIME).await.pop().flatten();
    let visitor = visitor.clone();
    // It looks for files.
    let render = move || {
        let is_moderator = visitor.is_moderator();
        let view = View { visitor: &visitor, cases: &cases, filed: &filed, case: &filed.case, is_moderator };
        if let Some(outcome) = &draft.outcome {
            let question = view.closing_question(cause.as_deref(), &draft.note, outcome);
            return Ok(parts::page("Close this case?", question).show(&visitor));
        }
        let body = html! {
            p.crumb { a href=(visitor.staff_link("cases")) { "Cases" } }
            .row.heading { h1 { (text(filed.case.name())) } (parts::state(&filed.case)) }
            @if let Some(cause) = &cause { (parts::notice("bad", cause)) }
            (view.warnings())
            .case {
                div {
                    (view.facts(name.as_deref()))
                    @for (index, (exhibit, served)) in filed.case.exhibits().iter().zip(&served).enumerate() {
                        (view.exhibit(index + 1, exhibit, served.as_ref()))
                    }
                    (view.accused())
                }
                div { (view.history(&draft.note)) (view.closing()) }
            }
        };
        Ok(parts::page(filed.case.name(), body).show(&visitor))
    };
    Ok(blocking(render).await?)
}

struct View<'a> {
    visitor: &'a Visitor,
    cases: &'a Cases,
    filed: &'a Filed,
    case: &'a Case,
    is_moderator: bool,
}

impl View<'_> {
    fn url(&self, page: &str) -> String {
        self.visitor.staff_link(&self.filed.key.url(page))
    }

    /// A form for one of the [actions](super::actions), or nothing for those who can only view.
    fn form(&self, action: &str, fields: Markup) -> Markup {
        html! {
            @if self.is_moderator {
                form.(action) method="post" action=(self.url(action)) { (parts::hidden_fields(self.visitor)) (fields) }
            }
        }
    }

    fn is_there(&self, exhibit: &Exhibit) -> bool {
        exhibit.evidence().is_some() && exhibit.demos().all(|demo| self.filed.folder.path().join(demo).exists())
    }

    fn warnings(&self) -> Markup {
        html! {
            @for warning in self.case.warnings() { (parts::notice("warn", warning)) }
            @for demo in self.case.unheld() {
                @if !self.filed.folder.path().join(demo).exists() {
                    (parts::notice("warn", &format!("the demo {} is gone, so it cannot be exported", demo.display())))
                } @else if self.case.is_open() {
                    p.notice.warn {
                        "The demo " (text(&demo.to_string_lossy())) " is not protected, so the server may delete it. The operator can protect it with "
                        code { "tickreel hold" } "."
                    }
                }
            }
        }
    }

    /// The key under which `web/case.js` keeps what this moderator has typed into one of the case's fields.
    fn draft_key(&self, field: &str) -> String {
        let author = self.visitor.staff.as_ref().map_or("", |staff| &staff.name);
        format!("{author} {}", self.filed.key.url(field))
    }

    fn facts(&self, name: Option<&str>) -> Markup {
        let (case, opening) = (self.case, self.case.opening());
        let player = self.visitor.staff_link(&format!("player?{}", parts::query(&[("id", case.subject())])));
        html! {
            section.panel aria-label="Summary" {
                dl.facts {
                    dt { "Player" }
                    dd {
                        @if case.subject().is_empty() {
                            span.muted { "Nobody is named" }
                        } @else if let Some(name) = name {
                            a href=(player) { (text(name)) } span.muted { " id " (text(case.subject())) }
                        } @else {
                            a href=(player) { (text(case.subject())) }
                        }
                    }
                    dt { "Reason" }
                    dd { @if opening.text().is_empty() { span.muted { "None given" } } (parts::lines(opening.text())) }
                    dt { "Opened" }
                    dd { (parts::time(opening.time())) (parts::by(opening.by())) " " (parts::kind(case)) }
                    dt { "Filed in" }
                    dd { (text(&self.filed.place())) }
                    dt { "Recording" }
                    dd {
                        @if self.filed.key.folder == OWN && case.exhibits().iter().all(|it| self.is_there(it)) {
                            "Safe. The desk has its own copy of this part, which stays when the match is deleted."
                        } @else if parts::is_held(case) {
                            "Safe. The server will not delete it while the case is open."
                        } @else {
                            "Not protected from being deleted."
                        }
                    }
                }
            }
        }
    }

    fn history(&self, note: &str) -> Markup {
        let entries = self.case.history();
        // Making a link exports the case first, and the journal has a line for each. To a moderator it was one action.
        let is_for_link = |index: usize| {
            let (entry, next) = (&entries[index], entries.get(index + 1));
            entry.action() == CaseAction::Exported
                && next.is_some_and(|next| next.action() == CaseAction::Linked && next.by() == entry.by())
        };
        html! {
            section.panel #history {
                h2 { "Notes and history" }
                ol.history {
                    @for (index, entry) in entries.iter().enumerate() { @if !is_for_link(index) { (history_entry(entry)) } }
                }
                @if self.is_moderator {
                    form.note #note-form method="post" action=(self.url("note")) {
                        (parts::hidden_fields(self.visitor))
                        label.field {
                            "Note, for staff only"
                            textarea name="text" rows="3" required maxlength=(parts::TEXT_CHARS_MAX)
                                data-draft=(self.draft_key("note")) { (note) }
                        }
                        button data-saves { "Add the note" }
                    }
                }
            }
        }
    }
}

fn history_entry(entry: &CaseEntry) -> Markup {
    let what = match entry.action() {
        CaseAction::Opened => "Opened",
        CaseAction::Held => "More recordings protected",
        CaseAction::Noted => "Note",
        CaseAction::Exported => "Zip exported",
        CaseAction::Released => "Protection from deletion ended",
        CaseAction::Closed => "Closed",
        CaseAction::Linked => "Link made",
        CaseAction::Revoked => "Link revoked",
        other => other.name(),
    };
    html! {
        li {
            .row {
                span { (what) (parts::by(entry.by())) @if let Some(link) = entry.link() { " " code { (link.label()) } } }
                span.muted.when { (parts::time(entry.time())) }
            }
            @if !entry.text().is_empty() { p { (parts::lines(entry.text())) } }
        }
    }
}
