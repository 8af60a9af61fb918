//! The part of a case's page that makes exports and links for the accused, and lists the links.

use std::time::SystemTime;

use maud::{Markup, html};

use super::View;
use crate::serve::cases::{
    links::{LIFETIMES, USUAL_HOURS},
    parts,
};

impl View<'_> {
    pub(super) fn accused(&self) -> Markup {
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
                    "They get this part of the recording and the evidence: to watch and download by a link, or as a zip "
                    "that you pass on. They get nothing that is hidden from the public, and no reason, note or "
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
}
