//! The page for the accused. The reason and the case's name are left out, as they are from the zip: they may name a reporter.

use maud::{Markup, html};
use serde::Deserialize;
use tickreel_host::CaseLink;
use tickreel_player::Timecode;
use tickreel_review::html::text;

use crate::serve::{cases::parts, layout::Page, matches::OpenMatch, watch::with_player};

const TITLE: &str = "A recording for your appeal";

/// Where the player starts, as on a match's page.
#[derive(Deserialize)]
pub(in crate::serve) struct Start {
    tick: Option<u64>,
    player: Option<String>,
}

pub(super) fn not_yet() -> Page {
    let body = html! {
        .empty {
            h1 { "Not yet" }
            p { "This link is good, but this server shows its matches only after a delay. Come back a little later." }
        }
    };
    Page::new("Not yet", body)
}

/// `open` is the demo in the zip, if that can be read. `address` is the link itself.
pub(super) fn released(
    link: &CaseLink,
    zip_bytes: u64,
    open: Option<&OpenMatch>,
    address: &str,
    start: &Start,
) -> Page {
    let exhibit = link.exhibit();
    let is_shown = |tick: &u64| open.and_then(OpenMatch::ticks).is_some_and(|ticks| ticks.contains(tick));
    let first = start.tick.filter(is_shown).or(exhibit.ticks().map(|ticks| *ticks.start()).filter(is_shown));
    let followed = Some(start.player.as_deref().unwrap_or(exhibit.subject())).filter(|id| !id.is_empty());
    let body = html! {
        .match-heading {
            h1 { (TITLE) }
            @if open.is_some() {
                p.muted { "This is the server's own showing. The download is what to " a href="#check" { "check" } "." }
            }
        }
        @if let Some(open) = open {
            tickreel-player data-source={ (address) "/data" } data-start=[first.map(|tick| open.view().relative(tick))]
                data-player=[followed]
            {
                noscript { p.notice.warn { "The player needs JavaScript. You can still download the recording below." } }
            }
        } @else {
            p.notice.warn { "The server cannot play this recording now. You can still download it." }
        }
        .appeal {
            section.panel {
                h2 { "What the moderators have shared" }
                dl.facts {
                    @if !exhibit.subject().is_empty() { dt { "Player id" } dd { (text(exhibit.subject())) } }
                    @if !exhibit.map().is_empty() { dt { "Map" } dd { (text(exhibit.map())) } }
                    dt { "Time" } dd { (parts::time(exhibit.time())) }
                    @if let Some((open, moment)) = open.zip(exhibit.moment().filter(is_shown)) {
                        dt { "Moment" }
                        dd {
                            a href={ (address) "?tick=" (moment) } {
                                (Timecode::new(open.demo.time_of(moment)).to_string()) " into this recording"
                            }
                        }
                    }
                    dt { "Expires" } dd { (parts::time(link.expires())) }
                }
                p.row {
                    a.button.primary href={ (address) "/appeal.zip" } { "Download the zip" }
                    span.muted { (zip_bytes.div_ceil(1000)) " kB. Keep it, since the link will stop working." }
                }
                ul {
                    li { code { "report.html" } " says who was there and what happened. Unpack the zip and open it in a browser." }
                    li { "The " code { ".reel" } " files are the recording, without what was private, such as team chat." }
                    li { code { "evidence.json" } " names the part of the match, the moment and the player." }
                }
            }
            (how_to_check(open.is_some_and(|open| open.demo.header().signer().is_some()), open.is_some()))
        }
    };
    let page = parts::page(TITLE, body);
    if open.is_some() { with_player(page) } else { page.with_asset("watch.css") }
}

/// An unsigned demo fails a check against any key, which would look like a forgery.
fn how_to_check(is_signed: bool, is_readable: bool) -> Markup {
    html! {
        section.panel #check {
            h2 { "How to check it" }
            p { "A server can show anything on a page, so check the zip yourself, with the " code { "tickreel" } " command." }
            p {
                "To install nothing, open " strong { "tickreel-checker.html" } " in your browser instead, and drop the zip"
                " and the key or evidence on it. It is in tickreel's release archives. Get it from a source that you"
                " trust, never from this site or from either side."
            }
            @if is_signed {
                p { "Get the server's public key from where the server publishes it, not from whoever sent this link, and run:" }
                pre { "tickreel verify appeal.zip --public-key server.pub" }
                p { "If the ban record has the evidence, add " code { "--evidence FILE" } " to check that the ban was for this recording." }
            } @else {
                p {
                    @if is_readable { "The game server did not sign this recording, so there is no key to check it with. " }
                    "This finds damage, but not a forgery:"
                }
                pre { "tickreel verify appeal.zip" }
                p {
                    "To check that nobody has changed it since the ban, save the evidence from the ban record as "
                    code { "filed.json" } ". The copy inside the zip proves nothing. Then run:"
                }
                pre { "tickreel verify appeal.zip --evidence filed.json" }
            }
            p {
                "It also says what is left out, and then exits with 3. The rest of the match is left out on purpose. "
                "To watch the zip on your own computer, run:"
            }
            pre { "tickreel-view appeal.zip" }
        }
    }
}
