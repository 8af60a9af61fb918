//! The page's section on the match: where and when it was played, by whom, and what the server marked.

use maud::{Markup, html};
use tickreel_player::{Demo, Report, Timecode};

use super::{channels::Census, field, incident::Incident, times::Times, transcript};
use crate::{Summary, assessment::is_partly_vouched, html::text, words};

pub fn section(demo: &Demo, report: &Report, census: &Census<'_>, times: &Times<'_>, incident: &Incident) -> Markup {
    let summary = &census.summary;
    let header = demo.header();
    let shown = report.ticks().map(|ticks| {
        let length = Timecode::new(summary.duration);
        format!("{}, {} ({length} of play)", times.day(*ticks.start()), times.span(&ticks))
    });
    html! {
        h2 #match { "The match" }
        dl.facts {
            (field("Recorded", shown))
            (field("Map", &summary.maps))
            @if summary.map_is_doubtful { dd.note { "This is the map " (Summary::DOUBT) "." } }
            (field("Server", [header.server()]))
            (field("Game", [header.game()]))
            (field("Build", [header.build()]))
            (field("Tick rate", [format!("{} per second", header.tick_rate())]))
            (field("Details", header.metadata().iter().map(|(key, value)| format!("{key} = {value}"))))
        }
        h3 { "Players" }
        @if summary.players.is_empty() {
            p.note { "The demo names none." }
        } @else {
            table.players {
                @for player in &summary.players {
                    tr class=[(incident.subject.as_deref() == Some(player.id())).then_some("subject")] {
                        td { (text(player.name())) }
                        @if !player.id().is_empty() { td { (text(player.id())) } }
                    }
                }
            }
        }
        @if summary.doubtful_players > 0 { p.note { "These are the players " (Summary::DOUBT) "." } }
        @if is_partly_vouched(report) {
            p.note { "The map and the players may come from parts that nothing vouches for." }
        }
        (marks(report, census, times, incident))
    }
}

fn marks(report: &Report, census: &Census<'_>, times: &Times<'_>, incident: &Incident) -> Markup {
    html! {
        @if !census.marks.is_empty() {
            h3 { "Marked by the server" @if incident.subject.is_some() { " about this player" } }
            @if census.mark_count > census.marks.len() as u64 {
                p.note { "The last " (census.marks.len()) " of " (words::count(census.mark_count, "mark")) ". The transcript has them all." }
            }
            table.log { tbody { @for mark in &census.marks { (transcript::mark_row(mark, report, times)) "\n" } } }
        }
    }
}
