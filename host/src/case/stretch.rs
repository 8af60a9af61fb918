//! Turns a stretch of a recording into exhibits. A map change or a pause may have spread it over several matches.

use std::{collections::VecDeque, ops::RangeInclusive, time::SystemTime};

use rangemap::RangeInclusiveSet;
use tickreel_format::RecordingId;
use tickreel_player::{ChannelFilter, Demo, case_evidence};
use tickreel_review::{MapHistory, words};

use super::{
    Exhibit,
    reading::{Piece, Reading, Stored},
};
use crate::{Error, ErrorKind, Folder, names::Subfolder};

/// What the match files have of a stretch.
#[derive(Clone, Debug)]
pub(crate) struct Stretch {
    /// The exhibit that has the moment, and then those of the matches before and after it, in order.
    pub exhibits: Vec<Exhibit>,
    /// The ticks that were asked for, and that no exhibit covers.
    pub missing: Vec<RangeInclusive<u64>>,
}

impl Stretch {
    /// The file names of all demos.
    pub(super) fn files(&self) -> Vec<String> {
        let demos = self.exhibits.iter().flat_map(Exhibit::demos);
        demos.filter_map(|demo| Some(demo.file_name()?.to_str()?.into())).collect()
    }
}

/// An end of a stretch.
#[derive(Clone, Copy, Debug)]
pub(super) enum End {
    Tick(u64),
    Time(SystemTime),
}

impl End {
    fn is_before(self, piece: &Piece) -> bool {
        match self {
            Self::Tick(tick) => tick < *piece.ticks.start(),
            Self::Time(time) => piece.demo.wall_time_of(*piece.ticks.start()).is_some_and(|start| time < start),
        }
    }

    fn is_after(self, piece: &Piece) -> bool {
        match self {
            Self::Tick(tick) => tick > *piece.ticks.end(),
            Self::Time(time) => !self.is_before(piece) && piece.demo.tick_at_wall_time(time).is_none(),
        }
    }
}

/// The piece that has the moment, and as many pieces around it as a stretch reaches into.
pub(super) struct Surroundings {
    main: Piece,
    /// In the order of recording, with the main piece.
    pieces: VecDeque<Piece>,
}

impl Surroundings {
    /// Opens the matches around `all[place]`, which `main` is a piece of, until both ends are reached.
    pub fn open(reading: &mut Reading<'_>, all: &[Stored], found: Found, from: End, to: End) -> Result<Self, Error> {
        let Found { place, main, siblings } = found;
        let mut pieces = VecDeque::from(siblings);
        // One clip does not continue another.
        let is_related = |other: &&Stored| other.id == all[place].id && other.subfolder == Subfolder::Matches;
        for earlier in all[..place].iter().rev().take_while(is_related) {
            if !pieces.front().is_some_and(|first| from.is_before(first)) {
                break;
            }
            for piece in reading.open(earlier)?.into_iter().rev() {
                pieces.push_front(piece);
            }
        }
        for later in all[place + 1..].iter().take_while(is_related) {
            if !pieces.back().is_some_and(|last| to.is_after(last)) {
                break;
            }
            pieces.extend(reading.open(later)?);
        }
        pieces.retain(|piece| piece.demo.header().recording_id() == main.demo.header().recording_id());
        Ok(Self { main, pieces })
    }

    /// The tick of an end. A time that no piece has is counted from the piece before it, at the tick rate.
    pub fn tick_of(&self, end: End) -> u64 {
        let time = match end {
            End::Tick(tick) => return tick,
            End::Time(time) => time,
        };
        let mut pieces = [&self.main].into_iter().chain(&self.pieces);
        if let Some(tick) = pieces.find_map(|piece| piece.demo.tick_at_wall_time(time)) {
            return tick;
        }
        let before = self.pieces.iter().rfind(|piece| end.is_after(piece));
        let after = self.pieces.iter().find(|piece| end.is_before(piece));
        let distance = |piece: &Piece, tick: u64| {
            let there = piece.demo.wall_time_of(tick).unwrap_or(time);
            let apart = time.duration_since(there).unwrap_or_else(|earlier| earlier.duration());
            piece.demo.header().tick_rate().ticks_in(apart)
        };
        match (before, after) {
            (Some(before), _) => {
                let last = *before.ticks.end();
                // A server that stood still between two matches counted fewer ticks than time passed.
                let limit = after.map_or(u64::MAX, |after| *after.ticks.start());
                last.saturating_add(distance(before, last)).min(limit)
            }
            (None, Some(after)) => after.ticks.start().saturating_sub(distance(after, *after.ticks.start())),
            (None, None) => *self.main.ticks.start(),
        }
    }

    /// Makes an exhibit of each piece that adds to what is covered of `ticks`. Only the main piece must be sound.
    pub fn stretch(
        &self,
        reading: &mut Reading<'_>,
        ticks: &RangeInclusive<u64>,
        moment: u64,
        subject: &str,
    ) -> Result<Stretch, Error> {
        let mut exhibits = vec![exhibit(&self.main, ticks, moment, subject)?];
        let mut covered: RangeInclusiveSet<u64> = exhibits[0].ticks().into_iter().collect();
        for piece in &self.pieces {
            let Some(shared) = overlap(&piece.ticks, ticks) else { continue };
            if covered.gaps(&shared).next().is_none() || piece.path() == self.main.path() {
                continue;
            }
            match exhibit(piece, ticks, moment, subject) {
                Ok(exhibit) => {
                    covered.extend(exhibit.ticks());
                    exhibits.push(exhibit);
                }
                Err(error) => reading.note(error.to_string()),
            }
        }
        Ok(Stretch { exhibits, missing: covered.gaps(ticks).collect() })
    }
}

/// The piece that has a case's moment.
#[derive(Clone, Debug)]
pub(super) struct Found {
    /// The index of its match among those that were searched.
    pub place: usize,
    pub main: Piece,
    /// All pieces of that match, with the main one.
    pub siblings: Vec<Piece>,
}

/// The warning about ticks that were asked for, and that a case does not have.
pub(super) fn lack(ticks: RangeInclusive<u64>) -> String {
    format!("the case lacks {}, which no match file has", words::ticks(ticks))
}

pub(super) fn overlap(a: &RangeInclusive<u64>, b: &RangeInclusive<u64>) -> Option<RangeInclusive<u64>> {
    Some(*a.start().max(b.start())..=*a.end().min(b.end())).filter(|shared| !shared.is_empty())
}

pub(super) fn exhibit(
    piece: &Piece,
    ticks: &RangeInclusive<u64>,
    moment: u64,
    subject: &str,
) -> Result<Exhibit, Error> {
    let demo = &piece.demo;
    let nearest = moment.clamp(*piece.ticks.start(), *piece.ticks.end());
    let ticks = overlap(&piece.ticks, ticks).unwrap_or(nearest..=nearest);
    let nearest = nearest.clamp(*ticks.start(), *ticks.end());
    let named = Some(subject).filter(|subject| !subject.is_empty());
    let evidence = case_evidence(demo, ticks.clone(), nearest, named).map_err(|error| {
        let message = format!("{}: no evidence can be made of it: {error}", piece.path().display());
        Error::new(ErrorKind::Io, message).with_path(&piece.path()).with_source(error)
    })?;
    // A neighbouring match does not have the offence, so its evidence must claim none.
    let evidence = if nearest == moment { evidence } else { evidence.without_moment() };
    let covered = evidence.ticks().unwrap_or(ticks);
    let parts = demo.parts().iter().filter(|part| part.ticks().is_some_and(|it| overlap(&it, &covered).is_some()));
    let demos: Vec<_> = parts.map(|part| part.path()).collect();
    let time = demo.wall_time_of(nearest).unwrap_or(demo.header().start_time());
    let exhibit = Exhibit::new(subject, &map_at(demo, nearest), time, Some(moment).filter(|_| nearest == moment));
    Ok(exhibit.with_evidence(evidence, &demos, None))
}

/// The tick to read from in order to know the map and the roster at `tick`: a keyframe repeats both.
pub(super) fn keyframe_before(demo: &Demo, tick: u64) -> u64 {
    demo.keyframe_ticks().take_while(|keyframe| *keyframe <= tick).last().unwrap_or(0)
}

pub(super) fn map_at(demo: &Demo, tick: u64) -> String {
    let mut maps = MapHistory::default();
    let reader = demo.read().ticks(keyframe_before(demo, tick)..=tick).channels(ChannelFilter::only(["map"]));
    for record in reader.past_damage().records().flatten() {
        maps.see(&record);
    }
    maps.at(demo, tick).into()
}

impl Folder {
    /// Holds the match files of a recording that have these ticks, and makes their case evidence. `subject` may be empty.
    ///
    /// It fails with [`ErrorKind::NotFound`], and holds nothing, if no match file has `moment` on the disk. Follow it with
    /// [`enter_case`](Self::enter_case), which enters the hold in the journal.
    pub(crate) fn hold_stretch(
        &self,
        name: &str,
        recording: RecordingId,
        ticks: RangeInclusive<u64>,
        moment: u64,
        subject: &str,
    ) -> Result<Stretch, Error> {
        let ticks = moment.min(*ticks.start())..=moment.max(*ticks.end());
        let id = recording.to_string();
        let mut all = Stored::all_in(self, Subfolder::Matches)?;
        all.retain(|stored| id.starts_with(&stored.id));
        let mut reading = Reading::new(self, name);
        // Newest first, since a ban seldom reaches far back and a recording may have run for months.
        for (place, stored) in all.iter().enumerate().rev() {
            let mut siblings = reading.open(stored)?;
            siblings.retain(|piece| piece.demo.header().recording_id() == recording);
            if let Some(main) = siblings.iter().find(|piece| piece.ticks.contains(&moment)).cloned() {
                let found = Found { place, main, siblings };
                let around =
                    Surroundings::open(&mut reading, &all, found, End::Tick(*ticks.start()), End::Tick(*ticks.end()))?;
                let stretch = around.stretch(&mut reading, &ticks, moment, subject)?;
                let _lock = self.lock()?;
                return self.hold_all_or_none(name, &stretch.files()).map(|()| stretch);
            }
            reading.let_go(stored);
            if siblings.last().is_some_and(|last| *last.ticks.end() < moment) {
                break;
            }
        }
        Err(reading.not_found(&format!("no match file has the tick {moment}")))
    }
}
