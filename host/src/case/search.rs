//! Finds the match that a report is about.

use std::{
    ops::RangeInclusive,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use jiff::{Timestamp, tz::TimeZone};
use tickreel_player::{Demo, Participant};
use tickreel_review::{
    Summary, Survey,
    clock::{Period, Place, WallTime, Zone},
    words,
};

use super::{
    reading::{Piece, Reading, Stored},
    request::When,
    stretch::{Found, keyframe_before, map_at, overlap},
};
use crate::{Error, ErrorKind};

/// How far a stretch reaches before and after the reported time, unless it is given ends. People report an offence after it
/// has happened, so more is kept before.
pub(super) const BEFORE: Duration = Duration::from_secs(60);
pub(super) const AFTER: Duration = Duration::from_secs(30);
/// How far a file's date and the date in its name may be from the clock times inside it, and it is still tried first.
const DATE_SLACK: Duration = Duration::from_secs(600);
/// The search stops once this many matches fit, since nobody would read a longer list.
const CANDIDATES_MAX: usize = 20;
/// How many matches before and after the reported one are searched for a name that the player had in them.
const NEIGHBOURS_MAX: usize = 8;

/// A match and a player that a report may be about.
#[derive(Clone, Debug)]
pub struct Candidate {
    demo: PathBuf,
    server: String,
    map: String,
    time: SystemTime,
    tick: u64,
    player: Participant,
}

impl Candidate {
    /// The match's first part in the folder, such as `matches/NAME.reel`, for
    /// [`CaseRequest::of_match`](super::CaseRequest::of_match).
    pub fn demo(&self) -> &Path {
        &self.demo
    }

    /// The name of the server that recorded the match.
    pub fn server(&self) -> &str {
        &self.server
    }

    /// The map at the reported time.
    pub fn map(&self) -> &str {
        &self.map
    }

    /// What the server's clock said at the reported time.
    pub fn time(&self) -> SystemTime {
        self.time
    }

    /// The tick of the reported time.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// The player's id; empty if the game gives none.
    pub fn player_id(&self) -> &str {
        self.player.id()
    }

    /// The player's name at the reported time.
    pub fn player_name(&self) -> &str {
        self.player.name()
    }
}

/// A piece of a match that has the reported time.
#[derive(Clone, Debug)]
pub(super) struct Hit {
    pub found: Found,
    /// The piece's ticks in the reported minute or second, or the one tick that was named.
    pub ticks: RangeInclusive<u64>,
    /// The reported minute or second, if it was a clock time.
    pub period: Option<Period>,
}

impl Hit {
    fn demo(&self) -> &Demo {
        &self.found.main.demo
    }

    /// Everyone who was there around the reported time.
    fn present(&self) -> Vec<Participant> {
        let rate = self.demo().header().tick_rate();
        let first = keyframe_before(self.demo(), self.ticks.start().saturating_sub(rate.ticks_in(BEFORE)));
        players(self.demo(), first..=self.ticks.end().saturating_add(rate.ticks_in(AFTER)))
    }

    /// Whether both are in one recording, and less than the reported minute apart.
    fn is_same_event(&self, other: &Self) -> bool {
        self.demo().header().recording_id() == other.demo().header().recording_id()
            && match self.period.zip(other.period) {
                Some((own, other)) => own.first == other.first,
                None => self.ticks == other.ticks,
            }
    }
}

/// A player who fits the report, in a match that has the reported time.
#[derive(Clone, Debug)]
pub(super) struct Suspect {
    pub hit: Hit,
    pub player: Participant,
    /// Whether the player was there around that time, and not only earlier or later in the match.
    pub is_present: bool,
}

impl Suspect {
    /// The player's id or, in a game without ids, their name.
    pub fn subject(&self) -> &str {
        identity(&self.player)
    }

    pub fn to_candidate(&self, root: &Path) -> Candidate {
        let demo = self.hit.demo();
        let tick = *self.hit.ticks.start();
        let path = self.hit.found.main.path();
        Candidate {
            demo: tickreel_files::name_in(root, &path).into(),
            server: demo.header().server().into(),
            map: map_at(demo, tick),
            time: demo.wall_time_of(tick).unwrap_or(demo.header().start_time()),
            tick,
            player: self.player.clone(),
        }
    }
}

/// The zone that a clock time is in.
pub(super) fn zone_of(wall: &WallTime) -> Zone {
    wall.zone().unwrap_or_else(|| Zone(TimeZone::system()))
}

/// The minute or second that a clock time stands for in or near a demo.
pub(super) fn period_near(wall: &WallTime, when: &When, demo: &Demo) -> Result<Period, Error> {
    wall.near(Period::of(demo), &zone_of(wall))
        .map_err(|cause| Error::new(ErrorKind::Invalid, format!("{}: {cause}", when.text)))
}

pub(super) fn system_time(time: Timestamp) -> SystemTime {
    SystemTime::try_from(time).unwrap_or(SystemTime::UNIX_EPOCH)
}

/// The pieces of the match at `place` that have the reported time.
pub(super) fn hits_in(place: usize, siblings: &[Piece], at: &When) -> Result<Vec<Hit>, Error> {
    let mut hits = Vec::new();
    for piece in siblings {
        let (ticks, period) = match &at.place {
            Place::Moment(moment) => {
                let tick = moment.tick_in(&siblings[0].demo);
                (overlap(&piece.ticks, &(tick..=tick)), None)
            }
            // Only a match that may have the time is a reason to refuse it as skipped or doubled by daylight saving.
            Place::Wall(wall) if !may_touch(wall, Period::of(&piece.demo)) => continue,
            Place::Wall(wall) => {
                let period = period_near(wall, at, &piece.demo)?;
                (ticks_during(piece, period), Some(period))
            }
        };
        if let Some(ticks) = ticks {
            hits.push(Hit { found: Found { place, main: piece.clone(), siblings: siblings.into() }, ticks, period });
        }
    }
    Ok(hits)
}

fn may_touch(wall: &WallTime, period: Period) -> bool {
    wall.periods_near(period, &zone_of(wall)).any(|named| named.touches(period))
}

fn ticks_during(piece: &Piece, period: Period) -> Option<RangeInclusive<u64>> {
    let is_inside = |tick: &u64| {
        let time = piece.demo.wall_time_of(*tick);
        time.is_some_and(|time| (system_time(period.first)..=system_time(period.last)).contains(&time))
    };
    let tick_at = |time: Timestamp| piece.demo.tick_at_wall_time(system_time(time));
    let first = tick_at(period.first).or(Some(*piece.ticks.start()).filter(is_inside))?;
    let last = tick_at(period.last).unwrap_or(*piece.ticks.end()).max(first);
    // The tick that was running when the period began started before it, and would be shown a second early.
    let first = if first < last && !is_inside(&first) { first + 1 } else { first };
    Some(first..=last)
}

/// What a search for a player has found.
#[derive(Default)]
pub(super) struct Search {
    pub suspects: Vec<Suspect>,
    /// How many matches have the reported time.
    pub matches_at_time: usize,
    /// Who was in those matches at that time, for the message if the player was not.
    pub others: Vec<Participant>,
}

impl Search {
    /// Searches `all` for the player at that time. The suspects' matches stay held.
    pub fn run(reading: &mut Reading<'_>, all: &[Stored], player: &str, at: &When) -> Result<Self, Error> {
        let mut search = Self::default();
        let (likely, unlikely): (Vec<_>, Vec<_>) =
            (0..all.len()).partition(|place| is_likely(reading, &all[*place], at));
        let mut hits = search.try_matches(reading, all, &likely, player, at)?;
        // A clock that was set during a match can put its times far from its file's dates.
        if search.matches_at_time == 0 {
            hits = search.try_matches(reading, all, &unlikely, player, at)?;
        }
        if search.suspects.is_empty() {
            for hit in hits {
                search.try_other_names(reading, all, &hit, player)?;
            }
        }
        search.narrow();
        Ok(search)
    }

    /// Returns the first hits in which the player was not found.
    fn try_matches(
        &mut self,
        reading: &mut Reading<'_>,
        all: &[Stored],
        places: &[usize],
        player: &str,
        at: &When,
    ) -> Result<Vec<Hit>, Error> {
        let mut without_player = Vec::new();
        for place in places {
            let suspects_before = self.suspects.len();
            for hit in hits_in(*place, &reading.open(&all[*place])?, at)? {
                self.matches_at_time += 1;
                let everyone = players(hit.demo(), 0..=u64::MAX);
                let named = named(&everyone, player);
                if named.is_empty() && without_player.len() < CANDIDATES_MAX {
                    self.others.extend(hit.present());
                    without_player.push(hit);
                } else {
                    self.add(&hit, &named);
                }
            }
            if self.suspects.len() == suspects_before {
                reading.let_go(&all[*place]);
            }
            if self.suspects.iter().filter(|suspect| suspect.is_present).count() >= CANDIDATES_MAX {
                break;
            }
        }
        Ok(without_player)
    }

    fn add(&mut self, hit: &Hit, named: &[Participant]) {
        if named.is_empty() {
            return;
        }
        let present = hit.present();
        for player in named {
            let there = present.iter().rfind(|there| identity(there) == identity(player));
            let player = there.unwrap_or(player).clone();
            self.suspects.push(Suspect { hit: hit.clone(), player, is_present: there.is_some() });
        }
    }

    /// Looks for someone who was there at the time, and had the name in a neighbouring match. Other recordings are not
    /// searched, since a game may give the same id to another player after a restart, or on another server.
    fn try_other_names(
        &mut self,
        reading: &mut Reading<'_>,
        all: &[Stored],
        hit: &Hit,
        player: &str,
    ) -> Result<(), Error> {
        let place = hit.found.place;
        let mut known = hit.demo().header().players().to_vec();
        for other in place.saturating_sub(NEIGHBOURS_MAX)..all.len().min(place + NEIGHBOURS_MAX + 1) {
            if other != place && all[other].id == all[place].id {
                known.extend(reading.open(&all[other])?.iter().flat_map(|piece| players(&piece.demo, 0..=u64::MAX)));
                reading.let_go(&all[other]);
            }
        }
        let present = hit.present();
        let mut named = named(&known, player);
        named.retain(|named| present.iter().any(|there| identity(there) == identity(named)));
        self.add(hit, &named);
        Ok(())
    }

    /// Drops the suspects that are not real alternatives.
    fn narrow(&mut self) {
        // Someone who has changed servers is in both matches, but only in one at the reported time.
        if self.suspects.iter().any(|suspect| suspect.is_present) {
            self.suspects.retain(|suspect| suspect.is_present);
        }
        // If the map changed during the reported minute, the match with most of that minute is taken, and the stretch
        // reaches into the other.
        let mut kept: Vec<Suspect> = Vec::new();
        for suspect in self.suspects.drain(..) {
            let length = |suspect: &Suspect| suspect.hit.ticks.end() - suspect.hit.ticks.start();
            let is_same =
                |kept: &&mut Suspect| kept.subject() == suspect.subject() && kept.hit.is_same_event(&suspect.hit);
            match kept.iter_mut().find(is_same) {
                Some(same) if length(same) < length(&suspect) => *same = suspect,
                Some(_) => {}
                None => kept.push(suspect),
            }
        }
        self.suspects = kept;
    }
}

/// Whether a match may have the time, going by its name and its last file's date. This reads none of it.
fn is_likely(reading: &Reading<'_>, stored: &Stored, at: &When) -> bool {
    let Place::Wall(wall) = &at.place else { return true };
    let period = || {
        let modified = stored.path_of(reading.folder, stored.files.last()?).metadata().ok()?.modified().ok()?;
        let first = modified.min(stored.began?).checked_sub(DATE_SLACK)?.try_into().ok()?;
        let last = modified.max(stored.began?).checked_add(DATE_SLACK)?.try_into().ok()?;
        Some(Period { first, last })
    };
    period().is_none_or(|period| may_touch(wall, period))
}

fn players(demo: &Demo, ticks: RangeInclusive<u64>) -> Vec<Participant> {
    let mut survey = Survey::default();
    // Damage elsewhere in the match must not prevent a case. Damage in the stretch is found when its evidence is made.
    survey.read(demo, ticks, |_| {});
    Summary::new(demo, &survey).players
}

fn identity(player: &Participant) -> &str {
    if player.id().is_empty() { player.name() } else { player.id() }
}

/// The players who have this id or this name, each once.
fn named(players: &[Participant], wanted: &str) -> Vec<Participant> {
    let folded = words::fold_case(wanted.trim());
    let mut named: Vec<Participant> = Vec::new();
    for player in players {
        let fits = player.id() == wanted.trim() || words::fold_case(player.name().trim()) == folded;
        if fits && named.iter().all(|known| identity(known) != identity(player)) {
            named.push(player.clone());
        }
    }
    named
}
