//! `GET /staff/cases/case`: a case's facts, evidence, links and history, and for a moderator the forms that act on it.

mod accused;
mod exhibit;

use std::sync::Arc;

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
    parts,
    stretch::{self, Served},
};
use crate::serve::{blocking, refusal::Refusal, site::Site, visitor::Visitor};

/// An action that failed, with what the moderator had typed for it.
#[derive(Default)]
pub(super) struct Mistake {
    pub cause: String,
    pub note: String,
    pub closing_reason: String,
}

pub(super) async fn get(
    State(site): State<Arc<Site>>,
    Extension(visitor): Extension<Visitor>,
    Query(key): Query<CaseKey>,
) -> Result<Response, Refusal> {
    show(&site, &visitor, &key, None).await
}

pub(super) async fn show(
    site: &Site,
    visitor: &Visitor,
    key: &CaseKey,
    mistake: Option<&Mistake>,
) -> Result<Response, Refusal> {
    let cases = Cases::of(site)?;
    let (reader, key) = (cases.clone(), key.clone());
    let filed = Arc::new(blocking(move || Ok(reader.folders.read(&key))).await??);
    let mut served = Vec::new();
    for exhibit in filed.case.exhibits() {
        served.push(stretch::watchable(site, &cases, &filed, exhibit).await);
    }
    let (visitor, note) = (visitor.clone(), mistake.map(|it| it.note.clone()).unwrap_or_default());
    let closing_reason = mistake.map(|it| it.closing_reason.clone()).unwrap_or_default();
    let cause = mistake.map(|it| it.cause.clone());
    // It reads the stretch's roster, and looks for files.
    let render = move || {
        let is_moderator = visitor.staff.as_ref().is_some_and(|staff| staff.is_moderator);
        let view = View { visitor: &visitor, cases: &cases, filed: &filed, case: &filed.case, is_moderator };
        let body = html! {
            p.crumb { a href=(visitor.staff_link("cases")) { "Cases" } }
            .row.heading { h1 { (text(filed.case.name())) } (parts::state(&filed.case)) }
            @if let Some(cause) = &cause { (parts::notice("bad", cause)) }
            (view.warnings())
            .case {
                div {
                    (view.facts(&served))
                    @for (index, (exhibit, served)) in filed.case.exhibits().iter().zip(&served).enumerate() {
                        (view.exhibit(index + 1, exhibit, served.as_ref()))
                    }
                    (view.accused())
                }
                div { (view.history(&note)) (view.closing(&closing_reason)) }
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
                        "The demo " (text(&demo.to_string_lossy())) " is not held, so it can be pruned. Protect it with "
                        code { "tickreel hold" } "."
                    }
                }
            }
        }
    }

    fn facts(&self, served: &[Option<Served>]) -> Markup {
        let (case, opening) = (self.case, self.case.opening());
        let name_in = |(exhibit, served): (&Exhibit, &Option<Served>)| {
            let players = stretch::players_at(&served.as_ref()?.open, exhibit.moment()?);
            players.iter().rfind(|player| player.id() == case.subject()).map(|player| player.name().to_owned())
        };
        let name = case.exhibits().iter().zip(served).find_map(name_in).filter(|name| name != case.subject());
        let player = self.visitor.staff_link(&format!("player?{}", parts::query(&[("id", case.subject())])));
        html! {
            section.panel aria-label="Summary" {
                dl.facts {
                    dt { "Player" }
                    dd {
                        @if case.subject().is_empty() {
                            span.muted { "Nobody is named" }
                        } @else if let Some(name) = &name {
                            a href=(player) { (text(name)) } span.muted { " id " (text(case.subject())) }
                        } @else {
                            a href=(player) { (text(case.subject())) }
                        }
                    }
                    dt { "Reason" }
                    dd { @if opening.text().is_empty() { span.muted { "None given" } } (parts::lines(opening.text())) }
                    dt { "Opened" }
                    dd { (parts::time(opening.time())) (parts::by(opening.by())) " " span.badge { (text(case.kind())) } }
                    dt { "Held" }
                    dd {
                        @if self.filed.key.folder == OWN && case.exhibits().iter().all(|it| self.is_there(it)) {
                            "The desk has its own copy of the stretch, which outlasts the match."
                        } @else if parts::is_held(case) {
                            "Yes. The server will not delete the demo while the case is open."
                        } @else {
                            "No."
                        }
                    }
                }
            }
        }
    }

    fn history(&self, note: &str) -> Markup {
        html! {
            section.panel #history {
                h2 { "Notes and history" }
                ol.history { @for entry in self.case.history() { (history_entry(entry)) } }
                (self.form("note", html! {
                    label.field {
                        "Note, for staff only"
                        textarea name="text" rows="3" required maxlength=(parts::TEXT_CHARS_MAX) { (note) }
                    }
                    button { "Add the note" }
                }))
            }
        }
    }

    fn closing(&self, reason: &str) -> Markup {
        html! {
            @if self.is_moderator && (self.case.is_open() || !self.case.held().is_empty()) {
                section.panel {
                    h2 { "Close the case" }
                    p.muted {
                        @if self.filed.key.folder == OWN {
                            "The desk's copy stays until an operator deletes it. "
                        } @else {
                            "The server may then delete the demo, so wait until nobody can appeal any more. "
                        }
                        "Links work until they expire."
                    }
                    (self.form("close", html! {
                        label.field { "Outcome" input name="text" value=(reason) required maxlength=(parts::TEXT_CHARS_MAX); }
                        button.danger { "Close the case" }
                    }))
                }
            }
        }
    }
}

fn history_entry(entry: &CaseEntry) -> Markup {
    let what = match entry.action() {
        CaseAction::Opened => "Opened",
        CaseAction::Held => "More demos held",
        CaseAction::Noted => "Note",
        CaseAction::Exported => "Exported",
        CaseAction::Released => "Hold released",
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
