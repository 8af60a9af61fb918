//! The pages that a moderator gets after making an export or a link.

use std::time::{Duration, SystemTime};

use axum::response::Response;
use maud::{Markup, html};
use tickreel_host::{CaseExport, Exhibit};
use tickreel_player::Timecode;
use tickreel_review::html::text;

use super::{Cases, download::Zip, folders::Filed, parts, stretch};
use crate::serve::{accounts::Secret, site::Site, visitor::Visitor};

/// How the host's warning about an unsigned demo starts. It is in the command line's terms, so the desk has its own.
const UNSIGNED: &str = "the demo is not signed";

/// An export, and what it was made of.
pub(super) struct Made {
    pub filed: Filed,
    pub exhibit: Exhibit,
    pub export: CaseExport,
}

/// An export that waits to be downloaded.
pub(super) struct Exported {
    pub made: Made,
    pub zip: Zip,
}

impl Exported {
    pub async fn page(&self, site: &Site, cases: &Cases, visitor: &Visitor, job: &str) -> Response {
        let body = html! {
            p { "A zip that you pass on yourself is not held back by the delay, and cannot be revoked." }
            p { a.button.primary href=(visitor.staff_link(&format!("cases/zip?job={job}"))) { "Download the zip" } }
        };
        self.made.page(site, cases, visitor, "The export is ready", body).await
    }
}

/// A link that has just been made. This is the only place that has its secret.
pub(super) struct Linked {
    pub made: Made,
    pub base_url: String,
    /// Whether the operator has given the base. Otherwise the browser knows better, behind a proxy that adds a prefix.
    pub is_base_certain: bool,
    pub secret: Secret,
    pub label: String,
    pub expires: SystemTime,
    pub delay: Duration,
}

impl Linked {
    pub async fn page(&self, site: &Site, cases: &Cases, visitor: &Visitor) -> Response {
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
                "Anyone who has it can watch and download the export until " (parts::time(self.expires))
                ". The case lists it as " code { (self.label) } "."
                @if !self.delay.is_zero() {
                    " While anything in it is inside the delay, it says \"Not yet\": at most until "
                    (parts::time(SystemTime::now() + self.delay)) "."
                }
            }
        };
        self.made.page(site, cases, visitor, "The link is ready", body).await
    }
}

impl Made {
    async fn page(&self, site: &Site, cases: &Cases, visitor: &Visitor, title: &str, body: Markup) -> Response {
        let Self { filed, exhibit, export } = self;
        let original = stretch::original(site, cases, filed, exhibit).await.ok().flatten();
        let body = html! {
            .narrow {
                h1 { (title) }
                @for warning in export.warnings() {
                    @if warning.starts_with(UNSIGNED) {
                        p.notice.warn {
                            "The game server did not sign this recording, so the zip alone cannot prove that nobody has "
                            "changed it. Paste the case's evidence into the ban record now: the zip can be checked against that."
                        }
                    } @else {
                        (parts::notice("warn", warning))
                    }
                }
                .panel {
                    (body)
                    p.muted {
                        "It shows "
                        @if let Some(original) = &original {
                            @let time = |tick: &u64| Timecode::new(original.open.demo.time_of(*tick)).to_string();
                            (time(export.ticks().start())) " to " (time(export.ticks().end())) " of the recording"
                        } @else {
                            "the case's part of the recording and some seconds around it"
                        }
                        ", without what is hidden from the public, such as team chat."
                    }
                }
                p.back { a href=(visitor.staff_link(&filed.key.url("case"))) { "Back to the case " (text(&filed.key.name)) } }
            }
        };
        parts::page(title, body).show(visitor)
    }
}
