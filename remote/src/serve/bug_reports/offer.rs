//! What a match's page tells staff of its bug reports.

use maud::{Markup, html};
use tickreel_review::{
    client::{CAVEAT, LABEL},
    words,
};

use super::{BugReports, LIST, pages, store::Report};
use crate::{
    location::escape_path,
    serve::{layout::Page, matches::OpenMatch, page::params::query, site::Site, visitor::Visitor},
};

/// The address of a match's page with a report beside it, from the staff path.
pub fn path(name: &str, report: &str) -> String {
    format!("watch/{}{}", escape_path(name), query([("report", Some(report))]))
}

pub struct Offer<'a> {
    visitor: &'a Visitor,
    /// The match's first file.
    name: &'a str,
    match_id: String,
    /// The reports that name ticks of the match.
    reports: Vec<Report>,
    /// The id in the link.
    wanted: Option<String>,
    is_unreadable: bool,
}

impl<'a> Offer<'a> {
    /// `None` for the public, and without a desk.
    pub async fn new(
        site: &Site,
        visitor: &'a Visitor,
        (name, open): (&'a str, &OpenMatch),
        wanted: Option<String>,
    ) -> Option<Self> {
        visitor.staff.as_ref()?;
        let all = BugReports::of(site).ok()?.all().await;
        let (is_unreadable, mut reports) = (all.is_err(), all.unwrap_or_default());
        let (recording, ticks) = (open.demo.header().recording_id(), open.demo.ticks());
        reports.retain(|report| {
            report.facts.iter().flat_map(|facts| &facts.spans).any(|span| span.overlaps(recording, ticks.as_ref()))
        });
        Some(Self { visitor, name, match_id: open.id.clone(), reports, wanted, is_unreadable })
    }

    /// The report that is shown beside the match.
    fn shown(&self) -> Option<&Report> {
        self.reports.iter().find(|report| Some(&report.id) == self.wanted.as_ref())
    }

    pub fn is_showing(&self) -> bool {
        self.shown().is_some()
    }

    /// A link in the page's heading, since the list is below the first screen.
    pub fn badge(&self) -> Markup {
        html! {
            @if !self.reports.is_empty() {
                a.badge.client href="#bug-reports" { (words::count(self.reports.len() as u64, "bug report")) }
            }
        }
    }

    /// What goes above the player. `web/bug-report.js` moves the shown report's section into the player, and fills it.
    pub fn above_player(&self) -> Markup {
        let Some(report) = self.shown() else {
            return html! {
                @if self.wanted.is_some() {
                    p.notice.warn { "The bug report that the link names has been removed, or is not of this match." }
                }
            };
        };
        let of_match = query([("match", Some(self.name)), ("id", Some(self.match_id.as_str()))]);
        let link = |rest: &str| self.visitor.staff_link(&format!("{LIST}/{}{rest}", report.id));
        html! {
            section #client-word hidden aria-labelledby="client-word-heading"
                data-lines=(link(&format!("/beside{of_match}"))) data-shots=(link(&format!("/screenshot{of_match}")))
            {
                header {
                    h2 #client-word-heading { (LABEL) }
                    a.whose href=(link("")) { (pages::title(report)) }
                    a.close href=(self.visitor.staff_link(&format!("watch/{}", escape_path(self.name)))) {
                        "Close" span.visually-hidden { " the bug report" }
                    }
                    p { (CAVEAT) }
                }
            }
        }
    }

    /// The match's reports, and the form that adds one.
    pub fn panel(&self) -> Markup {
        html! {
            @if self.visitor.is_moderator() || !self.reports.is_empty() || self.is_unreadable {
                section.panel #bug-reports aria-labelledby="bug-reports-heading" {
                    h2 #bug-reports-heading { "Bug reports" }
                    @if self.is_unreadable { p.notice.bad { "The desk cannot read its folder of bug reports." } }
                    @if !self.reports.is_empty() {
                        ul.reports {
                            @for report in &self.reports { (pages::row(self.visitor, report, self.action(report))) }
                        }
                    }
                    (pages::form(self.visitor, Some(self.name)))
                }
            }
        }
    }

    fn action(&self, report: &Report) -> Markup {
        html! {
            @if Some(&report.id) == self.wanted.as_ref() {
                span.badge.client { "Shown above" }
            } @else {
                a.button href=(self.visitor.staff_link(&path(self.name, &report.id))) { "Open beside this match" }
            }
        }
    }

    pub fn with_assets(&self, page: Page) -> Page {
        let page = pages::with_form(page, self.visitor);
        if self.is_showing() { page.with_asset("bug-report.js").with_imports("bug-report") } else { page }
    }
}
