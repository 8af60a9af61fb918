//! Verifies and replays every demo that the servers write, and finds the ticks that no match file has.

use std::{
    collections::{BTreeMap, HashMap},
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
    /// A kill or a full disk may have taken it.
    Excused,
    Recorded,
}

struct Timeline {
    plan: Plan,
    key: PublicKey,
    ticks: Vec<Fate>,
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
        });
        Self { timelines, seals: HashMap::new(), parts: BTreeMap::new(), bytes: 0 }
    }

    /// `None` until it has been closed.
    pub fn sealed(&self, demo: &Path) -> Option<bool> {
        self.seals.get(demo).copied()
    }

    pub fn excuse(&mut self, server: Server, time: Range<Time>) {
        let ticks = &mut self.timelines[server as usize].ticks[time.start as usize..time.end as usize];
        ticks.iter_mut().filter(|fate| **fate == Fate::Missing).for_each(|fate| *fate = Fate::Excused);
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
        let (mut recorded, mut excused) = (0, 0);
        for (server, Timeline { plan, ticks, .. }) in Server::ALL.into_iter().zip(&self.timelines) {
            let played: Vec<_> = (0..).zip(ticks).filter(|(time, _)| plan.players(*time) > 0).collect();
            for run in played.chunk_by(|a, b| a.1 == b.1) {
                match run[0] {
                    (_, Fate::Recorded) => recorded += run.len(),
                    (_, Fate::Excused) => excused += run.len() as u64,
                    (time, Fate::Missing) => findings.fault(
                        Check::Records,
                        format!("{server:?} lost {} tick(s) from {} (tick {time})", run.len(), When(time)),
                    ),
                }
            }
        }
        let (demos, minutes) = (self.seals.len(), excused / MINUTE);
        let figures = format!("{demos} demos replayed, with {recorded} played ticks and {joins} joins between parts");
        findings.measure(Check::Records, format!("{figures}; {minutes} min went to kills and full disks"));
    }
}

impl Timeline {
    fn replay(&mut self, demo: &Demo, is_match: bool) -> Result {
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
            state = Some(fold(state.ok_or("it starts without a keyframe")?, record.payload()));
            if is_match {
                self.ticks[number as usize] = Fate::Recorded;
            }
        }
        Ok(())
    }
}
