//! `GET /staff/cases/case`: a case's facts, evidence, links and history, and for a moderator the forms that act on it.

use std::{sync::Arc, time::SystemTime};

use axum::{
    Extension,
    extract::{Query, State},
    response::Response,
};
use maud::{Markup, html};
use tickreel_host::{Case, CaseAction, CaseEntry, Exhibit};
use tickreel_review::{html::text, words};

use super::{
    Cases,
    folders::{CaseKey, Filed, OWN},
    links::{LIFETIMES, USUAL_HOURS},
    parts,
    stretch::{self, Served},
};
use crate::serve::{blocking, library::COPY_PREFIX, refusal::Refusal, site::Site, visitor::Visitor};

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
        served.push(match stretch::original(site, &cases, &filed, exhibit).await {
            None => stretch::copy(site, &filed, exhibit).await,
            original => original,
        });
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
                    (view.appeal())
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

    fn exhibit(&self, number: usize, exhibit: &Exhibit, served: Option<&Served>) -> Markup {
        let field = format!("evidence-{number}");
        let title = if self.case.exhibits().len() > 1 { format!("Exhibit {number}") } else { "Evidence".into() };
        let Some((evidence, ticks)) = exhibit.evidence().zip(exhibit.ticks()) else {
            return html! {
                section.panel {
                    h2 { (title) }
                    p.notice.warn { "There is no evidence, since the clip could not be saved. Open a case on the match." }
                }
            };
        };
        // A copy starts later than its match, so times counted in it would mislead.
        let is_copy = served.is_some_and(|served| served.name.starts_with(COPY_PREFIX));
        let time = |tick: u64| served.filter(|_| !is_copy).map(|served| stretch::timecode(&served.open.demo, tick));
        let watch = |served: &Served, tick: u64| {
            let tick = tick.to_string();
            let pairs = [("tick", &*tick), ("player", exhibit.subject())];
            let query = parts::query(&pairs[..if exhibit.subject().is_empty() { 1 } else { 2 }]);
            self.visitor.staff_link(&format!("{}?{query}", stretch::watch_path(&served.name)))
        };
        html! {
            section.panel {
                h2 { (title) }
                dl.facts {
                    @if exhibit.subject() != self.case.subject() { dt { "Player" } dd { (text(exhibit.subject())) } }
                    @if !exhibit.map().is_empty() { dt { "Map" } dd { (text(exhibit.map())) } }
                    dt { @if exhibit.moment().is_some() { "Moment" } @else { "Time" } }
                    dd {
                        @if let Some(moment) = exhibit.moment() {
                            @if let Some(time) = time(moment) { (time) ", " } "tick " (moment) ", "
                        }
                        (parts::time(exhibit.time()))
                    }
                    dt { "Covers" }
                    dd {
                        @if let Some((from, to)) = time(*ticks.start()).zip(time(*ticks.end())) { (from) " to " (to) ", " }
                        (words::ticks(ticks.clone()))
                    }
                }
                @if let Some(served) = served {
                    p.row {
                        a.button.primary href=(watch(served, *ticks.start())) { "Watch the stretch" }
                        @if let Some(moment) = exhibit.moment() { a.button href=(watch(served, moment)) { "Go to the moment" } }
                        @if is_copy { span.muted { "The match is gone, so this plays the desk's copy." } }
                    }
                } @else if self.is_there(exhibit) {
                    p.muted { "The desk does not serve this demo, so it cannot play it. The export has the stretch." }
                }
                label.field {
                    "Paste this into the ban record, where those who can change the demos cannot edit it"
                    textarea.evidence #(field) readonly rows="5" spellcheck="false" { (evidence.to_json()) }
                }
                .row {
                    (parts::copy_button(&field, "Copy the evidence"))
                    a.button href={ (self.url("evidence")) "&exhibit=" (number) } { "Download the evidence" }
                }
            }
        }
    }

    fn appeal(&self) -> Markup {
        let exhibits = (1..).zip(self.case.exhibits());
        let numbers: Vec<usize> = exhibits.filter(|(_, it)| self.is_there(it)).map(|(number, _)| number).collect();
        let fields = html! {
            @if let [only] = numbers[..] {
                input type="hidden" name="exhibit" value=(only);
            } @else {
                label.field { "Exhibit" select name="exhibit" { @for number in &numbers { option { (number) } } } }
            }
            label.field {
                "The link expires in"
                select name="hours" {
                    @for (hours, label) in LIFETIMES { option value=(hours) selected[hours == USUAL_HOURS] { (label) } }
                }
            }
            button { "Make a link" }
            button formaction=(self.url("export")) { "Export a zip" }
        };
        html! {
            section.panel {
                h2 { "For the accused" }
                p.muted {
                    "The export has the stretch as the public may see it, and the evidence. It has no reason, note or "
                    "moderator's name. " @if !self.is_moderator { "Only a moderator can make one." }
                }
                @if !numbers.is_empty() { (self.form("link", fields)) }
                (self.links())
            }
        }
    }

    fn links(&self) -> Markup {
        let links: Vec<_> = self.case.links().collect();
        html! {
            @if !links.is_empty() {
                ul.links {
                    @for (entry, link) in links.into_iter().rev() {
                        li.row {
                            span { "Link " code { (link.label()) } (parts::by(entry.by())) }
                            @if self.case.is_revoked(link) {
                                span.badge { "Revoked" }
                            } @else if link.expires() <= SystemTime::now() {
                                span.badge { "Expired" }
                            } @else if !self.cases.links.has_zip(link.hash()) {
                                span.badge.warn { "Does not work: this desk lacks its zip" }
                            } @else {
                                span.muted { "until " (parts::time(link.expires())) }
                                (self.form("revoke", html! {
                                    input type="hidden" name="link" value=(link.hash());
                                    button.danger aria-label={ "Revoke link " (link.label()) } { "Revoke" }
                                }))
                            }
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
