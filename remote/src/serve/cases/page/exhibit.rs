//! An exhibit on a case's page: its stretch, the links that play it, and its evidence.

use maud::{Markup, html};
use tickreel_host::Exhibit;
use tickreel_review::{html::text, words};

use super::View;
use crate::serve::{
    cases::{
        parts,
        stretch::{self, Served},
    },
    library::COPY_PREFIX,
    watch,
};

impl View<'_> {
    pub(super) fn exhibit(&self, number: usize, exhibit: &Exhibit, served: Option<&Served>) -> Markup {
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
            self.visitor.staff_link(&watch::path(&served.name, Some(tick), Some(exhibit.subject())))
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
                        a.button.primary href=(watch(served, *ticks.start())) { "Watch this part" }
                        @if let Some(moment) = exhibit.moment() { a.button href=(watch(served, moment)) { "Go to the moment" } }
                        @if is_copy { span.muted { "The match is gone or out of reach, so this plays the desk's copy." } }
                    }
                } @else if self.is_there(exhibit) {
                    p.muted { "The desk does not serve this demo, so it cannot play it. You can still export it." }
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
}
