//! One page of matches, under a heading for each day.

use jiff::{Timestamp, ZonedDateTime, tz::TimeZone};
use maud::{Markup, html};
use tickreel_review::{Ending, words};

use super::{
    params::{Params, zone_name},
    row,
};
use crate::serve::{
    catalogue::{Gaps, Hit, Results},
    visitor::Visitor,
};

pub struct List<'a> {
    pub visitor: &'a Visitor,
    pub params: &'a Params,
    pub zone: &'a TimeZone,
    /// The site's address, for the commands.
    pub base_url: String,
    /// The page that the list is on, from the site's root.
    pub page: &'static str,
}

impl List<'_> {
    /// The matches, or `nothing_found` if it is certain that there are none.
    pub fn show(&self, results: &Results, gaps: Gaps, nothing_found: Markup) -> Markup {
        let heading = |hit: &Hit| match hit.entry.summary.ending {
            Ending::Live => "Live now".to_owned(),
            _ => self.local(hit.entry.first_ms).strftime("%A, %-d %B %Y").to_string(),
        };
        let link = |after| self.visitor.link(&format!("{}{}", self.page, self.params.query_for_page(after)));
        let is_first_page = self.params.exact("after").is_none();
        html! {
            @if gaps.has_failed {
                p.notice.bad { "The list cannot be updated now, so it may be out of date. The server's log says why." }
            } @else if gaps.is_building {
                p.notice.warn role="status" {
                    "The catalogue is still being built, from the newest match back, so matches may be missing here. "
                    a href=(link(None)) { "Look again" }
                }
            }
            @if gaps.unreadable_matches > 0 {
                p.notice.warn {
                    "Files of " (words::count(gaps.unreadable_matches as u64, "recording"))
                    " cannot be read, and are not searched. The server's log names them."
                }
            }
            @for (nth, day) in results.hits.chunk_by(|a, b| heading(a) == heading(b)).enumerate() {
                section.day {
                    header {
                        h2 { (heading(&day[0])) }
                        @if nth == 0 { span.muted { "Times are in " (zone_name(self.zone)) } }
                    }
                    .panel.matches { @for hit in day { (row::show(hit, self)) } }
                }
            }
            @if results.is_unfinished {
                p.notice.warn { "This search was stopped because it took long. Older matches have not been searched yet." }
            } @else if results.hits.is_empty() && !gaps.is_building {
                .empty.panel { @if is_first_page { (nothing_found) } @else { h2 { "There are no older matches" } } }
            }
            @if results.next.is_some() || !is_first_page {
                nav.pages aria-label="Pages" {
                    @if !is_first_page { a.button href=(link(None)) { "Newest matches" } }
                    @if results.next.is_some() { a.button rel="next" href=(link(results.next)) { "Older matches" } }
                }
            }
        }
    }

    /// A time in Unix milliseconds, in the page's zone.
    pub fn local(&self, time_ms: i64) -> ZonedDateTime {
        Timestamp::from_millisecond(time_ms).unwrap_or(Timestamp::MAX).to_zoned_datetime(self.zone.clone())
    }
}
