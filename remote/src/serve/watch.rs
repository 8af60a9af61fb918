//! `GET /watch/PATH`: a match's page, which a link can open at a moment and on a player.

use std::{io, sync::Arc, time::SystemTime};

use axum::{
    Extension,
    extract::{Path, Query, State},
    http::{HeaderMap, StatusCode, header},
    response::IntoResponse,
};
use jiff::Timestamp;
use maud::{Markup, html};
use serde::Deserialize;
use tickreel_player::{Moment, PartSource, Timecode};
use tickreel_review::{Ending, html::text, watch::Scene, words};

use super::{
    assets,
    bug_reports::Offer,
    feed::NoDemo,
    layout::{Page, viewer_command},
    matches::OpenMatch,
    page::params::query,
    permits::blocking_with,
    refusal::Refusal,
    routes::CACHE_ONE_SECOND,
    site::Site,
    visitor::Visitor,
    web_viewers,
};
use crate::location::escape_path;

/// Chat apps show about this much of a link's title, and a few times as much of its description.
const NAME_CHARS_MAX: usize = 40;
const NAMES_DESCRIBED: usize = 8;
const IS_BUG_REPORT: Refusal = Refusal(
    StatusCode::NOT_FOUND,
    "that file is a player's own recording, and not a server's match; a moderator can add it under Bug reports",
);

#[derive(Deserialize)]
pub(super) struct Params {
    /// The game's own number of the tick, which stays right when a match's first part is deleted.
    tick: Option<u64>,
    /// A time from the match's start, for links that are typed by hand.
    t: Option<String>,
    player: Option<String>,
    /// For staff, the id of the bug report to show beside the match.
    report: Option<String>,
}

/// What a link is about.
struct Subject {
    open: Arc<OpenMatch>,
    /// The tick that the link names, if the match has it.
    tick: Option<u64>,
    /// Whether the link names a tick that the match does not have.
    is_outside: bool,
    /// The players and the map at that tick, or else where the player starts.
    scene: Scene,
    player: Option<String>,
}

pub(super) async fn get(
    State(site): State<Arc<Site>>,
    Extension(visitor): Extension<Visitor>,
    Path(name): Path<String>,
    Query(params): Query<Params>,
    headers: HeaderMap,
) -> Result<impl IntoResponse, Refusal> {
    // A bare number is seconds, as on video sites.
    let time = params.t.map(|time| format!("{time}s").parse().or_else(|_| time.parse::<Moment>())).transpose();
    let time = time.map_err(|_| Refusal(StatusCode::BAD_REQUEST, "the time in the link is not like 1:30 or 90"))?;
    let open = site.matches.open(&name, visitor.viewer()).await.map_err(|error| {
        let is_client = NoDemo::cause_of(&error) == Some(NoDemo::Client);
        if is_client && visitor.has_desk && visitor.staff.is_some() { IS_BUG_REPORT } else { error.into() }
    })?;
    let reports = Offer::new(&site, &visitor, (&name, &open), params.report).await;
    let moment = params.tick.map(Moment::Tick).or(time);
    let subject = blocking_with(&site.permits.stretches, move || Subject::new(open, moment, params.player)).await?;
    let is_moderator = visitor.is_moderator();
    let body = html! {
        (subject.heading(&site, &visitor, &name, reports.as_ref()))
        @if let Some(reports) = &reports { (reports.above_player()) }
        tickreel-player
            data-source=(visitor.link(&format!("data/{}", escape_path(&name))))
            data-start=[subject.tick.map(|tick| subject.open.view().relative(tick))]
            data-player=[&subject.player]
            data-selectable[is_moderator]
        {
            noscript { p.notice.warn { "The player needs JavaScript. You can still download the demo below." } }
        }
        @if is_moderator { (super::cases::form(&visitor, &name, &subject.open)) }
        @if let Some(reports) = &reports { (reports.panel()) }
        (subject.files(&site, &visitor, &headers, reports.as_ref().is_some_and(Offer::is_showing)))
    };
    let page = with_player(Page::new(subject.title(), body).with_description(subject.description()));
    let page = if is_moderator { page.with_asset("case.css").with_asset("case-form.js") } else { page };
    let page = if let Some(reports) = &reports { reports.with_assets(page) } else { page };
    Ok(([(header::CACHE_CONTROL, CACHE_ONE_SECOND)], page.show(&visitor)))
}

/// The address of a match's page from the site's root, at the game's own `tick` and following the player with this id.
pub(super) fn path(name: &str, tick: Option<u64>, player: Option<&str>) -> String {
    let tick = tick.map(|tick| tick.to_string());
    format!("watch/{}{}", escape_path(name), query([("tick", tick.as_deref()), ("player", player)]))
}

/// Loads what a `<tickreel-player>` in the page needs, and gives it the window's width.
pub(super) fn with_player(page: Page) -> Page {
    page.wide()
        .with_asset("watch.css")
        .with_asset(assets::PLAYER_STYLES)
        .with_asset("watch.js")
        .with_asset("address.js")
        .with_imports("player")
}

/// What a page's heading calls a match.
pub(super) fn place<'a>(map: &'a str, game: &'a str) -> &'a str {
    [map, game].into_iter().find(|name| !name.is_empty()).unwrap_or("A match")
}

/// The notice for a link to a tick that the match does not have.
pub(super) fn moment_is_outside(is_live: bool) -> Markup {
    html! {
        p.notice.warn {
            "The moment that the link names is not in this match"
            @if is_live { " yet. The match is still running, so try the link again later" }
            "."
        }
    }
}

impl Subject {
    fn new(open: Arc<OpenMatch>, moment: Option<Moment>, player: Option<String>) -> io::Result<Self> {
        let (view, ticks) = (open.view(), open.ticks());
        let named = moment.map(|moment| moment.tick_in(&open.demo));
        let tick = named.filter(|tick| ticks.as_ref().is_some_and(|ticks| ticks.contains(tick)));
        let scene = match view.last_tick() {
            Some(last) => {
                let shown = tick.map_or(if open.is_live { last } else { 0 }, |tick| view.relative(tick));
                view.scene_at(shown).map_err(io::Error::other)?
            }
            None => Scene { players: Vec::new(), map: open.demo.header().map().into() },
        };
        let player = player.filter(|id| !id.is_empty());
        Ok(Self { open, tick, is_outside: named != tick, scene, player })
    }

    fn place(&self) -> &str {
        place(&self.scene.map, self.open.demo.header().game())
    }

    /// The game and the server, as far as the demo names them and the heading does not.
    fn origin(&self) -> impl Iterator<Item = &str> {
        let header = self.open.demo.header();
        let server = if header.server() == header.game() { "" } else { header.server() };
        [header.game(), server].into_iter().filter(|name| !name.is_empty() && *name != self.place())
    }

    fn date_of(&self, tick: Option<u64>) -> String {
        let demo = &self.open.demo;
        let time: SystemTime = tick.and_then(|tick| demo.wall_time_of(tick)).unwrap_or(demo.header().start_time());
        Timestamp::try_from(time).unwrap_or(Timestamp::MAX).strftime("%Y-%m-%d %H:%M UTC").to_string()
    }

    fn first_tick(&self) -> Option<u64> {
        self.open.ticks().map(|ticks| *ticks.start())
    }

    /// Such as `Ada at 12:34 on Harbour`. It holds nothing of the link's own text, or a link could put words into it.
    fn title(&self) -> String {
        let player = self.scene.players.iter().find(|player| Some(player.id()) == self.player.as_deref());
        let time = self.tick.map(|tick| Timecode::new(self.open.demo.time_of(tick)));
        let place = short(self.place());
        match (player.map(|player| short(player.name())), time) {
            (Some(name), Some(time)) => format!("{name} at {time} on {place}"),
            (Some(name), None) => format!("{name} on {place}"),
            (None, Some(time)) => format!("{place} at {time}"),
            (None, None) => place,
        }
    }

    fn description(&self) -> String {
        let mut facts: Vec<String> = self.origin().map(short).collect();
        facts.push(self.date_of(self.tick.or(self.first_tick())));
        facts.push(if self.open.is_live { "live".into() } else { format!("{} long", self.length()) });
        let players = &self.scene.players;
        let mut names: Vec<_> = players.iter().take(NAMES_DESCRIBED).map(|player| short(player.name())).collect();
        if players.len() > NAMES_DESCRIBED {
            names.push(format!("and {} more", players.len() - NAMES_DESCRIBED));
        }
        if !names.is_empty() {
            facts.push(names.join(", "));
        }
        facts.join(" · ")
    }

    fn length(&self) -> Timecode {
        Timecode::new(self.open.demo.duration())
    }

    fn heading(&self, site: &Site, visitor: &Visitor, name: &str, reports: Option<&Offer>) -> Markup {
        let ending = Ending::of(&self.open.demo);
        html! {
            .match-heading {
                h1 { (text(self.place())) }
                @if !self.open.is_live && !matches!(ending, Ending::Sealed(_)) {
                    span.badge.warn title=(ending.explanation()) { (ending.badge()) }
                }
                @if !site.library.is_public(name) { span.badge.staff { "Not public" } }
                @if let Some(reports) = reports { (reports.badge()) }
                p.muted {
                    @for name in self.origin() { (text(name)) " · " }
                    (self.date_of(self.first_tick()))
                }
                @if visitor.has_desk && visitor.staff.is_none() {
                    a.to-staff href=(visitor.staff_link(&path(name, self.tick, self.player.as_deref()))) { "Open as staff" }
                }
                (web_viewers::page::offer(site, visitor, (name, &self.open), self.tick))
            }
            @if self.is_outside { (moment_is_outside(self.open.is_live)) }
        }
    }

    fn files(&self, site: &Site, visitor: &Visitor, request: &HeaderMap, shows_report: bool) -> Markup {
        let parts = &self.open.parts;
        html! {
            .match-files {
                section.panel aria-labelledby="verdict-heading" {
                    h2 #verdict-heading { "Is it genuine?" }
                    #verdict.notice {}
                    @if shows_report {
                        p.notice.client { "This check is of the server's demo alone. It says nothing of the bug report." }
                    }
                    p.muted {
                        "This is the server's own check. To rely on nobody's word, download the demo and run "
                        code { "tickreel verify" } " on it"
                        @if self.open.demo.header().signer().is_some() {
                            ", with the server's public key."
                        } @else {
                            ". It is not signed, so only a hash or evidence that was saved earlier can show a forgery."
                        }
                    }
                }
                section.panel aria-labelledby="download-heading" {
                    h2 #download-heading { "Download" }
                    .row {
                        @for part in parts {
                            a.button href=(visitor.link(&format!("demos/{}", escape_path(part)))) download {
                                @if parts.len() == 1 { "Download the demo" } @else { "Part " (PartSource::file(part).number()) }
                            }
                        }
                    }
                    p.muted {
                        @if self.open.is_live { "While the match is running, you get it as far as it has come. " }
                        @if parts.len() > 1 { "Keep the " (words::count(parts.len() as u64, "part")) " in one folder. " }
                        @if visitor.staff.is_some() { "Your copy holds what only staff may see. " }
                        "A desktop viewer can also open the match where it is:"
                    }
                    @if let Some(first) = parts.first() { (viewer_command(&site.base_url(request), first, site.library.is_public(first))) }
                }
            }
        }
    }
}

fn short(name: &str) -> String {
    match words::split_at_chars(name, NAME_CHARS_MAX) {
        (whole, "") => whole.into(),
        (start, _) => format!("{start}…"),
    }
}
