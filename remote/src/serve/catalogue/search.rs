//! Finds one page of matches, and why each was found.

use std::{
    collections::{HashSet, VecDeque},
    ops::RangeInclusive,
    sync::Arc,
    time::{Duration, Instant},
};

use rusqlite::{Connection, Result};
use tickreel_review::Ending;

use super::{
    Catalogue,
    database::{damaged, unpack},
    entry::{Entry, first_position_at, last_position_at},
    filter::Filter,
    index,
    reading::{Kind, Line, Section},
    terms::{self, SHORT_MS},
    words::Phrase,
};
use crate::serve::{feed::Viewer, lock};

const PAGE_MATCHES: usize = 25;
/// The most lines of each kind that are shown for a match, in a list and by itself.
const LINES_SHOWN: usize = 4;
const LINES_SHOWN_ALONE: usize = 500;
/// After this long a search gives what it has, and a link to go on. Only hostile demos make it take so long.
const SEARCH_TIME: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Results {
    pub hits: Vec<Hit>,
    /// The position after which the next page starts, if there is one.
    pub next: Option<i64>,
    /// Whether the search ran out of time before the page was full.
    pub is_unfinished: bool,
}

/// A match that was found.
pub struct Hit {
    pub entry: Arc<Entry>,
    pub position: i64,
    /// The places of the wanted players in the summary, those whose whole name or id was asked for first.
    pub players: Vec<usize>,
    pub lines: Vec<FoundLine>,
    /// How many more lines fit than are in `lines`.
    pub more_lines: usize,
    /// If a time of day was asked for, the first tick in it, and its time in Unix milliseconds.
    pub moment: Option<(u64, i64)>,
    /// Whether a limit has left out some of what was searched, so that the match may fit without showing why.
    pub is_partly_searched: bool,
    pub release: Release,
}

pub struct FoundLine {
    pub kind: Kind,
    pub is_private: bool,
    pub line: Line,
    pub time_ms: i64,
}

/// How much of a match the public may see now.
#[derive(Clone, Copy, PartialEq)]
pub enum Release {
    All,
    /// The rest is inside the delay. This is the last tick that is not, if there is one.
    Until(Option<u64>),
    Never,
}

pub fn run(catalogue: &Catalogue, filter: &Filter, viewer: Viewer, after: Option<i64>) -> Result<Results> {
    let deadline = Instant::now() + SEARCH_TIME;
    let first = after.map_or(i64::MIN, |after| after.saturating_add(1));
    let mut stored = Stored::new(filter, viewer, first);
    let contents = lock(&catalogue.contents);
    stored.fill(&contents.database.connection)?;
    let both = contents.unsettled.clone();
    drop(contents);

    let [public, own] = [Viewer::Public, viewer].map(|viewer| &both[viewer as usize]);
    let in_memory: HashSet<&str> = own.iter().map(|entry| entry.path.as_str()).collect();
    let mut unsettled = own.iter().map(|entry| (entry.position(), entry)).filter(|(at, _)| *at >= first).peekable();
    let mut results = Results::default();
    let (mut last_tried, mut last_shown) = (None, None);
    loop {
        if stored.found.is_empty() {
            stored.fill(&lock(&catalogue.contents).database.connection)?;
        }
        let next_stored = stored.found.front().map_or(i64::MAX, |(position, _)| *position);
        let (position, entry) = if let Some((position, entry)) = unsettled.next_if(|(at, _)| *at <= next_stored) {
            (position, entry.clone())
        } else if let Some((position, packed)) = stored.found.pop_front() {
            let entry: Entry = unpack(&packed)?;
            if viewer == Viewer::Public && !entry.is_public {
                return Err(damaged("a public term leads to a match that is not public"));
            }
            // The match has ended since this search began.
            if in_memory.contains(entry.path.as_str()) {
                continue;
            }
            (position, Arc::new(entry))
        } else {
            return Ok(results);
        };
        if last_tried.is_some() && Instant::now() > deadline {
            return Ok(Results { next: last_tried, is_unfinished: true, ..results });
        }
        last_tried = Some(position);
        let Some(hit) = try_on(entry, position, filter, viewer, catalogue)? else { continue };
        if results.hits.len() == if filter.wants_all_lines { 1 } else { PAGE_MATCHES } {
            return Ok(Results { next: last_shown, ..results });
        }
        results.hits.push(Hit { release: release(&hit.entry, public, catalogue), ..hit });
        last_shown = Some(position);
    }
}

/// The stored matches that may fit a filter, fetched a page at a time so that the database is locked only briefly.
struct Stored<'a> {
    filter: &'a Filter,
    /// The queries that are still to be run, each with the positions that it has yet to cover.
    queries: VecDeque<(String, RangeInclusive<i64>)>,
    found: VecDeque<(i64, Vec<u8>)>,
}

impl<'a> Stored<'a> {
    fn new(filter: &'a Filter, viewer: Viewer, first: i64) -> Self {
        let (from_ms, to_ms) = filter.when.bounds_ms();
        let first = first.max(to_ms.map_or(0, first_position_at));
        let last_short = from_ms.map(|from_ms| last_position_at(from_ms - SHORT_MS));
        let mut queries =
            VecDeque::from([(terms::query(filter, viewer, false), first..=last_short.unwrap_or(i64::MAX))]);
        if let Some(last_short) = last_short {
            queries.push_back((terms::query(filter, viewer, true), first.max(last_short + 1)..=i64::MAX));
        }
        Self { filter, queries, found: VecDeque::new() }
    }

    fn fill(&mut self, connection: &Connection) -> Result<()> {
        const COUNT: usize = PAGE_MATCHES + 8;
        while self.found.is_empty()
            && let Some((query, positions)) = self.queries.pop_front()
        {
            self.found = index::candidates(connection, &query, &positions, &self.filter.when, COUNT)?.into();
            if let Some(next) = self.found.get(COUNT - 1).and_then(|(last, _)| last.checked_add(1)) {
                self.queries.push_front((query, next..=*positions.end()));
            }
        }
        Ok(())
    }
}

/// Tries the filter on a match, the cheapest conditions first.
fn try_on(
    entry: Arc<Entry>,
    position: i64,
    filter: &Filter,
    viewer: Viewer,
    catalogue: &Catalogue,
) -> Result<Option<Hit>> {
    let Some(time_ms) = filter.when.first_instant(entry.first_ms, entry.last_ms) else { return Ok(None) };
    let all = &entry.summary.players;
    let mut players = Vec::new();
    if let Some(wanted) = &filter.player {
        players.extend((0..all.len()).filter(|nth| wanted.fits(&all[*nth])));
        players.sort_by_cached_key(|nth| !wanted.is_exactly(&all[*nth]));
    }
    let fits_summary = (filter.player.is_none() || !players.is_empty())
        && filter.map.as_ref().is_none_or(|map| entry.summary.maps.iter().any(|own| map.is_in(own)))
        && filter.server.as_ref().is_none_or(|server| server.is_in(&entry.summary.server));
    if !fits_summary && !entry.is_summary_cut {
        return Ok(None);
    }
    let mut hit = Hit {
        moment: filter.when.hours.and_then(|_| Some((entry.tick_at(time_ms)?, time_ms))),
        entry,
        position,
        players,
        lines: Vec::new(),
        more_lines: 0,
        is_partly_searched: !fits_summary,
        release: Release::All,
    };
    let shown = if filter.wants_all_lines { LINES_SHOWN_ALONE } else { LINES_SHOWN };
    for (kind, phrase) in [(Kind::Mark, &filter.mark), (Kind::Chat, &filter.chat)] {
        if let Some(phrase) = phrase
            && !add_lines(&mut hit, kind, phrase, shown, viewer, catalogue)?
        {
            return Ok(None);
        }
    }
    Ok(Some(hit))
}

/// Adds up to `shown` lines that have the phrase: the wanted players' before others, and those nearest to the wanted
/// moment or else the first. Returns whether the match has or may have such a line.
fn add_lines(
    hit: &mut Hit,
    kind: Kind,
    phrase: &Phrase,
    shown: usize,
    viewer: Viewer,
    catalogue: &Catalogue,
) -> Result<bool> {
    let entry = &hit.entry;
    let wanted: HashSet<&str> = hit.players.iter().map(|nth| entry.summary.players[*nth].id()).collect();
    let moment = hit.moment.map_or(0, |(tick, _)| tick);
    let rank = |line: &Line| (!wanted.contains(line.id.as_str()), line.tick.abs_diff(moment));
    let (mut best, mut count, mut is_cut) = (Vec::<FoundLine>::new(), 0, false);
    let is_searched = |section: &Section| section.kind == kind && (viewer == Viewer::Staff || !section.is_private);
    for part in &entry.parts {
        for section in Section::ALL.into_iter().filter(is_searched) {
            is_cut |= part.is_section_cut[section.number()];
            for line in part.lines(section, catalogue)?.iter().filter(|line| phrase.is_in(&line.text)) {
                count += 1;
                let place = best.partition_point(|known| rank(&known.line) <= rank(line));
                if place < shown {
                    let time_ms = part.clock.time_ms_of(line.tick).unwrap_or(entry.first_ms);
                    best.insert(place, FoundLine { kind, is_private: section.is_private, line: line.clone(), time_ms });
                    best.truncate(shown);
                }
            }
        }
    }
    best.sort_by_key(|found| found.line.tick);
    hit.more_lines += count - best.len();
    hit.lines.append(&mut best);
    hit.is_partly_searched |= is_cut;
    Ok(count > 0 || is_cut)
}

fn release(entry: &Entry, public: &[Arc<Entry>], catalogue: &Catalogue) -> Release {
    if !catalogue.library.is_public(&entry.path) {
        return Release::Never;
    }
    if entry.is_public || catalogue.library.delay.is_zero() {
        return Release::All;
    }
    match public.iter().find(|own| own.path == entry.path).map(|own| &own.summary) {
        Some(released) if released.ending != Ending::Live && released.ticks == entry.summary.ticks => Release::All,
        released => Release::Until(released.and_then(|it| it.ticks.as_ref()).map(|ticks| *ticks.end())),
    }
}
