//! One match in a list, with the reasons why it was found.

use std::time::Duration;

use maud::{Markup, html};
use tickreel_player::{Participant, SealReason};
use tickreel_review::{Ending, html::text, words};

use super::{
    list::List,
    params::{Field, query},
    player::ID_BYTES_MAX,
};
use crate::serve::{
    catalogue::{FoundLine, Hit, Kind, Release},
    layout::{shortened, viewer_command},
    watch,
};

const NAMES_SHOWN: usize = 16;
const MAPS_SHOWN: usize = 6;
const NAME_CHARS_SHOWN: usize = 100;
const LINE_CHARS_SHOWN: usize = 300;

pub fn show(hit: &Hit, list: &List) -> Markup {
    let (path, summary) = (&hit.entry.path, &hit.entry.summary);
    let mut maps = summary.maps[..summary.maps.len().min(MAPS_SHOWN)].join(", ");
    if summary.maps.len() > MAPS_SHOWN {
        maps += ", …";
    }
    let title = [&maps, &summary.game].into_iter().find(|text| !text.is_empty()).unwrap_or(path);
    let player = hit.players.first().map(|nth| summary.players[*nth].id());
    let watch = watch_link(hit, hit.moment.map(|(tick, _)| tick), player, list);
    let start = list.local(hit.entry.first_ms);
    // Clips of one match differ only in their names, which say what they are about.
    let file = (hit.release == Release::Never).then_some(path);
    let server = Some(&summary.server).filter(|server| **server != summary.game);
    let facts =
        std::iter::once(&summary.game).chain(server).chain(file).filter(|fact| !fact.is_empty() && *fact != title);
    html! {
        article.match {
            .when {
                time datetime=(start.timestamp().strftime("%Y-%m-%dT%H:%M:%SZ").to_string()) {
                    (start.strftime("%H:%M").to_string())
                }
                span.muted { (length(summary.duration)) }
            }
            .what {
                header {
                    h3 { a.title href=(watch) { (text(title)) } }
                    (badges(hit))
                    p.facts.muted {
                        @for (nth, fact) in facts.enumerate() { @if nth > 0 { " · " } (text(fact)) }
                    }
                }
                (players(hit, list))
                (lines(hit, player, list))
                details.command {
                    summary { "Open in the desktop viewer" }
                    (viewer_command(&list.base_url, path, hit.release != Release::Never))
                }
            }
            a.button.watch.primary[summary.ending == Ending::Live || hit.moment.is_some()] href=(watch) {
                @match hit.moment {
                    Some((_, time_ms)) => { "Watch at " (list.local(time_ms).strftime("%H:%M").to_string()) }
                    None if summary.ending == Ending::Live => "Watch live",
                    None => "Watch",
                }
            }
        }
    }
}

fn watch_link(hit: &Hit, tick: Option<u64>, player: Option<&str>, list: &List) -> String {
    list.visitor.link(&watch::path(&hit.entry.path, tick, player))
}

/// A match's length, in units that cannot be taken for a time of day.
pub fn length(duration: Duration) -> String {
    match duration.as_secs() {
        seconds @ ..60 => format!("{seconds} s"),
        seconds @ ..3600 => format!("{} min", seconds / 60),
        seconds => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
    }
}

fn badges(hit: &Hit) -> Markup {
    let ending = hit.entry.summary.ending;
    let tone = match ending {
        Ending::Live => Some("live"),
        Ending::Unfinished => Some("warn"),
        Ending::Damaged => Some("bad"),
        Ending::Sealed(SealReason::Clip) => Some("clip"),
        Ending::Sealed(_) => None,
    };
    html! {
        @if let Some(tone) = tone { span.badge.(tone) title=(ending.explanation()) { (ending.badge()) } }
        @match hit.release {
            Release::All => {}
            Release::Until(Some(_)) => span.badge.staff { "The end is not public yet" },
            Release::Until(None) => span.badge.staff { "Not public yet" },
            Release::Never => span.badge.staff { "Staff only" },
        }
    }
}

/// The players' names, the wanted ones first.
fn players(hit: &Hit, list: &List) -> Markup {
    let all = &hit.entry.summary.players;
    let wanted = hit.players.iter().map(|nth| (&all[*nth], true));
    let others = (0..all.len()).filter(|nth| !hit.players.contains(nth)).map(|nth| (&all[nth], false));
    let link = |player: &Participant| {
        let who = if player.id().is_empty() { ("name", Some(player.name())) } else { ("id", Some(player.id())) };
        list.visitor.link(&format!("player{}", query([who, ("tz", Some(list.params.get(Field::Zone)))])))
    };
    html! {
        p.players {
            @for (player, is_wanted) in wanted.chain(others).take(NAMES_SHOWN) {
                a.wanted[is_wanted] href=(link(player)) { (name(player.name(), player.id())) } " "
            }
            @if all.len() > NAMES_SHOWN {
                span.muted { "and " (all.len() - NAMES_SHOWN) " more" }
            }
        }
    }
}

/// A player's name, or their id if the name is blank.
fn name(name: &str, id: &str) -> Markup {
    if name.trim().is_empty() {
        shortened(&format!("#{id}"), NAME_CHARS_SHOWN)
    } else {
        shortened(name, NAME_CHARS_SHOWN)
    }
}

fn lines(hit: &Hit, player: Option<&str>, list: &List) -> Markup {
    // If the match is shown by itself already, its own page has the rest.
    let rest_link = match list.params.wants_all_lines() {
        true => watch_link(hit, None, player, list),
        false => {
            list.visitor.link(&format!("{}{}&lines=all", list.page, list.params.query_for_page(Some(hit.position - 1))))
        }
    };
    html! {
        @if !hit.lines.is_empty() {
            ul.lines {
                @for found in &hit.lines { li { (line(found, hit, player, list)) } }
                @if hit.more_lines > 0 {
                    li.rest-of-lines { a href=(rest_link) { span.rest { "and " (words::count(hit.more_lines as u64, "more line")) } } }
                }
            }
        }
        @if hit.is_partly_searched {
            p.notice.warn {
                "This match is damaged, or holds more than the catalogue takes, so only a part of it was searched. "
                "The rest may fit your search."
            }
        }
    }
}

fn line(found: &FoundLine, hit: &Hit, player: Option<&str>, list: &List) -> Markup {
    let FoundLine { kind, is_private, line, time_ms } = found;
    let player = Some(line.id.as_str()).filter(|id| (1..=ID_BYTES_MAX).contains(&id.len())).or(player);
    let is_delayed = matches!(hit.release, Release::Until(last) if last < Some(line.tick));
    html! {
        a href=(watch_link(hit, Some(line.tick), player, list)) {
            span.at { (list.local(*time_ms).strftime("%H:%M:%S").to_string()) } " "
            span {
                @if *is_private { span.badge.staff { "Staff only" } " " }
                @else if is_delayed { span.badge.staff { "Not public yet" } " " }
                @if line.is_cancelled { span.badge.warn { "Not delivered" } " " }
                @if *kind == Kind::Mark { span.badge { "Mark" } }
                @else if line.id.is_empty() && line.name.is_empty() { span.badge { "Server" } }
                @else { b.author { (name(&line.name, &line.id)) } }
                " " (shortened(&line.text, LINE_CHARS_SHOWN))
            }
        }
    }
}
