//! The list of bug reports, and one report's page, from which it is opened, downloaded and removed.

use std::{
    fs,
    sync::Arc,
    time::{Duration, UNIX_EPOCH},
};

use axum::{
    Extension,
    extract::{Path, State},
    http::header,
    response::{IntoResponse, Redirect, Response},
};
use maud::{Markup, html};
use tickreel_review::{
    client::{CAVEAT, LABEL},
    html::text,
    words,
};

use super::{
    BugReports, LIST,
    add::FILE_BYTES_MAX,
    expiry::{self, GRACE_DAYS},
    facts::Facts,
    found::{self, Found},
    offer,
    store::{REPORTS_MAX, Report, TOTAL_BYTES_MAX},
};
use crate::serve::{
    cases,
    layout::{Page, shortened},
    page::params::query,
    permits::blocking_with,
    refusal::Refusal,
    site::Site,
    visitor::{Moderator, Visitor},
};

const NAME_CHARS_SHOWN: usize = 60;
/// The end of the year 9998. A later time in an edited file is not one that every system's clock can hold.
const SECONDS_MAX: u64 = 253_370_764_800;

pub(super) async fn list(
    State(site): State<Arc<Site>>,
    Extension(visitor): Extension<Visitor>,
) -> Result<Response, Refusal> {
    let all = BugReports::of(&site)?.all().await?;
    let body = html! {
        h1 { "Bug reports" }
        p.muted {
            "A player's game can save its own recording, with their screen, inputs and log. "
            "The desk opens such a file beside the server's match, for staff only."
        }
        section.panel #bug-reports aria-label="Bug reports" {
            (form(&visitor, None))
            @if all.is_empty() {
                p.muted { "No bug report has been added." }
            } @else {
                ul.reports { @for report in &all { (row(&visitor, report, html! {})) } }
                p.muted {
                    (all.len()) " of at most " (REPORTS_MAX) " reports, with "
                    (size(all.iter().map(|report| report.bytes).sum())) " of " (TOTAL_BYTES_MAX >> 30) " GiB."
                }
            }
        }
    };
    Ok(with_form(Page::new("Bug reports", body), &visitor).show(&visitor))
}

pub(super) async fn report(
    State(site): State<Arc<Site>>,
    Extension(visitor): Extension<Visitor>,
    Path(id): Path<String>,
) -> Result<Response, Refusal> {
    let report = BugReports::of(&site)?.get(id).await?;
    let link = |rest: &str| visitor.staff_link(&format!("{LIST}/{}/{rest}", report.id));
    let matches = match &report.facts {
        Ok(facts) => {
            let found = found::find(&site, &facts.spans).await?;
            let is_folder_empty =
                found.demos.is_empty() && !expiry::has_demos(&site, &facts.folder).await.unwrap_or(false);
            matches(&visitor, &report.id, facts, &found, is_folder_empty)
        }
        Err(_) => html! { p { "Download the file and add it again, to have its matches found." } },
    };
    let body = html! {
        h1 { (title(&report)) }
        p.muted { (origin(&report)) }
        p.notice.client { strong { (LABEL) ". " } (CAVEAT) }
        section.panel #bug-reports aria-labelledby="matches-heading" {
            h2 #matches-heading { "Its matches" }
            (matches)
        }
        .row.report-actions {
            a.button href=(link("file")) download { "Download the file" }
            @if visitor.is_moderator() {
                details {
                    summary { "Remove it" }
                    form method="post" action=(link("remove")) {
                        (visitor.form_token())
                        p { "This deletes the desk's copy for everyone, and links to it stop working." }
                        button.danger { "Delete the bug report" }
                    }
                }
            }
        }
    };
    Ok(Page::new("A bug report", body).with_asset("bug-report.css").show(&visitor))
}

fn matches(visitor: &Visitor, id: &str, facts: &Facts, found: &Found, is_folder_empty: bool) -> Markup {
    html! {
        @if !found.is_certain {
            p.notice.warn { "The desk has not been able to read all of its matches, so some may be missing here." }
        }
        @if found.demos.is_empty() {
            p {
                "No match of this report is at the desk now. "
                @if is_folder_empty {
                    "Their folder has no demo at all, as when a disk is not mounted. "
                    "While that is so, the report is kept unless a moderator removes it. "
                } @else {
                    "The report is deleted when its matches have been gone for " (GRACE_DAYS) " days. "
                }
                "It goes with:"
            }
            ul {
                @for span in &facts.spans {
                    li { (words::ticks(span.first_tick..=span.last_tick)) " of the recording " code { (span.recording_id) } }
                }
            }
        } @else {
            ul.reports {
                @for demo in &found.demos {
                    li {
                        div {
                            strong { (shortened(demo.place(), NAME_CHARS_SHOWN)) }
                            @if demo.is_clip() { " " span.badge { "Clip" } }
                            p.muted { (demo.start()) " · " (text(&demo.name)) }
                        }
                        a.button.primary[!demo.is_clip()] href=(visitor.staff_link(&offer::path(&demo.name, id))) {
                            "Open beside this " @if demo.is_clip() { "clip" } @else { "match" }
                        }
                    }
                }
            }
        }
    }
}

pub(super) async fn download(State(site): State<Arc<Site>>, Path(id): Path<String>) -> Result<Response, Refusal> {
    let reports = BugReports::of(&site)?;
    let report = reports.get(id).await?;
    let path = reports.store.path_of(&report);
    let file = blocking_with(&reports.readings, move || fs::read(path)).await?;
    let name = format!("attachment; filename=\"bug-report-{}.reel\"", &report.id[..8]);
    Ok(([(header::CONTENT_TYPE, "application/octet-stream"), (header::CONTENT_DISPOSITION, &name)], file)
        .into_response())
}

pub(super) async fn remove(
    State(site): State<Arc<Site>>,
    Extension(visitor): Extension<Visitor>,
    moderator: Moderator,
    Path(id): Path<String>,
) -> Result<Redirect, Refusal> {
    BugReports::of(&site)?.remove(id, moderator.name).await?;
    Ok(Redirect::to(&visitor.staff_link(LIST)))
}

/// What a report is called. The player's name is the recording's own claim.
pub(super) fn title(report: &Report) -> Markup {
    let mut names = report.facts.iter().flat_map(|facts| [&facts.player_name, &facts.player_id]);
    html! {
        "Bug report"
        @if let Some(name) = names.find(|name| !name.trim().is_empty()) {
            " in the name of " (shortened(name, NAME_CHARS_SHOWN))
        }
    }
}

/// Who added a report and when, and what is wrong with it.
fn origin(report: &Report) -> Markup {
    let time = |seconds: u64| cases::time(UNIX_EPOCH + Duration::from_secs(seconds.min(SECONDS_MAX)));
    html! {
        @match &report.facts {
            Ok(facts) => {
                "Added by " (text(&facts.by)) " at " (time(facts.added)) " · "
                @if !facts.file_name.is_empty() { (shortened(&facts.file_name, NAME_CHARS_SHOWN)) " · " }
                (size(report.bytes))
                @if let Some(since) = facts.unmatched_since {
                    " · " strong { "Its match is gone, so it will be deleted after " (time(expiry::due(since))) }
                }
            }
            Err(cause) => { strong { "Damaged: " } (text(cause)) " · " (size(report.bytes)) }
        }
    }
}

fn size(bytes: u64) -> String {
    match bytes.div_ceil(1 << 10) {
        kib @ ..1024 => format!("{kib} KiB"),
        kib => format!("{:.1} MiB", kib as f64 / 1024.0),
    }
}

/// A report in a list.
pub(super) fn row(visitor: &Visitor, report: &Report, action: Markup) -> Markup {
    html! {
        li {
            div {
                a href=(visitor.staff_link(&format!("{LIST}/{}", report.id))) { (title(report)) }
                p.muted { (origin(report)) }
            }
            (action)
        }
    }
}

/// For a moderator, the form that adds a report, to the match `name` or to whichever it goes with.
pub(super) fn form(visitor: &Visitor, name: Option<&str>) -> Markup {
    let action = visitor.staff_link(&format!("{LIST}/add{}", query([("match", name)])));
    html! {
        @if visitor.is_moderator() {
            form #add-bug-report action=(action) method="post" data-bytes-max=(FILE_BYTES_MAX) {
                (visitor.form_token())
                .row {
                    label.field { "A file that a player's game saved" input type="file" accept=".reel" required; }
                    // The script enables it, since the form sends no file without.
                    button disabled { "Add the bug report" }
                    progress hidden aria-label="Upload" {}
                }
                .outcome role="alert" {}
                noscript { p.notice.warn { "Adding a bug report needs JavaScript." } }
            }
        }
    }
}

/// Loads what the lists and the [`form`] need.
pub(super) fn with_form(page: Page, visitor: &Visitor) -> Page {
    let page = page.with_asset("bug-report.css");
    if visitor.is_moderator() { page.with_asset("bug-report-form.js") } else { page }
}
