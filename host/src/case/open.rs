//! Opens a case from a report.

use std::{path::Path, time::Duration};

use tickreel_player::Participant;
use tickreel_review::{
    clock::{Period, Place, Zone},
    words,
};

use super::{
    Candidate, Case, CaseRequest, NewCase, When,
    reading::{Reading, Stored},
    request::Target,
    search::{self, AFTER, BEFORE, Hit, Search, Suspect, period_near, system_time},
    stretch::{End, Stretch, Surroundings},
};
use crate::{Error, ErrorKind, Folder, names::Subfolder};

/// How many players a message names.
const LISTED_MAX: usize = 12;

/// What came of [`Folder::open_case`].
#[derive(Clone, Debug)]
#[must_use]
pub enum CaseOpening {
    /// The case is open, and its demos are held.
    Opened(Box<OpenedCase>),
    /// Several matches or players fit, so nothing was opened or held. Ask again with one candidate's demo, tick and player
    /// id. The search stops at 20 candidates.
    Ambiguous(Vec<Candidate>),
}

/// A case that has just been opened.
#[derive(Clone, Debug)]
pub struct OpenedCase {
    case: Case,
    warnings: Vec<String>,
}

impl OpenedCase {
    /// The case.
    pub fn case(&self) -> &Case {
        &self.case
    }

    /// Sentences for the moderator, such as that the case has less than was asked for. They are raw text.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

impl Folder {
    /// Finds the match that a report is about, holds the stretch around the moment, and makes its evidence. It needs no key.
    ///
    /// The match may be running or crashed, and in parts. Its files are held before they are read, so a server that prunes
    /// the folder cannot take them meanwhile. The case is private. The name of a closed case can be used again.
    ///
    /// If the disk has no room for the case, that is an error, but its demos stay held under its name.
    ///
    /// ```no_run
    /// use tickreel_host::{Attribution, CaseOpening, CaseRequest, Config, Folder};
    ///
    /// let folder = Folder::new(&Config::load()?);
    /// let request = CaseRequest::of_player("report-88", "Quill", "@2026-03-01T21:40".parse()?)
    ///     .with_attribution(Attribution::by("ada").with_reason("reported for a speed hack"));
    /// match folder.open_case(&request)? {
    ///     CaseOpening::Opened(opened) => println!("{:?}", opened.case().exhibit().evidence()),
    ///     CaseOpening::Ambiguous(candidates) => println!("which one? {candidates:?}"),
    /// }
    /// # Ok::<(), tickreel_host::Error>(())
    /// ```
    pub fn open_case(&self, request: &CaseRequest) -> Result<CaseOpening, Error> {
        request.check()?;
        self.check_name_is_free(&request.name)?;
        let mut reading = Reading::new(self, &request.name);
        let mut warnings = Vec::new();
        let mut subject = request.subject.clone();
        let (all, hit) = match &request.target {
            Target::Match(demo) => find_in_match(&mut reading, demo, &request.at)?,
            Target::Player(player) => {
                let (all, mut suspects) = find_player(&mut reading, player, request)?;
                if suspects.len() > 1 {
                    let mut candidates: Vec<_> = suspects.iter().map(|it| it.to_candidate(self.path())).collect();
                    candidates.sort_by_key(Candidate::time);
                    return Ok(CaseOpening::Ambiguous(candidates));
                }
                let suspect = suspects.remove(0);
                if !suspect.is_present {
                    warnings.push(format!("\"{player}\" played in this match, but was not there at that time"));
                }
                subject.get_or_insert(suspect.subject().into());
                (all, suspect.hit)
            }
        };
        let stretch = make_stretch(&mut reading, &all, hit, request, &subject.unwrap_or_default(), &mut warnings)?;
        warnings.append(&mut reading.unreadable);
        self.enter_report(request, stretch, warnings).map(|opened| CaseOpening::Opened(Box::new(opened)))
    }

    /// Holds the stretch's demos, and enters the case in the journal.
    pub(super) fn enter_report(
        &self,
        request: &CaseRequest,
        stretch: Stretch,
        warnings: Vec<String>,
    ) -> Result<OpenedCase, Error> {
        let files = stretch.files();
        let mut case = NewCase {
            name: request.name.clone(),
            kind: "report".into(),
            is_private: true,
            attribution: request.attribution.clone(),
            exhibits: stretch.exhibits,
        };
        let lock = self.lock()?;
        // Another process may have opened it in the meantime.
        self.check_name_is_free(&request.name)?;
        self.hold_all_or_none(&request.name, &files)?;
        let unentered = format!("the demos are held as \"{}\", but the case is not open", request.name);
        self.enter_case_locked(&mut case, &warnings).map_err(|error| error.prefixed(&unentered))?;
        drop(lock);
        Ok(OpenedCase { case: self.case(&request.name)?, warnings })
    }

    /// An open case keeps its name, unless it is a ban that still lacks evidence.
    pub(super) fn check_name_is_free(&self, name: &str) -> Result<(), Error> {
        match self.cases_named(name)?.all() {
            [case] if case.is_open() && case.exhibit().evidence().is_some() => {
                let message = format!("the case \"{}\" is open already; choose another name, or close it", case.name());
                Err(Error::new(ErrorKind::Invalid, message))
            }
            _ => Ok(()),
        }
    }
}

fn find_in_match(reading: &mut Reading<'_>, demo: &Path, at: &When) -> Result<(Vec<Stored>, Hit), Error> {
    let (subfolder, file) = reading.folder.find(demo)?;
    let all = Stored::all_in(reading.folder, subfolder)?;
    let place = all.iter().position(|stored| stored.files.contains(&file));
    let place = place.ok_or_else(|| reading.not_found(&format!("{file} has just been deleted")))?;
    let pieces = reading.open(&all[place])?;
    if let Some(hit) = search::hits_in(place, &pieces, at)?.into_iter().next() {
        return Ok((all, hit));
    }
    let zone = match &at.place {
        Place::Wall(wall) => search::zone_of(wall),
        Place::Moment(_) => Zone(jiff::tz::TimeZone::system()),
    };
    let spans = pieces.iter().map(|piece| {
        let Period { first, last } = Period::of(&piece.demo);
        format!("{}, from {} to {}", words::ticks(piece.ticks.clone()), zone.show(first), zone.show(last))
    });
    let has = if pieces.is_empty() { "no ticks".into() } else { spans.collect::<Vec<_>>().join(", and ") };
    Err(reading.not_found(&format!("{} is not in {file}, whose match has {has}", at.text)))
}

/// Returns at least one suspect, and the matches that the suspects' places refer to.
fn find_player(
    reading: &mut Reading<'_>,
    player: &str,
    request: &CaseRequest,
) -> Result<(Vec<Stored>, Vec<Suspect>), Error> {
    let at = &request.at;
    let mut searches = Vec::new();
    // A clip may be all that is left of the time, and is all that a server without match files has.
    for subfolder in Subfolder::ALL {
        let all = Stored::all_in(reading.folder, subfolder)?;
        let mut search = Search::run(reading, &all, player, at)?;
        let is_subject = |suspect: &Suspect| Some(suspect.subject()) == request.subject.as_deref();
        if search.suspects.iter().any(is_subject) {
            search.suspects.retain(is_subject);
        }
        if !search.suspects.is_empty() {
            return Ok((all, search.suspects));
        }
        searches.push(search);
    }
    let message = match searches.into_iter().find(|search| search.matches_at_time > 0) {
        Some(search) => format!(
            "no player has the name or id \"{player}\" in the {} that had {}; {}",
            if search.matches_at_time == 1 { "match".into() } else { format!("{} matches", search.matches_at_time) },
            at.text,
            who_was_there(search.others, player)
        ),
        None => {
            let zone = match &at.place {
                Place::Wall(wall) if wall.zone().is_none() => " in this computer's time zone",
                _ => "",
            };
            format!(
                "no match in {} has {}{zone}: it may have been pruned, or not have reached the disk yet",
                reading.folder.path().display(),
                at.text
            )
        }
    };
    Err(reading.not_found(&message))
}

/// Names the players whose names are most like `wanted`.
fn who_was_there(mut players: Vec<Participant>, wanted: &str) -> String {
    let wanted = words::fold_case(wanted);
    players.sort_by_cached_key(|player| {
        let name = words::fold_case(player.name());
        (!name.contains(&wanted), strsim::levenshtein(&name, &wanted), name, player.id().to_owned())
    });
    players.dedup();
    let mut names: Vec<_> =
        players.iter().take(LISTED_MAX).map(|it| format!("{:?} ({})", it.name(), it.id())).collect();
    if players.len() > LISTED_MAX {
        names.push(format!("and {} more", players.len() - LISTED_MAX));
    }
    if names.is_empty() { "no players are recorded then".into() } else { format!("there were {}", names.join(", ")) }
}

fn make_stretch(
    reading: &mut Reading<'_>,
    all: &[Stored],
    hit: Hit,
    request: &CaseRequest,
    subject: &str,
    warnings: &mut Vec<String>,
) -> Result<Stretch, Error> {
    let given_end = |when: &Option<When>, side: fn(Period) -> jiff::Timestamp| {
        let end = |when: &When| match &when.place {
            Place::Moment(moment) => Ok(End::Tick(moment.tick_in(&hit.found.siblings[0].demo))),
            Place::Wall(wall) => {
                period_near(wall, when, &hit.found.main.demo).map(|it| End::Time(system_time(side(it))))
            }
        };
        when.as_ref().map(end).transpose()
    };
    let given_from = given_end(&request.from, |period| period.first)?;
    let given_to = given_end(&request.to, |period| period.last)?;
    let (usual_from, usual_to) = usual_ends(&hit);
    let from = given_from.unwrap_or(usual_from);
    let to = given_to.unwrap_or(usual_to);

    let rate = hit.found.main.demo.header().tick_rate();
    let around = Surroundings::open(reading, all, hit.found, from, to)?;
    let ticks = around.tick_of(from)..=around.tick_of(to);
    let Some(reported) = super::stretch::overlap(&hit.ticks, &ticks) else {
        let message = format!(
            "{} is tick {}, which is not between the stretch's start, tick {}, and its end, tick {}",
            request.at.text,
            hit.ticks.start(),
            ticks.start(),
            ticks.end()
        );
        return Err(Error::new(ErrorKind::Invalid, message));
    };
    let stretch = around.stretch(reading, &ticks, *reported.start(), subject)?;
    if reported.end() - reported.start() > rate.ticks_in(Duration::from_secs(2)) {
        warnings.push(format!(
            "{} is a whole minute, and the case's moment is its start; once you have found the offence, close the case and \
             open it with the second, so that no copy can leave the offence out",
            request.at.text
        ));
    }
    for missing in &stretch.missing {
        // Nobody asked for the usual margins, so it is no surprise that a match ends within them.
        let is_margin = (given_from.is_none() && missing.start() == ticks.start())
            || (given_to.is_none() && missing.end() == ticks.end());
        if !is_margin {
            warnings.push(super::stretch::lack(missing.clone()));
        }
    }
    let last_file = stretch.exhibits.iter().max_by_key(|it| it.ticks().map(|ticks| *ticks.end()));
    let last_file = last_file.and_then(|exhibit| exhibit.demos().last()?.file_name()?.to_str());
    if stretch.missing.last().is_some_and(|missing| missing.end() == ticks.end())
        && last_file.is_some_and(|file| reading.folder.is_live(file))
    {
        warnings.push("the match is still running, and the case ends with what has reached the disk so far".into());
    }
    Ok(stretch)
}

/// The ends of a stretch that is given none.
fn usual_ends(hit: &Hit) -> (End, End) {
    let rate = hit.found.main.demo.header().tick_rate();
    // The reported minute may go on in another match, so the margins are counted from its ends and not from the piece's.
    let time_of = |tick: &u64| hit.found.main.demo.wall_time_of(*tick);
    let before = hit.period.and_then(|it| time_of(hit.ticks.start())?.duration_since(system_time(it.first)).ok());
    let after = hit.period.and_then(|it| system_time(it.last).duration_since(time_of(hit.ticks.end())?).ok());
    (
        End::Tick(hit.ticks.start().saturating_sub(rate.ticks_in(BEFORE + before.unwrap_or_default()))),
        End::Tick(hit.ticks.end().saturating_add(rate.ticks_in(AFTER + after.unwrap_or_default()))),
    )
}
