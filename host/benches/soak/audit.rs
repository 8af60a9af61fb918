//! Verifies and replays every demo that the servers write, and finds the ticks that no match file has.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    ops::{Range, RangeInclusive},
    path::{Path, PathBuf},
};

use tickreel_player::{Checks, Demo, FileSource, PublicKey, Verdict, verify};

use crate::{
    Result,
    findings::{Check, Findings},
    game::CHANNEL,
    plan::{MINUTE, Plan, Server, Time, When, fold},
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Missing,
    /// A kill may have taken it, before the host could report that.
    Killed,
    /// The host has reported that it is lost.
    Reported,
    Recorded,
}

/// A host's report that some of a recording's ticks are in no match file.
pub struct Loss {
    pub recording: String,
    /// From the first to the last of them, as the demo numbers them.
    pub span: RangeInclusive<u64>,
    pub ticks: u64,
}

struct Timeline {
    plan: Plan,
    key: PublicKey,
    ticks: Vec<Fate>,
    /// The times at which a full disk may take ticks.
    outages: Vec<Range<Time>>,
    /// For a recording and a demo tick, the time at which it was played. Later ticks follow from the entry before.
    numbering: BTreeMap<(String, u64), Time>,
    /// The texts of the marks that tell of lost ticks.
    loss_marks: HashSet<String>,
}

pub struct Audit {
    /// By server.
    timelines: [Timeline; 2],
    /// Whether each closed demo has a seal.
    seals: HashMap<PathBuf, bool>,
    /// The ticks of sealed match files, by stem and part.
    parts: BTreeMap<(String, u32), RangeInclusive<u64>>,
    pub bytes: u64,
}

impl Audit {
    pub fn new(seed: u64, keys: [PublicKey; 2], end: Time) -> Self {
        let timelines = Server::ALL.map(|server| Timeline {
            plan: Plan::new(seed, server),
            key: keys[server as usize],
            ticks: vec![Fate::Missing; end as usize],
            outages: Vec::new(),
            numbering: BTreeMap::new(),
            loss_marks: HashSet::new(),
        });
        Self { timelines, seals: HashMap::new(), parts: BTreeMap::new(), bytes: 0 }
    }

    /// `None` until it has been closed.
    pub fn sealed(&self, demo: &Path) -> Option<bool> {
        self.seals.get(demo).copied()
    }

    pub fn excuse_kill(&mut self, server: Server, time: Range<Time>) {
        let ticks = &mut self.timelines[server as usize].ticks[time.start as usize..time.end as usize];
        ticks.iter_mut().filter(|fate| **fate == Fate::Missing).for_each(|fate| *fate = Fate::Killed);
    }

    /// Lets a host lose ticks in this time, if it reports them.
    pub fn expect_outage(&mut self, server: Server, time: Range<Time>) {
        self.timelines[server as usize].outages.push(time);
    }

    pub fn number(&mut self, server: Server, recording: String, demo_tick: u64, time: Time) {
        self.timelines[server as usize].numbering.insert((recording, demo_tick), time);
    }

    pub fn is_recorded(&self, server: Server, time: Time) -> bool {
        self.timelines[server as usize].ticks.get(time as usize) == Some(&Fate::Recorded)
    }

    /// Takes a reported loss, once every demo has been taken. An error says why the report is not true.
    pub fn take_loss(&mut self, server: Server, loss: &Loss, message: &str) -> std::result::Result<(), String> {
        let timeline = &mut self.timelines[server as usize];
        let mut missing = 0;
        for tick in loss.span.clone() {
            let time = timeline.time_of(&loss.recording, tick).ok_or(format!("tick {tick} was not played"))?;
            if !timeline.outages.iter().any(|outage| outage.contains(&time)) {
                return Err(format!("the disk had room on {}", When(time)));
            }
            let fate = &mut timeline.ticks[time as usize];
            if matches!(fate, Fate::Missing | Fate::Killed) {
                *fate = Fate::Reported;
                missing += 1;
            }
        }
        if missing != loss.ticks {
            return Err(format!("{missing} of those ticks are missing"));
        }
        // The other server's process may end before it has another match file.
        if server == Server::Steady && !timeline.loss_marks.contains(message) {
            return Err("no match file has a mark of that".into());
        }
        Ok(())
    }

    /// Checks `copy`, which is the closed demo at `path`. An error is a fault in it.
    pub fn take(&mut self, server: Server, path: &Path, copy: &Path, may_be_cut: bool) -> Result {
        let timeline = &mut self.timelines[server as usize];
        let bytes = copy.metadata()?.len();
        self.bytes += bytes;
        if bytes == 0 && may_be_cut {
            self.seals.insert(path.into(), false);
            return Ok(());
        }
        let report = verify(&FileSource::open(copy)?, &Checks::new().public_key(timeline.key))?;
        self.seals.insert(path.into(), report.final_hash().is_some());
        // What is cut before its first signature cannot be vouched for, and so fails the key.
        let is_cut = may_be_cut && report.is_unfinished() && report.gaps().is_empty();
        if report.verdict() != Verdict::Whole && !is_cut {
            return Err(format!("it is {}", report.verdict().name()).into());
        }
        let Some(ticks) = report.ticks() else { return Ok(()) };
        let is_match = path.parent().is_some_and(|shelf| shelf.ends_with("matches"));
        if is_match && !is_cut {
            let name = path.file_stem().unwrap_or_default().to_string_lossy();
            let (stem, part) = name.split_once(".part").unwrap_or((&name, "1"));
            self.parts.insert((stem.into(), part.parse()?), ticks);
        }
        timeline.replay(&Demo::open_file(copy)?, is_match)
    }

    pub fn judge(&self, findings: &mut Findings) {
        let mut joins = 0;
        for ((stem, part), ticks) in &self.parts {
            let Some(before) = self.parts.get(&(stem.clone(), part - 1)) else { continue };
            joins += 1;
            findings.require(Check::Records, before.end() + 1 == *ticks.start(), || {
                format!("{stem}: part {part} has ticks {ticks:?}, after {before:?}")
            });
        }
        let mut recorded = 0;
        let mut killed = 0;
        let mut reported = 0;
        for (server, Timeline { plan, ticks, .. }) in Server::ALL.into_iter().zip(&self.timelines) {
            let played: Vec<_> = (0..).zip(ticks).filter(|(time, _)| plan.players(*time) > 0).collect();
            for run in played.chunk_by(|a, b| a.1 == b.1) {
                match run[0] {
                    (_, Fate::Recorded) => recorded += run.len(),
                    (_, Fate::Killed) => killed += run.len() as u64,
                    (_, Fate::Reported) => reported += run.len() as u64,
                    (time, Fate::Missing) => findings.fault(
                        Check::Records,
                        format!("{server:?} silently lost {} tick(s) from {} (time {time})", run.len(), When(time)),
                    ),
                }
            }
        }
        let demos = self.seals.len();
        let figures = format!("{demos} demos replayed, with {recorded} played ticks and {joins} joins between parts");
        let losses = format!("{reported} ticks were reported as lost, and {} min went to kills", killed / MINUTE);
        findings.measure(Check::Records, format!("{figures}; {losses}"));
    }
}

impl Timeline {
    fn time_of(&self, recording: &str, tick: u64) -> Option<Time> {
        let ((_, known_tick), time) =
            self.numbering.range((recording.to_owned(), 0)..=(recording.to_owned(), tick)).next_back()?;
        Some(time + (tick - known_tick))
    }

    fn replay(&mut self, demo: &Demo, is_match: bool) -> Result {
        let recording = demo.header().recording_id().to_string();
        if is_match {
            self.loss_marks.extend(demo.marks().filter(|mark| mark.kind() == "loss").map(|mark| mark.label().into()));
        }
        let mut state = None;
        for record in demo.records() {
            let record = record?;
            if record.channel().name() != CHANNEL {
                continue;
            }
            let number = u64::from_le_bytes(*record.payload().first_chunk().ok_or("a record is too short")?);
            if record.is_keyframe() {
                if state.replace(number).is_some_and(|state| state != number) {
                    return Err(format!("its records do not lead to the keyframe on tick {}", record.tick()).into());
                }
                continue;
            }
            if record.payload() != self.plan.payload(number) {
                return Err(format!("the record on tick {} is not what was played", record.tick()).into());
            }
            if self.time_of(&recording, record.tick()) != Some(number) {
                return Err(
                    format!("the record on tick {} is not where the host's events put it", record.tick()).into()
                );
            }
            state = Some(fold(state.ok_or("it starts without a keyframe")?, record.payload()));
            if is_match {
                self.ticks[number as usize] = Fate::Recorded;
            }
        }
        Ok(())
    }
}
