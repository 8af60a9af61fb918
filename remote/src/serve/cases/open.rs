//! `POST /staff/cases/open`: checks the form, and opens the case where the match is or on a copy of the stretch.

use std::{collections::HashSet, io, ops::RangeInclusive, sync::Arc};

use axum::{Extension, Form, extract::State, response::Response};
use jiff::Timestamp;
use tickreel_host::{Attribution, CaseRequest, Folder, When};
use tickreel_player::{Demo, Moment, Participant};
use tickreel_review::{Summary, words};

use super::{
    Cases,
    folders::{CaseKey, Folders, OWN},
    form::{self, Fields},
    jobs::{self, Outcome},
    parts, stretch,
};
use crate::serve::{
    blocking,
    feed::Viewer,
    matches::OpenMatch,
    refusal::Refusal,
    site::Site,
    visitor::{Moderator, Visitor},
};

/// How much of a player's name goes into a name that is made for a case.
const NAME_CHARS_MAX: usize = 24;

pub(super) async fn post(
    State(site): State<Arc<Site>>,
    Extension(visitor): Extension<Visitor>,
    moderator: Moderator,
    Form(fields): Form<Fields>,
) -> Result<Response, Refusal> {
    let cases = Cases::of(&site)?;
    let work = run(site.clone(), cases.clone(), moderator.name.clone(), fields.clone());
    let job = cases.jobs.start(&moderator.name, &fields, work);
    jobs::answer(&site, &visitor, &moderator.name, &job).await
}

async fn run(site: Arc<Site>, cases: Arc<Cases>, author: String, fields: Fields) -> Outcome {
    let attempt = async {
        let open = site.matches.open(&fields.demo, Viewer::Staff).await?;
        let fields = fields.clone();
        blocking(move || Ok(open_case(&cases.folders, &open, &fields, &author))).await
    };
    let cause = match attempt.await {
        Ok(Ok(key)) => return Outcome::Done(key),
        Ok(Err(cause)) => cause,
        Err(error) if error.kind() == io::ErrorKind::NotFound => "the match is no longer there".into(),
        Err(error) => format!("the match cannot be read now: {error}"),
    };
    Outcome::NotOpened(fields, cause)
}

fn open_case(folders: &Folders, open: &OpenMatch, fields: &Fields, author: &str) -> Result<CaseKey, String> {
    let demo = &open.demo;
    if fields.start != form::start(demo) {
        return Err("another demo has taken this match's name, so the times may be wrong; go back to the match".into());
    }
    let (ticks, moment) = chosen_ticks(open, fields)?;
    let reason = parts::typed(&fields.reason);
    if reason.is_empty() {
        return Err("give a reason".into());
    }
    let (subject, player_name) = subject(open, moment, &fields.subject)?;
    // The file that the page is named after may have been pruned, with later parts of its match left.
    let first_part = open.parts.first().unwrap_or(&fields.demo);
    let (key, folder, path) = match folders.holder_of(first_part) {
        Some(holder) => holder,
        None => (OWN.into(), folders.own.clone(), first_part.into()),
    };
    let name = free_name(folders, &folder, fields.name.trim(), &usual_name(&player_name, demo, moment))?;
    let request = CaseRequest::of_match(&name, path, When::tick(moment))
        .with_start(When::tick(*ticks.start()))
        .with_end(When::tick(*ticks.end()))
        .with_subject(&subject)
        .with_attribution(Attribution::by(author).with_reason(&reason));
    let opened = if key == OWN {
        folder.open_case_on_copy(&request, demo).map(drop)
    } else {
        // A request that names its match is never ambiguous.
        folder.open_case(&request).map(drop)
    };
    opened.map(|()| CaseKey { folder: key, name }).map_err(|error| error.to_string())
}

/// The stretch and the moment, in the game's own ticks.
fn chosen_ticks(open: &OpenMatch, fields: &Fields) -> Result<(RangeInclusive<u64>, u64), String> {
    let demo = &open.demo;
    let all = demo.ticks().ok_or("the match has no ticks yet")?;
    let tick = |label: &str, text: &str| {
        if text.trim().is_empty() {
            return Err(format!("{label} is empty; drag a range on the timeline, or give a time like 1:30"));
        }
        let tick = text.parse::<Moment>().map_err(|error| format!("{label}: {error}"))?.tick_in(demo);
        if all.contains(&tick) {
            return Ok(tick);
        }
        let (length, so_far) = (stretch::timecode(demo, *all.end()), if open.is_live { " so far" } else { "" });
        let ticks = words::ticks(all.clone());
        Err(format!(
            "{label}: {} is outside the match, which{so_far} runs from 0:00 to {length} ({ticks})",
            text.trim()
        ))
    };
    let (from, to) = (tick("From", &fields.from)?, tick("To", &fields.to)?);
    if from > to {
        return Err("the range ends before it starts; swap From and To".into());
    }
    let moment = if fields.at.trim().is_empty() { from.midpoint(to) } else { tick("Moment", &fields.at)? };
    if !(from..=to).contains(&moment) {
        return Err("the moment must be between From and To".into());
    }
    Ok((from..=to, moment))
}

/// The id and the name of the player who was typed or chosen. An id wins over another player's name.
fn subject(open: &OpenMatch, moment: u64, typed: &str) -> Result<(String, String), String> {
    let pair = |player: &Participant| {
        let id = if player.id().is_empty() { player.name() } else { player.id() };
        (id.to_owned(), player.name().to_owned())
    };
    if typed.trim().is_empty() {
        return Ok(Default::default());
    }
    let has_id = |player: &&Participant| [typed, typed.trim()].contains(&player.id());
    // The whole match is read only if the moment's roster does not settle it.
    if let Some(player) = stretch::players_at(open, moment).iter().find(has_id) {
        return Ok(pair(player));
    }
    let players = Summary::read(&open.demo).players;
    if let Some(player) = players.iter().find(has_id) {
        return Ok(pair(player));
    }
    let typed = typed.trim();
    let has_name = |player: &&Participant| words::fold_case(player.name()) == words::fold_case(typed);
    let mut named: Vec<_> = players.iter().filter(has_name).map(pair).collect();
    named.sort();
    named.dedup_by(|a, b| a.0 == b.0);
    let list =
        |all: &[(String, String)]| words::listed(all, |(id, name)| format!("{name} ({id})"), "players").join(", ");
    match &named[..] {
        [one] => Ok(one.clone()),
        // A game that records no roster leaves it to the moderator.
        [] if players.is_empty() => Ok((typed.into(), typed.into())),
        [] => Err(format!(
            "no player in this match has the name or id \"{typed}\"; there were {}",
            list(&Vec::from_iter(players.iter().map(pair)))
        )),
        _ => Err(format!("several players are called \"{typed}\"; give the id of one: {}", list(&named))),
    }
}

/// A name like `quill-2026-03-01-214005`, which can be typed into a command as it is.
fn usual_name(player: &str, demo: &Demo, moment: u64) -> String {
    let player = words::split_at_chars(player, NAME_CHARS_MAX).0.to_lowercase();
    let words: Vec<_> = player.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let time = demo.wall_time_of(moment).and_then(|time| Timestamp::try_from(time).ok()).unwrap_or_default();
    let who = if words.is_empty() { "case".into() } else { words.join("-") };
    format!("{who}-{}", time.strftime("%Y-%m-%d-%H%M%S"))
}

/// The name that was given, or else the usual one with a number if need be. A closed case's name counts as taken, since
/// opening that case again would replace its evidence. So does a name in another folder, since one list shows them all.
fn free_name(folders: &Folders, folder: &Folder, given: &str, usual: &str) -> Result<String, String> {
    let cases = folder.cases().map_err(|error| error.to_string())?;
    let (elsewhere, _) = folders.read_all();
    let all = cases.all().iter().chain(elsewhere.iter().map(|filed| &filed.case));
    let taken: HashSet<_> = all.map(|case| case.name().to_lowercase()).collect();
    let is_taken = |name: &str| taken.contains(&name.to_lowercase());
    if is_taken(given) {
        return Err(format!("there is a case called \"{given}\" already; choose another name, or leave it empty"));
    }
    let mut name = if given.is_empty() { usual } else { given }.to_owned();
    for number in 2.. {
        if !is_taken(&name) {
            break;
        }
        name = format!("{usual}-{number}");
    }
    Ok(name)
}
